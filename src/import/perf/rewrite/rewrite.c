#include "rewrite.h"

#include "../count/stack_walk.h"
#include "description.h"

#include <errno.h>
#include <unistd.h>

struct Rewriter {
	Recording *recording;
	const History *history;
	KernelLayout *layout;
	struct encoder file, body; // the second gathers one record
	uint64_t data_size, latest_time;
	// For unwinding.
	Tallies *tallies;
	struct cuts cuts;
	Frames *frames;
	GArray *user_chain, *chain; // uint64_t
};

Rewriter *rewriter_new(Recording *recording, const History *history, KernelLayout *layout,
		       Writer *out)
{
	Rewriter *rewriter = g_new(Rewriter, 1);
	*rewriter = (Rewriter){ .recording = recording,
				.history = history,
				.layout = layout,
				.file = { out, recording->swapped },
				.body = { writer_new(-1), recording->swapped },
				.tallies = tallies_new(1),
				.user_chain = array_of(uint64_t),
				.chain = array_of(uint64_t) };
	rewriter->frames = frames_new(history, rewriter->tallies->each, &rewriter->cuts);
	put_repeated(out, 0, FILE_HEADER);
	return rewriter;
}

void rewriter_free(Rewriter *rewriter)
{
	frames_free(rewriter->frames);
	tallies_free(rewriter->tallies);
	writer_free(rewriter->body.out);
	g_array_unref(rewriter->user_chain);
	g_array_unref(rewriter->chain);
	g_free(rewriter);
}

static void put_rest(struct encoder to, struct cursor in)
{
	put_bytes(to.out, in.at, cursor_left(&in));
}

// Where the addresses of a sample, or of a record with such a trailer, are looked up.
static struct spaces spaces_of(Rewriter *rewriter, const struct sample *sample, uint64_t serial)
{
	const History *history = rewriter->history;
	rewriter->latest_time = MAX(rewriter->latest_time, sample->is_sum ? 0 : sample->time);
	uint64_t time = recording_has_times(rewriter->recording)
				? sample->time ?: rewriter->latest_time
				: serial;
	const GArray *task = history_process(history, sample->pid);
	return spaces_at(history, history_moment(task, time), time, &(struct time_span){ 0 });
}

// Returns the address to store for one that is exact, or else a return address. What no mapping
// holds may be the kernel's, or any word of the stack that a broken chain took for an address.
static uint64_t stored_address(Rewriter *rewriter, struct spaces spaces, enum cpu_mode mode,
			       uint64_t address, bool exact)
{
	if (mode == MODE_KERNEL)
		return kernel_layout_address(rewriter->layout, spaces.kernel, address - !exact) +
		       !exact;
	bool is_harmless = is_user_code(rewriter->frames, spaces, address - !exact) ||
			   (exact && address <= INT64_MAX);
	return mode == MODE_USER && is_harmless ? address : NOWHERE;
}

// Changes `rewriter->chain` into the one to store. It starts in that mode.
static void hide_chain(Rewriter *rewriter, struct spaces spaces, enum cpu_mode mode)
{
	bool exact = true, has_user_frame = mode == MODE_USER;
	for_each_in(uint64_t, entry, rewriter->chain) {
		if (*entry == MARKER_DEFERRED)
			return; // only a cookie follows
		if (*entry >= FIRST_MARKER) {
			mode = mode_of_marker(*entry);
			exact = true;
			continue;
		}
		if (mode == MODE_USER && !has_user_frame)
			spaces = spaces_of_entry(rewriter->history->maps, spaces, *entry);
		has_user_frame |= mode == MODE_USER;
		*entry = stored_address(rewriter, spaces, mode, *entry, exact);
		exact = false;
	}
}

