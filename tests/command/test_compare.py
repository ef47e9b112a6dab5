"""Baselines, the regression gate, and branch records."""
import json

from support import Case, Graph, run, unpacked
from support import perfdata as perf


def script(*rows):
    return "".join(f"app 1 {i}.0: 1 cycles:\n\t10 {name} ({image})\n\n" * count
                   for i, (name, image, count) in enumerate(rows))


class Baseline(Case):
    def compare(self, old, new, *options, **more):
        return run("-n", f"--baseline={self.write('old', old)}", self.write("new", new), *options,
                   **more)

    def rows(self, *args):
        return [line.split() for line in self.compare(*args).out.splitlines() if line[0] != "-"]

    def test_new_and_vanished_symbols_largest_change_first(self):
        self.assertEqual(self.rows("a 6000\nb 3999\ngone 1\n", "a 5000\nb 3999\nnew 1001\n", "-l",
                                   "--compute=delta"),
                         [["1001", "10.0100", "0", "0", "+10.0100", "*", "new"],
                          ["5000", "50.0000", "6000", "60.0000", "-10.0000", "*", "a"],
                          ["0", "0", "1", "0.0100", "-0.0100", "gone"],
                          ["3999", "39.9900", "3999", "39.9900", "+0.0000", "b"]])

    def test_ratio_and_weighted_difference(self):
        for how, figure in [("ratio", 1.5), ("wdiff:2,3", 30 * 3 - 20 * 2)]:
            row, = self.rows("a 20\n", "a 30\n", "-l", f"--compute={how}")
            self.assertEqual(float(row[4]), figure)

    def test_callers_have_their_own_deltas(self):
        rows = self.rows("p;f 500\nq;f 500\n", "p;f 900\nq;f 100\n", "-c", "-i", "f",
                         "--compute=delta")
        self.assertIn(["900", "90.0000", "500", "50.0000", "+40.0000", "*", "p"], rows)

    def test_the_gate_needs_both_size_and_certainty(self):
        old, new = "a 5000\nb 5000\n", "a 5500\nb 5000\n"
        self.assertIn("a grew by 5.00",
                      self.compare(old, new, "-l", "--fail-above=4", status=3).err)
        self.compare(old, new, "-l", "--fail-above=6")
        self.compare("a 5\nb 5\n", "a 7\nb 5\n", "-l", "--fail-above=4")

    def test_what_changes_between_builds_is_seen_through(self):
        old = ("samples  %        image name               symbol name\n"
               "40       40.0000  libz.so.1.2.3            deflate.isra.0\n"
               "30       30.0000  vmlinux-2.6.22           schedule\n"
               "20       20.0000  libGL.so.1.2             (no symbols)\n"
               "10       10.0000  anon (tgid:7 range:0x1000-0x2000) (no symbols)\n")
        new = script(("deflate.part.1", "/usr/lib/libz.so.1.3", 4),
                     ("schedule", "[kernel.kallsyms]", 3), ("[unknown]", "/lib/libGL.so.1.7", 2),
                     ("[unknown]", "//anon", 1))
        symbols = json.loads(self.compare(old, new, "-l", "--format=json").out)["symbols"]
        self.assertEqual(sorted((s["self"][0]["samples"], s["base_self"][0]["samples"])
                                for s in symbols), [(1, 10), (2, 20), (3, 30), (4, 40)])

    def test_a_session_equals_its_own_text(self):
        text = self.write("old.txt", run("-c", unpacked("indexer")).out)
        graph = Graph("-c", f"--baseline={text}", unpacked("indexer"))
        self.assertEqual([s["self"][0]["samples"] for s in graph.json["symbols"]],
                         [s["base_self"][0]["samples"] for s in graph.json["symbols"]])

    def test_braces_take_any_input_and_call_graphs(self):
        done = run("-c", "{", self.write("old", "m;a 1\nm;b 3\n"), "}",
                   "{", self.write("new", "m;a 2\nm;b 2\n"), "}")
        self.assertRegex(done.out, r"\n2 +50.0000 +\+100.0000 a\n")

    def test_no_event_in_common_says_what_each_holds(self):
        made = perf.Recording(events=("page-faults",))
        made.sample(16)
        self.refused(f"--baseline={self.write('old', made.file())}",
                     self.write("new", script(("f", "/a", 1))),
                     saying="page-faults.*cycles|cycles.*page-faults")


class Branches(Case):
    def recording(self, name, loop_cycles, order="<"):
        """f jumps from 0x1040 to g; g loops from 0x2020 to 0x2000, twice; newest branch first."""
        self.write("root/tmp/perf-1.map", "1000 100 f\n2000 100 g\n")
        made = perf.Recording(fields=perf.BRANCHES, branch_kinds=perf.ANY_BRANCH, order=order)
        made.mmap("//anon", 0x1000, 0x2000)
        for _ in range(3):
            made.sample(0x2004, branches=[(0x2020, 0x2000, 1, loop_cycles + 2),
                                          (0x2020, 0x2000, 0, loop_cycles), (0x1040, 0x2000, 0, 5)])
        return "-R", self.dir / "root", self.write(name, made.file())

    def test_branches_by_symbol(self):
        for order in "<>":
            graph = Graph("--branches", *self.recording("perf.data", 10, order))
            self.assertEqual([(graph.names[b["from"]], graph.names[b["to"]], b["count"],
                               b["mispredicted"], b["cycles"]) for b in graph.json["branches"]],
                             [("g", "g", 6, 3, 66), ("f", "g", 3, 0, 15)])

    def test_blocks_run_from_a_target_to_the_next_source(self):
        block, = Graph("--blocks", *self.recording("perf.data", 10)).json["blocks"]
        keys = "from_address", "to_address", "count", "cycles", "average_cycles"
        self.assertEqual([block[key] for key in keys], ["0x2000", "0x2020", 6, 66, 11])

    def test_cycles_against_a_baseline(self):
        done = run("-n", "--compute=cycles", f"--baseline={self.recording('old', 10)[2]}",
                   *self.recording("new", 14))
        self.assertEqual(done.out.split()[:7], "6 100.000 90 15.00 6 11.00 +4.00".split())
