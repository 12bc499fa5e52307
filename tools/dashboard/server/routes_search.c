/* SPDX-License-Identifier: BSD-2-Clause */
/* Finds nodes: those that the text names as a NODE argument, then those that merely contain it. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/snapshot/address.h"
#include "common/snapshot/selection.h"
#include "common/util/text.h"
#include "tools/dashboard/server/api.h"
#include "tools/output/messages.h"

/* Fewer digits would match GUIDs by chance, and could be a LID. */
#define LEAST_GUID_DIGITS 6

enum fit {
	EXACT,
	AT_START,
	WITHIN,
	NO_FIT
};

struct match {
	const struct ibpm_node *node;
	enum fit fit;
};

struct wanted {
	const bool *chosen;
	char words[2 * IBPM_NAME_SIZE];	 /* empty if no name can match in part */
	char digits[2 * IBPM_NAME_SIZE]; /* likewise, for GUIDs */
};

static void read_text(struct wanted *wanted, const char *text)
{
	struct ibpm_typed_address address = ibpm_parse_address(text);
	size_t length = 0;

	/* "LID 352" and "0x160" ask for that LID, and for nothing like it. */
	if (address.lid && !address.may_be_a_name &&
	    (!address.guid || strlen(text) <= strlen("0xbfff")))
		return;
	ibpm_text_squeeze(wanted->words, sizeof(wanted->words), text);
	for (const char *at = wanted->words; *at; at++)
		if (*at != ':')
			wanted->digits[length++] = *at;
	if (length < LEAST_GUID_DIGITS)
		*wanted->digits = '\0';
}

static enum fit fit_of(const struct wanted *wanted, const struct ibpm_node *node)
{
	char name[IBPM_NAME_SIZE], guid[24];
	const char *found;

	if (wanted->chosen && memchr(wanted->chosen + node->first_port, 1, node->port_count))
		return EXACT;
	ibpm_text_squeeze(name, sizeof(name), node->name);
	found = *wanted->words ? strcasestr(name, wanted->words) : NULL;
	if (found)
		return found == name ? AT_START : WITHIN;
	if (!*wanted->digits)
		return NO_FIT;
	snprintf(guid, sizeof(guid), IBPM_GUID, node->guid);
	return strcasestr(guid, wanted->digits) ? WITHIN : NO_FIT;
}

static int best_first(const void *left, const void *right)
{
	const struct match *a = left, *b = right;
	int order = a->fit != b->fit ? (int)a->fit - (int)b->fit
				     : strverscmp(a->node->name, b->node->name);

	return order ? order : (a->node > b->node) - (a->node < b->node);
}

/* Returns the one port of several that was named, or NULL. */
static const struct ibpm_port *named_port(const struct ibpm_snapshot *fabric, const bool *chosen,
					  const struct ibpm_node *node)
{
	const struct ibpm_port *port = NULL;
	unsigned count = 0;

	for (uint32_t i = node->first_port; chosen && i < node->first_port + node->port_count; i++)
		if (chosen[i] && !count++)
			port = ibpm_snapshot_port(fabric, i);
	return count == 1 && node->port_count > 1 ? port : NULL;
}

static void put_match(struct ibpm_api_call *call, const bool *chosen, struct match match)
{
	const struct ibpm_snapshot *fabric = call->api->view.fabric;
	const struct ibpm_port *first = ibpm_snapshot_port(fabric, match.node->first_port);
	const struct ibpm_port *port = named_port(fabric, chosen, match.node);
	unsigned lid = (port ? port : first)->lid;

	ibpm_table_guid(call->table, match.node->guid);
	ibpm_table_text(call->table, match.node->name);
	ibpm_table_text(call->table, ibpm_node_type_name(match.node->type));
	ibpm_table_integer_if(call->table, lid, lid);
	ibpm_table_integer(call->table, match.node->port_count);
	ibpm_api_put_host(call, first->node);
	ibpm_table_integer_if(call->table, port, port ? port->number : 0);
	ibpm_table_integer(call->table, match.fit == EXACT);
}

int ibpm_route_search(struct ibpm_api_call *call)
{
	static const struct ibpm_column columns[] = {
		{ "guid", NULL, IBPM_AS_TEXT },	     { "node_name", NULL, IBPM_AS_TEXT },
		{ "node_type", NULL, IBPM_AS_TEXT }, { "lid", NULL, IBPM_AS_NUMBER },
		{ "ports", NULL, IBPM_AS_NUMBER },   { "host", NULL, IBPM_AS_TEXT },
		{ "port", NULL, IBPM_AS_NUMBER },    { "exact", NULL, IBPM_AS_FLAG },
	};
	const char *text = ibpm_api_text(call, "text");
	const struct ibpm_snapshot *fabric;
	struct wanted wanted = { 0 };
	struct ibpm_error no_match;
	struct match *matches;
	size_t count = 0;

	if (ibpm_api_load_view(call) < 0)
		return -1;
	fabric = call->api->view.fabric;
	wanted.chosen = ibpm_selection(fabric, text != NULL, &text, &no_match);
	if (text)
		read_text(&wanted, text);
	matches = ibpm_need(calloc((size_t)fabric->node_count + 1, sizeof(*matches)));
	for (uint32_t i = 0; i < fabric->node_count; i++) {
		matches[count].node = ibpm_snapshot_node(fabric, i);
		matches[count].fit = fit_of(&wanted, matches[count].node);
		count += matches[count].fit != NO_FIT;
	}
	qsort(matches, count, sizeof(*matches), best_first);
	IBPM_API_COLUMNS(call, columns);
	for (size_t i = 0; i < count && ibpm_api_row(call); i++)
		put_match(call, wanted.chosen, matches[i]);
	free(matches);
	free((void *)wanted.chosen);
	return 0;
}
