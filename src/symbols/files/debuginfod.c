#include "debuginfod.h"

#include <dlfcn.h>
#include <unistd.h>

typedef int find_function(void *client, const unsigned char *build_id, int size, char **path);

struct Debuginfod {
	void *client;
	void (*end)(void *client);
	find_function *find_debuginfo, *find_executable;
	int (*find_source)(void *client, const unsigned char *build_id, int size,
			   const char *source, char **path);
	pthread_mutex_t lock;
};

Debuginfod *debuginfod_open(GError **error)
{
	const char *urls = g_getenv("DEBUGINFOD_URLS");
	if (!urls || !*urls)
		return fail_null(error, "--debuginfod needs a server: set DEBUGINFOD_URLS");
	void *library = dlopen("libdebuginfod.so.1", RTLD_NOW);
	void *(*begin)(void) = library ? dlsym(library, "debuginfod_begin") : NULL;
	void *client = begin ? begin() : NULL;
	if (!client)
		return fail_null(error,
				 "--debuginfod needs libdebuginfod (Debian: libdebuginfod1)");
	Debuginfod *self = g_new(Debuginfod, 1);
	*self = (Debuginfod){ client,
			      dlsym(library, "debuginfod_end"),
			      dlsym(library, "debuginfod_find_debuginfo"),
			      dlsym(library, "debuginfod_find_executable"),
			      dlsym(library, "debuginfod_find_source"),
			      PTHREAD_MUTEX_INITIALIZER };
	return self;
}

void debuginfod_free(Debuginfod *client)
{
	if (client)
		client->end(client->client);
	g_free(client);
}

static char *path_if_found(int fd, char *path)
{
	if (fd < 0)
		return NULL;
	close(fd);
	return path;
}

char *debuginfod_fetch(Debuginfod *client, const char *build_id, bool executable)
{
	if (!client)
		return NULL;
	char *path = NULL;
	pthread_mutex_lock(&client->lock);
	// A size of 0 says that the id is in hex.
	int fd = (executable ? client->find_executable : client->find_debuginfo)(
		client->client, (const unsigned char *)build_id, 0, &path);
	pthread_mutex_unlock(&client->lock);
	return path_if_found(fd, path);
}

char *debuginfod_fetch_source(Debuginfod *client, const char *build_id, const char *source)
{
	if (!client || !build_id)
		return NULL;
	char *path = NULL;
	pthread_mutex_lock(&client->lock);
	int fd = client->find_source(client->client, (const unsigned char *)build_id, 0, source,
				     &path);
	pthread_mutex_unlock(&client->lock);
	return path_if_found(fd, path);
}
