#include "importer.h"

#include "base/limits.h"
#include "base/notices.h"

char *import_shown_path(const struct import *import, const char *path)
{
	if (import->unpacked && g_str_has_prefix(path, import->unpacked))
		return g_strconcat(import->packed_name, path + strlen(import->unpacked), NULL);
	return g_strdup(path);
}

void import_show_progress(const struct import *import, const Stream *stream, const char *task)
{
	uint64_t done, total;
	stream_position(stream, &done, &total);
	progress_set(import->options->progress, task, done, total);
}

void import_lose(const struct import *import, double share)
{
	struct run *run = profile_last_run(import->profile);
	run->lost = MIN(run->lost + share, DAMAGED);
}

void import_guess_resolution(struct event *event, double mean_of_stacks)
{
	event->resolution = MAX(event->resolution, mean_of_stacks);
	event->resolution_guessed = true;
}

void import_holds(struct import *import, unsigned holding)
{
	if (holding & HOLDS_SAMPLE_ADDRESSES)
		holding |= HOLDS_SAMPLE_LINES;
	import->profile->holds[import->side] |= holding;
	profile_last_run(import->profile)->holds |= holding;
}

void import_machine(struct import *import, const char *name, const char *directory, const char *mhz)
{
	Profile *profile = import->profile;
	if (!profile->machines[import->side].name)
		profile->machines[import->side] =
			(struct machine){ profile_text(profile, name),
					  profile_text(profile, directory),
					  profile_text(profile, mhz) };
}

static const struct generic_event {
	const char *name, *description, *unit;
} generic_events[] = {
	{ "cpu-clock", "CPU time in nanoseconds", UNIT_NANOSECONDS },
	{ "task-clock", "CPU time in nanoseconds", UNIT_NANOSECONDS },
	{ OFF_CPU_EVENT, OFF_CPU_DESCRIPTION, UNIT_NANOSECONDS },
	{ WALL_EVENT, "Time of all threads in nanoseconds, running or not", UNIT_NANOSECONDS },
	{ "cycles", "CPU cycles", NULL },
	{ "instructions", "Retired instructions", NULL },
	{ "page-faults", "Page faults", NULL },
	{ UNKNOWN_EVENT, "the input names no event", NULL },
};

static const struct generic_event *generic_event(const char *name)
{
	static const struct generic_event other = { "", "no description", NULL };
	struct span stem = { name, strcspn(name, ":/") };
	for (size_t i = 0; i < G_N_ELEMENTS(generic_events); i++) {
		if (span_is(stem, generic_events[i].name))
			return &generic_events[i];
	}
	return &other;
}

bool import_refuse_waits(const struct import *import, const char *name, bool is_text,
			 GError **error)
{
	bool wall = import->options->wall;
	return fail(error,
		    "%s does not tell how long threads %s needs; record with `opreport-like record "
		    "--wall COMMAND` or `perf record %s-e sched:sched_switch --switch-events -g`%s",
		    name,
		    wall ? "ran and waited, which --wall" : "were switched out, which --off-cpu",
		    wall ? "-e cpu-clock " : "",
		    is_text ? ", and print it with `perf script --show-switch-events "
			      "--show-task-events --ns`"
			    : "");
}

// Under --off-cpu the event has one name however it was recorded, so that any two compare.
static const char *event_name(const struct import *import, const char *recorded)
{
	return import->options->off_cpu && g_str_has_prefix(recorded, PERF_OFF_CPU_EVENT)
		       ? OFF_CPU_EVENT
		       : recorded;
}

bool import_takes_event(struct import *import, const struct event *event)
{
	struct event named = *event;
	named.name = event_name(import, event->name);
	const char *only = import_waits_event(import);
	if (only && strcmp(named.name, only) != 0)
		return false;
	import->has_waits = true;
	if (spec_takes_event(import->spec, &named))
		return true;
	if (import->deselected->len < 1024 && !strstr(import->deselected->str, named.name))
		g_string_append_printf(import->deselected, " %s", named.name);
	return false;
}

event_id import_event(struct import *import, struct event event)
{
	Profile *profile = import->profile;
	event.name = event_name(import, event.name);
	const struct generic_event *generic = generic_event(event.name);
	event.name = profile_text(profile, event.name);
	event.description = profile_text(profile, event.description ?: generic->description);
	event.mask_description = profile_text(profile, event.mask_description
							       ?: event.unit_mask ? "no description"
										  : "No unit mask");
	event.unit = profile_text(profile, event.unit ?: generic->unit);
	event.side = import->side;
	event.period_varies = false;
	uint64_t key[] = { (uintptr_t)event.name, event.unit_mask };
	uint32_t *so_far = interner_put(import->ordinals, key, sizeof key);
	event.ordinal = (*so_far)++;
	return profile_add_event(profile, &event);
}

