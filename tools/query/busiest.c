/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "tools/query/busiest.h"
#include "tools/query/points.h"
#include "tools/query/rises.h"

/* About two seconds' work. */
#define MOST_SAMPLES 16000000

static void add_rise(void *context, const struct ibpm_stored_rise *rise)
{
	const struct ibpm_busiest *busiest = context;
	uint32_t index = ibpm_past_index(&busiest->past, rise->port);

	if (index != IBPM_NO_PORT)
		ibpm_add_known(&busiest->means.rates[index].errors, (double)rise->increase);
}

struct port_shares {
	struct ibpm_mean sent, received, wait;
};

struct sharing {
	struct ibpm_busiest *busiest;
	struct port_shares *ports;
};

static void add_shares(void *context, struct ibpm_span period, double seconds,
		       const struct ibpm_rates *rates)
{
	const struct sharing *sharing = context;
	const struct ibpm_snapshot *fabric = sharing->busiest->past.fabric;

	ibpm_past_advance(&sharing->busiest->past, period.until_ns);
	for (uint32_t i = 0; i < fabric->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(fabric, i);
		struct port_shares *shares = &sharing->ports[i];

		if (!sharing->busiest->chosen[i])
			continue;
		ibpm_mean_add(&shares->sent, ibpm_link_share(port, rates[i].xmit_bytes), seconds);
		ibpm_mean_add(&shares->received, ibpm_link_share(port, rates[i].rcv_bytes),
			      seconds);
		ibpm_mean_add(&shares->wait, ibpm_wait_share(fabric, port, rates[i].xmit_wait),
			      seconds);
	}
}

static void read_means(struct ibpm_busiest *busiest, struct ibpm_db *db, struct ibpm_span span)
{
	uint32_t count = busiest->past.fabric->port_count;
	struct sharing sharing = { busiest, ibpm_db_calloc(db, count, sizeof(*sharing.ports)) };

	busiest->shares = ibpm_db_calloc(db, count, sizeof(*busiest->shares));
	busiest->means = (struct ibpm_means){ .each = add_shares,
					      .context = &sharing,
					      .most_samples = MOST_SAMPLES,
					      .wanted = busiest->chosen };
	if (sharing.ports && busiest->shares)
		ibpm_find_means(&busiest->means, db, &busiest->past, span, span.until_ns);
	for (uint32_t i = 0; sharing.ports && busiest->shares && i < count; i++)
		busiest->shares[i] =
			(struct ibpm_link_shares){ fmax(ibpm_mean_of(sharing.ports[i].sent),
							ibpm_mean_of(sharing.ports[i].received)),
						   ibpm_mean_of(sharing.ports[i].wait) };
	busiest->means.context = NULL;
	free(sharing.ports);
	ibpm_past_advance(&busiest->past, IBPM_NEVER);
}

static void read_rates(struct ibpm_busiest *busiest, struct ibpm_db *db, struct ibpm_span span)
{
	const struct ibpm_snapshot *fabric = busiest->past.fabric;
	int64_t last_ns = ibpm_find_last_reading(db, span).time_ns;

	read_means(busiest, db, span);
	if (!busiest->means.rates)
		return;
	for (uint32_t i = 0; i < fabric->port_count; i++) {
		struct ibpm_port *port = (struct ibpm_port *)ibpm_snapshot_port(fabric, i);

		port->stale = !(busiest->means.rates[i].seconds > 0);
		port->time_ns = port->stale ? 0 : last_ns;
		busiest->means.rates[i].errors = port->stale ? NAN : 0;
	}
	ibpm_find_rises(
		db, &(struct ibpm_rise_search){ .span = ibpm_span_as_read(db, span, false),
						.counters = ibpm_counters_of_kind(IBPM_KIND_ERROR),
						.each = add_rise,
						.context = busiest });
}

int ibpm_query_busiest(struct ibpm_busiest *busiest, struct ibpm_db *db, struct ibpm_span span,
		       const struct ibpm_scope *scope, struct ibpm_error *error)
{
	*busiest = (struct ibpm_busiest){ 0 };
	ibpm_db_begin(db);
	if (ibpm_past_load(&busiest->past, db, span, error) == 0)
		busiest->chosen =
			ibpm_db_calloc(db, busiest->past.fabric->port_count, sizeof(bool));
	if (busiest->chosen) {
		ibpm_scope_mark(scope, busiest->past.fabric, busiest->chosen);
		read_rates(busiest, db, span);
	}
	return ibpm_db_end(db, error) < 0 || !busiest->means.rates ? -1 : 0;
}

void ibpm_busiest_release(struct ibpm_busiest *busiest)
{
	ibpm_past_release(&busiest->past);
	free(busiest->chosen);
	free(busiest->shares);
	free(busiest->means.rates);
}
