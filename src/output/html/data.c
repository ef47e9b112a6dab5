#include "data.h"

#include "../common/labels.h"
#include "../common/needed_names.h"
#include "../common/numbers.h"
#include "../common/verdict.h"
#include "lists.h"
#include "model/pasted.h"
#include "packing.h"
#include "sources.h"
#include "stacks.h"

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
	pack_flag(out, "byWeight",
		  goes_by_weight(table->scope, class) ||
			  (scope_compares(table->scope) && table->scope->by_cost));
	pack_text(out, "unit",
		  event->unit
			  ?: g_strcmp0(event->name, UNKNOWN_EVENT) ? "events"
								   : NULL);
	pack_flag(out, "lacksFrames", event->lacks_frames);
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
	static const char *const my_code_ways[] = { [MY_CODE_UNKNOWN] = "",
						    [MY_CODE_GIVEN] = "given",
						    [MY_CODE_BY_PLACES] = "places",
						    [MY_CODE_BY_VIEW] = "view",
						    [MY_CODE_TOO_LARGE] = "large" };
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
	pack_flag(out, "includes", has_any(scope->query->include));
	pack_flag(out, "globalShares", scope->query->global_percent);
	pack_text(out, "myCode", my_code_ways[page->view->page_data->my_code]);
	put_format(out, "\"threshold\":%.17g,", scope->query->threshold / 100);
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

// The members of PackedRows that say where they are. `lines` holds struct source_line.
static void pack_source_lines(struct page *page, const GArray *lines)
{
	pack_open(page->out, "lineNumbers", '[');
	for_each_in(const struct source_line, line, lines)
		pack_number(page->out, NULL, (int64_t)line->number);
	pack_close(page->out, ']');
	pack_open(page->out, "files", '[');
	for_each_in(const struct source_line, line, lines)
		pack_number(page->out, NULL, path_index(page, line->file));
	pack_close(page->out, ']');
}

// A function may begin with code that was inlined from another file.
static struct source_line own_line(const Table *table, row_id row)
{
	const Profile *profile = table->scope->profile;
	struct row_names names = table_names(table, row);
	if (table->rows->keys.grain != GRAIN_SYMBOL || !names.symbol ||
	    names.symbol->location == NO_ID)
		return names.line;
	struct location_ids sites = profile_inlining_sites(profile, names.symbol->location);
	if (!sites.count)
		return names.line;
	const struct location *outermost = profile_location(profile, sites.each[sites.count - 1]);
	return (struct source_line){ outermost->file, outermost->line };
}

static void pack_rows(struct page *page, struct listing listing)
{
	const Table *table = listing.table;
	g_autoptr(GArray) lines = array_of(struct source_line);
	for_each_in(const row_id, row, listing.rows)
		g_array_append_vals(lines, (struct source_line[]){ own_line(table, *row) }, 1);
	pack_source_lines(page, lines);
	pack_figures(page->out, "self", table->scope, lines->len, self_measure, &listing);
	if (table->totals->children)
		pack_figures(page->out, "total", table->scope, lines->len, children_measure,
			     &listing);
}

static void pack_namesakes(Writer *out, struct listing listing)
{
	g_autoptr(Interner) counts = interner_new(sizeof(uint32_t));
	g_autofree uint32_t **count_of = g_new(uint32_t *, listing.rows->len + 1);
	for (uint32_t i = 0; i < listing.rows->len; i++) {
		const char *name =
			row_label(listing.table->rows, g_array_index(listing.rows, row_id, i));
		count_of[i] = interner_put(counts, name, strlen(name));
		++*count_of[i];
	}
	pack_open(out, "namesakes", '[');
	for (uint32_t i = 0; i < listing.rows->len; i++) {
		if (*count_of[i] > 1)
			pack_number(out, NULL, i);
	}
	pack_close(out, ']');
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
					      [GRAIN_IMAGE] = "image" };
	return keys.grain != GRAIN_NONE ? grains[keys.grain]
	       : keys.owner == BY_NAMED ? "label"
					: label_keys[g_bit_nth_lsf(keys.owner, -1)].word;
}

