// Whose samples a row holds: those of an application and of some labels, as far as the row's keys
// tell these apart.
#pragma once

#include "analysis/scope.h"

typedef uint32_t owner_id;

struct owner {
	struct owner_identity {
		struct labels labels;
		image_id application; // NO_ID if it is no key, or is not known
		uint32_t zero;        // in place of padding, since the bytes are compared
	} key;
	// The command if that is a key; else the name under which the process or thread had the
	// most samples. NULL if there is none.
	const char *name;
	int32_t pid; // also of a thread's process, where that is no key
	double weight_of_name;
};

typedef struct {
	unsigned keys; // those that were asked for, as far as they mean anything
	Catalog *all;
	Interner *labels;
	GStringChunk *texts;  // those of slices, such as "6.0-6.1"
	owner_id *of_context; // NO_ID if the context is in no class
} Owners;

// Fails if the inputs do not say what one of the keys asks for.
Owners *owners_new(const Scope *scope, unsigned keys, GError **error);
void owners_free(Owners *owners);

// The owner that has only one of the keys of another; NO_ID if that one is not known.
owner_id owners_narrow(Owners *owners, owner_id id, enum key key);

// The owner that is nothing but the scope's slice of time that starts there.
owner_id owners_add_slice(Owners *owners, const Scope *scope, uint64_t start);

static inline const struct owner *owner_at(const Owners *owners, owner_id id)
{
	return catalog_at(owners->all, id);
}

// Such as "reader", "reader (tid 8)", "CPU 3", "6.0-6.1 s" or "route=/search". The caller frees it.
char *owner_label(const struct owner *owner);
