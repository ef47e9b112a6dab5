#include "modules.h"

#include "base/parallel.h"
#include "model/names.h"

Modules *modules_new(struct import *import, const char *archive, enum symbol_extent extent,
		     module_opener *open, module_version *version_of, void *importer,
		     GError **error)
{
	const struct import_options *options = import->options;
	struct search_places places = { archive, options->root, options->image_paths,
					options->debuginfod };
	Finder *finder = finder_new(import->binaries, &places, error);
	if (!finder)
		return NULL;
	// By default, what is read as opreport reads it also has its one row for each image.
	enum unnamed unnamed = options->unnamed;
	bool parts_unnamed = unnamed == UNNAMED_BY_INPUT ? extent == EXTENT_STATED
							 : unnamed == UNNAMED_FUNCTIONS;
	Modules *modules = g_new(Modules, 1);
	*modules = (Modules){ .import = import,
			      .all = g_ptr_array_new(),
			      .extent = extent,
			      .parts_unnamed = parts_unnamed,
			      .finder = finder,
			      .open = open,
			      .version_of = version_of,
			      .importer = importer };
	return modules;
}

void modules_free(Modules *modules)
{
	for_each_pointer(struct module, module, modules->all) {
		g_free(module->path);
		g_free(module->found);
		g_free(module->unit);
		g_free(module->only_name);
		g_free(module->by_symbol);
		g_free(module->announced);
		g_free(module);
	}
	g_ptr_array_unref(modules->all);
	finder_free(modules->finder);
	g_free(modules);
}

void *modules_add(Modules *modules, struct span path, size_t size)
{
	struct module *module = g_malloc0(size);
	module->path = span_dup(path);
	module->image = module->unnamed = NO_ID;
	pthread_mutex_init(&module->lock, NULL);
	g_ptr_array_add(modules->all, module);
	return module;
}

void module_open(Modules *modules, struct module *module)
{
	if (module->opened)
		return;
	hold_lock(&module->lock);
	if (!module->opened)
		modules->open(modules->importer, module);
	module->opened = true;
}

static void open_if_used(void *data, size_t index, unsigned worker)
{
	(void)worker;
	Modules *modules = data;
	struct module *module = modules->all->pdata[index];
	progress_set(modules->import->options->progress, "reading symbols", index,
		     modules->all->len);
	if (module->used)
		module_open(modules, module);
}

void modules_open_used(Modules *modules)
{
	const struct import_options *options = modules->import->options;
	if (options->needs.symbols)
		parallel_for(options->jobs, modules->all->len, open_if_used, modules);
}

bool module_address(const struct module *module, uint64_t offset, uint64_t *address)
{
	*address = offset + module->bias;
	return module->binary && (module->base == FROM_BIAS ||
				  binary_address_of_offset(module->binary, offset, address));
}

char *shown_image_path(const struct import *import, const char *file)
{
	return binary_cache_shown_path(import->binaries, file) ?: import_shown_path(import, file);
}

image_id module_image(Modules *modules, struct module *module)
{
	if (module->image != NO_ID)
		return module->image;
	struct import *import = modules->import;
	g_autofree char *found = module->found ? shown_image_path(import, module->found) : NULL;
	module->image = profile_add_image(import->profile, module->path,
					  modules_show_found_paths(modules) ? found : NULL,
					  module->binary ? binary_build_id(module->binary) : NULL);
	struct image *image = profile_image(import->profile, module->image);
	image->file = found ? profile_text(import->profile, found) : image->file;
	image->binary = module->binary ?: image->binary;
	image->problem = module->problem ?: image->problem;
	if (import->options->verbose && found) {
		const char *debug = module->binary ? binary_debug_file(module->binary) : NULL;
		g_autofree char *also = debug ? shown_image_path(import, debug) : NULL;
		import_note(import, "%s: %zu symbols from %s%s%s", module->path,
			    module->binary ? binary_symbol_count(module->binary) : 0, found,
			    also ? " and " : "", also ?: "");
	}
	return module->image;
}

static const struct code_origin *origin_of(Profile *profile, struct module *module, uint64_t shift)
{
	if (!module->origin || module->origin->shift != shift)
		module->origin = profile_origin(profile, module->binary, shift);
	return module->origin;
}

location_id module_add_symbol(Modules *modules, struct module *module,
			      const struct code_symbol *code)
{
	Profile *profile = modules->import->profile;
	struct symbol symbol = {
		.image = module_image(modules, module),
		.name = profile_text(profile, code ? code->name : module->only_name),
		.address = code ? code->address : 0,
		.unit = code && !module->is_listing ? profile_text(profile, code->unit) : NULL,
		.placed = true
	};
	location_id next = profile->locations->count, id = profile_locate_symbol(profile, &symbol);
	if (code && id == next) {
		struct location *location = catalog_at(profile->locations, id);
		location->origin = origin_of(profile, module, 0);
	}
	return id;
}

