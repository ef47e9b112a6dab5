// The symbol table that all kinds of Binary share.
#include "internal.h"

static const char *const anchor_names[ANCHORS] = { "_text", "_stext" };

Binary *binary_new(void)
{
	Binary *binary = g_new0(Binary, 1);
	binary->strings = g_string_chunk_new(1024);
	binary->symbols = array_of(struct code_symbol);
	binary->ranges = array_of(struct range);
	binary->segments = array_of(GElf_Phdr);
	binary->stub_sections = array_of(struct range);
	pthread_mutex_init(&binary->lock, NULL);
	return binary;
}

void binary_free(Binary *binary)
{
	if (!binary)
		return;
	lines_free(binary->lines);
	dwarf_cfi_end(binary->eh_frame);
	dwarf_end(binary->frame_dwarf);
	elf_file_close(&binary->image);
	elf_file_close(&binary->debug);
	g_clear_pointer(&binary->stubs, g_array_unref);
	g_array_unref(binary->stub_sections);
	g_array_unref(binary->segments);
	g_array_unref(binary->ranges);
	g_array_unref(binary->symbols);
	g_string_chunk_free(binary->strings);
	pthread_mutex_destroy(&binary->lock);
	g_free(binary);
}

const char *binary_build_id(const Binary *binary)
{
	return binary->image.build_id;
}

const struct stat *binary_status(const Binary *binary)
{
	return &binary->image.status;
}

uint64_t binary_text_address(const Binary *binary)
{
	return binary->text_address;
}

size_t binary_symbol_count(const Binary *binary)
{
	return binary->symbols->len;
}

void binary_note_anchor(Binary *binary, const char *name, uint64_t address)
{
	for (int i = 0; name[0] == '_' && i < ANCHORS; i++) {
		if (!strcmp(name, anchor_names[i]))
			binary->anchors[i] = address;
	}
}

bool binary_anchor(const Binary *binary, const char *name, uint64_t *address)
{
	*address = 0;
	for (int i = 0; i < ANCHORS; i++) {
		if (!strcmp(name, anchor_names[i]))
			*address = binary->anchors[i];
	}
	return *address != 0;
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	return COMPARE(a->address, b->address) ?: COMPARE(b->preference, a->preference);
}

void binary_set_symbols(Binary *binary, GArray *candidates)
{
	g_array_sort(candidates, compare_candidates);
	const struct candidate *all = (const struct candidate *)candidates->data;
	struct code_symbol *symbols =
		(void *)g_array_set_size(binary->symbols, candidates->len)->data;
	struct range *ranges = (void *)g_array_set_size(binary->ranges, candidates->len)->data;
	uint32_t count = 0;
	for (size_t i = 0, next; i < candidates->len; i = next) {
		const struct candidate *best = &all[i];
		uint64_t size = 0, end = best->section_end;
		for (next = i; next < candidates->len && all[next].address == best->address; next++)
			size = size ?: all[next].size;
		if (!best->name)
			continue;
		if (next < candidates->len)
			end = MIN(end, all[next].address);
		uint64_t reach = end - best->address;
		size = MIN(size, best->section_end - best->address);
		symbols[count] =
			(struct code_symbol){ best->address, size, reach, best->name, best->unit };
		uint64_t length = size || binary->sizes_bind ? size : reach;
		ranges[count] =
			(struct range){ best->address, best->address + length, count, NO_ID };
		count++;
	}
	g_array_set_size(binary->symbols, count);
	ranges_link(g_array_set_size(binary->ranges, count));
}

static int compare_to_stub(const void *key, const void *item)
{
	uint64_t address = *(const uint64_t *)key;
	const struct code_symbol *stub = item;
	return address < stub->address ? -1 : address - stub->address >= stub->size;
}

const struct code_symbol *binary_stub_at(Binary *binary, uint64_t address)
{
	if (!ranges_find(binary->stub_sections, address))
		return NULL;
	pthread_mutex_lock(&binary->lock);
	if (!binary->stubs)
		binary_read_stubs(binary);
	pthread_mutex_unlock(&binary->lock);
	return binary->stubs->len ? bsearch(&address, binary->stubs->data, binary->stubs->len,
					    sizeof(struct code_symbol), compare_to_stub)
				  : NULL;
}

const struct code_symbol *binary_symbol(const Binary *binary, uint32_t index)
{
	return &g_array_index(binary->symbols, struct code_symbol, index);
}

uint32_t binary_find_symbol(const Binary *binary, uint64_t address, enum symbol_extent extent)
{
	if (extent == EXTENT_STATED || binary->sizes_bind) {
		const struct range *range = ranges_find(binary->ranges, address);
		return range ? range->item : NO_ID;
	}
	const struct range *range = ranges_floor(binary->ranges, address);
	return range && (address < range->end ||
			 address - range->start < binary_symbol(binary, range->item)->reach)
		       ? range->item
		       : NO_ID;
}

uint32_t binary_find_run(const Binary *binary, uint64_t address, uint64_t *length)
{
	enum { STUB_ALIGNMENT = 4 };
	uint64_t by_stubs;
	if (ranges_find_run(binary->stub_sections, address, &by_stubs))
		by_stubs = STUB_ALIGNMENT - address % STUB_ALIGNMENT;
	const struct range *range = ranges_find_run(binary->ranges, address, length);
	*length = MIN(*length, by_stubs);
	return range ? range->item : NO_ID;
}

uint64_t binary_same_segment_for(const Binary *binary, uint64_t offset)
{
	uint64_t distance = UINT64_MAX;
	for_each_in(const GElf_Phdr, segment, binary->segments) {
		uint64_t edge = offset < segment->p_offset ? segment->p_offset
							   : segment->p_offset + segment->p_filesz;
		distance = edge > offset ? MIN(distance, edge - offset) : distance;
	}
	return distance;
}
