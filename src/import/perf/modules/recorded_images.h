// The images that a recording names. open_images.h finds their files.
#pragma once

#include "../../common/modules.h"
#include "../format/recording.h"
#include "kallsyms_copy.h"
#include "replaced_files.h"

enum file_kind {
	KIND_NAMELESS,
	KIND_FILE,
	KIND_VDSO,
	KIND_JIT_MAP,
	KIND_JIT_DUMP,
	KIND_KERNEL,
	KIND_KERNEL_MODULE,
};

// What a mapping says of the file behind it. Absent parts are zero.
struct file_identity {
	uint64_t inode, generation;
	// Those of a kernel module. Code that the kernel generated has a start, and for a JIT map
	// that is the time at which its process was born.
	uint64_t start, end;
	char build_id[43];
	bool narrow; // the vDSO of a 32-bit process
	enum file_kind kind;
};

struct perf_image {
	struct module module;
	struct file_identity identity;
	uint32_t index;        // among the modules
	bool is_where_written; // of a JIT map; see struct jit_file
};

typedef struct {
	struct import *import;
	const Recording *recording;
	Modules *modules;
	Finder *finder; // that of the modules
	Interner *known;
	ReplacedFiles *replaced;
	const char *directory;     // or NULL
	const struct stat *status; // of the recording; NULL for a pipe
	// The recording places the kernel by this symbol. Its address is 0 if it was hidden.
	const char *anchor;
	uint64_t anchor_address;
	KallsymsAhead *kallsyms_ahead; // or NULL
	uint64_t last_time;            // of the records, once all are read
} PerfImages;

enum { UNKNOWN_MODULE }; // where addresses in no mapping go

// Adds an image unless it is known, and returns its index among the modules. In the kernel and in
// JIT code an offset is the address itself. Elsewhere it counts from the start of the file or of
// the kernel module.
uint32_t perf_images_add(PerfImages *images, struct span path,
			 const struct file_identity *identity);

// Returns the build-id from its mapping or from the header, or NULL.
const char *recorded_id(const PerfImages *images, const struct perf_image *image);
bool made_on_this_host(const PerfImages *images);

static inline struct module *perf_module(const PerfImages *images, uint32_t index)
{
	return images->modules->all->pdata[index];
}
