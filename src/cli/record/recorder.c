#include "recorder.h"

#include "../terminal.h"
#include "base/notices.h"
#include "io/scratch.h"
#include "refusal.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CONTROL_FD = 3, GRACE_MS = 2000, FOREVER = -1 };

// Signals belong to the process, so this state is global.
static const int watched[] = { SIGCHLD, SIGINT, SIGTERM, SIGHUP };
static struct sigaction old_actions[G_N_ELEMENTS(watched)];
static int wake_up = -1;
static atomic_int stop_signal, stop_requests;
static atomic_bool stop_was_typed;

static void on_signal(int number, siginfo_t *info, void *context)
{
	(void)context;
	int saved = errno;
	if (number != SIGCHLD) {
		stop_was_typed = number == SIGINT && info->si_code == SI_KERNEL;
		stop_signal = number;
		stop_requests++;
	}
	eventfd_write(wake_up, 1);
	errno = saved;
}

static void watch_signals(void)
{
	if (wake_up < 0)
		wake_up = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	stop_signal = stop_requests = 0;
	struct sigaction action = { .sa_sigaction = on_signal,
				    .sa_flags = SA_SIGINFO | SA_RESTART };
	for (size_t i = 0; i < G_N_ELEMENTS(watched); i++) {
		sigaction(watched[i], NULL, &old_actions[i]);
		// A shell has its background jobs ignore SIGINT, yet scripts stop them with it.
		if (watched[i] == SIGINT || old_actions[i].sa_handler != SIG_IGN)
			sigaction(watched[i], &action, NULL);
	}
}

static void reap(pid_t *child, int *ending, int flags)
{
	if (*child && waitpid(*child, ending, flags))
		*child = 0;
}

// Sleeps until a signal comes, a child ends, or `fd` can be read, which it returns. `fd` may be -1.
static bool await(Recorder *recorder, int fd, int milliseconds)
{
	struct pollfd fds[] = { { wake_up, POLLIN, 0 }, { fd, POLLIN, 0 } };
	poll(fds, G_N_ELEMENTS(fds), milliseconds);
	eventfd_read(wake_up, &(eventfd_t){ 0 });
	reap(&recorder->command, &recorder->command_ending, WNOHANG);
	reap(&recorder->perf, &recorder->perf_ending, WNOHANG);
	return fds[1].revents;
}

// Runs between fork and exec.
static void prepare_command(void *unused)
{
	(void)unused;
	signal(SIGXFSZ, SIG_DFL); // main() ignores it and SIGPIPE, which GLib resets.
	for (size_t i = 0; i < G_N_ELEMENTS(watched); i++)
		signal(watched[i], old_actions[i].sa_handler == SIG_IGN ? SIG_IGN : SIG_DFL);
	// The process is to stop just after the exec: any earlier, and our own code would be in the
	// profile. The exec closes this pipe, and when one end goes, the other signals its owner.
	// ptrace() could do the same, but is often forbidden.
	int ends[2];
	if (pipe2(ends, O_CLOEXEC))
		return;
	for (int i = 0; i < 2; i++) {
		fcntl(ends[i], F_SETOWN, getpid());
		fcntl(ends[i], F_SETSIG, SIGSTOP);
		fcntl(ends[i], F_SETFL, O_ASYNC);
	}
	prctl(PR_SET_PDEATHSIG, SIGCONT); // It must not stay stopped if we are killed.
}

static bool start_command(Recorder *recorder, GError **error)
{
	g_autoptr(GError) cause = NULL;
	const char *const *command = recorder->asked.command;
	if (!g_spawn_async(NULL, (char **)command, NULL,
			   G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
				   G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
			   prepare_command, NULL, &recorder->command, &cause)) {
		// GLib's message ends in the system's, in brackets.
		const char *why = (strrchr(cause->message, '(') ?: "(failed)") + 1;
		g_set_error(error, G_SPAWN_ERROR, cause->code, "cannot run %s: %.*s", command[0],
			    (int)strcspn(why, ")"), why);
		return false;
	}
	waitid(P_PID, (id_t)recorder->command, &(siginfo_t){ 0 }, WSTOPPED | WEXITED | WNOWAIT);
	return true;
}

