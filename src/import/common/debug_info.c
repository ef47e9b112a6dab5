#include "debug_info.h"

#include "base/limits.h"
#include "base/pages.h"
#include "model/my_code.h"

struct job {
	Profile *profile;
	const struct needs *needs;
	GArray *calls; // room for the inlined calls at one address
	// The last file name that a binary gave, and the profile's copy of it.
	const char *last_file, *last_copy;
};

static uint64_t address_in_binary(const struct location *location)
{
	return location->address + location->origin->shift;
}

static void clear_wanted(void *data)
{
	g_array_unref(((struct wanted_addresses *)data)->addresses);
}

// Reads the units of all symbols on several threads. They hold nearly all other addresses too.
static void read_ahead(const Profile *profile, const struct import_options *options)
{
	g_autoptr(GArray) wanted = array_of(struct wanted_addresses);
	g_array_set_clear_func(wanted, clear_wanted);
	g_autoptr(GHashTable) by_binary = g_hash_table_new(NULL, NULL);
	for (symbol_id id = 0; id < profile->symbols->count; id++) {
		const struct symbol *symbol = profile_symbol(profile, id);
		const struct code_origin *origin =
			symbol->location == NO_ID
				? NULL
				: profile_location(profile, symbol->location)->origin;
		if (!origin)
			continue;
		Binary *binary = origin->binary;
		GArray *addresses = g_hash_table_lookup(by_binary, binary);
		if (!addresses) {
			addresses = array_of(uint64_t);
			g_hash_table_insert(by_binary, binary, addresses);
			g_array_append_vals(wanted, &(struct wanted_addresses){ binary, addresses },
					    1);
		}
		g_array_append_vals(addresses, &symbol->address, 1);
	}
	bool inlines =
		options->needs.inlines || options->needs.inlining_sites || options->needs.own_files;
	binaries_read_ahead(wanted,
			    &(struct read_ahead){ inlines, options->jobs, options->progress });
}

static struct source_line keep_line(struct job *job, struct code_line line)
{
	if (line.file != job->last_file) {
		job->last_file = line.file;
		job->last_copy = profile_text(job->profile, line.file);
	}
	return (struct source_line){ job->last_copy, line.number };
}

static void set_line(struct job *job, struct location *location, struct code_line line)
{
	location->file = keep_line(job, line).file;
	location->line = line.number;
}

// Between builds, where lines move, the declaring file is what tells namesakes apart.
static void note_declaration(Profile *profile, struct symbol *symbol,
			     const struct inlined_call *function)
{
	symbol->declared = function->declaration != DECLARATION_UNKNOWN;
	if (!symbol->declared || function->declaration == DECLARATION_GLOBAL)
		return;
	symbol->copy = function->declaration;
	symbol->unit = profile_text(profile, base_name(function->declared.file));
}

// Beside the locations of addresses, the one for a whole symbol says that the line is not known.
static void leave_line_open(const struct job *job, location_id whole)
{
	if (job->needs->own_files && job->needs->addresses)
		((struct location *)catalog_at(job->profile->locations, whole))->line = 0;
}

// `location` is the one that stands for the whole symbol.
static void describe_symbol(struct job *job, struct symbol *symbol, struct location *location)
{
	Binary *binary = location->origin->binary;
	struct inlined_call function = { 0 };
	if (job->needs->inlines || job->needs->own_files)
		function = binary_outermost_at(binary, symbol->address);
	if (job->needs->lines) {
		struct code_line line = binary_line_at(binary, symbol->address);
		bool is_elsewhere = job->needs->own_files && function.declared.file &&
				    g_strcmp0(line.file, function.declared.file) != 0;
		set_line(job, location, is_elsewhere ? function.declared : line);
		symbol->line = (struct source_line){ location->file, location->line };
	}
	if (job->needs->inlines)
		note_declaration(job->profile, symbol, &function);
}

