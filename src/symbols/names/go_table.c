#include "go_table.h"

#include "../common/dwarf_numbers.h"

#define GO_1_2 0xfffffffbU
#define GO_1_16 0xfffffffaU
#define GO_1_18 0xfffffff0U
#define GO_1_20 0xfffffff1U

// A header has the magic number, two zeros and two sizes. Words follow it.
enum { HEADER_SIZE = 8 };
// From Go 1.18 on, this word of the header is the address from which functions count.
enum { TEXT_WORD = 2 };
// The 32-bit fields that follow the address in a function's description.
enum field {
	FIELD_NAME = 0,
	FIELD_FRAME_SIZES = 3,
	FIELD_FILES = 4,
	FIELD_LINES = 5,
	FIELD_FIRST_FILE = 7,
	FIELD_FLAGS_1_16 = 8, // in its second byte
	FIELD_FLAGS_1_20 = 9,
};

struct GoTable {
	uint32_t magic;
	size_t word_size, instruction_size;
	size_t address_size; // of the addresses and offsets in the index
	uint64_t text, count;
	// For each function the index has its address and the offset of its description. The
	// address at which the last one ends follows.
	struct cursor index, descriptions;
	struct cursor names, file_names;
	struct cursor files;  // 32-bit offsets into `file_names`
	struct cursor values; // what changes along a function's code, such as the line
};

static bool counts_from_text(const GoTable *table)
{
	return table->magic == GO_1_18 || table->magic == GO_1_20;
}

// Reads an offset from the header, and returns what lies from there on.
static struct cursor take_part(const GoTable *table, struct cursor *header, struct cursor whole)
{
	return cursor_ahead(whole, cursor_word(header, table->word_size));
}

static bool find_parts(GoTable *table, struct cursor header, struct cursor whole)
{
	if (table->magic == GO_1_2) {
		table->names = table->file_names = table->values = table->descriptions = whole;
		table->index = header;
		cursor_take(&header, table->count, 2 * table->word_size);
		cursor_skip(&header, table->word_size);
		table->files = cursor_ahead(whole, cursor_u32(&header));
		return !header.overrun;
	}
	cursor_skip(&header, table->word_size); // the number of files
	if (counts_from_text(table))
		cursor_skip(&header, table->word_size);
	table->names = take_part(table, &header, whole);
	table->files = take_part(table, &header, whole);
	table->file_names = take_part(table, &header, whole);
	table->values = take_part(table, &header, whole);
	table->index = table->descriptions = take_part(table, &header, whole);
	return !header.overrun;
}

GoTable *go_table_parse(struct cursor bytes, uint64_t text)
{
	struct cursor in = bytes;
	GoTable table = { .magic = cursor_u32(&in) };
	if ((table.magic != GO_1_2 && table.magic != GO_1_16 && !counts_from_text(&table)) ||
	    cursor_u16(&in))
		return NULL;
	table.instruction_size = cursor_byte(&in);
	table.word_size = cursor_byte(&in);
	if (!table.instruction_size || (table.word_size != 4 && table.word_size != 8))
		return NULL;
	table.address_size = counts_from_text(&table) ? 4 : table.word_size;
	table.text = counts_from_text(&table) ? text : 0;
	table.count = cursor_word(&in, table.word_size);
	if (!find_parts(&table, in, bytes))
		return NULL;
	struct cursor index = table.index;
	cursor_take(&index, table.count, 2 * table.address_size);
	cursor_skip(&index, table.address_size);
	return table.count && !index.overrun ? g_memdup2(&table, sizeof table) : NULL;
}

static uint64_t function_start(const GoTable *table, uint64_t function)
{
	struct cursor in = cursor_ahead(table->index, 2 * function * table->address_size);
	return table->text + cursor_word(&in, table->address_size);
}

// A field outside the table reads as an offset that leads nowhere.
static uint32_t function_field(const GoTable *table, uint64_t function, enum field field)
{
	struct cursor in = cursor_ahead(table->index, (2 * function + 1) * table->address_size);
	in = cursor_ahead(table->descriptions, cursor_word(&in, table->address_size));
	cursor_skip(&in, table->address_size + field * sizeof(uint32_t));
	uint32_t value = cursor_u32(&in);
	return in.overrun ? UINT32_MAX : value;
}

static const char *text_at(struct cursor texts, uint32_t offset)
{
	cursor_skip(&texts, offset);
	struct span text = cursor_text(texts);
	return text.size && text.size < cursor_left(&texts) ? text.at : NULL;
}

void go_table_symbols(const GoTable *table, GArray *candidates)
{
	for (uint64_t i = 0; i < table->count; i++) {
		uint64_t start = function_start(table, i), end = function_start(table, i + 1);
		struct candidate symbol = {
			.address = start,
			.size = end - start,
			.section_end = end,
			.name = text_at(table->names, function_field(table, i, FIELD_NAME)),
		};
		if (symbol.name && start < end)
			g_array_append_val(candidates, symbol);
	}
}

// Returns the value at a distance into a function, or -1. Each step of the list changes the value
// and says for how many instructions that holds. A change's sign is in its lowest bit.
static int32_t value_at(const GoTable *table, uint32_t list, uint64_t distance)
{
	struct cursor in = cursor_ahead(table->values, list);
	uint32_t value = UINT32_MAX;
	for (uint64_t covered = 0; list && cursor_left(&in);) {
		uint32_t change = (uint32_t)cursor_uleb128(&in);
		if (!change && covered)
			break;
		value += change & 1 ? ~(change >> 1) : change >> 1;
		covered += cursor_uleb128(&in) * table->instruction_size;
		if (distance < covered)
			return (int32_t)value;
	}
	return -1;
}

