// The last steps of importing: lines, demangling, and telling which images have no names.
#include "import/import.h"

#include "base/notices.h"
#include "base/parallel.h"
#include "common/debug_info.h"
#include "model/my_code.h"
#include "model/names.h"

enum { SYMBOLS_PER_TASK = 1024, MOST_LISTED = 8, MOST_LISTED_BRIEFLY = 3 };
// Most systems have some stripped libraries, so they are told of only from this share on.
enum { NOTICEABLE_PERCENT = 5 };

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

struct complaint {
	const char *cause, *advice;
};

static const struct complaint problems[IMAGE_PROBLEMS] = {
	[IMAGE_MISSING] = { "could not be found", "point --image-path or --root at the files" },
	[IMAGE_AMBIGUOUS] = { "found more than once under --image-path", "narrow the path" },
	[IMAGE_DAMAGED] = { "unreadable, damaged or not ELF",
			    "point --image-path or --root at a good copy" },
	[IMAGE_REBUILT] = { "build-id differs from the recorded one",
			    "point --image-path or --root at the build that ran" },
	[IMAGE_REPLACED] = { "replaced since the recording, which has no build-id to check",
			     "point --image-path or --root at the build that ran" },
	[IMAGE_SUPERSEDED] = { "replaced during the recording, which has no build-id for the "
			       "earlier file",
			       "record with `perf record --buildid-mmap`" },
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
	[IMAGE_EARLIER_JIT_MAP] = { "written before the recorded process began, by an earlier one "
				    "with that pid",
				    "have the runtime write one, or if it is the right map, put a "
				    "copy beside the recording" },
	[IMAGE_LATER_JIT_MAP] = { "written after the recording, perhaps by a later process with "
				  "that pid",
				  "if it is the right map, put a copy beside the recording" },
	[IMAGE_LISTING_TOO_LARGE] = { "its JIT map or kallsyms is larger than the limit of "
				      "268435456 bytes",
				      "remove the lines that are not needed" },
	[IMAGE_LISTING_UNREADABLE] = { "its JIT map or kallsyms is there but cannot be read",
				       "check the file's permissions" },
};

static const struct complaint debug_troubles[DEBUG_TROUBLES] = {
	[DEBUG_DAMAGED] = { "debug data is damaged or of an unknown kind, so lines or inlined "
			    "functions are missing",
			    "point --image-path at a good debug file" },
	[DEBUG_NO_SPLIT_FILE] = { "split debug data (.dwo or .dwp) could not be found, so inlined "
				  "functions are missing",
				  "point --image-path at the files of the build that ran" },
	[DEBUG_NO_ALTERNATE_FILE] = { "the debug file shared by dwz could not be found, so lines "
				      "or inlined functions are missing",
				      "point --image-path at it, or use --debuginfod" },
	[DEBUG_BAD_UNWIND_TABLES] = { "unwind tables cannot be read, so stacks end early",
				      "point --image-path at a good copy" },
	[DEBUG_BAD_SYMBOLS] = { "the symbol table cannot be read, so names are missing",
				"point --image-path at a good copy" },
};

struct troubled {
	const struct image *image;
	int64_t samples, unnamed; // the second counts those in code without a symbol
	bool used;
	enum debug_trouble debug_trouble;
	const char *refusal; // what a library has said of that trouble, or NULL
	int64_t blamed;      // the samples that the next warning is about
	bool listed;         // by that warning
};

struct survey {
	const Profile *profile;
	GArray *images; // struct troubled, by image
	double total;
	const struct import_options *options;
	GPtrArray *notices;
};

static int compare_troubled(const void *left, const void *right)
{
	const struct troubled *a = left, *b = right;
	return COMPARE(b->blamed, a->blamed) ?: strcmp(a->image->path, b->image->path);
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
		const struct symbol *symbol = location_symbol(profile, id);
		struct troubled *image = &images[symbol->image];
		image->used |= seen[id];
		image->samples = add_counts(image->samples, leaves[id]);
		if (leaves[id] && (!symbol->name || is_made_up_name(symbol->name)))
			image->unnamed = add_counts(image->unnamed, leaves[id]);
	}
	return total;
}

// By location: whether its image is listed. The caller frees it.
static bool *listed_locations(const struct survey *survey)
{
	const Profile *profile = survey->profile;
	bool *listed = g_new(bool, profile->locations->count + 1);
	for (location_id id = 0; id < profile->locations->count; id++)
		listed[id] = g_array_index(survey->images, struct troubled,
					   location_symbol(profile, id)->image)
				     .listed;
	return listed;
}

