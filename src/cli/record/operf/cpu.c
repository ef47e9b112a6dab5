#include "cpu.h"

#include "../machine.h"
#include "io/files.h"

#include <stdio.h>
#include <sys/utsname.h>

// The first row that fits counts. A row without models is for all others of its maker and family.
static const struct cpu_row {
	const char *maker;
	unsigned family, models[5];
	const char *type;
} cpus[] = {
	{ "GenuineIntel", 6, { 0x0f, 0x16, 0x17, 0x1d }, "i386/core_2" },
	{ "GenuineIntel", 6, { 0x1a, 0x1e, 0x1f, 0x2e }, "i386/core_i7" },
	{ "GenuineIntel", 6, { 0x1c }, "i386/atom" },
	{ "GenuineIntel", 6, { 0x25, 0x2c, 0x2f }, "i386/westmere" },
	{ "GenuineIntel", 6, { 0x2a, 0x2d }, "i386/sandybridge" },
	{ "GenuineIntel", 6, { 0x3a, 0x3e }, "i386/ivybridge" },
	{ "GenuineIntel", 6, { 0x3c, 0x3f, 0x45, 0x46 }, "i386/haswell" },
	{ "GenuineIntel", 6, { 0x3d, 0x47, 0x4f, 0x56 }, "i386/broadwell" },
	{ "GenuineIntel", 6, { 0x4e, 0x55, 0x5e, 0x8e, 0x9e }, "i386/skylake" },
	{ "GenuineIntel", 6, { 0x37, 0x4c, 0x4d }, "i386/silvermont" },
	{ "GenuineIntel", 6, { 0x5c, 0x5f }, "i386/goldmont" },
	{ "GenuineIntel", 6, { 0x7a }, "i386/goldmontplus" },
	{ "GenuineIntel", 6, { 0x57, 0x85 }, "i386/knightslanding" },
	{ "GenuineIntel", 0, { 0 }, "i386/arch_perfmon" },
	{ "AuthenticAMD", 0x0f, { 0 }, "x86-64/hammer" },
	{ "AuthenticAMD", 0x10, { 0 }, "x86-64/family10" },
	{ "AuthenticAMD", 0x11, { 0 }, "x86-64/family11h" },
	{ "AuthenticAMD", 0x12, { 0 }, "x86-64/family12h" },
	{ "AuthenticAMD", 0x14, { 0 }, "x86-64/family14h" },
	{ "AuthenticAMD", 0x15, { 0 }, "x86-64/family15h" },
	{ "AuthenticAMD", 0, { 0 }, "x86-64/generic" },
	{ "HygonGenuine", 0, { 0 }, "x86-64/generic" },
	// ARM's makers have numbers.
	{ "0x41", 0, { 0xc05 }, "arm/armv7-ca5" },
	{ "0x41", 0, { 0xc07 }, "arm/armv7-ca7" },
	{ "0x41", 0, { 0xc08 }, "arm/armv7" },
	{ "0x41", 0, { 0xc09 }, "arm/armv7-ca9" },
	{ "0x41", 0, { 0xc0e }, "arm/armv7-ca17" },
	{ "0x41", 0, { 0xc0f }, "arm/armv7-ca15" },
	{ "0x41", 0, { 0xd03 }, "arm/armv8-ca53" },
	{ "0x41", 0, { 0xd07 }, "arm/armv8-ca57" },
	{ "0x43", 0, { 0x0af }, "arm/armv8-thunderx2" },
	{ "0x50", 0, { 0 }, "arm/armv8-xgene" },
	{ "POWER8", 0, { 0 }, "ppc64/power8" },
	{ "POWER9", 0, { 0 }, "ppc64/power9" },
};

// Returns the value of the first line "KEY : VALUE" whose key is the pattern. The caller frees it.
static char *value_of(struct span cpuinfo, const char *keys)
{
	g_autofree char *pattern = g_strdup_printf("^(?:%s)\\s*: *(.*)", keys);
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	return g_regex_match_full(regex, cpuinfo.at, (gssize)cpuinfo.size, 0, 0, &match, NULL)
		       ? g_match_info_fetch(match, 1)
		       : g_strdup("");
}

static double number_of(struct span cpuinfo, const char *keys)
{
	g_autofree char *text = value_of(cpuinfo, keys);
	return g_ascii_strtod(text, NULL);
}

static const char *type_of(struct span cpuinfo)
{
	g_autofree char *maker = value_of(cpuinfo, "vendor_id|CPU implementer|cpu");
	double family = number_of(cpuinfo, "cpu family");
	double model = number_of(cpuinfo, "model|CPU part");
	for (const struct cpu_row *row = cpus; row < cpus + G_N_ELEMENTS(cpus); row++) {
		bool has_model = !row->models[0];
		for (size_t i = 0; i < G_N_ELEMENTS(row->models) && row->models[i]; i++)
			has_model |= row->models[i] == model;
		if (g_str_has_prefix(maker, row->maker) && has_model &&
		    (!row->family || row->family == family))
			return row->type;
	}
	return NULL;
}

struct cpu cpu_described(struct span cpuinfo, const char *machine)
{
	struct cpu cpu = { type_of(cpuinfo), "CYCLES",
			   .mhz = number_of(cpuinfo, "cpu MHz|cpu MHz dynamic|clock") };
	if (strstr(machine, "86"))
		cpu.cycles = "CPU_CLK_UNHALTED";
	if (g_regex_match_simple("^(arm|aarch|s390)", machine, 0, 0))
		cpu.cycles = "CPU_CYCLES";
	// Every such CPU has the architecture's events.
	if (!cpu.type && g_str_has_prefix(machine, "aarch64"))
		cpu.type = "arm/armv8-pmuv3-common";
	return cpu;
}

struct cpu this_cpu(void)
{
	g_autoptr(GBytes) cpuinfo = file_read("/proc/cpuinfo", NULL);
	struct utsname system = { 0 };
	uname(&system);
	struct cpu cpu =
		cpu_described(cpuinfo ? span_of_bytes(cpuinfo) : span_of(""), system.machine);
	// /proc/cpuinfo has the speed of this moment, which is low while the CPU idles.
	g_autoptr(GBytes) khz =
		file_read("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq", NULL);
	cpu.mhz = khz ? g_ascii_strtod(span_of_bytes(khz).at, NULL) / 1000 : cpu.mhz;
	cpu.has_counters = may_have_counters();
	cpu.most_samples = kernel_setting("perf_event_max_sample_rate", LONG_MAX);
	return cpu;
}

// To users who may not see them, the kernel lists all its symbols at address 0.
bool shows_kernel_addresses(void)
{
	FILE *listing = fopen("/proc/kallsyms", "re");
	char line[256] = "";
	while (listing && fgets(line, sizeof line, listing) && !strstr(line, " T "))
		continue;
	if (listing)
		fclose(listing);
	return g_ascii_strtoull(line, NULL, 16) != 0;
}

bool may_record(bool system_wide)
{
	struct rights rights = rights_here(0);
	g_autofree char *perf = g_find_program_in_path("perf");
	return perf && !rights.clock_error &&
	       (!system_wide || rights.privileged || rights.paranoid <= 0);
}
