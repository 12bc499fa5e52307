/* SPDX-License-Identifier: BSD-2-Clause */
/* A preload that refuses the umad device to ibpm's sweeper, and not to OpenSM. */
#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/prctl.h>

#include <infiniband/umad.h>

int umad_open_port(const char *ca_name, int portnum)
{
	int (*next_open)(const char *, int) = dlsym(RTLD_NEXT, "umad_open_port");
	char thread[16] = "";

	prctl(PR_GET_NAME, thread);
	return strcmp(thread, "ibpm-sweeper") == 0 ? -EACCES : next_open(ca_name, portnum);
}
