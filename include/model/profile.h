// The one model that importers fill and analyses read. Everything measured is a weighted list of
// locations, a record, whose kind says what may be concluded from it. Once the profile is
// finished, no analysis changes it.
//
// The profile owns its strings. They are interned, so equal strings are equal pointers, and
// printable (see span_escape_unprintable), so no formatter can leak a control byte.
#pragma once

#include "base/catalog.h"
#include "base/interner.h"
#include "base/span.h"
#include "model/labels.h"

typedef uint32_t event_id, run_id, image_id, symbol_id, location_id, context_id;

typedef struct Binary Binary; // see symbols/binary.h
typedef struct Pasted Pasted; // see model/pasted.h

// `weight` is the sum of the samples' periods. It is whole, and so exact up to 2^53, except where
// an input gives only fractions or percentages.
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

// A comparison holds two sides in one profile: the new one, and its baseline.
enum side { SIDE_MAIN, SIDE_BASELINE, SIDES };

// The names of events and images that an input does not name.
#define UNKNOWN_EVENT "unknown"
#define UNKNOWN_IMAGE "[unknown]"
#define KERNEL_IMAGE "vmlinux"
#define TIMER_EVENT "TIMER"
// The events of --wall and --off-cpu, however they were recorded.
#define WALL_EVENT "wall"
#define OFF_CPU_EVENT "off-cpu"
// In folded stacks, this stands for a stack of no frames.
#define UNLISTED_FRAME "[unlisted]"
// The function and the image that --my-code gives to samples outside the user's code.
#define OTHER_CODE_NAME "[other code]"

// The units of weights that are no plain counts.
#define UNIT_NANOSECONDS "nanoseconds"
#define UNIT_BYTES "bytes"

struct event {
	const char *name;
	const char *description, *mask_description;
	const char *unit; // of a weight, in pprof's terms; NULL for a count
	uint32_t unit_mask;
	uint32_t ordinal; // tells apart events of one name and mask within an input
	enum side side;
	uint64_t period; // the weight of each sample, or their mean where it varies
	bool period_varies, period_noted;
	bool mean_stated;   // a pasted report gave the mean
	bool uncounted;     // the input gives weights only, so its `samples` say nothing
	bool shares_only;   // the input gives percentages only, so its weights have no unit either
	bool has_fractions; // some weight is not whole, and must not be rounded
	// The input may leave out small frames, whose samples then pass for their callers' own. So
	// own samples are approximate, and children and arcs are lower bounds.
	bool lacks_frames;
	// Where the input's numbers are not known to count samples: the least weight that a test of
	// noise may take for one sample. Otherwise 0.
	double resolution;
	bool resolution_guessed; // it is the mean weight of a stack, which may hold many samples
	// Of --wall and --off-cpu, where one sample may be a wait of any length: the time that a
	// test of noise takes for one. Otherwise 0.
	double grain;
	event_id counts_as; // itself, unless profile_finish() merged it into another
};

// In folded stacks, numbers that are this large on average are periods and no counts of samples.
// perf's usual period is 250,000 or more.
#define LEAST_MEAN_PERIOD 200000

enum run_kind {
	RUN_RECORDING,
	RUN_SESSION,
	RUN_PASTED,
};

// One input of one side.
struct run {
	const char *name;
	enum side side;
	enum run_kind kind;
	unsigned holds; // enum holding
	double lost;    // the share of its samples that are known to be missing, or DAMAGED
	// Only an input with times has the rest. Where a run has several recordings, the longest
	// counts.
	bool has_times;
	struct stamps stamps;
	struct stretch taken; // from the first sample through the last, as far as time: takes it
	uint64_t lifetime;    // from the first thing that was recorded to the last, such as an exit
};

// Nobody can say how much is missing from an input that is damaged or cut short.
#define DAMAGED 1.0

// Why an image's addresses have no names, or doubtful ones.
enum image_problem {
	IMAGE_FINE,
	IMAGE_MISSING,
	IMAGE_AMBIGUOUS,
	IMAGE_DAMAGED,
	IMAGE_REBUILT,
	IMAGE_REPLACED,
	IMAGE_SUPERSEDED,
	IMAGE_FOREIGN,
	IMAGE_TOUCHED,
	IMAGE_MODIFIED,
	IMAGE_NO_KERNEL_SYMBOLS,
	IMAGE_NO_JIT_MAP,
	IMAGE_EARLIER_JIT_MAP,
	IMAGE_LATER_JIT_MAP,
	IMAGE_LISTING_TOO_LARGE,
	IMAGE_LISTING_UNREADABLE,
	IMAGE_PROBLEMS
};

