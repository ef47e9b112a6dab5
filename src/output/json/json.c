// The chosen view as JSON, a row at a time, so that memory does not grow with the report.
#include "../common/labels.h"
#include "members.h"

#include <math.h>

struct json {
	Writer *out;
	const View *view;
	const Table *table;
	const Scope *scope;
	GArray *rows;       // as "symbols" lists them
	uint32_t *index_of; // by row
	bool list_is_empty;
};

static void begin_list(struct json *json, const char *name)
{
	put_format(json->out, ",\n \"%s\": [", name);
	json->list_is_empty = true;
}

static void begin_line(Writer *out, bool is_first)
{
	put_text(out, is_first ? "\n  " : ",\n  ");
}

// Opens an object on a line of its own.
static Writer *begin_item(struct json *json)
{
	begin_line(json->out, json->list_is_empty);
	json->list_is_empty = false;
	put_char(json->out, '{');
	return json->out;
}

// A list whose objects are written on all threads.
struct long_list {
	const struct json *json;
	const GArray *ids;
	void (*put_members)(Writer *out, const struct json *json, uint32_t id);
};

// What a task writes waits in memory, and an item has figures for each class.
static size_t items_per_task(const struct long_list *list)
{
	enum { FIGURES_PER_TASK = 512 };
	return MAX(FIGURES_PER_TASK / list->json->scope->classes->count, 1);
}

static void put_some_items(void *data, size_t task, Writer *out)
{
	const struct long_list *list = data;
	size_t each = items_per_task(list);
	for (size_t i = task * each; i < MIN((task + 1) * each, list->ids->len); i++) {
		begin_line(out, !i);
		put_char(out, '{');
		list->put_members(out, list->json, g_array_index(list->ids, uint32_t, i));
		put_char(out, '}');
	}
}

static void put_items(struct long_list list)
{
	size_t each = items_per_task(&list);
	parallel_write(list.json->out, list.json->scope->query->jobs,
		       (list.ids->len + each - 1) / each, put_some_items, &list);
	put_char(list.json->out, ']');
}

static uint32_t index_of(struct json *json, row_id row)
{
	if (json->index_of[row] == NO_ID)
		json->index_of[row] = g_array_append_val(json->rows, row)->len - 1;
	return json->index_of[row];
}

// `label` may be NULL.
static void put_label(Writer *out, const char *name, const struct label *label)
{
	if (!label || label->text)
		json_put_text(out, name, label ? label->text : NULL);
	else
		json_put_integer(out, name, label->id);
}

static void put_class_side(Writer *out, const struct json *json, uint32_t class, enum side which)
{
	const struct class_side *side = scope_side(json->scope, class, which);
	const char *unit = side->event.unit;
	struct measure total = table_total(json->table, class);
	struct measure unlisted = table_unlisted(json->table, class);
	g_autofree char *name = class_label(side);
	json_put_text(out, "name", name);
	json_put_text(out, "event", side->event.name);
	put_amount(out, which == SIDE_MAIN ? total.now : total.base);
	bool has_unit = !g_strcmp0(unit, UNIT_NANOSECONDS) || !g_strcmp0(unit, UNIT_BYTES);
	json_put_text(out, "unit", has_unit ? unit : NULL);
	for (const struct label *label = side->labels.each;
	     label < side->labels.each + side->labels.count; label++)
		put_label(out, label_keys[label->key].stored, label);
	struct figure rest = which == SIDE_MAIN ? unlisted.now : unlisted.base;
	if (rest.samples || rest.weight != 0)
		put_figure(out, "unlisted", rest);
	else if (may_be_more(which == SIDE_MAIN ? total.now : total.base))
		json_put_flag(out, "unlisted", true);
	if (json->scope->query->comparison == COMPARE_BASELINE)
		json_put_integer(out, "runs", side->runs);
}

static void put_classes(struct json *json)
{
	const Scope *scope = json->scope;
	begin_list(json, "classes");
	for (uint32_t class = 0; class < scope->classes->count; ++class) {
		Writer *out = begin_item(json);
		put_class_side(out, json, class, SIDE_MAIN);
		if (scope_compares(scope)) {
			json_open(out, "base", '{');
			put_class_side(out, json, class, SIDE_BASELINE);
			put_char(out, '}');
			put_change(out, "change", scope,
				   total_measure(json->table->totals, class).change);
		}
		put_char(out, '}');
	}
	put_char(json->out, ']');
}

