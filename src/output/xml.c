// opreport's XML, schema 3.1, down to its spacing.
#include "labels.h"

// What the symbol table says of a name in an image. As in opreport, rows that share both share it.
struct symbol_data {
	row_id row;
	uint32_t detail_count;
	Writer *details;
};

struct xml {
	Writer *out;
	View *view;
	const Table *table;
	const struct style *style;
	Interner *symbols;
	uint32_t *subclass_of; // by class; NULL if counts name no class
	uint32_t low, high;    // the classes being written
};

static uint32_t symbol_id_of(struct xml *xml, row_id row)
{
	const void *key[] = { table_image(xml->table, row)->path,
			      table_symbol(xml->table, row)->name };
	uint32_t next = xml->symbols->count, id = interner_add(xml->symbols, key, sizeof key);
	if (id == next)
		((struct symbol_data *)interner_value(xml->symbols, id))->row = row;
	return id;
}

static void number_symbols(struct xml *xml)
{
	for_each_in(const row_id, row, xml->table->shown) {
		symbol_id_of(xml, *row);
		g_auto(CallBlock) room = { 0 };
		const CallBlock *block =
			xml->view->graph ? callgraph_block(xml->view->graph, *row, &room) : NULL;
		for (enum block_side side = 0; block && side < BLOCK_SIDES; side++) {
			for_each_in(const struct call_line, line, block->lines[side])
				symbol_id_of(xml, line->row);
		}
	}
}

static void put_head(const struct xml *xml, int32_t cpus)
{
	Writer *out = xml->out;
	const struct machine *machine = &xml->table->profile->machines[SIDE_MAIN];
	g_auto(GStrv) parts = g_strsplit(machine->directory ?: machine->name ?: "unknown", machine->directory ? "/" : "\n", 2);
	put_markup(out,
		   "<?xml version=\"1.0\" ?>\n<profile  schemaversion=\"3.1\" cputype=\"%s\"\n",
		   parts[0] ?: "");
	if (parts[0] && parts[1])
		put_markup(out, " processor=\"%s\"\n", parts[1]);
	if (cpus > 1)
		put_format(out, " separatedcpus=\"%d\"\n", cpus);
	put_markup(out, " mhz=\"%.2f\"\n title=\"opreport %s\">\n<options ",
		   g_ascii_strtod(machine->mhz ?: "0", NULL), xml->style->command);
	const GPtrArray *options = xml->style->xml_options;
	for (unsigned i = 0; options && i < options->len; i += 2)
		put_markup(out, " %s=\"%s\"", (char *)options->pdata[i],
			   (char *)options->pdata[i + 1]);
	put_text(out, "/>\n");
}

// Numbers the events by name, as opreport does. Returns how many there are.
static uint32_t put_setup(const struct xml *xml, uint32_t *event_numbers)
{
	g_autoptr(Interner) names = interner_new(0);
	put_text(xml->out, "<setup>\n");
	for (uint32_t class = 0; class < xml->table->class_count; ++class) {
		const struct event *event = table_event(xml->table, class);
		uint64_t key[] = { (uintptr_t)event->name, event->ordinal };
		uint32_t next = names->count;
		if ((event_numbers[class] = interner_add(names, key, sizeof key)) != next)
			continue;
		if (!strcmp(event->name, TIMER_EVENT))
			put_format(xml->out, "<timersetup  rtcinterrupts=\"%" PRIu64 "\"/>\n",
				   event->period);
		else
			put_markup(xml->out,
				   "<eventsetup  id=\"%u\" eventname=\"%s\" unitmask=\"%u\" "
				   "setupcount=\"%" PRIu64 "\"/>\n",
				   next, event->name, event->unit_mask, event->period);
	}
	put_text(xml->out, "</setup>\n\n");
	return names->count;
}

