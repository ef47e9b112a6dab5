"""Children, trees and filters, on stacks whose answers can be worked out by hand."""
from support import FIXTURES, Case, Graph, blocks, run, unpacked

STACKS = "main;a;b 6\nmain;a 3\nmain;c;b 1\n"


def view(*options, stacks=STACKS):
    return run("-n", *options, "-", stdin=stacks).out


class Views(Case):
    def test_a_block_has_three_totals(self):
        (callers, own, callees), = (block for block in blocks(view("-c"))
                                    if block[1].endswith(" a"))
        self.assertEqual([line.split() for line in [*callers, own, *callees]],
                         [["9", "100.000", "main"], ["3", "30.0000", "a"], ["6", "66.6667", "b"],
                          ["3", "33.3333", "a", "[self]"]])

    def test_children_sort_and_threshold(self):
        lines = view("-l", "--children", "-t80").splitlines()
        self.assertEqual([line.split()[2:] for line in lines],
                         [["10", "100.000", "main"], ["9", "90.0000", "a"]])

    def test_children_from_arcs_are_marked_in_cycles_and_stay_within_the_total(self):
        graph = Graph("-l", unpacked("indexer"))
        self.assertLessEqual(max(graph.children.values()), graph.total)
        self.assertIn("~", run("-l", "--children", unpacked("indexer")).out)

    def test_trees(self):
        for options, words in [
                ("--tree=graph -i b", "70.00% b 60.00% a main 10.00% c main"),
                ("--tree=fractal -i b", "70.00% b 85.71% a main 14.29% c main"),
                ("--tree=flat -i b", "70.00% in all 60.00% b a main 10.00% b c main"),
                ("--tree=graph --tree-order=caller --children -t 50 -i main",
                 "100.00% main 90.00% a 60.00% b")]:
            tree = view(*options.split(), "--children").split("\n", 1)[1]
            self.assertEqual(tree.replace("-", " ").replace("|", " ").split(), words.split())

    def test_a_fractal_leaves_out_trifles_unless_asked(self):
        stacks = "main;big 100000\nmain;one;small 11\nmain;other;small 5\nmain;two;tiny 9\n"
        for options, shown in (([], "one"), (["-t0"], "one other two"), (["-i", "tiny"], "two")):
            tree = view("--tree=fractal", *options, stacks=stacks)
            self.assertEqual([name for name in ("one", "other", "two") if name in tree],
                             shown.split(), tree)

    def test_a_tree_of_nothing(self):
        self.assertEqual(view("--format=folded", "-e", "b", stacks="a;b 1\n"), "")
        self.assertEqual(view("--format=folded", stacks="[unlisted] 2\n"), "[unlisted] 2\n")

    def test_frame_filters(self):
        for option, own, arcs in [
                ("--focus=^c$", {"b": 1}, {("main", "c"): 1, ("c", "b"): 1}),
                ("--ignore=^b$", {"a": 3}, {("main", "a"): 3}),
                ("--hide=^[ac]$", {"b": 7, "main": 3}, {("main", "b"): 7})]:
            graph = Graph("-c", option, "-", stdin=STACKS)
            self.assertEqual((graph.own, graph.arcs), (own, arcs))

    def test_script_text_is_weighted(self):
        self.assertRegex(run("-c", FIXTURES / "perf/period.txt").out,
                         r"\n  1 +94.1176 +demo +seldom\n6 +85.0000 +demo +copy\n")

    def test_what_an_input_lacks_is_named(self):
        for options, saying in [("--tree=graph", "whole stacks"), ("--format=svg", "whole stacks"),
                                ("--branches", "perf record -b")]:
            self.refused(options, unpacked("indexer"), saying=saying)
        self.refused("-d", "-", stdin=STACKS, saying="address")

    def test_bad_options(self):
        for option, saying in [("--nonsense", "--help"), ("-t200", "0 to 100"), ("-sx", "one of"),
                               ("--focus=(", "focus"), ("--jobs=0", "from 1"), ("tid:x", "number"),
                               ("--fail-above=1", "baseline"), ("{", "braces")]:
            self.refused(option, "-", stdin=STACKS, saying=saying)
