#include "recording.h"

#include "base/limits.h"
#include "model/names.h"

enum { MOST_STORED_NOTICES = 64 };
enum { UPDATE_NAME = 2 }; // the kind of TYPE_EVENT_UPDATE that renames an event

bool perf_recognizes(struct span head)
{
	return span_starts(head, "PERFILE2") || span_starts(head, "2ELIFREP") ||
	       span_starts(head, "PERFFILE");
}

static void add_id(Recording *recording, uint64_t id, uint32_t attr)
{
	*(uint32_t *)interner_put(recording->ids, &id, sizeof id) = attr;
}

// Fields that an older, shorter attr lacks read as zero.
static void add_attr(Recording *recording, struct cursor in, struct cursor ids)
{
	struct attr attr = { .type = cursor_u32(&in) };
	cursor_skip(&in, sizeof(uint32_t)); // its own size
	attr.config = cursor_u64(&in);
	attr.period = cursor_u64(&in);
	attr.fields = cursor_u64(&in);
	attr.places = sample_places_of(attr.fields);
	attr.read_fields = cursor_u64(&in);
	uint64_t flags = attr.flags = cursor_u64(&in);
	cursor_skip(&in, 3 * sizeof(uint64_t)); // wake-ups and breakpoints
	attr.branch_fields = cursor_u64(&in);
	attr.user_registers = cursor_u64(&in);
	cursor_skip(&in, sizeof(uint32_t)); // the size of a stack's copy
	attr.clock = cursor_u32(&in);
	cursor_skip(&in, sizeof(uint64_t) + sizeof(uint32_t)); // more registers, and a watermark
	attr.frame_limit = cursor_u16(&in);
	recording->is_monotonic |=
		attr.clock == CLOCK_ID_MONOTONIC && bit_field(&in, flags, ATTR_USE_CLOCKID, 1);
	attr.inherits = bit_field(&in, flags, ATTR_INHERIT, 1);
	attr.kernel_only = bit_field(&in, flags, ATTR_EXCLUDE_USER, 1);
	attr.user_only = bit_field(&in, flags, ATTR_EXCLUDE_KERNEL, 1);
	attr.by_frequency = bit_field(&in, flags, ATTR_FREQ, 1);
	attr.has_trailers = bit_field(&in, flags, ATTR_SAMPLE_ID_ALL, 1);
	attr.flags_exec = bit_field(&in, flags, ATTR_COMM_EXEC, 1);
	attr.logs_switches = bit_field(&in, flags, ATTR_CONTEXT_SWITCH, 1);
	attr.defers_chains = bit_field(&in, flags, ATTR_DEFER_CALLCHAIN, 1);
	while (cursor_left(&ids) >= sizeof(uint64_t))
		add_id(recording, cursor_u64(&ids), recording->attrs->len);
	g_array_append_val(recording->attrs, attr);
}

uint32_t recording_attr_of_id(const Recording *recording, uint64_t id)
{
	uint32_t found = interner_find(recording->ids, &id, sizeof id);
	if (found != NO_ID)
		return *(uint32_t *)interner_value(recording->ids, found);
	// Records that perf makes up carry the id 0, and belong to the first event.
	return recording->attrs->len == 1 || (recording->attrs->len && !id) ? 0 : NO_ID;
}

bool recording_has_times(const Recording *recording)
{
	for_each_in(const struct attr, attr, recording->attrs) {
		if (attr->fields & SAMPLE_TIME)
			return true;
	}
	return false;
}

static void set_text(char **field, struct span text)
{
	if (!text.size)
		return;
	g_free(*field);
	*field = span_dup(text);
}

// Only its name tells the event of --off-cpu from any other that a BPF program writes.
static void name_attr(struct attr *attr, struct span name)
{
	set_text(&attr->name, name);
	attr->is_off_cpu = attr->type == EVENT_SOFTWARE && attr->config == SOFTWARE_BPF_OUTPUT &&
			   attr->name && g_str_has_prefix(attr->name, PERF_OFF_CPU_EVENT);
}

