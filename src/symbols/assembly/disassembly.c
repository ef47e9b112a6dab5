#include "symbols/disassembly.h"

#include "io/scratch.h"
#include "objdump_input.h"
#include "symbols/source_files.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#define FORMAT_MARK ":     file format "
#define SECTION_MARK "Disassembly of section "

// The linker puts this symbol at our own ELF header.
extern const ElfW(Ehdr) __ehdr_start; // NOLINT(bugprone-reserved-identifier,cert-dcl*)

// Returns the prefix of the cross binutils for a machine that is not this one, or NULL.
static const char *foreign_triplet(struct elf_machine machine)
{
	enum { LOONGARCH = 258 }; // Older C libraries lack EM_LOONGARCH.
	static const struct {
		uint16_t number;
		const char *triplet;
	} known[] = {
		{ EM_X86_64, "x86_64-linux-gnu" },      { EM_386, "i686-linux-gnu" },
		{ EM_AARCH64, "aarch64-linux-gnu" },    { EM_ARM, "arm-linux-gnueabihf" },
		{ EM_PPC, "powerpc-linux-gnu" },        { EM_PPC64, "powerpc64le-linux-gnu" },
		{ EM_S390, "s390x-linux-gnu" },         { EM_RISCV, "riscv64-linux-gnu" },
		{ EM_MIPS, "mips64el-linux-gnuabi64" }, { EM_SPARCV9, "sparc64-linux-gnu" },
		{ EM_ALPHA, "alpha-linux-gnu" },        { LOONGARCH, "loongarch64-linux-gnu" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
		if (known[i].number == machine.number && machine.number != __ehdr_start.e_machine)
			return known[i].triplet;
	}
	return NULL;
}

// The plain objdump may know a foreign machine too, so it is tried if there is no other.
static char *choose_program(const Binary *binary, const struct objdump *objdump)
{
	const char *triplet = foreign_triplet(binary_machine(binary));
	g_autofree char *cross = triplet ? g_strconcat(triplet, "-objdump", NULL) : NULL;
	if (objdump->program)
		return g_strdup(objdump->program);
	char *found = cross ? g_find_program_in_path(cross) : NULL;
	return found ?: g_strdup("objdump");
}

static char *advice_on_failure(const Binary *binary, const struct objdump *objdump, bool ran)
{
	struct elf_machine machine = binary_machine(binary);
	const char *triplet = foreign_triplet(machine);
	if (objdump->program || (ran && machine.number == __ehdr_start.e_machine))
		return g_strdup("");
	g_autofree char *suffix = g_strdelimit(g_strdup(triplet ?: "multiarch"), "_", '-');
	bool is_foreign = machine.number != __ehdr_start.e_machine;
	return g_strdup_printf("; install binutils%s%s, or give --objdump=PROGRAM",
			       is_foreign ? "-" : "", is_foreign ? suffix : "");
}

static GPtrArray *command_line(const Binary *binary, const GArray *ranges,
			       const struct objdump *objdump, const char *file)
{
	uint64_t start = UINT64_MAX, end = 0;
	for_each_in(const struct code_range, range, ranges) {
		start = MIN(start, range->start);
		end = MAX(end, range->end);
	}
	GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(words, choose_program(binary, objdump));
	g_ptr_array_add(words, g_strdup("-d"));
	g_ptr_array_add(words, g_strdup("--no-show-raw-insn"));
	g_ptr_array_add(words, g_strdup_printf("--start-address=0x%" PRIx64, start));
	g_ptr_array_add(words,
			g_strdup_printf("--stop-address=0x%" PRIx64, end + LONGEST_INSTRUCTION));
	for (unsigned i = 0; objdump->parameters && i < objdump->parameters->len; i++)
		g_ptr_array_add(words, g_strdup(objdump->parameters->pdata[i]));
	g_ptr_array_add(words, g_strdup(file));
	g_ptr_array_add(words, NULL);
	return words;
}

// Returns what objdump printed.
static char *run_objdump(const Binary *binary, const GArray *ranges, const struct objdump *objdump,
			 const char *file, GError **error)
{
	g_autoptr(GPtrArray) words = command_line(binary, ranges, objdump, file);
	// Its headings must be in English, and it must not download anything.
	g_auto(GStrv) environment = g_environ_unsetenv(
		g_environ_setenv(g_get_environ(), "LC_ALL", "C", true), "DEBUGINFOD_URLS");
	g_autofree char *output = NULL, *messages = NULL;
	g_autoptr(GError) cause = NULL;
	int status;
	bool ran = g_spawn_sync(NULL, (char **)words->pdata, environment, G_SPAWN_SEARCH_PATH, NULL,
				NULL, &output, &messages, &status, &cause);
	if (ran && g_spawn_check_exit_status(status, &cause))
		return g_steal_pointer(&output);
	g_autofree char *advice = advice_on_failure(binary, objdump, ran);
	struct span said = span_trim(span_of(messages ?: "")), first = span_of(cause->message);
	span_take_line(&said, &first);
	return fail_null(error, "%s %s: %.*s%s", (char *)words->pdata[0],
			 ran ? "failed" : "cannot be run", SPAN_ARG(first), advice);
}

// An instruction reads "  11a8:\tret", or "11a8 <scan+0x4> ret" under --prefix-addresses. A label
// reads "11a8 <scan>:". LLVM's objdump puts blanks before the tab.
static enum listed_kind kind_of(struct span line, uint64_t *address)
{
	struct span rest = line, word = span_take_word(&rest);
	if (span_starts(line, "\t"))
		return LISTED_REMARK;
	if (span_ends(word, ":")) {
		while (span_take(&rest, " "))
			continue;
		word.size--;
		return span_starts(rest, "\t") && span_to_number(word, 16, address)
			       ? LISTED_INSTRUCTION
			       : LISTED_REMARK;
	}
	if (word.at != line.at || !span_starts(rest, " <") || !span_to_number(word, 16, address))
		return LISTED_REMARK;
	return span_ends(rest, ">:") ? LISTED_LABEL : LISTED_INSTRUCTION;
}

static const char *keep(Disassembly *disassembly, struct span text)
{
	g_autofree char *printable = printable_line(text);
	return g_string_chunk_insert(disassembly->strings, printable);
}

// objdump names the target in "call 7f28c840 <work+0x1fe469>" after the nearest symbol before it.
// The input of code without a file has only the shown functions, so the binary names it anew.
// Returns NULL if the instruction has no target. The caller frees the line.
static char *with_true_target(const Binary *binary, struct span line)
{
	const char *end = span_ends(line, ">") ? span_find(line, " <") : NULL, *start = end;
	while (start && start > line.at && g_ascii_isxdigit(start[-1]))
		start--;
	uint64_t target;
	if (!end || !span_to_number(span_between(start, end), 16, &target))
		return NULL;
	GString *text = g_string_new_len(line.at, end - line.at);
	uint32_t index = binary_find_symbol(binary, target, EXTENT_STATED);
	const struct code_symbol *symbol = index == NO_ID ? NULL : binary_symbol(binary, index);
	if (symbol && symbol->address == target)
		g_string_append_printf(text, " <%s>", symbol->name);
	else if (symbol)
		g_string_append_printf(text, " <%s+0x%" PRIx64 ">", symbol->name,
				       target - symbol->address);
	return g_string_free(text, false);
}

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(((const struct listed_line *)a)->address,
		       ((const struct listed_line *)b)->address);
}

