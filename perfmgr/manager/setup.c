/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/config/locations.h"
#include "common/config/option_files.h"
#include "common/util/files.h"
#include "perfmgr/consumers/incidents/incidents.h"
#include "perfmgr/consumers/incidents/sharing.h"
#include "perfmgr/consumers/modules/modules.h"
#include "perfmgr/consumers/windows/windows.h"
#include "perfmgr/control/commands.h"
#include "perfmgr/isolation/frames.h"
#include "perfmgr/manager/retention_guard.h"
#include "perfmgr/manager/setup.h"
#include "perfmgr/persist/folder_lock.h"
#include "perfmgr/persist/saver.h"
#include "perfmgr/persist/table_files.h"
#include "perfmgr/util/plugin_loader.h"

#define BUILT_IN_CONSUMERS 6

static void leave_run_dir(struct ibpm_setup *setup)
{
	if (setup->run_lock < 0)
		return;
	if (ibpm_folder_lock_is_held(setup->run_lock))
		ibpm_server_unlink(ibpm_option(setup->options, "run_dir"));
	close(setup->run_lock);
	setup->run_lock = -1;
	setup->locations_are_written = false;
}

static bool differs(const struct ibpm_setup *setup, const json_t *options, const char *key)
{
	return !ibpm_option_is(setup->options, key, ibpm_option(options, key));
}

/* Refuses a run_dir that cannot be locked: with no socket, no further reload would be possible. */
static int check_new_run_dir(const struct ibpm_setup *setup, const json_t *options,
			     struct ibpm_error *error)
{
	const char *run_dir = ibpm_option(options, "run_dir");
	int lock;

	if (setup->run_lock < 0 ||
	    ibpm_is_same_file(ibpm_option(setup->options, "run_dir"), run_dir))
		return 0;
	lock = ibpm_folder_lock("run_dir", run_dir, error);
	if (lock < 0)
		return -1;
	close(lock);
	return 0;
}

static void adopt(struct ibpm_setup *setup, json_t *options)
{
	if (differs(setup, options, "run_dir") || differs(setup, options, "state_dir")) {
		ibpm_collector_save(setup->collector);
		ibpm_collector_close_files(setup->collector);
		setup->must_restore = true;
	}
	if (differs(setup, options, "run_dir"))
		leave_run_dir(setup);
	json_decref(setup->options);
	setup->options = options;
	setup->consumers_are_set = setup->locations_are_written = false;
	ibpm_collector_set_options(setup->collector, options);
}

/* At a start, each part reports its own files, and a slow lookup must not hold up OpenSM. */
static int check_reload(struct ibpm_setup *setup, const json_t *options,
			enum ibpm_occasion occasion, struct ibpm_option_notes *notes)
{
	const json_t *before = setup->has_options ? setup->options : NULL;

	if (occasion == IBPM_START)
		return 0;
	ibpm_check_option_files(options, before, setup->plugin_dir, notes);
	if (notes->mistake.text[0])
		return ibpm_fail(&setup->fault, "%s", notes->mistake.text);
	if (check_new_run_dir(setup, options, &setup->fault) < 0)
		return -1;
	if (occasion != IBPM_RELOAD)
		return 0;
	return ibpm_guard_retention(
		setup->requests, before, options,
		setup->run_lock < 0 ? NULL : ibpm_option(setup->options, "run_dir"), &setup->fault);
}

int ibpm_setup_read_options(struct ibpm_setup *setup, enum ibpm_occasion occasion)
{
	struct ibpm_option_source source = { 0 };
	struct ibpm_option_notes notes = { 0 };
	json_t *options = NULL;

	if (setup->ops->read_options(setup->context, occasion != IBPM_START, &source,
				     &setup->fault) == 0) {
		source.notes = &notes;
		options = ibpm_options_read(&source, &setup->fault);
	}
	if (options && !setup->fault.text[0] &&
	    check_reload(setup, options, occasion, &notes) == 0) {
		adopt(setup, options);
		setup->has_options = true;
		setup->notes = notes;
		for (unsigned i = 0; i < notes.count; i++)
			ibpm_log(setup->log, IBPM_WARNING, "%s", notes.texts[i].text);
		return 0;
	}
	ibpm_log(setup->log, IBPM_ERROR, "%s; %s", setup->fault.text,
		 setup->has_options ? "the old options stay in force"
				    : "idle until this is mended and `ibpm reload` is run");
	/* Bad options are adopted only at first, so that there is a socket for `ibpm reload`. */
	if (options && !setup->options)
		adopt(setup, options);
	else
		json_decref(options);
	return -1;
}

