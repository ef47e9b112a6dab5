// Which images and symbols of different inputs are the same. Each gets a key, and the best of
// those with one key stands for them all.
#include "parts.h"

enum strictness {
	AS_IS,     // one input
	BY_PATH,   // opreport's comparison of two sessions
	ANY_RUN,   // inputs that add up
	ANY_BUILD, // any other comparison
};

static enum strictness strictness_of(const Table *table)
{
	const Profile *profile = table->profile;
	if (table->query->comparison == COMPARE_NONE)
		return profile->inputs[SIDE_MAIN] > 1 ? ANY_RUN
		       : table->query->inlines        ? BY_PATH
						      : AS_IS;
	bool all_sessions =
		profile->sessions == profile->inputs[SIDE_MAIN] + profile->inputs[SIDE_BASELINE];
	return table->query->comparison == COMPARE_BRACES && all_sessions ? BY_PATH : ANY_BUILD;
}

static void match_images(Table *table, enum strictness strictness)
{
	const Profile *profile = table->profile;
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(Interner) bare =
		interner_new(0); // names that some input gives without a directory
	for (image_id id = 0; id < profile->images->count; id++) {
		const char *path = profile_image(profile, id)->path;
		char *name = strictness == ANY_BUILD ? image_name_of_any_build(path)
			     : strictness == ANY_RUN ? image_name_of_any_run(path)
						     : g_strdup(path);
		g_ptr_array_add(names, name);
		if (strictness == ANY_RUN && !strchr(name, '/'))
			interner_add(bare, name, strlen(name));
	}
	g_autoptr(Interner) keys = interner_new(sizeof(image_id));
	// opreport shows where the old profile's file was found, and that was read last.
	bool last_first = strictness == BY_PATH && table->query->comparison == COMPARE_BRACES;
	for (uint32_t i = 0; i < profile->images->count; i++) {
		image_id id = last_first ? profile->images->count - 1 - i : i;
		const char *key = names->pdata[id];
		if (interner_find(bare, base_name(key), strlen(base_name(key))) != NO_ID)
			key = base_name(key);
		image_id *first = interner_put(keys, key, strlen(key)); // its id + 1
		*first = *first ?: id + 1;
		table->image_of[id] = *first - 1;
	}
}

struct member {
	uint32_t name;
	image_id image; // the one that stands for its own; NO_ID if its name alone must do
	const struct symbol *symbol;
	symbol_id id;
};

// Unnamed rows of one image are equal, also to a frame of folded stacks that spells out its path.
static uint32_t name_key(const Table *table, Interner *names, const struct symbol *symbol,
			 enum strictness strictness, bool imageless)
{
	const char *path =
		!symbol->name || !*symbol->name
			? profile_image(table->profile, table->image_of[symbol->image])->path
		: imageless && *symbol->name == '/' ? symbol->name
						    : NULL;
	g_autofree char *lasting =
		path && strictness == ANY_BUILD ? image_name_of_any_build(path) : NULL;
	g_autofree char *unnamed = path ? g_strconcat("\n", lasting ?: path, NULL) : NULL;
	struct span key = unnamed                   ? span_of(unnamed)
			  : strictness == ANY_BUILD ? symbol_name_of_any_build(symbol->shown)
						    : span_of(symbol->shown);
	return interner_add(names, key.at, key.size);
}

// perf script leaves a C++ function's parameters out, and so must the other side then.
static void drop_parameters(const Interner *names, GArray *members)
{
	g_autofree bool *bare = g_new0(bool, names->count + 1);
	for_each_in(const struct member, member, members)
		bare[member->name] |= !member->symbol->placed;
	for_each_in(struct member, member, members) {
		struct span name = { interner_key(names, member->name),
				     interner_key_size(names, member->name) };
		name = without_parameters(name);
		uint32_t shorter = interner_find(names, name.at, name.size);
		if (shorter != NO_ID && bare[shorter])
			member->name = shorter;
	}
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;
	return COMPARE(a->name, b->name) ?: COMPARE(a->image, b->image)
		?: COMPARE(a->symbol->image, b->symbol->image)
		?: COMPARE(a->symbol->address, b->symbol->address) ?: COMPARE(a->id, b->id);
}

