#include "analysis/rows.h"

#include "scan.h"

// What the records say of a location fits one byte: the bits of a row's `sampled`, those of its
// `known`, and whether any record names it at all.
enum { SAMPLED_BITS = (1 << SIDES) - 1, KNOWN_SHIFT = SIDES, IS_USED = 1 << 2 * SIDES };

// How large `usual_row` may be, if each owner is to have a part of it.
enum { FEW_PLACES = 1 << 20, PLACES_PER_RECORD = 8 };

static struct row_key blank_key(owner_id owner)
{
	return (struct row_key){ owner, NO_ID, NO_ID, NO_ID, 0, 0 };
}

// The key of samples without frames.
static struct row_key key_without_code(const Rows *rows, owner_id owner)
{
	if (rows->keys.owner != BY_APPLICATION)
		return blank_key(owner);
	struct row_key key = blank_key(NO_ID);
	key.application = owner_at(rows->owners, owner)->key.application;
	return key;
}

static void set_place(const Rows *rows, struct row_key *key, location_id id)
{
	const Profile *profile = rows->scope->profile;
	if (rows->keys.grain == GRAIN_ADDRESS) {
		key->place = location_symbol(profile, id)->location == id
				     ? ANYWHERE
				     : profile_location(profile, id)->address;
		return;
	}
	// Samples without a line stay in the row of their function. Those without a file stay in
	// the row of their image.
	struct source_line line = identity_of_line(rows->scope->identities, profile, id);
	if (rows->keys.grain == GRAIN_FILE && line.file)
		key->image = NO_ID;
	if (rows->keys.grain == GRAIN_LINE && !line.number)
		return;
	key->file = (uintptr_t)line.file;
	key->place = rows->keys.grain == GRAIN_LINE && line.file ? line.number : 0;
}

static struct row_key key_of(const Rows *rows, owner_id owner, location_id location)
{
	const Scope *scope = rows->scope;
	enum grain grain = rows->keys.grain;
	symbol_id own = profile_location(scope->profile, location)->symbol;
	symbol_id symbol = scope->identities->symbol_of[own];
	image_id image = profile_symbol(scope->profile, symbol == NO_ID ? own : symbol)->image;
	struct row_key key = blank_key(owner);
	key.image = scope->identities->image_of[image];
	key.application = owner_at(rows->owners, owner)->key.application;
	if (rows->keys.owner == BY_APPLICATION) {
		key.owner = NO_ID;
		// In a summary, an image whose application is unknown counts as its own.
		if (scope->query->merge_libraries ||
		    (key.application == NO_ID && !grain_has_symbols(grain)))
			key.application = key.image;
	}
	if (grain == GRAIN_NONE)
		key.image = NO_ID;
	if (grain_has_symbols(grain))
		key.symbol = symbol;
	if (grain == GRAIN_LINE || grain == GRAIN_ADDRESS || grain == GRAIN_FILE)
		set_place(rows, &key, location);
	return key;
}

// Samples without frames have a row only where rows are not of code. What a cut report does not
// list has no owner either, and may belong to any row.
static bool has_frameless_row(const Rows *rows, owner_id owner)
{
	if (rows->keys.grain != GRAIN_NONE)
		return false;
	const struct owner_identity *key = &owner_at(rows->owners, owner)->key;
	if (rows->keys.owner == BY_APPLICATION)
		return key->application != NO_ID && !rows->scope->query->merge_libraries;
	return !rows->scope->profile->pasted || !rows->keys.owner || key->labels.count;
}

row_id rows_find(const Rows *rows, owner_id owner, location_id location)
{
	if (location == NO_ID && !has_frameless_row(rows, owner))
		return NO_ID;
	struct row_key key =
		location == NO_ID ? key_without_code(rows, owner) : key_of(rows, owner, location);
	return catalog_find(rows->all, &key);
}

row_id rows_find_around(const Rows *rows, const Rows *finer, row_id part)
{
	const struct row *row = row_at(finer, part);
	return rows_find(rows, row->owner, row->location);
}

