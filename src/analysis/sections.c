#include "analysis/sections.h"

#include "look_ahead.h"

void section_clear(Section *section)
{
	g_clear_pointer(&section->lines, g_array_unref);
	call_block_clear(&section->block);
}

uint32_t view_section_count(const View *view)
{
	if (view->branches)
		return 0;
	return view->top_down ? 1 : table_shown(view->applications ?: view->table)->len;
}

static struct line *add_line(Section *section, enum line_kind kind, const Table *table, row_id row)
{
	struct line line = { .kind = kind, .table = table, .row = row, .site = NO_ID };
	g_array_append_val(section->lines, line);
	return &g_array_index(section->lines, struct line, section->lines->len - 1);
}

static void add_calls(const View *view, Section *section, enum direction direction)
{
	struct amounts wholes = view->scope->query->global_percent
					? table_wholes(view->table)
					: section->block.totals[direction];
	const GArray *calls = section->block.lines[direction];
	unsigned first = section->lines->len;
	g_array_set_size(section->lines, first + calls->len);
	struct line *line = &g_array_index(section->lines, struct line, first);
	for_each_in(const struct call_line, call, calls) {
		enum line_kind kind = direction == CALLERS ? LINE_CALLER : LINE_CALLEE;
		if (call->is_self)
			kind = LINE_SELF;
		*line++ = (struct line){ kind, view->table,   call->row, call->site,
					 0,    call->amounts, wholes };
	}
}

static void add_parts(Section *section, const Table *table, row_id row, const Breakdown *breakdown,
		      bool of_all)
{
	for (uint32_t i = 0; i < breakdown_count(breakdown, row); i++) {
		row_id part = breakdown_part(breakdown, row, i);
		struct line *line = add_line(section, LINE_PART, breakdown->parts, part);
		line->parts = sums_of(breakdown->parts->totals->self, part);
		line->wholes = of_all ? table_wholes(table) : sums_of(table->totals->self, row);
	}
}

// An application that has samples only in its own image needs no list of images.
static bool has_other_images(const View *view, row_id row)
{
	const Breakdown *images = view->images;
	if (breakdown_count(images, row) != 1)
		return breakdown_count(images, row) > 1;
	row_id part = breakdown_part(images, row, 0);
	struct row_names names = table_names(images->parts, part);
	return names.image != names.application ||
	       table_figures(images->parts, part, 0).self.now.weight !=
		       table_figures(view->applications, row, 0).self.now.weight;
}

static void add_application(const View *view, Section *section, row_id row)
{
	const struct query *query = view->scope->query;
	bool broken_down = has_other_images(view, row);
	if (!broken_down || !(query->parts & PART_FLAT_SUMMARY))
		add_line(section, LINE_ROW, view->applications, row);
	if (broken_down)
		add_parts(section, view->applications, row, view->images,
			  query->global_percent || query->parts & PART_FLAT_SUMMARY);
}

static void add_row(const View *view, Section *section, row_id row)
{
	section->row = row;
	if (view->graph) {
		callgraph_block(view->graph, row, &section->block);
		add_calls(view, section, CALLERS);
	}
	add_line(section, LINE_ROW, view->table, row);
	if (view->details)
		add_parts(section, view->table, row, view->details,
			  view->scope->query->global_percent);
	if (view->graph)
		add_calls(view, section, CALLEES);
}

const GArray *view_section(const View *view, uint32_t index, Section *section)
{
	if (!section->lines)
		section->lines = g_array_sized_new(false, false, sizeof(struct line), 1);
	g_array_set_size(section->lines, 0);
	section->row = NO_ID;
	if (view->top_down) {
		const GArray *nodes = view->top_down->nodes;
		for (uint32_t id = 0; id < nodes->len; id++)
			add_line(section, LINE_NODE, view->table,
				 g_array_index(nodes, struct top_down_node, id).row)
				->node = id;
	} else if (view->applications) {
		add_application(view, section,
				g_array_index(table_shown(view->applications), row_id, index));
	} else {
		look_ahead(view, index, &section->fetched);
		add_row(view, section, g_array_index(table_shown(view->table), row_id, index));
	}
	return section->lines;
}

static enum presence presence_of(const Scope *scope, struct amounts parts)
{
	bool present[SIDES] = { false, false };
	for (uint32_t class = 0; class < scope->classes->count; ++class) {
		for (enum side side = 0; side < SIDES; side++)
			present[side] |=
				!amount_is_zero(side_amount(scope_side(scope, class, side), parts));
	}
	if (present[SIDE_MAIN] == present[SIDE_BASELINE])
		return ON_BOTH_SIDES;
	return present[SIDE_MAIN] ? ONLY_NEW : ONLY_OLD;
}

static void node_figures(const View *view, uint32_t node, uint32_t class, struct figures *figures)
{
	const TopDown *tree = view->top_down;
	struct amounts total = sums_of(tree->children, node), wholes = table_wholes(view->table);
	measure_set(&figures->self, &tree->of_self, sums_of(tree->self, node), wholes, class);
	measure_set(&figures->children, &tree->of_children, total, wholes, class);
	figures->presence = presence_of(view->scope, total);
}

void line_figures_set(const View *view, const struct line *line, uint32_t class,
		      struct figures *figures)
{
	if (line->kind == LINE_ROW)
		return row_figures(line->table->totals, line->row, class, figures);
	if (line->kind == LINE_NODE)
		return node_figures(view, line->node, class, figures);
	const struct query *query = view->scope->query;
	const struct yardstick *yardstick = line->kind == LINE_PART ? &line->table->totals->of_self
								    : &view->graph->arcs->yardstick;
	measure_set(&figures->self, yardstick, line->parts, line->wholes, class);
	if (query->children)
		measure_set(&figures->children, yardstick, line->parts, yardstick->totals, class);
	else if (view->table->totals->children)
		figures->children = (struct measure){ 0 };
	figures->presence = query->comparison == COMPARE_BRACES
				    ? presence_of(view->scope, line->parts)
				    : ON_BOTH_SIDES;
}
