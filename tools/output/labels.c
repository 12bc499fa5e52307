/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>

#include "tools/output/labels.h"
#include "tools/output/messages.h"

/* Those that have a panel, or had one, by GUID. */
static struct ibpm_node *switches;
static size_t count;

static size_t place_of(uint64_t guid)
{
	size_t low = 0;

	for (size_t high = count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (switches[middle].guid < guid)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void ibpm_labels_note(const struct ibpm_node *node)
{
	size_t at = place_of(node->guid);

	if (at == count || switches[at].guid != node->guid) {
		if (!node->panel)
			return;
		if (!ibpm_grow(&switches, count, sizeof(*switches)))
			ibpm_need(NULL);
		memmove(switches + at + 1, switches + at, (count++ - at) * sizeof(*switches));
	}
	switches[at] = *node;
}

void ibpm_labels_note_all(const struct ibpm_snapshot *snapshot)
{
	for (uint32_t i = 0; i < snapshot->node_count; i++)
		ibpm_labels_note(ibpm_snapshot_node(snapshot, i));
}

void ibpm_labels_forget(void)
{
	count = 0;
}

static const struct ibpm_node *node_of(struct ibpm_end end)
{
	static const struct ibpm_node unknown;
	size_t at = place_of(end.guid);

	return at < count && switches[at].guid == end.guid ? &switches[at] : &unknown;
}

struct ibpm_label ibpm_label_of(struct ibpm_end end)
{
	return ibpm_port_label(node_of(end), end.port);
}

struct ibpm_label ibpm_title_of(struct ibpm_end end)
{
	return ibpm_port_title(node_of(end), end.port);
}

struct ibpm_end_name ibpm_name_end(struct ibpm_end end)
{
	struct ibpm_end_name name;

	if (!end.guid)
		return (struct ibpm_end_name){ "an unknown node" };
	if (end.name && *end.name)
		snprintf(name.text, sizeof(name.text), "%s port %s", end.name,
			 ibpm_title_of(end).text);
	else
		snprintf(name.text, sizeof(name.text), IBPM_GUID " port %s", end.guid,
			 ibpm_title_of(end).text);
	return name;
}
