// The lines of `sample` and, below each, the same of `spindump`:
//
//     825 Thread_9001: worker   DispatchQueue_1: com.apple.main-thread  (serial)
//     Thread 0x2329    Thread name "worker"    825 samples (1-825)    priority 31
//
//     + ! 618 parse  (in app) + 30  [0x100003b20]  parse.c:17
//         618  parse + 30 (parse.c:17,5 in app + 15136) [0x100003b20]
#include "sample.h"

static const char *find_last(struct span text, const char *needle)
{
	for (const char *at = span_end(text);
	     (at = memrchr(text.at, *needle, (size_t)(at - text.at)));) {
		if (span_starts(span_between(at, span_end(text)), needle))
			return at;
	}
	return NULL;
}

static struct span behind(struct span text, const char *start)
{
	const char *at = span_find(text, start);
	return span_between(at ? at + strlen(start) : span_end(text), span_end(text));
}

static bool to_count(struct span word, int64_t *count)
{
	// Sums of as many as there can be lines must not overflow.
	return (*count = id_of(word)) > 0;
}

static void set_source(struct sample_node *node, struct span place)
{
	const char *colon = memrchr(place.at, ':', place.size);
	int32_t line =
		colon ? id_of(span_before(span_between(colon + 1, span_end(place)), ",")) : 0;
	if (line <= 0)
		return;
	node->file = span_between(place.at, colon);
	node->source_line = (uint32_t)line;
}

// "parse  (in app)". Returns what follows.
static struct span read_name_and_image(struct sample_node *node, struct span text)
{
	const char *in = find_last(text, " (in ");
	if (!in)
		return text;
	struct span rest = span_between(in + strlen(" (in "), span_end(text));
	// The name of an image may have parentheses, as in "Code Helper (GPU)".
	size_t size = 0;
	for (int open = 1; size < rest.size; size++) {
		if (!(open += (rest.at[size] == '(') - (rest.at[size] == ')')))
			break;
	}
	if (size == rest.size)
		return text;
	node->kind = SAMPLE_FRAME;
	node->name = span_trim(span_between(text.at, in));
	node->image = (struct span){ rest.at, size };
	return span_skip(rest, size + 1);
}

// Takes " + 30" off the end. Returns false if it is not there.
static bool take_offset(struct span *text)
{
	const char *plus = find_last(*text, " + ");
	uint64_t offset;
	if (!plus ||
	    !span_to_number(span_between(plus + strlen(" + "), span_end(*text)), 10, &offset))
		return false;
	*text = span_between(text->at, plus);
	return true;
}

// What stands before the address in a line of spindump.
static void read_spindump_frame(struct sample_node *node, struct span text)
{
	const char *open = span_end(text);
	for (int depth = 0; open > text.at && (depth || open == span_end(text));) {
		open--;
		depth += (*open == ')') - (*open == '(');
	}
	struct span place = span_ends(text, ")") && open > text.at
				    ? span_between(open + 1, span_end(text) - 1)
				    : span_of("");
	if (!take_offset(&place))
		return;
	node->kind = SAMPLE_FRAME;
	node->is_of_spindump = true;
	node->name = span_trim(span_between(text.at, open));
	take_offset(&node->name);
	if (span_find(place, " in "))
		set_source(node, span_before(place, " in "));
	node->image = node->source_line ? behind(place, " in ") : place;
}

static void read_frame(struct sample_node *node, struct span text)
{
	const char *address = find_last(text, "[0x");
	struct span front = span_trim(span_between(text.at, address ?: span_end(text)));
	node->kind = SAMPLE_BARE_FRAME;
	node->name = front;
	node->has_address = address && span_find(span_between(address, span_end(text)), "]");
	if (address)
		read_spindump_frame(node, front);
	if (node->kind == SAMPLE_FRAME)
		return;
	struct span offsets = read_name_and_image(node, front);
	// Only the last frames of stacks are listed together, and system calls call nothing.
	node->is_leaf = node->kind == SAMPLE_FRAME &&
			(span_find(offsets, ",") || span_is(node->image, "libsystem_kernel.dylib"));
	if (address)
		set_source(node, span_trim(behind(span_between(address, span_end(text)), "]")));
}

// The main thread seldom has a name, but it alone runs the queue that is called so.
static struct span thread_name(struct span name, struct span line)
{
	static const char main_queue[] = "com.apple.main-thread";
	return !name.size && span_find(line, main_queue) ? span_of(main_queue) : name;
}

static void read_thread(struct sample_node *node, struct span text)
{
	struct span id = span_take_word(&text);
	bool is_named = span_ends(id, ":");
	id.size -= is_named;
	node->kind = SAMPLE_THREAD;
	node->tid = id_of(id);
	node->name = thread_name(
		is_named ? span_trim(span_before(text, " DispatchQueue_")) : span_of(""), text);
}

static void read_spindump_thread(struct sample_node *node, struct span text)
{
	struct span id = span_take_word(&text), before = span_before(text, " sample");
	const char *blank = memrchr(before.at, ' ', before.size);
	if ((!span_starts(id, "0x") && !span_is(id, "<multiple>")) || before.size == text.size ||
	    !blank || !to_count(span_between(blank, span_end(before)), &node->count))
		return;
	node->kind = SAMPLE_THREAD;
	node->is_of_spindump = true;
	node->tid = id_in_base(id, 16);
	node->name = thread_name(span_before(behind(text, "Thread name \""), "\""), text);
}

struct sample_node sample_read_node(const struct text_line *line)
{
	struct sample_node node = { .parent = NO_ID, .pid = ANY, .tid = ANY };
	struct span text = line->text;
	while (text.size && *text.at && strchr(" +!:|*", *text.at))
		text = span_skip(text, 1);
	node.column = (uint32_t)(text.at - line->whole.at);
	if (span_take(&text, "Thread ")) {
		read_spindump_thread(&node, text);
	} else if (text.size && g_ascii_isdigit(*text.at) &&
		   to_count(span_take_word(&text), &node.count)) {
		// "Total number in stack" has wider gaps, and the trees of `heap` have sizes here.
		bool is_other = span_starts(text, "   ") && span_find(text, "  (in ");
		text = span_trim(text);
		if (is_other || !text.size || span_starts(text, "[0x") ||
		    (*text.at == '(' && text.size > 1 && g_ascii_isdigit(text.at[1])))
			return node;
		if (!span_find(text, " [0x") && span_take(&text, "Thread_"))
			read_thread(&node, text);
		else
			read_frame(&node, text);
	}
	node.left = node.count;
	return node;
}

bool holds_sample_tree(struct span text)
{
	if (!span_find(text, " [0x"))
		return false;
	for (struct span line; span_take_line(&text, &line);) {
		while (span_take(&line, ">") || span_take(&line, " "))
			continue;
		struct sample_node node =
			sample_read_node(&(struct text_line){ .whole = line, .text = line });
		if (node.kind == SAMPLE_FRAME && node.has_address)
			return true;
	}
	return false;
}

struct sample_node sample_read_total(struct span text)
{
	struct sample_node node = { .parent = NO_ID, .pid = ANY, .tid = ANY };
	struct span rest = read_name_and_image(&node, text);
	const char *blank = memrchr(rest.at, ' ', rest.size);
	if (!blank || !to_count(span_between(blank, span_end(rest)), &node.count))
		node.kind = SAMPLE_NONE;
	node.left = node.count;
	return node;
}
