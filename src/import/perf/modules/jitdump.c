// The format is described in Linux's tools/perf/Documentation/jitdump-specification.txt.
#include "jitdump.h"

#include "base/interner.h"
#include "base/pages.h"

#include <elf.h>

#define MAGIC 0x4A695444u
#define V8_PADDING 0xDEADBEEFu // V8 fills the header's spare field with this
// The first record follows the header within this many nanoseconds.
#define LATEST_FIRST_RECORD ((uint64_t)3600 * 1000 * 1000 * 1000)

enum { HEADER_SIZE = 40, PREFIX_SIZE = 16, LINE_SIZE = 16, RECORD_ALIGNMENT = 8 };
enum { CODE_LOAD, CODE_MOVE, CODE_DEBUG_INFO, CODE_CLOSE, CODE_UNWINDING_INFO };
enum { FLAG_ARCH_TIMESTAMP = 1 };

// V8 and LLVM add this to the address of each line, to suit the files of `perf inject`.
enum { ELF_HEADER_SIZE = 64 };

// A stay of a function at some addresses.
struct stay {
	struct placement placement;
	uint32_t function;
	bool is_move;
};

struct reading {
	bool is_v8;
	GArray *functions;                  // struct generated_function
	GArray *lines;                      // room for the struct generated_line of one function
	bool has_early_line, has_late_line; // within an ELF header's length of a start; past an end
	GArray *stays;
	Interner *by_index;   // the file's index of a function -> ours
	Interner *line_lists; // a function's address -> a cursor over the lines that await it
	GStringChunk *names;  // copies, so that the pages of the file need not be touched again
	// What the last record of unwinding says of the function that is loaded next.
	struct span eh_frame;
};

// Returns the script in a name such as "JS:*work /app/main.js:12:3", if it has that many bytes.
static struct span script_in(struct span name, size_t size)
{
	for (int numbers = 0; numbers < 2; numbers++) {
		const char *colon = name.size ? memrchr(name.at, ':', name.size) : NULL;
		name = span_between(name.at, colon ?: name.at);
	}
	bool fits = size && size < name.size && name.at[name.size - size - 1] == ' ';
	return span_skip(name, fits ? name.size - size : name.size);
}

// The V8 of node 20 writes stray memory in place of the script's name, though of the right length.
// The function's own name still tells the script. This returns it if the entries have that fault.
static struct span script_of_faulty_lines(struct cursor entries, uint64_t count, struct span name)
{
	size_t each = count ? cursor_left(&entries) / count : 0;
	for (size_t padding = 0; padding < RECORD_ALIGNMENT && each > LINE_SIZE + padding;
	     padding++) {
		struct span script = script_in(name, each - padding - LINE_SIZE - 1);
		if (!script.size || padding * count >= RECORD_ALIGNMENT)
			continue;
		struct span stated = { (const char *)entries.at + LINE_SIZE, script.size };
		g_autofree char *escaped = span_escape_unprintable(stated);
		if (escaped)
			return script;
	}
	return span_of("");
}

// Without `strings`, the lines get no files.
static void read_entries(const struct generated_function *function, bool is_v8,
			 GStringChunk *strings, GArray *lines)
{
	struct cursor in = function->line_data;
	uint64_t count = cursor_u64(&in);
	struct span script =
		is_v8 ? script_of_faulty_lines(in, count, span_of(function->name)) : span_of("");
	g_autofree char *script_name = script.size && strings ? span_dup(script) : NULL;
	const char *file = script_name ? g_string_chunk_insert_const(strings, script_name) : NULL;
	struct generated_line *first =
		(struct generated_line *)g_array_set_size(
			lines, (unsigned)MIN(count, cursor_left(&in) / LINE_SIZE + 1))
			->data;
	for (struct generated_line *line = first; line < first + lines->len; line++) {
		line->offset = cursor_u64(&in) - function->line_origin;
		line->line.number = cursor_u32(&in);
		cursor_skip(&in, sizeof(uint32_t)); // the column
		struct span stated = cursor_text(in);
		cursor_skip(&in, (script.size ?: stated.size) + 1);
		// One byte of 0xff stands for the file of the entry before.
		if (strings && !script.size && !in.overrun && !span_is(stated, "\xff"))
			file = stated.size ? g_string_chunk_insert_const(strings, stated.at) : NULL;
		line->line.file = file;
	}
	// Entries that do not fill their record were misread, and no line is better than a wrong
	// one.
	if (in.overrun || (is_v8 && cursor_left(&in) >= RECORD_ALIGNMENT))
		g_array_set_size(lines, 0);
}

static void read_lines(const struct generated_function *function, GStringChunk *strings,
		       GArray *lines)
{
	read_entries(function, false, strings, lines);
}

