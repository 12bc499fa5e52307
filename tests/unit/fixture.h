/* SPDX-License-Identifier: BSD-2-Clause */
/* For tests on the scripted agent. Each gets a fresh rig; shorthands mean a device's first port. */
#ifndef IBPM_FIXTURE_H
#define IBPM_FIXTURE_H

#include "tests/agent/rig.h"
#include "tests/unit/unit.h"

#define RIG_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

static struct rig *rig;

/* Befalls requests that match, so many times. */
static struct mishap {
	enum fate fate;
	unsigned times;
	unsigned attribute; /* 0: any */
	bool sets_only;
} mishap;

static inline enum fate follow_mishap(__attribute__((unused)) void *context,
				      const struct request *request)
{
	if (!mishap.times || (mishap.sets_only && !request->is_set) ||
	    (mishap.attribute && mishap.attribute != request->attribute))
		return DELIVERED;
	mishap.times--;
	return mishap.fate;
}

static inline int set_up(__attribute__((unused)) void **state)
{
	rig = rig_create(5000);
	rig->agent.script = follow_mishap;
	mishap.times = 0;
	return 0;
}

static inline int tear_down(__attribute__((unused)) void **state)
{
	rig_destroy(rig);
	return 0;
}

static inline struct device *add(enum model model)
{
	return agent_add(&rig->agent, model, 1);
}

static inline void count(struct device *device, unsigned id, uint64_t rise)
{
	device_count(device, device->ports, id, rise);
}

static inline void load(struct device *device, unsigned id, uint64_t per_us)
{
	device_catch_up(device, device->ports, rig->agent.now_ns);
	device->ports->loaded |= IBPM_BIT(id);
	device->ports->per_us = per_us;
}

static inline const struct ibpm_port *port(const struct device *device)
{
	return &rig_record(rig, device, device->first_number)->port;
}

static inline uint64_t total(const struct device *device, unsigned id)
{
	return rig_record(rig, device, device->first_number)->totals[id];
}

static inline enum ibpm_unread why_unread(const struct device *device)
{
	const struct ibpm_snapshot *now = rig->collector.store.now;

	return ibpm_port_unread(now, ibpm_snapshot_find(now, device->guid, device->first_number));
}

static inline unsigned times_logged(const char *text)
{
	unsigned times = 0;

	for (const char *at = strstr(rig->logged, text); at; at = strstr(at + 1, text))
		times++;
	return times;
}

#endif
