#include "suggestions.h"

#include "../common/labels.h"
#include "base/notices.h"
#include "model/names.h"
#include "symbols/binary.h"

enum { SHORT_SCREEN = 24 }; // lines

// A shell or a wrapper that only starts the program does not count.
static bool has_several_programs(const Profile *profile)
{
	g_autofree double *weights = g_new0(double, profile->images->count + 1);
	double all = 0, most = 0;
	for (context_id id = 0; id < profile->contexts->count; id++) {
		image_id program = profile_context(profile, id)->application;
		if (program == NO_ID || context_side(profile, id) != SIDE_MAIN)
			continue;
		all += profile->totals[id].samples.weight;
		weights[program] += profile->totals[id].samples.weight;
		most = MAX(most, weights[program]);
	}
	return all - most > WORTH_TELLING * all;
}

static bool has_lines(const struct row_names *names)
{
	return names->line.file ||
	       (names->image && names->image->binary && binary_has_dwarf(names->image->binary));
}

// Whether annotate has all of the command's options.
static bool can_annotate(const View *view, const struct style *style)
{
	return !(style->asked & ~OFF_CPU) && !style_option(style, "hide") &&
	       !style_option(style, "weight") && !style_option(style, "no-header") &&
	       !view->scope->profile->pasted;
}

static bool can_browse(const struct style *style)
{
	return !(style->asked & GATE) && !style_option(style, "verbose");
}

// Whether an argument would be taken for anything but a function.
static bool is_ambiguous(const Profile *profile, const char *word)
{
	return glob_names_any_image(word, profile) || strchr("-{}", *word) ||
	       spec_tag_of(word) != TAGS || g_file_test(word, G_FILE_TEST_EXISTS);
}

// The caller frees it.
static char *annotate_words(const Profile *profile, const char *options, const char *function)
{
	g_autoptr(GString) word = g_string_new(function);
	bool needs_option = is_ambiguous(profile, function);
	if (needs_option)
		g_string_replace(word, ",", "\\,", 0);
	g_autofree char *quoted = shell_word(word->str);
	return g_strconcat("annotate ", options, needs_option ? "-i " : "", quoted, NULL);
}

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the tables read best in this order.
struct suggestion {
	bool applies;
	const char *words, *purpose;
	// It follows the user's own arguments, so that it replaces one of its kind. May be NULL.
	const char *tag;
	bool is_whole; // the user's arguments do not belong to it
};

// The purposes stand in a column, and give way on a narrow screen.
static GPtrArray *lines_of(const struct suggestion *all, size_t count, const struct style *style)
{
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
	long column = 0, longest_purpose = 0;
	for (size_t i = 0; i < count; i++)
		longest_purpose =
			MAX(longest_purpose, all[i].applies ? text_width(all[i].purpose) : 0);
	long room = (long)style->width - longest_purpose - (long)strlen("  # ");
	for (size_t i = 0; i < count; i++) {
		if (!all[i].applies)
			continue;
		g_autofree char *tag = all[i].tag ? shell_word(all[i].tag) : NULL;
		char *line = g_strchomp(
			g_strconcat("  opreport-like ", all[i].words, *all[i].words ? " " : "",
				    all[i].is_whole ? "" : style->quoted_command, tag, NULL));
		g_ptr_array_add(lines, line);
		column = text_width(line) < room ? MAX(column, text_width(line)) : column;
	}
	for (size_t i = 0, next = 0; i < count; i++) {
		if (!all[i].applies)
			continue;
		g_autofree char *line = lines->pdata[next];
		int gap = (int)(column - text_width(line));
		lines->pdata[next++] =
			gap < 0 ? g_strdup(line)
				: g_strdup_printf("%s%*s  # %s", line, gap, "", all[i].purpose);
	}
	return lines;
}

