// The numbers of the perf.data format. They are stated here because a file may be newer than this
// machine's <linux/perf_event.h>, and because that header lacks what perf itself adds.
#pragma once

#include <stdint.h>

// The sizes of a file's parts. A section is an offset and a size.
enum { PIPE_HEADER = 16, FILE_HEADER = 104, SECTION = 16, FEATURE_BITS = 256 };

enum feature {
	FEATURE_BUILD_IDS = 2,
	FEATURE_HOST = 3,
	FEATURE_RELEASE = 4,
	FEATURE_ARCHITECTURE = 6,
	FEATURE_CPU = 8,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_DIRECTORY = 24,
};

enum record_type {
	TYPE_MMAP = 1,
	TYPE_LOST = 2,
	TYPE_COMM = 3,
	TYPE_EXIT = 4,
	TYPE_THROTTLE = 5,
	TYPE_UNTHROTTLE = 6,
	TYPE_FORK = 7,
	TYPE_SAMPLE = 9,
	TYPE_MMAP2 = 10,
	TYPE_LOST_SAMPLES = 13,
	TYPE_SWITCH = 14,
	TYPE_SWITCH_CPU_WIDE = 15,
	TYPE_KSYMBOL = 17,
	TYPE_CALLCHAIN_DEFERRED = 22,

	// From here on the recording tool writes them, not the kernel.
	FIRST_TOOL_TYPE = 64,
	TYPE_ATTR = 64,
	TYPE_EVENT_TYPE = 65,
	TYPE_TRACING_DATA = 66,
	TYPE_BUILD_ID = 67,
	TYPE_FINISHED_ROUND = 68,
	TYPE_AUXTRACE = 71,
	TYPE_EVENT_UPDATE = 78,
	TYPE_FEATURE = 80,
	TYPE_COMPRESSED = 81,
	TYPE_COMPRESSED2 = 83,

	// Android's simpleperf has types of its own. Their `misc` is the high half of their size.
	FIRST_SIMPLEPERF_TYPE = 32768,
	TYPE_SIMPLEPERF_EVENT_ID = 32774,
};

// A record starts with a 32-bit type, 16 bits of `misc` and a 16-bit size that includes all three.
enum { RECORD_MISC_OFFSET = 4, RECORD_SIZE_OFFSET = 6, RECORD_HEADER_SIZE = 8 };

// The low bits of `misc` say where the CPU was. Higher modes are a hypervisor's or a guest's.
enum cpu_mode { MODE_OTHER, MODE_KERNEL, MODE_USER, MODE_MASK = 7 };

// What its high bits mean depends on the record's type.
enum misc_flag {
	MISC_MMAP_DATA = 1 << 13,
	MISC_COMM_EXEC = 1 << 13,
	MISC_FORK_MADE_UP = 1 << 13, // perf wrote it for a process that was already running
	MISC_SWITCH_OUT = 1 << 13,
	MISC_SWITCH_PREEMPTED = 1 << 14,
	MISC_MMAP_BUILD_ID = 1 << 14,
	MISC_BUILD_ID_SIZE = 1 << 15,
	MISC_LOST_TO_BPF_FILTER = 1 << 15,
};

enum { BUILD_ID_BYTES = 20 };

// The kernel's own mapping has this name, followed by that of the symbol by which it is placed.
#define KERNEL_MAPPING "[kernel.kallsyms]"
// x86 maps the kernel's entry code a second time, for page table isolation.
#define KERNEL_ENTRY_MAPPING "__entry_"
// Before its name, an MMAP2 record has this many bytes more than an MMAP record.
enum { MMAP2_ADDED_SIZE = 32 };

enum event_type {
	EVENT_HARDWARE,
	EVENT_SOFTWARE,
	EVENT_TRACEPOINT,
	EVENT_HARDWARE_CACHE,
	EVENT_RAW
};
enum { HARDWARE_CYCLES };
enum {
	SOFTWARE_CPU_CLOCK,
	SOFTWARE_TASK_CLOCK,
	SOFTWARE_CONTEXT_SWITCHES = 3,
	SOFTWARE_BPF_OUTPUT = 10,
};
// On a hybrid CPU, the high half of a hardware event's config picks the kind of core.
enum { CONFIG_PMU_SHIFT = 32 };

