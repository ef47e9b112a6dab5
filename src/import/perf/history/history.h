// What each process had mapped, and what each thread was called, at any time of a recording.
// Records go in as they are read and take effect in order of time; samples are never sorted.
#pragma once

#include "../modules/recorded_images.h"
#include "address_spaces.h"

// What a process runs from one exec to the next.
struct program {
	uint32_t executable; // a module; NO_ID until it is mapped
	uint32_t fallback;   // the executable before, unless an exec surely ended it; or NO_ID
	const char *command;
};

// A task's state from `time` on. Mappings and program are those of the entry for its pid.
struct moment {
	uint64_t time;
	space_id space;
	space_id generated;   // what a jitdump file says of the anonymous mappings
	space_id before_exec; // the space that the process's last exec dropped, or EMPTY_SPACE
	uint64_t born;        // when the process was first seen to start; 0 if it ran already
	uint32_t life;        // differs after each fork and exec
	uint32_t program;     // NO_ID if nothing is known
	const char *command;  // NULL if unknown
};

typedef struct {
	const Recording *recording;
	PerfImages *images;
	Maps *maps;
	Interner *tasks;  // id -> GArray of struct moment
	GArray *programs; // struct program
	GStringChunk *commands;
	GArray *waiting;
	GArray *changes; // of generated code, which have yet to take effect; the earliest is last
	uint64_t serial;
	uint32_t lives;
	struct mapping kernel; // the kernel itself; its modules are mapped in KERNEL_TASK
} History;

struct time_span {
	uint64_t first, last;
};

enum { KERNEL_TASK = -1 };

History *history_new(const Recording *recording, PerfImages *images);
void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

bool history_wants(uint32_t type);
// Queues such a record, whose trailer is cut off. `made_up` says that it had no time of its own.
void history_add(History *history, uint32_t type, uint16_t misc, struct cursor body, uint64_t time,
		 bool made_up);
// Whether anything would take effect by that time.
bool history_is_due(const History *history, uint64_t time);
// Lets all records up to that time take effect.
void history_advance(History *history, uint64_t time);

// These only read, so any threads may ask between two advances.
const GArray *history_task(const History *history, int32_t id);         // may be NULL
const struct moment *history_moment(const GArray *task, uint64_t time); // never NULL
// The same, and cuts *span down to the times for which that is the answer.
const struct moment *history_moment_within(const GArray *task, uint64_t time,
					   struct time_span *span);
const struct mapping *history_kernel_mapping(const History *history, space_id modules,
					     uint64_t address);
// The task of a sample's process, or NULL. A sample without a process has the kernel's pid.
static inline const GArray *history_process(const History *history, int32_t pid)
{
	return pid == KERNEL_TASK ? NULL : history_task(history, pid);
}

// Some versions of perf's BPF program write the thread's id before that of its process. Only a
// process runs a program, which tells the two apart.
void order_off_cpu_ids(const History *history, struct sample *sample, uint64_t time);
