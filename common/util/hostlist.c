/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/util/hostlist.h"

#define MAX_DIGITS 9

struct expansion {
	void (*take)(void *context, const char *name); /* NULL while only checking */
	void *context;
	unsigned count;
	const char *fault;
	char name[256];
};

static const char *read_number(const char *text, unsigned long *value, int *digits)
{
	*digits = (int)strspn(text, "0123456789");
	*value = strtoul(text, NULL, 10);
	return *digits && *digits <= MAX_DIGITS ? text + *digits : NULL;
}

static void expand(struct expansion *expansion, size_t used, const char *text, const char *end);

/* NOLINTNEXTLINE(misc-no-recursion): each level lengthens the name, which is bounded */
static void expand_ranges(struct expansion *expansion, size_t used, const char *text,
			  const char *end)
{
	const char *close = memchr(text, ']', (size_t)(end - text));

	while (close && text <= close && !expansion->fault) {
		unsigned long first, last;
		int width, ignored;

		text = read_number(text, &first, &width);
		last = first;
		if (text && *text == '-')
			text = read_number(text + 1, &last, &ignored);
		if (!text || last < first || (*text != ',' && *text != ']'))
			break;
		for (; first <= last && !expansion->fault; first++)
			expand(expansion,
			       used + (size_t)sprintf(expansion->name + used, "%0*lu", width,
						      first),
			       close + 1, end);
		if (text++ == close)
			return;
	}
	if (!expansion->fault)
		expansion->fault = "brackets must hold rising ranges, as in n[01-16,20]";
}

/* NOLINTNEXTLINE(misc-no-recursion): as above */
static void expand(struct expansion *expansion, size_t used, const char *text, const char *end)
{
	const char *open = memchr(text, '[', (size_t)(end - text));
	size_t length = (size_t)((open ? open : end) - text);

	if (used + length + MAX_DIGITS >= sizeof(expansion->name)) {
		expansion->fault = "a name is too long";
		return;
	}
	memcpy(expansion->name + used, text, length);
	expansion->name[used + length] = '\0';
	if (open)
		expand_ranges(expansion, used + length, open + 1, end);
	else if (++expansion->count > IBPM_MAX_HOSTS)
		expansion->fault = "a host list may have up to 100,000 names";
	else if (expansion->take)
		expansion->take(expansion->context, expansion->name);
}

static void expand_items(struct expansion *expansion, const char *list)
{
	bool in_brackets = false;

	for (const char *at = list; !expansion->fault; at++) {
		in_brackets = *at == '[' || (in_brackets && *at != ']');
		if (*at && (*at != ',' || in_brackets))
			continue;
		if (at > list)
			expand(expansion, 0, list, at);
		if (!*at)
			break;
		list = at + 1;
	}
}

int ibpm_hostlist_expand(const char *list, void (*take)(void *context, const char *name),
			 void *context, struct ibpm_error *error)
{
	struct expansion check = { 0 }, real = { .take = take, .context = context };

	expand_items(&check, list);
	if (check.fault || !check.count)
		return ibpm_fail(error, "\"%.100s\": %s", list,
				 check.fault ? check.fault : "no name");
	expand_items(&real, list);
	return 0;
}
