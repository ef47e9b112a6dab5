#include "columns.h"

#include "../common/labels.h"
#include "model/names.h"

#include <math.h>

// The figures that a column may show. BASE and NOW are those of the measure that is compared.
enum { SELF, WITH_CHILDREN, RUNNING, BASE, NOW };

struct span cell_printf(struct source *source, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_string_vprintf(source->text, format, arguments);
	va_end(arguments);
	return (struct span){ source->text->str, source->text->len };
}

static struct span number(const struct source *source, size_t size)
{
	return (struct span){ source->number, size };
}

static struct span unknown(const struct source *source)
{
	return span_of(source->for_machines ? "" : "-");
}

struct span cell_of_count(struct source *source, int64_t count)
{
	return decimal_digits(source->number, count);
}

static struct span fixed(struct source *source, double value, int decimals, bool signed_)
{
	return number(source, format_fixed(source->number, value, decimals, signed_));
}

struct span cell_of_share(struct source *source, double share)
{
	if (source->on_screen)
		return cell_printf(source, "%.2f%%", 100 * share);
	return source->for_machines
		       ? fixed(source, 100 * share, 6, false)
		       : number(source, format_percent(source->number, 100 * share, false));
}

struct span cell_of_change(struct source *source, double change)
{
	enum computation computation = source->view->scope->computation;
	if (isnan(change))
		return span_of(source->for_machines ? "" : "N/A");
	if (source->for_machines || computation == COMPUTE_RATIO)
		return fixed(source, change, source->on_screen ? 3 : 6, false);
	bool is_brief = computation == COMPUTE_CYCLES || source->on_screen;
	int decimals = computation == COMPUTE_WDIFF ? 0 : is_brief ? 2 : 4;
	return fixed(source, change, decimals, true);
}

static const struct measure *compared(const struct source *source)
{
	return leading_measure(source->view->scope, &source->figures);
}

static const struct event *event_of(const struct source *source, int which)
{
	return &scope_side(source->view->scope, source->class,
			   which == BASE ? SIDE_BASELINE : SIDE_MAIN)
			->event;
}

// Between braces, opreport shows a row that is gone with its old count and no shares.
static bool is_gone(const struct source *source)
{
	return source->figures.presence == ONLY_OLD && !source->for_machines &&
	       source->view->scope->query->comparison == COMPARE_BRACES;
}

static const struct figure *figure_for(const struct source *source, int which)
{
	if (which == RUNNING)
		return &source->running;
	const struct measure *measure = which == SELF            ? &source->figures.self
					: which == WITH_CHILDREN ? &source->figures.children
								 : compared(source);
	return which == BASE || is_gone(source) ? &measure->base : &measure->now;
}

static struct span weight_cell(struct source *source, int which)
{
	const struct figure *figure = figure_for(source, which);
	// Only the mean of several runs has a fraction that the input's numbers lacked.
	bool is_whole = figure->is_rounded ||
			(!source->for_machines && !event_of(source, which)->has_fractions);
	return is_whole ? cell_of_count(source, whole_number(figure->weight))
			: number(source, format_decimal(source->number, figure->weight));
}

// A cut report may name an image only by functions that call others.
static bool is_untold(const struct source *source, int which)
{
	return which == SELF && source->figures.self.now.unlisted &&
	       !scope_compares(source->view->scope) &&
	       !grain_has_symbols(source->view->table->rows->keys.grain);
}

// What stands before a figure that is not exact.
static const char *mark_of(const struct source *source, int which)
{
	if (source->for_machines || (which != SELF && which != WITH_CHILDREN))
		return "";
	if (which == WITH_CHILDREN && may_be_less(source->figures.children.now))
		return "~";
	// Of a cut report's functions a note says so, as they all have lower bounds.
	const Table *table = source->view->table;
	if (which == WITH_CHILDREN && source->figures.children.now.bound == AT_LEAST &&
	    !(table->totals->is_cut && grain_has_symbols(table->rows->keys.grain)))
		return ">=";
	return !event_of(source, which)->lacks_frames ? "" : which == SELF ? "~" : ">=";
}

