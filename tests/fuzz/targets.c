// One libFuzzer target for each parser; $FUZZ_TARGET picks it. Whole inputs go on through a view
// and a formatter, so that what a parser lets in is also tried on the rest.
#include "../../src/cli/commands.h"
#include "../../src/cli/report/request.h"
#include "../../src/import/common/manifest.h"
#include "../../src/import/oprofile/session.h"
#include "../../src/import/perf/modules/jitdump.h"
#include "../../src/symbols/files/packed_sections.h"
#include "../../src/symbols/names/go_table.h"
#include "../unit/profile_check.h"
#include "import/event_files.h"
#include "import/operf.h"
#include "io/files.h"
#include "symbols/unwind.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

// Makes the bytes a file, and returns its path, which stays the same.
static const char *as_file(struct span data)
{
	static int fd = -1;
	static char path[32];
	if (fd < 0) {
		fd = memfd_create("input", 0);
		g_snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
	}
	g_assert_true(!ftruncate(fd, 0) && pwrite(fd, data.at, data.size, 0) == (ssize_t)data.size);
	return path;
}

static void run_command(const char *line)
{
	g_auto(GStrv) words = g_strsplit(line, " ", -1);
	g_autoptr(BinaryCache) binaries = binary_cache_new();
	g_autoptr(Task) task = task_new(&report_usage, (const char **)words, binaries, NULL);
	Request request = { 0 };
	// --no-pager stands for a terminal, which gets the overview.
	int terminal = strstr(line, "--no-pager") ? posix_openpt(O_RDWR | O_NOCTTY) : -1;
	int standard = dup(STDOUT_FILENO);
	dup2(terminal, STDOUT_FILENO);
	g_assert_true(task && request_parse(&request, task, NULL));
	dup2(standard, STDOUT_FILENO);
	close(standard);
	close(terminal);
	if (!task_read(task, NULL, NULL))
		return;
	g_assert_true(profile_check(task->profile, NULL));
	request.style.places = task->places;
	g_autoptr(View) view = view_new(task->profile, &task->query, task->notices, NULL);
	int sink = open("/dev/null", O_WRONLY);
	g_autoptr(Writer) out = writer_new(sink);
	if (view && (!request.format->check || request.format->check(view, NULL)))
		request.format->write(out, view, &request.style);
	close(sink);
}

static void fuzz_input(struct span data)
{
	static const char *const views[] = {
		"-cgw",
		"-c --children -a -t 1",
		"-c -% -D smart",
		"-dg",
		"-m all",
		"-l --separate=tid",
		"-Xc",
		"-Xd",
		"--tree=fractal --children",
		"--tree=flat --tree-order=caller",
		"--branches -dg",
		"--blocks",
		"-c --format=json --inline",
		"-c --format=csv",
		"--format=folded -t 5",
		"--format=pprof",
		"--format=dot",
		"--format=svg",
		"--format=html",
		"--format=callgrind",
		"-c --hide=a -x",
		"-c INPUT",
		"-c --baseline=INPUT",
		"--baseline=INPUT",
		"-l { } { }",
		"-c",
		"--by=line --children",
		"--by=time",
		"--by=time,symbol time:10%-90%",
		"--wall -c time:1-2",
		"--wall --by=time,state --slice=1ms",
		"--off-cpu --baseline=INPUT",
		"--no-pager",
		"--no-pager --wall",
	};
	if (span_starts(data, "\177ELF"))
		return;
	g_autoptr(GString) line = g_string_new(NULL);
	g_string_printf(line, "fuzz --jobs=1 --root=%s %s INPUT", g_getenv("FUZZ_ROOT"),
			views[(uint8_t)data.at[data.size / 2] % G_N_ELEMENTS(views)]);
	g_string_replace(line, "INPUT", as_file(data), 0);
	run_command(line->str);
}

static void fuzz_sample_file(struct span data)
{
	struct header_layout stated = header_layout_parse(data);
	struct sample_file file;
	uint64_t key;
	uint32_t count;
	if (!sample_file_parse(data, &stated, &file, NULL))
		return;
	g_assert_nonnull(cpu_type_of(file.version, file.cpu_type)->name);
	for (size_t nodes = 1; sample_file_next(&file, &key, &count); nodes++)
		g_assert_cmpuint(nodes * 16, <, data.size);
}

static void fuzz_sample_name(struct span data)
{
	g_autofree char *path = span_dup(data);
	struct sample_name name;
	if (!sample_name_parse(path, &name))
		return;
	g_free(named_image_text(&name.app));
	g_free(named_image_text(&name.image));
	if (name.has_arcs)
		g_free(named_image_text(&name.callee));
}

static void probe_symbols(Binary *binary)
{
	for (uint32_t i = 0; binary && i < MIN(binary_symbol_count(binary), 64); i++) {
		const struct code_symbol *symbol = binary_symbol(binary, i);
		uint32_t found = binary_find_symbol(binary, symbol->address + i, i % 2);
		g_assert_true(found == NO_ID ||
			      binary_symbol(binary, found)->address <= symbol->address + i);
		uint64_t length;
		binary_find_run(binary, symbol->address, NULL, &length);
		g_assert_cmpuint(length, >, 0);
		binary_stub_at(binary, symbol->address - 16 * (uint64_t)i);
		binary_code_at(binary, symbol->address);
	}
}

