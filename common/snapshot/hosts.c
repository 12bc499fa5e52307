/* SPDX-License-Identifier: BSD-2-Clause */
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/snapshot/hosts.h"
#include "common/util/text.h"

/* How well a typed name fits a node. The best that any node reaches decides. */
enum fit {
	EXACT,
	BUT_FOR_DOMAIN,
	BUT_FOR_CASE,
	NO_FIT
};

/* Returns the rest of the name. */
static const char *split(const char *name, char host[IBPM_NAME_SIZE])
{
	bool is_switch = strncasecmp(name, "MF0;", 4) == 0;
	size_t length;

	name += is_switch ? 4 : 0;
	length = strcspn(name, is_switch ? ":" : " ");
	snprintf(host, IBPM_NAME_SIZE, "%.*s", (int)length, name);
	return name + length;
}

/* Not strcasecmp(), which follows the locale of whatever program has loaded us. */
static int fold(char letter)
{
	return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : (unsigned char)letter;
}

static int compare_folded(const char *a, size_t a_length, const char *b, size_t b_length)
{
	for (size_t i = 0; i < a_length && i < b_length; i++)
		if (fold(a[i]) != fold(b[i]))
			return fold(a[i]) - fold(b[i]);
	return (a_length > b_length) - (a_length < b_length);
}

/* An IP address has no domain to take off. */
static size_t short_length(const char *host)
{
	size_t length = strcspn(host, ".");

	return length > strspn(host, "0123456789") ? length : strlen(host);
}

static int compare_short(const char *a, const char *b)
{
	return compare_folded(a, short_length(a), b, short_length(b));
}

/* For hosts of one short name: "g1", "g1.lab" and "g1.lab.org" agree, and "g1.test" with "g1". */
static bool domains_agree(const char *a, const char *b)
{
	size_t length = IBPM_MIN(strlen(a), strlen(b));

	return compare_folded(a, length, b, length) == 0 &&
	       (a[length] == '.' || b[length] == '.' || a[length] == b[length]);
}

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " ");
}

/* Ignores case, and how many spaces there are between words. */
static bool has_same_words(const char *a, const char *b)
{
	for (a = skip_spaces(a), b = skip_spaces(b); *a && fold(*a) == fold(*b);) {
		b = *a == ' ' ? skip_spaces(b) : b + 1;
		a = *a == ' ' ? skip_spaces(a) : a + 1;
	}
	return !*skip_spaces(a) && !*skip_spaces(b);
}

bool ibpm_names_its_host(const struct ibpm_node *node)
{
	char host[IBPM_NAME_SIZE];

	split(node->name, host);
	return *host && !strpbrk(host, ",[]") && !strstr(node->name, "Mellanox Technologies") &&
	       compare_short(host, "localhost") != 0;
}

void ibpm_host_of(const struct ibpm_node *node, char host[IBPM_NAME_SIZE])
{
	if (ibpm_names_its_host(node))
		split(node->name, host);
	else
		snprintf(host, IBPM_NAME_SIZE, IBPM_GUID, node->guid);
}

/* An old naming script gives all of a host's HCAs its bare name. Other twins are strangers. */
static bool is_a_strangers_twin(const struct ibpm_named_node *named)
{
	return named->twin && (named->node->type != IBPM_NODE_HCA || *skip_spaces(named->rest) ||
			       !ibpm_names_its_host(named->node));
}

static int by_name(const void *left, const void *right)
{
	const struct ibpm_named_node *a = left, *b = right;
	int order = compare_short(a->host, b->host);

	if (!order)
		order = strcmp(a->rest, b->rest);
	if (!order)
		order = strcmp(a->node->name, b->node->name);
	return order ? order : (a->node->guid > b->node->guid) - (a->node->guid < b->node->guid);
}

/* Whether both have the same name, or just their host's with and without its domain. */
static bool are_twins(const struct ibpm_named_node *a, const struct ibpm_named_node *b)
{
	return strcmp(a->node->name, b->node->name) == 0 ||
	       (!*a->rest && !*b->rest && a->node->type == IBPM_NODE_HCA &&
		b->node->type == IBPM_NODE_HCA && domains_agree(a->host, b->host) &&
		strncmp(a->host, b->host, short_length(a->host)) == 0);
}

/*
 * A host that got its full name while it booted has some HCAs with it, and some without. Two that
 * claim the same rail, or different domains, are in different hosts.
 */
static void judge_namesakes(struct ibpm_named_node *first, const struct ibpm_named_node *end)
{
	struct ibpm_named_node *last_present = NULL;
	const char *longest = first->host;
	bool agree = true;

	for (struct ibpm_named_node *at = first; at < end; at++) {
		agree = agree && domains_agree(at->host, longest) &&
			(at->node->type == first->node->type ||
			 strncmp(at->host, longest, short_length(longest)) == 0);
		if (strlen(at->host) > strlen(longest))
			longest = at->host;
		if (!at->node->present)
			continue;
		if (last_present && are_twins(last_present, at)) {
			last_present->twin += !last_present->twin;
			at->twin = last_present->twin + 1;
		} else if (last_present && strcmp(last_present->rest, at->rest) == 0) {
			agree = false;
		}
		last_present = at;
	}
	for (; agree && first < end; first++)
		first->full_host = longest;
}

