#include "reader.h"

#include "../count/marking.h"
#include "../format/registers.h"
#include "base/limits.h"
#include "file_window.h"

#include <zstd.h>

// Unknown types are skipped, but one further than this from the known ones is taken for damage.
enum { PLAUSIBLE_TYPES = 1024 };

enum {
	FIRST_BATCH = 4,
	BATCH = 16,               // how many blocks are handed on at once, at least
	MOST_WITHOUT_ROUNDS = 64, // how many blocks may wait before a file is read twice instead
};

// A lane cuts a stream of bytes into records. The outer one reads the file, and the inner one reads
// what the file's compressed records hold.
struct lane {
	struct block *block;
	size_t parsed;
	uint64_t skip;   // how many bytes to pass over before the next record
	uint64_t offset; // of the block's first byte
	bool is_inner;
};

struct Reader {
	struct import *import;
	Recording *recording;
	History *history;
	Stacks *stacks;
	enum pass pass;
	struct lane outer, inner;
	ZSTD_DCtx *decoder;
	const char *damage; // why reading stopped
	GPtrArray *waiting; // blocks
	size_t next_batch;  // how many blocks must wait before the next batch is tried
	struct block *held; // copies of samples whose deferred call chain is overdue
	Interner *counters; // (id, tid) -> the last value

	uint64_t records, latest_time, round_time;
	uint64_t horizon; // no record up to this time is still to come, as far as history goes
	uint64_t walked;  // the same for this pass over the records
	bool timeless, counted_any;
	struct reader_totals totals;
	uint64_t lost_samples;
	record_visitor *visit; // or NULL
	void *visitor;
};

static GPtrArray *blocks_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)block_free);
}

Reader *reader_new(struct import *import, Recording *recording, History *history, Stacks *stacks)
{
	Reader *reader = g_new(Reader, 1);
	*reader = (Reader){ .import = import,
			    .recording = recording,
			    .history = history,
			    .stacks = stacks,
			    .waiting = blocks_new(),
			    .next_batch = FIRST_BATCH,
			    .counters = interner_new(sizeof(uint64_t)),
			    .totals.stamps.first = UINT64_MAX };
	return reader;
}

void reader_visit(Reader *reader, record_visitor *visit, void *data)
{
	reader->visit = visit;
	reader->visitor = data;
}

void reader_free(Reader *reader)
{
	stacks_finish_counting(reader->stacks);
	g_clear_pointer(&reader->outer.block, block_free);
	g_clear_pointer(&reader->inner.block, block_free);
	g_clear_pointer(&reader->held, block_free);
	ZSTD_freeDCtx(reader->decoder);
	g_ptr_array_unref(reader->waiting);
	interner_free(reader->counters);
	g_free(reader);
}

static bool parse_sample(const Reader *reader, const struct block *block,
			 const struct sample_ref *ref, struct sample *sample)
{
	return sample_parse(recording_attr(reader->recording, ref->layout),
			    reader->recording->swapped, block->data + ref->offset, sample);
}

static size_t size_of_record(const Reader *reader, const struct block *block, uint32_t offset)
{
	struct cursor in = cursor_over(block->data + offset + RECORD_SIZE_OFFSET, sizeof(uint16_t),
				       reader->recording->swapped);
	return cursor_u16(&in);
}

// A thread may stay in the kernel for long, and its deferred call chain comes only when it
// leaves. Such a sample is copied to a later block, so that it holds up no others.
static void hold_back_overdue(Reader *reader, struct block *block)
{
	unsigned kept = 0;
	for (uint32_t i = 0; i < block->sample_count; i++) {
		struct sample_ref *ref = &block->samples[i];
		struct sample sample;
		if (ref->layout == NO_ID || !parse_sample(reader, block, ref, &sample) ||
		    !stacks_awaits_deferred(reader->stacks, &sample)) {
			block->samples[kept++] = *ref;
			continue;
		}
		size_t size = size_of_record(reader, block, ref->offset);
		if (reader->held && reader->held->size + size > BLOCK_SIZE)
			g_ptr_array_add(reader->waiting, g_steal_pointer(&reader->held));
		struct block *held = reader->held = reader->held ?: g_new0(struct block, 1);
		memcpy(block_end(held), block->data + ref->offset, size);
		ref->offset = (uint32_t)held->size;
		held->size += size;
		block_add(held, ref);
	}
	block->sample_count = kept;
}

static bool defers_chains(const Recording *recording)
{
	for_each_in(const struct attr, attr, recording->attrs) {
		if (attr->defers_chains)
			return true;
	}
	return false;
}

