"""At a limit all works, and past it the refusal is quick; both within caps on memory and CPU."""
import gzip
import re
import resource
import tarfile

from support import PROJECT, SANITIZED, Case, Graph, run, unsanitized
from support import perfdata as perf

LIMITS = {name: int(value) for name, value in re.findall(
    r"#define MAX_(\w+) (\d+)", (PROJECT / "include/base/limits.h").read_text())}


def caps():
    resource.setrlimit(resource.RLIMIT_CPU, (50 if SANITIZED else 10,) * 2)
    resource.setrlimit(resource.RLIMIT_STACK, (1 << 20,) * 2)
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30,) * 2)


def deep(frames):
    return ";".join(f"f{i}" for i in range(frames)) + " 1\n"


class Limits(Case):
    def past(self, limit, data, *options):
        self.refused(*options, "--jobs=2", self.write("in", data), preexec_fn=caps,
                     saying=rf"limit of {LIMITS[limit]}\b")

    def test_the_manual_states_them_all(self):
        stated = re.findall(r"\| ([\d,]+)[ |]", (PROJECT / "doc/limits.md").read_text())
        self.assertEqual(sorted(int(n.replace(",", "")) for n in stated), sorted(LIMITS.values()))

    def test_the_deepest_stack_in_every_format(self):
        path = self.write("in", deep(LIMITS["STACK_DEPTH"]))
        for options in ["-c --children", "--tree=graph", "--tree=flat", "-Xc"] + [
                f"--format={name}" for name in "folded pprof callgrind dot svg html".split()]:
            with self.subTest(options):
                run(*options.split(), "-o", self.dir / "out", path, preexec_fn=caps)
                self.assertLess(1000, (self.dir / "out").stat().st_size)

    def test_a_deeper_one(self):
        self.past("STACK_DEPTH", deep(LIMITS["STACK_DEPTH"] + 1), "-c")
        self.past("STACK_DEPTH", "a 1 1.0: 1 e:\n" + "\t1 f (/a)\n" * 70000, "-c")

    def test_a_long_name_in_a_paste_takes_no_quadratic_time(self):
        name = "o" * (LIMITS["NAME_BYTES"] - 1)
        text = "samples  %        symbol name\n" + f"1        5.0000  {name}\n[a remark]\n" * 20
        self.assertEqual(Graph("-l", "-", stdin=text, preexec_fn=caps).total, 20)

    def test_names(self):
        name = "n" * LIMITS["NAME_BYTES"]
        self.assertEqual(Graph("-l", "-", stdin=f"a 1\n{name} 2\n").own[name], 2)
        self.past("NAME_BYTES", f"a 1\n{name}n 2\n", "-l")

    def test_a_name_that_demangles_without_end(self):
        name = "_Z1f1aIiiE" + "".join(f"S_IS{i}_S{i}_E" for i in "0123456789ABCDEFGHIJKLMNOPQRSTU")
        self.assertEqual(Graph("-l", "-", stdin=f"{name} 2\n", preexec_fn=caps).own, {name: 2})

    def test_lines(self):
        self.past("LINE_BYTES", "a 1\n" + "x" * (2 * LIMITS["LINE_BYTES"]))
        self.past("LINE_BYTES", "samples % symbol name\n" + "x" * (LIMITS["LINE_BYTES"] + 1))
        self.past("REPORT_LINES", "x\n" * (LIMITS["REPORT_LINES"] + 1))

    def test_classes(self):
        made = perf.Recording()
        for tid in range(LIMITS["CLASSES"] + 1):
            made.sample(16, tid=tid + 1)
        self.past("CLASSES", made.file(), "--separate=tid")

    def test_cells(self):
        self.past("TABLE_CELLS", "".join(f"a {i % 4000} 1.0: 1 e:\n\t1 f{i} (/a)\n\n"
                                         for i in range(20000)), "-l", "--separate=tid")

    def test_a_text_that_inflates_without_end(self):
        self.past("WHOLE_BYTES", gzip.compress(b"some prose\n" * 10**6) * 300)

    def test_an_archive_that_claims_too_much(self):
        entry = tarfile.TarInfo("huge")
        entry.size = LIMITS["UNPACKED_BYTES"] + 1
        self.past("UNPACKED_BYTES", entry.tobuf(tarfile.GNU_FORMAT) + bytes(4096))

    @unsanitized
    def test_nothing_is_quadratic(self):
        count = 100000
        made = perf.Recording()
        for i in range(count // 2):
            made.mmap(f"/lib/{i % 2000}.so", 4096 * (count - i), 4096)
            made.fork(1, i + 2)
            made.sample(4096 * (count - i), pid=i + 2)
        rule = "-" * 79
        report = "samples  %  symbol name\n" + "".join(
            f"{rule}\n  1 100.000 same\n1 0.0010 same\n  1 100.000 same [self]\n"
            for i in range(count)) + rule
        for data, total in [(made.file(), count // 2), (report, count),
                            ("".join(f"main;f{i};leaf 1\n" for i in range(count)), count)]:
            graph = Graph("-c", self.write("in", data), preexec_fn=caps)
            self.assertEqual(graph.total, total)
