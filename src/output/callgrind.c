// Callgrind's profile format, for KCachegrind and callgrind_annotate. Each column is an event.
// Samples say nothing of how often a function was called, so "calls" repeats the arc's samples.
#include "labels.h"

struct callgrind {
	Writer *out;
	View *view;
	const Table *table;
	Interner *objects, *files, *functions;
};

// A name is spelled out once, behind its number; that also keeps it from looking like a number.
static void put_name(Writer *out, const char *key, Interner *names, const char *name)
{
	uint32_t next = names->count, id = interner_add(names, name, strlen(name));
	put_format(out, "%s=(%u)%s%s\n", key, id + 1, id == next ? " " : "",
		   id == next ? name : "");
}

static void put_costs(const struct callgrind *file, const struct amount *amounts)
{
	for (uint32_t column = 0; column < file->table->columns; column++) {
		put_char(file->out, ' ');
		put_number(file->out, MAX(plain_value(file->table, column, amounts[column]), 0));
	}
	put_char(file->out, '\n');
}

// Readers tell functions apart by file and name, so the image stands in for an unknown file.
static const char *file_of(const Table *table, row_id row)
{
	return table_symbol(table, row)->line.file ?: table_image(table, row)->path;
}

static void put_function(const struct callgrind *file, row_id row, bool called)
{
	put_name(file->out, called ? "cob" : "ob", file->objects,
		 table_image(file->table, row)->path);
	put_name(file->out, called ? "cfi" : "fl", file->files, file_of(file->table, row));
	put_name(file->out, called ? "cfn" : "fn", file->functions,
		 table_symbol(file->table, row)->shown);
}

static void put_own_costs(const struct callgrind *file, row_id row)
{
	const Details *details = file->view->details;
	const struct symbol *symbol = table_symbol(file->table, row);
	if (!details || !details_count(details, row)) {
		put_number(file->out, (int64_t)symbol->line.number);
		return put_costs(file, table_self(file->table, row));
	}
	const char *own = file_of(file->table, row), *current = own;
	for (uint32_t i = 0; i < details_count(details, row); i++) {
		const struct detail *detail = details_at(details, row, i);
		if ((detail->line.file ?: own) != current)
			put_name(file->out, "fi", file->files, current = detail->line.file ?: own);
		put_number(file->out, (int64_t)detail->line.number);
		put_costs(file, detail->amounts);
	}
	if (current != own)
		put_name(file->out, "fe", file->files, own);
}

static void put_head(const struct callgrind *file, const struct style *style)
{
	const Table *table = file->table;
	g_autoptr(GString) events = g_string_new("events:");
	g_autoptr(Interner) taken = interner_new(0);
	put_format(file->out, "# callgrind format\nversion: 1\ncreator: opreport-like\ncmd: %s\n",
		   style->command);
	for (uint32_t column = 0; column < table->columns; column++) {
		g_autofree char *label = class_label(table, column);
		g_autoptr(GString) name = g_string_new(column >= table->class_count ? "base_"
						       : g_ascii_isalpha(*label)    ? ""
										    : "e");
		g_strcanon(g_string_append(name, label)->str,
			   G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');
		uint32_t next = taken->count;
		if (interner_add(taken, name->str, name->len) != next)
			g_string_append_printf(name, "_%u", column);
		put_format(file->out, "event: %s : %s%s (%s)\n", name->str,
			   column >= table->class_count ? "baseline " : "", label,
			   table_event(table, column)->period_varies ? "sum of periods"
								     : "samples");
		g_string_append_printf(events, " %s", name->str);
	}
	put_format(file->out, "positions: line\n%s\nsummary:", events->str);
	put_costs(file, table->totals);
}

void write_callgrind(Writer *out, View *view, const struct style *style)
{
	const Table *table = view->table;
	g_autoptr(Interner) objects = interner_new(0);
	g_autoptr(Interner) files = interner_new(0);
	g_autoptr(Interner) functions = interner_new(0);
	struct callgrind file = { out, view, table, objects, files, functions };
	put_head(&file, style);
	for_each_in(const row_id, row, table->shown) {
		put_char(out, '\n');
		put_function(&file, *row, false);
		put_own_costs(&file, *row);
		g_auto(CallBlock) room = { 0 };
		const CallBlock *block = callgraph_block(view->graph, *row, &room);
		for_each_in(const struct call_line, line, block->lines[CALLEES]) {
			if (line->is_self)
				continue;
			put_function(&file, line->row, true);
			put_format(out, "calls=%" PRId64 " %" PRIu64 "\n%" PRIu64,
				   MAX(line->amounts[0].samples, 1),
				   table_symbol(table, line->row)->line.number,
				   table_symbol(table, *row)->line.number);
			put_costs(&file, line->amounts);
		}
	}
}
