/* SPDX-License-Identifier: BSD-2-Clause */
#include <arpa/inet.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/config/option_table.h"
#include "common/config/plugin_list.h"
#include "common/util/text.h"
#include "common/util/units.h"

static bool in_range(const struct ibpm_key *key, int64_t number, char *to)
{
	snprintf(to, IBPM_VALUE_SIZE, "%" PRId64, number);
	return number >= key->least && number <= key->most;
}

#define NORMALISER(name)                                                                        \
	static bool name(__attribute__((unused)) const struct ibpm_key *key, const char *value, \
			 __attribute__((unused)) uint64_t port_guid, char *to)

NORMALISER(as_count)
{
	return in_range(key, ibpm_parse_count(value), to);
}

NORMALISER(as_duration)
{
	return in_range(key, ibpm_parse_duration(value), to);
}

NORMALISER(as_size)
{
	return in_range(key, ibpm_parse_size(value), to);
}

/* As OpenSM reads its m_key, so that a value can be copied from there. */
NORMALISER(as_secret_key)
{
	char *end;
	uint64_t number;

	errno = 0;
	number = strtoull(value, &end, 0);
	snprintf(to, IBPM_VALUE_SIZE, "%" PRIu64, number);
	return *value >= '0' && *value <= '9' && !*end && !errno;
}

static bool one_of(const char *const *words, size_t count, const char *value, size_t *index)
{
	for (*index = 0; *index < count; (*index)++)
		if (strcasecmp(words[*index], value) == 0)
			return true;
	return false;
}

NORMALISER(as_switch)
{
	static const char *const words[] = { "off", "on", "false", "true", "no", "yes", "0", "1" };
	size_t index;

	return one_of(words, IBPM_COUNT(words), value, &index) &&
	       snprintf(to, IBPM_VALUE_SIZE, "%s", words[index % 2]) > 0;
}

/* The key's `allowed` lists the words, as in "info, warning or critical". */
NORMALISER(as_word)
{
	for (const char *at = key->allowed; *at; at += strspn(at, ", ")) {
		int length = (int)strcspn(at, ", ");

		snprintf(to, IBPM_VALUE_SIZE, "%.*s", length, at);
		if (strcmp(to, "or") != 0 && strcasecmp(to, value) == 0)
			return true;
		at += length;
	}
	return false;
}

NORMALISER(as_name)
{
	ibpm_text_clean(to, (size_t)key->most + 1, value, IBPM_VALUE_SIZE);
	return *value && strcmp(to, value) == 0;
}

NORMALISER(as_path)
{
	size_t length;

	*to = '\0';
	for (const char *at = value; *at; at++) {
		if (at[0] == '%' && at[1] == 'g') {
			ibpm_text_append(to, IBPM_VALUE_SIZE, IBPM_GUID, port_guid);
			at++;
		} else {
			ibpm_text_append(to, IBPM_VALUE_SIZE, "%c", *at);
		}
	}
	length = strlen(to);
	if (length + 1 >= IBPM_VALUE_SIZE)
		return false;
	while (length > 1 && to[length - 1] == '/')
		to[--length] = '\0';
	return *to == '/';
}

/* A Unix socket's path has room for 107 bytes. */
NORMALISER(as_agentx_address)
{
	const char *port = strrchr(value, ':');
	int64_t number;

	if (strncmp(value, "tcp:", 4) != 0)
		return as_path(key, value, port_guid, to) && strlen(to) <= 107;
	number = ibpm_parse_count(port + 1);
	return port > value + 4 && number >= 1 && number <= UINT16_MAX &&
	       snprintf(to, IBPM_VALUE_SIZE, "%s", value) < IBPM_VALUE_SIZE;
}

/* SNMP packs the first two numbers into one, and net-snmp's AgentX garbles any from 2^31. */
NORMALISER(as_oid)
{
	const char *at = value + (*value == '.');
	int64_t count = 0;

	*to = '\0';
	do {
		uint64_t most = count == 0 ? 2 : count == 1 ? 39 : INT32_MAX, arc;
		char *end;

		if (*at < '0' || *at > '9')
			return false;
		arc = strtoull(at, &end, 10);
		if (arc > most || (*end && *end != '.') || ++count > key->most)
			return false;
		ibpm_text_append(to, IBPM_VALUE_SIZE, "%s%" PRIu64, *to ? "." : "", arc);
		at = end;
	} while (*at++);
	return count >= key->least;
}

NORMALISER(as_listen_address)
{
	const char *colon = strrchr(value, ':');
	int length = colon ? (int)(colon - value) : 0;
	int is_ipv6 = length > 2 && value[0] == '[' && colon[-1] == ']';
	int64_t port = colon ? ibpm_parse_count(colon + 1) : -1;
	struct in6_addr address;

	snprintf(to, IBPM_VALUE_SIZE, "%.*s", length - 2 * is_ipv6, value + is_ipv6);
	if (port < 1 || port > UINT16_MAX ||
	    inet_pton(is_ipv6 ? AF_INET6 : AF_INET, to, &address) != 1)
		return false;
	return snprintf(to, IBPM_VALUE_SIZE, "%.*s:%" PRId64, length, value, port) > 0;
}

