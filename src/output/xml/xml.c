// opreport's XML, schema 3.1, down to its spacing.
#include "xml.h"

#include "../common/labels.h"
#include "../common/needed_names.h"
#include "base/notices.h"
#include "symbols/binary.h"

// What the symbol table says of a name in an image. As in opreport, rows that share both share it.
struct symbol_data {
	row_id row;
	uint32_t detail_count;
	uint32_t first_use, last_use; // if it has details
};

// A place in the structure where a symbol has details. They are written later, in a table.
struct use {
	row_id row;
	uint32_t low, high; // the classes
	uint32_t next;      // of the same symbol, or NO_ID
};

static int32_t id_or_other(const struct xml *xml, uint32_t class, enum key key, enum key other)
{
	return id_at(xml, class, id_at(xml, class, key) == ANY ? other : key);
}

static const char *image_of(const struct xml *xml, row_id row)
{
	return profile_image(xml->scope->profile, row_at(xml->table->rows, row)->key.image)->path;
}

static const char *application_of(const struct xml *xml, row_id row)
{
	return table_names(xml->table, row).application->path;
}

static struct amounts own_amounts(const struct xml *xml, row_id row)
{
	return sums_of(xml->table->totals->self, row);
}

static int64_t samples_in(const struct xml *xml, struct amounts amounts, uint32_t class)
{
	return side_amount(class_at(xml, class), amounts).samples;
}

static uint32_t symbol_id_of(struct xml *xml, row_id row)
{
	if (xml->symbol_of[row] != NO_ID)
		return xml->symbol_of[row];
	const struct symbol *symbol = table_names(xml->table, row).symbol;
	const void *key[] = { image_of(xml, row), symbol ? symbol->name : NULL };
	uint32_t next = xml->symbols->count, id = interner_add(xml->symbols, key, sizeof key);
	if (id == next)
		((struct symbol_data *)interner_value(xml->symbols, id))->row = row;
	return xml->symbol_of[row] = id;
}

static void number_symbols(struct xml *xml)
{
	for_each_in(const row_id, row, table_shown(xml->table)) {
		symbol_id_of(xml, *row);
		g_auto(CallBlock) room = { 0 };
		const CallBlock *block =
			xml->view->graph ? callgraph_block(xml->view->graph, *row, &room) : NULL;
		for (enum direction direction = 0; block && direction < DIRECTIONS; direction++) {
			for_each_in(const struct call_line, line, block->lines[direction])
				symbol_id_of(xml, line->row);
		}
	}
}

// Writes a text, a number and a text.
static void put_between(Writer *out, const char *before, int64_t number, const char *after)
{
	put_text(out, before);
	put_number(out, number);
	put_text(out, after);
}

static void put_count(const struct xml *xml, uint32_t class, int64_t count, const char *plain)
{
	Writer *out = xml->out;
	if (xml->subclass_of)
		put_between(out, "<count  class=\"c", xml->subclass_of[class], "\">\n");
	else
		put_text(out, plain);
	put_number(out, count);
	put_text(out, "</count>\n");
}

static void put_counts(const struct xml *xml, struct amounts amounts)
{
	for (uint32_t class = xml->low; class < xml->high; ++class) {
		if (samples_in(xml, amounts, class))
			put_count(xml, class, samples_in(xml, amounts, class), "<count>\n");
	}
}

static bool has_counts(const struct xml *xml, struct amounts amounts)
{
	for (uint32_t class = xml->low; class < xml->high; ++class) {
		if (!amount_is_zero(side_amount(class_at(xml, class), amounts)))
			return true;
	}
	return false;
}

static int64_t detail_samples(const struct xml *xml, row_id part, uint32_t class)
{
	return samples_in(xml, sums_of(xml->view->details->parts->totals->self, part), class);
}