static void put_preface(struct xml *xml)
{
	const Table *table = xml->table;
	int32_t last_cpu = 0;
	bool masks = false;
	for (uint32_t class = 0; class < table->class_count; ++class) {
		last_cpu = CLAMP(table->classes[class].cpu, last_cpu, INT32_MAX - 1);
		masks |= table_event(table, class)->unit_mask != 0;
	}
	put_head(xml, last_cpu + 1);
	g_autofree uint32_t *event_numbers = ids_new(table->class_count);
	uint32_t events = put_setup(xml, event_numbers);
	if (!last_cpu && events == 1 && !masks)
		return;
	// Threads are told apart by the structure, so their classes share a name.
	g_autoptr(Interner) subclasses = interner_new(0);
	xml->subclass_of = ids_new(table->class_count);
	put_text(xml->out, "<classes>\n");
	for (uint32_t class = 0; class < table->class_count; ++class) {
		uint32_t key[] = { (uint32_t)table->classes[class].cpu,
				   table->classes[class].event },
			 next = subclasses->count;
		if ((xml->subclass_of[class] = interner_add(subclasses, key, sizeof key)) != next)
			continue;
		put_format(xml->out, "<class  name=\"c%u\"", next);
		if (last_cpu)
			put_format(xml->out, " cpu=\"%d\"", table->classes[class].cpu);
		if (events > 1)
			put_format(xml->out, " event=\"%u\"", event_numbers[class]);
		if (masks)
			put_format(xml->out, " mask=\"%u\"", table_event(table, class)->unit_mask);
		put_text(xml->out, "/>\n");
	}
	put_text(xml->out, "</classes>\n");
}

static void put_count(const struct xml *xml, Writer *out, uint32_t class, int64_t count,
		      const char *plain)
{
	if (xml->subclass_of)
		put_format(out, "<count  class=\"c%u\">\n", xml->subclass_of[class]);
	else
		put_text(out, plain);
	put_number(out, count);
	put_text(out, "</count>\n");
}

static void put_counts(const struct xml *xml, const struct amount *amounts)
{
	for (uint32_t class = xml->low; class < xml->high; ++class) {
		if (amounts[class].samples)
			put_count(xml, xml->out, class, amounts[class].samples, "<count>\n");
	}
}

static bool has_counts(const struct xml *xml, const struct amount *amounts)
{
	return !amounts_are_zero(amounts + xml->low, xml->high - xml->low);
}

static int address_digits(const struct xml *xml)
{
	return xml->table->wide_addresses ? 16 : 8;
}

static void collect_details(const struct xml *xml, row_id row, struct symbol_data *data)
{
	const Details *details = xml->view->details;
	const char *own_file = table_symbol(xml->table, row)->line.file;
	Writer *out = data->details = data->details ?: writer_new(-1);
	for (uint32_t i = 0; i < details_count(details, row); i++) {
		const struct detail *detail = details_at(details, row, i);
		for (uint32_t class = xml->low; class < xml->high; ++class) {
			if (!detail->amounts[class].samples)
				continue;
			put_format(out, "<detaildata  id=\"%u\"  vmaoffset=\"%0*" PRIx64 "\"",
				   data->detail_count++, address_digits(xml), detail->address);
			if (xml->style->lines && detail->line.file && own_file &&
			    own_file != detail->line.file)
				put_markup(out, " file=\"%s\"", detail->line.file);
			if (xml->style->lines && detail->line.file)
				put_format(out, " line=\"%" PRIu64 "\"", detail->line.number);
			put_text(out, ">\n");
			put_count(xml, out, class, detail->amounts[class].samples,
				  "<count  class=\"\">\n");
			put_text(out, "</detaildata>\n");
		}
	}
}

