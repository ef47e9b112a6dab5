// Makes profiles without an importer, for the analyses and formatters.
#pragma once

#include "model/profile.h"

// Each letter of `frames` is a function, leaf first.
static inline void add_letters(Profile *profile, enum record_kind kind, const char *frames,
			       int count)
{
	if (!profile->runs->len)
		profile_begin_run(profile, SIDE_MAIN, "letters");
	struct event event = { .name = profile_text(profile, "E"),
			       .side = profile_last_run(profile)->side };
	event_id id = profile_add_event(profile, &event);
	image_id image = profile_add_image(profile, "/app", NULL, NULL);
	profile_note_period(profile, id, 1, false);
	location_id locations[16];
	uint32_t depth = 0;
	for (; frames[depth]; depth++) {
		const char *name = profile_span(profile, (struct span){ frames + depth, 1 });
		locations[depth] = profile_locate_symbol(
			profile, &(struct symbol){ .image = image, .name = name, .shown = name });
	}
	context_id context = profile_add_context(
		profile, &(struct context){ .event = id, .application = image }, 0);
	profile_add_record(
		profile,
		&(struct record){ { context, kind, 0 }, depth, locations, { count, count } });
	profile->holds[event.side] |= HOLDS_SYMBOLS | (kind == RECORD_ARC ? HOLDS_ARCS
						       : depth > 1        ? HOLDS_STACKS
									  : 0);
}
