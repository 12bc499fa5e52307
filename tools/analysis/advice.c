/* SPDX-License-Identifier: BSD-2-Clause */
/* Rules, from the surest evidence to the weakest. The first that holds gives the advice. */
#include <inttypes.h>

#include "common/analysis/degraded.h"
#include "common/analysis/flaps.h"
#include "common/snapshot/hosts.h"
#include "common/util/text.h"
#include "common/util/units.h"
#include "tools/analysis/advice.h"
#include "tools/analysis/cable_errors.h"

/* Fewer errors in a whole stay may be chance, or come from the plugging itself. */
#define LEAST_ERRORS 3
/* One end is the worse if it has this many times the other's errors. */
#define LOPSIDED 10
/* A fault has stayed only if the link still has one in this many of its former errors. */
#define SAME_FAULT 100
/* The most errors a bit that InfiniBand allows a link. */
#define BEARABLE_BER 1e-12
/* The codes of <ibpm/diagnostics.h> that blame the module: unreadable, hot, current and power. */
#define FIRST_MODULE_REASON 24
#define LAST_MODULE_REASON 27

#define SAY(advice, ...) ibpm_text_append((advice)->reason, sizeof((advice)->reason), __VA_ARGS__)

/* The cable, seen from one of its ends. */
struct view {
	const struct ibpm_cable_facts *cable;
	const struct ibpm_end_facts *here, *there;
	const struct ibpm_port *port;
	enum ibpm_look_back look_back;
	const char *in_time;
};

const char *ibpm_fault_place_name(enum ibpm_fault_place fault)
{
	static const char *const names[] = { NULL, "moved_with_cable", "stayed_with_port",
					     "left_with_cable" };

	return names[fault];
}

/* NULL without a reading that still counts. */
static const struct ibpm_diagnostics_row *fresh(const struct view *view,
						const struct ibpm_end_facts *end)
{
	return end->has_diagnostics &&
			       ibpm_diagnostics_are_fresh(&end->diagnostics, view->cable->time_ns)
		       ? &end->diagnostics
		       : NULL;
}

static int64_t count(const struct view *view, const struct ibpm_end_facts *end, uint64_t counters)
{
	return ibpm_sum_counts(view->cable->has_history ? end->own[view->look_back] : end->totals,
			       counters);
}

static int64_t count_both(const struct view *view, uint64_t counters)
{
	return ibpm_add_counts(count(view, view->here, counters),
			       count(view, view->there, counters));
}

static bool was_read(const struct view *view, const struct ibpm_end_facts *end)
{
	return view->cable->has_history ? end->was_read[view->look_back] : end->has_total != 0;
}

/* -1 if the end was not read, or cannot count them. */
static int64_t drops_at(const struct view *view, const struct ibpm_end_facts *end)
{
	const uint64_t drops = IBPM_BIT(IBPM_LINK_DOWNED);

	return was_read(view, end) && !(end->stuck & drops) ? count(view, end, drops) : -1;
}

static int64_t flaps_of(const struct view *view)
{
	return IBPM_MAX(ibpm_count_flaps(drops_at(view, view->here), drops_at(view, view->there)),
			0);
}

static bool is_down(const struct view *view)
{
	return view->port->link.state <= IBPM_PORT_DOWN;
}

static bool is_faulty(const struct ibpm_stay *stay)
{
	return stay->errors >= LEAST_ERRORS || stay->flaps > IBPM_BEARABLE_FLAPS;
}

static double faults_a_ns(const struct ibpm_stay *stay)
{
	return ((double)stay->errors + (double)stay->flaps) /
	       (double)IBPM_MAX(stay->until_ns - stay->since_ns, 1);
}

static bool is_faulty_of_late(const struct view *view)
{
	return flaps_of(view) > IBPM_BEARABLE_FLAPS ||
	       count_both(view, IBPM_PHYSICAL_ERRORS) >= LEAST_ERRORS;
}