static void fuzz_kallsyms(struct span data)
{
	g_autoptr(Binary) binary = binary_from_kallsyms(data);
	probe_symbols(binary);
}

static void fuzz_jit_map(struct span data)
{
	g_autoptr(Binary) binary = binary_from_jit_map(data);
	probe_symbols(binary);
}

// The input is an image, and also the stack that its unwind tables are run on.
static void fuzz_unwind(struct span data)
{
	g_autoptr(Binary) binary = binary_from_elf_bytes(data.at, data.size);
	probe_symbols(binary);
	for (uint32_t i = 0; binary && i < MIN(binary_symbol_count(binary), 64) * 4; i++) {
		uint64_t pc = binary_symbol(binary, i / 4)->address + 5 * (uint64_t)(i % 4);
		g_autofree UnwindRule *rule = binary_unwind_rule(binary, pc);
		struct unwind_state state = { .pc = pc,
					      .exact = i % 2,
					      .sp_register = 7,
					      .word_size = i % 3 ? 8 : 4,
					      .stack = cursor_over(data.at, data.size, false) };
		for (int steps = 0; rule && steps < 4 && unwind_step(rule, &state);)
			steps++;
	}
}

static void fuzz_jitdump(struct span data)
{
	g_auto(Jitdump) dump = { 0 };
	g_autoptr(GBytes) file = g_bytes_new_static(data.at, data.size);
	if (!jitdump_parse(file, &dump) || !dump.binary)
		return;
	probe_symbols(dump.binary);
	for_each_in(const struct placement, placement, dump.placements)
		binary_line_at(dump.binary, placement->place + 1);
	for (uint32_t i = 0; i < binary_symbol_count(dump.binary); i++)
		g_free(binary_unwind_rule(dump.binary, binary_symbol(dump.binary, i)->address + 1));
}

// The input is an image whose names are in its unwind tables, MiniDebugInfo or Go table.
static void fuzz_stripped(struct span data)
{
	g_autoptr(Binary) binary = binary_from_elf_bytes(data.at, data.size);
	probe_symbols(binary);
	uint64_t address = 0, length;
	for (int i = 0; binary && i < 64; i++, address += length) {
		struct code_symbol function;
		if (binary_find_function(binary, address, &function, &length))
			g_assert_cmpuint(address - function.address, <, function.size);
		g_assert_cmpuint(length, >, 0);
	}
}

static void fuzz_go_table(struct span data)
{
	g_autofree GoTable *table = go_table_parse(cursor_over(data.at, data.size, false), 0x1000);
	g_autoptr(GArray) functions = array_of(struct candidate);
	if (table)
		go_table_symbols(table, functions);
	g_array_set_size(functions, MIN(functions->len, 64));
	for_each_in(const struct candidate, function, functions) {
		struct code_line line =
			go_table_line(table, function->address + function->size / 2);
		g_assert_true(strlen(function->name) && strlen(line.file ?: "") < data.size);
		go_table_frame_size(table, function->address + function->size / 2);
	}
}

static void fuzz_packed_section(struct span data)
{
	struct cursor stored = cursor_over(data.at, data.size, false);
	g_bytes_unref(section_unpack(stored, data.size % 2 ? 4 : 8));
	g_bytes_unref(section_unpack_gnu(stored));
}

static void probe_debug_data(Binary *binary)
{
	g_autoptr(GArray) calls = array_of(struct inlined_call);
	for (uint64_t offset = 0; binary && offset < 512; offset += 4) {
		uint64_t address = binary_text_address(binary) + offset;
		uint8_t md5[MD5_SIZE];
		const char *file = binary_line_at(binary, address).file;
		if (file)
			binary_source_checksum(binary, file, md5);
		binary_inlined_at(binary, address, calls);
	}
}

static void fuzz_dwarf(struct span data)
{
	g_autoptr(Binary) binary = binary_from_elf_bytes(data.at, data.size);
	probe_debug_data(binary);
}

// The input is the package, or the .dwo file, of an image that run.py has built.
static void fuzz_split_dwarf(struct span data)
{
	g_autofree char *image = g_build_filename(g_getenv("FUZZ_ROOT"), "split/app", NULL);
	g_autofree char *package = g_strconcat(image, ".dwp", NULL);
	int fd = open(package, O_WRONLY | O_CREAT, 0600);
	g_assert_true(write(fd, data.at, data.size) == (ssize_t)data.size &&
		      !ftruncate(fd, (off_t)data.size) && !close(fd));
	g_autoptr(BinaryCache) cache = binary_cache_new();
	g_autoptr(Finder) finder =
		finder_new(cache, &(struct search_places){ .root = g_getenv("FUZZ_ROOT") }, NULL);
	probe_debug_data(finder_open_elf(finder, image));
}

