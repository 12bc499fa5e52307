/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "common/snapshot/selection.h"
#include "tools/query/naming.h"
#include "tools/query/past.h"

struct naming {
	struct ibpm_db *db;
	int count;
	const char *const *arguments;
	struct ibpm_error *error;
};

bool ibpm_names_changed(struct ibpm_db *db, struct ibpm_span span)
{
	static const char sql[] =
		"SELECT 1 WHERE EXISTS (SELECT 1 FROM former_name WHERE time > :since AND time <= :until)"
		" OR EXISTS (SELECT 1 FROM port WHERE NOT listed)";

	return ibpm_db_next(db, ibpm_db_query(db, sql, &span));
}

/* NULL after an error. */
static struct ibpm_snapshot *fabric_of(const struct naming *naming, struct ibpm_span span)
{
	struct ibpm_snapshot *fabric = NULL;
	struct ibpm_past past;

	if (ibpm_past_load(&past, naming->db, span, naming->error) == 0) {
		fabric = past.fabric;
		past.fabric = NULL;
	}
	ibpm_past_release(&past);
	return fabric;
}

/* Zeros if the names are unknown at that moment. */
static struct ibpm_scope named_at(const struct naming *naming, int64_t time_ns)
{
	struct ibpm_scope scope = { fabric_of(naming, (struct ibpm_span){ time_ns, time_ns }),
				    NULL };

	if (scope.fabric)
		scope.chosen = ibpm_selection(scope.fabric, naming->count, naming->arguments,
					      naming->error);
	if (!scope.chosen)
		ibpm_scope_release(&scope);
	return scope;
}

/* Releases both. */
static struct ibpm_scope unite(const struct naming *naming, struct ibpm_span span,
			       struct ibpm_scope one, struct ibpm_scope other)
{
	struct ibpm_snapshot *fabric = fabric_of(naming, span);
	bool *chosen =
		fabric ? ibpm_db_calloc(naming->db, fabric->port_count, sizeof(*chosen)) : NULL;

	if (chosen) {
		ibpm_scope_mark(&one, fabric, chosen);
		ibpm_scope_mark(&other, fabric, chosen);
	}
	ibpm_scope_release(&one);
	ibpm_scope_release(&other);
	return (struct ibpm_scope){ fabric, chosen };
}

int ibpm_query_scope(struct ibpm_db *db, struct ibpm_span span, int count,
		     const char *const *arguments, struct ibpm_scope *scope,
		     struct ibpm_error *error)
{
	const struct naming naming = { db, count, arguments, error };

	*scope = (struct ibpm_scope){ 0 };
	if (!count)
		return 0;
	ibpm_db_begin(db);
	*scope = named_at(&naming, span.until_ns);
	if (!scope->chosen || ibpm_names_changed(db, span)) {
		struct ibpm_scope earlier = named_at(
			&naming, IBPM_MAX(span.since_ns, ibpm_find_kept(db).span.since_ns + 1000));

		if (earlier.chosen)
			*scope = scope->chosen ? unite(&naming, span, *scope, earlier) : earlier;
	}
	if (!scope->chosen && !ibpm_sql_failed(&db->sql))
		*scope = named_at(&naming, IBPM_NEVER);
	return ibpm_db_end(db, error) < 0 ? -1 : !scope->chosen;
}
