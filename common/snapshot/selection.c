/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ibpm/sections.h>

#include "common/config/switch_models.h"
#include "common/snapshot/address.h"
#include "common/snapshot/hosts.h"
#include "common/snapshot/node_list.h"
#include "common/snapshot/selection.h"
#include "common/util/text.h"
#include "common/util/units.h"

#define MAX_CANDIDATES 8
#define ANY_PORT (-1)
#define MAX_LMC 7
/* Each is compared with every node, and any user can have the manager do that. */
#define MAX_PATTERNS 512

/* A GUID or base LID of a port. */
struct address {
	uint64_t value;
	uint32_t port;
};

struct selection {
	const struct ibpm_snapshot *snapshot;
	struct ibpm_hosts hosts;
	struct address *addresses; /* sorted; made when first needed */
	size_t address_count;
	unsigned patterns; /* so far */
	bool *chosen;
	int64_t number;
	const char *label; /* by which `number` was given, or NULL */
	bool label_found;
	bool port_found;
	bool with_port0;
	struct ibpm_error refusal; /* why the name at hand, though it was found, selects nothing */
	struct ibpm_unknown *unknown; /* NULL if such a name is an error */
	struct ibpm_unknown *found;   /* NULL, or gets the other names */
	struct ibpm_error *error;     /* once this has text, nothing more is done */
};

struct candidates {
	const struct ibpm_node *first[MAX_CANDIDATES];
	size_t count;
};

static void choose_index(struct selection *selection, uint32_t index)
{
	const struct ibpm_port *port = ibpm_snapshot_port(selection->snapshot, index);

	if (selection->label &&
	    !ibpm_find_label(ibpm_snapshot_node(selection->snapshot, port->node), selection->label))
		return;
	selection->label_found = true;
	if (selection->number == ANY_PORT || selection->number == port->number)
		selection->chosen[index] = selection->port_found = true;
}

static void choose_port(struct selection *selection, uint32_t index)
{
	const struct ibpm_snapshot *snapshot = selection->snapshot;
	uint32_t port0 =
		selection->with_port0
			? ibpm_port0_find(snapshot, ibpm_snapshot_port(snapshot, index)->guid)
			: IBPM_NO_PORT;

	choose_index(selection, index);
	if (port0 != IBPM_NO_PORT)
		choose_index(selection, port0);
}

static void choose_all_ports(void *context, const struct ibpm_node *node)
{
	for (unsigned i = 0; i < node->port_count; i++)
		choose_port(context, node->first_port + i);
}

static void note_candidate(void *context, const struct ibpm_node *node)
{
	struct candidates *candidates = context;

	if (candidates->count++ < MAX_CANDIDATES)
		candidates->first[candidates->count - 1] = node;
}

static void list_candidates(struct selection *selection, const char *name,
			    const struct candidates *candidates)
{
	struct ibpm_error *error = &selection->refusal;

	ibpm_fail(error, "\"%.64s\" is ambiguous; give the GUID of one of these %zu:", name,
		  candidates->count);
	for (size_t i = 0; i < IBPM_MIN(candidates->count, MAX_CANDIDATES); i++) {
		const struct ibpm_node *node = candidates->first[i];

		ibpm_text_append(
			error->text, sizeof(error->text), "%s " IBPM_GUID " (LID %u)", i ? "," : "",
			node->guid,
			node->port_count
				? ibpm_snapshot_port(selection->snapshot, node->first_port)->lid
				: 0);
	}
	if (candidates->count > MAX_CANDIDATES)
		ibpm_text_append(error->text, sizeof(error->text), ", and more in `ibpm dump`");
}

static bool choose_by_name(struct selection *selection, const char *name)
{
	struct candidates candidates = { 0 };

	if (!selection->hosts.nodes &&
	    ibpm_hosts_index(&selection->hosts, selection->snapshot) < 0) {
		ibpm_fail(selection->error, "out of memory");
		return true;
	}
	if (ibpm_hosts_find(&selection->hosts, name, note_candidate, &candidates) < 0)
		list_candidates(selection, name, &candidates);
	else if (candidates.count)
		ibpm_hosts_find(&selection->hosts, name, choose_all_ports, selection);
	if (candidates.count || !strpbrk(name, "*?"))
		return candidates.count;
	if (++selection->patterns <= MAX_PATTERNS)
		return ibpm_hosts_match(&selection->hosts, name, choose_all_ports, selection);
	ibpm_fail(selection->error, "too many names have wildcards; give up to %d", MAX_PATTERNS);
	return true;
}

