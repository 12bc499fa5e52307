/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/util/files.h"
#include "common/util/lines.h"
#include "perfmgr/consumers/alerts/mutes.h"

#define MAX_MUTES 10000
#define LINE_SIZE 48
#define HEADING "# Written by `ibpm mute`: node GUID, port, and the end in Unix seconds.\n"

static int compare(const void *left, const void *right)
{
	const struct ibpm_mute *a = left, *b = right;

	return a->guid != b->guid ? (a->guid > b->guid ? 1 : -1) : (int)a->number - (int)b->number;
}

/* Later versions may add words. */
static bool parse(char *line, struct ibpm_mute *mute)
{
	mute->guid = strtoull(line, &line, 16);
	mute->number = (uint8_t)strtoul(line, &line, 10);
	mute->until = strtoll(line, &line, 10);
	mute->is_fixed = true;
	return mute->guid && mute->number && mute->until > 0 &&
	       mute->until < INT64_MAX / IBPM_SECOND && (!*line || *line == ' ');
}

int ibpm_mutes_load(struct ibpm_mutes *mutes, const char *folder, struct ibpm_error *error)
{
	struct ibpm_lines lines;
	int result = 0;
	char *line;

	free(mutes->entries);
	*mutes = (struct ibpm_mutes){ 0 };
	snprintf(mutes->path, sizeof(mutes->path), "%s/" IBPM_MUTES_FILE, folder);
	mutes->loaded_ns = ibpm_mono_ns();
	mutes->clock_offset_ns = ibpm_wall_ns() - mutes->loaded_ns;
	if (ibpm_lines_open(&lines, mutes->path, (size_t)MAX_MUTES * 1024, error) < 0)
		return errno == ENOENT ? 0 : ibpm_file_keep_aside(mutes->path, error);
	mutes->entries = calloc(MAX_MUTES, sizeof(*mutes->entries));
	if (!mutes->entries)
		result = ibpm_fail(error, "out of memory for %s", mutes->path);
	while (mutes->entries && (line = ibpm_lines_next(&lines))) {
		if (mutes->count < MAX_MUTES && parse(line, &mutes->entries[mutes->count]))
			mutes->count++;
		else
			result = ibpm_fail(error, "%s:%u is damaged", mutes->path, lines.number);
	}
	ibpm_lines_close(&lines);
	if (mutes->entries)
		qsort(mutes->entries, mutes->count, sizeof(*mutes->entries), compare);
	return result < 0 ? ibpm_file_keep_aside(mutes->path, error) : 0;
}

int64_t ibpm_mutes_until(const struct ibpm_mutes *mutes, uint64_t guid, unsigned number)
{
	const struct ibpm_mute key = { .guid = guid, .number = number };
	const struct ibpm_mute *mute =
		mutes->count ? bsearch(&key, mutes->entries, mutes->count, sizeof(key), compare)
			     : NULL;

	/* By the wall clock as last followed, so that a step since then ends none. */
	return mute && mute->until > (ibpm_mono_ns() + mutes->clock_offset_ns) / IBPM_SECOND
		       ? mute->until
		       : 0;
}

static int save(const char *path, const struct ibpm_mute *entries, size_t count,
		struct ibpm_error *error)
{
	struct iovec parts[] = { { HEADING, sizeof(HEADING) - 1 },
				 { malloc(count * LINE_SIZE + 1), 0 } };
	char *text = parts[1].iov_base;
	int result;

	if (!text)
		return ibpm_fail(error, "out of memory");
	for (size_t i = 0; i < count; i++)
		parts[1].iov_len += (size_t)snprintf(text + parts[1].iov_len, LINE_SIZE,
						     IBPM_GUID " %u %" PRId64 "\n", entries[i].guid,
						     entries[i].number, entries[i].until);
	result = ibpm_file_replace(path, "new", parts, 2, true, error);
	free(text);
	return result;
}

int ibpm_mutes_move(struct ibpm_mutes *mutes, const char *folder, struct ibpm_error *error)
{
	snprintf(mutes->path, sizeof(mutes->path), "%s/" IBPM_MUTES_FILE, folder);
	return save(mutes->path, mutes->entries, mutes->count, error);
}

static void move_ends(struct ibpm_mutes *mutes, int64_t step_ns)
{
	int64_t seconds = (step_ns + (step_ns < 0 ? -IBPM_SECOND : IBPM_SECOND) / 2) / IBPM_SECOND;
	struct ibpm_error ignored;
	bool moved = false;

	for (size_t i = 0; i < mutes->count; i++) {
		struct ibpm_mute *mute = &mutes->entries[i];

		if (mute->is_fixed)
			continue;
		mute->until = IBPM_MAX(mute->until + seconds, 1);
		moved = true;
	}
	/* If this fails, the old ends are still on file, and the next change saves the new ones. */
	if (moved)
		save(mutes->path, mutes->entries, mutes->count, &ignored);
}

void ibpm_mutes_follow_clock(struct ibpm_mutes *mutes)
{
	int64_t now_ns = ibpm_mono_ns(), wall_ns = ibpm_wall_ns();
	int64_t step_ns = wall_ns - now_ns - mutes->clock_offset_ns;

	mutes->clock_offset_ns += step_ns;
	if (llabs(step_ns) >= IBPM_LEAST_STEP_NS)
		move_ends(mutes, step_ns);
	if (!mutes->loaded_ns || now_ns - mutes->loaded_ns < IBPM_CLOCK_SETTLES_NS)
		return;
	mutes->loaded_ns = 0;
	for (size_t i = 0; i < mutes->count; i++)
		mutes->entries[i].is_fixed &= mutes->entries[i].until <= wall_ns / IBPM_SECOND;
}

int ibpm_mutes_set(struct ibpm_mutes *mutes, const struct ibpm_snapshot *snapshot,
		   const bool *chosen, int64_t until, struct ibpm_error *error)
{
	struct ibpm_mute *entries = calloc(MAX_MUTES + 1, sizeof(*entries));
	size_t count = 0;

	if (!entries)
		return ibpm_fail(error, "out of memory");
	for (size_t i = 0; i < mutes->count; i++) {
		const struct ibpm_mute *mute = &mutes->entries[i];
		uint32_t index = ibpm_snapshot_find(snapshot, mute->guid, mute->number);

		if ((ibpm_mutes_until(mutes, mute->guid, mute->number) ||
		     (mute->is_fixed && mutes->loaded_ns)) &&
		    (index == IBPM_NO_PORT || !chosen[index]))
			entries[count++] = *mute;
	}
	for (uint32_t i = 0; until && i < snapshot->port_count && count <= MAX_MUTES; i++)
		if (chosen[i])
			entries[count++] =
				(struct ibpm_mute){ ibpm_snapshot_port(snapshot, i)->guid,
						    ibpm_snapshot_port(snapshot, i)->number, until,
						    false };
	qsort(entries, count, sizeof(*entries), compare);
	if (count > MAX_MUTES || save(mutes->path, entries, count, error) < 0) {
		free(entries);
		return count > MAX_MUTES ? ibpm_fail(error, "up to 10,000 ports may be muted") : -1;
	}
	free(mutes->entries);
	mutes->entries = entries;
	mutes->count = count;
	return 0;
}
