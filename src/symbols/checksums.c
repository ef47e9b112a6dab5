#include "checksums.h"

#include "dwarf_numbers.h"

#include <dwarf.h>

// Steps over a value of one of the forms that a line table's header may use.
static bool skip_value(struct cursor *in, uint64_t form, size_t offset_size)
{
	switch (form) {
	case DW_FORM_string:
		cursor_skip(in, cursor_text(*in).size + 1);
		break;
	case DW_FORM_line_strp:
	case DW_FORM_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
		cursor_skip(in, offset_size);
		break;
	case DW_FORM_udata:
	case DW_FORM_strx:
		cursor_uleb128(in);
		break;
	case DW_FORM_block:
		cursor_skip(in, cursor_uleb128(in));
		break;
	case DW_FORM_data1:
	case DW_FORM_data2:
		cursor_skip(in, form == DW_FORM_data1 ? 1 : 2);
		break;
	case DW_FORM_data4:
	case DW_FORM_data8:
		cursor_skip(in, form == DW_FORM_data4 ? 4 : 8);
		break;
	case DW_FORM_data16:
		cursor_skip(in, MD5_SIZE);
		break;
	default:
		return false;
	}
	return !in->overrun;
}

// Reads a list of directories or files up to the sum of entry `wanted`, and returns whether it has
// one. A list starts with the meaning and form of each column.
static bool seek_sum(struct cursor *in, size_t offset_size, uint64_t wanted)
{
	unsigned columns = cursor_byte(in);
	struct cursor formats = *in;
	for (unsigned i = 0; i < 2 * columns; i++)
		cursor_uleb128(in);
	uint64_t count = cursor_uleb128(in);
	for (uint64_t entry = 0; columns && entry < count; entry++) {
		struct cursor format = formats;
		for (unsigned i = 0; i < columns; i++) {
			uint64_t meaning = cursor_uleb128(&format), form = cursor_uleb128(&format);
			if (entry == wanted && meaning == DW_LNCT_MD5 && form == DW_FORM_data16)
				return cursor_left(in) >= MD5_SIZE;
			if (!skip_value(in, form, offset_size)) {
				cursor_skip(in, UINT64_MAX);
				return false;
			}
		}
	}
	return false;
}

bool line_table_checksum(struct cursor table, uint64_t file, uint8_t md5[MD5_SIZE])
{
	enum { SIZES_OF_ADDRESSES = 2, PARAMETERS_OF_PROGRAM = 5 };
	size_t offset_size;
	struct cursor in = cursor_take_dwarf_unit(&table, &offset_size);
	if (cursor_u16(&in) < 5)
		return false;
	cursor_skip(&in, SIZES_OF_ADDRESSES + offset_size + PARAMETERS_OF_PROGRAM);
	unsigned first_special_opcode = cursor_byte(&in);
	cursor_skip(&in, first_special_opcode - 1);
	seek_sum(&in, offset_size, UINT64_MAX); // steps over the directories
	if (!seek_sum(&in, offset_size, file))
		return false;
	// An assembler writes zeros for the files of which it was told no sum.
	static const uint8_t none[MD5_SIZE];
	memcpy(md5, in.at, MD5_SIZE);
	return memcmp(md5, none, MD5_SIZE) != 0;
}
