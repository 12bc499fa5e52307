/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What operators ask and tell. Times are nanoseconds since 1970, and NOTE and KIND may be empty.
 *
 *   incidents [NODE...]          the state table, as its bytes
 *   ack NOTE KIND ID...          with a KIND, the one ID is 0
 *   unack NOTE KIND ID...
 *   maintenance                  lists it
 *   begin-maintenance FROM UNTIL NOTE NODE...
 *   end-maintenance NODE...
 *   forgotten                    lists them
 *   forget NODE...
 *   remember NODE...
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/protocol.h"
#include "common/util/text.h"
#include "common/util/units.h"
#include "perfmgr/consumers/incidents/internal.h"

#define LONGEST_MAINTENANCE_NS (366 * IBPM_DAY)

struct command {
	struct tracker *tracker;
	int count; /* of the words before the nodes, without the command's name */
	const char *const *words;
	const bool *chosen; /* the known ports that the nodes name; NULL without any */
	struct ibpm_error *error;
};

static int send_table(const struct command *command)
{
	const struct ibpm_host *services = command->tracker->services;
	struct ibpm_table_rows rows;
	void *table = NULL;

	if (ibpm_encode_incidents(command->tracker, command->chosen, &rows) == 0)
		table = malloc(ibpm_state_table_size(&rows));
	if (table) {
		ibpm_state_table_encode(table, &rows);
		services->answer(services, table, ibpm_state_table_size(&rows));
	}
	free((void *)rows.rows);
	if (!table)
		return ibpm_fail(command->error, "out of memory");
	free(table);
	return 0;
}

static bool is_named(const struct command *command, const struct incident *incident)
{
	if (*command->words[1])
		return strcmp(command->words[1], ibpm_incident_kind_name(incident->row.kind)) == 0;
	for (int i = 2; i < command->count; i++)
		if (ibpm_parse_count(command->words[i]) == (int64_t)incident->row.id)
			return true;
	return false;
}

static int check_id(const struct command *command, const char *word)
{
	FOR_EACH_INCIDENT(incident, command->tracker)
		if (ibpm_parse_count(word) == (int64_t)incident->row.id && ibpm_is_open(incident))
			return 0;
	return ibpm_fail(command->error, IBPM_BAD_ARGUMENT "no open incident has the id %.32s",
			 word);
}

static int check_note(const struct command *command, const char *note)
{
	return strlen(note) < IBPM_NOTE_SIZE
		       ? 0
		       : ibpm_fail(command->error,
				   IBPM_BAD_ARGUMENT "a note may have up to %d bytes",
				   IBPM_NOTE_SIZE - 1);
}

/* Answers with how many incidents it applied to. */
static int set_acknowledged(const struct command *command, bool acknowledged)
{
	const char *note = command->words[0];
	unsigned count = 0;

	if (check_note(command, note) < 0)
		return -1;
	for (int i = 2; !*command->words[1] && i < command->count; i++)
		if (check_id(command, command->words[i]) < 0)
			return -1;
	FOR_EACH_INCIDENT(incident, command->tracker) {
		if (!ibpm_is_open(incident) || !is_named(command, incident))
			continue;
		incident->acknowledged = acknowledged;
		if (*note || !acknowledged)
			ibpm_text_clean(incident->note, IBPM_NOTE_SIZE, note, strlen(note));
		count++;
	}
	ibpm_answer(command->tracker->services, "%u", count);
	return 1;
}

static int ack(const struct command *command)
{
	return set_acknowledged(command, true);
}

static int unack(const struct command *command)
{
	return set_acknowledged(command, false);
}

static void answer_port(const struct tracker *tracker, struct ibpm_port_id id)
{
	const struct ibpm_known_port *port = ibpm_known_port_at(&tracker->inventory, id);

	ibpm_answer(tracker->services, IBPM_GUID "\t%u\t%s", id.guid, id.number,
		    port ? ibpm_node_of(&tracker->inventory, port)->name : "");
}

static int list_maintenance(const struct command *command)
{
	const struct tracker *tracker = command->tracker;

	ibpm_answer(tracker->services,
		    "[maintenance]\nguid\t#port\tnode_name\t@from\t@until\tnote\n");
	for (size_t i = 0; i < tracker->maintenance.count; i++) {
		const struct ibpm_maintenance_window *window = &tracker->maintenance.windows[i];

		for (size_t at = 0; window->until_ns > tracker->wall_ns && at < window->port_count;
		     at++) {
			answer_port(tracker, window->ports[at]);
			ibpm_answer(tracker->services, "\t%" PRId64 "\t%" PRId64 "\t%s\n",
				    window->from_ns, window->until_ns, window->note);
		}
	}
	return 0;
}

