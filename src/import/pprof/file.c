// Reads the top level of the protocol buffer field by field, as protobuf-c can only unpack a whole
// message, and a profile's samples may be far larger than memory.
#include "file.h"

#include "base/cursor.h"
#include "base/limits.h"

enum wire_type { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };
enum { WIRE_TYPE_BITS = 3, LONGEST_VARINT = 10 };

struct entry {
	uint64_t offset, repeats;
};

enum {
	// Room for the longest name or the deepest stack. Unpacking takes many times this size.
	LARGEST_FIELD = 2 * MAX_NAME_BYTES,
	BUFFER_SIZE = 2 * LARGEST_FIELD,
};

static uint64_t take_varint(struct cursor *in)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64 && cursor_left(in); shift += 7) {
		uint8_t byte = *in->at++;
		value |= (uint64_t)(byte & 127) << shift;
		if (byte < 128)
			return value;
	}
	in->overrun = true;
	return 0;
}

struct field_start {
	uint64_t number;
	enum wire_type type;
	uint64_t size; // of what is left of the field
};

// False if the field is of no known wire type, or the cursor overran.
static bool take_field_start(struct cursor *in, struct field_start *field)
{
	uint64_t tag = take_varint(in);
	*field = (struct field_start){ tag >> WIRE_TYPE_BITS, tag % (1 << WIRE_TYPE_BITS), 0 };
	if (field->type == WIRE_VARINT)
		take_varint(in);
	else if (field->type == WIRE_BYTES)
		field->size = take_varint(in);
	else if (field->type == WIRE_FIXED64 || field->type == WIRE_FIXED32)
		field->size = field->type == WIRE_FIXED64 ? sizeof(uint64_t) : sizeof(uint32_t);
	else
		return false;
	return !in->overrun && field->number;
}

// There is no magic number: the head must be fields of a profile, with the empty first string
// among them or else too many to be there by chance.
bool pprof_recognizes(struct span head)
{
	enum { CONVINCING = 16 };
	unsigned entries = 0; // text can pass for a row of numbers, but hardly for these
	bool has_empty_string = false;
	// Lines of one length can pass for fields, but every profile has some small numbers too.
	bool is_text = true;
	for (size_t i = 0; is_text && i < head.size; i++)
		is_text = (uint8_t)head.at[i] >= ' ' || g_ascii_isspace(head.at[i]);
	for (struct cursor in = cursor_over(head.at, head.size, false); cursor_left(&in);) {
		struct field_start field;
		bool is_field = take_field_start(&in, &field);
		if (in.overrun)
			break;
		bool is_entry = field.number <= FIELD_STRING;
		if (!is_field || field.number > LAST_FIELD ||
		    (field.type != WIRE_BYTES && (field.type != WIRE_VARINT || is_entry)))
			return false;
		entries += is_entry;
		has_empty_string |= field.number == FIELD_STRING && !field.size;
		cursor_skip(&in, field.size);
	}
	return !is_text && (has_empty_string || entries >= CONVINCING);
}

void pprof_file_free(PprofFile *file)
{
	protobuf_c_message_free_unpacked((ProtobufCMessage *)file->head, NULL);
	protobuf_c_message_free_unpacked((ProtobufCMessage *)file->extras, NULL);
	protobuf_c_message_free_unpacked(file->message, NULL);
	for (enum field field = FIELD_SAMPLE; field < FIELD_STRING; field++)
		interner_free(file->entries[field]);
	interner_free(file->texts);
	g_array_unref(file->text_ids);
	g_clear_error(&file->defect);
	g_free(file);
}

void pprof_file_blame(PprofFile *file, const char *defect)
{
	if (!file->defect)
		(void)fail(&file->defect, "%s: the pprof entry at offset %" PRIu64 " %s",
			   file->name, file->offset, defect);
}

struct span pprof_file_text(PprofFile *file, int64_t index)
{
	if ((uint64_t)index >= file->text_ids->len) {
		pprof_file_blame(file, "refers to a string that the file does not hold");
		return span_of("");
	}
	uint32_t id = g_array_index(file->text_ids, uint32_t, index);
	return interner_span(file->texts, id);
}

const void *pprof_file_next(PprofFile *file, enum field field)
{
	static const ProtobufCMessageDescriptor *const types[] = {
		[FIELD_SAMPLE] = &pprof__sample__descriptor,
		[FIELD_MAPPING] = &pprof__mapping__descriptor,
		[FIELD_LOCATION] = &pprof__location__descriptor,
		[FIELD_FUNCTION] = &pprof__function__descriptor,
	};
	const Interner *entries = file->entries[field];
	uint32_t index = file->unpacked++;
	if (index >= entries->count || file->defect || file->profile->name_too_long) {
		file->unpacked = 0;
		return NULL;
	}
	const struct entry *entry = interner_value(entries, index);
	file->offset = entry->offset;
	file->repeats = entry->repeats;
	protobuf_c_message_free_unpacked(file->message, NULL);
	file->message =
		protobuf_c_message_unpack(types[field], NULL, interner_key_size(entries, index),
					  interner_key(entries, index));
	if (!file->message)
		pprof_file_blame(file, "is damaged");
	return file->message;
}

