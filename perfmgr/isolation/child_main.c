/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm-plugin-host PLUGIN: the child in which an isolated plugin runs. Only a manager starts it. */
#include <errno.h>
#include <grp.h>
#include <pthread.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/protocol.h"
#include "common/snapshot/check.h"
#include "common/snapshot/table.h"
#include "common/util/descriptors.h"
#include "common/util/files.h"
#include "perfmgr/isolation/frames.h"
#include "perfmgr/util/plugin_loader.h"

static struct {
	const char *path;
	pid_t manager;
	struct ibpm_library library;
	struct ibpm_plugin plugin;
	void *context;
	bool opened;
	char *options;
	size_t options_length;
	void *snapshot;
	size_t answered; /* in this command */
	size_t answer_length;
	char answer[IBPM_MAX_CHILD_FRAME];
} self;

static pthread_mutex_t send_lock = PTHREAD_MUTEX_INITIALIZER;

/* If the manager has gone, the next read says so. */
static void send_frame(enum ibpm_frame_kind kind, int number, const void *bytes, size_t length)
{
	struct ibpm_frame frame = { kind, number, IBPM_MIN(length, IBPM_MAX_CHILD_FRAME) };

	pthread_mutex_lock(&send_lock);
	if (ibpm_write_all(IBPM_CHILD_FD, &frame, sizeof(frame)) == 0)
		ibpm_write_all(IBPM_CHILD_FD, bytes, frame.length);
	pthread_mutex_unlock(&send_lock);
}

#define SERVICES __attribute__((unused)) const struct ibpm_host *unused

static const char *service_option(SERVICES, const char *key)
{
	for (const char *at = self.options; at < self.options + self.options_length;) {
		const char *value = at + strlen(at) + 1;

		if (strcmp(at, key) == 0)
			return value;
		at = value + strlen(value) + 1;
	}
	return NULL;
}

static void service_log(SERVICES, enum ibpm_severity severity, const char *text)
{
	send_frame(IBPM_FRAME_LOG, (int)severity, text, strlen(text));
}

static int service_post(SERVICES, const struct ibpm_event *event)
{
	if (!ibpm_event_is_sound(event))
		return -1;
	send_frame(IBPM_FRAME_POST, 0, event, IBPM_MIN(event->size, sizeof(*event)));
	return 0;
}

static void service_set_fault(SERVICES, const char *text)
{
	send_frame(IBPM_FRAME_FAULT, 0, text, text ? strlen(text) : 0);
}

static void service_set_detail(SERVICES, const char *text)
{
	send_frame(IBPM_FRAME_DETAIL, 0, text, text ? strlen(text) : 0);
}

static void send_answer(void)
{
	send_frame(IBPM_FRAME_ANSWER, 0, self.answer, self.answer_length);
	self.answer_length = 0;
}

static int service_answer(SERVICES, const char *text, size_t length)
{
	/* One piece too many goes out, so that the manager sees the overflow too. */
	while (length && self.answered <= IBPM_MAX_ANSWER) {
		size_t piece = IBPM_MIN(length, sizeof(self.answer) - self.answer_length);

		memcpy(self.answer + self.answer_length, text, piece);
		self.answer_length += piece;
		self.answered += piece;
		text += piece;
		length -= piece;
		if (self.answer_length == sizeof(self.answer))
			send_answer();
	}
	return self.answered <= IBPM_MAX_ANSWER ? 0 : -1;
}

static void service_acknowledge(SERVICES, uint64_t sequence)
{
	send_frame(IBPM_FRAME_ACKNOWLEDGE, 0, &sequence, sizeof(sequence));
}

static const struct ibpm_host services = {
	.size = sizeof(services),
	.version = IBPM_PLUGIN_VERSION,
	.option = service_option,
	.log = service_log,
	.post = service_post,
	.set_fault = service_set_fault,
	.set_detail = service_set_detail,
	.answer = service_answer,
	.acknowledge = service_acknowledge,
};

