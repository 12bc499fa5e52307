/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#include "common/protocol.h"
#include "common/snapshot/selection.h"
#include "common/util/units.h"
#include "common/window/usage.h"
#include "perfmgr/consumers/windows/storage.h"
#include "perfmgr/consumers/windows/windows.h"
#include "perfmgr/control/requests.h"

/* An ordinary user's window costs this much time, of which they may be this far ahead. */
#define WINDOW_COST_NS IBPM_SECOND
#define PORT_COST_NS (IBPM_SECOND / 2000)
#define CREDIT_NS (40 * IBPM_SECOND)
/* All of them together get as much as so many. */
#define USERS_AT_FULL_RATE 4
#define TRACKED_USERS 256

struct keeper {
	const struct ibpm_host *host;
	struct ibpm_board *board;
	const struct ibpm_snapshot *snapshot;
	int64_t life_ns;
	int64_t trusted_uid;
	int64_t all_paid_until_ns;
	struct account {
		uint32_t uid;
		int64_t paid_until_ns;
	} accounts[TRACKED_USERS];
	struct ibpm_shelf shelf;
};

struct order {
	uint32_t uid;
	bool privileged;
	const char *name;
	struct ibpm_shelved *known;
	int node_count;
	const char *const *nodes;
	struct ibpm_error error;
};

/* Paid for both edges at the start, so that a window can always be stopped. */
static int charge(struct keeper *keeper, struct order *order, uint32_t ports)
{
	int64_t now = ibpm_mono_ns(), cost_ns = IBPM_MAX(WINDOW_COST_NS, ports * PORT_COST_NS),
		owed_ns;
	struct account *account = keeper->accounts;

	for (struct account *other = account;
	     other < keeper->accounts + TRACKED_USERS && account->uid != order->uid; other++)
		if (other->uid == order->uid || other->paid_until_ns < account->paid_until_ns)
			account = other;
	account->uid = order->uid;
	owed_ns = IBPM_MAX(account->paid_until_ns, keeper->all_paid_until_ns) - now;
	if (owed_ns >= CREDIT_NS)
		return ibpm_fail(
			&order->error,
			"too many windows were started: the rate limit allows the next in %s",
			ibpm_format_duration(owed_ns - CREDIT_NS + IBPM_SECOND).text);
	account->paid_until_ns = IBPM_MAX(account->paid_until_ns, now) + cost_ns;
	keeper->all_paid_until_ns =
		IBPM_MAX(keeper->all_paid_until_ns, now) + cost_ns / USERS_AT_FULL_RATE;
	return 0;
}

static bool *choose(const struct ibpm_snapshot *snapshot, struct order *order)
{
	bool *chosen = ibpm_selection(snapshot, order->node_count, order->nodes, &order->error);

	if (chosen && !order->node_count)
		ibpm_window_choose_default(snapshot, chosen);
	return chosen;
}

static void say_totals(struct ibpm_event *event, const struct ibpm_window *window)
{
	struct ibpm_evenness evenness = ibpm_window_evenness(window);
	struct ibpm_usage usage = { 0 };

	for (uint32_t i = 0; i < window->start->port_count; i++)
		if (window->asked_for[i])
			ibpm_usage_add(&usage, window, i);
	ibpm_event_say(
		event, " after %s",
		ibpm_format_duration(IBPM_MAX(window->head.stopped_ns - window->head.started_ns, 0))
			.text);
	if (usage.known)
		ibpm_event_say(event,
			       ": %" PRIu64 " bytes sent, %" PRIu64 " received, %" PRIu64
			       " errors, %" PRIu64 " at the peers",
			       usage.rises[IBPM_XMIT_BYTES], usage.rises[IBPM_RCV_BYTES],
			       ibpm_usage_errors(&usage), usage.peer_errors);
	if (evenness.nodes > 1 && evenness.total > 0)
		ibpm_event_say(event, ", evenness %.2f", evenness.fairness);
	if (usage.incomplete)
		ibpm_event_say(event, " (incomplete)");
}

/* The event keeps its summary in the database, after the window itself has gone. */
static int store(struct keeper *keeper, struct order *order, struct ibpm_window *window)
{
	struct ibpm_event event = ibpm_event_make(IBPM_EVENT_WINDOW, IBPM_INFO);

	if (ibpm_shelf_store(&keeper->shelf, order->name, window, &order->error) < 0)
		return -1;
	event.value = !window->end;
	ibpm_event_say(&event, "window %s of user %u on %u ports %s", order->name,
		       window->head.owner, window->head.ports, window->end ? "stopped" : "started");
	if (window->end)
		say_totals(&event, window);
	keeper->host->post(keeper->host, &event);
	return 0;
}

