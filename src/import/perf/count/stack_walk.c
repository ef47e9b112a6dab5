#include "stack_walk.h"

#include "../../common/memo.h"
#include "../format/registers.h"
#include "../modules/jit_modules.h"
#include "base/limits.h"

struct cached_rule {
	UnwindRule *rule;
	bool asked;
};

struct Frames {
	const History *history;
	struct tally *tally;
	struct cuts *cuts;
	// Where the view allows it, all addresses of a symbol are one frame. That leaves few to
	// name afterwards on one thread, and lets more stacks be equal.
	CodePages *pages;             // or NULL
	struct memo memo;             // the frames of addresses that go by no symbol
	bool has_memo;                // whether there may be such
	struct memo in_link_register; // by space and address: whether the return address is there
	struct memo mapped_pages;     // by space and page: those that are code from end to end
	GArray *rules;                // struct cached_rule, by frame
	GArray *unmapped;             // bool, by frame; it may end before the last frame
	GArray *user_chain;           // if set, what registers add to a chain is written down here
	uint32_t depth, stack[MAX_STACK_DEPTH];
};

Frames *frames_new(const History *history, struct tally *tally, struct cuts *cuts)
{
	Frames *frames = g_new(Frames, 1);
	frames->history = history;
	frames->tally = tally;
	frames->cuts = cuts;
	frames->user_chain = NULL;
	frames->memo = memo_new(MEMO_SMALLEST);
	frames->in_link_register = memo_new(MEMO_SMALLEST);
	frames->mapped_pages = memo_new(MEMO_SMALLEST);
	// Unwind rules differ within a symbol, so unwinding needs a frame for each address.
	enum by_address where = modules_by_address(history->images->modules);
	for_each_in(const struct attr, attr, history->recording->attrs) {
		if (attr_copies_stacks(attr) && history->images->import->options->needs.calls)
			where = BY_ADDRESS_EVERYWHERE;
	}
	frames->pages =
		where == BY_ADDRESS_EVERYWHERE ? NULL : code_pages_new(history->images, tally);
	frames->has_memo = where != BY_ADDRESS_NOWHERE;
	frames->rules = array_of(struct cached_rule);
	frames->unmapped = array_of(bool);
	return frames;
}

struct spaces spaces_at(const History *history, const struct moment *process, uint64_t time,
			struct time_span *times)
{
	const struct moment *kernel =
		history_moment_within(history_task(history, KERNEL_TASK), time, times);
	return (struct spaces){ process->space, process->generated, kernel->space,
				process->before_exec };
}

void frames_free(Frames *frames)
{
	for_each_in(struct cached_rule, cached, frames->rules)
		g_free(cached->rule);
	g_array_unref(frames->rules);
	g_array_unref(frames->unmapped);
	g_clear_pointer(&frames->pages, code_pages_free);
	memo_clear(&frames->memo);
	memo_clear(&frames->in_link_register);
	memo_clear(&frames->mapped_pages);
	g_free(frames);
}

static const struct mapping *mapping_at(const Frames *frames, struct spaces spaces,
					enum cpu_mode mode, uint64_t address)
{
	if (mode == MODE_KERNEL)
		return history_kernel_mapping(frames->history, spaces.kernel, address);
	const Maps *maps = frames->history->maps;
	const struct mapping *found =
		mode == MODE_USER ? maps_find(maps, spaces.user, address) : NULL;
	if (found && spaces.generated != EMPTY_SPACE &&
	    jit_code_may_lie_in(frames->history->images, found->module))
		return maps_find(maps, spaces.generated, address) ?: found;
	return found;
}

// Packs a space and a mode into a memo's tag, which must not be 0. Ids of spaces only grow, so of a
// process's two the newer one stands for both.
static inline uint32_t tag_of(struct spaces spaces, enum cpu_mode mode)
{
	enum { MODE_BITS = 2, ANY_OTHER_MODE = 3 };
	return (mode == MODE_KERNEL ? spaces.kernel : MAX(spaces.user, spaces.generated))
		       << MODE_BITS |
	       (mode == MODE_KERNEL || mode == MODE_USER ? mode : ANY_OTHER_MODE);
}

