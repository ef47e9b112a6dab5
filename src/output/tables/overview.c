// The first screen on a terminal: the total, the hottest functions, how the hottest is reached, and
// what to try next.
#include "../common/labels.h"
#include "../common/numbers.h"
#include "../common/verdict.h"

enum { FEWEST_ROWS = 6, MOST_ROWS = 20, MOST_STEPS = 64, PATH_LINES = 3 };
enum { CHANGE_WIDTH = 22, IMAGE_WIDTH = 20 };

#define LEAST_PATH_SHARE 0.02 // A path that fewer samples took tells nothing.

struct screen {
	Writer *out;
	const View *view;
	const struct style *style;
};

// At most `room` characters, and blanks up to `width`.
static void put_fitted(Writer *out, const char *text, long room, long width)
{
	bool is_path = *text == '/'; // Its end says the most.
	g_autofree char *kept = fitted(text, MAX(room, (long)strlen("a...")), "...", is_path);
	put_text(out, kept);
	put_repeated(out, ' ', (size_t)MAX(width - g_utf8_strlen(kept, -1), 0));
}

static void put_heading(const struct screen *screen, const char *text)
{
	put_format(screen->out, screen->style->colour ? "\n\033[1m%s\033[0m\n" : "\n%s\n", text);
}

// Returns the number of lines that it takes on the screen.
static unsigned put_totals(const struct screen *screen)
{
	const Table *table = screen->view->table;
	const struct class_side *side = scope_side(table->scope, 0, SIDE_MAIN);
	g_autoptr(GPtrArray) lines = verdict_lines(table);
	if (!lines->len) {
		struct figure total = table_total(table, 0).now;
		GString *line = g_string_new(
			strcmp(side->event.name, UNKNOWN_EVENT) ? side->event.name : "In all");
		if (total.weight != (double)total.samples && !side->event.shares_only)
			g_string_append_printf(line, ": %s",
					       quantity_text(&side->event, total.weight).text);
		if (total.counted)
			g_string_append_printf(line, "%s %" PRId64 " samples",
					       total.weight != (double)total.samples ? " in" : ":",
					       total.samples);
		if (table->scope->classes->count > 1)
			g_string_append_printf(line,
					       " (the first of %u events; event:NAME picks one)",
					       table->scope->classes->count);
		g_ptr_array_add(lines, g_string_free(line, false));
	}
	unsigned height = 0;
	for (unsigned i = 0; i < lines->len; i++) {
		put_format(screen->out, "%s\n", (char *)lines->pdata[i]);
		height += 1 + (unsigned)strlen(lines->pdata[i]) / screen->style->width;
	}
	return height;
}

static bool has_calls(const View *view)
{
	return profile_holds(view->scope->profile, HOLDS_STACKS | HOLDS_ARCS);
}

// The columns before a name, for the titles and the rows alike. The caller frees them.
static char *join_columns(const View *view, const char *self, const char *weight,
			  const char *children, const char *change)
{
	bool compares = scope_compares(view->scope);
	return g_strdup_printf("%6s %9s %9s  %-*s", self, weight, has_calls(view) ? children : "",
			       compares ? CHANGE_WIDTH : 0, compares ? change : "");
}

static char *figures_of(const View *view, const struct event *event, row_id row)
{
	struct figures figures = table_figures(view->table, row, 0);
	g_autofree char *self = g_strdup_printf("%.1f%%", 100 * figure_share(figures.self.now));
	g_autofree char *children =
		g_strdup_printf("%s%.1f%%", may_be_less(figures.children.now) ? "~" : "",
				100 * figure_share(figures.children.now));
	g_autofree char *change = describe_change(view->scope, 0, figures.self.change);
	return join_columns(view, self, quantity_text(event, figures.self.now.weight).text,
			    children, change);
}

