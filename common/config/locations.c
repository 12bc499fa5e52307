/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "common/config/locations.h"
#include "common/util/files.h"
#include "common/util/lines.h"

#define MAX_FILE_SIZE (1 << 16)

static void print(FILE *out, const void *context)
{
	const struct ibpm_locations *locations = context;

	fprintf(out, "state_dir %s\ndatabase %s\ngroups %s\n", locations->state_dir,
		locations->database, locations->groups);
}

int ibpm_locations_write(const struct ibpm_locations *locations, const char *folder,
			 struct ibpm_error *error)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/" IBPM_LOCATIONS_FILE, folder);
	return ibpm_file_print(path, print, locations, error);
}

int ibpm_locations_read(struct ibpm_locations *locations, const char *folder,
			struct ibpm_error *error)
{
	char path[PATH_MAX], *text, *rest, *line;

	*locations = (struct ibpm_locations){ 0 };
	snprintf(path, sizeof(path), "%s/" IBPM_LOCATIONS_FILE, folder);
	rest = text = ibpm_text_file_read(path, MAX_FILE_SIZE, error);
	if (!text)
		return -1;
	/* Later versions may add keys. */
	while ((line = strsep(&rest, "\n"))) {
		const char *key = strsep(&line, " ");
		char *field = strcmp(key, "state_dir") == 0  ? locations->state_dir
			      : strcmp(key, "database") == 0 ? locations->database
			      : strcmp(key, "groups") == 0   ? locations->groups
							     : NULL;

		if (field && line)
			snprintf(field, PATH_MAX, "%s", line);
	}
	free(text);
	return 0;
}
