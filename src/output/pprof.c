// pprof's gzipped protocol buffer. Messages of one type may be concatenated, so the profile is
// written as many small ones and never held whole.
#include "labels.h"

#include "model/pprof.h"

#include <zlib.h>

struct pprof {
	ProtobufCBuffer buffer; // first, for append()
	Writer *out, *pending;
	z_stream zip;
	const Table *table;
	Interner *strings;
	uint32_t *slot_of; // by class: its event's place among the value types
	uint32_t event_count;
	uint64_t *mapping_ids, *location_ids; // by image and by symbol; 0 until written
	uint64_t mapping_count, location_count, pruned_id;
	image_id application; // of the current stack
	GArray *path;         // location ids, outermost first
	GArray *leaf_first;
	int64_t *values;
};

static void compress_pending(struct pprof *pprof, int flush)
{
	Bytef piece[1 << 16];
	pprof->zip.next_in = (Bytef *)pprof->pending->data;
	pprof->zip.avail_in = (uInt)pprof->pending->used;
	do {
		pprof->zip.next_out = piece;
		pprof->zip.avail_out = sizeof piece;
		deflate(&pprof->zip, flush);
		put_bytes(pprof->out, piece, sizeof piece - pprof->zip.avail_out);
	} while (!pprof->zip.avail_out);
	pprof->pending->used = 0;
}

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes)
{
	struct pprof *pprof = (struct pprof *)buffer;
	if (size)
		put_bytes(pprof->pending, bytes, size);
	if (pprof->pending->used > 1 << 16)
		compress_pending(pprof, Z_NO_FLUSH);
}

#define PUT_ONE(pprof, field, item)                                                                \
	do {                                                                                       \
		Pprof__Profile piece = PPROF__PROFILE__INIT;                                       \
		__typeof__(item) only = (item);                                                    \
		piece.n_##field = 1;                                                               \
		piece.field = &only;                                                               \
		pprof__profile__pack_to_buffer(&piece, &(pprof)->buffer);                          \
	} while (0)

static int64_t string_of(struct pprof *pprof, const char *text)
{
	uint32_t next = pprof->strings->count,
		 id = interner_add(pprof->strings, text, strlen(text));
	if (id == next)
		PUT_ONE(pprof, strings, ((ProtobufCBinaryData){ strlen(text), (uint8_t *)text }));
	return id;
}

static void put_comment(struct pprof *pprof, char *owned)
{
	PUT_ONE(pprof, comments, string_of(pprof, owned));
	g_free(owned);
}

static void put_event(struct pprof *pprof, const struct event *event)
{
	g_autofree char *counted = g_strconcat(event->name, PPROF_SAMPLES_SUFFIX, NULL);
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
	type.name = string_of(pprof, counted);
	type.unit = string_of(pprof, "count");
	PUT_ONE(pprof, value_types, &type);
	type.name = string_of(pprof, event->name);
	type.unit = string_of(pprof, event->unit ?: "count");
	PUT_ONE(pprof, value_types, &type);
	put_comment(pprof, g_strdup_printf(PPROF_EVENT "\t%s\t%u\t%" PRIu64 "\t%s\t%s", event->name,
					   event->unit_mask,
					   event->period_varies ? 0 : MAX(event->period, 1),
					   event->description, event->mask_description));
	if (pprof->event_count++)
		return;
	Pprof__Profile piece = PPROF__PROFILE__INIT;
	piece.period_type = &type;
	piece.period = (int64_t)MIN(event->period, INT64_MAX);
	piece.default_type = type.name;
	pprof__profile__pack_to_buffer(&piece, &pprof->buffer);
}

static void put_head(struct pprof *pprof)
{
	const Table *table = pprof->table;
	const struct machine *machine = &table->profile->machines[SIDE_MAIN];
	string_of(pprof, "");
	put_comment(pprof, g_strdup(PPROF_MARK));
	if (machine->name)
		put_comment(pprof, g_strdup_printf(PPROF_MACHINE "\t%s\t%s\t%s", machine->name,
						   machine->directory ?: "", machine->mhz ?: ""));
	g_autofree uint32_t *slots = ids_new(table->profile->events->len);
	for (uint32_t class = 0; class < table->class_count; ++class) {
		event_id event = table->classes[class].event;
		if (slots[event] == NO_ID) {
			slots[event] = pprof->event_count;
			put_event(pprof, table_event(table, class));
		}
		pprof->slot_of[class] = slots[event];
	}
}

static uint64_t mapping_of(struct pprof *pprof, image_id id)
{
	if (!pprof->mapping_ids[id]) {
		const struct image *image = profile_image(pprof->table->profile, id);
		Pprof__Mapping mapping = PPROF__MAPPING__INIT;
		mapping.id = pprof->mapping_ids[id] = ++pprof->mapping_count;
		mapping.limit = UINT64_MAX;
		mapping.file = string_of(pprof, image->path);
		mapping.build_id = string_of(pprof, image->build_id);
		mapping.has_functions = true;
		PUT_ONE(pprof, mappings, &mapping);
	}
	return pprof->mapping_ids[id];
}

// A location and its function share an id. An unnamed row's function has no linkage name.
static uint64_t put_location(struct pprof *pprof, const struct symbol *symbol, uint64_t mapping)
{
	Pprof__Function function = PPROF__FUNCTION__INIT;
	function.id = ++pprof->location_count;
	function.name = string_of(pprof, symbol->shown);
	function.linkage_name = string_of(pprof, symbol->name ?: "");
	function.file = string_of(pprof, symbol->line.file ?: "");
	function.first_line = (int64_t)symbol->line.number;
	PUT_ONE(pprof, functions, &function);
	Pprof__Line line = PPROF__LINE__INIT, *lines = &line;
	line.function = function.id;
	line.number = function.first_line;
	Pprof__Location location = PPROF__LOCATION__INIT;
	location.id = function.id;
	location.mapping = mapping;
	location.address = symbol->placed ? symbol->address : 0;
	location.n_lines = 1;
	location.lines = &lines;
	PUT_ONE(pprof, locations, &location);
	return location.id;
}

