// The views that list symbols: plain, with details or trees, and as call graph blocks.
#include "text.h"

#include "base/parallel.h"

enum { RULE_WIDTH = 79, AHEAD = 4, ROWS_PER_CHUNK = 256 };

struct printer {
	struct cells cells;
	View *view;
	const Table *table;
	const struct style *style;
	bool addresses;
	// A row's names are laid out once, though it may be on many lines.
	Writer *names;
	size_t *name_starts; // by row, and one more
	size_t chunk;        // how many rows a thread prints at a time
};

// The figures of one line. The arrays are by column.
struct figures {
	const struct amount *parts, *wholes;
	const struct amount *children; // a share of all samples
	struct amount *sums;           // of the lines so far, for --accumulated
	row_id row;                    // if this is its own line; else NO_ID
	size_t comparisons;
};

static void put_titles(struct printer *printer)
{
	const Table *table = printer->table;
	const struct query *query = table->query;
	struct cells *cells = &printer->cells;
	bool accumulated = printer->style->accumulated;
	if (printer->addresses)
		cell_text(cells, "vma", WIDTH_VMA);
	for (uint32_t class = 0; class < table->class_count; ++class) {
		cell_text(cells, "samples", WIDTH_SAMPLES);
		if (accumulated)
			cell_text(cells, "cum. samples", WIDTH_CUM_SAMPLES);
		cell_text(cells, "%", WIDTH_PERCENT);
		if (accumulated)
			cell_text(cells, "cum. %", WIDTH_CUM_PERCENT);
		if (query->children) {
			cell_text(cells, "children", WIDTH_CHILDREN);
			cell_text(cells, "children %", WIDTH_CHILDREN_PERCENT);
		}
		if (query->comparison == COMPARE_BRACES)
			cell_text(cells, "diff %", WIDTH_CHANGE);
		if (query->comparison == COMPARE_BASELINE) {
			cell_text(cells, query->children ? "base children" : "base samples",
				  WIDTH_BASE);
			cell_text(cells, "base %", WIDTH_PERCENT);
			cell_text(cells, change_title(query), WIDTH_CHANGE + WIDTH_MARK);
		}
	}
	if (printer->style->lines)
		cell_text(cells, "linenr info", WIDTH_LINE);
	if (table->shows_image)
		cell_text(cells, "image name", WIDTH_NAME);
	if (table->shows_application)
		cell_text(cells, "app name", WIDTH_NAME);
	cell_text(cells, "symbol name", 0);
	cells_end(cells);
}

static enum presence presence_of(const Table *table, const struct figures *line)
{
	if (table->query->comparison != COMPARE_BRACES)
		return ON_BOTH_SIDES;
	if (line->row != NO_ID)
		return table_presence(table, line->row);
	bool is_new = amounts_are_zero(line->parts + table->class_count, table->class_count);
	bool is_old = amounts_are_zero(line->parts, table->class_count);
	return is_new == is_old ? ON_BOTH_SIDES : is_new ? ONLY_NEW : ONLY_OLD;
}

static void put_share(struct cells *cells, bool gone, struct amount part, struct amount whole,
		      size_t width)
{
	if (gone)
		cell_text(cells, "---", width);
	else
		cell_percent(cells, share_of(part, whole), width);
}

static void put_comparison(struct printer *printer, const struct figures *line, uint32_t class,
			   enum presence presence)
{
	const Table *table = printer->table;
	struct cells *cells = &printer->cells;
	const struct amount *parts = table->query->children ? line->children : line->parts;
	const struct amount *wholes = table->query->children ? table->totals : line->wholes;
	uint32_t base = table->class_count + class;
	if (table->query->comparison == COMPARE_BRACES) {
		char text[32];
		format_percent(text, relative_change(table, parts, wholes, class), true);
		return cell_text(cells,
				 presence == ONLY_NEW   ? "+++"
				 : presence == ONLY_OLD ? "---"
							: text,
				 WIDTH_CHANGE);
	}
	cell_number(cells, parts[base].samples, WIDTH_BASE);
	cell_percent(cells, share_of(parts[base], wholes[base]), WIDTH_PERCENT);
	cell_change(cells, table, parts[class], parts[base],
		    line->row == NO_ID ? change_of(table, parts, wholes, class, line->comparisons)
				       : row_change(table, line->row, class));
}

