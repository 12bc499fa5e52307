/* SPDX-License-Identifier: BSD-2-Clause */
/* Takes the differences between a snapshot and the port cache. */
#include "event_db_plugins/sqlite/samples/write.h"
#include "event_db_plugins/sqlite/write/counts.h"
#include "event_db_plugins/sqlite/write/errors.h"

#include <string.h>

#include "event_db_plugins/sqlite/write/rollup.h"

struct writer {
	const struct ibpm_snapshot *snapshot;
	const struct ibpm_sql_period *period;
	struct ibpm_sql_sample_writer *samples;
	struct ibpm_sql_batch *errors;	 /* NULL if the snapshot ends no period */
	struct ibpm_sql_rollup *rollups; /* by scope */
};

static bool is_hca(const struct writer *writer, const struct ibpm_port *port)
{
	return ibpm_snapshot_node(writer->snapshot, port->node)->type == IBPM_NODE_HCA;
}

static void write_rise(const struct writer *writer, const struct ibpm_sql_cached_port *cached,
		       const struct ibpm_port *port, unsigned counter, uint64_t increase)
{
	/* A port that answered only in part still has the time of its last full reading. */
	ibpm_sql_write_error(writer->errors, cached->id, counter, increase,
			     port->stale ? writer->snapshot->time_ns : port->time_ns);
	writer->rollups[IBPM_SQL_ALL_PORTS].errors += (double)increase;
	if (is_hca(writer, port))
		writer->rollups[IBPM_SQL_HCA_PORTS].errors += (double)increase;
}

/* Errors are written at once; traffic waits in `unsampled` for a reading with a time. */
static void take_totals(const struct writer *writer, struct ibpm_sql_cached_port *cached,
			const struct ibpm_port *port)
{
	const uint64_t *totals = ibpm_port_totals(writer->snapshot, port);
	uint64_t comparable = ibpm_port_comparable(&cached->port, port);
	uint64_t errors = ibpm_counters_of_kind(IBPM_KIND_ERROR);

	for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++) {
		uint64_t bit = IBPM_BIT(id), before = cached->totals[id];

		if (!(port->valid & bit) || totals[id] == before)
			continue;
		/* Errors belong to a sweep, so those that were read between two wait for the
		 * second. */
		if (!writer->errors && (comparable & bit & errors) && totals[id] > before)
			continue;
		cached->totals[id] = totals[id];
		if (totals[id] < before)
			comparable &= ~bit;
		else if (comparable & bit & errors)
			write_rise(writer, cached, port, id, totals[id] - before);
		else if (id <= IBPM_XMIT_WAIT && (comparable & bit & IBPM_SQL_RATED))
			cached->unsampled[id] += totals[id] - before;
	}
	cached->unsampled_valid &= comparable;
	cached->port.valid = port->valid;
	cached->port.epoch = port->epoch;
}

static bool has_moved(const struct ibpm_sql_cached_port *cached)
{
	for (unsigned id = 0; id <= IBPM_XMIT_WAIT; id++)
		if ((cached->unsampled_valid & IBPM_BIT(id)) && cached->unsampled[id])
			return true;
	return false;
}

static bool was_stuck(const struct ibpm_sql_cached_port *cached, const struct ibpm_port *port)
{
	/* The clock of another series says nothing about this one. */
	int64_t start_ns = cached->port.series == port->series ? cached->port.mono_ns : 0;

	return port->stuck_ns > start_ns;
}

/* After a reboot the counts are known and the time that they took is not. */
static struct ibpm_sql_sample sample_of(const struct ibpm_sql_cached_port *cached,
					const struct ibpm_port *port)
{
	struct ibpm_sql_sample sample = { .lower_bound = was_stuck(cached, port),
					  .valid = cached->unsampled_valid };

	if (ibpm_port_seconds(&cached->port, port) > 0)
		sample.ns = port->mono_ns - cached->port.mono_ns;
	memcpy(sample.counts, cached->unsampled, sizeof(sample.counts));
	return sample;
}

static void roll_up(const struct writer *writer, const struct ibpm_port *port,
		    const struct ibpm_sql_sample *sample)
{
	ibpm_sql_rollup_add(&writer->rollups[IBPM_SQL_ALL_PORTS], sample);
	if (is_hca(writer, port))
		ibpm_sql_rollup_add(&writer->rollups[IBPM_SQL_HCA_PORTS], sample);
}

/*
 * True if a sample of zeros may have the period's length in place of its own, which lets it be
 * stored as one bit.
 */
static bool fits_period(const struct writer *writer, const struct ibpm_sql_cached_port *cached,
			const struct ibpm_port *port)
{
	return writer->period->ns > 0 && !cached->port.stale && !port->stale &&
	       !was_stuck(cached, port);
}

static void start_interval(struct ibpm_sql_cached_port *cached, const struct ibpm_port *port)
{
	for (unsigned id = 0; id <= IBPM_XMIT_WAIT; id++)
		cached->unsampled[id] = 0;
	cached->unsampled_valid = port->valid & IBPM_SQL_RATED;
	cached->port.series = port->series;
	cached->port.mono_ns = port->mono_ns;
}

static void end_period(const struct writer *writer, struct ibpm_sql_cached_port *cached,
		       const struct ibpm_port *port)
{
	bool read_again = port->series && (port->series != cached->port.series ||
					   port->mono_ns != cached->port.mono_ns);
	bool has_rate = cached->unsampled_valid && ibpm_port_seconds(&cached->port, port) > 0;
	bool has_counts = read_again && has_moved(cached);
	struct ibpm_sql_sample sample = sample_of(cached, port);

	if (has_counts || has_rate) {
		roll_up(writer, port, &sample);
		if (!has_counts && fits_period(writer, cached, port))
			sample.ns = writer->period->ns;
		ibpm_sql_write_sample(writer->samples, cached->id, &sample);
	}
	if (read_again)
		start_interval(cached, port);
}

void ibpm_sql_write_counts(struct ibpm_sql *db, struct ibpm_sql_port_cache *cache,
			   struct ibpm_sql_update *update)
{
	struct ibpm_sql_rollup rollups[IBPM_SQL_SCOPES] = { 0 };
	struct ibpm_sql_batch errors = ibpm_sql_begin_batch(db, &update->period);
	struct ibpm_sql_sample_writer samples;
	const struct writer writer = { update->snapshot, &update->period, &samples,
				       update->ends_period ? &errors : NULL, rollups };
	sqlite3_stmt *save = ibpm_sql_prepare_save(db);

	ibpm_sql_begin_samples(&samples, db, &update->period);
	for (uint32_t i = 0; i < cache->count && !ibpm_sql_failed(db); i++) {
		const struct ibpm_port *port =
			ibpm_snapshot_port(update->snapshot, cache->by_id[i]);
		struct ibpm_sql_cached_port *cached = &cache->entries[cache->by_id[i]];

		take_totals(&writer, cached, port);
		if (update->ends_period)
			end_period(&writer, cached, port);
		cached->port.stale = port->stale;
		ibpm_sql_cached_port_save(db, save, cached, port);
	}
	ibpm_sql_flush_samples(&samples);
	ibpm_sql_end_batch(&errors, update->snapshot->time_ns);
	for (int scope = 0; update->ends_period && scope < IBPM_SQL_SCOPES; scope++)
		ibpm_sql_rollup_write(db, &rollups[scope], &update->period, scope);
}