static uint64_t earliest_in(const struct block *block, uint64_t time)
{
	for (uint32_t i = 0; block && i < block->sample_count; i++)
		time = MIN(time, block->samples[i].time);
	return time;
}

// The time before which all that has been read, and all that is to come, is handed on.
static uint64_t handed_on_until(const Reader *reader, uint64_t horizon)
{
	horizon = earliest_in(reader->inner.block, earliest_in(reader->outer.block, horizon));
	for (unsigned i = 0; i < reader->waiting->len; i++)
		horizon = earliest_in(reader->waiting->pdata[i], horizon);
	return horizon;
}

static void count_ready_blocks(Reader *reader)
{
	g_autoptr(GPtrArray) ready = g_ptr_array_new();
	g_autoptr(GPtrArray) all = reader->waiting;
	g_ptr_array_set_free_func(all, NULL);
	reader->waiting = blocks_new();
	// Once the whole recording is read, no deferred call chain can still be coming.
	bool streaming = reader->horizon != UINT64_MAX && reader->import->options->needs.calls &&
			 defers_chains(reader->recording);
	for_each_pointer(struct block, block, all) {
		if (block->latest <= reader->horizon && streaming)
			hold_back_overdue(reader, block);
		g_ptr_array_add(block->latest <= reader->horizon ? ready : reader->waiting, block);
	}
	if (reader->held)
		g_ptr_array_add(reader->waiting, g_steal_pointer(&reader->held));
	if (ready->len && history_is_due(reader->history, reader->horizon)) {
		stacks_finish_counting(reader->stacks);
		history_advance(reader->history, reader->horizon);
	}
	if (ready->len) {
		stacks_count(reader->stacks, ready, reader->totals.stamps.first,
			     stacks_waits(reader->stacks) ? handed_on_until(reader, reader->walked)
							  : 0);
		reader->counted_any = true;
	}
	reader->next_batch = reader->waiting->len + MAX(BATCH, reader->waiting->len / 4);

	if (ready->len && streaming) {
		stacks_finish_counting(reader->stacks);
		stacks_forget_deferred(reader->stacks, handed_on_until(reader, reader->horizon));
	}
}

// Queues the lane's block, and carries a record that is not yet whole over to a new one. From a
// view nothing is copied, as the file can be asked for it again.
static void turn_block(Reader *reader, struct lane *lane)
{
	struct block *full = lane->block, *next = lane->block = g_new0(struct block, 1);
	if (!full->view && lane->parsed < full->size) {
		memcpy(block_end(next), full->data + lane->parsed, full->size - lane->parsed);
		next->size = full->size - lane->parsed;
	}
	block_expect(next, full->sample_count + full->sample_count / 8);
	lane->offset += lane->parsed;
	lane->parsed = 0;
	if (full->sample_count && reader->pass != PASS_HISTORY)
		g_ptr_array_add(reader->waiting, full);
	else
		block_free(full);
	if (reader->waiting->len >= reader->next_batch)
		count_ready_blocks(reader);
}

// Where samples have no times, the order of the file stands in for them.
ALWAYS_INLINE static inline uint64_t place_in_time(Reader *reader, uint64_t time)
{
	if (reader->timeless)
		return reader->horizon == UINT64_MAX ? reader->records
						     : (reader->horizon = reader->records);
	if (!time || time == UINT64_MAX)
		return reader->pass == PASS_BOTH ? reader->horizon : 0;
	reader->latest_time = MAX(reader->latest_time, time);
	if (time < FIRST_OFF_CPU_SUM_TIME) {
		reader->totals.first_time = MIN(reader->totals.first_time ?: time, time);
		reader->totals.last_time = MAX(reader->totals.last_time, time);
	}
	return time;
}

// The flag is written only once, because other threads keep reading the fields beside it.
static void note_sampled(Reader *reader, uint32_t index)
{
	struct attr *attr = recording_attr(reader->recording, index);
	if (!attr->has_samples)
		attr->has_samples = true;
}

// Under leader sampling a record carries the running total of each event of a group. It counts
// as a sample of every event whose total has moved.
static void add_members(Reader *reader, struct block *block, struct sample_ref ref,
			const struct attr *attr)
{
	struct sample sample;
	if (!parse_sample(reader, block, &ref, &sample))
		return block_add(block, &ref); // to be counted as malformed
	while (cursor_left(&sample.counters)) {
		struct cursor member = cursor_take(&sample.counters, 1, sample.counter_size);
		struct cursor id = cursor_ahead(member, sample.counter_id_offset);
		uint64_t key[] = { cursor_u64(&id), attr->inherits ? (uint64_t)sample.tid : 0 };
		uint64_t value = cursor_u64(&member),
			 *last = interner_put(reader->counters, key, sizeof key);
		ref.attr = recording_attr_of_id(reader->recording, key[0]);
		ref.period = value >= *last ? value - *last : value; // a reused tid starts afresh
		*last = value;
		if (ref.period && ref.attr != NO_ID) {
			note_sampled(reader, ref.attr);
			block_add(block, &ref);
		}
	}
}