bool attr_samples_switches(const struct attr *attr)
{
	if (attr->type == EVENT_SOFTWARE)
		return attr->config == SOFTWARE_CONTEXT_SWITCHES;
	// Modifiers or terms may follow the name.
	struct span name = span_of(attr->name ?: "");
	return span_take(&name, "sched:sched_switch") && (!name.size || strchr(":/", *name.at));
}

static struct span take_string(struct cursor *in)
{
	return cursor_text(cursor_take(in, cursor_u32(in), 1));
}

static void add_build_id(Recording *recording, uint16_t misc, struct cursor in)
{
	cursor_skip(&in, sizeof(int32_t)); // a pid
	// After the id come its size and three spare bytes.
	struct cursor id = cursor_take(&in, BUILD_ID_BYTES + 4, 1);
	uint16_t mode = misc & MODE_MASK;
	if (in.overrun || (mode != MODE_KERNEL && mode != MODE_USER))
		return; // a guest's files are of no use
	size_t size = misc & MISC_BUILD_ID_SIZE ? MIN(id.at[BUILD_ID_BYTES], BUILD_ID_BYTES)
						: BUILD_ID_BYTES;
	struct span path = cursor_text(in);
	char *hex = hex_digits(id.at, size);
	// The kernel goes by the path of its vmlinux if perf found one.
	bool is_kernel = mode == MODE_KERNEL && image_kind_of(path) != IS_MODULE &&
			 image_kind_of(path) != IS_VDSO;
	if (strspn(hex, "0") == strlen(hex))
		g_free(hex);
	else
		g_hash_table_insert(recording->build_ids,
				    is_kernel ? g_strdup(KERNEL_IMAGE) : span_dup(path), hex);
}

static void read_build_ids(Recording *recording, struct cursor *in)
{
	while (cursor_left(in) >= RECORD_HEADER_SIZE) {
		cursor_skip(in, RECORD_MISC_OFFSET);
		uint16_t misc = cursor_u16(in), size = cursor_u16(in);
		add_build_id(recording, misc,
			     cursor_take(in, (uint64_t)size - RECORD_HEADER_SIZE, 1));
	}
}

static void read_event_names(Recording *recording, struct cursor *in)
{
	uint32_t count = cursor_u32(in), attr_size = cursor_u32(in);
	for (uint32_t i = 0; i < count && !in->overrun; i++) {
		cursor_skip(in, attr_size);
		uint32_t id_count = cursor_u32(in);
		struct span name = take_string(in);
		struct cursor ids = cursor_take(in, id_count, sizeof(uint64_t));
		uint32_t index = id_count ? recording_attr_of_id(recording, cursor_u64(&ids)) : i;
		if (index < recording->attrs->len)
			name_attr(recording_attr(recording, index), name);
	}
}

// Only the command line of a recording that we have rewritten is of use.
static void read_command_line(Recording *recording, struct cursor *in)
{
	uint32_t count = cursor_u32(in);
	if (!count || !span_is(take_string(in), REWRITER) || recording->stored_notices)
		return;
	recording->stored_notices = g_ptr_array_new_with_free_func(g_free);
	for (uint32_t i = 1; i < MIN(count, MOST_STORED_NOTICES) && !in->overrun; i++)
		g_ptr_array_add(recording->stored_notices, span_dup(take_string(in)));
}

char **text_feature(Recording *recording, uint64_t feature)
{
	switch (feature) {
	case FEATURE_HOST:
		return &recording->host;
	case FEATURE_RELEASE:
		return &recording->release;
	case FEATURE_ARCHITECTURE:
		return &recording->architecture;
	case FEATURE_CPU:
		return &recording->cpu;
	default:
		return NULL;
	}
}

static void read_feature(Recording *recording, uint64_t feature, struct cursor *in)
{
	if (text_feature(recording, feature))
		set_text(text_feature(recording, feature), span_trim(take_string(in)));
	else if (feature == FEATURE_BUILD_IDS)
		read_build_ids(recording, in);
	else if (feature == FEATURE_COMMAND_LINE)
		read_command_line(recording, in);
	else if (feature == FEATURE_EVENT_NAMES)
		read_event_names(recording, in);
}

