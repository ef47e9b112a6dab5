// A pprof file is read in two steps. file.c takes the protocol buffer apart as it streams by, and
// keeps each distinct entry once. Its parts may come in any order, so only then can frames.c and
// pprof.c follow the references between them.
#pragma once

#include "../common/importer.h"

#include "model/pprof.h"

// The messages of one type, still packed. Equal ones are stored once.
typedef Interner Entries;

struct entry {
	uint64_t offset;  // of the first such message, after decompression
	uint64_t repeats; // how many there were
};

typedef struct {
	const char *name;
	Pprof__Profile *head; // all fields but those below
	Pprof__Extras *extras;
	Entries *samples, *mappings, *locations, *functions;
	Interner *texts;  // the distinct strings
	GArray *text_ids; // by index in the string table

	uint64_t offset; // of the entry that was last unpacked
	GError *defect;  // the first one that was found
} PprofFile;

PprofFile *pprof_file_read(Stream *stream, GError **error);
void pprof_file_free(PprofFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PprofFile, pprof_file_free)

// These note a defect instead of failing, so that a reader checks `defect` once for each entry.
// Blames the entry that was last unpacked, in words such as "refers to a missing string".
void pprof_file_blame(PprofFile *file, const char *defect);
// A NUL follows the text. It is empty if the index is bad.
struct span pprof_file_text(PprofFile *file, int64_t index);
// A message of that type, or NULL if it is damaged. The caller frees it.
void *pprof_file_unpack(PprofFile *file, const Entries *entries, uint32_t id,
			const ProtobufCMessageDescriptor *type);

static inline void pprof_message_free(void *message)
{
	protobuf_c_message_free_unpacked(message, NULL);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pprof__Sample, pprof_message_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pprof__Mapping, pprof_message_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pprof__Location, pprof_message_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pprof__Function, pprof_message_free)
