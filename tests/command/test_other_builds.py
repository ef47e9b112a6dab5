"""Which file stands for a program that was rebuilt or deleted, or that no sample has hit."""
from support import Graph
from support import perfdata as perf
from support.images import Image
from support.listings import linked

from .test_operf_sessions import WithSession
from .test_perf import BASE, SOURCE


class OtherBuilds(WithSession):
    def opgprof(self, made):
        return linked("opgprof", "-p", "old", self.write("perf.data", made.file()),
                      cwd=self.dir).stderr

    def test_gmon_says_which_build_it_is_for(self):
        made = self.made(3)
        self.write("old/app", (self.dir / "app").read_bytes())
        self.assertEqual(self.opgprof(made), "")
        new = Image(self.compile("app", SOURCE, "-O0"))
        self.assertRegex(self.opgprof(made), r"not the build .* give it \S*old/app\n")
        made.comm("app", pid=2)
        made.mmap(new.path, BASE, pid=2, build_id=new.build_id)
        made.sample(BASE + new.offset("leaf"), pid=2)
        told = self.opgprof(made)
        self.assertIn("leaves out the 75.00%", told)
        self.assertNotIn("not the build", told)

    def test_a_program_whose_samples_are_all_in_libraries(self):
        (self.dir / "old").mkdir()
        made = self.made(0)
        for number in (1, 2):
            made.mmap(f"/absent/lib{number}.so", BASE + (number << 24))
            made.sample(BASE + (number << 24))
        self.assertIn("app has no samples of its own", self.opgprof(made))
        self.assertIn("2 have", linked("opgprof", "lib-image:*.so", cwd=self.dir, status=1).stderr)

    def test_a_deleted_program_is_found_on_the_image_path(self):
        self.write("old/app", (self.dir / "app").read_bytes())
        for build_id, found in [(None, True), (self.image.build_id, True), ("ab" * 20, False)]:
            made = perf.Recording()
            made.mmap("/absent/app (deleted)", BASE, build_id=build_id)
            made.sample(self.leaf)
            graph = Graph("-l", "-p", self.dir / "old", self.write("perf.data", made.file()))
            self.assertEqual("leaf" in graph.own, found)
