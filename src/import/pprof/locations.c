#include "locations.h"

#include "units.h"

#include "../common/debug_info.h"
#include "base/limits.h"
#include "model/names.h"

struct mapping {
	image_id image;
	uint64_t bias; // subtracted from an address, it gives the offset in the image's file
	struct module *module; // names what the file does not; NULL if there is no need to try
};

struct function {
	struct symbol symbol; // without image and address, which come with each location
	bool lacks_line;      // the file does not say where it starts
	bool is_dropped;
};

// A location of the file stands for several frames where functions were inlined.
struct place {
	uint32_t first, count; // in `ids`, innermost first
	uint32_t dropped;      // how many of them, from the innermost on, drop_frames removes
};

struct PprofFrames {
	struct import *import;
	PprofFile *file;
	MappedFiles *mapped;
	bool is_ours, has_units;
	Interner *mappings, *functions, *places; // by their ids in the file
	Interner *images;                        // by the index of their path
	GArray *ids;                             // of the profile's locations
	GRegex *drop, *keep;                     // each may be NULL
};

void pprof_frames_free(PprofFrames *frames)
{
	interner_free(frames->mappings);
	interner_free(frames->functions);
	interner_free(frames->places);
	interner_free(frames->images);
	g_array_unref(frames->ids);
	g_clear_pointer(&frames->drop, g_regex_unref);
	g_clear_pointer(&frames->keep, g_regex_unref);
	g_free(frames);
}

// NULL for the id 0, which means none, and for an id that the file lacks, which is a defect.
static void *find(PprofFrames *frames, const Interner *table, uint64_t id)
{
	uint32_t found = interner_find(table, &id, sizeof id);
	if (id && found == NO_ID)
		pprof_file_blame(frames->file, "refers to a location, function or mapping that the "
					       "file does not hold");
	return found == NO_ID ? NULL : interner_value(table, found);
}

static image_id add_image(PprofFrames *frames, const char *path, const char *build_id)
{
	if (*path == '[' && image_kind_of(span_of(path)) == IS_KERNEL)
		path = KERNEL_IMAGE;
	return profile_add_image(frames->import->profile, *path ? path : UNKNOWN_IMAGE, NULL,
				 build_id);
}

image_id pprof_frames_main_image(PprofFrames *frames)
{
	return frames->mappings->count
		       ? ((const struct mapping *)interner_value(frames->mappings, 0))->image
		       : add_image(frames, "", "");
}

image_id pprof_frames_image_at(PprofFrames *frames, int64_t path)
{
	uint32_t known = frames->images->count;
	image_id *image = interner_put(frames->images, &path, sizeof path);
	if (frames->images->count > known)
		*image = add_image(frames, pprof_file_text(frames->file, path).at, "");
	return *image;
}

static void read_mapping(PprofFrames *frames, const Pprof__Mapping *message)
{
	PprofFile *file = frames->file;
	const char *path = pprof_file_text(file, message->file).at;
	const char *build_id = pprof_file_text(file, message->build_id).at;
	image_id image = add_image(frames, path, build_id);
	struct mapping *mapping = interner_put(frames->mappings, &message->id, sizeof message->id);
	*mapping = (struct mapping){ image, message->start - message->offset, NULL };
	// pprof gives a profile without mappings one that starts at 0 and has no real limit.
	bool is_unplaced = !message->start && !message->offset &&
			   (!message->limit || message->limit == UINT64_MAX);
	if (!frames->is_ours && !message->has_functions)
		mapping->module = mapped_files_add(
			frames->mapped, (struct mapped_file){ *path ? path : UNKNOWN_IMAGE,
							      build_id, 0, is_unplaced });
	if (interner_find(frames->images, &message->file, sizeof message->file) == NO_ID)
		*(image_id *)interner_put(frames->images, &message->file, sizeof message->file) =
			image;
}

