/* SPDX-License-Identifier: BSD-2-Clause */
/* What is doubtful in options with which ibpm can still run. */
#ifndef IBPM_CONFIG_OPTION_NOTES_H
#define IBPM_CONFIG_OPTION_NOTES_H

#include "common/util/base.h"

#define IBPM_MAX_NOTES 12

/*
 * A warning is only reported. A mistake also fails `check-config` and a reload, but not a start:
 * nobody may be watching then, so the manager runs in the way that loses nothing.
 */
enum ibpm_note_kind {
	IBPM_NOTE_WARNING,
	IBPM_NOTE_MISTAKE,
};

/* Starts as zeros. */
struct ibpm_option_notes {
	unsigned count;
	struct ibpm_error texts[IBPM_MAX_NOTES]; /* of both kinds; further ones are left out */
	struct ibpm_error mistake;		 /* the first; or empty */
};

/* `notes` may be NULL. A text that is there already is not added. */
IBPM_PRINTF(3)
void ibpm_option_note(struct ibpm_option_notes *notes, enum ibpm_note_kind kind, const char *format,
		      ...);

#endif
