/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "agent.h"
#include "common/util/cond.h"

#define NAME "ibpm"
#define RETRY_SECONDS 1 /* also the time between pings */
#define OPEN_WAIT_SECONDS 3
#define CLOSE_WAIT_SECONDS 1
/* A healthy thread goes round its loop at least at each ping. */
#define STALL_NS (3 * NS_PER_SECOND)

static struct {
	pthread_t thread;
	int wake_fd;
	char address[1024];
	_Atomic enum agent_state state;
	_Atomic int64_t alive_ns;

	/* Only the agent's thread uses these. */
	bool connected;
	bool refused;

	/* Guards the fields below, and is never held while talking to snmpd. */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	bool tried;
	bool started;
	bool closing;
	struct rows *rows;
	struct incidents *incidents;
	struct view view;
	struct outbox outbox;
} agent = { .lock = PTHREAD_MUTEX_INITIALIZER };

#define UNUSED __attribute__((unused))

static int answer(UNUSED netsnmp_mib_handler *handler,
		  UNUSED netsnmp_handler_registration *registration,
		  netsnmp_agent_request_info *info, netsnmp_request_info *requests)
{
	pthread_mutex_lock(&agent.lock);
	for (netsnmp_request_info *request = requests; request; request = request->next) {
		if (request->processed)
			continue;
		if (info->mode == MODE_GET)
			lookup_exact(&agent.view, request->requestvb);
		else if (info->mode == MODE_GETNEXT)
			lookup_next(&agent.view, request->requestvb, request->inclusive);
	}
	pthread_mutex_unlock(&agent.lock);
	return SNMP_ERR_NOERROR;
}

static int note_session(UNUSED int major, int minor, UNUSED void *session, UNUSED void *context)
{
	agent.connected = minor == SNMPD_CALLBACK_INDEX_START;
	agent.refused = false;
	return 0;
}

/*
 * net-snmp reports a refused registration only in its log. Other messages are dropped, since they
 * repeat at each retry.
 */
static int note_log(UNUSED int major, UNUSED int minor, void *message, UNUSED void *context)
{
	if (strstr(((const struct snmp_log_message *)message)->msg, "registering pdu failed"))
		agent.refused = true;
	return 0;
}

static void register_again(UNUSED unsigned alarm, UNUSED void *context)
{
	if (!agent.connected || !agent.refused)
		return;
	agent.refused = false;
	register_mib_detach();
	register_mib_reattach();
}

static void drain_wakes(int fd, UNUSED void *context)
{
	eventfd_t count;

	eventfd_read(fd, &count);
}

/* net-snmp may start as root here, and needs no configuration, certificates or saved state. */
static void forbid_files(void)
{
	netsnmp_ds_set_boolean(NETSNMP_DS_LIBRARY_ID, NETSNMP_DS_LIB_DONT_READ_CONFIGS, 1);
	netsnmp_ds_set_boolean(NETSNMP_DS_LIBRARY_ID, NETSNMP_DS_LIB_DONT_PERSIST_STATE, 1);
	netsnmp_ds_set_boolean(NETSNMP_DS_LIBRARY_ID, NETSNMP_DS_LIB_DONT_LOAD_HOST_FILES, 1);
	set_configuration_directory("/dev/null");
	set_persistent_directory("/dev/null");
}

static void connect_first(void)
{
	const struct path *root = &agent.view.root;

	forbid_files();
	snmp_register_callback(SNMP_CALLBACK_LIBRARY, SNMP_CALLBACK_LOGGING, note_log, NULL);
	snmp_enable_calllog();
	netsnmp_enable_subagent();
	netsnmp_ds_set_string(NETSNMP_DS_APPLICATION_ID, NETSNMP_DS_AGENT_X_SOCKET, agent.address);
	init_agent(NAME);
	netsnmp_ds_set_int(NETSNMP_DS_APPLICATION_ID, NETSNMP_DS_AGENT_AGENTX_PING_INTERVAL,
			   RETRY_SECONDS);
	snmp_register_callback(SNMP_CALLBACK_APPLICATION, SNMPD_CALLBACK_INDEX_START, note_session,
			       NULL);
	snmp_register_callback(SNMP_CALLBACK_APPLICATION, SNMPD_CALLBACK_INDEX_STOP, note_session,
			       NULL);
	netsnmp_register_handler(netsnmp_create_handler_registration(
		NAME, answer, root->arcs, root->length, HANDLER_CAN_RONLY));
	register_readfd(agent.wake_fd, drain_wakes, NULL);
	init_snmp(NAME);
	snmp_alarm_register(RETRY_SECONDS, SA_REPEAT, register_again, NULL);
}

static void publish_state(void)
{
	agent.alive_ns = monotonic_ns();
	if (!agent.connected)
		agent.state = AGENT_DISCONNECTED;
	else
		agent.state = agent.refused ? AGENT_REFUSED : AGENT_SERVING;
}

