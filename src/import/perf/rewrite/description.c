#include "description.h"

#include "../count/events.h"
#include "../format/registers.h"
#include "model/names.h"

enum { ATTR_SIZE = 112 }; // up to and with the limit on frames

uint64_t rewritten_fields(const struct attr *attr)
{
	// The others hold the program's data, or addresses that nothing could move.
	uint64_t kept = SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID |
			SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_PERIOD | SAMPLE_READ |
			SAMPLE_CALLCHAIN | SAMPLE_BRANCH_STACK;
	return (attr->fields & kept) |
	       (attr_copies_stacks(attr) || attr->is_off_cpu ? SAMPLE_CALLCHAIN : 0);
}

static void put_attr(struct encoder to, const struct attr *attr)
{
	bool is_big_endian = to.swapped != (G_BYTE_ORDER == G_BIG_ENDIAN);
	unsigned no_user_chain =
		is_big_endian ? 63 - ATTR_EXCLUDE_USER_CHAIN : ATTR_EXCLUDE_USER_CHAIN;
	// perf reads a tracepoint only along with the kernel's tracing data, which is full of
	// addresses.
	put_u32(to, attr->type == EVENT_TRACEPOINT ? EVENT_RAW : attr->type);
	put_u32(to, ATTR_SIZE);
	put_u64(to, attr->config);
	put_u64(to, attr->period);
	put_u64(to, rewritten_fields(attr));
	put_u64(to, attr->read_fields);
	put_u64(to, attr->flags & ~((uint64_t)1 << no_user_chain));
	put_repeated(to.out, 0, 3 * sizeof(uint64_t)); // wake-ups and breakpoints
	put_u64(to, attr->branch_fields & ~(uint64_t)(BRANCH_HW_INDEX | BRANCH_COUNTERS));
	put_repeated(to.out, 0, sizeof(uint64_t) + sizeof(uint32_t)); // registers and stack copy
	put_u32(to, attr->clock);
	put_repeated(to.out, 0, 2 * sizeof(uint64_t));
}

static void put_string(struct encoder to, const char *text)
{
	put_u32(to, (uint32_t)padded_size(strlen(text)));
	put_padded(to, text);
}

// Returns how many there are. Without `to.out` it only counts them.
static uint32_t put_ids(struct encoder to, const Recording *recording, uint32_t attr)
{
	uint32_t count = 0;
	for (uint32_t id = 0; id < recording->ids->count; id++) {
		if (*(const uint32_t *)interner_value(recording->ids, id) != attr)
			continue;
		count++;
		if (to.out)
			put_u64(to, *(const uint64_t *)interner_key(recording->ids, id));
	}
	return count;
}

static void put_event_names(struct encoder to, const Recording *recording)
{
	put_u32(to, recording->attrs->len);
	put_u32(to, ATTR_SIZE);
	for (uint32_t i = 0; i < recording->attrs->len; i++) {
		g_autofree char *name = attr_name(recording_attr(recording, i));
		put_attr(to, recording_attr(recording, i));
		put_u32(to, put_ids((struct encoder){ 0 }, recording, i));
		put_string(to, name);
		put_ids(to, recording, i);
	}
}

static void put_build_id(struct encoder to, const char *path, const char *hex)
{
	bool is_kernel = !strcmp(path, KERNEL_IMAGE);
	bool is_module = image_kind_of(span_of(path)) == IS_MODULE;
	uint8_t id[BUILD_ID_BYTES + 4] = { 0 }; // with its size and three spare bytes
	uint8_t size = id[BUILD_ID_BYTES] = (uint8_t)MIN(strlen(hex) / 2, BUILD_ID_BYTES);
	for (size_t i = 0; i < size; i++)
		id[i] = (uint8_t)(g_ascii_xdigit_value(hex[2 * i]) << 4 |
				  g_ascii_xdigit_value(hex[2 * i + 1]));
	path = is_kernel ? KERNEL_MAPPING : path;
	size_t body_size = sizeof(int32_t) + sizeof id + padded_size(strlen(path));
	if (RECORD_HEADER_SIZE + body_size > UINT16_MAX)
		return;
	put_record_header(to, 0,
			  (is_kernel || is_module ? MODE_KERNEL : MODE_USER) | MISC_BUILD_ID_SIZE,
			  body_size);
	put_u32(to, UINT32_MAX); // in place of a pid, this means the host and no guest
	put_bytes(to.out, id, sizeof id);
	put_padded(to, path);
}

static void put_feature(struct encoder to, Recording *recording, unsigned feature,
			const GPtrArray *notices)
{
	char **text = text_feature(recording, feature);
	// Readers tell the byte order of the mask of features by the host's bit.
	if (text && (*text || feature == FEATURE_HOST)) {
		put_string(to, *text ?: "");
	} else if (feature == FEATURE_BUILD_IDS) {
		GHashTableIter ids;
		g_hash_table_iter_init(&ids, recording->build_ids);
		for (void *path, *hex; g_hash_table_iter_next(&ids, &path, &hex);)
			put_build_id(to, path, hex);
	} else if (feature == FEATURE_COMMAND_LINE) {
		put_u32(to, 1 + notices->len);
		put_string(to, REWRITER);
		for (unsigned i = 0; i < notices->len; i++)
			put_string(to, notices->pdata[i]);
	} else if (feature == FEATURE_EVENT_NAMES) {
		put_event_names(to, recording);
	}
}

// Writes the table of features, and then their contents. Returns the mask of those it wrote.
static uint64_t put_features(struct encoder to, Recording *recording, uint64_t offset,
			     const GPtrArray *notices)
{
	g_autoptr(Writer) contents = writer_new(-1);
	uint64_t mask = 0, starts[FEATURE_EVENT_NAMES + 2] = { 0 }, count = 0;
	for (unsigned feature = 0; feature <= FEATURE_EVENT_NAMES; feature++) {
		put_feature((struct encoder){ contents, to.swapped }, recording, feature, notices);
		if (contents->used > starts[count]) {
			mask |= (uint64_t)1 << feature;
			starts[++count] = contents->used;
		}
	}
	for (unsigned i = 0; i < count; i++) {
		put_u64(to, offset + count * SECTION + starts[i]);
		put_u64(to, starts[i + 1] - starts[i]);
	}
	put_bytes(to.out, contents->data, contents->used);
	return mask;
}

void put_description(struct encoder to, Recording *recording, uint64_t data_size,
		     const GPtrArray *notices, Writer *header)
{
	g_autoptr(Writer) rest = writer_new(-1);
	g_autoptr(Writer) attrs = writer_new(-1);
	struct encoder to_rest = { rest, to.swapped }, to_attrs = { attrs, to.swapped };
	uint64_t start = FILE_HEADER + data_size;
	uint64_t features = put_features(to_rest, recording, start, notices);
	for (uint32_t i = 0; i < recording->attrs->len; i++) {
		put_attr(to_attrs, recording_attr(recording, i));
		put_u64(to_attrs, start + rest->used);
		put_u64(to_attrs, put_ids(to_rest, recording, i) * sizeof(uint64_t));
	}
	put_bytes(to.out, rest->data, rest->used);
	put_bytes(to.out, attrs->data, attrs->used);

	const uint64_t magic = 0x32454c4946524550; // "PERFILE2" in little-endian order
	uint64_t words[FILE_HEADER / sizeof(uint64_t)] = {
		magic,       FILE_HEADER, ATTR_SIZE + SECTION, start + rest->used,
		attrs->used, FILE_HEADER, data_size,           0,
		0,           features,
	};
	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		put_u64((struct encoder){ header, to.swapped }, words[i]);
}