static struct span samples_cell(struct source *source, int which)
{
	const struct figure *figure = figure_for(source, which);
	if (which == RUNNING && is_gone(source))
		return span_of("---");
	if (is_untold(source, which))
		return unknown(source);
	// Scripts and the reader of reports know a row by the digits that it starts with.
	const char *mark = which == SELF ? "" : mark_of(source, which);
	if (!figure->counted &&
	    (source->for_machines || source->on_screen || !is_value_type(event_of(source, which))))
		return *mark ? cell_printf(source, "%s-", mark) : unknown(source);
	struct span digits = figure->counted ? cell_of_count(source, figure->samples)
					     : weight_cell(source, which);
	return *mark ? cell_printf(source, "%s%.*s", mark, SPAN_ARG(digits)) : digits;
}

static struct span share_cell(struct source *source, int which)
{
	if (is_untold(source, which))
		return unknown(source);
	// The screen may have no place for the count, which is what the other forms mark.
	const char *mark = mark_of(source, which);
	if (source->on_screen && *mark && !is_gone(source))
		return cell_printf(source, "%s%.2f%%", mark,
				   100 * figure_share(*figure_for(source, which)));
	return is_gone(source) ? span_of("---")
			       : cell_of_share(source, figure_share(*figure_for(source, which)));
}

static struct span quantity_cell(struct source *source, int which)
{
	double weight = figure_for(source, which)->weight;
	return number(source,
		      format_quantity(source->number, event_of(source, which), weight, weight));
}

static struct span unit_cell(struct source *source, int which)
{
	return span_of(event_of(source, which)->unit ?: "");
}

// opreport's "diff %".
static struct span diff_cell(struct source *source, int which)
{
	(void)which;
	double relative = compared(source)->change.relative;
	if (source->for_machines)
		return cell_of_change(source, relative);
	if (source->figures.presence != ON_BOTH_SIDES)
		return span_of(source->figures.presence == ONLY_NEW ? "+++" : "---");
	if (source->on_screen)
		return cell_printf(source, "%+.1f%%", isnan(relative) ? 0 : relative);
	return number(source, format_percent(source->number, isnan(relative) ? 0 : relative, true));
}

static struct span delta_cell(struct source *source, int which)
{
	(void)which;
	return cell_of_change(source, compared(source)->change.delta);
}

static struct span computed_cell(struct source *source, int which)
{
	(void)which;
	return cell_of_change(source, compared(source)->change.computed);
}

static struct span cost_cell(struct source *source, int which)
{
	double cost = compared(source)->change.cost;
	return number(source,
		      source->for_machines
			      ? format_decimal(source->number, cost)
			      : format_difference(source->number, event_of(source, which), cost));
}

static struct span relative_cell(struct source *source, int which)
{
	(void)which;
	struct change change = compared(source)->change;
	if (source->for_machines)
		return cell_of_change(source, change.relative);
	if (isnan(change.relative))
		return span_of(change.cost != 0 ? "new" : "-");
	fixed(source, change.relative, 1, true);
	g_strlcat(source->number, "%", sizeof source->number);
	return span_of(source->number);
}

static struct span mark_cell(struct source *source, int which)
{
	(void)which;
	bool marked = compared(source)->change.marked;
	return span_of(source->for_machines ? marked ? "1" : "0" : marked ? "*" : "");
}

