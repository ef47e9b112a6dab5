#include "programs.h"

#include "lines.h"

#include "base/notices.h"
#include "model/names.h"

// The ids are those of `names`. Without a program, the samples showed none.
struct sighting {
	int32_t pid, tid;
	uint32_t command, program;
};

struct counts {
	uint64_t samples, in_user_code, without_image;
};

// Whose samples may tell a thread's program, from the surest to the least sure.
enum scope { SAME_THREAD, SAME_PROCESS, SAME_COMMAND, SCOPES };

struct scope_key {
	enum scope scope;
	int32_t pid, tid;
	uint32_t command;
};

struct choice {
	uint32_t program;
	uint64_t samples;
	bool has_its_name, has_rival;
};

struct Programs {
	Interner *names;     // of commands and programs
	Interner *sightings; // struct sighting -> struct counts
	Interner *choices;   // struct scope_key -> struct choice
	Spec *named;         // takes the images that any tag for applications gives
};

Programs *programs_new(void)
{
	Programs *programs = g_new(Programs, 1);
	*programs = (Programs){ interner_new(0), interner_new(sizeof(struct counts)),
				interner_new(sizeof(struct choice)), spec_new() };
	return programs;
}

void programs_free(Programs *programs)
{
	interner_free(programs->names);
	interner_free(programs->sightings);
	interner_free(programs->choices);
	spec_free(programs->named);
	g_free(programs);
}

static uint32_t add_name(Programs *programs, struct span name)
{
	return interner_add(programs->names, name.at, strnlen(name.at, name.size));
}

static const char *name_of(const Programs *programs, uint32_t id)
{
	return interner_key(programs->names, id);
}

void programs_see_frame(struct sighted *sample, struct span image)
{
	enum image_kind kind = image_kind_of(image);
	// The kernel itself is KERNEL_IMAGE by now, so any other image of its kind is a program.
	if (span_is(image, KERNEL_IMAGE) || kind == IS_MODULE)
		return;
	sample->has_user_code = true;
	if ((kind == IS_PROGRAM || kind == IS_KERNEL) && !span_starts(image, "/memfd:"))
		sample->program = image;
}

static void add_counts_of(Programs *programs, struct sighting key, struct counts part)
{
	struct counts *sum = interner_put(programs->sightings, &key, sizeof key);
	sum->samples += part.samples;
	sum->in_user_code += part.in_user_code;
	sum->without_image += part.without_image;
}

void programs_add_sample(Programs *programs, struct script_thread thread, struct sighted sample)
{
	struct sighting key = { thread.pid, thread.tid, add_name(programs, thread.command), NO_ID };
	if (sample.program.size)
		key.program = add_name(programs, sample.program);
	add_counts_of(programs, key,
		      (struct counts){ 1, sample.has_user_code, sample.lacks_image });
}

void programs_add_all(Programs *programs, const Programs *other)
{
	for (uint32_t id = 0; id < other->sightings->count; id++) {
		struct sighting key = *(const struct sighting *)interner_key(other->sightings, id);
		key.command = add_name(programs, span_of(name_of(other, key.command)));
		if (key.program != NO_ID)
			key.program = add_name(programs, span_of(name_of(other, key.program)));
		add_counts_of(programs, key,
			      *(const struct counts *)interner_value(other->sightings, id));
	}
}

static struct scope_key scope_of(enum scope scope, const struct sighting *thread)
{
	return (struct scope_key){ scope, scope == SAME_COMMAND ? ANY : thread->pid,
				   scope == SAME_THREAD ? thread->tid : ANY,
				   scope == SAME_PROCESS ? NO_ID : thread->command };
}

// A thread can show several programs: a plug-in may have any name, and during an exec the stack is
// still that of the program before. The one that gave the thread its name wins, or else the one
// with the most samples.
static void propose(Programs *programs, enum scope scope, const struct sighting *seen,
		    uint64_t samples)
{
	const char *path = name_of(programs, seen->program);
	struct choice next = { seen->program, samples,
			       .has_its_name = !strncmp(name_of(programs, seen->command),
							base_name(path), LONGEST_COMMAND) };
	struct scope_key key = scope_of(scope, seen);
	struct choice *best = interner_put(programs->choices, &key, sizeof key);
	bool has_rival = best->has_rival || (best->samples && best->program != next.program);
	int order = COMPARE(next.has_its_name, best->has_its_name)
			    ?: COMPARE(next.samples, best->samples)
			    ?: strcmp(name_of(programs, best->program), path);
	if (order > 0)
		*best = next;
	best->has_rival = has_rival;
}

