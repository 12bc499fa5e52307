/* SPDX-License-Identifier: BSD-2-Clause */
#include "perfmgr/selftest/inspect.h"
#include "perfmgr/selftest/record.h"

/* A node, or an attribute that has never answered, is left after this many timeouts in a row. */
#define MAX_TIMEOUTS 2
#define ERRORS ibpm_counters_of_kind(IBPM_KIND_ERROR)

const struct ibpm_tested_attribute ibpm_tested_attributes[IBPM_TESTED_COUNT] = {
	{ "NodeInfo", IBPM_NODE_INFO, 40, true },
	{ "ClassPortInfo", IBPM_CLASS_PORT_INFO, 8, false }, /* the rest has GUIDs and LIDs */
	{ "PortCounters", IBPM_PORT_COUNTERS, IBPM_PMA_PORT_COUNTERS_SIZE, false },
	{ "PortCountersExtended", IBPM_PORT_COUNTERS_EXTENDED, 184, false },
	{ "PortRcvErrorDetails", IBPM_RCV_ERROR_DETAILS, 16, false },
	{ "PortXmitDiscardDetails", IBPM_XMIT_DISCARD_DETAILS, 12, false },
	{ "PortSamplesControl", IBPM_PORT_SAMPLES_CONTROL, 20, false },
	{ "PortExtendedSpeedsCounters", IBPM_EXTENDED_SPEEDS_COUNTERS, 152, false },
	{ "PortInfoExtended", IBPM_PORT_INFO_EXTENDED, 22, true },
};

static void take_answer(void *context, const struct ibpm_answer *answer)
{
	struct ibpm_inspector *inspector = context;

	/* Its data stays valid, since nothing more is received until the next question. */
	inspector->answer = *answer;
	inspector->is_waiting = false;
}

static void take_smp(void *context, __attribute__((unused)) const struct ibpm_smp *smp,
		     const struct ibpm_answer *answer)
{
	take_answer(context, answer);
}

int ibpm_inspector_open(struct ibpm_inspector *inspector, const struct ibpm_selftest *test,
			struct ibpm_error *error)
{
	/* As patient as ibpm can be made, so that a slow agent is measured and not just missed. */
	const struct ibpm_channel_limits limits = {
		.timeout_ns = ibpm_option_number(test->options, "timeout"),
		.max_reply_ns = IBPM_MAX_TIMEOUT_NS,
		.retries = 1,
		.max_outstanding = 1,
		.max_per_node = 1,
		.redirect = ibpm_option_is(test->options, "redirect", "on"),
	};
	const struct ibpm_channel_spec spec = { &ibpm_pma_codec, IBPM_PRIORITY_SWEEP, take_answer,
						inspector };
	struct ibpm_transport *transport = test->open(test->context, IBPM_PERFORMANCE_CLASS, error);
	int pkey_index;

	if (!transport)
		return -1;
	inspector->test = test;
	inspector->channel = ibpm_engine_add(&inspector->engine, transport, &spec);
	if (!inspector->channel)
		return ibpm_fail(error, "out of memory");
	ibpm_channel_set_limits(inspector->channel, &limits);
	pkey_index = ibpm_find_partition(transport, IBPM_DEFAULT_PKEY);
	if (pkey_index < 0)
		return ibpm_fail(error, IBPM_NO_DEFAULT_PKEY);
	inspector->pkey_index = (uint16_t)pkey_index;
	inspector->smps = (struct ibpm_smps){ .engine = &inspector->engine,
					      .open = test->open,
					      .context = test->context,
					      .m_key = test->topology->m_key };
	ibpm_smps_set_limits(&inspector->smps, &limits, 1);
	return ibpm_smps_open(&inspector->smps, error);
}

static bool may_go_on(const struct ibpm_inspector *inspector)
{
	return inspector->timeouts < MAX_TIMEOUTS && !ibpm_engine_broken(&inspector->engine) &&
	       ibpm_channel_now(inspector->channel) < inspector->deadline_ns;
}

