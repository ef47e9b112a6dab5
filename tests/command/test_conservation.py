"""Whatever the reader, the view or the merge: samples in equal samples out, and arcs agree."""
import random
from collections import Counter

from support import Case, Graph, blocks, run
from support.profiles import Profile


def count_and_name(line):
    count, _, name = line.strip().split(None, 2)
    return int(count), name


class Conservation(Case):
    def inputs(self, profile, root):
        root.mkdir()
        script = self.write(root / "script", profile.script())
        yield [self.write(root / "folded", profile.folded())]
        yield [script]
        yield [self.write(root / "report", run("-c", script).out)]
        yield [self.write(root / "pprof", run("--format=pprof", script).stdout)]
        yield ["-R", root, self.write(root / "perf", profile.recording(root))]
        yield [profile.session(root), root]

    def test_samples_and_arcs(self):
        for seed in range(8):
            rng = random.Random(seed)
            profile = Profile(rng)
            for source in self.inputs(profile, self.dir / str(seed)):
                with self.subTest(seed=seed, source=source):
                    self.check_totals(profile, source, rng)
                    self.check_arcs(profile, source)

    def check_totals(self, profile, source, rng):
        for view in ("-f", "-l", "-c", "-l --children"):
            merge = rng.choice(["-mcpu", "-mlib", "-mall", "-mtid,tgid", "--separate=tid,cpu"])
            data = Graph(*view.split(), merge, *source).json
            total = sum(profile.own.values())
            self.assertEqual(sum(c["samples"] for c in data["classes"]), total)
            self.assertEqual(sum(c["samples"] for s in data["symbols"] for c in s["self"]), total)
        self.assertEqual(sorted(Graph("-l", "-mall", *source).own.values()),
                         sorted(profile.own.values()))

    def check_arcs(self, profile, source):
        under_callee, under_caller = Counter(), Counter()
        for callers, own, callees in blocks(run("-c", "-mcpu", *source).out):
            name = count_and_name(own)[1]
            for count, caller in map(count_and_name, callers):
                under_callee[caller, name] += count
            for count, callee in map(count_and_name, callees):
                if not callee.endswith("[self]"):
                    under_caller[name, callee] += count
        self.assertEqual(under_callee, under_caller)
        self.assertEqual(sorted(under_callee.values()), sorted(profile.arcs.values()))
