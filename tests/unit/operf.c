#include "../../src/cli/record/operf/events.h"
#include "io/scratch.h"
#include "unit.h"

static const struct cpu with_counters = { "i386/skylake", "CPU_CLK_UNHALTED", 3000, true, 100000 };
static const struct cpu without = { "x86-64/generic", "CPU_CLK_UNHALTED", 3000, false, 100000 };

// Expects perf's events, then any notes; or else the error. Blanks separate the specifications.
static void check(struct cpu cpu, bool callgraph, const char *list, const char *pattern)
{
	g_auto(GStrv) words = g_strsplit(list, " ", 0);
	GPtrArray specs = { (void **)words, g_strv_length(words) };
	g_autoptr(OperfRecording) recording = operf_recording_new();
	recording->callgraph = callgraph;
	g_autoptr(GPtrArray) said = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GError) error = NULL;
	choose_events(&specs, &cpu, recording, &(struct perf_events){ .texts = said }, notices,
		      &error);
	g_ptr_array_extend_and_steal(said, g_steal_pointer(&notices));
	g_ptr_array_add(said, NULL);
	g_autofree char *all = g_strjoinv(" ", (char **)said->pdata);
	const char *text = error ? error->message : all;
	if (!g_pattern_match_simple(pattern, text))
		g_assert_cmpstr(text, ==, pattern);
}

TEST(operf, general_events)
{
	check(with_counters, false, "", "cycles/period=100000,name=event1/");
	check(with_counters, true, "", "cycles/period=3000000,name=event1/");
	check(with_counters, false, "LLC_MISSES:6000:0x41:0:1 inst_retired:2000003:any_p:1:0",
	      "instructions/period=2000003,name=event1/k "
	      "cache-misses/period=6000,name=event2/u");
	check(with_counters, false, "longest_lat_cache:0x1000:reference",
	      "cache-references/period=4096,name=event1/");
	check(with_counters, false, "RETIRED_MISPREDICTED_BRANCH_INSTRUCTIONS:500",
	      "branch-misses/period=500,name=event1/");
}

TEST(operf, without_counters)
{
	check(without, false, "", "cpu-clock/period=250000,name=event1/I note: *cycle *");
	check(without, false, "INST_RETIRED:100000", "INST_RETIRED needs a hardware counter*");
}

TEST(operf, counts_keep_to_the_limits)
{
	struct cpu slowed = with_counters;
	slowed.most_samples = 5000;
	check(slowed, false, "", "*period=750000,*raised to 750000*max_sample_rate*");
	check(without, false, "CYCLES:6000", "*period=250000,*raised to 250000*");
	check(with_counters, true, "CYCLES:90000", "*period=375000,*8000 samples a second");
	check(with_counters, true, "CYCLES:89999", "Count 89999 *below the minimum 90000*");
}

TEST(operf, wrong_events)
{
	check(without, false, "CYCLES:-1", "Invalid count*");
	check(without, false, "CYCLES:99999999999999999999", "Invalid count*");
	check(without, false, ":1", "Invalid event :1*");
	check(without, false, "CYCLES:9000:0:x", "Invalid event part x");
	check(without, false, "CYCLES:9000:0:0:0", "*neither*");
	check(without, false, "CYCLES:9000 CYCLES:9000:0:0:1", "All events must be distinct.");
}

TEST(operf, events_from_files)
{
	const char *top = scratch_directory(NULL);
	static const char *const files[][2] = {
		{ "events", "event:0x1a3 counters:0 um:waits minimum:700 name:waits : Waits\n"
			    "event:0x24 counters:0 um:lines minimum:1 name:lines :\n" },
		{ "unit_masks",
		  "name:waits type:exclusive default:long\n"
		  "\t0x4 extra:cmask=a,inv long Long ones\n\t0x4 extra: all All\n"
		  "name:lines type:bitmask default:0x1\n\t0x1 Read\n\t0x2 Written\n" },
	};
	g_autofree char *directory = g_build_filename(top, with_counters.type, NULL);
	g_mkdir_with_parents(directory, 0700);
	for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
		g_autofree char *path = g_build_filename(directory, files[i][0], NULL);
		g_assert_true(g_file_set_contents(path, files[i][1], -1, NULL));
	}
	g_setenv("OPROFILE_EVENTS_DIR", top, true);
	check(with_counters, false, "waits:700", "r10a8004a3/*");
	check(with_counters, false, "waits:700:4", "r1000004a3/*");
	check(with_counters, false, "waits:700:all", "r1000004a3/*");
	check(with_counters, false, "lines:9:3", "r324/*");
	check(with_counters, false, "lines:9:4", "Invalid unit mask 4 for event lines");
	check(with_counters, false, "waits:699", "*below the minimum 700");
	check(with_counters, false, "other:700", "No event named other is available.");
	check(without, false, "waits:700", "No event named waits*has none for x86-64/generic*");
	g_unsetenv("OPROFILE_EVENTS_DIR");
	scratch_remove_all();
}

TEST(operf, types_of_cpu)
{
	static const char *const cases[][4] = {
		{ "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 85\nmodel name\t: X\n",
		  "x86_64", "i386/skylake", "CPU_CLK_UNHALTED" },
		{ "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 183\n", "i686",
		  "i386/arch_perfmon", "CPU_CLK_UNHALTED" },
		{ "vendor_id\t: AuthenticAMD\ncpu family\t: 21\n", "x86_64", "x86-64/family15h",
		  "CPU_CLK_UNHALTED" },
		{ "CPU implementer\t: 0x41\nCPU part\t: 0xd03\n", "aarch64", "arm/armv8-ca53",
		  "CPU_CYCLES" },
		{ "cpu\t\t: POWER9, altivec supported\n", "ppc64le", "ppc64/power9", "CYCLES" },
		{ "", "riscv64", NULL, "CYCLES" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct cpu cpu = cpu_described(span_of(cases[i][0]), cases[i][1]);
		g_assert_cmpstr(cpu.type, ==, cases[i][2]);
		g_assert_cmpstr(cpu.cycles, ==, cases[i][3]);
	}
	g_assert_cmpfloat(cpu_described(span_of("cpu MHz\t\t: 2445.5\n"), "").mhz, ==, 2445.5);
}

TEST(operf, a_description_keeps_any_path)
{
	g_autoptr(OperfRecording) recording = operf_recording_new();
	recording->kernel = g_strdup("/boot/ \xff\n%41;\\ vmlinux ");
	struct operf_event event = { g_strdup("A"), .count = 7, .unit_mask = 9 };
	g_array_append_val(recording->events, event);
	g_autofree char *text = operf_recording_describe(recording);
	g_autoptr(OperfRecording) again = operf_recording_parse(span_of(text), NULL);
	g_assert_cmpstr(again->kernel, ==, recording->kernel);
	g_autofree char *same = operf_recording_describe(again);
	g_assert_cmpstr(same, ==, text);
}
