#include "checksums.h"

struct source {
	LineTable *table;
	const char *directory;
};

struct Checksums {
	GStringChunk *strings;
	GHashTable *tables; // all that were added
	GArray *unread;     // struct source
	GHashTable *sums;   // by path
};

Checksums *checksums_new(GStringChunk *strings)
{
	Checksums *checksums = g_new(Checksums, 1);
	*checksums = (Checksums){ strings, g_hash_table_new(NULL, NULL), array_of(struct source),
				  g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free) };
	return checksums;
}

void checksums_free(Checksums *checksums)
{
	g_hash_table_unref(checksums->tables);
	g_array_unref(checksums->unread);
	g_hash_table_unref(checksums->sums);
	g_free(checksums);
}

void checksums_add_table(Checksums *checksums, LineTable *table, const char *directory)
{
	if (g_hash_table_add(checksums->tables, table))
		g_array_append_vals(checksums->unread, &(struct source){ table, directory }, 1);
}

static void read_sums(Checksums *checksums, const struct source *source)
{
	uint8_t md5[MD5_SIZE];
	for (size_t i = 0; i < line_table_file_count(source->table); i++) {
		const char *path = line_table_checksum(source->table, i, md5)
					   ? line_table_file(source->table, i, source->directory,
							     checksums->strings)
					   : NULL;
		if (path && !g_hash_table_contains(checksums->sums, path))
			g_hash_table_insert(checksums->sums, (char *)path,
					    g_memdup2(md5, MD5_SIZE));
	}
}

bool checksums_find(Checksums *checksums, const char *path, uint8_t md5[MD5_SIZE])
{
	for_each_in(const struct source, source, checksums->unread)
		read_sums(checksums, source);
	g_array_set_size(checksums->unread, 0);
	const uint8_t *found = g_hash_table_lookup(checksums->sums, path);
	return found && memcpy(md5, found, MD5_SIZE);
}
