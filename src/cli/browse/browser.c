// What each key does. Every step is a new page on a stack, so going back undoes it.
#include "browser.h"

#include "base/notices.h"
#include "chart.h"
#include "choices.h"
#include "model/names.h"
#include "output/wrapping.h"

struct Browser {
	Answers *answers;
	GPtrArray *pages;
	struct style window;
	// What the next key is for.
	enum { BROWSING, SEARCHING, CHOOSING_ROWS, CHOOSING_TIME } mode;
	GString *search;
	Chart chart;
	GString *text; // the help or the notices, which lie over the page; else empty
	Scroll *text_scroll;
	unsigned text_width;
	GError *message; // about the last key
};

static const char help[] = "Up Down j k PgUp PgDn Home End: move\n"
			   "Enter Right: open the block; in source, follow the call\n"
			   "Backspace Left: go back, which undoes any step\n"
			   "/ n N: search; the next and the previous match\n"
			   "a: source at the hottest line; again for assembly\n"
			   "l: the list of rows\n"
			   "t: the top-down tree; Space folds and unfolds\n"
			   "s: sort by self or by total (--children)\n"
			   "b: choose what a row is (--by)\n"
			   "e: the next event (event:)\n"
			   "m: only your own code, or all (--my-code)\n"
			   "i: inlined functions as frames, or not (--inline)\n"
			   "w: count waiting too, or not (--wall)\n"
			   "f F: focus on the function, or its image (--focus)\n"
			   "h H: hide the function, or its image (--hide)\n"
			   "T: choose a thread (tid:)\n"
			   "c: choose a stretch of time on a chart (time:)\n"
			   "+: show what a threshold leaves out (-t 0)\n"
			   "!: read the warnings and notes\n"
			   "q: quit, and print the command for this view\n";

static const struct {
	char key;
	const char *word;
} row_keys[] = { { 's', "symbol" },  { 'l', "line" },    { 'f', "file" },   { 'i', "image" },
		 { 'c', "command" }, { 'p', "process" }, { 't', "thread" }, { 'u', "cpu" },
		 { 'm', "time" },    { 'a', "state" } };

static Page *current(const Browser *browser)
{
	return browser->pages->pdata[browser->pages->len - 1];
}

static Scroll *current_scroll(const Browser *browser)
{
	return browser->text_scroll ?: current(browser)->scroll;
}

// All functions below that take a step return whether they did. If not, *error says why.

static bool go(Browser *browser, const Words *words, enum page_kind kind, struct spot spot,
	       GError **error)
{
	Page *page = page_new(browser->answers, words, kind, spot, &browser->window, error);
	if (page)
		g_ptr_array_add(browser->pages, page);
	return page;
}

// If the other kind fails too, the first error is the one that counts.
static bool go_or_else(Browser *browser, const Words *words, enum page_kind kind,
		       enum page_kind other, struct spot spot, GError **error)
{
	g_autoptr(GError) cause = NULL;
	if (go(browser, words, kind, spot, &cause) || go(browser, words, other, spot, NULL))
		return true;
	g_propagate_error(error, g_steal_pointer(&cause));
	return false;
}

// The same page with other words, or the list if they leave nothing of its row.
static bool change(Browser *browser, const Words *words, GError **error)
{
	const Page *page = current(browser);
	if (page->subject.row != NO_ID)
		return go_or_else(browser, words, page->kind, LIST, page->subject, error);
	// A list starts again with what now comes first.
	return go(browser, words, page->kind, page->kind == TREE ? page_selected(page) : NO_SPOT,
		  error);
}

// An input of sums is filtered by choosing rows, which only the list shows.
static bool filter(Browser *browser, const Words *words, GError **error)
{
	return words_value(words, "--focus") || words_value(words, "--hide")
		       ? change(browser, words, error)
		       : go(browser, words, LIST, NO_SPOT, error);
}

static bool toggle(Browser *browser, Words *words, const char *option, GError **error)
{
	if (words_value(words, option))
		words_drop(words, option);
	else
		words_add(words, option, "");
	return change(browser, words, error);
}

