// One unit's part of .debug_line. It has a list of files, and a sequence of rows for each section
// of code. libdw is not asked for it, because it sorts the rows of all sequences together, which
// mixes those of dropped code into the others. Nor does it hand out the sums of the files.
#pragma once

#include "live_code.h"

typedef struct LineTable LineTable;

// What the line tables of one file refer to.
struct line_sections {
	struct cursor tables, line_strings;
	// Their .debug_str is large and hardly ever referred to, so it is read only then.
	const struct elf_file *file, *shared;
};

struct line_row {
	uint64_t address;
	uint32_t file, number;
};

// `shared` is the dwz file, which may be closed.
struct line_sections line_sections_of(const struct elf_file *file, const struct elf_file *shared);

// Reads the files of the table at an offset. `directory` is where the compiler ran, and may be
// NULL. It and the sections' bytes must outlive the result.
LineTable *line_table_new(const struct line_sections *sections, uint64_t offset,
			  const char *directory);
void line_table_free(LineTable *table);
// Reads the rows of live code, unless it has done so already. The table has none until then.
void line_table_read_rows(LineTable *table, const LiveCode *code);
// A damaged table keeps what came before the damage.
bool line_table_is_damaged(const LineTable *table);

// From this version on, a table names the directory in which the compiler ran.
enum { FIRST_DWARF_WITH_DIRECTORY = 5 };
// Returns that directory, or NULL if only the table's unit can tell it.
const char *line_table_directory(const LineTable *table);

size_t line_table_file_count(const LineTable *table);
// Returns NULL if there is no such file. A relative path counts from `directory`, unless that is
// NULL. The result may be added to `strings`.
const char *line_table_file(LineTable *table, uint64_t file, const char *directory,
			    GStringChunk *strings);
bool line_table_checksum(const LineTable *table, uint64_t file, uint8_t md5[MD5_SIZE]);

// Returns a struct range for each sequence of live code, sorted.
GArray *line_table_sequences(LineTable *table);
// Returns the first row of the sequence that has this item in its range.
struct line_row line_table_opening(const LineTable *table, uint32_t sequence);
// Returns an address beyond which no dropped code can seem to lie, or 0 if there is none.
uint64_t line_table_dropped_end(const LineTable *table);
// Returns the row that holds an address, or NULL.
const struct line_row *line_table_find(const LineTable *table, uint64_t address);
