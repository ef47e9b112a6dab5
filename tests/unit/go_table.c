#include "unit.h"

#include "../../src/symbols/names/go_table.h"

enum { TEXT = 0x401000 };

struct layout {
	uint32_t magic;
	size_t word_size;
	bool big_endian;
};

// Writes a number at *at, and moves on.
static void put(const struct layout *layout, uint8_t **at, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		*(*at)++ = (uint8_t)(value >> 8 * (layout->big_endian ? size - 1 - i : i));
}

// One function of 16 bytes, main.f in a.go: 4 bytes of line 10, then 12 of line 8.
static void write_table(const struct layout *layout, uint8_t *table)
{
	enum {
		INDEX = 100,
		FUNCTION = 140,
		FILES = 200,
		NAME = 220,
		FILE_NAME = 230,
		VALUES = 240
	};
	bool oldest = layout->magic == 0xfffffffb, relative = layout->magic < 0xfffffffa;
	size_t word = layout->word_size, address = relative ? 4 : word;
	uint8_t *at = table;
	put(layout, &at, layout->magic, 4);
	at += 2;
	*at++ = 2; // bytes in an instruction
	*at++ = (uint8_t)word;
	put(layout, &at, 1, word);
	if (!oldest) {
		at += relative ? 2 * word : word;
		const uint64_t parts[] = { NAME, FILES, FILE_NAME, VALUES, INDEX };
		for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
			put(layout, &at, parts[i], word);
		at = table + INDEX;
	}
	put(layout, &at, relative ? 0 : TEXT, address);
	put(layout, &at, oldest ? FUNCTION : FUNCTION - INDEX, address);
	put(layout, &at, relative ? 16 : TEXT + 16, address);
	put(layout, &at, oldest ? FILES : 0, 4);

	at = table + FUNCTION + address;
	uint32_t values = oldest ? VALUES : 0;
	const uint32_t fields[] = { oldest ? NAME : 0, 0, 0, 0, values + 1, values + 4, 0, 2 };
	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
		put(layout, &at, fields[i], 4);
	memset(table + FILES, 0xff, 16);
	at = table + FILES + (oldest ? 4 : 12);
	put(layout, &at, oldest ? FILE_NAME : 0, 4);
	memcpy(table + NAME, "main.f", sizeof "main.f");
	memcpy(table + FILE_NAME, "a.go", sizeof "a.go");
	memcpy(table + VALUES, (uint8_t[]){ 0, 4, 8, 0, 22, 2, 3, 6, 0 }, 9);
}

static void check_layout(const struct layout *layout)
{
	uint8_t bytes[256] = { 0 };
	write_table(layout, bytes);
	bool swapped = layout->big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN);
	g_autofree GoTable *table = go_table_parse(cursor_over(bytes, sizeof bytes, swapped), TEXT);
	g_assert_nonnull(table);
	g_autoptr(GArray) symbols = array_of(struct candidate);
	go_table_symbols(table, symbols);
	const struct candidate *symbol = &g_array_index(symbols, struct candidate, 0);
	g_assert_true(symbols->len == 1 && symbol->address == TEXT && symbol->size == 16);
	g_assert_cmpstr(symbol->name, ==, "main.f");
	g_assert_cmpstr(go_table_line(table, TEXT).file, ==, "a.go");
	g_assert_cmpuint(go_table_line(table, TEXT + 3).number, ==, 10);
	g_assert_cmpuint(go_table_line(table, TEXT + 4).number, ==, 8);
	g_assert_null(go_table_line(table, TEXT + 16).file);
	g_assert_null(go_table_parse(cursor_over(bytes, 18, swapped), TEXT));
}

TEST(go_table, each_layout_in_each_word_size_and_byte_order)
{
	const uint32_t magics[] = { 0xfffffffb, 0xfffffffa, 0xfffffff0, 0xfffffff1 };
	for (size_t i = 0; i < 4 * G_N_ELEMENTS(magics); i++)
		check_layout(&(struct layout){ magics[i / 4], i & 1 ? 4 : 8, i & 2 });
}