struct image {
	const char *path;     // as recorded
	const char *build_id; // in hex, or ""
	const char *file;     // where it was found, as the user knows that place; else its path
	// What a report displays, with and without --long-filenames.
	const char *long_name, *name;
	// Its code and symbols, which also know the real file and the debug file. It belongs to
	// the cache that the import was given. NULL if none was opened.
	Binary *binary;
	enum image_problem problem;
};

// The recorded path without its directory. Some inputs know an application only by its command,
// such as "ksoftirqd/1", in which a slash means nothing.
static inline const char *image_brief_path(const struct image *image)
{
	return *image->path == '/' || *image->path == '.' ? base_name(image->path) : image->path;
}

struct source_line {
	const char *file; // NULL if unknown
	uint64_t number;
};

// Addresses are those of the image's own symbol table.
struct symbol {
	// These four are its key.
	uint64_t address;
	const char *name; // as the input has it; NULL for the image's unnamed row
	image_id image;
	uint32_t copy; // tells apart functions that the input spells alike

	const char *shown; // demangled; for an unnamed row, how it is spelled
	const char *unit;  // the source file of a static function, if the symbol table tells
	struct source_line line;
	// The location that stands for anywhere in the symbol; NO_ID until it is asked for.
	location_id location;
	bool placed; // `address` is known, and tells it from others of its name
	// `copy` stands for its declaration, so it is the same for a function's inlined and
	// out-of-line copies. That holds only within one build.
	bool declared;
};

// The file that holds a location's code, and can be asked for its line and inlined functions.
struct code_origin {
	Binary *binary; // see struct image
	uint64_t shift; // turns the location's address into the binary's
};

struct location {
	uint64_t address; // the symbol's own, unless addresses were asked for
	symbol_id symbol;
	uint32_t line;
	const char *file;
	const struct code_origin *origin; // NULL if there is nothing more to ask
};

// What the samples of a record have in common, besides their code.
struct context {
	struct labels labels;
	event_id event;
	image_id application; // NO_ID if the input does not say
	run_id run;           // set by profile_add_context()
	// The set of keys, among BY_IDS, whose values each have a column in the input, as in a
	// session. It is as wide as its neighbours, since a context's bytes are compared.
	uint32_t has_columns;
};

enum record_kind {
	// Samples: a whole stack, leaf first. A self count is a stack of one, and samples that a
	// report counts but does not list are a stack of none.
	RECORD_STACK,
	// The other kinds stay out of sample totals. An arc is a callee, then its caller.
	RECORD_ARC,
	// A taken branch: its target, then its source. The weight is cycles.
	RECORD_BRANCH,
	// The first and last address of code that ran straight through. The weight is cycles.
	RECORD_BASIC_BLOCK,
	// One of the samples again, with its slice of time and the weight of those right after it.
	// That spares keeping every stack once for each slice.
	RECORD_MOMENT,
	RECORD_STATEMENT, // never stored; see statement_record()
};

