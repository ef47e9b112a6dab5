// The contents of an archive in the making. An import that is given these notes in them each file
// that it reads, so an archive holds what reading needs. doc/archives.md has the layout.
#pragma once

#include "io/pack.h"
#include "model/profile.h"
#include "symbols/source_files.h"

// oparchive lists files in this order.
enum content_kind {
	CONTENT_PROFILE, // a recording, a part of one, or any other input that is a file
	CONTENT_IMAGE,
	CONTENT_DEBUG_FILE, // each stays behind its image
	CONTENT_KERNEL_SYMBOLS,
	CONTENT_GENERATED_CODE,
	CONTENT_SOURCE,
	CONTENT_STATISTICS,
	CONTENT_SAMPLES,
	CONTENT_LOG, // also the description of the ABI
	CONTENT_LINK,
	CONTENT_MANIFEST,
	CONTENT_KINDS
};

struct content {
	struct pack_entry entry;
	enum content_kind kind;
	char *origin; // where it comes from, as the user knows that place; NULL if from no file
};

// What an archive may give away besides names and counts.
enum secret {
	SECRET_KERNEL_ADDRESSES = 1 << 0,
	SECRET_STACK_COPIES = 1 << 1,
	SECRET_COMMAND_LINE = 1 << 2,
	SECRET_SAMPLE_DATA = 1 << 3, // fields of tracepoints, registers, or addresses of data
	SECRETS_ALL_TOLD = 1 << 4,   // from an importer: the input's frames give away nothing more

};

typedef struct Contents Contents;

// A recording is rewritten without its secrets, unless `is_raw`. With `is_only_listed` the contents
// will not be packed, which spares that work.
Contents *contents_new(bool is_raw, bool is_only_listed);
void contents_free(Contents *contents);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Contents, contents_free)

// After the import: adds the source files of each function in the profile, and warns of those that
// are missing or doubtful.
void contents_add_sources(Contents *contents, const Profile *profile,
			  const struct source_places *places, GPtrArray *notices);

// Returns each struct content, the manifest first. Nothing may be added after this. The caller
// frees the array, whose items stay with the contents.
GPtrArray *contents_finish(Contents *contents);

// Returns a set of enum secret.
unsigned contents_secrets(const Contents *contents, const Profile *profile);
// Whether an input is a recording that only its owner may read.
bool contents_are_private(const Contents *contents);
// Returns the session directory of the first input that is a session, as seen from inside the
// archive that holds it, if any does. NULL if no input is a session.
const char *contents_session_dir(const Contents *contents);

// Whether the directory is the top of an archive of ours; the second takes OProfile's too.
bool is_own_archive_directory(const char *directory);
bool is_archive_directory(const char *directory);
// The place in an archive that holds its sessions.
extern const char archived_sessions[];
