#include "model/profile.h"

#include "base/limits.h"

Profile *profile_new(void)
{
	Profile *profile = g_new0(Profile, 1);
	profile->strings = interner_new(0);
	profile->images = interner_for(struct image, problem);
	profile->symbols = interner_for(struct symbol, shown);
	profile->locations = interner_new(0);
	profile->contexts = interner_new(0);
	profile->records = records_new();
	profile->events = array_of(struct event);
	return profile;
}

void profile_free(Profile *profile)
{
	interner_free(profile->strings);
	interner_free(profile->images);
	interner_free(profile->symbols);
	interner_free(profile->locations);
	interner_free(profile->contexts);
	interner_free(profile->records);
	g_array_unref(profile->events);
	g_free(profile);
}

const char *profile_span(Profile *profile, struct span text)
{
	if (text.size > MAX_NAME_BYTES) {
		profile->name_too_long = true;
		text.size = 0;
	}
	g_autofree char *escaped = span_escape_unprintable(text);
	if (escaped || !text.size)
		text = span_of(escaped ?: "");
	uint32_t id = interner_add(profile->strings, text.at, text.size);
	return interner_key(profile->strings, id);
}

const char *profile_text(Profile *profile, const char *text)
{
	return text ? profile_span(profile, span_of(text)) : NULL;
}

event_id profile_add_event(Profile *profile, const struct event *event)
{
	GArray *events = profile->events;
	// Past the limit profile_finish() refuses, so the search need not go on being quadratic.
	for (event_id id = 0; id < events->len && events->len <= SIDES * MAX_CLASSES; id++) {
		struct event *known = profile_event(profile, id);
		if (known->name == event->name && known->unit_mask == event->unit_mask &&
		    known->ordinal == event->ordinal && known->side == event->side)
			return id;
	}
	g_array_append_vals(events, event, 1);
	return profile_event(profile, events->len - 1)->counts_as = events->len - 1;
}

void profile_note_period(Profile *profile, event_id id, uint64_t period, bool varies)
{
	struct event *event = profile_event(profile, id);
	event->period_varies |= varies || (event->period_noted && event->period != period);
	event->mean_stated = varies && period && !event->period_noted;
	event->period = period;
	event->period_noted = true;
}

image_id profile_add_image(Profile *profile, const char *path, const char *found,
			   const char *build_id)
{
	struct image image;
	memset(&image, 0, sizeof image); // with 32-bit pointers the key ends in padding
	image.path = profile_text(profile, path);
	image.found = profile_text(profile, found ?: path);
	image.build_id = profile_text(profile, build_id ?: "");
	return interner_add_struct(profile->images, &image, offsetof(struct image, problem));
}

symbol_id profile_add_symbol(Profile *profile, const struct symbol *symbol)
{
	struct symbol key;
	memset(&key, 0, sizeof key);
	key.address = symbol->address;
	key.image = symbol->image;
	key.copy = symbol->copy;
	key.name = symbol->name;
	symbol_id next = profile->symbols->count;
	symbol_id id = interner_add(profile->symbols, &key, offsetof(struct symbol, shown));
	if (id == next) {
		struct symbol *added = profile_symbol(profile, id);
		added->shown = symbol->shown ?: symbol->name;
		if (!added->shown)
			added->shown = profile_image(profile, symbol->image)->path;
		added->line = symbol->line;
		added->code = symbol->code;
		added->rank = symbol->rank;
		added->placed = symbol->placed;
	}
	return id;
}

location_id profile_add_location(Profile *profile, const struct location *location)
{
	return interner_add(profile->locations, location,
			    offsetof(struct location, file) + sizeof location->file);
}

location_id profile_locate_symbol(Profile *profile, const struct symbol *symbol)
{
	struct location location = { symbol->address, profile_add_symbol(profile, symbol),
				     (uint32_t)symbol->line.number, symbol->line.file };
	struct symbol *known = profile_symbol(profile, location.symbol);
	if (!known->location) {
		interner_append(profile->locations, &location, sizeof location);
		known->location = profile->locations->count;
	}
	return known->location - 1;
}

context_id profile_add_context(Profile *profile, const struct context *context)
{
	return interner_add(profile->contexts, context, sizeof *context);
}

Interner *records_new(void)
{
	return interner_new(sizeof(struct amount));
}

static void store_record(Interner *records, const struct record *record,
			 void *(*put)(Interner *, const void *, size_t))
{
	uint32_t small[256], count = RECORD_HEAD_WORDS + record->depth;
	g_autofree uint32_t *large = count > G_N_ELEMENTS(small) ? g_new(uint32_t, count) : NULL;
	uint32_t *words = large ?: small;
	memcpy(words, &record->head, sizeof record->head);
	if (record->depth)
		memcpy(words + RECORD_HEAD_WORDS, record->frames, record->depth * sizeof *words);
	amount_add(put(records, words, count * sizeof *words), record->amount);
}

void profile_add_record(Profile *profile, const struct record *record)
{
	store_record(profile->records, record,
		     profile_merges_records(profile) ? interner_put : interner_append);
}