static int refuse(const struct ibpm_error *error)
{
	service_set_fault(&services, error->text);
	return -1;
}

/* SIGKILL, because a plugin that hangs would never notice the closed socket. */
static void end_with_manager(void)
{
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != self.manager)
		_exit(EXIT_FAILURE);
}

/* Sends `head_size` bytes and then as many of the names as fit. */
static void send_names(enum ibpm_frame_kind kind, int number, const void *head, size_t head_size,
		       const char *const *names)
{
	char bytes[1024], *end = mempcpy(bytes, head, head_size);

	for (; names && *names; names++)
		if (strlen(*names) + 1 < (size_t)(bytes + sizeof(bytes) - end))
			end = stpcpy(end, *names) + 1;
	send_frame(kind, number, bytes, (size_t)(end - bytes));
}

static int load(int version)
{
	const struct ibpm_plugin *plugin = &self.plugin;
	struct ibpm_error error;

	if (version > IBPM_FRAMES_VERSION) {
		ibpm_fail(&error,
			  "the manager speaks version %d to its children, and %s %s version %d",
			  version, IBPM_CHILD_PROGRAM, PACKAGE_VERSION, IBPM_FRAMES_VERSION);
		return refuse(&error);
	}
	if (ibpm_plugin_load(&self.library, self.path, &self.plugin, &error) < 0)
		return refuse(&error);
	send_names(IBPM_FRAME_PLUGIN, plugin->command != NULL, &plugin->events,
		   sizeof(plugin->events), plugin->read_commands);
	if (plugin->size > IBPM_PLUGIN_SIZE_1)
		send_names(IBPM_FRAME_FEATURES, (int)plugin->flags, "", 0, plugin->tables);
	return 0;
}

static int drop_root(void)
{
	const char *name = service_option(&services, "user");
	const struct passwd *user;
	struct ibpm_error error;

	if (!name)
		/* cppcheck-suppress getpwnamCalled ; no other thread of ours runs yet */
		name = getpwnam("ibpm") ? "ibpm" : "nobody";
	/* cppcheck-suppress getpwnamCalled */
	user = getpwnam(name);
	if (!user) {
		ibpm_fail(&error, "user=%s: there is no such user", name);
		return refuse(&error);
	}
	if (initgroups(name, user->pw_gid) < 0 || setgid(user->pw_gid) < 0 ||
	    setuid(user->pw_uid) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0) {
		ibpm_fail_errno(&error, "cannot become user %s", name);
		return refuse(&error);
	}
	end_with_manager(); /* changing the user cleared PR_SET_PDEATHSIG */
	return 0;
}

static int start(void)
{
	if ((self.plugin.flags & IBPM_PLUGIN_FACES_NETWORK) && geteuid() == 0 && drop_root() < 0)
		return -1;
	return self.plugin.start ? self.plugin.start(self.context) : 0;
}

static void close_plugin(void)
{
	if (self.opened && self.plugin.close)
		self.plugin.close(self.context);
	self.opened = false;
}

static int command(const char *text, size_t length)
{
	const char *words[IBPM_MAX_WORDS + 1] = { 0 };
	int count = 0, result;

	for (const char *at = text; at < text + length && count < IBPM_MAX_WORDS;
	     at += strlen(at) + 1)
		words[count++] = at;
	self.answered = 0;
	result =
		count && self.plugin.command ? self.plugin.command(self.context, count, words) : -1;
	send_answer();
	return result;
}

static void take_event(const char *bytes, size_t length)
{
	struct ibpm_event event;

	ibpm_record_copy(&event, sizeof(event), bytes, length);
	event.size = IBPM_MIN(event.size, sizeof(event));
	if (self.plugin.event)
		self.plugin.event(self.context, &event);
}

