#include "replaced_files.h"

#include <fcntl.h>

// A path on one device. Containers have the same paths on devices of their own.
struct place {
	dev_t device;
	uint32_t latest; // the module that was mapped last; NO_ID if all were before the recording
};

struct mapped_file {
	uint32_t place;
	uint64_t first_mapped;
};

struct ReplacedFiles {
	Interner *places;
	Interner *modules;          // a module -> struct mapped_file
	struct timespec start, end; // of the recording, by the wall clock; zero if unknown
};

// perf creates its file as it starts. A copy of that file spans no time.
ReplacedFiles *replaced_files_new(const char *name, const struct stat *status)
{
	ReplacedFiles *replaced = g_new(ReplacedFiles, 1);
	*replaced = (ReplacedFiles){ .places = interner_new(sizeof(struct place)),
				     .modules = interner_new(sizeof(struct mapped_file)) };
	struct statx more;
	if (status && !statx(AT_FDCWD, name, 0, STATX_INO | STATX_BTIME, &more) &&
	    more.stx_mask & STATX_BTIME && more.stx_ino == status->st_ino) {
		replaced->start =
			(struct timespec){ more.stx_btime.tv_sec, more.stx_btime.tv_nsec };
		replaced->end = status->st_mtim;
	}
	return replaced;
}

void replaced_files_free(ReplacedFiles *replaced)
{
	interner_free(replaced->places);
	interner_free(replaced->modules);
	g_free(replaced);
}

void replaced_files_add(ReplacedFiles *replaced, uint32_t module, const char *path, dev_t device,
			uint64_t time)
{
	g_autoptr(GString) key = g_string_new_len((const char *)&device, sizeof device);
	g_string_append(key, path);
	uint32_t known = replaced->places->count;
	uint32_t id = interner_add(replaced->places, key->str, key->len);
	struct place *place = interner_value(replaced->places, id);
	if (id == known)
		*place = (struct place){ device, NO_ID };
	if (time)
		place->latest = module;
	known = replaced->modules->count;
	struct mapped_file *mapped = interner_put(replaced->modules, &module, sizeof module);
	*mapped =
		(struct mapped_file){ id, replaced->modules->count > known ? time
									   : mapped->first_mapped };
}

// NULL if the module was not added.
static const struct mapped_file *mapped_file_of(const ReplacedFiles *replaced, uint32_t module)
{
	uint32_t id = interner_find(replaced->modules, &module, sizeof module);
	return id == NO_ID ? NULL : interner_value(replaced->modules, id);
}

static const struct place *place_of(const ReplacedFiles *replaced, uint32_t module)
{
	const struct mapped_file *mapped = mapped_file_of(replaced, module);
	return mapped ? interner_value(replaced->places, mapped->place) : NULL;
}

uint32_t replaced_files_successor(const ReplacedFiles *replaced, uint32_t module)
{
	const struct place *place = place_of(replaced, module);
	return place && place->latest != module ? place->latest : NO_ID;
}

static bool is_before(struct timespec a, struct timespec b)
{
	return (COMPARE(a.tv_sec, b.tv_sec) ?: COMPARE(a.tv_nsec, b.tv_nsec)) < 0;
}

bool replaced_files_written_meanwhile(const ReplacedFiles *replaced, uint32_t module,
				      const struct stat *file)
{
	const struct place *place = place_of(replaced, module);
	return place && place->device == file->st_dev &&
	       is_before(replaced->start, file->st_mtim) && is_before(file->st_mtim, replaced->end);
}

// The two clocks meet only at the end: perf wrote its file some time after the last record.
bool replaced_files_written_after_mapping(const ReplacedFiles *replaced, uint32_t module,
					  const struct stat *file, uint64_t last_time)
{
	if (!replaced_files_written_meanwhile(replaced, module, file))
		return false;
	uint64_t first = mapped_file_of(replaced, module)->first_mapped;
	double before_end = 1e9 * (double)(replaced->end.tv_sec - file->st_mtim.tv_sec) +
			    (double)(replaced->end.tv_nsec - file->st_mtim.tv_nsec);
	return first < last_time && before_end < (double)(last_time - first);
}
