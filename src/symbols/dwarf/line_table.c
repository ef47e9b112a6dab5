#include "line_table.h"

#include "../common/dwarf_numbers.h"
#include "base/writer.h"

#include <dwarf.h>

// Compilers align functions to at most so many bytes.
enum { PIECE_ALIGNMENT = 64 };

// A directory or a file.
struct listed {
	const char *name; // NULL if it cannot be read
	uint64_t directory;
	const uint8_t *md5;      // or NULL
	const char *path, *base; // NULL until asked for: its whole name, if paths count from `base`
};

struct sequence {
	uint32_t first, count; // of the rows
	struct line_row opening;
};

struct LineTable {
	GArray *directories, *files; // struct listed
	bool damaged;

	// The rows are the output of a program, which these describe.
	struct cursor program, operand_counts;
	uint8_t instruction_size, line_range, first_special_opcode;
	int8_t line_base;

	// These are NULL until the program has run.
	Writer *rows; // struct line_row; only the last of those that a sequence has at one address
	GArray *sequences; // struct sequence
	GArray *ranges;    // of the sequences
	uint64_t dropped_end;
	uint64_t last_dropped_end; // 0 if the last sequence was live
};

struct line_sections line_sections_of(const struct elf_file *file, const struct elf_file *shared)
{
	return (struct line_sections){ elf_file_read_section(file, ".debug_line"),
				       elf_file_read_section(file, ".debug_line_str"), file,
				       shared };
}

// Returns NULL if the string has no end.
static const char *take_string(struct cursor *in)
{
	struct span text = cursor_text(*in);
	cursor_skip(in, text.size + 1);
	return in->overrun ? NULL : text.at;
}

static const char *string_at(struct cursor strings, uint64_t offset)
{
	cursor_skip(&strings, offset);
	return take_string(&strings);
}

struct header {
	struct cursor in;
	size_t offset_size;
	const struct line_sections *sections;
};

// At most one member is set.
struct value {
	const char *text;
	uint64_t number;
	const uint8_t *md5;
};

// Overruns the cursor if the form is not one that a header may use.
static struct value take_value(struct header *header, uint64_t form)
{
	struct cursor *in = &header->in;
	const struct line_sections *sections = header->sections;
	switch (form) {
	case DW_FORM_string:
		return (struct value){ .text = take_string(in) };
	case DW_FORM_line_strp:
		return (struct value){ .text = string_at(sections->line_strings,
							 cursor_word(in, header->offset_size)) };
	case DW_FORM_strp:
		return (struct value){ .text = string_at(
					       elf_file_read_section(sections->file, ".debug_str"),
					       cursor_word(in, header->offset_size)) };
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
		return (struct value){ .text = string_at(elf_file_read_section(sections->shared,
									       ".debug_str"),
							 cursor_word(in, header->offset_size)) };
	case DW_FORM_udata:
		return (struct value){ .number = cursor_uleb128(in) };
	case DW_FORM_data1:
		return (struct value){ .number = cursor_byte(in) };
	case DW_FORM_data2:
		return (struct value){ .number = cursor_u16(in) };
	case DW_FORM_data4:
		return (struct value){ .number = cursor_u32(in) };
	case DW_FORM_data8:
		return (struct value){ .number = cursor_u64(in) };
	case DW_FORM_data16:
		return (struct value){ .md5 = cursor_take(in, MD5_SIZE, 1).at };
	case DW_FORM_block:
		cursor_skip(in, cursor_uleb128(in));
		return (struct value){ 0 };
	default:
		cursor_skip(in, UINT64_MAX);
		return (struct value){ 0 };
	}
}

// A list of DWARF 5 starts with the meaning and form of each column.
static void read_list(struct header *header, GArray *list)
{
	struct cursor *in = &header->in;
	unsigned columns = cursor_byte(in);
	struct cursor formats = *in;
	for (unsigned i = 0; i < 2 * columns; i++)
		cursor_uleb128(in);
	for (uint64_t left = cursor_uleb128(in); columns && left; left--) {
		struct cursor format = formats;
		struct listed entry = { 0 };
		for (unsigned i = 0; i < columns; i++) {
			uint64_t meaning = cursor_uleb128(&format);
			struct value value = take_value(header, cursor_uleb128(&format));
			if (meaning == DW_LNCT_path)
				entry.name = value.text;
			else if (meaning == DW_LNCT_directory_index)
				entry.directory = value.number;
			else if (meaning == DW_LNCT_MD5)
				entry.md5 = value.md5;
		}
		if (in->overrun)
			return;
		g_array_append_val(list, entry);
	}
}

// Before DWARF 5 a file is a name and three numbers. Fails on the empty name that ends a list.
static bool take_older_file(LineTable *table, struct cursor *in)
{
	struct listed file = { .name = take_string(in) };
	if (!file.name || !*file.name)
		return false;
	file.directory = cursor_uleb128(in);
	cursor_uleb128(in); // the date
	cursor_uleb128(in); // the size
	g_array_append_val(table->files, file);
	return true;
}