// Finds the function that holds an address.
static bool find_function(const GoTable *table, uint64_t address, uint64_t *function)
{
	uint64_t at = 0;
	for (uint64_t count = table->count; count > 1; count -= count / 2)
		at += function_start(table, at + count / 2) <= address ? count / 2 : 0;
	*function = at;
	return address >= function_start(table, at) && address < function_start(table, at + 1);
}

int32_t go_table_frame_size(const GoTable *table, uint64_t address)
{
	enum { IS_OUTERMOST = 1 << 8, SWITCHES_STACKS = 2 << 8 };
	enum field flags = table->magic == GO_1_20 ? FIELD_FLAGS_1_20 : FIELD_FLAGS_1_16;
	uint64_t function;
	if (!find_function(table, address, &function) ||
	    (table->magic != GO_1_2 &&
	     function_field(table, function, flags) & (IS_OUTERMOST | SWITCHES_STACKS)))
		return -1;
	return value_at(table, function_field(table, function, FIELD_FRAME_SIZES),
			address - function_start(table, function));
}

struct code_line go_table_line(const GoTable *table, uint64_t address)
{
	uint64_t function;
	if (!find_function(table, address, &function))
		return (struct code_line){ 0 };
	uint64_t start = function_start(table, function);
	int32_t file = value_at(table, function_field(table, function, FIELD_FILES),
				address - start),
		line = value_at(table, function_field(table, function, FIELD_LINES),
				address - start);
	// Go 1.2 numbers the files of the whole program from 1, later ones those of a package from
	// 0.
	if (line < 0 || file < (table->magic == GO_1_2))
		return (struct code_line){ 0 };
	uint64_t first =
		table->magic == GO_1_2 ? 0 : function_field(table, function, FIELD_FIRST_FILE);
	struct cursor in = cursor_ahead(table->files, (first + (uint64_t)file) * sizeof(uint32_t));
	uint32_t offset = cursor_u32(&in);
	const char *name = in.overrun ? NULL : text_at(table->file_names, offset);
	return (struct code_line){ name, name ? (uint32_t)line : 0 };
}

// Some linkers leave a pointer zero in the file, and state its value only in its relocation.
static uint64_t pointer_at(const struct elf_file *image, uint64_t address)
{
	struct cursor in = elf_file_read_loaded(image, address);
	uint64_t value = cursor_word(&in, elf_file_word_size(image));
	Elf_Scn *section = elf_file_section(image, ".rela.dyn") ?: elf_file_section(image, ".rela");
	Elf_Data *relocations = value ? NULL : elf_getdata(section, NULL);
	GElf_Rela relocation;
	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
		if (relocation.r_offset == address)
			return (uint64_t)relocation.r_addend;
	}
	return value;
}

// Go's code need not start .text, as C code may come before it. The table's header says where it
// starts, and from Go 1.26 on only the runtime's description of the module does. Returns 0 if
// neither tells.
static uint64_t find_text(const struct elf_file *image, uint64_t table_address)
{
	enum { MODULE_TEXT_WORD = 22 };
	size_t word_size = elf_file_word_size(image);
	uint64_t module = elf_file_section_address(image, ".go.module");
	if (module && pointer_at(image, module) == table_address)
		return pointer_at(image, module + MODULE_TEXT_WORD * word_size);
	return pointer_at(image, table_address + HEADER_SIZE + TEXT_WORD * word_size);
}

// Takes the bytes for a table only if its functions lie within the image's code.
static GoTable *table_at(const struct elf_file *image, struct cursor bytes, uint64_t address)
{
	g_autofree GoTable *table = go_table_parse(bytes, 0);
	if (!table)
		return NULL;
	if (counts_from_text(table))
		table->text = find_text(image, address);
	uint64_t start = function_start(table, 0), end = function_start(table, table->count);
	return start < end && elf_file_holds_code_at(image, start) &&
			       elf_file_holds_code_at(image, end - 1)
		       ? g_steal_pointer(&table)
		       : NULL;
}

bool is_go_program(const struct elf_file *image)
{
	for (struct elf_section at = { 0 }; elf_file_next_section(image, &at);) {
		if (g_str_has_suffix(at.name, ".gopclntab") || !strcmp(at.name, ".go.buildinfo") ||
		    !strcmp(at.name, ".note.go.buildid"))
			return true;
	}
	return false;
}

GoTable *go_table_find(const struct elf_file *image)
{
	static const char *const own_sections[] = { ".gopclntab", ".data.rel.ro.gopclntab" };
	if (!is_go_program(image))
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(own_sections); i++) {
		const char *name = own_sections[i];
		if (elf_file_section(image, name))
			return table_at(image, elf_file_read_section(image, name),
					elf_file_section_address(image, name));
	}
	// A C linker merges the table of a position-independent program with other data.
	struct cursor data = elf_file_read_section(image, ".data.rel.ro");
	uint64_t address = elf_file_section_address(image, ".data.rel.ro");
	GoTable *table = NULL;
	for (struct cursor in = data; !table && cursor_left(&in); cursor_u32(&in))
		table = table_at(image, in, address + cursor_offset(&in, &data));
	return table;
}
