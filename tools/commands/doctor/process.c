/* SPDX-License-Identifier: BSD-2-Clause */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/util/text.h"
#include "tools/commands/doctor/process.h"

const char *ibpm_words_next(const struct ibpm_words *words, const char *word)
{
	word = word ? word + strlen(word) + 1 : words->text;
	return word < words->text + words->size ? word : NULL;
}

bool ibpm_process_read(int pid, const char *file, struct ibpm_words *words)
{
	char path[64];
	FILE *in;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, file);
	in = fopen(path, "re");
	words->size = in ? fread(words->text, 1, sizeof(words->text) - 1, in) : 0;
	words->text[words->size] = '\0';
	if (in)
		fclose(in);
	return words->size > 0;
}

/* A zombie has a name and no arguments, and so is passed over. */
static bool load(struct ibpm_process *process, DIR *proc, const char *entry, const char *name)
{
	struct stat status;

	process->pid = (int)strtol(entry, NULL, 10);
	if (!process->pid || !ibpm_process_read(process->pid, "comm", &process->arguments) ||
	    strcmp(ibpm_text_trim(process->arguments.text), name) != 0 ||
	    fstatat(dirfd(proc), entry, &status, 0) < 0)
		return false;
	process->user = status.st_uid;
	return ibpm_process_read(process->pid, "cmdline", &process->arguments);
}

bool ibpm_process_find(struct ibpm_process *process, const char *name,
		       bool (*wanted)(const struct ibpm_process *process, const void *context),
		       const void *context)
{
	DIR *proc = opendir("/proc");
	const struct dirent *entry;
	bool found = false;

	/* cppcheck-suppress readdirCalled */
	while (proc && !found && (entry = readdir(proc)))
		found = load(process, proc, entry->d_name, name) && wanted(process, context);
	if (proc)
		closedir(proc);
	if (!found)
		process->pid = 0;
	return found;
}
