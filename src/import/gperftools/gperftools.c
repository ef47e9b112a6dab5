// Reads what gperftools' CPU profiler writes to $CPUPROFILE. The file is machine words: a header,
// then stacks, each a count, a depth and that many addresses, and then a trailer. The text of
// /proc/self/maps follows.
#include "../common/mapped_files.h"
#include "../common/timing.h"

#include "../common/archive_files.h"
#include "base/cursor.h"
#include "base/limits.h"
#include "io/files.h"
#include "model/names.h"

enum { HEADER_LENGTH = 3, NANOSECONDS_PER_MICROSECOND = 1000 };

struct words {
	struct cursor in;
	size_t size;
};

struct region {
	uint64_t start, end, offset;
	struct module *module;
};

struct reading {
	struct import *import;
	MappedFiles *files;
	GArray *regions;         // by address
	struct module *program;  // or NULL
	struct module *unmapped; // where addresses in no region go
	Interner *named;         // address -> location_id
};

static uint64_t take_word(struct words *words)
{
	return words->size == sizeof(uint64_t) ? cursor_u64(&words->in) : cursor_u32(&words->in);
}

// The header is 0, the number of words that follow, the version 0, the period in microseconds and a
// spare 0. Only its values tell the size and byte order of words. Returns the period, or 0.
static uint64_t read_header(struct span bytes, struct words *words)
{
	for (size_t size = sizeof(uint32_t); size <= sizeof(uint64_t); size *= 2) {
		for (int swapped = 0; swapped < 2; swapped++) {
			*words = (struct words){ cursor_over(bytes.at, bytes.size, swapped), size };
			if (take_word(words) || take_word(words) != HEADER_LENGTH ||
			    take_word(words))
				continue;
			uint64_t period = take_word(words);
			if (period && period <= UINT32_MAX && !take_word(words) &&
			    !words->in.overrun)
				return period;
		}
	}
	return 0;
}

bool gperftools_recognizes(struct span head)
{
	struct words words;
	return read_header(head, &words) != 0;
}

enum entry { ENTRY_STACK, ENTRY_TRAILER, ENTRY_CUT };

static enum entry take_entry(struct words *words, uint64_t *count, struct words *stack)
{
	*count = take_word(words);
	uint64_t depth = take_word(words);
	*stack = (struct words){ cursor_take(&words->in, depth, words->size), words->size };
	if (words->in.overrun)
		return ENTRY_CUT;
	struct words first = *stack;
	return !*count && depth == 1 && !take_word(&first) ? ENTRY_TRAILER : ENTRY_STACK;
}

// A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". In the path, "$build" stands for what
// the last line of the form "build=PATH" gave.
static void read_region(struct reading *reading, struct span line, struct span build)
{
	struct span range = span_take_word(&line), permissions = span_take_word(&line);
	const char *dash = span_find(range, "-");
	struct region region;
	uint64_t inode;
	if (!dash || !span_to_number(span_between(range.at, dash), 16, &region.start) ||
	    !span_to_number(span_between(dash + 1, span_end(range)), 16, &region.end) ||
	    !span_find(permissions, "x") ||
	    !span_to_number(span_take_word(&line), 16, &region.offset) ||
	    !span_take_word(&line).size || !span_to_number(span_take_word(&line), 10, &inode))
		return;
	struct span name = span_trim(line);
	bool is_built = build.size && span_take(&name, "$build");
	g_autofree char *path = g_strdup_printf("%.*s%.*s", is_built ? (int)build.size : 0,
						build.at, SPAN_ARG(name));
	region.module = mapped_files_add(
		reading->files, (struct mapped_file){ *path ? path : "anon", "", inode, false });
	if (!reading->program && image_kind_of(span_of(path)) == IS_PROGRAM)
		reading->program = region.module;
	g_array_append_val(reading->regions, region);
}

static int compare_regions(const void *left, const void *right)
{
	return COMPARE(((const struct region *)left)->start, ((const struct region *)right)->start);
}

static void read_regions(struct reading *reading, struct span text)
{
	struct span build = span_of("");
	for (struct span line; span_take_line(&text, &line);) {
		line = span_trim(line);
		if (span_take(&line, "build="))
			build = (struct span){ line.at, MIN(line.size, PATH_MAX) };
		else
			read_region(reading, line, build);
	}
	g_array_sort(reading->regions, compare_regions);
}

static int compare_with_region(const void *address, const void *element)
{
	const struct region *region = element;
	uint64_t wanted = *(const uint64_t *)address;
	return wanted < region->start ? -1 : wanted >= region->end;
}

static struct module *opened(const struct reading *reading, struct module *module)
{
	if (reading->import->options->needs.symbols)
		module_open(reading->files->modules, module);
	return module;
}

