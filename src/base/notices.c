#include "base/notices.h"

#include "base/span.h"

void add_notice(GPtrArray *notices, const char *format, ...)
{
	// Only the latest are compared, so that a flood of notices does not take quadratic time.
	enum { COMPARED = 256 };
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *raw = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *text = span_escape_unprintable(span_of(raw)) ?: g_steal_pointer(&raw);
	for (unsigned i = notices->len - MIN(notices->len, COMPARED); i < notices->len; i++) {
		if (!strcmp(notices->pdata[i], text))
			return;
	}
	g_ptr_array_add(notices, g_steal_pointer(&text));
}

struct share_text share_text(double part, double whole)
{
	struct share_text share = { "under 0.01%" };
	double percent = whole > 0 ? 100 * part / whole : 0;
	if (percent <= 0 || percent >= 0.01)
		g_snprintf(share.text, sizeof share.text, "%.2f%%", percent);
	return share;
}

struct name_list name_list_new(unsigned most)
{
	return (struct name_list){ g_string_new(NULL), 0, most };
}

void name_list_add(struct name_list *list, struct span name)
{
	if (list->count < list->most)
		g_string_append_printf(list->text, "%s%.*s", list->count ? ", " : "",
				       SPAN_ARG(name));
	list->count++;
}

char *name_list_finish(struct name_list *list)
{
	if (list->count > list->most)
		g_string_append_printf(list->text, " and %u more", list->count - list->most);
	return g_string_free(g_steal_pointer(&list->text), false);
}