// The patterns must match a whole name. NULL if there is none.
static GRegex *compile_pattern(PprofFrames *frames, int64_t index)
{
	const char *text = index ? pprof_file_text(frames->file, index).at : "";
	if (!*text)
		return NULL;
	g_autofree char *whole = g_strdup_printf("^(%s)$", text);
	GRegex *pattern = g_regex_new(whole, G_REGEX_RAW, 0, NULL);
	if (!pattern)
		pprof_file_blame(frames->file, "has a bad pattern in drop_frames or keep_frames");
	return pattern;
}

static bool matches(PprofFrames *frames, const GRegex *pattern, struct span name)
{
	g_autoptr(GError) error = NULL;
	bool found = pattern &&
		     g_regex_match_full(pattern, name.at, (gssize)name.size, 0, 0, NULL, &error);
	if (error)
		pprof_file_blame(frames->file,
				 "has a name that is too hard for drop_frames to match");
	return found;
}

// pprof matches a name without its parameters, and without the dot that PowerPC puts before it.
static bool is_dropped(PprofFrames *frames, struct span name)
{
	if (!frames->drop || !name.size)
		return false;
	span_take(&name, ".");
	struct span rest = name;
	while (rest.size) {
		if (span_take(&rest, "operator()") || span_take(&rest, "(anonymous namespace)"))
			continue;
		if (*rest.at == '(')
			break;
		rest = span_skip(rest, 1);
	}
	name.size -= rest.size;
	return matches(frames, frames->drop, name) && !matches(frames, frames->keep, name);
}

// Other writers tell functions apart by name: the system name may be "(anonymous)" for many. Only
// a mangled one is as good, and with it --demangle has its say.
static struct symbol foreign_symbol(PprofFrames *frames, struct span name, struct span system_name)
{
	Profile *profile = frames->import->profile;
	struct span key = pprof_is_mangled(system_name) || !name.size ? system_name : name;
	bool shows_raw = frames->import->options->demangling == DEMANGLE_NONE && system_name.size;
	if (!key.size)
		return (struct symbol){ 0 };
	return (struct symbol){ .name = profile_span(profile, key),
				.shown = profile_span(profile, shows_raw || !name.size ? system_name
										       : name) };
}

// In our files, the function of an unnamed row has no system name.
static struct symbol own_symbol(PprofFrames *frames, struct span name, struct span system_name)
{
	Profile *profile = frames->import->profile;
	if (system_name.size)
		return (struct symbol){ .name = profile_span(profile, system_name) };
	return (struct symbol){ .shown = name.size ? profile_span(profile, name) : NULL };
}

static void read_function(PprofFrames *frames, const Pprof__Function *message)
{
	PprofFile *file = frames->file;
	struct span name = pprof_file_text(file, message->name);
	struct span system_name = pprof_file_text(file, message->linkage_name);
	struct span source = pprof_file_text(file, message->file);
	struct function *function =
		interner_put(frames->functions, &message->id, sizeof message->id);
	*function = (struct function){
		.symbol =
			(frames->is_ours ? own_symbol : foreign_symbol)(frames, name, system_name),
		.lacks_line = !frames->is_ours && !message->first_line,
		.is_dropped = is_dropped(frames, name),
	};
	function->symbol.copy = frames->is_ours ? message->copy : 0;
	if (source.size)
		function->symbol.unit = profile_span(frames->import->profile, source);
	if (source.size && frames->import->options->needs.lines && !frames->has_units)
		function->symbol.line =
			(struct source_line){ profile_span(frames->import->profile, source),
					      (uint32_t)message->first_line };
}

static void tell_namesakes_apart(PprofFrames *frames)
{
	g_autoptr(GPtrArray) symbols = g_ptr_array_new();
	for (uint32_t id = 0; id < frames->functions->count; id++) {
		struct function *function = interner_value(frames->functions, id);
		g_ptr_array_add(symbols, &function->symbol);
	}
	pprof_settle_units(symbols);
}

