/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include <ibpm/reader.h>

#include "common/snapshot/selection.h"
#include "common/util/hostlist.h"
#include "tools/cli/nodes.h"
#include "tools/output/buffer.h"

#define MOST_PLAIN_WORDS 100

char *ibpm_host_list(char *const *names, size_t count)
{
	/* Writing a list drops the pointers of repeated names, and the caller still has to free
	 * them. */
	const char **copy = ibpm_need(calloc(count, sizeof(*copy)));
	struct ibpm_buffer list;

	memcpy(copy, names, count * sizeof(*copy));
	ibpm_hostlist_write(ibpm_buffer_open(&list), copy, count);
	free(copy);
	return ibpm_buffer_close(&list);
}

static bool are_plain(int count, char *const *nodes)
{
	for (int i = 0; i < count; i++)
		if (strpbrk(nodes[i], "@: \t\r\n") || strlen(nodes[i]) > 100)
			return false;
	return count <= MOST_PLAIN_WORDS;
}

/* Only the fabric tells a name with a space or a comma from a list. */
static void split(const struct ibpm_cli *cli, int count, char *const *nodes,
		  struct ibpm_unknown *names)
{
	static const struct ibpm_snapshot empty;
	struct ibpm_reader *reader = ibpm_reader_open(cli->run_dir);
	const struct ibpm_snapshot *snapshot = reader ? ibpm_reader_load(reader) : NULL;
	struct ibpm_error error;

	if (!snapshot || ibpm_reader_check(reader) < 0)
		snapshot = &empty;
	if (ibpm_selection_names(snapshot, count, (const char *const *)nodes, names, &error) < 0)
		ibpm_refuse(&error);
	ibpm_reader_close(reader);
}

struct ibpm_nodes ibpm_nodes_for_manager(const struct ibpm_cli *cli, int count, char *const *nodes)
{
	static struct ibpm_unknown words;
	size_t apart = 0;
	char *list;

	if (are_plain(count, nodes))
		return (struct ibpm_nodes){ count, nodes };
	ibpm_unknown_release(&words);
	split(cli, count, nodes, &words);
	/* A name that no list can hold stays a word of its own. */
	for (size_t i = 0; i < words.count; i++) {
		char *name = words.names[i];

		if (!strpbrk(name, ",[]"))
			continue;
		words.names[i] = words.names[apart];
		words.names[apart++] = name;
	}
	if (apart < words.count) {
		list = ibpm_host_list(words.names + apart, words.count - apart);
		while (words.count > apart)
			free(words.names[--words.count]);
		words.names[words.count++] = list;
	}
	return (struct ibpm_nodes){ (int)words.count, words.names };
}