static void note_details(struct xml *xml, row_id row, struct symbol_data *data)
{
	const Breakdown *details = xml->view->details;
	uint32_t before = data->detail_count;
	for (uint32_t i = 0; i < breakdown_count(details, row); i++) {
		for (uint32_t class = xml->low; class < xml->high; ++class)
			data->detail_count +=
				detail_samples(xml, breakdown_part(details, row, i), class) != 0;
	}
	if (data->detail_count == before)
		return;
	*(before ? &g_array_index(xml->uses, struct use, data->last_use).next : &data->first_use) =
		xml->uses->len;
	data->last_use = xml->uses->len;
	g_array_append_vals(xml->uses, &(struct use){ row, xml->low, xml->high, NO_ID }, 1);
	put_between(xml->out, " detaillo=\"", before, "\"");
	put_between(xml->out, " detailhi=\"", data->detail_count - 1, "\"");
}

// *id numbers the details of the symbol.
static void put_details(const struct xml *xml, const struct use *use, uint32_t *id)
{
	const Breakdown *details = xml->view->details;
	const char *own_file = table_names(xml->table, use->row).line.file;
	Writer *out = xml->out;
	for (uint32_t i = 0; i < breakdown_count(details, use->row); i++) {
		row_id part = breakdown_part(details, use->row, i);
		struct row_names detail = table_names(details->parts, part);
		for (uint32_t class = use->low; class < use->high; ++class) {
			if (!detail_samples(xml, part, class))
				continue;
			put_between(out, "<detaildata  id=\"", (*id)++, "\"  vmaoffset=\"");
			put_hex(out, detail.address, xml->address_digits);
			put_char(out, '"');
			if (xml->style->asked & LINES && detail.line.file && own_file &&
			    own_file != detail.line.file)
				put_markup(out, " file=\"%s\"", detail.line.file);
			if (xml->style->asked & LINES && detail.line.file)
				put_format(out, " line=\"%" PRIu64 "\"", detail.line.number);
			put_text(out, ">\n");
			put_count(xml, class, detail_samples(xml, part, class),
				  "<count  class=\"\">\n");
			put_text(out, "</detaildata>\n");
		}
	}
}

static void open_module(const struct xml *xml, row_id row)
{
	const char *path = image_of(xml, row);
	char *tag = g_hash_table_lookup(xml->modules, path);
	if (!tag) {
		tag = g_markup_printf_escaped("<module  name=\"%s\">\n", path);
		g_hash_table_insert(xml->modules, (char *)path, tag);
	}
	put_text(xml->out, tag);
}

static void put_calls(struct xml *xml, row_id row, bool in_module)
{
	g_auto(CallBlock) room = { 0 };
	const CallBlock *block = callgraph_block(xml->view->graph, row, &room);
	for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
		put_text(xml->out, direction == CALLERS ? "<callers>\n" : "<callees>\n");
		for_each_in(const struct call_line, line, block->lines[direction]) {
			if (in_module)
				open_module(xml, line->row);
			put_between(xml->out, "<symbol  idref=\"", symbol_id_of(xml, line->row),
				    line->is_self ? "\" self=\"true\">\n" : "\">\n");
			put_counts(xml, line->amounts);
			put_text(xml->out, in_module ? "</symbol>\n</module>\n" : "</symbol>\n");
		}
		put_text(xml->out, direction == CALLERS ? "</callers>\n" : "</callees>\n");
	}
}

static void put_symbol(struct xml *xml, row_id row, bool in_module)
{
	if (!xml->view->graph && !has_counts(xml, own_amounts(xml, row)))
		return;
	uint32_t id = symbol_id_of(xml, row);
	put_between(xml->out, "<symbol  idref=\"", id, "\"");
	if (xml->view->details)
		note_details(xml, row, interner_value(xml->symbols, id));
	put_text(xml->out, ">\n");
	if (xml->view->graph)
		put_calls(xml, row, in_module);
	put_counts(xml, own_amounts(xml, row));
	put_text(xml->out, "</symbol>\n");
}

// A range of the shown rows, which are sorted by application and image.
struct row_range {
	const row_id *first, *end;
};

static struct row_range take_range(const struct xml *xml, struct row_range *rest, bool by_image)
{
	struct row_range rows = { rest->first, rest->first };
	while (rows.end < rest->end &&
	       application_of(xml, *rows.end) == application_of(xml, *rows.first) &&
	       (!by_image || image_of(xml, *rows.end) == image_of(xml, *rows.first)))
		rows.end++;
	rest->first = rows.end;
	return rows;
}

