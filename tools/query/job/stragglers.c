/* SPDX-License-Identifier: BSD-2-Clause */
/* Holds a job's hosts against each other, then its rails, and then the ports of each rail. */
#include <math.h>
#include <stdlib.h>

#include "tools/analysis/stragglers.h"
#include "tools/query/job/internal.h"

#define NO_GROUP UINT32_MAX

struct member {
	uint32_t port;
	struct ibpm_effort effort;
	uint32_t group;	   /* in the comparison at hand */
	bool is_explained; /* its host or rail is a straggler */
};

struct comparison {
	struct ibpm_inquiry *inquiry;
	struct member *members;
	size_t count;
	/* These have room for a group of each member. */
	struct ibpm_effort *efforts;
	enum ibpm_lag *lags;
	size_t *starts; /* of each group's members */
};

static int by_group(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	if (a->group != b->group)
		return a->group < b->group ? -1 : 1;
	return (a->port > b->port) - (a->port < b->port);
}

/* For each port, since hosts may differ in how many they have. */
static struct ibpm_effort mean_effort(const struct member *first, const struct member *end)
{
	struct ibpm_effort sum = { 0, 0 };

	for (const struct member *at = first; at < end; at++) {
		sum.bytes_per_s += at->effort.bytes_per_s;
		sum.wait += at->effort.wait;
	}
	return (struct ibpm_effort){ sum.bytes_per_s / (double)(end - first),
				     sum.wait / (double)(end - first) };
}

static bool is_worse(const struct member *a, const struct member *b, enum ibpm_lag lag)
{
	return lag == IBPM_MOVED_LESS ? a->effort.bytes_per_s < b->effort.bytes_per_s
				      : a->effort.wait > b->effort.wait;
}

/* The finding is at the group's worst port. */
static void note(const struct comparison *comparison, size_t group, const char *what,
		 const struct ibpm_groups *names, struct ibpm_effort usual)
{
	struct ibpm_inquiry *inquiry = comparison->inquiry;
	struct member *worst = &comparison->members[comparison->starts[group]];
	const struct ibpm_effort effort = comparison->efforts[group];
	enum ibpm_lag lag = comparison->lags[group];
	struct ibpm_job_finding *finding;

	for (struct member *at = worst; at < &comparison->members[comparison->starts[group + 1]];
	     at++)
		worst = is_worse(at, worst, lag) ? at : worst;
	if (worst->is_explained)
		return;
	for (size_t i = comparison->starts[group]; i < comparison->starts[group + 1]; i++)
		comparison->members[i].is_explained = true;
	finding = ibpm_job_note(inquiry, IBPM_JOB_STRAGGLER, worst->port,
				ibpm_snapshot_port(inquiry->fabric, worst->port)->peer, IBPM_OWN,
				inquiry->job->span);
	if (!finding)
		return;
	IBPM_EXPLAIN(finding, "straggler: %s%s", what,
		     names ? ibpm_group_name_of_port(names, worst->port) : "");
	if (lag == IBPM_MOVED_LESS) {
		finding->weight = 1 - effort.bytes_per_s / usual.bytes_per_s;
		IBPM_EXPLAIN(finding, " moved %.0f %% of what its fellows did",
			     100 * effort.bytes_per_s / usual.bytes_per_s);
	} else {
		finding->weight = effort.wait - usual.wait;
		IBPM_EXPLAIN(finding, " waited about %.0f %% of the time, and its fellows %.1f %%",
			     100 * effort.wait, 100 * usual.wait);
	}
}

