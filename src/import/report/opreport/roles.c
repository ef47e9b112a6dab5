// Decides what each row is: a symbol's own, or one of its callers, callees, addresses or images.
#include "opreport.h"

#include <math.h>

enum { MOST_CANDIDATES = 64 };

// Rows first up to end of a section.
struct row_range {
	const struct section *section;
	uint32_t first, end;
};

static struct report_row *row_at(struct row_range rows, uint32_t index)
{
	return section_row(rows.section, index);
}

static bool same_function(const struct report_row *a, const struct report_row *b)
{
	// On a terminal the [self] line does not repeat the image and the application.
	return a->address == b->address && span_equal(a->symbol, b->symbol) &&
	       (!b->image.size || span_equal(a->image, b->image)) &&
	       (!b->application.size || span_equal(a->application, b->application)) &&
	       a->cells->count == b->cells->count;
}

// Whether the percentages of rows first up to end are all of a whole, or there are none.
static bool is_complete(struct row_range rows, uint32_t first, uint32_t end)
{
	double sum = 0, slack = 1e-9;
	for (uint32_t i = first; i < end; i++) {
		sum += row_at(rows, i)->cells->share.value;
		slack += row_at(rows, i)->cells->share.slack;
	}
	return sum == 0 || fabs(sum - 100) <= slack;
}

// The index of the [self] line, or rows.end.
static uint32_t find_self(struct row_range rows)
{
	while (rows.first < rows.end && !row_at(rows, rows.first)->is_self)
		rows.first++;
	return rows.first;
}

struct block_reader {
	struct section *section;
	bool has_indents;
	uint32_t own_indent; // of the last block's own row
	struct bounds total; // of the first class, by the blocks so far
};

// With the indentation gone, the own row is one above [self] that reads the same. If a function
// calls itself there are several, and the sums or else the total must tell. NO_ID if nothing does.
static uint32_t own_row_by_numbers(const struct block_reader *reader, struct row_range rows)
{
	uint32_t self = find_self(rows), best = NO_ID, candidates = 0;
	int best_merit = self < rows.end ? -1 : 0;
	for (uint32_t i = rows.first; i < self && candidates < MOST_CANDIDATES; i++) {
		const struct report_row *row = row_at(rows, i);
		if (self < rows.end && !same_function(row, row_at(rows, self)))
			continue;
		candidates++;
		bool adds_up = self < rows.end && is_complete(rows, rows.first, i) &&
			       is_complete(rows, i + 1, rows.end);
		bool fits = (self < rows.end || reader->total.sum > 0) &&
			    bounds_allow(&reader->total, row->cells);
		int merit = 2 * adds_up + fits;
		if (merit >= best_merit)
			best = merit > best_merit ? i : NO_ID;
		best_merit = MAX(best_merit, merit);
	}
	return rows.end - rows.first == 1 && self == rows.end && best == NO_ID &&
			       reader->total.sum == 0
		       ? rows.first
		       : best;
}

static uint32_t own_row_by_indent(const struct block_reader *reader, struct row_range rows)
{
	uint32_t own = rows.first, deepest = 0;
	for (uint32_t i = rows.first; i < rows.end; i++) {
		own = row_at(rows, i)->indent < row_at(rows, own)->indent ? i : own;
		deepest = MAX(deepest, row_at(rows, i)->indent);
	}
	uint32_t indent = row_at(rows, own)->indent, self = find_self(rows);
	// The first line of a paste often loses its indentation.
	for (uint32_t i = own + 1; own == 0 && i < self; i++) {
		bool fits = self == rows.end || same_function(row_at(rows, i), row_at(rows, self));
		if (fits && row_at(rows, i)->indent < deepest)
			return i;
	}
	bool alone = rows.end - rows.first == 1 && indent <= reader->own_indent;
	return (indent < deepest || alone) && !row_at(rows, own)->is_self ? own : NO_ID;
}

