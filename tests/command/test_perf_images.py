"""Which files lend their names to a perf recording, and what its images are called."""
import os
import re
import shutil

from support import Case, Graph, needs, run, tool, traced
from support import perfdata as perf
from support.images import Image

from .test_perf import BASE, HIGH, SOURCE, WithProgram

MODULE = 0xffffffffc0000000


def one_sample(path, image, name="leaf"):
    made = perf.Recording()
    made.comm("app")
    made.mmap(path, HIGH, build_id=image.build_id)
    made.sample(HIGH + image.offset(name))
    return made


class Display(WithProgram):
    def test_an_image_goes_by_its_recorded_name(self):
        made = one_sample("/gone/app", self.image)
        made.sample(BASE)  # with a second image, reports have a column for it
        data = self.write("perf.data", made.file())
        entry = f".build-id/{self.image.build_id[:2]}/{self.image.build_id[2:]}"
        for i, (place, option) in enumerate([
                (f".debug/{entry}/elf", "--jobs=1"), (f"usr/lib/debug/{entry}", "--root={}"),
                ("gone/app", "--root={}"), ("other/app", "--image-path={}")]):
            self.write(f"{i}/{place}", self.image.path.read_bytes())
            home = self.dir / str(i)
            for flag, shown in (("-n", "app"), ("-nf", "/gone/app")):
                done = run("-c", flag, option.format(home), data, env={"HOME": home})
                self.assertEqual({line.split()[-2] for line in done.out.splitlines()
                                  if line.endswith(" leaf")}, {shown}, place)


class Archives(WithProgram):
    def names(self, made, **more):
        self.write("saved/perf.data", made.file())
        packed = shutil.make_archive(self.dir / "packed", "tar", self.dir / "saved")
        found = [Graph("-l", f"archive:{place}", **more).own
                 for place in (self.dir / "saved", packed)]
        self.assertEqual(*found)
        return set(found[0])

    def test_an_image_comes_from_the_archive_alone(self):
        made = one_sample(self.image.path, self.image)
        self.assertEqual(self.names(made), {str(self.image.path)})
        self.write(f"saved{self.image.path}", self.image.path.read_bytes())
        self.assertEqual(self.names(made), {"leaf"})

    def test_so_does_perfs_cache(self):
        entry = f".build-id/{self.image.build_id[:2]}/{self.image.build_id[2:]}"
        for path, file in (("/gone/app", "elf"), ("[vdso]", "vdso")):
            made, env = one_sample(path, self.image), {"HOME": self.dir}
            self.write(f".debug/{entry}/{file}", self.image.path.read_bytes())
            self.assertEqual(self.names(made, env=env), {path})
            self.write(f"saved/{entry}/{file}", self.image.path.read_bytes())
            self.assertEqual(self.names(made, env=env), {"leaf"})

    def test_so_do_jit_maps_and_kallsyms(self):
        made = perf.Recording(host=os.uname().nodename)
        made.texts[4] = os.uname().release
        made.kernel()
        made.mmap("//anon", HIGH)
        made.sample(HIGH)
        made.sample(perf.KERNEL_TEXT + 16)
        self.assertEqual(self.names(made), {"/tmp/perf-1.map", "vmlinux"})
        self.write("saved/tmp/perf-1.map", f"{HIGH:x} 10 jitted\n")
        self.write("saved/proc/kallsyms", "ffffffff81000000 T _text\nffffffff81000010 T entry\n")
        self.assertEqual(self.names(made), {"jitted", "entry"})


class Listings(WithProgram):
    def test_an_oversized_one_is_not_called_missing(self):
        made = perf.Recording()
        made.kernel()
        made.mmap("//anon", BASE)
        made.sample(BASE)
        made.sample(perf.KERNEL_TEXT)
        for name in ("root/tmp/perf-1.map", "kallsyms"):
            os.truncate(self.write(name, ""), 2**28 + 1)
        told = self.read(made, f"--kallsyms={self.dir}/kallsyms").err
        self.assertRegex(told, r"^[^\n]*perf-1.map, vmlinux: .* limit of 268435456 bytes "
                               r"\(100.00%[^\n]*\n$")