static void read_v8_lines(const struct generated_function *function, GStringChunk *strings,
			  GArray *lines)
{
	read_entries(function, true, strings, lines);
}

static void attach_lines(struct reading *reading, struct generated_function *function,
			 struct cursor data)
{
	function->read_lines = reading->is_v8 ? read_v8_lines : read_lines;
	function->line_data = data;
	function->line_origin = function->address;
	if (reading->has_early_line)
		return;
	read_entries(function, reading->is_v8, NULL, reading->lines);
	for_each_in(const struct generated_line, line, reading->lines) {
		reading->has_early_line |= line->offset < ELF_HEADER_SIZE;
		reading->has_late_line |= line->offset > function->size;
	}
}

static void add_stay(struct reading *reading, uint64_t time, uint64_t start, uint32_t function,
		     bool is_move)
{
	uint64_t size = g_array_index(reading->functions, struct generated_function, function).size;
	struct stay stay = { { time, start, start + size, 0, false }, function, is_move };
	if (start < JITDUMP_FIRST_PLACE - size)
		g_array_append_val(reading->stays, stay);
}

static bool read_load(struct reading *reading, uint64_t time, struct cursor in)
{
	cursor_skip(&in, 2 * sizeof(uint32_t) + sizeof(uint64_t)); // pid, tid, the address again
	struct generated_function function = { .address = cursor_u64(&in) };
	function.size = cursor_u64(&in);
	uint64_t index = cursor_u64(&in);
	struct span name = cursor_text(in);
	cursor_skip(&in, name.size + 1);
	function.eh_frame = reading->eh_frame;
	reading->eh_frame = span_of("");
	if (in.overrun || function.size > cursor_left(&in))
		return false;
	if (!function.size || !name.size || function.address >= JITDUMP_FIRST_PLACE - function.size)
		return true;
	function.name = g_string_chunk_insert(reading->names, name.at);
	function.code = (struct span){ (const char *)in.at, function.size };
	struct cursor *lines =
		interner_put(reading->line_lists, &function.address, sizeof function.address);
	if (lines->at)
		attach_lines(reading, &function, *lines);
	lines->at = NULL;
	uint32_t number = g_array_append_val(reading->functions, function)->len - 1;
	*(uint32_t *)interner_put(reading->by_index, &index, sizeof index) = number;
	add_stay(reading, time, function.address, number, false);
	return true;
}

static bool read_move(struct reading *reading, uint64_t time, struct cursor in)
{
	// The pid and tid are followed by the new address, the old one and the new one again.
	cursor_skip(&in, 2 * sizeof(uint32_t) + 2 * sizeof(uint64_t));
	uint64_t start = cursor_u64(&in);
	cursor_skip(&in, sizeof(uint64_t)); // the size, which cannot change
	uint64_t index = cursor_u64(&in);
	uint32_t found = interner_find(reading->by_index, &index, sizeof index);
	if (!in.overrun && found != NO_ID)
		add_stay(reading, time, start,
			 *(uint32_t *)interner_value(reading->by_index, found), true);
	return !in.overrun;
}

// The data is an .eh_frame, followed by an .eh_frame_hdr that we have no need of.
static void read_unwinding(struct reading *reading, struct cursor in)
{
	uint64_t size = cursor_u64(&in), header_size = cursor_u64(&in);
	cursor_skip(&in, sizeof(uint64_t)); // how much of it is mapped
	struct cursor table = cursor_take(&in, size - header_size, 1);
	reading->eh_frame =
		(struct span){ (const char *)table.at, in.overrun ? 0 : cursor_left(&table) };
}

static bool read_record(struct reading *reading, struct cursor *file, uint64_t *time)
{
	uint32_t type = cursor_u32(file), size = cursor_u32(file);
	*time = cursor_u64(file);
	struct cursor in = cursor_take(file, (uint64_t)size - PREFIX_SIZE, 1);
	if (file->overrun)
		return false;
	if (type == CODE_UNWINDING_INFO)
		read_unwinding(reading, in);
	if (type == CODE_DEBUG_INFO) {
		uint64_t address = cursor_u64(&in);
		*(struct cursor *)interner_put(reading->line_lists, &address, sizeof address) = in;
	}
	if (type == CODE_LOAD)
		return read_load(reading, *time, in);
	return type != CODE_MOVE || read_move(reading, *time, in);
}

static int compare_starts(const void *left, const void *right)
{
	const struct placement *const *a = left, *const *b = right;
	return COMPARE((*a)->start, (*b)->start);
}