static int store_first_edge(struct keeper *keeper, struct order *order, const bool *chosen,
			    const struct ibpm_snapshot *edge)
{
	uint8_t *asked_for = calloc((size_t)edge->port_count + 8, 1);
	struct ibpm_window window = {
		.head = { .started_ns = ibpm_wall_ns(), .owner = order->uid }, asked_for, edge, NULL
	};
	int result;

	if (!asked_for)
		return ibpm_fail(&order->error, "out of memory");
	for (uint32_t i = 0; i < edge->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(edge, i);
		uint32_t index = ibpm_snapshot_find(keeper->snapshot, port->guid, port->number);

		asked_for[i] = index != IBPM_NO_PORT && chosen[index];
		window.head.ports += asked_for[i];
	}
	result = store(keeper, order, &window);
	free(asked_for);
	return result;
}

static int start(struct keeper *keeper, struct order *order)
{
	bool ordinary = !order->privileged && order->uid != keeper->trusted_uid;
	struct ibpm_snapshot *ports = NULL, *edge = NULL;
	bool *chosen;
	int result = -1;

	if (order->known && !order->known->head.stopped_ns)
		return ibpm_fail(&order->error, "window %s is already running", order->name);
	if (!keeper->snapshot)
		return ibpm_fail(&order->error,
				 "there has been no sweep yet; `ibpm status` says why");
	chosen = choose(keeper->snapshot, order);
	if (chosen && !(ports = ibpm_snapshot_with_peers(keeper->snapshot, chosen)))
		ibpm_fail(&order->error, "out of memory");
	if (ports &&
	    ibpm_shelf_check_room(&keeper->shelf, order->known, order->uid, ordinary, ports->size,
				  &order->error) == 0 &&
	    (!ordinary || charge(keeper, order, ports->port_count) == 0))
		edge = ibpm_board_read_ports(keeper->board, ports, &order->error);
	if (edge)
		result = store_first_edge(keeper, order, chosen, edge);
	free(edge);
	free(ports);
	free(chosen);
	return result;
}

static int stop(struct keeper *keeper, struct order *order)
{
	struct ibpm_snapshot *edge = NULL;
	struct ibpm_window window;
	int result = -1;
	char *data;

	if (order->known->head.stopped_ns)
		return ibpm_fail(&order->error, "window %s has already stopped", order->name);
	data = ibpm_shelf_load(&keeper->shelf, order->name, &window, &order->error);
	if (data)
		edge = ibpm_board_read_ports(keeper->board, window.start, &order->error);
	if (edge) {
		window.end = edge;
		window.head.stopped_ns = ibpm_wall_ns();
		result = store(keeper, order, &window);
	}
	free(edge);
	free(data);
	return result;
}

/* One that still runs is shown up to the last sweep, so that a report sends no MAD. */
static int report(struct keeper *keeper, struct order *order)
{
	struct ibpm_snapshot *so_far = NULL;
	struct ibpm_window window;
	struct iovec parts[4];
	char *data = ibpm_shelf_load(&keeper->shelf, order->name, &window, &order->error);

	if (!data)
		return -1;
	if (!window.end && keeper->snapshot) {
		bool *wanted = ibpm_snapshot_flags(keeper->snapshot, window.start);

		window.end = so_far =
			wanted ? ibpm_snapshot_subset(keeper->snapshot, wanted) : NULL;
		free(wanted);
	}
	ibpm_window_encode(&window, parts);
	for (int i = 0; i < 4; i++)
		keeper->host->answer(keeper->host, parts[i].iov_base, parts[i].iov_len);
	free(so_far);
	free(data);
	return 0;
}

static int forget(struct keeper *keeper, struct order *order)
{
	return ibpm_shelf_remove(&keeper->shelf, order->known, &order->error);
}

static int64_t expiry(const struct keeper *keeper, const struct ibpm_window_head *head)
{
	int64_t last_edge_ns = IBPM_MAX(head->started_ns, head->stopped_ns);

	return last_edge_ns < INT64_MAX - keeper->life_ns ? last_edge_ns + keeper->life_ns : 0;
}

