/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "common/snapshot/node_list.h"
#include "tools/cli/client.h"
#include "tools/cli/live.h"
#include "tools/cli/nodes.h"
#include "tools/cli/time_range.h"
#include "tools/cli/unknown.h"
#include "tools/output/buffer.h"

/* Each costs a request. Further ones are taken as unknown. */
#define MOST_ASKED 256

struct sieve {
	const struct ibpm_unknown *unknown;
	FILE *known; /* a name a line */
	bool has_unknown;
};

static int by_text(const void *left, const void *right)
{
	return strverscmp(*(char *const *)left, *(char *const *)right);
}

void ibpm_warn_of_unknown(struct ibpm_unknown *unknown)
{
	char *list;

	if (!unknown->count)
		return;
	qsort(unknown->names, unknown->count, sizeof(*unknown->names), by_text);
	list = ibpm_host_list(unknown->names, unknown->count);
	ibpm_warn("going on without %.1000s%s%s", list, *unknown->why.text ? ": " : "",
		  unknown->why.text);
	free(list);
}

static void find_in_the_past(const struct ibpm_cli *cli, int count, char *const *names,
			     struct ibpm_unknown *unknown)
{
	struct ibpm_time_range range = ibpm_time_range_of(cli, ibpm_flag_span(cli, IBPM_HOUR));
	struct ibpm_scope scope = ibpm_time_range_find(&range, count, names, unknown);

	ibpm_scope_release(&scope);
	ibpm_db_close(range.db);
}

static void find_in_the_present(const struct ibpm_cli *cli, int count, char *const *names,
				struct ibpm_unknown *unknown)
{
	const struct ibpm_snapshot *snapshot;
	struct ibpm_reader *reader = ibpm_live_reader(cli, &snapshot);
	struct ibpm_error error;
	bool *chosen = ibpm_selection_of_known(snapshot, count, (const char *const *)names, unknown,
					       &error);

	if (!chosen)
		ibpm_refuse(&error);
	free(chosen);
	ibpm_reader_close(reader);
}

/* A node that the manager misses is down, not unknown. */
static void ask_manager(const struct ibpm_cli *cli, struct ibpm_unknown *unknown)
{
	size_t kept = 0, size;

	for (size_t i = 0; i < unknown->count; i++) {
		struct ibpm_error error;
		void *answer = i < MOST_ASKED ? ibpm_client_fetch(cli->run_dir, "incidents", 1,
								  &unknown->names[i], &size, &error)
					      : NULL;

		if (answer && !i)
			unknown->why.text[0] = '\0';
		if (answer)
			free(unknown->names[i]);
		else
			unknown->names[kept++] = unknown->names[i];
		free(answer);
	}
	unknown->count = kept;
}

static bool is_unknown(const struct ibpm_unknown *unknown, const char *name)
{
	return bsearch(&name, unknown->names, unknown->count, sizeof(name), by_text);
}

static void keep(void *context, const char *name)
{
	fprintf(((struct sieve *)context)->known, "%s\n", name);
}

static bool has_unknown_word(const struct ibpm_unknown *unknown, const char *text)
{
	char *copy = ibpm_need(strdup(text)), *rest = copy;
	bool found = false;

	while (rest && !found)
		found = is_unknown(unknown, strsep(&rest, " \t"));
	free(copy);
	return found;
}

/* Words that are all known stay together, since they may be one name. */
static bool sift(void *context, const char *name)
{
	struct sieve *sieve = context;

	if (is_unknown(sieve->unknown, name)) {
		sieve->has_unknown = true;
		return true;
	}
	if (!strchr(name, ' ') || strpbrk(name, ",[@") || has_unknown_word(sieve->unknown, name))
		return false;
	keep(sieve, name);
	return true;
}

/* NULL if nothing is left of it. */
static char *known_part(const struct ibpm_unknown *unknown, char *argument)
{
	struct ibpm_buffer known;
	struct sieve sieve = { .unknown = unknown, .known = ibpm_buffer_open(&known) };
	struct ibpm_error is_no_list = { "" };

	ibpm_node_list_walk(1, (const char *const *)&argument,
			    &(struct ibpm_node_taker){ sift, keep, &sieve }, &is_no_list);
	ibpm_buffer_close(&known);
	if (sieve.has_unknown && known.size)
		return known.text;
	free(known.text);
	return sieve.has_unknown ? NULL : argument;
}

void ibpm_skip_unknown(struct ibpm_cli *cli, const struct ibpm_command *command)
{
	int first = command->first_node, kept = first;
	int end = command->runs_a_program ? cli->before_dashes : cli->count;
	bool is_past = ibpm_asks_about_the_past(cli);
	struct ibpm_unknown unknown = { 0 };

	if (end <= first)
		return;
	(is_past ? find_in_the_past : find_in_the_present)(cli, end - first, cli->arguments + first,
							   &unknown);
	if (command->asks_manager && !is_past)
		ask_manager(cli, &unknown);
	ibpm_warn_of_unknown(&unknown);
	for (int i = first; i < end; i++) {
		cli->arguments[kept] =
			unknown.count ? known_part(&unknown, cli->arguments[i]) : cli->arguments[i];
		kept += cli->arguments[kept] != NULL;
	}
	ibpm_unknown_release(&unknown);
	if (kept == first)
		ibpm_die(IBPM_EXIT_USAGE, "none of the nodes is known");
	memmove(cli->arguments + kept, cli->arguments + end,
		(size_t)(cli->count - end + 1) * sizeof(*cli->arguments));
	cli->before_dashes = IBPM_MAX(cli->before_dashes - (end - kept), 0);
	cli->count -= end - kept;
}
