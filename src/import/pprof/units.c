#include "units.h"

// The files of the entries of one name, but for those that are only included.
struct sources {
	const char *first;
	bool has_several;
};

bool pprof_is_mangled(struct span name)
{
	return span_starts(name, "_Z") || span_starts(name, "__Z") || span_starts(name, "_R");
}

static bool has_extension(const char *file, const char *const *extensions)
{
	const char *dot = strrchr(base_name(file), '.');
	return g_strv_contains(extensions, dot ?: "");
}

// The headers of the C++ library have no extension.
static bool is_included(const char *file)
{
	static const char *const extensions[] = { ".h",   ".hh",  ".hpp", ".hxx", ".inc",
						  ".inl", ".ipp", ".tcc", ".def", NULL };
	return has_extension(file, extensions) || strstr(file, "/include/c++/");
}

// Whether a program can have only one function of that name. In Go and Rust, a name includes its
// package. In C++ the linker sees to it, except for static functions and anonymous namespaces.
static bool is_unique(const char *name, const char *file)
{
	static const char *const with_packages[] = { ".go", ".s", ".rs", NULL };
	if (g_str_has_prefix(name, "_ZL") || strstr(name, "_GLOBAL__N_") ||
	    strstr(name, "(anonymous namespace)"))
		return false;
	return pprof_is_mangled(span_of(name)) || strstr(name, "::") ||
	       has_extension(file, with_packages);
}

void pprof_settle_units(const GPtrArray *symbols)
{
	// Names and files are the profile's own strings, so their addresses tell them apart.
	g_autoptr(Interner) by_name = interner_new(sizeof(struct sources));
	for_each_pointer(const struct symbol, symbol, symbols) {
		if (!symbol->name || !symbol->unit || is_included(symbol->unit))
			continue;
		struct sources *sources = interner_put(by_name, &symbol->name, sizeof symbol->name);
		sources->first = sources->first ?: symbol->unit;
		sources->has_several |= sources->first != symbol->unit;
	}
	for_each_pointer(struct symbol, symbol, symbols) {
		const struct sources *sources =
			interner_put(by_name, &symbol->name, sizeof symbol->name);
		if (!symbol->name || !sources->first || is_unique(symbol->name, sources->first))
			symbol->unit = NULL;
		else if (!sources->has_several)
			symbol->unit = sources->first;
		symbol->copy = symbol->unit ? g_str_hash(symbol->unit) : 0;
	}
}