static void add_sample(Reader *reader, struct lane *lane, struct cursor body)
{
	uint32_t index = sample_attr(reader->recording, body);
	bool tallied = reader->pass != PASS_SAMPLES;
	reader->totals.samples += tallied;
	if (index == NO_ID) {
		reader->totals.orphans += tallied;
		return;
	}
	const struct attr *attr = recording_attr(reader->recording, index);
	note_sampled(reader, index);
	uint64_t time = sample_time(attr, body);
	struct sample_ref ref = { (uint32_t)lane->parsed, index, index, place_in_time(reader, time),
				  0 };
	struct stamps *stamps = &reader->totals.stamps;
	if (time && time < FIRST_OFF_CPU_SUM_TIME)
		*stamps = (struct stamps){ MIN(stamps->first, time), MAX(stamps->last, time) };
	else if (!time && !reader->timeless) // only this event lacks times
		ref.time = reader->latest_time;
	if (reader->pass == PASS_HISTORY)
		return;
	if (attr->fields & SAMPLE_READ && attr->read_fields & READ_ID)
		add_members(reader, lane->block, ref, attr);
	else
		block_add(lane->block, &ref);
}

static void add_timed_record(Reader *reader, uint32_t type, uint16_t misc, struct cursor body)
{
	// There may be millions of these, so only waits that must know the end look at their times.
	if (is_switch_record(type)) {
		reader->totals.has_switches = true;
		if (reader->pass != PASS_HISTORY || !stacks_waits(reader->stacks))
			return;
	}
	if (!may_be_mark(type) && !history_wants(type) && type != TYPE_CALLCHAIN_DEFERRED)
		return;
	struct sample trailer;
	trailer_parse(reader->recording, &body, &trailer);
	uint64_t time = place_in_time(reader, trailer.time);
	if (history_wants(type))
		history_add(reader->history, type, misc, body, time,
			    !trailer.time && !reader->timeless);
	else if (type == TYPE_CALLCHAIN_DEFERRED && reader->import->options->needs.calls)
		stacks_add_deferred(reader->stacks, trailer.tid, time, body);
}

// Such a record waits in its block like a sample, as its thread's name is needed too.
static void add_mark(Reader *reader, struct lane *lane, struct cursor body)
{
	struct sample trailer;
	trailer_parse(reader->recording, &body, &trailer);
	block_add(lane->block, &(struct sample_ref){ (uint32_t)lane->parsed, NO_ID, NO_ID,
						     place_in_time(reader, trailer.time), 0 });
}

static void add_side_record(Reader *reader, uint32_t type, uint16_t misc, struct cursor body)
{
	// These records change what the counting threads read.
	if (type >= FIRST_TOOL_TYPE || type == TYPE_CALLCHAIN_DEFERRED)
		stacks_finish_counting(reader->stacks);
	if (type >= FIRST_TOOL_TYPE) {
		recording_absorb(reader->recording, type, misc, body);
	} else if (type == TYPE_LOST) {
		cursor_skip(&body, sizeof(uint64_t));
		reader->totals.lost += cursor_u64(&body);
	} else if (type == TYPE_LOST_SAMPLES && !(misc & MISC_LOST_TO_BPF_FILTER)) {
		reader->lost_samples += cursor_u64(&body);
	} else if (type == TYPE_THROTTLE) {
		reader->totals.throttled = true;
	} else {
		add_timed_record(reader, type, misc, body);
	}
}

static void walk(Reader *reader, struct lane *lane);

// All compressed records are one zstd stream, and a record may straddle two of them.
// NOLINTNEXTLINE(misc-no-recursion): one level, as the inner lane takes no compressed records.
static void inflate(Reader *reader, struct cursor body)
{
	struct lane *lane = &reader->inner;
	reader->decoder = reader->decoder ?: ZSTD_createDCtx();
	lane->block = lane->block ?: g_new0(struct block, 1);
	ZSTD_inBuffer in = { body.at, cursor_left(&body), 0 };
	for (bool filled = true; !reader->damage && (filled || in.pos < in.size);) {
		ZSTD_outBuffer out = { block_end(lane->block), BLOCK_SIZE - lane->block->size, 0 };
		if (ZSTD_isError(ZSTD_decompressStream(reader->decoder, &out, &in)))
			reader->damage = "compressed data is damaged";
		lane->block->size += out.pos;
		filled = out.pos == out.size;
		walk(reader, lane);
		if (filled)
			turn_block(reader, lane);
		if (reader->waiting->len > MAX_WAITING_BYTES / BLOCK_SIZE)
			return;
	}
}

