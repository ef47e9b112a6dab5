// pprof's protocol buffer. Each value type is an event, except that a count of samples goes with
// the type after it, as its weight.
#include "../common/importer.h"

#include "base/cursor.h"
#include "base/limits.h"
#include "io/files.h"
#include "model/pprof.h"

static void message_free(Pprof__Profile *message)
{
	pprof__profile__free_unpacked(message, NULL);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pprof__Profile, message_free)

static uint64_t take_varint(struct cursor *in)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64 && cursor_left(in); shift += 7) {
		uint8_t byte = *in->at++;
		value |= (uint64_t)(byte & 127) << shift;
		if (byte < 128)
			return value;
	}
	in->overrun = true;
	return 0;
}

// There is no magic number: the head must be fields of a profile, with the empty first string
// among them or else so many that chance is out.
bool pprof_recognizes(struct span head)
{
	enum { VARINT = 0, BYTES = 2, STRINGS = 6, LAST_FIELD = 15, CONVINCING = 16 };
	unsigned parts = 0; // text can pass for a row of numbers, but hardly for these
	bool has_empty_string = false;
	for (struct cursor in = cursor_over(head.at, head.size, false); cursor_left(&in);) {
		uint64_t tag = take_varint(&in), value = take_varint(&in), field = tag >> 3;
		if (in.overrun)
			break;
		if (!field || field > LAST_FIELD ||
		    ((tag & 7) != BYTES && ((tag & 7) != VARINT || field <= STRINGS)))
			return false;
		parts += field <= STRINGS;
		has_empty_string |= field == STRINGS && !value;
		cursor_skip(&in, (tag & 7) == BYTES ? value : 0);
	}
	return has_empty_string || parts >= CONVINCING;
}

struct measure {
	event_id event;
	size_t samples, weight; // places among a sample's values
	bool period_stated;
};

struct place {
	uint32_t first, count; // in `frames`
};

typedef struct {
	struct import *import;
	const Pprof__Profile *message;
	bool is_ours, damaged;
	Interner *mappings, *functions, *places; // by id
	Interner *applications;                  // by the index of their path; the image's id + 1
	GArray *frames, *measures;
	GPtrArray *comments; // each split at its tabs
} Reading;