enum record_flag {
	RECORD_MISPREDICTED = 1 << 0, // of a branch
	RECORD_UNTIMED = 1 << 1,      // of a basic block for which the CPU measured no cycles
	// Of an arc whose callee was on the stack already. The input flags all such arcs.
	RECORD_REENTERS = 1 << 2,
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

static inline bool has_samples_stack(const struct record *record)
{
	return record->head.kind == RECORD_STACK || record->head.kind == RECORD_MOMENT;
}

// What the inputs hold, as far as it was asked for.
enum holding {
	HOLDS_SYMBOLS = 1 << 0,
	HOLDS_SYMBOL_ADDRESSES = 1 << 1,
	HOLDS_SAMPLE_ADDRESSES = 1 << 2,
	HOLDS_STACKS = 1 << 3,
	HOLDS_ARCS = 1 << 4, // calls that come without the stacks that they were part of
	HOLDS_BRANCHES = 1 << 5,
	HOLDS_BASIC_BLOCKS = 1 << 6,
	HOLDS_SAMPLE_LINES = 1 << 7, // as far as the code has any
	HOLDS_WAITS = 1 << 8,        // --wall would work on it
	HOLDS_CALL_COSTS = 1 << 9,   // each arc is the whole cost of its calls, and no sample of it
	HOLDS_INLINED = 1 << 10,     // frames of inlined functions, which were left out
};

struct machine {
	const char *name;      // NULL if unknown
	const char *directory; // OProfile's name for it, such as "i386/core_2"; or NULL
	const char *mhz;       // as shown, or NULL
};

// What profile_finish() finds out about a context.
struct context_total {
	struct amount samples;
	bool used; // by a record of any kind
};

typedef struct {
	Interner *strings, *images, *labels, *contexts, *records;
	Catalog *symbols, *locations, *origins;
	GArray *events, *runs;
	// See profile_inlining_sites(). Those of location N lie from site_starts[N] to the next
	// start.
	GArray *sites, *site_starts;
	Pasted *pasted;             // NULL unless an input is a pasted report
	location_id unlisted_frame; // see is_unlisted_frame(); NO_ID if no stack has it
	location_id other_code;     // see OTHER_CODE_NAME; NO_ID unless it was asked for
	struct machine machines[SIDES];
	unsigned holds[SIDES]; // enum holding
	// Whether each run has contexts of its own. If not, a side's first run stands for all of
	// them, which lets their equal records merge.
	bool keeps_runs_apart;
	run_id counting_run;
	bool name_too_long;
	bool has_whole_waits;         // see `whole_waits` in struct needs
	struct context_total *totals; // by context, once finished
} Profile;

Profile *profile_new(void);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

const char *profile_span(Profile *profile, struct span text);
// NULL stays NULL.
const char *profile_text(Profile *profile, const char *text);

// What is added from now on belongs to a new run, a recording unless its importer says otherwise.
void profile_begin_run(Profile *profile, enum side side, const char *name);
unsigned profile_count_runs(const Profile *profile, enum side side);
// How many runs of either side are of that kind.
unsigned profile_count_kind(const Profile *profile, enum run_kind kind);

// The least stretch that holds what was taken of a side's runs, or with SIDES of all. Its end is 0
// if none has times.
struct stretch profile_times(const Profile *profile, enum side side);
// The round_slice() of all runs. If an input was stored in slices, it is a multiple of those.
uint64_t profile_round_slice(const Profile *profile, unsigned most);

// Each returns the id of an equal item if there is one. Strings must be the profile's own.
// Events are equal by name, unit mask, ordinal and side, whatever their periods.
event_id profile_add_event(Profile *profile, const struct event *event);
// Symbols are equal by image, address, name and copy.
symbol_id profile_add_symbol(Profile *profile, const struct symbol *symbol);
location_id profile_add_location(Profile *profile, const struct location *location);
// The context gets a copy of those of its labels that have one of the keys.
context_id profile_add_context(Profile *profile, const struct context *context, unsigned keys);
const struct code_origin *profile_origin(Profile *profile, Binary *binary, uint64_t shift);
// Makes room for that many more symbols and their names, which spares growing step by step.
void profile_expect_symbols(Profile *profile, size_t more);
// These strings may be any. Without a `long_name` the path is displayed. `build_id` may be NULL.
image_id profile_add_image(Profile *profile, const char *path, const char *long_name,
			   const char *build_id);
// Adds the symbol, and returns the location that stands for anywhere in it.
location_id profile_locate_symbol(Profile *profile, const struct symbol *symbol);
// Tells the event the period of some of its samples. Where those vary, `period` is their stated
// mean, or 0.
void profile_note_period(Profile *profile, event_id id, uint64_t period, bool varies);
// Several records may have the same head and frames.
void profile_add_record(Profile *profile, const struct record *record);

// Gives a record other frames. It keeps its id, its head and its amount.
void profile_replace_frames(Profile *profile, uint32_t record, const location_id *frames,
			    uint32_t depth);

// Merging equal records only saves memory, and that only when inputs repeat each other.
static inline bool profile_merges_records(const Profile *profile)
{
	return profile->counting_run + 1 < profile->runs->len;
}

// After the last input: gives the samples of an unnamed event to the side's only named one, works
// out totals and mean periods, and refuses a profile past a limit. Nothing can be added afterwards.
bool profile_finish(Profile *profile, GError **error);
// Lets strings, symbols and locations be added again, until the next profile_finish().
void profile_reopen(Profile *profile);

static inline struct event *profile_event(const Profile *profile, event_id id)
{
	return &g_array_index(profile->events, struct event, id);
}

static inline struct run *profile_run(const Profile *profile, run_id id)
{
	return &g_array_index(profile->runs, struct run, id);
}

// The run that is being read.
static inline struct run *profile_last_run(const Profile *profile)
{
	return profile_run(profile, profile->runs->len - 1);
}

static inline struct image *profile_image(const Profile *profile, image_id id)
{
	return interner_value(profile->images, id);
}

static inline struct symbol *profile_symbol(const Profile *profile, symbol_id id)
{
	return catalog_at(profile->symbols, id);
}

static inline const struct location *profile_location(const Profile *profile, location_id id)
{
	return catalog_at(profile->locations, id);
}

static inline const struct context *profile_context(const Profile *profile, context_id id)
{
	return interner_key(profile->contexts, id);
}

static inline enum side context_side(const Profile *profile, context_id id)
{
	return profile_run(profile, profile_context(profile, id)->run)->side;
}

// Returns the name of a context's thread, or else that of its application, or else NULL.
const char *context_command(const Profile *profile, const struct context *context);

static inline const struct symbol *location_symbol(const Profile *profile, location_id id)
{
	return profile_symbol(profile, profile_location(profile, id)->symbol);
}

struct location_ids {
	const location_id *each;
	uint32_t count;
};

// Where a location's code was inlined, then where that was, and so on. These are locations of the
// same symbol that no record names. There are none unless the import was asked for them.
static inline struct location_ids profile_inlining_sites(const Profile *profile, location_id id)
{
	if (id + 1 >= profile->site_starts->len)
		return (struct location_ids){ NULL, 0 };
	const uint32_t *start = &g_array_index(profile->site_starts, uint32_t, id);
	return (struct location_ids){ &g_array_index(profile->sites, location_id, *start),
				      start[1] - start[0] };
}

// Whether a frame is the one that ends the stacks of unlisted samples whose callers are known.
// It is drawn like a function, but is none.
static inline bool is_unlisted_frame(const Profile *profile, location_id location)
{
	return location != NO_ID && location == profile->unlisted_frame;
}

static inline bool is_other_code(const Profile *profile, location_id location)
{
	return location != NO_ID && location == profile->other_code;
}

// Whether either side holds any of these.
static inline bool profile_holds(const Profile *profile, unsigned holdings)
{
	return (profile->holds[SIDE_MAIN] | profile->holds[SIDE_BASELINE]) & holdings;
}

// Whether any location has a source file.
bool profile_has_lines(const Profile *profile);

// Tables of records, such as the profile's own.
Interner *records_new(void);
// Returns the record's id. If it `merges`, its amount is added to that of an equal record.
uint32_t records_add(Interner *records, const struct record *record, bool merges);

static inline void records_append(Interner *records, const struct record *record)
{
	records_add(records, record, false);
}

static inline void records_prefetch(const Interner *records, uint32_t id)
{
	const char *key = interner_key(records, id);
	prefetch(key);
	// The record before it ends in its amount.
	prefetch(key - sizeof(uint64_t) - sizeof(struct amount));
}

// The frames borrow from the table.
static inline struct record records_at(const Interner *records, uint32_t id)
{
	const uint32_t *words = interner_key(records, id);
	struct record record = {
		.depth = (uint32_t)(interner_key_size(records, id) / 4 - RECORD_HEAD_WORDS),
		.frames = words + RECORD_HEAD_WORDS,
		.amount = *(const struct amount *)interner_value(records, id),
	};
	memcpy(&record.head, words, sizeof record.head);
	return record;
}

enum { RECORDS_FETCHED_AHEAD = 16 };

// The same for records that are read in order, of which a later one is fetched meanwhile.
static inline struct record records_get(const Interner *records, uint32_t id)
{
	records_prefetch(records, MIN(id + RECORDS_FETCHED_AHEAD, records->count - 1));
	return records_at(records, id);
}

// The same for ids[index], where `count` ids are read in order.
static inline struct record records_get_among(const Interner *records, const uint32_t *ids,
					      uint32_t count, uint32_t index)
{
	prefetch(&records->keys[ids[MIN(index + 2 * RECORDS_FETCHED_AHEAD, count - 1)]]);
	uint32_t later = ids[MIN(index + RECORDS_FETCHED_AHEAD, count - 1)];
	records_prefetch(records, later);
	prefetch((const char *)interner_key(records, later) + CACHE_LINE);
	return records_at(records, ids[index]);
}
