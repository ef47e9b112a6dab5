// Imports perf.data: a file, a pipe, or the directory that --threads writes.
#include "count/marking.h"
#include "format/registers.h"
#include "modules/kernel_files.h"
#include "modules/open_images.h"
#include "read/losses.h"
#include "rewrite/description.h"
#include "rewrite/rewrite.h"

#include "../common/archive_files.h"
#include "../common/timing.h"
#include "base/limits.h"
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
		if (!keeps_rewritten(import))
			keep_profile_part(import, path, names->pdata[i]);
		if (!reader_read(reader, part, 0, UINT64_MAX, &pass, error))
			return false;
	}
	return true;
}

static bool read_all(struct import *import, Reader *reader, const Recording *recording,
		     Stream *stream, const char *directory, enum pass pass, GError **error)
{
	bool has_parts = recording->spans_directory;
	for (;; pass = PASS_SAMPLES) {
		timing_begin(import, reader_stamps(reader));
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

static bool check_needs(const struct import *import, const Recording *recording, const char *name,
			GError **error)
{
	if (recording->attrs->len > MAX_CLASSES)
		return fail(error, "%s: more events than the limit of %d classes", name,
			    MAX_CLASSES);
	bool has_cpus = false;
	for_each_in(const struct attr, attr, recording->attrs)
		has_cpus |= (attr->fields & SAMPLE_CPU) != 0;
	if (import_missing_key(import, (struct thread){ "", 0, 0, .cpu = has_cpus ? 0 : ANY }) !=
	    KEYS)
		return fail(error, "%s holds no " NO_CPU_NUMBERS, name);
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
		import_tell(import, &(struct concern){ .input = name },
			    NOTE "{input}: these shares count switches, not time; --off-cpu weighs "
				 "each by how long its thread waited");
}

// What the archive will give away of the recording.
static unsigned secrets_of(const PerfImages *images)
{
	const struct import *import = images->import;
	if (!keeps_raw(import) || images->recording->stored_notices)
		return 0;
	unsigned secrets = SECRET_COMMAND_LINE;
	if (images->anchor_address || kept_file(import, CONTENT_KERNEL_SYMBOLS))
		secrets |= SECRET_KERNEL_ADDRESSES;
	for_each_in(const struct attr, attr, images->recording->attrs) {
		if (attr->fields & SAMPLE_STACK_USER)
			secrets |= SECRET_STACK_COPIES;
		else if (attr->fields & ~rewritten_fields(attr))
			secrets |= SECRET_SAMPLE_DATA;
	}
	return secrets;
}

static bool keep_moved_kallsyms(const PerfImages *images, KernelLayout *layout, GError **error)
{
	const char *file = kept_file(images->import, CONTENT_KERNEL_SYMBOLS);
	if (!file)
		return true;
	uint64_t shift;
	bool is_usable = kernel_shift(images, finder_open_kallsyms(images->finder, file), &shift);
	g_autoptr(GBytes) lines = file_read(file, error);
	g_autoptr(Writer) out =
		lines ? keep_begin_replacement(images->import, CONTENT_KERNEL_SYMBOLS, error)
		      : NULL;
	if (out && is_usable)
		kernel_layout_put_listing(layout, span_of_bytes(lines), shift, out);
	return out && keep_end_replacement(out, error);
}

// Reads the recording once more, and puts what that becomes into the archive.
static bool keep_rewritten(Recording *recording, Stream *stream, History *history,
			   const struct losses *losses, GError **error)
{
	const PerfImages *images = history->images;
	struct import *import = images->import;
	history_advance(history, UINT64_MAX);
	g_autoptr(Writer) out = keep_begin_replacement(import, CONTENT_PROFILE, error);
	if (!out)
		return false;
	g_autoptr(KernelLayout) layout = kernel_layout_new(history);
	g_autoptr(Rewriter) rewriter = rewriter_new(recording, history, layout, out);
	g_autoptr(Stacks) uncounted = stacks_new(import, history);
	g_autoptr(Reader) reader = reader_new(import, recording, history, uncounted);
	reader_visit(reader, rewrite_record, rewriter);
	bool done =
		read_all(import, reader, recording, stream, images->directory, PASS_SAMPLES, error);
	g_autoptr(GPtrArray) notices = losses_to_store(losses, stream);
	rewriter_finish(rewriter, notices);
	return keep_end_replacement(out, done ? error : NULL) && done &&
	       keep_moved_kallsyms(images, layout, error);
}

// Counting by address takes up to three times as long as by symbol. Unwinding does so anyway.
static bool has_cheap_addresses(const Recording *recording, const Stream *stream)
{
	enum { SMALL_RECORDING = 16 << 20 };
	bool unwinds = false;
	for_each_in(const struct attr, attr, recording->attrs)
		unwinds |= attr_copies_stacks(attr);
	uint64_t done, size;
	stream_position(stream, &done, &size);
	return unwinds || size <= SMALL_RECORDING;
}

bool perf_import(struct import *import, Stream *stream, const char *directory, GError **error)
{
	const char *name = stream_name(stream);
	uint64_t size;
	bool needs_last = timing_needs_last(import, 0);
	if ((keeps_rewritten(import) || needs_last) && !stream_make_seekable(stream, &size, error))
		return false;
	g_autoptr(Recording) recording = recording_open(stream, error);
	if (recording && has_cheap_addresses(recording, stream))
		import_keep_cheap_lines(import, false);
	import_keep_names_of_waits(import);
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
	if (!read_all(import, reader, recording, stream, directory,
		      recording->spans_directory || needs_last ? PASS_HISTORY : PASS_BOTH, error))
		return false;
	struct reader_totals totals = reader_finish(reader);
	g_clear_pointer(&reader, reader_free);
	images->last_time = totals.last_time;
	if (recording_has_times(recording) &&
	    !timing_end(import, totals.stamps, totals.last_time - totals.first_time, error))
		return false;
	struct losses losses = { images, totals, stacks_left_out(stacks) };
	losses_tell(&losses, name);
	unsigned kinds =
		recording_mark_kinds(recording) | (totals.has_switches ? SWITCH_RECORDS : 0);
	if (!stacks_waits(stacks))
		tell_of_switches(import, recording, name);
	if (!waits_finish(import, stacks_waits(stacks),
			  &(struct waits_input){ name, false, kinds, totals.stamps }, error))
		return false;
	import_machine(import, recording->cpu ?: recording->architecture, NULL, NULL);
	import_holds(import, HOLDS_SYMBOLS | HOLDS_SYMBOL_ADDRESSES | HOLDS_SAMPLE_ADDRESSES);
	if (!check_needs(import, recording, name, error))
		return false;
	stacks_commit(stacks);
	keep_secrets(import, secrets_of(images) | SECRETS_ALL_TOLD);
	if (keeps_rewritten(import) && !keep_rewritten(recording, stream, history, &losses, error))
		return false;
	keep_modules(images->modules);
	return true;
}
