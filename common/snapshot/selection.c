/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <ibpm/sections.h>

#include "common/snapshot/selection.h"
#include "common/util/hostlist.h"
#include "common/util/text.h"
#include "common/util/units.h"

#define MAX_CANDIDATES 8
#define ANY_PORT (-1)

/* Sorted by host and then name, so that the matches for a host or a full name are adjacent. */
struct entry {
	char host[IBPM_NAME_SIZE];
	const struct ibpm_node *node;
};

/* A GUID or LID of a port. */
struct address {
	uint64_t value;
	uint32_t port;
};

struct selection {
	const struct ibpm_snapshot *snapshot;
	struct entry *entries;
	struct address *addresses; /* sorted; made when first needed */
	size_t address_count;
	unsigned listed; /* names in all host lists so far */
	bool *chosen;
	int64_t number;
	bool port_found;
	bool with_port0;
	struct ibpm_error *error; /* once this has text, nothing more is done */
};

void ibpm_host_name(const char *node_name, char host[IBPM_NAME_SIZE])
{
	bool is_switch = strncmp(node_name, "MF0;", 4) == 0;

	node_name += is_switch ? 4 : 0;
	snprintf(host, IBPM_NAME_SIZE, "%.*s", (int)strcspn(node_name, is_switch ? ":" : " "),
		 node_name);
}

void ibpm_host_of(const struct ibpm_node *node, char host[IBPM_NAME_SIZE])
{
	ibpm_host_name(node->name, host);
	if (!*host || strpbrk(host, ",[]") || strstr(node->name, "Mellanox Technologies") ||
	    strcmp(host, "localhost") == 0 || strcmp(host, "localhost.localdomain") == 0)
		snprintf(host, IBPM_NAME_SIZE, IBPM_GUID, node->guid);
}

static int by_host_then_name(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	int order = strcmp(a->host, b->host);

	return order ? order : strcmp(a->node->name, b->node->name);
}

static void index_nodes(struct selection *selection)
{
	const struct ibpm_snapshot *snapshot = selection->snapshot;

	for (uint32_t i = 0; i < snapshot->node_count; i++) {
		selection->entries[i].node = ibpm_snapshot_node(snapshot, i);
		ibpm_host_name(selection->entries[i].node->name, selection->entries[i].host);
	}
	qsort(selection->entries, snapshot->node_count, sizeof(struct entry), by_host_then_name);
}