int ibpm_hosts_index(struct ibpm_hosts *hosts, const struct ibpm_snapshot *snapshot)
{
	struct ibpm_named_node *nodes = calloc((size_t)snapshot->node_count + 1, sizeof(*nodes));
	uint32_t count = nodes ? snapshot->node_count : 0;

	*hosts = (struct ibpm_hosts){ nodes, count };
	if (!nodes)
		return -1;
	for (uint32_t i = 0; i < count; i++) {
		nodes[i].node = ibpm_snapshot_node(snapshot, i);
		nodes[i].rest = split(nodes[i].node->name, nodes[i].host);
	}
	qsort(nodes, count, sizeof(*nodes), by_name);
	for (uint32_t first = 0, end = 0; first < count; first = end) {
		while (end < count && compare_short(nodes[first].host, nodes[end].host) == 0)
			end++;
		judge_namesakes(nodes + first, nodes + end);
	}
	return 0;
}

struct typed {
	const char *text, *rest;
	char host[IBPM_NAME_SIZE];
	bool is_host; /* and not a node's whole name */
};

static enum fit fit_of(const struct typed *typed, const struct ibpm_named_node *named)
{
	if (strcmp(typed->text, typed->is_host ? named->host : named->node->name) == 0)
		return EXACT;
	if (!domains_agree(typed->host, named->host) ||
	    (!typed->is_host && !has_same_words(typed->rest, named->rest)))
		return NO_FIT;
	return strncmp(typed->host, named->host, short_length(named->host)) == 0 ? BUT_FOR_DOMAIN
										 : BUT_FOR_CASE;
}

/* The first node whose short name is not before that of `host`; with `after`, the first past it. */
static const struct ibpm_named_node *search(const struct ibpm_hosts *hosts, const char *host,
					    bool after)
{
	uint32_t low = 0;

	for (uint32_t high = hosts->count; low < high;) {
		uint32_t middle = low + (high - low) / 2;

		if (compare_short(hosts->nodes[middle].host, host) < (int)after)
			low = middle + 1;
		else
			high = middle;
	}
	return hosts->nodes + low;
}

int ibpm_hosts_find(const struct ibpm_hosts *hosts, const char *text,
		    void (*take)(void *context, const struct ibpm_node *node), void *context)
{
	const struct ibpm_named_node *first, *end, *present = NULL;
	struct typed typed = { .text = text };
	bool is_ambiguous = false;
	enum fit best = NO_FIT;
	int count = 0;

	typed.rest = split(text, typed.host);
	typed.is_host = strcmp(typed.host, text) == 0;
	first = search(hosts, typed.host, false);
	end = search(hosts, typed.host, true);
	for (const struct ibpm_named_node *at = first; at < end; at++)
		best = IBPM_MIN(best, fit_of(&typed, at));
	for (const struct ibpm_named_node *at = first; best != NO_FIT && at < end; at++) {
		if (fit_of(&typed, at) != best && !(typed.is_host && at->full_host))
			continue;
		take(context, at->node);
		count++;
		if (!at->node->present)
			continue;
		is_ambiguous |= is_a_strangers_twin(at) ||
				(present && !at->full_host && strcmp(present->host, at->host) != 0);
		present = at;
	}
	return is_ambiguous ? -1 : count;
}

int ibpm_hosts_match(const struct ibpm_hosts *hosts, const char *pattern,
		     void (*take)(void *context, const struct ibpm_node *node), void *context)
{
	int count = 0;

	for (const struct ibpm_named_node *at = hosts->nodes; at < hosts->nodes + hosts->count;
	     at++) {
		char short_host[IBPM_NAME_SIZE];
		size_t length = short_length(at->host);

		memcpy(short_host, at->host, length);
		short_host[length] = '\0';
		/* "*1" is meant for hosts, and must not take every "HCA-1". */
		if (strpbrk(pattern, " ;")
			    ? fnmatch(pattern, at->node->name, FNM_CASEFOLD) != 0
			    : fnmatch(pattern, short_host, FNM_CASEFOLD) != 0 &&
				      (!strchr(pattern, '.') ||
				       fnmatch(pattern, at->host, FNM_CASEFOLD) != 0))
			continue;
		take(context, at->node);
		count++;
	}
	return count;
}

void ibpm_short_host(const struct ibpm_named_node *named, char host[IBPM_NAME_SIZE])
{
	if (!ibpm_names_its_host(named->node) || is_a_strangers_twin(named))
		snprintf(host, IBPM_NAME_SIZE, IBPM_GUID, named->node->guid);
	else if (named->full_host)
		snprintf(host, IBPM_NAME_SIZE, "%.*s", (int)short_length(named->full_host),
			 named->full_host);
	else
		snprintf(host, IBPM_NAME_SIZE, "%s", named->host);
}

void ibpm_group_host(const struct ibpm_named_node *named, char host[IBPM_NAME_SIZE])
{
	if (named->node->type == IBPM_NODE_HCA)
		ibpm_short_host(named, host);
	else
		snprintf(host, IBPM_NAME_SIZE, "%s", named->node->name);
}

void ibpm_rail_of(const struct ibpm_named_node *named, char rail[IBPM_NAME_SIZE])
{
	*rail = '\0';
	if (named->node->type != IBPM_NODE_HCA || !ibpm_names_its_host(named->node))
		return;
	snprintf(rail, IBPM_NAME_SIZE, "%s", skip_spaces(named->rest));
	if (!*ibpm_text_trim(rail))
		snprintf(rail, IBPM_NAME_SIZE, "#%u", IBPM_MAX(named->twin, 1));
}