static bool list_by(Browser *browser, Words *words, const char *key, GError **error)
{
	words_drop(words, "--by");
	words_drop(words, "--slice");
	if (strcmp(key, "symbol") != 0)
		words_add(words, "--by", key);
	return go(browser, words, LIST, NO_SPOT, error);
}

static bool enter(Browser *browser, Words *words, GError **error)
{
	const Page *page = current(browser);
	struct spot spot = page_selected(page);
	struct spot callee = page->kind >= SOURCE ? page_callee(page) : NO_SPOT;
	if (callee.row != NO_ID && callee.row == page->subject.row)
		return fail(error, "that line calls this very function");
	if (callee.row != NO_ID)
		return go(browser, words, page->kind, callee, NULL) ||
		       go_or_else(browser, words, ASSEMBLY, BLOCK, callee, error);
	if (spot.row != NO_ID && spot.table->rows->keys.grain == GRAIN_NONE)
		return choose_owner(words, spot, error) && go(browser, words, LIST, NO_SPOT, error);
	if (page->kind == BLOCK && spot.row == page->subject.row)
		return fail(error, "this is its block; callers are above, callees below, and a "
				   "shows its source");
	return go(browser, words, BLOCK, spot, error);
}

static bool go_back(Browser *browser, GError **error)
{
	if (browser->pages->len == 1)
		return fail(error, "this is the first view; q quits");
	g_ptr_array_remove_index(browser->pages, browser->pages->len - 1);
	return true;
}

static bool find(Browser *browser, int direction, GError **error)
{
	if (!browser->search->len)
		return fail(error, "/ starts a search");
	const Page *page = current(browser);
	bool lacks_callers = !browser->text_scroll && page->kind == LIST &&
			     !words_value(page->words, "--children");
	return scroll_find(current_scroll(browser), browser->search->str, direction) ||
	       fail(error, "nothing here matches \"%s\"%s", browser->search->str,
		    lacks_callers ? "; s also lists functions without samples of their own" : "");
}

static bool show_notices(Browser *browser, GError **error)
{
	const GPtrArray *notices = browser_notices(browser);
	for_each_pointer(const char, notice, notices)
		g_string_append_printf(browser->text, "%s\n\n", notice);
	return notices->len || fail(error, "there are no warnings or notes");
}

static bool take_step(Browser *browser, int key, Words *words, GError **error)
{
	const Page *page = current(browser);
	struct spot spot = page_selected(page);
	switch (key) {
	case ENTER:
	case RIGHT:
		return enter(browser, words, error);
	case BACKSPACE:
	case LEFT:
	case ESCAPE:
		return go_back(browser, error);
	case 'a':
		if (page->kind >= SOURCE)
			return go(browser, words, page->kind == SOURCE ? ASSEMBLY : SOURCE, spot,
				  error);
		return go_or_else(browser, words, SOURCE, ASSEMBLY, spot, error);
	case 'l':
		return page->kind == LIST ? fail(error, "this is the list")
					  : go(browser, words, LIST, spot, error);
	case 't':
		return page->kind == TREE ? fail(error, "this is the tree; l gives the list")
					  : go(browser, words, TREE, spot, error);
	case ' ':
		return scroll_fold(page->scroll) ||
		       fail(error, page->kind == TREE ? "nothing lies below that line"
						      : "Space folds the tree, which t gives");
	case 's':
		if (page->kind == TREE)
			return fail(error, "the tree always goes by totals; l gives the list");
		return toggle(browser, words, "--children", error);
	case 'm':
		return toggle(browser, words, "--my-code", error);
	case 'i':
		if (page->answer->task->profile->pasted && !words_value(words, "--inline"))
			return fail(error, "a pasted report does not tell what was inlined where");
		return toggle(browser, words, "--inline", error);
	case 'w':
		words_drop(words, "--off-cpu");
		if (words_value(words, "--wall") &&
		    strstr(words_value(words, "--by") ?: "", "state"))
			words_drop(words, "--by");
		return toggle(browser, words, "--wall", error);
	case 'e':
		return choose_next_event(words, browser->answers, error) &&
		       change(browser, words, error);
	case 'f':
	case 'F':
		return choose_focus(words, spot, key == 'F', error) &&
		       filter(browser, words, error);
	case 'h':
	case 'H':
		return choose_hidden(words, spot, key == 'H', error) &&
		       filter(browser, words, error);
	case '+':
		words_set(words, "--threshold", "0");
		return change(browser, words, error);
	case 'T':
		words_drop(words, "tid:");
		return list_by(browser, words, "thread", error);
	case 'b':
		return (browser->mode = CHOOSING_ROWS);
	case 'c':
		return chart_open(&browser->chart, browser->answers, page, browser->window.width,
				  error) &&
		       (browser->mode = CHOOSING_TIME);
	case '?':
		return g_string_append(browser->text, help);
	case '!':
		return show_notices(browser, error);
	default:
		return fail(error, "that key does nothing; ? lists those that do");
	}
}

