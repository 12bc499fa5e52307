/* SPDX-License-Identifier: BSD-2-Clause */
/* Following a file that people edit. */
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/util/files.h"
#include "tests/unit/unit.h"

TEST(a_file_counts_as_emptied_only_after_a_second)
{
	char path[] = "/tmp/ibpm-edited-XXXXXX";
	int fd = mkstemp(path);
	struct stat seen = { 0 };
	int64_t start;

	assert_true(ibpm_file_edited(path, &seen));
	assert_int_equal(write(fd, "rule\n", 5), 5);
	assert_true(ibpm_file_edited(path, &seen));
	assert_false(ibpm_file_edited(path, &seen));

	start = ibpm_mono_ns();
	assert_int_equal(ftruncate(fd, 0), 0);
	while (!ibpm_file_edited(path, &seen)) {
		assert_true(ibpm_mono_ns() - start < IBPM_MINUTE);
		poll(NULL, 0, 10);
	}
	/* A file's times are a tick behind the clock. */
	assert_true(ibpm_mono_ns() - start > 900 * IBPM_MS);
	assert_int_equal(seen.st_size, 0);

	unlink(path);
	assert_true(ibpm_file_edited(path, &seen));
	close(fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_counts_as_emptied_only_after_a_second),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
