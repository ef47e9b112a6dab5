// A table is a row of entries. An FDE describes one function, and refers to a CIE for what it
// shares with others, such as the encoding of its addresses.
#include "function_bounds.h"

#include "dwarf_numbers.h"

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

static void read_table(const struct frame_table *table, GArray *bounds)
{
	uint16_t machine = table->file->header.e_machine;
	Dwarf_Off known_cie = DW_CIE_ID_64;
	unsigned encoding = DW_EH_PE_omit;
	Dwarf_CFI_Entry entry;
	for (Dwarf_Off at = 0, next; !read_entry(table, at, &next, &entry) && next > at;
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
			ranges_add_code(bounds, start, start + size, bounds->len);
	}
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

GArray *function_bounds_read(const struct elf_build *build)
{
	GArray *bounds = array_of(struct range);
	// The addresses in a relocatable file are still to be filled in.
	if (!build->image.elf || build->image.header.e_type == ET_REL)
		return bounds;
	struct frame_table eh_frame = find_eh_frame(&build->image);
	const struct elf_file *file = elf_build_debug_frame(build);
	struct frame_table debug_frame = { file, elf_file_read_section(file, ".debug_frame"), 0,
					   false };
	read_table(&eh_frame, bounds);
	read_table(&debug_frame, bounds);
	ranges_sort(bounds);
	return bounds;
}
