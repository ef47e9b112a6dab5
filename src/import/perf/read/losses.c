#include "losses.h"

#include "../format/registers.h"
#include "io/files.h"

// A stored notice that matters only to views of calls starts with this. The others tell of damage.
#define ABOUT_STACKS "stacks: "
#define LOWER_FREQUENCY "record at a lower frequency"
#define LARGER_BUFFER "with a larger buffer (perf record -m)"

static void tell_damage_at(Concerns *concerns, const char *name, uint64_t offset, const char *text)
{
	g_autofree char *where = g_strdup_printf(" at offset %" PRIu64, offset);
	add_concern(concerns, &(struct concern){ .input = name, .where = where },
		    WARNING "{input}: %s", text);
}

static double all_samples(const struct losses *losses)
{
	return (double)losses->totals.samples + (double)losses->totals.lost;
}

// `part` names the file of the recording in which the records were damaged. Returns whether there
// was anything to tell.
static bool tell_damage(const struct losses *losses, Concerns *concerns, const char *name,
			const char *part)
{
	const Recording *recording = losses->images->recording;
	const struct reader_totals *totals = &losses->totals;
	if (totals->damage) {
		g_autofree char *text = g_strconcat(
			totals->damage, "{where}; the samples before it are reported", NULL);
		tell_damage_at(concerns, part, totals->damaged_offset, text);
	}
	bool is_cut = recording->data_end < recording->declared_end;
	bool is_unfinished = !recording->is_pipe && !recording->declared_end;
	if (is_unfinished)
		tell_damage_at(concerns, name, recording->data_end,
			       "perf was killed before it finished the file, which ends{where} "
			       "without event names or build-ids");
	else if (is_cut || recording->damaged_feature)
		tell_damage_at(
			concerns, name, is_cut ? recording->data_end : recording->damaged_feature,
			"cut short or damaged{where}, so event names and build-ids may be missing");
	uint64_t unread = totals->orphans + losses->left_out.malformed;
	if (unread)
		add_concern(concerns,
			    &(struct concern){ name, (double)unread, all_samples(losses), NULL },
			    WARNING "{input}: left out {part} samples ({share}) that are malformed "
				    "or of no known event");
	return totals->damage || is_unfinished || is_cut || recording->damaged_feature || unread;
}

static struct frame_limits frame_limits_of(const PerfImages *images)
{
	struct frame_limits limits = { .by_operf = images->import->options->by_operf };
	for_each_in(const struct attr, attr, images->recording->attrs)
		limits.asked = MAX(limits.asked, attr->frame_limit);
	g_autoptr(GBytes) text = made_on_this_host(images) && !finder_is_confined(images->finder)
					 ? file_read("/proc/sys/kernel/perf_event_max_stack", NULL)
					 : NULL;
	if (text)
		limits.system = (unsigned)g_ascii_strtoull(span_of_bytes(text).at, NULL, 10);
	return limits;
}

static void tell_stored(const struct import *import, const GPtrArray *stored, const char *name)
{
	bool is_part = import->tag_keys || spec_has(import->spec, TAG_TIME);
	for (unsigned i = 0; i < stored->len; i++) {
		struct span text = span_of(stored->pdata[i]);
		bool is_about_stacks = span_take(&text, ABOUT_STACKS);
		if (!is_about_stacks)
			import_lose(import, DAMAGED);
		if (!is_about_stacks || import->options->needs.calls)
			add_stored_concern(import->options->concerns, name, text.at,
					   is_about_stacks && is_part
						   ? " (the share is of the whole recording)"
						   : "");
	}
}

// Every switch is sampled, so a lower frequency does nothing for them.
static const char *how_to_lose_less(const PerfImages *images)
{
	if (images->import->options->by_operf)
		return LARGER_COUNT;
	for_each_in(const struct attr, attr, images->recording->attrs)
		if (attr_samples_switches(attr) && attr_copies_stacks(attr))
			return "copy less of the stack, as with --call-graph=dwarf,8192, or "
			       "record " LARGER_BUFFER;
	return LOWER_FREQUENCY ", or " LARGER_BUFFER;
}

void losses_tell(const struct losses *losses, const char *name)
{
	const struct import *import = losses->images->import;
	const GPtrArray *stored = losses->images->recording->stored_notices;
	Concerns *concerns = import->options->concerns;
	double all = all_samples(losses);
	if (tell_damage(losses, concerns, name, losses->totals.damaged_file))
		import_lose(import, DAMAGED);
	import_lose(import, (double)losses->totals.lost / MAX(all, 1));
	if (losses->totals.lost)
		import_tell(import,
			    &(struct concern){ name, (double)losses->totals.lost, all, NULL },
			    WARNING "{input}: the kernel lost {part} samples ({share}); %s",
			    how_to_lose_less(losses->images));
	if (losses->left_out.timeless)
		import_tell(import,
			    &(struct concern){ name, (double)losses->left_out.timeless, all, NULL },
			    WARNING TIMELESS_SUMS);
	if (stored)
		tell_stored(import, stored, name);
	else if (import->options->needs.calls)
		cuts_tell(&losses->left_out.cuts, frame_limits_of(losses->images), concerns, name);
	if (losses->totals.throttled)
		import_tell(import, &(struct concern){ .input = name },
			    WARNING "{input}: the kernel throttled the sampling; %s",
			    import->options->by_operf ? LARGER_COUNT : LOWER_FREQUENCY);
}

// From the original, a report would get these callers once it is given the image.
static void tell_lost_callers(const struct losses *losses, Concerns *concerns, const char *name)
{
	const struct cuts *cuts = &losses->left_out.cuts;
	enum { NOTABLE_PERCENT = 1 };
	const char *what = losses->images->import->options->by_operf
				   ? "{share} of the stacks end at an image that was gone when "
				     "operf stopped"
				   : "in the archive, {share} of the stacks end for good at an "
				     "image that was missing; make it with --image-path or --root, "
				     "or else with --raw";
	if (cuts->imageless && 100 * cuts->imageless >= NOTABLE_PERCENT * cuts->unwound)
		add_concern(concerns,
			    &(struct concern){ name, (double)cuts->imageless, (double)cuts->unwound,
					       NULL },
			    WARNING "{input}: %s", what);
}

GPtrArray *losses_to_store(const struct losses *losses, const Stream *stream)
{
	const char *name = stream_name(stream);
	GPtrArray *notices = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(Concerns) concerns = concerns_new_stored(notices);
	if (stream_damage(stream))
		add_concern(concerns, &(struct concern){ .input = name }, DAMAGED_STREAM,
			    stream_damage(stream));
	tell_damage(losses, concerns, name, name);
	const GPtrArray *stored = losses->images->recording->stored_notices;
	if (stored) {
		for (unsigned i = 0; i < stored->len; i++)
			g_ptr_array_add(notices, g_strdup(stored->pdata[i]));
		return notices;
	}
	unsigned first = notices->len;
	cuts_tell(&losses->left_out.cuts, frame_limits_of(losses->images), concerns, name);
	tell_lost_callers(losses, concerns, name);
	tell_lost_callers(losses, losses->images->import->options->concerns, name);
	for (unsigned i = first; i < notices->len; i++) {
		g_autofree char *text = notices->pdata[i];
		notices->pdata[i] = g_strconcat(ABOUT_STACKS, text, NULL);
	}
	return notices;
}
