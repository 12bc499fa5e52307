/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <signal.h>

#include <ibpm/sections.h>

#include "tools/cli/client.h"
#include "tools/cli/follow.h"
#include "tools/cli/live.h"
#include "tools/output/format.h"
#include "tools/output/labels.h"

/* With no sweep for this long, see whether there is still a manager. */
#define CHECK_MS 2000

static volatile sig_atomic_t interrupted;

static void interrupt(int number)
{
	interrupted = number;
}

static _Noreturn void give_up(const struct ibpm_follower *follower)
{
	ibpm_die(IBPM_EXIT_FAILED, "%s", ibpm_reader_error(follower->reader));
}

static _Noreturn void no_manager(const struct ibpm_follower *follower)
{
	ibpm_die(IBPM_EXIT_FAILED, "the manager is not running; its last sweep was at %s",
		 ibpm_format_time(follower->last.time_ns).text);
}

void ibpm_follow_start(struct ibpm_follower *follower)
{
	/* A second signal ends the program, even if its output is blocked. */
	struct sigaction action = { .sa_handler = interrupt,
				    .sa_flags = (int)(SA_RESTART | SA_RESETHAND) };

	follower->reader = ibpm_live_reader(follower->cli, &follower->snapshot);
	follower->last = *follower->snapshot;
	follower->fresh_until_ns = ibpm_snapshot_fresh_until(follower->snapshot);
	if (!ibpm_client_manager_runs(follower->cli->run_dir))
		no_manager(follower);
	if (follower->interval_ns && follower->interval_ns < follower->last.interval_ns)
		ibpm_warn("the manager sweeps only every %s, so lines come no faster than that",
			  ibpm_format_duration(follower->last.interval_ns).text);
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
}

/* Returns whether there was something to say. */
static bool explain_silence(const struct ibpm_follower *follower, bool quietly)
{
	bool runs = ibpm_client_manager_runs(follower->cli->run_dir);

	if (!runs && !follower->outlives_manager)
		no_manager(follower);
	if (runs && ibpm_mono_ns() <= follower->fresh_until_ns)
		return false;
	if (!quietly)
		ibpm_warn("%s", runs ? "sweeps have stopped; `ibpm status` says why"
				     : "the manager has stopped; waiting for it to start again");
	return true;
}

/* Sweeps jitter, so the one nearest to the end of the interval is taken. */
static bool is_due(const struct ibpm_follower *follower)
{
	const struct ibpm_snapshot *now = follower->snapshot, *last = &follower->last;

	if (now->epoch != last->epoch || now->mono_ns < last->mono_ns)
		return true;
	return now->sweep != last->sweep &&
	       (follower->interval_ns <= now->interval_ns ||
		now->mono_ns - last->mono_ns >= follower->interval_ns - now->interval_ns / 2);
}

bool ibpm_follow_next(struct ibpm_follower *follower)
{
	bool explained = false;

	while (!interrupted) {
		int changed = ibpm_reader_wait(follower->reader, CHECK_MS);

		if (changed < 0 && errno != EINTR)
			give_up(follower);
		if (changed == 0)
			explained |= explain_silence(follower, explained);
		if (changed <= 0)
			continue;
		follower->snapshot = ibpm_reader_load(follower->reader);
		if (!follower->snapshot && errno != ENOENT)
			give_up(follower);
		if (follower->snapshot)
			follower->fresh_until_ns = ibpm_snapshot_fresh_until(follower->snapshot);
		if (follower->snapshot && is_due(follower)) {
			follower->last = *follower->snapshot;
			return true;
		}
	}
	return false;
}

void ibpm_follow_check(const struct ibpm_follower *follower)
{
	if (ibpm_reader_check(follower->reader) < 0)
		give_up(follower);
	ibpm_labels_note_all(follower->snapshot);
}

const struct ibpm_port *ibpm_follow_port(const struct ibpm_follower *follower, uint32_t index)
{
	const struct ibpm_port *port = ibpm_reader_port(follower->reader, index);

	if (!port)
		give_up(follower);
	return port;
}
