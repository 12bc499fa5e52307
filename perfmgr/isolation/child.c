/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/protocol.h"
#include "common/util/units.h"
#include "perfmgr/isolation/child.h"
#include "perfmgr/isolation/frames.h"
#include "perfmgr/isolation/spawn.h"
#include "perfmgr/util/plugin_loader.h"
#include "perfmgr/util/throttle.h"

#define STOP_TIMEOUT_NS (3500 * IBPM_MS)
#define EXIT_NS (500 * IBPM_MS)
#define POLL_MS 100
#define MAX_NAMES 64
#define LOG_BURST 200

/* A list of strings from the child. */
struct names {
	const char *items[MAX_NAMES + 1];
	char text[1024];
};

struct ibpm_child {
	const struct ibpm_host *services;
	struct ibpm_child_settings settings;
	struct ibpm_process process;
	enum {
		ALIVE,
		GONE,
		HUNG,
		BAD_FRAME
	} health;
	int64_t last_deadline_ns;
	bool done;
	int result;
	struct ibpm_throttle log_lines;

	uint64_t events;
	bool has_commands;
	struct names read_commands;
	bool has_features;
	uint64_t flags;
	struct names tables;

	size_t output_length;
	char output[512];
	size_t received; /* of the frame and then its bytes */
	struct ibpm_frame frame;
	char bytes[IBPM_MAX_CHILD_FRAME + 1];
};

static void log_line(struct ibpm_child *child, enum ibpm_severity severity, const char *text)
{
	if (*text &&
	    ibpm_throttle_allows(&child->log_lines, ibpm_mono_ns(), IBPM_SECOND, LOG_BURST))
		child->services->log(child->services, severity, text);
}

/* Logs what the child prints, such as a crash message. False if there is no more for now. */
static bool read_output(struct ibpm_child *child)
{
	char chunk[1024];
	ssize_t got = recv(child->process.output, chunk, sizeof(chunk), MSG_DONTWAIT);

	for (ssize_t i = 0; i < got; i++) {
		if (chunk[i] != '\n')
			child->output[child->output_length++] = chunk[i];
		if (chunk[i] == '\n' || child->output_length + 1 == sizeof(child->output)) {
			child->output[child->output_length] = '\0';
			child->output_length = 0;
			log_line(child, IBPM_WARNING, child->output);
		}
	}
	if (got == 0) {
		close(child->process.output);
		child->process.output = -1;
	}
	return got > 0;
}

/* Only the first list counts, since other threads may be reading it. */
static void take_names(struct names *names, const char *bytes, size_t length)
{
	size_t count = 0;

	if (names->items[0])
		return;
	length = IBPM_MIN(length, sizeof(names->text) - 1);
	memcpy(names->text, bytes, length);
	for (const char *at = names->text; at < names->text + length && count < MAX_NAMES;
	     at += strlen(at) + 1)
		names->items[count++] = at;
}

static void take_description(struct ibpm_child *child, size_t length)
{
	if (length < sizeof(child->events))
		return;
	memcpy(&child->events, child->bytes, sizeof(child->events));
	child->has_commands = child->frame.number;
	take_names(&child->read_commands, child->bytes + sizeof(child->events),
		   length - sizeof(child->events));
}

static void take_frame(struct ibpm_child *child)
{
	const struct ibpm_host *services = child->services;
	size_t length = child->frame.length;
	struct ibpm_event event;
	uint64_t sequence;

	child->bytes[length] = '\0';
	switch (child->frame.kind) {
	case IBPM_FRAME_DONE:
		child->done = true;
		child->result = child->frame.number;
		break;
	case IBPM_FRAME_PLUGIN:
		take_description(child, length);
		break;
	case IBPM_FRAME_FEATURES:
		child->has_features = true;
		child->flags = (uint32_t)child->frame.number;
		take_names(&child->tables, child->bytes, length);
		break;
	case IBPM_FRAME_ACKNOWLEDGE:
		ibpm_record_copy(&sequence, sizeof(sequence), child->bytes, length);
		services->acknowledge(services, sequence);
		break;
	case IBPM_FRAME_LOG:
		log_line(child, IBPM_MIN((unsigned)child->frame.number, IBPM_ERROR), child->bytes);
		break;
	case IBPM_FRAME_POST:
		ibpm_record_copy(&event, sizeof(event), child->bytes, length);
		services->post(services, &event);
		break;
	case IBPM_FRAME_FAULT:
		services->set_fault(services, length ? child->bytes : NULL);
		break;
	case IBPM_FRAME_DETAIL:
		services->set_detail(services, child->bytes);
		break;
	case IBPM_FRAME_ANSWER:
		services->answer(services, child->bytes, length);
		break;
	default:
		break;
	}
}