static void put_figures(struct printer *printer, const struct figures *line)
{
	const Table *table = printer->table;
	struct cells *cells = &printer->cells;
	enum presence presence = presence_of(table, line);
	bool gone = presence == ONLY_OLD, accumulated = printer->style->accumulated;
	for (uint32_t class = 0; class < table->class_count; ++class) {
		uint32_t column =
			gone ? table->class_count + class : class; // it shows its old count
		cell_number(cells, line->parts[column].samples, WIDTH_SAMPLES);
		amount_add(&line->sums[class], line->parts[class]);
		if (accumulated && gone)
			cell_text(cells, "---", WIDTH_CUM_SAMPLES);
		else if (accumulated)
			cell_number(cells, line->sums[class].samples, WIDTH_CUM_SAMPLES);
		put_share(cells, gone, line->parts[class], line->wholes[class], WIDTH_PERCENT);
		if (accumulated)
			put_share(cells, gone, line->sums[class], line->wholes[class],
				  WIDTH_CUM_PERCENT);
		if (line->children && table->query->children) {
			if (line->row != NO_ID && table_row(table, line->row)->upper_bound)
				cell_format(cells, WIDTH_CHILDREN, "~%" PRId64,
					    line->children[column].samples);
			else
				cell_number(cells, line->children[column].samples, WIDTH_CHILDREN);
			put_share(cells, gone, line->children[class], table->totals[class],
				  WIDTH_CHILDREN_PERCENT);
		}
		if (table_compares(table))
			put_comparison(printer, line, class, presence);
	}
}

static void lay_out_names(struct printer *printer)
{
	const Table *table = printer->table;
	for (row_id row = 0; row < table->rows->count; row++) {
		struct cells cells = { printer->names, 0 };
		const struct symbol *symbol = table_symbol(table, row);
		if (printer->style->lines)
			cell_line(&cells, symbol->line, table->query->long_filenames);
		if (table->shows_image)
			cell_text(&cells, shown_path(table, table_image(table, row)->found),
				  WIDTH_NAME);
		if (table->shows_application)
			cell_text(&cells, shown_path(table, table_app(table, row)->found),
				  WIDTH_NAME);
		cell_text(&cells, symbol->shown, 0);
		printer->name_starts[row + 1] = printer->names->used;
	}
}

static void put_line(struct printer *printer, row_id row, const struct figures *line)
{
	struct cells *cells = &printer->cells;
	if (printer->addresses)
		cell_address(cells, table_symbol(printer->table, row)->address,
			     printer->table->wide_addresses);
	put_figures(printer, line);
	put_repeated(cells->out, ' ', cells->padding);
	size_t start = printer->name_starts[row];
	put_bytes(cells->out, printer->names->data + start, printer->name_starts[row + 1] - start);
}

// As in perf, red from 5% and green from 0.5%; in a comparison, red grew and blue shrank.
static const char *colour_of(const Table *table, row_id row)
{
	if (table_compares(table)) {
		struct change change = row_change(table, row, 0);
		return !change.marked ? "" : change.delta > 0 ? ";31" : ";34";
	}
	double share = share_of(table_measure(table, row)[0], table->totals[0]);
	return share >= 0.05 ? ";31" : share >= 0.005 ? ";32" : "";
}

static void put_own_line(struct printer *printer, row_id row, struct amount *sums)
{
	const Table *table = printer->table;
	struct figures line = { table_self(table, row),
				table->totals,
				table->children ? table_children(table, row) : NULL,
				sums,
				row,
				0 };
	if (printer->style->colour)
		put_format(printer->cells.out, "\033[%d%sm", table->query->view == VIEW_CALLGRAPH,
			   colour_of(table, row));
	put_line(printer, row, &line);
	if (printer->style->colour)
		put_text(printer->cells.out, "\033[0m");
	cells_end(&printer->cells);
}

static void put_details(struct printer *printer, row_id row, struct amount *sums)
{
	const Table *table = printer->table;
	const Details *details = printer->view->details;
	memset(sums, 0, table->columns * sizeof *sums);
	for (uint32_t i = 0; i < details_count(details, row); i++) {
		const struct detail *detail = details_at(details, row, i);
		struct figures line = {
			detail->amounts,
			printer->style->global_percent ? table->totals : table_self(table, row),
			detail->amounts,
			sums,
			NO_ID,
			details->entries->count
		};
		printer->cells.padding = 2;
		cell_address(&printer->cells, detail->address, table->wide_addresses);
		put_figures(printer, &line);
		if (printer->style->lines)
			cell_line(&printer->cells, detail->line, table->query->long_filenames);
		cells_end(&printer->cells);
	}
}