static bool is_plugin_name(const char *name)
{
	static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				      "0123456789_-";

	return *name && strlen(name) <= 48 && name[strspn(name, letters)] == '\0';
}

NORMALISER(as_plugins)
{
	struct ibpm_list_item item;
	unsigned count = 0;

	*to = '\0';
	if (strcasecmp(value, "none") == 0)
		return true;
	while (ibpm_list_next(&value, &item)) {
		if (!is_plugin_name(item.text[0] == '/' ? item.name : item.text) ||
		    ibpm_list_has(to, item.name) || ++count > IBPM_MAX_PLUGINS)
			return false;
		ibpm_text_append(to, IBPM_VALUE_SIZE, "%s%s", *to ? "," : "", item.text);
	}
	return count > 0;
}

/* A plus before a name keeps the usual list. */
NORMALISER(as_isolated)
{
	char list[2 * IBPM_VALUE_SIZE] = IBPM_USUALLY_ISOLATED;
	struct ibpm_list_item item;

	if (*value != '+' && !strstr(value, ",+"))
		return as_plugins(key, value, port_guid, to);
	while (ibpm_list_next(&value, &item)) {
		const char *name = item.text + (item.text[0] == '+');

		if (!*name)
			return false;
		if (!ibpm_list_has(IBPM_USUALLY_ISOLATED, name))
			ibpm_text_append(list, sizeof(list), ",%s", name);
	}
	return as_plugins(key, list, port_guid, to);
}

#define A_PATH "an absolute path of up to 1000 bytes", 0, 0
#define ON_OR_OFF "on or off", 0, 0
#define AN_AGE "1m to 3650d", 60000 * IBPM_MS, 3650 * IBPM_DAY
#define PLUGIN_LIST "none, or up to 16 different plugin names or absolute paths, with commas", 0, 0

