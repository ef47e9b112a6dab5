// A parsed JSON text. jansson's values take ten times the room of their text, so the few arrays
// that are long are left out at first, and parsed later in pieces on several threads.
#pragma once

#include "base/span.h"

#include <jansson.h>

typedef struct Document Document;

// `long_arrays` names such members of the outer two objects, and ends with NULL. The text must
// outlive the result. No other thread may use jansson while one of these functions runs.
Document *document_parse(struct span text, const char *const *long_arrays, unsigned jobs);
void document_free(Document *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Document, document_free)

// NULL if the text is no JSON.
const json_t *document_root(const Document *document);

// Calls `take` for each item of an array in order, whether it was left out or not. Any other value
// has no items. An item is valid only during the call.
void document_take_items(Document *document, const json_t *array,
			 void (*take)(void *data, const json_t *item), void *data);

// Whether all that has been parsed so far is JSON. If not, it sets *defect.
bool document_is_sound(const Document *document, json_error_t *defect);
