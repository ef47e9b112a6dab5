// Single values of JSON, for formats that write too many to build a tree of them first.
#pragma once

#include "base/writer.h"

// NULL, and a text that is no UTF-8, are written as null.
void put_json_string(Writer *out, const char *text);
// With 12 digits, and a point or an exponent. What is not finite is written as null.
void put_json_real(Writer *out, double number);

// These write the comma before a value, unless it is the first in its array or object, and the name
// of a member. `name` needs no escapes, and is NULL within an array.
void json_next(Writer *out, const char *name);

static inline void json_open(Writer *out, const char *name, char bracket)
{
	json_next(out, name);
	put_char(out, bracket);
}

static inline void json_put_text(Writer *out, const char *name, const char *text)
{
	json_next(out, name);
	put_json_string(out, text);
}

static inline void json_put_null(Writer *out, const char *name)
{
	json_next(out, name);
	put_text(out, "null");
}

static inline void json_put_flag(Writer *out, const char *name, bool value)
{
	json_next(out, name);
	put_text(out, value ? "true" : "false");
}

static inline void json_put_integer(Writer *out, const char *name, int64_t number)
{
	json_next(out, name);
	put_number(out, number);
}

static inline void json_put_real(Writer *out, const char *name, double number)
{
	json_next(out, name);
	put_json_real(out, number);
}