// Runs between fork and exec. In a group of its own, perf does not get the terminal's signals.
static void prepare_perf(void *parent)
{
	setpgid(0, 0);
	// Samples are lost while perf waits for a CPU. This is allowed only with privileges.
	setpriority(PRIO_PROCESS, 0, PRIO_MIN);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != GPOINTER_TO_INT(parent))
		_exit(EXIT_FAILURE);
}

static bool start_perf(Recorder *recorder, const char *perf, GError **error)
{
	const struct recording *asked = &recorder->asked;
	g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(words, g_strdup(perf));
	g_ptr_array_add(words, g_strdup("record"));
	for (const char *const *setting = asked->settings; *setting; setting++)
		g_ptr_array_add(words, g_strdup(*setting));
	g_ptr_array_add(words, g_strdup_printf("--control=fd:%d,%d", CONTROL_FD, CONTROL_FD));
	g_ptr_array_add(words, g_strconcat("--output=", recorder->file, NULL));
	g_ptr_array_add(words,
			asked->system_wide
				? g_strdup("--all-cpus")
				: g_strdup_printf("--pid=%d", asked->pid ?: recorder->command));
	g_ptr_array_add(words, NULL);

	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail(error, "cannot run perf: %s", g_strerror(errno));
	recorder->control = ends[0];
	bool started = g_spawn_async_with_pipes_and_fds(
		NULL, (const char *const *)words->pdata, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
		prepare_perf, GINT_TO_POINTER(getpid()), -1, recorder->messages, recorder->messages,
		&ends[1], &(int){ CONTROL_FD }, 1, &recorder->perf, NULL, NULL, NULL, NULL);
	close(ends[1]);
	return started || fail(error, "cannot run %s", perf);
}

// The last that perf has printed, or else how it ended. The caller frees it.
static char *perf_messages(const Recorder *recorder)
{
	char text[1 << 14];
	off_t start = lseek(recorder->messages, 0, SEEK_END) - (off_t)sizeof text;
	ssize_t size = pread(recorder->messages, text, sizeof text, MAX(start, 0));
	if (size > 0)
		return g_strndup(text, (size_t)size);
	int ending = recorder->perf_ending;
	return WIFSIGNALED(ending) ? g_strdup(g_strsignal(WTERMSIG(ending)))
				   : g_strdup_printf("status %d", WEXITSTATUS(ending));
}

// perf answers commands only in its main loop, when all events are enabled.
static bool await_start(Recorder *recorder, GError **error)
{
	send(recorder->control, "ping\n", strlen("ping\n"), MSG_NOSIGNAL);
	bool answered = false;
	for (int fd = recorder->control; !answered && recorder->perf && !stop_signal;) {
		char answer[16];
		if (await(recorder, fd, FOREVER)) {
			answered = read(fd, answer, sizeof answer) > 0;
			fd = -1;
		}
	}
	if (!answered && stop_signal)
		return fail(error, "interrupted before the recording began");
	g_autofree char *said = perf_messages(recorder);
	// Newer releases go on without an event that they cannot open.
	if (answered && !strstr(said, "which will be removed"))
		return true;
	struct rights rights = rights_here(recorder->asked.pid ?: recorder->command);
	g_autofree char *reason = explain_refusal(&recorder->asked, &rights, said);
	g_set_error_literal(error, error_domain(), lacks_memory(said) ? BUFFERS_TOO_LARGE : 0,
			    reason);
	return false;
}

static bool make_files(Recorder *recorder, GError **error)
{
	// Unlike a file, a scratch directory is removed by the next run if this one is killed.
	g_autofree char *parent = g_path_get_dirname(recorder->asked.beside);
	const char *directory = scratch_directory_in(parent, error);
	g_autofree char *inside = g_build_filename(directory ?: "", "perf.data", NULL);
	int fd = directory ? scratch_file_beside(inside, &recorder->file, error) : -1;
	if (fd < 0) {
		g_prefix_error(error, "cannot write %s: ", recorder->asked.beside);
		return false;
	}
	fchmod(fd, S_IRUSR | S_IWUSR);
	close(fd);
	recorder->messages = memfd_create("perf's messages", MFD_CLOEXEC);
	return recorder->messages >= 0 || fail(error, "cannot run perf: %s", g_strerror(errno));
}