// The new profile's spelling, with an image, and without a compiler's suffix if there is one.
static bool stands_better(const Profile *profile, const struct member *a, const struct member *b)
{
	return (COMPARE(a->image == NO_ID, b->image == NO_ID)
			?: COMPARE(a->id >= profile->main_symbols, b->id >= profile->main_symbols)
			?: COMPARE(strlen(a->symbol->shown), strlen(b->symbol->shown))
			?: COMPARE(a->id, b->id)) < 0;
}

static void unite_all(Table *table, const struct member *first, const struct member *end)
{
	const struct member *best = first;
	for (const struct member *at = first; at < end; at++)
		best = stands_better(table->profile, at, best) ? at : best;
	for (const struct member *at = first; at < end; at++)
		table->symbol_of[at->id] = best->id;
}

// Static functions of one name stay apart: the Nth of one build is the Nth of another.
static void unite_in_order(Table *table, const struct member *first, const struct member *end)
{
	g_autoptr(GArray) leaders = array_of(symbol_id);
	unsigned ordinal = 0;
	for (const struct member *at = first; at < end; at++) {
		ordinal = at > first && at->symbol->image == at[-1].symbol->image ? ordinal + 1 : 0;
		if (ordinal == leaders->len)
			g_array_append_val(leaders, at->id);
		table->symbol_of[at->id] = g_array_index(leaders, symbol_id, ordinal);
	}
}

// All these have one name. Those without an image come last.
static void unite_namesakes(Table *table, enum strictness strictness, const struct member *first,
			    const struct member *end)
{
	const struct member *imageless = end;
	while (imageless > first && imageless[-1].image == NO_ID)
		imageless--;
	bool one_image = imageless == first || first->image == imageless[-1].image;
	if (imageless < end && (one_image || strictness == ANY_BUILD))
		return unite_all(table, first, end);
	for (const struct member *next; first < end; first = next) {
		bool placed = strictness != ANY_BUILD;
		for (next = first; next < end && next->image == first->image; next++)
			placed &= next->symbol->placed;
		(placed ? unite_in_order : unite_all)(table, first, next);
	}
}

static void match_symbols(Table *table, enum strictness strictness)
{
	const Profile *profile = table->profile;
	g_autoptr(Interner) names = interner_new(0);
	g_autoptr(GArray) members = array_of(struct member);
	for (symbol_id id = 0; id < profile->symbols->count; id++) {
		const struct symbol *symbol = profile_symbol(profile, id);
		bool imageless =
			symbol->name &&
			!strcmp(profile_image(profile, symbol->image)->path, UNKNOWN_IMAGE);
		struct member member = { name_key(table, names, symbol, strictness, imageless),
					 imageless ? NO_ID : table->image_of[symbol->image], symbol,
					 id };
		g_array_append_val(members, member);
	}
	if (strictness == ANY_BUILD)
		drop_parameters(names, members);
	g_array_sort(members, compare_members);
	const struct member *all = (const struct member *)members->data;
	for (size_t first = 0, next = 0; first < members->len; first = next) {
		while (next < members->len && all[next].name == all[first].name)
			next++;
		unite_namesakes(table, strictness, all + first, all + next);
	}
}

void table_find_identities(Table *table)
{
	const Profile *profile = table->profile;
	enum strictness strictness = strictness_of(table);
	table->image_of = ids_new(profile->images->count);
	table->symbol_of = ids_new(profile->symbols->count);
	table->disregards_applications = strictness == ANY_BUILD;
	if (strictness != AS_IS) {
		match_images(table, strictness);
		return match_symbols(table, strictness);
	}
	for (image_id id = 0; id < profile->images->count; id++)
		table->image_of[id] = id;
	for (symbol_id id = 0; id < profile->symbols->count; id++)
		table->symbol_of[id] = id;
}
