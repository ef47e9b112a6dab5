// opreport's text: left-aligned columns, of which the last has no blanks behind it.
#include "text_parts.h"

#include "../common/preamble.h"
#include "../common/verdict.h"
#include "base/parallel.h"

enum { RULE_WIDTH = 79, CELLS_PER_CHUNK = 256, NAMES_PER_CHUNK = 2048 };

#define BOLD "1"
#define FAINT "2"
#define RED ";31"
#define GREEN ";32"
#define BLUE ";34"

// A cell's padding is written only when another cell follows.
struct pen {
	Writer *out;
	size_t padding;
};

static inline void put_cell(struct pen *pen, struct span text, size_t width)
{
	if (!text.size) {
		pen->padding += width;
		return;
	}
	put_repeated(pen->out, ' ', pen->padding);
	put_bytes(pen->out, text.at, text.size);
	pen->padding = text.size < width ? width - text.size : 1;
}

static inline void put_cells(struct pen *pen, Filler *filler, const GArray *columns)
{
	for_each_in(const struct column, column, columns)
		put_cell(pen, filled_cell(filler, column), column->width);
}

static void put_titles_of(struct pen *pen, const Layout *layout, const GArray *columns,
			  uint32_t class)
{
	for_each_in(const struct column, column, columns) {
		g_autofree char *title = column_title(column, layout->view->scope, class, false);
		put_cell(pen, span_of(title), column->width);
	}
}

static void put_titles(Writer *out, const Layout *layout)
{
	struct pen pen = { out, 0 };
	put_titles_of(&pen, layout, layout->front, 0);
	for (uint32_t class = 0; class < layout->view->scope->classes->count; ++class)
		put_titles_of(&pen, layout, layout->figures, class);
	put_titles_of(&pen, layout, layout->names, 0);
	put_char(out, '\n');
}

static void put_figures(struct pen *pen, Filler *filler)
{
	for (uint32_t class = 0; class < filler->layout->view->scope->classes->count; ++class) {
		fill_class(filler, class);
		put_cells(pen, filler, filler->layout->figures);
	}
}

struct printer {
	const Layout *layout;
	bool colour;
	size_t chunk; // how many sections a thread prints at a time
	// In a call graph a row is on many lines, so its names are laid out beforehand. Else NULL.
	Writer *names;
	size_t *name_ends; // by row, after a first 0
};

struct naming {
	const Layout *layout;
	size_t *sizes; // by row
};

static void lay_out_some_names(void *data, size_t index, Writer *out)
{
	const struct naming *naming = data;
	const Table *table = naming->layout->view->table;
	g_autoptr(Filler) filler = filler_new(naming->layout);
	size_t end = MIN((index + 1) * NAMES_PER_CHUNK, rows_count(table->rows));
	for (row_id row = (row_id)(index * NAMES_PER_CHUNK); row < end; row++) {
		struct line line = { .kind = LINE_ROW, .table = table, .row = row };
		size_t start = out->used;
		fill_line(filler, &line);
		fill_names(filler, row);
		put_cells(&(struct pen){ out, 0 }, filler, naming->layout->names);
		naming->sizes[row] = out->used - start;
	}
}

static void lay_out_names(struct printer *printer)
{
	const Layout *layout = printer->layout;
	uint32_t count = rows_count(layout->view->table->rows);
	size_t *ends = printer->name_ends = g_new0(size_t, (size_t)count + 1);
	printer->names = writer_new(-1);
	parallel_write(printer->names, layout->view->scope->query->jobs,
		       (count + NAMES_PER_CHUNK - 1) / NAMES_PER_CHUNK, lay_out_some_names,
		       &(struct naming){ layout, ends + 1 });
	for (row_id row = 0; row < count; row++)
		ends[row + 1] += ends[row];
}

static void put_names(struct pen *pen, const struct printer *printer, Filler *filler)
{
	const struct line *line = filler->source.line;
	// An address has only its line; the row above has named the rest.
	for_each_in(const struct column, column, printer->layout->names) {
		if (line->kind != LINE_PART || column->cell == file_and_line_cell)
			put_cell(pen, filled_cell(filler, column), column->width);
	}
}

// As in perf, red from 5% and green from 0.5%; in a comparison, red grew and blue shrank.
static const char *colour_of(const View *view, const struct line *line)
{
	struct figures figures = line_figures(view, line, 0);
	const struct measure *measure = leading_measure(view->scope, &figures);
	if (measure->change.marked)
		return measure->change.growth > 0 ? RED : BLUE;
	double share = figure_share(measure->now);
	if (scope_compares(view->scope) || !(share >= 0.005))
		return "";
	return share >= 0.05 ? RED : GREEN;
}

