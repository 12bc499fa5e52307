/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A preload that gives a simulated host the devices of a real one. Whichever is opened is ibsim0 in
 * truth. DEVICES names the case:
 *
 *   many      40 Ethernet devices come before ibsim0
 *   vf        an active virtual function, a0, which cannot send SMPs
 *   xdr       ibsim0 sends only SMPs, and gsi0, with the same GUID, all other MADs
 *   locked    the umad device may not be opened
 *   no agent  the kernel has no room for another agent
 */
#include <dlfcn.h>
#include <endian.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mad.h"

#define SIMULATED "ibsim0"
#define IS_SM_DISABLED 0x400
#define MANY 40

static char opened[2048]; /* the first letter of each descriptor's device */

static bool is_case(const char *name)
{
	const char *devices = getenv("DEVICES");

	return devices && strcmp(devices, name) == 0;
}

static int list(char names[MANY + 1][UMAD_CA_NAME_LEN])
{
	int count = 0;

	for (; is_case("many") && count < MANY; count++)
		snprintf(names[count], UMAD_CA_NAME_LEN, "eth%d", count);
	if (is_case("vf") || is_case("xdr"))
		snprintf(names[count++], UMAD_CA_NAME_LEN, is_case("vf") ? "a0" : "gsi0");
	snprintf(names[count++], UMAD_CA_NAME_LEN, SIMULATED);
	return count;
}

/* The harness asks ibstat which devices can really be reached, and must get the true answer. */
static bool is_ibstat(void)
{
	return strcmp(program_invocation_short_name, "ibstat") == 0;
}

int umad_get_cas_names(char cas[][UMAD_CA_NAME_LEN], int max)
{
	int (*next_names)(char[][UMAD_CA_NAME_LEN], int) = dlsym(RTLD_NEXT, "umad_get_cas_names");
	char names[MANY + 1][UMAD_CA_NAME_LEN];
	int count = list(names);

	if (is_ibstat())
		return next_names(cas, max);
	count = count < max ? count : max;
	memcpy(cas, names, (size_t)count * UMAD_CA_NAME_LEN);
	return count;
}

struct umad_device_node *umad_get_ca_device_list(void)
{
	struct umad_device_node *(*next_list)(void) = dlsym(RTLD_NEXT, "umad_get_ca_device_list");
	char names[MANY + 1][UMAD_CA_NAME_LEN];
	struct umad_device_node *head = NULL;

	if (is_ibstat())
		return next_list();
	for (int i = list(names); i--;) {
		struct umad_device_node *node = malloc(sizeof(*node) + UMAD_CA_NAME_LEN);

		if (!node)
			abort();
		*node = (struct umad_device_node){ head,
						   memcpy(node + 1, names[i], UMAD_CA_NAME_LEN) };
		head = node;
	}
	return head;
}

int umad_get_ca(const char *ca_name, umad_ca_t *ca)
{
	int (*next_get)(const char *, umad_ca_t *) = dlsym(RTLD_NEXT, "umad_get_ca");
	int result = next_get(SIMULATED, ca);
	umad_port_t *port = result < 0 ? NULL : ca->ports[1];

	if (!port || !ca_name || strcmp(ca_name, SIMULATED) == 0)
		return result;
	port->capmask |= htobe32(IS_SM_DISABLED);
	if (!is_case("xdr"))
		port->port_guid ^= htobe64(0x7700000000);
	if (is_case("many"))
		snprintf(port->link_layer, sizeof(port->link_layer), "Ethernet");
	return result;
}

int umad_get_port(__attribute__((unused)) const char *ca_name, int portnum, umad_port_t *port)
{
	int (*next_get)(const char *, int, umad_port_t *) = dlsym(RTLD_NEXT, "umad_get_port");

	return next_get(SIMULATED, portnum, port);
}

int umad_open_port(const char *ca_name, int portnum)
{
	int (*next_open)(const char *, int) = dlsym(RTLD_NEXT, "umad_open_port");
	int port;

	if (is_case("locked")) {
		errno = EACCES;
		return -EIO;
	}
	port = next_open(SIMULATED, portnum);
	if (port >= 0 && port < (int)sizeof(opened))
		opened[port] = *ca_name;
	return port;
}

int umad_register(int portid, int mgmt_class, int mgmt_version, uint8_t rmpp_version,
		  long method_mask[16 / sizeof(long)])
{
	int (*next_register)(int, int, int, uint8_t, long *) = dlsym(RTLD_NEXT, "umad_register");
	bool is_smp = mgmt_class == CLASS_SM || mgmt_class == CLASS_SM_DIRECTED;
	bool has_smi = opened[portid] == *SIMULATED;

	if (is_case("no agent") && !is_smp) {
		errno = ENOMEM;
		return -EPERM;
	}
	if (is_smp ? !has_smi : has_smi && is_case("xdr")) {
		errno = EPROTONOSUPPORT;
		return -EPERM;
	}
	return next_register(portid, mgmt_class, mgmt_version, rmpp_version, method_mask);
}