static void wait_for_start(void)
{
	pthread_mutex_lock(&agent.lock);
	agent.tried = true;
	pthread_cond_broadcast(&agent.changed);
	while (!agent.started && !agent.closing)
		pthread_cond_wait(&agent.changed, &agent.lock);
	pthread_mutex_unlock(&agent.lock);
}

/*
 * Sends at most one notification, so that the loop reads snmpd's acknowledgements in between and
 * neither side's socket fills.
 */
static bool send_notification(void)
{
	netsnmp_variable_list *variables = NULL;
	struct ibpm_event event;

	pthread_mutex_lock(&agent.lock);
	if (agent.connected && outbox_take(&agent.outbox, agent.rows, monotonic_ns(), &event))
		variables = notification_create(&agent.view, &event);
	pthread_mutex_unlock(&agent.lock);
	if (!variables)
		return false;
	send_v2trap(variables);
	snmp_free_varbind(variables);
	return true;
}

static bool is_closing(void)
{
	bool closing;

	pthread_mutex_lock(&agent.lock);
	closing = agent.closing;
	pthread_mutex_unlock(&agent.lock);
	return closing;
}

static void *run(UNUSED void *argument)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	connect_first();
	publish_state();
	wait_for_start();
	while (!is_closing()) {
		agent_check_and_process(!send_notification());
		publish_state();
	}
	return NULL;
}

static struct timespec after(clockid_t clock, int seconds)
{
	struct timespec time;

	clock_gettime(clock, &time);
	time.tv_sec += seconds;
	return time;
}

static void wait_for_first_try(void)
{
	struct timespec deadline = after(CLOCK_MONOTONIC, OPEN_WAIT_SECONDS);

	pthread_mutex_lock(&agent.lock);
	while (!agent.tried && pthread_cond_timedwait(&agent.changed, &agent.lock, &deadline) == 0)
		continue;
	pthread_mutex_unlock(&agent.lock);
}

int agent_open(const char *address, const struct path *root, unsigned notifications_per_minute)
{
	int error;

	snprintf(agent.address, sizeof(agent.address), "%s", address);
	agent.view = (struct view){ .root = *root, .outbox = &agent.outbox };
	agent.outbox.per_minute = notifications_per_minute;
	agent.alive_ns = monotonic_ns();
	/* Only these variables keep net-snmp from parsing the system's MIB files. */
	if (setenv("MIBS", "", 1) < 0 || setenv("MIBDIRS", "/dev/null", 1) < 0)
		return -1;
	agent.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (agent.wake_fd < 0)
		return -1;
	ibpm_cond_init(&agent.changed);
	error = pthread_create(&agent.thread, NULL, run, NULL);
	if (error) {
		close(agent.wake_fd);
		errno = error;
		return -1;
	}
	wait_for_first_try();
	return 0;
}

static void raise_flag(bool *flag)
{
	pthread_mutex_lock(&agent.lock);
	*flag = true;
	pthread_cond_broadcast(&agent.changed);
	pthread_mutex_unlock(&agent.lock);
}

void agent_start(void)
{
	raise_flag(&agent.started);
}

void agent_serve(struct rows *rows)
{
	struct rows *before;

	pthread_mutex_lock(&agent.lock);
	before = agent.rows;
	agent.rows = rows;
	agent.view.rows = rows;
	pthread_mutex_unlock(&agent.lock);
	rows_destroy(before);
}

void agent_serve_incidents(struct incidents *incidents)
{
	struct incidents *before;

	pthread_mutex_lock(&agent.lock);
	before = agent.incidents;
	agent.view.incidents = agent.incidents = incidents;
	pthread_mutex_unlock(&agent.lock);
	incidents_destroy(before);
}

void agent_notify(const struct ibpm_event *event)
{
	pthread_mutex_lock(&agent.lock);
	outbox_put(&agent.outbox, event, monotonic_ns());
	pthread_mutex_unlock(&agent.lock);
}

void agent_wake(void)
{
	eventfd_write(agent.wake_fd, 1);
}

struct agent_status agent_status(void)
{
	struct agent_status status = { .state = agent.state };

	if (monotonic_ns() - agent.alive_ns >= STALL_NS)
		status.state = AGENT_WAITING;
	pthread_mutex_lock(&agent.lock);
	status.sent = agent.outbox.sent;
	status.dropped = agent.outbox.dropped;
	pthread_mutex_unlock(&agent.lock);
	return status;
}

/*
 * A thread that does not end in time is detached. That is safe: it is left with no snapshot to
 * read, and it never calls the manager.
 */
void agent_close(void)
{
	struct timespec deadline = after(CLOCK_REALTIME, CLOSE_WAIT_SECONDS);

	raise_flag(&agent.closing);
	agent_wake();
	if (pthread_timedjoin_np(agent.thread, NULL, &deadline) != 0)
		pthread_detach(agent.thread);
	agent_serve(NULL);
	agent_serve_incidents(NULL);
}
