"""Functions that several inputs name differently, or that only one of them names."""
import shutil

from support import Case, Graph, run, tool
from support import perfdata as perf
from support.images import Image

from .test_perf import HIGH, SOURCE


class Tiers(Case):
    def recorded(self, pid, name, count):
        made = perf.Recording()
        made.comm("node", pid=pid)
        made.mmap("//anon", HIGH, pid=pid)
        for _ in range(count):
            made.sample(HIGH + 16 * pid, pid=pid)
        self.write(f"perf-{pid}.map", f"{HIGH + 16 * pid:x} 10 {name}\n")
        return self.write(f"{pid}.data", made.file())

    def test_added_inputs_match_a_method_in_any_tier(self):
        inputs = [self.recorded(pid, f"JS:{tier}run a.js:5:12", pid)
                  for pid, tier in enumerate(("*", "", "~"), 1)]
        other = self.recorded(4, "JS:*run a.js:2:12", 4)
        self.assertEqual(Graph("-l", *inputs, other).own,
                         {"JS:run a.js:5:12": 6, "JS:*run a.js:2:12": 4})

    def test_a_name_without_a_tier_selects_any(self):
        graph = Graph("-l", "-i", "JS:run a.js:5:12", self.recorded(1, "JS:*run a.js:5:12", 2))
        self.assertEqual((graph.own, graph.err), ({"JS:*run a.js:5:12": 2}, ""))


class NamesOnOneSide(Case):
    def recorded(self, name, count, stripped, version=None):
        source = SOURCE + f'char version[] = "{version or name}";'
        full = self.compile(f"{name}/full", source, "-O1")
        image, app = Image(full), shutil.copy(full, full.with_name("app"))
        if stripped:
            tool("strip", app)
        made = perf.Recording()
        made.comm("app")
        made.mmap(app, HIGH, build_id=image.build_id)
        for function in ("leaf", "middle") * count:
            made.sample(HIGH + image.offset(function))
        return self.write(f"{name}.data", made.file())

    def compare(self, old, new, **more):
        done = run("-ln", "--fail-above=10", f"--baseline={old}", new, **more)
        rows = map(str.split, done.out.splitlines())
        return [(row[0], row[2], row[-1]) for row in rows], done.err

    def test_a_stored_profile_lacks_names_that_its_file_has_now(self):
        recorded = self.recorded("v1", 500, True)
        run("-o", self.dir / "stored.pb.gz", recorded)
        shutil.copy(self.dir / "v1/full", self.dir / "v1/app")
        rows, _ = self.compare(self.dir / "stored.pb.gz", recorded)
        self.assertEqual([row[:2] for row in rows], [("1000", "1000")])

    def test_the_image_is_compared_as_a_whole(self):
        bare, named = self.recorded("v1", 500, True), self.recorded("v2", 490, False)
        rows, told = self.compare(bare, named)
        self.assertEqual(rows, [("980", "1000", f"{self.dir}/v2/app")])
        self.assertRegex(told, "app is compared as a whole, .* no names in the baseline")
        rows, told = self.compare(named, bare)
        self.assertEqual(rows, [("1000", "980", f"{self.dir}/v1/app")])
        self.assertIn("no names in the new profile", told)

    def test_also_if_both_are_of_one_build(self):
        rows, _ = self.compare(self.recorded("v1", 500, True),
                               self.recorded("v2", 490, False, version="v1"))
        self.assertEqual([row[:2] for row in rows], [("980", "1000")])

    def test_its_growth_still_trips_the_gate(self):
        _, told = self.compare(self.recorded("v1", 500, True), self.recorded("v2", 750, False),
                               status=3)
        self.assertIn("/v2/app grew by 50.00%", told)

    def test_two_stripped_builds_are_one_row_with_a_note(self):
        old = self.recorded("v1", 500, True)
        rows, told = self.compare(old, self.recorded("v2", 490, True))
        self.assertEqual(rows, [("980", "1000", f"{self.dir}/v2/app")])
        self.assertIn("without names in app are compared as one row", told)
        rows, told = self.compare(old, old)
        self.assertEqual(len(rows), 2)
        self.assertNotIn("compared as", told)
