/* SPDX-License-Identifier: BSD-2-Clause */
#include <fcntl.h>
#include <unistd.h>

#include "perfmgr/persist/renewed_file.h"

#define WRITER "new"

static void free_replaced(struct ibpm_renewed_file *file)
{
	if (file->has_replaced)
		ibpm_close(file->replaced);
	file->has_replaced = false;
}

static void drop_draft(struct ibpm_renewed_file *file)
{
	struct ibpm_error ignored;

	if (file->has_draft)
		ibpm_draft_close(&file->draft, false, false, &ignored);
	file->has_draft = false;
}

/* Somebody may have tidied the folder while the draft waited. */
static bool is_in_place(const struct ibpm_draft *draft)
{
	struct stat opened, named;

	return fstat(draft->fd, &opened) == 0 &&
	       fstatat(draft->place.folder, draft->name, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
	       opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

int ibpm_renewed_file_write(struct ibpm_renewed_file *file, const struct iovec *parts, int count,
			    struct ibpm_error *error)
{
	struct ibpm_draft *draft = &file->draft;

	free_replaced(file);
	file->size = 0;
	if (file->has_draft && !is_in_place(draft))
		drop_draft(file);
	if (!file->has_draft && ibpm_draft_open(draft, file->path, WRITER, error) < 0)
		return -1;
	file->has_draft = false;
	file->replaced =
		openat(draft->place.folder, draft->place.name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	file->has_replaced = file->replaced >= 0;
	if (ibpm_draft_close(draft, ibpm_write_parts(draft->fd, parts, count) == 0, false, error) <
	    0) {
		free_replaced(file);
		return -1;
	}
	for (int i = 0; i < count; i++)
		file->size += parts[i].iov_len;
	return 0;
}

bool ibpm_renewed_file_prepare(struct ibpm_renewed_file *file)
{
	struct ibpm_error ignored;

	if (!file->size)
		return false;
	free_replaced(file);
	file->has_draft = ibpm_draft_open(&file->draft, file->path, WRITER, &ignored) == 0;
	if (file->has_draft &&
	    fallocate(file->draft.fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)file->size) < 0)
		drop_draft(file);
	file->size = 0;
	return true;
}

void ibpm_renewed_file_release(struct ibpm_renewed_file *file)
{
	free_replaced(file);
	drop_draft(file);
}