static void put_arc(Writer *out, const struct json *json, uint32_t id)
{
	const Scope *scope = json->scope;
	const Arcs *arcs = json->view->graph->arcs;
	const struct arc *arc = arc_at(arcs, id);
	json_put_integer(out, "caller", json->index_of[arc->ends[CALLERS]]);
	json_put_integer(out, "callee", json->index_of[arc->ends[CALLEES]]);
	put_place(out, OWN_PLACE, NULL, site_line(scope, arc->site), scope->query->call_sites);
	g_autofree struct measure *counts = measures_new(scope);
	for (uint32_t class = 0; class < scope->classes->count; ++class)
		counts[class] = arc_measure(arcs, id, class);
	put_measures(out, scope, "counts", counts);
	if (sums_of(arcs->sums, id).bound == AT_MOST)
		json_put_flag(out, "upper_bound", true);
}

static void put_arcs(struct json *json)
{
	const CallGraph *graph = json->view->graph;
	g_autoptr(GArray) ids = callgraph_shown_arcs(graph);
	for_each_in(const uint32_t, id, ids) {
		index_of(json, arc_at(graph->arcs, *id)->ends[CALLERS]);
		index_of(json, arc_at(graph->arcs, *id)->ends[CALLEES]);
	}
	begin_list(json, "arcs");
	put_items((struct long_list){ json, ids, put_arc });
}

static void put_branch_counts(Writer *out, struct branch_counts counts, bool of_block)
{
	json_put_integer(out, "count", counts.count);
	json_put_integer(out, "cycles", whole_number(counts.cycles));
	if (of_block)
		json_put_real(out, "average_cycles", counts.average_cycles);
	else
		json_put_integer(out, "mispredicted", counts.mispredicted);
}

static void put_branch(struct json *json, uint32_t id, uint32_t class, bool is_block)
{
	static const struct place_names ends[] = {
		[FROM] = { "from_address", "from_file", "from_line" },
		[TO] = { "to_address", "to_file", "to_line" },
	};
	const Branches *branches = json->view->branches;
	struct branch_figures figures = branch_figures(branches, id, class);
	if (!figures.sides[SIDE_MAIN].count && !figures.sides[SIDE_BASELINE].count)
		return;
	Writer *out = begin_item(json);
	json_put_integer(out, "from", index_of(json, branch_at(branches, id)->key.rows[FROM]));
	json_put_integer(out, "to", index_of(json, branch_at(branches, id)->key.rows[TO]));
	json_put_integer(out, "class", class);
	put_branch_counts(out, figures.sides[SIDE_MAIN], is_block);
	if (scope_compares(json->scope)) {
		json_open(out, "base", '{');
		put_branch_counts(out, figures.sides[SIDE_BASELINE], is_block);
		put_char(out, '}');
		json_put_real(out, "change", figures.change);
	}
	for (int end = 0; end < BRANCH_ENDS && branches->by_address; end++) {
		struct row_names names = branch_names(branches, id, end);
		put_place(out, ends[end], &names.address, names.line, false);
	}
	put_char(out, '}');
}

static void put_branches(struct json *json)
{
	bool blocks = json->scope->query->view == VIEW_BASIC_BLOCKS;
	begin_list(json, blocks ? "blocks" : "branches");
	for_each_in(const uint32_t, id, json->view->branches->shown) {
		for (uint32_t class = 0; class < json->scope->classes->count; ++class)
			put_branch(json, *id, class, blocks);
	}
	put_char(json->out, ']');
}

struct tree_of {
	struct json *json;
	row_id row;
};

static void put_tree_node(void *data, const struct tree_node *node)
{
	const struct tree_of *tree = data;
	struct json *json = tree->json;
	if (!node->depth)
		return;
	Writer *out = begin_item(json);
	json_put_integer(out, "under", index_of(json, tree->row));
	json_put_integer(out, "depth", node->depth - 1);
	json_put_integer(out, "symbol", index_of(json, node->row));
	g_autofree struct measure *counts = measures_new(json->scope);
	for (uint32_t class = 0; class < json->scope->classes->count; ++class)
		counts[class] = table_measure(json->table, node->total, class);
	put_measures(out, json->scope, "counts", counts);
	put_char(out, '}');
}

static void put_trees(struct json *json)
{
	begin_list(json, "tree");
	for_each_in(const row_id, row, table_shown(json->table))
		paths_walk_row(json->view->paths, *row, put_tree_node,
			       &(struct tree_of){ json, *row });
	put_char(json->out, ']');
}