static bool read_block(struct block_reader *reader, struct row_range rows)
{
	uint32_t own = reader->has_indents ? own_row_by_indent(reader, rows) : NO_ID,
		 self = find_self(rows);
	if (own == NO_ID && (!reader->has_indents || self < rows.end))
		own = own_row_by_numbers(reader, rows);
	uint32_t line = row_at(rows, rows.first)->line;
	if (own == NO_ID && (rows.first == 0 || rows.end == reader->section->rows->len))
		section_warn(reader->section, line,
			     "left out the %u rows from here, as their block's own row is missing "
			     "or in doubt",
			     rows.end - rows.first);
	else if (own == NO_ID)
		return section_refuse(reader->section, line,
				      "this block's own row is missing, or cannot be told from its "
				      "callers and callees");
	else if (self < rows.end &&
		 (self < own || !same_function(row_at(rows, own), row_at(rows, self))))
		return section_refuse(
			reader->section, row_at(rows, self)->line,
			"this [self] line does not match its block's own row, on line %u",
			row_at(rows, own)->line);
	for (uint32_t i = rows.first; i < rows.end; i++) {
		struct report_row *row = row_at(rows, i);
		if (row->role != ROLE_UNUSED)
			row->role = own == NO_ID ? ROLE_UNUSED
				    : i < own    ? ROLE_CALLER
				    : i > own    ? ROLE_CALLEE
						 : ROLE_OWN;
		row->starts_group = i == rows.first;
	}
	if (own != NO_ID) {
		reader->own_indent = row_at(rows, own)->indent;
		bounds_add(&reader->total, row_at(rows, own)->cells, 1);
	}
	return true;
}

// A row before the next rule that must belong to a second block, or NO_ID.
static uint32_t row_of_second_block(const struct block_reader *reader, struct row_range rows)
{
	uint32_t self = find_self(rows), least = UINT32_MAX, owns = 0;
	for (uint32_t i = rows.first; i < MIN(self + 1, rows.end); i++)
		least = MIN(least, row_at(rows, i)->indent);
	for (uint32_t i = rows.first; i < rows.end; i++) {
		bool is_own = reader->has_indents && row_at(rows, i)->indent <= least &&
			      least < row_at(rows, MIN(self, rows.end - 1))->indent;
		if ((is_own && (i > self || (i && owns++))) ||
		    (i > self && row_at(rows, i)->is_self))
			return i;
	}
	return NO_ID;
}

// Where the rules are lost, a block ends when its callees add up, or at a blank line.
static uint32_t end_of_block(const struct block_reader *reader, struct row_range rows,
			     uint32_t latest)
{
	uint32_t self = find_self(rows), end = NO_ID;
	if (self >= latest)
		return NO_ID;
	if (self + 1 == latest && !row_at(rows, latest)->is_self)
		return latest;
	uint32_t own = self;
	while (own > rows.first &&
	       (own == self || !same_function(row_at(rows, own), row_at(rows, self)) ||
		(reader->has_indents && row_at(rows, own)->indent >= row_at(rows, self)->indent)))
		own--;
	double sum = 0, slack = 1e-9;
	for (uint32_t i = own + 1; i < latest && end == NO_ID; i++) {
		sum += row_at(rows, i)->cells->share.value;
		slack += row_at(rows, i)->cells->share.slack;
		if (i >= self && fabs(sum - 100) <= slack)
			end = i + 1;
	}
	// A line with a share of 0 could be the last callee as well as the next first caller.
	return end != NO_ID && end < latest && row_at(rows, end)->cells->share.value == 0 &&
			       reader->section->layout.classes > 1
		       ? NO_ID
		       : end;
}

