// The lines above a table: its event, its total and its titles.
#include "perf.h"

static const struct {
	const char *words;
	enum title title;
	const char *refusal;
} known_titles[] = {
	{ "Overhead", TITLE_SELF, NULL },
	{ "Self", TITLE_SELF, NULL },
	{ "Children", TITLE_CHILDREN, NULL },
	{ "Latency", TITLE_OTHER_SHARE, NULL },
	{ "sys", TITLE_OTHER_SHARE, NULL },
	{ "usr", TITLE_OTHER_SHARE, NULL },
	{ "guest sys", TITLE_OTHER_SHARE, NULL },
	{ "guest usr", TITLE_OTHER_SHARE, NULL },
	{ "Samples", TITLE_SAMPLES, NULL },
	{ "Period", TITLE_PERIOD, NULL },
	{ "Command: Pid", TITLE_THREAD, NULL },
	{ "Pid:Command", TITLE_THREAD, NULL },
	{ "Tgid:Command", TITLE_PROCESS, NULL },
	{ "CPU", TITLE_CPU, NULL },
	{ "Object", TITLE_IMAGE, NULL },
	{ "Symbol size", TITLE_OTHER, NULL },
	{ "Symbol", TITLE_SYMBOL, NULL },
	{ "Source:Line", TITLE_OTHER, NULL },
	{ "Source File", TITLE_OTHER, NULL },
	{ "IPC [IPC Coverage]", TITLE_OTHER, NULL },
	{ "Baseline", TITLE_SELF, NULL },
	{ "Delta Abs", TITLE_CHANGE, NULL },
	{ "Delta", TITLE_CHANGE, NULL },
	{ "[Program Block Range]", TITLE_OTHER, PERF_DIFF_REFUSAL },
	{ "Ratio", TITLE_OTHER, PERF_DIFF_REFUSAL },
	{ "Weighted diff", TITLE_OTHER, PERF_DIFF_REFUSAL },
	{ "Source Symbol", TITLE_OTHER, BRANCHES_REFUSAL },
	{ "Source Sym", TITLE_OTHER, BRANCHES_REFUSAL },
	{ "Source Shared Object", TITLE_OTHER, BRANCHES_REFUSAL },
	{ "Target Symbol", TITLE_OTHER, BRANCHES_REFUSAL },
	{ "Target Sym", TITLE_OTHER, BRANCHES_REFUSAL },
	{ "Target Shared Object", TITLE_OTHER, BRANCHES_REFUSAL },
	{ "From Source:Line", TITLE_OTHER, BRANCHES_REFUSAL },
	{ "From Line", TITLE_OTHER, BRANCHES_REFUSAL },
	{ "FromSrcLine", TITLE_OTHER, BRANCHES_REFUSAL },
	{ "/", TITLE_OTHER, HIERARCHY_REFUSAL },
};

// The screen cuts a title to the width of its column.
static bool take_cut_word(struct span *text, const char *whole, size_t shortest)
{
	struct span rest = *text, word = span_take_word(&rest);
	if (word.size < shortest || word.size > strlen(whole) ||
	    memcmp(word.at, whole, word.size) != 0)
		return false;
	*text = rest;
	return true;
}

static bool take_known_title(struct span *text, struct header *header, enum title *title)
{
	for (size_t i = 0; i < G_N_ELEMENTS(known_titles); i++) {
		if (take_words(text, known_titles[i].words)) {
			*title = known_titles[i].title;
			header->refusal = header->refusal ?: known_titles[i].refusal;
			return true;
		}
	}
	*title = TITLE_COMMAND;
	if (take_cut_word(text, "Command", strlen("Com")))
		return true;
	*title = TITLE_IMAGE;
	if (!take_cut_word(text, "Shared", strlen("Sha")))
		return false;
	take_cut_word(text, "Object", 1);
	return true;
}

