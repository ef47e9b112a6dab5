#include "frames.h"

#include "../common/memo.h"
#include "base/limits.h"
#include "symbols/unwind.h"

// Call chain entries from here up are no addresses, but say whose the next ones are.
#define FIRST_MARKER ((uint64_t)-4095)
#define MARKER_KERNEL ((uint64_t)-128)
#define MARKER_USER ((uint64_t)-512)
#define MARKER_DEFERRED ((uint64_t)-640)

struct cached_rule {
	UnwindRule *rule;
	bool asked;
};

struct Frames {
	const History *history;
	struct tally *tally;
	// Where the view allows it, all addresses of a symbol are one frame. That leaves few to
	// name afterwards on one thread, and lets more stacks be equal.
	CodePages *pages; // or NULL
	struct memo memo; // by space, mode and address: its page if there are pages, else its frame
	GArray *rules;    // struct cached_rule, by frame
	uint32_t depth, stack[MAX_STACK_DEPTH];
};

Frames *frames_new(const History *history, struct tally *tally)
{
	Frames *frames = g_new(Frames, 1);
	frames->history = history;
	frames->tally = tally;
	frames->memo = memo_new(MEMO_SMALLEST);
	// Unwind rules go by address.
	bool by_symbol = modules_by_symbol(history->images->modules);
	for_each_in(const struct attr, attr, history->recording->attrs)
		by_symbol &=
			!attr_copies_stacks(attr) || !history->images->import->options->needs.calls;
	frames->pages = by_symbol ? code_pages_new(history->images, tally) : NULL;
	frames->rules = array_of(struct cached_rule);
	return frames;
}

void frames_free(Frames *frames)
{
	for_each_in(struct cached_rule, cached, frames->rules)
		g_free(cached->rule);
	g_array_unref(frames->rules);
	g_clear_pointer(&frames->pages, code_pages_free);
	memo_clear(&frames->memo);
	g_free(frames);
}

static const struct mapping *mapping_at(const Frames *frames, struct spaces spaces,
					enum cpu_mode mode, uint64_t address)
{
	if (mode == MODE_KERNEL)
		return history_kernel_mapping(frames->history, spaces.kernel, address);
	return mode == MODE_USER ? maps_find(frames->history->maps, spaces.user, address) : NULL;
}

static inline uint32_t tag_of(struct spaces spaces, enum cpu_mode mode)
{
	return (mode == MODE_KERNEL ? spaces.kernel : spaces.user) << 2 |
	       (mode == MODE_KERNEL || mode == MODE_USER ? mode : 3);
}

G_NO_INLINE static uint32_t look_up(Frames *frames, struct spaces spaces, enum cpu_mode mode,
				    uint64_t address)
{
	const struct mapping *mapping = mapping_at(frames, spaces, mode, address);
	uint64_t start = address - address % CODE_PAGE;
	if (frames->pages && mapping && mapping->start <= start &&
	    mapping == mapping_at(frames, spaces, mode, start + CODE_PAGE - 1)) {
		uint32_t page =
			code_page(frames->pages, mapping->module, start + mapping->to_offset);
		memo_store(&frames->memo, start, tag_of(spaces, mode), page);
		return code_page_frame(frames->pages, page, address % CODE_PAGE);
	}
	// Garbage addresses are endless, and all the same to a view that shows none.
	struct site site = { frames->history->images->import->options->needs.addresses ? address
										       : 0,
			     UNKNOWN_MODULE, false };
	if (mapping)
		site = (struct site){ address + mapping->to_offset, mapping->module, false };
	uint32_t frame = tally_frame(frames->tally, &site, sizeof site);
	if (mapping && !frames->pages)
		memo_store(&frames->memo, address, tag_of(spaces, mode), frame);
	return frame;
}

G_ALWAYS_INLINE inline uint32_t frame_at(Frames *frames, struct spaces spaces, enum cpu_mode mode,
					 uint64_t address)
{
	uint32_t found =
		memo_find(&frames->memo, frames->pages ? address - address % CODE_PAGE : address,
			  tag_of(spaces, mode));
	if (G_UNLIKELY(found == NO_ID))
		return look_up(frames, spaces, mode, address);
	if (frames->pages)
		return code_page_frame(frames->pages, found, address % CODE_PAGE);
	frames->tally->position++;
	return found;
}

