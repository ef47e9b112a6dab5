#include "jit_methods.h"

#include "jit_modules.h"
#include "model/names.h"

struct compilation {
	struct module *module;
	uint32_t symbol, method;
};

struct method {
	struct compilation first;
	bool is_repeated, has_tiers;
	location_id location; // NO_ID until it is in the profile
};

// The methods of one process, by their names without a tier.
struct process {
	Interner *methods;
	GArray *compilations; // of those that have several
};

static const char *name_of(const struct compilation *compilation)
{
	return binary_symbol(compilation->module->binary, compilation->symbol)->name;
}

static void add_compilations(struct process *process, struct module *module)
{
	g_autoptr(GString) name = g_string_new(NULL);
	for (uint32_t i = 0; i < binary_symbol_count(module->binary); i++) {
		struct compilation next = { module, i, 0 };
		append_without_tier(g_string_truncate(name, 0), name_of(&next));
		uint32_t known = process->methods->count;
		next.method = interner_add(process->methods, name->str, name->len);
		struct method *method = interner_value(process->methods, next.method);
		if (next.method == known) {
			*method = (struct method){ .first = next, .location = NO_ID };
			continue;
		}
		if (!method->is_repeated)
			g_array_append_val(process->compilations, method->first);
		g_array_append_val(process->compilations, next);
		method->is_repeated = true;
		method->has_tiers |= strcmp(name_of(&method->first), name_of(&next)) != 0;
	}
}

static void set_location(struct module *module, uint32_t symbol, location_id location)
{
	if (!module->by_symbol)
		module->by_symbol = ids_new(binary_symbol_count(module->binary));
	module->by_symbol[symbol] = location;
}

// A method keeps the name that the runtime gave it, unless it was given several.
static location_id method_location(Modules *modules, const Interner *methods, uint32_t id)
{
	struct method *method = interner_value(methods, id);
	if (method->location != NO_ID)
		return method->location;
	struct code_symbol code =
		*binary_symbol(method->first.module->binary, method->first.symbol);
	g_autofree char *without_tier = span_dup(interner_span(methods, id));
	if (method->has_tiers)
		code.name = without_tier;
	method->location = module_add_symbol(modules, method->first.module, &code);
	return method->location;
}

static void unite(Modules *modules, const GPtrArray *of_process)
{
	g_autoptr(Interner) methods = interner_new(sizeof(struct method));
	g_autoptr(GArray) repeated = array_of(struct compilation);
	for (unsigned i = 0; i < of_process->len; i++)
		add_compilations(&(struct process){ methods, repeated }, of_process->pdata[i]);
	for_each_in(const struct compilation, compilation, repeated) {
		location_id location = method_location(modules, methods, compilation->method);
		set_location(compilation->module, compilation->symbol, location);
		module_image(modules, compilation->module);
	}
}

static void disown(Modules *modules, struct module *module)
{
	struct symbol unnamed = { .image = module_image(modules, module), .placed = true };
	location_id location = profile_locate_symbol(modules->import->profile, &unnamed);
	for (uint32_t i = 0; i < binary_symbol_count(module->binary); i++)
		set_location(module, i, location);
	import_warn(modules->import,
		    "%s: several recorded processes had that pid, and only the last is named",
		    module->path);
}

// Returns what the modules of one process have in common, or NULL if the code is not generated.
static char *process_key(const struct perf_image *image, uint32_t index)
{
	const char *path = image->module.path;
	if (image->identity.kind == KIND_JIT_MAP || image->identity.kind == KIND_JIT_DUMP)
		return g_strdup_printf("%u", index);
	return jit_is_injected(span_of(path)) ? span_dup(span_between(path, strrchr(path, '-')))
					      : NULL;
}

void methods_unite(PerfImages *images)
{
	Modules *modules = images->modules;
	g_autoptr(Interner) maps = interner_new(0);
	g_autoptr(Interner) processes = interner_new(0);
	g_autoptr(GPtrArray) groups =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	for (uint32_t index = modules->all->len; index-- > 0;) {
		struct perf_image *image = modules->all->pdata[index];
		struct module *module = &image->module;
		uint32_t known = maps->count;
		bool is_overwritten =
			image->identity.kind == KIND_JIT_MAP &&
			interner_add(maps, module->path, strlen(module->path)) < known;
		g_autofree char *key =
			module->used && module->binary ? process_key(image, index) : NULL;
		if (!key)
			continue;
		if (is_overwritten) {
			disown(modules, module);
			continue;
		}
		uint32_t group = interner_add(processes, key, strlen(key));
		if (group == groups->len)
			g_ptr_array_add(groups, g_ptr_array_new());
		g_ptr_array_add(groups->pdata[group], module);
	}
	for (unsigned i = 0; i < groups->len; i++)
		unite(modules, groups->pdata[i]);
}