static bool has_fault_of(const struct view *view, const struct ibpm_stay *before)
{
	const struct ibpm_stay *now = &view->here->present;

	return is_faulty(before) && is_faulty(now) &&
	       SAME_FAULT * faults_a_ns(now) >= faults_a_ns(before) &&
	       count_both(view, IBPM_CABLE_ERRORS);
}

static void say_faults(struct ibpm_advice *advice, const struct ibpm_stay *stay)
{
	SAY(advice, "%" PRId64 " error%s", stay->errors, ibpm_plural((size_t)stay->errors));
	if (stay->flaps)
		SAY(advice, " and %" PRId64 " drop%s", stay->flaps,
		    ibpm_plural((size_t)stay->flaps));
	SAY(advice, " in %s", ibpm_format_duration(stay->until_ns - stay->since_ns).text);
}

static bool is_unplugged(const struct view *view, struct ibpm_advice *advice)
{
	const struct ibpm_diagnostics_row *here = fresh(view, view->here);

	if (!is_down(view) || !here || here->module.kind != IBPM_MODULE_UNPLUGGED)
		return false;
	SAY(advice, "its cage is empty, or the module is not pushed home");
	return true;
}

static bool has_bad_module(const struct view *view, struct ibpm_advice *advice)
{
	const struct ibpm_diagnostics_row *here = fresh(view, view->here);

	if (!here)
		return false;
	if (here->temperature_c >= here->module.temperature_limit_c)
		SAY(advice,
		    "its module is at %.0f C, and its own limit is %.0f C; check the airflow",
		    here->temperature_c, here->module.temperature_limit_c);
	else if (!is_down(view) && here->tx_power_dbm < here->module.tx_limit_dbm)
		SAY(advice,
		    "its module sends %.1f dBm, below its own limit of %.1f dBm; replace it",
		    here->tx_power_dbm, here->module.tx_limit_dbm);
	else if ((is_down(view) || drops_at(view, view->here) > 0) &&
		 here->drop_reason >= FIRST_MODULE_REASON &&
		 here->drop_reason <= LAST_MODULE_REASON)
		SAY(advice, "it gives its module as the reason for the last drop (%s)",
		    ibpm_drop_reason_name(here->drop_reason));
	return *advice->reason;
}

static bool has_moved_fault(const struct view *view, struct ibpm_advice *advice)
{
	const struct ibpm_snapshot *fabric = view->cable->fabric;
	const struct ibpm_stay *before = &view->here->elsewhere, *now = &view->here->present;

	/* If only this end was moved, the far port may as well be at fault. */
	if (!has_fault_of(view, before) || before->peer_id == now->peer_id)
		return false;
	advice->fault = IBPM_FAULT_MOVED_WITH_CABLE;
	SAY(advice, "the fault moved with %s, so replace that. Its link had ", now->serial_number);
	say_faults(advice, before);
	if (before->index == IBPM_NO_PORT)
		SAY(advice, " at another port");
	else
		SAY(advice, " at %s port %s", ibpm_end_at(fabric, before->index).name,
		    ibpm_title_in(fabric, ibpm_snapshot_port(fabric, before->index)).text);
	SAY(advice, ", and has had ");
	say_faults(advice, now);
	SAY(advice, " here");
	return true;
}

static bool was_replaced_with(const struct ibpm_end_facts *end, const struct ibpm_end_facts *other)
{
	return *end->predecessor.serial_number &&
	       end->present.since_ns > other->predecessor.since_ns;
}

static bool is_separable(const struct ibpm_end_facts *end)
{
	return end->has_diagnostics && end->diagnostics.module.kind == IBPM_MODULE_OPTICAL;
}