static void note_time(struct ibpm_findings *kind, const struct ibpm_answer *answer)
{
	int64_t ns = answer->mono_ns - answer->sent_ns;

	kind->replies++;
	kind->repeated += answer->was_repeated;
	/* After a retry, a lost packet cannot be told from a slow agent. */
	if (answer->was_repeated)
		return;
	kind->slowest_ns = IBPM_MAX(kind->slowest_ns, ns);
	if (kind->timed < IBPM_MAX_TIMED_REPLIES)
		kind->reply_ns[kind->timed++] = ns;
}

/* Returns the reply's data, or NULL. */
static const uint8_t *exchange(struct ibpm_inspector *inspector, enum ibpm_tested tested,
			       unsigned port)
{
	const struct ibpm_tested_attribute *attribute = &ibpm_tested_attributes[tested];
	const struct ibpm_smp smp = { .lid = inspector->address.lid,
				      .attribute = attribute->id,
				      .modifier = port,
				      .answered = take_smp,
				      .context = inspector };
	const struct ibpm_question question = { .attribute = attribute->id, .port = (uint8_t)port };

	inspector->answer.result = IBPM_NOT_SENT;
	inspector->is_waiting = !attribute->is_smp || ibpm_smps_ask(&inspector->smps, &smp);
	if (!attribute->is_smp)
		ibpm_channel_ask(inspector->channel, 0, &inspector->address, &question);
	while (inspector->is_waiting)
		ibpm_engine_wait(&inspector->engine,
				 ibpm_channel_now(inspector->channel) + IBPM_SECOND);
	if (inspector->test->record && tested != IBPM_TESTED_NODE_INFO)
		ibpm_record_reply(inspector->test->record, inspector->address.lid, attribute, port,
				  &inspector->answer);
	if (inspector->answer.result != IBPM_ANSWERED)
		return NULL;
	note_time(inspector->kind, &inspector->answer);
	return inspector->answer.data;
}

/* The same, and counts the result for or against the attribute. */
static const uint8_t *ask(struct ibpm_inspector *inspector, enum ibpm_tested tested, unsigned port)
{
	const uint8_t *data;

	if (!may_go_on(inspector))
		return NULL;
	data = exchange(inspector, tested, port);
	inspector->kind->results[tested][inspector->answer.result]++;
	if (tested == IBPM_TESTED_NARROW)
		inspector->timeouts =
			inspector->answer.result == IBPM_TIMED_OUT ? inspector->timeouts + 1 : 0;
	return data;
}

/* Some agents drop what they do not know, and each such question takes seconds. */
static const uint8_t *ask_unless_dropped(struct ibpm_inspector *inspector, enum ibpm_tested tested,
					 unsigned port)
{
	const struct ibpm_findings *kind = inspector->kind;

	if (kind->results[tested][IBPM_TIMED_OUT] >= MAX_TIMEOUTS &&
	    !ibpm_times_answered(kind, tested))
		return NULL;
	return ask(inspector, tested, port);
}

static void compare(struct ibpm_findings *kind, unsigned id, uint32_t before, uint64_t wide,
		    uint32_t after)
{
	if (!ibpm_wide_is_possible(wide, ibpm_counter(id)->scale))
		kind->wide_is_impossible |= IBPM_BIT(id);
	else if (after < before) /* another tool has just cleared it */
		return;
	else if (wide < before)
		*(wide ? &kind->wide_is_lower : &kind->wide_is_zero) |= IBPM_BIT(id);
	else if (wide > after)
		kind->wide_is_higher |= IBPM_BIT(id);
	else if (wide)
		kind->wide_agrees |= IBPM_BIT(id);
}

