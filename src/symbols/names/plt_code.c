#include "plt_code.h"

// The code of these machines is little-endian, whatever the data is.
static struct cursor cursor_over_code(struct span code)
{
	return cursor_over(code.at, code.size, G_BYTE_ORDER != G_LITTLE_ENDIAN);
}

// `code` starts at `address`. If it is a stub, these step past the jump, and give the slot.
static bool take_x86_jump(const struct elf_file *image, struct span *code, uint64_t address,
			  uint64_t *slot)
{
	bool is_i386 = image->header.e_machine == EM_386;
	const char *start = code->at;
	span_take(code, is_i386 ? "\xf3\x0f\x1e\xfb" : "\xf3\x0f\x1e\xfa"); // endbr
	// mold first puts the stub's number into %ecx or %r11d.
	if (span_take(code, is_i386 ? "\xb9" : "\x41\xbb"))
		*code = span_skip(*code, MIN(code->size, sizeof(uint32_t)));
	span_take(code, "\xf2");                              // bnd
	bool by_ebx = is_i386 && span_take(code, "\xff\xa3"); // jmp *N(%ebx)
	if ((!by_ebx && !span_take(code, "\xff\x25")) || code->size < sizeof(uint32_t)) // jmp *N
		return false;
	struct cursor in = cursor_over_code(*code);
	uint64_t operand = (uint64_t)(int32_t)cursor_u32(&in);
	*code = span_skip(*code, sizeof(uint32_t));
	if (by_ebx)
		*slot = (uint32_t)(operand + (elf_file_section_address(image, ".got.plt")
						      ?: elf_file_section_address(image, ".got")));
	else if (is_i386)
		*slot = (uint32_t)operand;
	else
		*slot = operand + address + (uint64_t)(code->at - start);
	return true;
}

// Such a stub starts with "adrp x16, PAGE" and "ldr x17, [x16, OFFSET]", perhaps after "bti c".
static bool take_aarch64_jump(const struct elf_file *image, struct span *code, uint64_t address,
			      uint64_t *slot)
{
	(void)image;
	const uint32_t bti_c = 0xd503245f, adrp_x16 = 0x90000010, adrp_mask = 0x9f00001f,
		       ldr_x17 = 0xf9400211, ldr_mask = 0xffc003ff;
	enum { PAGE_BITS = 12, PAGE_COUNT_BITS = 21 };
	struct cursor in = cursor_over_code(*code);
	uint32_t adrp = cursor_u32(&in);
	if (adrp == bti_c) {
		adrp = cursor_u32(&in);
		address += sizeof adrp;
	}
	uint32_t ldr = cursor_u32(&in);
	if ((adrp & adrp_mask) != adrp_x16 || (ldr & ldr_mask) != ldr_x17)
		return false;
	uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
	if (pages >> (PAGE_COUNT_BITS - 1))
		pages |= UINT64_MAX << PAGE_COUNT_BITS;
	*slot = (((address >> PAGE_BITS) + pages) << PAGE_BITS) + (uint64_t)(ldr >> 10 & 0xfff) * 8;
	*code = (struct span){ (const char *)in.at, cursor_left(&in) };
	return true;
}

void stub_code_find_jumps(const struct elf_file *image, struct range section, GArray *jumps)
{
	uint16_t machine = image->header.e_machine;
	if (machine != EM_X86_64 && machine != EM_386 && machine != EM_AARCH64)
		return;
	size_t alignment = machine == EM_AARCH64 ? 4 : 8;
	struct span all = elf_file_bytes_at(image, section.start, section.end - section.start);
	for (size_t at = 0; at < all.size; at += alignment) {
		struct span code = span_skip(all, at);
		struct stub_jump jump = { .address = section.start + at };
		if (!(machine == EM_AARCH64 ? take_aarch64_jump : take_x86_jump)(
			    image, &code, jump.address, &jump.slot))
			continue;
		g_array_append_val(jumps, jump);
		size_t last = (size_t)(code.at - all.at) - 1;
		at = last - last % alignment;
	}
}
