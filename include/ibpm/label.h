/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A port's label: what is printed beside it on the switch. Cages count from 1, and so do the ports
 * within one. With two ports in each cage, port 34 is 17/2. With four, it is 9/1/2.
 */
#ifndef IBPM_LABEL_H
#define IBPM_LABEL_H

#include <stdio.h>

#include <ibpm/snapshot.h>

enum ibpm_cage {
	IBPM_CAGE_UNKNOWN,
	IBPM_CAGE_OF_ONE,
	IBPM_CAGE_OF_TWO,
	IBPM_CAGE_OF_FOUR,
};

/* A node's `panel`: what its cages are, and how many of its last ports are in none. */
#define IBPM_PANEL(cage, inner_ports) ((uint8_t)((cage) | (inner_ports) << 2))
#define IBPM_MAX_INNER_PORTS 63

struct ibpm_label {
	char text[16];
};

/* Empty if the model is not known, or the port has no cage. */
static inline struct ibpm_label ibpm_port_label(const struct ibpm_node *node, unsigned number)
{
	struct ibpm_label label = { "" };
	unsigned cage = node->panel & 3, at = (number - 1) & 255;

	if (!cage || !number || number + (node->panel >> 2) > node->last_port)
		return label;
	if (cage == IBPM_CAGE_OF_ONE)
		snprintf(label.text, sizeof(label.text), "%u", at + 1);
	else if (cage == IBPM_CAGE_OF_TWO)
		snprintf(label.text, sizeof(label.text), "%u/%u", at / 2 + 1, at % 2 + 1);
	else
		snprintf(label.text, sizeof(label.text), "%u/%u/%u", at / 4 + 1, at / 2 % 2 + 1,
			 at % 2 + 1);
	return label;
}

/* For people: "34 (17/2)", or "34" if the label adds nothing. */
static inline struct ibpm_label ibpm_port_title(const struct ibpm_node *node, unsigned number)
{
	struct ibpm_label label = ibpm_port_label(node, number), title;

	if (strchr(label.text, '/'))
		snprintf(title.text, sizeof(title.text), "%u (%.9s)", number & 255, label.text);
	else
		snprintf(title.text, sizeof(title.text), "%u", number);
	return title;
}

#endif
