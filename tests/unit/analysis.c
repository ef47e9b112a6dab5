#include "sample_profile.h"
#include "unit.h"

#include "analysis/noise.h"
#include "analysis/view.h"

#include <math.h>

// Each block as "CALLERS<OWN/CHILDREN>CALLEES ", with "~" behind an upper bound.
static void assert_blocks(Profile *profile, double threshold, const char *expected)
{
	struct query query = { .view = VIEW_CALLGRAPH,
			       .parts = PART_CHILDREN,
			       .threshold = threshold };
	g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
	g_assert_true(profile_finish(profile, NULL));
	g_autoptr(View) view = view_new(profile, &query, notices, NULL);
	const Rows *rows = view->table->rows;
	g_autoptr(GString) text = g_string_new(NULL);
	g_auto(CallBlock) block = { 0 };
	for_each_in(const row_id, row, table_shown(view->table)) {
		struct figures figures = table_figures(view->table, *row, 0);
		callgraph_block(view->graph, *row, &block);
		for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
			for_each_in(const struct call_line, line, block.lines[direction])
				g_string_append_printf(text, "%s%d",
						       line->is_self ? "."
								     : row_label(rows, line->row),
						       (int)amounts_at(line->amounts, 0).samples);
			if (direction == CALLERS)
				g_string_append_printf(text, "<%s%d%s>", row_label(rows, *row),
						       (int)figures.children.now.samples,
						       may_be_less(figures.children.now) ? "~"
											 : "");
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

TEST(analysis, a_sum_has_the_bounds_of_its_terms)
{
	static const enum bound cases[][3] = {
		{ EXACT, EXACT, EXACT },       { EXACT, AT_LEAST, AT_LEAST },
		{ AT_MOST, AT_MOST, AT_MOST }, { AT_LEAST, AT_MOST, UNKNOWN },
		{ UNKNOWN, EXACT, UNKNOWN },
	};
	g_autoptr(Sums) sums = sums_new(1, 0);
	for (uint32_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		for (int term = 0; term < 2; term++)
			sums_add_all(sums, i,
				     (struct amounts){ &(struct amount){ 1, 1 }, NULL, 1,
						       cases[i][term], NULL });
	}
	sums_finish(sums, G_N_ELEMENTS(cases));
	for (uint32_t i = 0; i < G_N_ELEMENTS(cases); i++)
		g_assert_cmpint(sums_of(sums, i).bound, ==, cases[i][2]);
}

static struct figures top_row(const Profile *profile, enum grain grain)
{
	struct query query = { .view = VIEW_ROWS, .keys.grain = grain, .parts = PART_CHILDREN };
	g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(View) view = view_new(profile, &query, notices, NULL);
	return table_figures(view->table, g_array_index(table_shown(view->table), row_id, 0), 0);
}

TEST(analysis, unlisted_samples_may_belong_to_any_group_or_caller)
{
	g_autoptr(Profile) profile = profile_new();
	add_letters(profile, RECORD_STACK, "f", 9);
	add_letters(profile, RECORD_STACK, "", 1);
	g_assert_true(profile_finish(profile, NULL));
	g_assert_cmpint(top_row(profile, GRAIN_SYMBOL).self.now.bound, ==, EXACT);
	g_assert_cmpint(top_row(profile, GRAIN_SYMBOL).children.now.bound, ==, AT_LEAST);
	g_assert_cmpint(top_row(profile, GRAIN_IMAGE).self.now.bound, ==, AT_LEAST);
}

TEST(analysis, a_threshold_removes_blocks_and_lines)
{
	g_autoptr(Profile) profile = profile_new();
	add_letters(profile, RECORD_STACK, "fa", 95);
	add_letters(profile, RECORD_STACK, "fb", 5);
	assert_blocks(profile, 10, "a95<f100>.100 ");
}

TEST(analysis, filters_leave_the_profile_as_it_is)
{
	g_autoptr(Profile) profile = profile_new();
	add_letters(profile, RECORD_STACK, "fa", 9);
	add_letters(profile, RECORD_STACK, "gb", 1);
	g_assert_true(profile_finish(profile, NULL));
	g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) focus = g_ptr_array_new();
	g_ptr_array_add(focus, "b");
	struct query query = { .view = VIEW_ROWS, .focus = focus };
	g_autoptr(View) view = view_new(profile, &query, notices, NULL);
	g_assert_cmpint(table_total(view->table, 0).now.samples, ==, 1);
	assert_blocks(profile, 0, "a9<f9>.9 b1<g1>.1 <a9>f9.0 <b1>g1.0 ");
}

TEST(analysis, sparse_sums_equal_dense_ones)
{
	enum { ITEMS = 50, FEW = 3, MANY = 300 };
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	g_autoptr(Sums) dense = sums_new(FEW, 0);
	g_autoptr(Sums) sparse = sums_new(MANY, 0);
	for (int i = 0; i < 100; i++) {
		uint32_t item = (uint32_t)g_rand_int_range(random, 0, ITEMS);
		uint32_t series = (uint32_t)g_rand_int_range(random, 0, FEW);
		sums_add(dense, item, series, (struct amount){ i, 2 * i });
		sums_add(sparse, item, series * (MANY / FEW), (struct amount){ i, 2 * i });
	}
	sums_finish(dense, ITEMS);
	sums_finish(sparse, ITEMS);
	g_assert_nonnull(sums_of(sparse, 0).series);
	g_assert_cmpfloat(sums_total_weight(sparse, ITEMS), ==, 99 * 100);
	for (uint32_t item = 0; item < ITEMS; item++) {
		for (uint32_t series = 0; series < MANY; series++)
			g_assert_cmpint(amounts_at(sums_of(sparse, item), series).samples, ==,
					series % (MANY / FEW) ? 0
							      : amounts_at(sums_of(dense, item),
									   series / (MANY / FEW))
									.samples);
	}
}

// Critical values of the NIST/SEMATECH e-Handbook of Statistical Methods, table 1.3.6.7.2.
TEST(analysis, students_distribution_has_the_published_values)
{
	static const double chances[] = { 0.05, 0.01, 0.002 }; // in both tails
	static const struct {
		unsigned degrees;
		double t[G_N_ELEMENTS(chances)];
	} table[] = {
		{ 1, { 12.706, 63.657, 318.313 } }, { 2, { 4.303, 9.925, 22.327 } },
		{ 3, { 3.182, 5.841, 10.215 } },    { 5, { 2.571, 4.032, 5.893 } },
		{ 8, { 2.306, 3.355, 4.501 } },     { 30, { 2.042, 2.750, 3.385 } },
		{ 100, { 1.984, 2.626, 3.174 } },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
		for (size_t j = 0; j < G_N_ELEMENTS(chances); j++)
			g_assert_cmpfloat_with_epsilon(
				student_tails(table[i].t[j], table[i].degrees), chances[j],
				chances[j] / 400);
	}
}

TEST(analysis, means_are_told_apart_by_their_spread)
{
	struct spread old = { 0 }, new = { 0 };
	for (int i = 1; i <= 5; i++) {
		spread_add(&old, 1e12 + i);
		spread_add(&new, 1e12 + i + 2.306);
	}
	g_assert_cmpfloat_with_epsilon(pooled_deviation(old, new), sqrt(2.5), 1e-3);
	g_assert_cmpfloat_with_epsilon(chance_of_means(old, new), 0.05, 1e-3);
}

TEST(analysis, finer_sampling_of_one_cost_is_no_change)
{
	g_assert_cmpfloat(chance_of_rates(4000, 4, 1000, 1), ==, 1);
	g_assert_cmpfloat(chance_of_rates(4000, 1, 1000, 1), <, 1e-9);
	// 1,089 against 1,000 is 1.96 standard deviations, but for the correction.
	g_assert_cmpfloat_with_epsilon(chance_of_rates(1090.6, 1, 1000, 1), 0.05, 1e-3);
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
			any |= chance_of_shares((double)new[i], SAMPLES, (double)old[i], SAMPLES) <
			       FALSE_MARK_CHANCE / SYMBOLS;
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

TEST(analysis, padding_a_spread_is_adding_zeros)
{
	struct spread padded = { 0 }, added = { 0 };
	for (unsigned i = 0; i < 7; i++) {
		if (i < 3)
			spread_add(&padded, 10.0 * i + 1);
		spread_add(&added, i < 3 ? 10.0 * i + 1 : 0);
	}
	spread_pad(&padded, 7);
	g_assert_cmpfloat_with_epsilon(padded.mean, added.mean, 1e-9);
	g_assert_cmpfloat_with_epsilon(padded.squares, added.squares, 1e-9);
}

// The tables of Student's t have 3.355 for 8 degrees of freedom, and the normal ones 2.576.
TEST(analysis, a_difference_must_stand_out_from_both_kinds_of_noise)
{
	struct difference by_runs = { 1, { 5, 5 }, .deviation = sqrt(2.5) };
	struct difference by_samples = { 1, { 1, 1 }, NAN, { 0.5, 0.5 } };
	struct difference by_both = { 1, { 5, 5 }, sqrt(2.5), { 10, 10 } };
	g_assert_cmpfloat_with_epsilon(least_beyond_noise(by_runs, 0.01), 3.355, 0.001);
	g_assert_cmpfloat_with_epsilon(least_beyond_noise(by_samples, 0.01), 2.576, 0.001);
	g_assert_cmpfloat_with_epsilon(least_beyond_noise(by_both, 0.01), 2 * 2.576, 0.001);
	g_assert_cmpuint(runs_to_decide(by_samples, 0.01), ==, 7);
}

TEST(analysis, a_subtotal_of_many_runs_starts_afresh)
{
	enum { RUNS = 100 };
	uint32_t firsts[SIDES * RUNS];
	for (uint32_t series = 0; series < SIDES * RUNS; series++)
		firsts[series] = series / RUNS * RUNS;
	Classes classes = { .series_count = SIDES * RUNS, .first_of_side = firsts };
	const struct class_side sides[] = { { .runs = RUNS },
					    { .first_series = RUNS, .runs = RUNS } };
	g_auto(Subtotal) sum = { 0 };
	subtotal_start(&sum, &classes);
	subtotal_add(&sum, 3, (struct amount){ 1, 1 });
	g_assert_cmpint(side_amount(&sides[0], subtotal_amounts(&sum)).samples, ==, 1);
	subtotal_start(&sum, &classes);
	subtotal_add(&sum, 199, (struct amount){ 2, 2 });
	subtotal_add(&sum, 128, (struct amount){ 4, 4 });
	struct amounts amounts = subtotal_amounts(&sum);
	g_assert_cmpint(side_amount(&sides[0], amounts).samples, ==, 0);
	g_assert_cmpint(side_amount(&sides[1], amounts).samples, ==, 6);
	g_assert_cmpint(amounts_at(amounts, 128).samples, ==, 4);
	g_assert_cmpint(amounts_at(amounts, 3).samples, ==, 0);
}