// Counts the samples that lie outside the listed images, but were called from them. Arcs come
// without their stacks, so there a stack counts each time that it leaves those images, and
// *is_rough is set.
static double count_called_from_listed(const struct survey *survey, bool *is_rough)
{
	const Interner *records = survey->profile->records;
	g_autofree bool *listed = listed_locations(survey);
	double samples = 0;
	for (uint32_t id = 0; id < records->count; id++) {
		struct record record = records_get(records, id);
		bool is_arc = record.head.kind == RECORD_ARC;
		if ((!is_arc && record.head.kind != RECORD_STACK) || record.depth < 2 ||
		    listed[*record.frames])
			continue;
		uint32_t caller = 1;
		while (caller < record.depth && !listed[record.frames[caller]])
			caller++;
		if (caller < record.depth) {
			samples += (double)record.amount.samples;
			*is_rough |= is_arc;
		}
	}
	return samples;
}

// Says how much the listed images matter, given the samples in their own code. The caller frees it.
static char *describe_share(const struct survey *survey, double own, bool counts_callers)
{
	bool is_rough = false;
	double called = counts_callers ? count_called_from_listed(survey, &is_rough) : 0;
	return g_strdup_printf("%s%s%s of the samples", called > 0 ? "on the stacks of " : "",
			       is_rough ? "up to " : "",
			       share_text(MIN(own + called, survey->total), survey->total).text);
}

static const char *listed_name(const struct troubled *troubled, bool briefly)
{
	return briefly ? image_brief_path(troubled->image) : troubled->image->path;
}

// Names the images, largest first. Several builds may have one path, which then is named once. The
// caller frees the result.
static char *list_images(const GArray *images, bool briefly, unsigned most)
{
	g_autoptr(GArray) distinct = array_of(struct troubled);
	g_autoptr(Interner) names = interner_new(0);
	for_each_in(const struct troubled, at, images) {
		const char *name = listed_name(at, briefly);
		uint32_t id = interner_add(names, name, strlen(name));
		if (id == distinct->len)
			g_array_append_val(distinct, *at);
		else
			g_array_index(distinct, struct troubled, id).blamed = add_counts(
				g_array_index(distinct, struct troubled, id).blamed, at->blamed);
	}
	g_array_sort(distinct, compare_troubled);
	struct name_list list = name_list_new(most);
	for_each_in(const struct troubled, at, distinct)
		name_list_add(&list, span_of(listed_name(at, briefly)));
	g_autofree char *text = name_list_finish(&list);
	return g_strconcat(text, list.count > most ? " (--verbose=all lists them)" : "", NULL);
}

// Gives one warning for the listed images, if their share is at least `least_percent`.
static void complain(const struct survey *survey, struct complaint complaint, double least_percent)
{
	bool verbose = survey->options->verbose;
	g_autoptr(GArray) listed = array_of(struct troubled);
	double samples = 0;
	for_each_in(const struct troubled, at, survey->images) {
		if (at->used && at->listed) {
			g_array_append_val(listed, *at);
			samples += (double)at->blamed;
		}
	}
	double percent = survey->total > 0 ? 100 * samples / survey->total : 0;
	if (!listed->len || (least_percent > 0 && percent < least_percent))
		return;
	// What most systems draw a warning for is kept short. Elsewhere the path is what went
	// wrong.
	bool briefly = least_percent > 0 && !verbose;
	unsigned most = briefly ? MOST_LISTED_BRIEFLY : MOST_LISTED;
	g_autofree char *list = list_images(listed, briefly, verbose ? UINT_MAX : most);
	// A warning that is held back below some share gives the share that it was judged by.
	g_autofree char *share =
		describe_share(survey, samples, survey->options->needs.calls && least_percent == 0);
	add_notice(survey->notices, WARNING "%s: %s (%s); %s", list, complaint.cause, share,
		   complaint.advice);
}

// The vDSO is stripped too, but nothing can be done about that.
static bool has_elf_file(const struct image *image)
{
	return image->binary && binary_file(image->binary) &&
	       image_kind_of(span_of(image->path)) != IS_VDSO;
}

static bool is_stripped(const struct image *image)
{
	return has_elf_file(image) && binary_is_stripped(image->binary);
}

// Says how to get debug files for the listed image with the most samples.
static const char *remedy(const struct survey *survey, const char *for_own_build)
{
	const struct troubled *worst = NULL;
	for_each_in(const struct troubled, at, survey->images) {
		if (at->listed && (!worst || compare_troubled(at, worst) < 0))
			worst = at;
	}
	if (!worst || !comes_from_a_package(worst->image->path))
		return for_own_build;
	return survey->options->debuginfod || !*worst->image->build_id
		       ? "install the -dbgsym or -debuginfo package, or point --image-path at its "
			 "files"
		       : "install the -dbgsym or -debuginfo package, or use --debuginfod";
}

// Returns whether it gave the warning.
static bool tell_stripped(const struct survey *survey)
{
	unsigned before = survey->notices->len;
	for_each_in(struct troubled, at, survey->images) {
		at->listed = at->unnamed > 0 && is_stripped(at->image);
		at->blamed = at->unnamed;
	}
	struct complaint complaint = {
		"stripped, so some code has no names",
		remedy(survey, "point --image-path at an unstripped copy or a debug file")
	};
	complain(survey, complaint, NOTICEABLE_PERCENT);
	return survey->notices->len > before;
}

