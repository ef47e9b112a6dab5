// Writes the page's JSON. Every value is followed by a comma, which the end of its array or object
// takes back. A `name` is that of a member, or NULL within an array.
#pragma once

#include "analysis/figures.h"
#include "base/writer.h"

void pack_open(Writer *out, const char *name, char bracket);
void pack_close(Writer *out, char bracket);
void pack_number(Writer *out, const char *name, int64_t value);
void pack_flag(Writer *out, const char *name, bool value);
// NULL is written as "".
void pack_text(Writer *out, const char *name, const char *text);
// An array of strings, which may be NULL.
void pack_texts(Writer *out, const char *name, const GPtrArray *texts);
// An array of uint32_t, with -1 for NO_ID.
void pack_ids(Writer *out, const char *name, const GArray *ids);

// The same, or of int32_t from -2 up, in a form that a browser reads several times faster: the type
// PackedNumbers of data.js.
void pack_numbers(Writer *out, const char *name, const GArray *numbers);

// The same for numbers that come one by one: put_packed() gathers them, five bits in a letter.
void pack_packed(Writer *out, const char *name, const Writer *numbers);

enum { LEAST_PACKED = -2 };

static inline void put_packed(Writer *numbers, uint32_t number)
{
	enum { BITS = 5, DIGITS = 1 << BITS, LAST_DIGITS = '(', OTHER_DIGITS = '^' };
	uint32_t rest = number - LEAST_PACKED;
	for (; rest >= DIGITS; rest >>= BITS)
		put_char(numbers, (char)(OTHER_DIGITS + rest % DIGITS));
	put_char(numbers, (char)(LAST_DIGITS + rest));
}

// An array of struct amount, as the members of PackedAmounts in data.js. `scale` makes each weight
// whole.
void pack_amounts(Writer *out, const GArray *amounts, double scale);

typedef struct measure measure_source(const void *items, uint32_t index, uint32_t class);

// The figures of `count` items in each class: the type PackedFigures of data.js.
void pack_figures(Writer *out, const char *name, const Scope *scope, uint32_t count,
		  measure_source *measure, const void *items);
