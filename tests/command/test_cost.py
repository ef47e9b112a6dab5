"""Comparisons by cost: the header, repeated runs, the gate, and what is matched."""
import csv
import json
import random

from support import Case, run


def script(*stacks, event="cpu-clock", period=10**6, command="app"):
    """Each stack is (frames from the leaf, count); a frame is "name" or "name (image)"."""
    return "".join(
        (f"{command} 1 1.0: {period} {event}:\n"
         + "".join(f"\t10 {name if '(' in name else name + ' (/bin/app)'}\n" for name in frames)
         + "\n") * count for frames, count in stacks)


def folded(costs):
    return "".join(f"main;{name} {round(cost)}\n" for name, cost in costs.items())


class Comparing(Case):
    def compare(self, old, new, *options, **more):
        return run(f"--baseline={self.write('old', old)}", self.write("new", new), *options, **more)

    def json(self, *args):
        return json.loads(self.compare(*args, "--format=json").out)

    def runs(self, side, *costs):
        return [self.write(f"{side}/{i}", folded(cost)) for i, cost in enumerate(costs)]


class Cost(Comparing):
    OLD = script((["parse", "main"], 1590), (["emit", "main"], 400))
    NEW = script((["parse", "main"], 396), (["emit", "main"], 400))

    def test_the_header_and_the_rows_tell_a_speed_up(self):
        lines = self.compare(self.OLD, self.NEW, "-l").out.splitlines()
        self.assertEqual(lines[2],
                         "Compared by cost: cpu-clock went from 1.99 s to 0.80 s, -60.0% *")
        self.assertIn("only sampling noise", lines[3])
        self.assertEqual([line.split() for line in lines[5:]], [
            "396 49.7487 1590 79.8995 -30.1508 -1.19 s -75.1% * app parse".split(),
            "400 50.2513 400 20.1005 +30.1508 0 +0.0% app emit".split()])

    def test_every_format_has_the_change_of_cost(self):
        report = self.json(self.OLD, self.NEW, "-c")
        self.assertEqual((report["compared"], report["classes"][0]["change"]["cost"]),
                         ("cost", -1194 * 10**6))
        self.assertEqual([arc["change"][0]["cost"] for arc in report["arcs"]], [-1194 * 10**6, 0])
        rows = csv.DictReader(self.compare(self.OLD, self.NEW, "-l", "--format=csv").out.split())
        self.assertEqual([row["cost_change"] for row in rows], ["-1194000000", "0"])
        for options in ("--format=dot", "--format=svg", "--format=markdown -l", "--tree=graph",
                        "--tree=top-down", "--by=image", "--format=text"):
            self.assertIn("-1.19 s", self.compare(self.OLD, self.NEW, *options.split()).out)

    def test_another_sampling_rate_is_no_change(self):
        faster = script((["parse", "main"], 6360), (["emit", "main"], 1600), period=250000)
        report = self.json(self.OLD, faster, "-l")
        self.assertEqual([(row["change"][0]["cost"], row["change"][0]["significant"])
                          for row in report["symbols"]], [(0, False)] * 2)
        self.assertIn("main;emit 400000000 400000000",
                      self.compare(self.OLD, faster, "--format=folded").out.replace(" 04", " 4"))

    def test_shares_where_cost_means_nothing(self):
        text = run("-l", self.write("recorded", self.OLD)).out
        for old in (text, self.OLD.replace("cpu-clock", "cycles"),
                    self.OLD.replace("cpu-clock", "cpu-clock:u"), folded({"parse": 5})):
            self.assertEqual(self.json(old, self.NEW, "-l")["compared"], "share")
        self.assertEqual(self.json(self.OLD.replace("clock", "clock:pp"), self.NEW)["compared"],
                         "cost")
        self.assertEqual(self.json(text, self.NEW, "-l", "--compute=cost")["compared"], "cost")
        self.assertIn("same event", self.compare(self.OLD.replace("cpu-clock", "cycles"), self.NEW,
                                                 "--compute=cost", status=1).err)

    def test_two_tracepoints_of_one_subsystem_are_not_paired(self):
        old, new = (script((["f"], 1), event=f"sched:{name}") for name in ("switch", "wakeup"))
        self.assertIn("no event in common", self.compare(old, new, status=1).err)

    def test_two_stretches_of_one_recording_on_standard_input(self):
        text = "".join(f"a 1 {time}.5: 1 cycles:\n\t10 {name} (/a)\n\n"
                       for time, name in enumerate("ffggg"))
        rows = run("-ln", "--baseline=time:0-1.5", "-", "time:1.5-9", stdin=text).out.splitlines()
        self.assertEqual([(row.split()[0], row.split()[2], row[-1]) for row in rows],
                         [("3", "0", "g"), ("0", "2", "f")])

    def test_markdown_keeps_names_as_text(self):
        out = self.compare("a|b 1\n", "a|b 2\n<img>`x`*y* 1\n@all_of 1\n", "-l", "-n",
                           "--format=markdown").out
        self.assertEqual([line.rsplit(" | ", 1)[1] for line in out.splitlines()[2:]],
                         [r"<code>&#60;img&#62;\`x\`\*y\*</code> |", "`@all_of` |",
                          "<code>a&#124;b</code> |"])
        self.assertEqual(len({line.count("|") for line in out.splitlines()}), 1)


