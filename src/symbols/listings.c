// Symbols from text: the kernel's kallsyms or System.map, and perf's JIT maps.
#include "internal.h"

enum { PAGE = 4096 };

static const char *keep(Binary *binary, struct span text)
{
	return g_string_chunk_insert_len(binary->strings, text.at, (gssize)text.size);
}

// "ADDRESS TYPE NAME [MODULE]". There are no sizes, and the last of several aliases wins.
Binary *binary_from_kallsyms(struct span lines)
{
	struct span line;
	Binary *binary = binary_new();
	g_autoptr(GArray) candidates = array_of(struct candidate);
	uint64_t last = 0;
	while (span_take_line(&lines, &line)) {
		struct candidate symbol = { .section_end = UINT64_MAX };
		bool numbered = span_to_number(span_take_word(&line), 16, &symbol.address);
		struct span type = span_take_word(&line), name = span_take_word(&line);
		struct span module = span_take_word(&line);
		// Addresses read as 0 for users who may not see them.
		if (!numbered || !symbol.address || type.size != 1 || !name.size)
			continue;
		const char *kept = keep(binary, name);
		bool is_mapping_symbol = *kept == '$' || g_str_has_prefix(kept, ".L");
		if (is_mapping_symbol)
			continue;
		if (span_take(&module, "[") && span_ends(module, "]"))
			symbol.unit = keep(binary, (struct span){ module.at, module.size - 1 });
		else
			binary_note_anchor(binary, kept, symbol.address);
		// Data and the end-of-text markers only end the function before them.
		if (*type.at && strchr("tTwW", *type.at) && strcmp(kept, "_etext") != 0 &&
		    strcmp(kept, "_einittext") != 0) {
			symbol.name = kept;
			symbol.preference = candidates->len + 1;
		}
		last = MAX(last, symbol.address);
		g_array_append_val(candidates, symbol);
	}
	struct candidate end = { .address = MAX(last, (last + PAGE) | (PAGE - 1)) };
	g_array_append_val(candidates, end);
	binary_set_symbols(binary, candidates);
	return binary;
}

// "START SIZE NAME". Code that was compiled later replaces what stood at its address.
Binary *binary_from_jit_map(struct span lines)
{
	struct span line;
	Binary *binary = binary_new();
	g_autoptr(GArray) candidates = array_of(struct candidate);
	while (span_take_line(&lines, &line)) {
		struct candidate symbol = { .section_end = UINT64_MAX,
					    .preference = candidates->len };
		if (span_to_number(span_take_word(&line), 16, &symbol.address) &&
		    span_to_number(span_take_word(&line), 16, &symbol.size) && symbol.size &&
		    span_trim(line).size) {
			symbol.name = keep(binary, span_trim(line));
			g_array_append_val(candidates, symbol);
		}
	}
	binary->sizes_bind = true;
	binary_set_symbols(binary, candidates);
	return binary;
}
