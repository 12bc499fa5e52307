/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "perfmgr/mad/engine.h"

/* Under ibsim, poll() can wait on only one umad port, so busy channels take turns. */
#define TURN_NS IBPM_MS

struct ibpm_channel *ibpm_engine_add(struct ibpm_engine *engine, struct ibpm_transport *transport,
				     const struct ibpm_channel_spec *spec)
{
	struct ibpm_channel *channel =
		engine->count < IBPM_MAX_CHANNELS ? calloc(1, sizeof(*channel)) : NULL;

	if (!channel) {
		transport->close(transport);
		return NULL;
	}
	channel->spec = *spec;
	channel->transport = transport;
	engine->channels[engine->count++] = channel;
	return channel;
}

void ibpm_engine_close(struct ibpm_engine *engine)
{
	for (unsigned i = 0; i < engine->count; i++) {
		engine->channels[i]->transport->close(engine->channels[i]->transport);
		free(engine->channels[i]);
	}
	*engine = (struct ibpm_engine){ 0 };
}

static bool has_right_of_way(const struct ibpm_engine *engine, const struct ibpm_channel *channel)
{
	for (unsigned i = 0; i < engine->count; i++)
		if (engine->channels[i]->spec.priority < channel->spec.priority &&
		    ibpm_channel_is_busy(engine->channels[i]))
			return false;
	return true;
}

/* Lists the channels that may have an answer, at least one. The one to wait on comes last. */
static unsigned list_active(struct ibpm_engine *engine, unsigned *active)
{
	unsigned count = 0;

	for (unsigned step = 1; step <= engine->count; step++) {
		unsigned index = (engine->last_answered + step) % engine->count;
		struct ibpm_channel *channel = engine->channels[index];

		/* Its replies wait in the kernel meanwhile, so a sweep loses no time to them. */
		if (!has_right_of_way(engine, channel))
			continue;
		if (channel->waiting_count)
			ibpm_channel_send_waiting(channel);
		if (channel->in_flight || (channel->waiting_count && channel->give_up))
			active[count++] = index;
	}
	if (!count)
		active[count++] = 0;
	return count;
}

int64_t ibpm_engine_wait(struct ibpm_engine *engine, int64_t until_ns)
{
	unsigned active[IBPM_MAX_CHANNELS], count = list_active(engine, active);

	if (count > 1)
		until_ns = IBPM_MIN(until_ns, ibpm_channel_now(engine->channels[0]) + TURN_NS);
	for (unsigned i = 0; i < count; i++) {
		struct ibpm_channel *channel = engine->channels[active[i]];
		struct ibpm_answer answer;

		if (ibpm_channel_wait(channel, i + 1 == count ? until_ns : 0, &answer)) {
			engine->last_answered = active[i];
			channel->spec.answered(channel->spec.context, &answer);
			return answer.mono_ns;
		}
	}
	return ibpm_channel_now(engine->channels[0]);
}

void ibpm_engine_give_up(struct ibpm_engine *engine, bool give_up)
{
	for (unsigned i = 0; i < engine->count; i++)
		engine->channels[i]->give_up = give_up || engine->channels[i]->is_off;
}

bool ibpm_engine_is_busy(const struct ibpm_engine *engine)
{
	for (unsigned i = 0; i < engine->count; i++)
		if (ibpm_channel_is_busy(engine->channels[i]))
			return true;
	return false;
}

uint32_t ibpm_engine_take_unsent(struct ibpm_engine *engine, int *cause)
{
	uint32_t count = 0;

	for (unsigned i = 0; i < engine->count; i++) {
		struct ibpm_channel *channel = engine->channels[i];

		if (channel->unsent)
			*cause = channel->send_error;
		count += channel->unsent;
		channel->unsent = 0;
	}
	return count;
}

int ibpm_engine_broken(const struct ibpm_engine *engine)
{
	for (unsigned i = 0; i < engine->count; i++)
		if (engine->channels[i]->broken)
			return engine->channels[i]->broken;
	return 0;
}
