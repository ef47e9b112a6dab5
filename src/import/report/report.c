// Runs both readers over a text, picks one of its reports, and tells what was left aside.
#include "common/text.h"

#include "../common/timing.h"
#include "base/notices.h"
#include "base/writer.h"
#include "io/files.h"

enum { MOST_LISTED = 8 };

// The caller frees it.
static char *list_numbers(const GArray *numbers)
{
	struct name_list list = name_list_new(MOST_LISTED);
	for_each_in(const uint32_t, number, numbers) {
		char room[MOST_DIGITS];
		name_list_add(&list, decimal_digits(room, *number));
	}
	return name_list_finish(&list);
}

// The number of the report to read if the user names none: the first that has what the view needs.
static uint64_t default_report(const struct import *import, const GArray *reports)
{
	for (unsigned i = 0; i < reports->len; i++) {
		const struct candidate *report = &g_array_index(reports, struct candidate, i);
		if (!report->is_other_kind &&
		    (report->has_symbols || !import->options->needs.symbols))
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
	for_each_in(const struct candidate, report, reports)
		g_array_append_val(starts, report->line);
	g_autofree char *list = list_numbers(starts);
	g_autofree char *where = g_strdup_printf(", at lines %s", list);
	if (reports->len > 1 && !import->spec->report)
		import_tell(import, &(struct concern){ .input = name, .where = where },
			    NOTE
			    "{input} holds %u reports{where}; this is the first%s, and report:N "
			    "picks another",
			    reports->len,
			    number == 1 ? ""
			    : g_array_index(reports, struct candidate, 0).is_other_kind
				    ? " that can be read"
				    : " with symbols");

	const struct candidate *chosen = &g_array_index(reports, struct candidate, number - 1);
	const struct remarks *remarks = chosen->remarks;
	if (remarks->defect || !chosen->add(import, chosen->report))
		return fail(error, "%s:%s", name, remarks->defect);
	for (unsigned i = 0; remarks->warnings && i < remarks->warnings->len; i++) {
		// Each starts with the number of its line.
		const char *text = remarks->warnings->pdata[i];
		int digits = (int)strspn(text, "0123456789");
		g_autofree char *line = g_strdup_printf(":%.*s", digits, text);
		import_tell(import, &(struct concern){ .input = name, .where = line },
			    WARNING "{input}{where}%s", text + digits);
	}
	return true;
}

static int compare_candidates(const void *a, const void *b)
{
	return COMPARE(((const struct candidate *)a)->line, ((const struct candidate *)b)->line);
}

bool report_import(struct import *import, Stream *stream, bool *found, GError **error)
{
	const char *name = stream_name(stream);
	g_autoptr(GBytes) bytes = stream_read_all(stream, error);
	if (!bytes)
		return false;
	progress_set(import->options->progress, "reading the text", 0, 0);
	g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 16);
	g_autoptr(GArray) lines = strip_surroundings(span_of_bytes(bytes), strings, error);
	if (!lines) {
		g_prefix_error(error, "%s:", name);
		return false;
	}
	g_autoptr(GArray) strays = array_of(uint32_t);
	g_autoptr(GArray) reports = array_of(struct candidate);
	g_autoptr(GPtrArray) owned =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	struct findings findings = { reports, strays, owned, false };
	find_opreport_reports(lines, strings, &findings);
	find_perf_reports(lines, strings, &findings);
	g_array_sort(reports, compare_candidates);
	if (!reports->len && !refuse_other_text(lines, name, error))
		return false;
	if (findings.has_opannotate && !reports->len)
		return fail(error,
			    "%s is opannotate's text, which cannot be read as a profile; give the "
			    "session, or the text of `opreport -l`",
			    name);
	if (!reports->len && !refuse_flawed_perf_rows(lines, name, error))
		return false;
	g_clear_pointer(&lines, g_array_unref);
	if (strays->len) {
		g_autofree char *list = list_numbers(strays);
		g_autofree char *where =
			g_strdup_printf(", on line%s %s", strays->len == 1 ? "" : "s", list);
		import_tell(import, &(struct concern){ .input = name, .where = where },
			    WARNING "{input}: left out what looks like a report's row but was not "
				    "understood{where}");
	}
	*found = reports->len > 0;
	return !*found || (import_check_timeless(import, name, error) &&
			   import_chosen(import, name, reports, error));
}
