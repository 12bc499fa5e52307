/* SPDX-License-Identifier: BSD-2-Clause */
#include <math.h>

#include "common/analysis/rates.h"

struct ibpm_rates ibpm_rates_unknown(void)
{
	return (struct ibpm_rates){ NAN, NAN, NAN, NAN, NAN, NAN, NAN, false };
}

static double rise(uint64_t known, uint64_t before, uint64_t after)
{
	return known && after >= before ? (double)(after - before) : NAN;
}

struct ibpm_rates ibpm_rates_since(const struct ibpm_snapshot *snapshot,
				   const struct ibpm_port *port, const struct ibpm_sample *before)
{
	struct ibpm_sample now;
	struct ibpm_rates rates;

	if (port->stale || before->mono_ns <= 0 || port->mono_ns <= before->mono_ns)
		return ibpm_rates_unknown();
	now = ibpm_port_sample(snapshot, port);
	rates.seconds = (double)(now.mono_ns - before->mono_ns) / 1e9;
#define RATE(field, id) (rise(port->valid & IBPM_BIT(id), before->field, now.field) / rates.seconds)
	rates.xmit_bytes = RATE(xmit_bytes, IBPM_XMIT_BYTES);
	rates.rcv_bytes = RATE(rcv_bytes, IBPM_RCV_BYTES);
	rates.xmit_packets = RATE(xmit_packets, IBPM_XMIT_PACKETS);
	rates.rcv_packets = RATE(rcv_packets, IBPM_RCV_PACKETS);
	rates.xmit_wait = RATE(xmit_wait, IBPM_XMIT_WAIT);
#undef RATE
	rates.errors = rise(port->valid & ibpm_counters_of_kind(IBPM_KIND_ERROR), before->errors,
			    now.errors);
	rates.lower_bound = port->stuck_ns > before->mono_ns;
	return rates;
}

struct ibpm_rates ibpm_rates_latest(const struct ibpm_snapshot *snapshot,
				    const struct ibpm_port *port)
{
	return ibpm_rates_since(snapshot, port, &port->earlier);
}

double ibpm_link_share(const struct ibpm_port *port, double bytes_per_s)
{
	double share = port->link.bytes_per_s ? bytes_per_s / (double)port->link.bytes_per_s : NAN;

	return share > 1 ? 1 : share;
}

double ibpm_wait_share(const struct ibpm_snapshot *snapshot, const struct ibpm_port *port,
		       double ticks_per_s)
{
	return ibpm_link_share(port, ticks_per_s * ibpm_wait_bytes(snapshot, port));
}
