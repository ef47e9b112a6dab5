// Which symbols are the same. Each gets a key for its name, and among those of one key and one
// image the best stands for the others.
#include "matching.h"

#include "model/names.h"

struct member {
	uint32_t name;
	image_id image; // the one that stands for its own; NO_ID if its name alone must do
	const struct symbol *symbol;
	symbol_id id;
	const char *unit;  // the source file that tells it from its namesakes, or ""
	const char *build; // its image's build-id, or ""
	// Its samples count for its image as a whole. That is so if it has no name and there are
	// several builds, or if the other side of a comparison has no names in that image.
	bool joins_image;
	bool declared; // `copy` names its declaration, and its image has only one build
};

// By image: whether the images that it stands for may be of different builds.
static bool *find_rebuilt_images(const struct matching *matching)
{
	const Profile *profile = matching->profile;
	bool *rebuilt = g_new0(bool, profile->images->count + 1);
	for (image_id id = 0; profile->runs->len > 1 && id < profile->images->count; id++) {
		const struct image *image = profile_image(profile, id);
		const struct image *leader = profile_image(profile, matching->image_of[id]);
		bool same = *image->build_id ? image->build_id == leader->build_id
					     : image->binary && image->binary == leader->binary;
		rebuilt[matching->image_of[id]] |= !same;
	}
	return rebuilt;
}

// Unnamed rows of one image are equal, also to a frame of folded stacks that spells out its path.
static uint32_t name_key(const struct matching *matching, Interner *names,
			 const struct member *member)
{
	const struct symbol *symbol = member->symbol;
	bool any_build = matching->strictness == ANY_BUILD;
	const char *path = NULL;
	if (!symbol->name || !*symbol->name || member->joins_image)
		path = profile_image(matching->profile, matching->image_of[symbol->image])->path;
	else if (member->image == NO_ID && *symbol->name == '/')
		path = symbol->name;
	g_autofree char *lasting = path && any_build ? image_name_of_any_build(path) : NULL;
	// No symbol's name holds a line feed.
	g_autofree char *unnamed = path ? g_strconcat("\n", lasting ?: path, NULL) : NULL;
	g_autoptr(GString) method =
		any_build || matching->strictness == ANY_RUN ? g_string_new(NULL) : NULL;
	if (method)
		append_without_tier(method, symbol->shown);
	const char *name = method ? method->str : symbol->shown;
	if (unnamed)
		return interner_add(names, unnamed, strlen(unnamed));
	// A terminal numbers the functions that would read the same.
	const char *number = any_build && matching->profile->pasted ? g_strrstr(name, " #") : NULL;
	if (number && number[2] && !number[2 + strspn(number + 2, G_CSET_DIGITS)])
		g_string_truncate(method, (size_t)(number - name));
	struct span key = any_build ? symbol_name_of_any_build(name) : span_of(name);
	return interner_add(names, key.at, key.size);
}

// stackcollapse-perf.pl ends a name at its first parenthesis, also that of "operator()" or of a
// lambda. Returns what is then left of such a name, or else nothing.
static struct span stump_of(const char *name)
{
	const char *open = strchr(name, '(');
	while (open && g_str_has_prefix(open, "(anonymous namespace)"))
		open = strchr(open + 1, '(');
	struct span stump = span_between(name, open ?: name);
	return span_ends(stump, "::operator") || span_ends(stump, "{lambda") ? stump : span_of("");
}

// perf leaves a C++ function's parameters and result out, and so must the other side then.
static void drop_parameters(const Interner *names, GArray *members)
{
	g_autofree bool *bare = g_new0(bool, names->count + 1);
	for_each_in(const struct member, member, members)
		bare[member->name] |= !member->symbol->placed;
	for_each_in(struct member, member, members) {
		const char *whole = interner_key(names, member->name);
		struct span name = without_parameters(interner_span(names, member->name));
		const struct span spellings[] = { name,
						  span_find(name, " ") ? signature_of(whole).name
								       : name,
						  stump_of(whole) };
		for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
			uint32_t shorter = interner_find(names, spellings[i].at, spellings[i].size);
			if (spellings[i].size && shorter != NO_ID && shorter != member->name &&
			    bare[shorter]) {
				member->name = shorter;
				break;
			}
		}
	}
}

