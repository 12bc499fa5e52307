/* SPDX-License-Identifier: BSD-2-Clause */
/* Rules, from the surest evidence to the weakest. The first that holds gives the advice. */
#include <inttypes.h>

#include "common/analysis/degraded.h"
#include "common/analysis/flaps.h"
#include "common/util/text.h"
#include "common/util/units.h"
#include "tools/analysis/advice.h"
#include "tools/analysis/cable_errors.h"

/* Fewer errors in a whole stay may be chance, or come from the plugging itself. */
#define LEAST_ERRORS 3
/* One end is the worse if it has this many times the other's errors. */
#define LOPSIDED 10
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
	return ibpm_sum_counts(end->own[view->look_back], counters);
}

/* -1 if the end was not read. */
static int64_t drops_at(const struct view *view, const struct ibpm_end_facts *end)
{
	return end->was_read[view->look_back] ? count(view, end, IBPM_BIT(IBPM_LINK_DOWNED)) : -1;
}

static bool is_down(const struct view *view)
{
	return view->port->link.state <= IBPM_PORT_DOWN;
}

static bool is_faulty(const struct ibpm_stay *stay)
{
	return stay->errors >= LEAST_ERRORS || stay->flaps > IBPM_BEARABLE_FLAPS;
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

	if (!is_faulty(now) || !is_faulty(before))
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

	if (!is_faulty(&here->present) || !is_faulty(&here->predecessor))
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
	if (there->index != IBPM_NO_PORT &&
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
	if (there && !isnan(there->tx_power_dbm))
		SAY(advice, ", while the other end sends %.1f dBm", there->tx_power_dbm);
	SAY(advice, "; %s",
	    is_separable(view->here)
		    ? "clean the fibre here, then at the other end, and look for a bend"
		    : "look for a bend, or replace the cable");
	return true;
}

static bool has_left(const struct view *view, struct ibpm_advice *advice)
{
	const struct ibpm_snapshot *fabric = view->cable->fabric;
	const struct ibpm_node *node = ibpm_snapshot_node(fabric, view->port->node);

	if (node->present || view->there->index == IBPM_NO_PORT ||
	    !ibpm_snapshot_node(fabric, ibpm_snapshot_port(fabric, view->there->index)->node)
		     ->present)
		return false;
	SAY(advice, "it has no link at all; see whether its %s is on before you touch the cable",
	    node->type == IBPM_NODE_SWITCH ? "switch" : "host");
	return true;
}

static bool has_more_errors(const struct view *view, struct ibpm_advice *advice)
{
	int64_t near = count(view, view->here, IBPM_PHYSICAL_ERRORS);
	int64_t far = count(view, view->there, IBPM_PHYSICAL_ERRORS);

	if (!near || near < far)
		return false;
	SAY(advice, "it counted %" PRId64 " physical error%s %s", near, ibpm_plural((size_t)near),
	    view->in_time);
	if (view->there->was_read[view->look_back])
		SAY(advice, ", and the other end %" PRId64, far);
	else
		SAY(advice, ", and the other end was not read");
	if (far > near / LOPSIDED)
		SAY(advice, ". Both ways are bad, so suspect the whole cable");
	else
		SAY(advice, ". Errors count where they are received: reseat or clean this end, and "
			    "then suspect the sender at the other");
	return true;
}

/* A node that restarts forgets its counters, so only the other end has counted the drop. */
static bool has_restarted(const struct view *view, struct ibpm_advice *advice)
{
	int64_t far = drops_at(view, view->there);

	if (is_down(view) || drops_at(view, view->here) != 0 || far <= 0)
		return false;
	SAY(advice,
	    "it probably restarted, so leave the cable: only the other end counted %" PRId64
	    " drop%s %s",
	    far, ibpm_plural((size_t)far), view->in_time);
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
	int64_t flaps = ibpm_count_flaps(drops_at(view, view->here), drops_at(view, view->there));
	struct ibpm_rate_check rate =
		ibpm_check_rate(view->cable->fabric, view->port,
				ibpm_plan_if_kept(view->cable->planned, view->port));

	if (is_down(view))
		SAY(advice, "The link is down");
	else if (flaps > 0)
		SAY(advice, "The link dropped %" PRId64 " time%s %s", flaps,
		    ibpm_plural((size_t)flaps), view->in_time);
	else if (*rate.narrow || *rate.slow)
		SAY(advice, "The link %s", *rate.narrow ? rate.narrow : rate.slow);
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
	double expected = ((double)old->errors + (double)old->flaps) *
			  (double)(new->until_ns - new->since_ns) /
			  (double)IBPM_MAX(old->until_ns - old->since_ns, 1);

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

static void advise_on_quiet_cable(const struct view *view, struct ibpm_advice *advice)
{
	const uint64_t errors = ibpm_counters_of_kind(IBPM_KIND_ERROR);
	const struct ibpm_end_facts *here = view->here, *there = view->there;

	if (!here->was_read[IBPM_LAST_DAY] || !there->was_read[IBPM_LAST_DAY])
		SAY(advice,
		    "Nothing was seen to point at this cable, but not both ends' errors are known");
	else if (count(view, here, errors) || count(view, there, errors))
		SAY(advice, "Its errors are not of the cable's making: they come from congestion, "
			    "routes, partitions or an earlier hop");
	else
		SAY(advice, "Nothing that was read points at this cable");
}

static struct view view_from(const struct ibpm_cable_facts *cable, int end)
{
	struct view view = { cable,
			     &cable->ends[end],
			     &cable->ends[!end],
			     ibpm_snapshot_port(cable->fabric, cable->ends[end].index),
			     IBPM_LAST_DAY,
			     "in the last day" };

	if (!count(&view, view.here, IBPM_CABLE_ERRORS) &&
	    !count(&view, view.there, IBPM_CABLE_ERRORS)) {
		view.look_back = IBPM_LAST_WEEK;
		view.in_time = "in the last week";
	}
	if (cable->cabled_ns >
	    cable->time_ns - (view.look_back == IBPM_LAST_DAY ? 1 : 7) * IBPM_DAY)
		view.in_time = "since it got this cable";
	return view;
}

struct ibpm_advice ibpm_advise(const struct ibpm_cable_facts *cable)
{
	static bool (*const rules[])(const struct view *, struct ibpm_advice *) = {
		is_unplugged, has_bad_module,  has_moved_fault, has_staying_fault, has_dim_light,
		has_left,     has_more_errors, has_restarted,	is_blamed,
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
