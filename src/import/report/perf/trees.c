// Turns the lines under a row into nodes. perf draws a tree with dashes, indents it on screen, or
// lists whole chains.
#include "perf.h"

// Branches are 11 columns apart. Tabs and quoting may shift a line by a few.
enum { BRANCH_STEP = 11, SHIFT = 3, ONLY_BRANCH_STEP = sizeof "---" };

struct open_branch {
	uint32_t column, step; // its own branches stand `step` further right
	uint32_t first, last;  // the nodes of its first frame and of its last so far
};

void tree_reader_clear(struct tree_reader *reader)
{
	g_clear_pointer(&reader->open, g_array_unref);
	g_clear_pointer(&reader->chains, interner_free);
}

void tree_begin(struct tree_reader *reader, struct table *table, uint32_t row_column)
{
	g_clear_pointer(&reader->chains, interner_free);
	GArray *open =
		reader->open ? g_array_set_size(reader->open, 0) : array_of(struct open_branch);
	*reader = (struct tree_reader){ .table = table,
					.row_column = row_column,
					.open = open,
					.chain_share = NO_SHARE,
					.last = NO_ID };
}

static struct row *last_row(const struct tree_reader *reader)
{
	return table_row(reader->table, reader->table->rows->len - 1);
}

static struct open_branch *innermost(const struct tree_reader *reader)
{
	return reader->open->len
		       ? &g_array_index(reader->open, struct open_branch, reader->open->len - 1)
		       : NULL;
}

// Once the depth of a line is in doubt, so is that of the lines above it.
bool tree_give_up(struct tree_reader *reader, uint32_t line)
{
	struct row *row = last_row(reader);
	g_array_set_size(reader->table->nodes, row->end_node = row->first_node);
	reader->table->damaged_tree = reader->table->damaged_tree ?: line;
	reader->is_broken = true;
	return true;
}

void tree_take_cut(struct tree_reader *reader, const struct text_line *line)
{
	if (!reader->table || reader->last == NO_ID)
		return;
	// A mark that is indented like a branch's frames stands for those alone.
	if (reader->table->style == STYLE_SCREEN && reader->fork_column &&
	    line->text.at - line->whole.at > reader->fork_column)
		reader->is_cut = true;
	else
		reader->is_broken = true;
}

// With `-g address` a source line or an offset follows the name.
static struct span frame_name(struct span text)
{
	struct span name = bare_name(text), rest = name, first = span_take_word(&rest);
	size_t end = name.size;
	while (end && g_ascii_isdigit(name.at[end - 1]))
		end--;
	bool has_place =
		end && end < name.size && (name.at[end - 1] == ':' || name.at[end - 1] == '+');
	return has_place && span_take_word(&rest).size && !rest.size ? first : name;
}

// False past the limit of depth.
static bool add_node(struct tree_reader *reader, uint32_t parent, struct span name, share printed)
{
	struct table *table = reader->table;
	struct node node = { .name = name, .parent = parent, .printed = printed };
	if (parent != NO_ID) {
		node.depth = table_node(table, parent)->depth + 1;
		table_node(table, parent)->has_children = true;
	}
	if (node.depth == DEEPEST_TREE)
		return false;
	reader->last = table->nodes->len;
	g_array_append_val(table->nodes, node);
	last_row(reader)->end_node = table->nodes->len;
	return true;
}

static bool open_branch(struct tree_reader *reader, uint32_t column, uint32_t step,
			struct span name, share printed)
{
	if (!add_node(reader, innermost(reader) ? innermost(reader)->last : NO_ID, name, printed))
		return false;
	struct open_branch branch = { column, step, reader->last, reader->last };
	g_array_append_val(reader->open, branch);
	return true;
}

static bool is_near(uint32_t column, uint32_t wanted)
{
	return column + SHIFT >= wanted && column <= wanted + SHIFT;
}

