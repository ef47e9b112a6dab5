// Finds the tables in a text, undoes line wrapping, and decides which tables are one report.
#include "../../common/perf_report.h"
#include "perf.h"

enum { MOST_JOINED = 16, NARROWEST_WRAP = 60, MOST_EVENTS = 256 };

struct scanner {
	const struct text_line *lines;
	uint32_t at, count;
	GStringChunk *strings;
	GArray *strays;
	GPtrArray *pastes;
	GString *joined;
	struct tree_reader tree;

	// The headings that wait for their first row.
	struct banner banner;
	struct header header;
	uint32_t heading_line; // 0 if there are none

	struct table *table; // the one that rows may still be added to, or NULL
	unsigned quoting;    // of its rows
	uint32_t after_row;  // the index of the line behind its last row
	bool after_gap;
	bool after_break;     // a rule, a cut or a stray line has come since the last row
	unsigned other_lines; // since the last row or tree

	// The table's last break, where another report turns out to start if a row repeats.
	struct {
		uint32_t at, rows,
			strays; // the index of the line behind it, and how many came before
		Interner *keys; // of the rows before it; NULL if there was no break
	} last_break;
};

static void table_free(void *data)
{
	struct table *table = data;
	g_array_unref(table->rows);
	g_array_unref(table->values);
	g_array_unref(table->nodes);
	g_free(table);
}

static void paste_free(void *data)
{
	struct paste *paste = data;
	g_ptr_array_unref(paste->tables);
	remarks_clear(&paste->remarks);
	g_free(paste);
}

static struct paste *last_paste(const struct scanner *scanner)
{
	return scanner->pastes->len ? scanner->pastes->pdata[scanner->pastes->len - 1] : NULL;
}

// perf prints the tables of a recording's events one after the other.
static bool is_next_event(const struct scanner *scanner)
{
	const struct paste *paste = last_paste(scanner);
	if (!paste || scanner->other_lines || !scanner->banner.event.size ||
	    paste->tables->len == MOST_EVENTS)
		return false;
	for_each_pointer(const struct table, table, paste->tables) {
		if (!table->banner.event.size || table->banner.decays ||
		    span_equal(table->banner.event, scanner->banner.event))
			return false;
	}
	return true;
}

static void begin_table(struct scanner *scanner)
{
	if (!is_next_event(scanner)) {
		struct paste *paste = g_new0(struct paste, 1);
		paste->tables = g_ptr_array_new_with_free_func(table_free);
		g_ptr_array_add(scanner->pastes, paste);
	}
	struct table *table = scanner->table = g_new(struct table, 1);
	*table = (struct table){ .first_line = scanner->heading_line
						       ?: scanner->lines[scanner->at].number,
				 .banner = scanner->banner,
				 .header = scanner->header,
				 .rows = array_of(struct row),
				 .values = array_of(int64_t),
				 .nodes = array_of(struct node) };
	g_ptr_array_add(last_paste(scanner)->tables, table);
	scanner->banner = (struct banner){ 0 };
	scanner->header = (struct header){ 0 };
	scanner->heading_line = 0;
	scanner->last_break.rows = 0;
	g_clear_pointer(&scanner->last_break.keys, interner_free);
}

// The lines that follow belong to this table, and are passed over.
static void refuse_table(struct scanner *scanner, const char *refusal)
{
	scanner->table->header.refusal = refusal;
	remarks_refuse(&last_paste(scanner)->remarks, scanner->table->first_line, "%s", refusal);
}

static bool take_heading(struct scanner *scanner)
{
	struct span text = scanner->lines[scanner->at].text;
	struct banner banner;
	struct header header = { 0 };
	if (!g_ascii_isupper(*text.at))
		return false;
	if (parse_event_banner(text, &banner)) {
		scanner->heading_line = 0;
		scanner->banner = banner;
		scanner->header = header;
	} else if (parse_titles(text, &header)) {
		while (scanner->at + 1 < scanner->count &&
		       parse_titles(scanner->lines[scanner->at + 1].text, &header))
			scanner->at++;
		scanner->header = header;
	} else if (!scanner->heading_line || !parse_weight_banner(text, &scanner->banner)) {
		return false;
	}
	scanner->heading_line = scanner->heading_line ?: scanner->lines[scanner->at].number;
	scanner->table = NULL;
	if (header.refusal) {
		begin_table(scanner);
		refuse_table(scanner, header.refusal);
	}
	scanner->at++;
	return true;
}

// Rules, and what people put for the rows that they leave out.
static bool is_filler(struct span text)
{
	static const char *const cuts[] = { "snip", "cut", "skip", "etc", "…" };
	while (text.size && *text.at && strchr(".-_= []<>()", *text.at))
		text = span_skip(text, 1);
	while (text.size && span_end(text)[-1] && strchr(".-_= []<>()", span_end(text)[-1]))
		text.size--;
	for (size_t i = 0; i < G_N_ELEMENTS(cuts); i++) {
		if (text.size == strlen(cuts[i]) &&
		    !g_ascii_strncasecmp(text.at, cuts[i], text.size))
			return true;
	}
	return !text.size || span_is(text, "▒") || span_is(text, "◆");
}

