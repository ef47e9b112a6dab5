"""Inputs large enough to be shared among threads, and many inputs at once."""
import random
from collections import Counter

from support import Case, Graph, recording, run, unpacked
from support import perfdata as perf
from support.page import page_data, page_stacks


def random_stacks(rng):
    return [[rng.randrange(0x1000, 0x10000) for _ in range(rng.randrange(1, 30))]
            for _ in range(3000)]


class Jobs(Case):
    """The output does not depend on the number of threads."""

    def check(self, *source, more=()):
        for view in ("-cg --children", "-d --separate=tid", "--format=html",
                     "-c --format=json", *more):
            with self.subTest(source=source, view=view):
                outputs = {run(*view.split(), f"--jobs={jobs}", *source).stdout
                           for jobs in (1, 2, 7)}
                self.assertEqual(len(outputs), 1)

    def test_a_large_recording_as_a_file_and_a_pipe(self):
        rng, made = random.Random(1), perf.Recording()
        self.write("tmp/perf-1.map", "".join(f"{16 * i:x} 10 _Z{len(str(i)) + 1}f{i}v\n"
                                             for i in range(256, 4096)))
        made.mmap("//anon", 0x1000, 0xf000)
        stacks = random_stacks(rng)
        for i in range(90000):
            made.sample(rng.randrange(0x1000, 0x10000), *rng.choice(stacks),
                        period=rng.randrange(1, 999), tid=1 + i % 3)
            if i % 5000 == 0:
                made.round()
        self.check("-R", self.dir, self.write("file", made.file()), more=["--format=pprof"])
        self.check("-R", self.dir, self.write("pipe", made.pipe()))

    def test_the_mark_of_folded_weights(self):
        """Each thread has its own record of a stack, but there is one line for it."""
        for period, first in ((10, "0199990"), (11, "219989")):
            made = perf.Recording()
            for i in range(20000):
                made.sample(0x1010, 0x1020, period=period * (i > 0))
            path = self.write("in", made.file())
            for jobs in (1, 2, 7):
                self.assertEqual(run("--format=folded", f"--jobs={jobs}", path).out.split()[1:],
                                 [first])

    def test_a_large_script_text(self):
        script = "".join("a 1 1.0: 5 e:\n" + "".join(f"\t{a:x} f{a >> 4} (/a)\n" for a in stack)
                         + "\n" for stack in random_stacks(random.Random(1)))
        self.check(self.write("script", script * 8))

    def test_unwound_and_compressed_recordings(self):
        self.check(*recording("dwarf-shared"))
        self.check(*recording("zstd"))

    def test_sessions(self):
        self.check(unpacked("threads"))
        self.check(unpacked("cxx"))


def arcs_of(stacks):
    """Stacks are leaf first."""
    return Counter(arc for stack in stacks for arc in set(zip(stack[1:], stack)))


