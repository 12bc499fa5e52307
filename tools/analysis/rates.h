/* SPDX-License-Identifier: BSD-2-Clause */
/* One port's rates, from two samples of its totals. */
#ifndef IBPM_ANALYSIS_RATES_H
#define IBPM_ANALYSIS_RATES_H

#include <ibpm/snapshot.h>

/* NAN is unknown. */
struct ibpm_rates {
	double seconds;
	double xmit_bytes; /* this and the next four are per second */
	double rcv_bytes;
	double xmit_packets;
	double rcv_packets;
	double xmit_wait;
	double errors;	  /* how many in those seconds */
	bool lower_bound; /* a counter stuck or was reset in that time */
};

/* `before` is of the same port, epoch and series. All is unknown for a stale port. */
struct ibpm_rates ibpm_rates_since(const struct ibpm_snapshot *snapshot,
				   const struct ibpm_port *port, const struct ibpm_sample *before);
/* Between the last two sweeps. */
struct ibpm_rates ibpm_rates_latest(const struct ibpm_snapshot *snapshot,
				    const struct ibpm_port *port);
struct ibpm_rates ibpm_rates_unknown(void);

/* Shares of the link's capacity, from 0 to 1; NAN if that or the rate is unknown. */
double ibpm_link_share(const struct ibpm_port *port, double bytes_per_s);
double ibpm_wait_share(const struct ibpm_port *port, double ticks_per_s); /* an estimate */

#endif
