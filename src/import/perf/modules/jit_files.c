#include "jit_files.h"

#include "io/files.h"

#include <time.h>
#include <unistd.h>

// People ask a runtime for its map after they have recorded, as with jcmd. They get this long.
enum { GRACE_SECONDS = 15 * 60 };

bool jit_file_is(struct span path, const char *prefix, const char *suffix, int32_t *pid)
{
	const char *slash = path.size ? memrchr(path.at, '/', path.size) : NULL;
	struct span name = slash ? span_between(slash + 1, span_end(path)) : path;
	uint64_t number;
	if (!span_take(&name, prefix) || !span_ends(name, suffix))
		return false;
	name.size -= strlen(suffix);
	if (!span_to_number(name, 10, &number) || number > INT32_MAX)
		return false;
	*pid = (int32_t)number;
	return true;
}

static double seconds_now(clockid_t clock)
{
	struct timespec now = { 0 };
	clock_gettime(clock, &now);
	return seconds_of(now);
}

static double time_of_boot(void)
{
	return seconds_now(CLOCK_REALTIME) - seconds_now(CLOCK_BOOTTIME);
}

// A pipe is taken to come straight from perf.
static double end_of_recording(const PerfImages *images)
{
	return images->status ? seconds_of(images->status->st_mtim) : seconds_now(CLOCK_REALTIME);
}

// Returns the text of a file under /proc/PID, which is empty if there is no such process.
static GBytes *process_file(int32_t pid, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
	return file_read(path, NULL) ?: g_bytes_new_static("", 0);
}

// Tells when the process that now has the pid was started. Fails if there is none.
static bool start_of_process(int32_t pid, double *start)
{
	enum { WORDS_BEFORE_START = 19 }; // counted from the end of the command's name
	g_autoptr(GBytes) text = process_file(pid, "stat");
	const char *name_end = strrchr(span_of_bytes(text).at, ')');
	struct span rest = span_of(name_end ? name_end + 1 : "");
	for (int i = 0; i < WORDS_BEFORE_START; i++)
		span_take_word(&rest);
	uint64_t ticks;
	if (!span_to_number(span_take_word(&rest), 10, &ticks))
		return false;
	*start = time_of_boot() + (double)ticks / (double)sysconf(_SC_CLK_TCK);
	return true;
}

// Returns the pid by which a running process knows itself, which differs in a container.
static int32_t own_pid(int32_t pid)
{
	g_autoptr(GBytes) text = process_file(pid, "status");
	struct span rest = span_of_bytes(text), line;
	uint64_t own = (uint64_t)pid, number;
	while (span_take_line(&rest, &line)) {
		if (!span_take(&line, "NSpid:"))
			continue;
		while (span_to_number(span_take_word(&line), 10, &number))
			own = number;
	}
	return (int32_t)own;
}

// Returns the regular file of that path, as a process whose root is that directory sees it.
static char *file_within(const char *root, const char *path)
{
	g_autofree char *file = path_resolve(root, path);
	return file && is_regular_file(file) ? g_steal_pointer(&file) : NULL;
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;
	return a && b && !stat(a, &first) && !stat(b, &second) && is_same_inode(&first, &second);
}

// The recorded process still runs, perhaps with a /tmp and a pid of its own.
static char *file_of_running(const char *path, int32_t pid)
{
	int32_t named;
	g_autofree char *root = g_strdup_printf("/proc/%d/root", pid);
	g_autofree char *own = jit_file_is(span_of(path), "perf-", ".map", &named)
				       ? g_strdup_printf("/tmp/perf-%d.map", own_pid(pid))
				       : g_strdup(path);
	g_autofree char *file = file_within(root, own);
	return is_same_file(file, own) ? g_steal_pointer(&own) : g_steal_pointer(&file);
}

static struct jit_file file_on_host(const PerfImages *images, const char *path, int32_t pid)
{
	double end = end_of_recording(images), start, latest = end + GRACE_SECONDS;
	if (start_of_process(pid, &start)) {
		char *own = start <= end ? file_of_running(path, pid) : NULL;
		if (own)
			return (struct jit_file){ own, true, false };
		// In a container it wrote no file of this host, and a later process may have.
		if (start <= end && own_pid(pid) != pid)
			return (struct jit_file){ 0 };
		if (start > end)
			latest = MIN(latest, start);
	}
	struct stat status;
	char *file = finder_at_path(images->finder, path);
	return (struct jit_file){
		file, true, file && !stat(file, &status) && seconds_of(status.st_mtim) > latest
	};
}

static char *file_beside_recording(const PerfImages *images, const char *path)
{
	const struct import *import = images->import;
	if (!import->beside)
		return NULL;
	// An archive holds its recording, but a root may not.
	if (!import->archive && import->options->root) {
		g_autofree char *root = path_resolve("", import->options->root);
		if (!root || (strcmp(root, "/") != 0 && strcmp(root, import->beside) != 0 &&
			      !is_below(import->beside, root)))
			return NULL;
	}
	return file_within(import->beside, base_name(path));
}

struct jit_file jit_file_find(PerfImages *images, const char *path, int32_t pid)
{
	struct jit_file own = { 0 };
	if (finder_is_confined(images->finder))
		own.path = finder_at_path(images->finder, path);
	else if (made_on_this_host(images))
		own = file_on_host(images, path, pid);
	// Somebody put a copy there for this recording, so its date says nothing.
	g_autofree char *copy = file_beside_recording(images, path);
	if (!copy && (!own.path || own.is_doubtful)) {
		const GPtrArray *others = finder_by_name(images->finder, path);
		copy = others && others->len == 1 ? g_strdup(others->pdata[0]) : NULL;
	}
	if (!copy || is_same_file(copy, own.path))
		return own;
	g_free(own.path);
	return (struct jit_file){ .path = g_steal_pointer(&copy) };
}

bool jit_file_predates(const PerfImages *images, const char *file, int32_t pid, uint64_t born)
{
	// perf's clock counts from the boot, and is compared with others that drift from it.
	enum { DRIFT_SECONDS = 60 };
	// The date of a recording that was copied is too late, and so is this boot if the recording
	// is of an earlier one. Hence the earlier of the two estimates counts.
	double end = end_of_recording(images), start;
	double boot = MIN(end - (double)images->last_time / 1e9, time_of_boot());
	double earliest = boot + (double)born / 1e9;
	if (!born && start_of_process(pid, &start) && start <= end)
		earliest = start;
	struct stat status;
	return !stat(file, &status) && seconds_of(status.st_mtim) < earliest - DRIFT_SECONDS;
}
