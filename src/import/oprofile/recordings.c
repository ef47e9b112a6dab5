// Reads the recordings that our operf has put into sessions.
#include "listing.h"

#include "../common/archive_files.h"
#include "../formats.h"
#include "io/files.h"

#include <errno.h>

static OperfRecording *read_description(const char *path, const char *shown, GError **error)
{
	g_autoptr(GBytes) text = file_read(path, error);
	OperfRecording *recording = text ? operf_recording_parse(span_of_bytes(text), error) : NULL;
	if (text && !recording)
		g_prefix_error(error, "%s/" RECORDING_DESCRIPTION ": ", shown);
	return recording;
}

static bool import_described(struct import *import, const OperfRecording *recording,
			     const char *directory, Stream *stream, GError **error)
{
	struct import outside = *import;
	struct import_options options = *import->options;
	// As in opreport, a stripped image is one row.
	options.unnamed = options.unnamed ?: UNNAMED_IMAGE;
	options.by_operf = true;
	import->options = &options;
	import->operf = recording;
	import->beside = directory;
	import->column_keys = (recording->separate_thread ? BY_PROCESS | BY_THREAD : 0) |
			      (recording->separate_cpu ? BY_CPU : 0);
	import->keys |= import->column_keys & options.needs.column_keys;
	import_machine(import, recording->cpu, recording->cpu_type, recording->mhz);
	bool done = import_stream(import, stream, error);
	import->options = outside.options;
	import->keys = outside.keys;
	import->beside = outside.beside;
	import->operf = NULL;
	import->column_keys = 0;
	return done;
}

// `number` is 0 if there is no other recording.
static bool import_recording(struct import *import, const struct listed_recording *listed,
			     unsigned number, GError **error)
{
	const char *directory = listed->directory;
	g_autofree char *shown = import_shown_path(import, directory);
	g_autofree char *description = path_resolve(directory, RECORDING_DESCRIPTION);
	if (!description)
		return fail(error, "cannot read %s/" RECORDING_DESCRIPTION ": %s", shown,
			    g_strerror(errno));
	g_autoptr(OperfRecording) recording = read_description(description, shown, error);
	if (!recording)
		return false;
	g_autofree char *samples = path_resolve(directory, RECORDING_SAMPLES)
					   ?: path_resolve(directory, RECORDING_SAMPLES ".zst");
	if (!samples || !is_regular_file(samples))
		return fail(error, "%s: the recording lacks its " RECORDING_SAMPLES ".zst", shown);
	// Users know the session, and not its parts.
	int length = (int)((g_strrstr(shown, "/" RECORDINGS) ?: strchr(shown, '\0')) - shown);
	g_autofree char *name = number ? g_strdup_printf("%.*s (run %u)", length, shown, number)
				       : g_strndup(shown, (size_t)length);
	g_autoptr(Stream) stream = stream_open(samples, name, error);
	if (!stream)
		return false;
	if (!perf_recognizes(stream_head(stream)))
		return fail(error, "%s: not a recording of perf's", shown);
	keep_recording_of_session(import, listed->place, description, samples);
	return import_described(import, recording, directory, stream, error);
}

bool listing_import_recordings(const Listing *listing, GError **error)
{
	unsigned number = 0;
	for_each_in(const struct listed_recording, recording, listing->recordings) {
		if (!import_recording(listing->import, recording,
				      listing->recordings->len > 1 ? ++number : 0, error))
			return false;
	}
	return true;
}
