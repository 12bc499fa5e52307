/* SPDX-License-Identifier: BSD-2-Clause */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/snapshot/address.h"
#include "common/util/units.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"
/* ibnetdiscover prints a port's GUID without its leading zeros. No vendor's has more than five. */
#define SHORTEST_BARE_GUID 11

static const char *after(const char *text, const char *prefix)
{
	return strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static uint64_t parse_hex(const char *digits, size_t least)
{
	size_t length = digits ? strspn(digits, HEX_DIGITS) : 0;

	return length >= least && length <= 16 && !digits[length] ? strtoull(digits, NULL, 16) : 0;
}

/* The last 8 bytes of that many groups of hex digits, with colons between them. */
static uint64_t parse_groups(const char *text, size_t groups, size_t digits)
{
	uint64_t value = 0;

	for (size_t i = 1; i <= groups; i++, text += digits + 1) {
		if (strspn(text, HEX_DIGITS) != digits || text[digits] != (i < groups ? ':' : '\0'))
			return 0;
		value = value << 4 * digits | strtoull(text, NULL, 16);
	}
	return value;
}

static uint64_t parse_gid(const char *text)
{
	struct in6_addr gid;
	uint64_t guid = 0;

	if (inet_pton(AF_INET6, text, &gid) == 1)
		for (size_t i = 8; i < 16; i++)
			guid = guid << 8 | gid.s6_addr[i];
	return guid;
}

static uint64_t parse_guid(const char *text)
{
	const char *node_id = *text && strchr("HSR", *text) ? after(text + 1, "-") : NULL;
	const uint64_t readings[] = {
		parse_hex(after(text, "0x"), 1),
		parse_hex(text, 16),
		parse_hex(node_id, 16),	  /* ibnetdiscover's H-0002c9030001abcd */
		parse_groups(text, 4, 4), /* sysfs */
		parse_groups(text, 8, 2),
		parse_groups(text, 20, 2), /* an IPoIB interface's address */
		parse_gid(text),
	};

	for (size_t i = 0; i < IBPM_COUNT(readings); i++)
		if (readings[i])
			return readings[i];
	return 0;
}

static uint16_t parse_lid(const char *text)
{
	uint64_t lid =
		after(text, "0x") ? parse_hex(text + 2, 1) : (uint64_t)ibpm_parse_count(text);

	return ibpm_lid_is_unicast(lid) ? (uint16_t)lid : 0;
}

struct ibpm_typed_address ibpm_parse_address(const char *text)
{
	const char *lid = after(text, "lid");
	size_t length = strlen(text);
	char inner[64];
	uint64_t guid;

	if (lid && strspn(lid, ":= "))
		return (struct ibpm_typed_address){ .lid = parse_lid(lid + strspn(lid, ":= ")) };
	/* ibnetdiscover puts a port's GUID in parentheses, and ibtracert in braces. */
	if (length > 2 && ((*text == '(' && text[length - 1] == ')') ||
			   (*text == '{' && text[length - 1] == '}'))) {
		snprintf(inner, sizeof(inner), "%.*s", (int)length - 2, text + 1);
		text = inner;
	}
	guid = parse_guid(text);
	if (guid)
		return (struct ibpm_typed_address){ guid, after(text, "0x") ? parse_lid(text) : 0,
						    false };
	return (struct ibpm_typed_address){ parse_hex(text, SHORTEST_BARE_GUID), parse_lid(text),
					    true };
}
