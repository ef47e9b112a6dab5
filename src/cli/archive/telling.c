#include "telling.h"

#include "base/notices.h"

#include <stdio.h>

#define USUAL_SESSION_DIR "/var/lib/oprofile"

void list_origins(const GPtrArray *items)
{
	g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
	for (unsigned i = 0; i < items->len; i++) {
		char *origin = ((const struct content *)items->pdata[i])->origin;
		if (!origin || !g_hash_table_add(listed, origin))
			continue;
		g_autofree char *escaped = span_escape_unprintable(span_of(origin));
		puts(escaped ?: origin);
	}
}

void tell_of_moved_session(const char *session_dir)
{
	if (!session_dir || !strcmp(session_dir, USUAL_SESSION_DIR))
		return;
	g_autofree char *escaped = span_escape_unprintable(span_of(session_dir));
	fprintf(stderr,
		"NOTE: The sample data in this archive is located at %s\n"
		"and is being moved to the standard location of " USUAL_SESSION_DIR "/.\n",
		escaped ?: session_dir);
}

// GLib would put a no-break space before the unit. The caller frees the result.
static char *size_text(uint64_t size)
{
	g_autofree char *text = g_format_size_full(size, G_FORMAT_SIZE_IEC_UNITS);
	g_auto(GStrv) words = g_strsplit(text, "\u00a0", 0);
	return g_strjoinv(" ", words);
}

static const char *const nouns[CONTENT_KINDS] = {
	[CONTENT_PROFILE] = "profile file",    [CONTENT_IMAGE] = "image",
	[CONTENT_DEBUG_FILE] = "debug file",   [CONTENT_KERNEL_SYMBOLS] = "kernel symbol list",
	[CONTENT_GENERATED_CODE] = "JIT file", [CONTENT_SOURCE] = "source file",
	[CONTENT_SAMPLES] = "sample file",
};

void note_what_was_packed(const Pack *pack, const GPtrArray *items, GPtrArray *notices)
{
	unsigned counts[CONTENT_KINDS] = { 0 };
	uint64_t sizes[CONTENT_KINDS] = { 0 }, total = 0;
	for_each_pointer(const struct content, content, items) {
		counts[content->kind] += content->entry.size > 0;
		sizes[content->kind] += content->entry.size;
		total += content->entry.size;
	}
	g_autoptr(GString) list = g_string_new(NULL);
	for (enum content_kind kind = 0; kind < CONTENT_KINDS; kind++) {
		g_autofree char *size = size_text(sizes[kind]);
		if (counts[kind] && nouns[kind])
			g_string_append_printf(list, "%s%u %s%s (%s)", list->len ? ", " : "",
					       counts[kind], nouns[kind],
					       counts[kind] > 1 ? "s" : "", size);
	}
	g_autofree char *size = size_text(pack->is_tar ? pack->size : total);
	add_notice(notices, NOTE "wrote %s (%s), with %s%s", pack->path, size, list->str,
		   counts[CONTENT_SOURCE] ? "" : " and no sources");
}

void note_secrets(unsigned secrets, GPtrArray *notices)
{
	if (secrets & SECRET_KERNEL_ADDRESSES)
		add_notice(notices,
			   NOTE "the archive holds kernel addresses, which help an attack on "
				"the recorded machine until it reboots");
	if (secrets & SECRET_STACK_COPIES)
		add_notice(notices,
			   NOTE "the archive holds copies of the programs' stacks, with their "
				"environment and any passwords or other data that lay there; share "
				"it with care");
	if (secrets & SECRET_SAMPLE_DATA)
		add_notice(notices,
			   NOTE "the archive holds the samples' own data, such as the fields of "
				"tracepoints or addresses in memory");
	if (secrets & SECRET_COMMAND_LINE)
		add_notice(notices, NOTE "the archive holds the command line of `perf record`, "
					 "with the program's arguments");
}