// NO_ID if the text does not tell.
static uint32_t program_of(const Programs *programs, const struct sighting *thread)
{
	for (enum scope scope = 0; scope < SCOPES; scope++) {
		// A first thread with another name may have run another program before an exec.
		if (scope == SAME_PROCESS && (thread->pid == ANY || thread->pid == thread->tid))
			continue;
		struct scope_key key = scope_of(scope, thread);
		uint32_t id = interner_find(programs->choices, &key, sizeof key);
		const struct choice *choice =
			id == NO_ID ? NULL : interner_value(programs->choices, id);
		if (choice && (scope == SAME_THREAD || !choice->has_rival))
			return choice->program;
	}
	return NO_ID;
}

static bool is_named(const Programs *programs, uint32_t name)
{
	struct image image = { .path = name_of(programs, name), .file = name_of(programs, name) };
	return spec_has(programs->named, TAG_BARE_IMAGE) &&
	       spec_takes_image(programs->named, &image, &image);
}

static void tell_doubts(const Programs *programs, struct import *import, const char *name)
{
	uint64_t all = 0, unplaced = 0, without_image = 0;
	const char *example = NULL;
	for (uint32_t id = 0; id < programs->sightings->count; id++) {
		const struct sighting *seen = interner_key(programs->sightings, id);
		const struct counts *counts = interner_value(programs->sightings, id);
		all += counts->samples;
		without_image += counts->without_image;
		// Threads of the kernel have no program, and go by their names in perf.data too.
		if (!counts->in_user_code || program_of(programs, seen) != NO_ID ||
		    is_named(programs, seen->command))
			continue;
		unplaced += counts->samples;
		const char *command = name_of(programs, seen->command);
		example = example && strcmp(example, command) < 0 ? example : command;
	}
	g_autofree char *such_as = g_strdup_printf(", such as \"%s\"", example ?: "");
	if (unplaced && spec_has(programs->named, TAG_BARE_IMAGE))
		import_tell(import,
			    &(struct concern){ name, (double)unplaced, (double)all, such_as },
			    WARNING
			    "{input}: {share} of the samples are of threads whose program "
			    "the text does not show{where}, so they are selected by thread name; "
			    "give the perf.data, or print it with `perf script -F +pid,+dso`");
	const Spec *spec = import->spec;
	if (without_image && (spec->exclude_dependent || spec_has(spec, TAG_LIB_IMAGE) ||
			      spec_has(spec, TAG_IMAGE_EXCLUDE) || spec_has(spec, TAG_BARE_IMAGE)))
		import_tell(import,
			    &(struct concern){ name, (double)without_image, (double)all, NULL },
			    WARNING "{input}: {share} of the samples have no image to be selected "
				    "by; print the text with `perf script --no-inline -F +dso`");
}

void programs_settle(Programs *programs, struct import *import, const char *name)
{
	static const enum tag tags[] = { TAG_IMAGE, TAG_IMAGE_EXCLUDE, TAG_BARE_IMAGE };
	for (size_t t = 0; t < G_N_ELEMENTS(tags); t++) {
		const GPtrArray *values = import->spec->values[tags[t]];
		for (unsigned i = 0; i < values->len; i++)
			spec_add_value(programs->named, TAG_BARE_IMAGE, values->pdata[i]);
	}
	for (uint32_t id = 0; id < programs->sightings->count; id++) {
		const struct sighting *seen = interner_key(programs->sightings, id);
		const struct counts *counts = interner_value(programs->sightings, id);
		for (enum scope scope = 0; scope < SCOPES && seen->program != NO_ID; scope++)
			propose(programs, scope, seen, counts->samples);
	}
	tell_doubts(programs, import, name);
}

const char *programs_find(Programs *programs, struct script_thread thread)
{
	struct sighting key = { thread.pid, thread.tid, add_name(programs, thread.command), NO_ID };
	uint32_t program = program_of(programs, &key);
	// A report without tags shows thread names as applications, so tags may give those too.
	if (program == NO_ID || (is_named(programs, key.command) && !is_named(programs, program)))
		return NULL;
	return name_of(programs, program);
}