/* The wide counters should lie between the narrow ones read before and after them. */
static void compare_wide(struct ibpm_inspector *inspector, const struct ibpm_abilities *abilities,
			 unsigned port, const struct ibpm_reading *first)
{
	struct ibpm_findings *kind = inspector->kind;
	const uint8_t *data =
		abilities->wide ? ask_unless_dropped(inspector, IBPM_TESTED_WIDE, port) : NULL;
	struct ibpm_reading second = { 0 };

	if (data) {
		ibpm_pma_read_wide(data, abilities->wide, &second);
		data = ask(inspector, IBPM_TESTED_NARROW, port);
	}
	if (data)
		ibpm_pma_read_narrow(data, abilities->narrow, &second);
	IBPM_FOR_EACH_BIT(id, second.has_narrow & second.has_wide)
		compare(kind, id, first->narrow[id], second.wide[id], second.narrow[id]);
	if (!ibpm_times_answered(kind, IBPM_TESTED_WIDE) &&
	    ibpm_times_failed(kind, IBPM_TESTED_WIDE) >= MAX_TIMEOUTS)
		kind->narrow_only |= abilities->narrow;
	kind->narrow_only |= abilities->narrow & ~abilities->wide;
	IBPM_FOR_EACH_BIT(id, abilities->narrow) {
		bool has_twin = second.has_wide & IBPM_BIT(id)
					? second.wide[id] >= first->narrow[id]
					: !(kind->narrow_only & IBPM_BIT(id));

		if (!has_twin && ibpm_narrow_is_near_top(id, first->narrow[id]))
			kind->nearly_full |= IBPM_BIT(id);
	}
}

static void ask_optional(struct ibpm_inspector *inspector, const struct ibpm_abilities *abilities,
			 unsigned port)
{
	struct ibpm_findings *kind = inspector->kind;
	const uint8_t *data;

	kind->answers_anything |= abilities->answers_anything;
	if (abilities->answers_anything)
		return;
	ask_unless_dropped(inspector, IBPM_TESTED_RCV_DETAILS, port);
	ask_unless_dropped(inspector, IBPM_TESTED_DISCARD_DETAILS, port);
	data = ask_unless_dropped(inspector, IBPM_TESTED_TICK, port);
	if (data)
		kind->tick = ibpm_pma_read_tick(data);
	if (!abilities->rs_fec)
		return;
	ask_unless_dropped(inspector, IBPM_TESTED_FEC, port);
	data = ask_unless_dropped(inspector, IBPM_TESTED_FEC_MODE, port);
	if (data && ibpm_smp_fec_mode(data) < 64)
		kind->fec_modes |= IBPM_BIT(ibpm_smp_fec_mode(data));
}

static bool read_narrow(struct ibpm_inspector *inspector, const struct ibpm_abilities *abilities,
			unsigned port, bool is_linked, struct ibpm_reading *reading)
{
	/* A sweep does not depend on the other ports, nor on the sum, so they count for nothing. */
	const uint8_t *data = is_linked		     ? ask(inspector, IBPM_TESTED_NARROW, port)
			      : may_go_on(inspector) ? exchange(inspector, IBPM_TESTED_NARROW, port)
						     : NULL;

	if (data)
		ibpm_pma_read_narrow(data, abilities->narrow, reading);
	return data;
}

struct port_totals {
	uint64_t least[IBPM_COUNTER_COUNT];
	uint64_t most[IBPM_COUNTER_COUNT]; /* with port 0, which a sum may or may not include */
};

static enum ibpm_sum_verdict judge_sum(uint64_t errors, const struct ibpm_reading *before,
				       const struct port_totals *ports,
				       const struct ibpm_reading *after)
{
	/* The request itself was a received packet, so a sum with no packets is not a real sum. */
	enum ibpm_sum_verdict worst =
		after->narrow[IBPM_RCV_PACKETS] ? IBPM_SUM_EMPTY : IBPM_SUM_TOO_LOW;

	IBPM_FOR_EACH_BIT(id, errors) {
		enum ibpm_sum_verdict verdict = ports->least[id] ? IBPM_SUM_RIGHT : IBPM_SUM_EMPTY;

		if (after->narrow[id] < before->narrow[id]) /* another tool has just cleared it */
			continue;
		if (ibpm_sum_may_be_stuck(after->narrow[id]) &&
		    ports->most[id] >= after->narrow[id])
			verdict = IBPM_SUM_FULL;
		else if (after->narrow[id] < ports->least[id])
			verdict = IBPM_SUM_TOO_LOW;
		else if (before->narrow[id] > ports->most[id])
			verdict = IBPM_SUM_TOO_HIGH;
		worst = IBPM_MAX(worst, verdict);
	}
	return worst;
}