static bool has_staying_fault(const struct view *view, struct ibpm_advice *advice)
{
	const struct ibpm_end_facts *here = view->here, *there = view->there;
	bool is_whole = !is_separable(here) || was_replaced_with(there, here);
	int64_t far_errors = count(view, there, IBPM_PHYSICAL_ERRORS);

	if (!has_fault_of(view, &here->predecessor))
		return false;
	advice->fault = IBPM_FAULT_STAYED_WITH_PORT;
	SAY(advice, "the fault stayed when %s replaced %s: ", here->present.serial_number,
	    here->predecessor.serial_number);
	say_faults(advice, &here->predecessor);
	SAY(advice, " before, and ");
	say_faults(advice, &here->present);
	SAY(advice, " since. %s",
	    !is_whole ? "This end's module, the fibre and the ports have not been changed"
	    : is_separable(here) ? "So it is a port or the fibre, and no module"
				 : "So it is a port, and not the cable");
	if (there->index != IBPM_NO_PORT && here->present.peer_id == here->predecessor.peer_id &&
	    (!is_whole || far_errors > count(view, here, IBPM_PHYSICAL_ERRORS)))
		advice->end = !advice->end;
	return true;
}

static bool has_dim_light(const struct view *view, struct ibpm_advice *advice)
{
	const struct ibpm_diagnostics_row *here = fresh(view, view->here);
	const struct ibpm_diagnostics_row *there = fresh(view, view->there);

	if (is_down(view) || !here || !isless(here->rx_power_dbm, here->module.rx_limit_dbm))
		return false;
	SAY(advice, "it receives %.1f dBm, below its module's limit of %.1f dBm",
	    here->rx_power_dbm, here->module.rx_limit_dbm);
	if (!here->has_own_lanes && here->lane_count == IBPM_MAX_LANES)
		SAY(advice, ", on a lane that may be the module's other port's");
	if (there && !isnan(there->tx_power_dbm))
		SAY(advice, ", while the other end sends %.1f dBm", there->tx_power_dbm);
	SAY(advice, "; %s",
	    is_separable(view->here)
		    ? "clean the fibre here, then at the other end, and look for a bend"
		    : "look for a bend, or replace the cable");
	return true;
}

static bool is_on(const struct ibpm_snapshot *fabric, const struct ibpm_node *node)
{
	char host[IBPM_NAME_SIZE], other_host[IBPM_NAME_SIZE];

	if (node->present || node->type != IBPM_NODE_HCA)
		return node->present;
	ibpm_host_of(node, host);
	for (uint32_t i = 0; i < fabric->node_count; i++) {
		const struct ibpm_node *other = ibpm_snapshot_node(fabric, i);

		if (!other->present || other->type != IBPM_NODE_HCA || !strstr(other->name, host))
			continue;
		ibpm_host_of(other, other_host);
		if (strcmp(host, other_host) == 0)
			return true;
	}
	return false;
}

static bool has_left(const struct view *view, struct ibpm_advice *advice)
{
	const struct ibpm_snapshot *fabric = view->cable->fabric;
	const struct ibpm_node *node = ibpm_snapshot_node(fabric, view->port->node);

	if (is_faulty_of_late(view) || view->there->index == IBPM_NO_PORT || is_on(fabric, node) ||
	    !ibpm_snapshot_node(fabric, ibpm_snapshot_port(fabric, view->there->index)->node)
		     ->present)
		return false;
	SAY(advice, "it has no link at all; see whether its %s is on before you touch the cable",
	    node->type == IBPM_NODE_SWITCH ? "switch" : "host");
	return true;
}

/* Says nothing of a link that is well. */
static void say_link(const struct view *view, struct ibpm_advice *advice)
{
	const char *lead = *advice->reason ? ". The link" : "The link";
	struct ibpm_rate_check rate =
		ibpm_check_rate(view->cable->fabric, view->port,
				ibpm_plan_if_kept(view->cable->planned, view->port));
	int64_t flaps = flaps_of(view);

	if (flaps) {
		SAY(advice, "%s dropped %" PRId64 " time%s %s", lead, flaps,
		    ibpm_plural((size_t)flaps), view->in_time);
		lead = ", and";
	}
	if (is_down(view))
		SAY(advice, "%s is down", lead);
	else if (*rate.narrow || *rate.slow)
		SAY(advice, "%s %s", lead, *rate.narrow ? rate.narrow : rate.slow);
}

