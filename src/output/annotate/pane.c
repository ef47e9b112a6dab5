#include "pane.h"

#include "../common/labels.h"
#include "model/names.h"

enum {
	COUNT_WIDTH = 7,
	SHARE_WIDTH = 7,
	CLASS_GAP = 2,
	// For code, if further classes are to be shown beside it, and if counts are.
	LEAST_ROOM = 44,
	LEAST_ROOM_BY_COUNTS = 24,
	// Folding leaves this many lines on each side of one with samples, and hides no fewer.
	CONTEXT_LINES = 3,
	FEWEST_FOLDED = 4,
	FEWEST_FUNCTIONS = 10, // that are shown if the user gave no threshold
	SOURCE_TAB = 4,
	ASSEMBLY_TAB = 8,
};

#define HOT 0.05 // as in perf

#define BOLD "\033[1m"
#define RED "\033[1;31m"
#define YELLOW "\033[33m"
#define FAINT "\033[2m"
#define PLAIN "\033[0m"

GArray *pane_rows(const struct sheet *sheet)
{
	GArray *rows = array_of(row_id);
	unsigned fewest = sheet->style->has_threshold ? 0 : FEWEST_FUNCTIONS;
	for_each_in(const row_id, row, table_shown(sheet->table)) {
		struct samples samples = row_samples(sheet->table, *row);
		if (has_samples(samples) &&
		    (rows->len < fewest ||
		     largest_share(sheet, samples) >= sheet->style->threshold / 100))
			g_array_append_val(rows, *row);
	}
	return rows;
}

static long class_width(const Pane *pane)
{
	return pane->count_width + SHARE_WIDTH * (1 + pane->has_totals);
}

static long gutter_width(const Pane *pane)
{
	return pane->classes * class_width(pane) +
	       (pane->number_width ? 2 + pane->number_width : 0) + 2;
}

long pane_room(const Pane *pane)
{
	return MAX((long)pane->sheet->style->width - gutter_width(pane), 2);
}

// `colour` may be NULL.
static void put_line(const Pane *pane, const char *colour, const char *text)
{
	bool is_coloured = colour && pane->sheet->style->colour;
	put_format(pane->text->out, "%s%s%s\n", is_coloured ? colour : "", text,
		   is_coloured ? PLAIN : "");
}

static row_id row_called(const Table *table, const char *name)
{
	for (uint32_t i = 0; name && i < table->ordering->all->len; i++) {
		row_id row = g_array_index(table->ordering->all, row_id, i);
		const struct symbol *symbol = table_names(table, row).symbol;
		if (symbol && !g_strcmp0(symbol->name, name))
			return row;
	}
	return NO_ID;
}

// Says what the next line of the text stands for. `line` is NULL if that is no code.
static void add_mark(Pane *pane, const struct pane_line *line)
{
	GArray *marks = pane->text->marks;
	if (!marks)
		return;
	const struct sheet *sheet = pane->sheet;
	struct listing_mark mark = { .row = pane->row, .code = NO_ID, .target = NO_ID };
	if (marks->len)
		mark.line = g_array_index(marks, struct listing_mark, marks->len - 1).line;
	for (; pane->marked < pane->text->out->used; pane->marked++)
		mark.line += pane->text->out->data[pane->marked] == '\n';
	if (line) {
		mark.code = line->total;
		mark.number = line->number;
		mark.is_hottest = line->is_hottest;
		mark.target = row_called(sheet->table, line->target);
	}
	if (mark.code != NO_ID)
		mark.own = own_share(sheet->table, bucket_samples(sheet->buckets, line->blame));
	g_array_append_val(marks, mark);
}

static void put_fitted(const Pane *pane, const char *text)
{
	g_autofree char *fitted = text_fitted(text, pane->sheet->style->width);
	put_line(pane, NULL, fitted);
}

static void put_titles(const Pane *pane)
{
	const Table *table = pane->sheet->table;
	const Scope *scope = table->scope;
	g_autoptr(GString) line = g_string_new(NULL);
	for (uint32_t class = 0; class < pane->classes; ++class) {
		g_autofree char *label = class_label(scope_side(scope, class, SIDE_MAIN));
		g_string_printf(line, "%s: ", strcmp(label, UNKNOWN_EVENT) ? label : "In all");
		append_amount(line, &scope_side(scope, class, SIDE_MAIN)->event,
			      table_total(table, class).now);
		put_fitted(pane, line->str);
	}
	g_string_printf(line, "No room for %u more; a tag such as event:NAME or tid:N picks one.",
			scope->classes->count - pane->classes);
	if (pane->classes < scope->classes->count)
		put_fitted(pane, line->str);
	g_string_truncate(line, 0);
	for (uint32_t class = 0; class < pane->classes; ++class)
		g_string_append_printf(line, "%*s%*s%s", pane->count_width,
				       pane->count_width ? "samples" : "", SHARE_WIDTH, "self",
				       pane->has_totals ? "  total" : "");
	if (pane->number_width)
		g_string_append_printf(line, "  %*s", pane->number_width, "line");
	put_fitted(pane, line->str);
}

