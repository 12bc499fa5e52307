/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The state table "diagnostics": what each port last said of its module and its PHY. It has rows
 * only with the option `diagnostics`. Numbers that are not known are NAN.
 */
#ifndef IBPM_DIAGNOSTICS_H
#define IBPM_DIAGNOSTICS_H

#include <math.h>

#include <ibpm/table.h>

#define IBPM_DIAGNOSTICS_TABLE "diagnostics"
#define IBPM_DIAGNOSTICS_VERSION 1

#define IBPM_MAX_LANES 8
#define IBPM_MODULE_TEXT_SIZE 17
#define IBPM_DARK_DBM (-40) /* the power of a lane without light */

/* The values of these enums are stored. Later releases may add some. */
enum ibpm_module_kind {
	IBPM_MODULE_UNKNOWN,
	IBPM_MODULE_ACTIVE_CABLE,
	IBPM_MODULE_OPTICAL, /* its fibre can be taken out */
	IBPM_MODULE_COPPER,
	IBPM_MODULE_UNPLUGGED,
};

enum ibpm_diagnostics_status {
	IBPM_DIAGNOSTICS_READ,
	IBPM_DIAGNOSTICS_NO_ANSWER,
	IBPM_DIAGNOSTICS_UNSUPPORTED,
	IBPM_DIAGNOSTICS_BAD_ANSWER, /* busy, an error status, or values that cannot be */
};

enum ibpm_blame {
	IBPM_BLAME_UNKNOWN,
	IBPM_BLAME_THIS_END,
	IBPM_BLAME_PEER,
};

/* What stays the same until the module is replaced. Texts are printable ASCII, or empty. */
struct ibpm_module {
	double length_m;
	double temperature_limit_c, rx_limit_dbm, tx_limit_dbm; /* its own: too hot, too dim */
	uint8_t kind;
	char vendor[IBPM_MODULE_TEXT_SIZE];
	char part_number[IBPM_MODULE_TEXT_SIZE];
	char serial_number[IBPM_MODULE_TEXT_SIZE];
	char revision[8];
	uint8_t reserved[4];
};

/* Sorted by GUID and port. */
struct ibpm_diagnostics_row {
	uint64_t guid;
	int64_t time_ns;     /* of the last reading, since 1970; 0 if there has been none */
	int64_t module_ns;   /* the same if that gave `module`, or else 0 */
	int64_t interval_ns; /* the option diagnostics.interval */
	struct ibpm_module module;

	double temperature_c;
	double rx_power_dbm, tx_power_dbm;			    /* of the weakest lane */
	int16_t rx_lanes[IBPM_MAX_LANES], tx_lanes[IBPM_MAX_LANES]; /* in hundredths of a dBm */
	/* Errors a bit: before FEC, after it, and after retransmission too. */
	double raw_ber, effective_ber, symbol_ber;
	double ber_seconds; /* since the reading before, or else since the device began to count */

	uint8_t port;
	uint8_t status;	       /* of the last try, which may be later than the last reading */
	uint8_t lane_count;    /* in rx_lanes and tx_lanes */
	uint8_t has_own_lanes; /* else they are all the module's, which may serve two ports */
	uint8_t has_drop;      /* the next three are known */
	uint8_t drop_reason, peer_drop_reason; /* the device's codes; 0 for none */
	uint8_t drop_blame;
};

/* False if there is no row at `index`, or for any other table. `table` may be NULL. */
static inline bool ibpm_diagnostics_read(const struct ibpm_state_table *table, uint32_t index,
					 struct ibpm_diagnostics_row *row)
{
	struct ibpm_module *module = &row->module;

	if (!table || strcmp(table->name, IBPM_DIAGNOSTICS_TABLE) != 0 ||
	    table->version != IBPM_DIAGNOSTICS_VERSION ||
	    !ibpm_state_table_row(table, index, row, sizeof(*row)))
		return false;
	module->vendor[IBPM_MODULE_TEXT_SIZE - 1] = '\0';
	module->part_number[IBPM_MODULE_TEXT_SIZE - 1] = '\0';
	module->serial_number[IBPM_MODULE_TEXT_SIZE - 1] = '\0';
	module->revision[sizeof(module->revision) - 1] = '\0';
	if (row->lane_count > IBPM_MAX_LANES)
		row->lane_count = 0;
	return true;
}

