#include "call_names.h"

#include "symbols/demangle.h"

#include <dwarf.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

// Before DWARF 5, file 0 means none.
static struct code_line place_of(const struct describer *describer, Dwarf_Die *die,
				 unsigned file_attribute, unsigned line_attribute)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, number = 0;
	Dwarf_Die holder;
	Dwarf_Half version;
	dwarf_formudata(entry_attribute(die, line_attribute, &attribute), &number);
	if (dwarf_formudata(entry_attribute(die, file_attribute, &attribute), &file) ||
	    !dwarf_cu_die(attribute.cu, &holder, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (!file && version < 5))
		return (struct code_line){ NULL, (uint32_t)number };
	return (struct code_line){ describer->file_of(describer->data, &holder, file),
				   (uint32_t)number };
}

static char *place_as_text(void *describer, Dwarf_Die *die)
{
	struct code_line line = place_of(describer, die, DW_AT_decl_file, DW_AT_decl_line);
	return line.file ? g_strdup_printf("%s:%" PRIu32, base_name(line.file), line.number) : NULL;
}

static bool has_scopes(const struct describer *describer)
{
	int language = describer->language;
	return language != DW_LANG_C && language != DW_LANG_C89 && language != DW_LANG_C99 &&
	       language != DW_LANG_C11 && language != DW_LANG_Go;
}

// gcc gives a lambda's function no place, but only its class.
static Dwarf_Die declaring_entry(const struct describer *describer, Dwarf_Die *die)
{
	Dwarf_Die declared = *die;
	Dwarf_Attribute attribute;
	if (!entry_attribute(die, DW_AT_decl_line, &attribute) && has_scopes(describer))
		scopes_step_out(describer->scopes, &declared);
	return declared;
}

// Rust's older mangling spells all the closures of a function alike. This returns the name of one
// with its place, or NULL for any other function.
static char *name_of_closure(struct describer *describer, Dwarf_Die *die, const char *mangled)
{
	const char *ending = "{{closure}}";
	g_autofree char *plain =
		strstr(mangled, "closure") ? demangle(mangled, DEMANGLE_NORMAL) : NULL;
	g_autofree char *place =
		plain && g_str_has_suffix(plain, ending) ? place_as_text(describer, die) : NULL;
	return place ? g_strdup_printf("%.*s{closure at %s}", (int)(strlen(plain) - strlen(ending)),
				       plain, place)
		     : NULL;
}

// A mangled name holds the scope. gcc writes none for a function that is local to its file.
static const char *name_of(struct describer *describer, Dwarf_Die *die)
{
	const char *mangled = entry_mangled_name(die);
	g_autofree char *made = NULL;
	if (mangled)
		made = name_of_closure(describer, die, mangled);
	else if (has_scopes(describer))
		made = scopes_qualify(describer->scopes, die, place_as_text, describer);
	if (made)
		return g_string_chunk_insert_const(describer->strings, made);
	return mangled ?: entry_name(die);
}

// Whether no other function of the image can have its name. Rust calls a function external in one
// crate and not in another.
static bool is_global(const struct describer *describer, Dwarf_Die *die)
{
	int language = describer->language;
	return language == DW_LANG_Go || (entry_is_external(die) && language != DW_LANG_Rust);
}

static uint32_t declaration_of(const struct describer *describer, Dwarf_Die *die,
			       Dwarf_Die *declaring, const struct inlined_call *call)
{
	if (is_global(describer, die))
		return DECLARATION_GLOBAL;
	if (!call->name || !call->declared.file)
		return DECLARATION_UNKNOWN;
	// Without a mangled name, overloads may differ only in their columns, and the instances of
	// a template only in their names.
	bool is_bare = has_scopes(describer) && !entry_mangled_name(die);
	Dwarf_Attribute attribute;
	Dwarf_Word column = 0;
	if (is_bare)
		dwarf_formudata(entry_attribute(declaring, DW_AT_decl_column, &attribute), &column);
	// Units reach one header by several paths, such as "../include/a.h".
	g_autofree char *file = g_canonicalize_filename(call->declared.file, "/");
	g_autofree char *place =
		g_strdup_printf("%s:%" PRIu32 ":%" PRIu64 ":%s", file, call->declared.number,
				column, is_bare ? call->name : "");
	uint32_t hash = (uint32_t)XXH3_64bits(place, strlen(place));
	return MAX(hash, DECLARATION_GLOBAL + 1);
}

struct inlined_call describe_call(struct describer *describer, Dwarf_Die *entry)
{
	Dwarf_Die declaring = declaring_entry(describer, entry);
	struct inlined_call call = {
		.name = name_of(describer, entry),
		.declared = place_of(describer, &declaring, DW_AT_decl_file, DW_AT_decl_line),
		.site = place_of(describer, entry, DW_AT_call_file, DW_AT_call_line),
	};
	call.declaration = declaration_of(describer, entry, &declaring, &call);
	return call;
}
