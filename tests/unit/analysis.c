#include "sample_profile.h"
#include "unit.h"

#include "../../src/analysis/parts.h"
#include "analysis/callgraph.h"
#include "analysis/compare.h"

// Each block as "CALLERS<OWN/CHILDREN>CALLEES ", with "~" behind an upper bound.
static void assert_blocks(Profile *profile, double threshold, const char *expected)
{
	struct query query = { .view = VIEW_CALLGRAPH,
			       .needs_children = true,
			       .threshold = threshold };
	g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
	g_assert_true(profile_finish(profile, NULL));
	g_autoptr(Table) table = table_new(profile, &query, notices, NULL);
	g_autoptr(CallGraph) graph = callgraph_new(table, NULL);
	g_autoptr(GString) text = g_string_new(NULL);
	g_auto(CallBlock) block = { 0 };
	for_each_in(const row_id, row, table->shown) {
		callgraph_block(graph, *row, &block);
		for (int side = 0; side < BLOCK_SIDES; side++) {
			for_each_in(const struct call_line, line, block.lines[side])
				g_string_append_printf(
					text, "%s%d",
					line->is_self ? "." : table_symbol(table, line->row)->shown,
					(int)line->amounts->samples);
			if (side == CALLERS)
				g_string_append_printf(
					text, "<%s%d%s>", table_symbol(table, *row)->shown,
					(int)table_children(table, *row)->samples,
					table_row(table, *row)->upper_bound ? "~" : "");
		}
		g_string_append_c(text, ' ');
	}
	g_assert_cmpstr(text->str, ==, expected);
}

TEST(analysis, a_recursive_stack_counts_once)
{
	g_autoptr(Profile) profile = profile_new();
	add_letters(profile, RECORD_STACK, "babam", 5);
	add_letters(profile, RECORD_STACK, "am", 2);
	assert_blocks(profile, 0, "a5<b5>a5.5 b5m7<a7>b5.2 <m7>a7.0 ");
}

TEST(analysis, arcs_in_a_cycle_give_upper_bounds)
{
	g_autoptr(Profile) profile = profile_new();
	add_letters(profile, RECORD_STACK, "a", 6);
	add_letters(profile, RECORD_STACK, "b", 4);
	add_letters(profile, RECORD_ARC, "ab", 9);
	add_letters(profile, RECORD_ARC, "ba", 1);
	assert_blocks(profile, 0, "b9<a7~>.6b1 a1<b10~>a9.4 ");
}

TEST(analysis, a_threshold_removes_blocks_and_lines)
{
	g_autoptr(Profile) profile = profile_new();
	add_letters(profile, RECORD_STACK, "fa", 95);
	add_letters(profile, RECORD_STACK, "fb", 5);
	assert_blocks(profile, 10, "a95<f100>.100 ");
}

TEST(analysis, names_that_last_from_build_to_build)
{
	g_autofree char *old = image_name_of_any_build("/lib/libc-2.5.so");
	g_autofree char *new = image_name_of_any_build("/usr/lib64/libc.so.6");
	g_autofree char *other = image_name_of_any_build("/lib/libm.so.6");
	g_assert_cmpstr(old, ==, new);
	g_assert_cmpstr(old, !=, other);
	assert_span(symbol_name_of_any_build("f.constprop.0.isra.12"), "f");
	assert_span(symbol_name_of_any_build("main.run"), "main.run");
}

enum { SYMBOLS = 1000, SAMPLES = 50000, PAIRS = 200 };

// Samples a long-tailed profile, in which the first symbol has `percent`.
static void draw(GRand *random, int percent, int64_t counts[SYMBOLS])
{
	memset(counts, 0, SYMBOLS * sizeof *counts);
	for (int i = 0; i < SAMPLES; i++) {
		double place = g_rand_double(random);
		bool first = g_rand_int_range(random, 0, 100) < percent;
		counts[first ? 0 : 1 + (int)(place * place * place * (SYMBOLS - 1))]++;
	}
}

// In how many pairs any of the first `looked_at` symbols is marked.
static int marked_pairs(int new_percent, int looked_at)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	int64_t old[SYMBOLS], new[SYMBOLS];
	int marked = 0;
	for (int pair = 0; pair < PAIRS; pair++) {
		draw(random, 10, old);
		draw(random, new_percent, new);
		bool any = false;
		for (int i = 0; i < looked_at; i++)
			any |= beyond_noise(new[i], SAMPLES, old[i], SAMPLES, SYMBOLS);
		marked += any;
	}
	g_test_message("%d of %d pairs marked", marked, PAIRS);
	return marked;
}

TEST(analysis, noise_is_seldom_marked)
{
	g_assert_cmpint(marked_pairs(10, SYMBOLS), <=, PAIRS * 5 / 100);
}

TEST(analysis, a_real_change_is_marked)
{
	g_assert_cmpint(marked_pairs(12, 1), >=, PAIRS * 99 / 100);
}
