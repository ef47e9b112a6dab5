// A sample file is a C struct in the recording machine's ABI, then a hash table.
#include "session.h"

enum {
	OLDEST = 0x10,
	NEWEST = 0x13,
	TABLE_HEAD = 32,
	NODE = SAMPLE_NODE_SIZE,
	BUCKET = 4,
	WORD = 4
};

// Sizes differ modulo NODE + BUCKET, so a file's own size fits at most one of its version.
static const struct known_layout {
	uint32_t oldest, newest;
	struct header_layout layout;
	bool maybe_narrow; // 32-bit ARM and PowerPC have the same size with a 32-bit mtime
} known_layouts[] = {
	{ 0x13, 0x13, { 72, 32, 40, 48 }, false }, { 0x13, 0x13, { 64, 28, 36, 44 }, false },
	{ 0x12, 0x12, { 88, 32, 40, 48 }, false }, { 0x12, 0x12, { 80, 28, 36, 44 }, false },
	{ 0x10, 0x11, { 88, 32, 40, 48 }, true },  { 0x10, 0x11, { 76, 28, 36, 40 }, false },
	{ 0x10, 0x10, { 80, 32, 40, 48 }, false }, { 0x10, 0x10, { 72, 32, 40, 48 }, true },
	{ 0x10, 0x10, { 64, 28, 36, 40 }, false },
};

struct header_layout header_layout_parse(struct span abi)
{
	struct header_layout layout = { 0 };
	for (struct span line; span_take_line(&abi, &line);) {
		struct span name = span_take_word(&line);
		uint64_t value;
		if (!span_to_number(span_take_word(&line), 10, &value) || value > UINT16_MAX)
			continue;
		if (span_is(name, "sizeof_struct_opd_header"))
			layout.size = (uint32_t)value;
		else if (span_is(name, "offsetof_header_cpu_speed"))
			layout.mhz = (uint32_t)value;
		else if (span_is(name, "offsetof_header_mtime"))
			layout.mtime = (uint32_t)value;
		else if (span_is(name, "offsetof_header_cg_to_is_kernel"))
			layout.callee_is_kernel = (uint32_t)value;
	}
	bool whole = layout.mhz && layout.mtime > layout.mhz &&
		     layout.callee_is_kernel > layout.mtime &&
		     layout.size > layout.callee_is_kernel;
	return whole ? layout : (struct header_layout){ 0 };
}

static bool find_nodes(struct cursor file, uint32_t header_size, struct cursor *nodes)
{
	cursor_skip(&file, header_size);
	struct cursor head = cursor_take(&file, 1, TABLE_HEAD);
	uint32_t slots = cursor_u32(&head), used = cursor_u32(&head);
	if (!slots || (slots & (slots - 1)) || used > slots ||
	    cursor_left(&file) != (uint64_t)slots * (NODE + BUCKET))
		return false;
	cursor_skip(&file, NODE); // node 0 is never used
	*nodes = cursor_take(&file, MAX(used, 1) - 1, NODE);
	return true;
}

static bool choose_layout(struct cursor in, const struct header_layout *stated,
			  struct sample_file *file, struct header_layout *layout)
{
	*layout = *stated;
	if (layout->size && find_nodes(in, layout->size, &file->nodes))
		return true;
	for (size_t i = 0; i < G_N_ELEMENTS(known_layouts); i++) {
		const struct known_layout *known = &known_layouts[i];
		*layout = known->layout;
		if (file->version < known->oldest || file->version > known->newest ||
		    !find_nodes(in, layout->size, &file->nodes))
			continue;
		// Read as 64 bits, a narrow time runs into the flag behind it, which is 0 or 1.
		struct cursor at = cursor_ahead(in, layout->mtime);
		uint64_t wide = cursor_u64(&at);
		if (known->maybe_narrow && (wide > UINT32_MAX || wide == 1))
			layout->callee_is_kernel = layout->mtime + WORD;
		return true;
	}
	return false;
}

bool sample_file_parse(struct span bytes, const struct header_layout *stated,
		       struct sample_file *file, GError **error)
{
	if (!bytes.size)
		return fail(error, "is empty");
	if (!span_starts(bytes, SAMPLE_FILE_MAGIC))
		return fail(error, "is no OProfile sample file");
	struct cursor whole = cursor_over(bytes.at, bytes.size, false),
		      in = cursor_ahead(whole, WORD);
	uint32_t version = cursor_u32(&in);
	whole.swapped = in.swapped = version > UINT16_MAX;
	file->version = in.swapped ? GUINT32_SWAP_LE_BE(version) : version;
	file->cpu_type = cursor_u32(&in);
	file->event_code = cursor_u32(&in);
	cursor_skip(&in, 2 * (uint64_t)WORD); // unit mask and count, which the name has too
	file->is_kernel = cursor_u32(&in);
	if (!in.overrun && (file->version < OLDEST || file->version > NEWEST))
		return fail(error,
			    "has format version 0x%x; OProfile 0.8 to 1.4 wrote 0x%x to 0x%x",
			    file->version, OLDEST, NEWEST);
	struct header_layout layout;
	if (!choose_layout(whole, stated, file, &layout))
		return fail(error, "is cut short or damaged: no header and table fit its %zu bytes",
			    bytes.size);

	in = cursor_ahead(whole, layout.mhz);
	uint64_t bits = cursor_u64(&in);
	memcpy(&file->mhz, &bits, sizeof bits);
	in = cursor_ahead(whole, layout.mtime);
	file->mtime =
		layout.callee_is_kernel - layout.mtime > WORD ? cursor_u64(&in) : cursor_u32(&in);
	in = cursor_ahead(whole, layout.callee_is_kernel);
	file->callee_is_kernel = cursor_u32(&in) == 1;
	return true;
}
