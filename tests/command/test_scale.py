"""Inputs large enough to be shared among threads, and many inputs at once."""
import random
from collections import Counter

from support import Case, Graph, recording, run, unpacked
from support import perfdata as perf


def random_stacks(rng):
    return [[rng.randrange(0x1000, 0x10000) for _ in range(rng.randrange(1, 30))]
            for _ in range(3000)]


class Jobs(Case):
    """The output does not depend on the number of threads."""

    def check(self, *source):
        for view in ("-cg --children", "-d --separate=tid", "--format=html"):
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
        self.check("-R", self.dir, self.write("file", made.file()))
        self.check("-R", self.dir, self.write("pipe", made.pipe()))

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
