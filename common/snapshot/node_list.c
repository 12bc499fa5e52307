/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/config/groups.h"
#include "common/snapshot/node_list.h"
#include "common/util/hostlist.h"
#include "common/util/text.h"

#define DIGITS "0123456789"
#define SPACES " \t"
#define MAX_PORT_DIGITS 3 /* a part of a GUID has four */
#define MAX_GROUP_DEPTH 8
#define LIST_SIZE 512

struct walk {
	const struct ibpm_node_taker *taker;
	struct ibpm_error *error;
	unsigned names;
	unsigned tries; /* of names with a space */
	/* "leaf01:" after "leaf01:1,", where a number is a further port. Otherwise empty. */
	char node[256];
	struct ibpm_node_groups groups;
	unsigned depth;
	bool has_taken; /* any name of the item at hand */
};

static void walk_text(struct walk *walk, const char *text);

static bool failed(const struct walk *walk)
{
	return walk->error->text[0];
}

static bool take(const struct walk *walk, const char *name)
{
	return failed(walk) || walk->taker->take(walk->taker->context, name);
}

/* NOLINTBEGIN(misc-no-recursion): groups may name groups, up to MAX_GROUP_DEPTH */

static void walk_group(struct walk *walk, const char *name)
{
	const struct ibpm_node_group *lines;
	unsigned names = walk->names;
	size_t count;

	if (!walk->groups.lines.text &&
	    ibpm_node_groups_read_sites(&walk->groups, walk->error) < 0) {
		ibpm_fail_because(walk->error, "@%.64s", name);
		return;
	}
	lines = ibpm_node_groups_find(&walk->groups, name, &count);
	if (!lines) {
		ibpm_fail(walk->error, "there is no group @%.64s; the file has:", name);
		if (!walk->groups.count)
			ibpm_text_append(walk->error->text, sizeof(walk->error->text), " none");
		for (size_t i = 0; i < walk->groups.count; i++)
			ibpm_text_append(walk->error->text, sizeof(walk->error->text), " %s",
					 walk->groups.items[i].name);
		return;
	}
	if (++walk->depth > MAX_GROUP_DEPTH)
		ibpm_fail(walk->error, "the group @%.64s is within itself, or over %d groups deep",
			  name, MAX_GROUP_DEPTH);
	for (size_t i = 0; i < count && !failed(walk); i++) {
		walk->node[0] = '\0';
		walk_text(walk, lines[i].nodes);
	}
	walk->depth--;
	walk->node[0] = '\0';
	if (walk->names == names && !failed(walk))
		ibpm_fail(walk->error, "the group @%.64s is empty", name);
}

static bool count_name(struct walk *walk)
{
	if (++walk->names > IBPM_MAX_HOSTS && !failed(walk))
		ibpm_fail(walk->error, "host lists may have up to 100,000 names in all");
	return !failed(walk);
}

static void walk_name(void *context, const char *name)
{
	struct walk *walk = context;

	if (!count_name(walk) || take(walk, name))
		return;
	if (*name == '@')
		walk_group(walk, name + 1);
	else
		walk->taker->miss(walk->taker->context, name);
}

/* Whether the text is a port's number, a range of them, or a label. */
static bool is_port(const char *text)
{
	size_t length = strspn(text, DIGITS);

	if (length && text[length] && strchr("-/", text[length])) {
		text += length + 1;
		length = strspn(text, DIGITS);
	}
	return length && length <= MAX_PORT_DIGITS && !text[length];
}

static bool is_numbers(const char *text)
{
	return !text[strspn(text, DIGITS "[],-")];
}

/* "lid:5" is a node, and "lid:5:1" its port. NULL if the item has no port. */
static const char *port_of(const char *item)
{
	const char *colon = strrchr(item, ':');

	if (!colon || (colon == item + strlen("lid") && strncasecmp(item, "lid", 3) == 0))
		return NULL;
	return is_port(colon + 1) || colon[1] == '[' ? colon + 1 : NULL;
}

static void note_taken(void *context, const char *name)
{
	struct walk *walk = context;

	if (!walk->has_taken && walk->tries++ < IBPM_MAX_HOSTS)
		walk->has_taken = take(walk, name);
}

