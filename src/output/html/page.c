// One page that needs nothing else. Its data is JSON, deflated and in base64, so no name can
// end the element that holds it; profile.js describes the fields.
#include "../common/labels.h"
#include "../common/needed_names.h"

#include <jansson.h>
#include <zlib.h>

#define EMBED(name, path)                                                                          \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");    \
	extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(page_html, "src/output/html/page.html");
EMBED(page_css, "src/output/html/page.css");
EMBED(profile_js, "src/output/html/profile.js");
EMBED(flame_js, "src/output/html/flame.js");
EMBED(page_js, "src/output/html/page.js");

struct page {
	Writer *out;
	const View *view;
	const Table *table;
	uint32_t shared; // how many frames the next stack shares with the one before
	GArray *path;
};

static void put_value(Writer *out, int64_t value)
{
	put_number(out, value);
	put_char(out, ',');
}

static void put_string(Writer *out, const char *text)
{
	json_t *string = json_string(text);
	g_autofree char *quoted = json_dumps(string, JSON_ENCODE_ANY);
	put_text(out, quoted);
	put_char(out, ',');
	json_decref(string);
}

static void end_list(Writer *out)
{
	out->used -= out->data[out->used - 1] == ',';
	put_text(out, "],");
}

static uint32_t column_count(const Scope *scope)
{
	return scope->classes->count * (scope_compares(scope) ? SIDES : 1);
}

// Samples, and then the weight where that is no multiple of them.
static void put_amounts(const struct page *page, struct amounts amounts)
{
	const Scope *scope = page->table->scope;
	for (uint32_t column = 0; column < column_count(scope); column++) {
		uint32_t class = column % scope->classes->count;
		struct figure figure = figure_of(
			scope_side(scope, class, column / scope->classes->count), amounts, amounts);
		put_value(page->out, figure.samples);
		if (goes_by_weight(scope, class))
			put_value(page->out,
				  whole_number(figure.weight * whole_scale(scope, class)));
	}
}

static void put_columns(const struct page *page)
{
	const Scope *scope = page->table->scope;
	uint32_t classes = scope->classes->count;
	put_format(page->out, "\"classCount\":%u,\"columns\":[", classes);
	for (uint32_t column = 0; column < column_count(scope); column++) {
		g_autofree char *label =
			class_label(scope_side(scope, column % classes, column / classes));
		put_char(page->out, '[');
		put_string(page->out, label);
		put_value(page->out, goes_by_weight(scope, column % classes));
		end_list(page->out);
	}
	end_list(page->out);
	put_text(page->out, "\"totals\":[");
	put_amounts(page, table_wholes(page->table));
	end_list(page->out);
	put_text(page->out, "\"images\":[");
	for (image_id id = 0; id < scope->profile->images->count; id++)
		put_string(page->out, profile_image(scope->profile, id)->path);
	put_string(page->out, "");
	end_list(page->out);
}

static void put_rows(const struct page *page)
{
	const Table *table = page->table;
	const Scope *scope = table->scope;
	bool names_applications = needs_application_names(table);
	put_text(page->out, "\"rows\":[");
	for_each_in(const row_id, id, table->ordering->all) {
		const struct row_key *key = &row_at(table->rows, *id)->key;
		struct source_line place = table_names(table, *id).line;
		struct figures figures = table_figures(table, *id, 0);
		image_id image = MIN(key->image, scope->profile->images->count);
		g_autofree char *line =
			place.file ? g_strdup_printf("%s:%" PRIu64, place.file, place.number)
				   : NULL;
		put_string(page->out, row_label(table->rows, *id));
		put_string(page->out, line ?: "");
		put_value(page->out, image);
		put_value(page->out, names_applications && key->application != NO_ID
					     ? key->application
					     : image);
		put_value(page->out, figures.upper_bound);
		put_value(page->out, row_sides(table->totals, *id) != 0);
		put_amounts(page, sums_of(table->totals->self, *id));
		put_amounts(page, sums_of(table->totals->children, *id));
		for (uint32_t class = 0; scope_compares(scope) && class < scope->classes->count;
		     ++class) {
			figures = table_figures(table, *id, class);
			put_value(page->out, figures.self.change.marked);
			put_value(page->out, figures.children.change.marked);
		}
	}
	end_list(page->out);
	put_text(page->out, "\"shown\":[");
	for_each_in(const row_id, id, table_shown(table))
		put_value(page->out, table_position(table, *id));
	end_list(page->out);
}