static void list(const struct keeper *keeper)
{
	const struct ibpm_shelf *shelf = &keeper->shelf;

	ibpm_answer(keeper->host,
		    "[windows]\nname\t#owner\t#ports\t@started\t@stopped\t@expires\n");
	for (const struct ibpm_shelved *at = shelf->windows; at < shelf->windows + shelf->count;
	     at++)
		ibpm_answer(keeper->host, "%s\t%u\t%u\t%" PRId64 "\t%.0" PRId64 "\t%" PRId64 "\n",
			    at->name, at->head.owner, at->head.ports, at->head.started_ns,
			    at->head.stopped_ns, expiry(keeper, &at->head));
}

static int carry_out(struct keeper *keeper, const char *verb, struct order *order)
{
	int (*action)(struct keeper *, struct order *) = strcmp(verb, "start") == 0    ? start
							 : strcmp(verb, "stop") == 0   ? stop
							 : strcmp(verb, "report") == 0 ? report
							 : strcmp(verb, "delete") == 0 ? forget
										       : NULL;

	if (!action || (action != start && order->node_count))
		return ibpm_fail(&order->error, "the manager has no such `mark` command");
	if (!ibpm_window_name_is_good(order->name))
		return ibpm_fail(&order->error, IBPM_WINDOW_NAME_RULE);
	order->known = ibpm_shelf_find(&keeper->shelf, order->name);
	if (!order->known && action != start)
		return ibpm_fail(&order->error, "there is no window %s; see `ibpm mark list`",
				 order->name);
	if (order->known && action != report && !order->privileged &&
	    order->known->head.owner != order->uid)
		return ibpm_fail(&order->error, "permission denied: window %s belongs to user %u",
				 order->name, order->known->head.owner);
	return action(keeper, order);
}

static int windows_command(void *context, int count, const char *const *words)
{
	struct keeper *keeper = context;
	struct order order = {
		.uid = (uint32_t)ibpm_parse_count(words[0]),
		.privileged = *words[1] == '1',
		.name = count > 4 ? words[4] : "",
		.node_count = IBPM_MAX(count - 5, 0),
		.nodes = words + IBPM_MIN(count, 5),
	};

	if (strcmp(words[3], "list") == 0) {
		list(keeper);
	} else if (carry_out(keeper, words[3], &order) < 0) {
		ibpm_answer(keeper->host, "%s", order.error.text);
		return -1;
	}
	return 0;
}

static void windows_snapshot(void *context, const struct ibpm_snapshot *snapshot)
{
	((struct keeper *)context)->snapshot = snapshot;
}

static void expire(void *context)
{
	struct keeper *keeper = context;
	int64_t now = ibpm_wall_ns();
	struct ibpm_error error;

	for (size_t i = keeper->shelf.count; i-- > 0;)
		if (expiry(keeper, &keeper->shelf.windows[i].head) <= now)
			ibpm_shelf_remove(&keeper->shelf, &keeper->shelf.windows[i], &error);
}

static int64_t find_trusted_uid(const struct ibpm_host *host)
{
	const char *name = host->option(host, "windows.trusted_user");
	struct passwd user, *found = NULL;
	char strings[4096];

	if (!name || ibpm_parse_count(name) >= 0)
		return name ? ibpm_parse_count(name) : -1;
	if (getpwnam_r(name, &user, strings, sizeof(strings), &found) != 0 || !found)
		host->set_fault(host, "windows.trusted_user: there is no such user");
	return found ? (int64_t)found->pw_uid : -1;
}

static int windows_open(const struct ibpm_host *host, void **context)
{
	struct keeper *keeper = calloc(1, sizeof(*keeper));

	if (!keeper) {
		host->set_fault(host, "out of memory");
		return -1;
	}
	keeper->host = host;
	keeper->board = *context;
	keeper->life_ns = ibpm_parse_count(host->option(host, "windows.expire"));
	keeper->trusted_uid = find_trusted_uid(host);
	ibpm_shelf_open(&keeper->shelf, host);
	*context = keeper;
	return 0;
}

const struct ibpm_plugin ibpm_windows = {
	IBPM_PLUGIN_HEADER,   .events = IBPM_BIT(IBPM_EVENT_SWEEP),
	.open = windows_open, .snapshot = windows_snapshot,
	.flush = expire,      .command = windows_command,
	.close = free,
};
