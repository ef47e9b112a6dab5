// Two builds are often made in different directories. A source file that only the baseline has is
// the new profile's file whose path ends most like its own.
#include "matching.h"

static size_t common_ending(const char *a, const char *b)
{
	size_t length = 0, a_size = strlen(a), b_size = strlen(b);
	while (length < MIN(a_size, b_size) && a[a_size - 1 - length] == b[b_size - 1 - length])
		length++;
	return length;
}

// NULL if two are equally near.
static const char *nearest(const char *file, const GPtrArray *others)
{
	const char *best = NULL;
	size_t longest = 0;
	for (unsigned i = 0; others && i < others->len; i++) {
		size_t length = common_ending(file, others->pdata[i]);
		if (length >= longest)
			best = length > longest ? others->pdata[i] : NULL;
		longest = MAX(longest, length);
	}
	return best;
}

GHashTable *match_files(const struct matching *matching)
{
	const Profile *profile = matching->profile;
	g_autoptr(GHashTable) new_files = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
							      (GDestroyNotify)g_ptr_array_unref);
	for (location_id id = 0; id < profile->locations->count; id++) {
		char *file = (char *)profile_location(profile, id)->file;
		if (!file || !(matching->usage->locations[id] & ON_MAIN) ||
		    !g_hash_table_add(new_files, file))
			continue;
		GPtrArray *namesakes = g_hash_table_lookup(by_name, base_name(file));
		if (!namesakes)
			g_hash_table_insert(by_name, (char *)base_name(file),
					    namesakes = g_ptr_array_new());
		g_ptr_array_add(namesakes, file);
	}
	GHashTable *file_of = g_hash_table_new(NULL, NULL);
	for (location_id id = 0; id < profile->locations->count; id++) {
		char *file = (char *)profile_location(profile, id)->file;
		if (file && !g_hash_table_contains(new_files, file) &&
		    !g_hash_table_contains(file_of, file))
			g_hash_table_insert(
				file_of, file,
				(char *)nearest(file,
						g_hash_table_lookup(by_name, base_name(file))));
	}
	return file_of;
}
