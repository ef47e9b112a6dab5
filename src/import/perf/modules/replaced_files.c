#include "replaced_files.h"

#include <fcntl.h>

// A path on one device. Containers have the same paths on devices of their own.
struct place {
	dev_t device;
	uint32_t latest; // the module that was mapped last; NO_ID if all were before the recording
};

struct edition {
	uint32_t place;
	uint64_t first_mapped;
};

struct Editions {
	Interner *places;
	Interner *modules;          // a module -> struct edition
	struct timespec start, end; // of the recording, by the wall clock; zero if unknown
};

// perf creates its file as it starts. A copy of that file spans no time.
Editions *editions_new(const char *name, const struct stat *status)
{
	Editions *editions = g_new(Editions, 1);
	*editions = (Editions){ .places = interner_new(sizeof(struct place)),
				.modules = interner_new(sizeof(struct edition)) };
	struct statx more;
	if (status && !statx(AT_FDCWD, name, 0, STATX_INO | STATX_BTIME, &more) &&
	    more.stx_mask & STATX_BTIME && more.stx_ino == status->st_ino) {
		editions->start =
			(struct timespec){ more.stx_btime.tv_sec, more.stx_btime.tv_nsec };
		editions->end = status->st_mtim;
	}
	return editions;
}

void editions_free(Editions *editions)
{
	interner_free(editions->places);
	interner_free(editions->modules);
	g_free(editions);
}

void editions_add(Editions *editions, uint32_t module, const char *path, dev_t device,
		  uint64_t time)
{
	g_autoptr(GString) key = g_string_new_len((const char *)&device, sizeof device);
	g_string_append(key, path);
	uint32_t known = editions->places->count;
	uint32_t id = interner_add(editions->places, key->str, key->len);
	struct place *place = interner_value(editions->places, id);
	if (id == known)
		*place = (struct place){ device, NO_ID };
	if (time)
		place->latest = module;
	known = editions->modules->count;
	struct edition *edition = interner_put(editions->modules, &module, sizeof module);
	*edition = (struct edition){ id, editions->modules->count > known ? time
									  : edition->first_mapped };
}

// NULL if the module was not added.
static const struct edition *edition_of(const Editions *editions, uint32_t module)
{
	uint32_t id = interner_find(editions->modules, &module, sizeof module);
	return id == NO_ID ? NULL : interner_value(editions->modules, id);
}

static const struct place *place_of(const Editions *editions, uint32_t module)
{
	const struct edition *edition = edition_of(editions, module);
	return edition ? interner_value(editions->places, edition->place) : NULL;
}

uint32_t editions_successor(const Editions *editions, uint32_t module)
{
	const struct place *place = place_of(editions, module);
	return place && place->latest != module ? place->latest : NO_ID;
}

static bool is_before(struct timespec a, struct timespec b)
{
	return (COMPARE(a.tv_sec, b.tv_sec) ?: COMPARE(a.tv_nsec, b.tv_nsec)) < 0;
}

bool editions_written_meanwhile(const Editions *editions, uint32_t module, const struct stat *file)
{
	const struct place *place = place_of(editions, module);
	return place && place->device == file->st_dev &&
	       is_before(editions->start, file->st_mtim) && is_before(file->st_mtim, editions->end);
}

// The two clocks meet only at the end: perf wrote its file some time after the last record.
bool editions_written_after_mapping(const Editions *editions, uint32_t module,
				    const struct stat *file, uint64_t last_time)
{
	if (!editions_written_meanwhile(editions, module, file))
		return false;
	uint64_t mapped = edition_of(editions, module)->first_mapped;
	double before_end = 1e9 * (double)(editions->end.tv_sec - file->st_mtim.tv_sec) +
			    (double)(editions->end.tv_nsec - file->st_mtim.tv_nsec);
	return mapped < last_time && before_end < (double)(last_time - mapped);
}