/* The options that a plugin may see. A reload restarts the plugin only if one of these changes. */
static json_t *options_for(const json_t *options, const struct ibpm_consumer_spec *spec)
{
	const char *more = spec->builtin == &ibpm_incidents ? IBPM_INCIDENT_OPTIONS
			   : spec->builtin == &ibpm_sharer  ? "shared_dir"
							    : "";
	json_t *own = json_object(), *value;
	size_t length = strlen(spec->name);
	const char *key;

	json_object_foreach((json_t *)options, key, value) {
		if (!ibpm_list_has("run_dir,state_dir,user", key) && !ibpm_list_has(more, key) &&
		    (strncmp(key, spec->name, length) != 0 || key[length] != '.'))
			continue;
		if (json_object_set_nocheck(own, key, value) < 0) {
			json_decref(own);
			return NULL;
		}
	}
	return own;
}

static size_t list_own_consumers(const struct ibpm_setup *setup, struct ibpm_consumer_spec *specs)
{
	const char *plugins = ibpm_option(setup->options, "plugins");
	struct ibpm_consumer_spec *spec = specs;
	struct ibpm_list_item item;

	for (; ibpm_list_next(&plugins, &item); spec++) {
		snprintf(spec->name, sizeof(spec->name), "%s", item.name);
		if (ibpm_list_has(ibpm_option(setup->options, "isolate"), item.name) ||
		    ibpm_list_has(IBPM_ALWAYS_ISOLATED, item.name))
			snprintf(spec->program, sizeof(spec->program), "%s/" IBPM_CHILD_PROGRAM,
				 setup->plugin_dir);
		ibpm_list_item_path(&item, setup->plugin_dir, spec->path, sizeof(spec->path));
		spec->file_id = ibpm_plugin_file_id(spec->path);
	}
	*spec++ = (struct ibpm_consumer_spec){ .name = "saved totals",
					       .builtin = &ibpm_saver,
					       .context = &setup->collector->saver,
					       .internal = true };
	*spec++ = (struct ibpm_consumer_spec){ .name = "table files",
					       .builtin = &ibpm_table_files,
					       .internal = true };
	*spec++ = (struct ibpm_consumer_spec){ .name = "alerts",
					       .builtin = &ibpm_incidents,
					       .context = setup->requests,
					       .internal = true };
	if (ibpm_option(setup->options, "shared_dir"))
		*spec++ = (struct ibpm_consumer_spec){ .name = "shared_dir",
						       .builtin = &ibpm_sharer,
						       .context = &setup->requests->sharing,
						       .internal = true };
	if (ibpm_option_is(setup->options, "diagnostics", "on"))
		*spec++ = (struct ibpm_consumer_spec){ .name = "modules",
						       .builtin = &ibpm_modules,
						       .internal = true };
	*spec++ = (struct ibpm_consumer_spec){ .name = "windows",
					       .builtin = &ibpm_windows,
					       .context = setup->requests,
					       .internal = true,
					       .waits_for_sweeper = true };
	return (size_t)(spec - specs);
}

static int set_consumers(struct ibpm_setup *setup)
{
	struct ibpm_consumer_spec *specs = calloc(
		IBPM_MAX_PLUGINS + BUILT_IN_CONSUMERS + IBPM_MAX_ADAPTER_CONSUMERS, sizeof(*specs));
	size_t count = specs ? list_own_consumers(setup, specs) : 0;
	int result = specs ? 0 : -1;

	for (size_t i = 0; i < count; i++) {
		specs[i].options = options_for(setup->options, &specs[i]);
		if (!specs[i].options)
			result = -1;
	}
	if (result == 0)
		ibpm_hub_configure(setup->requests->hub, specs,
				   count + setup->ops->list_consumers(
						   setup->context, setup->options, specs + count));
	for (size_t i = 0; i < count; i++)
		json_decref(specs[i].options);
	free(specs);
	return result;
}

