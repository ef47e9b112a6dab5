// Machines that no test can be run on: many CPUs, little locked memory, and each kind of refusal.
#include "../../src/cli/record/refusal.h"
#include "../../src/cli/record/settings.h"
#include "unit.h"

#include <errno.h>
#include <unistd.h>

enum { KB = 1 << 10, MB = 1 << 20 };

static void assert_matches(char *text, const char *pattern)
{
	if (!g_regex_match_simple(pattern, text, 0, 0))
		g_error("\"%s\" lacks \"%s\"", text, pattern);
	g_free(text);
}

static char *settings_for(struct wishes wishes, struct capacity capacity)
{
	g_autoptr(GPtrArray) none = g_ptr_array_new();
	g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
	wishes.events = none;
	choose_settings(&wishes, &capacity, words);
	g_ptr_array_add(words, NULL);
	return g_strjoinv(" ", (char **)words->pdata);
}

TEST(record, buffers_are_the_largest_that_can_be_locked)
{
	uint64_t page = (uint64_t)getpagesize();
	for (unsigned cpus = 1; cpus <= 256; cpus++) {
		uint64_t lockable = 8ULL * MB + 516ULL * KB * cpus,
			 size = buffer_size(lockable, cpus);
		g_assert_cmpuint(size & (size - 1), ==, 0);
		g_assert_cmpuint((size + page) * cpus, <=, lockable);
		g_assert_cmpuint((2 * size + page) * cpus, >, lockable);
		g_assert_cmpuint(buffer_size(UINT64_MAX, cpus) * cpus, <=, 256ULL * MB);
	}
}

TEST(record, the_frequency_gives_way_before_the_stacks)
{
	const struct {
		struct capacity capacity;
		const char *expected;
	} cases[] = {
		{ { 2, 64ULL * MB, true, true }, "--freq=1999 --call-graph=dwarf,65528 --mmap" },
		{ { 8, MB, true, false }, "--freq=499 --call-graph=dwarf,65528 --user-callchains" },
		{ { 64, 4ULL * MB, true, true }, "--freq=249 --call-graph=dwarf,65528" },
		{ { 256, MB, true, true }, "--freq=99 --call-graph=dwarf,32768" },
		{ { 2, 64ULL * MB, false, true }, "--freq=499 --call-graph=dwarf,65528" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_matches(settings_for((struct wishes){ 0 }, cases[i].capacity),
			       cases[i].expected);
}

TEST(record, what_the_user_names_stays_and_the_rest_follows)
{
	struct capacity laptop = { 8, MB, true, true };
	assert_matches(settings_for((struct wishes){ .frequency = 2000 }, laptop),
		       "--freq=2000 .*dwarf,16384");
	assert_matches(settings_for((struct wishes){ .call_graph = "dwarf,8192" }, laptop),
		       "--freq=1999 .*dwarf,8192");
	assert_matches(settings_for((struct wishes){ .call_graph = "none" }, laptop),
		       "--freq=1999 --mmap");
	assert_matches(settings_for((struct wishes){ .wall = true }, laptop),
		       "cpu-clock .*period=1,.*stack-size=8192.*/k --switch-events");
	assert_matches(settings_for((struct wishes){ .wall = true, .call_graph = "fp" }, laptop),
		       "period=1,name");
	assert_matches(settings_for((struct wishes){ .wall = true },
				    (struct capacity){ 2, 64ULL * MB, true, true }),
		       "stack-size=32768");
}

TEST(record, each_refusal_leads_to_a_remedy)
{
	const char *denied = "Error:\nAccess is limited.\nConsider adjusting perf_event_paranoid";
	const char *too_old = "Failed: no support to record build id in mmap events";
	const char *no_tracefs = "Error:\tUnable to find debugfs/tracefs";
	const char *const command[] = { "passwd", NULL };
	const struct {
		struct recording asked;
		struct rights rights;
		const char *said, *expected;
	} cases[] = {
		{ { .pid = 7 },
		  { .paranoid = 4, .clock_error = EACCES },
		  denied,
		  "is 4.*paranoid=2`" },
		{ { .pid = 7 },
		  { .paranoid = 3, .clock_error = EACCES },
		  denied,
		  "is 3.*paranoid=2`" },
		{ { .pid = 7 },
		  { .paranoid = 3, .clock_error = EACCES },
		  too_old,
		  "is 3.*paranoid=2`" },
		{ { .pid = 7 }, { .paranoid = 2 }, too_old, "^perf failed: Failed: no support" },
		{ { .needs_kernel = true }, { .paranoid = 3 }, denied, "waits.*paranoid=1`" },
		{ { .pid = 7 }, { .paranoid = 2 }, denied, "in the kernel.*paranoid=1`" },
		{ { .system_wide = true }, { .paranoid = 1 }, denied, "whole system.*paranoid=0`" },
		{ { .system_wide = true },
		  { .paranoid = 0 },
		  denied,
		  "^perf failed: Access is limited" },
		{ { .pid = 7 }, { .paranoid = 3, .privileged = true }, denied, "^perf failed" },
		{ { .pid = 7 },
		  { .paranoid = 3, .in_container = true },
		  denied,
		  "on the host.*--cap-add" },
		{ { .pid = 7 },
		  { .paranoid = 3, .in_container = true, .root_is_privileged = true },
		  denied,
		  "on the host, or record with sudo" },
		{ { .pid = 7 },
		  { .paranoid = 2, .clock_error = EPERM },
		  denied,
		  "seccomp.*--cap-add" },
		{ { .pid = 7 },
		  { .clock_error = ENOSYS },
		  "Function not implemented",
		  "CONFIG_PERF_EVENTS" },
		{ { .pid = 7 }, { .paranoid = 2, .foreign = true }, denied, "7 is another user's" },
		{ { .command = command }, { .foreign = true }, denied, "passwd runs as another" },
		{ { .pid = 7 }, { .privileged = true }, no_tracefs, "mount -t tracefs" },
		{ { .pid = 7 }, { .paranoid = 2 }, no_tracefs, "tracefs.*sudo" },
		{ { .pid = 7 },
		  { .paranoid = 3 },
		  "syntax error: 'x'\n   \\___ parser error\nRun 'perf list'",
		  "^perf failed: syntax error: 'x' parser error$" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_matches(explain_refusal(&cases[i].asked, &cases[i].rights, cases[i].said),
			       cases[i].expected);
}