/* Reads every port between two sums, so their total should lie between those. */
static bool read_switch(struct ibpm_inspector *inspector, const struct ibpm_topology_node *node,
			const struct ibpm_abilities *abilities)
{
	struct ibpm_reading before, after, reading;
	struct port_totals totals = { 0 };
	bool has_sum = abilities->sums &&
		       read_narrow(inspector, abilities, IBPM_PMA_ALL_PORTS, false, &before);
	bool has_all = true, has_any = false;

	inspector->kind->offers_sums |= abilities->sums;
	if (abilities->sums && !has_sum && may_go_on(inspector))
		inspector->kind->sums[IBPM_SUM_UNANSWERED]++;
	for (unsigned number = !node->has_port0; number <= node->last_port; number++) {
		bool is_linked = ibpm_topology_find(inspector->test->topology, node->guid, number);

		if (!is_linked && !(has_sum && has_all))
			continue;
		if (!read_narrow(inspector, abilities, number, is_linked, &reading)) {
			has_all &= !number;
			continue;
		}
		IBPM_FOR_EACH_BIT(id, abilities->narrow) {
			totals.least[id] += number ? reading.narrow[id] : 0;
			totals.most[id] += reading.narrow[id];
		}
		if (is_linked)
			compare_wide(inspector, abilities, number, &reading);
		has_any |= is_linked;
	}
	if (has_sum && has_all &&
	    read_narrow(inspector, abilities, IBPM_PMA_ALL_PORTS, false, &after))
		inspector->kind
			->sums[judge_sum(abilities->narrow & ERRORS, &before, &totals, &after)]++;
	return has_any;
}

/* True if some port's counters were read. */
static bool inspect_agent(struct ibpm_inspector *inspector, const struct ibpm_topology_node *node,
			  const struct ibpm_topology_port *port)
{
	struct ibpm_findings *kind = inspector->kind;
	struct ibpm_abilities abilities;
	struct ibpm_reading reading;
	const uint8_t *data;
	bool was_read;

	inspector->address =
		(struct ibpm_address){ IBPM_PMA_QP, port->lid, inspector->pkey_index, port->sl };
	inspector->timeouts = 0;
	data = ask(inspector, IBPM_TESTED_NODE_INFO, 0);
	if (data && ibpm_smp_port_guid(data) != port->port_guid) {
		kind->wrong_lids++;
		return false;
	}
	data = ask(inspector, IBPM_TESTED_ABILITIES, 0);
	abilities = ibpm_pma_abilities(data);
	inspector->timeouts = inspector->answer.result == IBPM_TIMED_OUT;
	if (data) {
		kind->capabilities = ibpm_get16(data + 2);
		kind->capabilities2 = ibpm_get32(data + 4) >> 5;
	}
	if (node->type == IBPM_NODE_SWITCH) {
		was_read = read_switch(inspector, node, &abilities);
	} else {
		was_read = read_narrow(inspector, &abilities, port->number, true, &reading);
		if (was_read)
			compare_wide(inspector, &abilities, port->number, &reading);
	}
	/* What an agent does not know may go up to its host. Under ibsim that ends OpenSM. */
	if (was_read && !port->runs_sm)
		ask_optional(inspector, &abilities, port->number);
	return was_read;
}

void ibpm_inspect_node(struct ibpm_inspector *inspector, const struct ibpm_topology_node *node,
		       struct ibpm_findings *kind, int64_t deadline_ns)
{
	const struct ibpm_topology_port *ports =
		&inspector->test->topology->ports[node->first_port];
	bool was_read = false;

	inspector->kind = kind;
	inspector->deadline_ns = deadline_ns;
	for (unsigned i = 0; i < node->port_count; i++) {
		if (!ibpm_port_can_be_asked(&ports[i]))
			continue;
		was_read |= inspect_agent(inspector, node, &ports[i]);
		if (node->type == IBPM_NODE_SWITCH)
			break;
	}
	kind->nodes_asked++;
	kind->nodes_read += was_read;
}