void put_colour(Writer *out, const View *view, const Section *section, const struct line *line)
{
	put_format(out, "\033[%s%sm",
		   section->lines->len > 1 && line->kind == LINE_ROW ? BOLD : "0",
		   colour_of(view, line));
}

static void put_line(Writer *out, const struct printer *printer, Filler *filler,
		     const Section *section, const struct line *line)
{
	const size_t *ends = printer->names ? &printer->name_ends[line->row] : NULL;
	const Layout *layout = printer->layout;
	bool is_own = is_own_line(line);
	struct pen pen = { out, is_own ? 0 : LIST_INDENT };
	fill_line(filler, line);
	if (!ends || layout->front->len)
		fill_names(filler, section->row);
	if (printer->colour && is_own)
		put_colour(out, layout->view, section, line);
	put_cells(&pen, filler, layout->front);
	put_figures(&pen, filler);
	if (ends)
		put_cell(&pen, (struct span){ printer->names->data + ends[0], ends[1] - ends[0] },
			 0);
	else
		put_names(&pen, printer, filler);
	if (line->kind == LINE_SELF)
		put_text(out, SELF_MARK);
	if (printer->colour && is_own)
		put_text(out, PLAIN);
	put_char(out, '\n');
}

void put_rule(Writer *out, size_t width, bool colour)
{
	if (colour)
		put_text(out, "\033[" FAINT "m");
	put_repeated(out, '-', width);
	if (colour)
		put_text(out, PLAIN);
	put_char(out, '\n');
}

static void put_chunk(void *data, size_t index, Writer *out)
{
	const struct printer *printer = data;
	const View *view = printer->layout->view;
	g_autoptr(Filler) filler = filler_new(printer->layout);
	g_auto(Section) section = { 0 };
	size_t end = MIN((index + 1) * printer->chunk, view_section_count(view));
	for (size_t i = index * printer->chunk; i < end && !out->failure; i++) {
		const GArray *lines = view_section(view, (uint32_t)i, &section);
		for_each_in(const struct line, line, lines)
			put_line(out, printer, filler, &section, line);
		if (view->scope->query->tree)
			put_tree(out, view, section.row, NULL);
		if (view->graph)
			put_rule(out, RULE_WIDTH, printer->colour);
	}
}

static void put_sections(Writer *out, const Layout *layout, bool colour)
{
	const View *view = layout->view;
	const struct query *query = view->scope->query;
	size_t sections = view_section_count(view);
	struct printer printer = { layout, colour, CELLS_PER_CHUNK / view->scope->classes->count,
				   .names = NULL };
	// Running sums and the walk of a tree are for one thread. So are very wide lines, which
	// would fill the memory while they wait for their turn.
	if (layout->accumulates || query->tree || printer.chunk <= 1)
		printer.chunk = MAX(sections, 1);
	if (view->graph && !query->call_sites)
		lay_out_names(&printer);
	if (view->graph)
		put_rule(out, RULE_WIDTH, colour);
	parallel_write(out, query->jobs, (sections + printer.chunk - 1) / printer.chunk, put_chunk,
		       &printer);
	g_clear_pointer(&printer.names, writer_free);
	g_free(printer.name_ends);
}

static void put_branch(Writer *out, Filler *filler, const Section *section, void *data)
{
	(void)section, (void)data;
	struct pen pen = { out, 0 };
	put_figures(&pen, filler);
	put_cells(&pen, filler, filler->layout->names);
	put_char(out, '\n');
}

// Frees them.
static void put_sentences(Writer *out, GPtrArray *lines)
{
	for_each_pointer(const char, line, lines)
		put_format(out, "%s\n", line);
	g_ptr_array_unref(lines);
}

static void write_text(Writer *out, const View *view, const struct style *style)
{
	if (style->on_screen)
		return put_screen(out, view, style);
	g_autoptr(Layout) layout = layout_new(view, style, false);
	if (style->header) {
		put_sentences(out, gate_lines(view->gate));
		put_preamble(out, view->scope);
		put_sentences(out, comparison_lines(view->table));
	}
	if (view->applications)
		return put_summary(out, layout, style->header);
	if (style->header)
		put_titles(out, layout);
	if (view->branches)
		put_each_line(out, layout, put_branch, NULL);
	else
		put_sections(out, layout, style->colour);
}

const struct format text_format = {
	.name = "text",
	.file_names = "*.txt",
	.reads_no_images = true,
	.write = write_text,
};
