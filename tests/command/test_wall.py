"""--wall weighs each thread's time, whether it ran or not, in perf.data and in text."""
import json
import random

from support import FIXTURES, PROGRAM, Case, Graph, run
from support import perfdata as perf
from support.terminal import on_terminal

from .test_perf import BASE, WithProgram

START, MS = 2 * 10**9, 10**6
CPU_CLOCK, CYCLES, TRACEPOINT, BPF_OUTPUT = (1, 0), (0, 0), (2, 300), (1, 10)
JOURNAL = FIXTURES / "guide/journal.txt.xz"
NAP = ("__schedule", "schedule", "do_nanosleep", "hrtimer_nanosleep")


def rows(*args, key="name", part="weight", **more):
    """Milliseconds, or counts, by one field of the rows."""
    sums = {}
    for row in json.loads(run("--format=json", *args, **more).out)["symbols"]:
        name = row[key] or row["image"] if key == "name" else row[key]
        sums[name] = sums.get(name, 0) + row["self"][0][part]
    return {name: value / MS if part == "weight" else value for name, value in sums.items()}


class Text:
    """Writes what `perf script` prints. Times are in milliseconds."""

    def __init__(self):
        self.items = []

    def line(self, time, tid, rest):
        stamp = 0 if time is None else START + round(time * MS)
        self.items.append(
            (stamp, f"app {tid:5} [000] {stamp // 10**9:5}.{stamp % 10**9:09}: {rest}\n"))

    def sample(self, time, tid, event, function, kernel=()):
        frames = [f"\tffffffff81000000 {name} ([kernel.kallsyms])\n" for name in kernel]
        self.line(time, tid, f"{event} \n{''.join(frames)}\t{16:16} {function} (/bin/app)\n")

    def tick(self, time, function, tid=1, period=1, event="cpu-clock"):
        self.sample(time, tid, f"{round(period * MS):10} {event}:", function)

    def trace(self, time, function, tid=1, state="S", kernel=NAP, next_pid=0):
        self.sample(time, tid, f"sched:sched_switch: prev_comm=app prev_pid={tid} prev_prio=120 "
                    f"prev_state={state} ==> next_comm=app next_pid={next_pid} next_prio=120",
                    function, kernel)

    def record(self, time, text, tid=1):
        self.line(time, tid, f"PERF_RECORD_{text}")

    def wait(self, start, end, function, tid=1, preempted=False, kernel=()):
        self.trace(start, function, tid, "SR"[preempted], ("__schedule", *kernel))
        self.record(start, "SWITCH OUT" + " preempt" * preempted, tid)
        if end is not None:
            self.record(end, "SWITCH IN", tid)

    def born(self, time, tid):
        self.record(time, f"FORK(1:{tid}):(1:1)")

    def exit(self, time, tid=1):
        self.record(time, f"EXIT(1:{tid}):(1:1)", tid)

    def listed(self, tid):
        self.record(None, f"COMM: app:1/{tid}", 0)

    def __str__(self):
        return "".join(text for _, text in sorted(self.items, key=lambda item: item[0]))


def work_and_nap():
    text = Text()
    text.record(0, "COMM exec: app:1/1")
    for time in range(1, 31):
        text.tick(time, "work")
    text.wait(30, 120, "nap")
    text.exit(120)
    return text