bool parse_titles(struct span text, struct header *header)
{
	if (!text.size || !g_ascii_isupper(*text.at))
		return false;
	struct header longer = *header;
	unsigned known = 0;
	while ((text = span_trim(text)).size && longer.count < MOST_COLUMNS) {
		enum title *title = &longer.titles[longer.count++];
		if (take_known_title(&text, &longer, title)) {
			known++;
			continue;
		}
		if (header->count || !known)
			return false;
		*title = TITLE_OTHER;
		text = span_between(span_find(text, "  ") ?: span_end(text), span_end(text));
	}
	if (known < (header->count ? 1 : 2) || header_find(&longer, TITLE_SELF) < 0 ||
	    (header->count && longer.titles[header->count] < TITLE_SAMPLES))
		return false;
	*header = longer;
	return true;
}

int header_find(const struct header *header, enum title title)
{
	for (unsigned i = 0; i < header->count; i++) {
		if (header->titles[i] == title)
			return (int)i;
	}
	return -1;
}

bool parse_filter(struct span text, struct filter *filter)
{
	if (span_take(&text, "dso: "))
		filter->image = text;
	else if (!span_starts(text, "comm: ") && !span_starts(text, "symbol: "))
		return false;
	return filter->is_set = true;
}

// The screen ends its first line with ", Thread: NAME(PID)" or ", DSO: NAME" once it is zoomed.
void parse_zoom(struct span text, struct filter *filter)
{
	const char *image = span_find(text, ", DSO: ");
	filter->is_set |= image || span_find(text, ", Thread: ");
	if (!image)
		return;
	text = span_between(image + strlen(", DSO: "), span_end(text));
	filter->image = span_before(text, ", ");
}

bool parse_weight_banner(struct span text, struct banner *banner)
{
	const char *at = span_find(text, "Event count");
	text = span_between(at ?: span_end(text), span_end(text));
	if (!take_words(&text, "Event count (approx.):"))
		return false;
	if (!span_to_number(span_take_word(&text), 10, &banner->weight) ||
	    banner->weight > INT64_MAX / 2)
		banner->weight = 0;
	return true;
}

// PerfTop: 1708 irqs/sec  kernel:63.7%  exact:  0.0% [1000Hz cycles],  (all, 8 CPUs)
static void parse_top_banner(struct span text, struct banner *banner)
{
	const char *open = span_find(text, "["), *close = span_find(text, "],");
	banner->decays = true;
	if (open && close > open) {
		struct span inside = span_between(open, close);
		span_take_word(&inside);
		banner->event = span_trim(inside);
	}
}

// "Samples: 2K of event 'cycles'", on screen with more behind it; or, of old, "Events: 3K cycles".
bool parse_event_banner(struct span text, struct banner *banner)
{
	*banner = (struct banner){ 0 };
	if (take_words(&text, "PerfTop:")) {
		parse_top_banner(text, banner);
		return true;
	}
	if (span_starts(text, "Event '") && span_ends(text, "'") && text.size > strlen("Event '")) {
		banner->event = span_between(text.at + strlen("Event '"),
					     span_end(text) - 1); // perf diff's
		return true;
	}
	bool is_old = take_words(&text, "Events:");
	if (!is_old && !take_words(&text, "Samples:"))
		return false;
	struct span count = span_take_word(&text);
	if (!count.size || !g_ascii_isdigit(*count.at))
		return false;
	if (!span_to_number(count, 10, &banner->samples) || banner->samples > UINT32_MAX)
		banner->samples = 0;
	if (is_old) {
		banner->event = span_take_word(&text);
		return true;
	}
	banner->is_group = take_words(&text, "of events") || span_find(text, " { ");
	const char *open = span_find(text, "'");
	const char *close = open ? span_find(span_between(open + 1, span_end(text)), "'") : NULL;
	if (close)
		banner->event = span_between(open + 1, close);
	banner->decays = span_find(text, " lost: ") != NULL;
	parse_weight_banner(text, banner);
	return true;
}
