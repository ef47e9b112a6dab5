// Writes and reads the description of a recording, which is a key file.
#include "import/operf.h"

#define HEAD "recording"

void operf_event_clear(void *data)
{
	struct operf_event *event = data;
	g_free(event->name);
	g_free(event->description);
	g_free(event->mask_description);
}

OperfRecording *operf_recording_new(void)
{
	OperfRecording *recording = g_new0(OperfRecording, 1);
	recording->events = array_of(struct operf_event);
	g_array_set_clear_func(recording->events, operf_event_clear);
	return recording;
}

void operf_recording_free(OperfRecording *recording)
{
	g_free(recording->cpu);
	g_free(recording->cpu_type);
	g_free(recording->mhz);
	g_free(recording->kernel);
	g_array_unref(recording->events);
	g_free(recording);
}

const char *operf_recording_vmlinux(const OperfRecording *recording)
{
	const char *kernel = recording->kernel;
	return strcmp(kernel, KALLSYMS) != 0 && strcmp(kernel, NO_VMLINUX) != 0 ? kernel : NULL;
}

// A key file holds only UTF-8, and paths may be any bytes. So texts are escaped as in a URI.
static void put_value(GKeyFile *file, const char *group, const char *key, const char *text)
{
	const char *plain = strcmp(key, "kernel") ? " /,:()" : "/"; // A path may end in a blank.
	g_autofree char *escaped = text ? g_uri_escape_string(text, plain, true) : NULL;
	if (escaped)
		g_key_file_set_string(file, group, key, escaped);
}

char *operf_recording_describe(const OperfRecording *recording)
{
	g_autoptr(GKeyFile) file = g_key_file_new();
	g_key_file_set_integer(file, HEAD, "version", OPERF_VERSION);
	put_value(file, HEAD, "cpu", recording->cpu);
	put_value(file, HEAD, "cpu-type", recording->cpu_type);
	put_value(file, HEAD, "mhz", recording->mhz);
	put_value(file, HEAD, "kernel", recording->kernel);
	g_key_file_set_boolean(file, HEAD, "callgraph", recording->callgraph);
	g_key_file_set_boolean(file, HEAD, "separate-thread", recording->separate_thread);
	g_key_file_set_boolean(file, HEAD, "separate-cpu", recording->separate_cpu);
	g_key_file_set_uint64(file, HEAD, "events", recording->events->len);
	unsigned number = 0;
	for_each_in(const struct operf_event, event, recording->events) {
		g_autofree char *group = g_strdup_printf(OPERF_EVENT "%u", ++number);
		put_value(file, group, "name", event->name);
		put_value(file, group, "description", event->description);
		put_value(file, group, "mask-description", event->mask_description);
		g_key_file_set_uint64(file, group, "count", event->count);
		g_key_file_set_uint64(file, group, "unit-mask", event->unit_mask);
		g_key_file_set_boolean(file, group, "by-clock", event->by_clock);
	}
	return g_key_file_to_data(file, NULL, NULL);
}

// A group is read whole and checked once. The first defect is kept.
struct group {
	GKeyFile *file;
	const char *name;
	GError **defect;
};

static void note_defect(struct group group, const char *key)
{
	if (!*group.defect)
		(void)fail(group.defect, "%s in [%s] is missing or damaged", key, group.name);
}

static char *text_in(struct group group, const char *key, bool is_required)
{
	g_autofree char *escaped = g_key_file_get_string(group.file, group.name, key, NULL);
	char *text = escaped ? g_uri_unescape_string(g_strchomp(escaped), NULL) : NULL;
	if (is_required && (!text || !*text))
		note_defect(group, key);
	return text;
}

static uint64_t number_in(struct group group, const char *key, uint64_t least, uint64_t most)
{
	g_autofree char *text = text_in(group, key, true);
	uint64_t number = 0;
	if (!text || !span_to_number(span_of(text), 10, &number) || number < least || number > most)
		note_defect(group, key);
	return number;
}

static bool flag_in(struct group group, const char *key)
{
	g_autoptr(GError) cause = NULL;
	bool flag = g_key_file_get_boolean(group.file, group.name, key, &cause);
	if (cause)
		note_defect(group, key);
	return flag;
}

static void read_event(OperfRecording *recording, struct group group)
{
	g_autofree char *name = g_strdup_printf(OPERF_EVENT "%u", recording->events->len + 1);
	group.name = name;
	struct operf_event event = { .name = text_in(group, "name", true) };
	event.description = text_in(group, "description", false);
	event.mask_description = text_in(group, "mask-description", false);
	event.count = number_in(group, "count", 1, INT64_MAX);
	event.unit_mask = (uint32_t)number_in(group, "unit-mask", 0, UINT32_MAX);
	event.by_clock = flag_in(group, "by-clock");
	g_array_append_val(recording->events, event);
}

OperfRecording *operf_recording_parse(struct span text, GError **error)
{
	g_autoptr(GKeyFile) file = g_key_file_new();
	if (memchr(text.at, 0, text.size) ||
	    !g_key_file_load_from_data(file, text.at, text.size, G_KEY_FILE_NONE, NULL))
		return fail_null(error, "is damaged, or no description of a recording");
	GError *defect = NULL;
	struct group head = { file, HEAD, &defect };
	uint64_t version = number_in(head, "version", 1, UINT64_MAX);
	if (!defect && version > OPERF_VERSION)
		return fail_null(error,
				 "the recording has version %" PRIu64 ", but this release reads "
				 "only version %d; use a later opreport-like",
				 version, OPERF_VERSION);
	g_autoptr(OperfRecording) recording = operf_recording_new();
	recording->cpu = text_in(head, "cpu", false);
	recording->cpu_type = text_in(head, "cpu-type", false);
	recording->mhz = text_in(head, "mhz", false);
	recording->kernel = text_in(head, "kernel", true);
	recording->callgraph = flag_in(head, "callgraph");
	recording->separate_thread = flag_in(head, "separate-thread");
	recording->separate_cpu = flag_in(head, "separate-cpu");
	uint64_t events = number_in(head, "events", 1, UINT32_MAX);
	while (!defect && recording->events->len < events)
		read_event(recording, head);
	if (!defect)
		return g_steal_pointer(&recording);
	g_propagate_error(error, defect);
	return NULL;
}