class Gate(Comparing):
    OLD = folded({"parse": 6000, "lookup": 4000})

    def test_chosen_symbols_are_judged_against_the_whole_total(self):
        new = folded({"parse": 9000, "lookup": 4900})
        self.compare(self.OLD, new, "-l", "-i", "lookup", "--fail-above=8", status=3)
        self.compare(self.OLD, new, "-l", "-i", "lookup", "--fail-above=10")
        self.compare(self.OLD, new, "-l", "-i", "parse", "--compute=delta", "--fail-above=4",
                     status=3)

    def test_a_chosen_name_means_its_clones_and_must_mean_something(self):
        old, new = {"f(long, int)": 500}, {"f(long, int) [clone .constprop.0]": 1000}
        for name in ("f", "f(long, int)"):
            self.compare(folded(old), folded(new), "-l", "--fail-above=5", "-i", name, status=3)
        done = self.compare(folded(old), folded(new), "-l", "--fail-above=5", "-i", "g", status=1)
        self.assertIn("nothing to judge", done.err)

    def test_it_says_when_it_can_only_judge_shares(self):
        old, new = (script((["f"], 9), event=event) for event in ("cpu-clock", "cpu-clock:u"))
        self.assertIn("judges shares", self.compare(old, new, "--fail-above=5").err)

    def test_slips_of_the_command_line_are_told(self):
        old, new = self.runs("old", *[{"f": 9}] * 3), self.runs("new", *[{"f": 9}] * 3)
        self.assertEqual(run(f"--baseline={self.dir}/old/*", *new).err, "")
        self.assertIn("in quotes", run("--baseline", *old, *new).err)
        self.assertIn("on both sides", run(f"--baseline={self.dir}/*/*", *new).err)
        text = self.write("in", "".join(f"app 7 {at}.0: 1 cycles: 1 f (/a)\n" for at in range(9)))
        self.assertIn("one length", run("--baseline=time:0-1", "time:0-2", text).err)
        self.assertNotIn("one length", run("--baseline=time:0-50%", "time:4-8", text).err)

    def test_an_unset_variable_is_no_baseline(self):
        new = self.write("new", self.OLD)
        self.refused("--baseline=", new, saying="needs an input")
        self.refused(f"--baseline={new}", "--fail-above=", new, saying="not a number")
        self.refused(f"--baseline={self.dir}/none*", new, saying="no file matches")

    def test_exported_weights_raise_no_alarm_that_the_recordings_do_not(self):
        for period in (50, 20000, 10**6):
            for name, counts in (("old", (50, 50)), ("new", (60, 40))):
                text = "".join(script(([function], 1), period=period + i, event="faults")
                               for function, count in zip("fg", counts) for i in range(count))
                for extension in ("folded", "pb.gz"):
                    run("-o", self.dir / f"{name}.{extension}", self.write(name, text))
            for extension in ("", ".folded", ".pb.gz"):
                run(f"--baseline=old{extension}", "--fail-above=2", f"new{extension}", cwd=self.dir)

    def test_weights_of_many_stacks_can_still_fail(self):
        old, new = (folded({f"f{i}": cost for i in range(500)}) for cost in (10**6, 2 * 10**6))
        self.compare(old, new, "--fail-above=5", status=3)


