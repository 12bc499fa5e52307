/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm restore: copies everything first, and only then swaps the files, so that it can go back. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/util/files.h"
#include "event_db_plugins/sqlite/file/backup_lock.h"
#include "tools/cli/client.h"
#include "tools/commands/backup/database.h"
#include "tools/commands/backup/files.h"
#include "tools/commands/backup/places.h"

#define MOST_MOVES 32

struct restore {
	const char *backup;
	bool has_database;
	struct ibpm_locations places;
	struct ibpm_path unfinished, new_database;
	struct ibpm_path replaced, old_database; /* where what is replaced is kept */
	struct ibpm_path moves[MOST_MOVES][2];	 /* those made so far */
	size_t move_count;
	struct ibpm_error error;
};

/* Of state_dir. A manager that is not root must be able to write what root restores. */
static struct stat owner;

static int give_to_owner(const char *path, __attribute__((unused)) const struct stat *status,
			 __attribute__((unused)) int type,
			 __attribute__((unused)) struct FTW *place)
{
	return geteuid() == 0 ? lchown(path, owner.st_uid, owner.st_gid) : 0;
}

/* Takes one of a manager's locks until the command ends, so that none can start meanwhile. */
static void lock_out_managers(const char *path)
{
	struct ibpm_error error;
	bool is_new = !ibpm_exists(path);
	int lock = ibpm_open(path, O_RDWR | O_CREAT | O_NOFOLLOW, 0600, &error);

	if (lock < 0)
		ibpm_die(IBPM_EXIT_FAILED, "cannot open %s: %s", path, error.text);
	else if (flock(lock, LOCK_EX | LOCK_NB) < 0 || ibpm_sql_backup_runs(lock))
		ibpm_die(IBPM_EXIT_FAILED,
			 "a manager or a backup is running, and holds %s; stop it first", path);
	if (is_new)
		give_to_owner(path, NULL, 0, NULL);
}

