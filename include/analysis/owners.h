// Whose samples a row holds: those of an application, a command, a process, a thread or a CPU, as
// far as the row's keys tell these apart.
#pragma once

#include "analysis/scope.h"

typedef uint32_t owner_id;

// What is no key, or is not known, is NULL, NO_ID or ANY.
struct owner_identity {
	const char *command;
	image_id application;
	int32_t pid, tid, cpu;
};

struct owner {
	struct owner_identity key;
	// The command if that is a key; else the name under which the process or thread had the
	// most samples. NULL if there is none.
	const char *name;
	int32_t pid; // also of a thread's process, where that is no key
	double weight_of_name;
};

typedef struct {
	unsigned keys; // enum owner_key: those that were asked for, as far as they mean anything
	Catalog *all;
	owner_id *of_context; // NO_ID if the context is in no class
} Owners;

// `keys` is a set of enum owner_key. Fails if the inputs do not say what one of them asks for.
Owners *owners_new(const Scope *scope, unsigned keys, GError **error);
void owners_free(Owners *owners);

// The owner that has only one of the keys of another; NO_ID if that one is not known.
owner_id owners_narrow(Owners *owners, owner_id id, enum owner_key key);

static inline const struct owner *owner_at(const Owners *owners, owner_id id)
{
	return catalog_at(owners->all, id);
}

// Such as "reader", "reader (tid 8)" or "CPU 3". The caller frees it.
char *owner_label(const struct owner *owner);
