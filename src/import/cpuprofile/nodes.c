#include "nodes.h"

#include <math.h>

// Its bytes are compared.
struct function {
	const char *name, *url; // the profile's own
	int64_t line, column;   // from 1; 0 if they are not known
};

// What a node says that makes sense only once all are known.
struct stated {
	uint32_t function;
	uint32_t end_child, end_line; // in the lists of all nodes, where its own end
	int32_t hits;
	json_int_t parent; // its id, or NO_NODE
};
#define NO_NODE LLONG_MIN

struct line_hits {
	int32_t line, hits;
};

struct reading {
	struct import *import;
	Nodes *nodes;
	Interner *functions; // struct function -> struct symbol
	GArray *stated;      // by node
	GArray *children;    // ids, of json_int_t
	GArray *lines;       // struct line_hits
	uint32_t repeated;   // the first node whose id another has, or NO_ID
};

static const char *text_of(Profile *profile, const json_t *object, const char *key)
{
	return profile_span(
		profile, span_trim(span_of(json_string_value(json_object_get(object, key)) ?: "")));
}

static int64_t whole_of(const json_t *object, const char *key, int64_t least)
{
	const json_t *value = json_object_get(object, key);
	return value ? (int64_t)CLAMP(json_number_value(value), (double)least, INT32_MAX) : least;
}

// Before 2016 a node was its own call frame, and counted lines from 1.
static struct function function_of(Profile *profile, const json_t *node)
{
	const json_t *frame = json_object_get(node, "callFrame") ?: node;
	int first = frame == node ? 1 : 0;
	return (struct function){ text_of(profile, frame, "functionName"),
				  text_of(profile, frame, "url"),
				  whole_of(frame, "lineNumber", first - 1) + 1 - first,
				  whole_of(frame, "columnNumber", first - 1) + 1 - first };
}

// Where namesakes are counted.
enum reach { ANY_SCRIPT, ITS_SCRIPT, ITS_LINE, REACHES };

static uint32_t *count_alike(Interner *counts, struct function function, enum reach reach)
{
	struct function key = { function.name, reach >= ITS_SCRIPT ? function.url : NULL,
				reach == ITS_LINE ? function.line : 0, reach };
	return interner_put(counts, &key, sizeof key);
}

// A function's place tells it from its namesakes, and is its name if it has no other.
static struct symbol symbol_of(struct import *import, struct function function, Interner *counts)
{
	Profile *profile = import->profile;
	g_autofree char *path = g_filename_from_uri(function.url, NULL, NULL);
	const char *file = *function.url ? profile_text(profile, path ?: function.url) : NULL;
	g_autoptr(GString) name = g_string_new(*function.name ? function.name : "(anonymous)");
	if (function.line && (!*function.name || *count_alike(counts, function, ITS_SCRIPT) > 1)) {
		g_string_append_printf(name, " [%s:%" PRId64, base_name(file ?: "eval"),
				       function.line);
		if (*count_alike(counts, function, ITS_LINE) > 1)
			g_string_append_printf(name, ":%" PRId64, function.column);
		g_string_append_c(name, ']');
	} else if (!file && *count_alike(counts, function, ANY_SCRIPT) > 1) {
		// Without an image, it would be taken for the script's function that wraps it.
		g_string_append(name, " [native]");
	}
	g_autofree char *place = g_strdup_printf("%s:%" PRId64 ":%" PRId64, file ?: "",
						 function.line, function.column);
	struct symbol symbol = { .name = profile_text(profile, name->str),
				 .image = profile_add_image(profile, file ?: UNKNOWN_IMAGE, NULL,
							    NULL),
				 .unit = file ? profile_text(profile, place) : NULL,
				 // On the other side of a comparison, another may have this place.
				 .copy = file ? g_str_hash(place) + import->side : 0 };
	// Options still know it by its name alone.
	if (file && *function.name && strcmp(symbol.name, function.name) != 0) {
		symbol.shown = symbol.name;
		symbol.name = function.name;
	}
	if (file && function.line && import->options->needs.lines)
		symbol.line = (struct source_line){ file, (uint64_t)function.line };
	return symbol;
}

// Only the line on which a sample fell is known, and not those of its callers. Those get line 0.
static location_id locate(struct import *import, const struct symbol *symbol, int64_t line)
{
	Profile *profile = import->profile;
	if (!import->options->needs.addresses || !symbol->line.file)
		return profile_locate_symbol(profile, symbol);
	struct location location = { 0, profile_add_symbol(profile, symbol), (uint32_t)line,
				     symbol->line.file, NULL };
	return profile_add_location(profile, &location);
}

