/* SPDX-License-Identifier: BSD-2-Clause */
#include <dlfcn.h>
#include <string.h>

#include "perfmgr/util/plugin_loader.h"

static int take_table(const char *path, const struct ibpm_plugin *found, struct ibpm_plugin *plugin,
		      struct ibpm_error *error)
{
	if (!found)
		return ibpm_fail(error, "%s has no symbol ibpm_plugin", path);
	if (found->version != IBPM_PLUGIN_VERSION)
		return ibpm_fail(error,
				 "%s has plugin interface version %u, and ibpm %s has version %u",
				 path, found->version, PACKAGE_VERSION, IBPM_PLUGIN_VERSION);
	if (found->size < offsetof(struct ibpm_plugin, read_commands) ||
	    found->size % sizeof(void *))
		return ibpm_fail(error, "%s gives %u as the size of its ibpm_plugin", path,
				 found->size);
	ibpm_record_copy(plugin, sizeof(*plugin), found, found->size);
	return 0;
}

void *ibpm_plugin_load(const char *path, struct ibpm_plugin *plugin, struct ibpm_error *error)
{
	/* Lazy binding would turn a missing symbol into the death of the process. */
	void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);

	if (!library) {
		ibpm_fail(error, "%s", dlerror());
		return NULL;
	}
	if (take_table(path, dlsym(library, "ibpm_plugin"), plugin, error) == 0)
		return library;
	dlclose(library);
	return NULL;
}