static bool goes_by_symbol(const Frames *frames, const struct mapping *mapping)
{
	if (!frames->pages || !frames->has_memo)
		return frames->pages != NULL;
	const PerfImages *images = frames->history->images;
	struct module *module = perf_module(images, mapping->module);
	module_open(images->modules, module);
	return !module_by_address(images->modules, module);
}

// NO_ID unless the address's whole page lies in its mapping.
static uint32_t look_up_in_page(Frames *frames, struct spaces spaces, enum cpu_mode mode,
				uint64_t address, const struct mapping *mapping)
{
	uint64_t start = address - address % CODE_PAGE;
	if (mapping->start > start ||
	    mapping != mapping_at(frames, spaces, mode, start + CODE_PAGE - 1))
		return NO_ID;
	return code_page_frame(frames->pages, tag_of(spaces, mode), address, mapping->module,
			       start + mapping->to_offset);
}

NEVER_INLINE static uint32_t look_up(Frames *frames, struct spaces spaces, enum cpu_mode mode,
				     uint64_t address)
{
	const struct mapping *mapping = mapping_at(frames, spaces, mode, address);
	uint32_t frame = mapping && goes_by_symbol(frames, mapping)
				 ? look_up_in_page(frames, spaces, mode, address, mapping)
				 : NO_ID;
	if (frame != NO_ID)
		return frame;
	// Broken chains hold any number of unmapped addresses. They share one frame, unless the
	// view shows addresses.
	bool is_shown =
		modules_by_address(frames->history->images->modules) == BY_ADDRESS_EVERYWHERE;
	struct site site = { is_shown ? address : 0, UNKNOWN_MODULE, false };
	if (mapping)
		site = (struct site){ address + mapping->to_offset, mapping->module, false };
	frame = tally_frame(frames->tally, &site, sizeof site);
	if (!mapping && frame >= frames->unmapped->len)
		g_array_index(g_array_set_size(frames->unmapped, frame + 1), bool, frame) = true;
	if (mapping && frames->has_memo)
		memo_store(&frames->memo, address, tag_of(spaces, mode), frame);
	return frame;
}

// The quick part of finding a frame. NO_ID if the address must be looked up.
ALWAYS_INLINE static inline uint32_t recall(const Frames *frames, uint32_t tag, uint64_t address)
{
	uint32_t frame = frames->pages ? code_recent_frame(frames->pages, tag, address) : NO_FRAME;
	if (frame != NO_FRAME)
		return frame;
	return frames->has_memo ? memo_find(&frames->memo, address, tag) : NO_ID;
}

ALWAYS_INLINE inline uint32_t frame_at(Frames *frames, struct spaces spaces, enum cpu_mode mode,
				       uint64_t address)
{
	uint32_t frame = recall(frames, tag_of(spaces, mode), address);
	return G_LIKELY(frame != NO_ID) ? frame : look_up(frames, spaces, mode, address);
}

// The loop that recalls is kept short and free of calls, so that the processor runs far ahead in
// it.
void frames_at(Frames *frames, struct spaces spaces, enum cpu_mode mode, const uint64_t *addresses,
	       size_t count, uint32_t *restrict found)
{
	uint32_t tag = tag_of(spaces, mode);
	bool knows_all = true;
	for (size_t i = 0; i < count; i++) {
		found[i] = recall(frames, tag, addresses[i]);
		knows_all &= found[i] != NO_ID;
	}
	for (size_t i = 0; !knows_all && i < count; i++) {
		if (found[i] == NO_ID)
			found[i] = frame_at(frames, spaces, mode, addresses[i]);
	}
}

bool is_user_code(Frames *frames, struct spaces spaces, uint64_t address)
{
	uint32_t tag = tag_of(spaces, MODE_USER);
	uint64_t page = address - address % CODE_PAGE;
	if (memo_find(&frames->mapped_pages, page, tag) != NO_ID)
		return true;
	const struct mapping *mapping = maps_find(frames->history->maps, spaces.user, address);
	if (mapping && mapping == maps_find(frames->history->maps, spaces.user, page) &&
	    mapping == maps_find(frames->history->maps, spaces.user, page + CODE_PAGE - 1))
		memo_store(&frames->mapped_pages, page, tag, true);
	return mapping != NULL;
}

enum cpu_mode mode_of_branch_end(Frames *frames, struct spaces spaces, uint64_t address)
{
	// Unused branch entries are zero. In old recordings the kernel's mapping covers that
	// address, but they are not the kernel's.
	return !address || is_user_code(frames, spaces, address) ? MODE_USER : MODE_KERNEL;
}

