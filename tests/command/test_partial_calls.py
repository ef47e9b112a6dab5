"""Totals from inputs that show only some of their calls."""
from support import Case, run

STACKS = ("main;sort 250\nmain;sort;erase 54\nmain;sort;copy 30\nmain;sort;swap 23\n"
          "main;sort;hash 20\nmain;hash 530\n")


class CutBlocks(Case):
    def children(self, stacks, *arguments):
        cut = self.write("cut", run("-c", "-t10", "-", stdin=stacks).out)
        rows = [line.split() for line in run("-ln", "--children", *arguments, cut).out.splitlines()]
        return {row[-1]: row[2] for row in rows}

    def test_hidden_callee_lines_count_once(self):
        self.assertEqual(self.children(STACKS), {"hash": "550", "sort": "377"})
        # Here the block of `hash` shows the call that the block of `sort` hides.
        both_ends = "main;sort 500\nmain;sort;hash 40\nmain;sort;copy 10\nmain;hash 100\n"
        self.assertEqual(self.children(both_ends), {"sort": "550", "hash": "140"})

    def test_hidden_lines_that_may_be_recursion_give_an_upper_bound(self):
        self.assertEqual(self.children("main;sort 500\nmain;sort;sort 20\n"), {"sort": "~520"})
        self.assertEqual(self.children("main;sort 480\nmain;sort;sort 20\nidle 500\n")["sort"],
                         "~520")

    def test_a_cut_baseline_of_the_same_profile_shows_no_change(self):
        cut = self.write("cut", run("-c", "-t10", "-", stdin=STACKS).out)
        out = run("-ln", "--children", "--compute=delta", "-i", "sort", "--baseline", cut,
                  self.write("new", STACKS)).out
        self.assertEqual(out.split().count("377"), 2, out)


class MixedInputs(Case):
    def test_samples_without_a_stack_are_told_wherever_calls_are_shown(self):
        deep = self.write("deep", "main;lex 34\nmain 10\n")
        flat = self.write("flat", "lex 50\nemit 6\n")
        for view in ("--children", "-c", "--format=html", "--format=svg", "--format=dot",
                     "--format=folded", "--format=json", "--format=callgrind"):
            self.assertIn("56.00% of the profile's samples have no stack",
                          run(view, flat, deep).err, view)
        self.assertEqual(run("-l", flat, deep).err, "")
        self.assertEqual(run("--children", deep, self.write("more", "main 9\n")).err, "")
