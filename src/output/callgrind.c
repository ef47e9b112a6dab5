// Callgrind's profile format, for KCachegrind and callgrind_annotate. Each side of each class is an
// event. Samples say nothing of how often a function was called, so "calls" repeats the arc's
// samples.
#include "common/labels.h"
#include "output/gate_lines.h"

struct callgrind {
	Writer *out;
	const View *view;
	const Table *table;
	Interner *objects, *files, *functions;
	Interner *first_called;   // by image, file and name: the first symbol that had them
	const char *current_file; // that the next costs are in
};

// A name is spelled out once, behind its number; that also keeps it from looking like a number.
static void put_name(Writer *out, const char *key, Interner *names, const char *name)
{
	uint32_t next = names->count, id = interner_add(names, name, strlen(name));
	put_format(out, "%s=(%u)%s%s\n", key, id + 1, id == next ? " " : "",
		   id == next ? name : "");
}

static unsigned side_count(const Scope *scope)
{
	return scope_compares(scope) ? SIDES : 1;
}

static void put_costs(const struct callgrind *file, struct amounts amounts)
{
	const Scope *scope = file->table->scope;
	for (enum side side = 0; side < side_count(scope); side++) {
		for (uint32_t class = 0; class < scope->classes->count; ++class) {
			struct measure measure = table_measure(file->table, amounts, class);
			double value = plain_value(scope, class,
						   side == SIDE_MAIN ? measure.now : measure.base);
			put_char(file->out, ' ');
			put_number(file->out,
				   MAX(whole_number(value * whole_scale(scope, class)), 0));
		}
	}
	put_char(file->out, '\n');
}

static const char *object_of(const struct row_names *names)
{
	return names->image ? names->image->path : UNKNOWN_IMAGE;
}

// Readers tell functions apart by file and name, so the image stands in for an unknown file.
static const char *file_of(const struct row_names *names)
{
	return names->line.file ?: object_of(names);
}

// Readers would take two static functions of one name for one, unless their files are known.
static bool has_namesake(const struct callgrind *file, const struct row_names *names)
{
	if (!names->symbol)
		return false;
	g_autofree char *key =
		g_strjoin("\n", object_of(names), file_of(names), names->shown, NULL);
	const struct symbol **first = interner_put(file->first_called, key, strlen(key));
	*first = *first ?: names->symbol;
	return *first != names->symbol;
}

static void put_function(const struct callgrind *file, row_id row, bool called)
{
	struct row_names names = table_names(file->table, row);
	g_autofree char *owner = owner_suffix(file->table, row);
	g_autofree char *place = has_namesake(file, &names)
					 ? g_strdup_printf(" at 0x%" PRIx64, names.address)
					 : g_strdup("");
	g_autofree char *name = g_strconcat(row_label(file->table->rows, row), place, owner, NULL);
	put_name(file->out, called ? "cob" : "ob", file->objects, object_of(&names));
	// callgrind_annotate cuts the working directory from every file's name but a callee's, and
	// then misses the callee. So, like Valgrind, we name that file only if it is another.
	if (!called || strcmp(file_of(&names), file->current_file) != 0)
		put_name(file->out, called ? "cfi" : "fl", file->files, file_of(&names));
	put_name(file->out, called ? "cfn" : "fn", file->functions, name);
}

// Code that was inlined lies in another file than its function.
static void enter_file(struct callgrind *file, const char *name, const struct row_names *function)
{
	name = name ?: file_of(function);
	if (name != file->current_file)
		put_name(file->out, name == file_of(function) ? "fe" : "fi", file->files, name);
	file->current_file = name;
}

static void put_own_costs(struct callgrind *file, row_id row, const struct row_names *names)
{
	const Scope *scope = file->table->scope;
	const Breakdown *details = file->view->details;
	// What no address is known for stays on the function's first line.
	g_autofree struct amount *rest = scope_new_amounts(scope);
	amounts_add_to(rest, sums_of(file->table->totals->self, row));
	uint32_t count = details ? breakdown_count(details, row) : 0;
	for (uint32_t i = 0; i < count; i++) {
		row_id part = breakdown_part(details, row, i);
		struct source_line line = table_names(details->parts, part).line;
		struct amounts amounts = sums_of(details->parts->totals->self, part);
		enter_file(file, line.file, names);
		put_number(file->out, (int64_t)line.number);
		put_costs(file, amounts);
		amounts_take_from(rest, amounts);
	}
	enter_file(file, NULL, names);
	if (count && amounts_are_zero(scope_amounts(scope, rest)))
		return;
	put_number(file->out, (int64_t)names->line.number);
	put_costs(file, scope_amounts(scope, rest));
}

