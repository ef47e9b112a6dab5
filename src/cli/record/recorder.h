// Runs `perf record` as a child, for `record` and operf. Only one recorder may exist at a time.
//
// We start the command ourselves, hold it before its first instruction, and attach perf to it.
// So it has our streams and environment, we learn how it ended, and perf's messages stay apart.
#pragma once

#include "recording.h"

typedef struct {
	const char *file;   // perf writes to this private scratch file; rename it to keep it
	int stop_signal;    // that which stopped the recording, or 0
	int command_ending; // as waitpid() gives it; 0 without a command
	pid_t command;      // 0 once it has ended

	struct recording asked;
	pid_t perf; // 0 once it has ended
	int perf_ending;
	int control, messages; // perf's socket for commands, and the file that takes what it prints
} Recorder;

// The code of the error when perf may not lock the memory for its buffers.
enum { BUFFERS_TOO_LARGE = 1 };

// Returns once perf is recording. The command has not run yet. The error says why recording is
// refused and what to do; it is of G_SPAWN_ERROR if the command cannot be run.
// The recorder borrows the texts of `recording`.
Recorder *recorder_start(const struct recording *recording, GError **error);
// Lets the command run, and records until it ends; without one, until the attached process does.
// SIGINT, SIGTERM and SIGHUP stop the recording sooner, but a typed Ctrl-C is left to a command
// that is itself recorded, unless `kills_command`.
void recorder_run(Recorder *recorder);
// Follows that. Ends the command if it still runs, and waits until `file` is complete. Fails if
// perf did.
bool recorder_finish(Recorder *recorder, GError **error);
// Kills perf and the command if they are still there, and gives the signals their old handlers.
void recorder_free(Recorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recorder, recorder_free)
