#include "destination.h"

#include "import/originals.h"
#include "io/files.h"
#include "io/scratch.h"
#include "io/used_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

// The descriptor of ours that a path such as /dev/stdout or /dev/fd/3 leads to, or -1.
static int descriptor_named_by(const char *name)
{
	enum { MOST_LINKS = 8 };
	g_autofree char *descriptors = path_resolve("", "/proc/self/fd");
	g_autofree char *path = g_strdup(name);
	for (unsigned links = 0; descriptors && links < MOST_LINKS; links++) {
		g_autofree char *parent = g_path_get_dirname(path);
		g_autofree char *directory = path_resolve("", parent);
		uint64_t number;
		if (!g_strcmp0(directory, descriptors) &&
		    span_to_number(span_of(base_name(path)), 10, &number) && number <= INT_MAX)
			return (int)number;
		g_autofree char *target = g_file_read_link(path, NULL);
		if (!target || !directory)
			break;
		g_free(path);
		path = g_canonicalize_filename(target, directory);
	}
	return -1;
}

static bool spares_inputs(const Destination *destination, GError **error)
{
	struct stat status;
	return !destination->path || stat(destination->path, &status) || !S_ISREG(status.st_mode) ||
	       !used_files_have(&status) ||
	       fail(error, "-o %s would overwrite an input", destination->name);
}

static bool spares_originals(const Destination *destination, GError **error)
{
	const char *kind = import_kind_of_original(destination->path);
	return !kind ||
	       fail(error, "-o %s would overwrite %s; remove it first, or choose another name",
		    destination->name, kind);
}

bool destination_open(Destination *destination, const char *output, GError **error)
{
	destination->name = output;
	if (!output) {
		destination->out = writer_new(STDOUT_FILENO);
		return true;
	}
	struct stat status;
	bool exists = !stat(output, &status);
	int descriptor = descriptor_named_by(output);
	bool in_place = descriptor >= 0 || (exists && !S_ISREG(status.st_mode));
	destination->path = (in_place ? NULL : path_resolve("", output)) ?: g_strdup(output);
	if (exists && S_ISREG(status.st_mode) &&
	    !(spares_inputs(destination, error) && spares_originals(destination, error)))
		return false;
	int fd = -1;
	// Opening a stream anew fails for a socket, and would not share its position in a file.
	if (descriptor >= 0)
		fd = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
	else if (in_place)
		fd = open(destination->path, O_WRONLY | O_APPEND | O_CLOEXEC);
	else if ((!exists || !access(destination->path, W_OK)) &&
		 (fd = scratch_file_beside(destination->path, &destination->temporary, error)) < 0)
		return false;
	if (fd < 0)
		return fail(error, "cannot write %s: %s", output, g_strerror(errno));
	if (exists && !in_place)
		fchmod(fd, status.st_mode & 0777);
	destination->out = writer_new(fd);
	return true;
}

bool destination_finish(Destination *destination, GError **error)
{
	// Only now is it known what the run has read.
	if (!spares_inputs(destination, error))
		return false;
	Writer *out = destination->out;
	writer_flush(out);
	int cause = out->failure;
	if (destination->path) {
		cause = close(out->fd) && !cause ? errno : cause;
		out->fd = -1;
	}
	if (!cause && destination->temporary && rename(destination->temporary, destination->path))
		cause = errno;
	bool written = !cause || cause == EPIPE ||
		       fail(error, "cannot write %s: %s", destination->path ?: "the report",
			    g_strerror(cause));
	return pager_finish(&destination->pager, written ? error : NULL) && written;
}

void destination_clear(Destination *destination)
{
	if (destination->path && destination->out && destination->out->fd >= 0)
		close(destination->out->fd);
	g_clear_pointer(&destination->out, writer_free);
	g_free(destination->path);
}
