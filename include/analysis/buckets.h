// Adds up samples by bucket. A bucket is any set of locations, such as those of an instruction, a
// source line or a file. Unlike a table's rows, buckets overlap and cut across functions, and a
// sample still counts once in each.
#pragma once

#include "analysis/table.h"

typedef uint32_t bucket_id;

// Filled first, then finished, then read.
typedef struct Buckets Buckets;

Buckets *buckets_new(const Table *table);
void buckets_free(Buckets *buckets);

bucket_id buckets_add(Buckets *buckets);
// Samples at the location are the bucket's own, or else only pass through it.
void buckets_put(Buckets *buckets, location_id location, bucket_id bucket, bool own);
void buckets_finish(Buckets *buckets);

// The samples of a bucket or a row. `children` is empty unless the table has them.
struct samples {
	struct amounts self, children;
};

struct samples bucket_samples(const Buckets *buckets, bucket_id bucket);
struct samples row_samples(const Table *table, row_id row);

// What listings sort and colour by: the share, as a fraction, of the children if they are shown.
double leading_share(const Table *table, struct samples samples, uint32_t class);
// The share of the own samples in the first class, which warnings tell.
double own_share(const Table *table, struct samples samples);

// The row of a location if the table shows it, or else NO_ID. The table must have only one owner.
row_id shown_row_at(const Table *table, location_id location);
// By location, whether a sample fell right there. The caller frees it.
bool *sampled_locations(const Scope *scope);
