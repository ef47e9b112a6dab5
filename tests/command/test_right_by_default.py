"""Names, sums and advice that once were wrong without a word."""
import os
import time

from support import Case, Graph, run
from support import perfdata as perf
from support.images import Image

from .test_perf import BASE, WithProgram
from .test_pprof import message

NAMESAKE = """static volatile int sink;
static inline __attribute__((always_inline)) void probe(void) { sink++; }
void %s(void) { probe(); }
"""
TRAMPOLINE = r"""__asm__(".text\n.type before,@function\nbefore: nop\nnop\n%s\n.balign 16\n"
".fill 16\n.type __restore_rt,@function\n__restore_rt: nop\nnop\nnop\nnop\n");
int main(void) { return 0; }
"""


class Names(Case):
    def test_a_handler_returns_to_the_first_byte_of_the_trampoline(self):
        for size in (".size before,.-before", ""):
            image = Image(self.compile("root/app", TRAMPOLINE % size))
            made = perf.Recording()
            made.mmap("/app", BASE)
            made.sample(BASE + image.offset("main"), BASE + image.offset("__restore_rt"))
            args = "-R", self.dir / "root", self.write("perf.data", made.file())
            for view in (["-c"], ["-cg", "--inline"]):
                self.assertEqual(Graph(*view, *args).arcs, {("__restore_rt", "main"): 1})
            self.assertIn("__restore_rt", run("annotate", "-a", "--children", *args).out)

    def test_a_pprof_file_is_as_old_as_it_says(self):
        image = Image(self.compile("app", "int main(void) { return 0; }"))
        for age, named in ((3600, False), (-2, True)):
            profile = self.write("in.pb", message(
                (1, message((1, 1), (2, 2))), (2, message((1, 1), (2, 5))),
                (3, message((1, 1), (2, BASE), (3, 2 * BASE), (5, 3))),
                (4, message((1, 1), (2, 1), (3, BASE + image.offset("main")))),
                (9, int((time.time() - age) * 1e9)),
                *((6, text.encode()) for text in ("", "samples", "count", str(image.path)))))
            os.utime(profile, (time.time() + 5,) * 2)
            graph = Graph("-l", profile)
            self.assertEqual(("main" in graph.own, "replaced" in graph.err), (named, not named))

    def test_inlined_namesakes_stay_apart_in_a_pprof_file(self):
        other = self.write("other.c", NAMESAKE % "second")
        image = Image(self.compile("root/app", NAMESAKE % "first" + "int main(void) { return 0; }",
                                   other, "-O1", "-g", "-fcf-protection=none"))
        made = perf.Recording()
        made.mmap("/app", BASE)
        for name in ("first", "second", "second"):
            made.sample(BASE + image.offset(name))
        args = "--inline", "-R", self.dir / "root", self.write("perf.data", made.file())
        for options in (["-g"], []):
            run(*options, *args, "-o", self.dir / "out.pb.gz")
            rows = run("-l", "--no-header", *options, self.dir / "out.pb.gz").out.splitlines()
            self.assertEqual([row.split()[0] for row in rows if row.endswith("probe")], ["2", "1"])


class Sums(Case):
    def script(self, *periods):
        return self.write("script.txt", "".join(
            f"app 1 1.0: {period} cycles:\n\t10 f{period} (/app)\n\n" for period in periods))

    def folded(self, source):
        return self.write("stacks.folded", run("--format=folded", source).out)

    def test_folded_counts_weigh_as_the_recordings_samples(self):
        text = self.script(5000, 5000)
        self.assertEqual(Graph("-l", text, self.folded(text)).json["classes"][0]["weight"], 20000)

    def test_folded_weights_are_not_taken_for_counts(self):
        text = self.script(6000, 500)
        self.refused("-l", text, self.folded(text), saying="weights .* cannot be added to cycles")
        counts = self.write("counts.folded", "f 3\n")
        self.assertIn("others weights", run("-l", self.folded(text), counts).err)


class Advice(WithProgram):
    def runs(self, *chains, **more):
        files = []
        for number, frames in enumerate(chains):
            made = self.start(**more)
            made.kernel()
            for _ in range(10 * (number + 1)):
                made.sample(*frames)
            made.sample(self.middle, self.main)
            files.append(self.write(f"{len(list(self.dir.iterdir()))}.data", made.file()))
        return "-R", self.dir / "root", *files

    def test_stacks_are_asked_for_only_if_an_input_has_none(self):
        with_stacks = self.runs([self.leaf], [self.leaf])
        self.assertEqual(run("-l", "--children", *with_stacks).err, "")
        without = self.runs([self.leaf], fields=0)[-1]
        self.assertIn("perf record -g", run("-l", "--children", *with_stacks, without).err)

    def test_the_kernel_needs_no_rebuild(self):
        told = run("--by=line", *self.runs([perf.KERNEL_TEXT])).err
        self.assertRegex(told, "without source lines; for the kernel")
        self.assertNotIn("with -g", told)
        made = self.start()
        made.kernel()
        made.sample(perf.KERNEL_TEXT)
        self.refused("annotate", "-", stdin=made.file(), saying="source lines .*; for the kernel")

    def test_inputs_with_one_concern_get_one_note(self):
        args = self.runs(*[[self.leaf, 0x1234]] * 5)
        for more in ([], [f"--baseline={args[2]}"]):
            notes = run("-c", *more, *args).err.splitlines()
            note, = (line for line in notes if "break off" in line)
            self.assertRegex(note,
                             r"(\d\.data, .*){2}\d\.data and 2 more: 96.77% of the user stacks")
