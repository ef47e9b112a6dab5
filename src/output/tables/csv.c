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
	for (size_t i = 0; i < text.size; i++)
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

static void put_record(Writer *out, Filler *filler, uint32_t class, const char *label)
{
	put_name(out, span_of(label));
	for_each_in(const struct column, column, filler->layout->names) {
		put_char(out, ',');
		put_name(out, filled_cell(filler, column));
	}
	fill_class(filler, class);
	for_each_in(const struct column, column, filler->layout->figures) {
		struct span cell = filled_cell(filler, column);
		put_char(out, ',');
		put_bytes(out, cell.at, cell.size);
	}
	put_text(out, "\r\n");
}

// A row comes before its callers. One that has addresses is given by those alone, and its [self]
// line would only repeat it, so that each column can be added up.
static void put_section(Writer *out, Filler *filler, const Section *section, uint32_t class,
			const char *label)
{
	bool has_addresses = filler->layout->view->details && section->lines->len > 1;
	for (int own = 1; own >= 0; own--) {
		for_each_in(const struct line, line, section->lines) {
			bool is_row = line->kind == LINE_ROW;
			if (is_row != own || line->kind == LINE_SELF)
				continue;
			fill_line(filler, line);
			fill_names(filler, section->row);
			if (!is_row || !has_addresses)
				put_record(out, filler, class, label);
		}
	}
}

static void write_csv(Writer *out, const View *view, const struct style *style)
{
	g_autoptr(Layout) layout = layout_new(view, style, true);
	g_autoptr(Filler) filler = filler_new(layout);
	g_auto(Section) section = { 0 };
	if (style->header)
		put_titles(out, layout);
	for (uint32_t class = 0; class < view->scope->classes->count; ++class) {
		g_autofree char *label = class_label(scope_side(view->scope, class, SIDE_MAIN));
		for (uint32_t i = 0; i < view_section_count(view) && !out->failure; i++) {
			view_section(view, i, &section);
			put_section(out, filler, &section, class, label);
		}
		for (uint32_t i = 0; view->branches && i < view->branches->shown->len; i++) {
			fill_branch(filler, g_array_index(view->branches->shown, uint32_t, i));
			put_record(out, filler, class, label);
		}
	}
}

const struct format csv_format = {
	.name = "csv",
	.file_names = "*.csv",
	.lacks = ROW_TREES,
	.parts = PART_FLAT_SUMMARY,
	.write = write_csv,
};
