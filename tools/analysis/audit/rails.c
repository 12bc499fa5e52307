/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Hosts that differ from their fellows in their rails.
 *
 * A rail is missing if as many hosts or more, whose names differ only in their digits, have all of
 * its rails and up to as many again. So g7 with 7 rails lacks one, and a login node with 1 does
 * not.
 *
 * A rail is on the wrong leaf if twice as many hosts are cabled in one other way, which has the
 * same leaves as this host for half of its rails or more, or the same leaves in another order.
 * Where hosts fill one leaf after another, one may go on at the next leaf's first port.
 */
#include <stdlib.h>

#include "common/config/cable.h"
#include "common/util/text.h"
#include "tools/analysis/audit/internal.h"
#include "tools/analysis/groups.h"

struct rail {
	uint32_t host, name; /* numbers of groups */
	uint32_t leaf;
	const struct ibpm_port *port;
};

struct host {
	const struct rail *rails; /* by name */
	unsigned count;
	uint64_t key; /* a hash of what is being compared */
	uint64_t stem;
	size_t alike; /* in the first of the hosts with one key: how many there are */
};

struct survey {
	struct ibpm_audit *audit;
	struct ibpm_groups host_names, rail_names;
	struct rail *rails;
	struct host *hosts;
	size_t host_count;
	const struct host **patterns; /* the first host with each key */
	size_t pattern_count;
};

static int by_host_then_name(const void *left, const void *right)
{
	const struct rail *a = left, *b = right;

	return a->host != b->host ? (a->host > b->host) - (a->host < b->host)
				  : (a->name > b->name) - (a->name < b->name);
}

static size_t list_rails(const struct survey *survey)
{
	const struct ibpm_snapshot *fabric = survey->audit->fabric;
	size_t count = 0;

	for (uint32_t i = 0; i < fabric->node_count; i++) {
		const struct ibpm_port *port =
			ibpm_first_link(fabric, ibpm_snapshot_node(fabric, i));
		uint32_t name = survey->rail_names.of_node[i];

		if (port && *survey->rail_names.items[name].name)
			survey->rails[count++] =
				(struct rail){ survey->host_names.of_node[i], name,
					       ibpm_port_peer(fabric, port)->node, port };
	}
	qsort(survey->rails, count, sizeof(*survey->rails), by_host_then_name);
	return count;
}

static const char *name_of(const struct survey *survey, const struct host *host)
{
	return survey->host_names.items[host->rails->host].name;
}

static uint64_t stem_of(const char *name)
{
	uint64_t hash = 0;

	for (; *name; name++)
		if (*name < '0' || *name > '9')
			hash = ibpm_hash(hash, name, 1);
	return hash;
}

static void list_hosts(struct survey *survey)
{
	size_t count = list_rails(survey);

	for (size_t first = 0, end = 0; first < count; first = end) {
		struct host *host = &survey->hosts[survey->host_count++];

		while (end < count && survey->rails[end].host == survey->rails[first].host)
			end++;
		*host = (struct host){ .rails = survey->rails + first,
				       .count = (unsigned)(end - first) };
		host->stem = stem_of(name_of(survey, host));
	}
}

static int by_key(const void *left, const void *right)
{
	const struct host *a = left, *b = right;

	return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
				: (a->rails > b->rails) - (a->rails < b->rails);
}

/* Hosts are alike by their rails' names, and by their leaves or else by their own names' stems. */
static void find_patterns(struct survey *survey, bool by_leaves)
{
	struct host *hosts = survey->hosts;

	for (struct host *host = hosts; host < hosts + survey->host_count; host++) {
		host->key = by_leaves ? 0 : host->stem;
		for (const struct rail *rail = host->rails; rail < host->rails + host->count;
		     rail++)
			host->key = ibpm_hash(
				host->key,
				(const uint32_t[]){ rail->name, by_leaves ? rail->leaf : 0 },
				2 * sizeof(uint32_t));
	}
	qsort(hosts, survey->host_count, sizeof(*hosts), by_key);
	survey->pattern_count = 0;
	for (size_t first = 0, end = 0; first < survey->host_count; first = end) {
		while (end < survey->host_count && hosts[end].key == hosts[first].key)
			end++;
		hosts[first].alike = end - first;
		if (hosts[first].count > 1 && (!by_leaves || end - first > 1))
			survey->patterns[survey->pattern_count++] = &hosts[first];
	}
}

static const struct rail *find_rail(const struct host *host, uint32_t name)
{
	for (const struct rail *rail = host->rails; rail < host->rails + host->count; rail++)
		if (rail->name == name)
			return rail;
	return NULL;
}

static bool has_rails_of(const struct host *host, const struct host *other)
{
	for (unsigned i = 0; i < other->count; i++)
		if (!find_rail(host, other->rails[i].name))
			return false;
	return true;
}

static const struct host *find_fuller(const struct survey *survey, const struct host *host)
{
	const struct host *best = NULL;

	for (size_t i = 0; i < survey->pattern_count; i++) {
		const struct host *other = survey->patterns[i];

		if (other->stem == host->stem && other->count > host->count &&
		    other->count <= 2 * host->count && other->alike >= host->alike &&
		    (!best || other->alike > best->alike) && has_rails_of(other, host))
			best = other;
	}
	return best;
}