// Those lists count from 1.
static void read_older_lists(LineTable *table, struct cursor *in, const char *directory)
{
	struct listed entry = { .name = directory };
	do
		g_array_append_val(table->directories, entry);
	while ((entry.name = take_string(in)) && *entry.name);
	g_array_set_size(table->files, 1);
	while (take_older_file(table, in))
		continue;
}

static bool read_header(LineTable *table, struct header *header, const char *directory)
{
	struct cursor *in = &header->in;
	table->program = cursor_take_dwarf_unit(in, &header->offset_size);
	unsigned version = cursor_u16(&table->program);
	if (version < 2 || version > 5)
		return false;
	cursor_skip(&table->program, version >= 5 ? 2 : 0); // the sizes of addresses and segments
	*in = cursor_take(&table->program, cursor_word(&table->program, header->offset_size), 1);
	table->instruction_size = cursor_byte(in);
	cursor_skip(in, version >= 4 ? 1 : 0); // the operations in an instruction, for Itanium
	cursor_skip(in, 1);                    // whether rows start statements
	table->line_base = (int8_t)cursor_byte(in);
	table->line_range = cursor_byte(in);
	table->first_special_opcode = cursor_byte(in);
	table->operand_counts = cursor_take(in, table->first_special_opcode - 1U, 1);
	if (version >= 5) {
		read_list(header, table->directories);
		read_list(header, table->files);
	} else {
		read_older_lists(table, in, directory);
	}
	return !in->overrun && table->line_range;
}

LineTable *line_table_new(const struct line_sections *sections, uint64_t offset,
			  const char *directory)
{
	LineTable *table = g_new0(LineTable, 1);
	table->directories = array_of(struct listed);
	table->files = array_of(struct listed);
	struct header header = { .in = cursor_ahead(sections->tables, offset),
				 .sections = sections };
	table->damaged = !read_header(table, &header, directory);
	return table;
}

void line_table_free(LineTable *table)
{
	g_array_unref(table->directories);
	g_array_unref(table->files);
	g_clear_pointer(&table->rows, writer_free);
	g_clear_pointer(&table->sequences, g_array_unref);
	g_clear_pointer(&table->ranges, g_array_unref);
	g_free(table);
}

enum step { STEP_CHANGES_ROW, STEP_ADDS_ROW, STEP_ENDS_SEQUENCE };

static enum step run_extended_opcode(LineTable *table, struct cursor *in, struct line_row *row)
{
	struct cursor operands = cursor_take(in, cursor_uleb128(in), 1);
	unsigned opcode = cursor_byte(&operands);
	if (opcode == DW_LNE_set_address)
		row->address = cursor_word(&operands, cursor_left(&operands));
	else if (opcode == DW_LNE_define_file)
		take_older_file(table, &operands);
	return opcode == DW_LNE_end_sequence ? STEP_ENDS_SEQUENCE : STEP_CHANGES_ROW;
}

// A special opcode advances both the address and the line.
static uint64_t special_distance(const LineTable *table, unsigned opcode)
{
	return (uint64_t)((opcode - table->first_special_opcode) / table->line_range) *
	       table->instruction_size;
}

static enum step run_opcode(LineTable *table, struct cursor *in, struct line_row *row)
{
	unsigned opcode = cursor_byte(in);
	if (opcode >= table->first_special_opcode) {
		row->address += special_distance(table, opcode);
		row->number += (uint32_t)table->line_base +
			       (opcode - table->first_special_opcode) % table->line_range;
		return STEP_ADDS_ROW;
	}
	switch (opcode) {
	case 0:
		return run_extended_opcode(table, in, row);
	case DW_LNS_copy:
		return STEP_ADDS_ROW;
	case DW_LNS_advance_pc:
		row->address += cursor_uleb128(in) * table->instruction_size;
		break;
	case DW_LNS_const_add_pc:
		row->address += special_distance(table, UINT8_MAX);
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += cursor_u16(in);
		break;
	case DW_LNS_advance_line:
		row->number += (uint32_t)cursor_sleb128(in);
		break;
	case DW_LNS_set_file:
		row->file = (uint32_t)cursor_uleb128(in);
		break;
	default:
		for (unsigned left = table->operand_counts.at[opcode - 1]; left; left--)
			cursor_uleb128(in);
	}
	return STEP_CHANGES_ROW;
}

static struct line_row *row_at(const LineTable *table, uint32_t index)
{
	return (struct line_row *)table->rows->data + index;
}

static uint32_t row_count(const LineTable *table)
{
	return (uint32_t)(table->rows->used / sizeof(struct line_row));
}

