// The chosen view as one table of RFC 4180, with a line for each row and class.
#include "labels.h"

#include "analysis/compare.h"

struct csv {
	Writer *out;
	View *view;
	const Table *table;
	const struct style *style;
	GPtrArray *labels; // by class
};

// A spreadsheet would run a field that starts like a formula, so an apostrophe goes first.
static void put_field(Writer *out, const char *text)
{
	bool quoted = strpbrk(text, "\",;") != NULL;
	put_text(out, quoted ? "\"" : "");
	const char *first = text + strspn(text, " ");
	put_text(out, *first && strchr("=+-@", *first) ? "'" : "");
	for (; *text; text++)
		put_repeated(out, *text, *text == '"' ? 2 : 1);
	put_text(out, quoted ? "\"," : ",");
}

static void put_names(const struct csv *csv, row_id row)
{
	put_field(csv->out, table_image(csv->table, row)->path);
	put_field(csv->out, table_symbol(csv->table, row)->shown);
}

static void put_place(const struct csv *csv, uint64_t address, struct source_line line)
{
	if (csv->table->query->shows_addresses || csv->table->query->details || csv->view->branches)
		put_format(csv->out, "0x%" PRIx64 ",", address);
	if (csv->style->lines) {
		put_field(csv->out, line.file ?: "");
		put_format(csv->out, "%" PRIu64 ",", line.number);
	}
}

static void put_share(const struct csv *csv, const char *lead, struct amount part,
		      struct amount whole)
{
	put_format(csv->out, "%s%" PRId64 ",%" PRId64 ",%.6f", lead, part.samples,
		   whole_weight(part), 100 * share_of(part, whole));
}

// `row` is NO_ID on a line that is not a symbol's own.
static void put_figures(const struct csv *csv, uint32_t class, const struct amount *parts,
			const struct amount *wholes, row_id row, size_t comparisons)
{
	const Table *table = csv->table;
	put_share(csv, "", parts[class], wholes[class]);
	if (table->query->children) {
		parts = row == NO_ID ? parts : table_children(table, row);
		wholes = table->totals;
		put_share(csv, ",", parts[class], wholes[class]);
	}
	if (table_compares(table)) {
		struct change change = row == NO_ID
					       ? change_of(table, parts, wholes, class, comparisons)
					       : row_change(table, row, class);
		put_share(csv, ",", parts[table->class_count + class],
			  wholes[table->class_count + class]);
		put_format(csv->out, ",%.6f,%d", change.delta, change.marked);
	}
	put_text(csv->out, "\r\n");
}

static void put_figure_titles(const struct csv *csv)
{
	put_text(csv->out, "samples,weight,percent");
	if (csv->table->query->children)
		put_text(csv->out, ",children_samples,children_weight,children_percent");
	if (table_compares(csv->table))
		put_text(csv->out, ",base_samples,base_weight,base_percent,delta,significant");
	put_text(csv->out, "\r\n");
}

static void put_summary(const struct csv *csv, uint32_t class)
{
	const GPtrArray *applications = csv->view->summary->applications;
	for (unsigned i = 0; i < applications->len; i++) {
		const struct summary_entry *application = applications->pdata[i];
		for (unsigned j = 0; j < summary_part_count(application); j++) {
			const struct summary_entry *entry = summary_part(application, j);
			put_field(csv->out, csv->labels->pdata[class]);
			put_field(csv->out,
				  profile_image(csv->table->profile, entry->application)->path);
			put_field(csv->out,
				  profile_image(csv->table->profile, summary_image(entry))->path);
			put_figures(csv, class, entry->amounts, csv->table->totals, NO_ID,
				    applications->len);
		}
	}
}

static void begin_line(const struct csv *csv, uint32_t class, row_id row)
{
	put_field(csv->out, csv->labels->pdata[class]);
	put_field(csv->out, table_app(csv->table, row)->path);
	put_names(csv, row);
}

static void put_calls(const struct csv *csv, uint32_t class, row_id row)
{
	g_auto(CallBlock) room = { 0 };
	const CallBlock *block = callgraph_block(csv->view->graph, row, &room);
	const struct symbol *symbol = table_symbol(csv->table, row);
	for (enum block_side side = 0; side < BLOCK_SIDES; side++) {
		for_each_in(const struct call_line, line, block->lines[side]) {
			if (line->is_self)
				continue;
			begin_line(csv, class, row);
			put_place(csv, symbol->address, symbol->line);
			put_field(csv->out, side == CALLERS ? "caller" : "callee");
			put_names(csv, line->row);
			put_figures(csv, class, line->amounts,
				    csv->style->global_percent ? csv->table->totals
							       : block->totals[side],
				    NO_ID,
				    2 * csv->view->graph->arc_count + csv->table->rows->count);
		}
	}
}

