#include "analysis/page_lines.h"

#include "analysis/arc_counter.h"
#include "model/my_code.h"
#include "scan.h"

struct lines_work {
	MyCode *mine;
	bool *has_lines;   // by symbol, for the one that stands for it
	GArray *nest;      // room for its lines
	ArcCounter *calls; // from the first count until the lines are finished
};

static symbol_id leader_of(const Scope *scope, location_id location)
{
	symbol_id own = profile_location(scope->profile, location)->symbol;
	symbol_id leader = scope->identities->symbol_of[own];
	return leader == NO_ID ? own : leader;
}

PageLines *page_lines_new(const Table *table)
{
	const Scope *scope = table->scope;
	const Profile *profile = scope->profile;
	struct lines_work *work = g_new(struct lines_work, 1);
	*work = (struct lines_work){ my_code_new(profile, scope->query->my_code),
				     g_new0(bool, profile->symbols->count + 1), array_of(line_id),
				     NULL };
	for (location_id id = 0; id < profile->locations->count; id++) {
		if (profile_location(profile, id)->file)
			work->has_lines[leader_of(scope, id)] = true;
	}
	PageLines *lines = g_new(PageLines, 1);
	*lines = (PageLines){ .table = table,
			      .all = catalog_of(struct page_line),
			      .nests = interner_new(sizeof(line_id)),
			      .self = sums_new(scope->classes->series_count, 1),
			      .children = sums_new(scope->classes->series_count, 1),
			      .calls = arcs_new(NULL, table->rows, 1),
			      .in_order = array_of(line_id),
			      .work = work };
	return lines;
}

void page_lines_free(PageLines *lines)
{
	my_code_free(lines->work->mine);
	g_free(lines->work->has_lines);
	g_array_unref(lines->work->nest);
	g_free(lines->work);
	catalog_free(lines->all);
	interner_free(lines->nests);
	sums_free(lines->self);
	sums_free(lines->children);
	arcs_free(lines->calls);
	g_array_unref(lines->in_order);
	g_free(lines);
}

static line_id add_line(PageLines *lines, row_id row, location_id location)
{
	const Scope *scope = lines->table->scope;
	struct source_line at = identity_of_line(scope->identities, scope->profile, location);
	struct page_line wanted = { .key = { at.number ? (uintptr_t)at.file : 0,
					     at.file ? (uint32_t)at.number : 0, row } };
	line_id next = lines->all->count, id = catalog_add(lines->all, &wanted.key);
	page_line_at(lines, id)->is_library |= id == next; // until find_site() knows better
	return id;
}

// As on a terminal, a call goes to the innermost line of the user's, or else of the function's own
// file. This also notes that such lines are no library's.
static line_id find_site(const PageLines *lines, struct nest nest, image_id image)
{
	uint64_t own_file = page_line_at(lines, nest.lines[nest.count - 1])->key.file;
	line_id own = NO_ID, mine = NO_ID;
	for (uint32_t i = nest.count; i--;) {
		struct page_line *line = page_line_at(lines, nest.lines[i]);
		const char *file = page_line_source(line).file;
		if (file && line->key.file == own_file)
			own = nest.lines[i];
		line->is_mine |= file && my_code_has_line(lines->work->mine, image, NULL, file);
		if (line->is_mine)
			mine = nest.lines[i];
		line->is_library &= file && own != nest.lines[i] && mine != nest.lines[i];
	}
	return mine != NO_ID ? mine : own;
}

nest_id page_lines_nest(PageLines *lines, row_id row, location_id location)
{
	const Scope *scope = lines->table->scope;
	if (!lines->work->has_lines[leader_of(scope, location)])
		return NO_ID;
	struct location_ids sites = profile_inlining_sites(scope->profile, location);
	line_id *ids = (line_id *)g_array_set_size(lines->work->nest, sites.count + 1)->data;
	for (uint32_t i = 0; i <= sites.count; i++)
		ids[i] = add_line(lines, row, i ? sites.each[i - 1] : location);
	nest_id next = lines->nests->count;
	nest_id id = interner_add(lines->nests, ids, (sites.count + 1) * sizeof *ids);
	if (id == next)
		*(line_id *)interner_value(lines->nests, id) =
			find_site(lines, (struct nest){ ids, sites.count + 1, NO_ID },
				  location_symbol(scope->profile, location)->image);
	lines->has_inlined |= sites.count > 0;
	return id;
}

struct nest nest_at(const PageLines *lines, nest_id id)
{
	if (id == NO_ID)
		return (struct nest){ NULL, 0, NO_ID };
	return (struct nest){ interner_key(lines->nests, id),
			      (uint32_t)(interner_key_size(lines->nests, id) / sizeof(line_id)),
			      *(const line_id *)interner_value(lines->nests, id) };
}

// Each loop fetches what the next one reads, for all frames at once.
static void fetch_lines(const PageLines *lines, const struct nested_record *nested, uint32_t series)
{
	for (uint32_t i = 0; i < nested->count; i++)
		prefetch(interner_key(lines->nests, nested->frames[i].nest));
	for (uint32_t i = 0; i < nested->count; i++) {
		line_id site = nest_at(lines, nested->frames[i].nest).site;
		if (site == NO_ID)
			continue;
		prefetch(&page_line_at(lines, site)->stamp);
		if (site < lines->children->room)
			prefetch(sums_cell(lines->children, site, series));
		arc_counter_expect(lines->work->calls, site);
	}
}

