#include "io/scratch.h"

#include "base/limits.h"
#include "base/progress.h"
#include "base/writer.h"
#include "io/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#define HIDDEN_SCRATCH ".opreport-like-"

// Signals belong to the process, so this state is global. The lock is recursive because memory may
// run out in a thread that holds it.
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static GSList *paths;
static sem_t signalled;
static atomic_int caught;
static void (*_Atomic restore_terminal)(void) = progress_erase;

void scratch_lock(void)
{
	pthread_mutex_lock(&lock);
}

void scratch_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

// Removes the files and empty directories in the directory `path`. At the first directory that is
// not empty, it stops, appends that one's name to `path`, and returns true.
static bool empty_or_descend(char path[PATH_MAX])
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		return false;
	_Alignas(struct dirent64) char entries[4096];
	bool descended = false;
	for (ssize_t size; !descended && (size = getdents64(fd, entries, sizeof entries)) > 0;) {
		for (ssize_t at = 0; !descended && at < size;) {
			const struct dirent64 *entry = (const void *)(entries + at);
			const char *name = entry->d_name;
			at += entry->d_reclen;
			if (!strcmp(name, ".") || !strcmp(name, "..") || !unlinkat(fd, name, 0) ||
			    !unlinkat(fd, name, AT_REMOVEDIR) || errno != ENOTEMPTY)
				continue;
			descended = strlen(path) + strlen("/") + strlen(name) < PATH_MAX;
			if (descended) {
				g_strlcat(path, "/", PATH_MAX);
				g_strlcat(path, name, PATH_MAX);
			}
		}
	}
	close(fd);
	return descended;
}

// Unlike nftw(), this allocates nothing, so it still works when memory has run out.
static void remove_tree(const char *top)
{
	char path[PATH_MAX];
	g_strlcpy(path, top, sizeof path);
	for (;;) {
		if (empty_or_descend(path))
			continue;
		if (remove(path) || !strcmp(path, top))
			return;
		*strrchr(path, '/') = '\0';
	}
}

// Keeps the lock, so that no other thread makes a file or ends the process meanwhile.
static void remove_before_ending(void)
{
	scratch_lock();
	for (const GSList *path = paths; path; path = path->next)
		remove_tree(path->data);
}

void scratch_remove_all(void)
{
	remove_before_ending();
	g_clear_slist(&paths, g_free);
	scratch_unlock();
}

G_GNUC_NORETURN static void end_with_error(const char *message)
{
	remove_before_ending();
	restore_terminal();
	fprintf(stderr, "opreport-like: error: %s\n", message);
	_exit(EXIT_FAILURE);
}

void scratch_end_out_of_memory(void)
{
	end_with_error("out of memory");
}

static void end_by_signal(int number)
{
	remove_before_ending();
	restore_terminal();
	signal(number, SIG_DFL);
	raise(number);
}

// The thread that a signal interrupts may be half way through making a file, so another one waits
// to clean up.
static void *clean_up_after_signal(void *unused)
{
	while (sem_wait(&signalled))
		continue;
	end_by_signal(caught);
	return unused;
}

static void on_interruption(int number, siginfo_t *info, void *context)
{
	(void)info, (void)context;
	caught = number;
	sem_post(&signalled);
}

// The main thread's stack grows on demand. A fault well within its limit means that the kernel had
// no memory for it.
static bool stack_could_not_grow(const siginfo_t *fault)
{
	enum { MOST_STACK = 64 << 20, MARGIN = 64 << 10 };
	struct rlimit limit;
	getrlimit(RLIMIT_STACK, &limit);
	// The program's name lies at the top of that stack.
	uintptr_t top = getauxval(AT_EXECFN), address = (uintptr_t)fault->si_addr;
	return fault->si_code == SEGV_MAPERR && address < top &&
	       top - address + MARGIN < MIN(limit.rlim_cur, MOST_STACK);
}

