// Measures the lines that are shown, and then lets columns give way until they fit.
#include "screen.h"

#include "../common/labels.h"

enum { GUIDE_WIDTH = 3, GUIDE_ROOM = 24 };

// What gives way, in this order, for as long as a line is too wide.
static const struct step {
	enum column_role role;
	enum { CUT, DROP, DROP_AND_TELL } action;
	unsigned least; // the width down to which it is cut
} steps[] = {
	{ AS_SPARE, DROP, 0 },
	{ AS_IMAGE, CUT, 10 },
	{ AS_KEY, CUT, 24 },
	{ AS_FUNCTION, CUT, 40 },
	{ AS_IMAGE, DROP, 0 },
	{ AS_FUNCTION, CUT, 24 },
	{ AS_WEIGHT, DROP, 0 },
	// These are taken only for a single class.
	{ AS_KEY, CUT, 14 },
	{ AS_FUNCTION, CUT, 18 },
	{ AS_BAR, DROP, 0 },
	{ AS_EXTRA, DROP_AND_TELL, 0 },
	{ AS_FUNCTION, CUT, 12 },
	{ AS_COUNT, DROP_AND_TELL, 0 },
	{ AS_KEY, CUT, 4 },
	{ AS_FUNCTION, CUT, 4 },
};
enum { STEPS_FOR_CLASSES = 7 };

// In the order of a line, with NULL at the end.
#define GROUPS_OF(layout)                                                                          \
	((GArray *[]){ (layout)->front, (layout)->figures, (layout)->names, NULL })

static long width_of(const GArray *columns)
{
	long width = 0;
	for_each_in(const struct column, column, columns)
		width += column->width + COLUMN_GAP;
	return width;
}

long screen_class_width(const Screen *screen)
{
	return width_of(screen->layout->figures);
}

static bool has_lists(const View *view)
{
	return view->graph || view->details || view->applications;
}

long screen_line_width(const Screen *screen)
{
	const Layout *layout = screen->layout;
	long width = width_of(layout->front) +
		     screen->digest->classes * screen_class_width(screen) +
		     (has_lists(layout->view) ? LIST_INDENT : 0) - COLUMN_GAP;
	// The mark of a [self] line takes the place of what follows the function.
	long with_mark = width + width_of(layout->names) + (long)strlen(SELF_MARK);
	for_each_in(const struct column, column, layout->names) {
		width += column->width + COLUMN_GAP;
		if (column->screen.role == AS_FUNCTION)
			with_mark = width + (long)strlen(SELF_MARK);
	}
	return layout->view->graph ? MAX(width, with_mark) : width;
}

// An address has only its line; the row above has named the rest.
static bool has_cell(const Filler *filler, const struct column *column)
{
	const struct line *line = filler->source.line;
	return !line || line->kind != LINE_PART || filler->layout->view->applications ||
	       column->screen.role < AS_FUNCTION || column->cell == file_and_line_cell;
}

// The row that a column of functions names.
static row_id row_in(const Filler *filler, const struct column *column)
{
	const struct line *line = filler->source.line;
	return line ? line->row
		    : branch_at(filler->layout->view->branches, filler->branch)
			       ->key.rows[column->which];
}

struct survey {
	Screen *screen;
	GArray *rows; // those that need a label, perhaps several times
	const struct image *image, *program;
	bool has_other_images, has_other_programs;
	GArray *indents; // by depth in the current chain
	bool is_whole;   // all stacks go on from its last frame
};

static void widen(struct column *column, const char *text)
{
	column->width = (unsigned)MAX(column->width, text_width(text));
}

static void measure_cells(Filler *filler, GArray *columns)
{
	for_each_in(struct column, column, columns) {
		if (column->screen.role == AS_FUNCTION || !has_cell(filler, column))
			continue;
		struct span cell = filled_cell(filler, column);
		g_autofree char *text = cell.size > column->width ? span_dup(cell) : NULL;
		if (text)
			widen(column, text);
	}
}

