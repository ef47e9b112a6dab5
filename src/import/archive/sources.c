// Adds the source files that annotating the profile would read.
#include "input_root.h"

#include "base/notices.h"
#include "model/my_code.h"

// The sources of a distribution's libraries are rarely at hand, so they are told of only from this
// share on.
enum { MOST_NAMED = 3, NOTICEABLE_PERCENT = 5 };

enum source_state { PACKED, MISSING, WITHHELD, DOUBTFUL };

struct wanted_source {
	char *name;
	enum source_state state;
	bool is_own; // some image that names it comes from no package
	double samples;
};

struct gathering {
	Contents *contents;
	const struct source_places *places;
	Interner *seen;     // a binary, followed by the name of a source file -> enum source_state
	GHashTable *wanted; // a name -> struct wanted_source, unless its state is PACKED
};

static enum source_state pack_source(const struct gathering *job, Binary *binary, const char *name)
{
	bool is_withheld;
	g_autoptr(SourceFile) source = source_file_open(binary, name, job->places, &is_withheld);
	if (!source)
		return is_withheld ? WITHHELD : MISSING;
	// Nothing tells which input a line without an image file came from, so each gets the file.
	bool has_file = binary && binary_file(binary);
	for_each_pointer(struct input_root, root, job->contents->roots) {
		struct content *content =
			!has_file || g_hash_table_contains(root->binaries, binary)
				? root_add_file(root, name, source->found, CONTENT_SOURCE)
				: NULL;
		// A download is newer than its image, which must not make it doubtful in the
		// archive.
		if (content && has_file && !source->doubt)
			content->entry.latest = binary_status(binary)->st_mtime;
	}
	return source->doubt ? DOUBTFUL : PACKED;
}

static void add_source(struct gathering *job, const struct image *image, const char *name,
		       double samples)
{
	if (!name)
		return;
	g_autofree char *key = g_strdup_printf("%p:%s", (void *)image->binary, name);
	uint32_t known = job->seen->count;
	enum source_state *state = interner_put(job->seen, key, strlen(key));
	if (job->seen->count > known)
		*state = pack_source(job, image->binary, name);
	if (*state == PACKED)
		return;
	struct wanted_source *source = g_hash_table_lookup(job->wanted, name);
	if (!source) {
		source = g_new(struct wanted_source, 1);
		*source = (struct wanted_source){ .name = g_strdup(name), .state = *state };
		g_hash_table_insert(job->wanted, source->name, source);
	}
	source->state = MIN(source->state, *state);
	source->is_own |= !comes_from_a_package(image->path);
	source->samples += samples;
}

// Assembly is shown with the lines of all its instructions, whether or not they have samples.
static void add_function(struct gathering *job, const struct image *image,
			 const struct symbol *symbol)
{
	Binary *binary = image->binary;
	add_source(job, image, symbol->line.file, 0);
	size_t size = binary && symbol->placed ? binary_code_at(binary, symbol->address).size : 0;
	const char *last = NULL;
	for (size_t offset = 0; offset < size; offset++) {
		const char *file = binary_line_at(binary, symbol->address + offset).file;
		if (file != last)
			add_source(job, image, last = file, 0);
	}
}

static int compare_wanted(const void *left, const void *right)
{
	const struct wanted_source *a = left, *b = right;
	return COMPARE(b->samples, a->samples) ?: strcmp(a->name, b->name);
}

static void tell(const struct gathering *job, enum source_state state, double total,
		 const char *cause, const char *advice, GPtrArray *notices)
{
	g_autoptr(GList) all = g_list_sort(g_hash_table_get_values(job->wanted), compare_wanted);
	double of_packages = 0, samples = 0;
	for (const GList *at = all; at; at = at->next) {
		const struct wanted_source *source = at->data;
		of_packages += source->state == state && !source->is_own ? source->samples : 0;
	}
	bool packages_matter = 100 * of_packages >= NOTICEABLE_PERCENT * total;
	struct name_list list = name_list_new(MOST_NAMED);
	for (const GList *at = all; at; at = at->next) {
		const struct wanted_source *source = at->data;
		if (source->state != state ||
		    !(source->is_own || (packages_matter && source->samples > 0)))
			continue;
		samples += source->samples;
		name_list_add(&list, span_of(source->name));
	}
	g_autofree char *names = name_list_finish(&list);
	g_autofree char *share =
		samples > 0 ? g_strdup_printf("%s of the samples", share_text(samples, total).text)
			    : NULL;
	if (list.count)
		add_notice(notices, WARNING "%s: %s (%s); %s", names, cause,
			   share ?: "no sample fell there", advice);
}

// Returns, by location, the samples that fell right there. The caller frees it.
static double *count_leaves(const Profile *profile, double *total)
{
	double *samples = g_new0(double, profile->locations->count + 1);
	for (uint32_t id = 0; id < profile->records->count; id++) {
		struct record record = records_get(profile->records, id);
		if (record.head.kind != RECORD_STACK)
			continue;
		*total += (double)record.amount.samples;
		if (record.depth)
			samples[*record.frames] += (double)record.amount.samples;
	}
	return samples;
}

void contents_add_sources(Contents *contents, const Profile *profile,
			  const struct source_places *places, GPtrArray *notices)
{
	g_autoptr(Interner) seen = interner_new(sizeof(enum source_state));
	g_autoptr(GHashTable) wanted =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	struct gathering job = { contents, places, seen, wanted };
	double total = 0;
	g_autofree double *samples = count_leaves(profile, &total);
	for (location_id id = 0; id < profile->locations->count; id++)
		add_source(&job, profile_image(profile, location_symbol(profile, id)->image),
			   profile_location(profile, id)->file, samples[id]);
	for (symbol_id id = 0; id < profile->symbols->count; id++) {
		const struct symbol *symbol = profile_symbol(profile, id);
		add_function(&job, profile_image(profile, symbol->image), symbol);
	}
	if (!seen->count)
		add_notice(notices, WARNING "no sources were packed, as the profile has no source "
					    "lines; build with -g");
	tell(&job, MISSING, total, "source not found, and so not packed",
	     "say where it is with --search-dirs and --base-dirs", notices);
	tell(&job, WITHHELD, total, WITHHELD_SOURCE ", and so not packed", HOW_TO_ALLOW_SOURCE,
	     notices);
	tell(&job, DOUBTFUL, total, "source packed, but it may have changed since the build",
	     "if so, point --search-dirs at the sources that were built", notices);
}
