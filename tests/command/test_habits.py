"""Sessions as people have them, and command lines from scripts that were written for opreport."""
import os
import re
import shutil
import subprocess

from support import ENVIRONMENT, PROGRAM, Case, Graph, needs, run, sessions, tool, unpacked
from support.images import Image

SOURCE = "int work(int n) { return n * 3; }\nint main(int n, char **v) { return work(n); }\n"
KALLSYMS = "ffffffff81000000 T _text\nffffffff81000100 T schedule\nffffffff81000200 T _etext\n"


class Local(Case):
    """Has ./oprofile_data, recorded on ./bin/app and ./bin/lib.so."""

    def setUp(self):
        super().setUp()
        self.app = self.build("work", 1000)
        self.library = self.dir / "bin/lib.so"
        self.session = self.dir / "oprofile_data/samples/current"
        self.files = [self.record(self.session, "work", 7),
                      sessions.add(self.session, self.app, self.library, [(64, 2)])]

    def build(self, name, mtime):
        path = self.compile("bin/app", SOURCE, f"-Dwork={name}")
        os.utime(path, (mtime, mtime))
        return path

    def record(self, session, name, count):
        return sessions.add(session, self.app, self.app, [(Image(self.app).offset(name), count)],
                            mtime=int(self.app.stat().st_mtime))

    def own(self, *args):
        return Graph("-l", *args, cwd=self.dir).own


class Rebuilt(Local):
    def test_it_lends_no_names(self):
        self.assertEqual(self.own("lib-image:app"), {"work": 7})
        self.build("wrong", 2000)
        graph = Graph("-l", "lib-image:app", cwd=self.dir)
        self.assertEqual(graph.own, {str(self.app): 7})
        self.assertRegex(graph.err, "app: modified .* names are not used .*--image-path")

    def test_a_place_that_the_user_names_is_trusted_with_a_warning(self):
        self.build("other", 2000)
        for option in ("--root=/", "--image-path=bin"):
            graph = Graph("-l", "lib-image:app", option, cwd=self.dir)
            self.assertEqual(graph.own, {"other": 7})
            self.assertIn("modified or copied", graph.err)

    def test_the_build_that_ran_is_picked_from_the_image_path(self):
        shutil.copy2(self.app, self.write("old/app", ""))
        self.build("wrong", 2000)
        graph = Graph("-l", "lib-image:app", "-p", ".", cwd=self.dir)
        self.assertEqual((graph.own, graph.err), ({"work": 7}, ""))

    def test_each_session_is_judged_by_its_own_time(self):
        self.build("newer", 2000)
        self.record(self.session.parent / "later", "newer", 5)
        for order in ("current,later", "later,current"):
            self.assertEqual(self.own("lib-image:app", f"session:{order}"),
                             {str(self.app): 7, "newer": 5})

    def test_a_program_that_is_only_a_caller(self):
        self.files[0].unlink()
        sessions.add(self.session, self.app, self.app, [((Image(self.app).offset("work"), 64), 2)],
                     callee=self.library, mtime=1000)
        self.assertEqual(Graph("-c", cwd=self.dir).arcs, {("work", str(self.library)): 2})
        self.build("wrong", 2000)
        self.assertEqual(Graph("-c", cwd=self.dir).arcs, {(str(self.app), str(self.library)): 2})


class Unreadable(Local):
    @needs("setpriv")
    def test_every_directory_and_file_is_told(self):
        self.write(self.session / "stats/cpu0/sample_lost_overflow", "0\n")
        # Without these capabilities, root is bound by the modes of its files as anyone is.
        plain = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.getuid() == 0)
        for path in [self.dir / "oprofile_data", *(self.dir / "oprofile_data").rglob("*")]:
            for mode in (0, 0o400) if path.is_dir() else (0,):
                path.chmod(mode)
                for args in ([], ["."]):
                    done = subprocess.run([*plain, PROGRAM, *args], cwd=self.dir, env=ENVIRONMENT,
                                          capture_output=True, text=True)
                    self.assertIn("Permission denied", done.stderr, (path, mode, args))
                path.chmod(0o700)


