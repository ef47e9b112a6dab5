#include "sample_profile.h"
#include "unit.h"

#include "../../src/output/text/text.h"

static void assert_percent(double percent, const char *expected)
{
	char text[32];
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
	}
}

static void assert_written(formatter *write, struct query query, const char *expected)
{
	g_autoptr(Profile) profile = profile_new();
	add_letters(profile, RECORD_STACK, "fm", 3);
	add_letters(profile, RECORD_STACK, "m", 1);
	g_assert_true(profile_finish(profile, NULL));
	g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(View) view = view_new(profile, &query, notices, NULL);
	g_autoptr(Writer) out = writer_new(-1);
	write(out, view, &(struct style){ .command = "" });
	put_char(out, 0);
	g_assert_cmpstr(out->data, ==, expected);
}

TEST(output, a_block)
{
#define RULE "-------------------------------------------------------------------------------\n"
	assert_written(write_text, (struct query){ .view = VIEW_CALLGRAPH, .threshold = 50 },
		       RULE "  3        100.000  m\n"
			    "3        75.0000  f\n"
			    "  3        100.000  f [self]\n" RULE);
}

TEST(output, folded_stacks)
{
	assert_written(write_folded, (struct query){ .view = VIEW_SYMBOLS, .needs_paths = true },
		       "m 1\nm;f 3\n");
}
