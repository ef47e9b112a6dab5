// pprof's gzipped protocol buffer. Messages of one type may be concatenated, so the profile is
// written as many small ones, and so is each sample.
#include "model/pprof.h"
#include "base/deflate.h"
#include "base/limits.h"
#include "base/notices.h"
#include "common/labels.h"

// What samples need of a row. It is kept together, as rows are visited in no order.
struct known_row {
	uint32_t location; // its id, or 0 for a root
	owner_id owner;
	image_id application;
	bool is_known;
};

struct pprof {
	Writer *out; // all of it, before it is compressed
	const Table *table;
	Interner *strings;
	uint32_t *slot_of; // by class: its event's place among the value types
	uint32_t event_count;
	bool has_units;        // in place of the files of lines
	uint64_t *mapping_ids; // by image; 0 until written
	struct known_row *rows;
	Interner *places; // a row's key without its owner -> its location's id
	uint64_t mapping_count, location_count, pruned_id;
	Interner *label_sets;
	uint32_t *set_of;      // by context: which of those sets is stored with its stacks
	Subtotal *sums;        // of the current sample
	struct known_row leaf; // of the current stack
	// Location ids, which end where the array does, so that the innermost comes first. A root
	// that stands for an owner has 0.
	uint64_t *path_end;
	Interner *packed_labels; // struct labels_key -> struct slice of `label_bytes`
	Writer *label_bytes, *sample_bytes;
	GArray *labels; // Pprof__Label, of the current sample
	int64_t *values;
};

// What the labels of a sample follow from.
struct labels_key {
	owner_id owner;
	image_id application;
	uint32_t set, class, side;
};

static void put_message(Writer *out, const void *message)
{
	size_t size = protobuf_c_message_get_packed_size(message);
	if (size > out->size - out->used)
		writer_make_room(out, size);
	out->used += protobuf_c_message_pack(message, (uint8_t *)out->data + out->used);
}