static unsigned quoting_of(const struct text_line *line)
{
	unsigned depth = 0;
	for (size_t i = 0; i < line->prefix.size; i++)
		depth += line->prefix.at[i] == '>' && (!i || !strchr("-=", line->prefix.at[i - 1]));
	return depth;
}

// The text of a line that may be the rest of the one above; else empty.
static struct span continuation(const struct scanner *scanner, uint32_t index)
{
	if (index >= scanner->count)
		return span_of("");
	const struct text_line *line = &scanner->lines[index];
	struct span text = line->text;
	if ((is_filler(text) && !span_is(text, "[.]")) ||
	    starts_with_share(without_fold_mark(text)) || resembles_perf_row(text) ||
	    is_branch_line(line))
		return span_of("");
	// A path starts with what was taken for quoting.
	return span_ends(line->prefix, "/") ? span_between(text.at - 1, span_end(text)) : text;
}

// Parses the current line with as many of the next ones as belong to it. *end is the line after.
// False if they make no whole row.
static bool unwrap_row(struct scanner *scanner, const struct header *header, struct row *row,
		       int64_t *values, uint32_t *end)
{
	struct span text = scanner->lines[scanner->at].text;
	enum row_result result = parse_row(text, header, row, values);
	GString *joined = g_string_truncate(scanner->joined, 0);
	for (*end = scanner->at + 1; result != ROW_NONE && *end < scanner->at + MOST_JOINED;
	     ++*end) {
		const struct text_line *above = &scanner->lines[*end - 1];
		struct span more = continuation(scanner, *end);
		bool in_name = result == ROW_WHOLE && span_end(row->symbol) == span_end(text) &&
			       name_is_unfinished(row->symbol) &&
			       above->whole.size + more.size > NARROWEST_WRAP && more.size &&
			       scanner->lines[*end].indent <= 2;
		bool lacks_image = result == ROW_WHOLE && !row->mode && row->symbol.size &&
				   !row->image.size && is_image_name(more) && !span_find(more, " ");
		if (!more.size || (result == ROW_WHOLE && !in_name && !lacks_image))
			break;
		if (!joined->len)
			g_string_append_len(joined, text.at, (gssize)text.size);
		g_string_append_len(g_string_append(joined, in_name ? " " : "  "), more.at,
				    (gssize)more.size);
		text = (struct span){ joined->str, joined->len };
		result = parse_row(text, header, row, values);
	}
	if (result == ROW_WHOLE && joined->len) {
		text.at = g_string_chunk_insert_len(scanner->strings, text.at, (gssize)text.size);
		parse_row(text, header, row, values);
	}
	return result == ROW_WHOLE;
}

// The caller frees it.
static char *key_of(const struct row *row)
{
	return g_strdup_printf("%d %d %d %.*s\n%.*s\n%.*s", row->pid, row->tid, row->cpu,
			       SPAN_ARG(row->command), SPAN_ARG(row->image), SPAN_ARG(row->symbol));
}

static void note_break(struct scanner *scanner)
{
	const struct table *table = scanner->table;
	scanner->last_break.keys = scanner->last_break.keys ?: interner_new(0);
	for (uint32_t i = scanner->last_break.rows; i < table->rows->len; i++) {
		g_autofree char *key = key_of(table_row(table, i));
		interner_add(scanner->last_break.keys, key, strlen(key));
	}
	scanner->last_break.at = scanner->at;
	scanner->last_break.rows = table->rows->len;
	scanner->last_break.strays = scanner->strays->len;
}

static bool repeats_row_before_break(const struct scanner *scanner, const struct row *row)
{
	if (!scanner->last_break.keys)
		return false;
	g_autofree char *key = key_of(row);
	return interner_find(scanner->last_break.keys, key, strlen(key)) != NO_ID;
}

// Ends the table at its last break, so that the lines behind that are read again.
static void return_to_break(struct scanner *scanner)
{
	struct table *table = scanner->table;
	if (scanner->last_break.rows < table->rows->len)
		g_array_set_size(table->nodes,
				 table_row(table, scanner->last_break.rows)->first_node);
	g_array_set_size(table->rows, scanner->last_break.rows);
	g_array_set_size(scanner->strays, scanner->last_break.strays);
	scanner->at = scanner->last_break.at;
	if (table->damaged_tree >= scanner->lines[scanner->at].number)
		table->damaged_tree = 0;
	scanner->header = table->header;
	scanner->table = NULL;
	g_clear_pointer(&scanner->last_break.keys, interner_free);
}

