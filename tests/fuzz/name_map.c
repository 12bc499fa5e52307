/* SPDX-License-Identifier: BSD-2-Clause */
/* Any bytes as a node name map: a good line before them still counts. */
#include "common/config/name_map.h"
#include "tests/fuzz/fuzz.h"

#define GOOD_LINE "0x10 \"kept # whole\"\n"

static void require_clean(__attribute__((unused)) void *context, const char *warning)
{
	REQUIRE(is_clean(warning));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint8_t *text = malloc(size + sizeof(GOOD_LINE));
	struct ibpm_name_map *map;
	struct ibpm_error error;

	REQUIRE(text);
	memcpy(mempcpy(text, GOOD_LINE, strlen(GOOD_LINE)), data, size);
	map = ibpm_name_map_read(as_file(text, size + strlen(GOOD_LINE)), require_clean, NULL,
				 &error);
	REQUIRE(map || memchr(data, 0, size));
	REQUIRE(!map || strcmp(ibpm_name_map_find(map, 0x10), "kept # whole") == 0);
	REQUIRE(!ibpm_name_map_find(map, 0));
	ibpm_name_map_destroy(map);
	free(text);
	return 0;
}
