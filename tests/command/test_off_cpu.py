"""--off-cpu weighs each stack by the time that its thread then spent switched out."""
from support import Graph, recording, run
from support import perfdata as perf

from .test_perf import WithProgram

START, MS = 2 * 10**9, 10**6
TRACEPOINT, CONTEXT_SWITCHES, BPF_OUTPUT = (2, 300), (1, 3), (1, 10)
COMMAND = "perf record -e sched:sched_switch --switch-events -g"


class Waits(WithProgram):
    def switching(self, events=("sched:sched_switch",), configs=(TRACEPOINT,), **more):
        return self.start(events=events, configs=configs, **more)

    def wait(self, made, function, start, end, tid=1, event=0, period=1, preempted=False, **more):
        """The times are in milliseconds. Without an `end`, the thread does not come back."""
        made.sample(function, self.main, period=period, event=event, tid=tid,
                    time=START + start * MS)
        made.switch(out=True, preempted=preempted, tid=tid, time=START + start * MS + 1, **more)
        if end is not None:
            made.switch(tid=tid, time=START + end * MS, **more)

    def naps(self, cpu_wide=False, **more):
        made = self.switching(**more)
        self.wait(made, self.leaf, 0, 900, cpu_wide=cpu_wide)
        for start in range(900, 1100, 2):
            self.wait(made, self.middle, start + 1, start + 2, cpu_wide=cpu_wide)
        return made

    def times(self, made, *options, saying="^$"):
        graph = self.read(made, "--off-cpu", *options)
        self.assertRegex(graph.err, saying)
        return {name: weight / MS for name, weight in graph.weights.items()}

    def test_weights_are_times_and_samples_are_counts(self):
        for data in (self.naps().file(), self.naps().pipe(), self.naps(order=">").file(),
                     self.naps(cpu_wide=True).file(),
                     self.naps(events=["cs"], configs=[CONTEXT_SWITCHES]).file()):
            graph = self.read(data, "--off-cpu")
            self.assertEqual(graph.weights, {"leaf": 900 * MS, "middle": 100 * MS})
            self.assertEqual(graph.own, {"leaf": 1, "middle": 100})
            self.assertEqual(graph.arcs, {("main", "leaf"): 1, ("main", "middle"): 100})
            self.assertEqual(graph.json["classes"][0]["event"], "off-cpu")
            self.assertEqual(graph.err, "")

    def test_a_wait_outlasts_many_blocks_on_any_number_of_threads(self):
        made = self.switching()
        self.wait(made, self.leaf, 0, None, tid=2)
        for start in range(40000):
            self.wait(made, self.middle, 2 * start, 2 * start + 1)
            if start % 500 == 0:
                made.round()
        made.switch(tid=2, time=START + 90000 * MS)
        for jobs in (1, 4):
            self.assertEqual(self.times(made.pipe(), f"--jobs={jobs}"),
                             {"leaf": 90000, "middle": 40000})

    def test_the_end_may_be_stored_before_the_start(self):
        made = self.switching()
        made.switch(time=START + 7 * MS)
        self.wait(made, self.leaf, 0, None)
        self.assertEqual(self.times(made), {"leaf": 7})

    def test_each_thread_has_its_own_waits(self):
        made = self.switching()
        self.wait(made, self.leaf, 0, 30)
        self.wait(made, self.middle, 5, 10, tid=2)
        self.assertEqual(self.times(made), {"leaf": 30, "middle": 5})
        self.assertEqual(self.times(made, "tid:2"), {"middle": 5})
        rows = Graph("--off-cpu", "--by=thread", "-", stdin=made.file()).json["symbols"]
        self.assertEqual({row["tid"]: row["self"][0]["weight"] for row in rows},
                         {1: 30 * MS, 2: 5 * MS})

    def test_time_takes_the_part_of_a_wait_that_lies_within_it(self):
        self.assertEqual(self.times(self.naps(), "time:0.25-0.5"), {"leaf": 250})
        self.assertEqual(self.times(self.naps(), "time:0.875-1"), {"leaf": 25, "middle": 50})

    def test_a_thread_that_never_wakes_waits_to_the_end(self):
        made = self.switching()
        self.wait(made, self.leaf, 0, None, tid=2)
        self.wait(made, self.middle, 20, 30)
        self.assertEqual(self.times(made, saying="75.00% of the time .* outlasted the recording"),
                         {"leaf": 30, "middle": 10})

    def test_the_dead_and_the_idle_do_not_wait(self):
        made = self.switching()
        for tid in (2, 3):
            made.exit(tid=tid, time=START)
            self.wait(made, self.middle, 1, 2, tid=tid)
            self.wait(made, self.leaf, 3, None, tid=tid)
        made.fork(1, 1, tid=3, time=START + 40 * MS)
        made.switch(tid=3, time=START + 50 * MS)
        made.sample(perf.KERNEL_TEXT, pid=0, period=1, time=START)
        self.wait(made, self.leaf, 3, None, tid=-1)
        self.assertEqual(self.times(made), {"middle": 2})

    def test_preemption_counts_and_is_told(self):
        made = self.switching()
        self.wait(made, self.leaf, 0, 10, preempted=True)
        self.wait(made, self.middle, 20, 50)
        self.assertEqual(self.times(made, saying="25.00% of the time, threads had been preempted"),
                         {"leaf": 10, "middle": 30})

    def test_a_wait_whose_end_was_lost_takes_no_other_end(self):
        made = self.switching()
        self.wait(made, self.leaf, 0, None)
        self.wait(made, self.middle, 20, 50)
        self.assertEqual(self.times(made, saying=r"left out 1 waits \(50.00%\)"), {"middle": 30})

    def test_a_wait_is_as_long_as_it_took_whatever_the_period(self):
        made = self.switching()
        self.wait(made, self.leaf, 0, 3, period=10)
        self.assertEqual(self.times(made), {"leaf": 3})

    def partly_sampled(self):
        made = self.switching()
        for tid, start, end in ((1, 0, 10), (2, 5, 55), (1, 50, 65)):
            made.switch(out=True, tid=tid, time=START + start * MS)
            made.switch(tid=tid, time=START + end * MS)
        self.wait(made, self.leaf, 20, 45, period=3)
        return made

    def test_waits_without_a_sample_have_an_unknown_stack(self):
        made = self.partly_sampled()
        self.assertEqual(self.times(made, saying="75.00% of the time .* without a sample.* -c 1"),
                         {"leaf": 25, "[unknown]": 75})
        rows = Graph("--off-cpu", "--by=thread", "-", stdin=made.file()).json["symbols"]
        self.assertEqual({row["tid"]: row["self"][0]["weight"] for row in rows},
                         {1: 50 * MS, 2: 50 * MS})

    def test_waits_from_before_a_cpu_was_sampled_do_not_count(self):
        made = self.switching()
        plain = made.attr
        made.attr = lambda index: plain(index)[:16] + made.words([1]) + plain(index)[24:]
        made.switch(out=True, tid=2, time=START - 500 * MS)
        self.wait(made, self.leaf, 0, 10)
        made.switch(tid=2, time=START + 10 * MS)
        self.assertEqual(self.times(made), {"leaf": 10})
        made.switch(out=True, tid=2, time=START + 20 * MS)
        made.switch(tid=2, time=START + 30 * MS)
        self.assertEqual(self.times(made, saying="without a sample(?!.*-c 1)"),
                         {"leaf": 10, "[unknown]": 10})

    def test_tags_select_among_waits_without_a_sample(self):
        for tag, times in (("tid:2", {"[unknown]": 50}), ("cpu:0", {"leaf": 25, "[unknown]": 75}),
                           ("time:0.02-0.04", {"leaf": 5, "[unknown]": 25})):
            self.assertEqual(self.times(self.partly_sampled(), tag, saying="-c 1"), times)

    def test_a_wait_takes_no_end_of_one_without_a_sample(self):
        made = self.switching()
        self.wait(made, self.leaf, 0, None)
        made.switch(out=True, time=START + 20 * MS)
        made.switch(time=START + 50 * MS)
        self.assertEqual(self.times(made, saying="left out 1 waits"), {"[unknown]": 30})

    def test_other_events_are_left_out(self):
        made = self.switching(events=["cs", "sched:sched_switch", "cycles"],
                              configs=[CONTEXT_SWITCHES, TRACEPOINT, (0, 0)])
        made.sample(self.middle, event=0, period=1, time=START)
        made.sample(self.middle, event=2, time=START)
        self.wait(made, self.leaf, 0, 3, event=1)
        self.assertEqual(self.times(made), {"leaf": 3})
        self.assertEqual(self.read(made).err, "")

    def in_kernel(self):
        made = self.switching()
        made.kernel()
        self.wait(made, perf.KERNEL_TEXT, 0, 10)
        return "--off-cpu", "-R", self.dir / "root", self.write("perf.data", made.file())

    def test_a_wait_is_annotated_at_the_line_of_its_caller(self):
        done = run("annotate", "--children", "--search-dirs=/", *self.in_kernel())
        self.assertRegex(done.out, r"1 +100\.0+ +:int main")
        self.assertNotIn("without source lines", done.err)

    def by_perf(self):
        made = self.start(events=["cycles", "offcpu-time"], configs=[(0, 0), BPF_OUTPUT])
        made.sample(self.middle)
        made.sample(self.leaf, self.main, event=1, period=450 * MS)
        return made

    def test_the_samples_of_perf_itself(self):
        self.assertEqual(self.times(self.by_perf(), "event:off-cpu"), {"leaf": 450})

    def test_both_kinds_compare(self):
        old = self.write("old.data", self.by_perf().file())
        report = run("--off-cpu", "-l", "-R", self.dir / "root", f"--baseline={old}", "-",
                     stdin=self.naps().file()).out
        self.assertRegex(report, r"90\.0+ .*100\.0+ .* leaf\n")

    def test_a_stored_report_holds_the_event(self):
        stored = run("--off-cpu", "--format=pprof", "-R", self.dir / "root", "-",
                     stdin=self.naps().file()).stdout
        self.assertEqual(self.times(stored), {"leaf": 900, "middle": 100})

    def test_without_the_records_the_command_is_given(self):
        bare = self.switching()
        bare.sample(self.leaf, period=1)
        stored = run("--format=pprof", *recording("fp-pie")).stdout
        text = run("-l", *recording("fp-pie")).stdout
        script = "app 1 1.0: 1 sched:sched_switch: prev_pid=1\n\t10 leaf (/bin/app)\n\n"
        for data in (bare.file(), stored, text, script, "main;leaf 3\n"):
            self.refused("--off-cpu", "-", stdin=data, saying=COMMAND)
        self.refused("--off-cpu", *recording("fp-pie"), saying=COMMAND)
        self.refused("--off-cpu", self.write("good", self.naps().file()),
                     self.write("bad", "main;leaf 3\n"), saying="bad does not tell")

    def test_shares_of_switches_are_said_to_be_no_times(self):
        graph = self.read(self.naps())
        self.assertEqual(graph.weights, {"leaf": 1, "middle": 100})
        self.assertIn("count switches, not time; --off-cpu", graph.err)
