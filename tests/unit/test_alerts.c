/* SPDX-License-Identifier: BSD-2-Clause */
/* Alerts over minutes of virtual time. */
#include <stdlib.h>

#include "perfmgr/consumers/alerts/alerts.h"
#include "tests/unit/fixture.h"

static struct ibpm_snapshot *shown;
static uint64_t announced, summaries, last_summary;

#define HOST __attribute__((unused)) const struct ibpm_host *unused

static const char *host_option(HOST, const char *key)
{
	if (strcmp(key, "state_dir") == 0)
		return rig->state_dir;
	if (strcmp(key, "alerts.quiet") == 0)
		return "600000000000";
	return strcmp(key, "alerts.thresholds") == 0 ? NULL : "0";
}

static void host_log(HOST, __attribute__((unused)) enum ibpm_severity severity,
		     __attribute__((unused)) const char *text)
{
}

static int host_post(HOST, const struct ibpm_event *event)
{
	announced += event->guid != 0;
	summaries += !event->guid;
	if (!event->guid)
		last_summary = event->value;
	return 0;
}

static const struct ibpm_host host = { .option = host_option, .log = host_log, .post = host_post };

static void sweeps(struct ibpm_alerts *alerts, unsigned times)
{
	while (times--) {
		struct ibpm_snapshot *before = shown;

		rig_sweeps(rig, 1);
		shown = test_malloc(rig->collector.store.now->size);
		memcpy(shown, rig->collector.store.now, rig->collector.store.now->size);
		ibpm_alerts_update(alerts, before, shown);
		assert_null(ibpm_alerts_fault(alerts));
		test_free(before);
	}
}

TEST(alerts_held_back_just_after_a_summary_are_in_the_next)
{
	struct device *devices[70];
	struct ibpm_alerts alerts;

	for (size_t i = 0; i < IBPM_COUNT(devices); i++)
		devices[i] = add(CONNECTX);
	ibpm_alerts_init(&alerts, &host);
	sweeps(&alerts, 1);
	for (size_t i = 0; i < IBPM_COUNT(devices); i++) {
		count(devices[i], IBPM_LINK_INTEGRITY_ERRORS, 1);
		if (i == 59)
			sweeps(&alerts, 1);
	}
	assert_int_equal(announced, 50);
	assert_int_equal(last_summary, 10);
	sweeps(&alerts, 200);
	assert_int_equal(summaries, 2);
	assert_int_equal(last_summary, 20);
	ibpm_alerts_reset(&alerts);
	test_free(shown);
}

TEST(two_readings_that_span_more_than_the_window_are_held_against_their_span)
{
	struct device *device = add(CONNECTX);
	struct ibpm_alerts alerts;

	announced = 0;
	shown = NULL;
	rig->options = "ibpm.interval=50s";
	ibpm_alerts_init(&alerts, &host);
	/* The limit is one a second. */
	for (unsigned i = 0; i < 10; i++) {
		count(device, IBPM_XMIT_DISCARDS, 45);
		sweeps(&alerts, 1);
	}
	assert_int_equal(announced, 0);
	count(device, IBPM_XMIT_DISCARDS, 65);
	sweeps(&alerts, 1);
	assert_int_equal(announced, 1);
	ibpm_alerts_reset(&alerts);
	test_free(shown);
}

TEST(a_dead_link_of_any_speed_keeps_its_limit_on_bit_errors)
{
	const struct ibpm_rule rule = { .kind = IBPM_RULE_BIT_ERRORS };
	struct device *device = add(CONNECTX);
	struct ibpm_port dead;

	rig_sweeps(rig, 1);
	dead = *port(device);
	dead.link.width = 0;
	assert_float_equal(ibpm_rule_limit(&rule, rig->collector.store.now, &dead, 100), 10, 0.01);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(alerts_held_back_just_after_a_summary_are_in_the_next),
		RIG_TEST(two_readings_that_span_more_than_the_window_are_held_against_their_span),
		RIG_TEST(a_dead_link_of_any_speed_keeps_its_limit_on_bit_errors),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