static void receive(struct ibpm_child *child)
{
	size_t head = sizeof(child->frame);
	bool in_head = child->received < head;
	char *to = in_head ? (char *)&child->frame + child->received
			   : child->bytes + child->received - head;
	ssize_t got =
		recv(child->process.socket, to,
		     head + (in_head ? 0 : child->frame.length) - child->received, MSG_DONTWAIT);

	if (got <= 0) {
		if (got == 0 || (errno != EAGAIN && errno != EINTR))
			child->health = GONE;
		return;
	}
	child->received += (size_t)got;
	if (child->received < head)
		return;
	if (child->frame.length > IBPM_MAX_CHILD_FRAME) {
		child->health = BAD_FRAME;
	} else if (child->received == head + child->frame.length) {
		child->received = 0;
		take_frame(child);
	}
}

/* Polls the child once. It always reads too, so that neither side can block the other. */
static void poll_child(struct ibpm_child *child, short wanted, int64_t deadline_ns)
{
	struct pollfd fds[] = { { child->process.socket, (short)(POLLIN | wanted), 0 },
				{ child->process.output, POLLIN, 0 } };

	if (!child->last_deadline_ns && atomic_load(child->settings.stopping))
		child->last_deadline_ns = ibpm_mono_ns() + STOP_TIMEOUT_NS;
	if (child->last_deadline_ns)
		deadline_ns = IBPM_MIN(deadline_ns, child->last_deadline_ns);
	poll(fds, IBPM_COUNT(fds), POLL_MS);
	if (fds[1].revents)
		read_output(child);
	if (fds[0].revents & ~POLLOUT)
		receive(child);
	if (child->health == ALIVE && !child->done && ibpm_mono_ns() > deadline_ns)
		child->health = HUNG;
}

static void send_bytes(struct ibpm_child *child, const void *bytes, size_t length,
		       int64_t deadline_ns)
{
	for (size_t done = 0; bytes && done < length && child->health == ALIVE;) {
		ssize_t sent = send(child->process.socket, (const char *)bytes + done,
				    length - done, MSG_DONTWAIT | MSG_NOSIGNAL);

		if (sent > 0)
			done += (size_t)sent;
		else
			poll_child(child, POLLOUT, deadline_ns);
	}
}

static void send_frame(struct ibpm_child *child, struct ibpm_frame frame, const void *bytes)
{
	int64_t deadline_ns = ibpm_mono_ns() + child->settings.timeout_ns;

	child->done = false;
	send_bytes(child, &frame, sizeof(frame), deadline_ns);
	send_bytes(child, bytes, frame.length, deadline_ns);
}

/* Sends a frame and waits for IBPM_FRAME_DONE. Returns its result, or -1 if the child is lost. */
static int call_child(struct ibpm_child *child, struct ibpm_frame frame, const void *bytes)
{
	int64_t deadline_ns = ibpm_mono_ns() + child->settings.timeout_ns;

	send_frame(child, frame, bytes);
	while (!child->done && child->health == ALIVE)
		poll_child(child, 0, deadline_ns);
	return child->done ? child->result : -1;
}

static int child_open(__attribute__((unused)) const struct ibpm_host *services, void **context)
{
	return call_child(*context, (struct ibpm_frame){ .kind = IBPM_FRAME_OPEN }, NULL);
}

static int child_start(void *context)
{
	return call_child(context, (struct ibpm_frame){ .kind = IBPM_FRAME_START }, NULL);
}

static void child_snapshot(void *context, const struct ibpm_snapshot *snapshot)
{
	send_frame(context, (struct ibpm_frame){ IBPM_FRAME_SNAPSHOT, 0, snapshot->size },
		   snapshot);
}

static void child_event(void *context, const struct ibpm_event *event)
{
	send_frame(context, (struct ibpm_frame){ IBPM_FRAME_EVENT, 0, event->size }, event);
}

