#include "unwind_tables.h"

#include "../names/go_table.h"
#include "dwarf_view.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

// The CFA, or canonical frame address, is the caller's stack pointer. Rules recover it as if it
// were one more register.
enum { CFA = UNWIND_REGISTERS, LONGEST_EXPRESSION = 32 };

// Nearly every register is saved at a distance from the CFA, and the stack pointer is the CFA
// itself. Each of these is one operation of our own, which needs no stack. DWARF leaves their
// numbers unused.
enum { SAVED_NEAR_CFA = 0, SAME_AS_CFA = 1 };

struct operation {
	uint8_t atom;
	uint8_t target; // the register that the expression recovers, or CFA
	bool last;
	uint64_t number, number2;
};

// A rule holds the expression for the CFA, then one for each register that the frame has saved.
struct UnwindRule {
	unsigned return_register, count;
	bool signal_frame;
	// Nearly every rule is plain: the CFA lies at a distance from a register, and all that is
	// saved lies near the CFA, the return address among it.
	bool is_plain;
	enum unwind_basis basis; // only BY_TABLE has operations
	struct operation operations[];
};

static bool copy_expression(GArray *out, unsigned target, const Dwarf_Op *ops, size_t count)
{
	if (count == 2 && target != CFA && ops[0].atom == DW_OP_call_frame_cfa &&
	    (ops[1].atom == DW_OP_plus_uconst || ops[1].atom == DW_OP_stack_value)) {
		struct operation operation = { ops[1].atom == DW_OP_stack_value ? SAME_AS_CFA
										: SAVED_NEAR_CFA,
					       (uint8_t)target, true, ops[1].number, 0 };
		g_array_append_val(out, operation);
		return true;
	}
	for (size_t i = 0; i < count; i++) {
		struct operation operation = { ops[i].atom, (uint8_t)target, i + 1 == count,
					       ops[i].number, ops[i].number2 };
		g_array_append_val(out, operation);
	}
	return count <= LONGEST_EXPRESSION;
}

static bool is_plain(const UnwindRule *rule)
{
	const struct operation *cfa = rule->operations;
	for (unsigned i = 1; i < rule->count; i++) {
		if (rule->operations[i].atom > SAME_AS_CFA || rule->operations[i].target == CFA)
			return false;
	}
	return cfa->atom == DW_OP_bregx && cfa->number < UNWIND_REGISTERS &&
	       !unwind_returns_by_link_register(rule);
}

static UnwindRule *rule_new(unsigned return_register, bool signal_frame,
			    const struct operation *operations, unsigned count)
{
	UnwindRule *rule = g_malloc(sizeof *rule + count * sizeof *operations);
	*rule = (UnwindRule){ return_register, count, signal_frame, false, BY_TABLE };
	memcpy(rule->operations, operations, count * sizeof *operations);
	rule->is_plain = is_plain(rule);
	return rule;
}

static UnwindRule *compile(Dwarf_Frame *frame)
{
	bool signal_frame;
	int return_register = dwarf_frame_info(frame, NULL, NULL, &signal_frame);
	g_autoptr(GArray) operations = array_of(struct operation);
	Dwarf_Op room[3], *ops;
	size_t count;
	if (return_register < 0 || return_register >= UNWIND_REGISTERS ||
	    dwarf_frame_cfa(frame, &ops, &count) || !count ||
	    !copy_expression(operations, CFA, ops, count))
		return NULL;
	for (int target = 0; target < UNWIND_REGISTERS; target++) {
		if (dwarf_frame_register(frame, target, room, &ops, &count) ||
		    !copy_expression(operations, (unsigned)target, ops, count))
			return NULL;
		// An undefined return address marks the outermost frame. Other undefined registers
		// keep their values, because libdw also says that of some which the ABI preserves.
		bool undefined = !count && ops;
		if (undefined && target == return_register)
			return NULL;
	}
	return rule_new((unsigned)return_register, signal_frame,
			(const struct operation *)operations->data, operations->len);
}