// It may stand further right than perf puts it, as long as no other depth is as near.
static bool is_first_branch(uint32_t column, const struct open_branch *parent)
{
	uint32_t wanted = parent->column + parent->step;
	return column + SHIFT >= wanted && column <= wanted + BRANCH_STEP / 2;
}

bool is_branch_line(const struct text_line *line)
{
	struct span text = line->text;
	if (!span_take(&text, "--") || text.size < 2)
		return false;
	if (g_ascii_isdigit(*text.at))
		return span_find(text, "--") != NULL;
	// A rule, or the line that names a patch's file, is no branch.
	return span_take(&text, "-") && *text.at != '-' && !span_starts(text, " a/");
}

// "|--31.20%--name", " --31.20%--name" for the last of several, or "---name" for an only one.
static bool take_branch(struct tree_reader *reader, const struct text_line *line, uint32_t column)
{
	struct span text = span_skip(line->text, strlen("--"));
	share printed = NO_SHARE;
	bool is_only = span_take(&text, "-");
	if (!is_only && !(take_share(&text, &printed) && span_take(&text, "--")))
		return false;
	reader->table->has_old_dashes |= span_starts(text, " ");
	reader->table->style = STYLE_LINES;
	struct open_branch closed = { .first = NO_ID };
	while (innermost(reader) && column < innermost(reader)->column + ONLY_BRANCH_STEP - 1) {
		closed = *innermost(reader);
		g_array_set_size(reader->open, reader->open->len - 1);
	}
	const struct open_branch *parent = innermost(reader);
	bool fits = closed.first != NO_ID
			    ? is_near(column, closed.column) &&
				      table_node(reader->table, closed.first)->awaits_sibling
		    : parent ? is_first_branch(column, parent)
			     : column > reader->row_column + SHIFT;
	struct span name = frame_name(text);
	if (!fits || !name.size || (is_only && reader->last != NO_ID) ||
	    !open_branch(reader, column, is_only ? ONLY_BRANCH_STEP : BRANCH_STEP, name, printed))
		return false;
	table_node(reader->table, reader->last)->awaits_sibling = line->text.at[-1] == '|';
	return true;
}

char fold_mark_of(const struct text_line *line)
{
	if (span_starts(line->text, "- "))
		return '-';
	return line->patch_mark;
}

// "+ 31.20% name". A frame without a percentage continues the one above.
static bool take_screen_line(struct tree_reader *reader, const struct text_line *line)
{
	struct span text = line->text;
	span_take(&text, "- ");
	uint32_t column = (uint32_t)(text.at - line->whole.at);
	share printed = NO_SHARE;
	if (take_share(&text, &printed) && (!span_starts(text, " ") || span_starts(text, "  ")))
		return false;
	bool is_marked = fold_mark_of(line) != 0;
	struct span name = frame_name(text);
	// A row's percentage is right-aligned, so its branches start at most a little left of it.
	// Lines that have lost their indentation all stand left of that, but the first is the top
	// anyway.
	size_t leftmost = innermost(reader) ? strlen("   - ") : strlen(" - ");
	if (column + 2 < reader->row_column || column < leftmost ||
	    (printed == NO_SHARE && innermost(reader) && column < innermost(reader)->column))
		return (is_marked || printed != NO_SHARE) && tree_give_up(reader, line->number);
	if (reader->is_cut && (printed == NO_SHARE || column > reader->fork_column)) {
		reader->table->damaged_tree = reader->table->damaged_tree ?: line->number;
		return true;
	}
	reader->is_cut = false;
	reader->fork_column = printed == NO_SHARE ? reader->fork_column : column;
	while (printed != NO_SHARE && innermost(reader) && innermost(reader)->column >= column)
		g_array_set_size(reader->open, reader->open->len - 1);
	reader->table->style = STYLE_SCREEN;
	if (reader->is_broken)
		return true;
	if (!name.size || !open_branch(reader, column, 0, name, printed))
		return tree_give_up(reader, line->number);
	table_node(reader->table, reader->last)->is_folded = fold_mark_of(line) == '+';
	return true;
}