// A chain takes a step to the right wherever it forks, or some of its stacks end.
static void note_frame(void *data, const struct tree_node *node)
{
	struct survey *survey = data;
	Screen *screen = survey->screen;
	size_t *indents = (size_t *)g_array_set_size(survey->indents, node->depth + 1)->data;
	indents[node->depth] = 0;
	if (node->depth) {
		indents[node->depth] = indents[node->depth - 1] +
				       (node->is_only && survey->is_whole ? 0 : GUIDE_WIDTH);
		screen->deepest = MAX(screen->deepest, indents[node->depth]);
		g_array_append_val(survey->rows, node->row);
	}
	survey->is_whole =
		node->depth && amounts_are_zero(node->ending) && amounts_are_zero(node->pruned);
	screen->prunes_chains |= !amounts_are_zero(node->pruned);
	// A flat tree also leaves out the light chains that end within a heavy one.
	const Table *table = screen->layout->view->table;
	const struct query *query = table->scope->query;
	screen->prunes_chains |=
		query->tree == TREE_FLAT && !amounts_are_zero(node->ending) &&
		!reaches(table->scope, node->ending, table_wholes(table), 0, query->tree_threshold);
}

static void survey_line(void *data, Filler *filler, const Section *section, bool ends_section)
{
	struct survey *survey = data;
	const Layout *layout = filler->layout;
	measure_cells(filler, layout->front);
	for (uint32_t class = 0; class < survey->screen->digest->classes; ++class) {
		fill_class(filler, class);
		measure_cells(filler, layout->figures);
	}
	measure_cells(filler, layout->names);
	for_each_in(const struct column, column, layout->names) {
		if (column->screen.role != AS_FUNCTION || !has_cell(filler, column))
			continue;
		g_array_append_vals(survey->rows, (row_id[]){ row_in(filler, column) }, 1);
		const struct image *image = filler->source.names[column->which].image;
		survey->image = survey->image ?: image;
		survey->has_other_images |= image && image != survey->image;
		const struct image *program = filler->source.names[column->which].application;
		survey->program = survey->program ?: program;
		survey->has_other_programs |= program != survey->program;
	}
	survey->screen->deepest = MAX(survey->screen->deepest, filler->guides->len);
	if (!ends_section || !layout->view->scope->query->tree)
		return;
	unsigned before = survey->rows->len;
	paths_walk_row(layout->view->paths, section->row, note_frame, survey);
	survey->screen->prunes_chains |= survey->rows->len == before;
}

// A label less the line, which has a column of its own. The caller frees it.
static char *function_of(const Screen *screen, row_id row)
{
	const Table *table = screen->layout->view->table;
	const char *label = screen->labels->pdata[row], *shown = table_names(table, row).shown;
	const char *place = shown ? row_label(table->rows, row) + strlen(shown) : "";
	return g_strndup(label,
			 strlen(label) - (g_str_has_suffix(label, place) ? strlen(place) : 0));
}

static bool asks_for_images(const struct query *query)
{
	bool asks = query->long_filenames || !grain_has_symbols(query->keys.grain) ||
		    query->view == VIEW_SUMMARY;
	for (unsigned i = 0; i < query->sort_count; i++)
		asks |= query->sort[i] == SORT_IMAGE;
	return asks;
}

// Starts each column at the width of its titles. What was asked for does not go in silence.
static void prepare_columns(Screen *screen)
{
	const Scope *scope = screen->layout->view->scope;
	for (GArray **group = GROUPS_OF(screen->layout); *group; group++) {
		for_each_in(struct column, column, *group) {
			column->width = 0;
			for (uint32_t class = 0; class < screen->digest->classes; ++class) {
				g_autofree char *title = column_screen_title(column, scope, class);
				widen(column, title);
			}
			if (column->screen.role == AS_WEIGHT && screen->style->asked & ABSOLUTE)
				column->screen.role = AS_EXTRA;
			if (column->screen.role == AS_IMAGE && asks_for_images(scope->query))
				column->screen.role = AS_KEY;
		}
	}
}

