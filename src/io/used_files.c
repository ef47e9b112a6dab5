#include "io/used_files.h"

#include "base/catalog.h"

#include <pthread.h>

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
	pthread_mutex_lock(&lock);
	files = files ?: catalog_of(struct used_file);
	catalog_add(files, &(struct inode){ file->st_dev, file->st_ino });
	pthread_mutex_unlock(&lock);
}

bool used_files_have(const struct stat *file)
{
	struct inode key = { file->st_dev, file->st_ino };
	pthread_mutex_lock(&lock);
	bool found = files && catalog_find(files, &key) != NO_ID;
	pthread_mutex_unlock(&lock);
	return found;
}
