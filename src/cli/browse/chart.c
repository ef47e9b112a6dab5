#include "chart.h"

#include <math.h>

static const struct timeline_slice *slice_of_chart(const Chart *chart, uint32_t index)
{
	return &g_array_index(chart->timeline->slices, struct timeline_slice, index);
}

bool chart_open(Chart *chart, Answers *answers, const Page *page, unsigned width, GError **error)
{
	const Profile *profile = page->answer->task->profile;
	g_autoptr(Words) words = words_copy(page->words);
	words_set(words, "--by", "time");
	words_drop(words, "--debug-info");
	words_drop(words, "--show-address");
	words_drop(words, "--children");
	if (profile_times(profile, SIDES).end) {
		uint64_t length = profile_round_slice(profile, MAX(width, 2) - 1);
		g_autofree char *slice = seconds_text(length, length);
		words_set(words, "--slice", slice);
	}
	g_autoptr(Words) command = words_command(words, LIST, NULL);
	const Answer *answer = answers_ask(answers, command, error);
	if (!answer)
		return false;
	const Timeline *timeline = answer->task->view->timeline;
	if (timeline->heaviest <= 0)
		return fail(error, "no samples with a time are left");
	*chart = (Chart){ timeline, 0, NO_ID };
	while (slice_of_chart(chart, chart->cursor)->weight < timeline->heaviest)
		chart->cursor++;
	return true;
}

void chart_move(Chart *chart, int64_t slices)
{
	chart->cursor =
		(uint32_t)CLAMP(chart->cursor + slices, 0, chart->timeline->slices->len - 1);
}

static uint32_t other_end(const Chart *chart)
{
	return chart->anchor == NO_ID ? chart->cursor : chart->anchor;
}

char *chart_range(const Chart *chart)
{
	uint32_t first = MIN(chart->cursor, other_end(chart)),
		 last = MAX(chart->cursor, other_end(chart));
	return stretch_text(timeline_stretch(chart->timeline, first, last + 1),
			    chart->timeline->length);
}

void chart_draw(const Chart *chart, Writer *out, unsigned width)
{
	static const char *const heights[] = { "·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	uint32_t count = chart->timeline->slices->len, each = MAX(width / count, 1);
	// The window may have shrunk since the slices were chosen.
	uint32_t first = chart->cursor - chart->cursor % width;
	uint32_t from = MAX(MIN(chart->cursor, other_end(chart)), first);
	uint32_t to = MAX(chart->cursor, other_end(chart)) + 1;
	for (uint32_t column = first * each; column < count * each; column++) {
		double part =
			slice_of_chart(chart, column / each)->weight / chart->timeline->heaviest;
		put_text(
			out,
			heights[part > 0 ? MAX(lround(part * (G_N_ELEMENTS(heights) - 1)), 1) : 0]);
	}
	put_format(out, "\n%*s", (int)((from - first) * each), "");
	put_repeated(out, '^', (size_t)(to - from) * each);
	put_char(out, '\n');
}