class Runs(Comparing):
    def test_figures_are_means(self):
        self.runs("old", {"f": 100}, {"f": 200}, {"f": 600})
        new = self.runs("new", {"f": 100}, {"f": 200})
        report = json.loads(run("-l", "--format=json", f"--baseline={self.dir}/old/*", *new).out)
        self.assertEqual([report["symbols"][0][key][0]["samples"] for key in ("self", "base_self")],
                         [150, 300])
        self.assertEqual((report["classes"][0]["runs"], report["classes"][0]["base"]["runs"]),
                         (2, 3))

    def test_a_run_that_the_filters_empty_still_counts(self):
        self.runs("old", {"f": 100, "g": 1}, {"g": 1})
        row = run("-ln", "--focus=f", f"--baseline={self.dir}/old/*",
                  *self.runs("new", {"f": 50})).out.split()
        self.assertEqual((row[0], row[2]), ("50", "50"))

    def test_runs_that_happen_to_agree_still_have_sampling_noise(self):
        self.runs("old", *[{"f": 20}] * 3)
        run("--fail-above=1", f"--baseline={self.dir}/old/*", *self.runs("new", *[{"f": 22}] * 3))

    def test_one_run_on_a_busy_machine_hides_no_slowdown_and_fakes_none(self):
        def gate(own, rest, speeds):
            old = self.runs("old", *({"own": 1000 * s, "rest": 4000 * s} for s in busy))
            new = self.runs("new", *({"own": own * s, "rest": rest * s} for s in speeds))
            return run("-l", "--fail-above=2", *(f"--baseline={name}" for name in old), *new,
                       status=(0, 3)).returncode
        busy = (1, 1.02, 1.6, 0.98, 1.01)
        self.assertEqual(gate(1500, 4000, busy), 3)
        self.assertEqual(gate(1000, 1000, [speed * 1.5 for speed in busy]), 0)

    def test_too_few_runs_are_told(self):
        self.runs("old", {"f": 100}, {"f": 110})
        self.assertIn("at least 3", run("--fail-above=1", f"--baseline={self.dir}/old/*",
                                        *self.runs("new", {"f": 105})).err)

    def alarms(self, factor):
        """Each run's speed varies by 5%, each function's by 3% more, and sampling adds its own."""
        pick = random.Random(3)

        def one(factor):
            speed = pick.gauss(1, 0.05)
            costs = (9000 / (i + 1) * speed * pick.gauss(factor if i == 1 else 1, 0.03)
                     for i in range(30))
            return {f"f{i}": pick.gauss(cost, cost ** 0.5) for i, cost in enumerate(costs)}

        count = 0
        for _ in range(20):
            self.runs("old", *(one(1) for _ in range(5)))
            count += run("--fail-above=1", f"--baseline={self.dir}/old/*",
                         *self.runs("new", *(one(factor) for _ in range(5))),
                         status=(0, 3)).returncode == 3
        return count

    def test_the_spread_between_runs_is_noise(self):
        self.assertEqual([self.alarms(factor) for factor in (1, 0.3)], [0, 0])
        self.assertGreaterEqual(self.alarms(1.5), 17)


class Matching(Comparing):
    def counts(self, old, new, *options):
        return sorted((row["self"][0]["samples"], row["base_self"][0]["samples"])
                      for row in self.json(old, new, "-l", *options)["symbols"])

    def test_a_renamed_program(self):
        old, new = (script(([f"hot (/bin/{name})"], 3), ([f"[unknown] (/bin/{name})"], 2),
                           command=name) for name in ("app", "app-next"))
        self.assertEqual(self.counts(old, new), [(2, 2), (3, 3)])
        self.assertEqual(self.counts(old, new, "--by=image"), [(5, 5)])

    def test_the_threads_of_a_renamed_program(self):
        old, new = (script(([f"hot (/bin/{name})"], 50), command=name) for name in ("app", "next"))
        rows = self.json(old, new, "--by=command")["symbols"]
        self.assertEqual([(row["command"], row["change"][0]["cost"]) for row in rows],
                         [("next", 0)])

    def test_a_method_in_another_tier_and_process(self):
        old, new = script((["JS:~f (/tmp/perf-1.map)"], 5)), script((["JS:*f (/w/jit-2.dump)"], 7))
        row, = self.json(old, new, "-l")["symbols"]
        self.assertEqual((row["self"][0]["samples"], row["base_self"][0]["samples"]), (7, 5))

    def test_an_ambiguous_name_is_not_matched(self):
        new = script((["init (/lib/liba.so)"], 1), (["init (/lib/libb.so)"], 2))
        self.assertEqual(self.counts(script((["init (/lib/libc.so)"], 4)), new),
                         [(0, 4), (1, 0), (2, 0)])

    def test_libraries_that_only_look_like_modules(self):
        both = script((["init (/lib/libx.kotlin.so)"], 1), (["init (/lib/libx.korn.so)"], 2))
        self.assertEqual(self.counts(both, both), [(1, 1), (2, 2)])

    def test_threads_of_two_recordings_go_by_their_names(self):
        old, new = (f"reader {tid} 1.0: 1 cycles:\n\t10 f (/a)\n\n" * tid for tid in (2, 3))
        self.assertEqual(self.counts(old, new, "--by=thread"), [(3, 2)])