// The caller frees the sums.
static struct amount *sum_stretch(const struct xml *xml, struct row_range rows)
{
	struct amount *sums = scope_new_amounts(xml->scope);
	for (const row_id *row = rows.first; row < rows.end; row++)
		amounts_add_to(sums, own_amounts(xml, *row));
	return sums;
}

static void put_image(struct xml *xml, struct row_range rows, bool as_module, bool unless_empty)
{
	g_autofree struct amount *sums = sum_stretch(xml, rows);
	if (unless_empty && !has_counts(xml, scope_amounts(xml->scope, sums)))
		return;
	if (as_module)
		open_module(xml, *rows.first);
	put_counts(xml, scope_amounts(xml->scope, sums));
	for (const row_id *row = rows.first; row < rows.end; row++)
		put_symbol(xml, *row, as_module);
	if (as_module)
		put_text(xml->out, "</module>\n");
}

static void put_binaries(struct xml *xml, struct row_range all)
{
	while (all.first < all.end) {
		struct row_range binary = take_range(xml, &all, false);
		const char *path = application_of(xml, *binary.first);
		put_markup(xml->out, "<binary  name=\"%s\">\n", path);
		for (int as_module = 0; as_module <= 1; as_module++) {
			for (struct row_range rest = binary; rest.first < rest.end;) {
				struct row_range image = take_range(xml, &rest, true);
				if ((image_of(xml, *image.first) != path) == as_module)
					put_image(xml, image, as_module, false);
			}
		}
		put_text(xml->out, "</binary>\n");
	}
}

// Narrows the classes being written to those from `low` that have its process, or its thread.
static void choose_classes(struct xml *xml, uint32_t low, bool by_thread)
{
	xml->low = xml->high = low;
	while (xml->high < xml->scope->classes->count &&
	       id_at(xml, xml->high, KEY_PROCESS) == id_at(xml, low, KEY_PROCESS) &&
	       (!by_thread || id_at(xml, xml->high, KEY_THREAD) == id_at(xml, low, KEY_THREAD)))
		xml->high++;
}

static void put_processes(struct xml *xml, struct row_range all)
{
	g_autofree struct amount *sums = sum_stretch(xml, all);
	for (uint32_t first = 0, end; first < xml->scope->classes->count; first = end) {
		choose_classes(xml, first, false);
		end = xml->high;
		const row_id *named = all.first;
		while (named < all.end && !has_counts(xml, own_amounts(xml, *named)))
			named++;
		if (named == all.end)
			continue;
		put_markup(xml->out, "<process  pid=\"%d\" name=\"%s\">\n",
			   id_or_other(xml, first, KEY_PROCESS, KEY_THREAD),
			   application_of(xml, *named));
		put_counts(xml, scope_amounts(xml->scope, sums));
		for (uint32_t thread = first; thread < end; thread = xml->high) {
			choose_classes(xml, thread, true);
			if (!has_counts(xml, scope_amounts(xml->scope, sums)))
				continue;
			put_format(xml->out, "<thread  tid=\"%d\">\n",
				   id_or_other(xml, thread, KEY_THREAD, KEY_PROCESS));
			put_counts(xml, scope_amounts(xml->scope, sums));
			for (struct row_range rest = all; rest.first < rest.end;)
				put_image(xml, take_range(xml, &rest, true), true, true);
			put_text(xml->out, "</thread>\n");
		}
		put_text(xml->out, "</process>\n");
	}
}

static void put_code(Writer *out, uint32_t id, const struct row_names *names)
{
	struct span code = names->name && names->image->binary && names->symbol->placed
				   ? binary_code_at(names->image->binary, names->address)
				   : span_of("");
	if (!code.size)
		return;
	put_between(out, "<bytes  id=\"", id, "\">\n");
	for (const uint8_t *byte = (const uint8_t *)code.at; byte < (const uint8_t *)span_end(code);
	     byte++) {
		put_char(out, "0123456789ABCDEF"[*byte / 16]);
		put_char(out, "0123456789ABCDEF"[*byte % 16]);
	}
	put_text(out, "</bytes>\n");
}

static const struct symbol_data *symbol_at(const struct xml *xml, uint32_t id)
{
	return interner_value(xml->symbols, id);
}