class InText(Case):
    def times(self, text, *options, **more):
        return rows("--wall", "-", *(options or ["-l"]), stdin=str(text), **more)

    def test_running_and_waiting_are_one_class(self):
        self.assertEqual(self.times(work_and_nap()), {"work": 30, "nap": 90})
        self.assertEqual(self.times(work_and_nap(), part="samples"), {"work": 30, "nap": 1})
        self.assertEqual(self.times(work_and_nap(), "--by=state", key="state"),
                         {"running": 30, "waiting": 90})
        self.assertEqual(rows("--off-cpu", "-l", "-", stdin=str(work_and_nap())), {"nap": 90})

    def test_a_wait_is_divided_among_slices_and_counted_once(self):
        asked = work_and_nap(), "--by=time", "--slice=50ms"
        self.assertEqual(self.times(*asked, key="start"), {0: 51, 0.05: 50, 0.1: 19})
        self.assertEqual(self.times(*asked, key="start", part="samples"), {0: 31, 0.05: 0, 0.1: 0})
        self.assertEqual(self.times(work_and_nap(), "-l", "time:19-49ms"), {"work": 10, "nap": 20})
        self.assertAlmostEqual(self.times(work_and_nap(), "-l", "time:90%-")["nap"], 11.9)

    def test_too_many_slices_are_refused_at_once(self):
        text = work_and_nap()
        text.wait(1, 10**9, "nap", tid=2)
        self.refused("--wall", "--by=time", "--slice=1us", "-", stdin=str(text), saying="limit of")

    def test_bursts_go_to_the_next_tick(self):
        text = Text()
        text.record(0, "SWITCH IN")
        for start in range(0, 100, 10):
            text.wait(start + 2, start + 10, "nap")
        text.tick(91, "burst", period=10)
        text.exit(100)
        self.assertEqual(self.times(text), {"burst": 20, "nap": 80})

    def test_time_that_no_tick_saw_is_unknown(self):
        for event, seen in (("cpu-clock:u", 2), ("cpu-clock", 17)):
            text = Text()
            text.record(0, "SWITCH IN")
            text.tick(1, "work", event=event)
            text.tick(100, "work", event=event)
            self.assertEqual(self.times(text), {"work": seen, "[unknown]": 100 - seen})

    def test_threads_count_from_birth_or_from_the_start(self):
        text = work_and_nap()
        text.listed(2)
        text.listed(3)
        text.record(50, "SWITCH IN", 2)
        text.exit(60, 2)
        for birth in (10, 70):
            text.born(birth, 4)
            text.record(birth + 5, "SWITCH IN", 4)
            text.exit(birth + 7, 4)
        self.assertEqual(self.times(text, "--by=thread", key="tid"), {1: 120, 2: 60, 3: 120, 4: 14})
        self.assertEqual(self.times(text, "--by=state", "tid:4", key="state"),
                         {"preempted": 10, "running": 4})

    def test_without_records_of_exits_a_thread_ends_at_its_last_line(self):
        text = Text()
        text.tick(0, "work")
        text.wait(0, 100, "nap")
        text.wait(40, 50, "nap", tid=2)
        self.assertEqual(self.times(text, "--by=thread", key="tid"), {1: 100, 2: 10})

    def test_lost_records_lose_no_time(self):
        text = Text()
        text.wait(0, None, "nap")
        text.wait(40, 50, "nap")
        text.tick(51, "work")
        text.record(70, "SWITCH IN")
        self.assertEqual(self.times(text), {"[unknown]": 59, "nap": 10, "work": 1})
        self.assertIn("switches are missing", run("--wall", "-l", "-", stdin=str(text)).err)

    def test_each_thread_has_exactly_its_life_span(self):
        chance = random.Random(27)
        text, spans = Text(), {}
        for tid in range(2, 12):
            time = birth = chance.randrange(100)
            text.born(birth, tid)
            text.record(time := time + chance.randrange(1, 5), "SWITCH IN", tid)
            for _ in range(600):
                time += chance.randrange(1, 30)
                if chance.random() < 0.5:
                    text.tick(time, chance.choice("ab"), tid, chance.choice((1, 50)))
                else:
                    text.wait(time, time := time + chance.randrange(1, 99), "nap", tid,
                              chance.random() < 0.3)
            text.exit(time + 1, tid)
            spans[tid] = time + 1 - birth
        for options in (["--by=thread", "--jobs=1"], ["--by=time,thread,state", "--jobs=4"]):
            self.assertEqual(self.times(text, *options, key="tid"), spans)
        self.assertEqual(self.times(text, "--by=time,symbol"), self.times(text))

    def test_the_tracepoint_is_enough_in_a_system_wide_recording(self):
        text = Text()
        text.tick(0, "work")
        text.trace(1, "nap", kernel=(), next_pid=2)
        text.trace(11, "other", tid=2, state="R+", kernel=(), next_pid=1)
        text.tick(12, "work")
        text.trace(12, "exit", state="X", kernel=(), next_pid=2)
        text.tick(14, "other", tid=2)
        self.assertEqual(self.times(text, "--by=state", key="state"),
                         {"running": 14, "waiting": 10, "preempted": 1})

    def test_the_error_says_how_to_print_the_text(self):
        text = Text()
        for start in (0, 10, 20):
            text.tick(start, "work")
            text.trace(start + 1, "nap")
        for option in ("--wall", "--off-cpu"):
            self.refused(option, "-", stdin=str(text), saying="--show-switch-events")

    def test_samples_may_follow_many_records(self):
        text = work_and_nap()
        for _ in range(3000):
            text.listed(1)
        self.assertEqual(self.times(text), {"work": 30, "nap": 90})

    def test_a_wait_ends_in_the_function_that_waited(self):
        for kernel, waiter in (
                (NAP, "hrtimer_nanosleep"),
                (("perf_trace_sched_switch", "__traceiter_sched_switch", *NAP[:2], "pipe_read"),
                 "pipe_read"),
                ((*NAP[:2], "schedule_preempt_disabled", "__mutex_lock.constprop.0", "ext4_write",
                  "schedule"), "ext4_write"),
                ((*NAP[:2], "schedule_on_each_cpu"), "schedule_on_each_cpu"),
                (("[unknown]",) * 3, "schedule")):
            text = Text()
            text.trace(0, "schedule", kernel=kernel)
            text.record(5, "SWITCH IN")
            for view in ("-l", "-c"):
                graph = Graph("--off-cpu", view, "-", stdin=str(text))
                self.assertEqual(graph.weights, {waiter: 5 * MS})

    def test_a_stored_report_keeps_times_and_states(self):
        for option in ("--wall", "--off-cpu"):
            stored = run(option, "--format=pprof", JOURNAL).stdout
            self.assertEqual(rows(option, "--by=state", "-", key="state", stdin=stored),
                             rows(option, "--by=state", JOURNAL, key="state"))
        self.refused("--wall", "-", stdin=stored, saying="record --wall")


