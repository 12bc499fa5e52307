/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpmd: the core as a program of its own. */
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/util/descriptors.h"
#include "perfmgr/hosts/daemon/arguments.h"
#include "perfmgr/hosts/daemon/discovery.h"
#include "perfmgr/hosts/daemon/selftest.h"
#include "perfmgr/hosts/daemon/survey.h"
#include "perfmgr/isolation/frames.h"

/* ibpmd does not clear, as another tool may be sweeping too. qmap needs OpenSM's complib. */
#ifdef HAVE_OPENSM
#define DEFAULTS IBPM_DAEMON_DEFAULTS
#else
#define DEFAULTS IBPM_DAEMON_DEFAULTS " ibpm.plugins=sqlite"
#endif

/* One datagram, which is not worth a dependency on libsystemd. */
static void notify_systemd(const char *message)
{
	const char *path = getenv("NOTIFY_SOCKET");
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	size_t length = path ? strlen(path) : 0;
	int fd;

	if (!length || length >= sizeof(address.sun_path))
		return;
	memcpy(address.sun_path, path, length);
	if (*path == '@')
		address.sun_path[0] = '\0';
	fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return;
	sendto(fd, message, strlen(message), MSG_DONTWAIT, (struct sockaddr *)&address,
	       offsetof(struct sockaddr_un, sun_path) + length);
	close(fd);
}

/* Relative to this program, so that an installation works wherever it is unpacked. */
static void find_plugin_dir(char *folder, size_t size)
{
	char path[PATH_MAX];

	if (realpath("/proc/self/exe", path)) {
		snprintf(folder, size, "%s/../lib/ibpm", dirname(path));
		snprintf(path, sizeof(path), "%s/" IBPM_CHILD_PROGRAM, folder);
		if (access(path, F_OK) == 0)
			return;
	}
	snprintf(folder, size, "%s", IBPM_PLUGIN_DIR);
}

static int open_signals(void)
{
	sigset_t set;

	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&set);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGHUP);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

static bool goes_on(const struct ibpm_daemon *daemon, int signals)
{
	struct signalfd_siginfo caught;

	while (read(signals, &caught, sizeof(caught)) == sizeof(caught)) {
		if (caught.ssi_signo != SIGHUP)
			return false;
		if (daemon->manager)
			ibpm_manager_reload(daemon->manager);
	}
	return true;
}

static int check_options(struct ibpm_daemon *daemon)
{
	struct ibpm_error error;
	json_t *options = ibpm_options_read(&daemon->options, &error);

	daemon->local = ibpm_option_is(options, "scope", "local");
	ibpm_daemon_follow_options(daemon, options);
	json_decref(options);
	if (!error.text[0])
		return 0;
	ibpm_daemon_log(IBPM_ERROR, "%s", error.text);
	return -1;
}

/* Folder names may hold the port's GUID (%g), so the manager starts only once a port is chosen. */
static bool wait_for_port(struct ibpm_daemon *daemon, int signals, struct ibpm_local_port *ports)
{
	struct pollfd interrupt = { signals, POLLIN, 0 };
	struct ibpm_error reason, said = { "" };

	do {
		size_t count = ibpm_local_ports(daemon->choice, ports, &reason);

		if (count == 1 || (count && ports->active))
			return true;
		if (count)
			ibpm_fail(&reason, "no InfiniBand port is active");
		if (strcmp(reason.text, said.text) != 0) {
			ibpm_daemon_log(IBPM_WARNING, "%s; waiting for one", reason.text);
			notify_systemd("READY=1");
		}
		said = reason;
		poll(&interrupt, 1, 1000);
	} while (goes_on(daemon, signals));
	return false;
}

static int run(struct ibpm_daemon *daemon, int signals)
{
	static struct ibpm_local_port ports[IBPM_MAX_LOCAL_PORTS];
	struct ibpm_discovery discovery = { .daemon = daemon };
	char plugin_dir[PATH_MAX];
	bool started;

	if (!wait_for_port(daemon, signals, ports))
		return 0;
	daemon->options.port_guid = ports->guid;
	if (!daemon->local) {
		daemon->choice = (struct ibpm_port_choice){ ports->device, ports->number };
		ibpm_daemon_log(IBPM_INFO, "using %s port %d", ports->device, ports->number);
	}
	find_plugin_dir(plugin_dir, sizeof(plugin_dir));
	daemon->manager = ibpm_manager_create(&ibpm_daemon_ops, daemon, plugin_dir);
	if (!daemon->manager) {
		ibpm_daemon_log(IBPM_ERROR, "out of memory");
		return 1;
	}
	started = ibpm_manager_start(daemon->manager) == 0;
	if (started)
		notify_systemd("READY=1");
	while (started && goes_on(daemon, signals))
		ibpm_discovery_work(&discovery, signals);
	notify_systemd("STOPPING=1");
	ibpm_discovery_stop(&discovery);
	if (!ibpm_manager_destroy(daemon->manager))
		_exit(1); /* exit() would run destructors under the thread that goes on */
	free(daemon->lid_check);
	ibpm_route_reader_release(&daemon->routes);
	return !started;
}

int main(int count, char **words)
{
	static struct ibpm_arguments arguments;
	static struct ibpm_daemon daemon = { .options = { .defaults = DEFAULTS,
							  .line = arguments.line },
					     .lock = PTHREAD_MUTEX_INITIALIZER,
					     .idle = { "discovering the fabric" } };
	int status, signals;

	if (count == 2 && strcmp(words[1], IBPM_SURVEY_WORD) == 0) {
		ibpm_close_inherited(IBPM_CHILD_FD);
		return ibpm_survey_run(IBPM_CHILD_FD);
	}
	status = ibpm_arguments_read(&arguments, count, words);
	if (status >= 0)
		return status;
	daemon.choice = arguments.choice;
	if (check_options(&daemon) < 0)
		return IBPM_EXIT_USAGE;
	if (arguments.selftest)
		return ibpm_daemon_selftest(&daemon, arguments.record_path);
	signals = open_signals();
	if (signals >= 0)
		return run(&daemon, signals);
	ibpm_daemon_log(IBPM_ERROR, "cannot watch for signals");
	return 1;
}