static void put_calls(struct xml *xml, row_id row, bool in_module)
{
	g_auto(CallBlock) room = { 0 };
	const CallBlock *block = callgraph_block(xml->view->graph, row, &room);
	for (enum block_side side = 0; side < BLOCK_SIDES; side++) {
		put_text(xml->out, side == CALLERS ? "<callers>\n" : "<callees>\n");
		for_each_in(const struct call_line, line, block->lines[side]) {
			if (in_module)
				put_markup(xml->out, "<module  name=\"%s\">\n",
					   table_image(xml->table, line->row)->path);
			put_format(xml->out, "<symbol  idref=\"%u\"%s>\n",
				   symbol_id_of(xml, line->row),
				   line->is_self ? " self=\"true\"" : "");
			put_counts(xml, line->amounts);
			put_text(xml->out, in_module ? "</symbol>\n</module>\n" : "</symbol>\n");
		}
		put_text(xml->out, side == CALLERS ? "</callers>\n" : "</callees>\n");
	}
}

static void put_symbol(struct xml *xml, row_id row, bool in_module)
{
	if (!xml->view->graph && !has_counts(xml, table_self(xml->table, row)))
		return;
	uint32_t id = symbol_id_of(xml, row);
	put_format(xml->out, "<symbol  idref=\"%u\"", id);
	struct symbol_data *data = interner_value(xml->symbols, id);
	uint32_t first = data->detail_count;
	if (xml->view->details)
		collect_details(xml, row, data);
	if (data->detail_count > first)
		put_format(xml->out, " detaillo=\"%u\" detailhi=\"%u\"", first,
			   data->detail_count - 1);
	put_text(xml->out, ">\n");
	if (xml->view->graph)
		put_calls(xml, row, in_module);
	put_counts(xml, table_self(xml->table, row));
	put_text(xml->out, "</symbol>\n");
}

// A stretch of the shown rows, which are sorted by application and image.
struct run {
	const row_id *first, *end;
};

static struct run take_run(const Table *table, struct run *rest, bool by_image)
{
	struct run run = { rest->first, rest->first };
	while (run.end < rest->end &&
	       table_app(table, *run.end)->path == table_app(table, *run.first)->path &&
	       (!by_image ||
		table_image(table, *run.end)->path == table_image(table, *run.first)->path))
		run.end++;
	rest->first = run.end;
	return run;
}

// The caller frees the sums.
static struct amount *sum_run(const struct xml *xml, struct run run)
{
	struct amount *sums = g_new0(struct amount, xml->table->columns);
	for (const row_id *row = run.first; row < run.end; row++)
		amounts_add(sums + xml->low, table_self(xml->table, *row) + xml->low,
			    xml->high - xml->low);
	return sums;
}

static void put_image(struct xml *xml, struct run run, bool as_module, bool unless_empty)
{
	g_autofree struct amount *sums = sum_run(xml, run);
	if (unless_empty && !has_counts(xml, sums))
		return;
	if (as_module)
		put_markup(xml->out, "<module  name=\"%s\">\n",
			   table_image(xml->table, *run.first)->path);
	put_counts(xml, sums);
	for (const row_id *row = run.first; row < run.end; row++)
		put_symbol(xml, *row, as_module);
	if (as_module)
		put_text(xml->out, "</module>\n");
}

static void put_binaries(struct xml *xml, struct run all)
{
	const Table *table = xml->table;
	while (all.first < all.end) {
		struct run binary = take_run(table, &all, false);
		const char *path = table_app(table, *binary.first)->path;
		put_markup(xml->out, "<binary  name=\"%s\">\n", path);
		for (int as_module = 0; as_module <= 1; as_module++) {
			for (struct run rest = binary; rest.first < rest.end;) {
				struct run image = take_run(table, &rest, true);
				if ((table_image(table, *image.first)->path != path) == as_module)
					put_image(xml, image, as_module, false);
			}
		}
		put_text(xml->out, "</binary>\n");
	}
}

// Narrows the classes being written to those from `low` that have its process, or its thread.
static void choose_classes(struct xml *xml, uint32_t low, bool by_thread)
{
	const struct class *classes = xml->table->classes;
	xml->low = xml->high = low;
	while (xml->high < xml->table->class_count && classes[xml->high].pid == classes[low].pid &&
	       (!by_thread || classes[xml->high].tid == classes[low].tid))
		xml->high++;
}

