// Taken branches and basic blocks.
#include "text.h"

enum { WIDTH_WIDE = 14, WIDTH_SYMBOL = 32 };

static void put_titles(struct cells *cells, const Table *table, const struct style *style,
		       bool wide)
{
	const struct query *query = table->query;
	bool blocks = query->view == VIEW_BLOCKS;
	size_t address_width = wide ? 17 : WIDTH_VMA;
	for (uint32_t class = 0; class < table->class_count; ++class) {
		cell_text(cells, "count", WIDTH_SAMPLES);
		cell_text(cells, "%", WIDTH_PERCENT);
		cell_text(cells, blocks ? "cycles" : "mispredicted", WIDTH_WIDE);
		cell_text(cells, blocks ? "avg cycles" : "cycles", WIDTH_WIDE);
		if (table_compares(table)) {
			cell_text(cells, "base count", WIDTH_BASE);
			cell_text(cells,
				  query->computation == COMPUTE_CYCLES ? "base avg" : "base %",
				  WIDTH_CHANGE);
			cell_text(cells, change_title(query), WIDTH_CHANGE + WIDTH_MARK);
		}
	}
	for (int end = 0; end < BRANCH_ENDS; end++) {
		const char *name = blocks        ? end == FROM ? "start" : "end"
				   : end == FROM ? "source"
						 : "target";
		if (blocks || query->details)
			cell_text(cells, name, address_width);
		if (style->lines)
			cell_format(cells, WIDTH_LINE, "%s line", name);
		if (!blocks) {
			cell_format(cells, WIDTH_NAME, "%s image", name);
			cell_format(cells, WIDTH_SYMBOL, "%s symbol", name);
		}
	}
	if (blocks)
		cell_text(cells, "image name", WIDTH_NAME);
	if (table->shows_application)
		cell_text(cells, "app name", WIDTH_NAME);
	if (blocks)
		cell_text(cells, "symbol name", 0);
	cells_end(cells);
}

static void put_average(struct cells *cells, struct branch_figures figures, size_t width)
{
	if (figures.timed)
		cell_format(cells, width, "%.2f", average_cycles(figures));
	else
		cell_text(cells, "-", width);
}

static void put_comparison(struct cells *cells, const View *view, const struct branch *branch,
			   uint32_t class)
{
	const Table *table = view->table;
	const Branches *branches = view->branches;
	uint32_t base = table->class_count + class;
	cell_number(cells, branch->figures[base].count, WIDTH_BASE);
	double change;
	if (table->query->computation == COMPUTE_CYCLES) {
		put_average(cells, branch->figures[base], WIDTH_CHANGE);
		if (branch_cycles_change(table, branch, class, &change))
			cell_format(cells, WIDTH_CHANGE + WIDTH_MARK, "%+.2f", change);
		else
			cell_text(cells, "N/A", WIDTH_CHANGE + WIDTH_MARK);
		return;
	}
	// The entries of one sample are not independent, so no noise test is claimed for them.
	double before = branch_share(branches, branch, base);
	cell_percent(cells, before, WIDTH_CHANGE);
	cell_change(
		cells, table, branch_amount(branches, branch->figures[class]),
		branch_amount(branches, branch->figures[base]),
		(struct change){ 100 * (branch_share(branches, branch, class) - before), false });
}

static void put_branch(struct cells *cells, const View *view, const struct style *style,
		       const struct branch *branch, bool wide)
{
	const Table *table = view->table;
	bool blocks = table->query->view == VIEW_BLOCKS,
	     by_address = blocks || table->query->details;
	for (uint32_t class = 0; class < table->class_count; ++class) {
		struct branch_figures figures = branch->figures[class];
		cell_number(cells, figures.count, WIDTH_SAMPLES);
		cell_percent(cells, branch_share(view->branches, branch, class), WIDTH_PERCENT);
		if (!blocks)
			cell_number(cells, figures.mispredicted, WIDTH_WIDE);
		cell_number(cells, (int64_t)figures.cycles, WIDTH_WIDE);
		if (blocks)
			put_average(cells, figures, WIDTH_WIDE);
		if (table_compares(table))
			put_comparison(cells, view, branch, class);
	}
	for (int end = 0; end < BRANCH_ENDS; end++) {
		const struct location *location =
			profile_location(table->profile, branch->locations[end]);
		const struct symbol *symbol = table_symbol(table, branch->rows[end]);
		if (by_address)
			cell_address(cells, location->address, wide);
		if (style->lines)
			cell_line(cells,
				  by_address
					  ? (struct source_line){ location->file, location->line }
					  : symbol->line,
				  table->query->long_filenames);
		if (!blocks) {
			cell_text(cells,
				  shown_path(table, table_image(table, branch->rows[end])->found),
				  WIDTH_NAME);
			cell_text(cells, symbol->shown, WIDTH_SYMBOL);
		}
	}
	row_id row = branch->rows[FROM];
	if (blocks)
		cell_text(cells, shown_path(table, table_image(table, row)->found), WIDTH_NAME);
	if (table->shows_application)
		cell_text(cells, shown_path(table, table_app(table, row)->found), WIDTH_NAME);
	if (blocks)
		cell_text(cells, table_symbol(table, row)->shown, 0);
	cells_end(cells);
}

void put_branches(Writer *out, View *view, const struct style *style)
{
	const GPtrArray *shown = view->branches->shown;
	bool wide = false;
	for (unsigned i = 0; i < shown->len; i++) {
		const struct branch *branch = shown->pdata[i];
		for (int end = 0; end < BRANCH_ENDS; end++)
			wide |= profile_location(view->table->profile, branch->locations[end])
					->address > UINT32_MAX;
	}
	struct cells cells = { out, 0 };
	if (style->header)
		put_titles(&cells, view->table, style, wide);
	for (unsigned i = 0; i < shown->len; i++)
		put_branch(&cells, view, style, shown->pdata[i], wide);
}
