// Archived opreport text is read in stages, each with a file of its own:
//   surroundings.c  text      -> lines, without quoting and markup
//   preamble.c, numbers.c     -> what one line says
//   sections.c      lines     -> runs of rows with one layout, unwrapped
//   names.c         a row's tail -> location, image, application and symbol
//   roles.c         rows      -> symbols with their callers, callees, addresses or images
//   totals.c        symbols   -> reports, and the totals that their percentages imply
//   weights.c, links.c, records.c -> records of the profile
#pragma once

#include "../common/importer.h"

struct text_line {
	uint32_t number;                 // from 1
	uint32_t indent;                 // of `text`, behind the prefix
	char patch_mark;                 // '+', '-' or 0
	struct span whole, prefix, text; // the prefix ends in its last mark; `text` is trimmed
};

// The lines borrow from `strings`.
GArray *strip_surroundings(struct span text, GStringChunk *strings, GError **error);

// A printed percentage stands for value - slack up to value + slack.
struct percent {
	double value, slack;
};

struct layout {
	uint32_t classes;
	bool address, cumulative, children, diff;
	bool location, image, application;
	bool names_stated; // a header gave the three above
	bool is_of_2003; // its header says "%-age", and its percentages have six significant digits
	bool is_opstack; // OProfile 0.8's own tool, whose second pair is no class
};

struct cell {
	int64_t count, children;
	struct percent share, cumulative, children_share;
	bool is_upper_bound;
	double weight, children_weight; // set by weigh_report()
};

enum role { ROLE_OWN, ROLE_CALLER, ROLE_CALLEE, ROLE_DETAIL, ROLE_NESTED, ROLE_UNUSED };

struct report_row {
	uint32_t line, indent;
	uint32_t count_end; // the column behind the first count
	uint64_t address;
	struct cell *cells;
	struct span tail; // behind the numbers
	bool wide_address, has_decimals, is_gone;
	bool is_padded;     // still in opreport's columns
	bool right_aligned; // as a summary's row is
	bool after_rule, after_gap, after_prose, after_titles;

	bool is_self;
	struct span file, image, application, symbol;
	uint64_t file_line;
	enum role role;
	bool starts_group;
};

enum parse_result { PARSED, TOO_SHORT, NOT_A_ROW };

// `cells` has room for the layout's classes. Only the row's numbers and tail are set.
enum parse_result parse_numbers(struct span text, const struct layout *layout,
				struct report_row *row, struct cell *cells);
// The numeric columns that take in most of a line which has no header.
bool infer_layout(struct span text, struct layout *layout);
// Whether a line is opannotate's: samples, then a colon before source or assembly.
bool is_annotated_line(struct span text);
// Whether a count and a percentage stand side by side anywhere in it.
bool resembles_row(struct span text);

struct stated_event {
	char *name, *description, *mask_description; // the last two may be NULL
	uint32_t unit_mask;
	uint64_t period; // 0 if unknown
	bool weighted;
};

struct stated_column {
	int32_t pid, tid, cpu;
	uint32_t event; // an index
};

enum header_kind { NO_HEADER, PARTIAL_HEADER, WHOLE_HEADER, FOREIGN_HEADER };

bool parse_cpu_line(struct span text, struct span *name, struct span *mhz);
// Reports of 2003 give the speed on a line of its own.
bool parse_old_speed_line(struct span text, struct span *mhz);
bool starts_event_line(struct span text);
// False if the line is incomplete; the event then has what could be told.
bool parse_event_line(struct span text, struct stated_event *event);
void stated_event_clear(void *event);
bool parse_column_line(struct span text, struct stated_column *column);
// FOREIGN_HEADER is one of ours or opreport's whose rows cannot be read; *why says so.
enum header_kind parse_header(struct span text, struct layout *layout, const char **why);
// The number of "samples| %|" in a summary's titles, or 0; NO_ID if it is a comparison's.
uint32_t parse_summary_titles(struct span text);

enum report_kind { REPORT_SYMBOLS, REPORT_CALLGRAPH, REPORT_SUMMARY };

struct section {
	uint32_t first_line;
	char *cpu, *mhz;
	GArray *events, *columns;
	struct layout layout;
	bool has_header; // or titles
	bool has_self;
	enum report_kind kind;
	GArray *rows;
	GPtrArray *warnings; // "LINE: text"
	char *defect;        // the same, if it cannot be read
};

struct section *section_new(uint32_t first_line);
void section_free(void *section);
void section_warn(struct section *section, uint32_t line, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
// Keeps the first defect. Returns false.
bool section_refuse(struct section *section, uint32_t line, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

static inline struct report_row *section_row(const struct section *section, uint32_t index)
{
	return &g_array_index(section->rows, struct report_row, index);
}

static inline bool section_is_weighted(const struct section *section)
{
	for_each_in(const struct stated_event, event, section->events) {
		if (event->weighted)
			return true;
	}
	return false;
}

// The sections that have rows or a defect. Lines that resemble rows and are in none are appended
// to `strays`, as numbers. *has_annotation says whether lines of opannotate were passed over.
GPtrArray *find_sections(const GArray *lines, GStringChunk *strings, GArray *strays,
			 bool *has_annotation);

// Whether a tail lacks a column or stops in the middle of one.
bool tail_is_unfinished(struct span tail, const struct layout *layout);
bool split_names(struct section *section);
bool assign_roles(struct section *section);

// The totals that a list's percentages allow, by class.
struct bounds {
	double low, high, sum;
};

void bounds_reset(struct bounds *bounds, uint32_t classes);
// Narrows them by a row, unless it misses them.
bool bounds_add(struct bounds *bounds, const struct cell *cells, uint32_t classes);
// The same for one class, without adding to the sum.
void bounds_narrow(struct bounds *bounds, const struct cell *cell);
bool bounds_allow(const struct bounds *bounds, const struct cell *cell);
// The sum if that will do, else the whole number in the middle.
double bounds_total(const struct bounds *bounds);

// A symbol's or application's row with those that belong to it: rows first to end, of a section.
struct group {
	uint32_t first, own, end;
};

struct report {
	struct section *section;
	GArray *groups;
};

// Appends the section's reports: a row that misses the total so far begins another.
void find_reports(struct section *section, GArray *reports);

// What the rows leave unsaid, for one class.
struct remainders {
	struct amount unlisted;
	// By group: what its callers leave of their total, and what the rows under its own leave.
	struct remainder {
		struct amount amount;
		double room; // how many samples hidden lines may have at most
	} (*of_group)[2];
};

// Sets the weight of each cell of a class. The caller frees remainders->of_group.
bool weigh_report(const struct report *report, uint32_t class, const struct stated_event *event,
		  struct remainders *remainders);

// For each caller and callee row, by its index in the section: which function it means.
struct link {
	uint32_t node;  // a group's index, or from the number of groups up, a function without a
			// block
	bool is_mirror; // the arc is also listed under its caller
};

// Uses up the remainders' room. The caller frees the links.
struct link *link_blocks(const struct report *report, struct remainders *first_class,
			 uint32_t *node_count);

// False if that gave the section a defect.
bool add_report(struct import *import, const struct report *report);
