/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "perfmgr/hosts/daemon/route_reader.h"

#define BLOCK_LIDS 64
#define BURST 200
#define BURST_NS (200 * IBPM_MS)
/* The subnet manager may not have finished routing, so what is new is read again after this. */
#define CONFIRM_NS (2 * IBPM_SECOND)

static int by_guid(const void *left, const void *right)
{
	const struct ibpm_planned_switch *a = left, *b = right;

	return (a->guid > b->guid) - (a->guid < b->guid);
}

void ibpm_route_reader_offer(struct ibpm_route_reader *reader, const struct ibpm_topology *topology)
{
	struct ibpm_route_plan *plan =
		calloc(1, sizeof(*plan) + topology->node_count * sizeof(*plan->switches));

	for (uint32_t i = 0; plan && i < topology->node_count; i++) {
		const struct ibpm_topology_node *node = &topology->nodes[i];
		const struct ibpm_topology_port *ports = &topology->ports[node->first_port];

		if (node->type == IBPM_NODE_SWITCH && node->port_count &&
		    ibpm_lid_is_unicast(ports->lid))
			plan->switches[plan->switch_count++] =
				(struct ibpm_planned_switch){ node->guid, ports->lid };
		for (const struct ibpm_topology_port *port = ports; port < ports + node->port_count;
		     port++) {
			const uint64_t facts[] = {
				node->guid,	   port->number, port->peer_guid,
				port->peer_number, port->lid,	 port->link.state
			};

			/* A sum, since surveys list the nodes in any order. */
			plan->fabric += ibpm_hash(0, facts, sizeof(facts));
			if (ibpm_lid_is_unicast(port->lid))
				plan->lid_count = IBPM_MAX(plan->lid_count,
							   port->lid + (1U << port->link.lmc));
		}
	}
	if (plan)
		qsort(plan->switches, plan->switch_count, sizeof(*plan->switches), by_guid);
	free(atomic_exchange(&reader->offered, plan));
}

static size_t entries_size(const struct ibpm_route_plan *plan)
{
	return (size_t)plan->switch_count * plan->lid_count;
}

static void end_pass(struct ibpm_route_reader *reader)
{
	free(reader->rows);
	reader->rows = NULL;
	reader->pass++;
}

static void begin_pass(struct ibpm_route_reader *reader)
{
	const struct ibpm_route_plan *plan = reader->plan;
	size_t offset = plan->switch_count * sizeof(*reader->rows);

	if (!plan->switch_count || entries_size(plan) > IBPM_MAX_ROUTES_SIZE)
		return;
	reader->rows = calloc(1, offset + entries_size(plan));
	reader->is_due = !reader->rows;
	reader->at = reader->block = 0;
	for (uint32_t i = 0; reader->rows && i < plan->switch_count; i++, offset += plan->lid_count)
		reader->rows[i] = (struct ibpm_routes_row){ plan->switches[i].guid,
							    (uint32_t)offset, plan->lid_count };
}

static void ask(struct ibpm_route_reader *reader);

static void take_answer(void *context, const struct ibpm_smp *smp, const struct ibpm_answer *answer)
{
	struct ibpm_route_reader *reader = context;
	uint32_t first = reader->block * BLOCK_LIDS, lid_count = reader->plan->lid_count;

	if (smp->guid != reader->pass || ibpm_smp_was_dropped(reader->smps, answer))
		return;
	if (answer->result == IBPM_ANSWERED)
		memcpy((char *)reader->rows + reader->rows[reader->at].offset + first, answer->data,
		       IBPM_MIN(lid_count - first, BLOCK_LIDS));
	reader->block++;
	/* A switch that fails once is left alone in this pass, and the rest of it stays unknown. */
	if (answer->result != IBPM_ANSWERED || first + BLOCK_LIDS >= lid_count) {
		reader->at++;
		reader->block = 0;
	}
	ask(reader);
}

static void ask(struct ibpm_route_reader *reader)
{
	if (reader->at < reader->plan->switch_count && reader->allowance)
		reader->allowance -= ibpm_smps_ask(
			reader->smps,
			&(struct ibpm_smp){ .lid = reader->plan->switches[reader->at].lid,
					    .attribute = IBPM_LINEAR_FORWARDING_TABLE,
					    .modifier = reader->block,
					    .guid = reader->pass,
					    .answered = take_answer,
					    .context = reader });
}

static void publish(struct ibpm_route_reader *reader, struct ibpm_manager *manager)
{
	const struct ibpm_table_rows table = { .name = IBPM_ROUTES_TABLE,
					       .version = IBPM_ROUTES_VERSION,
					       .rows = reader->rows,
					       .count = reader->plan->switch_count,
					       .stride = sizeof(*reader->rows),
					       .extra = entries_size(reader->plan) };
	uint64_t hash =
		ibpm_hash(0, reader->rows, (size_t)table.count * table.stride + table.extra) | 1;

	if (hash != reader->published) {
		if (ibpm_manager_publish_table(manager, &table) == 0)
			reader->published = hash;
		reader->is_due = true;
		reader->next_ns = ibpm_mono_ns() + CONFIRM_NS;
	}
	end_pass(reader);
}

static void forget_routes(struct ibpm_route_reader *reader, struct ibpm_manager *manager)
{
	end_pass(reader);
	reader->is_due = true;
	if (reader->published && ibpm_manager_withdraw_routes(manager) == 0)
		reader->published = 0;
}

void ibpm_route_reader_tick(struct ibpm_route_reader *reader, struct ibpm_manager *manager,
			    bool is_wanted, bool may_send)
{
	struct ibpm_route_plan *plan = atomic_exchange(&reader->offered, NULL);

	if (!is_wanted || (plan && reader->plan && plan->fabric != reader->plan->fabric))
		forget_routes(reader, manager);
	/* A pass over the same fabric goes on, or a large one might never end. */
	if (plan && !reader->rows) {
		free(reader->plan);
		reader->plan = plan;
		reader->is_due = true;
	} else {
		free(plan);
	}
	if (reader->plan && reader->rows && reader->at == reader->plan->switch_count)
		publish(reader, manager);
	if (!may_send)
		reader->allowance = 0;
	if (!is_wanted || !may_send || !reader->plan || !reader->smps ||
	    ibpm_mono_ns() < reader->next_ns || ibpm_smps_is_asking(reader->smps, reader))
		return;
	if (!reader->rows && reader->is_due)
		begin_pass(reader);
	if (!reader->rows)
		return;
	reader->allowance = BURST;
	reader->next_ns = ibpm_mono_ns() + BURST_NS;
	ask(reader);
}

void ibpm_route_reader_release(struct ibpm_route_reader *reader)
{
	free(reader->offered);
	free(reader->plan);
	free(reader->rows);
}
