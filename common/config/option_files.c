/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <limits.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/config/option_files.h"
#include "common/util/units.h"

struct check {
	const json_t *options, *before;
	struct ibpm_option_notes *notes;
};

/* NULL if the key is not set, or is as before. */
static const char *new_value(const struct check *check, const char *key)
{
	const char *value = ibpm_option(check->options, key);

	return check->before && ibpm_option_is(check->before, key, value) ? NULL : value;
}

/* These return what is wrong, or NULL. */

static const char *as_file(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return errno == EACCES ? NULL
				       : "there is no such file"; /* the manager may see more */
	return S_ISDIR(status.st_mode) ? "it is a folder, not a file" : NULL;
}

static const char *as_program(const char *path)
{
	struct stat status;

	if (stat(path, &status) == 0 && !(status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)))
		return "it is not executable";
	return as_file(path);
}

static const char *as_new_file(const char *path)
{
	if (access(path, F_OK) == 0)
		return as_file(path);
	return errno == ENOTDIR ? "a part of that path is a file" : NULL;
}

static const char *as_new_folder(const char *path)
{
	struct stat status;

	if (stat(path, &status) == 0)
		return S_ISDIR(status.st_mode) ? NULL : "it is a file, not a folder";
	return errno == ENOTDIR ? "a part of that path is a file" : NULL;
}

static const char *as_user(const char *name)
{
	struct passwd user, *found = NULL;
	char strings[4096];

	if (getpwnam_r(name, &user, strings, sizeof(strings), &found) != 0 || !found)
		return "there is no such user";
	return NULL;
}

static const char *as_user_or_number(const char *name)
{
	return ibpm_parse_count(name) >= 0 ? NULL : as_user(name);
}

static void check_plugins(const struct check *check, const char *plugin_dir)
{
	const char *plugins = new_value(check, "plugins");
	struct ibpm_list_item item;

	while (plugins && ibpm_list_next(&plugins, &item)) {
		char path[PATH_MAX];
		const char *fault;

		ibpm_list_item_path(&item, plugin_dir, path, sizeof(path));
		fault = as_file(path);
		if (fault)
			ibpm_option_note(check->notes, IBPM_NOTE_MISTAKE, "plugin %s: %.200s: %s%s",
					 item.name, path, fault,
					 *item.text == '/' ? ""
							   : "; ibpm's own are " IBPM_OWN_PLUGINS);
	}
}

void ibpm_check_option_files(const json_t *options, const json_t *before, const char *plugin_dir,
			     struct ibpm_option_notes *notes)
{
	static const struct {
		const char *key;
		const char *(*fault_of)(const char *value);
	} rules[] = {
		{ "run_dir", as_new_folder },
		{ "state_dir", as_new_folder },
		{ "shared_dir", as_new_folder },
		{ "groups", as_file },
		{ "sqlite.path", as_new_file },
		{ "alerts.thresholds", as_file },
		{ "notify.exec", as_program },
		{ "user", as_user },
		{ "windows.trusted_user", as_user_or_number },
	};
	const struct check check = { options, before, notes };

	check_plugins(&check, plugin_dir);
	for (size_t i = 0; i < IBPM_COUNT(rules); i++) {
		const char *value = new_value(&check, rules[i].key);
		const char *fault = value ? rules[i].fault_of(value) : NULL;

		if (fault)
			ibpm_option_note(notes, IBPM_NOTE_MISTAKE, "%s=%.300s: %s", rules[i].key,
					 value, fault);
	}
}