static void take_table(const void *bytes, size_t length)
{
	struct ibpm_error error;

	if (ibpm_state_table_check(bytes, length, &error) < 0) {
		ibpm_fail_because(&error, "cannot use the manager's table");
		refuse(&error);
	} else if (self.plugin.table) {
		self.plugin.table(self.context, bytes);
	}
}

/* Returns the snapshot to free: the previous one, or this one if it is unusable. */
static void *take_snapshot(void *bytes, size_t length)
{
	void *before = self.snapshot;
	struct ibpm_error error;

	if (ibpm_snapshot_check(bytes, length, &error) < 0) {
		ibpm_fail(&error, "cannot use the manager's snapshot: %s", error.text);
		refuse(&error);
		return bytes;
	}
	if (self.plugin.snapshot)
		self.plugin.snapshot(self.context, bytes);
	self.snapshot = bytes;
	return before;
}

/* Returns what is to be freed. */
static void *handle_frame(const struct ibpm_frame *frame, char *bytes)
{
	int result = 0;

	switch (frame->kind) {
	case IBPM_FRAME_EVENT:
		take_event(bytes, frame->length);
		return bytes;
	case IBPM_FRAME_TABLE:
		take_table(bytes, frame->length);
		return bytes;
	case IBPM_FRAME_SNAPSHOT:
		return take_snapshot(bytes, frame->length);
	case IBPM_FRAME_LOAD:
		self.options = bytes;
		self.options_length = frame->length;
		bytes = NULL;
		result = load(frame->number);
		break;
	case IBPM_FRAME_OPEN:
		result = self.plugin.open ? self.plugin.open(&services, &self.context) : 0;
		self.opened = result >= 0;
		break;
	case IBPM_FRAME_START:
		result = start();
		break;
	case IBPM_FRAME_FLUSH:
		if (self.plugin.flush)
			self.plugin.flush(self.context);
		break;
	case IBPM_FRAME_COMMAND:
		result = command(bytes, frame->length);
		break;
	case IBPM_FRAME_CLOSE:
		close_plugin();
		break;
	default:
		return bytes;
	}
	send_frame(IBPM_FRAME_DONE, result, NULL, 0);
	return bytes;
}

static bool receive(void *bytes, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t got = recv(IBPM_CHILD_FD, (char *)bytes + done, length - done, MSG_WAITALL);

		if (got > 0)
			done += (size_t)got;
		else if (got == 0 || errno != EINTR)
			return false;
	}
	return true;
}

/* An init system signals the manager and its children together; the plugin still closes cleanly. */
static void stop_reading(__attribute__((unused)) int signal_number)
{
	shutdown(IBPM_CHILD_FD, SHUT_RD);
}

int main(int argc, char **argv)
{
	const struct sigaction stop = { .sa_handler = stop_reading, .sa_flags = SA_RESTART };
	struct ucred manager;
	socklen_t size = sizeof(manager);
	struct ibpm_frame frame;

	ibpm_close_inherited(IBPM_CHILD_FD);
	if (argc != 2 || getsockopt(IBPM_CHILD_FD, SOL_SOCKET, SO_PEERCRED, &manager, &size) < 0) {
		fputs(IBPM_CHILD_PROGRAM ": only ibpm's manager runs this program\n", stderr);
		return 2;
	}
	self.path = argv[1];
	self.manager = manager.pid;
	end_with_manager();
	signal(SIGPIPE, SIG_IGN);
	signal(SIGHUP, SIG_IGN); /* meant for OpenSM */
	signal(SIGXFSZ, SIG_IGN);
	sigaction(SIGTERM, &stop, NULL);

	while (receive(&frame, sizeof(frame))) {
		char *bytes = malloc(frame.length + 2);

		if (!bytes || !receive(bytes, frame.length)) {
			free(bytes);
			break;
		}
		bytes[frame.length] = bytes[frame.length + 1] = '\0';
		free(handle_frame(&frame, bytes));
	}
	close_plugin();
	return 0;
}
