#include "data.h"

#include "../common/labels.h"
#include "../common/needed_names.h"
#include "../common/numbers.h"
#include "../common/verdict.h"
#include "lists.h"
#include "model/pasted.h"
#include "packing.h"
#include "sources.h"

struct page {
	Writer *out;
	const View *view;
	const struct style *style;
	const GArray *sources; // struct page_source
	// The names of images and files are written once, and rows have their indexes.
	GPtrArray *paths;
	GHashTable *path_indexes;
};

static uint32_t path_index(struct page *page, const char *path)
{
	void *index;
	if (g_hash_table_lookup_extended(page->path_indexes, path ?: "", NULL, &index))
		return GPOINTER_TO_UINT(index);
	g_hash_table_insert(page->path_indexes, (char *)(path ?: ""),
			    GUINT_TO_POINTER(page->paths->len));
	g_ptr_array_add(page->paths, (char *)path);
	return page->paths->len - 1;
}

static void pack_scale(Writer *out, const struct scale *scale)
{
	pack_open(out, "scale", '{');
	pack_text(out, "title", scale->title);
	pack_number(out, "step", scale->step);
	pack_open(out, "names", '[');
	for (const char *const *name = scale->names; *name; name++)
		pack_text(out, NULL, *name);
	pack_close(out, ']');
	pack_close(out, '}');
}

static void pack_class_side(const struct page *page, uint32_t class, enum side side)
{
	const Table *table = page->view->table;
	const Profile *profile = table->scope->profile;
	const struct event *event = &scope_side(table->scope, class, side)->event;
	bool has_calls = profile->holds[side] & (HOLDS_STACKS | HOLDS_ARCS);
	Writer *out = page->out;
	pack_open(out, side == SIDE_MAIN ? "now" : "base", '{');
	pack_scale(out, scale_of(event));
	pack_number(out, "runs", MAX(scope_side(table->scope, class, side)->runs, 1));
	pack_flag(out, "counted", !event->uncounted);
	pack_flag(out, "weighed", !event->shares_only);
	pack_flag(out, "cut", is_cut(table, class, side));
	pack_flag(out, "knowsCalls", has_calls);
	pack_flag(out, "knowsTotals", has_calls || pasted_layout(profile, side).children_column);
	pack_close(out, '}');
}

static struct measure whole_measure(const void *table, uint32_t index, uint32_t class)
{
	(void)index;
	return table_total(table, class);
}

static struct measure own_whole_measure(const void *table, uint32_t index, uint32_t class)
{
	(void)index;
	return table_measure(table, ((const Table *)table)->totals->own_wholes, class);
}

static struct measure unlisted_measure(const void *table, uint32_t index, uint32_t class)
{
	(void)index;
	return table_unlisted(table, class);
}

static void pack_heading(const struct page *page)
{
	Writer *out = page->out;
	const Scope *scope = page->view->scope;
	const struct style *style = page->style;
	g_autoptr(GPtrArray) verdict = comparison_lines(page->view->table);
	g_autoptr(GPtrArray) gate = gate_lines(page->view->gate);
	pack_text(out, "command", style->header ? style->quoted_command : NULL);
	pack_text(out, "machine", style->header ? scope->profile->machines[SIDE_MAIN].name : NULL);
	g_autofree char *elapsed = elapsed_text(scope->profile);
	pack_text(out, "elapsed", elapsed);
	pack_texts(out, "gate", gate);
	pack_text(out, "gateVerdict", gate->len ? verdict_word(page->view->gate->verdict) : NULL);
	pack_texts(out, "verdict", verdict);
	pack_texts(out, "notices", style->notices);
	pack_flag(out, "compares", scope_compares(scope));
	pack_flag(out, "byCost", scope->by_cost);
	pack_flag(out, "byTotal", scope->query->children);
	pack_flag(out, "filtered", scope->selection->excluded);
	pack_flag(out, "globalShares", scope->query->global_percent);
	pack_open(out, "classes", '[');
	for (uint32_t class = 0; class < scope->classes->count; ++class) {
		g_autofree char *label = class_label(scope_side(scope, class, SIDE_MAIN));
		pack_open(out, NULL, '{');
		pack_text(out, "label", label);
		for (enum side side = 0; side < SIDES; side++)
			pack_class_side(page, class, side);
		pack_close(out, '}');
	}
	pack_close(out, ']');
	pack_figures(out, "whole", scope, 1, whole_measure, page->view->table);
	if (scope->selection->excluded)
		pack_figures(out, "ownWhole", scope, 1, own_whole_measure, page->view->table);
	pack_figures(out, "unlisted", scope, 1, unlisted_measure, page->view->table);
}