const struct ibpm_key ibpm_keys[] = {
	{ "config", NULL, as_path, A_PATH },
	{ "interval", "10s", as_duration, "100ms to 1d", 100 * IBPM_MS, IBPM_DAY },
	{ "plugins", "qmap,sqlite", as_plugins, PLUGIN_LIST },
	{ "run_dir", IBPM_DEFAULT_RUN_DIR, as_path, A_PATH },
	{ "state_dir", "/var/lib/ibpm", as_path, A_PATH },
	{ "clear", "auto", as_word, "auto or never", 0, 0 },
	/* The port's 512 receive buffers are shared with the subnet administrator. */
	{ "max_outstanding", "64", as_count, "1 to 256", 1, IBPM_MAX_OUTSTANDING },
	{ "max_per_node", "2", as_count, "1 to 64", 1, 64 },
	/* Stopping waits for the MADs in flight. */
	{ "timeout", "200ms", as_duration, "1ms to 2s", IBPM_MS, IBPM_MAX_TIMEOUT_NS },
	{ "retries", "1", as_count, "0 to 10", 0, 10 },
	{ "max_reply_time", "1s", as_duration, "1ms to 2s", IBPM_MS, IBPM_MAX_TIMEOUT_NS },
	/* VL15 has no flow control. OpenSM itself keeps 4 in flight. */
	{ "max_smps", "2", as_count, "1 to 4", 1, 4 },
	{ "m_key", NULL, as_secret_key, "a number of up to 64 bits, such as 0x1234", 0, 0 },
	{ "poll_budget", "2000", as_count, "0 to 100000", 0, 100000 },
	{ "switch_sums", "on", as_switch, ON_OR_OFF },
	{ "switch_port0", "off", as_switch, ON_OR_OFF },
	{ "ignore_hcas", "off", as_switch, ON_OR_OFF },
	{ "redirect", "on", as_switch, ON_OR_OFF },
	{ "routes", "auto", as_word, "auto, on or off", 0, 0 },
	{ "diagnostics", "off", as_switch, ON_OR_OFF },
	{ "diagnostics.interval", "15m", as_duration, "1s to 1d", IBPM_SECOND, IBPM_DAY },
	{ "fabric", NULL, as_name, "a name of up to 127 bytes", 0, 127 },
	{ "console", "on", as_switch, ON_OR_OFF },
	{ "isolate", IBPM_USUALLY_ISOLATED, as_isolated, PLUGIN_LIST },
	{ "user", NULL, as_name, "a user's name", 0, 64 },
	{ "node_name_map", NULL, as_path, A_PATH },
	{ "switch_models", NULL, as_path, A_PATH },
	{ "groups", NULL, as_path, A_PATH },
	{ "scope", "fabric", as_word, "fabric or local", 0, 0 },
	{ "discover_interval", "10m", as_duration, "1s to 1d", IBPM_SECOND, IBPM_DAY },
	{ "baseline", NULL, as_path, A_PATH },
	{ "shared_dir", NULL, as_path, A_PATH },
	{ "alerts.settle", "3s", as_duration, "10ms to 10m", 10 * IBPM_MS, 10 * IBPM_MINUTE },
	{ "alerts.quiet", "10m", as_duration, "100ms to 7d", 100 * IBPM_MS, 7 * IBPM_DAY },
	{ "alerts.thresholds", NULL, as_path, A_PATH },
	{ "alerts.window", "15m", as_duration, "1s to 7d", IBPM_SECOND, 7 * IBPM_DAY },
	{ "alerts.wait_percent", "10", as_count, "0 to 100", 0, 100 },
	{ "notify.exec", NULL, as_path, A_PATH },
	{ "notify.syslog", "off", as_switch, ON_OR_OFF },
	{ "notify.severity", "warning", as_word, "info, warning or critical", 0, 0 },
	{ "notify.timeout", "30s", as_duration, "100ms to 1h", 100 * IBPM_MS, IBPM_HOUR },
	{ "notify.retries", "10", as_count, "0 to 1000", 0, 1000 },
	{ "windows.expire", "7d", as_duration, "1s to 1y", IBPM_SECOND, 365 * IBPM_DAY },
	{ "windows.trusted_user", NULL, as_name, "a user's name or number", 0, 64 },
	{ "snmp.agentx", NULL, as_agentx_address,
	  "an absolute path of up to 107 bytes, or tcp:HOST:PORT", 0, 0 },
	{ "snmp.root", "1.3.6.1.4.1.8072.9999.9999.9315", as_oid,
	  "an OID of 3 to 64 numbers below 2^31, with dots", 3, 64 },
	{ "snmp.notifications", "60", as_count, "0 to 1000", 0, 1000 },
	{ "sqlite.path", NULL, as_path, A_PATH },
	{ "sqlite.max_size", "10G", as_size, "1M to 100T", INT64_C(1) << 20, INT64_C(100) << 40 },
	{ "sqlite.keep_sweeps", "6h", as_duration, AN_AGE },
	{ "sqlite.keep_minutes", "7d", as_duration, AN_AGE },
	{ "sqlite.keep_hours", "365d", as_duration, AN_AGE },
	{ "prometheus.listen", "127.0.0.1:9315", as_listen_address,
	  "IPV4:PORT or [IPV6]:PORT, in numbers", 0, 0 },
	{ "prometheus.max_connections", "16", as_count, "1 to 256", 1, 256 },
	{ "prometheus.idle_timeout", "30s", as_duration, "1s to 1h", IBPM_SECOND, IBPM_HOUR },
	{ NULL, NULL, NULL, NULL, 0, 0 },
};

const struct ibpm_key *ibpm_key_find(const char *name)
{
	for (const struct ibpm_key *key = ibpm_keys; key->name; key++)
		if (strcasecmp(key->name, name) == 0)
			return key;
	return NULL;
}

const char *ibpm_option_shown(const char *key, const char *typed)
{
	return strcasestr(key, "m_key") || strcasestr(key, "mkey") || strcasestr(key, "m-key")
		       ? "(hidden)"
		       : typed;
}

struct step {
	const char *unit;
	int64_t factor;
};

/* Prints the number in the largest unit that keeps it exact. */
static void show_in_steps(int64_t number, const struct step *steps, char *to)
{
	while (steps[1].unit && number % steps->factor)
		steps++;
	snprintf(to, IBPM_VALUE_SIZE, "%" PRId64 "%s", number / steps->factor, steps->unit);
}

void ibpm_option_show(const char *name, const char *value, char *to)
{
	static const struct step times[] = { { "d", IBPM_DAY },	   { "h", IBPM_HOUR },
					     { "m", IBPM_MINUTE }, { "s", IBPM_SECOND },
					     { "ms", IBPM_MS },	   { NULL, 0 } };
	static const struct step sizes[] = {
		{ "G", 1 << 30 }, { "M", 1 << 20 }, { "K", 1 << 10 }, { "", 1 }, { NULL, 0 }
	};
	const struct ibpm_key *key = ibpm_keys;

	while (key->name && strcmp(key->name, name) != 0)
		key++;
	if (key->normalise == as_duration || key->normalise == as_size)
		show_in_steps(ibpm_parse_count(value), key->normalise == as_size ? sizes : times,
			      to);
	else if (key->normalise == as_secret_key)
		snprintf(to, IBPM_VALUE_SIZE, "(hidden)");
	else
		snprintf(to, IBPM_VALUE_SIZE, "%s",
			 (key->normalise == as_plugins || key->normalise == as_isolated) && !*value
				 ? "none"
				 : value);
}
