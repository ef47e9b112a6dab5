#include "output/scroll.h"

#include "../common/labels.h"
#include "text_parts.h"

#include "model/names.h"

#define UNFOLDED_SHARE 0.1 // a node with this much of all samples starts out unfolded
enum { FOLD_WIDTH = 2 };

// An item is a line, whether it is folded away or not: a row, a node, or a line of a block or text.
struct Scroll {
	const View *view; // NULL for a text
	Section block;    // its `lines` are empty unless it is one
	GPtrArray *texts;
	uint32_t items;
	bool *is_open;   // by node
	GArray *visible; // the items of a tree's lines
	uint32_t cursor, top;
	uint32_t titles, page; // how many lines of each kind the last window had
	bool centers;
	// A view of which only the block's row is shown.
	View narrow_view;
	Table narrow_table;
	Ordering narrow_ordering;
};

static const struct top_down_node *node_at(const Scroll *scroll, uint32_t item)
{
	return &g_array_index(scroll->view->top_down->nodes, struct top_down_node, item);
}

static bool has_branches(const Scroll *scroll, uint32_t item)
{
	return item + 1 < scroll->items &&
	       node_at(scroll, item + 1)->depth > node_at(scroll, item)->depth;
}

// NO_ID for a root.
static uint32_t parent_of(const Scroll *scroll, uint32_t item)
{
	uint32_t depth = node_at(scroll, item)->depth;
	while (depth && node_at(scroll, item)->depth >= depth)
		item--;
	return depth ? item : NO_ID;
}

static struct line line_of(const Scroll *scroll, uint32_t item)
{
	const Table *table = scroll->view->table;
	if (scroll->block.lines->len)
		return g_array_index(scroll->block.lines, struct line, item);
	if (scroll->visible)
		return (struct line){ LINE_NODE, table, node_at(scroll, item)->row, NO_ID,
				      .node = item };
	return (struct line){ LINE_ROW, table, g_array_index(table_shown(table), row_id, item),
			      .site = NO_ID };
}

static uint32_t item_at(const Scroll *scroll, uint32_t line)
{
	return scroll->visible ? g_array_index(scroll->visible, uint32_t, line) : line;
}

// Lists the nodes that no fold hides, and puts the cursor on one of them.
static void list_visible(Scroll *scroll, uint32_t selected)
{
	g_array_set_size(scroll->visible, 0);
	for (uint32_t item = 0, deepest = 0; item < scroll->items; item++) {
		if (node_at(scroll, item)->depth > deepest)
			continue;
		deepest = node_at(scroll, item)->depth + scroll->is_open[item];
		scroll->cursor = item == selected ? scroll->visible->len : scroll->cursor;
		g_array_append_val(scroll->visible, item);
	}
}

static Scroll *scroll_new(const View *view)
{
	Scroll *scroll = g_new0(Scroll, 1);
	scroll->view = view;
	scroll->block = (Section){ array_of(struct line), .row = NO_ID };
	scroll->page = 1;
	return scroll;
}

Scroll *scroll_of_view(const View *view)
{
	Scroll *scroll = scroll_new(view);
	scroll->items = (view->top_down ? view->top_down->nodes : table_shown(view->table))->len;
	if (!view->top_down)
		return scroll;
	scroll->visible = array_of(uint32_t);
	scroll->is_open = g_new(bool, scroll->items + 1);
	for (uint32_t item = 0; item < scroll->items; item++) {
		struct amounts total = sums_of(view->top_down->children, item);
		scroll->is_open[item] = reaches(view->scope, total, table_wholes(view->table), 0,
						100 * UNFOLDED_SHARE);
	}
	list_visible(scroll, 0);
	return scroll;
}

Scroll *scroll_of_block(const View *view, row_id row)
{
	Scroll *scroll = scroll_new(NULL);
	scroll->narrow_ordering = *view->table->ordering;
	scroll->narrow_ordering.shown = g_array_append_val(array_of(row_id), row);
	scroll->narrow_table = *view->table;
	scroll->narrow_table.ordering = &scroll->narrow_ordering;
	scroll->narrow_view = *view;
	scroll->narrow_view.table = &scroll->narrow_table;
	scroll->view = &scroll->narrow_view;
	scroll->items = view_section(scroll->view, 0, &scroll->block)->len;
	while (line_of(scroll, scroll->cursor).kind != LINE_ROW)
		scroll->cursor++;
	scroll->centers = true;
	return scroll;
}

Scroll *scroll_of_text(struct span text, uint32_t titles)
{
	Scroll *scroll = scroll_new(NULL);
	scroll->texts = g_ptr_array_new_with_free_func(g_free);
	for (struct span line; span_take_line(&text, &line);)
		g_ptr_array_add(scroll->texts, span_dup(line));
	scroll->items = scroll->texts->len - titles;
	return scroll;
}

void scroll_free(Scroll *scroll)
{
	section_clear(&scroll->block);
	g_clear_pointer(&scroll->texts, g_ptr_array_unref);
	g_clear_pointer(&scroll->visible, g_array_unref);
	g_clear_pointer(&scroll->narrow_ordering.shown, g_array_unref);
	g_free(scroll->is_open);
	g_free(scroll);
}