static void tell_debug_troubles(const struct survey *survey, bool stripped_told)
{
	for_each_in(struct troubled, at, survey->images) {
		bool told = stripped_told && at->listed;
		at->listed = at->debug_trouble == DEBUG_ABSENT && at->samples > 0 && !told;
		at->blamed = at->samples;
	}
	const char *no_inlines = "no debug data, so inlined functions are missing";
	struct complaint absent = {
		survey->options->needs.inlines ? no_inlines : "no debug data, so lines are missing",
		remedy(survey, "build with -g, or point --image-path at a debug file")
	};
	complain(survey, absent, NOTICEABLE_PERCENT);
	for_each_in(struct troubled, at, survey->images)
		at->listed = at->debug_trouble == DEBUG_ONLY_GO_TABLE && at->samples > 0;
	struct complaint go = { no_inlines,
				remedy(survey, "build without -ldflags='-s -w', or point "
					       "--image-path at an unstripped copy") };
	complain(survey, go, NOTICEABLE_PERCENT);
	for (enum debug_trouble trouble = DEBUG_DAMAGED; trouble < DEBUG_TROUBLES; trouble++) {
		const char *refusal = NULL;
		for_each_in(struct troubled, at, survey->images) {
			at->listed = at->debug_trouble == trouble;
			if (at->listed && at->used && !refusal)
				refusal = at->refusal;
		}
		struct complaint complaint = debug_troubles[trouble];
		g_autofree char *cause = g_strjoin(": ", complaint.cause, refusal, NULL);
		complain(survey, (struct complaint){ cause, complaint.advice }, 0);
	}
}

// Counting goes through every record, so it is spared where there can be nothing to tell.
static bool may_have_something_to_tell(const Profile *profile, const struct troubled *images)
{
	for (image_id id = 0; id < profile->images->count; id++) {
		if (images[id].image->problem || images[id].debug_trouble)
			return true;
	}
	for (symbol_id id = 0; id < profile->symbols->count; id++) {
		const struct symbol *symbol = profile_symbol(profile, id);
		const Binary *binary = images[symbol->image].image->binary;
		if (binary && binary_is_stripped(binary) &&
		    (!symbol->name || is_made_up_name(symbol->name)))
			return true;
	}
	return false;
}

// A binary finds out that debug data is missing only when it is asked for that data.
static void ask_for_inlined_calls(const Profile *profile)
{
	g_autoptr(GArray) calls = array_of(struct inlined_call);
	for (location_id id = 0; id < profile->locations->count; id++) {
		const struct location *location = profile_location(profile, id);
		Binary *binary =
			profile_image(profile, location_symbol(profile, id)->image)->binary;
		if (binary && location->file)
			binary_inlined_at(binary, location->address, g_array_set_size(calls, 0));
	}
}

static void tell_problems(const Profile *profile, const struct import_options *options,
			  GPtrArray *notices)
{
	g_autoptr(GArray) images = array_of(struct troubled);
	for (image_id id = 0; id < profile->images->count; id++) {
		struct troubled image = { .image = profile_image(profile, id) };
		if (has_elf_file(image.image)) {
			struct binary_trouble trouble = binary_debug_trouble(image.image->binary);
			image.debug_trouble = trouble.kind;
			image.refusal = trouble.refusal;
		}
		g_array_append_val(images, image);
	}
	if (!may_have_something_to_tell(profile, (struct troubled *)images->data))
		return;
	struct survey survey = { profile, images,
				 (double)count_by_image(profile, (struct troubled *)images->data),
				 options, notices };
	for (enum image_problem problem = IMAGE_FINE + 1; problem < IMAGE_PROBLEMS; problem++) {
		for_each_in(struct troubled, at, images) {
			at->listed = at->image->problem == problem;
			at->blamed = at->samples;
		}
		complain(&survey, problems[problem], 0);
	}
	tell_debug_troubles(&survey, tell_stripped(&survey));
}

static location_id add_other_code(Profile *profile)
{
	struct symbol symbol = { .name = profile_text(profile, OTHER_CODE_NAME),
				 .image = profile_add_image(profile, OTHER_CODE_NAME, NULL, NULL) };
	return profile_locate_symbol(profile, &symbol);
}

bool import_finish(Profile *profile, const struct import_options *options, GPtrArray *notices,
		   GError **error)
{
	if (!debug_info_add(profile, options, error))
		return false;
	if (options->needs.other_code)
		profile->other_code = add_other_code(profile);
	demangle_all(profile, options);
	if (options->needs.inlines_later)
		ask_for_inlined_calls(profile);
	tell_problems(profile, options, notices);
	return profile_finish(profile, error);
}

bool import_add_lines(Profile *profile, const struct import_options *options, GPtrArray *notices,
		      GError **error)
{
	profile_reopen(profile);
	return import_finish(profile, options, notices, error);
}