// NULL if none has that role.
static const struct column *last_column(const Screen *screen, enum column_role role)
{
	const struct column *last = NULL;
	for (GArray **group = GROUPS_OF(screen->layout); *group; group++) {
		for_each_in(const struct column, column, *group)
			last = column->screen.role == role ? column : last;
	}
	return last;
}

// Drops the columns of that role. Of extras, only the last goes, with those that belong to it.
static void drop_columns(Screen *screen, enum column_role role, bool tells)
{
	const struct column *last = last_column(screen, role);
	features conditions = last ? last->conditions : 0;
	for (GArray **group = GROUPS_OF(screen->layout); *group; group++) {
		for (unsigned i = 0; i < (*group)->len; i++) {
			const struct column *column = &g_array_index(*group, struct column, i);
			if (column->screen.role != role ||
			    (role == AS_EXTRA && column->conditions != conditions))
				continue;
			g_autofree char *title =
				column_screen_title(column, screen->layout->view->scope, 0);
			if (tells)
				g_string_append_printf(screen->dropped, "%s\"%s\"",
						       screen->dropped->len ? ", " : "", title);
			g_array_remove_index(*group, i--);
		}
	}
}

// The chains under rows have the whole line, but a top-down tree lies in the column of functions.
static size_t guides_in_column(const Screen *screen)
{
	return screen->layout->view->top_down ? screen->deepest : 0;
}

static void measure(Screen *screen)
{
	const View *view = screen->layout->view;
	g_autoptr(GArray) rows = array_of(row_id);
	g_autoptr(GArray) indents = array_of(size_t);
	struct survey survey = { screen, rows, .indents = indents };
	prepare_columns(screen);
	digest_walk(screen->digest, screen->layout, survey_line, &survey);
	screen->labels = picture_labels(view->table, rows, screen->style);
	screen->names = g_ptr_array_new_with_free_func(g_free);
	long longest = 0;
	for (row_id row = 0; row < screen->labels->len; row++) {
		char *name = screen->labels->pdata[row] ? function_of(screen, row) : NULL;
		g_ptr_array_add(screen->names, name);
		longest = MAX(longest, name ? text_width(name) : 0);
	}
	for_each_in(struct column, column, screen->layout->names) {
		if (column->screen.role == AS_FUNCTION)
			column->width = (unsigned)MAX(column->width,
						      longest + (long)guides_in_column(screen));
		column->width = MIN(column->width, screen->style->width);
		if (column->cell == application_cell && survey.program &&
		    !survey.has_other_programs)
			column->screen.role = AS_SPARE;
	}
	if (survey.image && !survey.has_other_images) {
		bool is_known = strcmp(survey.image->path, UNKNOWN_IMAGE) != 0;
		screen->only_image = is_known ? survey.image : NULL;
		// Without a header, nothing else would name it.
		if (screen->style->header || !is_known)
			drop_columns(screen, AS_IMAGE, false);
	}
}

static bool fits(const Screen *screen)
{
	return screen_line_width(screen) <= screen->style->width;
}

// Narrows the widest columns of the step's role.
static void cut_columns(Screen *screen, const struct step *step)
{
	// A tree's guides take room from its names.
	size_t least = step->least + (step->role == AS_FUNCTION && step < steps + STEPS_FOR_CLASSES
					      ? MIN(guides_in_column(screen), GUIDE_ROOM)
					      : 0);
	while (!fits(screen)) {
		struct column *widest = NULL;
		for_each_in(struct column, column, screen->layout->names) {
			if (column->screen.role == step->role &&
			    column->width > (widest ? widest->width : least))
				widest = column;
		}
		if (!widest)
			return;
		widest->width--;
	}
}