Recorder *recorder_start(const struct recording *recording, GError **error)
{
	g_autofree char *perf = g_find_program_in_path("perf");
	if (!perf)
		return fail_null(error, "recording needs perf, which is not on the PATH; install "
					"the package linux-perf (on Ubuntu, linux-tools-generic)");
	if (recording->pid && kill(recording->pid, 0) && errno == ESRCH)
		return fail_null(error, "there is no process %d", recording->pid);
	g_autoptr(Recorder) recorder = g_new(Recorder, 1);
	*recorder = (Recorder){ .asked = *recording, .control = -1, .messages = -1 };
	watch_signals();
	bool started = make_files(recorder, error) &&
		       (!recording->command || start_command(recorder, error)) &&
		       start_perf(recorder, perf, error) && await_start(recorder, error);
	return started ? g_steal_pointer(&recorder) : NULL;
}

// The terminal signals our whole group, but a command may have left that, as timeout(1) does.
static bool command_got_ctrl_c(const Recorder *recorder)
{
	return stop_was_typed && recorder->command && getpgid(recorder->command) == getpgrp();
}

// The command gets the signal that we got, SIGTERM if it outlasts that for long, and SIGKILL if we
// are asked to stop once more.
static void end_command(Recorder *recorder)
{
	if (recorder->asked.kills_command)
		kill(recorder->command, SIGKILL);
	else if (!command_got_ctrl_c(recorder))
		kill(recorder->command, recorder->stop_signal);
	int64_t end = g_get_monotonic_time() / 1000 + GRACE_MS;
	for (int64_t left = GRACE_MS; recorder->command && left > 0;
	     left = end - g_get_monotonic_time() / 1000)
		await(recorder, -1, (int)left);
	if (recorder->command && !recorder->asked.kills_command)
		tell(NOTE,
		     "the recording has stopped, so the command is sent SIGTERM; Ctrl-C kills it");
	for (int requests = stop_requests; recorder->command; await(recorder, -1, FOREVER))
		kill(recorder->command, stop_requests > requests ? SIGKILL : SIGTERM);
}

void recorder_run(Recorder *recorder)
{
	if (recorder->command)
		kill(recorder->command, SIGCONT);
	const struct recording *asked = &recorder->asked;
	while (asked->command ? recorder->command : recorder->perf) {
		// As under time(1), the recorded command decides what Ctrl-C means.
		if (!asked->kills_command && !asked->pid && !asked->system_wide &&
		    command_got_ctrl_c(recorder))
			atomic_compare_exchange_strong(&stop_signal, &(int){ SIGINT }, 0);
		if (stop_signal)
			break;
		await(recorder, -1, FOREVER);
	}
	recorder->stop_signal = stop_signal;
	// perf has a command for this too, but reads none while samples keep coming.
	if (recorder->perf)
		kill(recorder->perf, SIGINT);
}

bool recorder_finish(Recorder *recorder, GError **error)
{
	if (recorder->command)
		end_command(recorder);
	reap(&recorder->perf, &recorder->perf_ending, 0);
	// After a signal perf ends by that signal, whether it could complete the file or not.
	g_autofree char *said = perf_messages(recorder), *reason = perf_failure(said);
	return !recorder->perf_ending || strstr(said, "Captured and wrote") ||
	       fail(error, "%s", reason);
}

void recorder_free(Recorder *recorder)
{
	pid_t children[] = { recorder->perf, recorder->command };
	for (size_t i = 0; i < G_N_ELEMENTS(children); i++) {
		if (children[i] && !kill(children[i], SIGKILL))
			waitpid(children[i], NULL, 0);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(watched); i++)
		sigaction(watched[i], &old_actions[i], NULL);
	if (recorder->control >= 0)
		close(recorder->control);
	if (recorder->messages >= 0)
		close(recorder->messages);
	g_free(recorder);
}