// How far a key moves the cursor; 0 if it does not.
static int64_t distance_of(int key)
{
	return key == UP || key == 'k'     ? -1
	       : key == DOWN || key == 'j' ? 1
	       : key == HOME || key == 'g' ? -(int64_t)NO_ID
	       : key == END || key == 'G'  ? (int64_t)NO_ID
					   : 0;
}

static void press_in_page(Browser *browser, int key, Words *words, GError **error)
{
	if (distance_of(key)) {
		scroll_move(current_scroll(browser), distance_of(key));
	} else if (key == PAGE_UP || key == PAGE_DOWN) {
		scroll_turn(current_scroll(browser), key == PAGE_UP ? -1 : 1);
	} else if (key == '/') {
		g_string_truncate(browser->search, 0);
		browser->mode = SEARCHING;
	} else if (key == 'n' || key == 'N') {
		find(browser, key == 'n' ? 1 : -1, error);
	} else {
		// A key that the help lists works from there too.
		bool only_closes = browser->text->len && (key < 0 || strchr("\n\033\177 ?", key));
		g_string_truncate(browser->text, 0);
		g_clear_pointer(&browser->text_scroll, scroll_free);
		if (!only_closes)
			take_step(browser, key, words, error);
	}
}

static void press_in_search(Browser *browser, int key, GError **error)
{
	GString *search = browser->search;
	if (key == BACKSPACE && search->len)
		g_string_truncate(search, (size_t)(g_utf8_prev_char(search->str + search->len) -
						   search->str));
	else if (key > 0 && g_unichar_isprint((gunichar)key))
		g_string_append_unichar(search, (gunichar)key);
	else
		browser->mode = BROWSING;
	if (key == ENTER)
		find(browser, 0, error);
}

static void press_in_menu(Browser *browser, int key, Words *words, GError **error)
{
	browser->mode = BROWSING;
	for (size_t i = 0; i < G_N_ELEMENTS(row_keys); i++) {
		if (key == row_keys[i].key)
			list_by(browser, words, row_keys[i].word, error);
	}
}

static void press_in_chart(Browser *browser, int key, Words *words, GError **error)
{
	enum { LEAP = 10 };
	Chart *chart = &browser->chart;
	int64_t distance = key == LEFT        ? -1
			   : key == RIGHT     ? 1
			   : key == PAGE_UP   ? -LEAP
			   : key == PAGE_DOWN ? LEAP
					      : distance_of(key);
	if (distance) {
		chart_move(chart, distance);
	} else if (key == ' ') {
		chart->anchor = chart->anchor == NO_ID ? chart->cursor : NO_ID;
	} else {
		g_autofree char *range = chart_range(chart);
		browser->mode = BROWSING;
		words_set(words, "time:", range);
		if (key == ENTER)
			change(browser, words, error);
	}
}

