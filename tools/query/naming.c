/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "tools/query/naming.h"
#include "tools/query/past.h"

struct naming {
	struct ibpm_db *db;
	struct ibpm_span span;
	struct ibpm_scope *scope;
	struct ibpm_unknown *unknown;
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

/* Takes over `more`, which is of that time. */
static void widen_scope(const struct naming *naming, struct ibpm_scope more, int64_t time_ns)
{
	const struct ibpm_span span = { naming->span.since_ns,
					IBPM_MAX(naming->span.until_ns, time_ns) };
	struct ibpm_scope before = *naming->scope;
	struct ibpm_snapshot *fabric;
	bool *chosen;

	if (ibpm_scope_chooses_nothing(&before) || ibpm_scope_chooses_nothing(&more)) {
		*naming->scope = ibpm_scope_chooses_nothing(&before) ? more : before;
		ibpm_scope_release(ibpm_scope_chooses_nothing(&before) ? &before : &more);
		return;
	}
	fabric = fabric_of(naming, span);
	chosen = fabric ? ibpm_db_calloc(naming->db, fabric->port_count, sizeof(*chosen)) : NULL;
	if (chosen) {
		ibpm_scope_mark(&before, fabric, chosen);
		ibpm_scope_mark(&more, fabric, chosen);
	}
	*naming->scope = (struct ibpm_scope){ fabric, chosen };
	ibpm_scope_release(&before);
	ibpm_scope_release(&more);
}

/* Leaves in `unknown` the names that this fabric lacks too. Returns the others' ports. */
static bool *find_unknown(const struct naming *naming, const struct ibpm_snapshot *fabric)
{
	struct ibpm_unknown before = *naming->unknown;
	bool *chosen;

	*naming->unknown = (struct ibpm_unknown){ 0 };
	chosen = ibpm_selection_of_known(fabric, (int)before.count,
					 (const char *const *)before.names, naming->unknown,
					 naming->error);
	ibpm_unknown_release(&before);
	return chosen;
}

/* Adds the ports that had those names at that moment; with none, the names still unknown. */
static bool look_at(const struct naming *naming, int64_t time_ns, int count,
		    const char *const *arguments)
{
	struct ibpm_scope found = { fabric_of(naming, (struct ibpm_span){ time_ns, time_ns }),
				    NULL };
	bool is_first = !naming->scope->chosen;
	struct ibpm_unknown ignored = { 0 };

	if (found.fabric && naming->unknown->count)
		found.chosen = find_unknown(naming, found.fabric);
	if (found.fabric && count) {
		free((void *)found.chosen);
		found.chosen = ibpm_selection_of_known(found.fabric, count, arguments,
						       is_first ? naming->unknown : &ignored,
						       naming->error);
	}
	ibpm_unknown_release(&ignored);
	if (!found.chosen) {
		ibpm_scope_release(&found);
		return false;
	}
	widen_scope(naming, found, time_ns);
	return true;
}

int ibpm_query_known_scope(struct ibpm_db *db, struct ibpm_span span, int count,
			   const char *const *arguments, struct ibpm_scope *scope,
			   struct ibpm_unknown *unknown, struct ibpm_error *error)
{
	const struct naming naming = { db, span, scope, unknown, error };
	bool is_good;

	*scope = (struct ibpm_scope){ 0 };
	if (!count)
		return 0;
	ibpm_db_begin(db);
	is_good = look_at(&naming, span.until_ns, count, arguments);
	if (is_good && (unknown->count || ibpm_names_changed(db, span)))
		is_good = look_at(&naming,
				  IBPM_MAX(span.since_ns, ibpm_find_kept(db).span.since_ns + 1000),
				  count, arguments);
	if (is_good && unknown->count && span.until_ns != IBPM_NEVER)
		is_good = look_at(&naming, IBPM_NEVER, 0, NULL);
	return ibpm_db_end(db, error) < 0 ? -1 : !is_good;
}

int ibpm_query_scope(struct ibpm_db *db, struct ibpm_span span, int count,
		     const char *const *arguments, struct ibpm_scope *scope,
		     struct ibpm_error *error)
{
	struct ibpm_unknown unknown = { 0 };
	int result = ibpm_query_known_scope(db, span, count, arguments, scope, &unknown, error);

	if (!result && unknown.count) {
		*error = unknown.why;
		result = 1;
	}
	if (result)
		ibpm_scope_release(scope);
	ibpm_unknown_release(&unknown);
	return result;
}
