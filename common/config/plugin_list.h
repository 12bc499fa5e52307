/* SPDX-License-Identifier: BSD-2-Clause */
/* The value of the plugins option: names or paths, with commas or spaces between. */
#ifndef IBPM_CONFIG_PLUGIN_LIST_H
#define IBPM_CONFIG_PLUGIN_LIST_H

#include <stdbool.h>

#define IBPM_MAX_PLUGINS 16
#define IBPM_OWN_PLUGINS "qmap,text,sqlite,snmp,prometheus,notify"
#define IBPM_USUALLY_ISOLATED "sqlite,snmp,prometheus"
/*
 * These face the network. Loading them just to read that flag would map their libraries into the
 * subnet manager.
 */
#define IBPM_ALWAYS_ISOLATED "snmp,prometheus,notify"

struct ibpm_list_item {
	char text[1024];
	char name[64]; /* of the plugin that it stands for: "/x/libfoo.so" is "foo" */
};

/* Takes the next item off a comma-separated list. False at its end. */
bool ibpm_list_next(const char **list, struct ibpm_list_item *item);
bool ibpm_list_has(const char *list, const char *name);
/* The file to load. One that is given by its name is in `folder`. */
void ibpm_list_item_path(const struct ibpm_list_item *item, const char *folder, char *path,
			 size_t size);

#endif