Pane pane_begin(struct listing_text *text, const struct sheet *sheet, uint64_t highest_number,
		bool has_inlined)
{
	const Table *table = sheet->table;
	char digits[MOST_DIGITS];
	Pane pane = { text, sheet, .classes = table->scope->classes->count,
		      .count_width = COUNT_WIDTH + CLASS_GAP,
		      .has_totals = has_inlined || table->scope->query->children };
	if (highest_number)
		pane.number_width = (int)MAX(decimal_digits(digits, (int64_t)highest_number).size,
					     strlen("line"));
	while (pane.classes > 1 && pane_room(&pane) < LEAST_ROOM)
		pane.classes--;
	if (pane.classes == 1)
		pane.count_width = COUNT_WIDTH;
	if (pane_room(&pane) < LEAST_ROOM_BY_COUNTS)
		pane.count_width = 0;
	if (sheet->style->short_names)
		pane.labels = picture_labels(table, table_shown(table), &(struct style){ 0 });
	put_titles(&pane);
	return pane;
}

void pane_end(Pane *pane)
{
	const Table *table = pane->sheet->table;
	const struct annotation_style *style = pane->sheet->style;
	g_autoptr(GArray) rows = pane_rows(pane->sheet);
	unsigned sampled = 0;
	for (row_id row = 0; row < rows_count(table->rows); row++)
		sampled +=
			!row_at(table->rows, row)->excluded && has_samples(row_samples(table, row));
	bool has_cut = pane->left_out || rows->len < sampled;
	if (pane->has_totals || has_cut || pane->left_out_bare_lines)
		put_char(pane->text->out, '\n');
	if (pane->has_totals)
		put_fitted(pane, table->scope->query->children
					 ? "A total includes what the line calls."
					 : "A total includes what was inlined at the line.");
	g_autofree char *line = g_strdup_printf(
		"Left out: code below %g%%%s; -t 0 shows all.", style->threshold,
		pane->left_out_bare_lines ? ", and library lines without text" : "");
	if (has_cut || pane->left_out_bare_lines)
		put_fitted(pane, line);
	g_clear_pointer(&pane->labels, g_ptr_array_unref);
}

void pane_put_function(Pane *pane, row_id row, const char *remark)
{
	const Table *table = pane->sheet->table;
	long width = pane->sheet->style->width;
	struct samples samples = row_samples(table, row);
	bool children = table->scope->query->children;
	g_autoptr(GString) facts = g_string_new(NULL);
	g_string_printf(facts, "  %.1f%%%s, ", 100 * leading_share(table, samples, 0),
			children ? " with children" : "");
	append_amount(facts, &scope_side(table->scope, 0, SIDE_MAIN)->event,
		      table_measure(table, children ? samples.children : samples.self, 0).now);
	g_string_append_printf(facts, ", %s", remark ?: table_names(table, row).image->name);
	g_autofree char *name = name_fitted(
		pane->labels ? pane->labels->pdata[row] : row_label(table->rows, row), width);
	if (pane->functions++)
		put_char(pane->text->out, '\n');
	pane->row = row;
	add_mark(pane, NULL);
	// The name gets the room first, and the rest then has a line of its own.
	bool colour = pane->sheet->style->colour;
	put_format(pane->text->out, "%s%s%s%s", colour ? BOLD : "", name, colour ? PLAIN : "",
		   text_width(name) + text_width(facts->str) > width ? "\n" : "");
	put_fitted(pane, facts->str);
}

void pane_put_note(Pane *pane, const char *note)
{
	g_autofree char *fitted = text_fitted(note, pane_room(pane));
	add_mark(pane, NULL);
	put_repeated(pane->text->out, ' ', (size_t)gutter_width(pane));
	put_line(pane, FAINT, fitted);
}

static void append_share(GString *out, struct figure figure)
{
	if (figure.weight != 0)
		g_string_append_printf(out, "%*.1f%%", SHARE_WIDTH - 1, 100 * figure_share(figure));
	else
		g_string_append_printf(out, "%*s", SHARE_WIDTH, "");
}

