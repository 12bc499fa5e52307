/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <string.h>

#include "common/util/files.h"
#include "common/util/text.h"
#include "perfmgr/consumers/incidents/baseline_file.h"

/* A sum, so that sorting the rows changes nothing. */
static uint64_t hash_of(const struct ibpm_baseline *baseline)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < baseline->count; i++) {
		const struct ibpm_cable *cable = &baseline->cables[i];
		const uint64_t fields[] = { cable->end.guid, cable->end.port, cable->peer.guid,
					    cable->peer.port };

		sum += ibpm_hash(0, fields, sizeof(fields));
	}
	return sum | 1;
}

static void write_end(FILE *out, struct ibpm_end end)
{
	/* The apostrophe keeps a name from being a spreadsheet's formula. */
	fprintf(out, IBPM_GUID ",%u,\"'", end.guid, end.port);
	for (const char *at = end.name; at && *at; at++)
		fprintf(out, *at == '"' ? "%c\"" : "%c", *at);
	fputs("\",", out);
}

static void write_cables(FILE *out, const void *context)
{
	const struct ibpm_baseline *baseline = context;

	fputs("guid,port,node_name,peer_guid,peer_port,peer_name,width,speed\n", out);
	for (size_t i = 0; i < baseline->count; i++) {
		const struct ibpm_cable *cable = &baseline->cables[i];

		write_end(out, cable->end);
		write_end(out, cable->peer);
		if (cable->width)
			fprintf(out, "%u", cable->width);
		fprintf(out, ",%s\n", cable->speed ? ibpm_speed_name(cable->speed) : "");
	}
}

bool ibpm_baseline_file_follow(struct ibpm_baseline_file *file, const struct ibpm_host *services)
{
	const char *path = services->option(services, "baseline");
	struct ibpm_baseline *baseline;
	struct ibpm_error ignored;
	char copy[PATH_MAX];

	if (!ibpm_file_edited(path, &file->seen))
		return false;
	if (strcmp(services->option(services, "scope"), "local") == 0) {
		ibpm_fail(&file->fault,
			  "baseline is not used: scope=local sees no cable's far end");
		return false;
	}
	snprintf(copy, sizeof(copy), "%s/" IBPM_BASELINE_COPY,
		 services->option(services, "state_dir"));
	baseline = ibpm_baseline_read(path, &file->fault);
	if (baseline) {
		if (ibpm_file_print(copy, write_cables, baseline, &file->fault) == 0)
			file->fault.text[0] = '\0';
	} else {
		baseline = file->baseline ? NULL : ibpm_baseline_read(copy, &ignored);
		ibpm_fail(&file->fault, "baseline: %s; %s", file->fault.text,
			  baseline || file->baseline ? "the last good one stays in use"
						     : "none is in use");
	}
	if (!baseline)
		return false;
	ibpm_baseline_destroy(file->baseline);
	file->baseline = baseline;
	file->hash = hash_of(baseline);
	return true;
}