struct UnwindTables {
	Dwarf_CFI *eh_frame;
	const struct elf_build *build;
	struct dwarf_view debug_frame; // opened when .eh_frame first has no answer
	bool debug_frame_sought;
	GoTable *go_table; // likewise, when neither has
	bool go_table_sought;
};

UnwindTables *unwind_tables_new(const struct elf_build *build)
{
	UnwindTables *tables = g_new0(UnwindTables, 1);
	tables->eh_frame = build->image.elf ? dwarf_getcfi_elf(build->image.elf) : NULL;
	tables->build = build;
	return tables;
}

void unwind_tables_free(UnwindTables *tables)
{
	dwarf_cfi_end(tables->eh_frame);
	dwarf_view_close(&tables->debug_frame);
	g_free(tables->go_table);
	g_free(tables);
}

static Dwarf_CFI *debug_frame_of(UnwindTables *tables)
{
	if (!tables->debug_frame_sought) {
		const struct elf_file *file = elf_build_debug_frame(tables->build);
		struct dwarf_section section = { ".debug_frame",
						 elf_file_read_section(file, ".debug_frame") };
		if (cursor_left(&section.bytes))
			tables->debug_frame = dwarf_view_open(file, &section, 1);
	}
	tables->debug_frame_sought = true;
	return dwarf_getcfi(tables->debug_frame.dwarf);
}

// These are DWARF's numbers.
static const struct architecture {
	uint16_t machine;
	uint8_t sp_register, frame_register, return_register;
} architectures[] = { { EM_X86_64, 7, 6, 16 }, { EM_386, 4, 5, 8 }, { EM_AARCH64, 31, 29, 30 } };

// Go's own table outlasts stripping. Unlike frame pointers, it also leads out of leaf functions.
static UnwindRule *go_rule(const struct elf_file *image, int32_t frame_size)
{
	for (size_t i = 0; frame_size >= 0 && i < G_N_ELEMENTS(architectures); i++) {
		const struct architecture *known = &architectures[i];
		// A call pushes the return address. With a link register, it ends the callee's
		// frame.
		bool links = known->machine == EM_AARCH64;
		uint64_t size = (uint64_t)frame_size,
			 pushed = links ? 0 : elf_file_word_size(image);
		struct operation operations[] = {
			{ DW_OP_bregx, CFA, true, known->sp_register, size + pushed },
			{ SAVED_NEAR_CFA, known->return_register, true, -(pushed ?: size), 0 },
		};
		if (known->machine == image->header.e_machine)
			return rule_new(known->return_register, false, operations,
					size + pushed ? 2 : 1);
	}
	return NULL;
}

UnwindRule *unwind_tables_rule(UnwindTables *tables, uint64_t address)
{
	g_autofree Dwarf_Frame *frame = NULL;
	if (!dwarf_cfi_addrframe(tables->eh_frame, address, &frame) ||
	    !dwarf_cfi_addrframe(debug_frame_of(tables), address, &frame))
		return compile(frame);
	const struct elf_file *image = &tables->build->image;
	// A debug file has neither the code nor the tables of its image.
	if (!elf_file_bytes_at(image, address, 1).size)
		return NULL;
	if (!tables->go_table_sought)
		tables->go_table = go_table_find(image);
	tables->go_table_sought = true;
	return tables->go_table ? go_rule(image, go_table_frame_size(tables->go_table, address))
				: unwind_frame_pointer_rule(BY_GUESS);
}

UnwindRule *unwind_frame_pointer_rule(enum unwind_basis basis)
{
	return g_memdup2(&(UnwindRule){ .basis = basis }, sizeof(UnwindRule));
}

enum unwind_basis unwind_basis(const UnwindRule *rule)
{
	return rule->basis;
}