class Counts(Case):
    """Each short cut for large inputs gives what counting by hand gives."""

    def test_crowded_pages_and_functions_across_them(self):
        rng, made, functions, start = random.Random(4), perf.Recording(), [], 0x1000
        for size in [1] * 900 + [9000] + rng.choices([3, 16, 70, 500], k=300):
            functions.append((f"f{len(functions)}", start, size))
            start += size + rng.choice([0, 0, 5])
        self.write("tmp/perf-1.map", "".join(f"{a:x} {n:x} {name}\n" for name, a, n in functions))
        made.mmap("//anon", 0x1000, 1 << 20)
        stacks = [rng.choices(functions, k=rng.choice([1, 2, 6])) for _ in range(30000)]
        stacks.append(rng.choices(functions, k=1500))
        for stack in stacks:
            made.sample(*(a + rng.randrange(n) + (i > 0) for i, (_, a, n) in enumerate(stack)))
        names = [[name for name, _, _ in stack] for stack in stacks]
        source = "-R", self.dir, self.write("in", made.file())
        self.assertEqual(Graph("-l", *source).own, Counter(stack[0] for stack in names))
        self.assertEqual(Graph("-c", *source).arcs, arcs_of(names))

    def test_callers_of_few_and_of_many_functions_in_slices(self):
        rng, stacks = random.Random(5), []
        for _ in range(70000):
            stack = [rng.randrange(50)]
            while len(stack) < 9:  # A function has as many callees as its number says.
                stack.append((stack[-1] + rng.randrange(1 + stack[-1] % 7) * 11 + 3) % 50)
            stacks.append([f"f{number}" for number in [rng.randrange(99), *stack[::-1]]])
        path = self.write("in", "".join(f"{';'.join(stack[::-1])} 1\n" for stack in stacks))
        for jobs in (1, 3):
            got = Graph("-c", f"--jobs={jobs}", path)
            self.assertEqual(got.arcs, arcs_of(stacks))
            self.assertEqual(got.own, Counter(stack[0] for stack in stacks))
            self.assertEqual(got.children, Counter(n for stack in stacks for n in set(stack)))

    def test_runs_take_turns_at_the_usual_callees(self):
        rng = random.Random(7)
        runs = [[[f"f{rng.randrange(9 + 3 * depth)}" for depth in range(6)] for _ in range(9000)]
                for _ in range(6)]
        paths = [self.write(f"{'old' if number < 3 else 'new'}{number}",
                            "".join(f"{';'.join(stack[::-1])} 1\n" for stack in stacks))
                 for number, stacks in enumerate(runs)]
        for jobs in (1, 2):
            got = Graph("-c", f"--jobs={jobs}", f"--baseline={self.dir}/old*", *paths[3:])
            for figures, stacks in (("base_counts", runs[:3]), ("counts", runs[3:])):
                means = {(got.names[arc["caller"]], got.names[arc["callee"]]):
                         arc[figures][0]["samples"] for arc in got.json["arcs"]}
                self.assertEqual(+Counter(means), {arc: round(count / 3) for arc, count
                                                   in arcs_of(sum(stacks, [])).items()})

    def test_the_stacks_of_a_page_across_batches(self):
        rng = random.Random(8)
        stacks = Counter(tuple(rng.choices("abcdef", k=rng.randrange(1, 9))) for _ in range(60000))
        path = self.write("in", "".join(f"{';'.join(stack)} {n}\n" for stack, n in stacks.items()))
        self.assertEqual(page_stacks(page_data(path)), stacks)

    def test_a_thread_changes_in_the_middle_of_its_samples(self):
        rng, made, expected = random.Random(6), perf.Recording(), Counter()
        for step in range(40):
            command, image = f"c{rng.randrange(5)}", f"/{rng.randrange(5)}.so"
            made.comm(command, is_exec=False)
            made.mmap(image, 0x1000)
            expected[command, image] += (count := rng.choice([1, 50, 3000]))
            for _ in range(count):
                made.sample(0x1010, 0x1020)
            if step % 3 == 0:
                made.round()
        path = self.write("in", made.file())
        for command in {command for command, _ in expected}:
            for view in ("-l", "-c"):
                self.assertEqual(Graph(view, "--jobs=3", f"comm:{command}", path).own,
                                 {image: n for (c, image), n in expected.items() if c == command})


class Scale(Case):
    def test_many_stacks_of_few_functions_with_recursion(self):
        rng = random.Random(3)
        stacks = [rng.choices("abcdefg", k=rng.choice([3, 9, 70, 140])) for _ in range(3000)]
        arcs = Counter(arc for stack in stacks for arc in set(zip(stack, stack[1:])))
        folded = "".join(f"{';'.join(stack)} 1\n" for stack in stacks)
        self.assertEqual(Graph("-c", "-", stdin=folded).arcs, arcs)

    def test_merging_in_stages_equals_merging_at_once(self):
        rng, files = random.Random(2), []
        self.write("tmp/perf-1.map", "".join(f"{0x1000 + 16 * i:x} 10 f{i}\n" for i in range(9)))
        for number in range(1000):
            made = perf.Recording(events=("cycles", "faults"))
            made.comm(f"app{number % 3}")
            made.mmap("//anon", 0x1000, 0x1000)
            for _ in range(4):
                made.sample(*(0x1001 + 16 * rng.randrange(10) for _ in range(3)),
                            period=rng.randrange(1, 99), event=rng.randrange(2))
            files.append(self.write(f"{number}.data", made.file()))
        stages = [self.dir / f"{i}.pb.gz" for i in range(4)]
        for i, stage in enumerate(stages):
            run("-R", self.dir, "-o", stage, *files[i::4])
        run("-o", self.dir / "all.pb.gz", *stages)
        self.assertEqual(sum(c["samples"] for c in Graph(self.dir / "all.pb.gz").json["classes"]),
                         4000)
        self.assertEqual(run("-c", "--children", self.dir / "all.pb.gz").out,
                         run("-c", "--children", "-R", self.dir, *files).out)