// Go does not say where an inlined function is declared, so it goes by the lowest line seen in it.
static void place_undeclared(struct job *job, location_id location, struct code_line line)
{
	const Profile *profile = job->profile;
	struct source_line *known =
		&profile_symbol(profile, profile_location(profile, location)->symbol)->line;
	if (line.file && line.number &&
	    (!known->file ||
	     (COMPARE(line.number, known->number) ?: strcmp(line.file, known->file)) < 0))
		*known = keep_line(job, line);
}

// Returns the location of a function that is inlined at `outer`, and is at `line` there.
static location_id add_inlined(struct job *job, const struct location *outer,
			       const struct inlined_call *call, struct code_line line)
{
	Profile *profile = job->profile;
	struct symbol symbol = { .image = profile_symbol(profile, outer->symbol)->image,
				 .name = profile_text(profile, call->name) };
	if (job->needs->lines)
		symbol.line = keep_line(job, call->declared);
	note_declaration(profile, &symbol, call);
	if (!job->needs->addresses)
		return profile_locate_symbol(profile, &symbol);
	if (job->needs->own_files)
		leave_line_open(job, profile_locate_symbol(profile, &symbol));
	struct location location = { .address = address_in_binary(outer),
				     .symbol = profile_add_symbol(profile, &symbol) };
	set_line(job, &location, line);
	return profile_add_location(profile, &location);
}

// Gives a location its line, and appends those of the functions inlined there to `inlined`.
// Returns the location that now stands for the function around them.
static location_id describe(struct job *job, location_id id, GArray *inlined)
{
	struct location *location = catalog_at(job->profile->locations, id);
	struct symbol *symbol = profile_symbol(job->profile, location->symbol);
	if (!location->origin)
		return id;
	if (symbol->location == id) {
		describe_symbol(job, symbol, location);
		leave_line_open(job, id);
		return id;
	}
	Binary *binary = location->origin->binary;
	struct code_line line = { 0 };
	if (job->needs->lines)
		line = binary_line_at(binary, address_in_binary(location));
	if (job->needs->inlines) {
		binary_inlined_at(binary, address_in_binary(location),
				  g_array_set_size(job->calls, 0));
		// Each function is at the line from which it called the one inside it.
		for_each_in(const struct inlined_call, call, job->calls) {
			location_id added = add_inlined(job, location, call, line);
			g_array_append_val(inlined, added);
			if (!call->declared.file)
				place_undeclared(job, added, line);
			if (job->needs->lines)
				line = call->site;
		}
		location->origin = NULL; // Asking again would add the same frames twice.
	}
	if (!job->needs->addresses)
		return symbol->location;
	set_line(job, location, line);
	return id;
}

void debug_info_frames(Profile *profile, const struct needs *needs, location_id id, GArray *out)
{
	g_autoptr(GArray) calls = array_of(struct inlined_call);
	location_id outermost =
		describe(&(struct job){ profile, needs, calls, NULL, NULL }, id, out);
	g_array_append_val(out, outermost);
}

// What each location of the profile has become.
struct expansion {
	location_id *outermost; // by location
	// The functions inlined at location N lie from starts[N] to starts[N + 1], innermost first.
	uint32_t *starts;
	GArray *inlined;
};

// Writes all that a location has become to `out`, and returns their number. It stops at `room`.
static uint32_t expand(const struct expansion *expansion, location_id id, location_id *out,
		       uint32_t room)
{
	uint32_t count = 0;
	for (uint32_t i = expansion->starts[id]; i < expansion->starts[id + 1] && count < room; i++)
		out[count++] = g_array_index(expansion->inlined, location_id, i);
	if (count < room)
		out[count++] = expansion->outermost[id];
	return count;
}

// A call from inlined code is an arc to the callee, and one for each inlined step on the way there.
static void expand_arc(Profile *profile, const struct expansion *expansion, uint32_t id,
		       location_id *frames)
{
	struct record arc = records_get(profile->records, id);
	frames[0] = expansion->outermost[arc.frames[0]];
	uint32_t callers = expand(expansion, arc.frames[1], frames + 1, MAX_STACK_DEPTH);
	profile_replace_frames(profile, id, frames, 2);
	for (uint32_t i = 1; i < callers; i++) {
		arc.frames = frames + i;
		records_append(profile->records, &arc);
	}
}

