#include "entries.h"

#include <dwarf.h>

// These bound what a damaged file can cost.
enum { MOST_REFERENCES = 16, DEEPEST_SCOPE = 64 };

struct nested {
	Dwarf_Die entry;
	uint32_t parent;
};

// It does not recurse, because a file may nest its entries to any depth.
void entries_walk(Dwarf_Die *root, entry_visitor *visit, void *data)
{
	g_autoptr(GArray) waiting = array_of(struct nested);
	struct nested at = { .parent = NO_ID };
	const char *seen = root->addr;
	bool found = !dwarf_child(root, &at.entry);
	while (found || waiting->len) {
		if (!found) {
			at = g_array_index(waiting, struct nested, waiting->len - 1);
			g_array_set_size(waiting, waiting->len - 1);
		} else if ((const char *)at.entry.addr >
			   seen) { // else a damaged link led backwards
			seen = at.entry.addr;
			struct nested child = { .parent = at.parent };
			if (visit(data, &at.entry, &child.parent) &&
			    !dwarf_child(&at.entry, &child.entry)) {
				g_array_append_val(waiting, at);
				at = child;
				continue;
			}
		}
		found = !dwarf_siblingof(&at.entry, &at.entry);
	}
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
	Dwarf_Attribute attribute;
	for (int i = 0; i < MOST_REFERENCES; i++) {
		Dwarf_Die target;
		if (!dwarf_formref_die(
			    dwarf_attr(entry, DW_AT_abstract_origin, &attribute)
				    ?: dwarf_attr(entry, DW_AT_specification, &attribute),
			    &target))
			return;
		*entry = target;
	}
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
	const char *name = dwarf_diename(scope);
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
	const char *own = dwarf_diename(function);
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