// Some rows of a table, in the order in which the page has them.
struct listing {
	const Table *table;
	const GArray *rows;
};

static struct figures listed_figures(const struct listing *listing, uint32_t index, uint32_t class)
{
	return table_figures(listing->table, g_array_index(listing->rows, row_id, index), class);
}

static struct measure self_measure(const void *listing, uint32_t index, uint32_t class)
{
	return listed_figures(listing, index, class).self;
}

static struct measure children_measure(const void *listing, uint32_t index, uint32_t class)
{
	return listed_figures(listing, index, class).children;
}

// The members of PackedRows.
static void pack_rows(struct page *page, struct listing listing)
{
	Writer *out = page->out;
	const Table *table = listing.table;
	g_autoptr(GArray) files = array_of(uint32_t);
	g_autoptr(GArray) unknown = array_of(uint32_t);
	g_autoptr(GArray) bounded = array_of(uint32_t);
	pack_open(out, "lineNumbers", '[');
	for (uint32_t i = 0; i < listing.rows->len; i++) {
		struct source_line line =
			table_names(table, g_array_index(listing.rows, row_id, i)).line;
		struct figures figures = listed_figures(&listing, i, 0);
		uint32_t file = path_index(page, line.file);
		pack_number(out, NULL, (int64_t)line.number);
		g_array_append_val(files, file);
		if (figures.self.now.bound == UNKNOWN)
			g_array_append_val(unknown, i);
		if (may_be_less(figures.children.now))
			g_array_append_val(bounded, i);
	}
	pack_close(out, ']');
	pack_ids(out, "files", files);
	pack_ids(out, "unknown", unknown);
	pack_ids(out, "bounded", bounded);
	pack_figures(out, "self", table->scope, listing.rows->len, self_measure, &listing);
	if (table->totals->children)
		pack_figures(out, "total", table->scope, listing.rows->len, children_measure,
			     &listing);
}

static void pack_names(const struct page *page, struct listing listing)
{
	const Rows *rows = listing.table->rows;
	g_autoptr(GPtrArray) labels = picture_labels(listing.table, listing.rows, page->style);
	pack_open(page->out, "names", '[');
	for_each_in(const row_id, row, listing.rows)
		pack_text(page->out, NULL, row_label(rows, *row));
	pack_close(page->out, ']');
	pack_open(page->out, "shortNames", '[');
	for_each_in(const row_id, row, listing.rows) {
		const char *brief = labels->pdata[*row];
		pack_text(page->out, NULL, strcmp(brief, row_label(rows, *row)) ? brief : NULL);
	}
	pack_close(page->out, ']');
	pack_open(page->out, "bareNames", '[');
	for_each_in(const row_id, row, listing.rows) {
		g_autofree char *bare = bare_label(listing.table, *row, labels->pdata[*row]);
		pack_text(page->out, NULL, bare);
	}
	pack_close(page->out, ']');
}

// Whose a row is, if that tells it from others: its thread or command, or its application. The
// caller frees it.
static char *owner_of(const Table *table, row_id row, bool names_applications)
{
	struct row_names names = table_names(table, row);
	if (table->rows->roots && names.owner && row_at(table->rows, row)->location != NO_ID)
		return owner_label(names.owner);
	return names_applications && names.application != names.image
		       ? g_strdup(names.application->name)
		       : NULL;
}

static void pack_places(struct page *page, struct listing listing)
{
	const Table *table = listing.table;
	Writer *out = page->out;
	bool names_applications = table == page->view->table && needs_application_names(table);
	pack_open(out, "images", '[');
	for_each_in(const row_id, row, listing.rows) {
		const struct image *image = table_names(table, *row).image;
		pack_number(out, NULL, path_index(page, image ? image->path : NULL));
	}
	pack_close(out, ']');
	pack_open(out, "owners", '[');
	for_each_in(const row_id, row, listing.rows) {
		g_autofree char *owner = owner_of(table, *row, names_applications);
		pack_text(out, NULL, owner);
	}
	pack_close(out, ']');
}

