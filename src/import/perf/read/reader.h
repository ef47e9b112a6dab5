// Walks the records of a recording once, front to back. Mappings go to the history; samples wait
// in their blocks until all mappings up to their time are in, and are then counted in batches.
#pragma once

#include "../count/stacks.h"

// What one walk over the records takes in.
enum pass { PASS_BOTH, PASS_HISTORY, PASS_SAMPLES };

struct reader_totals {
	uint64_t samples, lost, orphans; // orphans are samples of no known event
	struct stamps stamps;            // of the samples
	uint64_t first_time, last_time;  // of any record
	bool throttled, has_switches;
	const char *damage, *damaged_file; // why reading first stopped early; or NULL
	uint64_t damaged_offset;
};

typedef struct Reader Reader;

Reader *reader_new(struct import *import, Recording *recording, History *history, Stacks *stacks);
// From now on PASS_SAMPLES counts nothing, but hands over each record, unpacked. `serial`
// counts the records, and stands in for their times where the recording has none.
typedef void record_visitor(void *data, uint32_t type, uint16_t misc, struct cursor body,
			    uint64_t serial);
void reader_visit(Reader *reader, record_visitor *visit, void *data);
void reader_free(Reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, reader_free)

// Reads the records from `offset`, where the stream is, to `end`. Damage ends that early.
// If a file has no rounds, no sample is safe to count before its end. Rather than hold them all,
// this then sets *pass to PASS_HISTORY, and the caller must read it again with PASS_SAMPLES.
bool reader_read(Reader *reader, Stream *stream, uint64_t offset, uint64_t end, enum pass *pass,
		 GError **error);
// Of the samples so far. With --wall and --off-cpu the last is that of any record, as waits go on.
struct stamps reader_stamps(const Reader *reader);
// Counts all samples that still wait.
struct reader_totals reader_finish(Reader *reader);
