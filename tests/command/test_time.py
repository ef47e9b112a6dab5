"""The time axis: slices, time:, and what the overview says of them."""
import gzip
import json
import random
import re

from support import FIXTURES, run
from support.terminal import screen

from .test_perf import WithProgram

MS = 10**6


def script(stack_at, milliseconds=10000, event="1000000 cpu-clock"):
    """A sample each millisecond from the stamp 1000 on, where there is a stack."""
    return "".join(
        f"app 7 {1000 + at / 1000:.6f}: {event}:\n"
        + "".join(f"\t10 {frame} (/opt/app)\n" for frame in stack.split()) + "\n"
        for at in range(milliseconds) if (stack := stack_at(at)))


def spike(at):
    return "rehash main" if 6000 <= at < 6100 else "serve main"


def report(*args, **more):
    return json.loads(run("--format=json", *args, **more).out)


def slices(*args, **more):
    return [(row["start"], row["self"][0]["samples"])
            for row in report("--by=time", *args, **more)["symbols"]]


def total(*args, **more):
    return report("-l", *args, **more)["classes"][0]["samples"]


class Slices(WithProgram):
    def recording(self, times, **more):
        made = self.start(events=["cpu-clock"], configs=[(1, 0)], **more)
        for count, time in enumerate(times):
            made.sample(self.leaf, self.main, time=5000 * 10**9 + time, period=MS)
            if count % 500 == 0:
                made.round()
        return made

    def test_every_sample_is_in_the_slice_that_its_tag_takes(self):
        rng = random.Random(1)
        times = [0, *sorted(rng.randrange(3300 * MS) for _ in range(20000))]
        made = self.recording(times)
        wanted = [(i / 5, sum(time // (200 * MS) == i for time in times)) for i in range(17)]
        path = self.write("perf.data", made.file())
        self.assertEqual(slices(path), wanted)
        self.assertEqual(slices(path, "--jobs=1", "--slice=0.2"), wanted)
        self.assertEqual(slices("-", stdin=made.pipe()), wanted)
        for start, count in wanted[::4]:
            self.assertEqual(total(path, f"time:{start}-{start + 0.2:.1f}"), count)
        halves = [total("-", tag, stdin=made.pipe()) for tag in ("time:0-50%", "time:50-100%")]
        self.assertEqual(halves, [sum(2 * time < times[-1] - 1 for time in times),
                                  sum(2 * time >= times[-1] - 1 for time in times)])
        self.assertEqual(total(path, "time:5001-5002"),
                         sum(1000 * MS <= time < 2000 * MS + 1000 for time in times))
        self.assertEqual(report("-l", path)["duration"], times[-1] / 1e9)

    def test_a_stretch_of_text_however_it_is_saved(self):
        text = script(spike)
        for data in (text.encode(), gzip.compress(text.encode()), text.encode("utf-16"),
                     text.replace("\n", "\r").encode()):
            for tag, count in ("time:60-61%", 100), ("time:1006-1006.1", 101), ("time:6-6.1s", 100):
                self.assertEqual(total(self.write("in", data), tag), count, tag)
                self.assertEqual(total("-", tag, stdin=data), count, tag)

    def test_empty_slices_are_shown_with_the_others(self):
        path = self.write("in", script(lambda at: "" if 100 <= at < 300 else "f main", 350))
        rows = map(str.split, run("-n", "--by=time", "--slice=0.1", path).out.splitlines())
        self.assertEqual([[row[0], *row[2:]] for row in rows],
                         [["100", "0.0-0.1", "#" * 14, "100.000", "f"],
                          ["0", "0.1-0.2", ".", "-", "-"], ["0", "0.2-0.3", ".", "-", "-"],
                          ["50", "0.3-0.4", "#" * 7, "100.000", "f"]])
        self.assertEqual(slices("--slice=0.1", "--sort=sample", path)[:2], [(0, 100), (0.3, 50)])

    def test_a_stretch_gets_finer_slices(self):
        found = slices(self.write("in", script(spike)), "time:6-6.1")
        self.assertEqual(found, [(round(6 + i / 200, 3), 5) for i in range(20)])

    def test_slices_go_with_other_views(self):
        path = self.write("in", script(spike))
        self.assertEqual(run("--format=folded", "--by=time", "--slice=5", path).out,
                         "0-5 s;main;serve 5000\n5-10 s;main;rehash 100\n5-10 s;main;serve 4900\n")
        tree = run("--tree=top-down", "--by=time", "--slice=3", path, "time:2-8").out
        self.assertEqual(re.findall(r"(\d-\d) s", tree), ["0-3", "3-6", "6-9"])
        self.assertIn("\ncpu-clock,6.0,6.5,/opt/app,rehash,100,",
                      run("--format=csv", "--by=time,symbol", path).out)
        self.assertRegex(screen("--by=time,symbol", path), r"6.0-6.5 +rehash")
        self.assertEqual([row for row in slices("--focus=rehash", path) if row[1]], [(6, 100)])

    def test_a_comparison_sets_slices_against_each_other(self):
        old = self.write("old", script(lambda at: "serve main", 2000))
        rows = report("--by=time", "--slice=1", f"--baseline={old}",
                      self.write("new", script(lambda at: "serve main", 2500)))["symbols"]
        self.assertEqual([(row["start"], row["change"][0]["cost"]) for row in rows],
                         [(0, 0), (1, 0), (2, 500 * MS)])

    def test_our_pprof_file_keeps_its_slices(self):
        stored = FIXTURES / "stored/0.5.0/slices.pb.gz"
        self.assertEqual(slices(stored), [(0, 831), (2, 903), (4, 875), (6, 828), (8, 870)])
        self.assertEqual(total(stored, "time:2-6"), 903 + 875)
        self.refused("--by=time", "--slice=3", stored, saying="slices of 2 s")
        self.refused("-l", "time:1-4", stored, saying="must not cut")
        run("-o", self.dir / "plain.pb.gz", self.write("in", script(spike)))
        self.assertEqual(report(self.dir / "plain.pb.gz")["duration"], 9.999)
        self.refused("--by=time", self.dir / "plain.pb.gz", saying="no sample times")

    def test_what_cannot_be_had_is_refused(self):
        path, folded = self.write("in", script(spike)), self.write("folded", "main;f 1\n")
        self.refused("-l", path, "time:20-30", saying="0-9.999000, or time:1000.000000-1009.999")
        self.refused("--by=time", path, folded, saying="holds no sample times")
        self.refused("--by=time", self.write("perf.data", self.recording([1], timed=False).file()),
                     saying="holds no sample times")
        self.refused("--by=time", "--slice=1us", path, saying="limit of 200000 slices")
        self.refused("--by=time", "--slice=fast", path, saying="expected a duration")
        self.refused("-l", "--slice=1", path, saying="needs --by=time")
        self.assertIsNone(report(folded)["duration"])
        for keys in "time", "time,symbol":
            pasted = self.write("pasted", run(f"--by={keys}", path).out)
            self.refused("-l", pasted, saying="made with --by")


class Overview(WithProgram):
    def shown(self, stack_at, *args, **more):
        return screen(self.write("in", script(stack_at, **more)), *args)

    def test_a_spike_is_named_with_the_command_that_shows_it(self):
        for args in (), ("--hide=main",):
            text = self.shown(spike, *args)
            self.assertIn("10.0 s in 10000 samples, 10.0 s elapsed", text)
            self.assertIn("Unlike the rest: time:6.00-6.10, in rehash\n", text)
            self.assertRegex(text, r"opreport-like .*in time:6.00-6.10")

    def test_a_spike_goes_by_the_caller_that_its_functions_share(self):
        def stack_at(at):
            leaf = ("hash", "copy", "serve")[at % 3] if 6030 <= at < 6098 else "serve"
            return "serve main" if leaf == "serve" else f"{leaf} rehash tick main"
        self.assertIn("time:6.00-6.10, in rehash\n", self.shown(stack_at))

    def test_a_spike_in_the_usual_callees_of_one_thread(self):
        def stack_at(at):
            return "copy snapshot main" if 6000 <= at < 6100 and at % 4 == 0 else "copy serve main"
        text = self.shown(stack_at)
        self.assertIn("time:6.00-6.10, in snapshot\n", text)
        self.assertRegex(text, r"opreport-like --focus=snapshot \S+ time:6.00-6.10")

    def test_a_spike_goes_by_the_program_and_not_its_library(self):
        text = script(lambda at: "zero rehash main" if 6000 <= at < 6100 else "serve main")
        text = text.replace("zero (/opt/app)", "zero (/lib/libc.so.6)")
        self.assertIn("in rehash\n", screen(self.write("in", text)))

    def test_one_lull_is_named_but_not_many(self):
        text = self.shown(lambda at: "" if 6010 <= at < 6090 else "serve main")
        self.assertIn("time:6.00-6.10, in which it ran less", text)
        self.assertIn("record --wall COMMAND", text)
        self.assertNotIn("Unlike", self.shown(lambda at: "" if at % 3000 > 2920 else "serve main"))

    def test_the_loader_is_no_spike(self):
        text = script(lambda at: "dl_main" if at < 40 else "serve main")
        text = text.replace("dl_main (/opt/app)", "dl_main (/lib/ld-linux.so.2)")
        self.assertNotIn("Unlike", screen(self.write("in", text)))

    def test_a_spike_comes_before_the_start_up_and_counts_its_like(self):
        text = self.shown(lambda at: "load main" if at < 1500 else
                          "collect main" if at % 2000 < 50 else "serve main")
        self.assertRegex(text, r"Unlike the rest: time:\S+, in collect \(and 3 more like it\)")
        self.assertNotIn("in load", text)

    def test_chance_rhythm_and_phases_are_no_spikes(self):
        rng = random.Random(2)
        for stack_at in (lambda at: f"f{int(rng.paretovariate(0.5))} main",
                         lambda at: f"f{rng.randrange(3000)} main",
                         lambda at: "scan main" if at % 500 < 100 else "fold main",
                         lambda at: f"phase{at // 2000} main"):
            self.assertNotIn("Unlike", self.shown(stack_at))

    def test_the_chart_shows_a_pause(self):
        text = self.shown(lambda at: "" if 4000 <= at < 6000 else "serve main")
        self.assertRegex(text, r"\n0 █{28}.?·{13,14}.?█{28} 10")
        self.assertNotIn("For most", text)

    def test_a_program_that_mostly_waits_is_told_how_to_record_that(self):
        for event in "1000000 cpu-clock", "3000000 cycles":
            text = self.shown(lambda at: "" if at % 20 else "serve main", event=event)
            self.assertIn("For most of 9.98 s it waited", text)
            self.assertIn("opreport-like record --wall COMMAND", text)
        self.assertNotIn("waited", self.shown(spike, "--focus=rehash"))
        self.assertNotIn("waited", self.shown(spike, event="1 page-faults"))

    def test_a_wait_at_the_end_counts(self):
        made = self.start(events=["cpu-clock"], configs=[(1, 0)])
        for at in range(150):
            made.sample(self.leaf, self.main, time=10**9 + 10**5 + at * MS, period=MS)
        made.exit(time=4 * 10**9)
        self.assertIn("For most of 3.00 s it waited", screen(self.write("perf.data", made.file())))
