// How importers put the files that they read into the contents of an archive. The keep_ functions
// do nothing unless an archive is being made.
#pragma once

#include "base/writer.h"
#include "import/contents.h"
#include "modules.h"

static inline bool is_keeping(const struct import *import)
{
	return import->options->contents != NULL;
}

// Whether a recording is to be stored as it is, and whether it is to be rewritten.
bool keeps_raw(const struct import *import);
bool keeps_rewritten(const struct import *import);

// Each of these begins an input, to which all that is kept from then on belongs. For a recording
// that is a directory, `file` is its head.
void keep_profile(struct import *import, const char *file);
void keep_sessions(struct import *import, const char *session_dir);

// Keeps a file that lies beside the head of the current input.
void keep_profile_part(struct import *import, const char *file, const char *name);
// Returns the place of a session of the current input, which the caller frees. Its name is changed
// only if it would not do. Needs is_keeping().
char *keep_session(struct import *import, const char *name);
// Begins one of operf's recordings, at a place in a session. The functions below then mean its
// files where they speak of the input's.
void keep_recording_of_session(struct import *import, const char *place, const char *description,
			       const char *samples);
// Keeps a real file unless it is unreadable, or its place is taken.
void keep_file(struct import *import, const char *file, const char *place, enum content_kind kind);
// Returns the current input's first file of that kind, or NULL.
const char *kept_file(const struct import *import, enum content_kind kind);
// Returns a writer of what the archive gets in place of that file. The caller ends it, then frees
// it.
Writer *keep_begin_replacement(struct import *import, enum content_kind kind, GError **error);
bool keep_end_replacement(Writer *out, GError **error);
// Takes a set of enum secret.
void keep_secrets(struct import *import, unsigned secrets);

// Keeps the files of each module that has been opened. An importer calls it last of all.
void keep_modules(const Modules *modules);
// Does what finder_open_kallsyms() does, and keeps the file if it has symbols. Any thread may ask.
Binary *open_and_keep_kallsyms(struct import *import, Finder *finder, const char *file);