static void reading_clear(Reading *reading)
{
	interner_free(reading->mappings);
	interner_free(reading->functions);
	interner_free(reading->places);
	interner_free(reading->applications);
	g_array_unref(reading->frames);
	g_array_unref(reading->measures);
	g_ptr_array_unref(reading->comments);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

static struct span text_at(Reading *reading, int64_t index)
{
	reading->damaged |= (uint64_t)index >= reading->message->n_strings;
	if (reading->damaged || !reading->message->strings[index].len)
		return span_of("");
	return (struct span){ (const char *)reading->message->strings[index].data,
			      reading->message->strings[index].len };
}

static const void *find(Reading *reading, const Interner *table, uint64_t id)
{
	uint32_t found = interner_find(table, &id, sizeof id);
	reading->damaged |= id && found == NO_ID;
	return found == NO_ID ? NULL : interner_value(table, found);
}

static char **find_comment(const Reading *reading, const char *kind, unsigned fields,
			   unsigned number)
{
	for (unsigned i = 0; reading->is_ours && i < reading->comments->len; i++) {
		char **comment = reading->comments->pdata[i];
		if (g_strv_length(comment) == fields && !strcmp(comment[0], kind) && !number--)
			return comment;
	}
	return NULL;
}

static void read_comments(Reading *reading)
{
	for (size_t i = 0; i < MIN(reading->message->n_comments, 2 * (size_t)MAX_CLASSES); i++) {
		struct span text = text_at(reading, reading->message->comments[i]);
		g_autofree char *copy = span_dup((struct span){ text.at, MIN(text.size, 4096) });
		reading->is_ours |= !strcmp(copy, PPROF_MARK);
		g_ptr_array_add(reading->comments, g_strsplit(copy, "\t", 8));
	}
	char **machine = find_comment(reading, PPROF_MACHINE, 4, 0);
	if (machine)
		import_machine(reading->import, machine[1], *machine[2] ? machine[2] : NULL,
			       *machine[3] ? machine[3] : NULL);
}

static void read_measures(Reading *reading)
{
	const Pprof__Profile *message = reading->message;
	for (size_t i = 0, number = 0; i < message->n_value_types; i++, number++) {
		struct measure measure = { .samples = i };
		struct span counted = text_at(reading, message->value_types[i]->name);
		if (i + 1 < message->n_value_types &&
		    (span_is(counted, "samples") || span_ends(counted, PPROF_SAMPLES_SUFFIX)) &&
		    !span_ends(text_at(reading, message->value_types[i + 1]->name), "samples"))
			i++;
		measure.weight = i;
		g_autofree char *name = span_dup(text_at(reading, message->value_types[i]->name));
		g_autofree char *unit = span_dup(text_at(reading, message->value_types[i]->unit));
		struct event event = { .name = *name ? name : UNKNOWN_EVENT,
				       .unit = *unit && strcmp(unit, "count") != 0 ? unit : NULL,
				       .period = (uint64_t)message->period };
		char **stated = find_comment(reading, PPROF_EVENT, 6, (unsigned)number);
		if (stated && !strcmp(stated[1], name)) {
			event.unit_mask = (uint32_t)g_ascii_strtoull(stated[2], NULL, 10);
			event.period = g_ascii_strtoull(stated[3], NULL, 10);
			event.description = stated[4];
			event.mask_description = stated[5];
			measure.period_stated = true;
		}
		if (!import_takes_event(reading->import, &event))
			continue;
		measure.event = import_event(reading->import, event);
		if (measure.period_stated)
			profile_note_period(reading->import->profile, measure.event, event.period,
					    !event.period);
		g_array_append_val(reading->measures, measure);
	}
}

struct known_mapping {
	const Pprof__Mapping *message;
	image_id image;
};

static image_id image_named(Reading *reading, struct span path, struct span build_id)
{
	g_autofree char *name = span_dup(path.size ? path : span_of(UNKNOWN_IMAGE)),
			*id = span_dup(build_id);
	return profile_add_image(reading->import->profile,
				 g_str_has_prefix(name, "[kernel.kallsyms]") ? KERNEL_IMAGE : name,
				 NULL, id);
}

static void add_frame(Reading *reading, image_id image, uint64_t address, const Pprof__Line *line)
{
	Profile *profile = reading->import->profile;
	const struct import_options *options = reading->import->options;
	const Pprof__Function *const *function =
		line ? find(reading, reading->functions, line->function) : NULL;
	struct symbol symbol = { .image = image, .address = reading->is_ours ? address : 0 };
	if (function) {
		struct span shown = text_at(reading, (*function)->name),
			    raw = text_at(reading, (*function)->linkage_name);
		struct span file = text_at(reading, (*function)->file);
		if (raw.size || (shown.size && !reading->is_ours))
			symbol.name = profile_span(profile, raw.size ? raw : shown);
		// Our own demangler goes by --demangle; another's spelling is kept where that has
		// none.
		if (shown.size &&
		    (!symbol.name || (options->demangling != DEMANGLE_NONE && !reading->is_ours)))
			symbol.shown = profile_span(profile, shown);
		if (file.size && options->needs.lines)
			symbol.line = (struct source_line){ profile_span(profile, file),
							    (uint32_t)(*function)->first_line };
	}
	symbol.placed = reading->is_ours && (address || !symbol.name);
	struct location place = { address, profile_add_symbol(profile, &symbol),
				  line ? (uint32_t)line->number : 0, symbol.line.file };
	location_id location = options->needs.addresses ? profile_add_location(profile, &place)
							: profile_locate_symbol(profile, &symbol);
	g_array_append_val(reading->frames, location);
}

static void read_places(Reading *reading)
{
	const Pprof__Profile *message = reading->message;
	for (size_t i = 0; i < message->n_mappings; i++) {
		const Pprof__Mapping *mapping = message->mappings[i];
		image_id image = image_named(reading, text_at(reading, mapping->file),
					     text_at(reading, mapping->build_id));
		struct known_mapping *known =
			interner_put(reading->mappings, &mapping->id, sizeof mapping->id);
		*known = (struct known_mapping){ mapping, image };
		// A label gives an application's path alone, and means the first mapping of that
		// file.
		image_id *application =
			interner_put(reading->applications, &mapping->file, sizeof mapping->file);
		*application = *application ?: image + 1;
	}
	for (size_t i = 0; i < message->n_functions; i++)
		*(void **)interner_put(reading->functions, &message->functions[i]->id,
				       sizeof(uint64_t)) = message->functions[i];
	for (size_t i = 0; i < message->n_locations && !reading->import->profile->name_too_long;
	     i++) {
		const Pprof__Location *location = message->locations[i];
		const struct known_mapping *mapping =
			find(reading, reading->mappings, location->mapping);
		image_id image =
			mapping ? mapping->image : image_named(reading, span_of(""), span_of(""));
		uint64_t address =
			location->address -
			(mapping ? mapping->message->start - mapping->message->offset : 0);
		struct place place = { reading->frames->len, (uint32_t)MAX(location->n_lines, 1) };
		for (uint32_t j = 0; j < place.count; j++)
			add_frame(reading, image, address,
				  location->n_lines ? location->lines[j] : NULL);
		*(struct place *)interner_put(reading->places, &location->id, sizeof location->id) =
			place;
	}
}

static int32_t label_id(Reading *reading, const Pprof__Label *label)
{
	uint64_t number = (uint64_t)label->number;
	if (label->text && !span_to_number(text_at(reading, label->text), 10, &number))
		return ANY;
	return number <= INT32_MAX ? (int32_t)number : ANY;
}

static image_id application_named(Reading *reading, int64_t text)
{
	image_id *known = interner_put(reading->applications, &text, sizeof text);
	if (!*known)
		*known = image_named(reading, text_at(reading, text), span_of("")) + 1;
	return *known - 1;
}

// False if the sample is not to be counted.
static bool read_labels(Reading *reading, const Pprof__Sample *sample, struct context *context,
			bool *is_baseline)
{
	struct import *import = reading->import;
	int32_t pid = ANY, tid = ANY, cpu = ANY;
	image_id application = NO_ID;
	if (!reading->is_ours)
		application =
			reading->mappings->count
				? ((struct known_mapping *)interner_value(reading->mappings, 0))
					  ->image
				: image_named(reading, span_of(""), span_of(""));
	for (size_t i = 0; i < sample->n_labels; i++) {
		const Pprof__Label *label = sample->labels[i];
		struct span key = text_at(reading, label->key);
		if (span_is(key, PPROF_BASELINE))
			return *is_baseline = true, false;
		if (span_is(key, PPROF_APPLICATION) && reading->is_ours)
			application = application_named(reading, label->text);
		pid = span_is(key, PPROF_PID) || span_is(key, "pid") ? label_id(reading, label)
								     : pid;
		tid = span_is(key, PPROF_TID) ? label_id(reading, label) : tid;
		cpu = span_is(key, PPROF_CPU) ? label_id(reading, label) : cpu;
	}
	*context = (reading->is_ours ? import_recorded_axes : import_sampled_axes)(import, pid, tid,
										   cpu);
	context->application = application;
	return spec_takes_thread(import->spec, pid, tid, cpu) &&
	       import_takes_application(
		       import, application == NO_ID
				       ? ""
				       : profile_image(import->profile, application)->path);
}

static bool read_sample(Reading *reading, const Pprof__Sample *sample, GArray *stack,
			bool *has_baseline, GError **error)
{
	struct import *import = reading->import;
	struct context context;
	reading->damaged |= sample->n_values != reading->message->n_value_types;
	if (reading->damaged || !read_labels(reading, sample, &context, has_baseline))
		return true;
	g_array_set_size(stack, 0);
	for (size_t i = 0; i < sample->n_locations; i++) {
		const struct place *place = find(reading, reading->places, sample->locations[i]);
		if (place)
			g_array_append_vals(
				stack, &g_array_index(reading->frames, location_id, place->first),
				place->count);
		if (stack->len > MAX_STACK_DEPTH)
			return fail(error, "a stack is deeper than the limit of %d frames",
				    MAX_STACK_DEPTH);
	}
	import_holds(import, stack->len > 1 ? HOLDS_STACKS : 0);
	for_each_in(const struct measure, measure, reading->measures) {
		int64_t samples = sample->values[measure->samples],
			weight = sample->values[measure->weight];
		if (!samples && !weight)
			continue;
		bool even = samples > 0 && weight > 0 && weight % samples == 0;
		if (!measure->period_stated)
			profile_note_period(import->profile, measure->event,
					    samples == weight ? 1
					    : even            ? (uint64_t)(weight / samples)
							      : 0,
					    !even && samples != weight);
		context.event = measure->event;
		struct record record = {
			{ profile_add_context(import->profile, &context), RECORD_STACK, 0 },
			import->options->needs.calls ? stack->len : MIN(stack->len, 1),
			(const location_id *)stack->data,
			{ samples, (double)weight }
		};
		import_record(import, &record);
	}
	return true;
}

bool pprof_import(struct import *import, Stream *stream, GError **error)
{
	const char *name = stream_name(stream);
	g_autoptr(GBytes) bytes =
		import_check_timeless(import, name, error) ? stream_read_all(stream, error) : NULL;
	if (!bytes)
		return false;
	struct span data = span_of_bytes(bytes);
	g_autoptr(Pprof__Profile) message =
		pprof__profile__unpack(NULL, data.size, (const uint8_t *)data.at);
	if (!message)
		return fail(error,
			    "%s: this pprof profile is cut short or damaged before offset %zu",
			    name, data.size);
	if (message->n_value_types > 2 * (size_t)MAX_CLASSES)
		return fail(error, "%s: more value types than the limit of %d classes", name,
			    MAX_CLASSES);
	g_auto(Reading) reading = { .import = import,
				    .message = message,
				    .mappings = interner_new(sizeof(struct known_mapping)),
				    .functions = interner_new(sizeof(void *)),
				    .places = interner_new(sizeof(struct place)),
				    .applications = interner_new(sizeof(image_id)),
				    .frames = array_of(location_id),
				    .measures = array_of(struct measure),
				    .comments = g_ptr_array_new_with_free_func(
					    (GDestroyNotify)g_strfreev) };
	read_comments(&reading);
	read_measures(&reading);
	read_places(&reading);
	g_autoptr(GArray) stack = array_of(location_id);
	bool has_baseline = false;
	for (size_t i = 0; i < message->n_samples && !import->profile->name_too_long; i++) {
		if (!read_sample(&reading, message->samples[i], stack, &has_baseline, error))
			return false;
	}
	if (has_baseline)
		import_note(import, "%s is a comparison; its baseline's samples are left out",
			    name);
	import_holds(import, HOLDS_SYMBOLS | (reading.is_ours ? HOLDS_SYMBOL_ADDRESSES
							      : HOLDS_SAMPLE_ADDRESSES));
	return import->profile->name_too_long || !reading.damaged ||
	       fail(error,
		    "%s: this pprof profile refers to strings, locations or values that it does "
		    "not hold",
		    name);
}