// People leave out the '-' of an unfolded row. Its tree then shows by the mark of its first line.
static bool is_screen_tree(const struct tree_reader *reader, const struct text_line *line)
{
	const struct row *row = last_row(reader);
	enum tree_style style = reader->table->style;
	struct span text = line->text;
	share value;
	if (style == STYLE_LINES || style == STYLE_CHAINS || span_ends(text, "%"))
		return false;
	if (row->fold_mark == '-' || innermost(reader))
		return true;
	span_take(&text, "- ");
	bool has_share = take_share(&text, &value);
	struct span name = frame_name(text);
	return fold_mark_of(line) && name.size &&
	       (span_equal(name, row->symbol) || (has_share && !span_find(name, " ")));
}

// Chains that start alike share their nodes. The share moves along to the chain's last frame.
static bool extend_chain(struct tree_reader *reader, struct span name)
{
	struct table *table = reader->table;
	uint32_t parent = reader->last;
	g_autofree char *key = g_strdup_printf("%u %.*s", parent, SPAN_ARG(name));
	uint32_t known = reader->chains->count;
	uint32_t *node = interner_put(reader->chains, key, strlen(key));
	if (reader->chains->count > known) {
		if (!add_node(reader, parent, name, 0))
			return false;
		*node = reader->last;
	}
	if (parent != NO_ID)
		table_node(table, parent)->printed -= reader->chain_share;
	table_node(table, reader->last = *node)->printed += reader->chain_share;
	return true;
}

// A percentage alone starts a chain of `-g flat`. With `-g folded` its frames follow on the line.
static bool take_chain(struct tree_reader *reader, const struct text_line *line, uint32_t column)
{
	struct span text = line->text;
	share printed;
	if (!take_share(&text, &printed) ||
	    (text.size ? !span_starts(text, " ") || span_find(text, "  ") ||
				 column >= reader->row_column
		       : column <= reader->row_column))
		return false;
	reader->table->style = STYLE_CHAINS;
	reader->table->has_folded_chains |= text.size > 0;
	if (reader->is_broken)
		return true;
	reader->chains = reader->chains ?: interner_new(sizeof(uint32_t));
	reader->chain_share = printed;
	reader->last = NO_ID;
	while (text.size) {
		const char *end = span_find(text, ";");
		if (!extend_chain(reader, frame_name(span_between(text.at, end ?: span_end(text)))))
			return tree_give_up(reader, line->number);
		text = span_between(end ? end + 1 : span_end(text), span_end(text));
	}
	return true;
}

static bool take_line(struct tree_reader *reader, const struct text_line *line)
{
	// A name may start with what was taken for quoting.
	struct span text = line->text;
	while (text.at > line->whole.at && strchr("*:/", text.at[-1]))
		text = span_between(text.at - 1, span_end(text));
	uint32_t column = (uint32_t)(text.at - line->whole.at);
	if (is_branch_line(line))
		return reader->is_broken || take_branch(reader, line, column) ||
		       tree_give_up(reader, line->number);
	if (is_screen_tree(reader, line))
		return take_screen_line(reader, line);
	if (take_chain(reader, line, column))
		return true;
	bool is_indented = column > reader->row_column + SHIFT;
	if (reader->is_broken)
		return is_indented || span_find(line->prefix, "|") || !span_find(text, " ");
	if (reader->chain_share != NO_SHARE)
		return is_indented && (extend_chain(reader, frame_name(text)) ||
				       tree_give_up(reader, line->number));
	struct open_branch *branch = innermost(reader);
	if (!branch || !is_near(column, branch->column + branch->step - 1))
		return false;
	if (!add_node(reader, branch->last, frame_name(text), NO_SHARE))
		return tree_give_up(reader, line->number);
	branch->last = reader->last;
	return true;
}

bool tree_take_line(struct tree_reader *reader, const struct text_line *line)
{
	bool taken = take_line(reader, line);
	if (taken && reader->is_broken && !reader->table->damaged_tree)
		reader->table->damaged_tree = line->number;
	return taken;
}