static void on_fault(int number, siginfo_t *fault, void *context)
{
	(void)context;
	if (number == SIGBUS)
		end_with_error("a file shrank while it was read");
	if (number == SIGSEGV && stack_could_not_grow(fault))
		scratch_end_out_of_memory();
	end_by_signal(number);
}

static void on_fatal_log(const char *domain, GLogLevelFlags level, const char *message, void *data)
{
	if (!strcmp(message, "out of memory") || strstr(message, "failed to allocate"))
		scratch_end_out_of_memory();
	g_log_default_handler(domain, level, message, data);
}

// A signal that nohup or a shell has us ignore stays ignored, and a sanitizer keeps its handlers.
// SIGBUS is always ours, as it comes from an input and not from a fault of the program.
static void catch_signal(int number, void (*handler)(int, siginfo_t *, void *))
{
	struct sigaction before, action = { .sa_sigaction = handler,
					    .sa_flags = SA_RESTART | SA_SIGINFO | SA_ONSTACK };
	if (!sigaction(number, NULL, &before) && (before.sa_handler == SIG_DFL || number == SIGBUS))
		sigaction(number, &action, NULL);
}

static void watch_memory(void)
{
	g_log_set_handler(NULL, G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_fatal_log, NULL);
	g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_fatal_log, NULL);
	// Where a size is beyond belief, libdw and libiberty print a message and call exit().
	atexit(scratch_remove_all);
	// A handler cannot run on a stack that could not grow. A sanitizer has set up its own.
	static char spare[1 << 16];
	stack_t before;
	if (!sigaltstack(NULL, &before) && before.ss_flags & SS_DISABLE)
		sigaltstack(&(stack_t){ .ss_sp = spare, .ss_size = sizeof spare }, NULL);
}

void scratch_watch_signals(void)
{
	static const int faults[] = { SIGBUS, SIGSEGV, SIGABRT, SIGTRAP };
	for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
		catch_signal(faults[i], on_fault);
	watch_memory();

	pthread_t thread;
	sem_init(&signalled, 0, 0);
	if (pthread_create(&thread, NULL, clean_up_after_signal, NULL))
		return;
	pthread_detach(thread);
	static const int interruptions[] = { SIGINT, SIGTERM, SIGHUP };
	for (size_t i = 0; i < G_N_ELEMENTS(interruptions); i++)
		catch_signal(interruptions[i], on_interruption);
}

void scratch_call_before_ending(void (*restore)(void))
{
	static const int faults[] = { SIGFPE, SIGILL, SIGSYS };
	static const int others[] = { SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM,
				      SIGPROF, SIGXCPU, SIGIO,   SIGPWR };
	restore_terminal = restore;
	atexit(restore);
	for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
		catch_signal(faults[i], on_fault);
	for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
		catch_signal(others[i], on_interruption);
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		catch_signal(number, on_interruption);
}

// Lists a name before its file is made, since memory may run out in between. Needs the lock.
static char *list_template(const char *directory, const char *name)
{
	paths = g_slist_prepend(paths, g_build_filename(directory, name, NULL));
	return paths->data;
}

static void unlist_last(void)
{
	g_free(paths->data);
	paths = g_slist_delete_link(paths, paths);
}

static const char *make_directory(const char *parent, const char *name, GError **error)
{
	scratch_lock();
	const char *path = g_mkdtemp(list_template(parent, name));
	if (!path) {
		(void)fail(error, "cannot make a directory in %s: %s", parent, g_strerror(errno));
		unlist_last();
	}
	scratch_unlock();
	return path;
}

const char *scratch_directory(GError **error)
{
	return make_directory(g_get_tmp_dir(), "opreport-like-XXXXXX", error);
}

// The lock on a directory does not reach other hosts that share it, so each has names of its own.
static char *hidden_name(const char *end)
{
	return g_strdup_printf(HIDDEN_SCRATCH "%08x-%s", g_str_hash(g_get_host_name()), end);
}

