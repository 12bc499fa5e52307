/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/config/options.h"
#include "common/protocol.h"
#include "common/util/files.h"
#include "common/util/text.h"
#include "perfmgr/events/commands.h"
#include "perfmgr/manager/retention_guard.h"

#define ANSWER_NS (4 * IBPM_SECOND)
#define POLL_US 5000

/* In the order of the plugin's command `loss`. */
static const char *const limits[] = { "sqlite.keep_sweeps", "sqlite.keep_minutes",
				      "sqlite.keep_hours", "sqlite.max_size" };

/* Returns 1 and what would be lost, if anything, for free(). Otherwise the plugin cannot say. */
static int ask_plugin(struct ibpm_requests *requests, int count, char *const *words, char **answer,
		      size_t *length)
{
	int64_t deadline_ns = ibpm_mono_ns() + ANSWER_NS;
	struct ibpm_call *call = NULL;
	struct ibpm_error ignored;
	int result = 0;

	for (; !result && !requests->stopping && ibpm_mono_ns() < deadline_ns; usleep(POLL_US)) {
		if (!call)
			call = ibpm_hub_call(requests->hub, "sqlite", false, count, words, true,
					     &ignored);
		if (call)
			result = ibpm_hub_call_result(requests->hub, call, answer, length);
		else if (errno != EAGAIN)
			result = -1;
	}
	ibpm_hub_call_release(requests->hub, call);
	return result;
}

static int check_lower_limits(struct ibpm_requests *requests, const json_t *before,
			      const json_t *after, struct ibpm_error *error)
{
	const char *path = ibpm_option(after, "sqlite.path");
	char *words[IBPM_COUNT(limits) + 1] = { "loss" }, lowered[256] = "", *answer = NULL;
	size_t length = 0;
	int result;

	for (size_t i = 0; i < IBPM_COUNT(limits); i++) {
		char shown[IBPM_VALUE_SIZE];

		words[i + 1] = "0";
		if (ibpm_option_number(after, limits[i]) >= ibpm_option_number(before, limits[i]))
			continue;
		words[i + 1] = (char *)ibpm_option(after, limits[i]);
		ibpm_option_show(limits[i], words[i + 1], shown);
		ibpm_text_append(lowered, sizeof(lowered), "%s=%s ", limits[i], shown);
	}
	if (!*lowered)
		return 0;
	result = ask_plugin(requests, IBPM_COUNT(words), words, &answer, &length);
	if (result <= 0)
		ibpm_fail(
			error,
			"%smay delete history in %.200s, and the sqlite plugin cannot say how much; " IBPM_NEEDS_YES,
			lowered, path);
	else if (length)
		ibpm_fail(error, "%swould %.*s; " IBPM_NEEDS_YES, lowered, (int)length, answer);
	free(answer);
	return result > 0 && !length ? 0 : -1;
}

static void print_limits(FILE *out, const void *options)
{
	json_t *own = json_object();

	json_object_set(own, "sqlite.path", json_object_get(options, "sqlite.path"));
	for (size_t i = 0; i < IBPM_COUNT(limits); i++)
		json_object_set(own, limits[i], json_object_get(options, limits[i]));
	json_dumpf(own, out, 0);
	json_decref(own);
}

static bool has_sqlite(const json_t *options)
{
	return options && ibpm_list_has(ibpm_option(options, "plugins"), "sqlite");
}

int ibpm_guard_retention(struct ibpm_requests *requests, const json_t *before, const json_t *after,
			 const char *run_dir, struct ibpm_error *error)
{
	const char *path = ibpm_option(after, "sqlite.path");
	char file[PATH_MAX];

	if (!has_sqlite(after) || (access(path, F_OK) < 0 && errno == ENOENT))
		return 0;
	if (has_sqlite(before) && ibpm_option_is(before, "sqlite.path", path))
		return check_lower_limits(requests, before, after, error);
	if (!run_dir) /* nobody could agree: as at a start */
		return 0;
	snprintf(file, sizeof(file), "%s/" IBPM_LIMITS_FILE, run_dir);
	return ibpm_fail(error, "the limits may delete history in %.200s; %s", path,
			 ibpm_file_print(file, print_limits, after, error) == 0
				 ? IBPM_NEEDS_MEASURING
				 : IBPM_NEEDS_YES);
}