static bool is_excluded(const Rows *rows, const struct row *row)
{
	const bool *excluded = rows->scope->selection->excluded;
	if (!excluded || !grain_has_symbols(rows->keys.grain) || row->location == NO_ID)
		return false;
	if (row->key.symbol != NO_ID)
		return excluded[row->key.symbol];
	return excluded[profile_location(rows->scope->profile, row->location)->symbol];
}

static void note_use(Rows *rows, row_id id, location_id location, uint8_t use)
{
	struct row *row = catalog_at(rows->all, id);
	if (!is_unlisted_frame(rows->scope->profile, location)) {
		row->sampled |= use & SAMPLED_BITS;
		row->known |= (use & ~IS_USED) >> KNOWN_SHIFT;
	}
}

static row_id add_row(Rows *rows, struct row_key key, location_id location, owner_id owner,
		      uint8_t use)
{
	row_id next = rows_count(rows), id = catalog_add(rows->all, &key);
	struct row *row = catalog_at(rows->all, id);
	if (id == next || location < row->location) {
		row->location = location;
		row->owner = owner;
		row->excluded = is_excluded(rows, row);
	}
	note_use(rows, id, location, use);
	return id;
}

// The use of a record's leaf. Its other frames are not sampled.
static uint8_t use_in(const Profile *profile, const struct record *record)
{
	uint8_t side = 1 << context_side(profile, record->head.context);
	// What a report states of one function, such as its children, gives that a block.
	bool is_stated = record->head.kind == RECORD_STATEMENT && record->depth == 1;
	return IS_USED | (record->head.kind == RECORD_STACK ? side : 0) |
	       (holds_calls(record) || is_stated ? side << KNOWN_SHIFT : 0);
}

struct search {
	Rows *rows;
	size_t places;
	unsigned slices;
	uint8_t *uses; // by slice, and then by place
};

static void find_uses_in_slice(void *data, size_t slice, unsigned worker)
{
	(void)worker;
	const struct search *search = data;
	Rows *rows = search->rows;
	const Profile *profile = rows->scope->profile;
	uint8_t *uses = search->uses + slice * search->places;
	owner_id *usual_owner = rows->usual_owner;
	struct scan scan = scan_slice(rows->scope, slice, search->slices);
	scan.last += slice + 1 == search->slices ? statement_count(profile) : 0;
	while (scan_next(&scan)) {
		const struct record record = scan.record;
		owner_id owner = rows_owner_of(rows, record.head.context);
		uint8_t use = use_in(profile, &record);
		uint8_t *own_uses = uses + owner * rows->stride;
		for (uint32_t i = 0; !usual_owner && i < record.depth; i++, use &= ~SAMPLED_BITS)
			own_uses[record.frames[i]] |= use;
		for (uint32_t i = 0; usual_owner && i < record.depth; i++, use &= ~SAMPLED_BITS) {
			location_id location = record.frames[i];
			if (!uses[location])
				usual_owner[location] = owner;
			if (G_LIKELY(usual_owner[location] == owner))
				uses[location] |= use;
			else
				add_row(rows, key_of(rows, owner, location), location, owner, use);
		}
	}
}

// Returns each location's use by its usual owner, the first that it is seen with. Only noting that
// keeps this pass within the processor's cache, and lets most rows be made in the order of their
// symbols. The rows of all other owners are added here, which takes a single thread.
static uint8_t *find_uses(Rows *rows, size_t places)
{
	// Each slice has uses of its own, which must be few beside its frames.
	size_t records = rows->usual_owner ? 0 : scope_records(rows->scope)->count;
	unsigned slices = slices_for(scope_record_slices(rows->scope), records, places / 2 + 1);
	uint8_t *uses = g_malloc0(slices * places + 1);
	parallel_for(slices, slices, find_uses_in_slice,
		     &(struct search){ rows, places, slices, uses });
	for (size_t other = places; other < slices * places; other += places) {
		for (size_t place = 0; place < places; place++)
			uses[place] |= uses[other + place];
	}
	return uses;
}

