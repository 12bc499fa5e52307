/* SPDX-License-Identifier: BSD-2-Clause */
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/util/text.h"
#include "perfmgr/hosts/daemon/discovery.h"
#include "perfmgr/hosts/daemon/survey.h"

#define TICK_MS 200
#define LEAST_PAUSE_NS IBPM_SECOND
/* The pause after a survey is 9 times its length, so surveys take at most a tenth of the time. */
#define PAUSE_FACTOR 9
#define LOST_RAIL_PAUSE_NS (10 * IBPM_SECOND)
#define LONGEST_SURVEY_NS (10 * IBPM_MINUTE)

static void complain(struct ibpm_discovery *discovery, const char *text)
{
	if (*text && strcmp(text, discovery->complaint.text) != 0)
		ibpm_daemon_log(IBPM_WARNING, "%s", text);
	ibpm_fail(&discovery->complaint, "%s", text);
}

static void schedule_retry(struct ibpm_discovery *discovery)
{
	discovery->retry_ns = IBPM_MIN(IBPM_MAX(2 * discovery->retry_ns, LEAST_PAUSE_NS), IBPM_DAY);
}

/* The last topology stays in use. */
static void fail(struct ibpm_discovery *discovery, const char *cause)
{
	discovery->ended_ns = ibpm_mono_ns();
	complain(discovery, cause);
	if (!discovery->has_topology)
		ibpm_daemon_set_idle(discovery->daemon, cause);
	schedule_retry(discovery);
}

static void begin(struct ibpm_discovery *discovery)
{
	struct ibpm_daemon *daemon = discovery->daemon;
	/* This very program, even once an upgrade has replaced its file. */
	char *const arguments[] = { "/proc/self/exe", IBPM_SURVEY_WORD, NULL };
	struct ibpm_survey_request request;
	struct ibpm_error error;

	daemon->change_suspected = false;
	discovery->began_ns = ibpm_mono_ns();
	discovery->earliest_ns = discovery->began_ns + LEAST_PAUSE_NS;
	discovery->last_output[0] = '\0';
	if (ibpm_spawn(&discovery->child, arguments, &error) < 0) {
		fail(discovery, error.text);
		return;
	}
	/* If this fails the child has ended, and finish() says so. */
	request = ibpm_daemon_survey_request(daemon);
	send(discovery->child.socket, &request, sizeof(request), MSG_NOSIGNAL);
	discovery->answer = open_memstream(&discovery->bytes, &discovery->size);
	if (!discovery->answer) {
		ibpm_reap(&discovery->child, 0);
		fail(discovery, "out of memory for the topology");
	}
}

static struct ibpm_topology *unpack(const struct ibpm_discovery *discovery,
				    const struct ibpm_survey *survey)
{
	size_t nodes = survey->node_count * sizeof(struct ibpm_topology_node);
	size_t ports = survey->port_count * sizeof(struct ibpm_topology_port);
	struct ibpm_topology *topology = NULL;

	if (discovery->size == sizeof(*survey) + nodes + ports)
		topology = ibpm_topology_create(survey->node_count, survey->port_count);
	if (!topology)
		return NULL;
	topology->subnet_prefix = survey->subnet_prefix;
	topology->m_key = survey->m_key;
	topology->time_ns = ibpm_wall_ns();
	topology->node_count = survey->node_count;
	topology->port_count = survey->port_count;
	memcpy(topology->nodes, discovery->bytes + sizeof(*survey), nodes);
	memcpy(topology->ports, discovery->bytes + sizeof(*survey) + nodes, ports);
	return topology;
}

static bool is_settled(const struct ibpm_topology *topology)
{
	for (uint32_t i = 0; i < topology->port_count; i++)
		if (topology->ports[i].link.state != IBPM_PORT_ACTIVE)
			return false;
	return true;
}