static const uint32_t *bucket_at(const Frames *frames, uint32_t tag, uint64_t address)
{
	uint32_t page = memo_find(&frames->memo, address - address % CODE_PAGE, tag);
	return page == NO_ID ? NULL : code_page_bucket(frames->pages, page, address % CODE_PAGE);
}

void frame_prefetch(const Frames *frames, struct spaces spaces, uint64_t sooner, uint64_t later)
{
	uint32_t tag = tag_of(spaces, MODE_USER);
	if (!frames->pages)
		return prefetch(memo_slot(&frames->memo, later, tag));
	prefetch(bucket_at(frames, tag, later));
	const uint32_t *bucket = bucket_at(frames, tag, sooner);
	if (bucket)
		prefetch(&g_array_index(frames->pages->pieces, struct code_piece, *bucket));
}

uint32_t frame_anywhere(Frames *frames, struct spaces spaces, uint64_t address)
{
	// Unused slots are zero, which the kernel's mapping covers in old recordings.
	bool is_user = !address || mapping_at(frames, spaces, MODE_USER, address);
	return frame_at(frames, spaces, is_user ? MODE_USER : MODE_KERNEL, address);
}

G_ALWAYS_INLINE static inline void push(Frames *frames, struct spaces spaces, enum cpu_mode mode,
					uint64_t address)
{
	if (frames->depth < MAX_STACK_DEPTH) // no record is large enough to hold more
		frames->stack[frames->depth++] = frame_at(frames, spaces, mode, address);
}

// perf's register numbers, each with DWARF's. -1 is none.
struct register_set {
	int8_t dwarf[UNWIND_REGISTERS];
	unsigned pc_bit, sp_register, word_size;
	uint64_t address_mask;
};

static const struct register_set x86_64 = { { 0,  3,  2,  1,  4,  5,  6,  7,  16, -1, -1,
					      -1, -1, -1, -1, -1, 8,  9,  10, 11, 12, 13,
					      14, 15, -1, -1, -1, -1, -1, -1, -1, -1, -1 },
					    8,
					    7,
					    8,
					    UINT64_MAX };
static const struct register_set x86_32 = { { 0,  3,  1,  2,  6,  7,  5,  4,  8,  -1, -1,
					      -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1,
					      -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1 },
					    8,
					    4,
					    4,
					    UINT32_MAX };
// The top of a return address may hold its signature.
static const struct register_set aarch64 = { { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
					       11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
					       22, 23, 24, 25, 26, 27, 28, 29, 30, 31, -1 },
					     32,
					     31,
					     8,
					     ((uint64_t)1 << 48) - 1 };

static const struct register_set *registers_of(const Recording *recording, const struct attr *attr,
					       bool narrow)
{
	const char *name = recording->architecture;
	// An unfinished recording names no architecture, but perf's choice of registers tells.
	if (!name)
		name = attr->user_registers == 0xff0fff ? "x86_64"
		       : attr->user_registers >> 32 & 1 ? "aarch64"
							: "";
	if (!strcmp(name, "x86_64") || (name[0] == 'i' && g_str_has_suffix(name, "86")))
		return narrow ? &x86_32 : &x86_64;
	return !narrow && (!strcmp(name, "aarch64") || !strcmp(name, "arm64")) ? &aarch64 : NULL;
}

bool attr_copies_stacks(const struct attr *attr)
{
	return attr->fields & SAMPLE_REGS_USER && attr->fields & SAMPLE_STACK_USER;
}

bool can_unwind(const Recording *recording, const struct attr *attr)
{
	return registers_of(recording, attr, false) != NULL;
}

static const UnwindRule *rule_of(Frames *frames, uint32_t frame)
{
	if (frame >= frames->rules->len)
		g_array_set_size(frames->rules, frames->tally->frames->count);
	struct cached_rule *cached = &g_array_index(frames->rules, struct cached_rule, frame);
	if (!cached->asked) {
		const struct site *site = interner_key(frames->tally->frames, frame);
		struct module *module = perf_module(frames->history->images, site->module);
		uint64_t address;
		module_open(frames->history->images->modules, module);
		if (!site->is_symbol && module_address(module, site->offset, &address))
			cached->rule = binary_unwind_rule(module->binary, address);
		cached->asked = true;
	}
	return cached->rule;
}

