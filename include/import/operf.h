// The recordings that our operf keeps in OProfile's sessions. doc/operf.md has the format.
#pragma once

#include "import/import.h"

// In a session, this holds a directory for each recording, with the files that follow.
#define RECORDINGS "{perf}"
#define RECORDING_DESCRIPTION "recording.ini"
#define RECORDING_SAMPLES "perf.data" // or else with ".zst" behind it
#define RECORDING_KALLSYMS "kallsyms"

// perf is told to call the events by this word and their number, counting from 1.
#define OPERF_EVENT "event"

enum { OPERF_VERSION = 1 };

// An event in OProfile's terms.
struct operf_event {
	char *name, *description, *mask_description;
	uint64_t count; // as it was asked for; the samples have the true period
	uint32_t unit_mask;
	bool by_clock; // the CPU clock stood in for it, so the periods are nanoseconds
};

// Frees its strings.
void operf_event_clear(void *event);

// What was said when recording.
typedef struct operf_recording {
	char *cpu, *cpu_type, *mhz; // as in struct machine
	char *kernel;               // KALLSYMS, NO_VMLINUX or the path that -k gave
	bool callgraph, separate_thread, separate_cpu;
	bool is_private; // its programs still run, so their addresses are a secret; not stored
	GArray *events;  // struct operf_event
} OperfRecording;

// It owns all its strings.
OperfRecording *operf_recording_new(void);
void operf_recording_free(OperfRecording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OperfRecording, operf_recording_free)

// The text of RECORDING_DESCRIPTION, which the caller frees.
char *operf_recording_describe(const OperfRecording *recording);
// Errors name no file.
OperfRecording *operf_recording_parse(struct span text, GError **error);

// Returns the file that -k gave, or NULL.
const char *operf_recording_vmlinux(const OperfRecording *recording);

// Fills an empty directory from the file that perf wrote. Stacks are unwound, and what an archive
// leaves out as secret is left out here too. Returns the profile, which is not finished.
Profile *operf_recording_store(const OperfRecording *recording, const char *file,
			       const char *directory, BinaryCache *binaries, GPtrArray *notices,
			       GError **error);

// Waits for the lock on a directory of sessions: LOCK_SH to read them, LOCK_EX to change them.
// Where the file system has no locks, there is no waiting.
typedef int SessionsLock;
SessionsLock sessions_lock(const char *samples, int kind);
void sessions_unlock(SessionsLock lock);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(SessionsLock, sessions_unlock, -1)