static bool read_blocks(struct section *section)
{
	struct block_reader reader = { section, .own_indent = UINT32_MAX, .total = ANY_TOTAL };
	for (uint32_t i = 1; i < section->rows->len; i++) {
		reader.has_indents |=
			!section_row(section, i)->after_prose &&
			section_row(section, i)->indent != section_row(section, i - 1)->indent;
		reader.own_indent = MIN(reader.own_indent, section_row(section, i)->indent);
	}
	for (struct row_range rows = { section, 0, 0 }; rows.first < section->rows->len;) {
		for (rows.end = MAX(rows.end, rows.first + 1);
		     rows.end < section->rows->len && !row_at(rows, rows.end)->after_rule;)
			rows.end++;
		struct row_range block = rows;
		uint32_t second = row_of_second_block(&reader, rows);
		if (second != NO_ID && (block.end = end_of_block(&reader, rows, second)) == NO_ID)
			return section_refuse(section, row_at(rows, second)->line,
					      "a block ends somewhere above this line, but its "
					      "line of dashes is missing");
		if (!read_block(&reader, block))
			return false;
		rows.first = block.end;
	}
	return true;
}

static bool fits_parent(const struct report_row *row, const struct report_row *parent,
			const int64_t *used, uint32_t classes, bool as_share)
{
	for (uint32_t class = 0; class < classes; ++class) {
		struct bounds whole = { (double)parent->cells[class].count,
					(double)parent->cells[class].count, 0 };
		if (row->cells[class].count > parent->cells[class].count - used[class] ||
		    (as_share && !bounds_allow(&whole, &row->cells[class])))
			return false;
	}
	return true;
}

// An application's images are indented; where that is lost, they fit into it and are shares of it.
static bool read_summary(struct section *section)
{
	uint32_t classes = section->layout.classes;
	g_autofree int64_t *used = g_new0(int64_t, classes);
	const struct report_row *parent = NULL;
	bool inside = false, by_share = false, weighted = section_is_weighted(section);
	struct bounds total = ANY_TOTAL;
	for_each_in(struct report_row, row, section->rows) {
		bool aligned = parent && row->right_aligned && parent->right_aligned;
		bool fits = parent && fits_parent(row, parent, used, classes, false);
		bool is_share = fits && !weighted && fits_parent(row, parent, used, classes, true);
		bool deeper = aligned &&
			      row->indent + row->count_end > MAX(parent->indent + parent->count_end,
								 parent->count_end + 2);
		inside |= row->after_titles;
		if (parent && (deeper || row->after_titles) && !fits)
			return section_refuse(
				section, row->line,
				"this image has more samples than its application has left");
		bool nested = aligned  ? deeper
			      : inside ? fits && (is_share || !by_share)
				       : is_share && !bounds_allow(&total, row->cells);
		if (nested || (parent && row->after_titles)) {
			row->role = ROLE_NESTED;
			by_share |= is_share;
			for (uint32_t class = 0; class < classes; ++class)
				used[class] += row->cells[class].count;
		} else {
			parent = row;
			row->starts_group = true;
			inside = by_share = false;
			memset(used, 0, classes * sizeof *used);
			bounds_add(&total, row->cells, 1);
		}
	}
	return true;
}

static bool read_symbols(struct section *section)
{
	bool has_own = false;
	for_each_in(struct report_row, row, section->rows) {
		row->starts_group = row->role != ROLE_DETAIL;
		has_own |= row->role == ROLE_OWN;
		if (row->role == ROLE_DETAIL && !has_own) {
			section_warn(section, row->line,
				     "left out this address, as its symbol's row is missing");
			row->role = ROLE_UNUSED;
		}
	}
	return true;
}

bool assign_roles(struct section *section)
{
	if (!(section->kind == REPORT_SUMMARY     ? read_summary
	      : section->kind == REPORT_CALLGRAPH ? read_blocks
						  : read_symbols)(section))
		return false;
	bool told = false;
	for_each_in(struct report_row, row, section->rows) {
		bool is_foreign = section->layout.is_opstack && row->role != ROLE_OWN;
		if ((row->is_gone || is_foreign) && !told)
			section_warn(section, row->line,
				     is_foreign ? "opstack's indented rows describe whole "
						  "functions, not arcs, and are left out"
						: "only the newer side of this comparison is read; "
						  "rows marked --- are left out");
		if (row->is_gone || is_foreign) {
			row->role = ROLE_UNUSED;
			told = true;
		}
	}
	return true;
}
