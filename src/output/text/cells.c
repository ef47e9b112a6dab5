#include "text.h"

#include <math.h>
#include <stdio.h>

static void begin_cell(struct cells *cells)
{
	put_repeated(cells->out, ' ', cells->padding);
}

static void end_cell(struct cells *cells, size_t length, size_t width)
{
	cells->padding = length < width ? width - length : 1;
}

static void cell_bytes(struct cells *cells, const char *text, size_t length, size_t width)
{
	begin_cell(cells);
	put_bytes(cells->out, text, length);
	end_cell(cells, length, width);
}

void cell_text(struct cells *cells, const char *text, size_t width)
{
	if (*text)
		cell_bytes(cells, text, strlen(text), width);
	else
		cells->padding += width;
}

void cell_number(struct cells *cells, int64_t number, size_t width)
{
	begin_cell(cells);
	end_cell(cells, put_number(cells->out, number), width);
}

void cell_format(struct cells *cells, size_t width, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	cell_text(cells, text, width);
}

void cells_end(struct cells *cells)
{
	put_char(cells->out, '\n');
	cells->padding = 0;
}

size_t format_percent(char text[32], double percent, bool signed_)
{
	enum { WIDTH = 7 };
	if (percent == 0 || (percent == 100 && !signed_))
		return g_strlcpy(text, percent == 0 ? "      0" : "100.000", WIDTH + 1);
	// printf takes as long as all the rest of a line, so it is kept for the rare values, and
	// for those so near a half that only exact arithmetic rounds them as it would.
	double scaled = percent * 10000;
	if (!signed_ && percent > 0.001 && percent < 99.9999 &&
	    fabs(scaled - floor(scaled) - 0.5) > 1e-6) {
		unsigned digits = (unsigned)(scaled + 0.5);
		for (int i = WIDTH - 1; i >= 0; i--) {
			text[i] = (char)(i == 2 ? '.' : !i && !digits ? ' ' : '0' + digits % 10);
			digits /= i == 2 ? 1 : 10;
		}
		text[WIDTH] = '\0';
		return WIDTH;
	}
	if (fabs(percent) > 0.001 && fabs(percent) < 1e15)
		snprintf(text, 32, signed_ ? "%+7.4f" : "%7.4f", percent);
	else
		snprintf(text, 32, signed_ ? "%+7.1e" : "%7.1e", percent);
	if (g_str_has_prefix(text, "100."))
		text[WIDTH] = '\0';
	return strlen(text);
}

void cell_percent(struct cells *cells, double share, size_t width)
{
	char text[32];
	cell_bytes(cells, text, format_percent(text, share * 100, false), width);
}

void cell_address(struct cells *cells, uint64_t address, bool wide)
{
	char text[16];
	size_t length = 0;
	for (; address || length < (wide ? 16 : 8); address >>= 4)
		text[sizeof text - ++length] = "0123456789abcdef"[address & 15];
	cell_bytes(cells, text + sizeof text - length, length, WIDTH_VMA);
}

void cell_line(struct cells *cells, struct source_line line, bool long_filenames)
{
	if (!line.file)
		return cell_text(cells, "(no location information)", WIDTH_LINE);
	const char *file = long_filenames ? line.file : base_name(line.file);
	begin_cell(cells);
	put_text(cells->out, file);
	put_char(cells->out, ':');
	end_cell(cells, strlen(file) + 1 + put_number(cells->out, (int64_t)line.number),
		 WIDTH_LINE);
}

const char *change_title(const struct query *query)
{
	return query->computation == COMPUTE_RATIO   ? "ratio"
	       : query->computation == COMPUTE_WDIFF ? "wdiff"
						     : "delta";
}

void cell_change(struct cells *cells, const Table *table, struct amount after, struct amount before,
		 struct change change)
{
	const struct query *query = table->query;
	double value = computed_change(query, after, before, change.delta);
	if (isnan(value))
		cell_text(cells, "N/A", WIDTH_CHANGE);
	else if (query->computation == COMPUTE_RATIO)
		cell_format(cells, WIDTH_CHANGE, "%.6f", value);
	else
		cell_format(cells, WIDTH_CHANGE,
			    query->computation == COMPUTE_WDIFF ? "%+.0f" : "%+.4f", value);
	cell_text(cells, change.marked ? "*" : "", WIDTH_MARK);
}

const char *shown_path(const Table *table, const char *path)
{
	return table->query->long_filenames ? path : base_name(path);
}
