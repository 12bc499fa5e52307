/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "perfmgr/control/request.h"

bool ibpm_control_answer(struct ibpm_control_request *request, char *answer)
{
	free(request->answer);
	request->answer = answer;
	request->length = answer ? strlen(answer) : 0;
	return true;
}

bool ibpm_control_fail(struct ibpm_control_request *request, const char *format, ...)
{
	char text[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	request->failed = true;
	return ibpm_control_answer(request, strdup(text));
}