static void put_symbol_table(const struct xml *xml)
{
	Writer *out = xml->out;
	put_text(out, "<symboltable>\n");
	for (uint32_t id = 0; id < xml->symbols->count; id++) {
		struct row_names names = table_names(xml->table, symbol_at(xml, id)->row);
		g_autofree char *name = g_markup_escape_text(names.shown, -1);
		put_between(out, "<symboldata  id=\"", id, "\"  name=\"");
		put_text(out, name);
		put_char(out, '"');
		if (xml->style->asked & LINES && names.line.file)
			put_markup(out, " file=\"%s\" line=\"%" PRIu64 "\"", names.line.file,
				   names.line.number);
		put_text(out, "  startingaddr=\"");
		put_hex(out, names.address, xml->address_digits);
		put_text(out, "\"/>\n");
	}
	put_text(out, "</symboltable>\n");
}

static void put_detail_tables(const struct xml *xml)
{
	Writer *out = xml->out;
	put_text(out, "<detailtable>\n");
	for (uint32_t id = 0; id < xml->symbols->count; id++) {
		if (!symbol_at(xml, id)->detail_count)
			continue;
		put_between(out, "<symboldetails  id=\"", id, "\">\n");
		for (uint32_t next = symbol_at(xml, id)->first_use, written = 0; next != NO_ID;) {
			const struct use *use = &g_array_index(xml->uses, struct use, next);
			put_details(xml, use, &written);
			next = use->next;
		}
		put_text(out, "</symboldetails>\n");
	}
	put_text(out, "</detailtable>\n<bytestable>\n");
	const Binary *last = NULL;
	for (uint32_t id = 0; id < xml->symbols->count; id++) {
		struct row_names names = table_names(xml->table, symbol_at(xml, id)->row);
		if (last && last != names.image->binary)
			binary_release_pages(last);
		last = names.image->binary;
		put_code(out, id, &names);
	}
	put_text(out, "</bytestable>\n");
}

static void write_xml(Writer *out, const View *view, const struct style *style)
{
	const GArray *shown = table_shown(view->table);
	g_autoptr(Interner) symbols = interner_new(sizeof(struct symbol_data));
	g_autofree uint32_t *symbol_of = ids_new(rows_count(view->table->rows));
	g_autoptr(GArray) uses = array_of(struct use);
	g_autoptr(GHashTable) modules = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct xml xml = { .out = out,
			   .view = view,
			   .table = view->table,
			   .scope = view->scope,
			   .address_digits = needs_wide_addresses(view) ? 16 : 8,
			   .style = style,
			   .symbols = symbols,
			   .symbol_of = symbol_of,
			   .uses = uses,
			   .modules = modules,
			   .high = view->scope->classes->count };
	number_symbols(&xml);
	put_xml_preface(&xml);
	struct row_range all = { (const row_id *)shown->data,
				 (const row_id *)shown->data + shown->len };
	if (id_at(&xml, 0, KEY_THREAD) != ANY || id_at(&xml, 0, KEY_PROCESS) != ANY)
		put_processes(&xml, all);
	else
		put_binaries(&xml, all);
	put_symbol_table(&xml);
	if (view->details)
		put_detail_tables(&xml);
	put_text(out, "</profile>\n");
	g_free(xml.subclass_of);
}

static bool check(const View *view, GError **error)
{
	for (uint32_t class = 0; class < view->scope->classes->count; ++class) {
		const struct event *event = &scope_side(view->scope, class, SIDE_MAIN)->event;
		if (event->uncounted)
			return fail(
				error,
				"XML holds counts of samples, which the input lacks for %s; use "
				"--format=json",
				event->name);
	}
	return true;
}

static void warn(const View *view, const struct style *style, GPtrArray *notices)
{
	(void)view;
	if (style->asked & SORTED)
		add_notice(notices, WARNING "XML has a fixed order, so --sort is ignored");
}

const struct format xml_format = {
	.name = "xml",
	.file_names = "*.xml",
	.lacks = OF_TABLES | GLOBAL_SHARES | CHILDREN | BASELINE | BRACES | OTHER_KEYS |
		 CALL_SITES | ABSOLUTE,
	.parts = PART_SYMBOLS | PART_NESTED,
	.warn = warn,
	.check = check,
	.write = write_xml,
};