// Joins the short names of all that a cut name may mean with its own.
static void meet_cut_name(const Interner *names, const uint32_t *brief_of, uint32_t count,
			  uint32_t cut, uint32_t *leaders)
{
	const char *text = interner_key(names, cut), *brief = interner_key(names, brief_of[cut]);
	// A name that has lost its end has lost its scope before, without a mark.
	g_autofree char *scoped =
		g_strconcat(g_str_has_suffix(brief, ELLIPSIS) ? ELLIPSIS : "", brief, NULL);
	g_autoptr(GPatternSpec) as_short = cut_name_pattern(scoped, "");
	g_autoptr(GPatternSpec) as_whole = cut_name_pattern(text, "(" ELLIPSIS);
	for (uint32_t name = 0; name < count; name++) {
		const char *whole = interner_key(names, name);
		if (*whole != '\n' &&
		    (g_pattern_match_string(as_short, interner_key(names, brief_of[name])) ||
		     g_pattern_match_string(as_whole, whole)))
			join_leaders(leaders, names->count, brief_of[name], brief_of[cut]);
	}
}

// What was copied from a terminal has short names, perhaps with parts left out. The functions that
// such a name may mean are all compared with it.
static void meet_short_names(Interner *names, GArray *members)
{
	uint32_t count = names->count;
	g_autofree uint32_t *brief_of = ids_in_order(count);
	for (uint32_t name = 0; name < count; name++) {
		g_autofree char *brief = short_name(interner_key(names, name));
		brief_of[name] = brief ? interner_add(names, brief, strlen(brief)) : name;
	}
	g_autofree uint32_t *leaders = ids_in_order(names->count);
	for (uint32_t name = 0; name < count; name++) {
		if (strstr(interner_key(names, brief_of[name]), ELLIPSIS))
			meet_cut_name(names, brief_of, count, name, leaders);
	}
	g_autofree bool *is_wanted = g_new0(bool, names->count + 1);
	for_each_in(const struct member, member, members) {
		uint32_t brief = brief_of[member->name];
		is_wanted[leaders[brief]] |=
			!member->symbol->placed &&
			(brief == member->name || strstr(member->symbol->shown, ELLIPSIS));
	}
	for_each_in(struct member, member, members) {
		if (is_wanted[leaders[brief_of[member->name]]])
			member->name = leaders[brief_of[member->name]];
	}
}

// By name: the sides that use it. The caller frees the result.
static uint8_t *sides_of_names(const struct matching *matching, const Interner *names,
			       const GArray *members)
{
	uint8_t *sides = g_new0(uint8_t, names->count + 1);
	for_each_in(const struct member, member, members)
		sides[member->name] |= matching->usage->symbols[member->id];
	return sides;
}

// Where one side lacks some of an image's names, a function that only the other names may be among
// them.
static void join_unnamed(const struct matching *matching, const struct name_gap *gaps,
			 Interner *names, GArray *members)
{
	g_autofree uint8_t *sides = sides_of_names(matching, names, members);
	for_each_in(struct member, member, members) {
		struct name_gap gap =
			member->image == NO_ID ? (struct name_gap){ 0 } : gaps[member->image];
		if (!gap.sides || !member->symbol->name ||
		    (!gap.is_total && sides[member->name] & gap.sides &&
		     !is_made_up_name(member->symbol->name)))
			continue;
		member->joins_image = true;
		member->declared = false;
		member->name = name_key(matching, names, member);
	}
}

// The C library has several names for one function, and perf prefers others than we do.
static struct span without_alias_prefix(struct span name)
{
	while (span_take(&name, "_") || span_take(&name, "GI_") || span_take(&name, "IO_") ||
	       span_take(&name, "libc_"))
		continue;
	return span_between(name.at, span_find(name, "@@") ?: span_find(name, "@GLIBC") ?: span_end(name));
}