// `grouping` is NULL for the main table.
static void pack_table(struct page *page, const ExportedRows *exported,
		       const struct grouping *grouping)
{
	Writer *out = page->out;
	const Table *table = exported->table;
	const GArray *all = exported->rows;
	struct listing listing = { table, all };
	g_autoptr(GArray) roots = array_of(uint32_t);
	g_autoptr(GArray) excluded = array_of(uint32_t);
	pack_open(out, NULL, '{');
	pack_text(out, "kind", kind_of(table->rows->keys));
	pack_text(out, "label", grouping ? grouping->label : NULL);
	pack_names(page, listing);
	pack_namesakes(out, listing);
	pack_places(page, listing);
	pack_rows(page, listing);
	pack_open(out, "listed", '[');
	for (uint32_t i = 0; i < all->len; i++) {
		row_id row = g_array_index(all, row_id, i);
		pack_number(out, NULL, table_shows(table, row));
		if (table->rows->roots && row_at(table->rows, row)->location == NO_ID)
			g_array_append_val(roots, i);
		if (row_at(table->rows, row)->excluded)
			g_array_append_val(excluded, i);
	}
	pack_close(out, ']');
	pack_ids(out, "roots", roots);
	pack_ids(out, "excluded", excluded);
	if (grouping)
		pack_links(out, "members", page->view, grouping->members, all);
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

static struct figures line_figures_at(const PageLines *lines, uint32_t index, uint32_t class)
{
	return page_line_figures(lines, g_array_index(lines->in_order, line_id, index), class);
}

static struct measure line_self(const void *lines, uint32_t index, uint32_t class)
{
	return line_figures_at(lines, index, class).self;
}

static struct measure line_total(const void *lines, uint32_t index, uint32_t class)
{
	return line_figures_at(lines, index, class).children;
}

static void pack_lines(struct page *page, const PageData *data)
{
	Writer *out = page->out;
	const PageLines *lines = data->lines;
	g_autoptr(GArray) counts = g_array_set_size(array_of(uint32_t), data->exported->rows->len);
	g_autoptr(GArray) places = array_of(struct source_line);
	g_autoptr(GArray) of_libraries = array_of(uint32_t);
	for_each_in(const line_id, id, lines->in_order) {
		const struct page_line *line = page_line_at(lines, *id);
		g_array_index(counts, uint32_t, data->exported->positions[line->key.row])++;
		if (line->is_library)
			g_array_append_val(of_libraries, places->len);
		g_array_append_vals(places, (struct source_line[]){ page_line_source(line) }, 1);
	}
	pack_open(out, "lines", '{');
	pack_ids(out, "counts", counts);
	pack_ids(out, "ofLibraries", of_libraries);
	pack_source_lines(page, places);
	pack_figures(out, "self", page->view->scope, places->len, line_self, lines);
	if (page_lines_have_totals(lines))
		pack_figures(out, "total", page->view->scope, places->len, line_total, lines);
	pack_links(out, "calls", page->view, lines->calls, lines->in_order);
	if (page->style->asked & SOURCES)
		pack_sources(page);
	pack_close(out, '}');
}

static void pack_tables(Writer *out, const View *view, const struct style *style)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new();
	g_autoptr(GHashTable) path_indexes = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GArray) sources = page_sources(view, style);
	struct page page = { out, view, style, sources, paths, path_indexes };
	pack_heading(&page);
	pack_flag(out, "longPaths", view->scope->query->long_filenames);
	pack_open(out, "tables", '[');
	pack_table(&page, view->page_data->exported, NULL);
	for_each_in(const struct grouping, grouping, view->page_data->groupings)
		pack_table(&page, grouping->exported, grouping);
	pack_close(out, ']');
	if (view->page_data->lines)
		pack_lines(&page, view->page_data);
	pack_texts(out, "paths", paths);
}

// The larger ones come first.
enum part { STACKS, TABLES, CALLERS_LISTS, CALLEES_LISTS, PARTS };

struct packing {
	const View *view;
	const struct style *style;
	GPtrArray *texts; // by part
};

static void pack_part(void *data, size_t part, unsigned worker)
{
	(void)worker;
	const struct packing *packing = data;
	Writer *out = packing->texts->pdata[part];
	if (part == STACKS)
		pack_stacks(out, packing->view);
	else if (part == TABLES)
		pack_tables(out, packing->view, packing->style);
	else if (part == CALLERS_LISTS)
		pack_calls(out, "callers", packing->view, CALLERS);
	else
		pack_calls(out, "callees", packing->view, CALLEES);
}

GPtrArray *pack_view(const View *view, const struct style *style)
{
	GPtrArray *texts = g_ptr_array_new_with_free_func((GDestroyNotify)writer_free);
	while (texts->len < PARTS)
		g_ptr_array_add(texts, writer_new(-1));
	pack_open(texts->pdata[0], NULL, '{');
	parallel_for(view->scope->query->jobs, PARTS, pack_part,
		     &(struct packing){ view, style, texts });
	Writer *last = texts->pdata[PARTS - 1];
	pack_close(last, '}');
	last->used--; // No comma follows the whole.
	return texts;
}