static void add_usual_rows(Rows *rows, const uint8_t *uses, size_t places)
{
	size_t used = 0, locations = rows->stride ?: places;
	for (size_t place = 0; place < places; place++)
		used += uses[place] != 0;
	if (grain_has_symbols(rows->keys.grain))
		catalog_expect(rows->all, used);
	for (size_t first = 0; first < places; first += locations) {
		for (location_id id = 0; id < locations; id++) {
			owner_id owner = rows->usual_owner ? rows->usual_owner[id]
							   : (owner_id)(first / locations);
			if (uses[first + id])
				rows->usual_row[first + id] = add_row(rows, key_of(rows, owner, id),
								      id, owner, uses[first + id]);
		}
	}
}

static void add_rows_of_code(Rows *rows)
{
	const Scope *scope = rows->scope;
	uint32_t locations = scope->profile->locations->count, owners = rows->owners->all->count;
	size_t places = (size_t)owners * locations;
	bool is_square =
		rows->keys.owner & BY_ALL_LABELS && owners > 1 &&
		places <= MAX(FEW_PLACES, PLACES_PER_RECORD * (size_t)scope_records(scope)->count);
	places = is_square ? places : locations;
	rows->usual_row = ids_new(places);
	rows->usual_owner = owners == 1 || is_square ? NULL : ids_new(locations);
	rows->stride = is_square ? locations : 0;
	rows->location_mask = NO_ID;
	g_autofree uint8_t *uses = find_uses(rows, places);
	add_usual_rows(rows, uses, places);
}

// Where rows are not of code, samples without frames have rows too. If nothing but the owner
// counts, the two ends of a stack tell all that its frames could.
static void add_rows_of_owners(Rows *rows, bool of_frames)
{
	const Profile *profile = rows->scope->profile;
	for (struct scan scan = scan_with_statements(rows->scope); scan_next(&scan);) {
		const struct record *record = &scan.record;
		owner_id owner = rows_owner_of(rows, record->head.context);
		uint8_t use = use_in(profile, record);
		if (!record->depth && has_frameless_row(rows, owner))
			add_row(rows, key_without_code(rows, owner), NO_ID, owner, use);
		if (!record->depth || !of_frames)
			continue;
		row_id *row = &rows->usual_row[owner];
		if (*row == NO_ID)
			*row = add_row(rows, blank_key(owner), record->frames[0], owner, 0);
		note_use(rows, *row, record->frames[0], use);
		note_use(rows, *row, record->frames[record->depth - 1], use & ~SAMPLED_BITS);
	}
}

static void add_roots(Rows *rows)
{
	uint32_t count = rows->owners->all->count;
	rows->roots = g_new0(struct roots, count + 1);
	for (owner_id owner = 0; owner < count; owner++) {
		struct roots *roots = &rows->roots[owner];
		for (enum key key = 0; key < KEYS; key++) {
			owner_id part = owners_narrow(rows->owners, owner, key);
			if (part != NO_ID)
				roots->rows[roots->count++] =
					add_row(rows, blank_key(part), NO_ID, 0, 0);
		}
	}
}

static void add_empty_slices(Rows *rows)
{
	const Scope *scope = rows->scope;
	struct stretch times = profile_times(scope->profile, SIDES);
	uint8_t sides = scope_compares(scope) ? SAMPLED_BITS : 1 << SIDE_MAIN;
	for (uint64_t i = 0; i < count_slices(times, scope->slice); i++) {
		owner_id owner =
			owners_add_slice(rows->owners, scope, times.start + i * scope->slice);
		add_row(rows, blank_key(owner), NO_ID, owner, sides | sides << KNOWN_SHIFT);
	}
}

