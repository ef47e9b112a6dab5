#include "naming.h"

#include "../format/registers.h"
#include "../modules/jit_methods.h"
#include "../modules/open_images.h"
#include "code_pages.h"
#include "events.h"

struct naming {
	struct import *import;
	const History *history;
	event_id *events; // by attr
};

static uint32_t executable_of(const struct naming *naming, const struct context_key *key)
{
	if (key->program == NO_ID)
		return key->executable;
	const struct program *program =
		&g_array_index(naming->history->programs, struct program, key->program);
	return program->executable == NO_ID ? program->fallback : program->executable;
}

static image_id application_of(const struct naming *naming, const struct context_key *key)
{
	const PerfImages *images = naming->history->images;
	uint32_t executable = executable_of(naming, key);
	if (executable != NO_ID)
		return module_image(images->modules, perf_module(images, executable));
	g_autofree char *by_pid =
		key->nameless_pid ? g_strdup_printf(":%d", key->nameless_pid) : g_strdup("swapper");
	const char *command = key->program == NO_ID ? by_pid
						    : g_array_index(naming->history->programs,
								    struct program, key->program)
							      .command;
	return profile_add_image(naming->import->profile,
				 command && *command ? command : UNKNOWN_IMAGE, NULL, NULL);
}

static context_id resolve_context(void *importer, struct span bytes, uint64_t period)
{
	const struct naming *naming = importer;
	const struct context_key *key = (const struct context_key *)bytes.at;
	if (naming->events[key->attr] == NO_ID)
		return NO_ID;
	struct context context = { .event = naming->events[key->attr],
				   .application = application_of(naming, key) };
	context_id id = import_thread_context(naming->import, context,
					      (struct thread){ key->command, key->pid, key->tid,
							       key->cpu, key->state, key->slice });
	if (id != NO_ID)
		profile_note_period(naming->import->profile, context.event, period, !period);
	return id;
}

static location_id resolve_frame(void *importer, struct span key)
{
	const PerfImages *images = ((const struct naming *)importer)->history->images;
	const struct site *site = (const struct site *)key.at;
	struct module *module = perf_module(images, site->module);
	return site->is_symbol && module->binary
		       ? module_symbol_location(images->modules, module, (uint32_t)site->offset)
		       : module_location(images->modules, module, site->offset);
}

static void warn_of_foreign_stacks(const struct naming *naming)
{
	const Recording *recording = naming->history->recording;
	for (uint32_t i = 0; naming->import->options->needs.calls && i < recording->attrs->len;
	     i++) {
		const struct attr *attr = recording_attr(recording, i);
		if (naming->events[i] != NO_ID && attr_copies_stacks(attr) &&
		    !can_unwind(recording, attr))
			import_warn(
				naming->import,
				"%s: stack copies are unwound for x86 and AArch64 only, so "
				"user frames have no callers; record with --call-graph fp",
				profile_event(naming->import->profile, naming->events[i])->name);
	}
}

static void set_labels(void *key, enum state state, struct stretch slice)
{
	((struct context_key *)key)->state = state;
	((struct context_key *)key)->slice = slice;
}

void name_and_commit(const History *history, Tallies *tallies, Waits *waits)
{
	PerfImages *images = history->images;
	struct naming naming = { images->import, history, NULL };
	for (unsigned i = 0; i < tallies->count; i++) {
		const struct tally *tally = &tallies->each[i];
		for (uint32_t id = 0; id < tally->frames->count; id++) {
			const struct site *site = interner_key(tally->frames, id);
			struct module *module = perf_module(images, site->module);
			module->used = true;
			if (site->is_symbol)
				module_announce_symbol(images->modules, module,
						       (uint32_t)site->offset);
		}
		for (uint32_t id = 0; id < tally->contexts->count; id++) {
			uint32_t executable =
				executable_of(&naming, interner_key(tally->contexts, id));
			if (executable != NO_ID)
				perf_module(images, executable)->used = true;
		}
	}
	modules_open_used(images->modules);
	perf_images_drop_superseded(images);
	if (images->import->options->needs.symbols)
		methods_unite(images);
	modules_add_announced(images->modules);
	g_autofree event_id *events = events_declare(images->import, history->recording);
	naming.events = events;
	warn_of_foreign_stacks(&naming);
	struct resolvers resolvers = { resolve_frame, resolve_context, &naming };
	const struct site nowhere = { 0, UNKNOWN_MODULE, false };
	if (waits)
		waits_commit(waits, &resolvers,
			     &(struct waits_keys){ { (const char *)&nowhere, sizeof nowhere },
						   set_labels });
	tallies_commit(tallies, images->import, &resolvers);
}
