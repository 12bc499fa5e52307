/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What the files of this folder share. All of it runs on the consumer's thread.
 *
 *   snapshot --> inventory --+--> symptoms --> grouping --> describe --> announce --> table
 *          \---> alerts -----+                                                  \--> storage
 *
 * A symptom is one thing that is wrong at one port or cable. An incident's members are the ports
 * whose symptoms it explains. It closes when the last of those symptoms has gone.
 */
#ifndef IBPM_CONSUMERS_INCIDENTS_INTERNAL_H
#define IBPM_CONSUMERS_INCIDENTS_INTERNAL_H

#include <ibpm/incidents.h>

#include "common/snapshot/table.h"
#include "perfmgr/consumers/alerts/alerts.h"
#include "perfmgr/consumers/incidents/inventory.h"
#include "perfmgr/consumers/incidents/maintenance.h"
#include "perfmgr/util/operator.h"

/* For this many times alerts.settle, an incident takes in what else goes down with it. */
#define IBPM_YOUNG_SETTLES 10

/* Evidence of a member of a congestion incident, and of a port_unread. */
#define IBPM_IS_ROOT 1U
#define IBPM_IS_OVERRUN 1U

/* What has gone at the ends of a cable that is down. These bits are stored. */
enum {
	IBPM_SWITCH_HERE = 1,
	IBPM_SWITCH_THERE = 2,
	IBPM_WHOLE_HOST = 4
};

struct member {
	struct ibpm_port_id port; /* for a symptom of a cable, the end that stands for it */
	struct ibpm_port_id peer;
	/* A new bit means that it got worse. For most kinds, a mask of the counters involved. */
	uint32_t evidence;
	bool active;   /* it still has the symptom */
	uint8_t cause; /* what had gone when it joined: the switches, or else the host */
};

struct incident {
	struct ibpm_incident_row row; /* without the offsets */
	char node_name[IBPM_NAME_SIZE], peer_name[IBPM_NAME_SIZE];
	char message[IBPM_MESSAGE_SIZE];
	char summary[IBPM_MESSAGE_SIZE]; /* the message when it was largest, shown once closed */
	char note[IBPM_NOTE_SIZE];
	char maintenance_note[IBPM_NOTE_SIZE];
	char *hosts; /* or NULL */

	struct member *members;
	size_t member_count;
	size_t sorted_count; /* members after these were added in this round of grouping */
	uint32_t most_links;

	bool acknowledged;
	bool has_news;			/* it has got worse since it was announced */
	bool is_remainder;		/* it is what was left of an incident that is ending */
	bool needs_hosts;		/* its members have changed since `hosts` was made */
	uint8_t announced_state;	/* 0 if no manager has announced it */
	int64_t began_ns;		/* monotonic; 0 if it is from before this run */
	int64_t grew_ns, first_grew_ns; /* the latest growth, and the first that is still news */
	uint64_t first_sweep;
	const char *change;	/* a word for the change that is about to be announced, or NULL */
	uint64_t merged_into;	/* the id of the incident that took its members */
	uint32_t first_symptom; /* for grouping.c */
};

struct tracker {
	const struct ibpm_host *services;
	const struct ibpm_snapshot *snapshot;
	int64_t settle_ns;
	int64_t mono_ns, wall_ns; /* now */

	struct ibpm_alerts alerts;
	struct ibpm_inventory inventory;
	struct ibpm_maintenance maintenance;
	struct incident **incidents; /* by id */
	size_t count;
	uint64_t last_id;
	uint64_t master_guid;
	uint64_t baseline_hash; /* of the baseline that the inventory was last pruned for */

	bool is_current;     /* the inventory and the incidents fit the snapshot */
	bool has_new_cables; /* they, or what is forgotten, changed since the last grouping */
	bool unsaved;
	int64_t saved_ns;
	uint64_t saved_cables; /* a hash of what the file has */
	int64_t announced_ns;  /* the latest of any incident */
	struct ibpm_throttle events;
};

