#include "entries.h"

#include <dwarf.h>

// These bound what a damaged file can cost.
enum { MOST_REFERENCES = 16, DEEPEST_SCOPE = 64 };

struct nested {
	Dwarf_Die entry;
	uint32_t parent;
};

// Up to elfutils 0.195, libdw looks for the target of DWARF 5's references to the dwz file in the
// file that has the reference. So we read the offset as a plain number.
static bool follow(Dwarf_Attribute reference, Dwarf_Die *target)
{
	if (reference.form != DW_FORM_ref_sup4 && reference.form != DW_FORM_ref_sup8)
		return dwarf_formref_die(&reference, target) != NULL;
	reference.form = reference.form == DW_FORM_ref_sup4 ? DW_FORM_data4 : DW_FORM_data8;
	Dwarf_Word offset;
	return !dwarf_formudata(&reference, &offset) &&
	       dwarf_offdie(dwarf_getalt(dwarf_cu_getdwarf(reference.cu)), offset, target);
}

// Moves to the entry that this one completes or is an instance of, if there is one.
static bool step_to_origin(Dwarf_Die *entry)
{
	Dwarf_Attribute reference;
	Dwarf_Die target;
	if ((!dwarf_attr(entry, DW_AT_abstract_origin, &reference) &&
	     !dwarf_attr(entry, DW_AT_specification, &reference)) ||
	    !follow(reference, &target))
		return false;
	*entry = target;
	return true;
}

Dwarf_Attribute *entry_attribute(Dwarf_Die *entry, unsigned name, Dwarf_Attribute *room)
{
	Dwarf_Die at = *entry;
	for (int steps = 0; !dwarf_attr(&at, name, room); steps++) {
		if (steps == MOST_REFERENCES || !step_to_origin(&at))
			return NULL;
	}
	return room;
}

const char *entry_name(Dwarf_Die *entry)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(entry_attribute(entry, DW_AT_name, &attribute));
}

const char *entry_mangled_name(Dwarf_Die *entry)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(
		entry_attribute(entry, DW_AT_linkage_name, &attribute)
			?: entry_attribute(entry, DW_AT_MIPS_linkage_name, &attribute));
}

bool entry_is_external(Dwarf_Die *entry)
{
	Dwarf_Attribute attribute;
	bool external = false;
	dwarf_formflag(entry_attribute(entry, DW_AT_external, &attribute), &external);
	return external;
}

bool entry_add_ranges(Dwarf_Die *entry, uint32_t item, GArray *ranges)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t at = 0;
	while ((at = dwarf_ranges(entry, at, &base, &start, &end)) > 0)
		ranges_add(ranges, start, end, item);
	return at == 0;
}

// libdw's steps return 0 for an entry, 1 for none, and -1 for damage.
static bool has_stepped(int status, bool *whole)
{
	*whole &= status >= 0;
	return status == 0;
}

// It does not recurse, because a file may nest its entries to any depth.
bool entries_walk(Dwarf_Die *root, entry_visitor *visit, void *data)
{
	g_autoptr(GArray) waiting = array_of(struct nested);
	struct nested at = { .parent = NO_ID };
	const char *seen = root->addr;
	bool whole = true;
	bool found = has_stepped(dwarf_child(root, &at.entry), &whole);
	while (found || waiting->len) {
		if (!found) {
			at = g_array_index(waiting, struct nested, waiting->len - 1);
			g_array_set_size(waiting, waiting->len - 1);
		} else if ((const char *)at.entry.addr >
			   seen) { // else a damaged link led backwards
			seen = at.entry.addr;
			struct nested child = { .parent = at.parent };
			if (visit(data, &at.entry, &child.parent) &&
			    has_stepped(dwarf_child(&at.entry, &child.entry), &whole)) {
				g_array_append_val(waiting, at);
				at = child;
				continue;
			}
		}
		found = has_stepped(dwarf_siblingof(&at.entry, &at.entry), &whole);
	}
	return whole;
}

struct Scopes {
	GHashTable *units; // Dwarf_CU -> a GArray with a struct nested for each scope, in order
};

Scopes *scopes_new(void)
{
	Scopes *scopes = g_new(Scopes, 1);
	scopes->units = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	return scopes;
}

void scopes_free(Scopes *scopes)
{
	g_hash_table_unref(scopes->units);
	g_free(scopes);
}

static bool is_class(int tag)
{
	return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static bool note_scope(void *data, Dwarf_Die *entry, uint32_t *parent)
{
	GArray *known = data;
	int tag = dwarf_tag(entry);
	if (!is_class(tag) && tag != DW_TAG_namespace && tag != DW_TAG_module &&
	    tag != DW_TAG_subprogram)
		return tag == DW_TAG_lexical_block;
	struct nested scope = { *entry, *parent };
	*parent = known->len;
	g_array_append_val(known, scope);
	return true;
}

static int compare_to_scope(const void *entry, const void *scope)
{
	return COMPARE((const char *)((const Dwarf_Die *)entry)->addr,
		       (const char *)((const struct nested *)scope)->entry.addr);
}

// A definition may stand anywhere. Only the declaration that it refers to stands in its scope.
static void step_to_declaration(Dwarf_Die *entry)
{
	for (int steps = 0; steps < MOST_REFERENCES && step_to_origin(entry);)
		steps++;
}

bool scopes_step_out(Scopes *scopes, Dwarf_Die *entry)
{
	step_to_declaration(entry);
	GArray *known = g_hash_table_lookup(scopes->units, entry->cu);
	if (!known) {
		g_hash_table_insert(scopes->units, entry->cu, known = array_of(struct nested));
		Dwarf_Die root;
		if (dwarf_diecu(entry, &root, NULL, NULL))
			entries_walk(&root, note_scope, known);
	}
	const struct nested *scope =
		bsearch(entry, known->data, known->len, sizeof *scope, compare_to_scope);
	if (!scope || scope->parent == NO_ID)
		return false;
	*entry = g_array_index(known, struct nested, scope->parent).entry;
	return true;
}

// A class without a name is told from others by its place. It is a lambda if it can be called.
static char *scope_name(Dwarf_Die *scope, const char *inner, entry_placer *place, void *data)
{
	const char *name = entry_name(scope);
	int tag = dwarf_tag(scope);
	if (name && !(is_class(tag) && *name == '<'))
		return g_strdup(name);
	if (!is_class(tag))
		return g_strdup("(anonymous namespace)");
	g_autofree char *where = place(data, scope);
	return g_strdup_printf("{%s%s%s}",
			       g_str_has_prefix(inner, "operator()") ? "lambda" : "unnamed type",
			       where ? " at " : "", where ?: "");
}

char *scopes_qualify(Scopes *scopes, Dwarf_Die *function, entry_placer *place, void *data)
{
	const char *own = entry_name(function);
	if (!own)
		return NULL;
	GString *name = g_string_new(own);
	Dwarf_Die at = *function;
	for (int depth = 0; depth < DEEPEST_SCOPE && scopes_step_out(scopes, &at); depth++) {
		g_autofree char *outer = scope_name(&at, name->str, place, data);
		g_string_prepend(g_string_prepend(name, "::"), outer);
	}
	return g_string_free(name, false);
}