static void mark_shared(GArray *stays)
{
	g_autoptr(GPtrArray) by_start = g_ptr_array_sized_new(stays->len);
	for_each_in(struct stay, stay, stays)
		g_ptr_array_add(by_start, &stay->placement);
	g_ptr_array_sort(by_start, compare_starts);
	struct placement *furthest = NULL;
	for_each_pointer(struct placement, next, by_start) {
		if (furthest && next->start < furthest->end)
			next->is_shared = furthest->is_shared = true;
		if (!furthest || next->end > furthest->end)
			furthest = next;
	}
}

static void place_functions(struct reading *reading, GArray *placements)
{
	mark_shared(reading->stays);
	uint64_t next_place = JITDUMP_FIRST_PLACE;
	for_each_in(struct stay, stay, reading->stays) {
		struct generated_function *function = &g_array_index(
			reading->functions, struct generated_function, stay->function);
		if (stay->placement.is_shared && !stay->is_move) {
			function->address = next_place;
			next_place += function->size;
		}
		stay->placement.place = function->address;
		if (stay->placement.is_shared || stay->is_move)
			g_array_append_val(placements, stay->placement);
	}
}

// Only V8 signs its files. Those of LLVM show by having no line in the first bytes of any function,
// and some past the end of one.
static void undo_shift_of_lines(const struct reading *reading)
{
	if (reading->has_early_line || !(reading->is_v8 || reading->has_late_line))
		return;
	for_each_in(struct generated_function, function, reading->functions)
		function->line_origin += ELF_HEADER_SIZE;
}

static void read_records(struct reading *reading, struct cursor whole, struct cursor in,
			 struct jitdump *dump)
{
	enum { MOST_HELD = 4 << 20 }; // A server that runs for long writes gigabytes.
	const uint8_t *held = in.at;
	for (bool first = true; cursor_left(&in); first = false) {
		if (in.at - held > MOST_HELD) {
			pages_release_file(held, (size_t)(in.at - held));
			held = in.at;
		}
		uint64_t time;
		size_t offset = cursor_offset(&in, &whole);
		if (!read_record(reading, &in, &time)) {
			// A runtime that was killed or still runs has not written its last record
			// whole.
			dump->damage = offset;
			return;
		}
		// V8 and Python date their headers by another clock than their records.
		if (first && (!dump->opened || time - dump->opened > LATEST_FIRST_RECORD))
			dump->opened = time;
	}
}

bool jitdump_parse(GBytes *file, struct jitdump *dump)
{
	struct span bytes = span_of_bytes(file);
	struct cursor whole = cursor_over(bytes.at, bytes.size, false), in = whole;
	uint32_t magic = cursor_u32(&in);
	in.swapped = magic != MAGIC;
	cursor_skip(&in, sizeof(uint32_t)); // the version
	uint32_t header_size = cursor_u32(&in), machine = cursor_u32(&in),
		 padding = cursor_u32(&in);
	cursor_skip(&in, sizeof(uint32_t)); // the pid
	*dump = (struct jitdump){ .opened = cursor_u64(&in) };
	dump->counts_cycles = cursor_u64(&in) & FLAG_ARCH_TIMESTAMP;
	cursor_skip(&in, (uint64_t)header_size - HEADER_SIZE);
	if (in.overrun || (in.swapped && magic != GUINT32_SWAP_LE_BE(MAGIC)))
		return false;

	g_autoptr(GArray) functions = array_of(struct generated_function);
	g_autoptr(GArray) lines = array_of(struct generated_line);
	g_autoptr(GArray) stays = array_of(struct stay);
	g_autoptr(Interner) by_index = interner_new(sizeof(uint32_t));
	g_autoptr(Interner) line_lists = interner_new(sizeof(struct cursor));
	g_autoptr(GStringChunk) names = g_string_chunk_new(1 << 16);
	struct reading reading = { padding == V8_PADDING,
				   functions,
				   lines,
				   .stays = stays,
				   .by_index = by_index,
				   .line_lists = line_lists,
				   .names = names,
				   .eh_frame = span_of("") };
	read_records(&reading, whole, in, dump);
	dump->placements = array_of(struct placement);
	place_functions(&reading, dump->placements);
	undo_shift_of_lines(&reading);
	struct elf_machine elf = { .number = (uint16_t)machine,
				   .is_64_bit = machine != EM_386 && machine != EM_ARM &&
						machine != EM_PPC,
				   .big_endian = in.swapped != (G_BYTE_ORDER == G_BIG_ENDIAN) };
	if (functions->len)
		dump->binary =
			binary_from_generated((const struct generated_function *)functions->data,
					      functions->len, file, elf);
	return true;
}

void jitdump_clear(struct jitdump *dump)
{
	g_clear_pointer(&dump->binary, binary_free);
	g_clear_pointer(&dump->placements, g_array_unref);
}
