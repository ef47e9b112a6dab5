#include "modules.h"

#include "archive_files.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "model/names.h"

Finder *import_finder(const struct import *import, const char *archive, GError **error)
{
	const struct import_options *options = import->options;
	struct search_places places = { archive, options->root, options->image_paths,
					options->debuginfod };
	return finder_new(import->binaries, &places, error);
}

Modules *modules_new(struct import *import, enum symbol_extent extent, module_opener *open,
		     void *importer)
{
	// By default, what is read as opreport reads it also has its one row for each image.
	enum unnamed unnamed = import->options->unnamed;
	bool parts_unnamed = unnamed == UNNAMED_BY_INPUT ? extent == EXTENT_STATED
							 : unnamed == UNNAMED_FUNCTIONS;
	Modules *modules = g_new(Modules, 1);
	*modules = (Modules){ .import = import,
			      .all = g_ptr_array_new(),
			      .extent = extent,
			      .parts_unnamed = parts_unnamed,
			      .open = open,
			      .importer = importer,
			      .calls = array_of(struct inlined_call) };
	return modules;
}

void modules_free(Modules *modules)
{
	keep_modules(modules);
	for (unsigned i = 0; i < modules->all->len; i++) {
		struct module *module = modules->all->pdata[i];
		g_free(module->path);
		g_free(module->found);
		g_free(module->unit);
		g_free(module->only_name);
		g_free(module->by_symbol);
		g_free(module->announced);
		g_clear_pointer(&module->announced_offsets, g_array_unref);
		g_free(module);
	}
	g_ptr_array_unref(modules->all);
	g_array_unref(modules->calls);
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
	pthread_mutex_lock(&module->lock);
	if (!module->opened)
		modules->open(modules->importer, module);
	module->opened = true;
	pthread_mutex_unlock(&module->lock);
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

void module_use_elf(struct module *module, Finder *finder, const char *file)
{
	module->binary = finder_open_elf(finder, file);
	module->problem = module->binary ? IMAGE_FINE : IMAGE_DAMAGED;
	g_free(module->found);
	module->found = g_strdup(file);
}

bool module_try_elf(struct module *module, Finder *finder, const char *file, const char *build_id)
{
	if (!file)
		return false;
	Binary *binary = finder_open_elf(finder, file);
	if (binary && (!build_id || build_ids_match(build_id, binary_build_id(binary)))) {
		module_use_elf(module, finder, file);
		return true;
	}
	module->problem = binary ? IMAGE_REBUILT : IMAGE_DAMAGED;
	return false;
}

bool module_search_elf(struct module *module, Finder *finder, const char *path,
		       const char *build_id)
{
	const GPtrArray *namesakes = finder_by_name(finder, path);
	const char *only = namesakes ? finder_only_build(namesakes) : NULL;
	bool by_name = module_try_elf(module, finder, only, build_id);
	// A debug file has no unwind tables, so the image itself is better if it can be found.
	if (by_name && binary_bytes(module->binary, binary_text_address(module->binary), 1).size)
		return true;
	if (namesakes && !only)
		module->problem = build_id ? IMAGE_REBUILT : IMAGE_AMBIGUOUS;
	g_autofree char *file = build_id ? finder_by_build_id(finder, build_id, "elf") : NULL;
	bool found = module_try_elf(module, finder, file, build_id) || by_name;
	module->problem = found ? IMAGE_FINE : module->problem;
	return found;
}

enum image_problem listing_problem(const char *file)
{
	struct stat status;
	return !stat(file, &status) && status.st_size > MAX_WHOLE_BYTES ? IMAGE_LISTING_TOO_LARGE
									: IMAGE_LISTING_UNREADABLE;
}

bool module_address(const struct module *module, uint64_t offset, uint64_t *address)
{
	*address = offset + module->bias;
	return module->binary && (module->base == FROM_BIAS ||
				  binary_address_of_offset(module->binary, offset, address));
}

static char *shown_path(const struct import *import, const char *file)
{
	return binary_cache_shown_path(import->binaries, file) ?: import_shown_path(import, file);
}

image_id module_image(Modules *modules, struct module *module)
{
	if (module->image != NO_ID)
		return module->image;
	struct import *import = modules->import;
	g_autofree char *found = module->found ? shown_path(import, module->found) : NULL;
	module->image = profile_add_image(import->profile, module->path,
					  modules->shows_recorded_paths ? NULL : found,
					  module->binary ? binary_build_id(module->binary) : NULL);
	struct image *image = profile_image(import->profile, module->image);
	image->file = found ? profile_text(import->profile, found) : image->file;
	image->binary = module->binary ?: image->binary;
	image->problem = module->problem ?: image->problem;
	if (import->options->verbose && found) {
		const char *debug = module->binary ? binary_debug_file(module->binary) : NULL;
		g_autofree char *also = debug ? shown_path(import, debug) : NULL;
		import_note(import, "%s: %zu symbols from %s%s%s", module->path,
			    module->binary ? binary_symbol_count(module->binary) : 0, found,
			    also ? " and " : "", also ?: "");
	}
	return module->image;
}

static struct source_line keep_line(Profile *profile, struct code_line line)
{
	return (struct source_line){ profile_text(profile, line.file), line.number };
}

// Between builds, where lines move, the declaring file is what tells namesakes apart.
static void note_declaration(Profile *profile, struct symbol *symbol,
			     const struct inlined_call *function)
{
	symbol->declared = function->declaration != DECLARATION_UNKNOWN;
	if (!symbol->declared || function->declaration == DECLARATION_GLOBAL)
		return;
	symbol->copy = function->declaration;
	symbol->unit = profile_text(profile, base_name(function->declared.file));
}

static location_id add_symbol(Modules *modules, struct module *module,
			      const struct code_symbol *code)
{
	Profile *profile = modules->import->profile;
	const struct needs *needs = &modules->import->options->needs;
	struct symbol symbol = {
		.image = module_image(modules, module),
		.name = profile_text(profile, code ? code->name : module->only_name),
		.address = code ? code->address : 0,
		.unit = code && !module->is_listing ? profile_text(profile, code->unit) : NULL,
		.placed = true
	};
	if (code && needs->lines)
		symbol.line = keep_line(profile, binary_line_at(module->binary, code->address));
	if (code && needs->inlines) {
		struct inlined_call function = binary_outermost_at(module->binary, code->address);
		note_declaration(profile, &symbol, &function);
	}
	return profile_locate_symbol(profile, &symbol);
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
		*location = add_symbol(modules, module, binary_symbol(module->binary, index));
	return *location;
}

void module_announce_symbol(Modules *modules, struct module *module, uint32_t index)
{
	if (!module->announced)
		module->announced = g_new0(bool, binary_symbol_count(module->binary));
	modules->announced += !module->announced[index];
	module->announced[index] = true;
}

static bool needs_debug_data(const Modules *modules)
{
	return modules->import->options->needs.lines || modules->import->options->needs.inlines;
}

void module_announce_offset(const Modules *modules, struct module *module, uint64_t offset)
{
	if (!needs_debug_data(modules))
		return;
	module->announced_offsets = module->announced_offsets ?: array_of(uint64_t);
	g_array_append_val(module->announced_offsets, offset);
}

// The caller frees the array.
static GArray *announced_addresses(const struct module *module)
{
	GArray *addresses = array_of(uint64_t);
	for (unsigned i = 0; module->announced_offsets && i < module->announced_offsets->len; i++) {
		uint64_t address;
		if (module_address(module, g_array_index(module->announced_offsets, uint64_t, i),
				   &address))
			g_array_append_val(addresses, address);
	}
	for (uint32_t i = 0; module->announced && i < binary_symbol_count(module->binary); i++) {
		if (module->announced[i])
			g_array_append_val(addresses, binary_symbol(module->binary, i)->address);
	}
	return addresses;
}

static void clear_wanted(void *data)
{
	g_array_unref(((struct wanted_addresses *)data)->addresses);
}

static void read_debug_data_ahead(const Modules *modules)
{
	const struct import_options *options = modules->import->options;
	g_autoptr(GArray) wanted = array_of(struct wanted_addresses);
	g_array_set_clear_func(wanted, clear_wanted);
	for (unsigned i = 0; i < modules->all->len; i++) {
		const struct module *module = modules->all->pdata[i];
		g_autoptr(GArray) addresses = announced_addresses(module);
		if (!addresses->len)
			continue;
		struct wanted_addresses each = { module->binary, g_steal_pointer(&addresses) };
		g_array_append_val(wanted, each);
	}
	binaries_read_ahead(wanted,
			    &(struct read_ahead){ options->needs.lines, options->needs.inlines,
						  options->jobs, options->progress });
}

void modules_add_announced(Modules *modules)
{
	if (needs_debug_data(modules))
		read_debug_data_ahead(modules);
	profile_expect_symbols(modules->import->profile, modules->announced);
	// Names are scattered in memory, so each is fetched this many symbols ahead.
	enum { AHEAD = 8 };
	for (unsigned i = 0; i < modules->all->len; i++) {
		struct module *module = modules->all->pdata[i];
		size_t count = module->announced ? binary_symbol_count(module->binary) : 0;
		for (uint32_t index = 0; index < count; index++) {
			if (index + AHEAD < count && module->announced[index + AHEAD])
				prefetch(binary_symbol(module->binary, index + AHEAD)->name);
			if (module->announced[index])
				module_symbol_location(modules, module, index);
		}
		if (count && !needs_debug_data(modules))
			binary_release_pages(module->binary);
	}
}

// Returns the location of the stub or unnamed function at an address, or NO_ID.
static location_id without_symbol(Modules *modules, struct module *module, uint64_t address)
{
	const struct code_symbol *stub = binary_stub_at(module->binary, address);
	if (stub)
		return add_symbol(modules, module, stub);
	struct code_symbol function;
	uint64_t length;
	if (!modules->parts_unnamed || module->only_name ||
	    !binary_find_function(module->binary, address, &function, &length))
		return NO_ID;
	g_autofree char *made_up = made_up_name(module->path, function.address);
	function.name = function.name ?: made_up;
	return add_symbol(modules, module, &function);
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
		module->unnamed = add_symbol(modules, module, NULL);
	return module->unnamed;
}

static location_id at_address(Profile *profile, symbol_id symbol, uint64_t address,
			      struct code_line line)
{
	struct location location = { address, symbol, line.number,
				     profile_text(profile, line.file) };
	return profile_add_location(profile, &location);
}

static struct code_line line_if_wanted(const Modules *modules, const struct module *module,
				       uint64_t address)
{
	return modules->import->options->needs.lines && module->binary
		       ? binary_line_at(module->binary, address)
		       : (struct code_line){ 0 };
}

location_id module_location(Modules *modules, struct module *module, uint64_t offset)
{
	Profile *profile = modules->import->profile;
	location_id location = symbol_location(modules, module, offset);
	if (!modules->import->options->needs.addresses)
		return location;
	uint64_t address;
	module_address(module, offset, &address);
	struct code_line line = line_if_wanted(modules, module, address);
	// opreport shows an address without a name as it was recorded.
	if (location == module->unnamed && modules->extent == EXTENT_TO_NEXT)
		address = offset;
	return at_address(profile, profile_location(profile, location)->symbol, address, line);
}

static struct symbol inlined_symbol(Modules *modules, const struct module *module,
				    const struct inlined_call *call)
{
	Profile *profile = modules->import->profile;
	struct symbol symbol = { .image = module->image,
				 .name = profile_text(profile, call->name) };
	if (modules->import->options->needs.lines)
		symbol.line = keep_line(profile, call->declared);
	note_declaration(profile, &symbol, call);
	return symbol;
}

// Go does not say where an inlined function is declared, so it goes by the lowest line seen in it.
static void place_undeclared(Profile *profile, location_id location, struct code_line line)
{
	struct source_line *known =
		&profile_symbol(profile, profile_location(profile, location)->symbol)->line;
	if (line.file && line.number &&
	    (!known->file ||
	     (COMPARE(line.number, known->number) ?: strcmp(line.file, known->file)) < 0))
		*known = keep_line(profile, line);
}

void module_frames(Modules *modules, struct module *module, uint64_t offset, GArray *out)
{
	Profile *profile = modules->import->profile;
	const struct needs *needs = &modules->import->options->needs;
	location_id outermost = module_location(modules, module, offset);
	uint64_t address = 0;
	g_array_set_size(modules->calls, 0);
	if (needs->inlines && module_address(module, offset, &address))
		binary_inlined_at(module->binary, address, modules->calls);
	if (modules->calls->len) {
		// Each function is at the line from which it called the one inside it.
		struct code_line line = line_if_wanted(modules, module, address);
		for_each_in(const struct inlined_call, call, modules->calls) {
			struct symbol symbol = inlined_symbol(modules, module, call);
			location_id location =
				needs->addresses
					? at_address(profile, profile_add_symbol(profile, &symbol),
						     address, line)
					: profile_locate_symbol(profile, &symbol);
			g_array_append_val(out, location);
			if (!call->declared.file)
				place_undeclared(profile, location, line);
			line = needs->lines ? call->site : line;
		}
		if (needs->addresses)
			outermost =
				at_address(profile, profile_location(profile, outermost)->symbol,
					   address, line);
	}
	g_array_append_val(out, outermost);
}
