/* SPDX-License-Identifier: BSD-2-Clause */
/* Looks for the plugin as OpenSM's dlopen() would, without loading or running anything. */
#include <ctype.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/util/files.h"
#include "tools/commands/doctor/checks.h"

#define PLUGIN "libibpm.so"
#define LIBRARY_PATH "LD_LIBRARY_PATH="
#define OPENSM_PROGRAM "/usr/sbin/opensm"
#define VERSION_START "OpenSM "
#define VERSION_SIZE 128
#define MAX_FILE_SIZE (256 << 20)

static bool search(const char *folders, char path[PATH_MAX])
{
	while (*folders) {
		int length = (int)strcspn(folders, ":;");

		snprintf(path, PATH_MAX, "%.*s/" PLUGIN, length, folders);
		if (length && access(path, F_OK) == 0)
			return true;
		folders += length + (folders[length] != '\0');
	}
	return false;
}

/* Scans a binary file's strings, and copies the first result of `match` that is not NULL. */
static bool find_string(const char *file, const char *(*match)(const char *string), char *found,
			size_t found_size)
{
	struct ibpm_error error;
	size_t size = 0;
	char *data = ibpm_file_read(file, MAX_FILE_SIZE, &size, &error);
	const char *part = NULL;
	bool has_one;

	for (size_t at = 0; data && !part && at < size; at += strlen(data + at) + 1)
		part = match(data + at);
	has_one = part;
	snprintf(found, found_size, "%s", part ? part : "");
	free(data);
	return has_one;
}

static const char *match_plugin(const char *string)
{
	const char *name = strrchr(string, '/');

	return name && strcmp(name + 1, PLUGIN) == 0 && access(string, F_OK) == 0 ? string : NULL;
}

static const char *match_version(const char *string)
{
	const char *start = strstr(string, VERSION_START);

	return start && isdigit((unsigned char)start[strlen(VERSION_START)]) ? start : NULL;
}

/*
 * Searches the loader's cache, then its default folders. One of those holds the C library, which
 * dladdr() finds because `stdout` points into it.
 */
static bool search_system(char path[PATH_MAX])
{
	char folders[PATH_MAX];
	Dl_info libc;
	const char *slash = dladdr(stdout, &libc) ? strrchr(libc.dli_fname, '/') : NULL;

	if (find_string("/etc/ld.so.cache", match_plugin, path, PATH_MAX))
		return true;
	snprintf(folders, sizeof(folders), "%.*s:/lib:/usr/lib",
		 slash ? (int)(slash - libc.dli_fname) : 0, slash ? libc.dli_fname : "");
	return search(folders, path);
}

static void check_version(struct ibpm_findings *findings, const char *plugin, int pid)
{
	char program[64], built_for[VERSION_SIZE], running[VERSION_SIZE];

	snprintf(program, sizeof(program), "/proc/%d/exe", pid);
	if (access(program, R_OK) < 0)
		snprintf(program, sizeof(program), OPENSM_PROGRAM);
	if (!find_string(plugin, match_version, built_for, sizeof(built_for)))
		ibpm_found(findings, "version", IBPM_VERDICT_PROBLEM, "install the plugin again",
			   "%s is unreadable, or names no OpenSM version", plugin);
	else if (!find_string(program, match_version, running, sizeof(running)))
		ibpm_found(findings, "version", IBPM_VERDICT_UNKNOWN,
			   "compare that with `opensm --version`", "the plugin is built for %s",
			   built_for);
	else if (strcmp(built_for, running) != 0)
		ibpm_found(findings, "version", IBPM_VERDICT_PROBLEM,
			   "build the plugin against this OpenSM and restart it, or use ibpmd",
			   "the plugin is built for %s, and this is %s", built_for, running);
	else
		ibpm_found(findings, "version", IBPM_VERDICT_OK, NULL,
			   "the plugin is built for this %s", running);
}

void ibpm_doctor_loader(struct ibpm_findings *findings, const struct ibpm_process *opensm)
{
	static struct ibpm_words environment;
	bool is_known = ibpm_process_read(opensm->pid, "environ", &environment);
	const char *folders = "";
	char path[PATH_MAX];

	for (const char *word = NULL; (word = ibpm_words_next(&environment, word));)
		if (strncmp(word, LIBRARY_PATH, strlen(LIBRARY_PATH)) == 0)
			folders = word + strlen(LIBRARY_PATH);
	if (search(folders, path) || search_system(path)) {
		ibpm_found(findings, "loader", IBPM_VERDICT_OK, NULL, "the plugin is %s", path);
		check_version(findings, path, opensm->pid);
		return;
	}
	ibpm_found(findings, "loader", is_known ? IBPM_VERDICT_PROBLEM : IBPM_VERDICT_UNKNOWN,
		   "install it, or add its folder to /etc/ld.so.conf.d and run ldconfig; "
		   "then restart OpenSM",
		   PLUGIN " is not on the loader's path%s",
		   is_known ? "" : ", unless OpenSM is given an LD_LIBRARY_PATH");
}
