#include "analysis/buckets.h"

#include "analysis/groups.h"
#include "scan.h"

struct member {
	location_id location;
	bucket_id bucket;
	bool own;
};

struct Buckets {
	const Table *table;
	uint32_t count;
	GArray *members;
	Sums *self, *children; // by bucket; `children` is NULL unless the table has them
};

Buckets *buckets_new(const Table *table)
{
	Buckets *buckets = g_new(Buckets, 1);
	*buckets = (Buckets){ .table = table, .members = array_of(struct member) };
	return buckets;
}

void buckets_free(Buckets *buckets)
{
	g_array_unref(buckets->members);
	g_clear_pointer(&buckets->self, sums_free);
	g_clear_pointer(&buckets->children, sums_free);
	g_free(buckets);
}

bucket_id buckets_add(Buckets *buckets)
{
	return buckets->count++;
}

void buckets_put(Buckets *buckets, location_id location, bucket_id bucket, bool own)
{
	struct member member = { location, bucket, own };
	g_array_append_val(buckets->members, member);
}

// `stamps` is by bucket.
static void add_record(Buckets *buckets, const Groups *by_location, const struct scan *scan,
		       uint32_t *stamps)
{
	const struct record *record = &scan->record;
	uint32_t depth = buckets->children ? record->depth : MIN(record->depth, 1);
	for (uint32_t frame = 0; frame < depth; frame++) {
		location_id location = record->frames[frame];
		// An arc adds nothing to its callee's buckets, which have the samples already.
		bool adds = frame || record->head.kind == RECORD_STACK;
		for (uint32_t i = 0; i < group_size(by_location, location); i++) {
			const struct member *member =
				&g_array_index(buckets->members, struct member,
					       group_members(by_location, location)[i]);
			if (adds && !frame && member->own)
				sums_add(buckets->self, member->bucket, scan->series,
					 record->amount);
			if (buckets->children &&
			    first_in_stack(&stamps[member->bucket], scan->serial) && adds)
				sums_add(buckets->children, member->bucket, scan->series,
					 record->amount);
		}
	}
}

void buckets_finish(Buckets *buckets)
{
	const Scope *scope = buckets->table->scope;
	g_autoptr(Groups) by_location = groups_new(
		(const uint32_t *)buckets->members->data, sizeof(struct member) / sizeof(uint32_t),
		buckets->members->len, scope->profile->locations->count);
	g_autofree uint32_t *stamps = g_new0(uint32_t, buckets->count + 1);
	buckets->self = sums_new(scope->classes->series_count, buckets->count);
	if (buckets->table->totals->children)
		buckets->children = sums_new(scope->classes->series_count, buckets->count);
	for (struct scan scan = scan_records(scope); scan_next(&scan);) {
		if (holds_calls(&scan.record))
			add_record(buckets, by_location, &scan, stamps);
	}
	sums_finish(buckets->self, buckets->count);
	if (buckets->children) {
		sums_finish(buckets->children, buckets->count);
		sums_cap(buckets->children, buckets->count, table_wholes(buckets->table));
	}
}

static struct samples samples_of(const Sums *self, const Sums *children, uint32_t item)
{
	return (struct samples){ sums_of(self, item),
				 children ? sums_of(children, item) : (struct amounts){ 0 } };
}

struct samples bucket_samples(const Buckets *buckets, bucket_id bucket)
{
	return samples_of(buckets->self, buckets->children, bucket);
}

struct samples row_samples(const Table *table, row_id row)
{
	return samples_of(table->totals->self, table->totals->children, row);
}

double leading_share(const Table *table, struct samples samples, uint32_t class)
{
	struct amounts leading = goes_by_children(table->totals) ? samples.children : samples.self;
	return figure_share(table_measure(table, leading, class).now);
}

double own_share(const Table *table, struct samples samples)
{
	return figure_share(table_measure(table, samples.self, 0).now);
}

row_id shown_row_at(const Table *table, location_id location)
{
	row_id row = table->rows->usual_row[location];
	return row != NO_ID && table_shows(table, row) ? row : NO_ID;
}

bool *sampled_locations(const Scope *scope)
{
	bool *sampled = g_new0(bool, scope->profile->locations->count + 1);
	for (struct scan scan = scan_records(scope); scan_next(&scan);) {
		if (scan.record.head.kind == RECORD_STACK && scan.record.depth)
			sampled[scan.record.frames[0]] = true;
	}
	return sampled;
}