// On these lines the children columns hold the same samples again, as a share of all.
static void put_calls(struct printer *printer, const CallBlock *block, enum block_side side,
		      struct amount *sums)
{
	const Table *table = printer->table;
	memset(sums, 0, table->columns * sizeof *sums);
	for_each_in(const struct call_line, call, block->lines[side]) {
		struct figures line = {
			call->amounts,
			printer->style->global_percent ? table->totals : block->totals[side],
			call->amounts,
			sums,
			NO_ID,
			2 * printer->view->graph->arc_count + table->rows->count
		};
		printer->cells.padding = 2;
		put_line(printer, call->row, &line);
		if (call->is_self)
			put_text(printer->cells.out, " [self]");
		cells_end(&printer->cells);
	}
}

// A large profile's rows do not fit the cache, and are printed in another order than they lie in.
static void prefetch_rows(const struct printer *printer, row_id later, const CallBlock *block)
{
	prefetch(table_self(printer->table, later));
	prefetch(table_row(printer->table, later));
	prefetch(printer->names->data + printer->name_starts[later]);
	for (enum block_side side = 0; block && side < BLOCK_SIDES; side++) {
		for_each_in(const struct call_line, line, block->lines[side]) {
			prefetch(printer->names->data + printer->name_starts[line->row]);
			prefetch(printer->names->data + printer->name_starts[line->row + 1]);
		}
	}
}

static void put_rule(Writer *out)
{
	put_repeated(out, '-', RULE_WIDTH);
	put_char(out, '\n');
}

// `sums` carries --accumulated from one call to the next.
static void put_rows(struct printer *printer, const row_id *first, const row_id *end,
		     struct amount *sums)
{
	View *view = printer->view;
	g_auto(CallBlock) room = { 0 };
	g_autofree struct amount *inner_sums = g_new0(struct amount, printer->table->columns);
	for (const row_id *row = first; row < end && !printer->cells.out->failure; row++) {
		const CallBlock *block =
			view->graph ? callgraph_block(view->graph, *row, &room) : NULL;
		prefetch_rows(printer, end - row > AHEAD ? row[AHEAD] : *row, block);
		if (block)
			put_calls(printer, block, CALLERS, inner_sums);
		put_own_line(printer, *row, sums);
		if (view->details)
			put_details(printer, *row, inner_sums);
		if (printer->table->query->tree)
			put_tree(printer->cells.out, view, *row);
		if (block) {
			put_calls(printer, block, CALLEES, inner_sums);
			put_rule(printer->cells.out);
		}
	}
}

static void put_chunk(void *data, size_t index, Writer *out)
{
	struct printer printer = *(const struct printer *)data;
	const GArray *shown = printer.table->shown;
	const row_id *rows = (const row_id *)shown->data;
	g_autofree struct amount *sums = g_new0(struct amount, printer.table->columns);
	printer.cells = (struct cells){ out, 0 };
	put_rows(&printer, rows + index * printer.chunk,
		 rows + MIN((index + 1) * printer.chunk, shown->len), sums);
}

static void put_symbols(Writer *out, View *view, const struct style *style)
{
	const Table *table = view->table;
	g_autoptr(Writer) names = writer_new(-1);
	g_autofree size_t *name_starts = g_new0(size_t, (size_t)table->rows->count + 1);
	// Running sums and the walk of a tree are for one thread.
	size_t chunk = style->accumulated || table->query->tree ? MAX(table->shown->len, 1)
								: ROWS_PER_CHUNK;
	struct printer printer = { { out, 0 },
				   view,
				   table,
				   style,
				   table->query->shows_addresses || table->query->details,
				   names,
				   name_starts,
				   chunk };
	lay_out_names(&printer);
	if (style->header)
		put_titles(&printer);
	if (view->graph)
		put_rule(out);
	parallel_write(out, table->query->jobs, (table->shown->len + chunk - 1) / chunk, put_chunk,
		       &printer);
}

void write_text(Writer *out, View *view, const struct style *style)
{
	if (style->header)
		put_preamble(out, view->table);
	if (view->summary)
		put_summary(out, view, style);
	else if (view->branches)
		put_branches(out, view, style);
	else
		put_symbols(out, view, style);
}