static void take(struct ibpm_discovery *discovery, const struct ibpm_survey *survey,
		 struct ibpm_topology *topology)
{
	complain(discovery, survey->error.text);
	/* One lost packet would look like a pulled cable, so a second survey must confirm it. */
	discovery->unconfirmed = discovery->has_topology && !discovery->unconfirmed &&
				 survey->unanswered_links > discovery->unanswered_links;
	if (discovery->unconfirmed) {
		discovery->retry_ns = LEAST_PAUSE_NS;
		ibpm_topology_destroy(topology);
		return;
	}
	if (survey->unanswered_links || survey->down_ports || !is_settled(topology))
		schedule_retry(discovery);
	else
		discovery->retry_ns = 0;
	/* No reading shows that one of the host's own links has come back. */
	discovery->most_ports = IBPM_MAX(discovery->most_ports, topology->port_count);
	if (discovery->daemon->local && topology->port_count < discovery->most_ports)
		discovery->retry_ns =
			IBPM_MIN(IBPM_MAX(discovery->retry_ns, LEAST_PAUSE_NS), LOST_RAIL_PAUSE_NS);
	discovery->has_topology = true;
	discovery->unanswered_links = survey->unanswered_links;
	if (survey->master_guid)
		ibpm_manager_set_master(discovery->daemon->manager, survey->master_guid);
	ibpm_daemon_adopt(discovery->daemon, topology);
}

static void close_answer(struct ibpm_discovery *discovery, int64_t wait_ns)
{
	ibpm_reap(&discovery->child, wait_ns);
	if (fclose(discovery->answer) != 0)
		discovery->size = 0;
	discovery->answer = NULL;
}

static void finish(struct ibpm_discovery *discovery)
{
	struct ibpm_survey survey = { IBPM_SURVEY_FAILED, .error = { "discovery gave no answer" } };
	struct ibpm_topology *topology;
	int64_t pause_ns;

	close_answer(discovery, IBPM_SECOND);
	discovery->ended_ns = ibpm_mono_ns();
	pause_ns = PAUSE_FACTOR * (discovery->ended_ns - discovery->began_ns);
	discovery->earliest_ns = discovery->ended_ns + IBPM_MAX(pause_ns, LEAST_PAUSE_NS);
	if (discovery->size >= sizeof(survey))
		memcpy(&survey, discovery->bytes, sizeof(survey));
	topology = survey.result == IBPM_SURVEY_DONE ? unpack(discovery, &survey) : NULL;
	free(discovery->bytes);
	if (topology) {
		take(discovery, &survey, topology);
	} else if (survey.result == IBPM_SURVEY_PORT_DOWN) {
		ibpm_daemon_set_idle(discovery->daemon, survey.error.text);
		discovery->has_topology = false;
		discovery->retry_ns = LEAST_PAUSE_NS;
	} else {
		if (survey.result == IBPM_SURVEY_DONE)
			ibpm_fail(&survey.error, "the topology did not arrive whole");
		if (discovery->last_output[0])
			ibpm_text_append(survey.error.text, sizeof(survey.error.text), ": %s",
					 ibpm_text_trim(discovery->last_output));
		fail(discovery, survey.error.text);
	}
}

static bool is_due(const struct ibpm_discovery *discovery)
{
	const struct ibpm_daemon *daemon = discovery->daemon;
	int64_t now = ibpm_mono_ns(), idle_ns = now - discovery->ended_ns;

	return now >= discovery->earliest_ns &&
	       (!discovery->ended_ns || daemon->change_suspected ||
		idle_ns >= daemon->discover_interval_ns ||
		(discovery->retry_ns && idle_ns >= discovery->retry_ns));
}

void ibpm_discovery_work(struct ibpm_discovery *discovery, int interrupt)
{
	struct pollfd fds[] = { { interrupt, POLLIN, 0 }, { -1, POLLIN, 0 }, { -1, POLLIN, 0 } };
	char block[1 << 16];
	ssize_t got;

	if (!discovery->answer && is_due(discovery))
		begin(discovery);
	fds[1].fd = discovery->child.socket;
	fds[2].fd = discovery->child.output;
	poll(fds, discovery->answer ? IBPM_COUNT(fds) : 1, TICK_MS);
	if (!discovery->answer)
		return;
	got = fds[2].revents ? read(fds[2].fd, block, sizeof(block)) : 0;
	if (got > 0)
		ibpm_text_clean(discovery->last_output, sizeof(discovery->last_output), block,
				(size_t)got);
	got = fds[1].revents ? read(fds[1].fd, block, sizeof(block)) : 0;
	if (got > 0)
		fwrite(block, 1, (size_t)got, discovery->answer);
	else if (fds[1].revents || ibpm_mono_ns() - discovery->began_ns > LONGEST_SURVEY_NS)
		finish(discovery);
}

void ibpm_discovery_stop(struct ibpm_discovery *discovery)
{
	if (!discovery->answer)
		return;
	close_answer(discovery, 0);
	free(discovery->bytes);
}
