/* SPDX-License-Identifier: BSD-2-Clause */
/* One port's rates, from two samples of its totals. */
#ifndef IBPM_ANALYSIS_RATES_H
#define IBPM_ANALYSIS_RATES_H

#include <ibpm/snapshot.h>

/* An unknown figure is NAN. */
struct ibpm_rates {
	double seconds;
	double xmit_bytes; /* this and the next four are per second */
	double rcv_bytes;
	double xmit_packets;
	double rcv_packets;
	double xmit_wait;
	double errors;	  /* a count over `seconds`, not a rate */
	bool lower_bound; /* a counter stuck or was reset in that time */
};

/* Of a link's capacity, from 0 to 1; NAN if not known. */
struct ibpm_link_shares {
	double busier_way, wait;
};

/* `before` must be of the same port, epoch and series. A stale port's rates are all unknown. */
struct ibpm_rates ibpm_rates_since(const struct ibpm_snapshot *snapshot,
				   const struct ibpm_port *port, const struct ibpm_sample *before);
/* The rates between the last two sweeps. */
struct ibpm_rates ibpm_rates_latest(const struct ibpm_snapshot *snapshot,
				    const struct ibpm_port *port);
struct ibpm_rates ibpm_rates_unknown(void);

/* Return a share of the link's capacity, from 0 to 1; NAN if the capacity or rate is unknown. */
double ibpm_link_share(const struct ibpm_port *port, double bytes_per_s);
/* An estimate, unless the device has given port->tick. */
double ibpm_wait_share(const struct ibpm_snapshot *snapshot, const struct ibpm_port *port,
		       double ticks_per_s);

#endif