// `leaf_is_user` says that the innermost user frame is on the stack already.
static void unwind(Frames *frames, struct spaces spaces, const struct attr *attr,
		   const struct sample *sample, bool leaf_is_user)
{
	const struct register_set *set =
		registers_of(frames->history->recording, attr, sample->narrow_registers);
	if (!set || !cursor_left(&sample->registers))
		return;
	struct unwind_state state = { .exact = true,
				      .sp_register = set->sp_register,
				      .word_size = set->word_size,
				      .stack = sample->stack };
	struct cursor in = sample->registers;
	for (unsigned bit = 0; bit < UNWIND_REGISTERS; bit++) {
		uint64_t value = attr->user_registers >> bit & 1 ? cursor_u64(&in) : 0;
		if (set->dwarf[bit] >= 0)
			state.registers[set->dwarf[bit]] = value;
		if (bit == set->pc_bit)
			state.pc = value;
	}
	state.stack_address = state.registers[set->sp_register];
	// Each frame but the innermost takes room in the copy, which bounds a rule that goes round.
	for (size_t left = cursor_left(&sample->stack) / set->word_size + 2; left; left--) {
		uint32_t frame = frame_at(frames, spaces, MODE_USER,
					  (state.pc & set->address_mask) - !state.exact);
		const UnwindRule *rule = rule_of(frames, frame);
		if (!rule &&
		    ((const struct site *)interner_key(frames->tally->frames, frame))->module ==
			    UNKNOWN_MODULE)
			return;
		if (!leaf_is_user && frames->depth < MAX_STACK_DEPTH)
			frames->stack[frames->depth++] = frame;
		leaf_is_user = false;
		if (!rule || !unwind_step(rule, &state))
			return;
	}
}

// With --call-graph lbr the branch entries are the calls that have not returned, newest first.
static void follow_calls(Frames *frames, struct spaces spaces, struct cursor calls,
			 bool has_user_frame)
{
	while (cursor_left(&calls)) {
		uint64_t from = cursor_u64(&calls), to = cursor_u64(&calls);
		cursor_skip(&calls, sizeof(uint64_t));
		if (!from)
			return;
		if (!has_user_frame)
			push(frames, spaces, MODE_USER, to);
		has_user_frame = true;
		push(frames, spaces, MODE_USER, from);
	}
}

bool sample_cookie(const struct sample *sample, uint64_t *cookie)
{
	struct cursor in =
		cursor_ahead(sample->chain, cursor_left(&sample->chain) - 2 * sizeof *cookie);
	bool deferred = cursor_u64(&in) == MARKER_DEFERRED;
	*cookie = cursor_u64(&in);
	return deferred;
}

const uint32_t *frames_of_sample(Frames *frames, struct spaces spaces, const struct attr *attr,
				 const struct sample *sample, enum cpu_mode leaf_mode,
				 struct cursor deferred, uint32_t *depth)
{
	bool by_calls = attr->branch_fields & BRANCH_CALL_STACK && cursor_left(&sample->branches);
	bool has_user_frame = leaf_mode == MODE_USER, first = true, exact = true;
	enum cpu_mode mode = leaf_mode;
	frames->depth = 0;
	push(frames, spaces, mode, sample->ip);
	for (struct cursor in = sample->chain; cursor_left(&in);) {
		uint64_t address = cursor_u64(&in);
		if (address >= FIRST_MARKER) {
			if (address == MARKER_DEFERRED) {
				in = deferred;
				deferred.at = deferred.end;
				address = MARKER_USER;
			}
			mode = address == MARKER_KERNEL ? MODE_KERNEL
			       : address == MARKER_USER ? MODE_USER
							: MODE_OTHER;
			exact = true;
			continue;
		}
		if (mode == MODE_USER && !exact && by_calls)
			break;
		// The chain starts with the sampled address again, or a little past it where the
		// hardware recorded a more precise one. Return addresses are looked up one byte
		// back, in the call: a function that never returns may be the last thing called.
		if (!first || (address != sample->ip && mode != leaf_mode))
			push(frames, spaces, mode, address - !exact);
		has_user_frame |= mode == MODE_USER;
		first = exact = false;
	}
	if (by_calls)
		follow_calls(frames, spaces, sample->branches, has_user_frame);
	else if (attr_copies_stacks(attr) && (!has_user_frame || frames->depth == 1))
		unwind(frames, spaces, attr, sample, has_user_frame);
	*depth = frames->depth;
	return frames->stack;
}
