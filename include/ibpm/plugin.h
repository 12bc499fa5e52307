/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The event-db plugin interface; ibpm-plugin(7) is its manual.
 *
 * A plugin exports one `const struct ibpm_plugin ibpm_plugin`. All its callbacks run on one thread
 * of its own, inside the subnet manager or in a child process, and each may be NULL.
 */
#ifndef IBPM_PLUGIN_H
#define IBPM_PLUGIN_H

#include <stdarg.h>
#include <stdio.h>

#include <ibpm/events.h>
#include <ibpm/snapshot.h>
#include <ibpm/table.h>

/* Structs grow at their end without a new version; this changes only if that cannot be done. */
#define IBPM_PLUGIN_VERSION 1
#define IBPM_EXPORT __attribute__((visibility("default")))

/*
 * The services that the manager offers a plugin. This struct and the options' values are valid
 * until close returns. Any thread may call all but `answer`.
 */
struct ibpm_host {
	uint32_t size;
	uint32_t version;

	/*
	 * The value of "state_dir", "run_dir", "user" or one of the plugin's own "NAME.key"; NULL
	 * if it is not set. A plugin is restarted when a reload changes any of these.
	 */
	const char *(*option)(const struct ibpm_host *host, const char *key);
	void (*log)(const struct ibpm_host *host, enum ibpm_severity severity, const char *text);
	/* Copies an event to every subscriber, the sender included. -1 if it is malformed. */
	int (*post)(const struct ibpm_host *host, const struct ibpm_event *event);
	/* What is wrong now, or NULL once nothing is. Shown in `ibpm status`, logged on change. */
	void (*set_fault)(const struct ibpm_host *host, const char *text);
	/* A line about the plugin for `ibpm status`. */
	void (*set_detail)(const struct ibpm_host *host, const char *text);
	/* Within `command` only: adds to its answer. -1 once the answer is too long. */
	int (*answer)(const struct ibpm_host *host, const char *text, size_t length);

	/* An older manager lacks what follows: ask IBPM_HOST_HAS() first. */

	/* With IBPM_PLUGIN_ACKNOWLEDGES: the events up to this sequence are safely stored. */
	void (*acknowledge)(const struct ibpm_host *host, uint64_t sequence);
};

#define IBPM_HOST_HAS(host, member) ((host)->size > offsetof(struct ibpm_host, member))

struct ibpm_plugin {
	uint32_t size;
	uint32_t version;
	uint64_t events; /* IBPM_BIT() of each type wanted; IBPM_EVENT_SWEEP brings snapshots */
	/* NULL-terminated: commands that change nothing, which any local user may give. */
	const char *const *read_commands;

	/* open has the manager's privileges; start may have fewer. To fail: set_fault, then -1. */
	int (*open)(const struct ibpm_host *host, void **context);
	int (*start)(void *context);
	/* The snapshot stays valid until the next call of `snapshot`, or of `close`, returns. */
	void (*snapshot)(void *context, const struct ibpm_snapshot *snapshot);
	void (*event)(void *context, const struct ibpm_event *event);
	/* After each batch of events and snapshot, and at least once a second. */
	void (*flush)(void *context);
	/* `ibpm db NAME WORD...`; count is at least 1. With -1, the answer is the error message. */
	int (*command)(void *context, int count, const char *const *words);
	/* Called if open succeeded. */
	void (*close)(void *context);

	uint64_t flags;

	/* NULL-terminated: the names of the state tables wanted, or "*" for all. */
	const char *const *tables;
	/* Gets each wanted table at the start and when it changes; valid only in the call. */
	void (*table)(void *context, const struct ibpm_state_table *table);
};

/* The plugin runs only in a child process, which gives up root between open and start. */
#define IBPM_PLUGIN_FACES_NETWORK 1
/*
 * The plugin also gets a snapshot as soon as the topology changes. That snapshot has the last
 * sweep's number.
 */
#define IBPM_PLUGIN_WANTS_TOPOLOGY 2
/* The plugin's events stay queued until it calls `acknowledge`, not just until `flush` returns. */
#define IBPM_PLUGIN_ACKNOWLEDGES 4
/* The most events that a plugin is handed before it has flushed or acknowledged them. */
#define IBPM_EVENT_BATCH 2048

#define IBPM_PLUGIN_HEADER .size = sizeof(struct ibpm_plugin), .version = IBPM_PLUGIN_VERSION

/* host->answer with a format, for pieces shorter than 1024 bytes. */
__attribute__((format(printf, 2, 3))) static inline int ibpm_answer(const struct ibpm_host *host,
								    const char *format, ...)
{
	char text[1024];
	va_list arguments;
	int length;

	va_start(arguments, format);
	length = vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (length < 0 || (size_t)length >= sizeof(text))
		return -1;
	return host->answer(host, text, (size_t)length);
}

#endif