// A remark that starts with a tab, such as a relocation, is about the instruction before it.
// Others, such as the file and line that -l adds, are about the one that follows.
static void parse_output(Disassembly *disassembly, const Binary *binary, struct span output)
{
	GArray *lines = disassembly->lines;
	struct listed_line listed = { 0 };
	unsigned settled = 0;
	for (struct span line; span_take_line(&output, &line);) {
		const char *format = listed.section ? NULL : span_find(line, FORMAT_MARK);
		if (format)
			disassembly->file_format =
				keep(disassembly,
				     span_between(format + strlen(FORMAT_MARK), span_end(line)));
		if (span_ends(line, ":") && span_take(&line, SECTION_MARK)) {
			listed.section = keep(disassembly, (struct span){ line.at, line.size - 1 });
			continue;
		}
		if (!listed.section || !line.size)
			continue;
		listed.kind = kind_of(line, &listed.address);
		g_autofree char *renamed = listed.kind == LISTED_INSTRUCTION && !binary_file(binary)
						   ? with_true_target(binary, line)
						   : NULL;
		listed.text = keep(disassembly, renamed ? span_of(renamed) : line);
		g_array_append_val(lines, listed);
		if (listed.kind == LISTED_REMARK && (*line.at != '\t' || settled + 1 < lines->len))
			continue;
		for (; settled < lines->len; settled++)
			g_array_index(lines, struct listed_line, settled).address = listed.address;
	}
	g_array_sort(lines, compare_addresses); // It keeps the order of equals.
}

// Returns the file's path, which the caller frees.
static char *make_input(Binary *binary, const GArray *ranges, bool with_lines, GError **error)
{
	const char *directory = scratch_directory(error);
	if (!directory)
		return NULL;
	g_autofree char *path = g_build_filename(directory, "code", NULL);
	scratch_lock();
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600), cause = errno;
	scratch_unlock();
	if (fd < 0)
		return fail_null(error, "cannot write %s: %s", path, g_strerror(cause));
	bool written = objdump_input_write(fd, binary, ranges, with_lines, error);
	close(fd);
	return written ? g_steal_pointer(&path) : NULL;
}

// Debug information is most of a file, and the usual -M only chooses a syntax.
static bool may_want_lines(const GPtrArray *parameters)
{
	for (unsigned i = 0; parameters && i < parameters->len; i++) {
		const char *word = parameters->pdata[i];
		if (*word == '-' && !g_str_has_prefix(word, "-M"))
			return true;
	}
	return false;
}

Disassembly *disassemble(Binary *binary, const GArray *ranges, const struct objdump *objdump,
			 GError **error)
{
	g_autofree char *file =
		make_input(binary, ranges, may_want_lines(objdump->parameters), error);
	g_autofree char *output = file ? run_objdump(binary, ranges, objdump, file, error) : NULL;
	if (file)
		unlink(file);
	if (!output)
		return NULL;
	g_autoptr(Disassembly) disassembly = g_new(Disassembly, 1);
	*disassembly = (Disassembly){ "unknown", array_of(struct listed_line),
				      g_string_chunk_new(1 << 16) };
	parse_output(disassembly, binary, span_of(output));
	for_each_in(const struct listed_line, line, disassembly->lines) {
		if (line->kind == LISTED_INSTRUCTION)
			return g_steal_pointer(&disassembly);
	}
	return fail_null(error, "objdump printed no instructions with their addresses");
}

void disassembly_free(Disassembly *disassembly)
{
	g_array_unref(disassembly->lines);
	g_string_chunk_free(disassembly->strings);
	g_free(disassembly);
}

unsigned disassembly_find(const Disassembly *disassembly, uint64_t address)
{
	unsigned low = 0, high = disassembly->lines->len;
	while (low < high) {
		unsigned middle = low + (high - low) / 2;
		if (g_array_index(disassembly->lines, struct listed_line, middle).address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
