"""Folded stacks as an input."""
from support import Case, Graph, run


class Numbers(Case):
    def test_fractions_are_weights_and_no_samples(self):
        text = "main;parse 31.25\nmain;emit 6\nmain 27.5e-1\n"
        rows = [line.split()[1:] for line in run("-ln", "-", stdin=text).out.splitlines()]
        self.assertEqual(rows, [["78.1250", "parse"], ["15.0000", "emit"], ["6.8750", "main"]])
        self.assertEqual(Graph("-l", "-", stdin=text).own, {})

    def test_whole_numbers_are_samples_however_they_are_written(self):
        got = Graph("-l", "-", stdin="main;parse 3.0\nmain;emit 1.5e+03\nmain 2.00\n")
        self.assertEqual(got.own, {"parse": 3, "emit": 1500, "main": 2})

    def test_what_is_no_number_is_told_with_its_line(self):
        for word in ("nan", "inf", "-1.5", "1e99", "0x1p3", "1.2.3", "."):
            got = Graph("-l", "-", stdin=f"main;parse 3\nmain;emit {word}\n")
            self.assertEqual(got.own, {"parse": 3}, word)
            self.assertIn(":2: left out", got.err)

    def test_a_byte_order_mark(self):
        self.assertEqual(Graph("-c", "-", stdin="\ufeffmain;f 2\nmain;f 1\n").arcs,
                         {("main", "f"): 3})
