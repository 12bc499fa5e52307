/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A preload for runs under TSan, which dies when OpenSM cancels its receiver thread. That comes
 * after the plugins have been deleted, so the process ends here instead.
 */
#include <unistd.h>

void osm_vendor_delete(void *vendor)
{
	(void)vendor;
	_exit(0);
}
