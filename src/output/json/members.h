// The members that many objects of the JSON have: figures, changes and places in code. For `name`,
// see json_next().
#pragma once

#include "../common/json_text.h"
#include "analysis/sections.h"

void put_weight(Writer *out, const char *name, double weight, bool rounded);
void put_amount(Writer *out, struct figure figure);
bool may_be_more(struct figure figure);
void put_figure(Writer *out, const char *name, struct figure figure);
void put_change(Writer *out, const char *name, const Scope *scope, struct change change);
// The lists of a line's figures in each class: `name`, and in a comparison "base_" and `name`.
void put_figures(Writer *out, const Scope *scope, const char *name, const struct measure *by_class);
void put_changes(Writer *out, const Scope *scope, const struct measure *by_class);
void put_measures(Writer *out, const Scope *scope, const char *name,
		  const struct measure *by_class);
// Room for a measure in each class. The caller frees it.
struct measure *measures_new(const Scope *scope);
// A node of a tree has its own samples as "self" too.
void put_line_figures(Writer *out, const View *view, const char *name, const struct line *line);

// The names of the members that say where something is.
struct place_names {
	const char *address, *file, *line;
};
#define OWN_PLACE ((struct place_names){ "address", "file", "line" })

// An unknown line is left out, unless it `has_nulls`.
void put_place(Writer *out, struct place_names names, const uint64_t *address,
	       struct source_line line, bool has_nulls);