static bool has_more_errors(const struct view *view, struct ibpm_advice *advice)
{
	int64_t near = count(view, view->here, IBPM_PHYSICAL_ERRORS);
	int64_t far = count(view, view->there, IBPM_PHYSICAL_ERRORS);

	if (near < LEAST_ERRORS || near < far)
		return false;
	SAY(advice, "it counted %" PRId64 " physical errors %s", near, view->in_time);
	if (was_read(view, view->there))
		SAY(advice, ", and the other end %" PRId64, far);
	else
		SAY(advice, ", and the other end was not read");
	if (far > near / LOPSIDED)
		SAY(advice, ". Both ways are bad, so suspect the whole cable");
	else
		SAY(advice, ". Errors count where they are received: reseat or clean this end, and "
			    "then suspect the sender at the other");
	say_link(view, advice);
	return true;
}

static double worst_ber(const struct ibpm_diagnostics_row *row)
{
	return row ? fmax(row->effective_ber, row->symbol_ber) : NAN;
}

static bool has_high_ber(const struct view *view, struct ibpm_advice *advice)
{
	double near = worst_ber(fresh(view, view->here));

	if (!isgreater(near, BEARABLE_BER) || worst_ber(fresh(view, view->there)) > near)
		return false;
	SAY(advice,
	    "it receives %.1e errors a bit after FEC, where a link may have %.0e; reseat or clean "
	    "this end, and then suspect the sender at the other",
	    near, BEARABLE_BER);
	say_link(view, advice);
	return true;
}

/* A node that restarts forgets its counters, so only the other end has counted the drop. */
static bool has_restarted(const struct view *view, struct ibpm_advice *advice)
{
	int64_t far = drops_at(view, view->there);

	if (is_down(view) || drops_at(view, view->here) != 0 || far <= 0)
		return false;
	SAY(advice, "%s: only the other end counted %" PRId64 " drop%s %s",
	    far > IBPM_BEARABLE_FLAPS
		    ? "see whether it keeps restarting, and if not suspect the cable"
		    : "it probably restarted, so leave the cable",
	    far, ibpm_plural((size_t)far), view->in_time);
	say_link(view, advice);
	return true;
}

static bool is_blamed(const struct view *view, struct ibpm_advice *advice)
{
	const struct ibpm_diagnostics_row *here = fresh(view, view->here);
	const struct ibpm_diagnostics_row *there = fresh(view, view->there);

	if (!is_down(view) && drops_at(view, view->here) <= 0)
		return false;
	if (here && here->drop_blame == IBPM_BLAME_THIS_END)
		SAY(advice, "it says that the last drop began there (%s)",
		    ibpm_drop_reason_name(here->drop_reason));
	else if (there && there->drop_blame == IBPM_BLAME_PEER)
		SAY(advice, "the other end says that the last drop began here (%s)",
		    ibpm_drop_reason_name(there->peer_drop_reason));
	return *advice->reason;
}

static void advise_on_both_ends(const struct view *view, struct ibpm_advice *advice)
{
	say_link(view, advice);
	if (*advice->reason)
		SAY(advice,
		    ". Nothing tells the ends apart: check both, and then try another cable");
	else if (ibpm_cable_state(view->cable->fabric, view->port) != IBPM_PORT_ACTIVE)
		SAY(advice, "The link has trained but is not active; see the subnet manager's log");
}

/* A new cable has proved itself once the old one would have had a few times LEAST_ERRORS. */
static void advise_on_repair(const struct ibpm_end_facts *end, struct ibpm_advice *advice)
{
	const struct ibpm_stay *old = &end->predecessor, *new = &end->present;
	double expected = faults_a_ns(old) * (double)(new->until_ns - new->since_ns);

	if (!is_faulty(old) || new->errors || new->flaps)
		return;
	SAY(advice, "With %s the link had ", old->serial_number);
	say_faults(advice, old);
	SAY(advice, ", and with %s none in %s: ", new->serial_number,
	    ibpm_format_duration(new->until_ns - new->since_ns).text);
	if (expected >= 2 * LEAST_ERRORS)
		advice->fault = IBPM_FAULT_LEFT_WITH_CABLE;
	SAY(advice,
	    advice->fault ? "the fault left with the old cable" : "too short a time to tell");
}

