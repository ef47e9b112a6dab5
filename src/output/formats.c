#include "output/format.h"

#include <fnmatch.h>

const struct format *const formats[] = {
	&text_format,  &xml_format,       &json_format,
	&csv_format,   &markdown_format,  &folded_format,
	&pprof_format, &callgrind_format, &dot_format,
	&svg_format,   &html_format,      &gmon_format,
	NULL,
};

const struct format *format_named(const char *name)
{
	const struct format *const *format = formats;
	while (*format && strcmp((*format)->name, name) != 0)
		format++;
	return *format;
}

const struct format *format_of_file(const char *path)
{
	for (const struct format *const *format = formats; *format; format++) {
		g_auto(GStrv) globs = g_strsplit((*format)->file_names, " ", 0);
		for (char **glob = globs; *glob; glob++) {
			if (!fnmatch(*glob, base_name(path), FNM_CASEFOLD))
				return *format;
		}
	}
	return &text_format;
}