static void put_rows(const struct screen *screen, unsigned count)
{
	const Table *table = screen->view->table;
	const row_id *rows = (const row_id *)table_shown(table)->data;
	g_autoptr(GArray) listed = array_of(row_id);
	const struct event *event = &scope_side(table->scope, 0, SIDE_MAIN)->event;
	g_autofree char *titles =
		join_columns(screen->view, "self", scale_of(event)->title, "children", "change");
	long longest = (long)strlen("function");
	for (unsigned i = 0; i < MIN(count, table_shown(table)->len); i++) {
		struct measure self = table_figures(table, rows[i], 0).self;
		if (self.now.weight == 0 && self.base.weight == 0)
			break;
		g_array_append_val(listed, rows[i]);
	}
	g_autoptr(GPtrArray) labels = picture_labels(table, listed, screen->style);
	for_each_in(const row_id, row, listed)
		longest = MAX(longest, g_utf8_strlen(labels->pdata[*row], -1));
	// Names come first, so the images give way on a narrow screen.
	long room = (long)screen->style->width - (long)strlen(titles) - 1;
	long width = MIN(longest, MAX(room - IMAGE_WIDTH, room * 2 / 3));
	g_autofree char *heading = g_strdup_printf("%s%-*s  image", titles, (int)width, "function");
	put_heading(screen, heading);
	for (unsigned i = 0; i < listed->len; i++) {
		g_autofree char *figures = figures_of(screen->view, event, rows[i]);
		put_text(screen->out, figures);
		put_fitted(screen->out, labels->pdata[rows[i]], width, width + 2);
		put_fitted(screen->out, table_names(table, rows[i]).image->name, room - width - 2,
			   0);
		put_char(screen->out, '\n');
	}
}

// The rows from the hottest function out through its heaviest callers.
struct path {
	const Table *table;
	GArray *rows;
	double share; // of all samples, that took the whole path
	bool ended;
};

// The first nodes of the walk are the heaviest at each depth.
static void follow_stacks(void *data, const struct tree_node *node)
{
	struct path *path = data;
	path->ended |= node->depth && node->depth <= path->rows->len;
	if (!node->depth || path->ended)
		return;
	g_array_append_val(path->rows, node->row);
	path->share = figure_share(table_measure(path->table, node->total, 0).now);
}

static bool is_on(const struct path *path, row_id row)
{
	for_each_in(const row_id, other, path->rows) {
		if (*other == row)
			return true;
	}
	return false;
}

static void follow_arcs(const CallGraph *graph, row_id row, struct path *path)
{
	g_auto(CallBlock) block = { 0 };
	while (row != NO_ID && path->rows->len < MOST_STEPS) {
		g_array_append_val(path->rows, row);
		const GArray *callers = callgraph_block(graph, row, &block)->lines[CALLERS];
		row = NO_ID;
		for_each_in(const struct call_line, line, callers)
			row = is_on(path, line->row) ? row : line->row;
	}
}

// Outermost first, on at most PATH_LINES lines. What does not fit is left out at the outer end.
static void put_steps(const struct screen *screen, const GArray *rows)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GString) line = g_string_new(NULL);
	long room = (long)screen->style->width - (long)strlen("  ... > ") - 1;
	// The path leads to a listed row, which must read the same here as among its namesakes.
	const GArray *shown = table_shown(screen->view->table);
	g_autoptr(GArray) named = array_of(row_id);
	g_array_append_vals(named, rows->data, rows->len);
	g_array_append_vals(named, shown->data, MIN(shown->len, MOST_ROWS));
	g_autoptr(GPtrArray) labels = picture_labels(screen->view->table, named, screen->style);
	unsigned taken = 0;
	for (; taken < rows->len; taken++) {
		const char *label = labels->pdata[g_array_index(rows, row_id, taken)];
		if (line->len && (long)(line->len + strlen(label) + strlen(" > ")) > room) {
			if (lines->len + 1 == PATH_LINES)
				break;
			g_ptr_array_insert(lines, 0, g_strconcat("> ", line->str, NULL));
			g_string_truncate(line, 0);
		}
		g_string_prepend(g_string_prepend(line, line->len ? " > " : ""), label);
	}
	g_ptr_array_insert(lines, 0,
			   g_strconcat(taken < rows->len ? "... > " : "", line->str, NULL));
	for (unsigned i = 0; i < lines->len; i++) {
		put_text(screen->out, "  ");
		put_fitted(screen->out, lines->pdata[i], (long)screen->style->width - 3, 0);
		put_char(screen->out, '\n');
	}
}

