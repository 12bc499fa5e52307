/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/config/option_notes.h"
#include "common/util/text.h"

void ibpm_option_note(struct ibpm_option_notes *notes, enum ibpm_note_kind kind, const char *format,
		      ...)
{
	struct ibpm_error note;
	va_list arguments;

	if (!notes)
		return;
	va_start(arguments, format);
	vsnprintf(note.text, sizeof(note.text), format, arguments);
	va_end(arguments);
	ibpm_text_clean(note.text, sizeof(note.text), note.text, sizeof(note.text));
	if (kind == IBPM_NOTE_MISTAKE && !notes->mistake.text[0])
		notes->mistake = note;
	for (unsigned i = 0; i < notes->count; i++)
		if (strcmp(notes->texts[i].text, note.text) == 0)
			return;
	if (notes->count < IBPM_MAX_NOTES)
		notes->texts[notes->count++] = note;
}