class InRecordings(WithProgram):
    def made(self, timer=CPU_CLOCK, rounds=1):
        made = perf.Recording(events=("timer", "sched:sched_switch"), configs=(timer, TRACEPOINT))
        made.comm("app", time=START)
        made.mmap("/bin/app", BASE, time=START)
        for start in range(START, START + rounds * 10 * MS, 10 * MS):
            made.switch(time=start)
            made.sample(self.middle, self.main, period=MS, time=start + 2 * MS)
            made.sample(self.leaf, self.main, event=1, period=1, time=start + 3 * MS)
            made.switch(out=True, time=start + 3 * MS + 5)
            if start % (1000 * MS) == 0:
                made.round()
        made.switch(time=start + 10 * MS)
        made.exit(time=start + 10 * MS)
        return made

    def times(self, made, *options):
        return {name: weight / MS
                for name, weight in self.read(made, "--wall", *options).weights.items()}

    def test_clocks_and_cycles_weigh_alike(self):
        for timer in (CPU_CLOCK, (1, 1), CYCLES):
            self.assertEqual(self.times(self.made(timer)), {"middle": 3, "leaf": 7})

    def test_a_function_is_annotated_with_the_waits_in_its_calls(self):
        made = self.made()
        made.sample(self.main, period=MS, time=START + 2 * MS + 1)
        text = run("annotate", "--wall", "-i", "main", f"--root={self.dir}/root",
                   self.write("perf.data", made.file())).out
        self.assertRegex(text, r"main total: +1 +\d\d\.\d+ +3 +100\.0")

    def test_many_blocks_in_one_pass_and_in_two(self):
        made = self.made(rounds=20000)
        for data, options in ((made.file(), ["--jobs=1"]), (made.pipe(), ["--jobs=4"]),
                              (made.file(), ["time:0-100%"])):
            self.assertEqual(self.times(data, *options), {"middle": 60000, "leaf": 140000})

    def test_an_archive_has_the_same_times(self):
        run("archive", "-o", self.dir / "kept.tar", f"--root={self.dir}/root",
            self.write("perf.data", self.made().file()))
        self.assertEqual(rows("--wall", "-l", f"archive:{self.dir}/kept.tar"),
                         {"middle": 3, "leaf": 7})

    def test_the_waits_of_perf_itself_go_beside_a_clock(self):
        for timer in (CPU_CLOCK, CYCLES):
            made = self.start(events=("timer", "offcpu-time"), configs=(timer, BPF_OUTPUT))
            made.sample(self.middle, period=2 * MS, time=START)
            made.sample(self.leaf, event=1, period=450 * MS, time=START + 500 * MS)
            if timer == CYCLES:
                self.refused("--wall", "-", stdin=made.file(), saying="-e cpu-clock")
            else:
                self.assertEqual(self.times(made), {"middle": 2, "leaf": 450})
                self.assertEqual(self.times(made, "time:0.4-"), {"leaf": 100})

    def test_the_error_says_how_to_record(self):
        no_switches = self.start(configs=[CPU_CLOCK])
        no_switches.sample(self.leaf)
        for made in (no_switches, self.made(timer=(1, 2))):
            self.refused("--wall", "-", stdin=made.file(), saying="opreport-like record --wall")

    def test_the_overview_suggests_it_where_it_works(self):
        for path in (self.write("perf.data", self.made().file()),
                     self.write("text", str(work_and_nap()))):
            self.assertIn(f"--wall {path}".encode(), on_terminal([PROGRAM, path]))

    def test_a_stack_that_stays_in_the_scheduler_is_told(self):
        made = self.start(events=["sched:sched_switch"], configs=[TRACEPOINT], fields=0)
        made.kernel()
        made.sample(perf.KERNEL_TEXT, period=1, time=START)
        made.switch(time=START + MS)
        self.assertIn("record with -g", self.read(made, "--off-cpu").err)


