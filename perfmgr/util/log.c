/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/util/text.h"
#include "perfmgr/util/log.h"

void ibpm_log(struct ibpm_log *log, enum ibpm_severity severity, const char *format, ...)
{
	char text[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	ibpm_text_clean(text, sizeof(text), text, sizeof(text));

	pthread_mutex_lock(&log->lock);
	if (log->write)
		log->write(log->context, severity, text);
	pthread_mutex_unlock(&log->lock);
}

void ibpm_log_detach(struct ibpm_log *log)
{
	pthread_mutex_lock(&log->lock);
	log->write = NULL;
	pthread_mutex_unlock(&log->lock);
}

void ibpm_log_fault(struct ibpm_log *log, struct ibpm_error *fault, const char *now)
{
	if (strcmp(fault->text, now ? now : "") == 0)
		return;
	if (now)
		ibpm_log(log, IBPM_ERROR, "%s", now);
	else
		ibpm_log(log, IBPM_INFO, "a fault has ended");
	ibpm_fail(fault, "%s", now ? now : "");
}