// In a title, expanded() replaces {computed}, {quantity} and {share}.
const struct column figure_columns[] = {
	{ "samples", "samples", 9, ALWAYS, samples_cell, SELF,
	  ON_SCREEN("samples", AS_COUNT, TERSE) },
	{ NULL, "weight", 0, ALWAYS, weight_cell, SELF, OFF_SCREEN },
	{ "cum. samples", "cum_samples", 14, ACCUMULATED, samples_cell, RUNNING,
	  ON_SCREEN("cum.", AS_EXTRA, 0) },
	{ "%", "percent", 9, ALWAYS, share_cell, SELF, ON_SCREEN("{share}", AS_FIGURE, 0) },
	{ "cum. %", "cum_percent", 11, ACCUMULATED, share_cell, RUNNING,
	  ON_SCREEN("cum. %", AS_EXTRA, 0) },
	{ "{quantity}", NULL, 11, ABSOLUTE | NO_COMPARISON, quantity_cell, SELF, OFF_SCREEN },
	{ NULL, NULL, 0, WEIGHTS, quantity_cell, SELF,
	  ON_SCREEN("{quantity}", AS_WEIGHT, CHILDREN) },
	{ NULL, NULL, 0, ABSOLUTE | CHILDREN, quantity_cell, SELF,
	  ON_SCREEN("{quantity}", AS_WEIGHT, 0) },
	{ "children", "children_samples", 10, CHILDREN, samples_cell, WITH_CHILDREN,
	  ON_SCREEN("samples", AS_COUNT, TERSE) },
	{ NULL, "children_weight", 0, CHILDREN, weight_cell, WITH_CHILDREN, OFF_SCREEN },
	{ "children %", "children_percent", 12, CHILDREN, share_cell, WITH_CHILDREN,
	  ON_SCREEN("children", AS_FIGURE, 0) },
	{ "children {quantity}", NULL, 17, CHILDREN | ABSOLUTE | NO_COMPARISON, quantity_cell,
	  WITH_CHILDREN, OFF_SCREEN },
	{ NULL, NULL, 0, WEIGHTS | CHILDREN, quantity_cell, WITH_CHILDREN,
	  ON_SCREEN("{quantity}", AS_WEIGHT, 0) },
	{ "diff %", NULL, 10, BRACES, diff_cell, NOW, ON_SCREEN("diff %", AS_FIGURE, 0) },
	{ "base samples", NULL, 15, BASELINE, samples_cell, BASE, OFF_SCREEN },
	{ NULL, "base_samples", 0, COMPARISON, samples_cell, BASE, OFF_SCREEN },
	{ NULL, "base_weight", 0, COMPARISON, weight_cell, BASE, OFF_SCREEN },
	{ "base %", NULL, 9, BASELINE, share_cell, BASE, ON_SCREEN("base", AS_EXTRA, COSTS) },
	{ NULL, "base_percent", 0, COMPARISON, share_cell, BASE, OFF_SCREEN },
	{ NULL, NULL, 0, COSTS, quantity_cell, BASE, ON_SCREEN("base", AS_WEIGHT, 0) },
	{ NULL, NULL, 0, COSTS | COMPUTED, computed_cell, NOW,
	  ON_SCREEN("{computed}", AS_EXTRA, 0) },
	{ "{computed}", NULL, 10, BASELINE, computed_cell, NOW,
	  ON_SCREEN("{computed}", AS_FIGURE, COSTS) },
	{ NULL, "delta", 0, COMPARISON, delta_cell, NOW, OFF_SCREEN },
	{ NULL, "significant", 0, COMPARISON, mark_cell, NOW, OFF_SCREEN },
	{ "change", "cost_change", 11, COSTS, cost_cell, NOW, ON_SCREEN("change", AS_FIGURE, 0) },
	{ "change %", "cost_change_percent", 10, COSTS, relative_cell, NOW,
	  ON_SCREEN("change %", AS_EXTRA, 0) },
	{ "", NULL, 2, BASELINE, mark_cell, NOW, ON_SCREEN("", AS_FIGURE, 0) },
	{ "{quantity}", NULL, 11, ABSOLUTE | COMPARISON, quantity_cell, NOW, OFF_SCREEN },
	{ "base {quantity}", NULL, 13, ABSOLUTE | COMPARISON, quantity_cell, BASE,
	  ON_SCREEN("base {quantity}", AS_WEIGHT, COSTS) },
	{ NULL, "{computed}", 0, COMPUTED, computed_cell, NOW, OFF_SCREEN },
	{ NULL, "diff_percent", 0, BRACES, diff_cell, NOW, OFF_SCREEN },
	{ NULL, "unit", 0, ABSOLUTE, unit_cell, NOW, OFF_SCREEN },
	{ 0 },
};