// Takes the steps until the lines fit, or until one drops a column. Returns whether one did.
static bool give_way(Screen *screen)
{
	GArray *names = screen->layout->names;
	size_t count = screen->digest->classes > 1 ? STEPS_FOR_CLASSES : G_N_ELEMENTS(steps);
	g_autoptr(GArray) uncut = g_array_copy(names);
	for (const struct step *step = steps; step < steps + count && !fits(screen); step++) {
		if (step->action == CUT) {
			cut_columns(screen, step);
		} else if (last_column(screen, step->role)) {
			// What it leaves goes to those that were cut, so they start again.
			memcpy(names->data, uncut->data, names->len * sizeof(struct column));
			drop_columns(screen, step->role, step->action == DROP_AND_TELL);
			return true;
		}
	}
	return false;
}

// Returns whether the lines fit.
static bool fit_columns(Screen *screen)
{
	while (give_way(screen))
		continue;
	return fits(screen);
}

// Functions that still read the same are numbered from the second on, so that neither a person nor
// a program that reads the text takes them for one.
static void cut_names(Screen *screen)
{
	const Table *table = screen->layout->view->table;
	long room = screen->style->width;
	for_each_in(const struct column, column, screen->layout->names)
		room = column->screen.role == AS_FUNCTION ? MIN(room, column->width) : room;
	g_autoptr(Interner) uses = interner_new(sizeof(unsigned));    // by cut name
	g_autoptr(Interner) numbers = interner_new(sizeof(unsigned)); // by whole name
	g_autoptr(GPtrArray) cuts = names_fitted_apart(screen->names, room);
	for_each_in(const row_id, row, table->ordering->all) {
		g_autofree char *name = g_steal_pointer(&screen->names->pdata[*row]);
		if (!name)
			continue;
		const char *whole = table_names(table, *row).shown ?: name;
		const char *cut = cuts->pdata[*row];
		unsigned *number = interner_put(numbers, whole, strlen(whole));
		*number = *number ?: ++*(unsigned *)interner_put(uses, cut, strlen(cut));
		g_autofree char *suffix =
			*number > 1 ? g_strdup_printf(" #%u", *number) : g_strdup("");
		g_autofree char *start = name_fitted(cut, room - (long)strlen(suffix));
		screen->names->pdata[*row] = g_strconcat(start, suffix, NULL);
	}
}

static Screen *measured_screen(const View *view, const struct style *style, const Section *only,
			       uint32_t classes)
{
	Screen *screen = g_new(Screen, 1);
	*screen = (Screen){ style, layout_new(view, style, false),
			    only ? digest_of_lines(view, only, classes)
				 : digest_new(view, style, classes),
			    .dropped = g_string_new(NULL) };
	measure(screen);
	return screen;
}

Screen *screen_new(const View *view, const struct style *style, const Section *only)
{
	enum { NARROWEST_CLASS = 7 };
	uint32_t classes = view->scope->classes->count;
	Screen *screen = measured_screen(view, style, only,
					 classes * NARROWEST_CLASS < style->width ? classes : 1);
	if (!fit_columns(screen) && screen->digest->classes > 1) {
		screen_free(screen);
		fit_columns(screen = measured_screen(view, style, only, 1));
	}
	if (!view->top_down)
		cut_names(screen);
	return screen;
}

void screen_free(Screen *screen)
{
	layout_free(screen->layout);
	digest_free(screen->digest);
	g_ptr_array_unref(screen->labels);
	g_ptr_array_unref(screen->names);
	g_string_free(screen->dropped, true);
	g_free(screen);
}

char *node_fitted(const char *guides, size_t deepest, const char *label, long room)
{
	enum { NAME_ROOM = 22, MARK_WIDTH = 6 };
	long spare = room - MIN(NAME_ROOM, room / 2), step = GUIDE_WIDTH;
	if ((long)deepest > spare)
		step--;
	long levels = (long)strlen(guides) / GUIDE_WIDTH, hidden = 0;
	GString *text = g_string_new(NULL);
	// The tree jumps left by half its room at a time, so that neighbours mostly stay aligned.
	if (levels * step > spare) {
		long most = MAX((spare - MARK_WIDTH) / step, 1), jump = (most + 1) / 2;
		hidden = (levels - most + jump - 1) / jump * jump;
		g_string_printf(text, "[+%ld]%s", hidden,
				hidden < 10    ? "  "
				: hidden < 100 ? " "
					       : "");
	}
	for (long level = hidden; level < levels; level++)
		g_string_append_len(text, guides + level * GUIDE_WIDTH, step);
	g_autofree char *name = name_fitted(label, room - (long)text->len);
	return g_string_free(g_string_append(text, name), false);
}

