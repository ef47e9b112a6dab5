// Which images are the same: by their names, or else by the functions in them.
#include "matching.h"

#include "base/notices.h"
#include "model/names.h"

// The caller frees it.
static char *comparable_name(const char *path, enum strictness strictness)
{
	if (strictness == ANY_BUILD)
		return image_name_of_any_build(path);
	return strictness == ANY_RUN ? image_name_of_any_run(path) : g_strdup(path);
}

GPatternSpec *cut_name_pattern(const char *cut, const char *behind)
{
	g_autoptr(GString) glob = g_string_append(g_string_new(cut), behind);
	g_string_replace(glob, "*", "?", 0);
	g_string_replace(glob, ELLIPSIS, "*", 0);
	return g_pattern_spec_new(glob->str);
}

void join_leaders(uint32_t *leaders, uint32_t count, uint32_t a, uint32_t b)
{
	uint32_t from = leaders[a], to = leaders[b];
	for (uint32_t i = 0; from != to && i < count; i++)
		leaders[i] = leaders[i] == from ? to : leaders[i];
}

static void meet_cut_images(const struct matching *matching)
{
	const Profile *profile = matching->profile;
	for (image_id cut = 0; cut < profile->images->count; cut++) {
		const char *name = base_name(profile_image(profile, cut)->path);
		if (!strstr(name, ELLIPSIS))
			continue;
		g_autoptr(GPatternSpec) pattern = cut_name_pattern(name, "");
		for (image_id id = 0; id < profile->images->count; id++) {
			const char *whole = profile_image(profile, id)->name;
			if (!strstr(whole, ELLIPSIS) && g_pattern_match_string(pattern, whole))
				join_leaders(matching->image_of, profile->images->count, cut, id);
		}
	}
}

void match_images(const struct matching *matching, bool last_stands)
{
	const Profile *profile = matching->profile;
	enum strictness strictness = matching->strictness;
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	// The names that some input gives without a directory.
	g_autoptr(Interner) bare = interner_new(0);
	for (image_id id = 0; id < profile->images->count; id++) {
		char *name = comparable_name(profile_image(profile, id)->path, strictness);
		g_ptr_array_add(names, name);
		if (strictness == ANY_RUN && !strchr(name, '/'))
			interner_add(bare, name, strlen(name));
	}
	g_autoptr(Interner) keys = interner_new(0);
	g_autofree image_id *leaders = ids_new(profile->images->count); // by key
	for (uint32_t i = 0; i < profile->images->count; i++) {
		image_id id = last_stands ? profile->images->count - 1 - i : i;
		const char *name = names->pdata[id];
		if (interner_find(bare, base_name(name), strlen(base_name(name))) != NO_ID)
			name = base_name(name);
		image_id *leader = &leaders[interner_add(keys, name, strlen(name))];
		if (*leader == NO_ID)
			*leader = id;
		matching->image_of[id] = *leader;
	}
	if (strictness == ANY_BUILD && profile->pasted)
		meet_cut_images(matching);
}

// What is known of an image that stands for others.
struct candidate {
	uint8_t sides, application_sides;
	uint32_t functions; // with names
	uint32_t shared;    // how many of those names `partner` has too
	image_id partner;   // on the other side; NO_ID if none shares a name
	bool tied;          // another shares as many
};

// The images that have a function of some name, on each side.
struct namesakes {
	bool found[SIDES], several;
	image_id images[SIDES];
};

struct image_pair {
	image_id images[SIDES];
};

static bool is_lone(const struct candidate *candidate)
{
	return candidate->sides == ON_MAIN || candidate->sides == ON_BASELINE;
}