/* Cuts `text` at the first of those characters that is not within brackets. Returns the rest. */
static char *cut_at(char *text, const char *separators)
{
	for (bool in_brackets = false; *text; text++) {
		in_brackets = *text == '[' || (in_brackets && *text != ']');
		if (!in_brackets && strchr(separators, *text)) {
			*text = '\0';
			return text + 1;
		}
	}
	return NULL;
}

/* Returns the word as a host list, which may be in `list`, and notes its node for further ports. */
static const char *as_host_list(struct walk *walk, const char *word, char list[LIST_SIZE])
{
	const char *port = walk->node[0] && is_port(word) ? word : port_of(word);

	if (walk->node[0] && *word == '[' && is_numbers(word)) {
		snprintf(list, LIST_SIZE, "%s%s", walk->node, word);
		return list;
	}
	if (port != word)
		snprintf(walk->node, sizeof(walk->node), "%.*s", port ? (int)(port - word) : 0,
			 word);
	if (!port || !is_port(port))
		return word;
	snprintf(list, LIST_SIZE, strchr(port, '-') ? "%s[%s]" : "%s%s", walk->node, port);
	return list;
}

static void walk_word(struct walk *walk, const char *word)
{
	char list[LIST_SIZE];

	ibpm_hostlist_expand(as_host_list(walk, word, list), walk_name, walk, walk->error);
}

/* "g01 HCA-9" is a rail that is missing, and not all of g01 and a host named HCA-9. */
static bool is_one_name(struct walk *walk, const char *item)
{
	const char *rest = item + strcspn(item, SPACES);
	struct ibpm_error is_no_list;
	char list[LIST_SIZE];

	rest += strspn(rest, SPACES);
	if (!*rest || (!strpbrk(rest, SPACES) &&
		       (strncasecmp(rest, "HCA-", 4) == 0 || strncasecmp(rest, "mlx", 3) == 0)))
		return true;
	walk->has_taken = false;
	if (walk->tries < IBPM_MAX_HOSTS)
		ibpm_hostlist_expand(as_host_list(&(struct walk){ 0 }, item, list), note_taken,
				     walk, &is_no_list);
	return walk->has_taken;
}

static void walk_item(struct walk *walk, char *item)
{
	if (is_one_name(walk, item)) {
		walk_word(walk, item);
		return;
	}
	for (char *rest; item && !failed(walk); item = rest) {
		rest = cut_at(item, SPACES);
		if (*item && !walk->node[0] && is_numbers(item))
			ibpm_fail(
				walk->error,
				"%.32s after or before a space could be a port or a LID; write NODE:%.32s or lid:%.32s",
				item, item, item);
		else if (*item)
			walk_word(walk, item);
		if (rest)
			walk->node[0] = '\0';
	}
}

static void walk_line(struct walk *walk, char *line)
{
	bool ends_with_comma = line[strlen(line) - 1] == ',';

	if (!(walk->node[0] && is_port(line)) && take(walk, line)) {
		walk->names++;
		line = NULL;
	}
	for (char *rest; line && !failed(walk); line = rest) {
		rest = cut_at(line, ",");
		line = ibpm_text_trim(line);
		if (*line)
			walk_item(walk, line);
	}
	if (!ends_with_comma)
		walk->node[0] = '\0';
}

static void walk_text(struct walk *walk, const char *text)
{
	char *copy = strdup(text), *rest = copy, *line;

	if (!copy)
		ibpm_fail(walk->error, "out of memory");
	while (!failed(walk) && (line = strsep(&rest, "\r\n")))
		if (line[strspn(line, SPACES)])
			walk_line(walk, line);
	free(copy);
}

/* NOLINTEND(misc-no-recursion) */

void ibpm_node_list_walk(int count, const char *const *arguments,
			 const struct ibpm_node_taker *taker, struct ibpm_error *error)
{
	struct walk walk = { .taker = taker, .error = error };

	for (int i = 0; i < count && !failed(&walk); i++) {
		unsigned names = walk.names;

		walk_text(&walk, arguments[i]);
		if (walk.names == names && !failed(&walk))
			ibpm_fail(error, "\"%.100s\": no name", arguments[i]);
	}
	ibpm_node_groups_release(&walk.groups);
}
