#include "page.h"

#include "../report/one_row.h"
#include "model/names.h"

// A whole tree has up to a node for each frame of each stack, so a large one is pruned.
enum { MOST_STACKS_OF_WHOLE_TREE = 10000 };
#define THRESHOLD_OF_LARGE_TREE "0.01"
// In a function with less of its own, the hottest line is a call.
#define OWN_PART_THAT_MATTERS 0.1

char *name_of_function(struct spot spot)
{
	const Profile *profile = spot.table->scope->profile;
	const char *whole = table_names(spot.table, spot.row).symbol->shown;
	g_autofree char *brief = short_name(whole);
	for (symbol_id id = 0; brief && id < profile->symbols->count; id++) {
		const char *shown = profile_symbol(profile, id)->shown;
		if (!strstr(shown, strrchr(brief, ':') ?: ""))
			continue;
		g_autofree char *other = short_name(shown);
		if (!strcmp(other ?: shown, brief) && strcmp(shown, whole) != 0)
			return g_strdup(whole);
	}
	return g_strdup(brief ?: whole);
}

static bool is_same_image(const struct image *a, const struct image *b)
{
	return a && b ? !strcmp(a->path, b->path) : a == b;
}

static bool is_same_owner(const struct owner *a, const struct owner *b)
{
	g_autofree char *one = a ? owner_label(a) : NULL, *other = b ? owner_label(b) : NULL;
	return !g_strcmp0(one, other);
}

// Tables may be of different readings and have different keys, so rows are compared by their names.
// NO_ID if none has the same function, or for other rows the same label.
static row_id find_like(const Table *table, struct spot spot)
{
	if (spot.row == NO_ID || spot.table == table)
		return spot.row;
	struct row_names wanted = table_names(spot.table, spot.row);
	const char *label = row_label(spot.table->rows, spot.row);
	row_id best = NO_ID;
	unsigned most = 0;
	for_each_in(const row_id, row, table->ordering->all) {
		struct row_names names = table_names(table, *row);
		bool by_symbol = wanted.symbol && names.symbol;
		if (strcmp(by_symbol ? wanted.symbol->shown : label,
			   by_symbol ? names.symbol->shown : row_label(table->rows, *row)) != 0)
			continue;
		// What counts most comes first.
		const bool shared[] = { is_same_image(wanted.image, names.image),
					!by_symbol ||
						(wanted.symbol->address == names.symbol->address &&
						 wanted.symbol->copy == names.symbol->copy),
					!strcmp(label, row_label(table->rows, *row)),
					is_same_image(wanted.application, names.application),
					is_same_owner(wanted.owner, names.owner) };
		unsigned likeness = 1;
		for (size_t i = 0; i < G_N_ELEMENTS(shared); i++)
			likeness = 2 * likeness + shared[i];
		best = likeness > most ? *row : best;
		most = MAX(most, likeness);
		if (most + 1 == 2U << G_N_ELEMENTS(shared))
			break;
	}
	return best;
}

static uint32_t count_titles(const Page *page)
{
	return g_array_index(page->text.marks, struct listing_mark, 0).line;
}

static const struct listing_mark *selected_mark(const Page *page)
{
	uint32_t line = count_titles(page) + scroll_cursor(page->scroll);
	const struct listing_mark *last = (const struct listing_mark *)page->text.marks->data;
	for_each_in(const struct listing_mark, mark, page->text.marks)
		last = mark->line <= line ? mark : last;
	return last;
}

static void clear_listing(Page *page)
{
	g_clear_pointer(&page->scroll, scroll_free);
	g_clear_pointer(&page->text.out, writer_free);
	g_clear_pointer(&page->text.marks, g_array_unref);
	g_clear_pointer(&page->text.sites, g_array_unref);
}

// Lays the listing out for a width.
static bool write_listing(Page *page, const struct style *window, GError **error)
{
	Task *task = page->answer->task;
	struct annotation_style *style = &page->answer->listing.style;
	page->width = style->width = window->width;
	style->colour = window->colour;
	struct listing_text text = { writer_new(-1), .marks = array_of(struct listing_mark),
				     .sites = array_of(struct listing_site) };
	clear_listing(page);
	page->text = text;
	if (page->kind == ASSEMBLY) {
		page->assembly = page->assembly
					 ?: assembly_listing_new(task->view->table, style,
								 task->notices, error);
		if (!page->assembly)
			return false;
		assembly_listing_show(&page->text, page->assembly);
	} else if (!show_hot_source(&page->text, task->view->table, style, task->notices, error)) {
		return false;
	}
	if (!text.marks->len)
		return fail(error, "that function has no samples in code that can be shown");
	page->scroll =
		scroll_of_text((struct span){ text.out->data, text.out->used }, count_titles(page));
	return true;
}

static void select_mark(Page *page, const struct listing_mark *mark)
{
	scroll_select(page->scroll, mark->line - count_titles(page));
}

// Goes to the line that the row stood for, or else to the hottest. That is the one with most of its
// own if the row was in a list by those. False if the function has no line to show.
static bool select_first_line(Page *page, struct spot from)
{
	bool is_line = from.table->rows->keys.grain == GRAIN_LINE;
	uint64_t number = is_line ? table_names(from.table, from.row).line.number : 0;
	struct figures figures = table_figures(page->subject.table, page->subject.row, 0);
	const struct query *query = from.table->scope->query;
	bool by_own =
		query->view == VIEW_ROWS && !query->children &&
		figures.self.now.weight >= OWN_PART_THAT_MATTERS * figures.children.now.weight;
	const struct listing_mark *best = NULL;
	double most = -1;
	for_each_in(const struct listing_mark, mark, page->text.marks) {
		double heat = (number && mark->number == number) + (by_own ? mark->own : 0) +
			      (mark->is_hottest ? DBL_EPSILON : 0);
		if (mark->row == page->subject.row && mark->code != NO_ID && heat > most) {
			best = mark;
			most = heat;
		}
	}
	if (best)
		select_mark(page, best);
	return best;
}

