#include "sample_profile.h"
#include "unit.h"

#include "../../src/output/common/numbers.h"
#include "output/format.h"

static void assert_percent(double percent, const char *expected)
{
	char text[NUMBER_SIZE];
	size_t size = format_percent(text, percent, false);
	g_assert_cmpmem(text, size, expected, strlen(expected));
}

TEST(output, percentages_have_opreports_seven_characters)
{
	assert_percent(0, "      0");
	assert_percent(100, "100.000");
	assert_percent(6.86, " 6.8600");
	assert_percent(0.00091, "9.1e-04");
}

TEST(output, percentages_round_as_printf_does)
{
	for (int part = 1; part < 32000; part++) {
		char expected[32];
		g_snprintf(expected, sizeof expected, "%7.4f", part / 32000.0 * 100);
		assert_percent(part / 32000.0 * 100, expected);
		g_snprintf(expected, sizeof expected, "%7.1e", part / 32e6);
		assert_percent(part / 32e6, expected);
		g_snprintf(expected, sizeof expected, "%7.1e", part / 32e11);
		assert_percent(part / 32e11, expected);
	}
}

TEST(output, quantities_have_their_units)
{
	static const struct {
		const char *unit;
		double weight, like;
		const char *text;
	} cases[] = {
		{ UNIT_NANOSECONDS, 1.5e9, 1.5e9, "1.50 s" },
		{ UNIT_NANOSECONDS, 12e6, 12e6, "12.0 ms" },
		{ UNIT_NANOSECONDS, 8e8, 1.99e9, "0.80 s" },
		{ UNIT_NANOSECONDS, 999.9e6, 999.9e6, "1.00 s" },
		{ UNIT_NANOSECONDS, 72e11, 72e11, "7200 s" },
		{ UNIT_BYTES, 3355443, 3355443, "3.2 MiB" },
		{ UNIT_BYTES, 17, 17, "17 B" },
		{ NULL, 4.1e9, 4.1e9, "4.1 G" },
		{ NULL, 31.25, 31.25, "31.25" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		char text[NUMBER_SIZE];
		format_quantity(text, &(struct event){ .unit = cases[i].unit }, cases[i].weight,
				cases[i].like);
		g_assert_cmpstr(text, ==, cases[i].text);
	}
}

static void assert_written(const struct format *format, struct query query, const char *expected)
{
	g_autoptr(Profile) profile = profile_new();
	add_letters(profile, RECORD_STACK, "fm", 3);
	add_letters(profile, RECORD_STACK, "m", 1);
	g_assert_true(profile_finish(profile, NULL));
	g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
	query.keys.owner = BY_APPLICATION;
	g_autoptr(View) view = view_new(profile, &query, notices, NULL);
	g_autoptr(Writer) out = writer_new(-1);
	format->write(out, view, &(struct style){ .command = "" });
	put_char(out, 0);
	g_assert_cmpstr(out->data, ==, expected);
}

TEST(output, a_block)
{
#define RULE "-------------------------------------------------------------------------------\n"
	assert_written(&text_format, (struct query){ .view = VIEW_CALLGRAPH, .threshold = 50 },
		       RULE "  3        100.000  m\n"
			    "3        75.0000  f\n"
			    "  3        100.000  f [self]\n" RULE);
}

TEST(output, folded_stacks)
{
	assert_written(&folded_format, (struct query){ .view = VIEW_ROWS, .parts = PART_STACKS },
		       "m 1\nm;f 3\n");
}
