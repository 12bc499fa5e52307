/* SPDX-License-Identifier: BSD-2-Clause */
#include "tools/query/loss.h"
#include "common/config/options.h"
#include "event_db_plugins/sqlite/retention/loss.h"
#include "tools/query/database.h"

/* A full database is always just at its limits, so those in force must not count as lower. */
static int64_t with_margin(const json_t *options, const char *key)
{
	return ibpm_option_number(options, key) / 8 * 9;
}

struct ibpm_error ibpm_query_loss(const json_t *options)
{
	const struct ibpm_sql_limits limits = { with_margin(options, "sqlite.max_size"),
						{ with_margin(options, "sqlite.keep_sweeps"),
						  with_margin(options, "sqlite.keep_minutes"),
						  with_margin(options, "sqlite.keep_hours") } };
	const char *path = ibpm_option(options, "sqlite.path");
	struct ibpm_error loss = { "" }, error;
	struct ibpm_db *db = ibpm_db_open(path, &error);
	char amount[320];

	if (!db)
		return loss;
	ibpm_db_begin(db);
	ibpm_sql_describe_loss(&db->sql, &limits, amount, sizeof(amount));
	if (ibpm_db_end(db, &error) < 0)
		ibpm_fail(&loss, "in %.150s, these limits may delete history: %.200s", path,
			  error.text);
	else if (*amount)
		ibpm_fail(&loss, "in %.150s, these limits would %s, or more", path, amount);
	ibpm_db_close(db);
	return loss;
}
