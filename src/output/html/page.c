// One page that needs nothing else. Its data is JSON, deflated and in base64, so no name can
// end the element that holds it; profile.js describes the fields.
#include "../labels.h"

#include "analysis/compare.h"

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
	View *view;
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

// Samples, and then the weight where that is no multiple of them.
static void put_amounts(const struct page *page, const struct amount *amounts)
{
	for (uint32_t column = 0; column < page->table->columns; column++) {
		put_value(page->out, amounts[column].samples);
		if (table_event(page->table, column)->period_varies)
			put_value(page->out, whole_weight(amounts[column]));
	}
}

static void put_columns(const struct page *page)
{
	const Table *table = page->table;
	put_format(page->out, "\"classCount\":%u,\"columns\":[", table->class_count);
	for (uint32_t column = 0; column < table->columns; column++) {
		g_autofree char *label = class_label(table, column);
		put_char(page->out, '[');
		put_string(page->out, label);
		put_value(page->out, table_event(table, column)->period_varies);
		end_list(page->out);
	}
	end_list(page->out);
	put_text(page->out, "\"totals\":[");
	put_amounts(page, table->totals);
	end_list(page->out);
	put_text(page->out, "\"images\":[");
	for (image_id id = 0; id < table->profile->images->count; id++)
		put_string(page->out, profile_image(table->profile, id)->path);
	end_list(page->out);
}

static void put_rows(const struct page *page)
{
	const Table *table = page->table;
	put_text(page->out, "\"rows\":[");
	for_each_in(const row_id, id, table->order) {
		const struct row *row = table_row(table, *id);
		const struct symbol *symbol = table_symbol(table, *id);
		g_autofree char *line = symbol->line.file
						? g_strdup_printf("%s:%" PRIu64, symbol->line.file,
								  symbol->line.number)
						: NULL;
		put_string(page->out, symbol->shown);
		put_string(page->out, line ?: "");
		put_value(page->out, row->image);
		put_value(page->out, table->shows_application ? row_application(row) : row->image);
		put_value(page->out, row->upper_bound);
		put_value(page->out, (row->facts & (ROW_KNOWN | ROW_KNOWN << SIDE_BASELINE)) != 0);
		put_amounts(page, table_self(table, *id));
		put_amounts(page, table_children(table, *id));
		for (uint32_t class = 0; table_compares(table) && class < table->class_count;
		     ++class) {
			put_value(page->out, self_change(table, *id, class).marked);
			put_value(page->out, row_change(table, *id, class).marked);
		}
	}
	end_list(page->out);
	put_text(page->out, "\"shown\":[");
	for_each_in(const row_id, id, table->shown)
		put_value(page->out, table_position(table, *id));
	end_list(page->out);
}

static void put_blocks(const struct page *page)
{
	put_text(page->out, "\"blocks\":[");
	for_each_in(const row_id, row, page->table->order) {
		g_auto(CallBlock) room = { 0 };
		const CallBlock *block = callgraph_block(page->view->graph, *row, &room);
		for (enum block_side side = 0; side < BLOCK_SIDES; side++) {
			put_value(page->out, block->lines[side]->len);
			put_amounts(page, block->totals[side]);
			for_each_in(const struct call_line, line, block->lines[side]) {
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

static void put_stack(struct page *page, uint32_t depth, const struct amount *amounts)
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
	if (!amounts_are_zero(node->ending, page->table->columns))
		put_stack(page, node->depth, node->ending);
	path[node->depth] = -1;
	if (!amounts_are_zero(node->pruned, page->table->columns))
		put_stack(page, node->depth + 1, node->pruned);
}

static char *encoded_data(View *view, const struct style *style)
{
	g_autoptr(Writer) json = writer_new(-1);
	g_autoptr(GArray) path = array_of(int64_t);
	struct page page = { json, view, view->table, 0, path };
	put_text(json, "{\"command\":");
	put_string(json, style->command);
	put_text(json, "\"machine\":");
	put_string(json, view->table->profile->machines[SIDE_MAIN].name ?: "");
	put_columns(&page);
	put_rows(&page);
	put_blocks(&page);
	put_text(json, "\"stacks\":[");
	if (view->paths)
		paths_walk_all(view->paths, view->table->query->threshold, visit, &page);
	end_list(json);
	json->data[json->used - 1] = '}';

	uLongf size = compressBound(json->used);
	g_autofree Bytef *packed = g_malloc(size);
	if (compress2(packed, &size, (const Bytef *)json->data, json->used, 4) != Z_OK)
		g_error("out of memory");
	return g_base64_encode(packed, size);
}

void write_html(Writer *out, View *view, const struct style *style)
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