static const char *text_of(const Scroll *scroll, uint32_t item)
{
	return scroll->texts->pdata[scroll->texts->len - scroll->items + item];
}

uint32_t scroll_count(const Scroll *scroll)
{
	return scroll->visible ? scroll->visible->len : scroll->items;
}

uint32_t scroll_cursor(const Scroll *scroll)
{
	return scroll->cursor;
}

row_id scroll_row(const Scroll *scroll)
{
	return scroll->view && scroll->items ? line_of(scroll, item_at(scroll, scroll->cursor)).row
					     : NO_ID;
}

static uint32_t within(const Scroll *scroll, int64_t line)
{
	return (uint32_t)MAX(MIN(line, (int64_t)scroll_count(scroll) - 1), 0);
}

void scroll_move(Scroll *scroll, int64_t lines)
{
	scroll->cursor = within(scroll, scroll->cursor + lines);
}

void scroll_turn(Scroll *scroll, int pages)
{
	int64_t lines = pages * (int64_t)scroll->page;
	scroll->top = within(scroll, scroll->top + lines);
	scroll_move(scroll, lines);
}

static void select_item(Scroll *scroll, uint32_t item)
{
	scroll->cursor = item;
	scroll->centers = true;
	if (!scroll->visible)
		return;
	for (uint32_t above = item; (above = parent_of(scroll, above)) != NO_ID;)
		scroll->is_open[above] = true;
	list_visible(scroll, item);
}

void scroll_select(Scroll *scroll, uint32_t line)
{
	if (scroll->items)
		select_item(scroll, item_at(scroll, within(scroll, line)));
}

void scroll_select_row(Scroll *scroll, row_id row)
{
	for (uint32_t item = 0; item < scroll->items; item++) {
		if (line_of(scroll, item).row == row)
			return select_item(scroll, item);
	}
}

bool scroll_fold(Scroll *scroll)
{
	uint32_t item = scroll->items ? item_at(scroll, scroll->cursor) : 0;
	if (!scroll->visible || !has_branches(scroll, item))
		return false;
	scroll->is_open[item] = !scroll->is_open[item];
	list_visible(scroll, item);
	return true;
}

// In lower case, and without blanks and colours. The caller frees it.
static char *comparable(const char *text)
{
	char *kept = g_ascii_strdown(text, -1), *end = kept;
	for (const char *at = kept; *at; at++) {
		if (*at == '\033')
			at = strchr(at, 'm') ?: at;
		else if (*at != ' ')
			*end++ = *at;
	}
	*end = '\0';
	return kept;
}

// What a search looks at: first short names, and only then whole ones, images and owners. The
// caller frees it.
static char *searched_text(const Scroll *scroll, uint32_t item, bool is_whole)
{
	if (!scroll->view)
		return comparable(text_of(scroll, item));
	struct line line = line_of(scroll, item);
	const char *label = row_label(line.table->rows, line.row);
	g_autofree char *brief = is_whole ? NULL : bare_label(line.table, line.row, label);
	if (!is_whole)
		return comparable(brief ?: label);
	const struct image *image = table_names(line.table, line.row).image;
	g_autofree char *owner = owner_suffix(line.table, line.row);
	g_autofree char *all = g_strjoin("\n", label, owner, image ? image->name : "", NULL);
	return comparable(all);
}

static bool has_pieces(const char *text, char **pieces)
{
	for (; *pieces && (text = strstr(text, *pieces)); pieces++)
		text += strlen(*pieces);
	return !*pieces;
}

bool scroll_find(Scroll *scroll, const char *text, int direction)
{
	g_autofree char *wanted = comparable(text);
	g_auto(GStrv) pieces = g_strsplit(wanted, ELLIPSIS, 0);
	int64_t count = scroll->items;
	int64_t start = count && direction ? item_at(scroll, scroll->cursor) + count : -1;
	for (int is_whole = false; is_whole <= true; is_whole++) {
		for (int64_t i = 1; i <= count; i++) {
			uint32_t item = (uint32_t)((start + (direction < 0 ? -i : i)) % count);
			g_autofree char *searched = searched_text(scroll, item, is_whole);
			if (has_pieces(searched, pieces)) {
				select_item(scroll, item);
				return true;
			}
		}
	}
	return false;
}

// Moves a window of so many lines as little as will bring the cursor into it.
static void follow_cursor(Scroll *scroll, uint32_t page)
{
	int64_t cursor = scroll->cursor, top = scroll->top;
	if (scroll->centers && (cursor < top || cursor >= top + page - page / 4))
		top = cursor - page / 2;
	top = MIN(MAX(top, cursor + 1 - page), MIN(cursor, (int64_t)scroll_count(scroll) - page));
	scroll->top = (uint32_t)MAX(top, 0);
}

static uint32_t count_lines(const Writer *text)
{
	uint32_t count = 0;
	for (size_t i = 0; i < text->used; i++)
		count += text->data[i] == '\n';
	return count;
}