// A function whose first line is not given is placed at the lowest line that its locations have.
static void note_lines(PprofFrames *frames, const Pprof__Location *message)
{
	for (size_t i = 0; i < message->n_lines; i++) {
		struct function *function =
			find(frames, frames->functions, message->lines[i]->function);
		uint32_t number = (uint32_t)message->lines[i]->number;
		if (!function || !function->lacks_line || !number)
			continue;
		uint64_t *lowest = &function->symbol.line.number;
		*lowest = *lowest ? MIN(*lowest, number) : number;
	}
}

// Opens those that hold locations without names. An image that is not found keeps the build-id that
// the file states.
static void open_mapped_files(PprofFrames *frames)
{
	Modules *modules = frames->mapped->modules;
	for (const Pprof__Location *message;
	     (message = pprof_file_next(frames->file, FIELD_LOCATION));) {
		const struct mapping *mapping =
			message->n_lines ? NULL : find(frames, frames->mappings, message->mapping);
		if (mapping && mapping->module)
			mapping->module->used = true;
	}
	modules_open_used(modules);
	for (uint32_t id = 0; id < frames->mappings->count; id++) {
		struct mapping *mapping = interner_value(frames->mappings, id);
		if (mapping->module && mapping->module->binary) {
			mapping->image = module_image(modules, mapping->module);
			import_holds(frames->import, HOLDS_SYMBOL_ADDRESSES);
		} else if (mapping->module && mapping->module->problem) {
			profile_image(frames->import->profile, mapping->image)->problem =
				mapping->module->problem;
		}
	}
}

// The writer has already moved return addresses back into their calls, as the format asks.
static void name_place(PprofFrames *frames, struct module *module, uint64_t offset,
		       struct place *place)
{
	location_id location = module_location(frames->mapped->modules, module, offset);
	// A pattern may drop an inlined function, so those cannot wait until all is read.
	if (frames->drop)
		debug_info_frames(frames->import->profile, &frames->import->options->needs,
				  location, frames->ids);
	else
		g_array_append_val(frames->ids, location);
	place->count = frames->ids->len - place->first;
	for (uint32_t i = 0; frames->drop && i < place->count; i++) {
		location_id id = g_array_index(frames->ids, location_id, place->first + i);
		const char *name = location_symbol(frames->import->profile, id)->name;
		g_autofree char *demangled = name ? demangle(name, DEMANGLE_NORMAL) : NULL;
		if (name && is_dropped(frames, span_of(demangled ?: name)))
			place->dropped = i + 1;
	}
}

// `function` is NULL where the file has only the address.
static void add_frame(PprofFrames *frames, image_id image, uint64_t address,
		      const struct function *function, uint32_t line)
{
	Profile *profile = frames->import->profile;
	struct symbol symbol = function ? function->symbol : (struct symbol){ 0 };
	const char *file = symbol.line.file;
	symbol.image = image;
	if (frames->is_ours) {
		symbol.address = address;
		symbol.placed = address || !symbol.name;
		if (!symbol.placed && !symbol.copy && symbol.unit && frames->has_units)
			symbol.copy = g_str_hash(symbol.unit);
	} else if (!symbol.line.file || !symbol.line.number) {
		symbol.line = (struct source_line){ 0 };
	}
	location_id id;
	// Its lines help to tell which file a function is of.
	if (frames->import->options->needs.addresses || frames->import->options->needs.own_files) {
		struct location location = { address, profile_add_symbol(profile, &symbol), line,
					     line || frames->is_ours ? file : NULL, NULL };
		id = profile_add_location(profile, &location);
	} else {
		id = profile_locate_symbol(profile, &symbol);
	}
	g_array_append_val(frames->ids, id);
}