static int begin_maintenance(const struct command *command)
{
	struct tracker *tracker = command->tracker;
	struct ibpm_maintenance *maintenance = &tracker->maintenance;
	int64_t from_ns = ibpm_parse_count(command->words[0]);
	int64_t until_ns = ibpm_parse_count(command->words[1]);

	if (check_note(command, command->words[2]) < 0)
		return -1;
	if (from_ns < 0 || until_ns <= IBPM_MAX(from_ns, tracker->wall_ns))
		return ibpm_fail(command->error,
				 IBPM_BAD_ARGUMENT "that maintenance is over already");
	if (until_ns - from_ns > LONGEST_MAINTENANCE_NS)
		return ibpm_fail(command->error,
				 IBPM_BAD_ARGUMENT "maintenance may last up to a year");
	/* Only now, so that a wall clock that is wrong for a while deletes none. */
	ibpm_maintenance_prune(maintenance, tracker->wall_ns);
	if (ibpm_maintenance_add(maintenance, from_ns, until_ns, command->words[2],
				 command->error) < 0)
		return -1;
	for (uint32_t i = 0; i < tracker->inventory.port_count; i++) {
		const struct ibpm_known_port *port = &tracker->inventory.ports[i];

		if (command->chosen[i] &&
		    ibpm_maintenance_add_port(maintenance,
					      (struct ibpm_port_id){ port->guid, port->number },
					      command->error) < 0) {
			maintenance->windows[maintenance->count - 1].port_count = 0;
			return -1;
		}
	}
	return 1;
}

static int end_maintenance(const struct command *command)
{
	struct tracker *tracker = command->tracker;

	for (size_t i = 0; i < tracker->maintenance.count; i++) {
		struct ibpm_maintenance_window *window = &tracker->maintenance.windows[i];
		size_t kept = 0;

		for (size_t at = 0; at < window->port_count; at++) {
			uint32_t index =
				ibpm_inventory_find(&tracker->inventory, window->ports[at].guid,
						    window->ports[at].number);

			if (index == IBPM_NO_PORT || !command->chosen[index])
				window->ports[kept++] = window->ports[at];
		}
		window->port_count = kept;
	}
	ibpm_maintenance_prune(&tracker->maintenance, tracker->wall_ns);
	return 1;
}

static int list_forgotten(const struct command *command)
{
	const struct tracker *tracker = command->tracker;

	ibpm_answer(tracker->services, "[forgotten]\nguid\t#port\tnode_name\t?linked\n");
	for (uint32_t i = 0; i < tracker->inventory.port_count; i++) {
		const struct ibpm_known_port *port = &tracker->inventory.ports[i];

		if (!port->forgotten || (!port->linked && !ibpm_may_be_down(port)))
			continue;
		answer_port(tracker, (struct ibpm_port_id){ port->guid, port->number });
		ibpm_answer(tracker->services, "\t%d\n", port->linked);
	}
	return 0;
}

static int forget(const struct command *command)
{
	return ibpm_forget(command->tracker, command->chosen) < 0
		       ? ibpm_fail(command->error, "out of memory")
		       : 1;
}

static int remember(const struct command *command)
{
	const struct ibpm_inventory *inventory = &command->tracker->inventory;

	for (uint32_t i = 0; i < inventory->port_count; i++)
		if (command->chosen[i])
			inventory->ports[i].forgotten = IBPM_NOT_FORGOTTEN;
	return 1;
}

/* The control thread has checked the number of words. */
static const struct {
	const char *name;
	int words_before_nodes;
	int (*run)(const struct command *command);
} commands[] = {
	{ "incidents", 0, send_table },
	{ "ack", IBPM_MAX_WORDS, ack },
	{ "unack", IBPM_MAX_WORDS, unack },
	{ "maintenance", 0, list_maintenance },
	{ "begin-maintenance", 3, begin_maintenance },
	{ "end-maintenance", 0, end_maintenance },
	{ "forgotten", 0, list_forgotten },
	{ "forget", 0, forget },
	{ "remember", 0, remember },
};

int ibpm_tracker_command(struct tracker *tracker, int count, const char *const *words,
			 struct ibpm_error *error)
{
	struct command command = { .tracker = tracker, .words = words + 1, .error = error };
	bool *chosen = NULL;
	size_t at = 0;
	int result;

	while (at < IBPM_COUNT(commands) && strcmp(commands[at].name, words[0]) != 0)
		at++;
	if (at == IBPM_COUNT(commands)) {
		result = ibpm_alerts_command(&tracker->alerts, count, words, error);
		/* A change of the mutes makes this folder the one that was saved last. */
		tracker->unsaved |= result == 0 && count > 1;
		return result;
	}
	if (!tracker->is_current)
		return ibpm_fail(error, tracker->snapshot ? "out of memory for the incidents"
							  : IBPM_NOT_SWEPT);
	command.count = IBPM_MIN(count - 1, commands[at].words_before_nodes);
	if (count - 1 > command.count) {
		chosen = ibpm_inventory_select(&tracker->inventory, tracker->snapshot,
					       count - 1 - command.count,
					       command.words + command.count, error);
		if (!chosen)
			return ibpm_fail(error, IBPM_BAD_ARGUMENT "%s", error->text);
	}
	command.chosen = chosen;
	result = commands[at].run(&command);
	free(chosen);
	return result;
}
