#include "base/concerns.h"

enum { MOST_NAMED = 3 };

struct Concerns {
	GPtrArray *notices;
	bool is_stored;
	GHashTable *by_text; // a text with its placeholders -> struct shared
};

struct shared {
	unsigned notice;  // its index
	GHashTable *told; // the name of each input -> its `where`
	struct name_list inputs;
	double part, whole;
};

static void shared_free(void *data)
{
	struct shared *shared = data;
	g_hash_table_unref(shared->told);
	g_free(name_list_finish(&shared->inputs));
	g_free(shared);
}

Concerns *concerns_new(GPtrArray *notices)
{
	Concerns *concerns = g_new(Concerns, 1);
	concerns->notices = notices;
	concerns->is_stored = false;
	concerns->by_text = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, shared_free);
	return concerns;
}

Concerns *concerns_new_stored(GPtrArray *stored)
{
	Concerns *concerns = concerns_new(stored);
	concerns->is_stored = true;
	return concerns;
}

void concerns_free(Concerns *concerns)
{
	g_hash_table_unref(concerns->by_text);
	g_free(concerns);
}

// The caller frees the result.
static char *notice_of(const struct shared *shared, const char *text, const char *where)
{
	struct name_list inputs = shared->inputs;
	inputs.text = g_string_new(inputs.text->str);
	g_autofree char *names = name_list_finish(&inputs);
	g_autofree char *part = g_strdup_printf("%.0f", shared->part);
	g_autofree char *whole = g_strdup_printf("%.0f", shared->whole);
	g_autoptr(GString) notice = g_string_new(text);
	g_string_replace(notice, "{part}", part, 1);
	g_string_replace(notice, "{whole}", whole, 1);
	g_string_replace(notice, "{share}", share_text(shared->part, shared->whole).text, 1);
	g_string_replace(notice, "{where}", inputs.count == 1 ? where : "", 1);
	// The names go in last, since they may look like placeholders.
	g_string_replace(notice, "{input}", names, 1);
	return span_escape_unprintable(span_of(notice->str)) ?: g_strdup(notice->str);
}

static struct shared *shared_of(Concerns *concerns, const char *key)
{
	struct shared *shared = g_hash_table_lookup(concerns->by_text, key);
	if (shared)
		return shared;
	shared = g_new(struct shared, 1);
	*shared = (struct shared){ .notice = concerns->notices->len,
				   .told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
								 g_free),
				   .inputs = name_list_new(MOST_NAMED) };
	g_hash_table_insert(concerns->by_text, g_strdup(key), shared);
	g_ptr_array_add(concerns->notices, NULL);
	return shared;
}

void add_concern(Concerns *concerns, const struct concern *concern, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	const char *where = concern->where ?: "";
	if (concerns->is_stored)
		return g_ptr_array_add(concerns->notices,
				       g_strdup_printf("%.0f|%.0f|%s|%s", concern->part,
						       concern->whole, where, text));
	struct shared *shared = shared_of(concerns, text);
	// Each place in one input gets a notice of its own.
	const char *known = g_hash_table_lookup(shared->told, concern->input);
	if (known && strcmp(known, where) != 0) {
		g_autofree char *key = g_strconcat(text, where, NULL);
		shared = shared_of(concerns, key);
	}
	// One file may be read for both sides of a comparison.
	if (!g_hash_table_insert(shared->told, g_strdup(concern->input), g_strdup(where)))
		return;
	name_list_add(&shared->inputs, span_of(concern->input));
	shared->part += concern->part;
	shared->whole += concern->whole;
	g_free(concerns->notices->pdata[shared->notice]);
	concerns->notices->pdata[shared->notice] = notice_of(shared, text, where);
}

void add_stored_concern(Concerns *concerns, const char *input, const char *stored,
			const char *remark)
{
	enum { PART, WHOLE, WHERE, TEXT, FIELDS };
	g_auto(GStrv) fields = g_strsplit(stored, "|", FIELDS);
	uint64_t part, whole;
	if (g_strv_length(fields) == FIELDS && span_to_number(span_of(fields[PART]), 10, &part) &&
	    span_to_number(span_of(fields[WHOLE]), 10, &whole) &&
	    (g_str_has_prefix(fields[TEXT], WARNING) || g_str_has_prefix(fields[TEXT], NOTE)))
		add_concern(concerns,
			    &(struct concern){ input, (double)part, (double)whole, fields[WHERE] },
			    "%s%s", fields[TEXT], remark);
}
