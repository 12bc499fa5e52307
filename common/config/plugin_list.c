/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>
#include <string.h>

#include "common/config/plugin_list.h"

#define SEPARATORS ", \t\r\n"

bool ibpm_list_next(const char **list, struct ibpm_list_item *item)
{
	const char *start = *list + strspn(*list, SEPARATORS);
	size_t length = strcspn(start, SEPARATORS);
	const char *name;

	*list = start + length;
	snprintf(item->text, sizeof(item->text), "%.*s", (int)length, start);
	name = strrchr(item->text, '/');
	if (!name)
		name = item->text;
	else
		name += strncmp(name, "/lib", 4) == 0 && name[4] != '.' ? 4 : 1;
	snprintf(item->name, sizeof(item->name), "%.*s", (int)strcspn(name, "."), name);
	return length > 0;
}

bool ibpm_list_has(const char *list, const char *name)
{
	struct ibpm_list_item item;

	while (list && ibpm_list_next(&list, &item))
		if (strcmp(item.name, name) == 0)
			return true;
	return false;
}

void ibpm_list_item_path(const struct ibpm_list_item *item, const char *folder, char *path,
			 size_t size)
{
	if (item->text[0] == '/')
		snprintf(path, size, "%s", item->text);
	else
		snprintf(path, size, "%s/%s.so", folder, item->name);
}
