#include "machine.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

int try_event(uint32_t type, uint64_t config)
{
	struct perf_event_attr event = { .type = type,
					 .size = PERF_ATTR_SIZE_VER0,
					 .config = config,
					 .sample_period = 1000000, // Some counters cannot sample.
					 .disabled = true,
					 .exclude_kernel = true,
					 .exclude_hv = true };
	int fd = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

bool may_have_counters(void)
{
	int cause = try_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	return !cause || cause == EACCES || cause == EPERM;
}

long kernel_setting(const char *name, long otherwise)
{
	g_autofree char *path = g_strconcat("/proc/sys/kernel/", name, NULL), *text = NULL;
	return g_file_get_contents(path, &text, NULL, NULL) ? strtol(text, NULL, 10) : otherwise;
}

static bool has_capability(unsigned capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
	return !syscall(SYS_capget, &header, sets) &&
	       sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

// Capabilities in a user namespace, as in a rootless container, count for nothing here. Only the
// first namespace maps all 2^32 - 1 users.
static bool in_user_namespace(void)
{
	g_autofree char *map = NULL;
	return g_file_get_contents("/proc/self/uid_map", &map, NULL, NULL) &&
	       !strstr(map, "4294967295");
}

static bool is_privileged(void)
{
	return !in_user_namespace() &&
	       (has_capability(CAP_PERFMON) || has_capability(CAP_SYS_ADMIN));
}

bool may_sample_kernel(void)
{
	g_autofree char *perf = g_find_program_in_path("perf");
	return kernel_setting("perf_event_paranoid", 2) < 2 || is_privileged() ||
	       (perf && getxattr(perf, "security.capability", NULL, 0) > 0);
}

uint64_t lockable_memory(unsigned cpus)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_MEMLOCK, &limit) || limit.rlim_cur == RLIM_INFINITY ||
	    kernel_setting("perf_event_paranoid", 2) < 0 ||
	    (has_capability(CAP_IPC_LOCK) && !in_user_namespace()))
		return UINT64_MAX;
	return limit.rlim_cur + (uint64_t)kernel_setting("perf_event_mlock_kb", 0) * 1024 * cpus;
}

struct rights rights_here(pid_t pid)
{
	// The files of a set-user-id program there belong to root.
	g_autofree char *maps = g_strdup_printf("/proc/%d/maps", pid);
	struct stat status;
	return (struct rights){
		.paranoid = kernel_setting("perf_event_paranoid", 2),
		.privileged = is_privileged(),
		.root_is_privileged =
			!in_user_namespace() && (prctl(PR_CAPBSET_READ, CAP_PERFMON) > 0 ||
						 prctl(PR_CAPBSET_READ, CAP_SYS_ADMIN) > 0),
		.clock_error = try_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK),
		.in_container = !access("/.dockerenv", F_OK) ||
				!access("/run/.containerenv", F_OK) || g_getenv("container") ||
				g_getenv("KUBERNETES_SERVICE_HOST") || in_user_namespace(),
		.foreign = !stat(maps, &status) && status.st_uid != getuid(),
	};
}
