/* SPDX-License-Identifier: BSD-2-Clause */
/* The list of findings, and the checks of single ports. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#include <ibpm/cable.h>

#include "common/config/cable.h"
#include "common/snapshot/hosts.h"
#include "common/util/text.h"
#include "tools/analysis/audit/internal.h"
#include "tools/analysis/cable_errors.h"

#define MOST_LANES 12

const char *ibpm_audit_check_name(enum ibpm_audit_check check)
{
	static const char *const names[IBPM_AUDIT_CHECKS] = {
		"wrong_leaf", "missing_rail", "uneven_uplinks", "mixed_speeds",
		"old_errors", "unnamed_hca",  "localhost",
	};

	return names[check];
}

void ibpm_audit_add(struct ibpm_audit *audit, struct ibpm_audit_finding finding, const char *format,
		    ...)
{
	va_list arguments;

	if (!finding.node)
		finding.node = ibpm_snapshot_node(audit->fabric, finding.port->node);
	va_start(arguments, format);
	if (ibpm_grow(&audit->findings, audit->count, sizeof(finding)) &&
	    vasprintf(&finding.detail, format, arguments) >= 0)
		audit->findings[audit->count++] = finding;
	else
		audit->failed = true;
	va_end(arguments);
}

void *ibpm_audit_calloc(struct ibpm_audit *audit, size_t count, size_t size)
{
	void *items = calloc(count + 1, size);

	audit->failed |= !items;
	return items;
}

/* Physical errors come first: a used fabric has drops and discards on most of its ports. */
static void check_old_errors(struct ibpm_audit *audit, const struct ibpm_port *port,
			     const struct ibpm_old_errors *old)
{
	uint64_t errors = ibpm_counters_of_kind(IBPM_KIND_ERROR);
	double physical = (double)ibpm_sum_counts(old->counts, IBPM_PHYSICAL_ERRORS);
	double all = (double)ibpm_sum_counts(old->counts, errors);
	char list[1024] = "";

	if (all <= 0)
		return;
	IBPM_FOR_EACH_BIT(id, errors)
		if (old->counts[id])
			ibpm_text_append(list, sizeof(list), "%s%s %s%" PRId64, *list ? ", " : "",
					 ibpm_counter((unsigned)id)->name,
					 old->lower_bound & IBPM_BIT(id) ? "at least " : "",
					 old->counts[id]);
	ibpm_audit_add(audit,
		       (struct ibpm_audit_finding){ IBPM_AUDIT_OLD_ERRORS, .port = port,
						    .weight = physical > 0 ? physical : -1 / all },
		       "%s", list);
}

static void check_name(struct ibpm_audit *audit, const struct ibpm_node *node)
{
	const struct ibpm_snapshot *fabric = audit->fabric;
	const struct ibpm_port *port, *peer;
	bool is_localhost;

	if (node->type != IBPM_NODE_HCA || ibpm_names_its_host(node))
		return;
	port = ibpm_first_link(fabric, node);
	if (!port)
		return;
	peer = ibpm_port_peer(fabric, port);
	is_localhost = strncasecmp(node->name, "localhost", strlen("localhost")) == 0;
	ibpm_audit_add(audit,
		       (struct ibpm_audit_finding){ is_localhost ? IBPM_AUDIT_LOCALHOST
								 : IBPM_AUDIT_UNNAMED_HCA,
						    .port = port },
		       "%s; it is on %s port %s",
		       is_localhost ? "it was named before its host was" : "its name tells no host",
		       ibpm_port_name(fabric, peer), ibpm_title_in(fabric, peer).text);
}

enum cable_kind {
	TO_A_HOST,
	BETWEEN_SWITCHES,
	NOT_COMPARED,
};

static enum cable_kind kind_of(const struct ibpm_snapshot *fabric, uint32_t index)
{
	const struct ibpm_port *port = ibpm_snapshot_port(fabric, index);
	const struct ibpm_port *peer = ibpm_linked_peer(fabric, port);
	unsigned type = peer ? ibpm_snapshot_node(fabric, peer->node)->type : IBPM_NODE_AGGREGATION;

