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
	{ "count", "count", 9, ALWAYS, count_cell, SIDE_MAIN },
	{ "%", "percent", 9, ALWAYS, share_cell, SIDE_MAIN },
	{ "mispredicted", NULL, 14, BRANCHES, mispredicted_cell, SIDE_MAIN },
	{ NULL, "mispredicted", 0, ALWAYS, mispredicted_cell, SIDE_MAIN },
	{ "cycles", "cycles", 14, ALWAYS, cycles_cell, SIDE_MAIN },
	{ "avg cycles", NULL, 14, BASIC_BLOCKS, average_cell, SIDE_MAIN },
	{ NULL, "average_cycles", 0, ALWAYS, average_cell, SIDE_MAIN },
	{ "base count", "base_count", 15, COMPARISON, count_cell, SIDE_BASELINE },
	{ "base %", NULL, 10, COMPARISON | SHARES, share_cell, SIDE_BASELINE },
	{ "base avg", NULL, 10, CYCLES, average_cell, SIDE_BASELINE },
	{ NULL, "base_percent", 0, COMPARISON, share_cell, SIDE_BASELINE },
	{ NULL, "base_mispredicted", 0, COMPARISON, mispredicted_cell, SIDE_BASELINE },
	{ NULL, "base_cycles", 0, COMPARISON, cycles_cell, SIDE_BASELINE },
	{ NULL, "base_average_cycles", 0, COMPARISON, average_cell, SIDE_BASELINE },
	{ "{computed}", "{computed}", 12, COMPARISON, change_cell, SIDE_MAIN },
	{ 0 },
};

const struct column branch_name_columns[] = {
	{ NULL, "app", 0, ALWAYS, application_cell, FROM },
	{ "source", NULL, 9, BRANCHES | ADDRESSES, address_cell, FROM },
	{ "source line", NULL, 28, BRANCHES | LINES, file_and_line_cell, FROM },
	{ "source image", NULL, 25, BRANCHES, image_cell, FROM },
	{ "source symbol", NULL, 32, BRANCHES, symbol_cell, FROM },
	{ "target", NULL, 9, BRANCHES | ADDRESSES, address_cell, TO },
	{ "target line", NULL, 28, BRANCHES | LINES, file_and_line_cell, TO },
	{ "target image", NULL, 25, BRANCHES, image_cell, TO },
	{ "target symbol", NULL, 32, BRANCHES, symbol_cell, TO },
	{ "start", NULL, 9, BASIC_BLOCKS, address_cell, FROM },
	{ "start line", NULL, 28, BASIC_BLOCKS | LINES, file_and_line_cell, FROM },
	{ "end", NULL, 9, BASIC_BLOCKS, address_cell, TO },
	{ "end line", NULL, 28, BASIC_BLOCKS | LINES, file_and_line_cell, TO },
	{ "image name", NULL, 25, BASIC_BLOCKS, image_cell, FROM },
	{ "app name", NULL, 25, APP_COLUMN, application_cell, FROM },
	{ "symbol name", NULL, 0, BASIC_BLOCKS, symbol_cell, FROM },
	{ NULL, "from_image", 0, ALWAYS, image_cell, FROM },
	{ NULL, "from_symbol", 0, ALWAYS, symbol_cell, FROM },
	{ NULL, "from_address", 0, ALWAYS, address_cell, FROM },
	{ NULL, "from_file", 0, LINES, file_cell, FROM },
	{ NULL, "from_line", 0, LINES, line_number_cell, FROM },
	{ NULL, "to_image", 0, ALWAYS, image_cell, TO },
	{ NULL, "to_symbol", 0, ALWAYS, symbol_cell, TO },
	{ NULL, "to_address", 0, ALWAYS, address_cell, TO },
	{ NULL, "to_file", 0, LINES, file_cell, TO },
	{ NULL, "to_line", 0, LINES, line_number_cell, TO },
	{ 0 },
};