// The oldest recordings name an event by its config alone.
static void name_by_config(Recording *recording, struct cursor in)
{
	uint64_t config = cursor_u64(&in);
	struct attr *match = NULL;
	for_each_in(struct attr, attr, recording->attrs) {
		if (attr->config == config && !attr->name && !match)
			match = attr;
	}
	// Hardware and software events share config numbers, so their generic names are safer.
	if (match && match->type > EVENT_SOFTWARE)
		name_attr(match, cursor_text(in));
}

// simpleperf lists the ids of the events that it opens while it records, each after its attr.
static void add_later_ids(Recording *recording, struct cursor in)
{
	struct cursor pairs = cursor_take(&in, cursor_u64(&in), 2 * sizeof(uint64_t));
	while (cursor_left(&pairs)) {
		uint64_t attr = cursor_u64(&pairs), id = cursor_u64(&pairs);
		if (attr < recording->attrs->len)
			add_id(recording, id, (uint32_t)attr);
	}
}

void recording_absorb(Recording *recording, uint32_t type, uint16_t misc, struct cursor body)
{
	if (type == TYPE_ATTR && recording->is_pipe && recording->attrs->len <= MAX_CLASSES) {
		struct cursor size = cursor_ahead(body, sizeof(uint32_t)); // it follows the type
		struct cursor attr = cursor_take(&body, cursor_u32(&size), 1);
		if (!body.overrun)
			add_attr(recording, attr, body);
	} else if (type == TYPE_EVENT_TYPE) {
		name_by_config(recording, body);
	} else if (type == TYPE_BUILD_ID) {
		add_build_id(recording, misc, body);
	} else if (type == TYPE_EVENT_UPDATE && cursor_u64(&body) == UPDATE_NAME) {
		uint32_t index = recording_attr_of_id(recording, cursor_u64(&body));
		if (index != NO_ID)
			name_attr(recording_attr(recording, index), cursor_text(body));
	} else if (type == TYPE_FEATURE) {
		uint64_t feature = cursor_u64(&body);
		read_feature(recording, feature, &body);
	} else if (type == TYPE_SIMPLEPERF_EVENT_ID) {
		add_later_ids(recording, body);
	}
}

struct file {
	Stream *stream;
	uint64_t size, budget; // sections may overlap, so what is read in all is bounded too
	bool swapped;
	GPtrArray *buffers;
};

// Returns a cursor over a part of the file. It has overrun if the file lacks any of that part.
static struct cursor read_at(struct file *file, uint64_t offset, uint64_t size)
{
	struct cursor in = cursor_over("", 0, file->swapped);
	if (offset > file->size || size > file->size - offset || size > file->budget) {
		in.overrun = true;
		return in;
	}
	file->budget -= size;
	void *bytes = g_malloc(size);
	g_ptr_array_add(file->buffers, bytes);
	stream_seek(file->stream, offset);
	ssize_t got = stream_read(file->stream, bytes, size, NULL);
	in = cursor_over(bytes, (size_t)MAX(got, 0), file->swapped);
	return cursor_take(&in, size, 1);
}

static struct cursor read_section(struct file *file, struct cursor *place)
{
	uint64_t offset = cursor_u64(place);
	return read_at(file, offset, cursor_u64(place));
}

// `entry` is the offset at which the file says where the feature lies.
static void read_feature_at(Recording *recording, struct file *file, unsigned feature,
			    uint64_t entry)
{
	struct cursor place = read_at(file, entry, SECTION);
	uint64_t offset = cursor_u64(&place);
	struct cursor whole = read_at(file, offset, cursor_u64(&place)), in = whole;
	if (cursor_left(&in)) // perf leaves a feature empty where it has nothing to say
		read_feature(recording, feature, &in);
	if (recording->damaged_feature)
		return;
	if (place.overrun || whole.overrun)
		recording->damaged_feature = entry;
	else if (in.overrun)
		recording->damaged_feature = offset + cursor_offset(&in, &whole);
}

