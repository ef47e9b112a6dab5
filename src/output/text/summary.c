// The image summary, whose numbers are right-aligned under titles that end in "|".
#include "text.h"

enum { TITLE_WIDTH = 17, CHANGE_WIDTH = 35 };

static char *class_title(const Table *table, uint32_t column, struct axes axes)
{
	const struct class *class = &table->classes[column];
	const struct event *event = table_event(table, column);
	GString *title = g_string_new(NULL);
	if (axes.tid || axes.pid)
		g_string_append_printf(title, axes.tid ? ",tid:%d" : ",tgid:%d",
				       axes.tid ? class->tid : class->pid);
	if (axes.cpu)
		g_string_append_printf(title, ",cpu:%d", class->cpu);
	if (axes.event || !title->len)
		g_string_append_printf(title, ",%s:%" PRIu64, event->name, event->period);
	g_string_erase(title, 0, 1);
	if (title->len > TITLE_WIDTH) {
		const char *cut = g_utf8_find_prev_char(title->str, title->str + TITLE_WIDTH - 2);
		g_string_append(g_string_truncate(title, (size_t)(cut - title->str)), "...");
	}
	return g_string_free(title, false);
}

static void put_titles(Writer *out, const Table *table, const char *indent)
{
	bool compares = table_compares(table);
	int width = TITLE_WIDTH + (compares ? CHANGE_WIDTH : 0);
	struct axes axes = axes_of(table);
	put_text(out, indent);
	for (uint32_t class = 0; class < table->class_count; ++class) {
		g_autofree char *title = class_title(table, class, axes);
		put_format(out, "%*s|", width, title);
	}
	put_format(out, "\n%s", indent);
	for (uint32_t class = 0; class < table->class_count; ++class) {
		put_text(out, "  samples|      %|");
		if (compares)
			put_format(out, " base samples| base %%|%12s|", change_title(table->query));
	}
	put_format(out, "\n%s", indent);
	put_repeated(out, '-', (size_t)(width + 1) * table->class_count);
	put_char(out, '\n');
}

static void put_share(Writer *out, int width, struct amount part, struct amount whole)
{
	char percent[32];
	format_percent(percent, 100 * share_of(part, whole), false);
	put_format(out, "%*" PRId64 " %s ", width, part.samples, percent);
}

static void put_entry(Writer *out, const View *view, const struct summary_entry *entry,
		      const struct amount *wholes)
{
	const Table *table = view->table;
	for (uint32_t class = 0; class < table->class_count; ++class) {
		put_share(out, 9, entry->amounts[class], wholes[class]);
		if (!table_compares(table))
			continue;
		uint32_t base = table->class_count + class;
		put_share(out, 13, entry->amounts[base], wholes[base]);
		struct cells cells = { out, 1 };
		cell_change(&cells, table, entry->amounts[class], entry->amounts[base],
			    change_of(table, entry->amounts, wholes, class,
				      view->summary->applications->len));
		put_repeated(out, ' ', cells.padding);
	}
	image_id image = summary_image(entry);
	put_text(out, shown_path(table, profile_image(table->profile, image)->path));
	put_char(out, '\n');
}

void put_summary(Writer *out, View *view, const struct style *style)
{
	const Table *table = view->table;
	if (style->header)
		put_titles(out, table, "");
	for (unsigned i = 0; i < view->summary->applications->len; i++) {
		const struct summary_entry *application = view->summary->applications->pdata[i];
		put_entry(out, view, application, table->totals);
		if (application->images && style->header)
			put_titles(out, table, "\t");
		for (unsigned j = 0; application->images && j < application->images->len; j++) {
			put_char(out, '\t');
			put_entry(out, view, application->images->pdata[j],
				  style->global_percent ? table->totals : application->amounts);
		}
	}
}
