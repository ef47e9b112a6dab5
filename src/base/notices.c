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
