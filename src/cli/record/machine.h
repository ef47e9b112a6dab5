// What this machine lets us record. Nothing here changes a setting.
#pragma once

#include "base/base.h"

// Opens an event of perf_event_open(2) on our own user code, and closes it. Returns 0 or the errno.
// EACCES and EPERM say nothing of the event, and perf may have capabilities that we lack.
int try_event(uint32_t type, uint64_t config);
// False if the kernel says that it cannot count cycles.
bool may_have_counters(void);

// False if perf will get samples of user code only.
bool may_sample_kernel(void);

// The number in /proc/sys/kernel/`name`, or `otherwise`.
long kernel_setting(const char *name, long otherwise);

// Returns how many bytes perf may lock for its buffers on all CPUs together, if the user has no
// other recording.
uint64_t lockable_memory(unsigned cpus);

// The facts that explain a refusal.
struct rights {
	long paranoid;           // kernel.perf_event_paranoid
	bool privileged;         // we have CAP_PERFMON or CAP_SYS_ADMIN, which lift that
	bool root_is_privileged; // sudo would give us those
	int clock_error;         // of try_event() for the CPU clock
	bool in_container;       // as far as it shows
	bool foreign;            // the process to record runs as another user
};

// `pid` is the process to record, or 0.
struct rights rights_here(pid_t pid);