static void read_backup(struct restore *restore, const struct ibpm_cli *cli)
{
	struct ibpm_locations recorded;
	char real[PATH_MAX];

	if (ibpm_locations_read(&recorded, restore->backup, &restore->error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s is not a whole backup: %s", restore->backup,
			 restore->error.text);
	restore->has_database = *recorded.database;
	if (restore->has_database &&
	    ibpm_check_database(ibpm_path(restore->backup, IBPM_DATABASE_FILE).text,
				&restore->error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "nothing was restored: %s", restore->error.text);
	ibpm_find_places(&restore->places, cli, &recorded);
	/* A link to the database stays a link. */
	if (realpath(restore->places.database, real))
		memcpy(restore->places.database, real, PATH_MAX);
}

static void name_paths(struct restore *restore)
{
	const struct ibpm_locations *places = &restore->places;
	time_t now = time(NULL);
	struct tm fields;
	char name[64];
	size_t length =
		strftime(name, sizeof(name), "replaced-%Y%m%dT%H%M%S", localtime_r(&now, &fields));

	for (unsigned i = 2; ibpm_exists(ibpm_path(places->state_dir, name).text); i++)
		snprintf(name + length, sizeof(name) - length, "-%u", i);
	restore->replaced = ibpm_path(places->state_dir, name);
	restore->unfinished = ibpm_path(places->state_dir, IBPM_UNFINISHED);
	restore->new_database = ibpm_path_with(places->database, IBPM_UNFINISHED);
	/* A rename cannot take it to another disk. */
	restore->old_database =
		ibpm_is_same_file(ibpm_folder_of(places->database).text, places->state_dir)
			? ibpm_path(restore->replaced.text, IBPM_DATABASE_FILE)
			: ibpm_path_with(ibpm_path_with(places->database, ".").text, name);
}

static void clean_up(const struct restore *restore)
{
	ibpm_remove_tree(restore->unfinished.text);
	ibpm_remove_tree(restore->new_database.text);
}

static int copy(struct restore *restore)
{
	struct ibpm_error *error = &restore->error;

	clean_up(restore);
	if (ibpm_make_folder(restore->unfinished.text, error) < 0)
		return ibpm_fail_because(error, "cannot create %s", restore->unfinished.text);
	if (ibpm_copy_kept_files(restore->backup, restore->unfinished.text, error) < 0)
		return -1;
	if (restore->has_database &&
	    ibpm_copy_database(ibpm_path(restore->backup, IBPM_DATABASE_FILE).text,
			       restore->new_database.text, error) < 0)
		return -1;
	if (nftw(restore->unfinished.text, give_to_owner, 4, FTW_PHYS | FTW_DEPTH) < 0 ||
	    (restore->has_database &&
	     (chmod(restore->new_database.text, 0644) < 0 ||
	      give_to_owner(restore->new_database.text, NULL, 0, NULL) < 0)))
		return ibpm_fail_errno(error, "cannot give the files to the owner of state_dir");
	return 0;
}

/* A file that is not there needs no move. */
static int move(struct restore *restore, struct ibpm_path from, struct ibpm_path to)
{
	if (rename(from.text, to.text) < 0)
		return errno == ENOENT
			       ? 0
			       : ibpm_fail_errno(&restore->error, "cannot move %s", from.text);
	restore->moves[restore->move_count][0] = from;
	restore->moves[restore->move_count++][1] = to;
	return 0;
}

/* The old WAL goes with the old file. Beside the new one, it would be replayed into that. */
static int swap_database(struct restore *restore)
{
	static const char *const endings[] = { "", "-wal", "-shm", "-journal" };

	for (size_t i = 0; i < IBPM_COUNT(endings); i++)
		if (move(restore, ibpm_path_with(restore->places.database, endings[i]),
			 ibpm_path_with(restore->old_database.text, endings[i])) < 0)
			return -1;
	return move(restore, restore->new_database, ibpm_path_with(restore->places.database, ""));
}

/* What is replaced becomes a backup itself, so that a restore can be taken back. */
static int swap(struct restore *restore)
{
	struct ibpm_locations kept = restore->places;
	const char *state_dir = restore->places.state_dir;
	const struct ibpm_path inside = ibpm_path(restore->replaced.text, IBPM_DATABASE_FILE);

	if (ibpm_make_folder(restore->replaced.text, &restore->error) < 0 ||
	    (restore->has_database && swap_database(restore) < 0))
		return -1;
	for (const char *const *name = ibpm_kept_files; *name; name++)
		if (move(restore, ibpm_path(state_dir, *name),
			 ibpm_path(restore->replaced.text, *name)) < 0 ||
		    move(restore, ibpm_path(restore->unfinished.text, *name),
			 ibpm_path(state_dir, *name)) < 0)
			return -1;
	if (!ibpm_exists(restore->old_database.text))
		kept.database[0] = '\0';
	else if (!ibpm_exists(inside.text) && symlink(restore->old_database.text, inside.text) < 0)
		return ibpm_fail_errno(&restore->error, "cannot create %s", inside.text);
	if (ibpm_sync(ibpm_folder_of(restore->places.database).text, &restore->error) < 0 ||
	    ibpm_sync(state_dir, &restore->error) < 0)
		return -1;
	return rmdir(restore->replaced.text) == 0
		       ? 0
		       : ibpm_locations_write(&kept, restore->replaced.text, &restore->error);
}

static void go_back(struct restore *restore)
{
	while (restore->move_count--) {
		const struct ibpm_path *made = restore->moves[restore->move_count];

		if (rename(made[1].text, made[0].text) < 0)
			ibpm_warn("cannot move %s back to %s: %s", made[1].text, made[0].text,
				  strerror(errno));
	}
	rmdir(restore->replaced.text);
}

static void prepare_places(struct restore *restore)
{
	const struct ibpm_locations *places = &restore->places;

	if (ibpm_make_folder(places->state_dir, &restore->error) < 0 ||
	    ibpm_make_folder(ibpm_folder_of(places->database).text, &restore->error) < 0 ||
	    stat(places->state_dir, &owner) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "cannot restore into %s: %s", places->state_dir,
			 restore->error.text);
	if (ibpm_is_same_file(restore->backup, places->state_dir))
		ibpm_die(IBPM_EXIT_USAGE, "%s is the state_dir itself", restore->backup);
	lock_out_managers(ibpm_path(places->state_dir, "state_dir.lock").text);
	if (restore->has_database)
		lock_out_managers(ibpm_path_with(places->database, IBPM_SQL_LOCK_ENDING).text);
}

static int run(const struct ibpm_cli *cli)
{
	static struct restore restore;
	int result;

	restore.backup = cli->arguments[0];
	if (ibpm_client_manager_runs(cli->run_dir) && !ibpm_flag(cli, "state-dir"))
		ibpm_die(IBPM_EXIT_FAILED, "a manager is running in %s; stop OpenSM or ibpmd first",
			 cli->run_dir);
	read_backup(&restore, cli);
	prepare_places(&restore);
	name_paths(&restore);
	ibpm_catch_stop_signals();
	result = copy(&restore);
	if (result == 0 && (result = swap(&restore)) < 0)
		go_back(&restore);
	clean_up(&restore);
	if (result < 0)
		ibpm_die(IBPM_EXIT_FAILED, "nothing was restored: %s", restore.error.text);
	ibpm_warn("restored %s%s into %s", restore.backup,
		  restore.has_database ? "" : ", which has no database,", restore.places.state_dir);
	if (ibpm_exists(restore.replaced.text))
		ibpm_warn("what it replaced is kept in %s", restore.replaced.text);
	if (ibpm_exists(restore.old_database.text))
		ibpm_warn("the database that it replaced is %s", restore.old_database.text);
	return IBPM_EXIT_DONE;
}

const struct ibpm_command ibpm_restore_command = {
	.name = "restore",
	.usage = "DIR",
	.summary = "put a backup in place, and keep what it replaces",
	.help = "Checks the backup, and refuses while a manager runs. What it replaces is kept in\n"
		"state_dir/replaced-TIME, which can be restored in turn. If no manager has run since\n"
		"this host started, the files go where the backup came from.\n\n"
		"Example: systemctl stop opensm; ibpm restore /srv/backup/ibpm; systemctl start opensm\n",
	.flags = (const struct ibpm_flag[]){ IBPM_STATE_DIR_FLAG, { 0 } },
	.least_arguments = 1,
	.most_arguments = 1,
	.run = run,
};
