#include "sheet.h"

#include "../common/numbers.h"
#include "../common/preamble.h"

#include <fnmatch.h>

enum { COUNT_WIDTH = 6, CELL_WIDTH = 14 };

bool has_samples(struct samples samples)
{
	return !amounts_are_zero(samples.self) || !amounts_are_zero(samples.children);
}

bool is_sampled(const struct sheet *sheet, bucket_id bucket)
{
	return bucket != NO_ID && has_samples(bucket_samples(sheet->buckets, bucket));
}

double largest_share(const struct sheet *sheet, struct samples samples)
{
	double most = leading_share(sheet->table, samples, 0);
	for (uint32_t class = 1; class < sheet->table->scope->classes->count; ++class)
		most = MAX(most, leading_share(sheet->table, samples, class));
	return most;
}

// A glob may match the file's base name, one directory's name, or several names in a row.
static bool matches_any(const GPtrArray *globs, const char *path)
{
	for (unsigned i = 0; globs && i < globs->len; i++) {
		const char *glob = globs->pdata[i];
		for (const char *slash = path; slash; slash = strchr(slash + 1, '/')) {
			if (!fnmatch(glob, slash + (*glob != '/'), FNM_PATHNAME | FNM_LEADING_DIR))
				return true;
		}
	}
	return false;
}

bool takes_file(const struct annotation_style *style, const char *path)
{
	return !matches_any(style->exclude_files, path) &&
	       (!has_any(style->include_files) || matches_any(style->include_files, path));
}

static void put_interpretation(Writer *out, const struct annotation_style *style, bool of_assembly)
{
	const GPtrArray *parameters = style->objdump.parameters;
	put_format(out, " * Interpretation of command line:\n * Output annotated %s with samples\n",
		   of_assembly ? "assembly listing" : "source file");
	if (!of_assembly && style->threshold > 0)
		put_format(out, " * Output files where samples count reach %g%% of the samples\n",
			   style->threshold);
	else if (!of_assembly)
		put_text(out, " * Output all files\n");
	if (!has_any(parameters))
		return;
	put_text(out, " * Passing the following additional arguments to objdump ; \"");
	for (unsigned i = 0; i < parameters->len; i++) {
		g_autofree char *word = printable_line(span_of(parameters->pdata[i]));
		put_format(out, "%s ", word);
	}
	put_text(out, "\"\n");
}

void put_command_block(Writer *out, const struct sheet *sheet, bool of_assembly)
{
	put_format(out, "/* \n * Command line: %s\n * \n", sheet->style->command);
	put_interpretation(out, sheet->style, of_assembly);
	if (sheet->table->scope->query->children)
		put_text(out, " * Own samples are followed by all that passed through the line\n");
	put_text(out, " * \n");
	g_autoptr(Writer) preamble = writer_new(-1);
	put_preamble(preamble, sheet->table->scope);
	struct span rest = { preamble->data, preamble->used };
	for (struct span line; span_take_line(&rest, &line);)
		put_format(out, " * %.*s\n", SPAN_ARG(line));
	put_text(out, " */\n");
}

// opannotate lets a wide count run into the cell before it.
static size_t put_cell(Writer *out, struct figure figure, bool is_first)
{
	char digits[MOST_DIGITS], percent[NUMBER_SIZE];
	struct span count = figure.counted ? decimal_digits(digits, figure.samples) : span_of("-");
	format_percent(percent, 100 * figure_share(figure), false);
	return put_format(out, "%*.*s %s", (int)MAX(COUNT_WIDTH, count.size + !is_first),
			  SPAN_ARG(count), percent);
}

size_t put_cells(Writer *out, const Table *table, struct samples samples)
{
	size_t width = 0;
	for (uint32_t class = 0; class < table->scope->classes->count; ++class) {
		width += put_cell(out, table_measure(table, samples.self, class).now, !class);
		if (table->scope->query->children)
			width += put_cell(out, table_measure(table, samples.children, class).now,
					  false);
	}
	return width;
}

void put_row_total(Writer *out, const Table *table, row_id row)
{
	put_format(out, " /* %s total: ", table_names(table, row).shown);
	put_cells(out, table, row_samples(table, row));
	put_text(out, " */");
}

// Up to the colon. opannotate leaves two more blanks for each cell after the first.
static size_t gutter_width(const Scope *scope)
{
	size_t cells = (size_t)scope->classes->count * (scope->query->children ? 2 : 1);
	return cells * (CELL_WIDTH + 2) - 1;
}

void put_sheet_line(Writer *out, const struct sheet *sheet, struct sheet_line line)
{
	bool sampled = is_sampled(sheet, line.bucket);
	size_t width = gutter_width(sheet->table->scope);
	size_t used =
		sampled ? put_cells(out, sheet->table, bucket_samples(sheet->buckets, line.bucket))
			: 0;
	put_repeated(out, ' ', used < width ? width - used : 1);
	put_char(out, ':');
	put_text(out, line.text);
	put_text(out, line.remark ?: "");
	put_char(out, '\n');
}
