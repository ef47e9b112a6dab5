#include "json_text.h"

#include <jansson.h>

static int put_piece(const char *text, size_t size, void *out)
{
	put_bytes(out, text, size);
	return 0;
}

// Takes over the value, which may be NULL.
static void put_value(Writer *out, json_t *value)
{
	json_dump_callback(value ?: json_null(), put_piece, out,
			   JSON_REAL_PRECISION(12) | JSON_ENCODE_ANY);
	json_decref(value);
}

void put_json_string(Writer *out, const char *text)
{
	// Most names need no escapes, and then no copy either.
	const char *end = text;
	while (end && g_ascii_isprint(*end) && *end != '"' && *end != '\\')
		end++;
	if (!end || *end)
		return put_value(out, json_string(text));
	put_char(out, '"');
	put_bytes(out, text, (size_t)(end - text));
	put_char(out, '"');
}

void put_json_real(Writer *out, double number)
{
	put_value(out, json_real(number));
}

// A writer flushes before it takes more, so it always holds the last byte.
void json_next(Writer *out, const char *name)
{
	char last = out->data[out->used - 1];
	if (last != '{' && last != '[' && last != ' ')
		put_text(out, ", ");
	if (!name)
		return;
	put_char(out, '"');
	put_text(out, name);
	put_text(out, "\": ");
}