#define PUT_ONE(pprof, field, item)                                                                \
	do {                                                                                       \
		Pprof__Profile piece = PPROF__PROFILE__INIT;                                       \
		__typeof__(item) only = (item);                                                    \
		piece.n_##field = 1;                                                               \
		piece.field = &only;                                                               \
		put_message((pprof)->out, &piece);                                                 \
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

// Only an event whose numbers are no plain counts has the comment's further fields.
static void put_event_comment(struct pprof *pprof, const struct event *event, double scale)
{
	GString *text = g_string_new(NULL);
	g_string_printf(text, PPROF_EVENT "\t%s\t%u\t%" PRIu64 "\t%s\t%s", event->name,
			event->unit_mask, event->period_varies ? 0 : MAX(event->period, 1),
			event->description, event->mask_description);
	if (event->uncounted || event->resolution > 0 || scale != 1)
		g_string_append_printf(text, "\t%s\t%.17g\t%.0f",
				       !event->uncounted    ? PPROF_COUNTS
				       : event->shares_only ? PPROF_SHARES
							    : PPROF_WEIGHTS,
				       event->resolution, scale);
	put_comment(pprof, g_string_free(text, false));
}

static void put_event(struct pprof *pprof, const struct event *event, double scale)
{
	g_autofree char *counted = g_strconcat(event->name, PPROF_SAMPLES_SUFFIX, NULL);
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
	type.name = string_of(pprof, counted);
	type.unit = string_of(pprof, "count");
	PUT_ONE(pprof, value_types, &type);
	type.name = string_of(pprof, event->name);
	type.unit = string_of(pprof, event->unit ?: "count");
	PUT_ONE(pprof, value_types, &type);
	put_event_comment(pprof, event, scale);
	if (pprof->event_count++)
		return;
	Pprof__Profile piece = PPROF__PROFILE__INIT;
	piece.period_type = &type;
	piece.period = (int64_t)MIN(event->period, INT64_MAX);
	piece.default_type = type.name;
	put_message(pprof->out, &piece);
}

static void put_notices(struct pprof *pprof, const GPtrArray *notices)
{
	for (unsigned i = 0; notices && i < notices->len; i++) {
		struct span text = span_of(notices->pdata[i]);
		const char *kind = span_take(&text, NOTE) ? "note" : "warning";
		span_take(&text, WARNING);
		put_comment(pprof, g_strdup_printf(PPROF_NOTICE "\t%s\t%s", kind, text.at));
	}
}

static void put_head(struct pprof *pprof, const struct style *style)
{
	const Scope *scope = pprof->table->scope;
	const struct machine *machine = &scope->profile->machines[SIDE_MAIN];
	string_of(pprof, "");
	put_comment(pprof, g_strdup(PPROF_MARK));
	if (machine->name)
		put_comment(pprof, g_strdup_printf(PPROF_MACHINE "\t%s\t%s\t%s", machine->name,
						   machine->directory ?: "", machine->mhz ?: ""));
	if (scope->query->keys.grain == GRAIN_LINE)
		put_comment(pprof, g_strdup(PPROF_FILES "\t" PPROF_LINES));
	pprof->has_units = scope->query->keys.grain == GRAIN_SYMBOL && !(style->asked & LINES);
	if (pprof->has_units)
		put_comment(pprof, g_strdup(PPROF_FILES "\t" PPROF_UNITS));
	g_autofree uint32_t *slots = ids_new(scope->profile->events->len);
	for (uint32_t class = 0; class < scope->classes->count; ++class) {
		const struct class_side *side = scope_side(scope, class, SIDE_MAIN);
		if (slots[side->event_id] == NO_ID) {
			slots[side->event_id] = pprof->event_count;
			put_event(pprof, &side->event, whole_scale(scope, class));
		}
		pprof->slot_of[class] = slots[side->event_id];
	}
	Pprof__Extras extras = PPROF__EXTRAS__INIT;
	extras.duration =
		(int64_t)MAX(stretch_length(profile_times(scope->profile, SIDE_MAIN)), 1) - 1;
	put_message(pprof->out, &extras);
}

static uint64_t mapping_of(struct pprof *pprof, image_id id)
{
	if (id == NO_ID)
		return 0;
	if (!pprof->mapping_ids[id]) {
		const struct image *image = profile_image(pprof->table->scope->profile, id);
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
static uint64_t put_location(struct pprof *pprof, const struct symbol *symbol, uint64_t number,
			     uint64_t mapping)
{
	Pprof__Function function = PPROF__FUNCTION__INIT;
	function.id = ++pprof->location_count;
	function.name = string_of(pprof, symbol->shown);
	function.linkage_name = string_of(pprof, symbol->name ?: "");
	function.file = string_of(pprof, symbol->line.file ?: symbol->unit ?: "");
	function.first_line = (int64_t)symbol->line.number;
	function.copy = symbol->placed ? 0 : symbol->copy;
	PUT_ONE(pprof, functions, &function);
	Pprof__Line line = PPROF__LINE__INIT, *lines = &line;
	line.function = function.id;
	line.number = (int64_t)number;
	Pprof__Location location = PPROF__LOCATION__INIT;
	location.id = function.id;
	location.mapping = mapping;
	location.address = symbol->placed ? symbol->address : 0;
	location.n_lines = 1;
	location.lines = &lines;
	PUT_ONE(pprof, locations, &location);
	return location.id;
}

// Rows that differ only in their owners share a location.
static uint64_t location_of(struct pprof *pprof, row_id row)
{
	const Rows *rows = pprof->table->rows;
	if (row_at(rows, row)->location == NO_ID)
		return 0;
	struct row_key key = row_at(rows, row)->key;
	key.owner = key.application = NO_ID;
	uint64_t *id = interner_put(pprof->places, &key, sizeof key);
	if (!*id) {
		struct row_names names = row_names(rows, row);
		struct symbol symbol = names.symbol ? *names.symbol : (struct symbol){ 0 };
		symbol.unit = pprof->has_units ? symbol.unit : NULL;
		symbol.shown = names.shown ?: row_label(rows, row);
		symbol.name = names.shown || !names.line.file ? symbol.name : symbol.shown;
		// A line of an inlined function lies in another file than the function around it.
		if (names.line.file != symbol.line.file && names.line.file)
			symbol.line = (struct source_line){ names.line.file, 0 };
		*id = put_location(pprof, &symbol, names.line.number, mapping_of(pprof, key.image));
	}
	return *id;
}

// `row` is NO_ID for a stack without frames.
static struct known_row know_row(struct pprof *pprof, row_id row)
{
	if (row == NO_ID)
		return (struct known_row){ 0, NO_ID, NO_ID, true };
	if (!pprof->rows[row].is_known) {
		const struct row_key *key = &row_at(pprof->table->rows, row)->key;
		pprof->rows[row] = (struct known_row){ (uint32_t)location_of(pprof, row),
						       key->owner, key->application, true };
	}
	return pprof->rows[row];
}

static Pprof__Label *add_label(struct pprof *pprof, const char *key)
{
	Pprof__Label label = PPROF__LABEL__INIT;
	label.key = string_of(pprof, key);
	g_array_append_val(pprof->labels, label);
	return &g_array_index(pprof->labels, Pprof__Label, pprof->labels->len - 1);
}

static void add_text_label(struct pprof *pprof, const char *key, const char *text)
{
	Pprof__Label *label = add_label(pprof, key);
	label->text = string_of(pprof, text);
}

static void add_named_label(struct pprof *pprof, const struct label *named)
{
	bool is_reserved = !strcmp(named->name, PPROF_APPLICATION) ||
			   g_str_has_prefix(named->name, PPROF_NAMED);
	for (enum key key = 0; key < KEY_NAMED; key++)
		is_reserved |= !strcmp(named->name, label_keys[key].stored);
	g_autofree char *name = g_strconcat(is_reserved ? PPROF_NAMED : "", named->name, NULL);
	g_autoptr(GPtrArray) values = label_values(named);
	for (unsigned i = 0; i < values->len; i++) {
		Pprof__Label *label = add_label(pprof, name);
		label->text = named->unit ? 0 : string_of(pprof, values->pdata[i]);
		label->number = named->unit ? g_ascii_strtoll(values->pdata[i], NULL, 10) : 0;
		label->unit = string_of(pprof, named->unit ?: "");
	}
}

static void add_labels(struct pprof *pprof, const struct labels_key *of)
{
	const Rows *rows = pprof->table->rows;
	const struct class_side *side = scope_side(rows->scope, of->class, of->side);
	struct labels stored = labels_in(pprof->label_sets, of->set);
	struct owner owner = of->owner == NO_ID ? (struct owner){ .pid = ANY }
						: *owner_at(rows->owners, of->owner);
	if (of->application != NO_ID)
		add_text_label(pprof, PPROF_APPLICATION,
			       profile_image(rows->scope->profile, of->application)->path);
	const char *command = owner.name ?: label_command(stored);
	if (command)
		add_text_label(pprof, label_keys[KEY_COMMAND].stored, command);
	for (enum key key = KEY_PROCESS; key <= KEY_CPU; key++) {
		int32_t id = key == KEY_PROCESS ? owner.pid : label_id(owner.key.labels, key);
		id = id == ANY ? label_id(side->labels, key) : id;
		g_autofree char *text = id == ANY ? NULL : g_strdup_printf("%d", id);
		if (text)
			add_text_label(pprof, label_keys[key].stored, text);
	}
	for (size_t i = 0; i < owner.key.labels.count; i++) {
		const struct label *label = &owner.key.labels.each[i];
		if (label->key == KEY_TIME)
			add_text_label(pprof, label_keys[label->key].stored, label->text);
	}
	for (size_t i = 0; i < stored.count; i++) {
		if (stored.each[i].key == KEY_STATE)
			add_text_label(pprof, label_keys[KEY_STATE].stored, stored.each[i].text);
		if (stored.each[i].name)
			add_named_label(pprof, &stored.each[i]);
	}
}

// Returns a sample that has nothing but the labels.
static struct span pack_labels(struct pprof *pprof, uint32_t set, uint32_t class, enum side side)
{
	struct labels_key key = { pprof->leaf.owner, pprof->leaf.application, set, class, side };
	uint32_t known = pprof->packed_labels->count;
	struct slice *packed = interner_put(pprof->packed_labels, &key, sizeof key);
	if (pprof->packed_labels->count > known) {
		g_array_set_size(pprof->labels, 0);
		if (side == SIDE_BASELINE)
			add_text_label(pprof, PPROF_BASELINE, "true");
		add_labels(pprof, &key);
		Pprof__Sample sample = PPROF__SAMPLE__INIT;
		g_autofree Pprof__Label **labels = sample.labels =
			g_new(Pprof__Label *, pprof->labels->len);
		for_each_in(Pprof__Label, label, pprof->labels)
			labels[sample.n_labels++] = label;
		packed->start = (uint32_t)pprof->label_bytes->used;
		put_message(pprof->label_bytes, &sample);
		packed->end = (uint32_t)pprof->label_bytes->used;
	}
	return (struct span){ pprof->label_bytes->data + packed->start,
			      packed->end - packed->start };
}

// `sample` has its locations. As in pprof's own comparisons, a baseline's values are negated.
static void put_sample(struct pprof *pprof, Pprof__Sample sample, uint32_t set, uint32_t class,
		       enum side side, struct figure figure)
{
	if (!figure.samples && figure.weight == 0)
		return;
	sample.n_values = 2 * (size_t)pprof->event_count;
	sample.values = memset(pprof->values, 0, sample.n_values * sizeof *pprof->values);
	int64_t *pair = sample.values + 2 * (size_t)pprof->slot_of[class];
	double sign = side == SIDE_BASELINE ? -1 : 1;
	pair[0] = side == SIDE_BASELINE ? (int64_t)(0 - (uint64_t)figure.samples) : figure.samples;
	pair[1] = whole_number(sign * figure.weight * whole_scale(pprof->table->scope, class));
	struct span labels = pack_labels(pprof, set, class, side);
	Writer *bytes = pprof->sample_bytes;
	bytes->used = 0;
	put_message(bytes, &sample);
	put_bytes(bytes, labels.at, labels.size);
	Pprof__PackedSample whole = PPROF__PACKED_SAMPLE__INIT;
	whole.sample = (ProtobufCBinaryData){ bytes->used, (uint8_t *)bytes->data };
	put_message(pprof->out, &whole);
}

static int compare_by_labels(const void *left, const void *right, void *set_of)
{
	const struct leaving_stack *a = left, *b = right;
	return COMPARE(((const uint32_t *)set_of)[a->context],
		       ((const uint32_t *)set_of)[b->context]);
}

// Writes the current path's first `depth` locations, once for each set of labels among the stacks.
static void put_samples(struct pprof *pprof, uint32_t depth, struct leaving_stack *stacks,
			unsigned count)
{
	const Scope *scope = pprof->table->scope;
	Pprof__Sample sample = PPROF__SAMPLE__INIT;
	sample.locations = pprof->path_end - depth;
	while (sample.n_locations < depth && sample.locations[sample.n_locations])
		sample.n_locations++;
	if (count > 1)
		qsort_r(stacks, count, sizeof *stacks, compare_by_labels, pprof->set_of);
	for (unsigned next = 0; next < count;) {
		uint32_t set = pprof->set_of[stacks[next].context];
		subtotal_start(pprof->sums, scope->classes);
		for (; next < count && pprof->set_of[stacks[next].context] == set; next++)
			subtotal_add(pprof->sums, scope_series(scope, stacks[next].context),
				     stacks[next].amount);
		struct amounts sums = subtotal_amounts(pprof->sums);
		for (enum side side = 0; side < (scope_compares(scope) ? SIDES : 1); side++) {
			for (uint32_t class = 0; class < scope->classes->count; ++class)
				put_sample(pprof, sample, set, class, side,
					   figure_of(scope_side(scope, class, side), sums, sums));
		}
	}
}

static void visit(void *data, const struct tree_node *node)
{
	struct pprof *pprof = data;
	uint64_t *innermost = pprof->path_end - node->depth;
	struct leaving_stack *stacks = (struct leaving_stack *)node->leaving->data;
	pprof->leaf = know_row(pprof, node->row);
	if (node->depth)
		*innermost = pprof->leaf.location;
	if (node->ending_count)
		put_samples(pprof, node->depth, stacks, node->ending_count);
	if (node->leaving->len == node->ending_count)
		return;
	if (!pprof->pruned_id)
		pprof->pruned_id = put_location(
			pprof, &(struct symbol){ .name = PRUNED_FRAME, .shown = PRUNED_FRAME }, 0,
			0);
	innermost[-1] = pprof->pruned_id;
	put_samples(pprof, node->depth + 1, stacks + node->ending_count,
		    node->leaving->len - node->ending_count);
}

static void write_pprof(Writer *out, const View *view, const struct style *style)
{
	enum { DEEPEST = MAX_STACK_DEPTH + KEYS + 1 }; // with roots, and a frame for what is pruned
	const Table *table = view->table;
	uint32_t classes = view->scope->classes->count;
	g_autoptr(Writer) whole = writer_new(-1);
	g_autoptr(Writer) label_bytes = writer_new(-1);
	g_autoptr(Writer) sample_bytes = writer_new(-1);
	g_autoptr(Interner) strings = interner_new(0);
	g_autoptr(Interner) places = interner_new(sizeof(uint64_t));
	g_autoptr(Interner) packed_labels = interner_new(sizeof(struct slice));
	g_autofree uint64_t *path = g_new(uint64_t, DEEPEST);
	g_autoptr(GArray) labels = array_of(Pprof__Label);
	g_autofree uint32_t *slot_of = ids_new(classes);
	g_autofree uint64_t *mapping_ids =
		g_new0(uint64_t, view->scope->profile->images->count + 1);
	g_autofree struct known_row *rows = g_new0(struct known_row, rows_count(table->rows) + 1);
	g_autofree int64_t *values = g_new(int64_t, 2 * (size_t)classes);
	const Profile *profile = view->scope->profile;
	g_autoptr(Interner) label_sets = interner_new(0);
	g_autofree uint32_t *set_of = ids_new(profile->contexts->count);
	for (context_id id = 0; id < profile->contexts->count; id++)
		set_of[id] = labels_add(label_sets, profile_context(profile, id)->labels,
					STORED_KEYS | BY_STATE, NULL);
	g_auto(Subtotal) sums = { 0 };
	struct pprof pprof = { .label_sets = label_sets,
			       .set_of = set_of,
			       .sums = &sums,
			       .out = whole,
			       .table = table,
			       .strings = strings,
			       .slot_of = slot_of,
			       .mapping_ids = mapping_ids,
			       .rows = rows,
			       .places = places,
			       .path_end = path + DEEPEST,
			       .packed_labels = packed_labels,
			       .label_bytes = label_bytes,
			       .sample_bytes = sample_bytes,
			       .labels = labels,
			       .values = values };
	put_head(&pprof, style);
	put_notices(&pprof, style->notices);
	// pprof takes the first mapping for the program itself.
	if (rows_count(table->rows)) {
		const struct row_key *first =
			&row_at(table->rows, g_array_index(table->ordering->all, row_id, 0))->key;
		mapping_of(&pprof, first->application != NO_ID ? first->application : first->image);
	}
	paths_walk_all(view->paths, view->scope->query->threshold, SIBLINGS_BY_NAME, visit, &pprof);
	// Not every reader of pprof files goes on to a second member, so it is compressed whole.
	g_autoptr(GBytes) packed =
		deflate_whole((struct span){ whole->data, whole->used }, AS_GZIP, 1);
	put_large(out, span_of_bytes(packed).at, span_of_bytes(packed).size);
}

const struct format pprof_format = {
	.name = "pprof",
	.file_names = "*.pprof *.pb *.pb.gz",
	.lacks = OF_TABLES | DETAILS | SORTED | REVERSED | CALL_SITES | GLOBAL_SHARES,
	.parts = PART_STACKS | PART_LABELS,
	.binary = true,
	.write = write_pprof,
};