uint32_t frame_anywhere(Frames *frames, struct spaces spaces, uint64_t address)
{
	return frame_at(frames, spaces, mode_of_branch_end(frames, spaces, address), address);
}

ALWAYS_INLINE static inline void push(Frames *frames, struct spaces spaces, enum cpu_mode mode,
				      uint64_t address)
{
	if (frames->depth < MAX_STACK_DEPTH) // no record is large enough to hold more
		frames->stack[frames->depth++] = frame_at(frames, spaces, mode, address);
}

// Finds the frames of return addresses in our own byte order, up to a marker or one that must be
// looked up, and returns their number. Most frames pass through here, so the loops are kept bare.
NEVER_INLINE static size_t recall_callers(const Frames *frames, uint32_t tag, const uint8_t *chain,
					  size_t most, uint32_t *restrict found)
{
	const CodePages *pages = frames->pages;
	uint64_t address;
	size_t count = 0;
	for (; !frames->has_memo && count < most; count++) {
		memcpy(&address, chain + count * sizeof address, sizeof address);
		found[count] = code_recent_frame(pages, tag, address - 1);
		if (address >= FIRST_MARKER || found[count] == NO_FRAME)
			break;
	}
	for (; frames->has_memo && count < most; count++) {
		memcpy(&address, chain + count * sizeof address, sizeof address);
		found[count] = recall(frames, tag, address - 1);
		if (address >= FIRST_MARKER || found[count] == NO_ID)
			break;
	}
	return count;
}

// Pushes as many of the return addresses that follow in a chain as are quickly found, and takes
// them off it.
static inline void push_known_callers(Frames *frames, uint32_t tag, struct cursor *chain)
{
	size_t most = MIN(cursor_left(chain) / sizeof(uint64_t), MAX_STACK_DEPTH - frames->depth);
	size_t count = chain->swapped ? 0
				      : recall_callers(frames, tag, chain->at, most,
						       frames->stack + frames->depth);
	frames->depth += (uint32_t)count;
	cursor_skip(chain, count * sizeof(uint64_t));
}

struct spaces spaces_of_entry(const Maps *maps, struct spaces spaces, uint64_t pc)
{
	if (spaces.before_exec != EMPTY_SPACE && !maps_find(maps, spaces.user, pc) &&
	    maps_find(maps, spaces.before_exec, pc)) {
		spaces.user = spaces.before_exec;
		spaces.generated = EMPTY_SPACE;
	}
	return spaces;
}

// The caller frees the rule, which may be NULL.
static UnwindRule *rule_at(const Frames *frames, uint32_t module_index, uint64_t offset)
{
	struct module *module = perf_module(frames->history->images, module_index);
	uint64_t address;
	module_open(frames->history->images->modules, module);
	if (jit_code_may_lie_in(frames->history->images, module_index) &&
	    !(module->binary && binary_file(module->binary)))
		return unwind_frame_pointer_rule(BY_FRAME_POINTER);
	return module_address(module, offset, &address)
		       ? binary_unwind_rule(module->binary, address)
		       : NULL;
}

static const UnwindRule *rule_of(Frames *frames, uint32_t frame)
{
	if (frame >= frames->rules->len)
		g_array_set_size(frames->rules, frames->tally->frames->count);
	struct cached_rule *cached = &g_array_index(frames->rules, struct cached_rule, frame);
	if (!cached->asked) {
		const struct site *site = interner_key(frames->tally->frames, frame);
		cached->rule = site->is_symbol ? NULL : rule_at(frames, site->module, site->offset);
		cached->asked = true;
	}
	return cached->rule;
}

// A runtime may describe code of its own file too, as V8 does with built-ins that have no tables.
static const UnwindRule *rule_from_jitdump(Frames *frames, struct spaces spaces, uint64_t address)
{
	const struct mapping *mapping = maps_find(frames->history->maps, spaces.generated, address);
	if (!mapping)
		return NULL;
	struct site site = { address + mapping->to_offset, mapping->module, false };
	return rule_of(frames, tally_frame(frames->tally, &site, sizeof site));
}

static const struct perf_image *image_of(const Frames *frames, uint32_t frame)
{
	const struct site *site = interner_key(frames->tally->frames, frame);
	return frames->history->images->modules->all->pdata[site->module];
}

