"""Whatever the reader, the view or the merge: samples in equal samples out, and arcs agree."""
import random
from collections import Counter

from support import Case, Graph, blocks, run
from support.profiles import Profile


def count_and_name(line, names):
    """An image's name may stand between the figures and the symbol's."""
    name, = (name for name in names if line.endswith(f" {name}"))
    return int(line.split()[0]), names[name]


class Conservation(Case):
    def each(self, write, spelling=lambda profile, name: name, whole_stacks=True):
        """`write` puts a profile into a directory, and returns the arguments that read it."""
        for seed in range(8):
            rng = random.Random(seed)
            profile = Profile(rng)
            (root := self.dir / str(seed)).mkdir()
            source = write(profile, root)
            names = {spelling(profile, name): name for name in profile.names}
            with self.subTest(seed=seed):
                self.check_views(profile, source, names, rng)
                self.check_blocks(profile, source, names)
                if whole_stacks:
                    self.assertEqual(Graph("-l", "--children", *source).children, profile.children)

    def check_views(self, profile, source, names, rng):
        for view in ("-f", "-l", "-c", "-l --children"):
            merge = rng.choice(["-mcpu", "-mlib", "-mall", "-mtid,tgid", "--separate=tid,cpu"])
            data = Graph(*view.split(), merge, *source).json
            own = Counter()
            for symbol in data["symbols"]:
                own[names[symbol["name"]]] += sum(count["samples"] for count in symbol["self"])
            self.assertEqual(+own, profile.own, (view, merge))
            self.assertEqual(sum(c["samples"] for c in data["classes"]), sum(profile.own.values()))

    def check_blocks(self, profile, source, names):
        own, under_callee, under_caller = Counter(), Counter(), Counter()
        for callers, own_line, callees in blocks(run("-c", "-mcpu", *source).out):
            count, name = count_and_name(own_line, names)
            own[name] += count
            for line in callers:
                count, caller = count_and_name(line, names)
                under_callee[caller, name] += count
            for line in callees:
                if not line.endswith("[self]"):
                    count, callee = count_and_name(line, names)
                    under_caller[name, callee] += count
        self.assertEqual(+own, profile.own)
        self.assertEqual(under_callee, profile.arcs)
        self.assertEqual(under_caller, profile.arcs)

    def exported(self, option):
        return lambda profile, root: [
            self.write(root / "in", run(option, "-", stdin=profile.script()).stdout)]

    def test_folded_stacks(self):
        self.each(lambda profile, root: [self.write(root / "in", profile.folded())])

    def test_script_text(self):
        self.each(lambda profile, root: [self.write(root / "in", profile.script())])

    def test_our_report_text(self):
        self.each(self.exported("-c"), whole_stacks=False)

    def test_our_pprof(self):
        self.each(self.exported("--format=pprof"))

    def test_a_recording(self):
        self.each(lambda profile, root: ["-R", root,
                                         self.write(root / "in", profile.recording(root))])

    def test_a_session(self):
        self.each(lambda profile, root: [profile.session(root), root], Profile.kernel_name,
                  whole_stacks=False)
