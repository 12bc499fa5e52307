/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "common/analysis/flaps.h"
#include "tools/analysis/cable_errors.h"
#include "tools/query/coverage.h"
#include "tools/query/errors.h"
#include "tools/query/worst_cables.h"

struct gathering {
	struct ibpm_db *db;
	struct ibpm_bad_cables *cables;
};

static int compare_sides(const struct ibpm_cable_side *a, const struct ibpm_cable_side *b)
{
	return a->guid != b->guid ? (a->guid > b->guid) - (a->guid < b->guid)
				  : (int)a->port - (int)b->port;
}

static struct ibpm_cable_side side_of(struct ibpm_end end)
{
	struct ibpm_cable_side side = { .guid = end.guid, .port = end.port };

	snprintf(side.name, sizeof(side.name), "%s", end.name ? end.name : "");
	return side;
}

/* Makes an entry for each rise, with the ends in a fixed order. */
static void add_rise(void *context, const struct ibpm_rise *rise)
{
	const struct gathering *gathering = context;
	struct ibpm_bad_cables *cables = gathering->cables;
	struct ibpm_cable_side here = side_of(rise->end), there = side_of(rise->peer);

	if (!(IBPM_CABLE_ERRORS & IBPM_BIT(rise->counter_id)))
		return;
	*(rise->counter_id == IBPM_LINK_DOWNED ? &here.drops : &here.errors) = rise->increase;
	if (!ibpm_grow(&cables->items, cables->count, sizeof(*cables->items)))
		ibpm_sql_fail(&gathering->db->sql, "out of memory");
	else if (compare_sides(&here, &there) < 0)
		cables->items[cables->count++] =
			(struct ibpm_bad_cable){ { here, there }, 0, rise->last_ns };
	else
		cables->items[cables->count++] =
			(struct ibpm_bad_cable){ { there, here }, 0, rise->last_ns };
}

static int by_ends(const void *left, const void *right)
{
	const struct ibpm_bad_cable *a = left, *b = right;
	int order = compare_sides(&a->sides[0], &b->sides[0]);

	return order ? order : compare_sides(&a->sides[1], &b->sides[1]);
}

static int64_t errors_of(const struct ibpm_bad_cable *cable)
{
	return ibpm_add_counts(cable->sides[0].errors, cable->sides[1].errors);
}

static int worst_first(const void *left, const void *right)
{
	const struct ibpm_bad_cable *a = left, *b = right;

	if (a->flaps != b->flaps &&
	    (IBPM_MAX(a->flaps, b->flaps) > IBPM_BEARABLE_FLAPS || errors_of(a) == errors_of(b)))
		return a->flaps > b->flaps ? -1 : 1;
	if (errors_of(a) != errors_of(b))
		return errors_of(a) > errors_of(b) ? -1 : 1;
	return by_ends(a, b);
}

/* -1 if the port was not read in that time. */
static int64_t drops_at(struct ibpm_db *db, struct ibpm_span span,
			const struct ibpm_cable_side *side)
{
	if (side->drops || side->errors)
		return side->drops;
	return ibpm_last_reading(db, side->guid, side->port, span.until_ns) > span.since_ns ? 0
											    : -1;
}

static struct ibpm_bad_cable merge(struct ibpm_db *db, struct ibpm_span span,
				   const struct ibpm_bad_cable *rises, size_t count)
{
	struct ibpm_bad_cable sum = rises[0];
	struct ibpm_cable_side *sides = sum.sides;

	for (size_t i = 1; i < count; i++) {
		sum.last_ns = IBPM_MAX(sum.last_ns, rises[i].last_ns);
		for (int side = 0; side < 2; side++) {
			sides[side].errors =
				ibpm_add_counts(sides[side].errors, rises[i].sides[side].errors);
			sides[side].drops =
				ibpm_add_counts(sides[side].drops, rises[i].sides[side].drops);
		}
	}
	if (sides[0].drops || sides[1].drops)
		sum.flaps = ibpm_count_flaps(drops_at(db, span, &sides[0]),
					     drops_at(db, span, &sides[1]));
	if (sides[1].errors > sides[0].errors || !sides[0].guid)
		return (struct ibpm_bad_cable){ { sides[1], sides[0] }, sum.flaps, sum.last_ns };
	return sum;
}

int ibpm_query_worst_cables(struct ibpm_db *db, struct ibpm_span span,
			    struct ibpm_bad_cables *cables, struct ibpm_error *error)
{
	struct ibpm_bad_cable *items;
	size_t rises;

	*cables = (struct ibpm_bad_cables){ 0 };
	if (ibpm_query_errors(db, span, &(struct ibpm_scope){ 0 }, add_rise,
			      &(struct gathering){ db, cables }, error) < 0)
		return -1;
	items = cables->items;
	rises = cables->count;
	if (!items)
		return 0;
	qsort(items, rises, sizeof(*items), by_ends);
	cables->count = 0;
	for (size_t first = 0, end = 0; first < rises; first = end) {
		struct ibpm_bad_cable cable;

		while (end < rises && by_ends(&items[first], &items[end]) == 0)
			end++;
		cable = merge(db, span, items + first, end - first);
		if (cable.flaps || errors_of(&cable))
			items[cables->count++] = cable;
	}
	qsort(items, cables->count, sizeof(*items), worst_first);
	return 0;
}