static bool lacks_image(const Frames *frames, uint32_t frame)
{
	const struct perf_image *image = image_of(frames, frame);
	return image->identity.kind == KIND_FILE && !image->module.binary;
}

static bool is_unmapped(const Frames *frames, uint32_t frame)
{
	return frame < frames->unmapped->len && g_array_index(frames->unmapped, bool, frame);
}

// The outermost frame of a sound chain is often junk too, so only the caller of the innermost user
// frame is judged. `innermost` is that frame's place in the stack, and `added` counts the frames
// that the kernel's chain did not have.
static void count_chain(Frames *frames, uint32_t innermost, uint32_t added)
{
	cuts_note_chains(frames->cuts, frames->depth - added, 1);
	frames->cuts->chained++;
	frames->cuts->astray += innermost + 1 < frames->depth &&
				is_unmapped(frames, frames->stack[innermost + 1]) &&
				!is_unmapped(frames, frames->stack[innermost]);
}

// A stack reaches to the end of the mapping that holds it, which perf records along with copies.
static void count_cut(Frames *frames, struct spaces spaces, const struct unwind_state *state)
{
	uint64_t end = maps_end(frames->history->maps, spaces.user, state->stack_address);
	cuts_count(frames->cuts, cursor_left(&state->stack), end ? end - state->stack_address : 0);
}

// A marker says that the next address is no return address.
static void write_down(GArray *chain, uint64_t address, bool exact)
{
	if (exact)
		g_array_append_vals(chain, &(uint64_t){ MARKER_USER }, 1);
	g_array_append_val(chain, address);
}

// `leaf_is_user` says that the innermost user frame is on the stack already.
static void unwind(Frames *frames, struct spaces spaces, const struct attr *attr,
		   const struct sample *sample, bool leaf_is_user)
{
	struct unwind_state state;
	uint64_t address_mask;
	if (!sample_unwind_state(frames->history->recording, attr, sample, &state, &address_mask))
		return;
	frames->cuts->unwound++;
	if (!leaf_is_user)
		spaces = spaces_of_entry(frames->history->maps, spaces, state.pc & address_mask);
	enum unwind_basis came_by = BY_TABLE;
	// Each frame but the innermost takes room in the copy. That limits the steps, in case
	// damaged rules lead in a circle.
	for (size_t left = cursor_left(&sample->stack) / state.word_size + 2; left; left--) {
		uint64_t address = (state.pc & address_mask) - !state.exact;
		uint32_t frame = frame_at(frames, spaces, MODE_USER, address);
		const UnwindRule *rule = rule_of(frames, frame);
		if (!rule && is_unmapped(frames, frame))
			return;
		enum unwind_basis basis = rule ? unwind_basis(rule) : BY_TABLE;
		if (!rule || basis == BY_GUESS) {
			rule = rule_from_jitdump(frames, spaces, address) ?: rule;
			basis = rule ? unwind_basis(rule) : BY_TABLE;
		}
		// A guess holds only if it leads to more code without tables, or to generated code.
		// A lone function without a table may well keep no frame, and lose its caller.
		bool is_chained = basis != BY_TABLE && unwind_has_frame_pointer(&state);
		if (came_by == BY_GUESS && !is_chained &&
		    image_of(frames, frame)->identity.kind != KIND_JIT_DUMP)
			return;
		if (G_UNLIKELY(frames->user_chain))
			write_down(frames->user_chain, state.pc & address_mask, state.exact);
		if (!leaf_is_user && frames->depth < MAX_STACK_DEPTH)
			frames->stack[frames->depth++] = frame;
		leaf_is_user = false;
		frames->cuts->imageless += !rule && lacks_image(frames, frame);
		if (!rule || (basis != BY_TABLE && !is_chained))
			return;
		// A frame pointer that no other has led to may be any number.
		bool is_sure = basis == BY_TABLE || came_by != BY_TABLE;
		came_by = is_chained && is_sure ? BY_FRAME_POINTER : basis;
		uint64_t pc = state.pc, sp = state.registers[state.sp_register];
		if (unwind_step(rule, &state))
			continue;
		// A step that has changed nothing did not find the return address in the copy.
		if (is_sure && sample->stack_is_full && state.pc == pc &&
		    state.registers[state.sp_register] == sp)
			count_cut(frames, spaces, &state);
		return;
	}
}

