#include "document.h"

#include "base/parallel.h"

enum { BLOCK_SIZE = 1 << 18, ALIGNMENT = sizeof(double) };
enum { PIECE_SIZE = 1 << 16, PIECES_PER_JOB = 8 };

// A value, and memory for its parts that is freed in one step. Freeing them one by one, as jansson
// does, takes a third as long as parsing.
struct parsed {
	const json_t *value; // NULL if the text is no JSON
	GPtrArray *blocks;
	char *free_at;
	size_t free_size;
};

struct Document {
	struct span text;
	unsigned jobs;
	struct parsed outline; // with a number in place of each long array
	GArray *pieces;        // struct span: some items of such an array, with commas between them
	GArray *first_pieces;  // uint32_t, by that number; and one more
	bool is_damaged;
};

// jansson's allocator takes no argument that could carry this.
static _Thread_local struct parsed *being_parsed;

static void *allocate(size_t size)
{
	struct parsed *parsed = being_parsed;
	size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
	if (size > parsed->free_size) {
		parsed->free_size = MAX(size, BLOCK_SIZE);
		parsed->free_at = g_malloc(parsed->free_size);
		g_ptr_array_add(parsed->blocks, parsed->free_at);
	}
	parsed->free_size -= size;
	return (parsed->free_at += size) - size;
}

static void keep(void *memory)
{
	(void)memory;
}

struct allocator {
	json_malloc_t allocate;
	json_free_t free;
};

// Returns the one that jansson had.
static struct allocator use_allocator(struct allocator allocator)
{
	struct allocator before;
	json_get_alloc_funcs(&before.allocate, &before.free);
	json_set_alloc_funcs(allocator.allocate, allocator.free);
	return before;
}

// jansson must have been told to use allocate(). `defect` may be NULL.
static struct parsed parse(struct span text, json_error_t *defect)
{
	struct parsed parsed = { .blocks = g_ptr_array_new_with_free_func(g_free) };
	being_parsed = &parsed;
	parsed.value = json_loadb(text.at, text.size, JSON_ALLOW_NUL, defect);
	being_parsed = NULL;
	return parsed;
}

static struct parsed parse_alone(struct span text, json_error_t *defect)
{
	struct allocator usual = use_allocator((struct allocator){ allocate, keep });
	struct parsed parsed = parse(text, defect);
	use_allocator(usual);
	return parsed;
}

// From a string's opening quote to its closing one, or to the end.
static const char *end_of_string(const char *at, const char *end)
{
	for (at++; at < end && *at != '"'; at++)
		at += *at == '\\' && at + 1 < end;
	return at;
}

// Cuts an array from its opening bracket into pieces, and returns what follows it.
static const char *cut_array(Document *document, const char *at, const char *end)
{
	const char *start = ++at;
	for (size_t depth = 1; at < end && depth; at++) {
		if (*at == '"' && (at = end_of_string(at, end)) == end)
			break;
		depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
		if (!depth || (*at == ',' && depth == 1 && at - start >= PIECE_SIZE)) {
			g_array_append_vals(document->pieces,
					    (struct span[]){ span_between(start, at) }, 1);
			document->is_damaged |= !depth && *at != ']';
			start = at + 1;
		}
	}
	g_array_append_val(document->first_pieces, document->pieces->len);
	return at;
}

static bool is_among(struct span key, const char *const *names)
{
	while (*names && !span_is(key, *names))
		names++;
	return *names != NULL;
}

// This follows only quotes and brackets. Whether the text is JSON is for jansson to say.
static void write_outline(Document *document, const char *const *long_arrays, Writer *out)
{
	const char *copied = document->text.at, *end = span_end(document->text);
	struct span key = span_of("");
	ptrdiff_t depth = 0;
	for (const char *at = copied; at < end;) {
		if (*at == '[' && depth <= 2 && is_among(key, long_arrays)) {
			put_bytes(out, copied, (size_t)(at - copied));
			put_number(out, document->first_pieces->len - 1);
			copied = at = cut_array(document, at, end);
		} else if (*at == '"') {
			key = span_between(at + 1, end_of_string(at, end));
			at = span_end(key) + (span_end(key) < end);
		} else {
			depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
			key.size = *at == ',' ? 0 : key.size;
			at++;
		}
	}
	put_bytes(out, copied, (size_t)(end - copied));
}

Document *document_parse(struct span text, const char *const *long_arrays, unsigned jobs)
{
	Document *document = g_new(Document, 1);
	*document = (Document){ text, jobs, .pieces = array_of(struct span),
				.first_pieces = g_array_set_size(array_of(uint32_t), 1) };
	g_autoptr(Writer) outline = writer_new(-1);
	write_outline(document, long_arrays, outline);
	document->outline = parse_alone((struct span){ outline->data, outline->used }, NULL);
	document->is_damaged |= !document->outline.value;
	return document;
}

void document_free(Document *document)
{
	g_ptr_array_unref(document->outline.blocks);
	g_array_unref(document->pieces);
	g_array_unref(document->first_pieces);
	g_free(document);
}

const json_t *document_root(const Document *document)
{
	return document->outline.value;
}

struct batch {
	const struct span *pieces;
	struct parsed *arrays;
};

static void parse_piece(void *data, size_t index, unsigned worker)
{
	(void)worker;
	const struct batch *batch = data;
	g_autoptr(Writer) text = writer_new(-1);
	put_char(text, '[');
	put_bytes(text, batch->pieces[index].at, batch->pieces[index].size);
	put_char(text, ']');
	batch->arrays[index] = parse((struct span){ text->data, text->used }, NULL);
}

static void take_each(const json_t *array, void (*take)(void *data, const json_t *item), void *data)
{
	for (size_t i = 0; i < json_array_size(array); i++)
		take(data, json_array_get(array, i));
}

void document_take_items(Document *document, const json_t *array,
			 void (*take)(void *data, const json_t *item), void *data)
{
	uint64_t number = (uint64_t)json_integer_value(array);
	if (!json_is_integer(array) || number >= document->first_pieces->len - 1)
		return take_each(array, take, data);
	const uint32_t *first = &g_array_index(document->first_pieces, uint32_t, number);
	uint32_t most = PIECES_PER_JOB * document->jobs;
	g_autofree struct parsed *arrays = g_new(struct parsed, most);
	for (uint32_t next = first[0]; next < first[1] && !document->is_damaged; next += most) {
		uint32_t count = MIN(most, first[1] - next);
		struct allocator usual = use_allocator((struct allocator){ allocate, keep });
		parallel_for(document->jobs, count, parse_piece,
			     &(struct batch){ &g_array_index(document->pieces, struct span, next),
					      arrays });
		use_allocator(usual);
		for (uint32_t i = 0; i < count; i++) {
			document->is_damaged |= !arrays[i].value;
			take_each(arrays[i].value, take, data);
			g_ptr_array_unref(arrays[i].blocks);
		}
	}
}

bool document_is_sound(const Document *document, json_error_t *defect)
{
	// Only the whole text gives the defect's line and column.
	if (document->is_damaged)
		g_ptr_array_unref(parse_alone(document->text, defect).blocks);
	return !document->is_damaged;
}
