#include "row_texts.h"

struct RowTexts {
	Writer *text;
	size_t *starts; // by row, and one more
};

RowTexts *row_texts_new(Writer *text, size_t *sizes, uint32_t row_count)
{
	size_t start = 0;
	for (row_id row = 0; row <= row_count; row++) {
		size_t size = sizes[row];
		sizes[row] = start;
		start += size;
	}
	return g_memdup2(&(RowTexts){ text, sizes }, sizeof(RowTexts));
}

void row_texts_free(RowTexts *texts)
{
	writer_free(texts->text);
	g_free(texts->starts);
	g_free(texts);
}

// A large profile's texts do not fit the cache. Fetching those of all lines lets the waits overlap.
const struct span *row_texts_of(const RowTexts *texts, const GArray *lines, GArray *spans)
{
	struct span *each =
		(struct span *)g_array_set_size(spans, MAX(lines->len, spans->len))->data;
	for (unsigned i = 0; i < lines->len; i++) {
		const size_t *start = &texts->starts[g_array_index(lines, struct line, i).row];
		each[i] = (struct span){ texts->text->data + start[0], start[1] - start[0] };
		prefetch(each[i].at);
		prefetch(each[i].at + each[i].size);
	}
	return each;
}