static bool expand_records(struct job *job, const struct expansion *expansion, GError **error)
{
	enum { ROOM = MAX_STACK_DEPTH + 1 };
	Profile *profile = job->profile;
	g_autofree location_id *frames = g_new(location_id, ROOM);
	for (uint32_t id = 0, count = profile->records->count; id < count; id++) {
		struct record record = records_get(profile->records, id);
		if (record.head.kind == RECORD_ARC) {
			expand_arc(profile, expansion, id, frames);
			continue;
		}
		// Leaves without their callers, and the ends of branches, go by the innermost
		// function.
		bool is_whole_stack = has_samples_stack(&record) && job->needs->calls;
		uint32_t depth = 0;
		for (uint32_t i = 0; i < record.depth; i++)
			depth += expand(expansion, record.frames[i], frames + depth,
					is_whole_stack ? ROOM - depth : 1);
		if (depth > MAX_STACK_DEPTH)
			return fail(error, "a stack is deeper than the limit of %d frames",
				    MAX_STACK_DEPTH);
		profile_replace_frames(profile, id, frames, depth);
	}
	return true;
}

static void show_progress(Progress *progress, location_id done, uint32_t count)
{
	enum { LOCATIONS_PER_STEP = 256 };
	if (done % LOCATIONS_PER_STEP == 0)
		progress_set(progress, "finding lines", done, count);
}

static bool add_inlined_frames(struct job *job, Progress *progress, GError **error)
{
	uint32_t count = job->profile->locations->count;
	g_autofree location_id *outermost = g_new(location_id, count);
	g_autofree uint32_t *starts = g_new0(uint32_t, count + 1);
	g_autoptr(GArray) inlined = array_of(location_id);
	for (location_id id = 0; id < count; id++) {
		show_progress(progress, id, count);
		outermost[id] = describe(job, id, inlined);
		starts[id + 1] = inlined->len;
	}
	return expand_records(job, &(struct expansion){ outermost, starts, inlined }, error);
}

// Appends the profile's sites for the next location, which has its line.
static void add_inlining_sites(struct job *job, const struct location *location)
{
	Profile *profile = job->profile;
	g_array_set_size(job->calls, 0);
	if (location->origin && location->file)
		binary_inlined_at(location->origin->binary, address_in_binary(location),
				  job->calls);
	for_each_in(const struct inlined_call, call, job->calls) {
		if (!call->site.file)
			continue;
		struct location site = { .symbol = location->symbol };
		set_line(job, &site, call->site);
		location_id id = profile_add_location(profile, &site);
		g_array_append_val(profile->sites, id);
	}
	g_array_append_val(profile->site_starts, profile->sites->len);
}

// Spares reading the debug data of libraries, and warning that they have none.
static void forget_other_binaries(Profile *profile)
{
	g_autoptr(MyCode) mine = my_code_new(profile, NULL);
	for (location_id id = 0; id < profile->locations->count; id++) {
		if (!my_code_has_image(mine, location_symbol(profile, id)->image))
			((struct location *)catalog_at(profile->locations, id))->origin = NULL;
	}
}

bool debug_info_add(Profile *profile, const struct import_options *options, GError **error)
{
	if (!options->needs.lines && !options->needs.inlines)
		return true;
	pages_give_back_freed(); // what the importers have freed
	if (options->needs.only_my_images)
		forget_other_binaries(profile);
	read_ahead(profile, options);
	g_autoptr(GArray) calls = array_of(struct inlined_call);
	struct job job = { profile, &options->needs, calls, NULL, NULL };
	g_array_set_size(profile->sites, 0);
	g_array_set_size(g_array_set_size(profile->site_starts, 0), 1);
	if (options->needs.inlines)
		return add_inlined_frames(&job, options->progress, error);
	for (location_id id = 0, count = profile->locations->count; id < count; id++) {
		show_progress(options->progress, id, count);
		describe(&job, id, NULL);
		if (options->needs.inlining_sites)
			add_inlining_sites(&job, profile_location(profile, id));
	}
	return true;
}
