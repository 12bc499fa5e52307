/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * qmap, the reference event-db plugin: keeps each node in a cl_qmap with its ports and its recent
 * events, until `ibpm db qmap dump` asks. To build a copy:
 *
 *   cc -shared -fPIC $(pkg-config --cflags ibpm) -I/usr/include/infiniband \
 *      -o mine.so qmap.c -losmcomp
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <complib/cl_qmap.h>

#include <ibpm/label.h>
#include <ibpm/plugin.h>

#define EVENTS_PER_NODE 16
#define EVENTS_IN_ALL 4096

struct node {
	cl_map_item_t item; /* first; its key is the GUID, or 0 for the subnet's own events */
	const struct ibpm_node *latest; /* within qmap.snapshot; NULL if the node is not there */
	unsigned event_count;
};

struct qmap {
	const struct ibpm_host *host;
	const struct ibpm_snapshot *snapshot; /* valid until the next one has been taken */
	cl_qmap_t nodes;
	unsigned event_count;
	struct ibpm_event *events[EVENTS_IN_ALL]; /* oldest first */
};

static struct node *find_or_add(struct qmap *qmap, uint64_t guid)
{
	cl_map_item_t *item = cl_qmap_get(&qmap->nodes, guid);
	struct node *node;

	if (item != cl_qmap_end(&qmap->nodes))
		return (struct node *)item;
	node = calloc(1, sizeof(*node));
	if (node)
		cl_qmap_insert(&qmap->nodes, guid, &node->item);
	qmap->host->set_fault(qmap->host, node ? NULL : "out of memory");
	return node;
}

static void forget_event(struct qmap *qmap, unsigned index)
{
	((struct node *)cl_qmap_get(&qmap->nodes, qmap->events[index]->guid))->event_count--;
	free(qmap->events[index]);
	for (qmap->event_count--; index < qmap->event_count; index++)
		qmap->events[index] = qmap->events[index + 1];
}

static void qmap_event(void *context, const struct ibpm_event *event)
{
	struct qmap *qmap = context;
	struct node *node = find_or_add(qmap, event->guid);
	struct ibpm_event *copy = node ? malloc(sizeof(*copy)) : NULL;
	unsigned oldest = 0;

	if (!copy)
		return;
	/* One noisy node must not push out the others' events. */
	if (node->event_count == (event->guid ? EVENTS_PER_NODE : EVENTS_IN_ALL / 4)) {
		while (qmap->events[oldest]->guid != event->guid)
			oldest++;
		forget_event(qmap, oldest);
	} else if (qmap->event_count == EVENTS_IN_ALL) {
		forget_event(qmap, 0);
	}
	ibpm_record_copy(copy, sizeof(*copy), event, event->size);
	qmap->events[qmap->event_count++] = copy;
	node->event_count++;
}

static void qmap_snapshot(void *context, const struct ibpm_snapshot *snapshot)
{
	struct qmap *qmap = context;

	for (cl_map_item_t *item = cl_qmap_head(&qmap->nodes); item != cl_qmap_end(&qmap->nodes);
	     item = cl_qmap_next(item))
		((struct node *)item)->latest = NULL;
	for (uint32_t i = 0; i < snapshot->node_count; i++) {
		struct node *node = find_or_add(qmap, ibpm_snapshot_node(snapshot, i)->guid);

		if (node)
			node->latest = ibpm_snapshot_node(snapshot, i);
	}
	qmap->snapshot = snapshot;
}

static void dump_port(const struct qmap *qmap, const struct ibpm_port *port)
{
	const uint64_t *totals = ibpm_port_totals(qmap->snapshot, port);

	ibpm_answer(qmap->host, "0x%016" PRIx64 "\t%u\t%s\t%s\t%u", port->guid, port->number,
		    ibpm_port_name(qmap->snapshot, port), ibpm_port_state_name(port->link.state),
		    port->stale);
	for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++) {
		if (port->valid & IBPM_BIT(id))
			ibpm_answer(qmap->host, "\t%" PRIu64, totals[id]);
		else
			ibpm_answer(qmap->host, "\t"); /* unknown is not zero */
	}
	ibpm_answer(
		qmap->host, "\t%s\n",
		ibpm_port_label(ibpm_snapshot_node(qmap->snapshot, port->node), port->number).text);
}

static void dump_ports(const struct qmap *qmap)
{
	ibpm_answer(qmap->host, "[ports]\nguid\t#port\tnode_name\tstate\t#stale");
	for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++)
		ibpm_answer(qmap->host, "\t#%s", ibpm_counter(id)->name);
	ibpm_answer(qmap->host, "\tlabel\n");
	for (cl_map_item_t *item = cl_qmap_head(&qmap->nodes); item != cl_qmap_end(&qmap->nodes);
	     item = cl_qmap_next(item)) {
		const struct ibpm_node *node = ((struct node *)item)->latest;

		for (unsigned i = 0; node && i < node->port_count; i++)
			dump_port(qmap, ibpm_snapshot_port(qmap->snapshot, node->first_port + i));
	}
}

static void dump_events(const struct qmap *qmap)
{
	ibpm_answer(qmap->host, "[events]\n@time\ttype\tseverity\tguid\t#port\tmessage\n");
	for (unsigned i = 0; i < qmap->event_count; i++) {
		const struct ibpm_event *event = qmap->events[i];

		ibpm_answer(qmap->host, "%" PRId64 "\t%s\t%s\t", event->time_ns,
			    ibpm_event_type_name(event->type), ibpm_severity_name(event->severity));
		if (event->guid)
			ibpm_answer(qmap->host, "0x%016" PRIx64, event->guid);
		ibpm_answer(qmap->host, "\t%.0u\t%s\n", event->port, event->message);
	}
}

static int qmap_command(void *context, int count, const char *const *words)
{
	const struct qmap *qmap = context;
	bool ports = count == 1 || strcmp(words[1], "ports") == 0;
	bool events = count == 1 || strcmp(words[1], "events") == 0;

	if (strcmp(words[0], "dump") != 0 || count > 2 || (!ports && !events)) {
		ibpm_answer(qmap->host, "qmap has one command: dump [ports|events]");
		return -1;
	}
	if (ports)
		dump_ports(qmap);
	if (events)
		dump_events(qmap);
	return 0;
}

static int qmap_open(const struct ibpm_host *host, void **context)
{
	struct qmap *qmap = calloc(1, sizeof(*qmap));

	if (!qmap) {
		host->set_fault(host, "out of memory");
		return -1;
	}
	qmap->host = host;
	cl_qmap_init(&qmap->nodes);
	*context = qmap;
	return 0;
}

static void qmap_close(void *context)
{
	struct qmap *qmap = context;

	for (unsigned i = 0; i < qmap->event_count; i++)
		free(qmap->events[i]);
	while (cl_qmap_count(&qmap->nodes)) {
		cl_map_item_t *item = cl_qmap_head(&qmap->nodes);

		cl_qmap_remove_item(&qmap->nodes, item);
		free(item);
	}
	free(qmap);
}

IBPM_EXPORT const struct ibpm_plugin ibpm_plugin = {
	IBPM_PLUGIN_HEADER,
	.events = IBPM_ALL_EVENTS,
	.read_commands = (const char *const[]){ "dump", NULL },
	.open = qmap_open,
	.snapshot = qmap_snapshot,
	.event = qmap_event,
	.command = qmap_command,
	.close = qmap_close,
	.flags = IBPM_PLUGIN_WANTS_TOPOLOGY,
};