// NOLINTNEXTLINE(misc-no-recursion): see inflate().
static void take_record(Reader *reader, struct lane *lane, uint32_t type, uint16_t misc,
			struct cursor body)
{
	if (G_UNLIKELY(reader->visit))
		reader->visit(reader->visitor, type, misc, body, reader->records);
	else if (may_be_mark(type) && stacks_waits(reader->stacks) && reader->pass != PASS_HISTORY)
		add_mark(reader, lane, body);
	if (type == TYPE_SAMPLE) {
		if (!reader->visit)
			add_sample(reader, lane, body);
	} else if (type == TYPE_FINISHED_ROUND) {
		// perf has emptied every CPU's buffer again since the round before this one ended,
		// so no record older than that end is still to come.
		if (reader->pass == PASS_BOTH && !reader->timeless)
			reader->horizon = reader->round_time;
		if (!reader->recording->spans_directory)
			reader->walked = reader->round_time;
		reader->round_time = reader->latest_time;
	} else if (type == TYPE_COMPRESSED || type == TYPE_COMPRESSED2) {
		if (!lane->is_inner)
			inflate(reader, type == TYPE_COMPRESSED
						? body
						: cursor_take(&body, cursor_u64(&body), 1));
	} else if (type == TYPE_TRACING_DATA) {
		lane->skip = cursor_u32(&body);
	} else if (type == TYPE_AUXTRACE) {
		lane->skip = cursor_u64(&body);
	} else if (reader->pass != PASS_SAMPLES) {
		add_side_record(reader, type, misc, body);
		if (type == TYPE_ATTR)
			reader->timeless = !recording_has_times(reader->recording);
	}
}

// Only a record's header tells where the next one starts, so each would wait for memory in turn.
// Small records are fetched whole, some way ahead. Large ones mostly have the size of the last.
static inline void fetch_ahead(const struct block *block, size_t offset, size_t size)
{
	enum { SMALL_RECORD = 8 * CACHE_LINE, BYTES_AHEAD = 2048, RECORDS_AHEAD = 4 };
	size_t start = offset + (size <= SMALL_RECORD ? BYTES_AHEAD : RECORDS_AHEAD * size);
	size_t end = MIN(start + (size <= SMALL_RECORD ? size : 1), block->size);
	for (size_t at = start; at < end; at += CACHE_LINE)
		prefetch(block->data + at);
}

// NOLINTNEXTLINE(misc-no-recursion): see inflate().
static void walk(Reader *reader, struct lane *lane)
{
	const struct block *block = lane->block;
	while (!reader->damage) {
		size_t skipped = (size_t)MIN(lane->skip, block->size - lane->parsed);
		lane->parsed += skipped;
		lane->skip -= skipped;
		struct cursor in =
			cursor_over(block->data + lane->parsed, block->size - lane->parsed,
				    reader->recording->swapped);
		uint32_t type = cursor_u32(&in);
		uint16_t misc = cursor_u16(&in);
		uint32_t size = cursor_u16(&in);
		if (in.overrun)
			return;
		bool is_private = type >= FIRST_SIMPLEPERF_TYPE &&
				  type - FIRST_SIMPLEPERF_TYPE <= PLAUSIBLE_TYPES;
		if (is_private)
			size |= (uint32_t)misc << 16;
		if (size < RECORD_HEADER_SIZE || !type || (type > PLAUSIBLE_TYPES && !is_private)) {
			reader->damage = "a record is damaged";
			return;
		}
		if (size > UINT16_MAX) { // it holds nothing that we use, and may not fit a block
			lane->skip = size;
			continue;
		}
		struct cursor body = cursor_take(&in, size - RECORD_HEADER_SIZE, 1);
		if (in.overrun)
			return;
		fetch_ahead(block, lane->parsed, size);
		reader->records++;
		take_record(reader, lane, type, misc, body);
		if (!reader->damage)
			lane->parsed += size;
	}
}