GPtrArray *suggestions_for(const View *view, const struct style *style, const Activity *activity,
			   const MyLines *mine, bool shows_mine)
{
	const Profile *profile = view->scope->profile;
	const GArray *shown = table_shown(view->table);
	struct row_names hottest = { 0 };
	if (shown->len)
		hottest = table_names(view->table, g_array_index(shown, row_id, 0));
	const struct my_line *first = mine->lines->len ? (struct my_line *)mine->lines->data : NULL;
	bool has_calls = profile_holds(profile, HOLDS_STACKS | HOLDS_ARCS);
	bool has_addresses =
		profile->holds[SIDE_MAIN] & (HOLDS_SAMPLE_ADDRESSES | HOLDS_SAMPLE_LINES);
	// Where no line is known yet, the hottest may be one of a library that the user's code
	// inlines.
	bool has_option = view->scope->query->my_code;
	bool to_mine = shows_mine || has_option || style->asked & OFF_CPU ||
		       (mine->has_files && first && !first->line.number);
	bool to_hottest = !to_mine && hottest.name && has_lines(&hottest);
	bool by_line = has_addresses && (mine->has_files || to_hottest);
	const char *option = to_mine && !has_option ? "--my-code " : "";

	g_autofree char *function = NULL;
	if (to_hottest)
		function = short_name(hottest.name) ?: g_strdup(hottest.name);
	else if (first && first->line.file)
		function = g_strdup(first->function);
	g_autofree char *annotate = function ? annotate_words(profile, option, function) : NULL;
	g_autofree char *lines = g_strconcat(option, "--by=line", NULL);
	g_autofree char *calls = g_strconcat(by_line ? "" : option, "-c", NULL);
	bool lacks_callers = mine->unreached > 0;
	bool has_waits = profile->holds[SIDE_MAIN] & HOLDS_WAITS && !(style->asked & OFF_CPU);
	const char *lull = activity->is_lull ? activity->spike_tag : NULL;
	bool has_lead = has_waits || activity->mostly_waits || activity->spike_tag;
	// On a short screen the browser takes the place of the last line, which leaves the path its
	// room.
	bool browses = can_browse(style), is_tight = browses && style->height <= SHORT_SCREEN;
	bool lists = !(is_tight && has_lead);
	const struct suggestion all[] = {
		{ has_waits, "--wall", "what it waited for", .tag = lull },
		{ (activity->mostly_waits || lull) && !has_waits, "record --wall COMMAND",
		  "what it waits for", .is_whole = true },
		{ activity->spike_tag && !lull, activity->spike_focus ?: "", "the unusual stretch",
		  .tag = activity->spike_tag },
		{ lacks_callers, "record COMMAND", "whole stacks", .is_whole = true },
		{ has_several_programs(profile), "--by=command", .purpose = "the busy programs" },
		{ by_line, lines, .purpose = to_mine ? "your hot lines" : "the hot lines" },
		{ by_line && annotate && !lacks_callers && can_annotate(view, style), annotate,
		  .purpose = "its source" },
		{ lists && has_calls, calls, .purpose = "callers and callees" },
		{ lists && !has_calls && profile->holds[SIDE_MAIN] & HOLDS_SYMBOLS, "-l",
		  .purpose = "every function" },
		{ browses, "--browse", .purpose = "all of it, by keys" },
		{ !has_lead && !is_tight, "-o profile.html", .purpose = "a page to explore" },
	};
	return lines_of(all, G_N_ELEMENTS(all), style);
}

GPtrArray *suggestions_for_waits(const View *view, const struct style *style,
				 const Activity *activity, const char *threads_tag)
{
	const struct suggestion all[] = {
		{ activity->spike_tag, activity->spike_focus ?: "", "the unusual stretch",
		  .tag = activity->spike_tag },
		{ profile_holds(view->scope->profile, HOLDS_STACKS), "--tree=top-down",
		  "how it got there", .tag = threads_tag },
		{ true, "--by=time,state", "when it waited", .tag = threads_tag },
		{ can_browse(style), "--browse", .purpose = "all of it, by keys" },
	};
	return lines_of(all, G_N_ELEMENTS(all), style);
}
