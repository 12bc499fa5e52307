/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "common/protocol.h"
#include "common/snapshot/selection.h"
#include "common/snapshot/table.h"
#include "tools/cli/client.h"
#include "tools/cli/incidents.h"

#define MOST_NOTE_BYTES 255

static void exit_if_bad_argument(const struct ibpm_error *error)
{
	if (strncmp(error->text, IBPM_BAD_ARGUMENT, strlen(IBPM_BAD_ARGUMENT)) == 0)
		ibpm_die(IBPM_EXIT_USAGE, "%s", error->text + strlen(IBPM_BAD_ARGUMENT));
}

int ibpm_incidents_fetch(struct ibpm_incidents *incidents, const struct ibpm_cli *cli,
			 const struct ibpm_snapshot *fabric, struct ibpm_error *error)
{
	bool *chosen = fabric && cli->count
			       ? ibpm_selection(fabric, cli->count,
						(const char *const *)cli->arguments, error)
			       : NULL;
	struct ibpm_incident incident;
	size_t size;
	/* The manager also knows the nodes that left before it became master. */
	struct ibpm_nodes nodes =
		ibpm_nodes_for_manager(cli, chosen || !fabric ? 0 : cli->count, cli->arguments);
	void *answer = ibpm_client_fetch(cli->run_dir, "incidents", nodes.count, nodes.words, &size,
					 error);

	*incidents = (struct ibpm_incidents){ .scope = { fabric, chosen } };
	if (!answer) {
		exit_if_bad_argument(error);
		return -1;
	}
	if (ibpm_state_table_check(answer, size, error) < 0 || !ibpm_incidents_are_known(answer)) {
		free(answer);
		return ibpm_fail(error, "the manager's incidents are not readable");
	}
	incidents->table = answer;
	/* Once for all, since a dead switch's list of ports may be the whole fabric's. */
	incidents->in_scope =
		ibpm_need(calloc((size_t)incidents->table->row_count + 1, sizeof(bool)));
	for (uint32_t i = 0; ibpm_incident_read(answer, i, &incident); i++)
		incidents->in_scope[i] = ibpm_scope_has_incident(&incidents->scope, &incident);
	return 0;
}

void ibpm_incidents_release(struct ibpm_incidents *incidents)
{
	free(incidents->table);
	free(incidents->in_scope);
	free((void *)incidents->scope.chosen);
}

bool ibpm_incidents_next(const struct ibpm_incidents *incidents, uint32_t *at,
			 struct ibpm_incident *incident)
{
	while (ibpm_incident_read(incidents->table, (*at)++, incident))
		if (incidents->in_scope[*at - 1])
			return true;
	return false;
}

uint8_t *ibpm_incidents_by_port(const struct ibpm_incidents *incidents,
				const struct ibpm_snapshot *fabric, uint64_t kinds)
{
	uint8_t *standings = ibpm_need(calloc((size_t)fabric->port_count + 1, 1));
	struct ibpm_incident incident;

	for (uint32_t at = 0; ibpm_incident_read(incidents->table, at, &incident); at++) {
		uint8_t standing = incident.row.flags & IBPM_INCIDENT_IS_PROBLEM ? IBPM_PROBLEM
										 : IBPM_ACCEPTED;

		if (incident.row.state == IBPM_INCIDENT_CLOSED ||
		    !ibpm_incident_is_of(&incident, kinds))
			continue;
		for (uint32_t i = 0; i < incident.row.port_count; i++) {
			uint64_t guid;
			unsigned number = ibpm_incident_port(&incident, i, &guid);
			uint32_t index = ibpm_snapshot_find(fabric, guid, number);

			if (index != IBPM_NO_PORT)
				standings[index] = IBPM_MAX(standings[index], standing);
		}
	}
	return standings;
}

enum ibpm_standing ibpm_standing_of(const uint8_t *standings, const struct ibpm_snapshot *fabric,
				    struct ibpm_end end)
{
	uint32_t index = ibpm_snapshot_find(fabric, end.guid, end.port);

	return index == IBPM_NO_PORT ? IBPM_NOT_IN_FABRIC
				     : IBPM_MAX(standings[index], IBPM_NO_INCIDENT);
}

char *ibpm_tell_manager(const struct ibpm_cli *cli, const char *command, struct ibpm_nodes nodes)
{
	struct ibpm_error error;
	char *answer = ibpm_client_try(cli->run_dir, command, nodes.count, nodes.words, &error);

	if (answer)
		return answer;
	exit_if_bad_argument(&error);
	ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
}

const char *ibpm_flag_note(const struct ibpm_cli *cli)
{
	const char *note = ibpm_flag(cli, "note");

	if (note && (strlen(note) > MOST_NOTE_BYTES || strpbrk(note, "\t\n")))
		ibpm_die(IBPM_EXIT_USAGE,
			 "--note: a note is one line of up to %d bytes, without tabs",
			 MOST_NOTE_BYTES);
	return note ? note : "";
}
