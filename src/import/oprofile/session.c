// Imports OProfile sessions: lists the sample files, reads them, and adds up their keys.
#include "images.h"

#include "base/limits.h"
#include "base/parallel.h"
#include "io/files.h"

enum { MOST_NAMED = 10 };

struct entry {
	uint64_t key;
	uint32_t count;
	uint32_t symbols[2]; // of the sample or callee, and of the caller; NO_ID if not yet known
} __attribute__((packed, aligned(4)));

struct listed_file {
	char *path;
	struct sample_name name; // borrows from `path`
	struct header_layout stated;
	struct session_image *app, *image, *callee;
	uint64_t base, callee_base;
	uint32_t event; // an index into the job's

	// Set by reading it.
	GError *defect;
	struct sample_file header;
	struct entry *entries;
	size_t entry_count;
};

// The events of a session, before they are ordered and declared to the profile.
struct session_event {
	const struct listed_file *first;
	uint32_t unit_mask;
	event_id id;
};

typedef struct {
	struct import *import;
	SessionImages *images;
	GArray *files;    // struct listed_file
	Interner *events; // "NAME.COUNT.MASK" -> struct session_event
	unsigned candidates, skipped;
} Job;

static void job_clear(Job *job)
{
	for_each_in(struct listed_file, file, job->files) {
		g_free(file->path);
		g_free(file->entries);
		g_clear_error(&file->defect);
	}
	g_array_unref(job->files);
	interner_free(job->events);
	g_clear_pointer(&job->images, session_images_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

static void warn_skipped(Job *job, const char *path, const char *defect)
{
	g_autofree char *shown = import_shown_path(job->import, path);
	if (job->skipped++ < MOST_NAMED || job->import->options->verbose)
		import_warn(job->import, "skipped %s, which %s", shown, defect);
}

static bool takes_file(Job *job, const char *session, struct listed_file *file)
{
	struct import *import = job->import;
	const struct sample_name *name = &file->name;
	g_autofree char *event_name = span_dup(name->event);
	struct event event = { .name = event_name,
			       .unit_mask = (uint32_t)name->unit_mask,
			       .period = name->count };
	if (!import_takes_event(import, &event) ||
	    !spec_takes_thread(import->spec, name->tgid, name->tid, name->cpu))
		return false;
	file->app = session_image(job->images, session, name, &name->app, &file->base);
	file->image = session_image(job->images, session, name, &name->image, &file->base);
	if (name->has_arcs)
		file->callee = session_image(job->images, session, name, &name->callee,
					     &file->callee_base);
	return import_takes_application(import, file->app->module.path) &&
	       session_images_selected(job->images, file->app, file->image) &&
	       !(file->callee && file->callee != file->app && import->spec->exclude_dependent);
}

static struct header_layout stated_layout(const char *session)
{
	g_autofree char *path = g_build_filename(session, "..", "..", "abi", NULL);
	g_autoptr(GBytes) abi =
		g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? NULL : file_read(path, NULL);
	return header_layout_parse(abi ? span_of_bytes(abi) : span_of(""));
}

static void list_session(Job *job, const char *session)
{
	static const char *const tops[] = { "/{kern}", "/{root}" };
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	for (size_t i = 0; i < G_N_ELEMENTS(tops); i++) {
		g_autofree char *top = g_strconcat(session, tops[i], NULL);
		if (!g_file_test(top, G_FILE_TEST_IS_SYMLINK))
			directory_walk(top, job->import->options->needs.calls ? NULL : "{cg}",
				       paths);
	}
	if (paths->len)
		warn_of_losses(job->import, session);
	struct header_layout stated = stated_layout(session);
	for (unsigned i = 0; i < paths->len; i++) {
		struct listed_file file = { .path = paths->pdata[i], .stated = stated };
		if (g_str_has_suffix(file.path, ".jo"))
			continue;
		if (!sample_name_parse(file.path + strlen(session), &file.name)) {
			warn_skipped(job, file.path, "is not named as a sample file");
			continue;
		}
		job->candidates++;
		if (takes_file(job, session, &file)) {
			g_array_append_val(job->files, file);
			paths->pdata[i] = NULL;
		}
	}
}

static void read_file(void *data, size_t index, unsigned worker)
{
	(void)worker;
	Job *job = data;
	struct listed_file *file = &g_array_index(job->files, struct listed_file, index);
	progress_set(job->import->options->progress, "reading samples", index, job->files->len);
	g_autoptr(GError) cause = NULL;
	if (g_file_test(file->path, G_FILE_TEST_IS_SYMLINK)) {
		(void)fail(&file->defect, "is a link, and might lead out of the session");
		return;
	}
	g_autoptr(GBytes) bytes = file_read(file->path, &cause);
	if (!bytes) {
		(void)fail(&file->defect, "cannot be read%s", cause->message + strlen(file->path));
		return;
	}
	if (!sample_file_parse(span_of_bytes(bytes), &file->stated, &file->header, &file->defect))
		return;
	file->entries = g_malloc(cursor_left(&file->header.nodes) / 16 * sizeof(struct entry));
	uint64_t key;
	for (uint32_t count; sample_file_next(&file->header, &key, &count);) {
		if (count)
			file->entries[file->entry_count++] =
				(struct entry){ key, count, { NO_ID, NO_ID } };
	}
}

// Passes what a file's header says on to its images and its event.
static void note_file(Job *job, struct listed_file *file)
{
	file->app->module.used = file->image->module.used = true;
	file->image->is_kernel |= file->header.is_kernel;
	if (file->callee) {
		file->callee->module.used = true;
		file->callee->is_kernel |= file->header.callee_is_kernel;
	} else {
		file->image->mtime = file->header.mtime;
	}
	struct stat status;
	if (file->header.is_kernel && !file->callee && !stat(file->path, &status))
		job->images->recorded =
			MIN(job->images->recorded ?: status.st_mtime, status.st_mtime);

	bool merged = job->import->options->merged & AXIS_UNIT_MASK;
	g_autofree char *key =
		g_strdup_printf("%.*s.%" PRIu64 ".%" PRIu64, SPAN_ARG(file->name.event),
				file->name.count, merged ? 0 : file->name.unit_mask);
	file->event = interner_add(job->events, key, strlen(key) + 1);
	struct session_event *event = interner_value(job->events, file->event);
	event->first = event->first ?: file;
	event->unit_mask |= (uint32_t)file->name.unit_mask;
}

// opreport's order of columns: by unit mask, then by name and count as text.
static int compare_events(const void *left, const void *right, void *data)
{
	const Job *job = data;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	const struct session_event *x = interner_value(job->events, a),
				   *y = interner_value(job->events, b);
	bool merged = job->import->options->merged & AXIS_UNIT_MASK;
	return (merged ? 0 : COMPARE(x->unit_mask, y->unit_mask))
		       ?: strcmp(interner_key(job->events, a), interner_key(job->events, b));
}

static void declare_event(struct import *import, struct session_event *declared)
{
	const struct listed_file *file = declared->first;
	const struct cpu_type *cpu = cpu_type_of(file->header.version, file->header.cpu_type);
	char mhz[G_ASCII_DTOSTR_BUF_SIZE];
	import_machine(import, cpu->name, cpu->directory,
		       file->header.mhz > 0
			       ? g_ascii_formatd(mhz, sizeof mhz, "%g", file->header.mhz)
			       : NULL);
	g_autofree char *name = span_dup(file->name.event);
	struct event_texts texts =
		describe_event(g_getenv("OPROFILE_EVENTS_DIR") ?: "/usr/share/oprofile",
			       cpu->directory, name, file->header.event_code, declared->unit_mask);
	declared->id =
		import_event(import, (struct event){ .name = name,
						     .description = texts.description,
						     .mask_description = texts.mask_description,
						     .unit_mask = declared->unit_mask });
	profile_note_period(import->profile, declared->id, file->name.count, false);
	g_free(texts.description);
	g_free(texts.mask_description);
}

static void declare_events(Job *job)
{
	g_autoptr(GArray) order = array_of(uint32_t);
	for (uint32_t id = 0; id < job->events->count; id++)
		g_array_append_val(order, id);
	g_array_sort_with_data(order, compare_events, job);
	for_each_in(const uint32_t, id, order)
		declare_event(job->import, interner_value(job->events, *id));
}

// An arc's key is caller << 32 | callee. End 0 is the sample's place, or the callee's.
static struct module *module_of_end(const struct listed_file *file, const struct entry *entry,
				    unsigned end, uint64_t *offset)
{
	bool is_callee = file->callee && !end;
	*offset = is_callee ? (uint32_t)entry->key + file->callee_base
			    : (entry->key >> (end ? 32 : 0)) + file->base;
	return is_callee ? &file->callee->module : &file->image->module;
}

static void find_symbols(void *data, size_t index, unsigned worker)
{
	(void)worker;
	const Job *job = data;
	const struct listed_file *file = &g_array_index(job->files, struct listed_file, index);
	for (size_t i = 0; i < file->entry_count; i++) {
		for (unsigned end = 0; end < (file->callee ? 2 : 1); end++) {
			uint64_t offset;
			const struct module *module =
				module_of_end(file, &file->entries[i], end, &offset);
			file->entries[i].symbols[end] =
				module_find_symbol(job->images->modules, module, offset);
		}
	}
}

static void announce_symbols(const struct listed_file *file)
{
	for (size_t i = 0; i < file->entry_count; i++) {
		for (unsigned end = 0; end < (file->callee ? 2 : 1); end++) {
			uint64_t offset;
			struct module *module =
				module_of_end(file, &file->entries[i], end, &offset);
			if (file->entries[i].symbols[end] != NO_ID)
				module_announce_symbol(module, file->entries[i].symbols[end]);
		}
	}
}

static location_id locate_end(Modules *modules, const struct listed_file *file,
			      const struct entry *entry, unsigned end, GArray *frames)
{
	const struct needs *needs = &modules->import->options->needs;
	uint64_t offset;
	struct module *module = module_of_end(file, entry, end, &offset);
	if (entry->symbols[end] != NO_ID)
		return module_symbol_location(modules, module, entry->symbols[end]);
	// Arcs know nothing of inlined calls, so those name samples only where there is no graph.
	if (!needs->inlines || needs->calls)
		return module_location(modules, module, offset);
	module_frames(modules, module, offset, g_array_set_size(frames, 0));
	return g_array_index(frames, location_id, 0);
}

static void add_file(Job *job, const struct listed_file *file, GArray *frames)
{
	struct import *import = job->import;
	Modules *modules = job->images->modules;
	struct context context =
		import_recorded_axes(import, file->name.tgid, file->name.tid, file->name.cpu);
	context.event = ((struct session_event *)interner_value(job->events, file->event))->id;
	context.application = module_image(modules, &file->app->module);
	struct record record = { .head = { profile_add_context(import->profile, &context),
					   file->callee ? RECORD_ARC : RECORD_STACK, 0 } };
	double period = (double)MAX(file->name.count, 1);
	location_id ends[2];
	record.frames = ends;
	record.depth = file->callee ? 2 : 1;
	for (size_t i = 0; i < file->entry_count; i++) {
		for (unsigned end = 0; end < record.depth; end++)
			ends[end] = locate_end(modules, file, &file->entries[i], end, frames);
		record.amount =
			(struct amount){ file->entries[i].count, file->entries[i].count * period };
		profile_add_record(import->profile, &record);
	}
	if (file->callee && file->entry_count)
		import_holds(import, HOLDS_ARCS);
}

static bool import_sessions(struct import *import, const GPtrArray *sessions, const char *archive,
			    GError **error)
{
	g_auto(Job) job = { .import = import,
			    .images = session_images_new(import, archive, error),
			    .files = array_of(struct listed_file),
			    .events = interner_new(sizeof(struct session_event)) };
	if (!job.images || !import_check_timeless(import, "an OProfile session", error))
		return false;
	g_autoptr(GString) places = g_string_new(NULL);
	for (unsigned i = 0; i < sessions->len; i++) {
		g_autofree char *session = path_resolve("", sessions->pdata[i]);
		g_autofree char *shown = import_shown_path(import, sessions->pdata[i]);
		unsigned before = job.candidates;
		if (session)
			list_session(&job, session);
		if (job.candidates == before && sessions->len > 1)
			import_warn(import, "no sample files in %s", shown);
		g_string_append_printf(places, "%s%s", i ? ", " : "", shown);
	}

	parallel_for(import->options->jobs, job.files->len, read_file, &job);
	for_each_in(struct listed_file, file, job.files) {
		if (file->defect)
			warn_skipped(&job, file->path, file->defect->message);
		else
			note_file(&job, file);
	}
	if (job.skipped > MOST_NAMED && !import->options->verbose)
		import_warn(import, "skipped %u more files (--verbose=all lists them)",
			    job.skipped - MOST_NAMED);
	if (!job.candidates || (job.files->len && !job.events->count))
		return fail(error, "no readable sample files in %s", places->str);
	if (job.events->count > MAX_CLASSES)
		return fail(error, "more events than the limit of %d classes", MAX_CLASSES);

	declare_events(&job);
	modules_open_used(job.images->modules);
	if (modules_by_symbol(job.images->modules))
		parallel_for(import->options->jobs, job.files->len, find_symbols, &job);
	for_each_in(const struct listed_file, file, job.files)
		announce_symbols(file);
	modules_add_announced(job.images->modules);
	g_autoptr(GArray) frames = array_of(location_id);
	for_each_in(struct listed_file, file, job.files) {
		if (!file->defect)
			add_file(&job, file, frames);
		g_clear_pointer(&file->entries, g_free);
	}
	import_holds(import, HOLDS_SYMBOLS | HOLDS_SYMBOL_ADDRESSES | HOLDS_SAMPLE_ADDRESSES);
	import->profile->sessions++;
	return true;
}

bool oprofile_import_session(struct import *import, const char *session, GError **error)
{
	g_autoptr(GPtrArray) sessions = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(sessions, g_strdup(session));
	return import_sessions(import, sessions, NULL, error);
}

bool oprofile_import(struct import *import, const char *samples, const char *archive,
		     GError **error)
{
	GPtrArray *named = import->spec->values[TAG_SESSION];
	g_autoptr(GPtrArray) sessions = g_ptr_array_new_with_free_func(g_free);
	for (unsigned i = 0; i < MAX(named->len, 1); i++) {
		const char *name = named->len ? named->pdata[i] : "current";
		g_autofree char *path = *name == '.' || *name == '/'
						? g_strdup(name)
						: g_build_filename(samples, name, NULL);
		if (archive && g_str_has_prefix(path, archive)) {
			char *inside = path_resolve(archive, path + strlen(archive));
			if (inside || g_file_test(path, G_FILE_TEST_IS_SYMLINK)) {
				g_free(path);
				path = inside;
			}
		}
		if (path &&
		    !g_ptr_array_find_with_equal_func(import->spec->values[TAG_SESSION_EXCLUDE],
						      name, g_str_equal, NULL) &&
		    !g_ptr_array_find_with_equal_func(sessions, path, g_str_equal, NULL))
			g_ptr_array_add(sessions, g_steal_pointer(&path));
	}
	if (!sessions->len)
		return fail(error, "no session is left to read in %s", samples);
	return import_sessions(import, sessions, archive, error);
}