bool browser_press(Browser *browser, int key)
{
	if (key == 'q' && browser->mode != SEARCHING)
		return false;
	g_clear_error(&browser->message);
	g_autoptr(Words) words = words_copy(current(browser)->words);
	if (browser->mode == SEARCHING)
		press_in_search(browser, key, &browser->message);
	else if (browser->mode == CHOOSING_ROWS)
		press_in_menu(browser, key, words, &browser->message);
	else if (browser->mode == CHOOSING_TIME)
		press_in_chart(browser, key, words, &browser->message);
	else
		press_in_page(browser, key, words, &browser->message);
	if (browser->mode != CHOOSING_TIME)
		answers_keep(browser->answers, current(browser)->answers);
	return true;
}

Browser *browser_new(const Words *given, bool as_tree, BinaryCache *binaries,
		     void (*tell_reading)(void), GError **error)
{
	g_autoptr(Words) words = words_copy(given);
	g_autoptr(Browser) browser = g_new(Browser, 1);
	*browser = (Browser){ answers_new(binaries),
			      g_ptr_array_new_with_free_func((GDestroyNotify)page_free),
			      { .width = 80 },
			      .search = g_string_new(NULL),
			      .text = g_string_new(NULL) };
	g_autoptr(GError) cause = NULL;
	// A pasted summary has nothing but images.
	if (!go(browser, words, LIST, NO_SPOT, &cause) &&
	    (words_value(words, "--by") || !list_by(browser, words, "image", NULL))) {
		g_propagate_error(error, g_steal_pointer(&cause));
		return NULL;
	}
	if (as_tree && !go(browser, words, TREE, NO_SPOT, error))
		return NULL;
	answers_wait(browser->answers);
	answers_announce_reading(browser->answers, tell_reading);
	return g_steal_pointer(&browser);
}

void browser_free(Browser *browser)
{
	g_ptr_array_unref(browser->pages);
	answers_free(browser->answers);
	g_string_free(browser->search, true);
	g_string_free(browser->text, true);
	g_clear_pointer(&browser->text_scroll, scroll_free);
	g_clear_error(&browser->message);
	g_free(browser);
}

char *browser_command(const Browser *browser)
{
	return page_command(current(browser));
}

const GPtrArray *browser_notices(const Browser *browser)
{
	return current(browser)->answer->task->notices;
}

// Where the cursor is, how many notices there are, and the words in force. Those lose their start,
// as the latest stand last.
static void put_status(const Browser *browser, Writer *out, unsigned width)
{
	static const char *const titles[] = { "rows", "block", "tree", "source", "assembly" };
	const Page *page = current(browser);
	const Scroll *scroll = current_scroll(browser);
	unsigned warnings = 0, count = browser_notices(browser)->len;
	for_each_pointer(const char, notice, browser_notices(browser))
		warnings += g_str_has_prefix(notice, WARNING);
	g_autoptr(GString) line = g_string_new(browser->text_scroll ? "text" : titles[page->kind]);
	g_string_append_printf(line, " %u/%u  ",
			       MIN(scroll_cursor(scroll) + 1, scroll_count(scroll)),
			       scroll_count(scroll));
	if (count)
		g_string_append_printf(line, "! %u %s%s  ", warnings ?: count,
				       warnings ? "warning" : "note",
				       (warnings ?: count) > 1 ? "s" : "");
	const char *words = page->answer->in_force;
	long excess = (long)line->len + text_width(words) - width;
	g_string_append_printf(line, "%s%s", excess > 0 ? ELLIPSIS : "",
			       excess > 0 ? past_columns(words, excess + 1) : words);
	put_format(out, "\033[7m%s%*s\n", line->str, (int)MAX(-excess, 0), "");
}

// Messages are those of the command line, some of whose advice has a key here, or has been tried.
static void assign_message(GString *text, const char *message)
{
	g_string_assign(text, message);
	g_string_replace(text, "add --wall or --off-cpu", "press w first", 0);
	g_string_replace(text, ", or use --assembly", "", 0);
}

