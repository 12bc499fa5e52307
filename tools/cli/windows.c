/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "common/util/text.h"
#include "common/util/units.h"
#include "tools/cli/client.h"
#include "tools/cli/nodes.h"
#include "tools/cli/windows.h"

static char *ask(const struct ibpm_cli *cli, const char *verb, const char *name, int node_count,
		 char *const *nodes, size_t *size, struct ibpm_error *error)
{
	struct ibpm_nodes sent = ibpm_nodes_for_manager(cli, node_count, nodes);
	char command[128];

	if (!ibpm_window_name_is_good(name))
		ibpm_die(IBPM_EXIT_USAGE, IBPM_WINDOW_NAME_RULE);
	snprintf(command, sizeof(command), "mark\t%s\t%s", verb, name);
	return ibpm_client_queue(cli->run_dir, command, sent.count, sent.words, size, error);
}

int ibpm_window_tell(const struct ibpm_cli *cli, const char *verb, const char *name, int node_count,
		     char *const *nodes, struct ibpm_error *error)
{
	size_t size;
	char *answer = ask(cli, verb, name, node_count, nodes, &size, error);
	int result = answer ? 0 : -1;

	free(answer);
	return result;
}

char *ibpm_window_fetch(const struct ibpm_cli *cli, const char *name, struct ibpm_window *window,
			struct ibpm_error *error)
{
	size_t size;
	char *data = ask(cli, "report", name, 0, NULL, &size, error);

	if (!data || ibpm_window_decode(window, data, size, error) == 0)
		return data;
	ibpm_fail_because(error, "cannot use window %s", name);
	free(data);
	return NULL;
}

static int64_t next_count(char **line)
{
	const char *cell = strsep(line, "\t");

	return cell ? ibpm_parse_count(cell) : -1;
}

struct ibpm_listed_window *ibpm_window_list(const struct ibpm_cli *cli, size_t *count,
					    struct ibpm_error *error)
{
	struct ibpm_listed_window *windows = NULL;
	size_t size;
	char *answer = ibpm_client_queue(cli->run_dir, "mark\tlist", 0, NULL, &size, error);
	char *rest = answer;

	/* The table's name, and those of its columns. */
	strsep(&rest, "\n");
	strsep(&rest, "\n");
	for (*count = 0; answer; ++*count) {
		struct ibpm_listed_window *window;
		char *line = strsep(&rest, "\n");

		if (!ibpm_grow(&windows, *count, sizeof(*windows)))
			ibpm_need(NULL);
		if (!line || !*line)
			break;
		window = &windows[*count];
		ibpm_text_clean(window->name, sizeof(window->name), strsep(&line, "\t"),
				sizeof(window->name));
		window->owner = next_count(&line);
		window->ports = next_count(&line);
		window->started_ns = next_count(&line);
		window->stopped_ns = next_count(&line);
		window->expires_ns = next_count(&line);
	}
	free(answer);
	return windows;
}