// NULL where the symbol's name will do.
static char *make_label(const Rows *rows, row_id row)
{
	if (rows->keys.grain == GRAIN_SYMBOL && row_at(rows, row)->key.symbol != NO_ID)
		return NULL;
	struct row_names names = row_names(rows, row);
	const char *file = names.line.file;
	bool whole = rows->scope->query->long_filenames;
	if (names.shown && rows->keys.grain == GRAIN_LINE && file)
		return g_strdup_printf("%s (%s:%" PRIu64 ")", names.shown,
				       whole ? file : base_name(file), names.line.number);
	if (names.shown)
		return NULL;
	// A file's base name is too often that of another.
	if (file)
		return g_strdup(file);
	const struct image *image = names.image ?: names.application;
	return image ? g_strdup(whole ? image->long_name : image->name) : owner_label(names.owner);
}

Rows *rows_new(const Scope *scope, struct row_keys keys, GError **error)
{
	Owners *owners = owners_new(scope, keys.owner, error);
	if (!owners)
		return NULL;
	Rows *rows = g_new(Rows, 1);
	*rows = (Rows){ scope, keys, owners, .all = catalog_of(struct row) };
	bool by_owner_alone = keys.grain == GRAIN_NONE && !(keys.owner & BY_APPLICATION);
	if (by_owner_alone) {
		rows->usual_row = ids_new(owners->all->count);
		rows->stride = 1;
	}
	if (keys.grain == GRAIN_NONE)
		add_rows_of_owners(rows, by_owner_alone);
	if (!by_owner_alone)
		add_rows_of_code(rows);
	if (keys.owner & ~BY_APPLICATION && keys.grain != GRAIN_NONE)
		add_roots(rows);
	if (keys.owner == BY_TIME && query_lists_slices(scope->query))
		add_empty_slices(rows);
	if (rows->roots || (keys.grain != GRAIN_SYMBOL && keys.grain != GRAIN_ADDRESS)) {
		rows->labels = g_ptr_array_new_full(rows_count(rows), g_free);
		for (row_id row = 0; row < rows_count(rows); row++)
			g_ptr_array_add(rows->labels, make_label(rows, row));
	}
	return rows;
}

void rows_free(Rows *rows)
{
	g_clear_pointer(&rows->labels, g_ptr_array_unref);
	owners_free(rows->owners);
	catalog_free(rows->all);
	g_free(rows->usual_row);
	g_free(rows->usual_owner);
	g_free(rows->roots);
	g_free(rows);
}

struct row_names row_names(const Rows *rows, row_id id)
{
	const Scope *scope = rows->scope;
	const Profile *profile = scope->profile;
	const struct row *row = row_at(rows, id);
	const struct row_key *key = &row->key;
	struct row_names names = {
		.image = key->image == NO_ID ? NULL : profile_image(profile, key->image),
		.owner = key->owner == NO_ID ? NULL : owner_at(rows->owners, key->owner),
	};
	names.application =
		key->application == NO_ID ? names.image : profile_image(profile, key->application);
	if (key->symbol != NO_ID) {
		const struct symbol *symbol = names.symbol = profile_symbol(profile, key->symbol);
		const char *brief =
			scope->short_names ? scope->short_names->pdata[key->symbol] : NULL;
		names.shown = brief ?: symbol->shown;
		names.name = symbol->name && *symbol->name ? names.shown : symbol->name;
		names.address = symbol->address;
		names.line = symbol->line;
	} else if (names.image && grain_has_symbols(rows->keys.grain)) {
		names.shown = names.image->path;
	}
	if (rows->keys.grain == GRAIN_ADDRESS && row->location != NO_ID) {
		const struct location *location = profile_location(profile, row->location);
		names.address = location->address;
		names.line = (struct source_line){ location->file, location->line };
	} else if (rows->keys.grain != GRAIN_SYMBOL) {
		// NOLINTNEXTLINE(performance-no-int-to-ptr): it was a pointer before.
		names.line = (struct source_line){ (const char *)(uintptr_t)key->file, key->place };
	}
	return names;
}

const char *row_label(const Rows *rows, row_id row)
{
	return (rows->labels ? rows->labels->pdata[row] : NULL) ?: row_names(rows, row).shown;
}