static void read_location(PprofFrames *frames, const Pprof__Location *message)
{
	const struct mapping *mapping = find(frames, frames->mappings, message->mapping);
	image_id image = mapping ? mapping->image : add_image(frames, "", "");
	uint64_t address = message->address - (mapping ? mapping->bias : 0);
	struct place *place = interner_put(frames->places, &message->id, sizeof message->id);
	*place = (struct place){ frames->ids->len, (uint32_t)MAX(message->n_lines, 1), 0 };
	if (!message->n_lines && mapping && mapping->module && mapping->module->binary)
		name_place(frames, mapping->module, address, place);
	else if (!message->n_lines)
		add_frame(frames, image, address, NULL, 0);
	for (uint32_t i = 0; i < message->n_lines; i++) {
		const Pprof__Line *line = message->lines[i];
		const struct function *function = find(frames, frames->functions, line->function);
		add_frame(frames, image, address, function, (uint32_t)line->number);
		if (function && function->is_dropped)
			place->dropped = i + 1;
	}
}

PprofFrames *pprof_frames_read(struct import *import, PprofFile *file, MappedFiles *mapped,
			       bool is_ours, bool has_units)
{
	PprofFrames *frames = g_new(PprofFrames, 1);
	*frames = (PprofFrames){ .import = import,
				 .file = file,
				 .mapped = mapped,
				 .is_ours = is_ours,
				 .has_units = has_units,
				 .mappings = interner_new(sizeof(struct mapping)),
				 .functions = interner_new(sizeof(struct function)),
				 .places = interner_new(sizeof(struct place)),
				 .images = interner_new(sizeof(image_id)),
				 .ids = array_of(location_id) };
	frames->drop = compile_pattern(frames, file->extras->drop_frames);
	frames->keep = frames->drop ? compile_pattern(frames, file->extras->keep_frames) : NULL;
	for (const Pprof__Mapping *message; (message = pprof_file_next(file, FIELD_MAPPING));)
		read_mapping(frames, message);
	if (mapped->modules->all->len && import->options->needs.symbols)
		open_mapped_files(frames);
	for (const Pprof__Function *message; (message = pprof_file_next(file, FIELD_FUNCTION));)
		read_function(frames, message);
	if (!is_ours)
		tell_namesakes_apart(frames);
	if (import->options->needs.lines && !is_ours) {
		for (const Pprof__Location *message;
		     (message = pprof_file_next(file, FIELD_LOCATION));)
			note_lines(frames, message);
	}
	for (const Pprof__Location *message; (message = pprof_file_next(file, FIELD_LOCATION));)
		read_location(frames, message);
	return frames;
}

// The index of the location at which a sample's stack is cut, or 0. As in pprof, that is the
// outermost one with a dropped function, but those at the root are passed over so that something
// of the stack remains.
static size_t find_cut(PprofFrames *frames, const Pprof__Sample *sample, bool *drops)
{
	bool is_below_root = false;
	for (size_t i = sample->n_locations; frames->drop && i-- > 0;) {
		const struct place *place = find(frames, frames->places, sample->locations[i]);
		if ((*drops = is_below_root && place && place->dropped))
			return i;
		is_below_root |= place && !place->dropped;
	}
	return 0;
}

void pprof_frames_of_sample(PprofFrames *frames, const Pprof__Sample *sample, GArray *stack)
{
	g_array_set_size(stack, 0);
	bool drops = false;
	size_t cut = find_cut(frames, sample, &drops);
	for (size_t i = cut; i < sample->n_locations && stack->len <= MAX_STACK_DEPTH; i++) {
		const struct place *place = find(frames, frames->places, sample->locations[i]);
		if (!place)
			continue;
		// A dropped function that was inlined goes even from a location that stays.
		bool is_cut_here = drops && i == cut;
		uint32_t skipped =
			is_cut_here || place->dropped < place->count ? place->dropped : 0;
		g_array_append_vals(stack,
				    (location_id *)frames->ids->data + place->first + skipped,
				    place->count - skipped);
	}
	// Only in our own files does an empty stack stand for samples that a report did not list.
	if (!stack->len && !frames->is_ours) {
		struct symbol unknown = { .image = add_image(frames, "", "") };
		location_id id = profile_locate_symbol(frames->import->profile, &unknown);
		g_array_append_val(stack, id);
	}
}
