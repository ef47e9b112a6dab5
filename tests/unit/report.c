// The stages of reading archived text, one by one.
#include "unit.h"

#include "../../src/import/report/opreport/opreport.h"

TEST(report, quoting_and_markup_are_stripped)
{
	g_autoptr(GStringChunk) strings = g_string_chunk_new(64);
	g_autoptr(GArray) lines = strip_surroundings(
		span_of("> > 5  50.0000  f&lt;int&gt;\r\n> >   5  100.000  g\r\n"), strings, NULL);
	const struct text_line *line = (const struct text_line *)lines->data;
	assert_span(line[0].text, "5  50.0000  f<int>");
	g_assert_cmpuint(line[1].number, ==, 2);
	g_assert_cmpuint(line[1].indent - line[0].indent, ==, 2);
}

TEST(report, a_header_gives_the_layout_of_rows)
{
	struct layout layout = { 0 };
	const char *why = NULL;
	g_assert_cmpint(parse_header(span_of("vma samples % samples % image name symbol name"),
				     &layout, &why),
			==, WHOLE_HEADER);
	g_assert_true(layout.address && layout.classes == 2 && layout.image && !layout.application);
	struct report_row row = { 0 };
	struct cell cells[2];
	g_assert_cmpint(parse_numbers(span_of("0804a000 12 3.5000 1 9.1e-04 libc.so face"), &layout,
				      &row, cells),
			==, PARSED);
	g_assert_true(row.address == 0x804a000 && cells[0].count == 12 && cells[1].count == 1);
	g_assert_cmpfloat_with_epsilon(cells[1].share.value, 0.00091, 1e-12);
	assert_span(span_trim(row.tail), "libc.so face");
	g_assert_cmpint(parse_numbers(span_of("we saw 12 3.5000 there"), &layout, &row, cells), ==,
			NOT_A_ROW);
}

TEST(report, percentages_give_the_total_away)
{
	struct bounds bounds = ANY_TOTAL;
	g_assert_true(
		bounds_add(&bounds, &(struct cell){ .count = 956, .share = { 67.6096, 5e-5 } }, 1));
	g_assert_cmpfloat(bounds_total(&bounds), ==, 1414);
	g_assert_false(
		bounds_add(&bounds, &(struct cell){ .count = 358, .share = { 20, 5e-5 } }, 1));
}

TEST(report, a_block_without_indentation_is_assembled)
{
	static const char text[] = "samples % symbol name\n------------------------------\n"
				   "4 100.000 main\n3 30.0000 f\n5 62.5000 g\n3 37.5000 f [self]\n"
				   "------------------------------\n";
	g_autoptr(GStringChunk) strings = g_string_chunk_new(64);
	g_autoptr(GArray) lines = strip_surroundings(span_of(text), strings, NULL);
	g_autoptr(GArray) strays = array_of(uint32_t);
	struct findings findings = { .strays = strays };
	g_autoptr(GPtrArray) sections = find_sections(lines, strings, &findings);
	struct section *section = sections->pdata[0];
	g_assert_true(sections->len == 1 && !strays->len && split_names(section) &&
		      assign_roles(section));
	const enum role roles[] = { ROLE_CALLER, ROLE_OWN, ROLE_CALLEE, ROLE_CALLEE };
	for (uint32_t i = 0; i < G_N_ELEMENTS(roles); i++)
		g_assert_cmpint(section_row(section, i)->role, ==, roles[i]);
	g_assert_true(section_row(section, 3)->is_self);
}