// Whether the current line is set off from the table's rows by more than perf puts between them.
static bool follows_break(const struct scanner *scanner)
{
	const struct table *table = scanner->table;
	return scanner->after_break || scanner->other_lines ||
	       quoting_of(&scanner->lines[scanner->at]) != scanner->quoting ||
	       (scanner->after_gap && !table->nodes->len && !table->damaged_tree);
}

// Rows fall, so one that rises behind a break starts another table, as any does behind text.
static bool continues_table(struct scanner *scanner, const struct row *row, const int64_t *values)
{
	const struct table *table = scanner->table;
	if (!table || !table->rows->len)
		return table && !scanner->other_lines;
	const struct row *first = table_row(table, 0),
			 *last = table_row(table, table->rows->len - 1);
	bool rises = values[0] > *row_value(table, last, 0);
	bool repeats = row->symbol.size && span_equal(row->symbol, first->symbol) &&
		       span_equal(row->command, first->command) && !table->nodes->len &&
		       !table->header.count;
	if ((row->label.size && !span_equal(row->label, first->label)) || (rises && repeats))
		return false;
	if (!scanner->other_lines)
		return !(scanner->after_gap || follows_break(scanner)) ||
		       !(rises || repeats || row->share_count != last->share_count);
	const struct text_line *between = &scanner->lines[scanner->after_row];
	if (scanner->at != scanner->after_row + 1 || rises || repeats ||
	    span_ends(between->text, ":") || span_starts(between->text, "$") ||
	    span_find(between->text, "perf "))
		return false;
	remarks_warn(
		&last_paste(scanner)->remarks, between->number,
		"this was taken for a remark, but may end the name above or start another report");
	return true;
}

static void add_row(struct scanner *scanner, struct row *row, const int64_t *values)
{
	const struct text_line *line = &scanner->lines[scanner->at];
	struct table *table = scanner->table;
	row->line = line->number;
	row->fold_mark = fold_mark_of(line);
	row->first_node = row->end_node = table->nodes->len;
	row->first_value = table->values->len;
	g_array_append_vals(table->values, values, row->share_count + row->number_count);
	g_array_append_vals(table->rows, row, 1);
	tree_begin(&scanner->tree, table, (uint32_t)(line->text.at - line->whole.at));
	scanner->quoting = quoting_of(line);
	scanner->after_gap = scanner->after_break = false;
	scanner->other_lines = 0;
	if (row->refusal)
		remarks_refuse(&last_paste(scanner)->remarks, row->line, "%s", row->refusal);
}

static bool take_row(struct scanner *scanner)
{
	static const struct header no_header;
	struct row row;
	int64_t values[2 * MOST_SHARES + 1];
	uint32_t end;
	// Behind other text, a header holds only for rows that show by their mode what they are.
	const struct header *header = scanner->table ? &scanner->table->header : &scanner->header;
	if (scanner->table && scanner->other_lines && scanner->at != scanner->after_row + 1)
		header = &no_header;
	if (!unwrap_row(scanner, header, &row, values, &end))
		return false;
	if (!continues_table(scanner, &row, values)) {
		if (scanner->table && header->count &&
		    !unwrap_row(scanner, &no_header, &row, values, &end))
			return false;
		begin_table(scanner);
	}
	// A key that we do not keep, such as the source line, tells apart rows that look alike.
	if (scanner->table->rows->len && header_find(header, TITLE_OTHER) < 0 &&
	    follows_break(scanner))
		note_break(scanner);
	if (repeats_row_before_break(scanner, &row)) {
		return_to_break(scanner);
		return true;
	}
	add_row(scanner, &row, values);
	scanner->at = scanner->after_row = end;
	return true;
}

static bool has_open_tree(const struct scanner *scanner)
{
	return scanner->table && scanner->table->rows->len && !scanner->other_lines;
}

// Whether more of a tree comes before the next row.
static bool tree_goes_on(const struct scanner *scanner)
{
	for (uint32_t i = scanner->at + 1; i < MIN(scanner->at + MOST_JOINED, scanner->count);
	     i++) {
		const struct text_line *line = &scanner->lines[i];
		if (is_branch_line(line) || (line->text.size && span_find(line->prefix, "|  ")))
			return true;
		if (span_find(line->text, "%"))
			break;
	}
	return false;
}

