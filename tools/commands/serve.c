/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm serve */
#include <errno.h>
#include <libgen.h>
#include <netdb.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/config/baseline.h"
#include "common/util/units.h"
#include "tools/cli/client.h"
#include "tools/cli/time_range.h"
#include "tools/dashboard/server/http.h"
#include "tools/dashboard/server/worker.h"

#define DEFAULT_LISTEN "127.0.0.1:9316"

#ifdef HAVE_DASHBOARD

static int open_listener(const char *address)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
	const char *colon = strrchr(address, ':');
	int bracketed = *address == '[', fd, fault, yes = 1;
	struct addrinfo *found;
	char name[256];

	if (!colon || colon - address <= 2L * bracketed || ibpm_parse_count(colon + 1) < 0 ||
	    ibpm_parse_count(colon + 1) > UINT16_MAX)
		ibpm_die(IBPM_EXIT_USAGE,
			 "--listen %s: expected HOST:PORT, such as " DEFAULT_LISTEN, address);
	snprintf(name, sizeof(name), "%.*s", (int)(colon - address) - 2 * bracketed,
		 address + bracketed);
	fault = getaddrinfo(name, colon + 1, &hints, &found);
	if (fault)
		ibpm_die(IBPM_EXIT_FAILED, "cannot listen on %s: %s", address, gai_strerror(fault));
	fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes)) < 0 ||
	    bind(fd, found->ai_addr, found->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "cannot listen on %s: %s", address, strerror(errno));
	freeaddrinfo(found);
	return fd;
}

static void print_address(int listener)
{
	struct sockaddr_storage address = { 0 };
	socklen_t size = sizeof(address);
	char name[NI_MAXHOST] = "", port[NI_MAXSERV] = "";

	getsockname(listener, (struct sockaddr *)&address, &size);
	getnameinfo((struct sockaddr *)&address, size, name, sizeof(name), port, sizeof(port),
		    NI_NUMERICHOST | NI_NUMERICSERV);
	printf(address.ss_family == AF_INET6 ? "The dashboard is at http://[%s]:%s/\n"
					     : "The dashboard is at http://%s:%s/\n",
	       name, port);
	fflush(stdout);
}

/* Looks relative to this program first, so that an installation works wherever it is unpacked. */
static void find_files(char folder[PATH_MAX])
{
	char program[PATH_MAX];

	if (realpath("/proc/self/exe", program)) {
		snprintf(folder, PATH_MAX, "%s/share/ibpm/dashboard", dirname(dirname(program)));
		if (access(folder, X_OK) == 0)
			return;
	}
	snprintf(folder, PATH_MAX, "%s", IBPM_DASHBOARD_DIR);
	if (access(folder, X_OK) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "cannot read the dashboard's files in %s: %s", folder,
			 strerror(errno));
}

static void check_chart_library(const char *folder)
{
	char path[2 * PATH_MAX];

	snprintf(path, sizeof(path), "%s/dygraph.js", folder);
	if (access(path, R_OK) < 0)
		ibpm_warn("warning: no charts until dygraphs' dygraph.min.js is copied to %s: %s",
			  path, strerror(errno));
}

static void find_database(const struct ibpm_cli *cli, struct ibpm_api *api)
{
	struct ibpm_error error;
	struct ibpm_db *db = ibpm_try_database(cli, &error);
	char copy[PATH_MAX];

	if (!db)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	snprintf(api->database, sizeof(api->database), "%s", ibpm_db_path(db));
	ibpm_db_close(db);
	snprintf(copy, sizeof(copy), "%s", api->database);
	if (ibpm_flag(cli, "windows"))
		snprintf(api->windows, sizeof(api->windows), "%s", ibpm_flag(cli, "windows"));
	else
		snprintf(api->windows, sizeof(api->windows), "%s/windows", dirname(copy));
}