// A name that one side has lost and one that it has gained are one function, if nothing else in
// their image that came or went differs from them only in parameters or a line number.
static void follow_edits(const struct matching *matching, const Interner *names, GArray *members)
{
	struct edit {
		uint32_t names[SIDES]; // that only that side has, each plus 1; or 0
		bool is_ambiguous;
	};
	g_autofree uint8_t *sides = sides_of_names(matching, names, members);
	g_autoptr(Interner) edits = interner_new(sizeof(struct edit));
	g_autoptr(GString) key = g_string_new(NULL);
	for_each_in(const struct member, member, members) {
		if (sides[member->name] != ON_MAIN && sides[member->name] != ON_BASELINE)
			continue;
		g_string_append_len(g_string_truncate(key, 0), (const char *)&member->image,
				    sizeof member->image);
		struct span name = interner_span(names, member->name);
		append_lasting_name(key,
				    matching->profile->pasted ? without_alias_prefix(name) : name);
		struct edit *edit = interner_put(edits, key->str, key->len);
		uint32_t *known =
			&edit->names[sides[member->name] == ON_MAIN ? SIDE_MAIN : SIDE_BASELINE];
		edit->is_ambiguous |= *known && *known != member->name + 1;
		*known = member->name + 1;
	}
	g_autofree uint32_t *new_names = ids_in_order(names->count);
	for (uint32_t id = 0; id < edits->count; id++) {
		const struct edit *edit = interner_value(edits, id);
		if (!edit->is_ambiguous && edit->names[SIDE_MAIN] && edit->names[SIDE_BASELINE])
			new_names[edit->names[SIDE_BASELINE] - 1] = edit->names[SIDE_MAIN] - 1;
	}
	for_each_in(struct member, member, members)
		member->name = new_names[member->name];
}

// gcc calls a file-local function "f" where it is inlined, and its symbol "f(int)". The name is
// checked because a linker may have folded another function into it.
static bool is_out_of_line_copy(const struct symbol *symbol, const struct symbol *inlined)
{
	const char *last = strrchr(inlined->name, ':');
	last = last ? last + 1 : inlined->name;
	g_autofree char *own = g_strndup(last, strcspn(last, "<"));
	return strstr(symbol->shown, own) != NULL;
}

// A clone, such as "f.isra.0", keeps a row of its own, as it does without --inline.
static void name_inlined_after_symbols(GArray *members)
{
	g_autoptr(Interner) by_declaration = interner_new(sizeof(struct member *));
	for (int placed = true; placed >= false; placed--) {
		for_each_in(struct member, member, members) {
			const struct symbol *symbol = member->symbol;
			if (!member->declared || !symbol->copy || symbol->placed != placed)
				continue;
			uint32_t key[] = { member->image, symbol->copy };
			const struct member **known = interner_put(by_declaration, key, sizeof key);
			if (placed && !strchr(symbol->name, '.'))
				*known = member;
			else if (!placed && *known && symbol->name == symbol->shown &&
				 is_out_of_line_copy((*known)->symbol, symbol))
				member->name = (*known)->name;
		}
	}
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;
	return COMPARE(a->name, b->name) ?: COMPARE(a->image, b->image) ?: COMPARE(a->id, b->id);
}

static int compare_places(const void *left, const void *right)
{
	const struct member *a = left, *b = right;
	return strcmp(a->unit, b->unit) ?: strcmp(a->build, b->build)
		?: (*a->build ? 0 : COMPARE(a->symbol->image, b->symbol->image))
		?: COMPARE(a->symbol->address, b->symbol->address) ?: COMPARE(a->id, b->id);
}

// Whether `a` is the better one to stand for both. Preferred is a symbol that has an image, is in
// the new profile, and has no compiler's suffix.
static bool stands_better(const struct matching *matching, const struct member *a,
			  const struct member *b)
{
	const uint8_t *sides = matching->usage->symbols;
	int order = COMPARE(a->joins_image, b->joins_image)
			    ?: COMPARE(a->image == NO_ID, b->image == NO_ID)
			    ?: COMPARE(sides[b->id] & ON_MAIN, sides[a->id] & ON_MAIN)
			    ?: COMPARE(b->declared && b->symbol->placed, a->declared && a->symbol->placed)
			    ?: COMPARE(strlen(a->symbol->shown), strlen(b->symbol->shown));
	return order ? order < 0 : a->id < b->id;
}