static void append_gutter(GString *out, const Pane *pane, const struct pane_line *line)
{
	const Table *table = pane->sheet->table;
	const Buckets *buckets = pane->sheet->buckets;
	for (uint32_t class = 0; line->self != NO_ID && class < pane->classes; ++class) {
		struct figure self =
			table_measure(table, bucket_samples(buckets, line->self).self, class).now;
		struct samples total = bucket_samples(buckets, line->total);
		if (pane->count_width && self.counted && self.samples)
			g_string_append_printf(out, "%*" PRId64, pane->count_width, self.samples);
		else
			g_string_append_printf(out, "%*s", pane->count_width, "");
		append_share(out, self);
		if (pane->has_totals)
			append_share(out,
				     table_measure(table,
						   table->scope->query->children ? total.children
										 : total.self,
						   class)
					     .now);
	}
	g_string_append_printf(out, "%*s",
			       (int)MAX(pane->classes * class_width(pane) - (long)out->len, 0), "");
	if (pane->number_width)
		g_string_append_printf(out, "  %*.0" PRIu64, pane->number_width, line->number);
	g_string_append(out, "  ");
}

static char *without_tabs(const Pane *pane, const char *text)
{
	long stop = pane->number_width ? SOURCE_TAB : ASSEMBLY_TAB, column = 0;
	GString *out = g_string_new(NULL);
	g_auto(GStrv) pieces = g_strsplit(text, "\t", 0);
	for (char **piece = pieces; *piece; piece++) {
		column += text_width(*piece);
		long blanks = piece[1] ? stop - column % stop : 0;
		g_string_append_printf(out, "%s%*s", *piece, (int)blanks, "");
		column += blanks;
	}
	return g_strchomp(g_string_free(out, false));
}

// A line with samples goes on in up to two more, and any other is cut.
static void put_code(Pane *pane, const struct pane_line *line, size_t indentation)
{
	bool sampled = is_sampled(pane->sheet, line->total);
	double share = sampled ? largest_share(pane->sheet,
					       bucket_samples(pane->sheet->buckets, line->total))
			       : 0;
	g_autofree char *plain = without_tabs(pane, line->text);
	const char *rest = plain + MIN(indentation, strlen(plain));
	long hanging = MIN((long)strspn(rest, " ") + SOURCE_TAB, pane_room(pane) / 3);
	g_autoptr(GString) out = g_string_new(NULL);
	append_gutter(out, pane, line);
	add_mark(pane, line);
	if (line->is_hottest && pane->functions == 1)
		pane->text->hottest = pane->text->out->used;
	for (int left = sampled ? 3 : 1; left--;) {
		long room = MAX((long)pane->sheet->style->width - (long)out->len, 3);
		const char *end = past_columns(rest, room);
		bool is_cut = *end && !left;
		end = is_cut ? past_columns(rest, room - 1) : end;
		const char *blank = *end && left ? memrchr(rest, ' ', (size_t)(end - rest)) : NULL;
		end = blank && blank - rest > room / 3 ? blank + 1 : end;
		g_string_append(g_string_append_len(out, rest, end - rest), is_cut ? ELLIPSIS : "");
		put_line(pane,
			 share >= HOT    ? RED
			 : share >= WARM ? YELLOW
					 : NULL,
			 g_strchomp(out->str));
		if (!*(rest = end))
			break;
		g_string_printf(out, "%*s", (int)(gutter_width(pane) + hanging), "");
	}
}

// By line, whether it is folded. The caller frees it.
static bool *find_folds(const Pane *pane, const GArray *lines)
{
	const struct pane_line *all = (const struct pane_line *)lines->data;
	bool *folded = g_new0(bool, lines->len + 1);
	for (unsigned start = 0, end; start < lines->len; start = end + 1) {
		for (end = start; end < lines->len; end++) {
			if (is_sampled(pane->sheet, all[end].total))
				break;
		}
		unsigned before = start ? CONTEXT_LINES : 0,
			 after = end < lines->len ? CONTEXT_LINES : 0;
		if (end - start >= before + FEWEST_FOLDED + after)
			memset(folded + start + before, true, end - start - before - after);
	}
	return folded;
}

void pane_put_lines(Pane *pane, const GArray *lines)
{
	const struct pane_line *all = (const struct pane_line *)lines->data;
	g_autofree bool *folded = find_folds(pane, lines);
	size_t indentation = SIZE_MAX;
	for (unsigned i = 0; i < lines->len; i++) {
		g_autofree char *plain = folded[i] ? NULL : without_tabs(pane, all[i].text);
		if (plain && *plain)
			indentation = MIN(indentation, strspn(plain, " "));
	}
	for (unsigned i = 0, hidden = 0; i < lines->len; i++) {
		hidden = folded[i] ? hidden + 1 : 0;
		if (!hidden) {
			put_code(pane, &all[i], indentation);
		} else if (!folded[i + 1]) {
			g_autofree char *note =
				g_strdup_printf("... %u lines without samples", hidden);
			pane_put_note(pane, note);
		}
	}
}