static GString *expanded(const char *pattern, const Scope *scope, const struct event *event)
{
	static const char *const computations[] = { [COMPUTE_COST] = "delta",
						    [COMPUTE_DELTA] = "delta",
						    [COMPUTE_RATIO] = "ratio",
						    [COMPUTE_WDIFF] = "wdiff",
						    [COMPUTE_CYCLES] = "delta" };
	GString *title = g_string_new(pattern);
	g_string_replace(title, "{computed}", computations[scope->computation], 0);
	g_string_replace(title, "{quantity}", scale_of(event)->title, 0);
	g_string_replace(title, "{share}", scope->query->children ? "self" : "share", 0);
	return title;
}

char *column_screen_title(const struct column *column, const Scope *scope, uint32_t class)
{
	const struct event *event = &scope_side(scope, class, SIDE_MAIN)->event;
	return g_string_free(expanded(column->screen.title, scope, event), false);
}

char *column_title(const struct column *column, const Scope *scope, uint32_t class,
		   bool for_machines)
{
	const struct event *event = &scope_side(scope, class, SIDE_MAIN)->event;
	GString *title = expanded(for_machines ? column->csv_title : column->title, scope, event);
	if (column->which == BASE && scope->query->children && !for_machines)
		g_string_replace(title, "samples", "children", 0);
	if (is_value_type(event) && !for_machines) {
		g_autofree char *type =
			strcmp(event->name, UNKNOWN_EVENT)
				? g_strdup_printf("%s/%s", event->name, event->unit ?: "count")
				: g_strdup("weight");
		g_string_replace(title, "samples", type, 0);
	}
	return g_string_free(title, false);
}

static bool shows_paths(const struct source *source)
{
	return source->for_machines || source->view->scope->query->long_filenames;
}

struct span address_cell(struct source *source, int which)
{
	uint64_t address = source->names[which].address;
	if (source->for_machines)
		return cell_printf(source, "0x%" PRIx64, address);
	char *end = source->number + NUMBER_SIZE, *at = end;
	for (; address || end - at < (source->wide_addresses ? 16 : 8); address >>= 4)
		*--at = "0123456789abcdef"[address & 15];
	return span_between(at, end);
}

static struct span name_of_image(const struct source *source, const struct image *image)
{
	if (!image)
		return unknown(source);
	return span_of(source->for_machines  ? image->path
		       : shows_paths(source) ? image->long_name
					     : image->name);
}

struct span application_cell(struct source *source, int which)
{
	return name_of_image(source, source->names[which].application);
}

// In a summary, an application that is not broken down stands for its own image.
struct span image_cell(struct source *source, int which)
{
	return name_of_image(source,
			     source->names[which].image ?: source->names[which].application);
}

struct span symbol_cell(struct source *source, int which)
{
	return span_of(source->names[which].shown ?: "");
}

struct span file_cell(struct source *source, int which)
{
	return span_of(source->names[which].line.file ?: "");
}

struct span line_number_cell(struct source *source, int which)
{
	return cell_of_count(source, (int64_t)source->names[which].line.number);
}

static struct span file_and_line(struct source *source, struct source_line line)
{
	if (!line.file)
		return span_of(source->on_screen ? "-" : "(no location information)");
	g_string_assign(source->text, shows_paths(source) ? line.file : base_name(line.file));
	struct span digits = cell_of_count(source, (int64_t)line.number);
	g_string_append_len(g_string_append_c(source->text, ':'), digits.at, (gssize)digits.size);
	return (struct span){ source->text->str, source->text->len };
}

struct span file_and_line_cell(struct source *source, int which)
{
	return file_and_line(source, source->names[which].line);
}

// The last column. A tree's node has the lines that lead to it in front.
static struct span label_cell(struct source *source, int which)
{
	const char *label = source->names[which].shown
				    ?: row_label(source->line->table->rows, source->line->row);
	return source->guides ? cell_printf(source, "%s%s", source->guides, label) : span_of(label);
}

// `which` is a key. From KEY_NAMED on, it counts the query's named labels.
struct span owner_cell(struct source *source, int which)
{
	const struct owner *owner = source->names[OWN].owner;
	if (which == KEY_COMMAND)
		return owner->name ? span_of(owner->name) : unknown(source);
	const char *name =
		which < KEY_NAMED
			? NULL
			: source->view->scope->query->label_names->pdata[which - KEY_NAMED];
	const struct label *label = labels_find(owner->key.labels, MIN(which, KEY_NAMED), name);
	if (!label)
		return unknown(source);
	return label->text ? span_of(label->text) : cell_of_count(source, label->id);
}