context_id import_context(struct import *import, struct context context)
{
	context.has_columns |= import->column_keys;
	for (size_t i = 0; i < context.labels.count; i++) {
		if (context.labels.each[i].name)
			g_hash_table_add(import->label_names, (char *)context.labels.each[i].name);
	}
	if (context.event == NO_ID || !spec_takes_context(import->spec, import->profile, &context))
		return NO_ID;
	const struct needs *needs = &import->options->needs;
	// Tests of noise go by states, whatever the view shows.
	unsigned keys = import->keys | BY_STATE | (context.has_columns ? needs->column_keys : 0) |
			(needs->moments ? BY_TIME : 0);
	return profile_add_context(import->profile, &context, keys);
}

context_id import_thread_context(struct import *import, struct context context,
				 struct thread thread)
{
	struct label room[KEYS];
	thread.command = profile_text(import->profile, thread.command);
	context.labels = labels_of_thread(thread, room);
	return import_context(import, context);
}

bool import_sifts_thread(const struct import *import, struct thread *thread)
{
	struct label room[KEYS];
	if (import->tag_keys &&
	    !spec_takes_labels(import->spec, labels_of_thread(*thread, room), thread->command))
		return false;
	thread->command = import->keys & BY_COMMAND ? thread->command : NULL;
	thread->pid = import->keys & BY_PROCESS ? thread->pid : ANY;
	thread->tid = import->keys & BY_THREAD ? thread->tid : ANY;
	thread->cpu = import->keys & BY_CPU ? thread->cpu : ANY;
	thread->state = import->keys & BY_STATE ? thread->state : NO_STATE;
	return true;
}

enum key import_missing_key(const struct import *import, struct thread thread)
{
	struct label room[KEYS];
	unsigned missing = (import->options->needs.required_keys | import->tag_keys) &
			   ~(BY_NAMED | BY_TIME | BY_STATE) &
			   ~labels_keys(labels_of_thread(thread, room));
	return missing ? (enum key)g_bit_nth_msf(missing, -1) : KEYS;
}

static bool takes_image(struct import *import, image_id application, image_id image)
{
	enum { UNASKED, TAKEN, LEFT };
	const Profile *profile = import->profile;
	image_id key[] = { application == NO_ID ? image : application, image };
	uint8_t *verdict = interner_put(import->verdicts, key, sizeof key);
	if (*verdict == UNASKED)
		*verdict = spec_takes_image(import->spec, profile_image(profile, key[0]),
					    profile_image(profile, image))
				   ? TAKEN
				   : LEFT;
	return *verdict == TAKEN;
}

// Samples that a report does not list may lie in any image. They stay only while the tags
// exclude some images, rather than pick some.
static bool takes_unlisted(struct import *import, image_id application)
{
	const Spec *spec = import->spec;
	if (spec->exclude_dependent || spec_has(spec, TAG_LIB_IMAGE))
		return false;
	if (application != NO_ID)
		return takes_image(import, application, application);
	return !spec_has(spec, TAG_IMAGE) && !spec_has(spec, TAG_BARE_IMAGE);
}

void import_record(struct import *import, const struct record *record)
{
	Profile *profile = import->profile;
	if (!spec_selects_images(import->spec))
		return profile_add_record(profile, record);
	image_id application = profile_context(profile, record->head.context)->application;
	if (!record->depth) {
		if (takes_unlisted(import, application))
			profile_add_record(profile, record);
		return;
	}
	// A sample goes by its leaf, and an arc or branch by its source.
	bool is_stack = has_samples_stack(record);
	bool by_source = record->head.kind == RECORD_ARC || record->head.kind == RECORD_BRANCH;
	if (!takes_image(import, application,
			 location_symbol(profile, record->frames[by_source])->image))
		return;
	if (!import->spec->exclude_dependent)
		return profile_add_record(profile, record);

	g_autofree location_id *own = g_new(location_id, record->depth);
	struct record kept = { record->head, 0, own, record->amount };
	for (uint32_t i = 0; i < record->depth; i++) {
		if (takes_image(import, application,
				location_symbol(profile, record->frames[i])->image))
			own[kept.depth++] = record->frames[i];
	}
	if (is_stack || kept.depth == record->depth)
		profile_add_record(profile, &kept);
}

void import_statement(struct import *import, const struct statement *statement)
{
	Profile *profile = import->profile;
	image_id application = profile_context(profile, statement->context)->application;
	// A line goes by its block, and an arc by its caller.
	if (spec_selects_images(import->spec) &&
	    (!takes_image(import, application, location_symbol(profile, statement->own)->image) ||
	     (import->spec->exclude_dependent && statement->other != NO_ID &&
	      !takes_image(import, application,
			   location_symbol(profile, statement->other)->image))))
		return;
	g_array_append_vals(profile_paste(profile)->statements, statement, 1);
}

void import_keep_cheap_lines(struct import *import, bool states_lines)
{
	if (!import->options->needs.cheap_lines)
		return;
	import->widened = *import->options;
	need_lines_of_samples(&import->widened.needs);
	import->widened.needs.lines |= states_lines;
	import->options = &import->widened;
}

void import_keep_names_of_waits(struct import *import)
{
	if (!import_waits_event(import))
		return;
	import->widened = *import->options;
	import->widened.needs.symbols = true;
	import->options = &import->widened;
}