static void add_tick(Nodes *nodes, struct node *node, int64_t hits, location_id location)
{
	if (hits <= 0)
		return;
	struct tick tick = { node->hits, node->hits + (uint64_t)hits, location };
	node->hits = tick.end;
	g_array_append_val(nodes->ticks, tick);
}

static void place_ticks(const struct reading *reading, uint32_t index, const struct symbol *symbol)
{
	Nodes *nodes = reading->nodes;
	struct node *node = node_at(nodes, index);
	const struct stated *stated = &g_array_index(reading->stated, struct stated, index);
	node->first_tick = nodes->ticks->len;
	for (uint32_t i = index ? stated[-1].end_line : 0; i < stated->end_line; i++) {
		struct line_hits tick = g_array_index(reading->lines, struct line_hits, i);
		add_tick(nodes, node, tick.hits, locate(reading->import, symbol, tick.line));
	}
	add_tick(nodes, node, stated->hits - (int64_t)node->hits,
		 call_tree_at(nodes->tree, index)->location);
	node->end_tick = nodes->ticks->len;
}

static void name_nodes(const struct reading *reading)
{
	Nodes *nodes = reading->nodes;
	const Interner *functions = reading->functions;
	g_autoptr(Interner) counts = interner_new(sizeof(uint32_t));
	g_autofree location_id *locations = ids_new(functions->count);
	for (uint32_t id = 0; id < functions->count; id++) {
		for (enum reach reach = 0; reach < REACHES; reach++)
			++*count_alike(counts, *(struct function *)interner_key(functions, id),
				       reach);
	}
	for (uint32_t i = 0; i < nodes->each->len; i++) {
		uint32_t id = g_array_index(reading->stated, struct stated, i).function;
		const struct function *function = interner_key(functions, id);
		struct symbol *symbol = interner_value(functions, id);
		if (!symbol->name)
			*symbol = symbol_of(reading->import, *function, counts);
		struct call_node *call = call_tree_at(nodes->tree, i);
		bool is_root = call->caller == NO_ID && !strcmp(function->name, "(root)");
		if (!is_root && locations[id] == NO_ID)
			locations[id] = locate(reading->import, symbol, 0);
		call->location = is_root ? NO_ID : locations[id];
		node_at(nodes, i)->is_idle = !*function->url && !strcmp(function->name, "(idle)");
		place_ticks(reading, i, symbol);
	}
}

// In JSON, 2.0 is the same number as 2.
static json_int_t id_in(const json_t *value)
{
	double number = json_number_value(value);
	bool is_whole = json_is_number(value) && fabs(number) < 0x1p53 && number == trunc(number);
	return is_whole ? (json_int_t)number : NO_NODE;
}

static uint32_t find_id(const Nodes *nodes, json_int_t id)
{
	return id == NO_NODE ? NO_ID : catalog_find(nodes->ids, &id);
}

uint32_t nodes_find(const Nodes *nodes, const json_t *id)
{
	return find_id(nodes, id_in(id));
}

// A node names its children or its parent. Before 2016 it held its children themselves.
static void add_node(void *data, const json_t *object)
{
	struct reading *reading = data;
	if (!json_is_object(object))
		return;
	json_int_t id = id_in(json_object_get(object, "id"));
	if (catalog_add(reading->nodes->ids, &id) != reading->stated->len)
		reading->repeated = MIN(reading->repeated, reading->stated->len);
	const json_t *children = json_object_get(object, "children");
	for (size_t i = 0; i < json_array_size(children); i++) {
		const json_t *child = json_array_get(children, i);
		id = id_in(json_object_get(child, "id") ?: child);
		g_array_append_val(reading->children, id);
	}
	const json_t *ticks = reading->import->options->needs.addresses
				      ? json_object_get(object, "positionTicks")
				      : NULL;
	for (size_t i = 0; i < json_array_size(ticks); i++) {
		const json_t *tick = json_array_get(ticks, i);
		struct line_hits line = { (int32_t)whole_of(tick, "line", 0),
					  (int32_t)whole_of(tick, "ticks", 0) };
		g_array_append_val(reading->lines, line);
	}
	struct function function = function_of(reading->import->profile, object);
	struct stated stated = { interner_add(reading->functions, &function, sizeof function),
				 reading->children->len, reading->lines->len,
				 (int32_t)whole_of(object, "hitCount", 0),
				 id_in(json_object_get(object, "parent")) };
	g_array_append_val(reading->stated, stated);
}

