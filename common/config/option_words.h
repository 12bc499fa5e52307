/* SPDX-License-Identifier: BSD-2-Clause */
/* Finds ibpm's words in event_plugin_options, a line that all of OpenSM's plugins share. */
#ifndef IBPM_CONFIG_OPTION_WORDS_H
#define IBPM_CONFIG_OPTION_WORDS_H

#include "common/config/option_notes.h"
#include "common/config/option_table.h"

#define IBPM_PREFIX "ibpm."

/* Set the first three. */
struct ibpm_option_words {
	const char *line; /* what is left of it; may be NULL */
	bool is_shared;	  /* another plugin is loaded, whose words are not stray */
	struct ibpm_option_notes *notes;

	const char *key; /* of the word last found, without the prefix */
	const char *value;
	bool left_open; /* it has a quote that is not closed */
	char text[2 * IBPM_VALUE_SIZE];
};

/* Goes to ibpm's next word, and notes the words on the way that seem to be meant for ibpm. */
bool ibpm_option_words_next(struct ibpm_option_words *words);

/* If the text starts with "ibpm.KEY=", the length up to the '='. Otherwise 0. */
size_t ibpm_option_word_length(const char *text);

#endif