enum { SLICE_START, SLICE_END, SLICE_BOTH };

static struct span slice_cell(struct source *source, int which)
{
	const struct label *label =
		labels_find(source->names[OWN].owner->key.labels, KEY_TIME, NULL);
	if (!label)
		return unknown(source);
	struct span both = span_of(label->text);
	const char *dash = strchr(both.at, '-');
	return which == SLICE_START ? span_between(both.at, dash)
	       : which == SLICE_END ? span_of(dash + 1)
				    : both;
}

static const struct timeline_slice *sums_of_slice(const struct source *source)
{
	static const struct timeline_slice nothing = { .top = NO_ID };
	return timeline_at(source->view->timeline,
			   row_start(source->line->table->rows, source->line->row))
		       ?: &nothing;
}

enum { BAR_WIDTH = 14 };

// An empty slice has a field too, for those who split lines at blanks.
static struct span bar_cell(struct source *source, int which)
{
	(void)which;
	double weight = sums_of_slice(source)->weight;
	long length =
		weight > 0 ? MAX(lround(BAR_WIDTH * weight / source->view->timeline->heaviest), 1)
			   : 0;
	g_string_assign(source->text, length ? "" : ".");
	for (long i = 0; i < length; i++)
		g_string_append(source->text, source->on_screen ? "\u2588" : "#");
	return (struct span){ source->text->str, source->text->len };
}

static struct span top_share_cell(struct source *source, int which)
{
	(void)which;
	const struct timeline_slice *slice = sums_of_slice(source);
	return slice->top_weight > 0 ? cell_of_share(source, slice->top_weight / slice->weight)
				     : unknown(source);
}

struct span top_function_cell(struct source *source, int which)
{
	(void)which;
	const Scope *scope = source->view->scope;
	symbol_id top = sums_of_slice(source)->top;
	if (top == NO_ID)
		return unknown(source);
	const char *shown = profile_symbol(scope->profile, top)->shown;
	g_autofree char *brief = source->shortens ? short_name(shown) : NULL;
	return cell_printf(source, "%s", brief ?: shown);
}

enum { SITE_FILE, SITE_LINE, SITE_BOTH };

static struct span site_cell(struct source *source, int which)
{
	enum line_kind kind = source->line->kind;
	struct source_line line = site_line(source->view->scope, source->line->site);
	if (kind != LINE_CALLER && kind != LINE_CALLEE)
		return source->on_screen ? span_of("") : unknown(source);
	if (!line.file && which != SITE_BOTH)
		return unknown(source);
	return which == SITE_FILE   ? span_of(line.file)
	       : which == SITE_LINE ? cell_of_count(source, (int64_t)line.number)
				    : file_and_line(source, line);
}

static struct span relation_cell(struct source *source, int which)
{
	(void)which;
	enum line_kind kind = source->line->kind;
	return span_of(kind == LINE_CALLER ? "caller" : kind == LINE_CALLEE ? "callee" : "self");
}

enum { OTHER_IMAGE, OTHER_SYMBOL, OTHER_FILE, OTHER_LINE };

// In CSV each line of a block names the block's row, and here the caller or callee.
static struct span other_cell(struct source *source, int which)
{
	static struct span (*const cells[])(struct source *, int) = { image_cell, symbol_cell,
								      file_cell, line_number_cell };
	return source->line->kind == LINE_ROW ? span_of("") : cells[which](source, OWN);
}

static struct span depth_cell(struct source *source, int which)
{
	(void)which;
	const GArray *nodes = source->view->top_down->nodes;
	return cell_of_count(source,
			     g_array_index(nodes, struct top_down_node, source->line->node).depth);
}

const struct column address_columns[] = {
	{ "vma", NULL, 9, ADDRESSES, address_cell, OWN, ON_SCREEN("address", AS_EXTRA, 0) },
	{ 0 },
};

