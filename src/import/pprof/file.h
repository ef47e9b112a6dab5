// A pprof file is read in two steps. file.c takes the protocol buffer apart as it streams by, and
// keeps each distinct entry once. Its parts may come in any order, so only then can locations.c and
// pprof.c follow the references between them.
#pragma once

#include "../common/importer.h"

#include "model/pprof.h"

// The numbers of the fields of Profile in profile.proto.
enum field {
	FIELD_SAMPLE = 2,
	FIELD_MAPPING = 3,
	FIELD_LOCATION = 4,
	FIELD_FUNCTION = 5,
	FIELD_STRING = 6,
	LAST_FIELD = 15,
};

typedef struct {
	const char *name;
	const Profile *profile;
	Pprof__Profile *head; // all fields but those below
	Pprof__Extras *extras;
	Interner *entries[FIELD_STRING]; // by field: its distinct messages, still packed
	Interner *texts;                 // the distinct strings
	GArray *text_ids;                // by index in the string table

	// The entry that was last unpacked.
	ProtobufCMessage *message;
	uint32_t unpacked; // how many entries of its field so far
	uint64_t offset;   // of its first occurrence, after decompression
	uint64_t repeats;  // how often it occurs

	GError *defect; // the first one that was found
} PprofFile;

PprofFile *pprof_file_read(Stream *stream, const Profile *profile, GError **error);
void pprof_file_free(PprofFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PprofFile, pprof_file_free)

// These note a defect instead of failing, so that a reader checks `defect` once for each entry.
// Blames the entry that was last unpacked, in words such as "refers to a missing string".
void pprof_file_blame(PprofFile *file, const char *defect);
// A NUL follows the text. It is empty if the index is bad.
struct span pprof_file_text(PprofFile *file, int64_t index);

// Unpacks the field's next entry, which lasts until the next call. NULL past the last one, after a
// defect, or once a name is past the limit, which profile_finish() tells of. Go on until NULL: only
// then does the next call start with a first entry again.
const void *pprof_file_next(PprofFile *file, enum field field);
