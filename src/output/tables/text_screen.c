// A view on a terminal: a plain header, the lines that fit, and a last line on what is left out.
// import/report/opreport/screen.c reads this text again.
#include "text_parts.h"

#include "../common/labels.h"
#include "../common/verdict.h"

struct printer {
	Writer *out;
	const Screen *screen;
};

G_GNUC_PRINTF(2, 3) static void put_sentence(const struct printer *printer, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	put_wrapped(printer->out, text, printer->screen->style->width);
}

char *describe_total(const struct event *event, struct figure total)
{
	if (event->shares_only && !total.counted)
		return g_strdup("shares only");
	if (event->shares_only) // Its weights have no unit, so only the count is told.
		total.weight = (double)total.samples;
	GString *text = g_string_new(NULL);
	append_amount(text, event, total);
	return g_string_free(text, false);
}

static void put_total(const struct printer *printer, const Table *table, uint32_t class)
{
	const Scope *scope = table->scope;
	const struct class_side *side = scope_side(scope, class, SIDE_MAIN);
	struct measure total = table_total(table, class);
	g_autofree char *label = class_label(side), *now = describe_total(&side->event, total.now);
	const char *name = strcmp(label, UNKNOWN_EVENT) ? label : "In all";
	bool is_part = total.now.weight !=
		       side_weight(side, scope_amounts(scope, table->totals->selected));
	if (scope->query->comparison != COMPARE_BRACES)
		return put_sentence(printer, "%s: %s%s", name, now,
				    is_part && scope->selection->excluded
					    ? ", in the chosen functions, without callees"
					    : "");
	g_autofree char *before =
		describe_total(&scope_side(scope, class, SIDE_BASELINE)->event, total.base);
	put_sentence(printer, "%s: %s, against %s", name, now, before);
}

static void put_header(const struct printer *printer, const View *view)
{
	const Screen *screen = printer->screen;
	g_autoptr(GPtrArray) verdict = verdict_lines(view);
	for (unsigned i = 0; i < verdict->len; i++)
		put_sentence(printer, "%s", (char *)verdict->pdata[i]);
	for (uint32_t class = 0; !verdict->len && class < screen->digest->classes; ++class)
		put_total(printer, view->table, class);
	if (screen->only_image)
		put_sentence(printer, "Image: %s", screen->only_image->name);
}

// What had no room is told even without a header.
static void put_omissions(const struct printer *printer, const Scope *scope)
{
	const Screen *screen = printer->screen;
	if (screen->digest->classes < scope->classes->count) {
		struct axes axes = axes_of(scope);
		const char *word =
			axes.keys ? label_keys[g_bit_nth_lsf(axes.keys, -1)].stored : NULL;
		if (word)
			put_sentence(printer,
				     "The first of %u columns; %s:N picks one, --merge=%s adds "
				     "them up, --format=text shows all.",
				     scope->classes->count, word, word);
		else
			put_sentence(printer,
				     "The first of %u events; event:NAME picks one, --format=text "
				     "shows all.",
				     scope->classes->count);
	}
	if (screen->dropped->len)
		put_sentence(printer, "No room for %s; --format=text shows all columns.",
			     screen->dropped->str);
}

// Names each class above its columns, by what tells it from the others.
static void put_captions(Writer *out, const Screen *screen)
{
	const Scope *scope = screen->layout->view->scope;
	struct axes axes = axes_of(scope);
	long padding = 0, width = screen_class_width(screen);
	for_each_in(const struct column, column, screen->layout->front)
		padding += column->width + COLUMN_GAP;
	for (uint32_t class = 0; class < screen->digest->classes; ++class) {
		const struct class_side *side = scope_side(scope, class, SIDE_MAIN);
		g_autoptr(GString) label = g_string_new(axes.event ? side->event.name : "");
		append_ids(label, ' ', side, axes.keys);
		g_autofree char *caption = text_fitted(g_strchug(label->str), width - COLUMN_GAP);
		put_format(out, "%*s%s", (int)padding, "", caption);
		padding = width - text_width(caption);
	}
	put_char(out, '\n');
}

static void put_block_rule(const struct printer *printer)
{
	const struct style *style = printer->screen->style;
	if (printer->screen->layout->view->graph)
		put_rule(printer->out,
			 (size_t)MIN(screen_line_width(printer->screen), style->width),
			 style->colour);
}

static void put_line(void *data, Filler *filler, const Section *section, bool ends_section)
{
	const struct printer *printer = data;
	const View *view = filler->layout->view;
	if (printer->out->failure)
		return;
	bool colour = printer->screen->style->colour && section && is_own_line(filler->source.line);
	if (colour)
		put_colour(printer->out, view, section, filler->source.line);
	put_screen_line(printer->out, printer->screen, filler);
	put_text(printer->out, colour ? PLAIN "\n" : "\n");
	if (ends_section && section && view->scope->query->tree)
		put_tree(printer->out, view, section->row, printer->screen);
	if (ends_section)
		put_block_rule(printer);
}

static void put_left_out(const struct printer *printer, const View *view)
{
	const Digest *digest = printer->screen->digest;
	double limit = view->scope->query->tree_threshold;
	if (style_option(printer->screen->style, "threshold"))
		return;
	g_autoptr(GString) text = g_string_new(NULL);
	if (digest->rows)
		g_string_append_printf(text, " and %u row%s (%.2f%%)", digest->rows,
				       digest->rows == 1 ? "" : "s", 100 * digest->share);
	if (digest->lines)
		g_string_append_printf(text, " and %u small %s%s", digest->lines,
				       view->graph ? "call" : "part",
				       digest->lines == 1 ? "" : "s");
	if (printer->screen->prunes_chains)
		g_string_append_printf(text, " and chains below %g%%", limit);
	if (view->top_down && view->top_down->pruned != 0)
		g_string_append_printf(text, " and branches below %g%% (%.2f%% in all)", limit,
				       100 * view->top_down->pruned);
	if (text->len)
		put_sentence(printer, "Left out: %s; -t 0 shows all.", text->str + strlen(" and "));
}

void put_screen_sentences(Writer *out, const Screen *screen)
{
	struct printer printer = { out, screen };
	if (screen->style->header)
		put_header(&printer, screen->layout->view);
	put_omissions(&printer, screen->layout->view->scope);
}

void put_screen_headings(Writer *out, const Screen *screen)
{
	if (screen->digest->classes > 1)
		put_captions(out, screen);
	put_text(out, screen->style->colour ? "\033[1m" : "");
	put_screen_titles(out, screen);
	put_text(out, screen->style->colour ? PLAIN "\n" : "\n");
}

void put_screen(Writer *out, const View *view, const struct style *style)
{
	g_autoptr(Screen) screen = screen_new(view, style, NULL);
	struct printer printer = { out, screen };
	put_screen_sentences(out, screen);
	if (style->header) {
		put_char(out, '\n');
		put_screen_headings(out, screen);
	}
	put_block_rule(&printer);
	digest_walk(screen->digest, screen->layout, put_line, &printer);
	put_left_out(&printer, view);
}
