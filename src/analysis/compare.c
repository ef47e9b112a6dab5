#include "analysis/compare.h"

#include <math.h>

static double deviance(double observed, double expected)
{
	return observed > 0 ? observed * log(observed / expected) : 0;
}

// A G-test on the two-by-two table, with Yates's correction, at Bonferroni's level.
bool beyond_noise(int64_t count, int64_t total, int64_t base_count, int64_t base_total,
		  size_t comparisons)
{
	if (count < 0 || base_count < 0 || count > total || base_count > base_total || !total ||
	    !base_total)
		return false;
	double n = (double)total, m = (double)base_total;
	double pooled = ((double)count + (double)base_count) / (n + m);
	double excess = (double)count - pooled * n;
	if (fabs(excess) <= 0.5)
		return false;
	excess -= copysign(0.5, excess);
	double g = 2 * (deviance(pooled * n + excess, pooled * n) +
			deviance((1 - pooled) * n - excess, (1 - pooled) * n) +
			deviance(pooled * m - excess, pooled * m) +
			deviance((1 - pooled) * m + excess, (1 - pooled) * m));
	return erfc(sqrt(MAX(g, 0) / 2)) * (double)MAX(comparisons, 1) < FALSE_MARK_CHANCE;
}

// The test is on counts and the delta on weights; a mark needs both to point the same way.
static bool marks(double delta, int64_t count, int64_t total, int64_t base_count,
		  int64_t base_total, size_t comparisons)
{
	double by_count = (double)count * (double)base_total - (double)base_count * (double)total;
	return delta * by_count > 0 &&
	       beyond_noise(count, total, base_count, base_total, comparisons);
}

struct change change_of(const Table *table, const struct amount *parts, const struct amount *wholes,
			uint32_t class, size_t comparisons)
{
	uint32_t base = table->class_count + class;
	double delta =
		100 * (share_of(parts[class], wholes[class]) - share_of(parts[base], wholes[base]));
	return (struct change){ delta, marks(delta, parts[class].samples, wholes[class].samples,
					     parts[base].samples, wholes[base].samples,
					     comparisons * table->class_count) };
}

static struct change change_in_row(const Table *table, row_id row, const struct amount *parts,
				   uint32_t class)
{
	const struct amount *totals = table->totals;
	struct change change = change_of(table, parts, totals, class, table->rows->count);
	uint32_t columns[SIDES] = { class, table->class_count + class };
	int64_t counts[SIDES];
	for (enum side side = 0; side < SIDES; side++) {
		counts[side] = parts[columns[side]].samples;
		if (!(table_row(table, row)->facts & ROW_SAMPLED << side))
			counts[side] = add_counts(counts[side], table->most_hidden[columns[side]]);
	}
	change.marked = change.marked &&
			marks(change.delta, counts[SIDE_MAIN], totals[columns[SIDE_MAIN]].samples,
			      counts[SIDE_BASELINE], totals[columns[SIDE_BASELINE]].samples,
			      (size_t)table->rows->count * table->class_count);
	return change;
}

struct change row_change(const Table *table, row_id row, uint32_t class)
{
	return change_in_row(table, row, table_measure(table, row), class);
}

struct change self_change(const Table *table, row_id row, uint32_t class)
{
	return change_in_row(table, row, table_self(table, row), class);
}

double computed_change(const struct query *query, struct amount after, struct amount before,
		       double delta)
{
	if (query->computation == COMPUTE_RATIO)
		return before.weight != 0 ? after.weight / before.weight : NAN;
	if (query->computation == COMPUTE_WDIFF)
		return after.weight * query->main_factor - before.weight * query->baseline_factor;
	return delta;
}

double relative_change(const Table *table, const struct amount *parts, const struct amount *wholes,
		       uint32_t class)
{
	double before =
		share_of(parts[table->class_count + class], wholes[table->class_count + class]);
	return before != 0 ? (share_of(parts[class], wholes[class]) - before) / before * 100 : 0;
}

row_id worst_regression(const Table *table, double points, double *growth)
{
	row_id worst = NO_ID;
	*growth = points;
	for_each_in(const row_id, row, table->order) {
		for (uint32_t class = 0;
		     class < table->class_count && !table_row(table, *row)->excluded; ++class) {
			struct change change = row_change(table, *row, class);
			if (change.marked && change.delta > *growth) {
				*growth = change.delta;
				worst = *row;
			}
		}
	}
	return worst;
}
