// Turns offsets in the code that a recording names into locations of the profile.
#pragma once

#include "importer.h"

#include <pthread.h>

enum offset_base {
	FROM_FILE_START,
	FROM_BIAS, // address = offset + bias
};

// An importer embeds this as the first member of its own struct, and decides what file it is.
struct module {
	char *path; // as recorded
	bool used;  // set before modules_open_used()

	// Set by the importer's opener.
	Binary *binary; // NULL if there are no names
	char *found;    // a real path, or NULL
	enum image_problem problem;
	enum offset_base base;
	uint64_t bias;
	bool is_listing; // the binary lists a whole kernel, so only the symbols of `unit` count
	char *unit;
	char *only_name; // if set, all its code goes by this name

	bool opened;
	pthread_mutex_t lock;
	image_id image;
	location_id unnamed, *by_symbol;  // each is NO_ID until it is in the profile
	const struct code_origin *origin; // the one that was last used
	bool *announced;                  // by symbol
};

typedef void module_opener(void *importer, struct module *module);

typedef struct {
	struct import *import;
	GPtrArray *all;
	enum symbol_extent extent;
	bool parts_unnamed; // code without a symbol gets a row for each function
	module_opener *open;
	void *importer;
	// Set this to show images as they were recorded, and not where their files were found.
	bool shows_recorded_paths;
	// Set this if several files may have been at one path. It returns what tells a module's
	// file from the others, which the caller frees. Archives store that text, so it must not
	// change.
	char *(*edition_of)(const struct module *module);
	size_t announced; // how many symbols
} Modules;

// A finder for the places that the options name. `archive` may be NULL.
Finder *import_finder(const struct import *import, const char *archive, GError **error);

Modules *modules_new(struct import *import, enum symbol_extent extent, module_opener *open,
		     void *importer);
void modules_free(Modules *modules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Modules, modules_free)

// Appends a zeroed struct of `size` bytes that starts with a struct module.
void *modules_add(Modules *modules, struct span path, size_t size);

// Opens the module if no thread has yet.
void module_open(Modules *modules, struct module *module);
// Opens those marked as used, on all threads, if the view needs symbols.
void modules_open_used(Modules *modules);
// For openers: takes `file` as the module's ELF image, or notes that it is damaged.
void module_use_elf(struct module *module, Finder *finder, const char *file);
// For openers: takes `file` if it has the build-id, and else notes why not. Either may be NULL.
bool module_try_elf(struct module *module, Finder *finder, const char *file, const char *build_id);
// For openers, when the recorded path will not do: looks under --image-path for the base name of
// `path`, and then everywhere for the build-id, which may be NULL.
bool module_search_elf(struct module *module, Finder *finder, const char *path,
		       const char *build_id);
// For openers: says why a kallsyms file or JIT map that is there could not be read.
enum image_problem listing_problem(const char *file);
// Turns an offset into an address of the module's binary. Fails if it has no binary, or none there.
bool module_address(const struct module *module, uint64_t offset, uint64_t *address);

// Whether the view can do with a sample's symbol, and needs nothing that varies within one.
static inline bool modules_by_symbol(const Modules *modules)
{
	const struct needs *needs = &modules->import->options->needs;
	return !needs->addresses && !needs->inlines;
}

// Any thread may find the index of an offset's symbol, which is most of the work of naming it.
// NO_ID means that no symbol holds it, and then only module_location() can name it.
uint32_t module_find_symbol(const Modules *modules, const struct module *module, uint64_t offset);
// Does the same, and tells for at least how many bytes the name stays the same. For `near`, see
// binary_find_run().
uint32_t module_find_run(const struct module *module, uint64_t offset, uint32_t *near,
			 uint64_t *length);

// For an offset that no symbol holds: cuts *length down to where another unnamed function may
// start.
void module_limit_unnamed_run(const struct module *module, uint64_t offset, uint64_t *length);

// The rest add to the profile, and are for one thread.
// `code` is NULL for all the code that has no name.
location_id module_add_symbol(Modules *modules, struct module *module,
			      const struct code_symbol *code);
location_id module_symbol_location(Modules *modules, struct module *module, uint32_t index);
// Symbols announced first are added in the order of their tables. That order is kind to the
// processor's cache, here and in every later pass over symbols.
void module_announce_symbol(Modules *modules, struct module *module, uint32_t index);
void modules_add_announced(Modules *modules);
image_id module_image(Modules *modules, struct module *module);
location_id module_location(Modules *modules, struct module *module, uint64_t offset);
