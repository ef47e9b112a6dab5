#include "manifest.h"

#define SIGNATURE "opreport-like archive "

struct archived_input *archived_input_new(void)
{
	struct archived_input *input = g_new0(struct archived_input, 1);
	input->sessions = g_ptr_array_new_with_free_func(g_free);
	input->images = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return input;
}

void archived_input_free(struct archived_input *input)
{
	g_free(input->root);
	g_free(input->profile);
	g_free(input->vmlinux);
	g_ptr_array_unref(input->sessions);
	g_hash_table_unref(input->images);
	g_free(input);
}

// An image's key is the two fields that name it in the file.
static char *key_of(const char *path, const char *version)
{
	g_autofree char *first = g_strescape(path, NULL);
	g_autofree char *second = g_strescape(version, NULL);
	return g_strconcat(first, "\t", second, NULL);
}

void archived_input_set_place(struct archived_input *input, const char *path, const char *version,
			      const char *place)
{
	g_hash_table_insert(input->images, key_of(path, version), g_strdup(place));
}

const char *archived_input_place(const struct archived_input *input, const char *path,
				 const char *version)
{
	g_autofree char *key = key_of(path, version);
	return g_hash_table_lookup(input->images, key);
}

// Writes nothing if there is no value.
static void write_line(GString *text, const char *start, const char *value)
{
	g_autofree char *escaped = value ? g_strescape(value, NULL) : NULL;
	if (escaped)
		g_string_append_printf(text, "%s\t%s\n", start, escaped);
}

GBytes *manifest_write(const GPtrArray *inputs)
{
	GString *text = g_string_new(NULL);
	g_string_printf(text, SIGNATURE "%d\n", MANIFEST_VERSION);
	for_each_pointer(const struct archived_input, input, inputs) {
		write_line(text, "input", input->root);
		write_line(text, "profile", input->profile);
		for (unsigned s = 0; s < input->sessions->len; s++)
			write_line(text, "session", input->sessions->pdata[s]);
		write_line(text, "vmlinux", input->vmlinux);
		g_autoptr(GList) keys =
			g_list_sort(g_hash_table_get_keys(input->images), (GCompareFunc)strcmp);
		for (const GList *key = keys; key; key = key->next) {
			g_autofree char *start = g_strconcat("image\t", key->data, NULL);
			write_line(text, start, g_hash_table_lookup(input->images, key->data));
		}
	}
	g_string_append(text, "end\n");
	return g_string_free_to_bytes(text);
}

// Returns the fields of a line without their escapes, or NULL if an escape is cut short.
static GStrv split_fields(struct span line)
{
	g_autofree char *copy = span_dup(line);
	g_auto(GStrv) fields = g_strsplit(copy, "\t", 0);
	for (char **field = fields; *field; field++) {
		g_autofree char *escaped = *field;
		size_t size = strlen(escaped), before = size;
		while (before && escaped[before - 1] == '\\')
			before--;
		bool is_cut = (size - before) % 2;
		*field = is_cut ? g_strdup("") : g_strcompress(escaped);
		if (is_cut)
			return NULL;
	}
	return g_steal_pointer(&fields);
}

static bool set_once(char **member, const char *value)
{
	if (*member)
		return false;
	*member = g_strdup(value);
	return true;
}

// A session's name must not be taken for a path.
static bool is_session_name(const char *name)
{
	return *name && *name != '.' && !strchr(name, '/');
}

static bool parse_line(GPtrArray *inputs, struct span line)
{
	g_auto(GStrv) fields = split_fields(line);
	unsigned count = fields ? g_strv_length(fields) : 0;
	if (count < 2 || count != (strcmp(fields[0], "image") ? 2 : 4))
		return false;
	if (!strcmp(fields[0], "input"))
		g_ptr_array_add(inputs, archived_input_new());
	if (!inputs->len)
		return false;
	struct archived_input *input = inputs->pdata[inputs->len - 1];
	if (!strcmp(fields[0], "input"))
		return set_once(&input->root, fields[1]);
	if (!strcmp(fields[0], "profile"))
		return set_once(&input->profile, fields[1]);
	if (!strcmp(fields[0], "vmlinux"))
		return set_once(&input->vmlinux, fields[1]);
	if (!strcmp(fields[0], "image"))
		archived_input_set_place(input, fields[1], fields[2], fields[3]);
	else if (!strcmp(fields[0], "session") && is_session_name(fields[1]))
		g_ptr_array_add(input->sessions, g_strdup(fields[1]));
	else
		return false;
	return true;
}

static bool parse_version(struct span line, GError **error)
{
	uint64_t version;
	if (!span_take(&line, SIGNATURE) || !span_to_number(line, 10, &version) || !version)
		return fail(error, "line 1 is not \"" SIGNATURE "VERSION\"");
	return version <= MANIFEST_VERSION ||
	       fail(error,
		    "the archive has version %" PRIu64 ", but this release reads only version %d; "
		    "use a later opreport-like",
		    version, MANIFEST_VERSION);
}

static bool parse_lines(GPtrArray *inputs, struct span text, GError **error)
{
	struct span line = span_of("");
	span_take_line(&text, &line);
	if (!parse_version(line, error))
		return false;
	for (unsigned number = 2; span_take_line(&text, &line); number++) {
		if (span_is(line, "end"))
			return inputs->len || fail(error, "names no input");
		if (!parse_line(inputs, line))
			return fail(error, "line %u is damaged", number);
	}
	return fail(error, "is cut short");
}

GPtrArray *manifest_parse(struct span text, GError **error)
{
	g_autoptr(GPtrArray) inputs =
		g_ptr_array_new_with_free_func((GDestroyNotify)archived_input_free);
	return parse_lines(inputs, text, error) ? g_steal_pointer(&inputs) : NULL;
}