static void put_symbol(const struct csv *csv, uint32_t class, row_id row)
{
	const Table *table = csv->table;
	const Details *details = csv->view->details;
	for (uint32_t i = 0; details && i < details_count(details, row); i++) {
		const struct detail *detail = details_at(details, row, i);
		begin_line(csv, class, row);
		put_place(csv, detail->address, detail->line);
		put_figures(csv, class, detail->amounts,
			    csv->style->global_percent ? table->totals : table_self(table, row),
			    NO_ID, details->entries->count);
	}
	if (details)
		return;
	begin_line(csv, class, row);
	put_place(csv, table_symbol(table, row)->address, table_symbol(table, row)->line);
	put_text(csv->out, csv->view->graph ? "self,,," : "");
	put_figures(csv, class, table_self(table, row), table->totals, row, 0);
	if (csv->view->graph)
		put_calls(csv, class, row);
}

static void put_branch(const struct csv *csv, uint32_t class, const struct branch *branch)
{
	const Table *table = csv->table;
	bool by_address = table->query->details || table->query->view == VIEW_BLOCKS;
	put_field(csv->out, csv->labels->pdata[class]);
	put_field(csv->out, table_app(table, branch->rows[FROM])->path);
	for (int end = 0; end < BRANCH_ENDS; end++) {
		const struct location *at =
			profile_location(table->profile, branch->locations[end]);
		const struct symbol *symbol = table_symbol(table, branch->rows[end]);
		put_names(csv, branch->rows[end]);
		put_place(csv, by_address ? at->address : symbol->address,
			  by_address ? (struct source_line){ at->file, at->line } : symbol->line);
	}
	for (uint32_t column = class; column < table->columns; column += table->class_count) {
		struct branch_figures figures = branch->figures[column];
		put_format(csv->out, "%s%" PRId64 ",%.6f,%" PRId64 ",%.0f,%.2f",
			   column == class ? "" : ",", figures.count,
			   100 * branch_share(csv->view->branches, branch, column),
			   figures.mispredicted, figures.cycles, average_cycles(figures));
	}
	put_text(csv->out, "\r\n");
}

static void put_titles(const struct csv *csv)
{
	const View *view = csv->view;
	const struct query *query = csv->table->query;
	put_text(csv->out, "class,app,");
	if (view->branches) {
		put_text(csv->out, csv->style->lines
					   ? "from_image,from_symbol,from_address,from_file,from_"
					     "line,to_image,to_symbol,to_address,to_file,to_line,"
					   : "from_image,from_symbol,from_address,to_image,to_"
					     "symbol,to_address,");
		put_text(csv->out, "count,percent,mispredicted,cycles,average_cycles");
		put_text(csv->out, table_compares(csv->table)
					   ? ",base_count,base_percent,base_mispredicted,base_"
					     "cycles,base_average_cycles\r\n"
					   : "\r\n");
		return;
	}
	put_text(csv->out, view->summary ? "image," : "image,symbol,");
	put_text(csv->out, query->shows_addresses || query->details ? "address," : "");
	put_text(csv->out, csv->style->lines ? "file,line," : "");
	put_text(csv->out, view->graph ? "relation,other_image,other_symbol," : "");
	put_figure_titles(csv);
}

void write_csv(Writer *out, View *view, const struct style *style)
{
	const Table *table = view->table;
	g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
	struct csv csv = { out, view, table, style, labels };
	if (style->header)
		put_titles(&csv);
	for (uint32_t class = 0; class < table->class_count; ++class) {
		g_ptr_array_add(labels, class_label(table, class));
		if (view->summary)
			put_summary(&csv, class);
		for (unsigned i = 0; view->branches && i < view->branches->shown->len; i++)
			put_branch(&csv, class, view->branches->shown->pdata[i]);
		for (unsigned i = 0; !view->summary && !view->branches && i < table->shown->len;
		     i++)
			put_symbol(&csv, class, g_array_index(table->shown, row_id, i));
	}
}
