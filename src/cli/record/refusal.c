#include "refusal.h"

#include <errno.h>

static bool matches(const char *pattern, const char *text)
{
	return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

char *perf_failure(const char *said)
{
	GString *text = g_string_new("perf failed:");
	g_auto(GStrv) lines = g_strsplit(said, "\n", -1);
	for (char **line = lines; *line && !matches("^\\s*(Usage:|Run 'perf list')", *line);
	     line++) {
		// The marker under a wrong event points at nothing once the lines are joined.
		const char *words = g_strchomp(g_strdelimit(*line, "\t", ' '));
		words += strspn(words, " \\_");
		if (*words && !g_str_has_suffix(text->str, words) &&
		    !matches("^(Error:$|Failure to open|\\[ perf record:)", words))
			g_string_append_printf(text, " %s", words);
	}
	return g_string_free(text, false);
}

bool lacks_memory(const char *said)
{
	return matches("error mapping pages|failed to mmap with 12", said);
}

static char *explain_level(const struct recording *asked, const struct rights *rights)
{
	// Levels above 2 are Debian's and Ubuntu's, and forbid everything.
	long needed = 2;
	const char *what = "recording";
	if (asked->system_wide) {
		needed = 0;
		what = "recording the whole system";
	} else if (asked->needs_kernel || rights->paranoid == 2) {
		// At level 2, nothing else is refused.
		needed = 1;
		what = "recording waits or other events in the kernel";
	}
	if (rights->privileged || rights->paranoid <= needed)
		return NULL;
	return g_strdup_printf(
		"kernel.perf_event_paranoid is %ld, and %s needs %ld or less; run `sudo sysctl "
		"kernel.perf_event_paranoid=%ld`%s, or %s",
		rights->paranoid, what, needed, needed,
		rights->in_container ? " on the host" : ", which lasts until the next boot",
		rights->in_container && !rights->root_is_privileged
			? "start the container as root with --cap-add=SYS_ADMIN"
			: "record with sudo");
}

char *explain_refusal(const struct recording *asked, const struct rights *rights, const char *said)
{
	// Ubuntu's /usr/bin/perf is a script that looks for the running kernel's own perf.
	if (strstr(said, "perf not found for kernel"))
		return g_strdup("there is no perf for the running kernel; run `sudo apt install "
				"linux-tools-$(uname -r)`, or install linux-tools-generic and put "
				"its directory under /usr/lib/linux-tools first on the PATH");
	if (lacks_memory(said))
		return g_strdup("perf may not lock the memory for its buffers; end your other "
				"recordings, or raise `ulimit -l` or kernel.perf_event_mlock_kb");
	if (matches("tracefs|debugfs|/tracing", said) && !matches("unknown tracepoint", said))
		return g_strdup(
			rights->privileged
				? "tracepoints need tracefs; run `mount -t tracefs none "
				  "/sys/kernel/tracing`"
				: "tracepoints need tracefs, at /sys/kernel/tracing, which you may "
				  "not read; record with sudo");
	// perf blames the kernel's age if it may not even try out a feature.
	bool could_not_try = rights->clock_error && matches("no support|does not support", said);
	if (!could_not_try && !matches("paranoid|permission|not permitted|not implemented", said))
		return perf_failure(said);

	// The kernel's own refusal is EACCES. These come from a filter, or a kernel without events.
	if (rights->clock_error == EPERM || rights->clock_error == ENOSYS)
		return g_strdup(
			rights->in_container || rights->clock_error == EPERM
				? "a seccomp filter forbids perf_event_open, as is usual in a "
				  "container; start that with --cap-add=SYS_ADMIN, or with "
				  "--security-opt seccomp=unconfined, or record from the host with "
				  "-p"
				: "this kernel has no perf events (CONFIG_PERF_EVENTS)");
	if (rights->foreign && !rights->privileged && !asked->system_wide)
		return asked->pid ? g_strdup_printf("process %d is another user's; record as that "
						    "user, or with sudo",
						    asked->pid)
				  : g_strdup_printf("%s runs as another user; record with sudo",
						    asked->command[0]);
	return explain_level(asked, rights) ?: perf_failure(said);
}