/* Compares the groups among the members from `first` up to `end`, which are sorted by group. */
static void compare(const struct comparison *comparison, size_t first, size_t end, const char *what,
		    const struct ibpm_groups *names)
{
	const struct member *members = comparison->members;
	struct ibpm_effort usual;
	size_t groups = 0;

	for (size_t i = first; i < end; i++)
		if (i == first || !names || members[i].group != members[i - 1].group)
			comparison->starts[groups++] = i;
	comparison->starts[groups] = end;
	for (size_t i = 0; i < groups; i++)
		comparison->efforts[i] = mean_effort(&members[comparison->starts[i]],
						     &members[comparison->starts[i + 1]]);
	if (!ibpm_inquiry_check(
		    comparison->inquiry,
		    ibpm_find_stragglers(comparison->efforts, groups, comparison->lags, &usual)))
		return;
	for (size_t i = 0; i < groups; i++)
		if (comparison->lags[i])
			note(comparison, i, what, names, usual);
}

/* Returns how many members have a group with a name. They come first. */
static size_t sort_by(const struct comparison *comparison, const struct ibpm_groups *groups)
{
	size_t named = 0;

	for (size_t i = 0; i < comparison->count; i++) {
		struct member *member = &comparison->members[i];

		member->group = *ibpm_group_name_of_port(groups, member->port)
					? ibpm_group_of_port(groups, member->port)
					: NO_GROUP;
		named += member->group != NO_GROUP;
	}
	qsort(comparison->members, comparison->count, sizeof(struct member), by_group);
	return named;
}

static void compare_all(const struct comparison *comparison, const struct ibpm_groups *rails)
{
	const struct ibpm_groups *hosts = &comparison->inquiry->hosts;
	const struct member *members = comparison->members;
	size_t on_rails;

	compare(comparison, 0, sort_by(comparison, hosts), "host ", hosts);
	on_rails = sort_by(comparison, rails);
	/* Hosts of one HCA each may call it by different names. */
	if (comparison->count <= comparison->inquiry->job->host_count)
		return;
	compare(comparison, 0, on_rails, "rail ", rails);
	if (comparison->inquiry->job->host_count < IBPM_LEAST_FELLOWS) {
		compare(comparison, 0, comparison->count, "this port", NULL);
		return;
	}
	for (size_t first = 0, end = 0; first < on_rails; first = end) {
		while (end < on_rails && members[end].group == members[first].group)
			end++;
		compare(comparison, first, end, "this port", NULL);
	}
}

static void list_members(struct comparison *comparison, const struct ibpm_rates *rates)
{
	const struct ibpm_inquiry *inquiry = comparison->inquiry;

	for (size_t i = 0; i < inquiry->endpoint_count; i++) {
		uint32_t index = inquiry->endpoints[i].port;
		const struct ibpm_port *port = ibpm_snapshot_port(inquiry->fabric, index);
		const struct ibpm_rates *own = &rates[index];

		/* A count that stuck is too low. */
		if (own->seconds > 0)
			comparison->members[comparison->count++] = (struct member){
				.port = index,
				.effort = { own->lower_bound ? NAN
							     : own->xmit_bytes + own->rcv_bytes,
					    ibpm_wait_share(inquiry->fabric, port, own->xmit_wait) }
			};
	}
}

void ibpm_job_find_stragglers(struct ibpm_inquiry *inquiry, const struct ibpm_rates *rates)
{
	struct ibpm_db *db = inquiry->db;
	size_t room = inquiry->endpoint_count;
	struct comparison comparison = { .inquiry = inquiry,
					 .members = ibpm_db_calloc(db, room, sizeof(struct member)),
					 .efforts = ibpm_db_calloc(db, room,
								   sizeof(struct ibpm_effort)),
					 .lags = ibpm_db_calloc(db, room, sizeof(enum ibpm_lag)),
					 .starts = ibpm_db_calloc(db, room, sizeof(size_t)) };
	struct ibpm_groups rails;

	if (ibpm_inquiry_check(inquiry, ibpm_groups_make(&rails, inquiry->fabric, IBPM_BY_RAIL))) {
		list_members(&comparison, rates);
		compare_all(&comparison, &rails);
	}
	ibpm_groups_release(&rails);
	free(comparison.members);
	free(comparison.efforts);
	free(comparison.lags);
	free(comparison.starts);
}
