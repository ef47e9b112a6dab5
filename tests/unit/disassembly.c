#include "symbols/disassembly.h"
#include "io/scratch.h"
#include "symbols/source_files.h"
#include "unit.h"

#include <elf.h>

TEST(disassembly, lists_the_instructions_of_a_range)
{
	const struct generated_function function = {
		.address = 0x1000, .size = 2, .name = "work", .code = { "\x90\xc3", 2 }
	};
	g_autoptr(Binary) binary = binary_from_generated(
		&function, 1, NULL, (struct elf_machine){ EM_X86_64, true, false });
	g_autoptr(GArray) ranges = array_of(struct code_range);
	struct code_range range = { 0x1000, 0x1002, "work" };
	g_array_append_val(ranges, range);
	g_autoptr(GError) error = NULL;
	g_autoptr(Disassembly) listed = disassemble(binary, ranges, &(struct objdump){ 0 }, &error);
	scratch_remove_all();
	if (!listed && strstr(error->message, "install binutils-x86-64"))
		return g_test_skip("no objdump for x86-64 is installed");
	g_assert_no_error(error);
	g_assert_nonnull(listed);
	const struct listed_line *lines = (const struct listed_line *)listed->lines->data;
	g_assert_cmpstr(listed->file_format, ==, "elf64-x86-64");
	g_assert_cmpstr(lines[0].text, ==, "0000000000001000 <work>:");
	g_assert_cmpuint(disassembly_find(listed, 0x1001), ==, 2);
	g_assert_true(g_str_has_prefix(lines[2].text, "    1001:\tret"));
}

TEST(source_files, lines_keep_only_their_tabs)
{
	g_autofree char *line = printable_line(span_of("\ta\033\t\xff\t"));
	g_assert_cmpstr(line, ==, "\ta\\x1b\t\\xff\t");
}
