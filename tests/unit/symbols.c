#include "unit.h"

#include "symbols/binary.h"
#include "symbols/demangle.h"

static const char *name_at(const Binary *binary, uint64_t address)
{
	uint32_t index = binary_find_symbol(binary, address, EXTENT_STATED);
	return index == NO_ID ? NULL : binary_symbol(binary, index)->name;
}

TEST(symbols, each_language_is_demangled)
{
	const char *pairs[][2] = {
		{ "_ZN5Shape4areaEi", "Shape::area(int)" },
		{ "_RNvCs1_4core4main", "core::main" },
		{ "Ljava/lang/String;charAt(I)C", "char java.lang.String.charAt(int)" },
		{ "main", NULL },
		{ "Load;", NULL },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
		g_autofree char *name = demangle(pairs[i][0], DEMANGLE_NORMAL);
		g_assert_cmpstr(name, ==, pairs[i][1]);
	}
}

TEST(symbols, smart_drops_default_arguments)
{
	g_autofree char *name = demangle(
		"_Z1fSt6vectorINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESaIS5_EE",
		DEMANGLE_SMART);
	g_assert_cmpstr(name, ==, "f(vector<string>)");
}

TEST(symbols, smart_names_iterators_by_their_containers)
{
	const char *pairs[][2] = {
		{ "_ZNK9__gnu_cxx17__normal_iteratorIPiSt6vectorIiSaIiEEE4baseEv",
		  "vector<int>::iterator::base() const" },
		{ "_Z1fN9__gnu_cxx17__normal_iteratorIPKiSt6vectorIiSaIiEEEE",
		  "f(vector<int>::const_iterator)" },
		{ "_Z1fN9__gnu_cxx17__normal_iteratorIPPKcSt6vectorIS2_SaIS2_EEEE",
		  "f(vector<char const*>::iterator)" },
		{ "_Z1fN9__gnu_cxx17__normal_iteratorIPSt6vectorIiSaIiEES1_IS3_SaIS3_EEEE",
		  "f(vector<vector<int>>::iterator)" },
		{ "_Z1fN9__gnu_cxx17__normal_iteratorIPKcNSt7__cxx1112basic_stringIcSt11char_"
		  "traitsIcESaIcEEEEE",
		  "f(string::const_iterator)" },
		{ "_Z1fSt14_List_iteratorIiRKiPS0_E", "f(list<int>::const_iterator)" },
		{ "_Z1fSt17_Rb_tree_iteratorIiRiPiE", "f(_Rb_tree<int>::iterator)" },
		{ "_Z1fSt5stackIiSt5dequeIiSaIiEEE", "f(stack<int>)" },
		{ "_ZN12_GLOBAL__N_14workEv", "work()" },
		// A container that is not known keeps the long form.
		{ "_Z1fN9__gnu_cxx17__normal_iteratorIPKiSt4spanIS1_EEE",
		  "f(__gnu_cxx::__normal_iterator<int const*, span<int const>>)" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
		g_autofree char *name = demangle(pairs[i][0], DEMANGLE_SMART);
		g_assert_cmpstr(name, ==, pairs[i][1]);
	}
}

TEST(symbols, a_jit_map_has_gaps_and_later_entries_win)
{
	g_autoptr(Binary) map = binary_from_jit_map(
		span_of("1000 10 old one\r\nnonsense\n0x2000 0x10 b\n1000 10 new one"));
	g_assert_cmpstr(name_at(map, 0x100f), ==, "new one");
	g_assert_null(name_at(map, 0x1010));
	g_assert_cmpstr(name_at(map, 0x2000), ==, "b");
}

TEST(symbols, runs_are_the_same_wherever_the_search_starts)
{
	Binary *binary = binary_from_jit_map(span_of("10 40 outer\n18 8 inner\n60 4 a\n64 4 b\n"));
	for (uint64_t address = 0; address < 0x70; address++) {
		uint64_t expected, length;
		uint32_t symbol = binary_find_run(binary, address, NULL, &expected);
		g_assert_cmpuint(symbol, ==, binary_find_symbol(binary, address, EXTENT_STATED));
		for (uint32_t start = NO_ID; start != 6; start++) {
			uint32_t near = start;
			g_assert_cmpuint(binary_find_run(binary, address, &near, &length), ==,
					 symbol);
			g_assert_cmpuint(length, ==, expected);
		}
	}
	binary_free(binary);
}

TEST(symbols, in_kallsyms_the_last_alias_wins)
{
	g_autoptr(Binary) list = binary_from_kallsyms(
		span_of("1000 T _text\n1000 T start\n1100 t probe\t[snd]\n1200 T end\n"));
	uint64_t address;
	g_assert_true(binary_anchor(list, "_text", &address) && address == 0x1000);
	g_assert_cmpstr(name_at(list, 0x10ff), ==, "start");
	g_assert_cmpstr(name_at(list, 0x1100), ==, "probe");
	g_assert_null(name_at(list, 0xfff));
}

static void two_lines(const struct generated_function *function, GStringChunk *strings, GArray *out)
{
	(void)function, (void)strings;
	const struct generated_line lines[] = { { 4, { "b.js", 3 } }, { 2, { "a.js", 7 } } };
	g_array_append_vals(out, lines, G_N_ELEMENTS(lines));
}

TEST(symbols, generated_code_has_names_bytes_and_lines)
{
	const struct generated_function functions[] = {
		{ 0x2000, 4, "second", .code = span_of("") },
		{ 0x1000, 6, "first", span_of("abcdef"), .read_lines = two_lines },
	};
	g_autoptr(Binary) code =
		binary_from_generated(functions, 2, NULL, (struct elf_machine){ 0 });
	g_assert_cmpstr(name_at(code, 0x1005), ==, "first");
	g_assert_null(name_at(code, 0x1006));
	assert_span(binary_bytes(code, 0x1002, 3), "cde");
	g_assert_cmpuint(binary_bytes(code, 0x1002, 5).size, ==, 0);
	g_assert_null(binary_line_at(code, 0x1001).file);
	g_assert_cmpuint(binary_line_at(code, 0x1003).number, ==, 7);
	g_assert_cmpstr(binary_line_at(code, 0x1005).file, ==, "b.js");
	g_assert_null(binary_line_at(code, 0x2000).file);
}
