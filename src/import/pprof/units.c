#include "units.h"

// The files of the entries of one name, but for those that are only included.
struct sources {
	const char *first;
	bool has_several;
};

PprofUnits *pprof_units_new(void)
{
	return interner_new(sizeof(struct sources));
}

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

void pprof_units_add(PprofUnits *units, const char *name, const char *file)
{
	if (!name || !file || is_included(file))
		return;
	struct sources *sources = interner_put(units, &name, sizeof name);
	sources->first = sources->first ?: file;
	sources->has_several |= sources->first != file;
}

const char *pprof_units_find(const PprofUnits *units, const char *name, const char *file)
{
	uint32_t id = interner_find(units, &name, sizeof name);
	if (id == NO_ID)
		return NULL;
	const struct sources *sources = interner_value(units, id);
	if (is_unique(name, sources->first))
		return NULL;
	return sources->has_several ? file : sources->first;
}
