#include "columns.h"

#include "../common/labels.h"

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

struct span cell_of_share(struct source *source, double share)
{
	return source->for_machines
		       ? cell_printf(source, "%.6f", 100 * share)
		       : number(source, format_percent(source->number, 100 * share, false));
}

struct span cell_of_change(struct source *source, double change)
{
	enum computation computation = source->view->scope->computation;
	if (isnan(change))
		return span_of(source->for_machines ? "" : "N/A");
	if (source->for_machines || computation == COMPUTE_RATIO)
		return cell_printf(source, "%.6f", change);
	int decimals = computation == COMPUTE_WDIFF ? 0 : computation == COMPUTE_CYCLES ? 2 : 4;
	return cell_printf(source, "%+.*f", decimals, change);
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
	bool is_whole = figure->counted ||
			(!source->for_machines && !event_of(source, which)->has_fractions);
	return is_whole ? cell_of_count(source, whole_number(figure->weight))
			: number(source, format_decimal(source->number, figure->weight));
}

static struct span samples_cell(struct source *source, int which)
{
	const struct figure *figure = figure_for(source, which);
	if (which == RUNNING && is_gone(source))
		return span_of("---");
	bool is_bound = which == WITH_CHILDREN && may_be_less(source->figures.children.now) &&
			!source->for_machines;
	if (!figure->counted && (source->for_machines || !is_value_type(event_of(source, which))))
		return is_bound ? span_of("~-") : unknown(source);
	struct span digits = figure->counted ? cell_of_count(source, figure->samples)
					     : weight_cell(source, which);
	return is_bound ? cell_printf(source, "~%.*s", SPAN_ARG(digits)) : digits;
}

static struct span share_cell(struct source *source, int which)
{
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
	return cell_printf(source, "%+.1f%%", change.relative);
}

static struct span mark_cell(struct source *source, int which)
{
	(void)which;
	bool marked = compared(source)->change.marked;
	return span_of(source->for_machines ? marked ? "1" : "0" : marked ? "*" : "");
}

// In a title, column_title() replaces {computed} and {quantity}.
const struct column figure_columns[] = {
	{ "samples", "samples", 9, ALWAYS, samples_cell, SELF },
	{ NULL, "weight", 0, ALWAYS, weight_cell, SELF },
	{ "cum. samples", "cum_samples", 14, ACCUMULATED, samples_cell, RUNNING },
	{ "%", "percent", 9, ALWAYS, share_cell, SELF },
	{ "cum. %", "cum_percent", 11, ACCUMULATED, share_cell, RUNNING },
	{ "{quantity}", NULL, 11, ABSOLUTE | NO_COMPARISON, quantity_cell, SELF },
	{ "children", "children_samples", 10, CHILDREN, samples_cell, WITH_CHILDREN },
	{ NULL, "children_weight", 0, CHILDREN, weight_cell, WITH_CHILDREN },
	{ "children %", "children_percent", 12, CHILDREN, share_cell, WITH_CHILDREN },
	{ "children {quantity}", NULL, 17, CHILDREN | ABSOLUTE | NO_COMPARISON, quantity_cell,
	  WITH_CHILDREN },
	{ "diff %", NULL, 10, BRACES, diff_cell, NOW },
	{ "base samples", NULL, 15, BASELINE, samples_cell, BASE },
	{ NULL, "base_samples", 0, COMPARISON, samples_cell, BASE },
	{ NULL, "base_weight", 0, COMPARISON, weight_cell, BASE },
	{ "base %", NULL, 9, BASELINE, share_cell, BASE },
	{ NULL, "base_percent", 0, COMPARISON, share_cell, BASE },
	{ "{computed}", NULL, 10, BASELINE, computed_cell, NOW },
	{ NULL, "delta", 0, COMPARISON, delta_cell, NOW },
	{ NULL, "significant", 0, COMPARISON, mark_cell, NOW },
	{ "change", "cost_change", 11, COSTS, cost_cell, NOW },
	{ "change %", "cost_change_percent", 10, COSTS, relative_cell, NOW },
	{ "", NULL, 2, BASELINE, mark_cell, NOW },
	{ "{quantity}", NULL, 11, ABSOLUTE | COMPARISON, quantity_cell, NOW },
	{ "base {quantity}", NULL, 13, ABSOLUTE | COMPARISON, quantity_cell, BASE },
	{ NULL, "{computed}", 0, COMPUTED, computed_cell, NOW },
	{ NULL, "diff_percent", 0, BRACES, diff_cell, NOW },
	{ NULL, "unit", 0, ABSOLUTE, unit_cell, NOW },
	{ 0 },
};

