// What the parts of the XML writer share.
#pragma once

#include "output/format.h"

struct xml {
	Writer *out;
	const View *view;
	const Table *table;
	const Scope *scope;
	unsigned address_digits;
	const struct style *style;
	Interner *symbols;
	uint32_t *symbol_of; // by row; NO_ID until it is known
	GArray *uses;
	GHashTable *modules;   // the opening tag for each image's path
	uint32_t *subclass_of; // by class; NULL if counts name no class
	uint32_t low, high;    // the classes being written
};

static inline const struct class_side *class_at(const struct xml *xml, uint32_t class)
{
	return scope_side(xml->scope, class, SIDE_MAIN);
}

static inline int32_t id_at(const struct xml *xml, uint32_t class, enum key key)
{
	return label_id(class_at(xml, class)->labels, key);
}

// Writes the options, the events and the classes, and sets `subclass_of`.
void put_xml_preface(struct xml *xml);