static void put_blocks(const struct page *page)
{
	g_auto(CallBlock) block = { 0 };
	put_text(page->out, "\"blocks\":[");
	for_each_in(const row_id, row, page->table->ordering->all) {
		callgraph_block(page->view->graph, *row, &block);
		for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
			put_value(page->out, block.lines[direction]->len);
			put_amounts(page,
				    scope_amounts(page->table->scope, block.totals[direction]));
			for_each_in(const struct call_line, line, block.lines[direction]) {
				put_value(page->out, line->is_self
							     ? -1
							     : (int64_t)table_position(page->table,
										       line->row));
				put_amounts(page, line->amounts);
			}
		}
	}
	end_list(page->out);
}

static void put_stack(struct page *page, uint32_t depth, struct amounts amounts)
{
	put_value(page->out, page->shared);
	put_value(page->out, depth - page->shared);
	for (; page->shared < depth; page->shared++)
		put_value(page->out, g_array_index(page->path, int64_t, page->shared));
	put_amounts(page, amounts);
}

static void visit(void *data, const struct tree_node *node)
{
	struct page *page = data;
	int64_t *path = (int64_t *)g_array_set_size(page->path, node->depth + 1)->data;
	if (node->depth) {
		path[node->depth - 1] = table_position(page->table, node->row);
		page->shared = MIN(page->shared, node->depth - 1);
	}
	if (!amounts_are_zero(node->ending))
		put_stack(page, node->depth, node->ending);
	path[node->depth] = -1;
	if (!amounts_are_zero(node->pruned))
		put_stack(page, node->depth + 1, node->pruned);
}

static char *encoded_data(const View *view, const struct style *style)
{
	g_autoptr(Writer) json = writer_new(-1);
	g_autoptr(GArray) path = array_of(int64_t);
	struct page page = { json, view, view->table, 0, path };
	put_text(json, "{\"command\":");
	put_string(json, style->command);
	put_text(json, "\"machine\":");
	put_string(json, view->scope->profile->machines[SIDE_MAIN].name ?: "");
	put_columns(&page);
	put_rows(&page);
	put_blocks(&page);
	put_text(json, "\"stacks\":[");
	if (view->paths)
		paths_walk_all(view->paths, view->scope->query->threshold, SIBLINGS_BY_NAME, visit,
			       &page);
	end_list(json);
	json->data[json->used - 1] = '}';

	uLongf size = compressBound(json->used);
	g_autofree Bytef *packed = g_malloc(size);
	if (compress2(packed, &size, (const Bytef *)json->data, json->used, 4) != Z_OK)
		g_error("out of memory");
	return g_base64_encode(packed, size);
}

static void write_html(Writer *out, const View *view, const struct style *style)
{
	g_autofree char *script = g_strconcat(profile_js, flame_js, page_js, NULL);
	g_autofree char *data = encoded_data(view, style);
	// In the order of their places in page.html.
	const char *const parts[][2] = { { "/*STYLE*/", page_css },
					 { "/*DATA*/", data },
					 { "/*SCRIPT*/", script } };
	const char *rest = page_html;
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
		const char *place = strstr(rest, parts[i][0]);
		put_bytes(out, rest, (size_t)(place - rest));
		put_text(out, parts[i][1]);
		rest = place + strlen(parts[i][0]);
	}
	put_text(out, rest);
}

static void adjust(struct query *query, const struct style *style, GPtrArray *notices)
{
	(void)style, (void)notices;
	query->children = true;
	query->stacks = STACKS_IF_ANY;
}

const struct format html_format = {
	.name = "html",
	.file_names = "*.html *.htm",
	.refused = LIST_OPTIONS,
	.content = CONTENT_GRAPH,
	.adjust = adjust,
	.write = write_html,
};