static void add_nested_nodes(struct reading *reading, const json_t *head)
{
	g_autoptr(GPtrArray) waiting = g_ptr_array_new();
	g_ptr_array_add(waiting, (json_t *)head);
	for (unsigned next = 0; next < waiting->len; next++) {
		const json_t *children = json_object_get(waiting->pdata[next], "children");
		add_node(reading, waiting->pdata[next]);
		for (size_t i = 0; i < json_array_size(children); i++)
			g_ptr_array_add(waiting, json_array_get(children, i));
	}
}

static bool link_nodes(const struct reading *reading, GError **error)
{
	const Nodes *nodes = reading->nodes;
	for_each_in(struct call_node, call, nodes->tree->nodes)
		call->caller = NO_ID;
	for (uint32_t index = 0, child = 0; index < nodes->each->len; index++) {
		const struct stated *stated = &g_array_index(reading->stated, struct stated, index);
		if (stated->parent != NO_NODE)
			call_tree_at(nodes->tree, index)->caller = find_id(nodes, stated->parent);
		for (; child < stated->end_child; child++) {
			uint32_t callee =
				find_id(nodes, g_array_index(reading->children, json_int_t, child));
			if (callee == NO_ID)
				return fail(error,
					    "node %u has a child that the file does not hold",
					    index + 1);
			call_tree_at(nodes->tree, callee)->caller = index;
		}
	}
	return true;
}

void nodes_free(Nodes *nodes)
{
	g_array_unref(nodes->each);
	g_array_unref(nodes->ticks);
	catalog_free(nodes->ids);
	g_clear_pointer(&nodes->tree, call_tree_free);
	g_free(nodes);
}

Nodes *nodes_read(struct import *import, Document *document, const json_t *root, GError **error)
{
	g_autoptr(Nodes) nodes = g_new(Nodes, 1);
	*nodes =
		(Nodes){ array_of(struct node), catalog_new(sizeof(json_int_t), sizeof(json_int_t)),
			 array_of(struct tick), NULL };
	g_autoptr(Interner) functions = interner_new(sizeof(struct symbol));
	g_autoptr(GArray) stated = array_of(struct stated);
	g_autoptr(GArray) children = array_of(json_int_t);
	g_autoptr(GArray) lines = array_of(struct line_hits);
	struct reading reading = { import, nodes, functions, stated, children, lines, NO_ID };
	if (json_object_get(root, "head"))
		add_nested_nodes(&reading, json_object_get(root, "head"));
	else
		document_take_items(document, json_object_get(root, "nodes"), add_node, &reading);
	if (!stated->len)
		return fail_null(error, "a .cpuprofile without nodes");
	if (reading.repeated != NO_ID)
		return fail_null(error, "node %u has no whole number of its own as its id",
				 reading.repeated + 1);
	g_array_set_size(nodes->each, stated->len);
	nodes->tree = call_tree_new(stated->len);
	if (!link_nodes(&reading, error))
		return NULL;
	name_nodes(&reading);
	return g_steal_pointer(&nodes);
}

static int compare_hit(const void *hit, const void *member)
{
	const struct tick *tick = member;
	return *(const uint64_t *)hit < tick->first ? -1 : *(const uint64_t *)hit >= tick->end;
}

// V8 says how many hits each line had, but not when. Where a node has as many samples as hits, each
// line gets just its own. The rest go round the hits with a stride, which spreads the samples of
// any slice of time over all lines.
void node_deal_samples(const Nodes *nodes, uint32_t index, uint64_t samples, GArray *shares)
{
	const uint64_t prime_stride = 2654435761;
	struct node *node = node_at(nodes, index);
	const struct tick *ticks = (const struct tick *)nodes->ticks->data + node->first_tick;
	uint32_t count = node->end_tick - node->first_tick;
	g_array_set_size(shares, 0);
	if (count <= 1) {
		location_id only =
			count ? ticks->location : call_tree_at(nodes->tree, index)->location;
		g_array_append_vals(shares, &(struct share){ only, (int64_t)samples }, 1);
		return;
	}
	for (uint32_t i = 0; samples >= node->hits && i < count; i++) {
		struct share share = { ticks[i].location,
				       (int64_t)(samples / node->hits *
						 (ticks[i].end - ticks[i].first)) };
		g_array_append_val(shares, share);
	}
	for (samples %= node->hits; samples; samples--) {
		uint64_t hit = node->dealt++ * prime_stride % node->hits;
		const struct tick *tick = bsearch(&hit, ticks, count, sizeof *ticks, compare_hit);
		g_array_append_vals(shares, &(struct share){ tick->location, 1 }, 1);
	}
}
