// The pieces of an OProfile session: file names, sample files, event descriptions and statistics.
#pragma once

#include "../common/importer.h"
#include "base/cursor.h"

// An image as a sample file's path names it. The spans borrow from that path.
struct named_image {
	struct span path; // "/usr/bin/a", or an anonymous region's "TGID.0xSTART.0xEND"
	struct span anon; // its "{anon:NAME}" directory; empty for a file
	uint64_t start;   // of an anonymous region
};

struct sample_name {
	struct span app_directory; // up to and including "{dep}"
	struct named_image app, image, callee;
	bool has_arcs;
	struct span event;
	uint64_t count, unit_mask;
	int32_t tgid, tid, cpu;
};

static inline struct thread sample_name_thread(const struct sample_name *name)
{
	return (struct thread){ NULL, name->tgid, name->tid, .cpu = name->cpu };
}

// `path` starts at the session's "/{root}" or "/{kern}".
bool sample_name_parse(const char *path, struct sample_name *name);
// The path, or "NAME (tgid:TGID range:0xSTART-0xEND)". The caller frees it.
char *named_image_text(const struct named_image *image);

// Where the fields lie that differ between ABIs.
struct header_layout {
	uint32_t size, mhz, mtime, callee_is_kernel;
};

// From a session's `abi` file; all 0 if that does not state them.
struct header_layout header_layout_parse(struct span abi);

enum { SAMPLE_NODE_SIZE = 16 };

struct sample_file {
	uint32_t version, cpu_type, event_code;
	bool is_kernel, callee_is_kernel;
	double mhz;
	uint64_t mtime;
	struct cursor nodes; // borrows from the file's bytes
};

// The error says what is wrong, without naming the file.
bool sample_file_parse(struct span bytes, const struct header_layout *stated,
		       struct sample_file *file, GError **error);

// False after the last node. A key may come twice.
static inline bool sample_file_next(struct sample_file *file, uint64_t *key, uint32_t *count)
{
	*key = cursor_u64(&file->nodes);
	*count = cursor_u32(&file->nodes);
	cursor_skip(&file->nodes, sizeof(uint32_t));
	return !file->nodes.overrun;
}

struct cpu_type {
	const char *directory, *name;
};

const struct cpu_type *cpu_type_of(uint32_t version, uint32_t number);

// Each is NULL if unknown. The caller frees them.
struct event_texts {
	char *description, *mask_description;
};

// From OProfile's event files under `events_dir`, or else from what is built in.
struct event_texts describe_event(const char *events_dir, const char *cpu_directory,
				  const char *name, uint32_t code, uint32_t unit_mask);

// Warns of the losses that the session's stats directory records.
void warn_of_losses(struct import *import, const char *session);
