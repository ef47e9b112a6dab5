#include "unit.h"

#include "model/times.h"

#define MS UINT64_C(1000000)

static void check_place(const char *text, uint64_t start, uint64_t end)
{
	struct stamps stamps = { 1000000 * MS, 1010000 * MS };
	struct time_range range;
	g_assert_true(time_range_parse(text, &range));
	struct stretch placed = time_range_place(range, stamps);
	g_assert_cmpuint(placed.start, ==, start);
	g_assert_cmpuint(placed.end, ==, end);
	if (time_range_needs_last(range, stamps.first))
		return;
	stamps.last = stamps.first;
	struct stretch early = time_range_place(range, stamps);
	g_assert_true(early.start == start && early.end == end);
}

TEST(times, ranges_are_placed)
{
	check_place("0.5-2", 500 * MS, 2000 * MS);
	check_place("20-30ms", 20 * MS, 30 * MS);
	check_place("500ms-1", 500 * MS, 1000 * MS);
	check_place("1m-", 60000 * MS, UINT64_MAX);
	check_place("60-61%", 6000 * MS, 6100 * MS);
	check_place("50%-100%", 5000 * MS, UINT64_MAX);
	check_place("2-50%", 200 * MS, 5000 * MS);
	check_place("1006-1006.1", 6000 * MS, 6100 * MS + 1000);
	check_place("-1001", 0, 1000 * MS + 1000);
	check_place("999-1001", 0, 1000 * MS + 1000);
	// These are no stamps: the first has units, the second starts within the recording's
	// length, and the third has no stamp of it.
	check_place("1006s-1007s", 1006000 * MS, 1007000 * MS);
	check_place("5-1006", 5000 * MS, 1006000 * MS);
	check_place("100-", 100000 * MS, UINT64_MAX);
}

TEST(times, bad_ranges_are_refused)
{
	static const char *const texts[] = { "5",     "2-1",    "1s-20ms", "a-b",
					     "1-2x",  "0-101%", "9%-1%",   "nan-1",
					     "0-inf", "0-1e30", "1--2",    "ms-1" };
	struct time_range range;
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		g_assert_false(time_range_parse(texts[i], &range));
	uint64_t duration;
	g_assert_false(parse_duration("0", &duration) || parse_duration("5%", &duration) ||
		       parse_duration("", &duration));
	g_assert_true(parse_duration("0.25", &duration) && duration == 250 * MS);
}

TEST(times, texts_have_the_decimals_of_their_step)
{
	g_autofree char *tenths = stretch_text((struct stretch){ 6000 * MS, 6100 * MS }, 100 * MS);
	g_autofree char *whole = stretch_text((struct stretch){ 0, 20000 * MS }, 20000 * MS);
	g_autofree char *fine = seconds_text(1005 * MS, 5 * MS);
	g_assert_cmpstr(tenths, ==, "6.0-6.1");
	g_assert_cmpstr(whole, ==, "0-20");
	g_assert_cmpstr(fine, ==, "1.005");
}

TEST(times, fine_slices_divide_round_ones)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	for (int i = 0; i < 10000; i++) {
		unsigned most = i % 2 ? SLICES_OF_SCREEN : SLICES_OF_SEARCH;
		uint64_t start = g_rand_int(random);
		uint64_t length =
			1 + ((uint64_t)g_rand_int(random) << g_rand_int_range(random, 0, 30) >> 12);
		struct stretch whole = { start, start + length };
		uint64_t round = round_slice(whole, most);
		uint64_t so_far = (uint64_t)(g_rand_double(random) * (double)length);
		g_assert_cmpuint(count_slices(whole, round), <=, most);
		g_assert_cmpuint(round % fine_slice(so_far, most), ==, 0);
	}
}