// One listing holds the kernel and all its modules. This drops a symbol that is another one's.
static uint32_t unless_foreign(const struct module *module, uint32_t index)
{
	bool is_foreign = index != NO_ID && module->is_listing &&
			  g_strcmp0(binary_symbol(module->binary, index)->unit, module->unit);
	return is_foreign ? NO_ID : index;
}

uint32_t module_find_symbol(const Modules *modules, const struct module *module, uint64_t offset)
{
	uint64_t address;
	return module_address(module, offset, &address)
		       ? unless_foreign(module, binary_find_symbol(module->binary, address,
								   modules->extent))
		       : NO_ID;
}

uint32_t module_find_run(const struct module *module, uint64_t offset, uint32_t *near,
			 uint64_t *length)
{
	uint64_t address;
	uint32_t index = NO_ID;
	*length = UINT64_MAX;
	if (module_address(module, offset, &address))
		index = unless_foreign(module,
				       binary_find_run(module->binary, address, near, length));
	if (module->binary && module->base == FROM_FILE_START) {
		uint64_t by_segment = binary_same_segment_for(module->binary, offset);
		*length = MIN(*length, by_segment);
	}
	return index;
}

void module_limit_unnamed_run(const struct module *module, uint64_t offset, uint64_t *length)
{
	uint64_t address, by_function;
	struct code_symbol function;
	if (!module_address(module, offset, &address))
		return;
	binary_find_function(module->binary, address, &function, &by_function);
	*length = MIN(*length, by_function);
}

location_id module_symbol_location(Modules *modules, struct module *module, uint32_t index)
{
	if (!module->by_symbol)
		module->by_symbol = ids_new(binary_symbol_count(module->binary));
	location_id *location = &module->by_symbol[index];
	if (*location == NO_ID)
		*location =
			module_add_symbol(modules, module, binary_symbol(module->binary, index));
	return *location;
}

void module_announce_symbol(Modules *modules, struct module *module, uint32_t index)
{
	if (!module->announced)
		module->announced = g_new0(bool, binary_symbol_count(module->binary));
	modules->announced += !module->announced[index];
	module->announced[index] = true;
}

void modules_add_announced(Modules *modules)
{
	profile_expect_symbols(modules->import->profile, modules->announced);
	// Names are scattered in memory, so each is fetched this many symbols ahead.
	enum { AHEAD = 8 };
	for_each_pointer(struct module, module, modules->all) {
		if (!module->announced)
			continue;
		size_t count = binary_symbol_count(module->binary);
		for (uint32_t index = 0; index < count; index++) {
			if (index + AHEAD < count && module->announced[index + AHEAD])
				prefetch(binary_symbol(module->binary, index + AHEAD)->name);
			if (module->announced[index])
				module_symbol_location(modules, module, index);
		}
		binary_release_pages(module->binary);
	}
}

// Returns the location of the stub or unnamed function at an address, or NO_ID.
static location_id without_symbol(Modules *modules, struct module *module, uint64_t address)
{
	const struct code_symbol *stub = binary_stub_at(module->binary, address);
	if (stub)
		return module_add_symbol(modules, module, stub);
	struct code_symbol function;
	uint64_t length;
	if (!modules->parts_unnamed || module->only_name ||
	    !binary_find_function(module->binary, address, &function, &length))
		return NO_ID;
	g_autofree char *made_up = made_up_name(module->path, function.address);
	function.name = function.name ?: made_up;
	return module_add_symbol(modules, module, &function);
}

static location_id symbol_location(Modules *modules, struct module *module, uint64_t offset)
{
	uint64_t address;
	uint32_t index = module_find_symbol(modules, module, offset);
	if (index != NO_ID)
		return module_symbol_location(modules, module, index);
	location_id location = module_address(module, offset, &address)
				       ? without_symbol(modules, module, address)
				       : NO_ID;
	if (location != NO_ID)
		return location;
	if (module->unnamed == NO_ID)
		module->unnamed = module_add_symbol(modules, module, NULL);
	return module->unnamed;
}

location_id module_location(Modules *modules, struct module *module, uint64_t offset)
{
	Profile *profile = modules->import->profile;
	location_id whole = symbol_location(modules, module, offset);
	uint64_t address;
	bool is_in_binary = module_address(module, offset, &address);
	const struct needs *needs = &modules->import->options->needs;
	// A binary without lines is still asked about the symbol, or else about the address, so
	// that it can tell what it lacks.
	bool is_asked = modules_by_address(modules) != BY_ADDRESS_NOWHERE && is_in_binary &&
			whole == module->unnamed;
	if (!module_by_address(modules, module) && !is_asked)
		return whole;
	// opreport shows an address without a name as it was recorded.
	bool shows_offset = whole == module->unnamed && modules->extent == EXTENT_TO_NEXT;
	struct location location = { .address = shows_offset ? offset : address,
				     .symbol = profile_location(profile, whole)->symbol };
	if (is_in_binary)
		location.origin = origin_of(profile, module, address - location.address);
	// An address that is kept only to find what is inlined there need not be unique.
	if (!needs->addresses)
		return catalog_append(profile->locations, &location);
	return profile_add_location(profile, &location);
}