static void fuzz_events(struct span data)
{
	g_autofree char *directory = g_build_filename(g_getenv("FUZZ_ROOT"), "events", NULL);
	const char *path = as_file(data);
	static bool linked;
	for (int i = 0; !linked && i < 2; i++) {
		g_autofree char *link =
			g_build_filename(directory, i ? "events" : "unit_masks", NULL);
		g_mkdir_with_parents(directory, 0700);
		unlink(link);
		g_assert_true(!symlink(path, link));
	}
	linked = true;
	struct listed_event listed;
	if (event_files_find(directory, ".", "CYCLES", NULL, &listed, NULL)) {
		g_free(listed.description);
		g_free(listed.mask_description);
	}
	struct event_texts texts = describe_event(directory, ".", "CYCLES", 0x3c, 1);
	g_free(texts.description);
	g_free(texts.mask_description);
}

static void fuzz_spec(struct span data)
{
	g_autoptr(Spec) spec = spec_new();
	for (struct span line; span_take_line(&data, &line);) {
		// Long globs only time the C library's fnmatch, on the user's own command line.
		g_autofree char *argument = span_dup((struct span){ line.at, MIN(line.size, 64) });
		if (spec_tag_of(argument) != TAGS)
			spec_add_tag(spec, argument, NULL);
	}
	struct image image = { .path = "/lib/libc.so.6", .file = "/a/lib/libc.so.6" };
	spec_takes_image(spec, &image, &image);
	spec_takes_event(spec, &(struct event){ .name = "cycles:u" });
	const struct label thread = { .key = KEY_THREAD, .id = 2 };
	spec_takes_labels(spec, (struct labels){ &thread, 1 }, "app");
	g_assert_cmpuint(spec->times.from.value, <, UINT64_MAX);
}

static void fuzz_manifest(struct span data)
{
	g_autoptr(GPtrArray) inputs = manifest_parse(data, NULL);
	if (!inputs)
		return;
	g_autoptr(GBytes) written = manifest_write(inputs);
	g_autoptr(GPtrArray) again = manifest_parse(span_of_bytes(written), NULL);
	g_assert_true(again && again->len == inputs->len);
}

static void fuzz_description(struct span data)
{
	g_autoptr(OperfRecording) recording = operf_recording_parse(data, NULL);
	g_autofree char *written = recording ? operf_recording_describe(recording) : NULL;
	g_autoptr(OperfRecording) again =
		written ? operf_recording_parse(span_of(written), NULL) : NULL;
	g_assert_true(!recording || (again && !strcmp(again->kernel, recording->kernel)));
}

static void fuzz_demangle(struct span data)
{
	g_autofree char *name = span_dup(data);
	g_free(demangle(name, DEMANGLE_SMART));
}

static bool is_report(struct span data)
{
	if (report_recognizes(data))
		return true;
	return !perf_recognizes(data) && !pprof_recognizes(data) && !script_recognizes(data) &&
	       !folded_recognizes(data) && !gperftools_recognizes(data) &&
	       !flame_graph_recognizes(data) && !cpuprofile_recognizes(data) &&
	       !callgrind_recognizes(data);
}

static const struct target {
	const char *name;
	void (*run)(struct span data);
	bool (*takes)(struct span data); // keeps a target to its own format
} targets[] = {
	{ "sample-file", fuzz_sample_file, NULL },
	{ "sample-name", fuzz_sample_name, NULL },
	{ "perf", fuzz_input, perf_recognizes },
	{ "unwind", fuzz_unwind, NULL },
	{ "script", fuzz_input, script_recognizes },
	{ "folded", fuzz_input, folded_recognizes },
	{ "pprof", fuzz_input, pprof_recognizes },
	{ "report", fuzz_input, is_report },
	{ "kallsyms", fuzz_kallsyms, NULL },
	{ "jit-map", fuzz_jit_map, NULL },
	{ "jitdump", fuzz_jitdump, NULL },
	{ "stripped", fuzz_stripped, NULL },
	{ "go-table", fuzz_go_table, NULL },
	{ "packed-section", fuzz_packed_section, NULL },
	{ "dwarf", fuzz_dwarf, NULL },
	{ "split-dwarf", fuzz_split_dwarf, NULL },
	{ "gperftools", fuzz_input, gperftools_recognizes },
	{ "flame-graph", fuzz_input, flame_graph_recognizes },
	{ "cpuprofile", fuzz_input, cpuprofile_recognizes },
	{ "callgrind", fuzz_input, callgrind_recognizes },
	{ "gprof", fuzz_input, is_report },
	{ "sample", fuzz_input, is_report },
	{ "events", fuzz_events, NULL },
	{ "manifest", fuzz_manifest, NULL },
	{ "description", fuzz_description, NULL },
	{ "spec", fuzz_spec, NULL },
	{ "demangle", fuzz_demangle, NULL },
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static const struct target *target;
	for (size_t i = 0; !target; i++) {
		g_assert_cmpuint(i, <, G_N_ELEMENTS(targets));
		target = g_strcmp0(targets[i].name, g_getenv("FUZZ_TARGET")) ? NULL : &targets[i];
	}
	struct span data = { (const char *)bytes, size };
	if (!size || (target->takes && !target->takes(data)))
		return -1;
	target->run(data);
	return 0;
}