// These are positions among the bit-fields of a perf_event_attr.
enum attr_flag {
	ATTR_INHERIT = 1,
	ATTR_EXCLUDE_USER = 4,
	ATTR_EXCLUDE_KERNEL = 5,
	ATTR_FREQ = 10,
	ATTR_SAMPLE_ID_ALL = 18,
	ATTR_EXCLUDE_USER_CHAIN = 22,
	ATTR_COMM_EXEC = 24,
	ATTR_USE_CLOCKID = 25,
	ATTR_CONTEXT_SWITCH = 26,
	ATTR_DEFER_CALLCHAIN = 38,
};

enum { CLOCK_ID_MONOTONIC = 1 };

enum sample_field {
	SAMPLE_IP = 1 << 0,
	SAMPLE_TID = 1 << 1,
	SAMPLE_TIME = 1 << 2,
	SAMPLE_ADDR = 1 << 3,
	SAMPLE_READ = 1 << 4,
	SAMPLE_CALLCHAIN = 1 << 5,
	SAMPLE_ID = 1 << 6,
	SAMPLE_CPU = 1 << 7,
	SAMPLE_PERIOD = 1 << 8,
	SAMPLE_STREAM_ID = 1 << 9,
	SAMPLE_RAW = 1 << 10,
	SAMPLE_BRANCH_STACK = 1 << 11,
	SAMPLE_REGS_USER = 1 << 12,
	SAMPLE_STACK_USER = 1 << 13,
	SAMPLE_IDENTIFIER = 1 << 16,
};

enum read_field { READ_ENABLED = 1, READ_RUNNING = 2, READ_ID = 4, READ_GROUP = 8, READ_LOST = 16 };

enum branch_field {
	BRANCH_ANY = 1 << 3,
	BRANCH_CALL_STACK = 1 << 11,
	BRANCH_HW_INDEX = 1 << 17,
	BRANCH_COUNTERS = 1 << 19,
};

// A branch entry is its source, its target, and a word with these bit-fields.
enum {
	BRANCH_ENTRY_SIZE = 24,
	BRANCH_MISPREDICTED_BIT = 0,
	BRANCH_CYCLES_BIT = 4,
	BRANCH_CYCLES_WIDTH = 16
};

// Call chain entries from here up are no addresses, but say whose the next ones are.
#define FIRST_MARKER ((uint64_t)-4095)
#define MARKER_KERNEL ((uint64_t)-128)
#define MARKER_USER ((uint64_t)-512)
#define MARKER_DEFERRED ((uint64_t)-640)

static inline enum cpu_mode mode_of_marker(uint64_t marker)
{
	if (marker == MARKER_KERNEL)
		return MODE_KERNEL;
	return marker == MARKER_USER || marker == MARKER_DEFERRED ? MODE_USER : MODE_OTHER;
}

// The sums that `perf record --off-cpu` writes at its end have made-up times from here up.
#define FIRST_OFF_CPU_SUM_TIME (UINT64_MAX << 32)

// These are perf's numbers for registers, and so bits of an attr's `user_registers`.
enum {
	X86_AX,
	X86_BX,
	X86_CX,
	X86_DX,
	X86_SI,
	X86_DI,
	X86_BP,
	X86_SP,
	X86_IP,
	X86_FLAGS,
	X86_CS,
	X86_SS,
	X86_DS,
	X86_ES,
	X86_FS,
	X86_GS,
	X86_R8,
	X86_R9,
	X86_R10,
	X86_R11,
	X86_R12,
	X86_R13,
	X86_R14,
	X86_R15,
	X86_REGISTERS
};
enum { AARCH64_LR = 30, AARCH64_SP, AARCH64_PC };