static uint64_t location_of(struct pprof *pprof, row_id id)
{
	const struct row *row = table_row(pprof->table, id);
	uint64_t *known = &pprof->location_ids[row->symbol];
	if (!*known)
		*known = put_location(pprof, table_symbol(pprof->table, id),
				      mapping_of(pprof, row->image));
	return *known;
}

static void add_label(struct pprof *pprof, Pprof__Sample *sample, const char *key, const char *text)
{
	Pprof__Label *label = sample->labels[sample->n_labels++];
	pprof__label__init(label);
	label->key = string_of(pprof, key);
	label->text = string_of(pprof, text);
}

static void add_id_label(struct pprof *pprof, Pprof__Sample *sample, const char *key, int32_t id)
{
	g_autofree char *text = id == ANY ? NULL : g_strdup_printf("%d", id);
	if (text)
		add_label(pprof, sample, key, text);
}

// Of the current path's first `depth` locations.
static void put_samples(struct pprof *pprof, uint32_t depth, const struct amount *amounts)
{
	const Table *table = pprof->table;
	uint64_t *locations = (uint64_t *)g_array_set_size(pprof->leaf_first, depth)->data;
	for (uint32_t i = 0; i < depth; i++)
		locations[i] = g_array_index(pprof->path, uint64_t, depth - 1 - i);
	for (uint32_t column = 0; column < table->columns; column++) {
		if (amount_is_zero(amounts[column]))
			continue;
		Pprof__Label room[5], *labels[] = { room, room + 1, room + 2, room + 3, room + 4 };
		Pprof__Sample sample = PPROF__SAMPLE__INIT;
		sample.n_locations = depth;
		sample.locations = locations;
		sample.n_values = 2 * (size_t)pprof->event_count;
		sample.values = memset(pprof->values, 0, sample.n_values * sizeof *pprof->values);
		sample.labels = labels;
		int64_t *pair =
			sample.values + 2 * (size_t)pprof->slot_of[column % table->class_count];
		bool is_base = column >= table->class_count;
		pair[0] = is_base ? (int64_t) - (uint64_t)amounts[column].samples
				  : amounts[column].samples;
		pair[1] = (is_base ? -1 : 1) * whole_weight(amounts[column]);
		if (is_base)
			add_label(pprof, &sample, PPROF_BASELINE, "true");
		if (pprof->application != NO_ID)
			add_label(pprof, &sample, PPROF_APPLICATION,
				  profile_image(table->profile, pprof->application)->path);
		add_id_label(pprof, &sample, PPROF_PID, table->classes[column].pid);
		add_id_label(pprof, &sample, PPROF_TID, table->classes[column].tid);
		add_id_label(pprof, &sample, PPROF_CPU, table->classes[column].cpu);
		PUT_ONE(pprof, samples, &sample);
	}
}

static void visit(void *data, const struct tree_node *node)
{
	struct pprof *pprof = data;
	uint64_t *path = (uint64_t *)g_array_set_size(pprof->path, node->depth + 1)->data;
	pprof->application = node->depth ? table_row(pprof->table, node->row)->application : NO_ID;
	if (node->depth)
		path[node->depth - 1] = location_of(pprof, node->row);
	if (!amounts_are_zero(node->ending, pprof->table->columns))
		put_samples(pprof, node->depth, node->ending);
	if (amounts_are_zero(node->pruned, pprof->table->columns))
		return;
	if (!pprof->pruned_id)
		pprof->pruned_id = put_location(
			pprof, &(struct symbol){ .name = PRUNED_FRAME, .shown = PRUNED_FRAME }, 0);
	path[node->depth] = pprof->pruned_id;
	put_samples(pprof, node->depth + 1, node->pruned);
}

void write_pprof(Writer *out, View *view, const struct style *style)
{
	(void)style;
	enum { GZIP_WINDOW = 15 + 16, MEMORY_LEVEL = 8 };
	const Table *table = view->table;
	g_autoptr(Writer) pending = writer_new(-1);
	g_autoptr(Interner) strings = interner_new(0);
	g_autoptr(GArray) path = array_of(uint64_t);
	g_autoptr(GArray) leaf_first = array_of(uint64_t);
	g_autofree uint32_t *slot_of = ids_new(table->class_count);
	g_autofree uint64_t *mapping_ids = g_new0(uint64_t, table->profile->images->count + 1);
	g_autofree uint64_t *location_ids = g_new0(uint64_t, table->profile->symbols->count + 1);
	g_autofree int64_t *values = g_new(int64_t, 2 * (size_t)table->class_count);
	struct pprof pprof = { .buffer = { append },
			       .out = out,
			       .pending = pending,
			       .table = table,
			       .strings = strings,
			       .slot_of = slot_of,
			       .mapping_ids = mapping_ids,
			       .location_ids = location_ids,
			       .path = path,
			       .leaf_first = leaf_first,
			       .values = values };
	if (deflateInit2(&pprof.zip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		g_error("out of memory");
	put_head(&pprof);
	// pprof takes the first mapping for the program itself.
	if (table->order->len)
		mapping_of(&pprof, row_application(table_row(
					   table, g_array_index(table->order, row_id, 0))));
	paths_walk_all(view->paths, table->query->threshold, visit, &pprof);
	compress_pending(&pprof, Z_FINISH);
	deflateEnd(&pprof.zip);
}
