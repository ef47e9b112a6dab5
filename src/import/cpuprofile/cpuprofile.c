// V8's .cpuprofile, as Node.js, Deno and Chrome write it: a tree of nodes, and for each sample its
// node and its time. As in Chrome's tools, a sample lasts until the next one.
#include "nodes.h"

#include "../common/timing.h"
#include "io/files.h"

#include <math.h>

enum { MICROSECOND = 1000 };

struct sample {
	uint64_t stamp;
	uint32_t node;
};

// The samples of one node that are counted together. Its bytes are compared.
struct cell {
	uint32_t node;
	context_id context;
	uint32_t kind; // enum record_kind
};

struct reading {
	struct import *import;
	const char *name;
	Nodes *nodes;
	event_id event;
	Interner *cells; // struct cell -> struct amount
	double idle, whole;
};

bool cpuprofile_recognizes(struct span head)
{
	if (!span_starts(span_trim(head), "{"))
		return false;
	// Where the samples come first, the nodes may be out of sight.
	const char *samples = span_find(head, "\"samples\"");
	bool is_all_numbers = samples && head.size == STREAM_HEAD_SIZE &&
			      !span_find(span_between(samples, span_end(head)), "{");
	return is_all_numbers || span_find(head, "\"timeDeltas\"") ||
	       (span_find(head, "\"functionName\"") &&
		(span_find(head, "\"nodes\"") || span_find(head, "\"head\"")));
}

static uint64_t nanoseconds(double microseconds)
{
	return (uint64_t)CLAMP(microseconds * MICROSECOND, 0, (double)LATEST_TIME);
}

static int compare_samples(const void *left, const void *right)
{
	return COMPARE(((const struct sample *)left)->stamp, ((const struct sample *)right)->stamp);
}

struct sampling {
	const Nodes *nodes;
	GArray *samples;
	size_t timed; // how many of them have their stamps
	double time;
	bool has_deltas;
};

static void add_sample(void *data, const json_t *id)
{
	struct sampling *sampling = data;
	struct sample sample = { .node = nodes_find(sampling->nodes, id) };
	g_array_append_val(sampling->samples, sample);
}

// Each time counts from the sample before, and may be negative. Old files have whole timestamps.
static void add_time(void *data, const json_t *time)
{
	struct sampling *sampling = data;
	sampling->time = json_number_value(time) + (sampling->has_deltas ? sampling->time : 0);
	if (sampling->timed < sampling->samples->len)
		g_array_index(sampling->samples, struct sample, sampling->timed++).stamp =
			nanoseconds(sampling->time);
}

static bool read_samples(const Nodes *nodes, Document *document, const json_t *root,
			 GArray *samples, GError **error)
{
	const json_t *deltas = json_object_get(root, "timeDeltas");
	const json_t *times = deltas ?: json_object_get(root, "timestamps");
	if (!times)
		return true;
	struct sampling sampling = { nodes, samples, 0,
				     json_number_value(json_object_get(root, "startTime")),
				     deltas != NULL };
	document_take_items(document, json_object_get(root, "samples"), add_sample, &sampling);
	document_take_items(document, times, add_time, &sampling);
	if (sampling.timed < samples->len)
		return fail(error, "%u samples have only %zu times", samples->len, sampling.timed);
	const struct sample *each = (const struct sample *)samples->data;
	bool are_sorted = true;
	for (size_t i = 0; i < samples->len; i++) {
		if (each[i].node == NO_ID)
			return fail(error, "sample %zu is of a node that the file does not hold",
				    i + 1);
		are_sorted &= !i || each[i].stamp >= each[i - 1].stamp;
	}
	if (!are_sorted)
		g_array_sort(samples, compare_samples);
	return true;
}

static context_id context_of(struct reading *reading, enum state state, struct stretch slice)
{
	return import_thread_context(
		reading->import, (struct context){ .event = reading->event, .application = NO_ID },
		(struct thread){ NULL, ANY, ANY, ANY, state, slice });
}

// The contexts of samples that run, and of those that are idle, in one slice or in none.
struct contexts {
	struct stretch slice;
	context_id running, idle;
};

// Idle time is no CPU time, so only --wall and --off-cpu take it.
static struct contexts contexts_of(struct reading *reading, struct stretch slice)
{
	const struct import *import = reading->import;
	if (!import_waits_event(import))
		return (struct contexts){ slice, context_of(reading, NO_STATE, slice), NO_ID };
	return (struct contexts){ slice,
				  import->options->wall ? context_of(reading, STATE_RUNNING, slice)
							: NO_ID,
				  context_of(reading, STATE_WAITING, slice) };
}

static void count(struct reading *reading, uint32_t node, struct contexts contexts,
		  enum record_kind kind, struct amount amount)
{
	bool is_idle = node_at(reading->nodes, node)->is_idle;
	struct cell cell = { node, is_idle ? contexts.idle : contexts.running, kind };
	if (cell.context != NO_ID)
		amount_add(interner_put(reading->cells, &cell, sizeof cell), amount);
	if (kind == RECORD_STACK) {
		reading->whole += amount.weight;
		reading->idle += is_idle ? amount.weight : 0;
	}
}

