/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The labels of the ports that the command shows. Rows from the database, a baseline or the manager
 * have only a GUID and a number, so the switches are noted here whenever a fabric is opened.
 */
#ifndef IBPM_OUTPUT_LABELS_H
#define IBPM_OUTPUT_LABELS_H

#include <ibpm/label.h>

#include "common/config/cable.h"

/* Uses only the node's guid, last_port and panel. Exits without memory. */
void ibpm_labels_note(const struct ibpm_node *node);
void ibpm_labels_note_all(const struct ibpm_snapshot *snapshot);
void ibpm_labels_forget(void);

/* As ibpm_port_label() and ibpm_port_title(). */
struct ibpm_label ibpm_label_of(struct ibpm_end end);
struct ibpm_label ibpm_title_of(struct ibpm_end end);

struct ibpm_end_name {
	char text[IBPM_NAME_SIZE + 32];
};

/* For a sentence: "leaf01 port 34 (17/2)". A node without a name is called by its GUID. */
struct ibpm_end_name ibpm_name_end(struct ibpm_end end);

#endif