static const char *kind_of(struct row_keys keys)
{
	static const char *const grains[] = { [GRAIN_SYMBOL] = "function",
					      [GRAIN_LINE] = "line",
					      [GRAIN_FILE] = "file",
					      [GRAIN_IMAGE] = "image",
					      [GRAIN_NONE] = "command" };
	if (keys.grain == GRAIN_NONE && keys.owner & BY_TIME)
		return "slice";
	if (keys.grain == GRAIN_NONE && keys.owner == BY_STATE)
		return "state";
	if (keys.grain == GRAIN_NONE && keys.owner & BY_NAMED)
		return "label";
	return keys.grain == GRAIN_NONE && keys.owner & BY_THREAD ? "thread" : grains[keys.grain];
}

static void pack_table(struct page *page, const ExportedRows *exported, const Arcs *members)
{
	Writer *out = page->out;
	const Table *table = exported->table;
	const GArray *all = exported->rows;
	struct listing listing = { table, all };
	pack_open(out, NULL, '{');
	pack_text(out, "kind", kind_of(table->rows->keys));
	pack_names(page, listing);
	pack_places(page, listing);
	pack_rows(page, listing);
	pack_open(out, "listed", '[');
	for_each_in(const row_id, row, all)
		pack_number(out, NULL, table_shows(table, *row));
	pack_close(out, ']');
	pack_open(out, "roots", '[');
	for (uint32_t i = 0; table->rows->roots && i < all->len; i++) {
		if (row_at(table->rows, g_array_index(all, row_id, i))->location == NO_ID)
			pack_number(out, NULL, i);
	}
	pack_close(out, ']');
	if (members)
		pack_links(out, "members", page->view, members, all);
	pack_close(out, '}');
}

static void pack_sources(struct page *page)
{
	Writer *out = page->out;
	pack_open(out, "sources", '[');
	for_each_in(const struct page_source, source, page->sources) {
		pack_open(out, NULL, '{');
		pack_number(out, "file", path_index(page, source->name));
		pack_text(out, "doubt", source->doubt);
		pack_texts(out, "text", source->lines);
		pack_close(out, '}');
	}
	pack_close(out, ']');
}

// Appends the parts of a row that the page may name, unless none has a line. Returns how many.
static uint32_t add_lines_of(GArray *parts, const PageData *data, row_id row)
{
	uint32_t first = parts->len;
	bool has_line = false;
	for (uint32_t i = 0; i < breakdown_count(data->lines, row); i++) {
		row_id part = breakdown_part(data->lines, row, i);
		if (!is_exported(data->exported_lines, part))
			continue;
		g_array_append_val(parts, part);
		has_line |= table_names(data->lines->parts, part).line.file != NULL;
	}
	return (has_line ? parts : g_array_set_size(parts, first))->len - first;
}

static void pack_lines(struct page *page, const PageData *data)
{
	Writer *out = page->out;
	g_autoptr(GArray) parts = array_of(row_id);
	pack_open(out, "lines", '{');
	pack_open(out, "counts", '[');
	for_each_in(const row_id, row, data->exported->rows)
		pack_number(out, NULL, add_lines_of(parts, data, *row));
	pack_close(out, ']');
	pack_rows(page, (struct listing){ data->lines->parts, parts });
	pack_links(out, "calls", page->view, data->calls, parts);
	if (page->style->asked & SOURCES)
		pack_sources(page);
	pack_close(out, '}');
}

void pack_view(Writer *out, const View *view, const struct style *style)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new();
	g_autoptr(GHashTable) path_indexes = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GArray) sources = page_sources(view, style);
	struct page page = { out, view, style, sources, paths, path_indexes };
	pack_open(out, NULL, '{');
	pack_heading(&page);
	pack_flag(out, "longPaths", view->scope->query->long_filenames);
	pack_open(out, "tables", '[');
	pack_table(&page, view->page_data->exported, NULL);
	for_each_in(const struct grouping, grouping, view->page_data->groupings)
		pack_table(&page, grouping->exported, grouping->members);
	pack_close(out, ']');
	pack_calls(out, "callers", view, CALLERS);
	pack_calls(out, "callees", view, CALLEES);
	pack_stacks(out, view);
	if (view->page_data->lines)
		pack_lines(&page, view->page_data);
	pack_texts(out, "paths", paths);
	pack_close(out, '}');
	out->used--; // No comma follows the whole.
}