/* Reads that port's row. False if it has none. */
static inline bool ibpm_diagnostics_find(const struct ibpm_state_table *table, uint64_t guid,
					 unsigned port, struct ibpm_diagnostics_row *row)
{
	uint32_t low = 0, high = table ? table->row_count : 0;

	while (low < high && ibpm_diagnostics_read(table, low + (high - low) / 2, row)) {
		if (row->guid == guid && row->port == port)
			return true;
		if (row->guid < guid || (row->guid == guid && row->port < port))
			low += (high - low) / 2 + 1;
		else
			high = low + (high - low) / 2;
	}
	return false;
}

/* Makes all that one reading measures unknown. */
static inline void ibpm_diagnostics_blank(struct ibpm_diagnostics_row *row)
{
	row->temperature_c = row->rx_power_dbm = row->tx_power_dbm = NAN;
	row->raw_ber = row->effective_ber = row->symbol_ber = row->ber_seconds = NAN;
	row->lane_count = row->has_own_lanes = row->has_drop = 0;
	row->drop_reason = row->peer_drop_reason = row->drop_blame = 0;
}

/* The row of a port that has never been read. */
static inline struct ibpm_diagnostics_row ibpm_diagnostics_unread(uint64_t guid, unsigned port)
{
	struct ibpm_diagnostics_row row;

	memset(&row, 0, sizeof(row));
	row.guid = guid;
	row.port = (uint8_t)port;
	row.module.length_m = row.module.temperature_limit_c = NAN;
	row.module.rx_limit_dbm = row.module.tx_limit_dbm = NAN;
	ibpm_diagnostics_blank(&row);
	return row;
}

/* A reading counts as the present state for three intervals and a minute. */
static inline bool ibpm_diagnostics_are_fresh(const struct ibpm_diagnostics_row *row,
					      int64_t now_ns)
{
	return row->time_ns &&
	       (now_ns - row->time_ns - INT64_C(60000000000)) / 3 <= row->interval_ns;
}

/* NULL if it is not known. */
static inline const char *ibpm_module_kind_name(unsigned kind)
{
	static const char *const names[] = { NULL, "active_cable", "optical", "copper",
					     "unplugged" };

	return names[kind <= IBPM_MODULE_UNPLUGGED ? kind : 0];
}

static inline const char *ibpm_diagnostics_status_name(unsigned status)
{
	static const char *const names[] = { "read", "no_answer", "unsupported", "bad_answer" };

	return status <= IBPM_DIAGNOSTICS_BAD_ANSWER ? names[status] : "unknown";
}

/* "other" for a code that has no name here. */
static inline const char *ibpm_drop_reason_name(unsigned code)
{
	static const char *const names[] = {
		[0] = "none",
		[1] = "unknown",
		[2] = "high_ber",
		[3] = "lock_lost",
		[4] = "lock_lost",
		[5] = "lock_lost",
		[9] = "minor_errors",
		[10] = "retransmission_timeout",
		[11] = "heartbeat",
		[12] = "credit_watchdog",
		[13] = "link_integrity",
		[14] = "buffer_overrun",
		[15] = "command",
		[16] = "command",
		[17] = "command",
		[18] = "command",
		[20] = "remote_fault",
		[22] = "command",
		[23] = "unplugged",
		[24] = "module_unreadable",
		[25] = "module_too_hot",
		[26] = "module_current",
		[27] = "module_power_budget",
		[28] = "raw_ber",
		[29] = "effective_ber",
		[30] = "symbol_ber",
		[32] = "peer_down",
		[33] = "peer_down",
		[34] = "peer_down",
		[35] = "peer_too_hot",
		[36] = "peer_down",
		[37] = "peer_reset",
	};

	return code < sizeof(names) / sizeof(names[0]) && names[code] ? names[code] : "other";
}

#endif
