// The image summary, whose numbers are right-aligned under titles that end in "|".
#include "text_parts.h"

#include "../common/labels.h"

enum { TITLE_WIDTH = 17, SHARE_WIDTH = 7 };

static char *class_title(const struct class_side *side, struct axes axes)
{
	GString *title = g_string_new(NULL);
	append_ids(title, ',', side, axes.keys);
	if (axes.event || !title->len)
		g_string_append_printf(title, ",%s:%" PRIu64, side->event.name, side->event.period);
	g_string_erase(title, 0, 1);
	if (title->len > TITLE_WIDTH) {
		const char *cut = g_utf8_find_prev_char(title->str, title->str + TITLE_WIDTH - 2);
		g_string_append(g_string_truncate(title, (size_t)(cut - title->str)), "...");
	}
	return g_string_free(title, false);
}

// A percentage takes just its seven characters here, and the mark its one.
static int width_of(const struct column *column)
{
	if (!*column->title)
		return 1;
	bool is_share = !strcmp(column->title, "%") || !strcmp(column->title, "base %");
	return is_share ? SHARE_WIDTH : (int)column->width;
}

static void put_titles(Writer *out, const Layout *layout, const char *indent)
{
	const Scope *scope = layout->view->scope;
	int width = 0;
	for_each_in(const struct column, column, layout->figures)
		width += width_of(column) + 1;
	put_text(out, indent);
	for (uint32_t class = 0; class < scope->classes->count; ++class) {
		g_autofree char *title =
			class_title(scope_side(scope, class, SIDE_MAIN), axes_of(scope));
		put_format(out, "%*s|", width - 1, title);
	}
	put_format(out, "\n%s", indent);
	for (uint32_t class = 0; class < scope->classes->count; ++class) {
		for_each_in(const struct column, column, layout->figures) {
			g_autofree char *title = column_title(column, scope, class, false);
			put_format(out, "%*s%c", width_of(column), title, *title ? '|' : ' ');
		}
	}
	put_format(out, "\n%s", indent);
	put_repeated(out, '-', (size_t)width * scope->classes->count);
	put_char(out, '\n');
}

static void put_line(Writer *out, Filler *filler, const struct line *line)
{
	const Scope *scope = filler->layout->view->scope;
	fill_line(filler, line);
	put_text(out, line->kind == LINE_PART ? "\t" : "");
	for (uint32_t class = 0; class < scope->classes->count; ++class) {
		fill_class(filler, class);
		for_each_in(const struct column, column, filler->layout->figures) {
			struct span cell = filled_cell(filler, column);
			put_format(out, "%*.*s ", width_of(column), SPAN_ARG(cell));
		}
	}
	// Unlike the other views, opreport's summary has an image's recorded path under -f.
	struct row_names names = table_names(line->table, line->row);
	const struct image *image = names.image ?: names.application;
	put_text(out, scope->query->long_filenames ? image->path : image_brief_path(image));
	put_char(out, '\n');
}

void put_summary(Writer *out, const Layout *layout, bool with_titles)
{
	g_autoptr(Filler) filler = filler_new(layout);
	g_auto(Section) section = { 0 };
	if (with_titles)
		put_titles(out, layout, "");
	for (uint32_t i = 0; i < view_section_count(layout->view); i++) {
		const GArray *lines = view_section(layout->view, i, &section);
		for_each_in(const struct line, line, lines) {
			put_line(out, filler, line);
			if (line->kind == LINE_ROW && lines->len > 1 && with_titles)
				put_titles(out, layout, "\t");
		}
	}
}
