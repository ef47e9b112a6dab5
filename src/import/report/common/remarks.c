#include "text.h"

enum { MOST_WARNINGS = 10 };

void remarks_warn(struct remarks *remarks, uint32_t line, const char *format, ...)
{
	GPtrArray *warnings = remarks->warnings =
		remarks->warnings ?: g_ptr_array_new_with_free_func(g_free);
	if (warnings->len > MOST_WARNINGS)
		return;
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	const char *more = warnings->len == MOST_WARNINGS ? " (and maybe more below)" : "";
	g_ptr_array_add(warnings, g_strdup_printf("%u: %s%s", line, text, more));
}

bool remarks_refuse(struct remarks *remarks, uint32_t line, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	remarks->defect = remarks->defect ?: g_strdup_printf("%u: %s", line, text);
	return false;
}

void remarks_clear(struct remarks *remarks)
{
	g_clear_pointer(&remarks->warnings, g_ptr_array_unref);
	g_clear_pointer(&remarks->defect, g_free);
}