static void put_processes(struct xml *xml, struct run all)
{
	const Table *table = xml->table;
	g_autofree struct amount *sums = sum_run(xml, all);
	for (uint32_t first = 0, end; first < table->class_count; first = end) {
		choose_classes(xml, first, false);
		end = xml->high;
		const row_id *named = all.first;
		while (named < all.end && !has_counts(xml, table_self(table, *named)))
			named++;
		if (named == all.end)
			continue;
		const struct class *class = &table->classes[first];
		put_markup(xml->out, "<process  pid=\"%d\" name=\"%s\">\n",
			   class->pid == ANY ? class->tid : class->pid,
			   table_app(table, *named)->path);
		put_counts(xml, sums);
		for (uint32_t thread = first; thread < end; thread = xml->high) {
			choose_classes(xml, thread, true);
			if (!has_counts(xml, sums))
				continue;
			class = &table->classes[thread];
			put_format(xml->out, "<thread  tid=\"%d\">\n",
				   class->tid == ANY ? class->pid : class->tid);
			put_counts(xml, sums);
			for (struct run rest = all; rest.first < rest.end;)
				put_image(xml, take_run(table, &rest, true), true, true);
			put_text(xml->out, "</thread>\n");
		}
		put_text(xml->out, "</process>\n");
	}
}

static void put_tables(const struct xml *xml)
{
	Writer *out = xml->out;
	g_autoptr(Writer) details = writer_new(-1);
	g_autoptr(Writer) bytes = writer_new(-1);
	put_text(out, "<symboltable>\n");
	for (uint32_t id = 0; id < xml->symbols->count; id++) {
		struct symbol_data *data = interner_value(xml->symbols, id);
		const struct symbol *symbol = table_symbol(xml->table, data->row);
		put_markup(out, "<symboldata  id=\"%u\"  name=\"%s\"", id, symbol->shown);
		if (xml->style->lines && symbol->line.file)
			put_markup(out, " file=\"%s\" line=\"%" PRIu64 "\"", symbol->line.file,
				   symbol->line.number);
		put_format(out, "  startingaddr=\"%0*" PRIx64 "\"/>\n", address_digits(xml),
			   symbol->address);
		if (data->detail_count) {
			put_format(details, "<symboldetails  id=\"%u\">\n", id);
			put_bytes(details, data->details->data, data->details->used);
			put_text(details, "</symboldetails>\n");
		}
		g_clear_pointer(&data->details, writer_free);
		g_autofree char *code = symbol->code ? g_ascii_strup(symbol->code, -1) : NULL;
		if (code)
			put_format(bytes, "<bytes  id=\"%u\">\n%s</bytes>\n", id, code);
	}
	put_text(out, "</symboltable>\n");
	if (!xml->view->details)
		return;
	put_text(out, "<detailtable>\n");
	put_bytes(out, details->data, details->used);
	put_text(out, "</detailtable>\n<bytestable>\n");
	put_bytes(out, bytes->data, bytes->used);
	put_text(out, "</bytestable>\n");
}

void write_xml(Writer *out, View *view, const struct style *style)
{
	const Table *table = view->table;
	g_autoptr(Interner) symbols = interner_new(sizeof(struct symbol_data));
	struct xml xml = { out, view, table, style, symbols, NULL, 0, table->class_count };
	number_symbols(&xml);
	put_preface(&xml);
	if (table->shown->len) {
		const row_id *first = (const row_id *)table->shown->data;
		bool by_thread = table->classes[0].tid != ANY || table->classes[0].pid != ANY;
		(by_thread ? put_processes
			   : put_binaries)(&xml, (struct run){ first, first + table->shown->len });
	}
	put_tables(&xml);
	put_text(out, "</profile>\n");
	g_free(xml.subclass_of);
}
