// The last step of importing: demangling, and telling the user which images have no names.
#include "import/import.h"

#include "base/notices.h"
#include "base/parallel.h"

enum { SYMBOLS_PER_TASK = 1024, MOST_LISTED = 8 };

struct demangling_job {
	const Profile *profile;
	enum demangling style;
	char **names;
};

static void demangle_some(void *data, size_t index, unsigned worker)
{
	(void)worker;
	const struct demangling_job *job = data;
	size_t end = MIN((index + 1) * SYMBOLS_PER_TASK, job->profile->symbols->count);
	for (size_t id = index * SYMBOLS_PER_TASK; id < end; id++) {
		const char *name = profile_symbol(job->profile, (symbol_id)id)->name;
		job->names[id] = name ? demangle(name, job->style) : NULL;
	}
}

static void demangle_all(Profile *profile, const struct import_options *options)
{
	uint32_t count = profile->symbols->count;
	g_autofree char **names = g_new0(char *, count + 1);
	struct demangling_job job = { profile, options->demangling, names };
	parallel_for(options->jobs, (count + SYMBOLS_PER_TASK - 1) / SYMBOLS_PER_TASK,
		     demangle_some, &job);
	for (symbol_id id = 0; id < count; id++) {
		if (names[id])
			profile_symbol(profile, id)->shown = profile_text(profile, names[id]);
		g_free(names[id]);
	}
}

static const struct {
	const char *cause, *advice;
} problems[IMAGE_PROBLEMS] = {
	[IMAGE_MISSING] = { "could not be found", "point --image-path or --root at the files" },
	[IMAGE_AMBIGUOUS] = { "found more than once under --image-path", "narrow the path" },
	[IMAGE_DAMAGED] = { "unreadable, damaged or not ELF",
			    "point --image-path or --root at a good copy" },
	[IMAGE_REBUILT] = { "build-id differs from the recorded one",
			    "point --image-path or --root at the build that ran" },
	[IMAGE_REPLACED] = { "replaced since the recording, which has no build-id to check",
			     "point --image-path or --root at the build that ran" },
	[IMAGE_FOREIGN] = { "no build-id, and not known to be recorded on this host",
			    "use --root=DIR, or --root=/ to trust this host's files" },
	[IMAGE_TOUCHED] = { "modified or copied since the samples were taken",
			    "if it was rebuilt, its names are wrong" },
	[IMAGE_MODIFIED] = { "modified since the samples were taken, so its names are not used",
			     "point --image-path at the build that ran, or use --root=/ if it was "
			     "only copied" },
	[IMAGE_NO_KERNEL_SYMBOLS] = { "no symbols for the recorded kernel",
				      "give --kallsyms=FILE or --vmlinux=FILE" },
	[IMAGE_NO_JIT_MAP] = { "no map of this generated code",
			       "have the runtime write one, and keep it with the recording" },
	[IMAGE_LISTING_TOO_LARGE] = { "its JIT map or kallsyms is larger than the limit of "
				      "268435456 bytes",
				      "remove the lines that are not needed" },
	[IMAGE_LISTING_UNREADABLE] = { "its JIT map or kallsyms is there but cannot be read",
				       "check the file's permissions" },
};

struct troubled {
	const struct image *image;
	int64_t samples;
	bool used;
};

static int compare_troubled(const void *left, const void *right)
{
	const struct troubled *a = left, *b = right;
	return COMPARE(b->samples, a->samples) ?: strcmp(a->image->path, b->image->path);
}

// Returns the number of all samples.
static int64_t count_by_image(const Profile *profile, struct troubled *images)
{
	int64_t total = 0;
	g_autofree bool *seen = g_new0(bool, profile->locations->count + 1);
	g_autofree int64_t *leaves = g_new0(int64_t, profile->locations->count + 1);
	for (uint32_t id = 0; id < profile->records->count; id++) {
		struct record record = records_get(profile->records, id);
		for (uint32_t i = 0; i < record.depth; i++)
			seen[record.frames[i]] = true;
		if (record.head.kind != RECORD_STACK)
			continue;
		total = add_counts(total, record.amount.samples);
		if (record.depth)
			leaves[*record.frames] =
				add_counts(leaves[*record.frames], record.amount.samples);
	}
	for (location_id id = 0; id < profile->locations->count; id++) {
		struct troubled *image = &images[location_symbol(profile, id)->image];
		image->used |= seen[id];
		image->samples = add_counts(image->samples, leaves[id]);
	}
	return total;
}

static void tell_problems(const Profile *profile, bool verbose, GPtrArray *notices)
{
	uint32_t count = profile->images->count;
	g_autofree struct troubled *images = g_new0(struct troubled, count + 1);
	bool any = false;
	for (image_id id = 0; id < count; id++) {
		images[id].image = profile_image(profile, id);
		any |= images[id].image->problem != IMAGE_FINE;
	}
	if (!any)
		return;
	double total = (double)count_by_image(profile, images);
	qsort(images, count, sizeof *images, compare_troubled);
	for (enum image_problem problem = IMAGE_FINE + 1; problem < IMAGE_PROBLEMS; problem++) {
		g_autoptr(GString) list = g_string_new(NULL);
		unsigned affected = 0;
		double samples = 0;
		for (const struct troubled *at = images; at < images + count; at++) {
			if (!at->used || at->image->problem != problem)
				continue;
			if (affected++ < MOST_LISTED || verbose)
				g_string_append_printf(list, "%s%s", list->len ? ", " : "",
						       at->image->path);
			samples += (double)at->samples;
		}
		if (affected > MOST_LISTED && !verbose)
			g_string_append_printf(list, " and %u more (--verbose=all lists them)",
					       affected - MOST_LISTED);
		if (affected)
			add_notice(notices, WARNING "%s: %s (%.2f%% of the samples); %s", list->str,
				   problems[problem].cause, total > 0 ? 100 * samples / total : 0,
				   problems[problem].advice);
	}
}

bool import_finish(Profile *profile, const struct import_options *options, GPtrArray *notices,
		   GError **error)
{
	demangle_all(profile, options);
	tell_problems(profile, options->verbose, notices);
	return profile_finish(profile, error);
}