// What reading needs beside the file itself.
struct reader {
	PprofFile *file;
	GByteArray *head;     // the packed fields of file->head and file->extras
	uint64_t table_bytes; // what all but the samples have cost so far
};

// `whole` is all bytes of the field, from its tag on.
static void keep_field(struct reader *reader, const struct field_start *field, struct span whole)
{
	// Even an empty entry takes memory, so each counts for this much more than its size.
	enum { ENTRY_COST = 16 };
	PprofFile *file = reader->file;
	struct span content = span_skip(whole, whole.size - field->size);
	Interner *entries = field->number < FIELD_STRING ? file->entries[field->number] : NULL;
	if (field->number != FIELD_SAMPLE)
		reader->table_bytes += whole.size + ENTRY_COST;
	if ((entries || field->number == FIELD_STRING) && field->type != WIRE_BYTES) {
		pprof_file_blame(file, "is damaged");
	} else if (reader->table_bytes > MAX_WHOLE_BYTES) {
		pprof_file_blame(
			file, "takes the file's names and locations past the limit of " G_STRINGIFY(
				      MAX_WHOLE_BYTES) " bytes");
	} else if (entries) {
		struct entry *entry = interner_put(entries, content.at, content.size);
		if (!entry->repeats++)
			entry->offset = file->offset;
	} else if (field->number == FIELD_STRING) {
		uint32_t id = interner_add(file->texts, content.at, content.size);
		g_array_append_val(file->text_ids, id);
	} else if (reader->head->len + whole.size > LARGEST_FIELD) {
		pprof_file_blame(file, "is past the limit on value types and comments");
	} else if (field->number <= LAST_FIELD) {
		g_byte_array_append(reader->head, (const uint8_t *)whole.at, (unsigned)whole.size);
	}
}

// Keeps the complete fields at the front of `data`, and returns what remains.
static struct span keep_fields(struct reader *reader, struct span data, bool is_last)
{
	PprofFile *file = reader->file;
	while (data.size && !file->defect) {
		struct cursor in = cursor_over(data.at, data.size, false);
		struct field_start field;
		bool is_field = take_field_start(&in, &field);
		cursor_skip(&in, field.size);
		if (!is_field && (!in.overrun || data.size >= 2 * (size_t)LONGEST_VARINT)) {
			pprof_file_blame(file, "is damaged");
		} else if (in.overrun && is_last && field.size <= LARGEST_FIELD) {
			pprof_file_blame(file, "is cut short");
		} else if (field.size > LARGEST_FIELD) {
			pprof_file_blame(file,
					 "is damaged, or past the limit on a name or a stack");
		} else if (in.overrun) {
			break;
		} else {
			struct span whole = span_between(data.at, (const char *)in.at);
			keep_field(reader, &field, whole);
			file->offset += whole.size;
			data = span_skip(data, whole.size);
		}
	}
	return data;
}

PprofFile *pprof_file_read(Stream *stream, const Profile *profile, GError **error)
{
	g_autoptr(PprofFile) file = g_new(PprofFile, 1);
	*file = (PprofFile){ .name = stream_name(stream),
			     .profile = profile,
			     .texts = interner_new(0),
			     .text_ids = array_of(uint32_t) };
	for (enum field field = FIELD_SAMPLE; field < FIELD_STRING; field++)
		file->entries[field] = interner_new(sizeof(struct entry));
	g_autoptr(GByteArray) head = g_byte_array_sized_new(1);
	g_autofree char *buffer = g_malloc(BUFFER_SIZE);
	struct reader reader = { file, head, 0 };
	struct span rest = { buffer, 0 };
	for (bool is_last = false; !is_last && !file->defect;) {
		memmove(buffer, rest.at, rest.size);
		size_t wanted = BUFFER_SIZE - rest.size;
		ssize_t got = stream_read(stream, buffer + rest.size, wanted, error);
		if (got < 0)
			return NULL;
		is_last = (size_t)got < wanted;
		rest = keep_fields(&reader, (struct span){ buffer, rest.size + (size_t)got },
				   is_last);
	}
	// The head's fields lie anywhere, so its defects are blamed on the profile as a whole.
	file->offset = 0;
	file->head = pprof__profile__unpack(NULL, head->len, head->data);
	file->extras = pprof__extras__unpack(NULL, head->len, head->data);
	if (!file->head || !file->extras)
		pprof_file_blame(file, "has damaged value types or comments");
	if (!file->defect)
		return g_steal_pointer(&file);
	g_propagate_error(error, g_steal_pointer(&file->defect));
	return NULL;
}
