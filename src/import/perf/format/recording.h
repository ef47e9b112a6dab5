// What a perf.data says about itself, and the layout of its samples.
#pragma once

#include "../../common/importer.h"
#include "abi.h"
#include "base/cursor.h"

// Reads a C bit-field from a word of `in`. A big-endian compiler lays them out from the other end.
static inline uint64_t bit_field(const struct cursor *in, uint64_t word, unsigned position,
				 unsigned width)
{
	bool is_big_endian = in->swapped != (G_BYTE_ORDER == G_BIG_ENDIAN);
	return word >> (is_big_endian ? 64 - position - width : position) &
	       (((uint64_t)1 << width) - 1);
}

// Where the first fields of an event's samples lie in their records, or 0 if they lack them.
struct sample_places {
	uint8_t ip, ids, time, cpu, period;
	uint8_t end; // of all the fields that have a fixed size
};

struct sample_places sample_places_of(uint64_t fields);

// One event, as its perf_event_attr describes it.
struct attr {
	uint32_t type;
	uint64_t config, period; // a frequency, if `by_frequency`
	uint64_t fields, read_fields, branch_fields, user_registers;
	uint64_t flags; // all its bit-fields, of which those that matter follow
	uint32_t clock;
	uint16_t frame_limit; // of a call chain; 0 stands for the system's
	struct sample_places places;
	bool by_frequency, inherits, user_only, kernel_only;
	bool has_trailers;  // its other records end in some of a sample's fields
	bool flags_exec;    // its COMM records say whether they come from an exec
	bool logs_switches; // as with --switch-events
	bool defers_chains; // the user part of a call chain may follow in a record of its own
	bool is_off_cpu;    // it is the event that `perf record --off-cpu` adds
	bool has_samples;   // some were read, whether or not the tags take them
	char *name;         // NULL until the file gives one
};

// Whether the event's samples are taken as a thread leaves the CPU.
bool attr_samples_switches(const struct attr *attr);

typedef struct {
	bool swapped, is_pipe;
	uint64_t data_offset, data_end; // where the records lie
	uint64_t declared_end;          // differs from data_end if the file is cut; 0 if unfinished
	uint64_t damaged_feature;       // the offset of the first defect in the features, or 0
	bool spans_directory;
	bool is_monotonic; // its times are those of CLOCK_MONOTONIC, as with `-k mono`
	GArray *attrs;
	Interner *ids;         // sample id -> index of its attr
	GHashTable *build_ids; // path -> hex
	char *host, *release, *architecture, *cpu;
	// If `archive` rewrote the recording, what reading the original told of and this one
	// cannot. Otherwise NULL.
	GPtrArray *stored_notices;
} Recording;

// The command line of a rewritten recording is this word, followed by its stored notices.
#define REWRITER "opreport-like archive"

// Reads the header, and from a file also attributes and features. Leaves the stream at the records.
Recording *recording_open(Stream *stream, GError **error);
void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

// Returns the field for a feature that is one string, and NULL for any other feature.
char **text_feature(Recording *recording, uint64_t feature);

// Takes in one of the records by which a recording describes itself, and ignores any other.
void recording_absorb(Recording *recording, uint32_t type, uint16_t misc, struct cursor body);

static inline struct attr *recording_attr(const Recording *recording, uint32_t index)
{
	return &g_array_index(recording->attrs, struct attr, index);
}

bool recording_has_times(const Recording *recording);
// Returns the index of the attr that has that id, or NO_ID.
uint32_t recording_attr_of_id(const Recording *recording, uint64_t id);

// The fields of one sample. The cursors borrow from the record, and are empty for what it
// does not have.
struct sample {
	uint64_t ip, time, period;
	int32_t pid, tid, cpu;
	enum cpu_mode mode;     // of `ip`
	struct cursor counters; // value, then the fields of read_fields, for each member
	size_t counter_size, counter_id_offset;
	struct cursor chain, branches, registers, stack;
	bool narrow_registers; // they are those of a 32-bit process
	bool stack_is_full;    // the copy took all the room that it had
	bool is_sum; // it adds up the short waits of a whole recording, so it has no time or CPU
};

// sample_attr() for a recording of several events.
uint32_t sample_attr_by_id(const Recording *recording, struct cursor body);

// Returns the index of a sample's attr, or NO_ID.
static inline uint32_t sample_attr(const Recording *recording, struct cursor body)
{
	if (recording->attrs->len <= 1)
		return recording->attrs->len ? 0 : NO_ID;
	return sample_attr_by_id(recording, body);
}

// Returns that one field, or 0 if the sample lacks it.
static inline uint64_t sample_time(const struct attr *attr, struct cursor body)
{
	if (!attr->places.time)
		return 0;
	cursor_skip(&body, attr->places.time - RECORD_HEADER_SIZE);
	return cursor_u64(&body);
}

// `record` must be as long as its header says. Fails if that is shorter than its fields.
bool sample_parse(const struct attr *attr, bool swapped, const uint8_t *record,
		  struct sample *sample);
// Reads the trailer of any other kernel record into pid, tid, time and cpu, and cuts it off *body.
void trailer_parse(const Recording *recording, struct cursor *body, struct sample *trailer);