static void add_row(LineTable *table, struct sequence *sequence, struct line_row row)
{
	Writer *rows = table->rows;
	if (!sequence->count)
		sequence->opening = row;
	if (sequence->count && row_at(table, row_count(table) - 1)->address == row.address) {
		*row_at(table, row_count(table) - 1) = row;
	} else {
		put_bytes(rows, &row, sizeof row);
		sequence->count++;
	}
}

static void end_sequence(LineTable *table, struct sequence sequence, uint64_t end,
			 const LiveCode *code)
{
	uint64_t start = sequence.opening.address;
	if (!sequence.count || start == end)
		return;
	// clang may describe one section in several sequences, which then follow each other.
	bool may_continue = table->last_dropped_end && start - table->last_dropped_end < WIDEST_GAP;
	bool is_live = live_code_may_hold(code, start, end) &&
		       (!may_continue || live_code_is_confirmed(code, start, end));
	table->last_dropped_end = is_live ? 0 : end;
	if (is_live) {
		ranges_add(table->ranges, start, end, table->sequences->len);
		g_array_append_val(table->sequences, sequence);
	} else {
		// Each piece of a section may start at 0 here, while its functions count on.
		table->dropped_end = MAX(table->dropped_end + (end - start) + PIECE_ALIGNMENT, end);
		table->rows->used = sequence.first * sizeof(struct line_row);
	}
}

void line_table_read_rows(LineTable *table, const LiveCode *code)
{
	if (table->rows)
		return;
	table->rows = writer_new(-1);
	table->sequences = array_of(struct sequence);
	table->ranges = array_of(struct range);
	const struct line_row initial = { .file = 1, .number = 1 };
	struct line_row row = initial;
	struct sequence sequence = { 0 };
	struct cursor in = table->program;
	while (!table->damaged && cursor_left(&in)) {
		enum step step = run_opcode(table, &in, &row);
		if (step == STEP_ADDS_ROW) {
			add_row(table, &sequence, row);
		} else if (step == STEP_ENDS_SEQUENCE) {
			end_sequence(table, sequence, row.address, code);
			sequence = (struct sequence){ .first = row_count(table) };
			row = initial;
		}
	}
	table->damaged |= in.overrun || sequence.count;
	ranges_sort(table->ranges);
}

bool line_table_is_damaged(const LineTable *table)
{
	return table->damaged;
}

size_t line_table_file_count(const LineTable *table)
{
	return table->files->len;
}

static struct listed *listed_at(const GArray *list, uint64_t index)
{
	return index < list->len ? &g_array_index(list, struct listed, index) : NULL;
}

// Some assemblers put the directory of a source file in the first place.
const char *line_table_directory(const LineTable *table)
{
	const struct listed *first = listed_at(table->directories, 0);
	const char *name = first ? first->name : NULL;
	return name && (*name == '/' || !strcmp(name, ".") || g_str_has_prefix(name, "./")) ? name
											    : NULL;
}

const char *line_table_file(LineTable *table, uint64_t file, const char *directory,
			    GStringChunk *strings)
{
	struct listed *entry = listed_at(table->files, file);
	if (!entry || !entry->name || *entry->name == '/')
		return entry ? entry->name : NULL;
	if (entry->path && entry->base == directory)
		return entry->path;
	const struct listed *own = listed_at(table->directories, entry->directory);
	g_autofree char *path = own && own->name ? g_strconcat(own->name, "/", entry->name, NULL)
						 : g_strdup(entry->name);
	g_autofree char *whole = *path != '/' && directory && !g_str_has_prefix(path, directory)
					 ? g_strconcat(directory, "/", path, NULL)
					 : NULL;
	entry->base = directory;
	return entry->path = g_string_chunk_insert_const(strings, whole ?: path);
}

bool line_table_checksum(const LineTable *table, uint64_t file, uint8_t md5[MD5_SIZE])
{
	// An assembler writes zeros for the files of which it was told no sum.
	static const uint8_t none[MD5_SIZE];
	const struct listed *entry = listed_at(table->files, file);
	if (!entry || !entry->md5 || !memcmp(entry->md5, none, MD5_SIZE))
		return false;
	memcpy(md5, entry->md5, MD5_SIZE);
	return true;
}

GArray *line_table_sequences(LineTable *table)
{
	return table->ranges;
}

struct line_row line_table_opening(const LineTable *table, uint32_t sequence)
{
	return g_array_index(table->sequences, struct sequence, sequence).opening;
}

uint64_t line_table_dropped_end(const LineTable *table)
{
	return table->dropped_end;
}

const struct line_row *line_table_find(const LineTable *table, uint64_t address)
{
	const struct range *range = ranges_find(table->ranges, address);
	if (!range)
		return NULL;
	const struct sequence *sequence =
		&g_array_index(table->sequences, struct sequence, range->item);
	const struct line_row *row = row_at(table, sequence->first);
	for (size_t count = sequence->count; count > 1; count -= count / 2)
		row += row[count / 2].address <= address ? count / 2 : 0;
	return row;
}