static void find_baseline(const struct ibpm_cli *cli, struct ibpm_api *api)
{
	const char *path = ibpm_flag(cli, "baseline");
	struct ibpm_error error;
	struct ibpm_baseline *given = path ? ibpm_baseline_read(path, &error) : NULL;
	json_t *status = path || ibpm_flag(cli, "db")
				 ? NULL
				 : ibpm_client_status(cli->run_dir, true, &error);

	if (path && !given)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	if (status)
		path = json_string_value(json_object_get(status, "baseline"));
	snprintf(api->baseline, sizeof(api->baseline), "%s", path ? path : "");
	json_decref(status);
	ibpm_baseline_destroy(given);
}

static const char **allowed_names(const struct ibpm_cli *cli)
{
	const struct ibpm_given *given = cli->given;
	const char **names;
	size_t count = 0;

	while (given->name)
		given++;
	names = ibpm_need(calloc((size_t)(given - cli->given) + 1, sizeof(*names)));
	for (given = cli->given; given->name; given++)
		if (strcmp(given->name, "allow-host") == 0)
			names[count++] = given->value;
	return names;
}

static int run_worker(const struct ibpm_cli *cli)
{
	static struct ibpm_api api;

	snprintf(api.database, sizeof(api.database), "%s", ibpm_flag(cli, "db"));
	snprintf(api.windows, sizeof(api.windows), "%s", ibpm_flag(cli, "windows"));
	if (ibpm_flag(cli, "baseline"))
		snprintf(api.baseline, sizeof(api.baseline), "%s", ibpm_flag(cli, "baseline"));
	ibpm_worker_run(&api);
	return IBPM_EXIT_DONE;
}

static int run(const struct ibpm_cli *cli)
{
	static struct ibpm_site site;
	int listener, signal_number;
	struct ibpm_error error;
	sigset_t stop_signals;

	if (strcmp(program_invocation_name, IBPM_WORKER_NAME) == 0 && ibpm_flag(cli, "db") &&
	    ibpm_flag(cli, "windows"))
		return run_worker(cli);
	find_database(cli, &site.api);
	find_baseline(cli, &site.api);
	find_files(site.files);
	check_chart_library(site.files);
	site.names = allowed_names(cli);
	listener =
		open_listener(ibpm_flag(cli, "listen") ? ibpm_flag(cli, "listen") : DEFAULT_LISTEN);
	if (geteuid() == 0)
		ibpm_warn("warning: this needs no privileges, and should not run as root");
	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&stop_signals);
	sigaddset(&stop_signals, SIGINT);
	sigaddset(&stop_signals, SIGTERM);
	/* The workers inherit this, so they leave a Ctrl-C to the server, which then ends them. */
	sigprocmask(SIG_BLOCK, &stop_signals, NULL);
	if (ibpm_http_start(&site, listener, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	print_address(listener);
	sigwait(&stop_signals, &signal_number);
	ibpm_http_stop(&site);
	return IBPM_EXIT_DONE;
}

#else

static int run(__attribute__((unused)) const struct ibpm_cli *cli)
{
	ibpm_die(IBPM_EXIT_FAILED,
		 "this ibpm was built without libmicrohttpd, and has no dashboard");
}

#endif

const struct ibpm_command ibpm_serve_command = {
	.name = "serve",
	.usage = "",
	.summary = "serve the dashboard over the database",
	.help = "Needs no privileges, and with --db no manager, so it works on a copy too. It has no\n"
		"login: put a reverse proxy in front for access from outside.\n\n"
		"Example: ibpm serve --db /var/lib/ibpm/ibpm.db\n",
	.flags =
		(const struct ibpm_flag[]){
			{ "listen", 0, "HOST:PORT", "where to listen (" DEFAULT_LISTEN ")" },
			{ "allow-host", 0, "NAME", "a host name to answer to; may be repeated" },
			{ "baseline", 0, "FILE",
			  "judge jobs' links by this (without --db, the manager's)" },
			{ "windows", 0, "DIR",
			  "the measuring windows' files (windows/ beside the database)" },
			{ 0 } },
	.run = run,
};