class Tags(Local):
    def test_images_by_relative_paths_and_links(self):
        (self.dir / "shortcut").symlink_to("bin/app")
        (self.dir / "usr").symlink_to("bin")
        for name in ("./bin/app", "bin/../bin/app", "shortcut", "usr/app", "usr/a*",
                     f"{self.dir}/usr/app"):
            with self.subTest(name):
                self.assertEqual(self.own(f"image:{name}"), {"work": 7, str(self.library): 2})
                self.assertEqual(self.own(f"lib-image:{name}"), {"work": 7})
                self.refused(f"image-exclude:{name}", cwd=self.dir, saying="no samples match")
        self.assertEqual(self.own("image-exclude:usr/lib.so"), {"work": 7})  # which is gone

    def test_a_link_inside_an_archive(self):
        archive = self.copy("indexer")
        (archive / "shortcut").symlink_to("/opt/opdemo/lib")
        wanted = self.own(f"archive:{archive}", "lib-image:/opt/opdemo/lib/*")
        self.assertEqual(self.own(f"archive:{archive}", "lib-image:/shortcut/*"), wanted)
        self.assertLess(len(wanted), len(self.own(f"archive:{archive}")))

    def test_links_of_this_host_mean_nothing_in_an_archive(self):
        (self.dir / "usr").symlink_to("bin")
        shutil.copytree(self.dir / "oprofile_data", self.dir / "saved/var/lib/oprofile")
        self.assertEqual(self.own("archive:saved", f"image-exclude:{self.dir}/usr/lib.so"),
                         {str(self.app): 7, str(self.library): 2})

    def test_a_module_by_the_name_of_its_file(self):
        archive = f"archive:{unpacked('kernel')}"
        self.assertEqual(self.own(archive, "snd-mix.ko", "-p", "/lib/modules"),
                         {"snd_mix_update": 443, "snd_mix_ioctl": 58})
        self.assertEqual(self.own(archive, "lib-image:snd-mix.ko"), {"/snd_mix": 501})

    def test_kallsyms_as_an_image_and_from_the_archive(self):
        session = self.dir / "saved/var/lib/oprofile/samples/current"
        sessions.add(session, "/bin/app", "/proc/kallsyms", [(0x110, 5)], kernel=True)
        sessions.add(session, "/bin/app", "/bin/app", [(64, 1)])
        self.write("saved/proc/kallsyms", KALLSYMS)
        self.assertEqual(self.own("archive:saved", "/proc/kallsyms"), {"schedule": 5})

    def test_empty_values(self):
        for tag in ("session", "session-exclude", "image", "image-exclude", "lib-image"):
            self.assertEqual(self.own(f"{tag}:none", f"{tag}:"), {"work": 7, str(self.library): 2})
        self.refused("tid:", cwd=self.dir, saying="tid: needs a value")


class Link(Local):
    def opreport(self, *args):
        link = self.dir / "opreport"
        if not link.exists():
            link.symlink_to(PROGRAM)
        return subprocess.run([link, *args], cwd=self.dir, env=ENVIRONMENT, capture_output=True,
                              text=True)

    def test_the_samples_directory_is_the_first_message(self):
        local = f"Using {self.dir}/oprofile_data/samples/ for samples directory.\n"
        for args in (["-l"], ["image:none"]):
            self.assertRegex(self.opreport(*args).stderr, f"^{re.escape(local)}opreport")
        self.assertEqual(self.opreport(f"archive:{unpacked('indexer')}").stderr,
                         "Using /var/lib/oprofile/samples/ for samples directory.\n")
        self.assertEqual(self.opreport("--session-dir=oprofile_data").stderr, "")
        self.assertEqual(run(cwd=self.dir).err, "")

    def test_matched_sample_files(self):
        self.assertEqual(self.opreport("--verbose=sfile", "lib-image:app").stdout,
                         f"Archive: \nMatched sample files: 1\n{self.files[0]}\n" +
                         run("lib-image:app", cwd=self.dir).out)
        self.assertNotIn("Matched", run("--verbose=all", cwd=self.dir).out)


INLINED = r"""
#define MARK(name) __asm__ volatile(".globl " #name "\n.type " #name ", %object\n" #name ":")
#define INLINE static inline __attribute__((always_inline))
volatile int sink;
INLINE void step(void) { MARK(in_step); sink++; }
__attribute__((noinline)) void callee(void) { step(); }
INLINE void inner(void) { MARK(in_inner); sink++; callee(); }
INLINE void middle(void) { inner(); }
int main(void) { middle(); return sink; }
"""


class Inlined(Case):
    def test_every_view_and_format_agrees(self):
        image = Image(self.compile("root/bin/app", INLINED, "-O1", "-g"))
        # The marks only tell addresses, and must not name code.
        for line in tool("nm", image.path).splitlines():
            if " in_" in line:
                image.symbols[line.split()[2]] = int(line.split()[0], 16)
        tool("objcopy", "-N", "in_step", "-N", "in_inner", image.path)
        after_call = re.search(r"<callee>\n(?: +\w+:\t[\w ]+\n)? +(\w+):",
                               tool("objdump", "-d", image.path))[1]
        image.symbols["after_call"] = int(after_call, 16)
        root, at = self.dir / "root", image.offset
        session = root / "var/lib/oprofile/samples/current"
        sessions.add(session, "/bin/app", "/bin/app", [(at("in_step"), 7), (at("in_inner"), 2)])
        sessions.add(session, "/bin/app", "/bin/app", [((at("after_call"), at("in_step")), 7)],
                     callee="/bin/app")

        self.assertEqual(Graph("-c", root).arcs, {("main", "callee"): 7})
        for view in ("-l", "-c", "--children"):
            self.assertEqual(Graph(view, "--inline", root).own, {"step": 7, "inner": 2})
        self.assertEqual(re.findall(r"(?m)^(\d+) .* (\w+)$", run("-l", "--inline", root).out),
                         [("7", "step"), ("2", "inner")])
        graph = Graph("-c", "--inline", root)
        self.assertEqual(graph.arcs, {("main", "middle"): 9, ("middle", "inner"): 9,
                                      ("inner", "callee"): 7, ("callee", "step"): 7})
        self.assertEqual(graph.children,
                         {"main": 9, "middle": 9, "inner": 9, "callee": 7, "step": 7})
