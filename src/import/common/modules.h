// Turns offsets in the code that a recording names into locations of the profile.
#pragma once

#include "importer.h"

enum offset_base {
	FROM_FILE_START,
	FROM_BIAS, // address = offset + bias
};

// What a recording says of the file that ran, besides its build-id. Absent parts are zero.
struct file_facts {
	enum { HOST_TRUSTED, HOST_OTHER, HOST_UNKNOWN } host; // for the last, the inode must vouch
	uint64_t inode, generation;
	uint64_t mtime;
	double used_by; // it was not written after this time, in seconds since 1970
};

// An importer embeds this as the first member of its own struct, and decides what file it is.
struct module {
	char *path; // as recorded
	struct file_facts recorded;
	bool used; // set before modules_open_used()

	// Set by the importer's opener.
	Binary *binary; // NULL if there are no names
	char *found;    // a real path, or NULL
	enum image_problem problem;
	enum offset_base base;
	uint64_t bias;
	bool is_listing; // the binary lists a whole kernel, so only the symbols of `unit` count
	char *unit;
	char *only_name; // if set, all its code goes by this name

	_Atomic bool opened;
	pthread_mutex_t lock;
	image_id image;
	location_id unnamed, *by_symbol;  // each is NO_ID until it is in the profile
	const struct code_origin *origin; // the one that was last used
	bool *announced;                  // by symbol
};

typedef void module_opener(void *importer, struct module *module);
// Returns what tells a module's file from others that were at its path, which the caller frees.
// Archives store that text, so it must not change.
typedef char *module_version(const struct module *module);

typedef struct {
	struct import *import;
	GPtrArray *all;
	enum symbol_extent extent;
	bool parts_unnamed; // code without a symbol gets a row for each function
	Finder *finder;
	module_opener *open;
	module_version *version_of;
	void *importer;
	size_t announced; // how many symbols
} Modules;

// Files are looked for in the places that the options name, and in `archive`, which may be NULL.
Modules *modules_new(struct import *import, const char *archive, enum symbol_extent extent,
		     module_opener *open, module_version *version_of, void *importer,
		     GError **error);
void modules_free(Modules *modules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Modules, modules_free)

// Appends a zeroed struct of `size` bytes that starts with a struct module.
void *modules_add(Modules *modules, struct span path, size_t size);

// Opens the module if no thread has yet.
void module_open(Modules *modules, struct module *module);
// Opens those marked as used, on all threads, if the view needs symbols.
void modules_open_used(Modules *modules);
// Turns an offset into an address of the module's binary. Fails if it has no binary, or none there.
bool module_address(const struct module *module, uint64_t offset, uint64_t *address);

// opreport shows images where their files were found, and other tools as they were recorded.
static inline bool modules_show_found_paths(const Modules *modules)
{
	return modules->extent == EXTENT_TO_NEXT;
}

// Returns the path by which the user knows a file that a finder gave. The caller frees it.
char *shown_image_path(const struct import *import, const char *file);

// Where a view cannot do with a sample's symbol, as it needs something that varies within one.
enum by_address { BY_ADDRESS_NOWHERE, BY_ADDRESS_WITH_LINES, BY_ADDRESS_EVERYWHERE };

static inline enum by_address modules_by_address(const Modules *modules)
{
	const struct needs *needs = &modules->import->options->needs;
	if (needs->addresses && !needs->addresses_for_lines)
		return BY_ADDRESS_EVERYWHERE;
	return needs->addresses || needs->inlines ? BY_ADDRESS_WITH_LINES : BY_ADDRESS_NOWHERE;
}

// Whether that is so in a module, which must have been opened.
static inline bool module_by_address(const Modules *modules, const struct module *module)
{
	enum by_address where = modules_by_address(modules);
	return where == BY_ADDRESS_EVERYWHERE ||
	       (where == BY_ADDRESS_WITH_LINES && module->binary &&
		binary_may_have_lines(module->binary));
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
