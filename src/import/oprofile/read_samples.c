// Reads the sample files of a listing, and adds their counts to the profile.
#include "listing.h"

#include "../common/archive_files.h"
#include "../common/session_events.h"
#include "../common/timing.h"
#include "base/limits.h"
#include "base/pages.h"
#include "base/parallel.h"
#include "import/event_files.h"
#include "io/files.h"
#include "io/scratch.h"

#include <sys/file.h>

// A sample has one end, which is where it fell. An arc has the callee's and the caller's.
enum end { END_TARGET, END_CALLER, ENDS };

struct entry {
	uint64_t key;
	uint32_t count;
	uint32_t symbols[ENDS]; // NO_ID if not yet known
} __attribute__((packed, aligned(4)));

struct loaded_file {
	struct listed_file *listed;
	GError *defect; // why it is of no use, or NULL
	struct sample_file header;
	struct entry *entries;
	size_t entry_count;
	uint32_t event; // an index into the job's
};

// The events of a session, before they are ordered and declared to the profile.
struct session_event {
	const struct loaded_file *first;
	uint32_t unit_mask;
	event_id id;
};

typedef struct {
	struct import *import;
	SessionImages *images;
	GArray *files;     // struct loaded_file
	Interner *events;  // "NAME.COUNT.MASK" -> struct session_event
	Catalog *arc_ends; // struct arc_end; NULL unless addresses or inlined code matter
} Job;

