// What a perf.data says about itself, and the layout of its samples.
#pragma once

#include "../common/importer.h"
#include "base/cursor.h"

// The numbers are the file format's, which is newer in places than <linux/perf_event.h> may be.
enum sample_field {
	SAMPLE_IP = 1 << 0,
	SAMPLE_TID = 1 << 1,
	SAMPLE_TIME = 1 << 2,
	SAMPLE_ADDR = 1 << 3,
	SAMPLE_READ = 1 << 4,
	SAMPLE_CALLCHAIN = 1 << 5,
	SAMPLE_ID = 1 << 6,
	SAMPLE_CPU = 1 << 7,
	SAMPLE_PERIOD = 1 << 8,
	SAMPLE_STREAM_ID = 1 << 9,
	SAMPLE_RAW = 1 << 10,
	SAMPLE_BRANCH_STACK = 1 << 11,
	SAMPLE_REGS_USER = 1 << 12,
	SAMPLE_STACK_USER = 1 << 13,
	SAMPLE_IDENTIFIER = 1 << 16,
};

enum read_field { READ_ENABLED = 1, READ_RUNNING = 2, READ_ID = 4, READ_GROUP = 8, READ_LOST = 16 };

enum branch_field {
	BRANCH_ANY = 1 << 3,
	BRANCH_CALL_STACK = 1 << 11,
	BRANCH_HW_INDEX = 1 << 17,
	BRANCH_COUNTERS = 1 << 19,
};

enum cpu_mode { MODE_OTHER, MODE_KERNEL, MODE_USER, MODE_MASK = 7 };

enum { RECORD_HEADER_SIZE = 8, BRANCH_ENTRY_SIZE = 24 };

struct attr {
	uint32_t type;
	uint64_t config, period; // a frequency, if `by_frequency`
	uint64_t fields, read_fields, branch_fields, user_registers;
	bool by_frequency, inherits, has_trailers, flags_exec, user_only, kernel_only,
		defers_chains;
	char *name; // NULL until the file gives one
};

typedef struct {
	bool swapped, is_pipe;
	uint64_t data_offset, data_end; // of a file
	uint64_t declared_end;          // differs from data_end if the file is cut; 0 if unfinished
	bool spans_directory, features_lost;
	GArray *attrs;
	Interner *ids;         // sample id -> index of its attr
	GHashTable *build_ids; // path -> hex
	char *host, *release, *architecture, *cpu;
} Recording;

// Reads the header, and from a file also attributes and features. Leaves the stream at the records.
Recording *recording_open(Stream *stream, GError **error);
void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

// Takes in one of the records by which a pipe describes itself, and ignores any other.
void recording_absorb(Recording *recording, uint32_t type, uint16_t misc, struct cursor body);

static inline struct attr *recording_attr(const Recording *recording, uint32_t index)
{
	return &g_array_index(recording->attrs, struct attr, index);
}

bool recording_has_times(const Recording *recording);
// NO_ID if no event has that id.
uint32_t recording_attr_of_id(const Recording *recording, uint64_t id);
// The recorded name, or perf's generic one. The caller frees it.
char *attr_name(const struct attr *attr);

// The cursors borrow from the record, and are empty for what it does not have.
struct sample {
	uint64_t ip, time, period, id;
	int32_t pid, tid, cpu;
	struct cursor counters; // value, then the fields of read_fields, for each member
	size_t counter_size, counter_id_offset;
	struct cursor chain, branches, registers, stack;
	bool narrow_registers; // of a 32-bit process
};

// The index of a sample's attr, or NO_ID.
uint32_t sample_attr(const Recording *recording, struct cursor body);
// Each is 0 if it has none.
uint64_t sample_ip(const struct attr *attr, struct cursor body);
uint64_t sample_time(const struct attr *attr, struct cursor body);
bool sample_parse(const struct attr *attr, struct cursor body, struct sample *sample);
// Reads the trailer of any other kernel record into pid, tid and time, and cuts it off *body.
void trailer_parse(const Recording *recording, struct cursor *body, struct sample *trailer);