static void say_missing(const struct survey *survey, const struct host *host,
			const struct host *fuller)
{
	char names[512] = "";

	for (const struct rail *rail = fuller->rails; rail < fuller->rails + fuller->count; rail++)
		if (!find_rail(host, rail->name))
			ibpm_text_append(names, sizeof(names), "%s%s", *names ? ", " : "",
					 survey->rail_names.items[rail->name].name);
	ibpm_audit_add(
		survey->audit,
		(struct ibpm_audit_finding){ IBPM_AUDIT_MISSING_RAIL,
					     .node = ibpm_snapshot_node(survey->audit->fabric,
									host->rails->port->node) },
		"%s has %u of the %u rails of hosts like %s: no link has the name %s",
		name_of(survey, host), host->count, fuller->count, name_of(survey, fuller), names);
}

static bool uses_leaf(const struct host *host, uint32_t leaf)
{
	for (unsigned i = 0; i < host->count; i++)
		if (host->rails[i].leaf == leaf)
			return true;
	return false;
}

/* Each rail counts 2 if `model` has it on the same leaf, and 1 if it has another rail there. */
static unsigned likeness(const struct host *host, const struct host *model)
{
	unsigned points = 0;

	for (const struct rail *rail = host->rails; rail < host->rails + host->count; rail++) {
		const struct rail *its = find_rail(model, rail->name);

		if (!its)
			return 0;
		points += its->leaf == rail->leaf ? 2 : uses_leaf(model, rail->leaf);
	}
	return points;
}

static bool is_first_on_its_leaf(const struct ibpm_snapshot *fabric, const struct rail *rail)
{
	for (uint32_t i = ibpm_snapshot_node(fabric, rail->leaf)->first_port; i < rail->port->peer;
	     i++) {
		const struct ibpm_port *peer =
			ibpm_port_peer(fabric, ibpm_snapshot_port(fabric, i));

		if (peer && ibpm_snapshot_node(fabric, peer->node)->type == IBPM_NODE_HCA)
			return false;
	}
	return true;
}

static bool goes_on_at_next_leaf(const struct survey *survey, const struct host *host,
				 const struct host *model)
{
	unsigned changes = 0;

	for (unsigned i = 1; i < model->count; i++)
		if (model->rails[i].leaf != model->rails->leaf)
			return false;
	for (unsigned i = 1; i < host->count; i++)
		if (host->rails[i].leaf != host->rails[i - 1].leaf &&
		    (changes++ || !is_first_on_its_leaf(survey->audit->fabric, &host->rails[i])))
			return false;
	return true;
}

static const struct host *find_model(const struct survey *survey, const struct host *host)
{
	const struct host *best = NULL;
	unsigned most = host->count;

	for (size_t i = 0; host->count > 1 && i < survey->pattern_count; i++) {
		const struct host *other = survey->patterns[i];
		unsigned points = other->alike >= 2 * host->alike ? likeness(host, other) : 0;

		if (points > most || (points == most && (!best || other->alike > best->alike))) {
			best = other;
			most = points;
		}
	}
	return best && goes_on_at_next_leaf(survey, host, best) ? NULL : best;
}

static void say_misplaced(const struct survey *survey, const struct host *host,
			  const struct host *model)
{
	const struct ibpm_snapshot *fabric = survey->audit->fabric;

	for (const struct rail *rail = host->rails; rail < host->rails + host->count; rail++) {
		const struct ibpm_port *peer = ibpm_port_peer(fabric, rail->port);
		const struct rail *right = find_rail(model, rail->name);

		if (right && right->leaf != rail->leaf)
			ibpm_audit_add(
				survey->audit,
				(struct ibpm_audit_finding){ IBPM_AUDIT_WRONG_LEAF,
							     .port = rail->port },
				"it is on %s port %s, where %zu hosts like %s have this rail on %s",
				ibpm_port_name(fabric, peer), ibpm_title_in(fabric, peer).text,
				model->alike, name_of(survey, model),
				ibpm_snapshot_node(fabric, right->leaf)->name);
	}
}

static void compare_hosts(struct survey *survey, bool by_leaves)
{
	find_patterns(survey, by_leaves);
	for (const struct host *first = survey->hosts; first < survey->hosts + survey->host_count;
	     first += first->alike) {
		const struct host *other = (by_leaves ? find_model : find_fuller)(survey, first);

		for (size_t i = 0; other && i < first->alike; i++)
			(by_leaves ? say_misplaced : say_missing)(survey, first + i, other);
	}
}

void ibpm_audit_rails(struct ibpm_audit *audit)
{
	size_t nodes = audit->fabric->node_count;
	struct survey survey = {
		.audit = audit,
		.rails = ibpm_audit_calloc(audit, nodes, sizeof(struct rail)),
		.hosts = ibpm_audit_calloc(audit, nodes, sizeof(struct host)),
		.patterns = ibpm_audit_calloc(audit, nodes, sizeof(const struct host *)),
	};

	audit->failed |= ibpm_groups_make(&survey.host_names, audit->fabric, IBPM_BY_HOST) < 0 ||
			 ibpm_groups_make(&survey.rail_names, audit->fabric, IBPM_BY_RAIL) < 0;
	if (!audit->failed) {
		list_hosts(&survey);
		compare_hosts(&survey, false);
		compare_hosts(&survey, true);
	}
	ibpm_groups_release(&survey.host_names);
	ibpm_groups_release(&survey.rail_names);
	free(survey.rails);
	free(survey.hosts);
	free((void *)survey.patterns);
}
