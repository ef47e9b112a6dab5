#include "naming.h"

struct script_frame frame_of_key(struct span key)
{
	struct script_frame frame = { .address = *(const uint64_t *)key.at,
				      .image = span_of(key.at + sizeof frame.address) };
	frame.symbol = span_between(span_end(frame.image) + 1, span_end(key));
	return frame;
}

static image_id image_of(Profile *profile, struct span name)
{
	g_autofree char *path = span_dup(name.size ? name : span_of(UNKNOWN_IMAGE));
	return profile_add_image(profile, path, NULL, NULL);
}

static location_id resolve_frame(void *importer, struct span key)
{
	const struct import *import = ((const struct script_names *)importer)->import;
	Profile *profile = import->profile;
	struct script_frame frame = frame_of_key(key);
	// Old perfs print an empty name for an address that has none; that too is shown by its
	// image.
	struct symbol symbol = { .image = image_of(profile, frame.image) };
	if (!span_is(frame.symbol, UNKNOWN_SYMBOL))
		symbol.name = profile_span(profile, frame.symbol);
	if (!frame.symbol.size)
		symbol.shown = profile_image(profile, symbol.image)->path;
	if (!frame.address)
		return profile_locate_symbol(profile, &symbol);
	struct location location = { frame.address,
				     .symbol = profile_add_symbol(profile, &symbol) };
	return profile_add_location(profile, &location);
}

static struct span event_in(struct span key)
{
	return span_between((const char *)memrchr(key.at, '\0', key.size) + 1, span_end(key));
}

unsigned note_events(ScriptEvents *events, const Interner *contexts)
{
	unsigned kinds = 0;
	for (uint32_t id = 0; id < contexts->count; id++) {
		struct span event = event_in(interner_span(contexts, id));
		script_events_note(events, event);
		kinds |= 1U << mark_kind_of_event(event);
	}
	return kinds;
}

static context_id resolve_context(void *importer, struct span key, uint64_t period)
{
	const struct script_names *names = importer;
	struct import *import = names->import;
	const struct context_key *ids = (const struct context_key *)key.at;
	const char *command = key.at + sizeof *ids;
	event_id event = script_events_find(names->events, event_in(key), period);
	if (event == NO_ID)
		return NO_ID;
	Programs *programs = names->programs;
	struct script_thread thread = { ids->pid, ids->tid, span_of(command) };
	const char *program = programs ? programs_find(programs, thread) : NULL;
	struct context context = { .event = event,
				   .application =
					   image_of(import->profile, span_of(program ?: command)) };
	return import_thread_context(import, context,
				     (struct thread){ *command ? command : NULL, ids->pid, ids->tid,
						      ids->cpu, ids->state, ids->slice });
}

static void set_labels(void *key, enum state state, struct stretch slice)
{
	((struct context_key *)key)->state = state;
	((struct context_key *)key)->slice = slice;
}

void script_commit(struct script_names names, Tallies *tallies, Waits *waits)
{
	static const char nowhere[] =
		"\0\0\0\0\0\0\0\0\0" UNKNOWN_SYMBOL; // no address and no image
	const struct resolvers resolvers = { resolve_frame, resolve_context, &names };
	if (waits)
		waits_commit(waits, &resolvers,
			     &(struct waits_keys){ { nowhere, sizeof nowhere - 1 }, set_labels });
	tallies_commit(tallies, names.import, &resolvers);
}
