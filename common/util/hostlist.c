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

/* A name around its last number: "r1n", 7 and "-ib" of "r1n07-ib". */
struct numbered {
	int prefix; /* its length */
	int digits; /* 0 if the name has no number that a range can hold */
	unsigned long number;
	const char *suffix;
};

static struct numbered find_number(const char *name)
{
	size_t end = strlen(name), start;

	while (end && !strchr("0123456789", name[end - 1]))
		end--;
	for (start = end; start && strchr("0123456789", name[start - 1]);)
		start--;
	/* A GUID stays whole, so that it can be searched for. */
	if (start == end || end - start > MAX_DIGITS || strncmp(name, "0x", 2) == 0)
		return (struct numbered){ (int)strlen(name), 0, 0, "" };
	return (struct numbered){ (int)start, (int)(end - start), strtoul(name + start, NULL, 10),
				  name + end };
}

/* 0 for names that differ only in their number, and so can share a pair of brackets. */
static int compare_patterns(const char *one, const char *other)
{
	struct numbered a = find_number(one), b = find_number(other);
	int order = memcmp(one, other, (size_t)IBPM_MIN(a.prefix, b.prefix));

	if (!order)
		order = a.prefix != b.prefix ? a.prefix - b.prefix : !!a.digits - !!b.digits;
	return order ? order : strcmp(a.suffix, b.suffix);
}

static int by_pattern_then_number(const void *left, const void *right)
{
	const char *one = *(const char *const *)left, *other = *(const char *const *)right;
	struct numbered a = find_number(one), b = find_number(other);
	int order = compare_patterns(one, other);

	if (!order)
		order = a.digits - b.digits;
	return order ? order : (a.number > b.number) - (a.number < b.number);
}

static bool continues_range(const char *name, struct numbered first, unsigned long number)
{
	struct numbered next = find_number(name);

	return next.number == number &&
	       next.digits == snprintf(NULL, 0, "%0*lu", first.digits, number);
}

static void write_ranges(FILE *out, const char *const *names, size_t count)
{
	for (size_t at = 0, length; at < count; at += length) {
		struct numbered first = find_number(names[at]);

		for (length = 1; at + length < count &&
				 continues_range(names[at + length], first, first.number + length);)
			length++;
		fprintf(out, "%s%0*lu", at ? "," : "", first.digits, first.number);
		if (length > 1)
			fprintf(out, "-%0*lu", first.digits, first.number + length - 1);
	}
}

size_t ibpm_hostlist_write(FILE *out, const char **names, size_t count)
{
	size_t different = 0;

	if (count)
		qsort(names, count, sizeof(*names), by_pattern_then_number);
	for (size_t i = 0; i < count; i++)
		if (!i || strcmp(names[i], names[different - 1]) != 0)
			names[different++] = names[i];
	for (size_t at = 0, end = 0; at < different; at = end) {
		struct numbered first = find_number(names[at]);

		while (end < different && compare_patterns(names[at], names[end]) == 0)
			end++;
		fputs(at ? "," : "", out);
		if (end == at + 1) {
			fputs(names[at], out);
			continue;
		}
		fprintf(out, "%.*s[", first.prefix, names[at]);
		write_ranges(out, names + at, end - at);
		fprintf(out, "]%s", first.suffix);
	}
	return different;
}
