/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "perfmgr/events/commands.h"
#include "perfmgr/events/consumer.h"

static bool changes_nothing(const struct ibpm_consumer *consumer, const char *command)
{
	for (const char *const *name = consumer->plugin.read_commands; name && *name; name++)
		if (strcmp(*name, command) == 0)
			return true;
	return false;
}

static int check(const struct ibpm_consumer *consumer, const char *command, bool privileged,
		 struct ibpm_error *error)
{
	const char *name = consumer->spec.name;

	if (consumer->state == IBPM_RESTARTING)
		return ibpm_fail(error, "plugin %s is restarting: %s", name, consumer->fault.text);
	if (consumer->state == IBPM_FAILED)
		return ibpm_fail(error, "plugin %s has failed: %s", name, consumer->fault.text);
	if (ibpm_consumer_is_stalled(consumer))
		return ibpm_fail(error, "plugin %s is stalled", name);
	if (consumer->state == IBPM_STARTING || consumer->call) {
		errno = EAGAIN;
		return -1;
	}
	if (!consumer->plugin.command)
		return ibpm_fail(error, "plugin %s has no commands", name);
	if (!privileged && !changes_nothing(consumer, command))
		return ibpm_fail(error, "permission denied: `db %s %.64s` " IBPM_NEEDS_PRIVILEGE,
				 name, command);
	return 0;
}

struct ibpm_call *ibpm_hub_call(struct ibpm_hub *hub, const char *plugin, bool internal, int count,
				char *const *words, bool privileged, struct ibpm_error *error)
{
	struct ibpm_consumer *consumer;
	struct ibpm_call *call = NULL;

	pthread_mutex_lock(&hub->lock);
	errno = EINVAL;
	ibpm_fail(error, "out of memory");
	consumer = ibpm_consumer_find(hub, plugin, internal, error);
	if (consumer && check(consumer, words[0], privileged, error) == 0)
		call = calloc(1, sizeof(*call));
	if (call) {
		/* The words came from one request, so they fit. */
		for (char *to = call->text; call->count < count; call->count++) {
			call->words[call->count] = to;
			to = stpcpy(to, words[call->count]) + 1;
		}
		call->consumer = consumer;
		consumer->call = call;
		pthread_cond_signal(&consumer->wake);
	}
	pthread_mutex_unlock(&hub->lock);
	return call;
}

static int fail_with(const char *text, char **answer, size_t *length)
{
	*answer = strdup(text);
	*length = *answer ? strlen(text) : 0;
	return -1;
}

int ibpm_hub_call_result(struct ibpm_hub *hub, struct ibpm_call *call, char **answer,
			 size_t *length)
{
	int result = 0;

	pthread_mutex_lock(&hub->lock);
	if (call->consumer) {
		if (ibpm_consumer_is_stalled(call->consumer))
			result = fail_with("the plugin is stalled", answer, length);
	} else if (call->overflowed) {
		result = fail_with("the answer is longer than 64 MiB, or memory ran out", answer,
				   length);
	} else if (call->failed && !call->length) {
		result = fail_with("the plugin's command failed", answer, length);
	} else {
		result = call->failed ? -1 : 1;
		*answer = call->answer;
		*length = call->length;
		call->answer = NULL;
	}
	pthread_mutex_unlock(&hub->lock);
	return result;
}

void ibpm_hub_call_release(struct ibpm_hub *hub, struct ibpm_call *call)
{
	if (!call)
		return;
	pthread_mutex_lock(&hub->lock);
	ibpm_call_release(call);
	pthread_mutex_unlock(&hub->lock);
}