// Blanks are written only when a cell follows them.
struct pen {
	Writer *out;
	const Screen *screen;
	long written, next; // columns of the terminal: those so far, and where the next cell starts
	long shift; // how much further right this line stands, up to the end of its function
};

static void put_cell(struct pen *pen, const struct column *column, const char *text)
{
	const Layout *layout = pen->screen->layout;
	enum column_role role = column->screen.role;
	// A first column that is set left shows which lines are indented.
	bool is_first = !pen->next && (role != AS_FIGURE || has_lists(layout->view));
	long width = text_width(text), start = pen->next + pen->shift;
	start += role >= AS_BAR || is_first ? 0 : MAX((long)column->width - width, 0);
	pen->next += column->width + COLUMN_GAP;
	// Of an address's line, only the address is indented.
	if (layout->view->details || (role == AS_FUNCTION && has_lists(layout->view)))
		pen->shift = LIST_INDENT;
	if (!width)
		return;
	put_repeated(pen->out, ' ', (size_t)MAX(start - pen->written, 0));
	put_text(pen->out, text);
	pen->written = start + width;
}

static void put_titles_of(struct pen *pen, const GArray *columns, uint32_t class)
{
	for_each_in(const struct column, column, columns) {
		g_autofree char *title =
			column_screen_title(column, pen->screen->layout->view->scope, class);
		g_autofree char *cut = text_fitted(title, column->width);
		put_cell(pen, column, cut);
	}
}

void put_screen_titles(Writer *out, const Screen *screen)
{
	struct pen pen = { out, .screen = screen };
	put_titles_of(&pen, screen->layout->front, 0);
	for (uint32_t class = 0; class < screen->digest->classes; ++class)
		put_titles_of(&pen, screen->layout->figures, class);
	put_titles_of(&pen, screen->layout->names, 0);
}

// The caller frees it.
static char *fitted_cell(const Screen *screen, Filler *filler, const struct column *column)
{
	if (!has_cell(filler, column))
		return g_strdup("");
	if (column->screen.role == AS_FUNCTION) {
		const char *name = screen->names->pdata[row_in(filler, column)];
		return filler->source.guides ? node_fitted(filler->source.guides, screen->deepest,
							   name, column->width)
					     : g_strdup(name);
	}
	g_autofree char *text = span_dup(filled_cell(filler, column));
	if (column->cell == top_function_cell)
		return name_fitted(text, column->width);
	return column->screen.role < AS_FUNCTION ? g_steal_pointer(&text)
						 : place_fitted(text, column->width);
}

static void put_cells(struct pen *pen, Filler *filler, const GArray *columns)
{
	const struct line *line = filler->source.line;
	for_each_in(const struct column, column, columns) {
		g_autofree char *text = fitted_cell(pen->screen, filler, column);
		put_cell(pen, column, text);
		if (line && line->kind == LINE_SELF && column->screen.role == AS_FUNCTION)
			return;
	}
}

void put_screen_line(Writer *out, const Screen *screen, Filler *filler)
{
	const struct line *line = filler->source.line;
	struct pen pen = { out, screen, .shift = line && !is_own_line(line) ? LIST_INDENT : 0 };
	put_cells(&pen, filler, screen->layout->front);
	for (uint32_t class = 0; class < screen->digest->classes; ++class) {
		fill_class(filler, class);
		put_cells(&pen, filler, screen->layout->figures);
	}
	put_cells(&pen, filler, screen->layout->names);
	if (line && line->kind == LINE_SELF)
		put_text(out, SELF_MARK);
}
