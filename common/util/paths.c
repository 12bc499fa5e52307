/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/util/paths.h"

#define MAX_LINKS 20 /* in one path; each takes PATH_MAX of stack */
#define FOLDER_MODE 0755
#define FOLDER_FLAGS (O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

struct walk {
	unsigned links;
	struct ibpm_error *error;
};

static bool follows_all_links;

void ibpm_follow_all_links(bool all)
{
	follows_all_links = all;
}

void ibpm_close(int fd)
{
	int saved = errno;

	if (fd >= 0)
		close(fd);
	errno = saved;
}

void ibpm_place_close(const struct ibpm_place *place)
{
	ibpm_close(place->folder);
}

static int with_cause(int result, struct ibpm_error *error)
{
	return result < 0 ? ibpm_fail(error, "%s", strerror(errno)) : result;
}

static bool is_trusted(uid_t user)
{
	return follows_all_links || user == 0 || user == geteuid();
}

static bool belongs_to(const struct ibpm_place *place, uid_t user)
{
	struct stat status;

	return (fstat(place->folder, &status) == 0 && status.st_uid == user) ||
	       (fstatat(place->folder, place->name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		status.st_uid == user);
}

/* Moves the place into the folder that it names. */
static int enter(struct ibpm_place *place, struct ibpm_error *error)
{
	int folder = openat(place->folder, place->name, FOLDER_FLAGS);

	if (folder < 0)
		return with_cause(-1, error);
	close(place->folder);
	place->folder = folder;
	snprintf(place->name, sizeof(place->name), ".");
	return 0;
}

static int make_if_missing(const struct ibpm_place *place, struct ibpm_error *error)
{
	int folder;

	if (mkdirat(place->folder, place->name, FOLDER_MODE) < 0)
		return errno == EEXIST ? 0 : with_cause(-1, error);
	/* Not chmod(), which would follow a link that was put there just now. */
	folder =
		openat(place->folder, place->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (folder >= 0)
		fchmod(folder, FOLDER_MODE);
	ibpm_close(folder);
	return 0;
}

static int walk_path(struct walk *walk, struct ibpm_place *place, const char *path, bool make);

/* Moves the place to the link's target. Does nothing if there is no link. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_LINKS */
static int follow_link(struct walk *walk, struct ibpm_place *place)
{
	int fd = openat(place->folder, place->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	const struct ibpm_place start = *place;
	char target[PATH_MAX];
	struct stat status;
	ssize_t length = 0;

	if (fd < 0)
		return errno == ENOENT ? 0 : with_cause(-1, walk->error);
	/* Owner and target come from one descriptor, so they are those of one link. */
	if (fstat(fd, &status) == 0 && S_ISLNK(status.st_mode))
		length = readlinkat(fd, "", target, sizeof(target) - 1);
	ibpm_close(fd);
	if (length <= 0)
		return with_cause((int)length, walk->error);
	target[length] = '\0';

	errno = ELOOP;
	if (++walk->links > MAX_LINKS)
		return with_cause(-1, walk->error);
	if (walk_path(walk, place, target, false) < 0 || follow_link(walk, place) < 0)
		return -1;
	if (is_trusted(status.st_uid) || belongs_to(place, status.st_uid))
		return 0;
	errno = EACCES;
	return ibpm_fail(
		walk->error,
		"%s is a symbolic link of user %u to a place that is not theirs, so it is not followed",
		start.name, status.st_uid);
}

/* Moves the place along the path, up to its last name. With `make`, each name becomes a folder. */
/* NOLINTNEXTLINE(misc-no-recursion): as above */
static int walk_path(struct walk *walk, struct ibpm_place *place, const char *path, bool make)
{
	snprintf(place->name, sizeof(place->name), "%s", *path == '/' ? "/" : ".");
	while (*(path += strspn(path, "/"))) {
		size_t length = strcspn(path, "/");

		if (follow_link(walk, place) < 0 || enter(place, walk->error) < 0)
			return -1;
		errno = ENAMETOOLONG;
		if (length > NAME_MAX)
			return with_cause(-1, walk->error);
		snprintf(place->name, sizeof(place->name), "%.*s", (int)length, path);
		path += length;
		if (make && make_if_missing(place, walk->error) < 0)
			return -1;
	}
	/* ".." and "/" are not inside place->folder, so its owner must not vouch for them. */
	if (strcmp(place->name, "..") == 0 || strcmp(place->name, "/") == 0)
		return enter(place, walk->error);
	return 0;
}

static int find(struct ibpm_place *place, const char *path, bool follow, bool make,
		struct ibpm_error *error)
{
	struct walk walk = { 0, error };

	errno = ENOENT;
	place->folder = *path ? open(*path == '/' ? "/" : ".", FOLDER_FLAGS) : -1;
	if (place->folder < 0)
		return with_cause(-1, error);
	if (walk_path(&walk, place, path, make) == 0 && (!follow || follow_link(&walk, place) == 0))
		return 0;
	ibpm_place_close(place);
	return -1;
}

int ibpm_place_open(struct ibpm_place *place, const char *path, bool follow,
		    struct ibpm_error *error)
{
	return find(place, path, follow, false, error);
}

int ibpm_make_folder(const char *path, struct ibpm_error *error)
{
	struct ibpm_place place;

	if (find(&place, path, true, true, error) < 0)
		return -1;
	ibpm_place_close(&place);
	return 0;
}

/* With fs.protected_hardlinks off, a user can link any file into a folder that they may write. */
static bool may_be_planted(int fd, const struct ibpm_place *place)
{
	struct stat file, folder;

	if (fstat(fd, &file) < 0 || fstat(place->folder, &folder) < 0)
		return true;
	return file.st_nlink > 1 &&
	       (!is_trusted(folder.st_uid) || (folder.st_mode & (S_IWGRP | S_IWOTH)));
}

int ibpm_open(const char *path, int flags, mode_t mode, struct ibpm_error *error)
{
	struct ibpm_place place;
	int fd;

	flags |= O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
	/* Only the kernel can follow the likes of /dev/stdin. */
	if (follows_all_links)
		return with_cause(open(path, flags, mode), error);
	if (ibpm_place_open(&place, path, !(flags & (O_NOFOLLOW | O_EXCL)), error) < 0)
		return -1;
	fd = with_cause(openat(place.folder, place.name, flags | O_NOFOLLOW, mode), error);
	if (fd >= 0 && (flags & O_ACCMODE) != O_RDONLY && may_be_planted(fd, &place)) {
		close(fd);
		errno = EACCES;
		fd = ibpm_fail(error, "%s is a hard link in a folder that other users may write",
			       place.name);
	}
	ibpm_place_close(&place);
	return fd;
}

DIR *ibpm_open_folder(const char *path, struct ibpm_error *error)
{
	int fd = ibpm_open(path, O_RDONLY | O_DIRECTORY, 0, error);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);

	if (fd >= 0 && !folder) {
		with_cause(-1, error);
		ibpm_close(fd);
	}
	return folder;
}

int ibpm_unlink(const char *path, struct ibpm_error *error)
{
	struct ibpm_place place;
	int result;

	if (ibpm_place_open(&place, path, false, error) < 0)
		return -1;
	result = with_cause(unlinkat(place.folder, place.name, 0), error);
	ibpm_place_close(&place);
	return result;
}

int ibpm_rename(const char *from, const char *to, struct ibpm_error *error)
{
	struct ibpm_place old, new;
	int result;

	if (ibpm_place_open(&old, from, false, error) < 0)
		return -1;
	result = ibpm_place_open(&new, to, false, error);
	if (result == 0) {
		result = with_cause(renameat(old.folder, old.name, new.folder, new.name), error);
		ibpm_place_close(&new);
	}
	ibpm_place_close(&old);
	return result;
}
