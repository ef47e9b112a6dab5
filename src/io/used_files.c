#include "io/used_files.h"

#include "base/catalog.h"

struct used_file {
	struct inode {
		uint64_t device, number;
	} key;
};

// Files are opened from everywhere, so this state is global.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Catalog *files;

void used_files_add(const struct stat *file)
{
	hold_lock(&lock);
	files = files ?: catalog_of(struct used_file);
	catalog_add(files, &(struct inode){ file->st_dev, file->st_ino });
}

bool used_files_have(const struct stat *file)
{
	struct inode key = { file->st_dev, file->st_ino };
	hold_lock(&lock);
	return files && catalog_find(files, &key) != NO_ID;
}
