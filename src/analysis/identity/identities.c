#include "analysis/identities.h"

#include "matching.h"
#include "model/names.h"

static enum strictness strictness_of(const Profile *profile, const struct query *query)
{
	if (query->comparison == COMPARE_NONE && profile->runs->len > 1)
		return ANY_RUN;
	if (query->comparison == COMPARE_NONE)
		return query->inlines ? BY_PATH : AS_IS;
	bool all_sessions = profile_count_kind(profile, RUN_SESSION) == profile->runs->len;
	return query->comparison == COMPARE_BRACES && all_sessions ? BY_PATH : ANY_BUILD;
}

Identities *identities_new(const Profile *profile, const struct query *query, GPtrArray *notices)
{
	enum strictness strictness = strictness_of(profile, query);
	Identities *identities = g_new(Identities, 1);
	*identities = (Identities){ .image_of = ids_in_order(profile->images->count),
				    .symbol_of = ids_in_order(profile->symbols->count),
				    .across_builds = strictness == ANY_BUILD };
	if (strictness == AS_IS)
		return identities;
	g_auto(Usage) usage = usage_of(profile, query->comparison != COMPARE_NONE, query->jobs);
	struct matching matching = { profile, strictness, &usage, identities->image_of,
				     identities->symbol_of };
	// opreport shows where the old profile's file was found, and that was read last.
	match_images(&matching, strictness == BY_PATH && query->comparison == COMPARE_BRACES);
	if (identities->across_builds) {
		match_renamed_images(&matching, notices);
		identities->file_of = match_files(&matching);
	}
	match_symbols(&matching, notices);
	if (identities->across_builds)
		match_script_functions(&matching);
	return identities;
}

void identities_free(Identities *identities)
{
	g_clear_pointer(&identities->file_of, g_hash_table_unref);
	g_free(identities->image_of);
	g_free(identities->symbol_of);
	g_free(identities);
}

// A piece that the compiler split off a function, such as "f.cold", starts at another line.
static bool start_alike(const char *a, const char *b)
{
	return !strcmp(a + symbol_name_of_any_build(a).size, b + symbol_name_of_any_build(b).size);
}

struct source_line identity_of_line(const Identities *identities, const Profile *profile,
				    location_id id)
{
	const struct location *location = profile_location(profile, id);
	struct source_line line = { location->file, location->line };
	symbol_id leader = identities->symbol_of[location->symbol];
	if (!line.file || !identities->across_builds)
		return line;
	line.file = g_hash_table_lookup(identities->file_of, line.file) ?: line.file;
	if (leader == NO_ID)
		return line;
	// An edit further up a file moves a whole function, so its lines count from its first.
	struct source_line own = profile_symbol(profile, location->symbol)->line;
	struct source_line other = profile_symbol(profile, leader)->line;
	if (own.file == location->file && other.file == line.file && own.number && other.number &&
	    line.number >= own.number &&
	    start_alike(profile_symbol(profile, leader)->shown,
			profile_symbol(profile, location->symbol)->shown))
		line.number = other.number + (line.number - own.number);
	return line;
}