static int64_t at_both_ends(const int64_t *here, const int64_t *there, uint64_t counters)
{
	return ibpm_add_counts(ibpm_sum_counts(here, counters), ibpm_sum_counts(there, counters));
}

static void advise_on_quiet_cable(const struct view *view, struct ibpm_advice *advice)
{
	const uint64_t errors = ibpm_counters_of_kind(IBPM_KIND_ERROR);
	const struct ibpm_end_facts *here = view->here, *there = view->there;
	uint64_t stuck = (here->stuck | there->stuck) & IBPM_CABLE_ERRORS;
	int64_t few = count_both(view, IBPM_PHYSICAL_ERRORS);
	int64_t ever = at_both_ends(here->totals, there->totals,
				    IBPM_PHYSICAL_ERRORS | IBPM_BIT(IBPM_FEC_UNCORRECTABLE_BLOCKS));

	if (stuck)
		SAY(advice,
		    "There is no telling: %s has been full, and a full counter counts nothing",
		    ibpm_counter((unsigned)__builtin_ctzll(stuck))->name);
	else if (few)
		SAY(advice, "It had %" PRId64 " physical error%s %s, too few to name an end", few,
		    ibpm_plural((size_t)few), view->in_time);
	else if (!here->was_read[IBPM_LAST_DAY] || !there->was_read[IBPM_LAST_DAY])
		SAY(advice,
		    "Nothing was seen to point at this cable, but not both ends' errors are known");
	else if (count_both(view, errors))
		SAY(advice, "Its errors are not of the cable's making: they come from congestion, "
			    "routes, partitions or an earlier hop");
	else if (!ever)
		SAY(advice, "Nothing that was read points at this cable");
	else
		SAY(advice, "It had no physical error %s", view->in_time);
	if (ever > few)
		SAY(advice,
		    ". Its ports' totals have %" PRId64 " physical errors or uncorrectable blocks",
		    ever);
}

static struct view view_from(const struct ibpm_cable_facts *cable, int end)
{
	struct view view = { cable,
			     &cable->ends[end],
			     &cable->ends[!end],
			     ibpm_snapshot_port(cable->fabric, cable->ends[end].index),
			     IBPM_LAST_DAY,
			     "in the last day" };

	if (!count_both(&view, IBPM_CABLE_ERRORS)) {
		view.look_back = IBPM_LAST_WEEK;
		view.in_time = "in the last week";
	}
	if (cable->cabled_ns >
	    cable->time_ns - (view.look_back == IBPM_LAST_DAY ? 1 : 7) * IBPM_DAY)
		view.in_time = "since it got this cable";
	if (!cable->has_history)
		view.in_time = "in its totals";
	return view;
}

struct ibpm_advice ibpm_advise(const struct ibpm_cable_facts *cable)
{
	static bool (*const rules[])(const struct view *, struct ibpm_advice *) = {
		is_unplugged, has_bad_module,  has_moved_fault, has_staying_fault, has_dim_light,
		has_left,     has_more_errors, has_high_ber,	has_restarted,	   is_blamed,
	};
	const struct view first = view_from(cable, 0);
	struct ibpm_advice advice = { 0 };

	for (size_t i = 0; i < IBPM_COUNT(rules); i++) {
		for (int end = 0; end < 2 && cable->ends[end].index != IBPM_NO_PORT; end++) {
			const struct view view = view_from(cable, end);

			advice.end = end;
			if (rules[i](&view, &advice))
				return advice;
		}
	}
	advice.end = IBPM_NEITHER_END;
	advise_on_both_ends(&first, &advice);
	for (int end = 0; end < 2 && !*advice.reason; end++)
		advise_on_repair(&cable->ends[end], &advice);
	if (!*advice.reason)
		advise_on_quiet_cable(&first, &advice);
	return advice;
}
