// A section's lifetime, and what it has to tell the user.
#include "report.h"

enum { MOST_WARNINGS = 10 };

struct section *section_new(uint32_t first_line)
{
	struct section *section = g_new(struct section, 1);
	*section = (struct section){ .first_line = first_line,
				     .events = array_of(struct stated_event),
				     .columns = array_of(struct stated_column),
				     .rows = array_of(struct report_row),
				     .warnings = g_ptr_array_new_with_free_func(g_free) };
	g_array_set_clear_func(section->events, stated_event_clear);
	return section;
}

void section_free(void *data)
{
	struct section *section = data;
	for_each_in(struct report_row, row, section->rows)
		g_free(row->cells);
	g_array_unref(section->rows);
	g_array_unref(section->events);
	g_array_unref(section->columns);
	g_ptr_array_unref(section->warnings);
	g_free(section->cpu);
	g_free(section->mhz);
	g_free(section->defect);
	g_free(section);
}

void section_warn(struct section *section, uint32_t line, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	if (section->warnings->len <= MOST_WARNINGS)
		g_ptr_array_add(section->warnings,
				g_strdup_printf("%u: %s%s", line, text,
						section->warnings->len == MOST_WARNINGS
							? " (and maybe more below)"
							: ""));
}

bool section_refuse(struct section *section, uint32_t line, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	section->defect = section->defect ?: g_strdup_printf("%u: %s", line, text);
	return false;
}
