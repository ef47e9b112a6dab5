#include "../../src/import/common/marks.h"
#include "../../src/import/common/scheduler_frames.h"
#include "../../src/import/script/marking.h"
#include "unit.h"

TEST(waits, events_are_known_by_name)
{
	g_assert_cmpint(mark_kind_of_event(span_of("cpu-clock/freq=99/u")), ==, MARK_CPU_CLOCK);
	g_assert_cmpint(mark_kind_of_event(span_of("cpu_atom/cycles/P")), ==, MARK_CYCLES);
	g_assert_cmpint(mark_kind_of_event(span_of("cs:k")), ==, MARK_SWITCH_COUNTER);
	g_assert_cmpint(mark_kind_of_event(span_of("cycles-ct")), ==, NO_MARK);
	g_assert_cmpint(mark_kind_of_event(span_of("sched:sched_wakeup")), ==, NO_MARK);
}

TEST(waits, only_the_innermost_scheduler_frames_go)
{
	enum { U = FRAME_OF_USER, K = FRAME_OF_KERNEL, S = FRAME_OF_SCHEDULER };
	g_assert_cmpuint(scheduler_depth((uint8_t[]){ K, S, S, K, S, U }, 6), ==, 3);
	g_assert_cmpuint(scheduler_depth((uint8_t[]){ K, K, U }, 3), ==, 0);
	g_assert_cmpuint(scheduler_depth((uint8_t[]){ K }, 1), ==, 0);
	g_assert_cmpuint(scheduler_depth((uint8_t[]){ S, S }, 2), ==, 2);
}

static struct script_switch switch_in(const char *text)
{
	return script_switch_of(&(struct script_header){ .rest = span_of(text) });
}

TEST(waits, both_spellings_of_the_tracepoint)
{
	struct script_switch told =
		switch_in(" prev_state=R+ ==> next_comm=a next_pid=1 next_pid=77 next_prio=120");
	g_assert_true(told.is_preempted && !told.is_last && told.next == 77);
	told = switch_in(" app:5 [120] Z ==> kworker/1:2:345 [120]");
	g_assert_true(!told.is_preempted && told.is_last && told.next == 345);
	g_assert_cmpint(switch_in(" prev_pid=1").next, ==, ANY);
}
