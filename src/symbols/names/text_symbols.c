#include "text_symbols.h"

enum { PAGE = 4096, SHORT_LINE = 36, MOST_EXPECTED = 1 << 19 };

// At one address a function wins over data, whichever comes first.
#define PREFERRED_AS_CODE ((uint64_t)1 << 32)

static const char *keep(struct symbol_table *table, struct span text)
{
	return g_string_chunk_insert_len(table->strings, text.at, (gssize)text.size);
}

// A line is "ADDRESS TYPE NAME [MODULE]". There are no sizes, and the last of several aliases wins.
void kallsyms_read_symbols(struct symbol_table *table, struct span lines)
{
	struct span line;
	// Room that is not used costs nothing, and growing would copy megabytes.
	g_autoptr(GArray) candidates =
		g_array_sized_new(false, false, sizeof(struct candidate),
				  (unsigned)MIN(lines.size / SHORT_LINE, MOST_EXPECTED));
	uint64_t last = 0;
	while (span_take_line(&lines, &line)) {
		struct candidate symbol = { .section_end = UINT64_MAX };
		bool numbered = span_to_number(span_take_word(&line), 16, &symbol.address);
		struct span type = span_take_word(&line), name = span_take_word(&line);
		struct span module = span_take_word(&line);
		// Addresses read as 0 for users who may not see them.
		if (!numbered || !symbol.address || type.size != 1 || !name.size)
			continue;
		const char *kept = keep(table, name);
		bool is_mapping_symbol = *kept == '$' || span_starts(name, ".L");
		if (is_mapping_symbol)
			continue;
		if (span_take(&module, "[") && span_ends(module, "]"))
			symbol.unit = keep(table, (struct span){ module.at, module.size - 1 });
		else
			symbol_table_note_anchor(table, kept, symbol.address);
		// Data and the end-of-text markers only end the function before them.
		char kind = g_ascii_tolower(*type.at);
		if ((kind == 't' || kind == 'w') && !span_is(name, "_etext") &&
		    !span_is(name, "_einittext")) {
			symbol.name = kept;
			symbol.preference = PREFERRED_AS_CODE | candidates->len;
		}
		last = MAX(last, symbol.address);
		g_array_append_val(candidates, symbol);
	}
	// Nothing says where the last symbol ends, so it gets the rest of its page and the next.
	struct candidate end = { .address = MAX(last, (last + PAGE) | (PAGE - 1)) };
	g_array_append_val(candidates, end);
	symbol_table_fill(table, candidates);
}

// A line is "START SIZE NAME". Code that was compiled later replaces what stood at its address.
void jit_map_read_symbols(struct symbol_table *table, struct span lines)
{
	struct span line;
	g_autoptr(GArray) candidates = array_of(struct candidate);
	while (span_take_line(&lines, &line)) {
		struct candidate symbol = { .section_end = UINT64_MAX,
					    .preference = candidates->len };
		if (span_to_number(span_take_word(&line), 16, &symbol.address) &&
		    span_to_number(span_take_word(&line), 16, &symbol.size) && symbol.size &&
		    span_trim(line).size) {
			symbol.name = keep(table, span_trim(line));
			g_array_append_val(candidates, symbol);
		}
	}
	table->sizes_bind = true;
	symbol_table_fill(table, candidates);
}