#define FOR_EACH_INCIDENT(incident, tracker)                                             \
	for (struct incident **incident##_at = (tracker)->incidents, *(incident);        \
	     incident##_at && incident##_at < (tracker)->incidents + (tracker)->count && \
	     ((incident) = *incident##_at, true);                                        \
	     incident##_at++)

#define FOR_EACH_MEMBER(member, incident)                    \
	for (struct member * (member) = (incident)->members; \
	     (member) && (member) < (incident)->members + (incident)->member_count; (member)++)

static inline bool ibpm_kind_is_down(unsigned kind)
{
	return kind >= IBPM_INCIDENT_SWITCH_DOWN && kind <= IBPM_INCIDENT_LINK_DOWN;
}

static inline bool ibpm_has_same_symptom(unsigned kind, unsigned other)
{
	return kind == other || (ibpm_kind_is_down(kind) && ibpm_kind_is_down(other));
}

/* The other kinds are about both ends of a cable. */
static inline bool ibpm_kind_is_of_one_port(unsigned kind)
{
	return kind == IBPM_INCIDENT_PORT_UNREAD || kind == IBPM_INCIDENT_COUNTER_STUCK;
}

static inline bool ibpm_is_open(const struct incident *incident)
{
	return incident->row.state != IBPM_INCIDENT_CLOSED;
}

static inline bool ibpm_is_settling(const struct incident *incident)
{
	return incident->row.flags & IBPM_INCIDENT_SETTLING;
}

/* A closed incident has all the members that it ever had. */
static inline bool ibpm_member_counts(const struct incident *incident, const struct member *member)
{
	return member->active || !ibpm_is_open(incident);
}

/* NULL if the port is not known. */
static inline const struct ibpm_known_port *
ibpm_known_port_at(const struct ibpm_inventory *inventory, struct ibpm_port_id id)
{
	uint32_t index = ibpm_inventory_find(inventory, id.guid, id.number);

	return index == IBPM_NO_PORT ? NULL : &inventory->ports[index];
}

/* incident.c */

/* Adds a zeroed incident to the list, or returns NULL. */
struct incident *ibpm_incident_add(struct tracker *tracker);
/* Adds one that has the next id, and is settling. */
struct incident *ibpm_incident_open(struct tracker *tracker, enum ibpm_incident_kind kind);
void ibpm_incident_close(struct tracker *tracker, struct incident *incident);
/* Frees the incidents that closed while they were settling, or long ago. */
void ibpm_incidents_prune(struct tracker *tracker);
/* Leaves no incident, cable, maintenance or alert. */
void ibpm_tracker_reset(struct tracker *tracker);
/* These return NULL if there is no such member, or no memory. */
struct member *ibpm_member_find(const struct incident *incident, struct ibpm_port_id port);
struct member *ibpm_member_add(struct incident *incident);
void ibpm_members_sort(struct incident *incident);
/* Sets a flag for each known node that the incident affects. */
void ibpm_mark_nodes(const struct ibpm_inventory *inventory, const struct incident *incident,
		     bool *nodes);

/* symptoms.c */

struct symptom {
	struct incident *owner;
	uint32_t evidence;
	/* Symptoms of one kind that share an anchor have one cause. 0 is no anchor. */
	uint32_t anchors[2];
	uint8_t kind;	 /* 0 if the port does not have the symptom */
	uint8_t gone;	 /* like a member's cause, but all that has gone now */
	bool only_keeps; /* it keeps an incident open, and opens none */
	bool moves;	 /* grouping may give it another owner */
};

/* An anchor is a port, a node, or one of a few that stand for the whole fabric. */
enum {
	IBPM_ANCHOR_FABRIC = 1,
	IBPM_ANCHOR_MAINTENANCE,
	IBPM_FIRST_PORT_ANCHOR
};

static inline uint32_t ibpm_port_anchor(uint32_t index)
{
	return IBPM_FIRST_PORT_ANCHOR + index;
}

static inline uint32_t ibpm_node_anchor(const struct ibpm_inventory *inventory, uint32_t index)
{
	return ibpm_port_anchor(inventory->port_count) + index;
}

/*
 * Fills in the symptoms for one kind of incident, in a zeroed array with an entry for each known
 * port. Any of the kinds that are down stands for all four.
 */
int ibpm_find_symptoms(struct tracker *tracker, enum ibpm_incident_kind kind,
		       struct symptom *symptoms);
/* False if looking for that kind's symptoms would change nothing, as after most sweeps. */
bool ibpm_needs_look(const struct tracker *tracker, enum ibpm_incident_kind kind);
/* Notes for each alert on xmit_wait that has just risen where its congestion starts. */
int ibpm_find_wait_roots(struct tracker *tracker);
bool ibpm_is_active(const struct tracker *tracker, const struct ibpm_known_port *port);
/* Whether the last sweep should have read the port, and did not. It must be in the snapshot. */
bool ibpm_is_missed(const struct tracker *tracker, const struct ibpm_known_port *port);
/* The first node of the host at either end of the cable, or IBPM_NO_PORT if it has no HCA. */
uint32_t ibpm_host_of_cable(const struct ibpm_inventory *inventory, uint32_t index);
/* By either end of its cable. */
bool ibpm_is_in_maintenance(const struct tracker *tracker, const struct ibpm_known_port *port);
bool ibpm_is_miscabled(const struct ibpm_known_port *port);
/* The cable's entry in the baseline, if it is cabled that way. */
const struct ibpm_cable *ibpm_plan_of_cable(const struct ibpm_known_port *port);

/* forgetting.c */

/* Forgets the `chosen` known ports. Fails without memory. */
int ibpm_forget(struct tracker *tracker, const bool *chosen);
/* Ends the forgetting of ports that work again. */
void ibpm_review_forgotten(struct tracker *tracker);

/* owners.c */

void ibpm_leave(struct tracker *tracker, struct incident *incident, struct member *member);
/* For the known port at `index`. Returns whether it was a member before, or -1 without memory. */
int ibpm_hand_over(struct tracker *tracker, uint32_t index, struct symptom *symptom,
		   struct incident *to);
/* Where two faults shared a cable and the first has ended, the second takes it. */
int ibpm_pass_on_cables(struct tracker *tracker, struct symptom *symptoms);

/* grouping.c */

/* Opens, changes and closes incidents to fit the symptoms. Fails without memory. */
int ibpm_group_symptoms(struct tracker *tracker);

/* describe.c */

/* Sets the subject, message, links and hosts from the members. Fails without memory. */
int ibpm_describe(struct tracker *tracker, struct incident *incident);
/* Opens the incident that says that the port with this GUID has become master. */
int ibpm_open_sm_changed(struct tracker *tracker, uint64_t port_guid);

/* announce.c */

/* Sets states and flags, and marks what is due to be announced. True if anything changed. */
bool ibpm_review_incidents(struct tracker *tracker);
/* Logs and posts the changes that are marked. */
void ibpm_announce_incidents(struct tracker *tracker);

/* table.c */

/*
 * Encodes the incidents that affect one of the `chosen` known ports, or all if that is NULL. The
 * caller frees rows->rows.
 */
int ibpm_encode_incidents(const struct tracker *tracker, const bool *chosen,
			  struct ibpm_table_rows *rows);

/* storage.c */

#define IBPM_CABLES_FILE "cables"
#define IBPM_INCIDENTS_FILE "incidents"
#define IBPM_MOST_SAVED_BYTES ((size_t)512 << 20)

/* When the folder's incidents were saved; 0 if it has none, and -1 if they cannot be read. */
int64_t ibpm_saved_at(const char *folder, struct ibpm_error *error);
/* Fills an empty tracker. After a failure it has what could be read. */
int ibpm_tracker_load(struct tracker *tracker, const char *folder, struct ibpm_error *error);
int ibpm_tracker_save(struct tracker *tracker, struct ibpm_error *error);

/* commands.c */

/* Returns 1 if the command has changed something, 0 if it has answered, and -1 on failure. */
int ibpm_tracker_command(struct tracker *tracker, int count, const char *const *words,
			 struct ibpm_error *error);

/* operators.c: posts who made that command, if it is one that changes something. */
void ibpm_announce_operator(const struct tracker *tracker, struct ibpm_operator who, int count,
			    const char *const *words);

#endif
