// The one model that importers fill and analyses read. Everything measured is a weighted list of
// locations, a record, whose kind says what may be concluded from it.
//
// The profile owns its strings. They are interned, so equal strings are equal pointers, and
// printable (see span_escape_unprintable), so no formatter can leak a control byte.
#pragma once

#include "base/interner.h"
#include "base/span.h"

typedef uint32_t event_id, image_id, symbol_id, location_id, context_id;

// `weight` is the sum of the samples' periods. It is whole, and so exact up to 2^53, except in
// archived reports, where percentages are all that is left of it.
struct amount {
	int64_t samples;
	double weight;
};

static inline void amount_add(struct amount *sum, struct amount part)
{
	sum->samples = add_counts(sum->samples, part.samples);
	sum->weight += part.weight;
}

static inline bool amount_is_zero(struct amount amount)
{
	return !amount.samples && amount.weight == 0;
}

// A comparison holds two sides in one profile.
enum side { SIDE_MAIN, SIDE_BASELINE, SIDES };

// The name of events and images that an input does not name.
#define UNKNOWN_EVENT "unknown"
#define UNKNOWN_IMAGE "[unknown]"
#define KERNEL_IMAGE "vmlinux"
#define TIMER_EVENT "TIMER"
// In folded stacks, stands for a stack of no frames.
#define UNLISTED_FRAME "[unlisted]"

struct event {
	const char *name;
	const char *description, *mask_description;
	const char *unit; // of a weight, in pprof's terms; NULL for a count
	uint32_t unit_mask;
	uint32_t ordinal; // tells apart events of one name and mask within an input
	enum side side;
	uint64_t period; // the weight of each sample, or their mean where it varies
	bool period_varies, period_noted;
	bool mean_stated;   // an archived report gave the mean
	bool uncounted;     // the input gives weights only, so its `samples` say nothing
	event_id counts_as; // itself, unless profile_finish() merged it into another
};

// Why an image's addresses have no names, or doubtful ones.
enum image_problem {
	IMAGE_FINE,
	IMAGE_MISSING,
	IMAGE_AMBIGUOUS,
	IMAGE_DAMAGED,
	IMAGE_REBUILT,
	IMAGE_REPLACED,
	IMAGE_FOREIGN,
	IMAGE_TOUCHED,
	IMAGE_MODIFIED,
	IMAGE_NO_KERNEL_SYMBOLS,
	IMAGE_NO_JIT_MAP,
	IMAGE_LISTING_TOO_LARGE,
	IMAGE_LISTING_UNREADABLE,
	IMAGE_PROBLEMS
};

struct image {
	const char *path;     // as recorded
	const char *found;    // where its file is, or the recorded path
	const char *build_id; // in hex, or ""
	_Alignas(8) enum image_problem problem;
};

struct source_line {
	const char *file; // NULL if unknown
	uint64_t number;
};

// Addresses are those of the image's own symbol table.
struct symbol {
	uint64_t address;
	image_id image;
	uint32_t copy;                 // tells apart rows of an archived report that read the same
	const char *name;              // as the input has it; NULL for the image's unnamed row
	_Alignas(8) const char *shown; // demangled; for an unnamed row, how it is spelled
	struct source_line line;
	const char *code;     // its bytes in hex, if asked for
	uint32_t rank;        // its place in an archived report, which settles ties; or 0
	location_id location; // its own + 1, once that was asked for
	bool placed;          // `address` is known, and tells it from others of its name
};

struct location {
	uint64_t address; // the symbol's own, unless addresses were asked for
	symbol_id symbol;
	uint32_t line;
	const char *file;
};

#define ANY (-1) // as a pid, tid or CPU: not recorded, or merged

struct context {
	event_id event;
	image_id application; // NO_ID if the input does not say
	int32_t pid, tid, cpu;
};

enum record_kind {
	// Samples: a whole stack, leaf first. A self count is a stack of one, and samples that a
	// report counts but does not list are a stack of none.
	RECORD_STACK,
	// The rest stay out of sample totals. Arcs are callee, caller.
	RECORD_ARC,
	// Target, source; the weight is cycles.
	RECORD_BRANCH,
	// The first and last address of code that ran straight through; the weight is cycles.
	RECORD_BLOCK,
	// A line of an archived call graph: the block's symbol, then the other end. Thresholds
	// and cuts hide an arc on one side only, so each side keeps its own lines. With no other
	// end, what the side's hidden lines add up to.
	RECORD_CALLER_LINE,
	RECORD_CALLEE_LINE,
	// What an archived report's children column adds to a symbol's own samples.
	RECORD_CHILDREN,
};

enum record_flag {
	RECORD_MISPREDICTED = 1 << 0, // branch
	RECORD_UNTIMED = 1 << 1,      // block: the CPU measured no cycles
	RECORD_QUOTED = 1 << 2,       // arc or stack: its lines, if any, are records of their own
	RECORD_NOT_CHILDREN = 1 << 3, // arc: a RECORD_CHILDREN has counted it
	RECORD_UPPER_BOUND = 1 << 4,  // children
	RECORD_SELF_LINE = 1 << 5,    // callee line: the [self] line
	RECORD_UNPLACED = 1 << 6,     // stack: where in its symbol the samples fell is unknown
};

