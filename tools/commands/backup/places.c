/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>
#include <unistd.h>

#include "common/config/option_table.h"
#include "common/util/files.h"
#include "tools/cli/client.h"
#include "tools/commands/backup/files.h"
#include "tools/commands/backup/places.h"

/* An older manager leaves no locations, and names only its database. */
static bool ask_manager(struct ibpm_locations *places, const struct ibpm_cli *cli)
{
	struct ibpm_error ignored;
	json_t *status = ibpm_client_status(cli->run_dir, false, &ignored);
	const char *database = json_string_value(json_object_get(status, "database"));

	if (!status)
		return false;
	snprintf(places->database, PATH_MAX, "%s", database ? database : "");
	json_decref(status);
	snprintf(places->state_dir, PATH_MAX, "%s", ibpm_folder_of(places->database).text);
	if (!ibpm_flag(cli, "state-dir") &&
	    (!*places->database ||
	     access(ibpm_path(places->state_dir, "state_dir.lock").text, F_OK) < 0))
		ibpm_die(IBPM_EXIT_FAILED,
			 "the manager does not say where its state_dir is; give --state-dir");
	return true;
}

static void set_absolute(char to[PATH_MAX], const char *path)
{
	char folder[PATH_MAX];

	if (*path != '/' && !getcwd(folder, sizeof(folder)))
		ibpm_die(IBPM_EXIT_FAILED, "cannot find the current folder");
	memcpy(to, (*path == '/' ? ibpm_path("", path + 1) : ibpm_path(folder, path)).text,
	       PATH_MAX);
}

void ibpm_find_places(struct ibpm_locations *places, const struct ibpm_cli *cli,
		      const struct ibpm_locations *otherwise)
{
	const char *state_dir = ibpm_flag(cli, "state-dir"), *database = ibpm_flag(cli, "db");
	struct ibpm_error ignored;

	if (ibpm_locations_read(places, cli->run_dir, &ignored) < 0 && !ask_manager(places, cli) &&
	    otherwise)
		*places = *otherwise;
	if (state_dir && !ibpm_is_same_file(state_dir, places->state_dir)) {
		set_absolute(places->state_dir, state_dir);
		places->database[0] = '\0';
	}
	if (!*places->state_dir)
		set_absolute(places->state_dir, ibpm_key_find("state_dir")->fallback);
	if (database || !*places->database)
		set_absolute(places->database,
			     database ? database
				      : ibpm_path(places->state_dir, IBPM_DATABASE_FILE).text);
	places->groups[0] = '\0';
}