static void put_top_down(struct json *json)
{
	g_auto(Section) section = { 0 };
	const GArray *lines = view_section(json->view, 0, &section);
	const GArray *nodes = json->view->top_down->nodes;
	begin_list(json, "tree");
	for_each_in(const struct line, line, lines) {
		Writer *out = begin_item(json);
		json_put_null(out, "under");
		json_put_integer(out, "depth",
				 g_array_index(nodes, struct top_down_node, line->node).depth);
		json_put_integer(out, "symbol", index_of(json, line->row));
		put_line_figures(out, json->view, "counts", line);
		put_char(out, '}');
	}
	put_char(json->out, ']');
}

static void put_images(struct json *json)
{
	g_auto(Section) section = { 0 };
	begin_list(json, "images");
	for (uint32_t i = 0; i < view_section_count(json->view); i++) {
		const GArray *lines = view_section(json->view, i, &section);
		for_each_in(const struct line, line, lines) {
			struct row_names names = table_names(line->table, line->row);
			Writer *out = begin_item(json);
			json_put_text(out, "app", names.application->path);
			json_put_text(out, "image", (names.image ?: names.application)->path);
			put_line_figures(out, json->view, "self", line);
			put_char(out, '}');
		}
	}
	put_char(json->out, ']');
}

static void put_seconds(Writer *out, const char *name, bool is_known, uint64_t time)
{
	put_weight(out, name, is_known ? (double)time / 1e9 : NAN, false);
}

static void put_owner(Writer *out, const struct query *query, unsigned keys,
		      const struct owner *owner)
{
	struct stretch slice = label_slice(owner->key.labels);
	if (keys & BY_TIME) {
		put_seconds(out, "start", slice.end, slice.start);
		put_seconds(out, "end", slice.end, slice.end);
	}
	if (keys & BY_NAMES_OF_THREADS)
		json_put_text(out, "command", owner->name);
	if (keys & (BY_PROCESS | BY_THREAD))
		put_label(out, "pid",
			  owner->pid == ANY ? NULL : &(struct label){ .id = owner->pid });
	for (enum key key = KEY_THREAD; key < KEY_NAMED; key++) {
		if (keys >> key & 1)
			put_label(out, label_keys[key].title,
				  labels_find(owner->key.labels, key, NULL));
	}
	if (!(keys & BY_NAMED))
		return;
	json_open(out, "labels", '{');
	for_each_pointer(const char, name, query->label_names) {
		json_put_text(out, NULL, name);
		put_text(out, ": ");
		put_label(out, NULL, labels_find(owner->key.labels, KEY_NAMED, name));
	}
	put_char(out, '}');
}

static void put_top(Writer *out, const Timeline *timeline, const struct owner *owner)
{
	const Profile *profile = timeline->scope->profile;
	const struct timeline_slice *slice =
		timeline_at(timeline, label_slice(owner->key.labels).start);
	if (!slice || slice->top == NO_ID)
		return json_put_null(out, "top");
	const struct symbol *symbol = profile_symbol(profile, slice->top);
	json_open(out, "top", '{');
	json_put_text(out, "image", profile_image(profile, symbol->image)->path);
	json_put_text(out, "name", symbol->name ? symbol->shown : NULL);
	put_weight(out, "weight", slice->top_weight, false);
	put_char(out, '}');
}

static void put_keys(Writer *out, const struct json *json, const struct row_names *names)
{
	const struct query *query = json->scope->query;
	enum grain grain = json->table->rows->keys.grain;
	unsigned keys = json->table->rows->keys.owner;
	if (grain == GRAIN_FILE)
		json_put_text(out, "file", names->line.file);
	else
		put_place(out, OWN_PLACE,
			  query->shows_addresses || query->details ? &names->address : NULL,
			  names->line, grain == GRAIN_LINE);
	if (keys & BY_ALL_LABELS)
		put_owner(out, query, keys, names->owner);
	if (query_lists_slices(query))
		put_top(out, json->view->timeline, names->owner);
}

static void put_details(Writer *out, const struct json *json, row_id row)
{
	const Breakdown *details = json->view->details;
	json_open(out, "details", '[');
	for (uint32_t i = 0; i < breakdown_count(details, row); i++) {
		struct line line = { .kind = LINE_ROW,
				     .table = details->parts,
				     .row = breakdown_part(details, row, i) };
		struct row_names names = table_names(line.table, line.row);
		json_open(out, NULL, '{');
		put_place(out, OWN_PLACE, &names.address, names.line, false);
		put_line_figures(out, json->view, "counts", &line);
		put_char(out, '}');
	}
	put_char(out, ']');
}

