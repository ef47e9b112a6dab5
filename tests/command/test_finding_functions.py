"""Names that a view shows work in annotate and the filters, or a warning says what does."""
from support import needs, run
from support.listings import SOURCE, ProgramCase, counts

CALLER = """void leaf(void) {}
static inline __attribute__((always_inline)) void step(void)
{
\tleaf();
}
void twice(void)
{
\tstep();
}
int main(void) {}
"""


@needs("objdump")
class Finding(ProgramCase):
    def only_in_leaf(self):
        self.build(source=CALLER)
        return self.record((3, self.addresses("leaf")[0], self.addresses("twice", "call")[0] + 5))

    def test_a_function_without_own_samples_is_shown_with_its_calls(self):
        data = self.only_in_leaf()
        for name, line in (("twice", "\tstep();"), ("step", "\tleaf();")):
            done = run("annotate", name, data)
            self.assertEqual(counts(done.out, line), [[0, 3]])
            self.assertNotIn("no symbol", done.err)
        said = run("annotate", "absent", data, status=1).err
        self.assertEqual(said.count("warning: no symbol is called absent"), 1)
        self.assertNotIn("-i", said)

    def test_a_warning_names_the_options_that_find_more(self):
        data = self.only_in_leaf()
        self.assertRegex(run("-l", "-i", "step", data).err, "step; --inline finds.*--children")
        self.assertIn("--inline finds", run("--focus=step", data, status=1).err)
        self.assertNotIn("finds", run("--inline", "--children", "-i", "absent", data).err)
        self.assertIn("leaf", run("annotate", "--inline", "--focus=step", data).out)

    def test_the_last_part_will_do_where_no_function_has_that_name(self):
        names = 'void leaf(void) __asm__("a.twice"); void other(void) __asm__("a.other");\n'
        self.build(source=names + "void other(void) {}\n" + SOURCE)
        data = self.record(*((1, self.addresses(name)[0])
                             for name in ("a.twice", "a.other", "twice")))
        self.assertIn("a.other total", run("annotate", "other", data).out)
        self.assertNotIn("a.twice total", run("annotate", "twice", data).out)

    def test_an_image_may_be_named_as_a_terminal_cuts_it(self):
        text = "app 7 1.0: 1 cycles:\n\t10 f (/usr/lib/libstdc++.so.6)\n\t10 main (/opt/app)\n\n"
        self.assertEqual(run("--hide=image:libstdc++…", "--format=folded", "-", stdin=text).out,
                         "main 1\n")
        self.assertRegex(run("--hide=image:libz…", "-", stdin=text).err,
                         r"no image with samples matches libz…; the profile has .*libstdc\+\+")