static void put_calls(struct callgrind *file, const CallBlock *block, const struct row_names *names)
{
	for_each_in(const struct call_line, call, block->lines[CALLEES]) {
		struct source_line site = site_line(file->table->scope, call->site);
		if (call->is_self)
			continue;
		enter_file(file, site.file, names);
		put_function(file, call->row, true);
		put_format(file->out, "calls=%" PRId64 " %" PRIu64 "\n%" PRIu64,
			   MAX(table_measure(file->table, call->amounts, 0).now.samples, 1),
			   table_names(file->table, call->row).line.number,
			   site.file ? site.number : names->line.number);
		put_costs(file, call->amounts);
	}
	enter_file(file, NULL, names);
}

// Appends the event's identifier to `list`.
static void put_event(Writer *out, const Scope *scope, uint32_t class, enum side side,
		      Interner *taken, GString *list)
{
	g_autofree char *label = class_label(scope_side(scope, class, side));
	g_autoptr(GString) name = g_string_new(side == SIDE_BASELINE     ? "base_"
					       : g_ascii_isalpha(*label) ? ""
									 : "e");
	g_strcanon(g_string_append(name, label)->str, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');
	uint32_t next = taken->count;
	if (interner_add(taken, name->str, name->len) != next)
		g_string_append_printf(name, "_%u", side * scope->classes->count + class);
	put_format(out, "event: %s : %s%s (%s)\n", name->str,
		   side == SIDE_BASELINE ? "baseline " : "", label,
		   whole_scale(scope, class) != 1 ? "millionths"
		   : goes_by_weight(scope, class) ? "sum of periods"
						  : "samples");
	g_string_append_printf(list, " %s", name->str);
}

static void put_head(const struct callgrind *file, const struct style *style)
{
	const Scope *scope = file->table->scope;
	g_autoptr(GString) events = g_string_new("events:");
	g_autoptr(Interner) taken = interner_new(0);
	put_format(file->out, "# callgrind format\nversion: 1\ncreator: opreport-like\ncmd: %s\n",
		   style->command);
	g_autoptr(GPtrArray) gate = gate_lines(file->view->gate);
	if (gate->len)
		put_format(file->out, "desc: %s\n", (char *)gate->pdata[0]);
	for (enum side side = 0; side < side_count(scope); side++) {
		for (uint32_t class = 0; class < scope->classes->count; ++class)
			put_event(file->out, scope, class, side, taken, events);
	}
	put_format(file->out, "positions: line\n%s\nsummary:", events->str);
	put_costs(file, file->table->totals->own_wholes);
}

static void write_callgrind(Writer *out, const View *view, const struct style *style)
{
	g_autoptr(Interner) objects = interner_new(0);
	g_autoptr(Interner) files = interner_new(0);
	g_autoptr(Interner) functions = interner_new(0);
	g_autoptr(Interner) first_called = interner_new(sizeof(const struct symbol *));
	g_auto(CallBlock) block = { 0 };
	struct callgrind file = { out,   view,      view->table,  objects,
				  files, functions, first_called, NULL };
	put_head(&file, style);
	for_each_in(const row_id, row, table_shown(view->table)) {
		struct row_names names = table_names(view->table, *row);
		put_char(out, '\n');
		put_function(&file, *row, false);
		file.current_file = file_of(&names);
		put_own_costs(&file, *row, &names);
		put_calls(&file, callgraph_block(view->graph, *row, &block), &names);
	}
}

static bool check(const View *view, GError **error)
{
	return !has_negative_amounts(view->table->totals) ||
	       fail(error, "--format=callgrind has no place for the input's negative values");
}

const struct format callgrind_format = {
	.name = "callgrind",
	.file_names = "*.callgrind callgrind.out*",
	.lacks = OF_TABLES | ADDRESSES,
	.parts = PART_GRAPH | PART_CALLERS_IF_CUT | PART_ADDRESSES_OF_SITES,
	.check = check,
	.write = write_callgrind,
};