static void put_row_figures(Writer *out, const struct json *json, row_id row)
{
	const Scope *scope = json->scope;
	g_autofree struct measure *self = measures_new(scope);
	g_autofree struct measure *children = measures_new(scope);
	g_autofree struct measure *leading = measures_new(scope);
	bool has_upper_bound = false, is_unknown = false, lacks_frames = false;
	for (uint32_t class = 0; class < scope->classes->count; ++class) {
		struct figures figures = table_figures(json->table, row, class);
		self[class] = figures.self;
		children[class] = figures.children;
		leading[class] = *leading_measure(scope, &figures);
		has_upper_bound |= figures.children.now.bound == AT_MOST;
		is_unknown |= figures.self.now.bound == UNKNOWN;
		lacks_frames |= scope_side(scope, class, SIDE_MAIN)->event.lacks_frames;
	}
	put_figures(out, scope, "self", self);
	put_figures(out, scope, "children", children);
	if (has_upper_bound)
		json_put_flag(out, "children_upper_bound", true);
	if (is_unknown)
		json_put_flag(out, "self_unknown", true);
	if (lacks_frames) {
		json_put_flag(out, "self_approximate", true);
		json_put_flag(out, "children_lower_bound", true);
	}
	put_changes(out, scope, leading);
}

static void put_row(Writer *out, const struct json *json, row_id row)
{
	struct row_names names = table_names(json->table, row);
	json_put_text(out, "app", names.application ? names.application->path : NULL);
	json_put_text(out, "image", names.image ? names.image->path : NULL);
	json_put_text(out, "name", names.name);
	put_keys(out, json, &names);
	put_row_figures(out, json, row);
	if (json->view->details)
		put_details(out, json, row);
}

static void put_mover(Writer *out, const Gate *gate, const struct mover *mover)
{
	struct row_names names = table_names(gate->table, mover->row);
	json_open(out, NULL, '{');
	json_put_text(out, "image", names.image ? names.image->path : NULL);
	json_put_text(out, "name", names.name);
	json_put_real(out, "growth", mover->measure.change.growth);
	put_change(out, "change", gate->table->scope, mover->measure.change);
	if (mover->caller != NO_ID) {
		json_put_text(out, "caller", row_label(gate->table->rows, mover->caller));
		json_put_real(out, "through_caller", mover->through_caller);
	}
	put_char(out, '}');
}

static void put_gate(Writer *out, const Gate *gate)
{
	put_text(out, ",\n \"gate\": {");
	json_put_text(out, "verdict", verdict_word(gate->verdict));
	put_weight(out, "limit", gate->limit, false);
	json_put_integer(out, "class", gate->class);
	json_put_real(out, "growth", gate->growth);
	json_open(out, "rows", '[');
	for_each_in(const struct mover, mover, gate->movers)
		put_mover(out, gate, mover);
	put_char(out, ']');
	if (gate->verdict == UNDECIDED) {
		json_put_real(out, "noise", gate->noise);
		json_put_integer(out, "runs_needed", gate->runs_needed);
	}
	put_char(out, '}');
}

// The shown rows come first in "symbols", then those that the other lists refer to.
static void write_json(Writer *out, const View *view, const struct style *style)
{
	const Table *table = view->table;
	g_autoptr(GArray) rows = array_of(row_id);
	g_autofree uint32_t *indexes = ids_new(rows_count(table->rows));
	struct json json = { out, view, table, view->scope, rows, indexes, true };
	for_each_in(const row_id, row, table_shown(table))
		index_of(&json, *row);
	put_text(out, "{\"version\": 1");
	if (view->gate)
		put_gate(out, view->gate);
	if (scope_compares(view->scope))
		put_format(out, ",\n \"compared\": \"%s\"",
			   view->scope->by_cost ? "cost" : "share");
	uint64_t length = stretch_length(profile_times(view->scope->profile, SIDE_MAIN));
	put_text(out, ",\n ");
	put_seconds(out, "duration", length, length - 1);
	begin_list(&json, "notices");
	for (unsigned i = 0; style->notices && i < style->notices->len; i++) {
		begin_line(out, !i);
		put_json_string(out, style->notices->pdata[i]);
	}
	put_char(out, ']');
	put_classes(&json);
	if (view->applications)
		put_images(&json);
	if (view->graph)
		put_arcs(&json);
	if (view->branches)
		put_branches(&json);
	if (view->top_down)
		put_top_down(&json);
	if (view->scope->query->tree)
		put_trees(&json);
	begin_list(&json, "symbols");
	put_items((struct long_list){ &json, rows, put_row });
	put_text(out, "}\n");
}

const struct format json_format = {
	.name = "json",
	.file_names = "*.json",
	.lacks = ACCUMULATED,
	.parts = PART_FLAT_SUMMARY | PART_CHILDREN,
	.write = write_json,
};