class Gate(Case):
    def recording(self, name, naps, preempted=0, idle=0):
        """100 ms of work, in which the thread may be preempted, and then those naps."""
        text = Text()
        text.record(0, "COMM exec: app:1/1")
        for tid in range(2, 2 + idle):
            text.wait(0, None, "idle", tid)
        for time in range(1, 101):
            text.tick(time, "work")
        text.wait(time, time := time + preempted, "work", preempted=True)
        for nap in naps:
            text.wait(time, time := time + nap, "nap")
        text.exit(time)
        return self.write(name, str(text))

    def verdicts(self, old, new, preempted=0):
        """With one run a side and with three, each without idle threads and with them."""
        found = set()
        for runs, idle in ((1, 0), (3, 0), (1, 20), (3, 20)):
            for i in range(runs):
                self.recording(f"old/{runs}-{i}", [*old, i], i, idle)
            paths = [self.recording(f"new/{i}", [*new, 2 - i], preempted * (i + 1), idle)
                     for i in range(runs)]
            verdict = "failed" if sum(new) > sum(old) else "passed"
            done = run("--wall", "-l", "--format=json", "--fail-above=2", *paths,
                       f"--baseline={self.dir}/old/{runs}-*", status=3 * (verdict == "failed"))
            found.add(json.loads(done.out)["gate"]["verdict"])
        return found

    def test_longer_waits_fail(self):
        self.assertEqual(self.verdicts([500], [700]), {"failed"})
        self.assertEqual(self.verdicts([1] * 300, [1.5] * 300), {"failed"})
        self.assertEqual(self.verdicts([500], [700], preempted=50), {"failed"})

    def test_preemption_passes(self):
        self.assertEqual(self.verdicts([500], [500]), {"passed"})
        self.assertEqual(self.verdicts([500], [500], preempted=300), {"passed"})

    def test_the_one_long_wait_is_marked_and_named(self):
        done = run("--wall", "-l", "--fail-above=2", self.recording("new", [700]),
                   f"--baseline={self.recording('old', [500])}", status=3)
        self.assertRegex(done.out + done.err, r"nap grew by 33\.33%")