// Writes the chain `in`, with the user part replaced by `rewriter->user_chain` if that has one.
// A record's size is limited, so `reserved` bytes are left for what follows.
static void put_chain(Rewriter *rewriter, struct spaces spaces, enum cpu_mode mode,
		      struct cursor in, size_t reserved)
{
	const GArray *user = rewriter->user_chain;
	GArray *chain =
		g_array_set_size(rewriter->chain, (unsigned)(cursor_left(&in) / sizeof(uint64_t)));
	for (unsigned i = 0; i < chain->len; i++) {
		g_array_index(chain, uint64_t, i) = cursor_u64(&in);
		if (g_array_index(chain, uint64_t, i) == MARKER_USER && user->len)
			g_array_set_size(chain, i);
	}
	g_array_append_vals(chain, user->data, user->len);
	size_t taken = RECORD_HEADER_SIZE + rewriter->body.out->used + sizeof(uint64_t) + reserved;
	size_t room = (UINT16_MAX - MIN(taken, UINT16_MAX)) / sizeof(uint64_t);
	g_array_set_size(chain, (unsigned)MIN(chain->len, room));
	hide_chain(rewriter, spaces, mode);
	put_u64(rewriter->body, chain->len);
	for_each_in(const uint64_t, entry, chain)
		put_u64(rewriter->body, *entry);
}

static void put_branches(Rewriter *rewriter, struct spaces spaces, struct cursor in)
{
	put_u64(rewriter->body, cursor_left(&in) / BRANCH_ENTRY_SIZE);
	while (cursor_left(&in)) {
		for (int end = 0; end < 2; end++) {
			uint64_t address = cursor_u64(&in);
			enum cpu_mode mode = mode_of_branch_end(rewriter->frames, spaces, address);
			put_u64(rewriter->body,
				stored_address(rewriter, spaces, mode, address, true));
		}
		put_u64(rewriter->body, cursor_u64(&in));
	}
}

// Writes the fields up to the call chain. Some of an off-CPU sample's come from its raw field.
static void put_first_fields(Rewriter *rewriter, const struct attr *attr, const uint8_t *record,
			     const struct sample *sample, uint64_t ip)
{
	static const uint64_t in_order[] = { SAMPLE_IDENTIFIER, SAMPLE_IP,   SAMPLE_TID,
					     SAMPLE_TIME,       SAMPLE_ADDR, SAMPLE_ID,
					     SAMPLE_STREAM_ID,  SAMPLE_CPU,  SAMPLE_PERIOD };
	struct encoder to = rewriter->body;
	const uint8_t *at = record + RECORD_HEADER_SIZE;
	for (size_t i = 0; i < G_N_ELEMENTS(in_order); i++) {
		uint64_t field = attr->fields & in_order[i];
		if (field == SAMPLE_IP) {
			put_u64(to, ip);
		} else if (field == SAMPLE_TID) {
			put_u32(to, (uint32_t)sample->pid);
			put_u32(to, (uint32_t)sample->tid);
		} else if (field == SAMPLE_PERIOD) {
			put_u64(to, sample->period);
		} else if (field & rewritten_fields(attr)) {
			put_bytes(to.out, at, sizeof(uint64_t));
		}
		at += field ? sizeof(uint64_t) : 0;
	}
	if (attr->fields & SAMPLE_READ)
		put_bytes(to.out, at, (size_t)(sample->counters.end - at));
}

static bool put_sample(Rewriter *rewriter, struct cursor body, uint64_t serial)
{
	const Recording *recording = rewriter->recording;
	const uint8_t *record = body.at - RECORD_HEADER_SIZE;
	uint32_t index = sample_attr(recording, body);
	const struct attr *attr = index == NO_ID ? NULL : recording_attr(recording, index);
	struct sample sample;
	if (!attr || !sample_parse(attr, recording->swapped, record, &sample))
		return false;
	if (attr->is_off_cpu)
		order_off_cpu_ids(rewriter->history, &sample, sample.time);
	struct spaces spaces = spaces_of(rewriter, &sample, serial);
	put_first_fields(rewriter, attr, record, &sample,
			 stored_address(rewriter, spaces, sample.mode, sample.ip, true));
	bool has_branches = attr->fields & SAMPLE_BRANCH_STACK;
	frames_user_chain(rewriter->frames, spaces, attr, &sample, rewriter->user_chain);
	if (rewritten_fields(attr) & SAMPLE_CALLCHAIN)
		put_chain(rewriter, spaces, sample.mode, sample.chain,
			  has_branches ? sizeof(uint64_t) + cursor_left(&sample.branches) : 0);
	if (has_branches)
		put_branches(rewriter, spaces, sample.branches);
	return true;
}

