/* SPDX-License-Identifier: BSD-2-Clause */
#include <ctype.h>
#include <strings.h>

#include <ibpm/cable.h>

#include "common/snapshot/hosts.h"
#include "tools/analysis/host_roles.h"

/* A subnet manager and its standby. */
#define MOST_MANAGERS 2

const struct ibpm_node *ibpm_host_on_port(const struct ibpm_snapshot *fabric, uint32_t port)
{
	const struct ibpm_node *node;

	if (!ibpm_cable_has_both_ends(fabric, port))
		return NULL;
	node = ibpm_snapshot_node(fabric,
				  ibpm_port_peer(fabric, ibpm_snapshot_port(fabric, port))->node);
	return node->type == IBPM_NODE_HCA ? node : NULL;
}

static bool is_managers_word(const char *word, size_t length)
{
	static const char *const words[] = { "admin", "head",	"master", "mgmt",
					     "mgt",   "opensm", "sm",	  "ufm" };

	for (size_t i = 0; i < IBPM_COUNT(words); i++)
		if (strlen(words[i]) == length && strncasecmp(word, words[i], length) == 0)
			return true;
	return false;
}

/* The host's own name ends where its domain or its HCA's name begins. */
static bool ends_host(char character)
{
	return !character || character == '.' || character == ' ';
}

bool ibpm_has_managers_name(const struct ibpm_node *host)
{
	for (const char *word = host->name; !ends_host(*word);) {
		size_t length = 0;

		while (isalpha((unsigned char)word[length]))
			length++;
		if (is_managers_word(word, length))
			return true;
		word += IBPM_MAX(length, 1);
	}
	return false;
}

static bool differ_only_in_digits(const char *one, const char *other)
{
	bool differ = false;

	for (;; one++, other++) {
		size_t digits = strspn(one, "0123456789");
		size_t other_digits = strspn(other, "0123456789");

		differ |= digits != other_digits || strncmp(one, other, digits) != 0;
		one += digits;
		other += other_digits;
		if (ends_host(*one) && ends_host(*other))
			return differ;
		if (*one != *other)
			return false;
	}
}

static bool is_of_a_series(const struct ibpm_snapshot *fabric, const struct ibpm_node *host)
{
	if (!ibpm_names_its_host(host))
		return false;
	for (uint32_t i = 0; i < fabric->node_count; i++) {
		const struct ibpm_node *other = ibpm_snapshot_node(fabric, i);

		if (other->type == IBPM_NODE_HCA && differ_only_in_digits(host->name, other->name))
			return true;
	}
	return false;
}

bool ibpm_carries_workers(const struct ibpm_snapshot *fabric, const struct ibpm_node *node)
{
	unsigned count = 0;

	for (uint32_t i = node->first_port; i < node->first_port + node->port_count; i++) {
		const struct ibpm_node *host = ibpm_host_on_port(fabric, i);

		if (host && !ibpm_has_managers_name(host) &&
		    (++count > MOST_MANAGERS || is_of_a_series(fabric, host)))
			return true;
	}
	return false;
}