static void put_path(const struct screen *screen)
{
	const View *view = screen->view;
	row_id hottest = g_array_index(table_shown(view->table), row_id, 0);
	g_autoptr(GArray) rows = array_of(row_id);
	struct path path = { .table = view->table, .rows = rows };
	if (view->paths)
		paths_walk_row(view->paths, hottest, follow_stacks, &path);
	else
		follow_arcs(view->graph, hottest, &path);
	if (rows->len < 2 || (view->paths && path.share < LEAST_PATH_SHARE))
		return;
	const char *what = scope_compares(view->scope) ? "Heaviest path to the largest change"
						       : "Hottest call path";
	g_autofree char *heading =
		view->paths ? g_strdup_printf("%s, with %.1f%% of all", what, 100 * path.share)
			    : g_strdup_printf("%s, by each function's heaviest caller", what);
	put_heading(screen, heading);
	put_steps(screen, rows);
}

// Whether the rows that the suggested views would show have names that fill whole lines.
static bool has_long_names(const struct screen *screen)
{
	const Table *table = screen->view->table;
	for_each_in(const row_id, row, table_shown(table)) {
		const char *label = row_label(table->rows, *row);
		if (strlen(label) < screen->style->width / 2 ||
		    figure_share(table_figures(table, *row, 0).children.now) < 0.01)
			continue;
		g_autofree char *brief = picture_label(table, *row, screen->style);
		if (strcmp(brief, label) != 0)
			return true;
	}
	return false;
}

static bool has_several_programs(const Profile *profile)
{
	image_id first = NO_ID;
	for (context_id id = 0; id < profile->contexts->count; id++) {
		image_id program = profile_context(profile, id)->application;
		if (program == NO_ID || context_side(profile, id) != SIDE_MAIN)
			continue;
		if (first != NO_ID && program != first)
			return true;
		first = program;
	}
	return false;
}

// The lines that suggest further commands. The caller frees them.
static GPtrArray *suggestions_for(const struct screen *screen)
{
	const Profile *profile = screen->view->scope->profile;
	unsigned holds = profile->holds[SIDE_MAIN];
	bool shorten = has_long_names(screen);
	const struct {
		bool applies;
		const char *options, *purpose;
	} all[] = {
		{ has_several_programs(profile), "--by=command", "the busy programs" },
		{ has_calls(screen->view), shorten ? "-c -t 1 -D short" : "-c -t 1",
		  "callers and callees" },
		{ !has_calls(screen->view) && holds & HOLDS_SYMBOLS, "-l", "every function" },
		{ holds & HOLDS_SAMPLE_ADDRESSES,
		  shorten ? "--by=line -t 1 -D short" : "--by=line -t 1", "the hot lines" },
		{ true, "-o profile.html", "a page to explore" },
	};
	int width = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
		width = MAX(width, all[i].applies ? (int)strlen(all[i].options) : 0);
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
	for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
		if (!all[i].applies)
			continue;
		char *line = g_strdup_printf("  opreport-like %-*s %s # %s", width, all[i].options,
					     screen->style->quoted_command, all[i].purpose);
		// The purpose gives way on a narrow screen.
		if (strlen(line) >= screen->style->width)
			*strrchr(line, '#') = '\0';
		g_ptr_array_add(lines, g_strchomp(line));
	}
	return lines;
}

static void write_overview(Writer *out, const View *view, const struct style *style)
{
	// The rows' titles, the path, the next heading and the prompt, with the gaps between them.
	enum { FIXED_LINES = 2 + (2 + PATH_LINES) + 2 + 2 };
	struct screen screen = { out, view, style };
	g_autoptr(GPtrArray) suggestions = suggestions_for(&screen);
	int spare =
		(int)style->height - FIXED_LINES - (int)suggestions->len - (int)put_totals(&screen);
	for (unsigned i = 0; style->notices && i < style->notices->len; i++)
		spare -= 1 + (int)((strlen("opreport-like: ") + strlen(style->notices->pdata[i])) /
				   style->width);
	if (table_shown(view->table)->len) {
		put_rows(&screen, (unsigned)CLAMP(spare, FEWEST_ROWS, MOST_ROWS));
		put_path(&screen);
	}
	put_heading(&screen, "Next");
	for (unsigned i = 0; i < suggestions->len; i++)
		put_format(out, "%s\n", (char *)suggestions->pdata[i]);
}

const struct format overview_format = {
	.name = "text",
	.file_names = "",
	.lacks = SORTED | REVERSED | PLAIN_TABLE | GLOBAL_SHARES | BRACES,
	.parts = PART_SYMBOLS | PART_CHILDREN | PART_ANY_STACKS | PART_ARCS_WITHOUT_STACKS |
		 PART_NO_OWNERS | PART_ONE_CLASS,
	.write = write_overview,
};