	if (type == IBPM_NODE_AGGREGATION || !ibpm_port_stands_for_cable(fabric, index) ||
	    !ibpm_speed_name(port->link.speed) || !port->link.width ||
	    port->link.width > MOST_LANES)
		return NOT_COMPARED;
	return type == IBPM_NODE_SWITCH ? BETWEEN_SWITCHES : TO_A_HOST;
}

struct rates {
	uint32_t cables[IBPM_SPEED_XDR + 1][MOST_LANES + 1];
	uint32_t total;
	struct ibpm_link usual; /* of equally common ones, the fastest */
};

static void count_rate(struct rates *rates, const struct ibpm_link *link)
{
	uint32_t count = ++rates->cables[link->speed][link->width];
	uint32_t most = rates->cables[rates->usual.speed][rates->usual.width];

	rates->total++;
	if (count > most || (count == most && link->bytes_per_s > rates->usual.bytes_per_s))
		rates->usual = *link;
}

static void check_speeds(struct ibpm_audit *audit)
{
	const struct ibpm_snapshot *fabric = audit->fabric;
	struct rates kinds[NOT_COMPARED] = { 0 };

	for (uint32_t i = 0; i < fabric->port_count; i++) {
		enum cable_kind kind = kind_of(fabric, i);

		if (kind != NOT_COMPARED)
			count_rate(&kinds[kind], &ibpm_snapshot_port(fabric, i)->link);
	}
	for (uint32_t i = 0; i < fabric->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(fabric, i);
		enum cable_kind kind = kind_of(fabric, i);
		const struct rates *rates = &kinds[kind % NOT_COMPARED];
		const struct ibpm_link *link = &port->link, *usual = &rates->usual;

		if (kind == NOT_COMPARED ||
		    (link->speed == usual->speed && link->width == usual->width))
			continue;
		ibpm_audit_add(audit,
			       (struct ibpm_audit_finding){ IBPM_AUDIT_MIXED_SPEEDS, .port = port,
							    .weight = (double)usual->bytes_per_s -
								      (double)link->bytes_per_s },
			       "%ux %s to %s, where %u of %u cables %s run at %ux %s", link->width,
			       ibpm_speed_name(link->speed),
			       ibpm_port_name(fabric, ibpm_port_peer(fabric, port)),
			       rates->cables[usual->speed][usual->width], rates->total,
			       kind == TO_A_HOST ? "to hosts" : "between switches", usual->width,
			       ibpm_speed_name(usual->speed));
	}
}

static int in_order(const void *left, const void *right)
{
	const struct ibpm_audit_finding *a = left, *b = right;
	int order = (int)a->check - (int)b->check;

	if (!order)
		order = (a->weight < b->weight) - (a->weight > b->weight);
	if (!order)
		order = strverscmp(a->node->name, b->node->name);
	if (!order)
		order = (a->node > b->node) - (a->node < b->node);
	return order ? order : (a->port ? a->port->number : 0) - (b->port ? b->port->number : 0);
}

int ibpm_audit(struct ibpm_audit *audit, const struct ibpm_snapshot *fabric,
	       const struct ibpm_old_errors *old)
{
	*audit = (struct ibpm_audit){ .fabric = fabric };
	for (uint32_t i = 0; i < fabric->port_count; i++)
		check_old_errors(audit, ibpm_snapshot_port(fabric, i), &old[i]);
	for (uint32_t i = 0; i < fabric->node_count; i++)
		check_name(audit, ibpm_snapshot_node(fabric, i));
	check_speeds(audit);
	ibpm_audit_uplinks(audit);
	ibpm_audit_rails(audit);
	if (audit->count)
		qsort(audit->findings, audit->count, sizeof(*audit->findings), in_order);
	return audit->failed ? -1 : 0;
}

void ibpm_audit_release(struct ibpm_audit *audit)
{
	for (size_t i = 0; i < audit->count; i++)
		free(audit->findings[i].detail);
	free(audit->findings);
}