static bool put_deferred_chain(Rewriter *rewriter, struct cursor body, uint64_t serial)
{
	struct cursor in = body;
	struct sample trailer;
	trailer_parse(rewriter->recording, &in, &trailer);
	body.at = in.end;
	put_u64(rewriter->body, cursor_u64(&in)); // the cookie
	struct cursor chain = cursor_take(&in, cursor_u64(&in), sizeof(uint64_t));
	g_array_set_size(rewriter->user_chain, 0);
	put_chain(rewriter, spaces_of(rewriter, &trailer, serial), MODE_USER, chain,
		  cursor_left(&body));
	put_rest(rewriter->body, body);
	return !in.overrun;
}

static bool put_kernel_mapping(Rewriter *rewriter, uint32_t type, struct cursor in)
{
	struct cursor ids = cursor_take(&in, 2, sizeof(int32_t));
	struct kernel_place place = { .start = cursor_u64(&in) };
	place.size = cursor_u64(&in);
	cursor_skip(&in, sizeof(uint64_t)); // a module's offset means nothing
	struct span name = cursor_text(cursor_ahead(in, type == TYPE_MMAP2 ? MMAP2_ADDED_SIZE : 0));
	if (in.overrun || span_starts(name, KERNEL_ENTRY_MAPPING))
		return false;
	if (span_starts(name, KERNEL_MAPPING))
		place = kernel_layout_main(rewriter->layout);
	else
		place = kernel_layout_module(rewriter->layout, place.start, place.size);
	put_rest(rewriter->body, ids);
	put_u64(rewriter->body, place.start);
	put_u64(rewriter->body, place.size);
	put_u64(rewriter->body, place.anchor);
	put_rest(rewriter->body, in);
	return true;
}

// Gathers the body of the record to store. Returns false if there is to be none.
static bool put_body(Rewriter *rewriter, uint32_t type, uint16_t misc, struct cursor body,
		     uint64_t serial)
{
	switch (type) {
	case TYPE_SAMPLE:
		return put_sample(rewriter, body, serial);
	case TYPE_CALLCHAIN_DEFERRED:
		return put_deferred_chain(rewriter, body, serial);
	case TYPE_MMAP:
	case TYPE_MMAP2:
		if ((misc & MODE_MASK) == MODE_KERNEL)
			return put_kernel_mapping(rewriter, type, body);
		put_rest(rewriter->body, body);
		return (misc & MODE_MASK) <= MODE_USER; // the others are a guest's
	case TYPE_KSYMBOL:
		put_u64(rewriter->body,
			kernel_layout_module(rewriter->layout, cursor_u64(&body), 0).start);
		put_rest(rewriter->body, body);
		return !body.overrun;
	case TYPE_FINISHED_ROUND:
		// The parts of a directory follow one another, so rounds would order them wrongly.
		return !rewriter->recording->spans_directory;
	case TYPE_COMM:
	case TYPE_FORK:
	case TYPE_EXIT:
	case TYPE_SWITCH:
	case TYPE_SWITCH_CPU_WIDE:
	case TYPE_LOST:
	case TYPE_LOST_SAMPLES:
	case TYPE_THROTTLE:
	case TYPE_UNTHROTTLE:
		put_rest(rewriter->body, body);
		return true;
	default:
		return false;
	}
}

void rewrite_record(void *data, uint32_t type, uint16_t misc, struct cursor body, uint64_t serial)
{
	Rewriter *rewriter = data;
	Writer *gathered = rewriter->body.out;
	gathered->used = 0;
	if (!put_body(rewriter, type, misc, body, serial) ||
	    RECORD_HEADER_SIZE + gathered->used > UINT16_MAX)
		return;
	put_record_header(rewriter->file, type, misc, gathered->used);
	put_bytes(rewriter->file.out, gathered->data, gathered->used);
	rewriter->data_size += RECORD_HEADER_SIZE + gathered->used;
}

void rewriter_finish(Rewriter *rewriter, const GPtrArray *notices)
{
	Writer *out = rewriter->file.out;
	g_autoptr(Writer) header = writer_new(-1);
	put_description(rewriter->file, rewriter->recording, rewriter->data_size, notices, header);
	writer_flush(out);
	if (!out->failure && pwrite(out->fd, header->data, header->used, 0) < 0)
		out->failure = errno;
}