UnwindRule *unwind_generated_rule(const struct generated_function *function,
				  struct elf_machine machine, uint64_t offset)
{
	if (!function->eh_frame.size)
		return unwind_frame_pointer_rule(BY_FRAME_POINTER);
	// The table's addresses are relative, as if it lay behind the code at a multiple of 8.
	enum { ANY_START = 4096, ALIGNMENT = 8 };
	uint64_t behind = ANY_START + (function->size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
	struct dwarf_view view = dwarf_view_of_eh_frame(machine, function->eh_frame, behind);
	Dwarf_CFI *table = view.refusal ? NULL : dwarf_getcfi_elf(view.elf);
	g_autofree Dwarf_Frame *frame = NULL;
	UnwindRule *rule =
		dwarf_cfi_addrframe(table, ANY_START + offset, &frame) ? NULL : compile(frame);
	dwarf_cfi_end(table);
	dwarf_view_close(&view);
	return rule;
}

bool unwind_returns_by_link_register(const UnwindRule *rule)
{
	for (unsigned i = 0; i < rule->count; i++) {
		if (rule->operations[i].target == rule->return_register)
			return false;
	}
	return rule->basis == BY_TABLE;
}

static inline bool load(const struct unwind_state *state, uint64_t *value)
{
	struct cursor in = cursor_ahead(state->stack, *value - state->stack_address);
	*value = state->word_size == 8 ? cursor_u64(&in) : cursor_u32(&in);
	return !in.overrun;
}

static bool combine(uint8_t atom, uint64_t *a, uint64_t b)
{
	switch (atom) {
	case DW_OP_plus:
		return *a += b, true;
	case DW_OP_minus:
		return *a -= b, true;
	case DW_OP_mul:
		return *a *= b, true;
	case DW_OP_and:
		return *a &= b, true;
	case DW_OP_or:
		return *a |= b, true;
	case DW_OP_shl:
		return *a <<= b & 63, true;
	case DW_OP_shr:
		return *a >>= b & 63, true;
	case DW_OP_ge:
		return *a = (int64_t)*a >= (int64_t)b, true;
	default:
		return false;
	}
}

// Gives the value that an operation pushes. Returns false for an operation of another kind.
static bool operand(const struct operation *op, const struct unwind_state *state, uint64_t cfa,
		    uint64_t *value)
{
	if (op->atom == DW_OP_call_frame_cfa)
		*value = cfa;
	else if (op->atom == DW_OP_bregx && op->number < UNWIND_REGISTERS)
		*value = state->registers[op->number] + op->number2;
	else if (op->atom == DW_OP_regx && op->number < UNWIND_REGISTERS)
		*value = state->registers[op->number];
	else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		*value = state->registers[op->atom - DW_OP_breg0] + op->number;
	else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		*value = op->atom - DW_OP_lit0;
	else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		*value = op->number;
	else
		return false;
	return true;
}

// Knows the operations that compilers, linkers and libc put in unwind tables.
static bool evaluate(const struct operation *op, const struct unwind_state *state, uint64_t cfa,
		     uint64_t *result)
{
	if (op->atom == SAVED_NEAR_CFA) {
		*result = cfa + op->number;
		return load(state, result);
	}
	if (op->atom == SAME_AS_CFA) {
		*result = cfa;
		return true;
	}
	uint64_t stack[LONGEST_EXPRESSION + 1];
	for (size_t depth = 0;; op++) {
		if (operand(op, state, cfa, &stack[depth]))
			depth++;
		else if (depth && op->atom == DW_OP_plus_uconst)
			stack[depth - 1] += op->number;
		else if ((depth > 1 && op->atom == DW_OP_drop) ||
			 (depth > 1 && combine(op->atom, &stack[depth - 2], stack[depth - 1])))
			depth--;
		else if (!depth || (op->atom != DW_OP_stack_value &&
				    (op->atom != DW_OP_deref || !load(state, &stack[depth - 1]))))
			return false;
		if (op->last) {
			*result = stack[depth - 1];
			return op->target == CFA || op->atom == DW_OP_stack_value ||
			       op->atom == DW_OP_regx || load(state, result);
		}
	}
}

// Gives the registers their values in the caller. Fails if there is no return address.
NEVER_INLINE static bool restore_registers(const UnwindRule *rule, struct unwind_state *state)
{
	uint64_t cfa = 0, values[UNWIND_REGISTERS];
	uint8_t targets[UNWIND_REGISTERS];
	unsigned recovered = 0;
	for (const struct operation *op = rule->operations; op < rule->operations + rule->count;
	     op++) {
		uint64_t *result = op->target == CFA ? &cfa : &values[recovered];
		// In an epilogue a register's slot may lie below the copy, once it has been
		// restored.
		if (evaluate(op, state, cfa, result)) {
			if (op->target != CFA)
				targets[recovered++] = op->target;
		} else if (op->target == CFA || op->target == rule->return_register) {
			return false;
		}
		while (!op->last)
			op++;
	}

	state->registers[state->sp_register] = cfa;
	bool return_saved = false;
	for (unsigned i = 0; i < recovered; i++) {
		state->registers[targets[i]] = values[i];
		return_saved |= targets[i] == rule->return_register;
	}
	// Only the innermost frame can still have its return address in the link register.
	return return_saved || state->exact;
}

// Does the same quickly for a plain rule and a stack of 64-bit words in our own byte order. It
// changes nothing and fails unless the copy holds all that was saved.
static inline bool restore_plainly(const UnwindRule *rule, struct unwind_state *state)
{
	size_t copied = cursor_left(&state->stack);
	if (!rule->is_plain || state->word_size != sizeof(uint64_t) || state->stack.swapped ||
	    copied < sizeof(uint64_t))
		return false;
	const struct operation *first = rule->operations, *end = first + rule->count;
	uint64_t cfa = state->registers[first->number] + first->number2;
	uint64_t into_copy = cfa - state->stack_address;
	for (const struct operation *saved = first + 1; saved < end; saved++) {
		if (saved->atom == SAVED_NEAR_CFA &&
		    into_copy + saved->number > copied - sizeof(uint64_t))
			return false;
	}
	const uint8_t *copy = state->stack.at;
	state->registers[state->sp_register] = cfa;
	for (const struct operation *saved = first + 1; saved < end; saved++) {
		uint64_t value = cfa;
		if (saved->atom == SAVED_NEAR_CFA)
			memcpy(&value, copy + (into_copy + saved->number), sizeof value);
		state->registers[saved->target] = value;
	}
	return true;
}

static const struct architecture *architecture_of(const struct unwind_state *state)
{
	size_t i = G_N_ELEMENTS(architectures) - 1;
	while (i && architectures[i].sp_register != state->sp_register)
		i--;
	return &architectures[i];
}

bool unwind_has_frame_pointer(const struct unwind_state *state)
{
	uint64_t frame = state->registers[architecture_of(state)->frame_register];
	return frame % state->word_size == 0 && frame >= state->registers[state->sp_register];
}

// The frame pointer holds the place of the caller's, and the return address lies behind that. On
// AArch64 the two may lie anywhere in the frame.
NEVER_INLINE static bool follow_frame_pointer(struct unwind_state *state)
{
	const struct architecture *known = architecture_of(state);
	uint64_t *frame = &state->registers[known->frame_register];
	uint64_t outer = *frame, pc = *frame + state->word_size;
	if (!unwind_has_frame_pointer(state) || !load(state, &outer) || !load(state, &pc))
		return false;
	state->registers[state->sp_register] = *frame + 2 * (uint64_t)state->word_size;
	*frame = outer;
	state->pc = pc;
	state->exact = false;
	state->lacks_sp = known->machine == EM_AARCH64;
	return pc;
}

bool unwind_step(const UnwindRule *rule, struct unwind_state *state)
{
	if (rule->basis != BY_TABLE || state->lacks_sp)
		return follow_frame_pointer(state);
	uint64_t sp = state->registers[state->sp_register], pc = state->pc;
	if (!restore_plainly(rule, state) && !restore_registers(rule, state))
		return false;
	state->pc = state->registers[rule->return_register];
	state->exact = rule->signal_frame;
	uint64_t caller_sp = state->registers[state->sp_register];
	return state->pc && (caller_sp > sp || (caller_sp == sp && state->pc != pc));
}