// One side may have only a name such as "f" for the other's "f(int)" and "f(long)". That is then
// the only true name of their sum.
static const struct member *name_for_all(const struct matching *matching,
					 const struct member *first, const struct member *end,
					 const struct member *best)
{
	struct span name = symbol_name_of_any_build(best->symbol->shown);
	const struct member *bare = NULL;
	bool has_other = false;
	for (const struct member *at = first; at < end; at++) {
		if (!at->symbol->placed && strlen(at->symbol->shown) < name.size)
			bare = !bare || stands_better(matching, at, bare) ? at : bare;
		else if (matching->usage->symbols[at->id] & ON_MAIN)
			has_other |= !span_equal(name, symbol_name_of_any_build(at->symbol->shown));
	}
	return has_other && bare ? bare : best;
}

static void unite_all(const struct matching *matching, const struct member *first,
		      const struct member *end)
{
	const struct member *best = first;
	for (const struct member *at = first; at < end; at++)
		best = stands_better(matching, at, best) ? at : best;
	if (matching->strictness == ANY_BUILD && !best->joins_image && end - first > 2)
		best = name_for_all(matching, first, end, best);
	for (const struct member *at = first; at < end; at++)
		matching->symbol_of[at->id] = best->joins_image ? NO_ID : best->id;
}

// Static functions of one name stay apart. Their source files tell them apart if all are known,
// and so do their addresses within one build. Failing that, the Nth of one build is the Nth of
// another.
static void unite_by_place(const struct matching *matching, struct member *first,
			   struct member *end)
{
	bool units_known = true;
	for (const struct member *at = first; at < end; at++)
		units_known &= *at->unit != '\0';
	for (struct member *at = first; at < end && !units_known; at++)
		at->unit = "";
	qsort(first, (size_t)(end - first), sizeof *first, compare_places);
	g_autoptr(GArray) leaders = array_of(symbol_id);
	unsigned ordinal = 0;
	for (const struct member *at = first; at < end; at++) {
		bool same_unit = at > first && !strcmp(at->unit, at[-1].unit);
		bool same_build =
			same_unit && (*at->build ? at->build == at[-1].build
						 : at->symbol->image == at[-1].symbol->image);
		if (!same_unit)
			g_array_set_size(leaders, 0);
		ordinal =
			same_build ? ordinal + (at->symbol->address != at[-1].symbol->address) : 0;
		if (ordinal == leaders->len)
			g_array_append_val(leaders, at->id);
		matching->symbol_of[at->id] = g_array_index(leaders, symbol_id, ordinal);
	}
}

// Whether they are spelled alike, and are of one build.
static bool are_twins(const struct member *a, const struct member *b)
{
	return *a->build && a->build == b->build && !strcmp(a->symbol->shown, b->symbol->shown);
}

// Whether two symbols of one key are different JIT compilations of a method. Within one build,
// nothing else makes their names differ.
static bool is_other_tier(const struct member *a, const struct member *b)
{
	return a->symbol->name && b->symbol->name &&
	       strcmp(a->symbol->shown, b->symbol->shown) != 0;
}

// Across builds addresses say nothing, and only their source files tell static functions apart. A
// function that merely moved to another file has no namesake on either side, and stays one.
static bool are_told_apart_by_unit(const struct matching *matching, const struct member *first,
				   const struct member *end)
{
	const char *seen[SIDES] = { NULL, NULL };
	bool has_namesakes = false;
	for (const struct member *at = first; at < end; at++) {
		if (!at->symbol->unit || !*at->unit)
			return false;
		// Within one build, only an importer's own word counts: a function's unit and the
		// file that declares its inlined copies often differ.
		if (matching->strictness != ANY_BUILD && !at->symbol->copy)
			return false;
		for (enum side side = 0; side < SIDES; side++) {
			if (!(matching->usage->symbols[at->id] >> side & 1))
				continue;
			has_namesakes |= seen[side] && strcmp(seen[side], at->unit) != 0;
			seen[side] = at->unit;
		}
	}
	return has_namesakes;
}

static void unite_by_unit(const struct matching *matching, struct member *first, struct member *end)
{
	qsort(first, (size_t)(end - first), sizeof *first, compare_places);
	for (struct member *next; first < end; first = next) {
		for (next = first; next < end && !strcmp(next->unit, first->unit);)
			next++;
		unite_all(matching, first, next);
	}
}