static void start_counting(PageLines *lines)
{
	uint32_t count = lines->all->count;
	bool repeats = scope_records(lines->table->scope)->count >= count;
	lines->work->calls = arc_counter_new(lines->calls, repeats ? count : 0);
}

void page_lines_count(PageLines *lines, const struct nested_record *nested)
{
	const struct record *record = nested->record;
	uint32_t series = scope_series(lines->table->scope, record->head.context);
	if (!lines->work->calls)
		start_counting(lines);
	arc_counter_begin(lines->work->calls, series);
	fetch_lines(lines, nested, series);
	bool is_arc = record->head.kind == RECORD_ARC;
	for (const struct nested_frame *frame = nested->frames;
	     frame < nested->frames + nested->count; frame++) {
		struct nest nest = nest_at(lines, frame->nest);
		bool calls = frame->callee != NO_ID;
		if (nest.count && !calls && !is_arc)
			sums_add(lines->self, *nest.lines, series, record->amount);
		for (uint32_t i = 0; i < nest.count; i++) {
			struct page_line *line = page_line_at(lines, nest.lines[i]);
			line->is_exported |= nested->is_exported;
			line->has_arcs |= is_arc && calls;
			line->recurs |= nested->recurs && calls;
			// An arc adds nothing to its callee's lines, which have the samples
			// already.
			if (first_in_stack(&line->stamp, nested->serial) && (calls || !is_arc))
				sums_add(lines->children, nest.lines[i], series, record->amount);
		}
		if (calls && nest.site != NO_ID)
			arc_counter_add(
				lines->work->calls,
				(struct arc){ { nest.site, frame->callee }, NO_ID },
				&(struct sighting){ record->amount, series, nested->serial });
	}
}

static int compare_lines(const void *left, const void *right, void *data)
{
	const PageLines *lines = data;
	const struct page_line *a = page_line_at(lines, *(const line_id *)left);
	const struct page_line *b = page_line_at(lines, *(const line_id *)right);
	return COMPARE(table_position(lines->table, a->key.row),
		       table_position(lines->table, b->key.row))
		       ?: g_strcmp0(page_line_source(a).file, page_line_source(b).file)
		       ?: COMPARE(a->key.number, b->key.number);
}

bool page_lines_finish(PageLines *lines, GError **error)
{
	const Table *table = lines->table;
	if (lines->work->calls)
		arc_counter_finish(g_steal_pointer(&lines->work->calls));
	uint32_t count = lines->all->count, call_count = arcs_count(lines->calls);
	if (!scope_check_size(table->scope, MAX(count, call_count), error))
		return false;
	sums_finish(lines->self, count);
	sums_finish(lines->children, count);
	if (profile_holds(table->scope->profile, HOLDS_ARCS))
		sums_cap(lines->children, count, table_wholes(table));
	lines->of_self = table_yardstick(table, lines->self, count, false);
	lines->of_children = table_yardstick(table, lines->children, count, false);

	g_autofree line_id *callers = ids_new(call_count);
	for (uint32_t id = 0; id < call_count; id++)
		callers[id] = arc_at(lines->calls, id)->ends[CALLERS];
	lines->calls->by_row[CALLEES] = groups_new(callers, 1, call_count, count);
	sums_finish(lines->calls->sums, call_count);
	lines->calls->yardstick = table_yardstick(table, lines->calls->sums, call_count, true);

	for (line_id id = 0; id < count; id++) {
		if (page_line_at(lines, id)->is_exported)
			g_array_append_val(lines->in_order, id);
	}
	g_array_sort_with_data(lines->in_order, compare_lines, lines);
	return true;
}

// What is in doubt of a function is in doubt of its lines.
static void take_doubts(struct measure *line, struct measure row)
{
	line->now.bound |= row.now.bound;
	line->now.unlisted = row.now.unlisted;
	line->base.bound |= row.base.bound;
	line->base.unlisted = row.base.unlisted;
	line->change.marked &= row.change.marked || !((row.now.bound | row.base.bound) & AT_LEAST);
}

struct figures page_line_figures(const PageLines *lines, line_id id, uint32_t class)
{
	const struct page_line *line = page_line_at(lines, id);
	struct amounts wholes = table_wholes(lines->table);
	struct amounts self = sums_of(lines->self, id), children = sums_of(lines->children, id);
	struct figures figures = { 0 }, of_row = table_figures(lines->table, line->key.row, class);
	children.bound |= line->recurs ? AT_MOST : EXACT;
	if (!line->has_arcs) {
		of_row.children.now.bound &= ~AT_MOST;
		of_row.children.base.bound &= ~AT_MOST;
	}
	measure_set(&figures.self, &lines->of_self, self, wholes, class);
	measure_set(&figures.children, &lines->of_children, children, wholes, class);
	take_doubts(&figures.self, of_row.self);
	take_doubts(&figures.children, of_row.children);
	return figures;
}

// What a pasted report states of calls is of whole functions.
bool page_lines_have_totals(const PageLines *lines)
{
	const Profile *profile = lines->table->scope->profile;
	return !statement_count(profile) &&
	       (lines->has_inlined || profile->holds[SIDE_MAIN] & (HOLDS_STACKS | HOLDS_ARCS));
}
