// The text that `perf script` prints. Its addresses vary in meaning, so it is read by names.
#include "../common/perf_report.h"
#include "../common/timing.h"
#include "samples.h"

#include "base/limits.h"
#include "io/files.h"

// A system-wide recording starts with a record for each thread.
static bool has_only_records(struct span head)
{
	struct span rest = whole_lines(head);
	return head.size == STREAM_HEAD_SIZE && script_skip_records(&rest) && !rest.size;
}

bool script_recognizes(struct span head)
{
	if (has_only_records(head))
		return true;
	// A text that also holds a report is read for that.
	struct script_layout layout;
	return script_find_layout(head, &layout) && !span_find(head, " [self]") &&
	       !span_find(head, "symbol name") && !holds_perf_report(head);
}

// Refuses options and tags that need a field which the text lacks.
static bool check_fields(const struct import *import, const struct script_header *first,
			 const char *name, GError **error)
{
	static const char *const lacks[KEYS] = {
		[KEY_COMMAND] = "commands; print it with `perf script -F +comm`",
		[KEY_PROCESS] = "process ids; print it with `perf script -F +pid`",
		[KEY_THREAD] = "thread ids; print it with `perf script -F +tid`",
		[KEY_CPU] = NO_CPU_NUMBERS,
	};
	if (!(first->fields & FIELD_TIME) && !import_check_timeless(import, name, error))
		return false;
	struct thread thread = { first->fields & FIELD_COMMAND ? "" : NULL, first->pid,
				 first->fields & FIELD_THREAD ? 0 : ANY, .cpu = first->cpu };
	enum key key = import_missing_key(import, thread);
	return key == KEYS || fail(error, "%s holds no %s", name, lacks[key]);
}

// Returns as much as a head from the first sample on.
static GBytes *first_samples(Stream *stream, GError **error)
{
	struct span head = stream_head(stream);
	if (!has_only_records(head))
		return g_bytes_new(head.at, head.size);
	for (uint64_t skip = 0;;) {
		g_autoptr(GBytes) part = stream_part(stream, skip, STREAM_HEAD_SIZE, error);
		if (!part)
			return NULL;
		struct span text = span_of_bytes(part), rest = whole_lines(text);
		script_skip_records(&rest);
		if (rest.at == text.at)
			return g_steal_pointer(&part);
		skip += (uint64_t)(rest.at - text.at);
	}
}

// Finds the stamp of the last sample before the text is read.
static bool find_last_time(const struct script *script, Stream *stream, uint64_t *last,
			   GError **error)
{
	bool found = false;
	for (size_t size = STREAM_HEAD_SIZE; !found && size <= MAX_LINE_BYTES; size *= 2) {
		g_autoptr(GBytes) tail = stream_tail(stream, size, error);
		if (!tail)
			return false;
		struct span rest = span_of_bytes(tail), line;
		span_take_line(&rest, &line); // It may have lost its start.
		for (struct script_header header; span_take_line(&rest, &line);) {
			enum script_line kind = script_classify(&script->layout, line, &header);
			if ((kind != LINE_SAMPLE && !(kind == LINE_RECORD && script->waits)) ||
			    header.time >= LATEST_TIME)
				continue;
			*last = MAX(*last, header.time);
			found = true;
		}
	}
	return true;
}

bool script_import(struct import *import, Stream *stream, GError **error)
{
	unsigned jobs = import->options->jobs;
	g_autoptr(Tallies) tallies = tallies_new(jobs);
	g_autoptr(ScriptEvents) events = script_events_new(import);
	struct worker workers[MAX_JOBS];
	g_autoptr(Deferred) deferred = deferred_new();
	g_autoptr(Waits) waits = waits_new(import, tallies);
	struct script script = {
		import, tallies, workers, .events = events, .deferred = deferred, .waits = waits
	};
	g_autoptr(GBytes) start = first_samples(stream, error);
	if (!start)
		return false;
	if (!script_find_layout(span_of_bytes(start), &script.layout))
		return fail(error, "%s holds records of perf, but no samples", stream_name(stream));
	if (!check_fields(import, &script.layout.first, stream_name(stream), error))
		return false;
	struct stamps stamps = { script.layout.first.time, script.layout.first.time };
	if (timing_needs_last(import, stamps.first) &&
	    !find_last_time(&script, stream, &stamps.last, error))
		return false;
	timing_begin(import, stamps);

	bool needs_programs = spec_selects_images(import->spec);
	for (unsigned i = 0; i < jobs; i++)
		workers[i] = (struct worker){ .memo = memo_new(MEMO_SMALLEST),
					      .programs = needs_programs ? programs_new() : NULL };
	bool done = read_pieces(import, stream, tallies, &script_format, &script, error);
	script_count_deferred(&script);
	struct cuts cuts = { 0 };
	unsigned kinds = 0;
	for (unsigned i = 0; i < jobs; i++) {
		import_holds(import, workers[i].holds | HOLDS_SYMBOLS | HOLDS_SAMPLE_ADDRESSES);
		cuts_add(&cuts, &workers[i].cuts);
		stamps.last = MAX(stamps.last, workers[i].last_time);
		kinds |= workers[i].mark_kinds | note_events(events, tallies->each[i].contexts);
		memo_clear(&workers[i].memo);
		g_free(workers[i].frames);
		g_free(workers[i].lines);
		if (workers[i].met_cut_line) {
			import_lose(import, DAMAGED);
			import_tell(import, &(struct concern){ .input = stream_name(stream) },
				    WARNING
				    "{input}: cut short within its last line, which is left out");
		}
		if (i && needs_programs)
			programs_add_all(workers[0].programs, workers[i].programs);
	}
	cuts_tell(&cuts, (struct frame_limits){ .is_printed = true }, import->options->concerns,
		  stream_name(stream));
	done = done && (!(script.layout.fields & FIELD_TIME) ||
			timing_end(import, stamps, stamps.last - stamps.first, error));
	done = done && waits_finish(import, waits,
				    &(struct waits_input){ stream_name(stream), true,
							   waits ? 0 : kinds, stamps },
				    error);
	if (done && needs_programs)
		programs_settle(workers[0].programs, import, stream_name(stream));
	if (done)
		script_commit((struct script_names){ import, events, workers[0].programs }, tallies,
			      waits);
	for (unsigned i = 0; i < jobs; i++)
		g_clear_pointer(&workers[i].programs, programs_free);
	return done;
}