static Interner *find_namesakes(const struct matching *matching, struct candidate *candidates)
{
	Interner *by_name = interner_new(sizeof(struct namesakes));
	for (symbol_id id = 0; id < matching->profile->symbols->count; id++) {
		const struct symbol *symbol = profile_symbol(matching->profile, id);
		image_id image = matching->image_of[symbol->image];
		if (!symbol->name || is_made_up_name(symbol->name) || !is_lone(&candidates[image]))
			continue;
		enum side side = candidates[image].sides == ON_MAIN ? SIDE_MAIN : SIDE_BASELINE;
		struct span name = without_parameters(symbol_name_of_any_build(symbol->shown));
		struct namesakes *namesakes = interner_put(by_name, name.at, name.size);
		bool is_new = !namesakes->found[side] || namesakes->images[side] != image;
		namesakes->several |= is_new && namesakes->found[side];
		namesakes->found[side] = true;
		namesakes->images[side] = image;
		candidates[image].functions += is_new;
	}
	return by_name;
}

// Finds for each image the one on the other side with which it shares the most names.
static void find_partners(const struct matching *matching, struct candidate *candidates)
{
	g_autoptr(Interner) by_name = find_namesakes(matching, candidates);
	g_autoptr(Interner) pairs = interner_new(sizeof(uint32_t));
	for (uint32_t id = 0; id < by_name->count; id++) {
		const struct namesakes *namesakes = interner_value(by_name, id);
		if (namesakes->found[SIDE_MAIN] && namesakes->found[SIDE_BASELINE] &&
		    !namesakes->several)
			++*(uint32_t *)interner_put(pairs, namesakes->images,
						    sizeof(struct image_pair));
	}
	for (uint32_t id = 0; id < pairs->count; id++) {
		const struct image_pair *pair = interner_key(pairs, id);
		uint32_t shared = *(const uint32_t *)interner_value(pairs, id);
		for (enum side side = 0; side < SIDES; side++) {
			struct candidate *candidate = &candidates[pair->images[side]];
			if (shared < candidate->shared)
				continue;
			candidate->tied = shared == candidate->shared;
			candidate->shared = shared;
			candidate->partner = pair->images[!side];
		}
	}
}

// The one application of a side that the other side lacks, if it has no function names to go by.
static image_id nameless_program(const struct matching *matching,
				 const struct candidate *candidates, uint8_t side)
{
	image_id found = NO_ID;
	for (image_id id = 0; id < matching->profile->images->count; id++) {
		if (candidates[id].sides != side || candidates[id].application_sides != side)
			continue;
		if (found != NO_ID || candidates[id].functions)
			return NO_ID;
		found = id;
	}
	return found;
}

static bool are_one_image(const struct candidate *candidates, image_id new, image_id old)
{
	const struct candidate *a = &candidates[new], *b = &candidates[old];
	return b->partner == new && !a->tied && !b->tied &&
	       2 * a->shared >= MIN(a->functions, b->functions);
}

void match_renamed_images(const struct matching *matching, GPtrArray *notices)
{
	const Profile *profile = matching->profile;
	uint32_t count = profile->images->count;
	g_autofree struct candidate *candidates = g_new0(struct candidate, count + 1);
	for (image_id id = 0; id < count; id++) {
		struct candidate *candidate = &candidates[matching->image_of[id]];
		enum image_kind kind = image_kind_of(span_of(profile_image(profile, id)->path));
		candidates[id].partner = NO_ID;
		if (kind == IS_PROGRAM || kind == IS_LIBRARY || kind == IS_MODULE)
			candidate->sides |= matching->usage->images[id];
		candidate->application_sides |= matching->usage->applications[id];
	}
	find_partners(matching, candidates);
	image_id new_program = nameless_program(matching, candidates, ON_MAIN);
	image_id old_program = nameless_program(matching, candidates, ON_BASELINE);
	g_autofree image_id *renamed_to = ids_new(count);
	for (image_id new = 0; new < count; new ++) {
		image_id old = new == new_program ? old_program : candidates[new].partner;
		if (candidates[new].sides != ON_MAIN || old == NO_ID ||
		    (new != new_program && !are_one_image(candidates, new, old)))
			continue;
		renamed_to[old] = new;
		add_notice(notices, NOTE "the baseline's %s is compared with %s",
			   profile_image(profile, old)->name, profile_image(profile, new)->name);
	}
	for (image_id id = 0; id < count; id++) {
		if (renamed_to[matching->image_of[id]] != NO_ID)
			matching->image_of[id] = renamed_to[matching->image_of[id]];
	}
}