static bool returns_by_link_register(Frames *frames, struct spaces spaces, uint64_t address)
{
	uint32_t tag = tag_of(spaces, MODE_USER);
	uint32_t known = memo_find(&frames->in_link_register, address, tag);
	if (known != NO_ID)
		return known;
	const struct mapping *mapping = mapping_at(frames, spaces, MODE_USER, address);
	g_autofree UnwindRule *rule =
		mapping ? rule_at(frames, mapping->module, address + mapping->to_offset) : NULL;
	bool answer = rule && unwind_returns_by_link_register(rule);
	memo_store(&frames->in_link_register, address, tag, answer);
	return answer;
}

// An AArch64 function that has not saved its return address has no frame record, so the kernel's
// chain skips its caller. The link register then points into that caller. At other times the
// register is stale, and only the unwind tables tell which is the case at `pc`.
static bool add_skipped_caller(Frames *frames, struct spaces spaces, uint64_t pc, uint64_t link,
			       struct cursor rest_of_chain)
{
	struct cursor next = rest_of_chain;
	if (link == cursor_u64(&next) || !returns_by_link_register(frames, spaces, pc))
		return false;
	push(frames, spaces, MODE_USER, link - 1);
	if (frames->user_chain) {
		write_down(frames->user_chain, pc, true);
		write_down(frames->user_chain, link, false);
		while (cursor_left(&rest_of_chain))
			write_down(frames->user_chain, cursor_u64(&rest_of_chain), false);
	}
	return true;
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
				 const struct sample *sample, const struct cursor *deferred,
				 uint32_t *depth)
{
	bool by_calls = attr->branch_fields & BRANCH_CALL_STACK && cursor_left(&sample->branches);
	bool has_user_frame = sample->mode == MODE_USER, first = true, exact = true;
	enum cpu_mode mode = sample->mode;
	uint64_t link = 0;
	uint32_t innermost_user = 0, added = 0;
	if (cursor_left(&sample->registers) && !by_calls &&
	    attr_has_link_register(frames->history->recording, attr))
		link = sample_link_register(attr, sample);
	frames->depth = 0;
	push(frames, spaces, mode, sample->ip);
	for (struct cursor in = sample->chain; cursor_left(&in);) {
		uint64_t address = cursor_u64(&in);
		if (address >= FIRST_MARKER) {
			if (address == MARKER_DEFERRED && deferred)
				in = *g_steal_pointer(&deferred);
			else if (address == MARKER_DEFERRED)
				in.end = in.at;
			mode = mode_of_marker(address);
			exact = true;
			continue;
		}
		if (mode == MODE_USER && !exact && by_calls)
			break;
		if (mode == MODE_USER && !has_user_frame) {
			spaces = spaces_of_entry(frames->history->maps, spaces, address);
			innermost_user = frames->depth;
		}
		// The chain starts with the sampled address again, or a little past it where the
		// hardware recorded a more precise one. Return addresses are looked up one byte
		// back, in the call: a function that never returns may be the last thing called.
		if (!first || (address != sample->ip && mode != sample->mode))
			push(frames, spaces, mode, address - !exact);
		if (G_UNLIKELY(link) && exact && mode == MODE_USER)
			added += add_skipped_caller(frames, spaces, address, link, in);
		has_user_frame |= mode == MODE_USER;
		first = exact = false;
		if (mode != MODE_USER || !by_calls)
			push_known_callers(frames, tag_of(spaces, mode), &in);
	}
	if (by_calls)
		follow_calls(frames, spaces, sample->branches, has_user_frame);
	else if (attr_copies_stacks(attr) && (!has_user_frame || frames->depth == 1))
		unwind(frames, spaces, attr, sample, has_user_frame);
	else if (has_user_frame && cursor_left(&sample->chain))
		count_chain(frames, innermost_user, added);
	*depth = frames->depth;
	return frames->stack;
}

void frames_user_chain(Frames *frames, struct spaces spaces, const struct attr *attr,
		       const struct sample *sample, GArray *chain)
{
	uint32_t depth;
	frames->user_chain = g_array_set_size(chain, 0);
	if (cursor_left(&sample->registers))
		frames_of_sample(frames, spaces, attr, sample, NULL, &depth);
	frames->user_chain = NULL;
}