static bool count_samples(struct reading *reading, const GArray *samples, uint64_t duration,
			  GError **error)
{
	struct import *import = reading->import;
	const struct sample *each = (const struct sample *)samples->data;
	struct stamps stamps = { each->stamp, each[samples->len - 1].stamp };
	uint64_t mean =
		samples->len > 1 ? (stamps.last - stamps.first) / (samples->len - 1) : duration;
	bool has_slices = timing_has_slices(import), has_moments = import->options->needs.moments;
	struct contexts timeless = { .running = NO_ID, .idle = NO_ID }, timed = timeless;
	if (!has_slices || has_moments)
		timeless = contexts_of(reading, (struct stretch){ 0, 0 });
	timing_begin(import, stamps);
	for (uint32_t i = 0; i < samples->len; i++) {
		uint64_t time = each[i].stamp - stamps.first;
		uint64_t length = i + 1 < samples->len ? each[i + 1].stamp - each[i].stamp : mean;
		struct amount amount = { 1, (double)length };
		if (!stretch_holds(import->taken, time))
			continue;
		profile_note_period(import->profile, reading->event, length, !length);
		if (has_slices && !stretch_holds(timed.slice, time))
			timed = contexts_of(reading, timing_slice(import, time));
		count(reading, each[i].node, has_slices && !has_moments ? timed : timeless,
		      RECORD_STACK, amount);
		if (has_moments)
			count(reading, each[i].node, timed, RECORD_MOMENT, amount);
	}
	return timing_end(import, stamps, duration, error);
}

// Without samples there are only each node's hits, which share the profile's time.
static void count_hits(struct reading *reading, uint64_t duration)
{
	uint64_t hits = 0;
	for_each_in(const struct node, node, reading->nodes->each)
		hits += node->hits;
	uint64_t period = MAX(duration / MAX(hits, 1), 1);
	profile_note_period(reading->import->profile, reading->event, period, false);
	struct contexts contexts = contexts_of(reading, (struct stretch){ 0, 0 });
	for (uint32_t i = 0; i < reading->nodes->each->len; i++) {
		uint64_t own = node_at(reading->nodes, i)->hits;
		if (own)
			count(reading, i, contexts, RECORD_STACK,
			      (struct amount){ (int64_t)own, (double)own * (double)period });
	}
}

// Adds that many of the cell's remaining samples at a location, with their part of its weight.
static bool add_part(struct reading *reading, const struct cell *cell, struct amount *rest,
		     struct share share, GError **error)
{
	CallTree *tree = reading->nodes->tree;
	struct amount part = { share.samples, round(rest->weight * (double)share.samples /
						    (double)rest->samples) };
	amount_add(rest, (struct amount){ -part.samples, -part.weight });
	struct call_node leaf = { call_tree_at(tree, cell->node)->caller, share.location };
	struct record record = { { cell->context, (uint16_t)cell->kind, 0 }, .amount = part };
	return call_tree_record(tree, reading->import, leaf, record, error);
}

static bool add_records(struct reading *reading, GError **error)
{
	g_autoptr(GArray) shares = array_of(struct share);
	for (uint32_t id = 0; id < reading->cells->count; id++) {
		const struct cell *cell = interner_key(reading->cells, id);
		struct amount *rest = interner_value(reading->cells, id);
		node_deal_samples(reading->nodes, cell->node, (uint64_t)rest->samples, shares);
		for_each_in(const struct share, share, shares) {
			if (!add_part(reading, cell, rest, *share, error))
				return false;
		}
	}
	return true;
}

static void tell_idle_time(const struct reading *reading)
{
	if (reading->idle > 0 && !import_waits_event(reading->import))
		import_tell(reading->import,
			    &(struct concern){ reading->name, reading->idle, reading->whole, NULL },
			    NOTE "{input}: left out the time in (idle), {share} of all; --wall "
				 "counts it");
}

static bool import_root(struct import *import, const char *name, Document *document, GError **error)
{
	// The inspector's answer has the profile inside it.
	const json_t *root = document_root(document);
	root = json_object_get(root, "profile") ?: root;
	g_autoptr(Nodes) nodes = nodes_read(import, document, root, error);
	g_autoptr(GArray) samples = array_of(struct sample);
	if (!nodes || !read_samples(nodes, document, root, samples, error))
		return false;
	if (!samples->len && timing_is_required(import))
		return fail(error, "it holds no sample times, which time: and --by=time need");
	struct event event = { .name = import_waits_event(import) ?: "cpu-clock" };
	if (!import_takes_event(import, &event))
		return true;
	// Old files give these two in seconds.
	uint64_t duration = nanoseconds((json_number_value(json_object_get(root, "endTime")) -
					 json_number_value(json_object_get(root, "startTime"))) *
					(json_object_get(root, "head") ? G_USEC_PER_SEC : 1));
	g_autoptr(Interner) cells = interner_new(sizeof(struct amount));
	struct reading reading = { import, name, nodes, import_event(import, event), cells, 0, 0 };
	if (!samples->len)
		count_hits(&reading, duration);
	else if (!count_samples(&reading, samples, duration, error))
		return false;
	tell_idle_time(&reading);
	import_holds(import, HOLDS_SYMBOLS | HOLDS_STACKS | HOLDS_SAMPLE_LINES |
				     (reading.idle > 0 ? HOLDS_WAITS : 0));
	return add_records(&reading, error);
}

bool cpuprofile_import(struct import *import, Stream *stream, GError **error)
{
	const char *name = stream_name(stream);
	g_autoptr(GBytes) bytes = stream_read_all(stream, error);
	if (!bytes)
		return false;
	static const char *const long_arrays[] = { "nodes", "samples", "timeDeltas", "timestamps",
						   NULL };
	g_autoptr(Document) document =
		document_parse(span_of_bytes(bytes), long_arrays, import->options->jobs);
	import_keep_cheap_lines(import, true);
	g_autoptr(GError) cause = NULL;
	bool done = import_root(import, name, document, &cause);
	json_error_t defect;
	if (!document_is_sound(document, &defect))
		return fail(error, "%s:%d:%d: the .cpuprofile is cut short or damaged: %s", name,
			    defect.line, defect.column, defect.text);
	return done || fail(error, "%s: %s", name, cause->message);
}
