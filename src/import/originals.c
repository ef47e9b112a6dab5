#include "import/originals.h"

#include "common/importer.h"
#include "io/files.h"

#include <ar.h>
#include <elf.h>

#define JITDUMP_BIG_ENDIAN "JiTD"
#define JITDUMP_LITTLE_ENDIAN "DTiJ"

static const char *kind_by_contents(const char *path)
{
	struct stat status;
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return NULL;
	g_autoptr(Stream) stream = stream_peek(path);
	if (!stream)
		return NULL;
	struct span head = stream_head(stream);
	if (span_starts(head, ELFMAG) || span_starts(head, ARMAG))
		return "an object file";
	if (perf_recognizes(head))
		return "a perf recording";
	if (gperftools_recognizes(head))
		return "a gperftools recording";
	if (span_starts(head, JITDUMP_BIG_ENDIAN) || span_starts(head, JITDUMP_LITTLE_ENDIAN))
		return "a jitdump file";
	// No report is a tar or a zip, and sessions are kept in them.
	if (stream_is_archive(stream))
		return "an archive";
	return span_starts(head, SAMPLE_FILE_MAGIC) ? "an OProfile sample file" : NULL;
}

// `perf record --threads` and `--kcore` write a directory. Only its file "data" has a header; the
// others are data.0, data.1 and so on, and those in kcore_dir.
static bool is_in_recording_directory(const char *path)
{
	g_autofree char *directory = g_path_get_dirname(path);
	struct span name = span_of(base_name(path));
	uint64_t number;
	bool is_records = span_take(&name, "data.") && span_to_number(name, 10, &number);
	if (!is_records && !g_str_has_prefix(base_name(directory), "kcore_dir"))
		return false;
	g_autofree char *first = g_build_filename(directory, is_records ? "." : "..", "data", NULL);
	return kind_by_contents(first) != NULL;
}

const char *import_kind_of_original(const char *path)
{
	if (g_pattern_match_simple("perf-*.map", base_name(path)))
		return "a JIT map";
	g_autofree char *absolute = g_canonicalize_filename(path, NULL); // "-" is a file here.
	return kind_by_contents(absolute)
		       ?: is_in_recording_directory(absolute) ? "part of a perf recording"
							      : NULL;
}