// Returns whether a hidden directory in `parent` is locked. If it `sweeps`, it removes the others.
static bool survey(const char *parent, bool sweeps)
{
	g_autoptr(GPtrArray) names = directory_names(parent);
	g_autofree char *prefix = hidden_name("");
	bool any_locked = false;
	for_each_pointer(const char, name, names) {
		g_autofree char *path = g_str_has_prefix(name, sweeps ? prefix : HIDDEN_SCRATCH)
						? g_build_filename(parent, name, NULL)
						: NULL;
		int fd = path ? open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1;
		if (fd < 0)
			continue;
		// Without locks, its maker is known neither to run nor to be gone.
		int cause = flock(fd, LOCK_SH | LOCK_NB) ? errno : 0;
		any_locked |= cause == EWOULDBLOCK;
		struct stat status;
		if (sweeps && !cause && !fstat(fd, &status) && status.st_uid == geteuid()) {
			// An empty one may be about to be locked.
			g_autoptr(GPtrArray) contents = directory_names(path);
			if (contents->len)
				remove_tree(path);
		}
		close(fd);
	}
	return any_locked;
}

const char *scratch_directory_in(const char *parent, GError **error)
{
	survey(parent, true);
	g_autofree char *name = hidden_name("XXXXXX");
	const char *path = make_directory(parent, name, error);
	// This stays open, and so locked, until the process ends.
	int fd = path ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
	if (fd >= 0)
		(void)TEMP_FAILURE_RETRY(flock(fd, LOCK_EX));
	return path;
}

bool scratch_is_used_in(const char *parent)
{
	return survey(parent, false);
}

bool scratch_holds(const char *file)
{
	bool holds = false;
	scratch_lock();
	for (const GSList *path = paths; path && !holds; path = path->next) {
		g_autofree char *real = path_resolve("", path->data);
		holds = real && is_below(file, real);
	}
	scratch_unlock();
	return holds;
}

int scratch_file_beside(const char *path, const char **made, GError **error)
{
	g_autofree char *directory = g_path_get_dirname(path);
	scratch_lock();
	char *name = list_template(directory, HIDDEN_SCRATCH "XXXXXX");
	int fd = g_mkstemp_full(name, O_WRONLY | O_CLOEXEC, 0666);
	if (fd < 0) {
		(void)fail(error, "cannot write %s: %s", path, g_strerror(errno));
		unlist_last();
	} else {
		*made = name;
	}
	scratch_unlock();
	return fd;
}

int scratch_anonymous_file(GError **error)
{
	g_autofree char *path = NULL;
	scratch_lock();
	int fd = g_file_open_tmp("opreport-like-XXXXXX", &path, error);
	if (fd >= 0)
		unlink(path);
	scratch_unlock();
	return fd;
}

static char *save(int fd, const char *name, GError **error)
{
	const char *directory = scratch_directory(error);
	if (!directory)
		return NULL;
	g_autofree char *path = g_build_filename(directory, name, NULL);
	scratch_lock();
	g_autoptr(Writer) out = writer_new(open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
	scratch_unlock();
	char buffer[1 << 16];
	ssize_t got = out->fd < 0 ? -1 : 0;
	uint64_t size = 0;
	while (got >= 0 && !out->failure && (got = read(fd, buffer, sizeof buffer)) > 0) {
		put_bytes(out, buffer, (size_t)got);
		out->failure = (size += (uint64_t)got) > MAX_UNPACKED_BYTES ? EFBIG : out->failure;
	}
	int cause = got < 0 ? errno : 0;
	writer_flush(out);
	if (out->fd >= 0)
		close(out->fd);
	if (!cause && !out->failure)
		return g_steal_pointer(&path);
	return fail_null(error, "cannot keep %s in %s: %s", name, directory,
			 g_strerror(cause ?: out->failure));
}

char *scratch_save_input(const char *path, GError **error)
{
	if (!strcmp(path, "-"))
		return save(STDIN_FILENO, "standard input", error);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return fail_null(error, "%s: %s", path, g_strerror(errno));
	char *copy = save(fd, base_name(path), error);
	close(fd);
	return copy;
}