// A row with owner_cell() stands for a column for each key of the owners.
const struct column name_columns[] = {
	{ "seconds", NULL, 14, SLICES, slice_cell, SLICE_BOTH, ON_SCREEN("seconds", AS_FIGURE, 0) },
	{ NULL, "start", 0, SLICES, slice_cell, SLICE_START, OFF_SCREEN },
	{ NULL, "end", 0, SLICES, slice_cell, SLICE_END, OFF_SCREEN },
	{ "bar", NULL, BAR_WIDTH + 2, SLICES_ALONE, bar_cell, 0, ON_SCREEN("", AS_BAR, 0) },
	{ "top %", "top_percent", 9, SLICES_ALONE, top_share_cell, 0,
	  ON_SCREEN("top", AS_WEIGHT, 0) },
	{ "top function", "top_function", 0, SLICES_ALONE, top_function_cell, 0,
	  ON_SCREEN("function", AS_KEY, 0) },
	{ NULL, "app", 0, APPLICATIONS, application_cell, BLOCK, OFF_SCREEN },
	{ NULL, "image", 0, IMAGES, image_cell, BLOCK, OFF_SCREEN },
	{ NULL, "symbol", 0, SYMBOLS, symbol_cell, BLOCK, OFF_SCREEN },
	{ "call site", NULL, 28, CALL_SITES, site_cell, SITE_BOTH,
	  ON_SCREEN("call site", AS_KEY, 0) },
	{ "", "", 0, OWNERS, owner_cell, 0, OFF_SCREEN },
	{ NULL, "address", 0, ADDRESSES, address_cell, BLOCK, OFF_SCREEN },
	{ "linenr info", NULL, 28, LINES, file_and_line_cell, OWN,
	  ON_SCREEN("defined at", AS_KEY, ROWS_OF_LINES) },
	{ NULL, NULL, 0, ROWS_OF_LINES, file_and_line_cell, OWN, ON_SCREEN("line", AS_KEY, 0) },
	{ NULL, "file", 0, FILES, file_cell, BLOCK, OFF_SCREEN },
	{ NULL, "line", 0, LINES, line_number_cell, BLOCK, OFF_SCREEN },
	{ "image name", NULL, 25, IMAGE_COLUMN, image_cell, OWN, OFF_SCREEN },
	{ "app name", NULL, 25, APP_COLUMN, application_cell, OWN, OFF_SCREEN },
	{ "symbol name", NULL, 0, SYMBOLS, label_cell, OWN, ON_SCREEN("function", AS_FUNCTION, 0) },
	{ "file name", NULL, 0, ROWS_OF_FILES, label_cell, OWN, ON_SCREEN("file", AS_KEY, 0) },
	{ NULL, NULL, 0, IMAGE_COLUMN, image_cell, OWN, ON_SCREEN("image", AS_IMAGE, 0) },
	{ NULL, NULL, 0, APP_COLUMN, application_cell, OWN, ON_SCREEN("program", AS_KEY, 0) },
	{ NULL, NULL, 0, OWNERS, owner_cell, 0, ON_SCREEN("", AS_KEY, 0) },
	{ NULL, "relation", 0, CALLS, relation_cell, OWN, OFF_SCREEN },
	{ NULL, "other_image", 0, CALLS | IMAGES, other_cell, OTHER_IMAGE, OFF_SCREEN },
	{ NULL, "other_symbol", 0, CALLS | SYMBOLS, other_cell, OTHER_SYMBOL, OFF_SCREEN },
	{ NULL, "other_file", 0, CALLS | ROWS_OF_FILES, other_cell, OTHER_FILE, OFF_SCREEN },
	{ NULL, "other_file", 0, CALLS | ROWS_OF_LINES, other_cell, OTHER_FILE, OFF_SCREEN },
	{ NULL, "other_line", 0, CALLS | ROWS_OF_LINES, other_cell, OTHER_LINE, OFF_SCREEN },
	{ NULL, "call_file", 0, CALL_SITES, site_cell, SITE_FILE, OFF_SCREEN },
	{ NULL, "call_line", 0, CALL_SITES, site_cell, SITE_LINE, OFF_SCREEN },
	{ NULL, "depth", 0, TOP_DOWN, depth_cell, OWN, OFF_SCREEN },
	{ 0 },
};