// Returns how many of the lines there was room for.
static uint32_t put_some(Writer *out, const Writer *text, uint32_t room, size_t indent)
{
	struct span rest = { text->data, text->used }, line;
	uint32_t count = 0;
	for (; count < room && span_take_line(&rest, &line); count++)
		put_format(out, "%*s%.*s\n", (int)indent, "", SPAN_ARG(line));
	return count;
}

// Writes the titles, which get at most a third of the window, and settles what lies below them.
static void put_titles(Scroll *scroll, Writer *out, const Writer *sentences, const Writer *headings,
		       uint32_t height)
{
	uint32_t room = height / 3, for_headings = MIN(count_lines(headings), room);
	scroll->titles = put_some(out, sentences, room - for_headings, 0);
	scroll->titles += put_some(out, headings, for_headings, scroll->visible ? FOLD_WIDTH : 0);
	scroll->page = height - scroll->titles;
	follow_cursor(scroll, scroll->page);
}

static void draw_text(Scroll *scroll, Writer *out, uint32_t height)
{
	g_autoptr(Writer) sentences = writer_new(-1), headings = writer_new(-1);
	for (uint32_t i = 0, count = scroll->texts->len - scroll->items; i < count; i++)
		put_format(i + 1 < count ? sentences : headings, "%s\n",
			   (char *)scroll->texts->pdata[i]);
	put_titles(scroll, out, sentences, headings, height);
	for (uint32_t i = scroll->top; i < MIN(scroll->top + scroll->page, scroll->items); i++)
		put_format(out, "%s\n", text_of(scroll, i));
}

static void add_lines(const Scroll *scroll, GArray *lines, uint32_t from, uint32_t to)
{
	for (; from < MIN(to, scroll_count(scroll)); from++) {
		struct line line = line_of(scroll, item_at(scroll, from));
		g_array_append_val(lines, line);
	}
}

struct drawing {
	const Scroll *scroll;
	const Screen *screen;
	Writer *out;
	int64_t next; // the place of the next line in the window; it may be outside
};

static void put_line(void *data, Filler *filler, const Section *section, bool ends_section)
{
	(void)section, (void)ends_section;
	struct drawing *drawing = data;
	const Scroll *scroll = drawing->scroll;
	const struct line *line = filler->source.line;
	int64_t place = drawing->next++;
	if (place < 0 || place >= scroll->page)
		return;
	if (scroll->visible)
		put_text(drawing->out, !has_branches(scroll, line->node) ? "  "
				       : scroll->is_open[line->node]     ? "- "
									 : "+ ");
	if (drawing->screen->style->colour && is_own_line(line))
		put_colour(drawing->out, scroll->view, &scroll->block, line);
	put_screen_line(drawing->out, drawing->screen, filler);
	put_char(drawing->out, '\n');
}

static void draw_view(Scroll *scroll, Writer *out, struct style style)
{
	// How many lines the titles take is known only once some are measured, so there are spare
	// ones on both sides. The first lines count too, which keeps the columns steady.
	uint32_t height = style.height;
	follow_cursor(scroll, height - MIN(scroll->titles, height / 3));
	uint32_t first = scroll->top - MIN(scroll->top, height / 2 + 1);
	g_auto(Section) measured = { array_of(struct line), .row = scroll->block.row };
	add_lines(scroll, measured.lines, 0, MIN(height, first));
	// The guides of a node follow from those above it.
	unsigned before = measured.lines->len;
	for (uint32_t above = scroll->visible && first ? item_at(scroll, first) : 0;
	     above && (above = parent_of(scroll, above)) != NO_ID;) {
		struct line line = line_of(scroll, above);
		g_array_insert_val(measured.lines, before, line);
	}
	int64_t origin = (int64_t)first - measured.lines->len;
	add_lines(scroll, measured.lines, first, scroll->top + 2 * height);

	// An image that all of these lines share need not be that of the rest, so it keeps its
	// column.
	style.header = false;
	style.width = MAX(style.width, 2 * FOLD_WIDTH) - (scroll->visible ? FOLD_WIDTH : 0);
	g_autoptr(Screen) screen = screen_new(scroll->view, &style, &measured);
	screen->only_image = NULL;
	style.header = true;
	g_autoptr(Writer) sentences = writer_new(-1), headings = writer_new(-1);
	put_screen_sentences(sentences, screen);
	if (scroll->visible && scroll->view->top_down->pruned != 0)
		put_format(sentences,
			   "Left out: branches below %g%% (%.2f%% in all); -t 0 shows all.\n",
			   scroll->view->scope->query->tree_threshold,
			   100 * scroll->view->top_down->pruned);
	put_screen_headings(headings, screen);
	put_titles(scroll, out, sentences, headings, height);
	digest_walk(screen->digest, screen->layout, put_line,
		    &(struct drawing){ scroll, screen, out, origin - scroll->top });
}

uint32_t scroll_draw(Scroll *scroll, Writer *out, const struct style *style)
{
	if (!style->height)
		return NO_ID;
	if (scroll->view)
		draw_view(scroll, out, *style);
	else
		draw_text(scroll, out, style->height);
	scroll->centers = false;
	return scroll->items ? scroll->titles + scroll->cursor - scroll->top : NO_ID;
}