static void close_lane(Reader *reader, struct lane *lane)
{
	if (!lane->block)
		return;
	// If its last batch compresses to more than one record, perf leaves the end of it in the
	// compressor. That costs a few samples of a file that is otherwise complete.
	const Recording *recording = reader->recording;
	bool may_end_early = lane->is_inner && !recording->is_pipe &&
			     recording->declared_end == recording->data_end;
	if (!reader->damage && !may_end_early && (lane->parsed < lane->block->size || lane->skip))
		reader->damage = "the last record is cut short";
	turn_block(reader, lane);
	block_free(g_steal_pointer(&lane->block));
}

static void start_over_in_two_passes(Reader *reader)
{
	reader->pass = PASS_HISTORY;
	g_ptr_array_set_size(reader->waiting, 0);
	interner_free(reader->counters);
	reader->counters = interner_new(sizeof(uint64_t));
}

// Adds as many of the file's bytes before `end` to the outer lane's block as it has room for.
// Returns their number, or -1. `windows` may be NULL.
static ssize_t fill_block(Reader *reader, Stream *stream, Windows *windows, uint64_t end,
			  GError **error)
{
	const struct lane *lane = &reader->outer;
	struct block *block = lane->block;
	uint64_t offset = lane->offset + block->size;
	size_t wanted = (size_t)MIN(BLOCK_SIZE - block->size, end - offset);
	// A view always fills its block, so nothing is ever added to one.
	if (windows && block->size + wanted == BLOCK_SIZE)
		block->view = windows_view(windows, lane->offset, BLOCK_SIZE);
	if (windows)
		stream_seek(stream, offset);
	if (!block->view)
		return stream_read(stream, block_end(block), wanted, error);
	block->data = g_bytes_get_data(block->view, NULL);
	return (ssize_t)wanted;
}

bool reader_read(Reader *reader, Stream *stream, uint64_t offset, uint64_t end, enum pass *pass,
		 GError **error)
{
	if (*pass == PASS_SAMPLES && reader->pass != PASS_SAMPLES) {
		reader->horizon = UINT64_MAX;
		reader->records = reader->walked = reader->round_time = reader->latest_time = 0;
	}
	reader->pass = *pass;
	reader->damage = NULL;
	reader->timeless = !recording_has_times(reader->recording);
	reader->outer = (struct lane){ .block = g_new0(struct block, 1), .offset = offset };
	reader->inner = (struct lane){ .is_inner = true };
	g_clear_pointer(&reader->decoder, ZSTD_freeDCtx);
	g_autoptr(Windows) windows = windows_open(stream);
	for (ssize_t got = 1; got && !reader->damage;) {
		struct block *block = reader->outer.block;
		got = fill_block(reader, stream, windows, end, error);
		if (got < 0)
			return false;
		block->size += (size_t)got;
		walk(reader, &reader->outer);
		if (block->size == BLOCK_SIZE)
			turn_block(reader, &reader->outer);
		import_show_progress(reader->import, stream,
				     reader->pass == PASS_HISTORY ? "reading mappings"
								  : READING_SAMPLES);
		if (reader->pass == PASS_BOTH && !reader->recording->is_pipe &&
		    !reader->counted_any && reader->waiting->len > MOST_WITHOUT_ROUNDS)
			start_over_in_two_passes(reader);
		if (reader->waiting->len > MAX_WAITING_BYTES / BLOCK_SIZE)
			return fail(error,
				    "%s: more than the limit of %" PRIu64
				    " bytes of samples wait for their mappings; record to a file "
				    "instead of a pipe",
				    stream_name(stream), (uint64_t)MAX_WAITING_BYTES);
	}
	close_lane(reader, &reader->outer);
	close_lane(reader, &reader->inner);
	stacks_finish_counting(reader->stacks);
	if (reader->damage && !reader->totals.damage) {
		reader->totals.damage = reader->damage;
		reader->totals.damaged_offset = reader->outer.offset;
		reader->totals.damaged_file =
			profile_text(reader->import->profile, stream_name(stream));
	}
	*pass = reader->pass;
	return true;
}

struct stamps reader_stamps(const Reader *reader)
{
	struct stamps stamps = reader->totals.stamps;
	if (stacks_waits(reader->stacks))
		stamps = (struct stamps){ stamps.last ? stamps.first : reader->totals.first_time,
					  reader->totals.last_time };
	return (struct stamps){ MIN(stamps.first, stamps.last), stamps.last };
}

struct reader_totals reader_finish(Reader *reader)
{
	reader->horizon = UINT64_MAX;
	count_ready_blocks(reader);
	stacks_finish_counting(reader->stacks);
	// Newer perfs sum up at the end what the kernel has told along the way.
	reader->totals.stamps = reader_stamps(reader);
	reader->totals.lost = MAX(reader->totals.lost, reader->lost_samples);
	return reader->totals;
}
