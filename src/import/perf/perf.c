// Imports perf.data: a file, a pipe, or the directory that --threads writes.
#include "reader.h"

#include "../common/keeping.h"
#include "base/limits.h"
#include "base/notices.h"
#include "io/files.h"

// data.0, data.1 and so on hold bare records, one file for each of perf's threads.
static bool read_parts(struct import *import, Reader *reader, const char *directory, enum pass pass,
		       GError **error)
{
	g_autoptr(GPtrArray) names = directory_names(directory);
	for (unsigned i = 0; i < names->len; i++) {
		struct span name = span_of(names->pdata[i]);
		uint64_t number;
		if (!span_take(&name, "data.") || !span_to_number(name, 10, &number))
			continue;
		g_autofree char *path = path_resolve(directory, names->pdata[i]);
		struct stat status;
		if (!path || stat(path, &status) || !S_ISREG(status.st_mode) || !status.st_size)
			continue;
		g_autofree char *shown = import_shown_path(import, path);
		g_autoptr(Stream) part = stream_open(path, shown, error);
		if (!part)
			return false;
		if (stream_is_archive(part))
			return fail(error, "%s: not a part of a recording", shown);
		keep_profile_part(import, path, names->pdata[i]);
		if (!reader_read(reader, part, 0, UINT64_MAX, &pass, error))
			return false;
	}
	return true;
}

static bool read_all(struct import *import, Reader *reader, const Recording *recording,
		     Stream *stream, const char *directory, GError **error)
{
	bool has_parts = directory && recording->spans_directory;
	enum pass pass = has_parts ? PASS_HISTORY : PASS_BOTH;
	for (;; pass = PASS_SAMPLES) {
		if (pass == PASS_SAMPLES)
			stream_seek(stream, recording->data_offset);
		if (!reader_read(reader, stream, recording->data_offset, recording->data_end, &pass,
				 error) ||
		    (has_parts && !read_parts(import, reader, directory, pass, error)))
			return false;
		if (pass != PASS_HISTORY)
			return true;
	}
}

static void tell_losses(struct import *import, const Recording *recording, const char *name,
			struct reader_totals totals, struct left_out left_out)
{
	uint64_t malformed = left_out.malformed;
	double all = (double)totals.samples + (double)totals.lost;
	if (!recording->is_pipe && !recording->declared_end)
		import_warn(import,
			    "%s: perf was killed before it finished the file; the samples up to "
			    "offset %" PRIu64 " are reported, without event names or build-ids",
			    name, recording->data_end);
	else if (recording->damaged_feature || recording->data_end < recording->declared_end)
		import_warn(import,
			    "%s: cut short or damaged at or after offset %" PRIu64
			    ", so event names and build-ids may be missing",
			    name,
			    recording->data_end < recording->declared_end
				    ? recording->data_end
				    : recording->damaged_feature);
	if (totals.lost)
		import_warn(import,
			    "%s: the kernel lost %" PRIu64 " samples (%s); record at a lower "
			    "frequency, or with a larger buffer (-m)",
			    name, totals.lost, share_text((double)totals.lost, all).text);
	if (totals.orphans + malformed)
		import_warn(import,
			    "%s: left out %" PRIu64
			    " samples (%s) that are malformed or of no known event",
			    name, totals.orphans + malformed,
			    share_text((double)(totals.orphans + malformed), all).text);
	if (left_out.timeless)
		import_warn(import,
			    "%s: left out %" PRIu64
			    " off-CPU samples (%s) that are sums over the whole recording; "
			    "drop time: to see them",
			    name, left_out.timeless,
			    share_text((double)left_out.timeless, all).text);
	cuts_tell(&left_out.cuts, import, name);
	if (totals.throttled)
		import_warn(import,
			    "%s: the kernel throttled the sampling; record at a lower frequency",
			    name);
}

static bool check_needs(const struct import *import, const Recording *recording, const char *name,
			GError **error)
{
	if (recording->attrs->len > MAX_CLASSES)
		return fail(error, "%s: more events than the limit of %d classes", name,
			    MAX_CLASSES);
	bool has_cpus = false;
	for_each_in(const struct attr, attr, recording->attrs)
		has_cpus |= (attr->fields & SAMPLE_CPU) != 0;
	if (!has_cpus && (import->options->separated & AXIS_CPU || spec_has(import->spec, TAG_CPU)))
		return fail(error,
			    "%s holds no CPU numbers; record with `perf record --sample-cpu`",
			    name);
	return recording_has_times(recording) || import_check_timeless(import, name, error);
}

// People record switches to learn where a program waits, and would take their shares for that.
static void tell_of_switches(struct import *import, const Recording *recording, const char *name)
{
	bool any = false;
	for_each_in(const struct attr, attr, recording->attrs) {
		if (attr->has_samples && !attr_samples_switches(attr))
			return;
		any |= attr->has_samples && attr->type != EVENT_SOFTWARE;
	}
	if (any)
		import_note(
			import,
			"%s: these shares count switches, not time; --off-cpu weighs each by how "
			"long its thread waited",
			name);
}

static bool weigh_waits(struct import *import, const Recording *recording, const char *name,
			Stacks *stacks, struct reader_totals totals, GError **error)
{
	Waits *waits = stacks_waits(stacks);
	uint32_t index = waits_attr(recording);
	const struct attr *attr = index == NO_ID ? NULL : recording_attr(recording, index);
	if (attr && attr->is_off_cpu)
		return true;
	if (!attr || !(attr->fields & SAMPLE_TIME) || !waits_have_switches(waits))
		return import_refuse_off_cpu(name, error);
	stacks_add_unsampled_waits(stacks);
	waits_weigh(waits, import, name, totals.first_time, totals.last_time);
	return true;
}

static unsigned secrets_of(const PerfImages *images)
{
	unsigned secrets = images->anchor_address ? SECRET_KERNEL_ADDRESSES : 0;
	for_each_in(const struct attr, attr, images->recording->attrs)
		secrets |= attr->fields & SAMPLE_STACK_USER ? SECRET_STACK_COPIES : 0;
	return secrets;
}

bool perf_import(struct import *import, Stream *stream, const char *directory, GError **error)
{
	const char *name = stream_name(stream);
	g_autoptr(Recording) recording = recording_open(stream, error);
	g_autoptr(PerfImages) images =
		recording ? perf_images_new(import, recording, stream, directory, error) : NULL;
	if (!images)
		return false;
	if (recording->spans_directory && !directory)
		return fail(error,
			    "%s is the head of a recording that is a directory; name the directory",
			    name);
	g_autoptr(History) history = history_new(recording, images);
	g_autoptr(Stacks) stacks = stacks_new(import, history);
	g_autoptr(Reader) reader = reader_new(import, recording, history, stacks);
	if (!read_all(import, reader, recording, stream, directory, error))
		return false;
	struct reader_totals totals = reader_finish(reader);
	g_clear_pointer(&reader, reader_free);
	editions_finish(images->editions, totals.last_time);
	tell_losses(import, recording, name, totals, stacks_left_out(stacks));
	if (!import->options->off_cpu)
		tell_of_switches(import, recording, name);
	else if (!weigh_waits(import, recording, name, stacks, totals, error))
		return false;
	keep_secrets(import, secrets_of(images));
	import_machine(import, recording->cpu ?: recording->architecture, NULL, NULL);
	import_holds(import, HOLDS_SYMBOLS | HOLDS_SYMBOL_ADDRESSES | HOLDS_SAMPLE_ADDRESSES);
	return check_needs(import, recording, name, error) && stacks_commit(stacks, error);
}
