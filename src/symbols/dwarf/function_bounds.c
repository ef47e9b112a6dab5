// A table is a row of entries. An FDE describes one function, and refers to a CIE for what it
// shares with others, such as the encoding of its addresses.
#include "function_bounds.h"

#include "../common/dwarf_numbers.h"
#include "dwarf_view.h"
#include "live_code.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum { ENCODED_FORM = 0x0f, ENCODED_BASE = 0xf0 };

struct frame_table {
	const struct elf_file *file;
	struct cursor bytes;
	uint64_t address; // of those bytes when they are loaded
	bool is_eh_frame;
};

// Overruns the cursor if the encoding is one that no linker uses for the addresses of code.
static uint64_t read_encoded(const struct frame_table *table, struct cursor *in, unsigned encoding)
{
	size_t word_size = elf_file_word_size(table->file);
	uint64_t value = 0;
	if ((encoding & ENCODED_BASE) == DW_EH_PE_pcrel)
		value = table->address + cursor_offset(in, &table->bytes);
	else if (encoding & ENCODED_BASE)
		cursor_skip(in, UINT64_MAX);
	switch (encoding & ENCODED_FORM) {
	case DW_EH_PE_absptr:
		value += cursor_word(in, word_size);
		break;
	case DW_EH_PE_uleb128:
		value += cursor_uleb128(in);
		break;
	case DW_EH_PE_udata2:
		value += cursor_u16(in);
		break;
	case DW_EH_PE_sdata2:
		value += (uint64_t)(int16_t)cursor_u16(in);
		break;
	case DW_EH_PE_udata4:
		value += cursor_u32(in);
		break;
	case DW_EH_PE_sdata4:
		value += (uint64_t)(int32_t)cursor_u32(in);
		break;
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		value += cursor_u64(in);
		break;
	default:
		cursor_skip(in, UINT64_MAX);
	}
	return word_size == 8 ? value : (uint32_t)value;
}

// Returns 0 for an entry, 1 at the end, and -1 for damage.
static int read_entry(const struct frame_table *table, Dwarf_Off offset, Dwarf_Off *next,
		      Dwarf_CFI_Entry *entry)
{
	Elf_Data data = { .d_buf = (void *)table->bytes.at, .d_size = cursor_left(&table->bytes) };
	return offset < data.d_size ? dwarf_next_cfi(table->file->header.e_ident, &data,
						     table->is_eh_frame, offset, next, entry)
				    : 1;
}

// Each letter after the "z" of a CIE's augmentation announces a field. "R" is the encoding.
static unsigned encoding_in(const struct frame_table *table, Dwarf_Off cie_offset)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;
	if (read_entry(table, cie_offset, &next, &entry) || !dwarf_cfi_cie_p(&entry))
		return DW_EH_PE_omit;
	const char *letter = entry.cie.augmentation;
	if (*letter != 'z')
		return DW_EH_PE_absptr;
	struct cursor in = cursor_over(entry.cie.augmentation_data,
				       entry.cie.augmentation_data_size, table->bytes.swapped);
	for (; *letter && *letter != 'R'; letter++) {
		if (*letter == 'P')
			read_encoded(table, &in, cursor_byte(&in) & ENCODED_FORM);
		else if (*letter == 'L')
			cursor_byte(&in);
	}
	unsigned encoding = *letter ? cursor_byte(&in) : DW_EH_PE_absptr;
	return in.overrun ? DW_EH_PE_omit : encoding;
}

// Appends the range of each FDE, in the order of the table. Its item is the offset at which the
// FDE's start and size are stored. Fails if libdw cannot read an entry.
static bool read_table(const struct frame_table *table, GArray *bounds)
{
	uint16_t machine = table->file->header.e_machine;
	Dwarf_Off known_cie = DW_CIE_ID_64;
	unsigned encoding = DW_EH_PE_omit;
	Dwarf_CFI_Entry entry;
	int status;
	for (Dwarf_Off at = 0, next; !(status = read_entry(table, at, &next, &entry)) && next > at;
	     at = next) {
		if (dwarf_cfi_cie_p(&entry))
			continue;
		if (entry.fde.CIE_pointer != known_cie) {
			known_cie = entry.fde.CIE_pointer;
			encoding = encoding_in(table, known_cie);
		}
		struct cursor in = { entry.fde.start, entry.fde.end, table->bytes.swapped, false };
		if (in.at > in.end)
			continue;
		uint64_t start = read_encoded(table, &in, encoding);
		uint64_t size = read_encoded(table, &in, encoding & ENCODED_FORM);
		// The low bit marks Thumb and microMIPS code.
		if (machine == EM_ARM || machine == EM_MIPS)
			start &= ~(uint64_t)1;
		if (!in.overrun)
			ranges_add(bounds, start, start + size,
				   (uint32_t)(entry.fde.start - table->bytes.at));
	}
	return status >= 0;
}