static void child_table(void *context, const struct ibpm_state_table *table)
{
	send_frame(context, (struct ibpm_frame){ IBPM_FRAME_TABLE, 0, table->size }, table);
}

static void child_flush(void *context)
{
	call_child(context, (struct ibpm_frame){ .kind = IBPM_FRAME_FLUSH }, NULL);
}

static int child_command(void *context, int count, const char *const *words)
{
	char text[IBPM_MAX_REQUEST], *end = text; /* they came from one request */

	for (int i = 0; i < count; i++)
		end = stpcpy(end, words[i]) + 1;
	return call_child(context,
			  (struct ibpm_frame){ IBPM_FRAME_COMMAND, 0, (uint64_t)(end - text) },
			  text);
}

static void child_close(void *context)
{
	call_child(context, (struct ibpm_frame){ .kind = IBPM_FRAME_CLOSE }, NULL);
}

static int send_options(struct ibpm_child *child)
{
	struct ibpm_frame frame = { IBPM_FRAME_LOAD, IBPM_FRAMES_VERSION, 0 };
	char *text, *end;
	const char *key;
	json_t *value;
	int result;

	json_object_foreach((json_t *)child->settings.options, key, value)
		frame.length += strlen(key) + json_string_length(value) + 2;
	text = end = malloc(frame.length + 1);
	if (!text) {
		child->services->set_fault(child->services, "out of memory");
		return -1;
	}
	json_object_foreach((json_t *)child->settings.options, key, value)
		end = stpcpy(stpcpy(end, key) + 1, json_string_value(value)) + 1;
	result = call_child(child, frame, text);
	free(text);
	return result;
}

int ibpm_child_load(struct ibpm_child *child, struct ibpm_plugin *plugin)
{
	if (send_options(child) < 0)
		return -1;
	*plugin = (struct ibpm_plugin){
		.size = child->has_features ? sizeof(*plugin) : IBPM_PLUGIN_SIZE_1,
		.version = IBPM_PLUGIN_VERSION,
		.events = child->events,
		.read_commands = child->read_commands.items,
		.open = child_open,
		.start = child_start,
		.snapshot = child_snapshot,
		.event = child_event,
		.flush = child_flush,
		.command = child->has_commands ? child_command : NULL,
		.close = child_close,
		.flags = child->flags,
		.tables = child->tables.items,
		.table = child_table,
	};
	return 0;
}

struct ibpm_child *ibpm_child_spawn(const struct ibpm_host *services,
				    const struct ibpm_child_settings *settings,
				    struct ibpm_error *error)
{
	char *const arguments[] = { (char *)settings->program, (char *)settings->plugin_path,
				    NULL };
	struct ibpm_child *child = calloc(1, sizeof(*child));

	ibpm_fail(error, "out of memory");
	if (!child || ibpm_spawn(&child->process, arguments, error) < 0) {
		free(child);
		return NULL;
	}
	child->services = services;
	child->settings = *settings;
	return child;
}

pid_t ibpm_child_pid(const struct ibpm_child *child)
{
	return child->process.pid;
}

bool ibpm_child_is_lost(const struct ibpm_child *child)
{
	return child->health != ALIVE;
}

bool ibpm_child_destroy(struct ibpm_child *child, struct ibpm_error *end)
{
	bool hung = child->health == HUNG;
	int64_t deadline_ns = ibpm_mono_ns() + (child->health <= GONE ? EXIT_NS : 0);
	int status;

	shutdown(child->process.socket, SHUT_RDWR);
	while (child->process.output >= 0 && ibpm_mono_ns() < deadline_ns)
		if (!read_output(child))
			usleep(1000);
	status = ibpm_reap(&child->process, deadline_ns - ibpm_mono_ns());
	if (hung)
		ibpm_fail(end, "its process did not answer for %s, and was killed",
			  ibpm_format_duration(child->settings.timeout_ns).text);
	else if (child->health == BAD_FRAME)
		ibpm_fail(end, "its process broke the protocol, and was killed");
	else if (WIFSIGNALED(status))
		ibpm_fail(end, "its process died of signal %d (%s)", WTERMSIG(status),
			  strsignal(WTERMSIG(status)));
	else
		ibpm_fail(end, "its process exited with status %d", WEXITSTATUS(status));
	free(child);
	return hung;
}
