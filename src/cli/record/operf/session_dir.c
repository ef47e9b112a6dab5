#include "session_dir.h"

#include "io/files.h"
#include "io/scratch.h"

#include <errno.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#define DEFAULT_SESSION_DIR "oprofile_data"

static bool cannot(const char *verb, const char *path, GError **error)
{
	return fail(error, "cannot %s %s: %s", verb, path, g_strerror(errno));
}

static bool make_directory(const char *path, mode_t mode, bool *made, GError **error)
{
	*made = !mkdir(path, mode);
	return *made || (errno == EEXIST && is_directory(path)) || cannot("make", path, error);
}

// A long recording should not fail at its end, as it would after `sudo operf` in this directory.
static bool check_permission(const SessionDir *directory, const char *session, GError **error)
{
	g_autofree char *path = g_build_filename(directory->samples, session, NULL);
	return !access(path, W_OK | X_OK) || errno == ENOENT ||
	       fail(error,
		    "Unable to %s at %s: %s; make it writable, or give another --session-dir",
		    directory->appends ? "write to sample data directory"
				       : "remove old sample data",
		    path, g_strerror(errno));
}

// What lies in our scratch directory goes with it. A path that does not exist counts as moved.
static bool move(const char *from, const char *to, GError **error)
{
	struct stat status;
	return (lstat(from, &status) && errno == ENOENT) || !rename(from, to) ||
	       cannot("move", from, error);
}

static bool make_workplace(SessionDir *directory, GError **error)
{
	if (!(directory->workplace = scratch_directory_in(directory->samples, error)))
		return false;
	// Such names sort by age, and stay distinct when users copy sessions into one.
	g_autoptr(GDateTime) now = g_date_time_new_now_utc();
	g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S.%f");
	directory->recording = g_strdup_printf("%s/current/" RECORDINGS "/%s-%d",
					       directory->workplace, time, getpid());
	return !g_mkdir_with_parents(directory->recording, 0775) ||
	       cannot("make", directory->recording, error);
}

SessionDir *session_dir_open(const char *named, bool appends, GError **error)
{
	if (named && !is_directory(named))
		return fail_null(error, "Passed session-dir %s is not a directory", named);
	g_autoptr(SessionDir) directory = g_new(SessionDir, 1);
	*directory = (SessionDir){ .path = g_strdup(named ?: DEFAULT_SESSION_DIR),
				   .appends = appends,
				   .lock = -1 };
	directory->samples = g_build_filename(directory->path, "samples", NULL);
	bool done =
		make_directory(directory->path, 0775, &directory->made_path, error) &&
		make_directory(directory->samples, named ? 0700 : 0775, &directory->made_samples,
			       error) &&
		check_permission(directory, "current", error) &&
		check_permission(directory, appends ? "current/" RECORDINGS : "previous", error) &&
		make_workplace(directory, error);
	return done ? g_steal_pointer(&directory) : NULL;
}

void session_dir_free(SessionDir *directory)
{
	scratch_remove_all();
	// An empty session directory would hide a perf.data from opreport. rmdir() spares any
	// other.
	if (directory->made_samples)
		rmdir(directory->samples);
	if (directory->made_path)
		rmdir(directory->path);
	sessions_unlock(directory->lock);
	g_free(directory->path);
	g_free(directory->samples);
	g_free(directory->recording);
	g_free(directory);
}

void session_dir_lock(SessionDir *directory)
{
	directory->lock = sessions_lock(directory->samples, LOCK_EX);
}

// If a step fails, those before it are taken back.
static bool rotate(const SessionDir *directory, const char *current, GError **error)
{
	g_autofree char *fresh = g_build_filename(directory->workplace, "current", NULL);
	g_autofree char *previous = g_build_filename(directory->samples, "previous", NULL);
	g_autofree char *dropped = g_build_filename(directory->workplace, "dropped", NULL);
	const char *const paths[] = { dropped, previous, current, fresh };
	size_t moved = 0, steps = G_N_ELEMENTS(paths) - 1;
	while (moved < steps && move(paths[moved + 1], paths[moved], error))
		moved++;
	for (size_t step = moved; moved < steps && step--;)
		move(paths[step], paths[step + 1], NULL);
	return moved == steps;
}

static bool append(const SessionDir *directory, const char *current, GError **error)
{
	g_autofree char *parent = g_build_filename(current, RECORDINGS, NULL);
	g_autofree char *place = g_build_filename(parent, base_name(directory->recording), NULL);
	return (!g_mkdir_with_parents(parent, 0775) || cannot("make", parent, error)) &&
	       move(directory->recording, place, error);
}

// Adds to a text file. The old one is replaced, so that no link leads our writing elsewhere.
static void update_file(const char *directory, const char *name,
			char *change(const char *old, int64_t samples), int64_t samples)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	g_autoptr(GBytes) old =
		g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? NULL : file_read(path, NULL);
	g_autofree char *text = change(old ? span_of_bytes(old).at : "", samples);
	g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666, NULL);
}

static char *longer_log(const char *old, int64_t samples)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autofree char *time = g_date_time_format(now, "%c");
	return g_strdup_printf("%sProfiling stopped at %s\nNr. non-backtrace samples: %" PRId64
			       "\n\n",
			       old, time, samples);
}

static char *larger_total(const char *old, int64_t samples)
{
	return g_strdup_printf("%" PRId64, add_counts(g_ascii_strtoll(old, NULL, 10), samples));
}

// Only sample files have an ABI, and one that a real operf stated must stay.
static char *any_abi(const char *old, int64_t samples)
{
	(void)samples;
	return *old ? g_strdup(old)
		    : g_strdup_printf("little_endian 0x%x\n", G_BYTE_ORDER == G_LITTLE_ENDIAN);
}

bool session_dir_commit(SessionDir *directory, int64_t samples, GError **error)
{
	g_autofree char *current = g_build_filename(directory->samples, "current", NULL);
	if (!(directory->appends ? append : rotate)(directory, current, error))
		return false;
	// Scripts read or copy these, and no report needs them.
	g_autofree char *stats = g_build_filename(current, "stats", NULL);
	mkdir(stats, 0775);
	update_file(stats, "total_samples", larger_total, samples);
	update_file(directory->samples, "operf.log", longer_log, samples);
	update_file(directory->path, "abi", any_abi, samples);
	return true;
}
