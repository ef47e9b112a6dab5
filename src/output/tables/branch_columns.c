// The columns of taken branches and of basic blocks. `which` is a side, or an end of the branch.
#include "columns.h"

#include <math.h>

static struct span count_cell(struct source *source, int which)
{
	return cell_of_count(source, source->branch.sides[which].count);
}

static struct span share_cell(struct source *source, int which)
{
	return cell_of_share(source, source->branch.sides[which].share);
}

static struct span mispredicted_cell(struct source *source, int which)
{
	return cell_of_count(source, source->branch.sides[which].mispredicted);
}

static struct span cycles_cell(struct source *source, int which)
{
	return cell_printf(source, "%.0f", source->branch.sides[which].cycles);
}

static struct span average_cell(struct source *source, int which)
{
	double average = source->branch.sides[which].average_cycles;
	return isnan(average) ? span_of(source->for_machines ? "" : "-")
			      : cell_printf(source, "%.2f", average);
}

static struct span change_cell(struct source *source, int which)
{
	(void)which;
	return cell_of_change(source, source->branch.change);
}

const struct column branch_figure_columns[] = {
	{ "count", "count", 9, ALWAYS, count_cell, SIDE_MAIN, ON_SCREEN("count", AS_COUNT, 0) },
	{ "%", "percent", 9, ALWAYS, share_cell, SIDE_MAIN, ON_SCREEN("share", AS_FIGURE, 0) },
	{ "mispredicted", NULL, 14, BRANCHES, mispredicted_cell, SIDE_MAIN,
	  ON_SCREEN("missed", AS_EXTRA, COMPARISON) },
	{ NULL, "mispredicted", 0, ALWAYS, mispredicted_cell, SIDE_MAIN, OFF_SCREEN },
	{ "cycles", "cycles", 14, ALWAYS, cycles_cell, SIDE_MAIN,
	  ON_SCREEN("cycles", AS_EXTRA, COMPARISON) },
	{ "avg cycles", NULL, 14, BASIC_BLOCKS, average_cell, SIDE_MAIN,
	  ON_SCREEN("average", AS_FIGURE, 0) },
	{ NULL, "average_cycles", 0, ALWAYS, average_cell, SIDE_MAIN, OFF_SCREEN },
	{ "base count", "base_count", 15, COMPARISON, count_cell, SIDE_BASELINE, OFF_SCREEN },
	{ "base %", NULL, 10, COMPARISON | SHARES, share_cell, SIDE_BASELINE,
	  ON_SCREEN("base", AS_EXTRA, 0) },
	{ "base avg", NULL, 10, CYCLES, average_cell, SIDE_BASELINE,
	  ON_SCREEN("base", AS_EXTRA, 0) },
	{ NULL, "base_percent", 0, COMPARISON, share_cell, SIDE_BASELINE, OFF_SCREEN },
	{ NULL, "base_mispredicted", 0, COMPARISON, mispredicted_cell, SIDE_BASELINE, OFF_SCREEN },
	{ NULL, "base_cycles", 0, COMPARISON, cycles_cell, SIDE_BASELINE, OFF_SCREEN },
	{ NULL, "base_average_cycles", 0, COMPARISON, average_cell, SIDE_BASELINE, OFF_SCREEN },
	{ "{computed}", "{computed}", 12, COMPARISON, change_cell, SIDE_MAIN,
	  ON_SCREEN("{computed}", AS_FIGURE, 0) },
	{ 0 },
};

const struct column branch_name_columns[] = {
	{ NULL, "app", 0, ALWAYS, application_cell, FROM, OFF_SCREEN },
	{ "source", NULL, 9, BRANCHES | ADDRESSES, address_cell, FROM,
	  ON_SCREEN("from", AS_EXTRA, 0) },
	{ "source line", NULL, 28, BRANCHES | LINES, file_and_line_cell, FROM,
	  ON_SCREEN("source line", AS_KEY, 0) },
	{ "source image", NULL, 25, BRANCHES, image_cell, FROM,
	  ON_SCREEN("source image", AS_IMAGE, 0) },
	{ "source symbol", NULL, 32, BRANCHES, symbol_cell, FROM,
	  ON_SCREEN("source", AS_FUNCTION, 0) },
	{ "target", NULL, 9, BRANCHES | ADDRESSES, address_cell, TO, ON_SCREEN("to", AS_EXTRA, 0) },
	{ "target line", NULL, 28, BRANCHES | LINES, file_and_line_cell, TO,
	  ON_SCREEN("target line", AS_KEY, 0) },
	{ "target image", NULL, 25, BRANCHES, image_cell, TO,
	  ON_SCREEN("target image", AS_IMAGE, 0) },
	{ "target symbol", NULL, 32, BRANCHES, symbol_cell, TO,
	  ON_SCREEN("target", AS_FUNCTION, 0) },
	{ "start", NULL, 9, BASIC_BLOCKS, address_cell, FROM, ON_SCREEN("start", AS_EXTRA, 0) },
	{ "start line", NULL, 28, BASIC_BLOCKS | LINES, file_and_line_cell, FROM,
	  ON_SCREEN("start line", AS_KEY, 0) },
	{ "end", NULL, 9, BASIC_BLOCKS, address_cell, TO, ON_SCREEN("end", AS_EXTRA, 0) },
	{ "end line", NULL, 28, BASIC_BLOCKS | LINES, file_and_line_cell, TO,
	  ON_SCREEN("end line", AS_KEY, 0) },
	{ "image name", NULL, 25, BASIC_BLOCKS, image_cell, FROM, ON_SCREEN("image", AS_IMAGE, 0) },
	{ "app name", NULL, 25, APP_COLUMN, application_cell, FROM,
	  ON_SCREEN("program", AS_KEY, 0) },
	{ "symbol name", NULL, 0, BASIC_BLOCKS, symbol_cell, FROM,
	  ON_SCREEN("function", AS_FUNCTION, 0) },
	{ NULL, "from_image", 0, ALWAYS, image_cell, FROM, OFF_SCREEN },
	{ NULL, "from_symbol", 0, ALWAYS, symbol_cell, FROM, OFF_SCREEN },
	{ NULL, "from_address", 0, ALWAYS, address_cell, FROM, OFF_SCREEN },
	{ NULL, "from_file", 0, LINES, file_cell, FROM, OFF_SCREEN },
	{ NULL, "from_line", 0, LINES, line_number_cell, FROM, OFF_SCREEN },
	{ NULL, "to_image", 0, ALWAYS, image_cell, TO, OFF_SCREEN },
	{ NULL, "to_symbol", 0, ALWAYS, symbol_cell, TO, OFF_SCREEN },
	{ NULL, "to_address", 0, ALWAYS, address_cell, TO, OFF_SCREEN },
	{ NULL, "to_file", 0, LINES, file_cell, TO, OFF_SCREEN },
	{ NULL, "to_line", 0, LINES, line_number_cell, TO, OFF_SCREEN },
	{ 0 },
};
