#include "registers.h"

#define BIT(number) ((uint64_t)1 << (number))

// With --call-graph dwarf on x86-64, perf asks for all registers but these four.
#define X86_64_UNWIND_REGISTERS                                                                    \
	((BIT(X86_REGISTERS) - 1) & ~(BIT(X86_DS) | BIT(X86_ES) | BIT(X86_FS) | BIT(X86_GS)))

struct register_set {
	// This lists perf's numbers in the order of DWARF's. It is NULL where they are the same.
	const uint8_t *by_dwarf_number;
	unsigned count;
	unsigned pc, sp; // by perf's numbers
	unsigned word_size;
	uint64_t address_mask;
};

static const uint8_t x86_64_order[] = { X86_AX,  X86_DX,  X86_CX,  X86_BX,  X86_SI,  X86_DI,
					X86_BP,  X86_SP,  X86_R8,  X86_R9,  X86_R10, X86_R11,
					X86_R12, X86_R13, X86_R14, X86_R15, X86_IP };
static const uint8_t x86_32_order[] = { X86_AX, X86_CX, X86_DX, X86_BX, X86_SP,
					X86_BP, X86_SI, X86_DI, X86_IP };

static const struct register_set x86_64 = {
	.by_dwarf_number = x86_64_order,
	.count = G_N_ELEMENTS(x86_64_order),
	.pc = X86_IP,
	.sp = X86_SP,
	.word_size = sizeof(uint64_t),
	.address_mask = UINT64_MAX,
};
static const struct register_set x86_32 = {
	.by_dwarf_number = x86_32_order,
	.count = G_N_ELEMENTS(x86_32_order),
	.pc = X86_IP,
	.sp = X86_SP,
	.word_size = sizeof(uint32_t),
	.address_mask = UINT32_MAX,
};
static const struct register_set aarch64 = {
	.count = AARCH64_PC,
	.pc = AARCH64_PC,
	.sp = AARCH64_SP,
	.word_size = sizeof(uint64_t),
	.address_mask = AARCH64_ADDRESS_MASK,
};

// An unfinished recording names no architecture, but perf's choice of registers tells.
static const char *architecture_of(const Recording *recording, const struct attr *attr)
{
	if (recording->architecture)
		return recording->architecture;
	if (attr->user_registers == X86_64_UNWIND_REGISTERS)
		return "x86_64";
	return attr->user_registers & BIT(AARCH64_PC) || attr->user_registers == BIT(AARCH64_LR)
		       ? "aarch64"
		       : "";
}

static const struct register_set *registers_of(const Recording *recording, const struct attr *attr,
					       bool narrow)
{
	const char *name = architecture_of(recording, attr);
	if (!strcmp(name, "x86_64") || (name[0] == 'i' && g_str_has_suffix(name, "86")))
		return narrow ? &x86_32 : &x86_64;
	return !narrow && (!strcmp(name, "aarch64") || !strcmp(name, "arm64")) ? &aarch64 : NULL;
}

bool can_unwind(const Recording *recording, const struct attr *attr)
{
	return registers_of(recording, attr, false) != NULL;
}

bool sample_unwind_state(const Recording *recording, const struct attr *attr,
			 const struct sample *sample, struct unwind_state *state,
			 uint64_t *address_mask)
{
	const struct register_set *set = registers_of(recording, attr, sample->narrow_registers);
	if (!set || !cursor_left(&sample->registers))
		return false;
	uint64_t values[UNWIND_REGISTERS]; // by perf's numbers
	struct cursor in = sample->registers;
	for (unsigned number = 0; number < UNWIND_REGISTERS; number++)
		values[number] = attr->user_registers & BIT(number) ? cursor_u64(&in) : 0;
	*state = (struct unwind_state){ .pc = values[set->pc],
					.exact = true,
					.word_size = set->word_size,
					.stack = sample->stack,
					.stack_address = values[set->sp] };
	for (unsigned dwarf = 0; dwarf < set->count; dwarf++) {
		unsigned number = set->by_dwarf_number ? set->by_dwarf_number[dwarf] : dwarf;
		state->registers[dwarf] = values[number];
		if (number == set->sp)
			state->sp_register = dwarf;
	}
	*address_mask = set->address_mask;
	return true;
}

bool attr_has_link_register(const Recording *recording, const struct attr *attr)
{
	return attr->user_registers & BIT(AARCH64_LR) && !attr_copies_stacks(attr) &&
	       registers_of(recording, attr, false) == &aarch64;
}

uint64_t sample_link_register(const struct attr *attr, const struct sample *sample)
{
	uint64_t before =
		(uint64_t)__builtin_popcountll(attr->user_registers & (BIT(AARCH64_LR) - 1));
	struct cursor in = cursor_ahead(sample->registers, before * sizeof(uint64_t));
	return sample->narrow_registers ? 0 : cursor_u64(&in) & AARCH64_ADDRESS_MASK;
}