static void take_other_line(struct scanner *scanner)
{
	const struct text_line *line = &scanner->lines[scanner->at];
	struct span text = line->text;
	bool in_table = has_open_tree(scanner);
	bool is_stray =
		resembles_perf_row(text) || ((in_table || scanner->heading_line) &&
					     !scanner->after_gap && starts_with_share(text));
	// Behind other text, nothing says which row a branch belongs to.
	struct span branch = line->text;
	span_take(&branch, "- ");
	if (scanner->table && (scanner->table->nodes->len || in_table) &&
	    !scanner->table->damaged_tree && !is_stray &&
	    (is_branch_line(line) || (fold_mark_of(line) && starts_with_share(branch))))
		scanner->table->damaged_tree = line->number;
	scanner->after_break |= is_stray;
	if (is_stray)
		g_array_append_val(scanner->strays, line->number);
	if (is_stray && in_table) {
		// The tree under this row must not pass for that of the row above.
		scanner->tree.is_broken = true;
	} else if (in_table &&
		   (tree_goes_on(scanner) || (scanner->tree.last != NO_ID && !scanner->after_gap &&
					      !span_find(text, " ")))) {
		if (!scanner->tree.is_broken)
			tree_give_up(&scanner->tree, line->number);
	} else if (!is_stray) {
		scanner->other_lines++;
	}
}

// The first part of a wrapped row has no mode, and may look like a branch of the row above.
static bool starts_row(const struct scanner *scanner)
{
	struct span text = scanner->lines[scanner->at].text;
	if (!span_find(text, "%") || is_branch_line(&scanner->lines[scanner->at]))
		return false;
	if (resembles_perf_row(text))
		return true;
	struct span more = continuation(scanner, scanner->at + 1);
	g_autofree char *both = g_strdup_printf("%.*s %.*s", SPAN_ARG(text), SPAN_ARG(more));
	return resembles_perf_row(span_of(both));
}

// "After:", or a sum that someone has put under the rows.
static bool ends_table(struct span text)
{
	share value;
	if (take_share(&text, &value))
		return is_one_of(span_trim(text), "total Total");
	return span_ends(text, ":") && !span_find(text, "::") && !span_find(text, "%");
}

// A table that is not read goes on up to a heading, or to a sentence behind a blank line.
static bool continues_refused_table(const struct scanner *scanner)
{
	const struct text_line *line = &scanner->lines[scanner->at];
	struct span text = line->text;
	return !scanner->after_gap || !span_find(text, " ") || is_branch_line(line) ||
	       resembles_perf_row(text) || starts_with_share(text);
}

// Without its header, such a table shows by its indentation.
static bool take_hierarchy(struct scanner *scanner)
{
	const struct text_line *line = &scanner->lines[scanner->at];
	if (scanner->at + 1 == scanner->count || !opens_hierarchy(line, line + 1))
		return false;
	// The paste may have started among the symbols of an earlier group.
	if (!has_open_tree(scanner) || table_row(scanner->table, 0)->image.size)
		begin_table(scanner);
	refuse_table(scanner, HIERARCHY_REFUSAL);
	return true;
}

static void take_line(struct scanner *scanner)
{
	const struct text_line *line = &scanner->lines[scanner->at];
	bool is_refused = scanner->table && scanner->table->header.refusal;
	if (!line->text.size) {
		scanner->after_gap |= !span_find(line->prefix, "|");
	} else if (is_filler(line->text)) {
		tree_take_cut(&scanner->tree, line);
		scanner->after_break = true;
	} else if (take_heading(scanner)) {
		scanner->after_gap = false;
		return;
	} else if (!ends_table(line->text) &&
		   ((is_refused && continues_refused_table(scanner)) || take_hierarchy(scanner) ||
		    (!is_refused && has_open_tree(scanner) && !starts_row(scanner) &&
		     tree_take_line(&scanner->tree, line)))) {
		scanner->after_gap = false;
	} else if (is_refused || ends_table(line->text)) {
		scanner->table = is_refused ? NULL : scanner->table;
		scanner->other_lines++;
	} else if (take_row(scanner)) {
		return;
	} else {
		take_other_line(scanner);
	}
	scanner->at++;
}

void find_perf_reports(const GArray *lines, GStringChunk *strings, struct findings *findings)
{
	g_autoptr(GString) joined = g_string_new(NULL);
	struct scanner scanner = { .lines = (const struct text_line *)lines->data,
				   .count = lines->len,
				   .strings = strings,
				   .strays = findings->strays,
				   .pastes = g_ptr_array_new_with_free_func(paste_free),
				   .joined = joined };
	while (scanner.at < scanner.count)
		take_line(&scanner);
	tree_reader_clear(&scanner.tree);
	g_clear_pointer(&scanner.last_break.keys, interner_free);
	g_ptr_array_add(findings->owned, scanner.pastes);
	for_each_pointer(struct paste, paste, scanner.pastes) {
		const struct table *first = paste->tables->pdata[0];
		struct candidate candidate = { .line = first->first_line,
					       .has_symbols = first->rows->len &&
							      table_row(first, 0)->symbol.size,
					       .remarks = &paste->remarks,
					       .add = add_paste,
					       .report = paste,
					       .is_other_kind = paste->remarks.defect != NULL };
		g_array_append_val(findings->candidates, candidate);
	}
}
