/* SPDX-License-Identifier: BSD-2-Clause */
/* The table of switch models, which says how each labels its ports: a site's lines, then ibpm's. */
#ifndef IBPM_CONFIG_SWITCH_MODELS_H
#define IBPM_CONFIG_SWITCH_MODELS_H

#include <ibpm/label.h>

#include "common/util/base.h"

struct ibpm_switch_models;

/* One bad line fails the file, since it may be the one that keeps a wrong label off a switch. */
struct ibpm_switch_models *ibpm_switch_models_read(const char *path, struct ibpm_error *error);
void ibpm_switch_models_destroy(struct ibpm_switch_models *models);

/* What tells one model from another. */
struct ibpm_switch_kind {
	uint32_t vendor_id;
	uint16_t device_id;
	uint8_t last_port;
};

/* Returns the node's `panel`. `site` and `mapped_name` may be NULL. */
uint8_t ibpm_find_panel(const struct ibpm_switch_models *site, struct ibpm_switch_kind kind,
			const char *description, const char *mapped_name);

/*
 * The port that a label such as 17/2 or 9/1/2 stands for on any model that has it, or 0. ibdiagnet
 * puts "1/" before a label, and that is taken too.
 */
unsigned ibpm_parse_label(const char *text);
/* The same, but 0 unless this node has that label. */
unsigned ibpm_find_label(const struct ibpm_node *node, const char *text);

#endif
