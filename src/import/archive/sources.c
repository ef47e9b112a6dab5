// Adds the source files that annotating the profile would read.
#include "shelf.h"

#include "base/notices.h"

enum { MOST_NAMED = 3 };

struct tally {
	unsigned count;
	GString *names; // of the first few
};

struct gathering {
	Contents *contents;
	const struct source_places *places;
	Interner *seen; // a binary, followed by the name of a source file
	struct tally missing, doubtful;
};

static void count(struct tally *tally, const char *name)
{
	if (tally->count++ < MOST_NAMED)
		g_string_append_printf(tally->names, "%s%s", tally->names->len ? ", " : "", name);
}

static void add_source(struct gathering *job, Binary *binary, const char *name)
{
	if (!name)
		return;
	g_autofree char *key = g_strdup_printf("%p:%s", (void *)binary, name);
	uint32_t known = job->seen->count;
	if (interner_add(job->seen, key, strlen(key)) < known)
		return;
	g_autoptr(SourceFile) source = source_file_open(binary, name, job->places);
	if (!source)
		return count(&job->missing, name);
	if (source->doubt)
		count(&job->doubtful, name);
	// Nothing tells which input a line without an image file came from, so each gets the file.
	bool has_file = binary && binary_file(binary);
	for (unsigned i = 0; i < job->contents->shelves->len; i++) {
		struct shelf *shelf = job->contents->shelves->pdata[i];
		struct content *content =
			!has_file || g_hash_table_contains(shelf->binaries, binary)
				? shelf_add_file(shelf, name, source->found, CONTENT_SOURCE)
				: NULL;
		// A download is newer than its image, which must not make it doubtful in the
		// archive.
		if (content && has_file && !source->doubt)
			content->entry.latest = binary_status(binary)->st_mtime;
	}
}

// Assembly is shown with the lines of all its instructions, whether or not they have samples.
static void add_function(struct gathering *job, Binary *binary, const struct symbol *symbol)
{
	add_source(job, binary, symbol->line.file);
	size_t size = binary && symbol->placed ? binary_code_at(binary, symbol->address).size : 0;
	const char *last = NULL;
	for (size_t offset = 0; offset < size; offset++) {
		const char *file = binary_line_at(binary, symbol->address + offset).file;
		if (file != last)
			add_source(job, binary, last = file);
	}
}

static void tell_tally(const struct tally *tally, const char *trouble, GPtrArray *notices)
{
	g_autofree char *more = tally->count > MOST_NAMED
					? g_strdup_printf(" and %u more", tally->count - MOST_NAMED)
					: NULL;
	if (tally->count)
		add_notice(notices, WARNING "%s%s: %s", tally->names->str, more ?: "", trouble);
}

void contents_add_sources(Contents *contents, const Profile *profile,
			  const struct source_places *places, GPtrArray *notices)
{
	g_autoptr(Interner) seen = interner_new(0);
	g_autoptr(GString) missing = g_string_new(NULL);
	g_autoptr(GString) doubtful = g_string_new(NULL);
	struct gathering job = { contents, places, seen, { 0, missing }, { 0, doubtful } };
	for (location_id id = 0; id < profile->locations->count; id++)
		add_source(&job,
			   profile_image(profile, location_symbol(profile, id)->image)->binary,
			   profile_location(profile, id)->file);
	for (symbol_id id = 0; id < profile->symbols->count; id++) {
		const struct symbol *symbol = profile_symbol(profile, id);
		add_function(&job, profile_image(profile, symbol->image)->binary, symbol);
	}
	if (!seen->count)
		add_notice(notices, WARNING "no sources were packed, as the profile has no source "
					    "lines; build with -g");
	tell_tally(&job.missing,
		   "source not found, and so not packed; say where it is with --search-dirs and "
		   "--base-dirs",
		   notices);
	tell_tally(&job.doubtful, "source packed, but it may have changed since the build",
		   notices);
}