// How a record is stored: this head, its frames, and its amount as the table's value.
struct record_head {
	context_id context;
	uint16_t kind, flags;
};
enum { RECORD_HEAD_WORDS = sizeof(struct record_head) / sizeof(uint32_t) };

struct record {
	struct record_head head;
	uint32_t depth;
	const location_id *frames;
	struct amount amount;
};

// What the inputs hold, as far as it was asked for.
enum holding {
	HOLDS_SYMBOLS = 1 << 0,
	HOLDS_SYMBOL_ADDRESSES = 1 << 1,
	HOLDS_SAMPLE_ADDRESSES = 1 << 2,
	HOLDS_STACKS = 1 << 3,
	HOLDS_ARCS = 1 << 4,
	HOLDS_BRANCHES = 1 << 5,
	HOLDS_BLOCKS = 1 << 6,
	HOLDS_QUOTED_LINES = 1 << 7,
	HOLDS_CHILDREN = 1 << 8,
	// Columns that an archived report had, though its remaining rows may not call for them.
	HOLDS_IMAGE_COLUMN = 1 << 9,
	HOLDS_APP_COLUMN = 1 << 10,
	HOLDS_WIDE_ADDRESSES = 1 << 11,
	HOLDS_CLASS_ORDER = 1 << 12, // its threads were sorted by processes, which it does not name
};

struct machine {
	const char *name;      // NULL if unknown
	const char *directory; // OProfile's name for it, such as "i386/core_2"; or NULL
	const char *mhz;       // as shown, or NULL
};

typedef struct {
	Interner *strings, *images, *symbols, *locations, *contexts, *records;
	GArray *events;
	struct machine machines[SIDES];
	unsigned holds[SIDES];  // enum holding
	unsigned inputs[SIDES]; // how many were read
	unsigned sessions;      // how many of them were OProfile's
	symbol_id main_symbols; // those from here on are the baseline's alone
	bool name_too_long;
} Profile;

Profile *profile_new(void);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

const char *profile_span(Profile *profile, struct span text);
// NULL stays NULL.
const char *profile_text(Profile *profile, const char *text);

// Each returns the id of an equal item if there is one. Strings must be the profile's own.
// Events are equal by name, unit mask, ordinal and side, whatever their periods.
event_id profile_add_event(Profile *profile, const struct event *event);
// Tells the event the period of some of its samples. Where those vary, `period` is their stated
// mean, or 0.
void profile_note_period(Profile *profile, event_id id, uint64_t period, bool varies);
symbol_id profile_add_symbol(Profile *profile, const struct symbol *symbol);
location_id profile_add_location(Profile *profile, const struct location *location);
context_id profile_add_context(Profile *profile, const struct context *context);
// These strings may be any. `found` and `build_id` may be NULL.
image_id profile_add_image(Profile *profile, const char *path, const char *found,
			   const char *build_id);
// The location of a symbol itself.
location_id profile_locate_symbol(Profile *profile, const struct symbol *symbol);
// Several records may have the same head and frames.
void profile_add_record(Profile *profile, const struct record *record);

// Merging equal records only saves memory, and that only when inputs repeat each other.
static inline bool profile_merges_records(const Profile *profile)
{
	return profile->inputs[SIDE_MAIN] > 1 || profile->inputs[SIDE_BASELINE] > 1;
}

// After the last input: gives the samples of an unnamed event to the side's only named one, works
// out mean periods, and refuses a profile past a limit.
bool profile_finish(Profile *profile, GError **error);
// Whether every id is in range and every record has the shape of its kind.
bool profile_check(const Profile *profile, GError **error);

static inline struct event *profile_event(const Profile *profile, event_id id)
{
	return &g_array_index(profile->events, struct event, id);
}

static inline struct image *profile_image(const Profile *profile, image_id id)
{
	return interner_key(profile->images, id);
}

static inline struct symbol *profile_symbol(const Profile *profile, symbol_id id)
{
	return interner_key(profile->symbols, id);
}

static inline const struct location *profile_location(const Profile *profile, location_id id)
{
	return interner_key(profile->locations, id);
}

static inline const struct context *profile_context(const Profile *profile, context_id id)
{
	return interner_key(profile->contexts, id);
}

static inline enum side context_side(const Profile *profile, context_id id)
{
	return profile_event(profile, profile_context(profile, id)->event)->side;
}

static inline const struct symbol *location_symbol(const Profile *profile, location_id id)
{
	return profile_symbol(profile, profile_location(profile, id)->symbol);
}

// Tables of records, such as the profile's own. The frames borrow from the table.
Interner *records_new(void);

static inline struct record records_get(const Interner *records, uint32_t id)
{
	enum { AHEAD = 16 }; // they are read in order
	prefetch(interner_key(records, MIN(id + AHEAD, records->count - 1)));
	const uint32_t *words = interner_key(records, id);
	struct record record = {
		.depth = (uint32_t)(interner_key_size(records, id) / 4 - RECORD_HEAD_WORDS),
		.frames = words + RECORD_HEAD_WORDS,
		.amount = *(const struct amount *)interner_value(records, id),
	};
	memcpy(&record.head, words, sizeof record.head);
	return record;
}
