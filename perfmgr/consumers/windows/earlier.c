/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "common/util/units.h"
#include "perfmgr/consumers/windows/earlier.h"

#define FOR_EACH_UPLOAD(upload, uploads)                     \
	for (struct ibpm_upload * (upload) = (uploads)->all; \
	     (upload) < (uploads)->all + IBPM_COUNT((uploads)->all); (upload)++)

void ibpm_upload_release(struct ibpm_upload *upload)
{
	free(upload->ports);
	*upload = (struct ibpm_upload){ 0 };
}

void ibpm_uploads_expire(struct ibpm_uploads *uploads, int64_t mono_ns)
{
	FOR_EACH_UPLOAD(upload, uploads)
		if (upload->used_ns < mono_ns)
			ibpm_upload_release(upload);
}

struct ibpm_upload *ibpm_uploads_find(struct ibpm_uploads *uploads, uint32_t uid, pid_t pid,
				      int64_t count, struct ibpm_error *error)
{
	FOR_EACH_UPLOAD(upload, uploads)
		if (upload->used_ns && upload->uid == uid && upload->pid == pid &&
		    (int64_t)upload->count == count)
			return upload;
	ibpm_fail(error, "too many windows are being started in the past; try again");
	return NULL;
}

/* A user has one at a time, so that nobody can crowd out the others. */
static struct ibpm_upload *begin(struct ibpm_uploads *uploads, uint32_t uid, pid_t pid)
{
	struct ibpm_upload *place = uploads->all;

	FOR_EACH_UPLOAD(upload, uploads) {
		if (upload->used_ns && upload->uid == uid) {
			place = upload;
			break;
		}
		if (upload->used_ns < place->used_ns)
			place = upload;
	}
	ibpm_upload_release(place);
	place->uid = uid;
	place->pid = pid;
	return place;
}

int ibpm_uploads_add(struct ibpm_uploads *uploads, uint32_t uid, pid_t pid, size_t most, int count,
		     const char *const *words, struct ibpm_error *error)
{
	int64_t offset = count ? ibpm_parse_count(words[0]) : -1;
	struct ibpm_upload *upload = offset ? ibpm_uploads_find(uploads, uid, pid, offset, error)
					    : begin(uploads, uid, pid);

	if (!upload)
		return -1;
	upload->used_ns = ibpm_mono_ns();
	for (int i = 1; i < count; i++) {
		if (upload->count >= most)
			return ibpm_fail(error,
					 "that window has too many ports to start in the past");
		if (!ibpm_grow(&upload->ports, upload->count, sizeof(*upload->ports)))
			return ibpm_fail(error, "out of memory");
		if (!ibpm_earlier_port_read(&upload->ports[upload->count], words[i]))
			return ibpm_fail(error, "the earlier totals are malformed");
		upload->count++;
	}
	return 0;
}