static int compare_declarations(const void *left, const void *right)
{
	const struct member *a = left, *b = right;
	return COMPARE(a->symbol->copy, b->symbol->copy) ?: COMPARE(a->id, b->id);
}

// The copies of a function that is inlined somewhere are one. The others stay as without --inline.
static void unite_by_declaration(const struct matching *matching, struct member *first,
				 struct member *end)
{
	qsort(first, (size_t)(end - first), sizeof *first, compare_declarations);
	for (struct member *next; first < end; first = next) {
		bool placed = true;
		for (next = first; next < end && next->symbol->copy == first->symbol->copy; next++)
			placed &= next->symbol->placed;
		if (placed)
			unite_by_place(matching, first, next);
		else
			unite_all(matching, first, next);
	}
}

static bool are_declared(const struct member *first, const struct member *end)
{
	while (first < end && first->declared)
		first++;
	return first == end;
}

// All these have one name. Those without an image come last.
static void unite_namesakes(const struct matching *matching, struct member *first,
			    struct member *end)
{
	const struct member *imageless = end;
	while (imageless > first && imageless[-1].image == NO_ID)
		imageless--;
	bool one_image = imageless == first || first->image == imageless[-1].image;
	if (imageless == first && are_told_apart_by_unit(matching, first, end))
		return unite_by_unit(matching, first, end);
	if (imageless < end && (one_image || matching->strictness == ANY_BUILD))
		return unite_all(matching, first, end);
	for (struct member *next; first < end; first = next) {
		bool placed = true;
		for (next = first; next < end && next->image == first->image; next++)
			placed &= next->symbol->placed && !next->joins_image &&
				  !is_other_tier(first, next) &&
				  (matching->strictness != ANY_BUILD || are_twins(first, next));
		if (are_declared(first, next))
			unite_by_declaration(matching, first, next);
		else if (placed && next > first + 1)
			unite_by_place(matching, first, next);
		else if (!first->joins_image && are_told_apart_by_unit(matching, first, next))
			unite_by_unit(matching, first, next);
		else
			unite_all(matching, first, next);
	}
}

static struct member member_of(const struct matching *matching, symbol_id id, const bool *rebuilt)
{
	const struct symbol *symbol = profile_symbol(matching->profile, id);
	const struct image *image = profile_image(matching->profile, symbol->image);
	bool imageless = symbol->name && !strcmp(image->path, UNKNOWN_IMAGE);
	const char *unit = symbol->unit ?: symbol->line.file ?: "";
	// Scripts of one name lie in many directories, which only move between builds.
	bool by_path = symbol->copy && matching->strictness != ANY_BUILD;
	return (struct member){ .image = imageless ? NO_ID : matching->image_of[symbol->image],
				.symbol = symbol,
				.id = id,
				.unit = by_path ? unit : base_name(unit),
				.build = image->build_id,
				.declared = symbol->declared &&
					    !rebuilt[matching->image_of[symbol->image]],
				.joins_image = !imageless && symbol->name &&
					       rebuilt[matching->image_of[symbol->image]] &&
					       is_made_up_name(symbol->name) };
}

void match_symbols(const struct matching *matching, GPtrArray *notices)
{
	g_autofree bool *rebuilt = find_rebuilt_images(matching);
	g_autofree struct name_gap *gaps = find_name_gaps(matching, rebuilt, notices);
	g_autoptr(Interner) names = interner_new(0);
	g_autoptr(GArray) members = array_of(struct member);
	for (symbol_id id = 0; id < matching->profile->symbols->count; id++) {
		struct member member = member_of(matching, id, rebuilt);
		member.declared &= !member.joins_image;
		member.name = name_key(matching, names, &member);
		g_array_append_val(members, member);
	}
	name_inlined_after_symbols(members);
	if (matching->strictness == ANY_BUILD) {
		drop_parameters(names, members);
		if (matching->profile->pasted)
			meet_short_names(names, members);
		follow_edits(matching, names, members);
		join_unnamed(matching, gaps, names, members);
	}
	g_array_sort(members, compare_members);
	struct member *all = (struct member *)members->data;
	for (size_t first = 0, next = 0; first < members->len; first = next) {
		while (next < members->len && all[next].name == all[first].name)
			next++;
		unite_namesakes(matching, all + first, all + next);
	}
}
