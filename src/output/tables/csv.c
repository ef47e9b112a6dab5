// The chosen view as one table of RFC 4180, with a line for each row and class.
#include "../common/labels.h"
#include "layout.h"

// A spreadsheet would run a field that starts like a formula, so an apostrophe goes first.
static void put_name(Writer *out, struct span text)
{
	bool quoted = span_find(text, "\"") || span_find(text, ",") || span_find(text, ";");
	struct span bare = span_trim(text);
	put_text(out, quoted ? "\"" : "");
	put_text(out, bare.size && strchr("=+-@", *bare.at) ? "'" : "");
	if (!quoted)
		put_bytes(out, text.at, text.size);
	for (size_t i = 0; quoted && i < text.size; i++)
		put_repeated(out, text.at[i], text.at[i] == '"' ? 2 : 1);
	put_text(out, quoted ? "\"" : "");
}

static void put_titles(Writer *out, const Layout *layout)
{
	const GArray *const parts[] = { layout->names, layout->figures };
	put_text(out, "class");
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
		for_each_in(const struct column, column, parts[i]) {
			g_autofree char *title = column_title(column, layout->view->scope, 0, true);
			put_char(out, ',');
			put_name(out, span_of(title));
		}
	}
	put_text(out, "\r\n");
}

struct labelled_class {
	uint32_t index;
	const char *label;
};

// So that each column can be added up, a row that has addresses is given by those alone, and a
// [self] line, which would repeat its row, is left out.
static bool is_repetition(const View *view, const Section *section, const struct line *line)
{
	return line->kind == LINE_SELF ||
	       (line->kind == LINE_ROW && view->details && section->lines->len > 1);
}

static void put_record(Writer *out, Filler *filler, const Section *section, void *data)
{
	const struct labelled_class *class = data;
	if (section && is_repetition(filler->layout->view, section, filler->source.line))
		return;
	put_name(out, span_of(class->label));
	for_each_in(const struct column, column, filler->layout->names) {
		put_char(out, ',');
		put_name(out, filled_cell(filler, column));
	}
	fill_class(filler, class->index);
	for_each_in(const struct column, column, filler->layout->figures) {
		struct span cell = filled_cell(filler, column);
		put_char(out, ',');
		put_bytes(out, cell.at, cell.size);
	}
	put_text(out, "\r\n");
}

static void write_csv(Writer *out, const View *view, const struct style *style)
{
	g_autoptr(Layout) layout = layout_new(view, style, true);
	if (style->header)
		put_titles(out, layout);
	for (uint32_t class = 0; class < view->scope->classes->count; ++class) {
		g_autofree char *label = class_label(scope_side(view->scope, class, SIDE_MAIN));
		put_each_line(out, layout, put_record, &(struct labelled_class){ class, label });
	}
}

const struct format csv_format = {
	.name = "csv",
	.file_names = "*.csv",
	.lacks = ROW_TREES,
	.parts = PART_FLAT_SUMMARY,
	.write = write_csv,
};