static void job_clear(Job *job)
{
	for_each_in(struct loaded_file, file, job->files) {
		g_free(file->entries);
		g_clear_error(&file->defect);
	}
	g_array_unref(job->files);
	interner_free(job->events);
	catalog_free(job->arc_ends);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

static void read_file(void *data, size_t index, unsigned worker)
{
	(void)worker;
	Job *job = data;
	struct loaded_file *file = &g_array_index(job->files, struct loaded_file, index);
	progress_set(job->import->options->progress, READING_SAMPLES, index, job->files->len);
	g_autoptr(GError) cause = NULL;
	if (g_file_test(file->listed->path, G_FILE_TEST_IS_SYMLINK)) {
		(void)fail(&file->defect, "is a link, and might lead out of the session");
		return;
	}
	g_autoptr(GBytes) bytes = file_read(file->listed->path, &cause);
	if (!bytes) {
		(void)fail(&file->defect, "cannot be read%s",
			   cause->message + strlen(file->listed->path));
		return;
	}
	if (!sample_file_parse(span_of_bytes(bytes), &file->listed->stated, &file->header,
			       &file->defect))
		return;
	file->entries = g_malloc(cursor_left(&file->header.nodes) / SAMPLE_NODE_SIZE *
				 sizeof(struct entry));
	uint64_t key;
	for (uint32_t count; sample_file_next(&file->header, &key, &count);) {
		if (count)
			file->entries[file->entry_count++] =
				(struct entry){ key, count, { NO_ID, NO_ID } };
	}
}

// A program may have been rebuilt between two recordings. Each file of samples states the time of
// its image, and each file of arcs that of its caller. Any other mention of an image means the
// build that the same session has stated.
static void assign_builds(Job *job)
{
	for_each_in(const struct loaded_file, file, job->files) {
		struct listed_file *listed = file->listed;
		if (!file->defect)
			listed->image = session_image_built_at(job->images, listed->session,
							       listed->image, file->header.mtime);
	}
	for_each_in(const struct loaded_file, file, job->files) {
		struct listed_file *listed = file->listed;
		listed->app = session_image_built_at(job->images, listed->session, listed->app, 0);
		if (listed->callee)
			listed->callee = session_image_built_at(job->images, listed->session,
								listed->callee, 0);
	}
}

// Passes what a file's header says on to its images.
static void note_images(Job *job, const struct loaded_file *file)
{
	const struct listed_file *listed = file->listed;
	listed->app->module.used = listed->image->module.used = true;
	listed->image->is_kernel |= file->header.is_kernel;
	if (listed->callee) {
		listed->callee->module.used = true;
		listed->callee->is_kernel |= file->header.callee_is_kernel;
	}
	struct stat status;
	if (file->header.is_kernel && !listed->callee && !stat(listed->path, &status))
		job->images->recorded =
			MIN(job->images->recorded ?: status.st_mtime, status.st_mtime);
}

static void note_event(Job *job, struct loaded_file *file)
{
	bool merged = job->import->options->merges_unit_masks;
	g_autofree char *key = g_strdup_printf(
		"%.*s.%" PRIu64 ".%" PRIu64, SPAN_ARG(file->listed->name.event),
		file->listed->name.count, merged ? 0 : file->listed->name.unit_mask);
	file->event = interner_add(job->events, key, strlen(key) + 1);
	struct session_event *event = interner_value(job->events, file->event);
	event->first = event->first ?: file;
	event->unit_mask |= (uint32_t)file->listed->name.unit_mask;
}

// opreport's order of columns: by unit mask, then by name and count as text.
static int compare_events(const void *left, const void *right, void *data)
{
	const Job *job = data;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	const struct session_event *x = interner_value(job->events, a),
				   *y = interner_value(job->events, b);
	bool merged = job->import->options->merges_unit_masks;
	return (merged ? 0 : COMPARE(x->unit_mask, y->unit_mask))
		       ?: strcmp(interner_key(job->events, a), interner_key(job->events, b));
}

static void declare_event(struct import *import, struct session_event *declared)
{
	const struct loaded_file *file = declared->first;
	const struct cpu_type *cpu = cpu_type_of(file->header.version, file->header.cpu_type);
	char mhz[G_ASCII_DTOSTR_BUF_SIZE];
	import_machine(import, cpu->name, cpu->directory,
		       file->header.mhz > 0
			       ? g_ascii_formatd(mhz, sizeof mhz, "%g", file->header.mhz)
			       : NULL);
	g_autofree char *name = span_dup(file->listed->name.event);
	struct event_texts texts = describe_event(event_files_directory(), cpu->directory, name,
						  file->header.event_code, declared->unit_mask);
	declared->id = import_session_event(
		import, (struct event){ .name = name,
					.period = file->listed->name.count,
					.description = texts.description,
					.mask_description = texts.mask_description,
					.unit_mask = declared->unit_mask });
	profile_note_period(import->profile, declared->id, file->listed->name.count, false);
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

static unsigned end_count(const struct loaded_file *file)
{
	return file->listed->callee ? ENDS : 1;
}

// A sample's key is its offset, and an arc's is caller << 32 | callee.
static struct module *module_of_end(const struct loaded_file *file, const struct entry *entry,
				    enum end end, uint64_t *offset)
{
	const struct listed_file *listed = file->listed;
	if (listed->callee && end == END_TARGET) {
		*offset = (uint32_t)entry->key + listed->callee_base;
		return &listed->callee->module;
	}
	*offset = (end == END_CALLER ? entry->key >> 32 : entry->key) + listed->base;
	return &listed->image->module;
}

// Where no address is wanted, a symbol's samples are one entry, however many addresses they have.
static void merge_by_symbol(struct loaded_file *file, size_t symbol_count)
{
	g_autofree uint32_t *entry_of = ids_new(symbol_count);
	uint32_t kept = 0;
	for (size_t i = 0; i < file->entry_count; i++) {
		struct entry entry = file->entries[i];
		uint32_t symbol = entry.symbols[END_TARGET],
			 known = symbol == NO_ID ? NO_ID : entry_of[symbol];
		if (known != NO_ID && entry.count <= UINT32_MAX - file->entries[known].count) {
			file->entries[known].count += entry.count;
			continue;
		}
		if (symbol != NO_ID)
			entry_of[symbol] = kept;
		file->entries[kept++] = entry;
	}
	file->entry_count = kept;
	file->entries = g_renew(struct entry, file->entries, kept);
}

static void find_symbols(void *data, size_t index, unsigned worker)
{
	(void)worker;
	const Job *job = data;
	struct loaded_file *file = &g_array_index(job->files, struct loaded_file, index);
	for (size_t i = 0; i < file->entry_count; i++) {
		for (enum end end = 0; end < end_count(file); end++) {
			uint64_t offset;
			const struct module *module =
				module_of_end(file, &file->entries[i], end, &offset);
			file->entries[i].symbols[end] =
				module_find_symbol(job->images->modules, module, offset);
		}
	}
	// Clearing a place for each symbol would not pay for a file with few entries.
	const Binary *binary = file->listed->image->module.binary;
	if (!file->listed->callee && binary && file->entry_count > binary_symbol_count(binary) / 8)
		merge_by_symbol(file, binary_symbol_count(binary));
}

static void announce_symbols(const Job *job, const struct loaded_file *file)
{
	for (size_t i = 0; i < file->entry_count; i++) {
		for (enum end end = 0; end < end_count(file); end++) {
			uint64_t offset;
			struct module *module =
				module_of_end(file, &file->entries[i], end, &offset);
			if (file->entries[i].symbols[end] != NO_ID)
				module_announce_symbol(job->images->modules, module,
						       file->entries[i].symbols[end]);
		}
	}
}

// An address at which arcs start or end.
struct arc_end {
	struct code_place {
		uint64_t module, offset;
	} key;
	location_id location;
	bool is_located, is_return_address;
};

static void note_returns(Job *job, const struct loaded_file *file)
{
	for (size_t i = 0; file->listed->callee && i < file->entry_count; i++) {
		struct code_place place;
		place.module = (uintptr_t)module_of_end(file, &file->entries[i], END_CALLER,
							&place.offset);
		((struct arc_end *)catalog_put(job->arc_ends, &place))->is_return_address = true;
	}
}

// A return address lies behind its call, and so maybe on the next line or past the inlined code
// that called. An arc's caller always is one, and its callee unless the sample fell there.
static location_id locate_arc_end(const Job *job, struct module *module, uint64_t offset)
{
	Modules *modules = job->images->modules;
	struct arc_end *end =
		catalog_put(job->arc_ends, &(struct code_place){ (uintptr_t)module, offset });
	if (end->is_located)
		return end->location;
	if (end->is_return_address && offset &&
	    module_find_symbol(modules, module, offset - 1) ==
		    module_find_symbol(modules, module, offset))
		offset--;
	end->is_located = true;
	return end->location = module_location(modules, module, offset);
}

static location_id locate_end(const Job *job, const struct loaded_file *file,
			      const struct entry *entry, enum end end)
{
	uint64_t offset;
	struct module *module = module_of_end(file, entry, end, &offset);
	if (entry->symbols[end] != NO_ID)
		return module_symbol_location(job->images->modules, module, entry->symbols[end]);
	if (job->arc_ends && file->listed->callee)
		return locate_arc_end(job, module, offset);
	return module_location(job->images->modules, module, offset);
}

static void add_file(Job *job, const struct loaded_file *file)
{
	struct import *import = job->import;
	const struct listed_file *listed = file->listed;
	struct context context = { .has_columns = BY_IDS };
	context.event = ((struct session_event *)interner_value(job->events, file->event))->id;
	context.application = module_image(job->images->modules, &listed->app->module);
	location_id ends[ENDS];
	struct record record = { .head = { .context = import_thread_context(
						   import, context,
						   sample_name_thread(&listed->name)),
					   .kind = listed->callee ? RECORD_ARC : RECORD_STACK },
				 .depth = end_count(file),
				 .frames = ends };
	double period = (double)MAX(listed->name.count, 1);
	for (size_t i = 0; record.head.context != NO_ID && i < file->entry_count; i++) {
		const struct entry *entry = &file->entries[i];
		record.amount = (struct amount){ entry->count, entry->count * period };
		for (enum end end = 0; end < record.depth; end++)
			ends[end] = locate_end(job, file, entry, end);
		profile_add_record(import->profile, &record);
	}
	if (listed->callee && file->entry_count)
		import_holds(import, HOLDS_ARCS);
}

static bool read_files(Job *job, Listing *listing, GError **error)
{
	for_each_in(struct listed_file, listed, listing->files) {
		struct loaded_file file = { .listed = listed };
		g_array_append_val(job->files, file);
	}
	parallel_for(job->import->options->jobs, job->files->len, read_file, job);
	assign_builds(job);
	for_each_in(struct loaded_file, file, job->files) {
		if (file->defect) {
			listing_skip(listing, file->listed->path, file->defect->message);
			import_lose(listing->import, DAMAGED);
			continue;
		}
		note_images(job, file);
		note_event(job, file);
	}
	listing_tell_skipped(listing);
	if (!listing->recordings->len &&
	    (!listing->found || (job->files->len && !job->events->count)))
		return fail(error, "no readable sample files in %s", listing->places->str);
	return job->events->count <= MAX_CLASSES ||
	       fail(error, "more events than the limit of %d classes", MAX_CLASSES);
}

static void add_files(Job *job)
{
	Modules *modules = job->images->modules;
	declare_events(job);
	modules_open_used(modules);
	if (modules_by_address(modules) == BY_ADDRESS_NOWHERE)
		parallel_for(job->import->options->jobs, job->files->len, find_symbols, job);
	else
		job->arc_ends = catalog_of(struct arc_end);
	for_each_in(const struct loaded_file, file, job->files)
		job->arc_ends ? note_returns(job, file) : announce_symbols(job, file);
	pages_give_back_freed(); // what merging the entries has freed
	modules_add_announced(modules);
	for_each_in(struct loaded_file, file, job->files) {
		if (!file->defect)
			add_file(job, file);
		g_clear_pointer(&file->entries, g_free);
	}
}

static bool import_sessions(struct import *import, const GPtrArray *sessions, const char *archive,
			    GError **error)
{
	g_autoptr(Listing) listing = listing_new(import, sessions, archive, error);
	if (!listing)
		return false;
	bool only_recordings = listing->recordings->len && !listing->files->len;
	if (!only_recordings && !import_check_timeless(import, "an OProfile session", error))
		return false;
	g_auto(Job) job = { .import = import,
			    .images = listing->images,
			    .files = array_of(struct loaded_file),
			    .events = interner_new(sizeof(struct session_event)) };
	if (!read_files(&job, listing, error))
		return false;
	listing_print_as_opreport(listing);
	add_files(&job);
	keep_modules(job.images->modules);
	import_holds(import, HOLDS_SYMBOLS | HOLDS_SYMBOL_ADDRESSES | HOLDS_SAMPLE_ADDRESSES);
	if (!only_recordings)
		profile_last_run(import->profile)->kind = RUN_SESSION;
	return listing_import_recordings(listing, error);
}

bool oprofile_import_session(struct import *import, const char *session, GError **error)
{
	g_autoptr(GPtrArray) sessions = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(sessions, g_strdup(session));
	return import_sessions(import, sessions, import->archive, error);
}

bool oprofile_import(struct import *import, const char *samples, const char *archive,
		     GError **error)
{
	// Scripts ask for a report as soon as they have told operf to stop.
	G_GNUC_UNUSED g_auto(SessionsLock) lock = sessions_lock(samples, LOCK_SH);
	if (scratch_is_used_in(samples) && !spec_has(import->spec, TAG_SESSION))
		import_warn(import,
			    "an operf is still recording into %s; its samples are in no "
			    "report until it is stopped",
			    samples);
	g_autoptr(GPtrArray) sessions = sessions_choose(import->spec, samples, archive, error);
	return sessions && import_sessions(import, sessions, archive, error);
}