char *column_title(const struct column *column, const Scope *scope, uint32_t class,
		   bool for_machines)
{
	static const char *const computations[] = { [COMPUTE_COST] = "delta",
						    [COMPUTE_DELTA] = "delta",
						    [COMPUTE_RATIO] = "ratio",
						    [COMPUTE_WDIFF] = "wdiff",
						    [COMPUTE_CYCLES] = "delta" };
	const struct event *event = &scope_side(scope, class, SIDE_MAIN)->event;
	GString *title = g_string_new(for_machines ? column->csv_title : column->title);
	g_string_replace(title, "{computed}", computations[scope->computation], 0);
	g_string_replace(title, "{quantity}", scale_of(event)->title, 0);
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
		return span_of("(no location information)");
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

enum { SITE_FILE, SITE_LINE, SITE_BOTH };

static struct span site_cell(struct source *source, int which)
{
	enum line_kind kind = source->line->kind;
	struct source_line line = site_line(source->view->scope, source->line->site);
	if ((kind != LINE_CALLER && kind != LINE_CALLEE) || (!line.file && which != SITE_BOTH))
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
	{ "vma", NULL, 9, ADDRESSES, address_cell, OWN },
	{ 0 },
};

const struct column name_columns[] = {
	{ NULL, "app", 0, APPLICATIONS, application_cell, BLOCK },
	{ NULL, "image", 0, IMAGES, image_cell, BLOCK },
	{ NULL, "symbol", 0, SYMBOLS, symbol_cell, BLOCK },
	{ "call site", NULL, 28, CALL_SITES, site_cell, SITE_BOTH },
	{ "", "", 0, OWNERS, owner_cell, 0 }, // stands for a column for each key of the owners
	{ NULL, "address", 0, ADDRESSES, address_cell, BLOCK },
	{ "linenr info", NULL, 28, LINES, file_and_line_cell, OWN },
	{ NULL, "file", 0, FILES, file_cell, BLOCK },
	{ NULL, "line", 0, LINES, line_number_cell, BLOCK },
	{ "image name", NULL, 25, IMAGE_COLUMN, image_cell, OWN },
	{ "app name", NULL, 25, APP_COLUMN, application_cell, OWN },
	{ "symbol name", NULL, 0, SYMBOLS, label_cell, OWN },
	{ "file name", NULL, 0, ROWS_OF_FILES, label_cell, OWN },
	{ NULL, "relation", 0, CALLS, relation_cell, OWN },
	{ NULL, "other_image", 0, CALLS | IMAGES, other_cell, OTHER_IMAGE },
	{ NULL, "other_symbol", 0, CALLS | SYMBOLS, other_cell, OTHER_SYMBOL },
	{ NULL, "other_file", 0, CALLS | ROWS_OF_FILES, other_cell, OTHER_FILE },
	{ NULL, "other_file", 0, CALLS | ROWS_OF_LINES, other_cell, OTHER_FILE },
	{ NULL, "other_line", 0, CALLS | ROWS_OF_LINES, other_cell, OTHER_LINE },
	{ NULL, "call_file", 0, CALL_SITES, site_cell, SITE_FILE },
	{ NULL, "call_line", 0, CALL_SITES, site_cell, SITE_LINE },
	{ NULL, "depth", 0, TOP_DOWN, depth_cell, OWN },
	{ 0 },
};