// An image that has lost its section headers still has a segment which points at .eh_frame.
static struct frame_table find_eh_frame(const struct elf_file *image)
{
	struct frame_table table = { image, elf_file_read_section(image, ".eh_frame"),
				     elf_file_section_address(image, ".eh_frame"), true };
	GElf_Phdr segment;
	for (int i = 0; !cursor_left(&table.bytes) && i < image->header.e_phnum; i++) {
		if (!gelf_getphdr(image->elf, i, &segment) || segment.p_type != PT_GNU_EH_FRAME)
			continue;
		struct frame_table index = { image, elf_file_read_loaded(image, segment.p_vaddr),
					     segment.p_vaddr, true };
		struct cursor in = cursor_ahead(index.bytes, 1); // the version
		unsigned encoding = cursor_byte(&in);
		cursor_skip(&in, 2); // the encodings of the index proper
		table.address = read_encoded(&index, &in, encoding);
		if (!in.overrun)
			table.bytes = elf_file_read_loaded(image, table.address);
	}
	return table;
}

static struct frame_table find_debug_frame(const struct elf_build *build)
{
	const struct elf_file *file = elf_build_debug_frame(build);
	return (struct frame_table){ file, elf_file_read_section(file, ".debug_frame"), 0, false };
}

// The addresses in a relocatable file are still to be filled in.
static bool is_linked(const struct elf_build *build)
{
	return build->image.elf && build->image.header.e_type != ET_REL;
}

// Some linkers leave the FDEs of dropped code in .eh_frame too, at address 0.
static bool is_placed(void *data, const struct range *range)
{
	(void)data;
	return range->start > 1;
}

GArray *function_bounds_read(const struct elf_build *build)
{
	GArray *bounds = array_of(struct range);
	if (!is_linked(build))
		return bounds;
	struct frame_table eh_frame = find_eh_frame(&build->image),
			   debug_frame = find_debug_frame(build);
	read_table(&eh_frame, bounds);
	read_table(&debug_frame, bounds);
	ranges_filter(bounds, is_placed, NULL);
	ranges_sort(bounds);
	return bounds;
}

// Returns the ranges of the FDEs of dropped code, if they reach into live code.
static GArray *find_dropped(const struct frame_table *table, const LiveCode *code)
{
	g_autoptr(GArray) all = array_of(struct range);
	read_table(table, all);
	GArray *dropped = array_of(struct range);
	uint64_t dropped_end = 0;
	for_each_in(const struct range, fde, all) {
		if (fde->start <= MAX(dropped_end, 1) &&
		    !live_code_is_confirmed(code, fde->start, fde->end))
			dropped_end = MAX(dropped_end, fde->end + WIDEST_GAP);
		if (!live_code_has_function(code, fde->start, fde->end, dropped_end) &&
		    ranges_floor(code->sections, fde->end - 1))
			g_array_append_val(dropped, *fde);
	}
	return dropped;
}

void debug_frame_hide_dropped(const struct elf_build *build, const struct symbol_table *symbols)
{
	if (!is_linked(build))
		return;
	struct frame_table table = find_debug_frame(build);
	g_auto(LiveCode) code = live_code_of(table.file, symbols);
	g_autoptr(GArray) dropped = find_dropped(&table, &code);
	if (!dropped->len)
		return;
	// libdw passes over an FDE whose size is 0. In this table the start and size are plain
	// words.
	size_t size = cursor_left(&table.bytes), words = 2 * elf_file_word_size(table.file);
	char *copy = g_memdup2(table.bytes.at, size);
	for_each_in(const struct range, fde, dropped)
		memset(copy + fde->item, 0, MIN(words, size - fde->item));
	elf_file_replace_section(table.file, ".debug_frame", g_bytes_new_take(copy, size));
}

// Returns what libdw says if it cannot read all entries, or NULL.
static const char *refusal_of_entries(const struct frame_table *table)
{
	g_autoptr(GArray) bounds = array_of(struct range);
	return read_table(table, bounds) ? NULL : libdw_refusal();
}

static const char *refusal_of_eh_frame(const struct elf_file *image)
{
	struct frame_table table = { image, elf_file_read_section(image, ".eh_frame"), 0, true };
	if (!cursor_left(&table.bytes))
		return NULL;
	Dwarf_CFI *rules = dwarf_getcfi_elf(image->elf);
	const char *refusal = rules ? refusal_of_entries(&table) : libdw_refusal();
	dwarf_cfi_end(rules);
	return refusal;
}

static const char *refusal_of_debug_frame(const struct elf_build *build)
{
	struct frame_table table = find_debug_frame(build);
	if (!elf_file_section_size(table.file, ".debug_frame"))
		return NULL;
	struct dwarf_view view = dwarf_view_open(
		table.file, &(struct dwarf_section){ ".debug_frame", table.bytes }, 1);
	const char *refusal = view.refusal ?: refusal_of_entries(&table);
	dwarf_view_close(&view);
	return refusal;
}

struct binary_trouble frame_tables_check(const struct elf_build *build)
{
	const char *refusal = is_linked(build) ? refusal_of_eh_frame(&build->image)
							 ?: refusal_of_debug_frame(build)
					       : NULL;
	return (struct binary_trouble){ refusal ? DEBUG_BAD_UNWIND_TABLES : DEBUG_FINE, refusal };
}
