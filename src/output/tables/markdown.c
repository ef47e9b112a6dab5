// The chosen view as a table of GitHub's Markdown, for an issue or a review.
#include "../common/labels.h"
#include "../common/verdict.h"
#include "layout.h"

// Prose may hold names too. A backslash keeps a mark from starting markup, but only a character
// reference keeps it from being HTML, a mention or a link to an issue.
static void put_escaped(Writer *out, struct span text)
{
	for (const char *at = text.at; at < span_end(text); at++) {
		if (strchr("<>&#@|\\", *at))
			put_format(out, "&#%d;", *at);
		else
			put_format(out, strchr("`*_[]~$", *at) ? "\\%c" : "%c", *at);
	}
}

// Within backticks nothing is markup, a link or a mention; only a table's bar must not be there.
static void put_code(Writer *out, struct span text)
{
	if (!text.size)
		return;
	if (!span_find(text, "`") && !span_find(text, "|") && *text.at != ' ') {
		put_format(out, "`%.*s`", SPAN_ARG(text));
		return;
	}
	put_text(out, "<code>");
	for (; span_starts(text, " ") || span_starts(text, "|  "); text = span_skip(text, 1))
		put_text(out, *text.at == ' ' ? "&nbsp;" : "&#124;");
	put_escaped(out, text);
	put_text(out, "</code>");
}

static void put_line(Writer *out, const char *lead, const char *text, const char *end)
{
	put_text(out, lead);
	put_escaped(out, span_of(text));
	put_text(out, end);
}

static void put_gate(Writer *out, const Gate *gate)
{
	g_autoptr(GPtrArray) lines = gate_lines(gate);
	for (unsigned i = 0; i < lines->len; i++)
		put_line(out, i ? "- " : "**", lines->pdata[i], i ? "\n" : "**\n\n");
	if (lines->len > 1)
		put_char(out, '\n');
}

static void put_head(Writer *out, const View *view)
{
	const Scope *scope = view->scope;
	g_autoptr(GPtrArray) verdict = comparison_lines(view->table);
	put_gate(out, view->gate);
	for (unsigned i = 0; i < verdict->len; i++)
		put_line(out, "", verdict->pdata[i], "\n\n");
	for (uint32_t class = 0; !verdict->len && class < scope->classes->count; ++class) {
		const struct class_side *side = scope_side(scope, class, SIDE_MAIN);
		g_autofree char *label = class_label(side);
		struct figure total = table_total(view->table, class).now;
		put_code(out, span_of(label));
		if (total.counted)
			put_format(out, ": %" PRId64 " samples", total.samples);
		if (side->event.unit || is_value_type(&side->event))
			put_format(out, "%s %s", total.counted ? "," : ":",
				   quantity_text(&side->event, total.weight).text);
		put_text(out, "\n\n");
	}
}

static void put_notices(Writer *out, const GPtrArray *notices)
{
	for (unsigned i = 0; notices && i < notices->len; i++)
		put_line(out, "\n> ", notices->pdata[i], "\n");
}

// Returns the number of columns.
static unsigned put_titles_of(Writer *out, const Layout *layout, const GArray *columns,
			      uint32_t class)
{
	for_each_in(const struct column, column, columns) {
		g_autofree char *title = column_title(column, layout->view->scope, class, false);
		put_char(out, ' ');
		put_escaped(out, span_of(*title ? title : "beyond noise"));
		put_text(out, " |");
	}
	return columns->len;
}

// A table cannot do without its titles, even under --no-header.
static void put_titles(Writer *out, const Layout *layout)
{
	const View *view = layout->view;
	put_text(out, view->graph ? "| |" : "|");
	unsigned figures = put_titles_of(out, layout, layout->front, 0);
	for (uint32_t class = 0; class < view->scope->classes->count; ++class)
		figures += put_titles_of(out, layout, layout->figures, class);
	unsigned names = put_titles_of(out, layout, layout->names, 0);
	put_text(out, view->graph ? "\n|---|" : "\n|");
	for (unsigned i = 0; i < figures + names; i++)
		put_text(out, i < figures ? "--:|" : "---|");
	put_char(out, '\n');
}

static void put_cells(Writer *out, Filler *filler, const GArray *columns, bool as_code, bool bold)
{
	for_each_in(const struct column, column, columns) {
		struct span cell = filled_cell(filler, column);
		bool is_bold = bold && column + 1 == column_end;
		put_text(out, is_bold ? " **" : " ");
		if (as_code)
			put_code(out, cell);
		else
			put_escaped(out, span_trim(cell));
		put_text(out, is_bold ? "** |" : " |");
	}
}

static void put_row(Writer *out, Filler *filler, const Section *section, void *data)
{
	(void)section, (void)data;
	static const char *const relations[] = { [LINE_ROW] = "",
						 [LINE_CALLER] = "called by",
						 [LINE_CALLEE] = "calls",
						 [LINE_SELF] = "self" };
	const Layout *layout = filler->layout;
	const View *view = layout->view;
	const struct line *line = filler->source.line;
	put_char(out, '|');
	if (view->graph)
		put_format(out, " %s |", relations[line->kind]);
	put_cells(out, filler, layout->front, true, false);
	for (uint32_t class = 0; class < view->scope->classes->count; ++class) {
		fill_class(filler, class);
		put_cells(out, filler, layout->figures, false, false);
	}
	put_cells(out, filler, layout->names, true,
		  (view->graph || view->details) && line->kind == LINE_ROW);
	put_char(out, '\n');
}

static void write_markdown(Writer *out, const View *view, const struct style *style)
{
	g_autoptr(Layout) layout = layout_new(view, style, false);
	if (style->header)
		put_head(out, view);
	put_titles(out, layout);
	put_each_line(out, layout, put_row, NULL);
	if (style->header)
		put_notices(out, style->notices);
}

const struct format markdown_format = {
	.name = "markdown",
	.file_names = "*.md *.markdown",
	.lacks = ROW_TREES,
	.parts = PART_FLAT_SUMMARY,
	.write = write_markdown,
};
