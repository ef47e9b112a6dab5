// The stages of reading the text of `perf report`, one by one.
#include "unit.h"

#include "../../src/import/report/perf/perf.h"

TEST(perf_report, a_header_may_be_cut_by_the_screen)
{
	struct header header = { 0 };
	g_assert_true(parse_titles(span_of("Children Self Comman Shared Obje Symbol"), &header));
	g_assert_cmpuint(header.count, ==, 5);
	g_assert_cmpint(header_find(&header, TITLE_IMAGE), ==, 3);
	g_assert_false(parse_titles(span_of("Overhead is high here"), &(struct header){ 0 }));
}

TEST(perf_report, a_row_has_numbers_and_names_with_blanks)
{
	struct row row;
	int64_t values[2 * MOST_SHARES];
	struct span text =
		span_of("(2) 9,50% 1,25% 12 Web Content a.so (deleted) [.] f<a, b> <-- hot");
	g_assert_cmpint(parse_row(text, &(struct header){ 0 }, &row, values), ==, ROW_WHOLE);
	g_assert_true(row.share_count == 2 && row.number_count == 1);
	g_assert_true(values[1] == PERCENT + PERCENT / 4 && values[2] == 12);
	assert_span(row.command, "Web Content");
	assert_span(row.image, "a.so (deleted)");
	assert_span(row.symbol, "f<a, b>");
}

TEST(perf_report, a_rounded_count_of_samples_is_no_count)
{
	struct banner banner;
	g_assert_true(parse_event_banner(
		span_of("Samples: 2K of event 'cycles:P', Event count (approx.): 77"), &banner));
	g_assert_true(banner.samples == 0 && banner.weight == 77);
	assert_span(banner.event, "cycles:P");
}