static int by_value(const void *left, const void *right)
{
	const struct address *a = left, *b = right;

	return (a->value > b->value) - (a->value < b->value);
}

/* Any user can have the manager look up a long list, so no lookup may walk all ports. */
static void index_addresses(struct selection *selection)
{
	const struct ibpm_snapshot *snapshot = selection->snapshot;
	struct address *addresses =
		calloc(2 * (size_t)snapshot->port_count + 1, sizeof(*addresses));
	size_t count = 0;

	if (!addresses) {
		ibpm_fail(selection->error, "out of memory");
		return;
	}
	for (uint32_t i = 0; i < snapshot->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(snapshot, i);

		addresses[count++] = (struct address){ port->lid, i };
		addresses[count++] = (struct address){ port->port_guid, i };
	}
	qsort(addresses, count, sizeof(*addresses), by_value);
	selection->addresses = addresses;
	selection->address_count = count;
}

static size_t first_address(struct selection *selection, uint64_t value)
{
	size_t low = 0;

	if (!selection->addresses)
		index_addresses(selection);
	for (size_t high = selection->addresses ? selection->address_count : 0; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (selection->addresses[middle].value < value)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Ports are in the order of their nodes' GUIDs, so this needs no index. */
static bool choose_by_node_guid(struct selection *selection, uint64_t guid)
{
	const struct ibpm_snapshot *snapshot = selection->snapshot;
	uint32_t first = 0, end;

	for (end = snapshot->port_count; first < end;) {
		uint32_t middle = first + (end - first) / 2;

		if (ibpm_snapshot_port(snapshot, middle)->guid < guid)
			first = middle + 1;
		else
			end = middle;
	}
	for (; end < snapshot->port_count && ibpm_snapshot_port(snapshot, end)->guid == guid; end++)
		choose_port(selection, end);
	return end > first;
}

enum address_kind {
	PORT_GUID,
	LID
};

static bool has_address(const struct ibpm_snapshot *snapshot, const struct ibpm_port *port,
			enum address_kind kind, uint64_t address)
{
	if (kind != LID)
		return address == port->port_guid;
	/* The LID of a node that has left may be another's by now. */
	return ibpm_port_has_lid(port, (unsigned)address) &&
	       ibpm_snapshot_node(snapshot, port->node)->present;
}

/* Looks only at the ports that are indexed under `value`. */
static bool choose_at(struct selection *selection, uint64_t value, enum address_kind kind,
		      uint64_t address)
{
	const struct ibpm_snapshot *snapshot = selection->snapshot;
	bool found = false;

	for (size_t at = first_address(selection, value);
	     at < selection->address_count && selection->addresses[at].value == value; at++) {
		uint32_t i = selection->addresses[at].port;

		if (has_address(snapshot, ibpm_snapshot_port(snapshot, i), kind, address)) {
			choose_port(selection, i);
			found = true;
		}
	}
	return found;
}

static bool choose_by_address(struct selection *selection, struct ibpm_typed_address address)
{
	/* What ibpm prints is a node's GUID, so that wins if another node has a port like it. */
	if (address.guid && (choose_by_node_guid(selection, address.guid) ||
			     choose_at(selection, address.guid, PORT_GUID, address.guid)))
		return true;
	/* A base LID is a multiple of the number of LIDs that its port has. */
	for (unsigned lmc = 0; lmc <= MAX_LMC && address.lid >> lmc; lmc++)
		if (choose_at(selection, (uint64_t)address.lid >> lmc << lmc, LID, address.lid))
			return true;
	return false;
}

static bool choose_node(struct selection *selection, const char *text, bool by_name)
{
	struct ibpm_typed_address address = ibpm_parse_address(text);

	return (by_name && choose_by_name(selection, text)) ||
	       (by_name == address.may_be_a_name && choose_by_address(selection, address));
}

/* Names may hold colons, so the whole text is tried before a :PORT is taken off it. */
static bool choose_ports(struct selection *selection, const char *text, bool by_name)
{
	const char *colon = strrchr(text, ':');
	char node[256];

	selection->number = ANY_PORT;
	selection->label = NULL;
	selection->label_found = selection->port_found = false;
	if (choose_node(selection, text, by_name))
		return true;
	if (!colon)
		return false;
	selection->label = strchr(colon, '/') ? colon + 1 : NULL;
	selection->number =
		selection->label ? ibpm_parse_label(selection->label) : ibpm_parse_count(colon + 1);
	if (selection->number < 0 || (selection->label && strpbrk(colon, ",[")))
		return false;
	snprintf(node, sizeof(node), "%.*s", (int)(colon - text), text);
	if (!choose_node(selection, node, by_name))
		return false;
	if (selection->port_found || selection->refusal.text[0])
		return true;
	if (!selection->label_found)
		ibpm_fail(
			&selection->refusal,
			"\"%s\" has no port that is known by the label %.32s; `ibpm dump` shows numbers and labels",
			node, colon + 1);
	else if (!selection->number)
		ibpm_fail(
			&selection->refusal,
			"\"%s\" has no port 0 here; `ibpm dump` shows that of a managed switch, with the option switch_port0",
			node);
	else
		ibpm_fail(&selection->refusal, "\"%s\" has never had a link on port %s", node,
			  colon + 1);
	return true;
}

static void add_name(struct selection *selection, struct ibpm_unknown *list, const char *text)
{
	char *name;

	if (ibpm_grow(&list->names, list->count, sizeof(*list->names)) && (name = strdup(text))) {
		ibpm_text_clean(name, strlen(name) + 1, name, strlen(name));
		list->names[list->count++] = name;
	} else {
		ibpm_fail(selection->error, "out of memory");
	}
}

static void note_unknown(struct selection *selection, const char *text)
{
	struct ibpm_unknown *unknown = selection->unknown;

	if (!unknown) {
		*selection->error = selection->refusal;
		return;
	}
	if (!unknown->count)
		unknown->why = selection->refusal;
	add_name(selection, unknown, text);
}

/* GUIDs and lid:LID are tried before names, since a host could name itself like one of those. */
static bool choose(void *context, const char *text)
{
	struct selection *selection = context;
	bool found;

	selection->refusal.text[0] = '\0';
	found = choose_ports(selection, text, false) || choose_ports(selection, text, true);
	if (selection->refusal.text[0])
		note_unknown(selection, text);
	else if (found && selection->found)
		add_name(selection, selection->found, text);
	return found || selection->error->text[0];
}

static void miss(void *context, const char *text)
{
	struct selection *selection = context;

	ibpm_fail(&selection->refusal, "no node has the name, GUID or LID \"%s\"", text);
	note_unknown(selection, text);
}

static bool *select_ports(struct selection *selection, int count, const char *const *arguments)
{
	const struct ibpm_snapshot *snapshot = selection->snapshot;
	struct ibpm_error *error = selection->error;
	size_t size = (size_t)snapshot->port_count +
		      (selection->with_port0 ? ibpm_port0_count(snapshot) : 0);

	error->text[0] = '\0';
	selection->chosen = calloc(size + 1, sizeof(bool));
	if (selection->chosen && !count)
		return memset(selection->chosen, true, size);
	if (!selection->chosen)
		ibpm_fail(error, "out of memory");
	ibpm_node_list_walk(count, arguments, &(struct ibpm_node_taker){ choose, miss, selection },
			    error);
	free(selection->addresses);
	free(selection->hosts.nodes);
	if (!error->text[0])
		return selection->chosen;
	free(selection->chosen);
	return NULL;
}

bool *ibpm_selection(const struct ibpm_snapshot *snapshot, int count, const char *const *arguments,
		     struct ibpm_error *error)
{
	return ibpm_selection_of_known(snapshot, count, arguments, NULL, error);
}

bool *ibpm_selection_with_port0(const struct ibpm_snapshot *snapshot, int count,
				const char *const *arguments, struct ibpm_error *error)
{
	struct selection selection = { .snapshot = snapshot, .with_port0 = true, .error = error };

	return select_ports(&selection, count, arguments);
}

bool *ibpm_selection_of_known(const struct ibpm_snapshot *snapshot, int count,
			      const char *const *arguments, struct ibpm_unknown *unknown,
			      struct ibpm_error *error)
{
	struct selection selection = { .snapshot = snapshot, .unknown = unknown, .error = error };

	return select_ports(&selection, count, arguments);
}

int ibpm_selection_names(const struct ibpm_snapshot *snapshot, int count,
			 const char *const *arguments, struct ibpm_unknown *names,
			 struct ibpm_error *error)
{
	struct selection selection = {
		.snapshot = snapshot, .unknown = names, .found = names, .error = error
	};

	free(select_ports(&selection, count, arguments));
	return error->text[0] ? -1 : 0;
}

void ibpm_unknown_release(struct ibpm_unknown *unknown)
{
	for (size_t i = 0; i < unknown->count; i++)
		free(unknown->names[i]);
	free(unknown->names);
	*unknown = (struct ibpm_unknown){ 0 };
}