static int ensure_socket(struct ibpm_setup *setup, struct ibpm_error *error)
{
	const char *run_dir = ibpm_option(setup->options, "run_dir");
	struct ibpm_handler handler = ibpm_commands(setup->requests);

	if (setup->run_lock >= 0 && ibpm_folder_lock_is_held(setup->run_lock))
		return 0;
	ibpm_collector_close_files(setup->collector);
	leave_run_dir(setup);
	if (!setup->server)
		setup->server = ibpm_server_start(&handler, error);
	if (setup->server)
		setup->run_lock = ibpm_folder_lock("run_dir", run_dir, error);
	if (setup->run_lock >= 0 && ibpm_server_listen(setup->server, run_dir, error) == 0)
		return 0;
	leave_run_dir(setup);
	return -1;
}

/* Without memory for this, what rose while the manager was away raises no alert. */
static void offer_restored_totals(const struct ibpm_setup *setup)
{
	const struct ibpm_snapshot *totals = setup->collector->store.now;
	struct ibpm_snapshot *copy = totals->port_count ? malloc(totals->size) : NULL;

	if (copy)
		memcpy(copy, totals, totals->size);
	free(atomic_exchange(&setup->requests->restored, copy));
}

static int ensure_files(struct ibpm_setup *setup, struct ibpm_error *error)
{
	struct ibpm_collector *collector = setup->collector;

	if (collector->state && ibpm_state_is_held(collector->state))
		return 0;
	ibpm_collector_close_files(collector);
	if (ibpm_collector_open_files(collector, ibpm_option(setup->options, "run_dir"),
				      ibpm_option(setup->options, "state_dir"), setup->must_restore,
				      error) < 0)
		return -1;
	if (setup->must_restore)
		offer_restored_totals(setup);
	setup->must_restore = false;
	return 0;
}

/* A full disk must not stop sweeps for this, so a failure only means another try. */
static void write_locations(struct ibpm_setup *setup)
{
	const char *groups = ibpm_option(setup->options, "groups");
	struct ibpm_locations locations = { 0 };
	struct ibpm_error ignored;

	snprintf(locations.state_dir, PATH_MAX, "%s", ibpm_option(setup->options, "state_dir"));
	snprintf(locations.database, PATH_MAX, "%s", ibpm_option(setup->options, "sqlite.path"));
	snprintf(locations.groups, PATH_MAX, "%s", groups ? groups : "");
	setup->locations_are_written =
		ibpm_locations_write(&locations, ibpm_option(setup->options, "run_dir"),
				     &ignored) == 0;
	/* Only the commands read it, so nothing else would say so. */
	if (setup->locations_are_written && groups && access(groups, F_OK) < 0 && errno != EACCES)
		ibpm_log(setup->log, IBPM_WARNING, "groups=%s: there is no such file", groups);
}

int ibpm_setup_ensure(struct ibpm_setup *setup, struct ibpm_error *error)
{
	if (!setup->options && ibpm_setup_read_options(setup, IBPM_START) < 0 && !setup->options)
		return ibpm_fail(error, "%s", setup->fault.text);
	if (ensure_socket(setup, error) < 0)
		return -1;
	if (!setup->has_options)
		return 0;
	if (ensure_files(setup, error) < 0)
		return -1;
	if (!setup->locations_are_written)
		write_locations(setup);
	if (!setup->consumers_are_set && set_consumers(setup) < 0)
		return ibpm_fail(error, "out of memory for the plugins");
	setup->consumers_are_set = true;
	return 0;
}

void ibpm_setup_release(struct ibpm_setup *setup)
{
	ibpm_server_stop(setup->server);
	ibpm_collector_close_files(setup->collector);
	leave_run_dir(setup);
	json_decref(setup->options);
}
