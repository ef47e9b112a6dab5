// Runs the stages over a text, and owns the sections and reports that they make.
#include "opreport.h"

struct section *section_new(uint32_t first_line)
{
	struct section *section = g_new(struct section, 1);
	*section = (struct section){ .first_line = first_line,
				     .events = array_of(struct stated_event),
				     .columns = array_of(struct stated_column),
				     .rows = array_of(struct report_row) };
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
	g_free(section->cpu);
	g_free(section->mhz);
	remarks_clear(&section->remarks);
	g_free(section);
}

static void report_free(void *report)
{
	g_array_unref(((struct report *)report)->groups);
	g_free(report);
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

void find_opreport_reports(const GArray *lines, GStringChunk *strings, struct findings *findings)
{
	GPtrArray *sections = find_sections(lines, strings, findings);
	GPtrArray *reports = g_ptr_array_new_with_free_func(report_free);
	g_ptr_array_add(findings->owned, sections);
	g_ptr_array_add(findings->owned, reports);
	bool all_lone = true;
	for (unsigned i = 0; i < sections->len; i++)
		all_lone &= is_lone_row(sections->pdata[i]);
	for_each_pointer(struct section, section, sections) {
		if (is_lone_row(section) && !all_lone) {
			g_array_append_val(findings->strays, section_row(section, 0)->line);
			continue;
		}
		if (!section->remarks.defect && split_names(section))
			assign_roles(section);
		find_reports(section, reports);
	}
	for (unsigned i = 0; i < reports->len; i++) {
		struct report *report = reports->pdata[i];
		struct candidate candidate = { .line = first_line_of(report),
					       .has_symbols =
						       report->section->kind != REPORT_SUMMARY,
					       .remarks = &report->section->remarks,
					       .add = add_report,
					       .report = report,
					       .is_other_kind = report->section->is_other_view };
		g_array_append_val(findings->candidates, candidate);
	}
}