static void append_frame(struct reading *reading, uint64_t address, GArray *stack)
{
	uint32_t known = reading->named->count;
	location_id *location = interner_put(reading->named, &address, sizeof address);
	if (reading->named->count > known) {
		const struct region *region =
			bsearch(&address, reading->regions->data, reading->regions->len,
				sizeof *region, compare_with_region);
		*location = module_location(
			reading->files->modules,
			opened(reading, region ? region->module : reading->unmapped),
			region ? address - region->start + region->offset : address);
	}
	g_array_append_vals(stack, location, 1);
}

// It stops once the stack is deeper than MAX_STACK_DEPTH.
static void name_stack(struct reading *reading, struct words addresses, GArray *stack)
{
	g_array_set_size(stack, 0);
	if (!cursor_left(&addresses.in))
		return;
	uint64_t leaf = take_word(&addresses);
	append_frame(reading, leaf, stack);
	if (!reading->import->options->needs.calls)
		return;
	// The profiler has the leaf from the signal, and its unwinder may report it once more. All
	// others are return addresses, which are looked up one byte back, in the call.
	for (bool second = true; cursor_left(&addresses.in) && stack->len <= MAX_STACK_DEPTH;
	     second = false) {
		uint64_t address = take_word(&addresses);
		if (address && !(second && address == leaf))
			append_frame(reading, address - 1, stack);
	}
}

// Returns NO_ID if the tags leave the profile out.
static context_id declare_context(struct reading *reading, uint64_t period)
{
	struct import *import = reading->import;
	struct module *program = reading->program ?: reading->unmapped;
	struct event event = { .name = "cpu",
			       .description = "CPU time in nanoseconds",
			       .unit = UNIT_NANOSECONDS,
			       .period = period };
	if (!import_takes_event(import, &event))
		return NO_ID;
	struct context context = { .event = import_event(import, event) };
	context.application = module_image(reading->files->modules, opened(reading, program));
	profile_note_period(import->profile, context.event, period, false);
	return import_context(import, context);
}

static bool read_stacks(struct reading *reading, struct words words, uint64_t period,
			GError **error)
{
	context_id context = declare_context(reading, period);
	g_autoptr(GArray) stack = array_of(location_id);
	uint64_t count;
	for (struct words addresses;
	     context != NO_ID && take_entry(&words, &count, &addresses) == ENTRY_STACK;) {
		if (count > INT64_MAX)
			return fail(error, "a stack has more samples than fit in 63 bits");
		name_stack(reading, addresses, stack);
		if (stack->len > MAX_STACK_DEPTH)
			return fail(error, "a stack is deeper than the limit of %d frames",
				    MAX_STACK_DEPTH);
		struct record record = { { context, RECORD_STACK, 0 },
					 stack->len,
					 (const location_id *)stack->data,
					 { (int64_t)count, (double)count * (double)period } };
		if (count)
			import_record(reading->import, &record);
	}
	return true;
}

// Returns the text that follows the stacks. It is empty if the file ends before their trailer.
static struct span text_after_stacks(struct words words)
{
	uint64_t count;
	for (struct words addresses; take_entry(&words, &count, &addresses) == ENTRY_STACK;)
		continue;
	return (struct span){ (const char *)words.in.at, cursor_left(&words.in) };
}

bool gperftools_import(struct import *import, Stream *stream, GError **error)
{
	import_keep_cheap_lines(import, false);
	const char *name = stream_name(stream);
	g_autoptr(GBytes) bytes =
		import_check_timeless(import, name, error) ? stream_read_all(stream, error) : NULL;
	g_autoptr(MappedFiles) files = bytes ? mapped_files_new(import, stream, 0, error) : NULL;
	if (!files)
		return false;
	g_autoptr(GArray) regions = array_of(struct region);
	g_autoptr(Interner) named = interner_new(sizeof(location_id));
	struct reading reading = {
		.import = import,
		.files = files,
		.regions = regions,
		.unmapped = mapped_files_add(files,
					     (struct mapped_file){ UNKNOWN_IMAGE, "", 0, false }),
		.named = named,
	};
	struct words words;
	uint64_t period = read_header(span_of_bytes(bytes), &words) * NANOSECONDS_PER_MICROSECOND;
	read_regions(&reading, text_after_stacks(words));
	if (!regions->len) {
		import_lose(import, DAMAGED);
		import_tell(
			import, &(struct concern){ .input = name },
			WARNING
			"{input}: cut short before its list of mappings, so nothing has a name; "
			"gperftools writes that list when the program exits or calls "
			"ProfilerStop()");
	}
	import_holds(import, HOLDS_SYMBOLS | HOLDS_SYMBOL_ADDRESSES | HOLDS_SAMPLE_ADDRESSES |
				     HOLDS_STACKS);
	if (!read_stacks(&reading, words, period, error)) {
		g_prefix_error(error, "%s: ", name);
		return false;
	}
	keep_modules(files->modules);
	return true;
}
