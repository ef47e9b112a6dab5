// The chosen view as JSON, a row at a time, so that memory does not grow with the report.
#include "labels.h"

#include "analysis/compare.h"

#include <jansson.h>
#include <math.h>

struct json {
	Writer *out;
	View *view;
	const Table *table;
	GArray *rows;       // as "symbols" lists them
	uint32_t *index_of; // by row
	bool list_is_empty;
};

static int put_piece(const char *text, size_t size, void *out)
{
	put_bytes(out, text, size);
	return 0;
}

static void begin_list(struct json *json, const char *name)
{
	put_format(json->out, ",\n \"%s\": [", name);
	json->list_is_empty = true;
}

// Takes over the item.
static void put_item(struct json *json, json_t *item)
{
	put_text(json->out, json->list_is_empty ? "\n  " : ",\n  ");
	json->list_is_empty = false;
	json_dump_callback(item, put_piece, json->out, JSON_REAL_PRECISION(12));
	json_decref(item);
}

static json_t *amount_object(struct amount amount)
{
	return json_pack("{sI sI}", "samples", (json_int_t)amount.samples, "weight",
			 (json_int_t)whole_weight(amount));
}

// Sets `name` to the counts, and in a comparison "base_" and `name` to the baseline's.
static json_t *with_counts(const struct json *json, json_t *object, const char *name,
			   const struct amount *amounts)
{
	const Table *table = json->table;
	for (uint32_t first = 0; first < table->columns; first += table->class_count) {
		json_t *list = json_array();
		for (uint32_t class = 0; class < table->class_count; ++class)
			json_array_append_new(list, amount_object(amounts[first + class]));
		g_autofree char *key = g_strconcat(first ? "base_" : "", name, NULL);
		json_object_set_new(object, key, list);
	}
	return object;
}

static json_t *with_place(json_t *object, const char *prefix, const uint64_t *address,
			  struct source_line line)
{
	g_autofree char *address_key = g_strconcat(prefix, "address", NULL);
	g_autofree char *file_key = g_strconcat(prefix, "file", NULL),
			*line_key = g_strconcat(prefix, "line", NULL);
	if (address) // as text, for few readers of JSON keep 64 bits
		json_object_set_new(object, address_key, json_sprintf("0x%" PRIx64, *address));
	if (line.file) {
		json_object_set_new(object, file_key, json_string(line.file));
		json_object_set_new(object, line_key, json_integer((json_int_t)line.number));
	}
	return object;
}

static json_int_t index_of(struct json *json, row_id row)
{
	if (json->index_of[row] == NO_ID)
		json->index_of[row] = g_array_append_val(json->rows, row)->len - 1;
	return json->index_of[row];
}

static json_t *class_object(const Table *table, uint32_t column)
{
	const struct class *class = &table->classes[column];
	g_autofree char *label = class_label(table, column);
	json_t *object =
		json_pack("{ss ss}", "name", label, "event", table_event(table, column)->name);
	json_object_update_new(object, amount_object(table->totals[column]));
	const char *const names[] = { "tgid", "tid", "cpu" };
	int32_t values[] = { class->pid, class->tid, class->cpu };
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		if (values[i] != ANY)
			json_object_set_new(object, names[i], json_integer(values[i]));
	}
	if (!amount_is_zero(table->unlisted[column]))
		json_object_set_new(object, "unlisted", amount_object(table->unlisted[column]));
	return object;
}

static void put_classes(struct json *json)
{
	const Table *table = json->table;
	begin_list(json, "classes");
	for (uint32_t class = 0; class < table->class_count; ++class) {
		json_t *object = class_object(table, class);
		if (table_compares(table))
			json_object_set_new(object, "base",
					    class_object(table, table->class_count + class));
		put_item(json, object);
	}
	put_char(json->out, ']');
}

static void put_arcs(struct json *json)
{
	g_autoptr(GArray) arcs = callgraph_shown_arcs(json->view->graph);
	begin_list(json, "arcs");
	for_each_in(const struct arc, arc, arcs) {
		json_int_t caller = index_of(json, arc->caller),
			   callee = index_of(json, arc->callee);
		put_item(json,
			 with_counts(json, json_pack("{sI sI}", "caller", caller, "callee", callee),
				     "counts", arc->amounts));
	}
	put_char(json->out, ']');
}

static json_t *branch_figures(const Table *table, const struct branch *branch, enum side side,
			      uint32_t class)
{
	struct branch_figures figures = branch->figures[side * table->class_count + class];
	json_t *object = json_pack("{sI sI}", "count", (json_int_t)figures.count, "cycles",
				   (json_int_t)figures.cycles);
	if (table->query->view == VIEW_BRANCHES)
		json_object_set_new(object, "mispredicted", json_integer(figures.mispredicted));
	else
		json_object_set_new(object, "average_cycles",
				    figures.timed ? json_real(average_cycles(figures))
						  : json_null());
	return object;
}