static void choose_index(struct selection *selection, uint32_t index)
{
	if (selection->number == ANY_PORT ||
	    selection->number == ibpm_snapshot_port(selection->snapshot, index)->number)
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

static void list_candidates(const struct selection *selection, const char *name,
			    const struct entry *first, const struct entry *end)
{
	struct ibpm_error *error = selection->error;

	ibpm_fail(error, "\"%.64s\" is ambiguous; give the GUID of one of these %td:", name,
		  end - first);
	for (const struct entry *entry = first; entry < end && entry < first + MAX_CANDIDATES;
	     entry++) {
		const struct ibpm_node *node = entry->node;

		ibpm_text_append(
			error->text, sizeof(error->text), "%s " IBPM_GUID " (LID %u)",
			entry == first ? "" : ",", node->guid,
			node->port_count
				? ibpm_snapshot_port(selection->snapshot, node->first_port)->lid
				: 0);
	}
	if (end - first > MAX_CANDIDATES)
		ibpm_text_append(error->text, sizeof(error->text), ", and more in `ibpm dump`");
}

/*
 * A host name selects all of that host's HCAs. Nodes with the same full name are ambiguous, unless
 * only one of them is still present.
 */
static void choose_nodes(struct selection *selection, const char *name, const struct entry *first,
			 const struct entry *end)
{
	for (const struct entry *run = first, *run_end; run < end; run = run_end) {
		unsigned present = 0;

		for (run_end = run; run_end < end && by_host_then_name(run, run_end) == 0;
		     run_end++)
			present += run_end->node->present;
		if (present > 1)
			list_candidates(selection, name, first, end);
	}
	for (; first < end; first++)
		for (unsigned i = 0; i < first->node->port_count; i++)
			choose_port(selection, first->node->first_port + i);
}

static bool choose_by_name(struct selection *selection, const char *name)
{
	const struct entry *first = selection->entries,
			   *all_end = first + selection->snapshot->node_count;
	const struct entry *end = all_end;
	char host[IBPM_NAME_SIZE];
	bool whole_host;

	ibpm_host_name(name, host);
	whole_host = strcmp(host, name) == 0;
	while (first < end) {
		const struct entry *middle = first + (end - first) / 2;
		int order = strcmp(middle->host, host);

		if (order < 0 || (!order && !whole_host && strcmp(middle->node->name, name) < 0))
			first = middle + 1;
		else
			end = middle;
	}
	while (end < all_end && strcmp(whole_host ? end->host : end->node->name, name) == 0)
		end++;
	choose_nodes(selection, name, first, end);
	return first < end;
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
		calloc(3 * (size_t)snapshot->port_count + 1, sizeof(*addresses));
	size_t count = 0;

	if (!addresses) {
		ibpm_fail(selection->error, "out of memory");
		return;
	}
	for (uint32_t i = 0; i < snapshot->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(snapshot, i);

		addresses[count++] = (struct address){ port->lid, i };
		addresses[count++] = (struct address){ port->guid, i };
		if (port->port_guid != port->guid)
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

static bool choose_by_address(struct selection *selection, const char *text, bool bare_lid)
{
	const struct ibpm_snapshot *snapshot = selection->snapshot;
	const char *digits = strncasecmp(text, "0x", 2) == 0 ? text + 2 : text;
	size_t length = strspn(digits, "0123456789abcdefABCDEF");
	bool is_guid = !digits[length] && (length == 16 || (digits != text && length < 16));
	uint64_t guid = is_guid ? strtoull(digits, NULL, 16) : 0;
	int64_t lid = strncasecmp(text, "lid:", 4) == 0 ? ibpm_parse_count(text + 4)
		      : bare_lid			? ibpm_parse_count(text)
							: -1;
	uint64_t value = guid ? guid : (uint64_t)IBPM_MAX(lid, 0);
	bool found = false;

	if (!value)
		return false;
	for (size_t at = first_address(selection, value);
	     at < selection->address_count && selection->addresses[at].value == value; at++) {
		uint32_t i = selection->addresses[at].port;
		const struct ibpm_port *port = ibpm_snapshot_port(snapshot, i);

		/* The LID of a node that has left may be another's by now. */
		if (guid ? port->guid == guid || port->port_guid == guid
			 : port->lid == lid && ibpm_snapshot_node(snapshot, port->node)->present) {
			choose_port(selection, i);
			found = true;
		}
	}
	return found;
}

static bool choose_node(struct selection *selection, const char *text, bool by_name)
{
	return (by_name && choose_by_name(selection, text)) ||
	       choose_by_address(selection, text, by_name);
}

/* Names may hold colons, so the whole text is tried before a :PORT is taken off it. */
static bool choose_ports(struct selection *selection, const char *text, bool by_name)
{
	const char *colon = strrchr(text, ':');
	char node[256];

	selection->number = ANY_PORT;
	selection->port_found = false;
	if (choose_node(selection, text, by_name))
		return true;
	selection->number = colon ? ibpm_parse_count(colon + 1) : -1;
	if (!colon || selection->number < 0)
		return false;
	snprintf(node, sizeof(node), "%.*s", (int)(colon - text), text);
	if (!choose_node(selection, node, by_name))
		return false;
	if (selection->port_found || selection->error->text[0])
		return true;
	if (!selection->number)
		ibpm_fail(
			selection->error,
			"\"%s\" has no port 0 here; `ibpm dump` shows that of a managed switch, with the option switch_port0",
			node);
	else
		ibpm_fail(selection->error, "\"%s\" has never had a link on port %s", node,
			  colon + 1);
	return true;
}

/* GUIDs and lid:LID are tried before names, since a host could name itself like one of those. */
static bool choose(struct selection *selection, const char *text)
{
	return choose_ports(selection, text, false) || choose_ports(selection, text, true) ||
	       selection->error->text[0];
}

static void choose_listed(void *context, const char *text)
{
	struct selection *selection = context;

	if (selection->error->text[0])
		return;
	if (++selection->listed > IBPM_MAX_HOSTS)
		ibpm_fail(selection->error, "host lists may have up to 100,000 names in all");
	else if (!choose(selection, text))
		ibpm_fail(selection->error, "no node has the name, GUID or LID \"%s\"", text);
}

static bool *select_ports(const struct ibpm_snapshot *snapshot, int count,
			  const char *const *arguments, bool with_port0, struct ibpm_error *error)
{
	struct selection selection = { .snapshot = snapshot,
				       .with_port0 = with_port0,
				       .error = error };
	size_t size = (size_t)snapshot->port_count + (with_port0 ? ibpm_port0_count(snapshot) : 0);

	error->text[0] = '\0';
	selection.chosen = calloc(size + 1, sizeof(bool));
	if (selection.chosen && !count)
		return memset(selection.chosen, true, size);
	selection.entries = calloc(snapshot->node_count + 1, sizeof(struct entry));
	if (selection.chosen && selection.entries)
		index_nodes(&selection);
	else
		ibpm_fail(error, "out of memory");
	for (int i = 0; i < count && selection.chosen && selection.entries && !error->text[0]; i++)
		if (!choose(&selection, arguments[i]))
			ibpm_hostlist_expand(arguments[i], choose_listed, &selection, error);
	free(selection.addresses);
	free(selection.entries);
	if (!error->text[0])
		return selection.chosen;
	free(selection.chosen);
	return NULL;
}

bool *ibpm_selection(const struct ibpm_snapshot *snapshot, int count, const char *const *arguments,
		     struct ibpm_error *error)
{
	return select_ports(snapshot, count, arguments, false, error);
}

bool *ibpm_selection_with_port0(const struct ibpm_snapshot *snapshot, int count,
				const char *const *arguments, struct ibpm_error *error)
{
	return select_ports(snapshot, count, arguments, true, error);
}