class KernelModules(Case):
    def setUp(self):
        super().setUp()
        # libbfd 2.40 leaks the range lists of DWARF 5, which a sanitizer would blame on us.
        self.compile("root/snd.ko", """
            #define IN(name) __attribute__((section(name), aligned(256)))
            IN(".text") int mix(int n) { return n + 1; }
            IN(".init.text") int start(int n) { return n + 2; }
            IN(".text.unlikely") int recover(int n) { return n + 3; }
            IN(".exit.text") int stop(int n) { return n + 4; }""", "-c", "-gdwarf-4")

    def arguments(self, *offsets):
        made = perf.Recording()
        made.kernel()
        made.mmap("/snd.ko", MODULE, 4096, pid=-1)
        for count, offset in enumerate(offsets, 1):
            for _ in range(count):
                made.sample(MODULE + offset)
        return "-R", self.dir / "root", self.write("perf.data", made.file())

    def test_sections_lie_where_the_kernel_puts_them(self):
        arguments = self.arguments(0, 256, 512)
        self.assertEqual(Graph("-l", *arguments).own, {"mix": 1, "recover": 2, "stop": 3})
        self.assertRegex(run("-lg", *arguments).out, r"snd.ko.c:6 .*stop\n.*snd.ko.c:5 .*recover")

    def test_kallsyms_wins_where_it_differs(self):
        listing = self.write("kallsyms", f"{perf.KERNEL_TEXT:x} T _text\n{MODULE:x} t mix\t[snd]\n"
                                         f"{MODULE + 1024:x} t recover\t[snd]\n")
        self.assertEqual(Graph("-l", f"--kallsyms={listing}", *self.arguments(0, 1024)).own,
                         {"mix": 1, "recover": 2})


class DebugFiles(Case):
    """The files that DWARF names are on this host, and so outside the root."""

    def arguments(self, program):
        made = one_sample("/bin/app", Image(program))
        return "-c", "-g", "--inline", "-R", self.dir / "root", self.write("perf.data", made.file())

    def opened_outside(self, program):
        trace = traced("%file", *self.arguments(program))
        paths = [line.split('"')[1] for line in trace.splitlines() if '"' in line]
        self.assertIn(str(program), paths)
        return [path for path in paths if re.search("outside|debug(?!infod.so)", path)
                and (not path.startswith(f"{self.dir}/root/") or ".." in path)]

    def shrunk(self, link):
        """A program whose inlined function is named only in the alternate file."""
        # libdw refuses an alternate file that holds only strings, so there are types to share.
        types = self.write("types.h", "#include <stdio.h>\nFILE shared;\n")
        programs = [self.compile(f"root/bin/{name}", SOURCE, "-O1", "-g", "-include", types)
                    for name in ("app", "twin")]
        (self.dir / "outside").mkdir()
        tool("dwz", "-m", self.dir / "outside/shared", "-M", link, *programs)
        return programs[0]

    @needs("dwz")
    def test_an_alternate_file_is_taken_from_the_root_if_it_is_the_right_one(self):
        link = self.dir / "outside/shared"
        arguments = self.arguments(self.shrunk(link))
        self.assertEqual(Graph(*arguments).own, {"leaf": 1})
        right = link.read_bytes()
        self.write(f"root{link}", right.replace(bytes.fromhex(Image(link).build_id), bytes(20)))
        self.assertEqual(Graph(*arguments).own, {"leaf": 1})
        self.write(f"root{link}", right)
        self.assertEqual(Graph(*arguments).own, {"folded_in": 1})

    @needs("dwz")
    def test_a_relative_link_starts_at_the_image(self):
        arguments = self.arguments(self.shrunk("../shared"))
        shutil.copy(self.dir / "outside/shared", self.dir / "root")
        self.assertEqual(Graph(*arguments).own, {"folded_in": 1})

    @needs("dwz", "strace")
    def test_no_library_opens_an_alternate_file(self):
        program = self.shrunk("../../outside/shared")
        self.assertEqual(self.opened_outside(program), [])
        # Older libdw cannot read these sections, so libbfd is asked.
        tool("objcopy", "--compress-debug-sections=zstd", program)
        self.assertEqual(self.opened_outside(program), [])

    @needs("strace")
    def test_nor_a_split_unit(self):
        built = self.compile("outside/app", SOURCE, "-O1", "-g", "-gsplit-dwarf")
        self.assertEqual(self.opened_outside(self.write("root/bin/app", built.read_bytes())), [])

    @needs("strace")
    def test_nor_a_debug_link(self):
        program = self.compile("root/bin/app", SOURCE, "-O1", "-g")
        linked = self.write("outside/app.debug", program.read_bytes())
        tool("objcopy", "-R", ".debug_info", f"--add-gnu-debuglink={linked}", program)
        self.assertEqual(self.opened_outside(program), [])