static void put_branches(struct json *json)
{
	const Table *table = json->table;
	const GPtrArray *shown = json->view->branches->shown;
	bool blocks = table->query->view == VIEW_BLOCKS;
	begin_list(json, blocks ? "blocks" : "branches");
	for (unsigned i = 0; i < shown->len; i++) {
		const struct branch *branch = shown->pdata[i];
		for (uint32_t class = 0; class < table->class_count; ++class) {
			if (!branch->figures[class].count &&
			    !branch->figures[table->columns - table->class_count + class].count)
				continue;
			json_int_t from = index_of(json, branch->rows[FROM]),
				   to = index_of(json, branch->rows[TO]);
			json_t *object = json_pack("{sI sI si}", "from", from, "to", to, "class",
						   (int)class);
			json_object_update_new(object,
					       branch_figures(table, branch, SIDE_MAIN, class));
			if (table_compares(table))
				json_object_set_new(
					object, "base",
					branch_figures(table, branch, SIDE_BASELINE, class));
			for (int end = 0; end < BRANCH_ENDS && (blocks || table->query->details);
			     end++) {
				const struct location *at =
					profile_location(table->profile, branch->locations[end]);
				with_place(object, end == FROM ? "from_" : "to_", &at->address,
					   (struct source_line){ at->file, at->line });
			}
			put_item(json, object);
		}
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
	if (!node->depth)
		return;
	json_int_t owner = index_of(tree->json, tree->row),
		   symbol = index_of(tree->json, node->row);
	json_t *object = json_pack("{sI sI sI}", "under", owner, "depth",
				   (json_int_t)node->depth - 1, "symbol", symbol);
	put_item(tree->json, with_counts(tree->json, object, "counts", node->total));
}

static void put_trees(struct json *json)
{
	begin_list(json, "tree");
	for_each_in(const row_id, row, json->table->shown)
		paths_walk_row(json->view->paths, *row, put_tree_node,
			       &(struct tree_of){ json, *row });
	put_char(json->out, ']');
}

static void put_images(struct json *json)
{
	const GPtrArray *applications = json->view->summary->applications;
	const Profile *profile = json->table->profile;
	begin_list(json, "images");
	for (unsigned i = 0; i < applications->len; i++) {
		const struct summary_entry *application = applications->pdata[i];
		for (unsigned j = 0; j < summary_part_count(application); j++) {
			const struct summary_entry *entry = summary_part(application, j);
			const char *app = profile_image(profile, entry->application)->path;
			const char *image = profile_image(profile, summary_image(entry))->path;
			put_item(json,
				 with_counts(json, json_pack("{ss ss}", "app", app, "image", image),
					     "self", entry->amounts));
		}
	}
	put_char(json->out, ']');
}

static json_t *changes_of(const Table *table, row_id row)
{
	json_t *list = json_array();
	const struct amount *measure = table_measure(table, row);
	for (uint32_t class = 0; class < table->class_count; ++class) {
		struct change change = row_change(table, row, class);
		json_t *object = json_pack("{so? sb}", "delta", json_real(change.delta),
					   "significant", change.marked);
		double value = computed_change(table->query, measure[class],
					       measure[table->class_count + class], change.delta);
		if (table->query->computation != COMPUTE_DELTA)
			json_object_set_new(object,
					    table->query->computation == COMPUTE_RATIO ? "ratio"
										       : "wdiff",
					    isfinite(value) ? json_real(value) : json_null());
		json_array_append_new(list, object);
	}
	return list;
}

static json_t *symbol_object(const struct json *json, row_id row)
{
	const Table *table = json->table;
	const struct symbol *symbol = table_symbol(table, row);
	json_t *object = json_pack("{ss ss ss?}", "app", table_app(table, row)->path, "image",
				   table_image(table, row)->path, "name",
				   symbol->name && *symbol->name ? symbol->shown : symbol->name);
	if (table->query->shows_addresses || table->query->details || symbol->line.file)
		with_place(object, "",
			   table->query->shows_addresses || table->query->details ? &symbol->address
										  : NULL,
			   symbol->line);
	with_counts(json, object, "self", table_self(table, row));
	with_counts(json, object, "children", table_children(table, row));
	if (table_row(table, row)->upper_bound)
		json_object_set_new(object, "children_upper_bound", json_true());
	if (!(table_row(table, row)->facts & (ROW_KNOWN | ROW_KNOWN << SIDE_BASELINE)) &&
	    !json->view->branches)
		json_object_set_new(object, "self_unknown", json_true());
	if (table_compares(table))
		json_object_set_new(object, "change", changes_of(table, row));
	if (!json->view->details)
		return object;
	json_t *list = json_array();
	for (uint32_t i = 0; i < details_count(json->view->details, row); i++) {
		const struct detail *detail = details_at(json->view->details, row, i);
		json_array_append_new(list, with_counts(json,
							with_place(json_object(), "",
								   &detail->address, detail->line),
							"counts", detail->amounts));
	}
	json_object_set_new(object, "details", list);
	return object;
}

// The shown rows come first in "symbols", then those that the other lists refer to.
void write_json(Writer *out, View *view, const struct style *style)
{
	(void)style;
	const Table *table = view->table;
	g_autoptr(GArray) rows = array_of(row_id);
	g_autofree uint32_t *indexes = ids_new(table->rows->count);
	struct json json = { out, view, table, rows, indexes, true };
	for_each_in(const row_id, row, table->shown)
		index_of(&json, *row);
	put_text(out, "{\"version\": 1");
	put_classes(&json);
	if (view->summary)
		put_images(&json);
	if (view->graph)
		put_arcs(&json);
	if (view->branches)
		put_branches(&json);
	if (table->query->tree)
		put_trees(&json);
	begin_list(&json, "symbols");
	for_each_in(const row_id, row, rows)
		put_item(&json, symbol_object(&json, *row));
	put_text(out, "]}\n");
}
