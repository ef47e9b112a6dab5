// A pass over the records that a scope selects, and the rule that a sample counts once.
//
//	for (struct scan scan = scan_records(scope); scan_next(&scan);)
//		use(&scan.record, scan.series);
#pragma once

#include "analysis/scope.h"
#include "model/pasted.h"

struct scan {
	const Scope *scope;
	uint32_t serial, last; // the current and the last record, counting from 1
	struct record record;
	uint32_t series;
};

// One of `count` equal parts of the records, for one thread.
static inline struct scan scan_slice(const Scope *scope, size_t index, unsigned count)
{
	struct slice slice = slice_of(scope_records(scope)->count, index, count);
	return (struct scan){ .scope = scope, .serial = slice.start, .last = slice.end };
}

static inline struct scan scan_records(const Scope *scope)
{
	return scan_slice(scope, 0, 1);
}

// Everything that names a location: the records, and then a RECORD_STATEMENT for each statement.
static inline struct scan scan_with_statements(const Scope *scope)
{
	struct scan scan = scan_records(scope);
	scan.last += statement_count(scope->profile);
	return scan;
}

// Moves to the next record that is in some class. False at the end.
static inline ALWAYS_INLINE bool scan_next(struct scan *scan)
{
	const Interner *records = scope_records(scan->scope);
	while (scan->serial < scan->last) {
		uint32_t id = scan->serial++;
		scan->record = id < records->count ? records_get(records, id)
						   : statement_record(scan->scope->profile,
								      id - records->count);
		scan->series = scope_series(scan->scope, scan->record.head.context);
		if (scan->series != NO_ID)
			return true;
	}
	return false;
}

// Whether each frame of the record was called by the next.
static inline bool holds_calls(const struct record *record)
{
	return record->head.kind == RECORD_STACK || record->head.kind == RECORD_ARC;
}

static inline bool is_sampled_stack(const struct record *record)
{
	return record->head.kind == RECORD_STACK && !amount_is_zero(record->amount);
}

// A row, an arc or a source line may recur in a stack, and still counts once. Each keeps a stamp,
// at first 0, with the serial number of the last stack that had it. So nothing needs to be cleared
// between stacks.
static inline bool first_in_stack(uint32_t *stamp, uint32_t serial)
{
	bool is_first = *stamp != serial;
	*stamp = serial;
	return is_first;
}