// The last lines: a message, a question, or the keys that matter most here.
static void put_prompt(const Browser *browser, Writer *out, unsigned width)
{
	static const char *const hints[] = {
		[LIST] = "Enter callers and callees  a source  t tree  s sort  / search",
		[BLOCK] = "Enter follow  Backspace back  a source  t tree  f focus  h hide",
		[TREE] = "Space fold  Enter block  Backspace back  a source  l list",
		[SOURCE] = "Enter follow a call  a assembly  Backspace back  + all",
		[ASSEMBLY] = "Enter follow a call  a source  Backspace back",
	};
	g_autoptr(GString) text = g_string_new(NULL);
	const Page *page = current(browser);
	if (browser->message) {
		assign_message(text, browser->message->message);
	} else if (browser->mode == SEARCHING) {
		g_string_printf(text, "/%s", browser->search->str);
	} else if (browser->mode == CHOOSING_ROWS) {
		g_string_assign(text, "A row is:");
		for (size_t i = 0; i < G_N_ELEMENTS(row_keys); i++)
			g_string_append_printf(text, "  %c=%s", row_keys[i].key, row_keys[i].word);
	} else if (browser->mode == CHOOSING_TIME) {
		chart_draw(&browser->chart, out, width);
		g_autofree char *range = chart_range(&browser->chart);
		g_string_printf(
			text, "time:%s  Left Right move  Space mark an end  Enter keep  Esc cancel",
			range);
	} else {
		bool is_owner = page->answer->task->query.keys.grain == GRAIN_NONE;
		const Task *task = page->answer->task;
		bool hides_waits = task->profile->holds[SIDE_MAIN] & HOLDS_WAITS &&
				   !task->import.wall && !task->import.off_cpu;
		put_format(out, "? keys  q quit  %s%s\n", hides_waits ? "w waits  " : "",
			   browser->text->len ? "Backspace back"
			   : is_owner         ? "Enter its functions  Backspace back"
					      : hints[page->kind]);
		return;
	}
	g_autofree char *printable = span_escape_unprintable(span_of(text->str));
	put_wrapped(out, printable ?: text->str, width);
}

static void wrap_text(Browser *browser, unsigned width)
{
	g_autoptr(Writer) wrapped = writer_new(-1);
	g_auto(GStrv) lines = g_strsplit(g_strchomp(browser->text->str), "\n", 0);
	for (char **line = lines; *line; line++)
		put_wrapped(wrapped, *line, width);
	g_clear_pointer(&browser->text_scroll, scroll_free);
	browser->text_scroll = scroll_of_text((struct span){ wrapped->data, wrapped->used }, 0);
	browser->text_width = width;
}

// Writes the first so many lines of a text, and empty ones if it has fewer.
static void put_lines(Writer *out, const Writer *text, unsigned count)
{
	struct span rest = { text->data, text->used }, line;
	while (count--) {
		if (span_take_line(&rest, &line))
			put_bytes(out, line.at, line.size);
		put_char(out, '\n');
	}
}

uint32_t browser_draw(Browser *browser, Writer *out, unsigned width, unsigned height, bool colour)
{
	if (browser->text->len && (!browser->text_scroll || browser->text_width != width))
		wrap_text(browser, width);
	g_autoptr(Writer) body = writer_new(-1), prompt = writer_new(-1);
	put_prompt(browser, prompt, width);
	unsigned of_prompt = 0, of_status = height > 2;
	for (size_t i = 0; i < prompt->used; i++)
		of_prompt += prompt->data[i] == '\n';
	of_prompt = MIN(of_prompt, height > 3 ? height - 2 : height / 2);
	browser->window = (struct style){ .colour = colour,
					  .width = width,
					  .height = height - of_prompt - of_status };
	uint32_t selected = browser->text_scroll
				    ? scroll_draw(browser->text_scroll, body, &browser->window)
				    : page_draw(current(browser), body, &browser->window);
	put_lines(out, body, browser->window.height);
	if (of_status)
		put_status(browser, out, width);
	put_lines(out, prompt, of_prompt);
	return selected;
}
