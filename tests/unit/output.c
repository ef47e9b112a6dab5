#include "sample_profile.h"
#include "unit.h"

#include "../../src/output/common/json_text.h"
#include "../../src/output/common/numbers.h"
#include "output/format.h"

#include <math.h>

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

TEST(output, fixed_numbers_are_those_of_printf)
{
	g_autoptr(GRand) chance = g_rand_new_with_seed(1);
	const double special[] = { 0, -0.0, 0.5, 2.5, -0.004, 9.99996, 1e9, -3e18, INFINITY };
	for (unsigned i = 0; i < 20000; i++) {
		double number = i < 100 ? special[i % G_N_ELEMENTS(special)]
					: g_rand_int_range(chance, -99999, 99999) /
						  (i % 3 ? pow(10, i % 8) : pow(2, i % 11));
		int decimals = g_rand_int_range(chance, 0, 9);
		char text[NUMBER_SIZE], expected[NUMBER_SIZE];
		g_snprintf(expected, sizeof expected, i % 2 ? "%+.*f" : "%.*f", decimals, number);
		size_t size = format_fixed(text, number, decimals, i % 2);
		g_assert_cmpmem(text, size + 1, expected, strlen(expected) + 1);
	}
}

TEST(output, json_values_have_their_commas_and_escapes)
{
	g_autoptr(Writer) out = writer_new(-1);
	put_char(out, '{');
	json_open(out, "a", '[');
	json_put_text(out, NULL, "plain");
	json_put_text(out, NULL, "\"\\é");
	json_put_text(out, NULL, NULL);
	put_char(out, ']');
	json_put_real(out, "b", 2);
	json_put_real(out, "c", NAN);
	put_char(out, '}');
	assert_span(((struct span){ out->data, out->used }),
		    "{\"a\": [\"plain\", \"\\\"\\\\é\", null], \"b\": 2.0, \"c\": null}");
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
