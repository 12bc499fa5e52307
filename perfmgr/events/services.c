/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include "common/config/options.h"
#include "perfmgr/events/consumer.h"
#include "perfmgr/events/services.h"

static struct ibpm_consumer *consumer_of(const struct ibpm_host *services)
{
	return (struct ibpm_consumer *)services;
}

static const char *service_option(const struct ibpm_host *services, const char *key)
{
	return ibpm_option(consumer_of(services)->spec.options, key);
}

static void service_log(const struct ibpm_host *services, enum ibpm_severity severity,
			const char *text)
{
	const struct ibpm_consumer *consumer = consumer_of(services);

	ibpm_log(consumer->hub->log, severity, "%s: %s", consumer->spec.name, text);
}

static int service_post(const struct ibpm_host *services, const struct ibpm_event *event)
{
	return ibpm_consumers_post(consumer_of(services)->hub, event);
}

static void service_set_fault(const struct ibpm_host *services, const char *text)
{
	struct ibpm_consumer *consumer = consumer_of(services);
	struct ibpm_error fault;
	bool worth_logging;

	ibpm_fail(&fault, "%s", text ? text : "");
	pthread_mutex_lock(&consumer->hub->lock);
	/* lifecycle.c logs a fault in the start, once it knows if the plugin is refused. */
	worth_logging =
		consumer->state == IBPM_RUNNING && strcmp(consumer->fault.text, fault.text) != 0;
	consumer->fault = fault;
	pthread_mutex_unlock(&consumer->hub->lock);
	if (worth_logging)
		service_log(services, text ? IBPM_ERROR : IBPM_INFO,
			    text ? text : "the fault has ended");
}

static void service_set_detail(const struct ibpm_host *services, const char *text)
{
	struct ibpm_consumer *consumer = consumer_of(services);

	pthread_mutex_lock(&consumer->hub->lock);
	ibpm_fail(&consumer->detail, "%s", text ? text : "");
	pthread_mutex_unlock(&consumer->hub->lock);
}

static int service_answer(const struct ibpm_host *services, const char *text, size_t length)
{
	struct ibpm_consumer *consumer = consumer_of(services);
	struct ibpm_call *call;

	pthread_mutex_lock(&consumer->hub->lock);
	call = consumer->call;
	pthread_mutex_unlock(&consumer->hub->lock);
	return call ? ibpm_call_add(call, text, length) : -1;
}

static void service_acknowledge(const struct ibpm_host *services, uint64_t sequence)
{
	struct ibpm_consumer *consumer = consumer_of(services);
	struct ibpm_event_queue *queue = &consumer->queue;

	pthread_mutex_lock(&consumer->hub->lock);
	while (queue->sent && ibpm_event_sequence(ibpm_event_queue_at(queue, 0)) <= sequence)
		ibpm_event_queue_remove(queue, 1);
	pthread_cond_signal(&consumer->wake);
	pthread_mutex_unlock(&consumer->hub->lock);
}

const struct ibpm_host ibpm_services = {
	.size = sizeof(struct ibpm_host),
	.version = IBPM_PLUGIN_VERSION,
	.option = service_option,
	.log = service_log,
	.post = service_post,
	.set_fault = service_set_fault,
	.set_detail = service_set_detail,
	.answer = service_answer,
	.acknowledge = service_acknowledge,
};
