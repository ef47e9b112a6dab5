// Runs the stages over a text, picks one of its reports, and tells what was left aside.
#include "report.h"

#include "io/files.h"

enum { MOST_LISTED = 8 };

static void report_clear(void *report)
{
	g_array_unref(((struct report *)report)->groups);
}

static uint32_t first_line_of(const struct report *report)
{
	const struct section *section = report->section;
	const struct group *first = (const struct group *)report->groups->data;
	return report->groups->len && first->first ? section_row(section, first->first)->line
						   : section->first_line;
}

// One row with no heading, amid other text, is more likely a quotation than a report.
static bool is_lone_row(const struct section *section)
{
	return section->rows->len == 1 && !section->has_header && !section->events->len;
}

static void collect_reports(GPtrArray *sections, GArray *reports, GArray *strays)
{
	bool all_lone = true;
	for (unsigned i = 0; i < sections->len; i++)
		all_lone &= is_lone_row(sections->pdata[i]);
	for (unsigned i = 0; i < sections->len; i++) {
		struct section *section = sections->pdata[i];
		if (is_lone_row(section) && !all_lone) {
			g_array_append_val(strays, section_row(section, 0)->line);
			continue;
		}
		if (!section->defect && split_names(section))
			assign_roles(section);
		find_reports(section, reports);
	}
}

// The caller frees it.
static char *list_numbers(const GArray *numbers)
{
	GString *list = g_string_new(NULL);
	for (unsigned i = 0; i < MIN(numbers->len, MOST_LISTED); i++)
		g_string_append_printf(list, "%s%u", i ? ", " : "",
				       g_array_index(numbers, uint32_t, i));
	if (numbers->len > MOST_LISTED)
		g_string_append_printf(list, " and %u more", numbers->len - MOST_LISTED);
	return g_string_free(list, false);
}

// The number of the report to read if the user names none: the first that has what the view needs.
static uint64_t default_report(const struct import *import, const GArray *reports)
{
	for (unsigned i = 0; import->options->needs.symbols && i < reports->len; i++) {
		const struct section *section = g_array_index(reports, struct report, i).section;
		if (section->kind != REPORT_SUMMARY)
			return i + 1;
	}
	return 1;
}

static bool import_chosen(struct import *import, const char *name, const GArray *reports,
			  GError **error)
{
	uint64_t number = import->spec->report ?: default_report(import, reports);
	if (number > reports->len)
		return fail(error, "report:%" PRIu64 ": %s holds %u report%s", number, name,
			    reports->len, reports->len == 1 ? "" : "s");
	g_autoptr(GArray) starts = array_of(uint32_t);
	for_each_in(const struct report, report, reports) {
		uint32_t line = first_line_of(report);
		g_array_append_val(starts, line);
	}
	g_autofree char *list = list_numbers(starts);
	if (reports->len > 1 && !import->spec->report)
		import_note(import,
			    "%s holds %u reports, at lines %s; this is the first%s, and report:N "
			    "picks another",
			    name, reports->len, list, number > 1 ? " with symbols" : "");

	const struct report *report = &g_array_index(reports, struct report, number - 1);
	const struct section *section = report->section;
	if (section->defect || !add_report(import, report))
		return fail(error, "%s:%s", name, section->defect);
	for (unsigned i = 0; i < section->warnings->len; i++)
		import_warn(import, "%s:%s", name, (char *)section->warnings->pdata[i]);
	return true;
}

bool report_import(struct import *import, Stream *stream, bool *found, GError **error)
{
	const char *name = stream_name(stream);
	g_autoptr(GBytes) bytes = stream_read_all(stream, error);
	if (!bytes)
		return false;
	g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 16);
	g_autoptr(GArray) lines = strip_surroundings(span_of_bytes(bytes), strings, error);
	if (!lines) {
		g_prefix_error(error, "%s:", name);
		return false;
	}
	g_autoptr(GArray) strays = array_of(uint32_t);
	bool has_annotation;
	g_autoptr(GPtrArray) sections = find_sections(lines, strings, strays, &has_annotation);
	g_autoptr(GArray) reports = array_of(struct report);
	g_array_set_clear_func(reports, report_clear);
	collect_reports(sections, reports, strays);
	if (has_annotation && !reports->len)
		return fail(error,
			    "%s is opannotate's text, which cannot be read as a profile; give the "
			    "session, or the text of `opreport -l`",
			    name);
	if (strays->len) {
		g_autofree char *list = list_numbers(strays);
		import_warn(import,
			    "%s: left out what looks like a report's row but was not understood, "
			    "on line%s %s",
			    name, strays->len == 1 ? "" : "s", list);
	}
	*found = reports->len > 0;
	return !*found || (import_check_timeless(import, name, error) &&
			   import_chosen(import, name, reports, error));
}
