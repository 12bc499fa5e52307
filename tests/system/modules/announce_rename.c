/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Sends trap 144 for a changed NodeDescription, as a host's driver does. It names ibsim's adapter,
 * so it can use no other.
 */
#include <stdio.h>
#include <stdlib.h>

#include <infiniband/umad.h>
#include <iba/ib_types.h>

int main(int argc, char **argv)
{
	static uint64_t umad[64];
	ib_mad_notice_attr_t *notice;
	int port, agent, length = MAD_BLOCK_SIZE;
	ib_smp_t *smp;

	if (argc != 4) {
		fputs("usage: announce_rename SM_LID OWN_LID CAPABILITY_MASK\n", stderr);
		return 2;
	}
	port = umad_open_port("ibsim0", 1);
	agent = port < 0 ? -1 : umad_register(port, IB_MCLASS_SUBN_LID, 1, 0, NULL);
	if (agent < 0)
		return 1;

	smp = umad_get_mad(umad);
	ib_mad_init_new((ib_mad_t *)smp, IB_MCLASS_SUBN_LID, 1, IB_MAD_METHOD_TRAP, cl_hton64(1),
			IB_MAD_ATTR_NOTICE, 0);
	notice = ib_smp_get_payload_ptr(smp);
	notice->generic_type = 0x80 | IB_NOTICE_TYPE_INFO;
	ib_notice_set_prod_type_ho(notice, IB_NODE_TYPE_CA);
	notice->g_or_v.generic.trap_num = cl_hton16(144);
	notice->issuer_lid = cl_hton16(strtoul(argv[2], NULL, 0));
	notice->data_details.ntc_144.lid = notice->issuer_lid;
	notice->data_details.ntc_144.local_changes = TRAP_144_MASK_OTHER_LOCAL_CHANGES;
	notice->data_details.ntc_144.new_cap_mask = cl_hton32(strtoul(argv[3], NULL, 0));
	notice->data_details.ntc_144.change_flgs = TRAP_144_MASK_NODE_DESCRIPTION_CHANGE;

	umad_set_addr(umad, (int)strtol(argv[1], NULL, 0), 0, 0, 0);
	if (umad_send(port, agent, umad, length, 0, 0) < 0)
		return 1;

	/* ibsim drops what a client sent if it leaves at once, so wait for a later MAD's reply. */
	smp->method = IB_MAD_METHOD_GET;
	smp->attr_id = IB_MAD_ATTR_NODE_INFO;
	if (umad_send(port, agent, umad, length, 1000, 0) < 0)
		return 1;
	return umad_recv(port, umad, &length, -1) < 0;
}