static void read_features(Recording *recording, struct file *file, struct cursor mask)
{
	// The mask is an array of the writer's long, whose width matters in a big-endian file.
	// Every perf sets the host's bit, so if that seems clear, a long has 32 bits.
	struct cursor first = mask;
	bool narrow = !(cursor_u64(&first) >> FEATURE_HOST & 1);
	uint64_t table = recording->declared_end, word = 0;
	for (unsigned bit = 0, width = narrow ? 32 : 64; bit < FEATURE_BITS; bit++) {
		if (bit % width == 0)
			word = narrow ? cursor_u32(&mask) : cursor_u64(&mask);
		if (!(word >> bit % width & 1))
			continue;
		recording->spans_directory |= bit == FEATURE_DIRECTORY;
		if (recording->declared_end &&
		    (text_feature(recording, bit) || bit == FEATURE_BUILD_IDS ||
		     bit == FEATURE_COMMAND_LINE || bit == FEATURE_EVENT_NAMES))
			read_feature_at(recording, file, bit, table);
		table += SECTION;
	}
}

static bool read_file_header(Recording *recording, Stream *stream, GError **error)
{
	g_autoptr(GPtrArray) buffers = g_ptr_array_new_with_free_func(g_free);
	struct file file = { stream, 0, MAX_WHOLE_BYTES, recording->swapped, buffers };
	if (!stream_make_seekable(stream, &file.size, error))
		return false;
	struct cursor header = cursor_ahead(read_at(&file, 0, FILE_HEADER), PIPE_HEADER);
	uint64_t entry_size = cursor_u64(&header);
	struct cursor entries = read_section(&file, &header);
	recording->data_offset = cursor_u64(&header);
	uint64_t data_size = cursor_u64(&header);
	cursor_skip(&header, SECTION);
	if (header.overrun || entries.overrun || entry_size <= SECTION ||
	    cursor_left(&entries) < entry_size || recording->data_offset > file.size)
		return fail(
			error,
			"%s: the header is cut short or damaged (the file ends at offset %" PRIu64
			")",
			stream_name(stream), file.size);
	while (cursor_left(&entries) >= entry_size && recording->attrs->len <= MAX_CLASSES) {
		struct cursor attr = cursor_take(&entries, entry_size - SECTION, 1);
		add_attr(recording, attr, read_section(&file, &entries));
	}
	// perf fills in the size when it ends; if it was killed, the records run to the file's end.
	if (data_size)
		recording->declared_end = recording->data_offset + MIN(data_size, UINT64_MAX / 2);
	recording->data_end = MIN(recording->declared_end ?: file.size, file.size);
	read_features(recording, &file, header);
	stream_seek(stream, recording->data_offset);
	return true;
}

Recording *recording_open(Stream *stream, GError **error)
{
	g_autoptr(Recording) recording = g_new0(Recording, 1);
	recording->attrs = array_of(struct attr);
	recording->ids = interner_new(sizeof(uint32_t));
	recording->build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	struct span head = stream_head(stream);
	if (span_starts(head, "PERFFILE"))
		return fail_null(error,
				 "%s: written by a perf older than 3.2, whose format is not read",
				 stream_name(stream));
	recording->swapped = span_starts(head, "2ELIFREP") != (G_BYTE_ORDER == G_BIG_ENDIAN);
	struct cursor in = cursor_ahead(cursor_over(head.at, head.size, recording->swapped),
					strlen("PERFILE2"));
	recording->is_pipe = cursor_u64(&in) == PIPE_HEADER;
	if (!recording->is_pipe)
		return read_file_header(recording, stream, error) ? g_steal_pointer(&recording)
								  : NULL;
	char skipped[PIPE_HEADER];
	recording->data_offset = PIPE_HEADER;
	recording->data_end = UINT64_MAX;
	return stream_read(stream, skipped, sizeof skipped, error) < 0
		       ? NULL
		       : g_steal_pointer(&recording);
}

void recording_free(Recording *recording)
{
	for_each_in(struct attr, attr, recording->attrs)
		g_free(attr->name);
	g_array_unref(recording->attrs);
	interner_free(recording->ids);
	g_hash_table_unref(recording->build_ids);
	g_clear_pointer(&recording->stored_notices, g_ptr_array_unref);
	g_free(recording->host);
	g_free(recording->release);
	g_free(recording->architecture);
	g_free(recording->cpu);
	g_free(recording);
}