static Answer *ask(Answers *answers, const Words *words, enum page_kind kind, const char *subject,
		   GError **error)
{
	g_autoptr(Words) command = words_command(words, kind, subject);
	return answers_ask(answers, command, error);
}

static Answer *ask_for_listing(Answers *answers, const Page *page, struct spot spot, GError **error)
{
	if (!table_names(spot.table, spot.row).symbol)
		return fail_null(error, "only a function has source; b chooses what a row is");
	g_autoptr(Words) words = words_copy(page->words);
	// Calls are then among the lines, and can be followed.
	if (spot.table->scope->profile->holds[SIDE_MAIN] & (HOLDS_STACKS | HOLDS_ARCS))
		words_set(words, "--children", "");
	g_autofree char *name = name_of_function(spot), *item = list_item(name);
	return ask(answers, words, page->kind, item, error);
}

static Answer *ask_for_page(Answers *answers, const Page *page, struct spot spot, GError **error)
{
	if (page->kind >= SOURCE)
		return ask_for_listing(answers, page, spot, error);
	// With the call graph at hand a block opens at once, and its reading will do for this page
	// too. Other rows than functions may need far more for it than for their list.
	g_autoptr(Words) calls = words_command(page->words, BLOCK, NULL),
			 words = words_copy(page->words);
	bool wants_calls =
		page->kind == TREE || (page->kind == LIST && !words_value(words, "--by"));
	const Profile *profile = wants_calls ? answers_read(answers, calls) : NULL;
	if (profile && page->kind == TREE && !words_value(words, "--threshold")) {
		bool is_large = profile->records->count > MOST_STACKS_OF_WHOLE_TREE;
		words_add(words, "--threshold", is_large ? THRESHOLD_OF_LARGE_TREE : "0");
	}
	Answer *answer = ask(answers, words, page->kind, NULL, error);
	if (answer && profile)
		answers_prepare(answers, calls);
	return answer;
}

static bool open_page(Page *page, Answers *answers, struct spot spot, const struct style *window,
		      GError **error)
{
	bool has_subject = page->kind != LIST && page->kind != TREE;
	if (has_subject && spot.row == NO_ID)
		return fail(error, "no row is selected");
	if (!(page->answer = ask_for_page(answers, page, spot, error)))
		return false;
	page->answers = answers_count(answers);
	const View *view = page->answer->task->view;
	row_id row = find_like(view->table, spot);
	if (!has_subject) {
		page->scroll = scroll_of_view(view);
		if (row != NO_ID)
			scroll_select_row(page->scroll, row);
		return true;
	}
	page->subject = (struct spot){ view->table, row };
	if (row == NO_ID)
		return fail(error, "no samples of that row are left");
	if (page->kind == BLOCK)
		return (page->scroll = scroll_of_block(view, row));
	return write_listing(page, window, error) &&
	       (select_first_line(page, spot) ||
		fail(error, "the %s of that function is not known",
		     page->kind == SOURCE ? "source" : "machine code"));
}

Page *page_new(Answers *answers, const Words *words, enum page_kind kind, struct spot spot,
	       const struct style *window, GError **error)
{
	Page *page = g_new(Page, 1);
	*page = (Page){ words_copy(words), kind, .subject = NO_SPOT };
	if (!open_page(page, answers, spot, window, error))
		g_clear_pointer(&page, page_free);
	return page;
}

void page_free(Page *page)
{
	clear_listing(page);
	g_clear_pointer(&page->assembly, assembly_listing_free);
	g_ptr_array_unref(page->words);
	g_free(page);
}

struct spot page_selected(const Page *page)
{
	return (struct spot){ page->answer->task->view->table, page->kind >= SOURCE
								       ? selected_mark(page)->row
								       : scroll_row(page->scroll) };
}

struct spot page_callee(const Page *page)
{
	const Table *table = page->subject.table;
	return (struct spot){ table, listing_callee(&page->text, table, selected_mark(page)) };
}

// The cursor stays on its code, even if the source file has changed meanwhile.
static void write_listing_again(Page *page, const struct style *window)
{
	const struct listing_mark *selected = selected_mark(page);
	bucket_id code = selected->code;
	ptrdiff_t index = selected - (const struct listing_mark *)page->text.marks->data;
	write_listing(page, window, NULL); // What it could fail for is in the profile.
	selected = &g_array_index(page->text.marks, struct listing_mark,
				  MIN((unsigned)index, page->text.marks->len - 1));
	for_each_in(const struct listing_mark, mark, page->text.marks) {
		if (code != NO_ID && mark->code == code)
			selected = mark;
	}
	select_mark(page, selected);
}

uint32_t page_draw(Page *page, Writer *out, const struct style *window)
{
	if (page->kind >= SOURCE && page->width != window->width)
		write_listing_again(page, window);
	struct style style = page->answer->report.style;
	style.width = window->width;
	style.height = window->height;
	style.colour = window->colour;
	return scroll_draw(page->scroll, out, &style);
}

char *page_command(const Page *page)
{
	if (page->kind != BLOCK)
		return g_strconcat("opreport-like ", page->answer->command, NULL);
	g_autofree char *name = name_of_one_row(page->subject.table, page->subject.row);
	g_autoptr(Words) command = words_command(page->words, BLOCK, name);
	g_autofree char *text = words_text(command);
	return g_strconcat("opreport-like ", text, NULL);
}
