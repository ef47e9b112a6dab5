"""Programs as they are shipped: stripped, or with their names and debug data in other files."""
import lzma
import os
import re
import shutil
import struct

from support import Case, Graph, needs, run, tool, traced
from support import perfdata as perf
from support.images import Image

from .test_perf import HIGH, SOURCE

NAMED = {"leaf": 1, "middle": 2, "main": 3}


class Shipped(Case):
    """The program ran as ship/app, and full/app is how it was built."""

    def build(self, *flags, source=SOURCE, compiler="cc"):
        full = self.compile("full/app", source, "-O1", *flags, compiler=compiler)
        self.image = Image(full)
        self.app = self.write("ship/app", full.read_bytes())
        return full

    def record(self, *places):
        """The Nth place gets N samples. It is a function, or one and a distance into it."""
        made = perf.Recording(host=os.uname().nodename)
        made.comm("app")
        made.mmap(self.app, HIGH, size=1 << 26, build_id=self.image.build_id)
        for count, place in enumerate(places or NAMED, 1):
            place = (place,) if isinstance(place, str) else place
            for _ in range(count):
                made.sample(HIGH + self.image.offset(*place))
        return self.write("perf.data", made.file())

    def made_up(self):
        return {f"app+{self.image.symbols[name]:#x}": count for name, count in NAMED.items()}


class Unnamed(Shipped):
    def test_each_function_has_a_row(self):
        kinds = {"eh_frame": ((), ("-s",)),
                 "debug_frame": (("-g", "-fno-asynchronous-unwind-tables"),
                                 ("-s", "--keep-section=.debug_frame"))}
        for kind, (flags, stripping) in kinds.items():
            self.build(*flags)
            tool("strip", *stripping, self.app)
            data = self.record("leaf", ("middle", 5), ("main", 1))
            # A view of symbols and one of addresses take different ways to a name.
            for view in ("-l", "-c", "-lg", "--inline"):
                self.assertEqual(Graph("-l", view, data).own, self.made_up(), (kind, view))
            self.assertEqual(Graph("-l", "--unnamed=image", data).own, {str(self.app): 6})

    def test_without_section_headers(self):
        self.build()
        image = bytearray(self.app.read_bytes())
        struct.pack_into("Q", image, 0x28, 0)
        struct.pack_into("HH", image, 0x3c, 0, 0)
        self.app.write_bytes(image)
        self.assertEqual(Graph("-l", self.record()).own, self.made_up())

    def test_code_outside_the_tables_stays_with_the_image(self):
        self.build("-fno-asynchronous-unwind-tables")
        tool("strip", self.app)
        self.assertEqual(Graph("-l", self.record()).own, {str(self.app): 6})

    def test_a_damaged_table_makes_up_no_function(self):
        self.build("-g", "-fno-asynchronous-unwind-tables")
        tool("strip", "-s", "--keep-section=.debug_frame", self.app)
        image = bytearray(self.app.read_bytes())
        frames = self.dir / "frames"
        tool("objcopy", f"--dump-section=.debug_frame={frames}", self.app, self.dir / "unused")
        entry = image.index(struct.pack("Q", self.image.symbols["leaf"]),
                            image.index(frames.read_bytes()))
        struct.pack_into("Q", image, entry + 8, 1 << 35)
        self.app.write_bytes(image)
        self.assertEqual(Graph("-l", self.record("leaf")).own, {str(self.app): 1})

    def test_one_warning_gives_the_share_and_the_remedy(self):
        self.build("-Wl,--export-dynamic-symbol=main")
        tool("strip", self.app)
        self.assertRegex(run("-lg", self.record()).err,
                         r"^[^\n/]* app: stripped.*\(50.00% .*an unstripped copy[^\n]*\n$")
        self.write("root/usr/bin/app", self.app.read_bytes())
        self.app = "/usr/bin/app"
        self.assertRegex(run("-l", "-R", self.dir / "root", self.record()).err,
                         "-dbgsym .*--debuginfod")
        self.assertEqual(run("-l", "-R", self.dir / "root", self.record("leaf", *["main"] * 9)).err,
                         "")

    def test_the_warning_names_three_images_and_each_once(self):
        inputs = []
        for i, name in enumerate("abcdb"):
            self.build(f"-Wl,--build-id=0x{i + 1:040}")
            self.app = self.app.rename(self.dir / name)
            tool("strip", self.app)
            inputs.append(self.dir / f"{i}.tar")
            run("archive", "-o", inputs[-1], self.record(*["leaf"] * (i + 1)))
        self.assertIn("warning: b, d, c and 1 more (", run("-l", *inputs).err)
        self.assertIn("warning: " + ", ".join(f"{self.dir}/{name}" for name in "bdca") + ": strip",
                      run("-l", "--verbose=all", *inputs).err)

    def test_mini_debug_info_adds_to_the_dynamic_symbols(self):
        full = self.build("-Wl,--export-dynamic-symbol=main")
        mini = self.dir / "mini"
        tool("objcopy", "--only-keep-debug", full, mini)
        tool("objcopy", "--strip-symbol=main", mini)
        self.write("mini.xz", lzma.compress(mini.read_bytes()))
        tool("objcopy", "-S", f"--add-section=.gnu_debugdata={mini}.xz", full, self.app)
        graph = Graph("-l", self.record())
        self.assertEqual((graph.own, graph.err), (NAMED, ""))
        os.truncate(f"{mini}.xz", 100)
        tool("objcopy", "-S", f"--add-section=.gnu_debugdata={mini}.xz", full, self.app)
        self.assertIn("stripped", run("-l", self.record()).err)


class BestFile(Shipped):
    def setUp(self):
        super().setUp()
        self.full = self.build("-g")
        tool("strip", self.app)
        self.debug = self.dir / "debug"
        tool("objcopy", "--only-keep-debug", self.full, self.debug)
        self.entry = f".build-id/{self.image.build_id[:2]}/{self.image.build_id[2:]}"

    def test_image_path_has_it_under_any_name(self):
        data = self.record()
        places = [("app", self.full), ("renamed", self.full), ("app.debug", self.debug),
                  ("app", self.debug), (f"lib/{self.entry}.debug", self.debug)]
        for i, (place, file) in enumerate(places):
            self.write(f"{i}/{place}", file.read_bytes())
        for state in ("stripped", "gone"):
            for i, place in enumerate(places):
                graph = Graph("-l", "-p", self.dir / str(i), data)
                self.assertEqual((graph.own, graph.err), (NAMED, ""), (state, place))
            self.app.unlink(missing_ok=True)

    def test_the_richest_copy_wins_wherever_it_lies(self):
        self.write("found/a/app", self.app.read_bytes())
        tool("strip", "-g", self.write("found/b/app", self.full.read_bytes()))
        self.write("found/c/app", self.full.read_bytes())
        data = self.record("leaf")
        self.assertEqual(Graph("-l", "--inline", "-p", self.dir / "found", data).own,
                         {"folded_in": 1})
        self.write(f".debug/{self.entry}/elf", self.full.read_bytes())
        self.assertEqual(Graph("-l", "--inline", data, env={"HOME": self.dir}).own,
                         {"folded_in": 1})

    def test_another_build_lends_no_names(self):
        for linking in ("-Wl,--build-id", "-Wl,--build-id=none"):
            self.build(linking)
            tool("strip", self.app)
            self.compile("other/app", SOURCE.replace("sink++", "sink += 7"), "-O1", linking)
            data = self.record()
            self.assertEqual(Graph("-l", "-p", self.dir / "other", data).own, self.made_up())
            self.assertEqual(Graph("-l", "-p", self.dir / "full", data).own, NAMED)

    def perf_archive(self):
        self.write(f"cache{self.app}/{self.image.build_id}/elf", self.full.read_bytes())
        (self.dir / "cache" / self.entry).parent.mkdir(parents=True)
        (self.dir / "cache" / self.entry).symlink_to(f"../..{self.app}/{self.image.build_id}")
        self.app.unlink()
        return shutil.make_archive(self.dir / "perf.data", "bztar", self.dir / "cache")

    def test_a_perf_archive_serves_with_or_without_a_build_id(self):
        packed = self.perf_archive()
        for self.image.build_id in (self.image.build_id, None):
            for place in (packed, self.dir / "cache"):
                graph = Graph("-l", "--verbose=all", "-p", place, self.record())
                self.assertEqual(graph.own, NAMED)
                self.assertIn(f"symbols from {place}/", graph.err)

    def test_a_bad_tarball_is_refused(self):
        packed = self.perf_archive()
        os.truncate(packed, os.path.getsize(packed) // 2)
        for place in (packed, self.write("notes.txt", "no image\n"), self.dir / "absent"):
            self.refused("-l", "-p", place, self.record(), saying=f"--image-path: {place}")

    def test_image_path_takes_one_file_under_any_name(self):
        for linking in ("-Wl,--build-id", "-Wl,--build-id=none"):
            copy = self.write("copy", self.build("-g", linking).read_bytes())
            tool("strip", self.app)
            other = self.compile("other/app", SOURCE.replace("sink++", "sink += 7"), "-O1", linking)
            data = self.record()
            self.assertEqual(Graph("-l", "-p", other, data).own, self.made_up())
            for file in (self.full, copy):
                graph = Graph("-l", "-p", file, data)
                self.assertEqual((graph.own, graph.err), (NAMED, ""), (linking, file))

    def test_an_archive_of_a_stripped_build_is_named_from_this_host(self):
        bug = self.dir / "bug.tar"
        run("archive", "-o", bug, self.record())
        self.assertEqual(Graph("-l", bug).own, self.made_up())
        for i, place in enumerate((self.full.parent, self.full, self.debug)):
            graph = Graph("-l", "-p", place, bug)
            self.assertEqual((graph.own, graph.err), (NAMED, ""), place)
            run("archive", "-o", self.dir / f"{i}.tar", bug, "-p", place)
            self.assertEqual(Graph("-l", self.dir / f"{i}.tar").own, NAMED, place)
        self.assertEqual(Graph("-l", "-p", ".", bug, cwd=self.full.parent).own, NAMED)
        self.refused("-l", "-p", self.dir / "absent", bug, saying="or on this host")

    def test_a_place_inside_the_root_hides_that_of_this_host(self):
        self.write(f"root{self.app}", self.app.read_bytes())
        arguments = ("-l", "-R", self.dir / "root", "-p", self.full.parent, self.record())
        self.assertEqual(Graph(*arguments).own, NAMED)
        self.write(f"root{self.full}", self.app.read_bytes())
        self.assertEqual(Graph(*arguments).own, self.made_up())

    def test_no_link_leads_out_of_a_tarball(self):
        (self.dir / "links").mkdir()
        (self.dir / "links/app").symlink_to(self.full)
        packed = shutil.make_archive(self.dir / "links", "tar", self.dir / "links")
        self.assertEqual(Graph("-l", "-p", packed, self.record()).own, self.made_up())
        self.assertEqual(Graph("-l", "-p", self.dir / "links", self.record()).own, NAMED)

    @needs("strace")
    def test_image_path_is_walked_once(self):
        data = self.record()
        (self.dir / "full/below").mkdir()
        trace = traced("openat", "-l", "-p", self.dir / "full", data,
                       shutil.copy(data, self.dir / "second"))
        self.assertEqual(trace.count('full/below"'), 1)


# `step` is inlined in several stretches, so DWARF gives it a list of ranges.
SCATTERED = """volatile int sink, other;
static inline __attribute__((always_inline)) int step(int n)
{
    if (__builtin_expect(sink == n, 0)) { other = n * 77; sink = other + 5; }
    return sink * 3;
}
__attribute__((noinline)) int leaf(int n) { other = 1; int m = step(n); other = m; return n; }
int main(int count, char **words) { return leaf(count) + step(count); }
"""
NAMESAKES = """namespace { struct A { void run(volatile int &n) { n = n * 3; } };
namespace deep { struct B { void run(volatile int &n); }; } }
inline void deep::B::run(volatile int &n) { n = n * 5; }
extern "C" __attribute__((noinline)) void leaf(volatile int &n) {
    auto first = [&] { n = n * 7; };
    auto second = [&] { n = n * 11; };
    A().run(n); deep::B().run(n); first(); second();
}
int main() { volatile int n = 1; leaf(n); }
"""


class Inlined(Shipped):
    def every_byte(self, *options):
        """What `--inline` says of each byte of leaf()."""
        size = self.image.sizes["leaf"]
        done = run("-lg", "--inline", *options, self.record(*[("leaf", i) for i in range(size)]))
        rows = re.findall(r"^(\d+) +[\d.]+ +(\S+:\d+) +(.*)", done.out, re.M)
        return sorted(rows), done.err

    def build_split(self, compiler, *flags):
        """Two units, so that the one with leaf() starts no table."""
        first = self.write("first.c", SCATTERED.replace("leaf", "one").replace("main", "two"))
        self.write("app.c", SCATTERED)
        for name in (first.name, "app.c"):
            tool(compiler, "-c", "-O2", "-fcommon", *flags, name, cwd=self.dir)
        self.app = self.dir / "ship/app"
        self.app.parent.mkdir(exist_ok=True)
        tool(compiler, "-Wl,--build-id", "-o", self.app, "first.o", "app.o", cwd=self.dir)
        self.image = Image(self.app)

    def check_split(self, compiler, *flags, packer=None):
        self.build_split(compiler, *flags)
        whole = self.every_byte()
        self.assertEqual([row[1:] for row in whole[0] if row[2] == "step"], [("app.c:2", "step")])
        self.build_split(compiler, *flags, "-gsplit-dwarf")
        self.assertEqual(self.every_byte(), whole)
        if packer:
            tool(packer, "-o", f"{self.app}.dwp", "first.dwo", "app.dwo", cwd=self.dir)
        self.write("moved/app.dwo", (self.dir / "app.dwo").read_bytes())
        shutil.copy(self.dir / "first.dwo", self.dir / "app.dwo")
        if packer:
            self.assertEqual(self.every_byte(), whole)
            os.remove(f"{self.app}.dwp")
        self.assertRegex(self.every_byte()[1], r"ship/app: split debug data .*100.00%")
        self.assertEqual(self.every_byte("-p", self.dir / "moved"), whole)
        annotating = "annotate", "--children", self.dir / "perf.data"
        self.assertRegex(run(*annotating).err, r"ship/app: split debug data .*100.00%")
        self.assertNotIn("split", run(*annotating, "-p", self.dir / "moved").err)
        os.truncate(self.dir / "moved/app.dwo", 200)
        self.assertIn("split debug data", self.every_byte("-p", self.dir / "moved")[1])

    @needs("gcc", "dwp")
    def test_split_dwarf_of_gcc(self):
        self.check_split("gcc", "-gdwarf-4", packer="dwp")
        self.check_split("gcc", "-gdwarf-5")

    @needs("clang", "llvm-dwp")
    def test_split_dwarf_of_clang(self):
        self.check_split("clang", "-gdwarf-4", packer="llvm-dwp")
        self.check_split("clang", "-gdwarf-5", packer="llvm-dwp")

    def test_packed_sections(self):
        full = self.build("-g", source=SCATTERED)
        plain = self.every_byte()
        self.assertIn("step", [row[2] for row in plain[0]])
        for method in ("zlib", "zlib-gnu", "zstd"):
            tool("objcopy", f"--compress-debug-sections={method}", full, self.app)
            self.assertEqual(self.every_byte(), plain, method)

    @needs("dwz")
    def test_a_dwz_file_of_strings_alone(self):
        for flags in ((), ("--dwarf-5",)):
            full = self.build("-g")
            shared = self.dir / "elsewhere/shared"
            shared.parent.mkdir(exist_ok=True)
            tool("dwz", *flags, "-m", shared, "-M", "/nowhere/shared", self.app, full)
            data = self.record("leaf")
            self.assertIn("shared by dwz could not be found", run("-l", "--inline", data).err)
            graph = Graph("-l", "--inline", "-p", shared.parent, data)
            self.assertEqual((graph.own, graph.err), ({"folded_in": 1}, ""))

    def test_debug_data_that_is_absent_or_damaged_is_told(self):
        full = self.build("-g")
        tool("strip", "-g", self.app)
        self.assertEqual(run("-l", self.record()).err, "")
        self.assertRegex(run("-lg", self.record()).err, "no debug data, so lines .*build with -g")
        self.assertRegex(run("-l", "--inline", self.record()).err, "no debug data, so inlined")
        for section in ("info", "line"):
            tool("objcopy", f"--update-section=.debug_{section}={self.write('junk', 'x' * 99)}",
                 full, self.app)
            self.assertIn("debug data is damaged", run("-lg", self.record()).err)

    @needs("g++")
    def test_functions_have_their_scopes_and_lambdas_their_places(self):
        self.build("-g", source=NAMESAKES, compiler="g++")
        self.assertEqual({row[2] for row in self.every_byte()[0]}, {
            "leaf", "(anonymous namespace)::A::run", "(anonymous namespace)::deep::B::run",
            "leaf::{lambda at app.c:5}::operator()", "leaf::{lambda at app.c:6}::operator()"})

    def rows_of_units(self, compiler, suffix, first, second, *functions):
        """Builds two units that share shared.h. The WORK in the Nth function gets N samples.
        Returns the rows as (samples, place, name)."""
        self.write("shared.h", '#define INLINE inline __attribute__((always_inline))\n'
                               '#define WORK __asm__ volatile(".byte 0xf3, 0x90, 0xf3, 0x90")\n'
                               'static INLINE void common(void) { WORK; }\n')
        units = [self.write(f"u{suffix}", '#include "shared.h"\n' + first),
                 self.write(f"below/v{suffix}", '#include "../shared.h"\n' + second)]
        self.app = self.dir / "app"
        tool(compiler, "-g", "-O1", "-Wl,--build-id", "-o", self.app, *units)
        self.image, code = Image(self.app), self.app.read_bytes()
        starts = [(name, self.image.offset(name)) for name in functions]
        data = self.record(*[(name, code.index(b"\xf3\x90" * 2, at) - at) for name, at in starts])
        rows = re.findall(r"^(\d+) +[\d.]+ +(\S+:\d+) +(.*)",
                          run("-lg", "--inline", data).out, re.M)
        self.assertEqual(re.findall(r"(?m)^(\d+) ", run("-l", "--inline", data).out),
                         [row[0] for row in rows])
        return sorted((int(count), place, name) for count, place, name in rows)

    @needs("gcc", "clang")
    def test_static_functions_of_one_name_stay_apart_and_copies_together(self):
        first = """static INLINE void own(void) { WORK; }
            void a(void) { own(); } void b(void) { common(); } int main(void) {}"""
        second = """static INLINE void own(void) { WORK; }
            void c(void) { own(); } void d(void) { common(); }
            void (*kept[])(void) = { own, common };"""
        for compiler in ("gcc", "clang"):
            self.assertEqual(
                self.rows_of_units(compiler, ".c", first, second, *"abcd", "own", "common"),
                [(1, "u.c:2", "own"), (3 + 5, "v.c:2", "own"), (2 + 4 + 6, "shared.h:3", "common")])

    @needs("g++", "clang++")
    def test_so_do_overloads_and_members_of_local_classes(self):
        member = "namespace { struct K { static INLINE void go() { WORK; } }; }\n"
        first = member + """static INLINE void ov(int) {WORK;} static INLINE void ov(long) {WORK;}
            extern "C" { void a() { K::go(); } void b() { ov(1); } void c() { ov(1L); } }
            void (*kept)(long) = ov; int main() {}"""
        second = member + 'extern "C" void d() { K::go(); }'
        go = "(anonymous namespace)::K::go"
        for compiler, go, ov in (("g++", go, "ov"), ("clang++", go + "()", "ov(int)")):
            self.assertEqual(
                self.rows_of_units(compiler, ".cpp", first, second, *"abcd", "_ZL2ovl"),
                [(1, "u.cpp:2", go), (2, "u.cpp:3", ov), (4, "v.cpp:2", go),
                 (3 + 5, "u.cpp:3", "ov(long)")])

    @needs("rustc")
    def test_so_do_the_closures_of_rust(self):
        source = self.write("app.rs", """#[no_mangle] #[inline(never)] fn leaf(n: *mut u32) {
            let first = || unsafe { std::arch::asm!("nop") };
            let second = || unsafe { std::arch::asm!("nop", "nop") };
            first(); second(); unsafe { n.write_volatile(2) } }
            fn main() { leaf(&mut 1) }""")
        self.app = self.dir / "app"
        tool("rustc", "-g", "-O", "-Clink-arg=-Wl,--build-id", "-o", self.app, source)
        self.image = Image(self.app)
        closures = {row[1]: row[2] for row in self.every_byte()[0] if "closure" in row[2]}
        self.assertEqual(set(closures), {"app.rs:2", "app.rs:3"})
        self.assertEqual(len(set(closures.values())), 2)

    def test_in_a_kernel_module(self):
        # libbfd 2.40 leaks the range lists of DWARF 5, which a sanitizer would blame on us.
        self.compile("root/snd.ko", SOURCE, "-c", "-O1", "-gdwarf-4")
        made = perf.Recording()
        made.kernel()
        made.mmap("/snd.ko", 2**64 - 2**20, 4096, pid=-1)
        made.sample(2**64 - 2**20)
        graph = Graph("-c", "--inline", "-R", self.dir / "root", self.write("data", made.file()))
        self.assertEqual(graph.arcs, {("leaf", "folded_in"): 1})


@needs("go")
class Go(Shipped):
    def test_an_inlined_function_has_its_place(self):
        source = self.write("app.go", """package main
            var sink int
            func step(n int) {
                sink = sink*31 + n
                sink ^= n >> 3 }
            //go:noinline
            func leaf(n int) { step(n) }
            func main() { leaf(7) }""")
        self.app = self.dir / "app"
        tool("go", "build", "-o", self.app, source)
        self.image = Image(self.app)
        places = [("main.leaf", i) for i in range(self.image.sizes["main.leaf"])]
        # Newer compilers state the line of the declaration.
        self.assertRegex(run("-lg", "--inline", self.record(*places[::-1])).out,
                         r" app.go:[34] +main.step\n")

    def test_a_stripped_program_has_names_and_lines(self):
        source = self.write("app.go", "package main\n\n//go:noinline\nfunc leaf() int { return 7 }"
                                      "\n\nfunc main() { println(leaf()) }\n")
        self.app = self.dir / "app"
        for flags in ((), ("-buildmode=pie",)):
            tool("go", "build", *flags, "-o", self.app, source)
            self.image = Image(self.app)
            tool("strip", self.app)
            done = run("-lg", self.record("main.leaf", "main.main"))
            self.assertRegex(done.out, r"\n2 .* app.go:6 +main.main\n1 .* app.go:4 +main.leaf\n")
            self.assertEqual(done.err, "")
        self.assertRegex(run("-l", "--inline", self.dir / "perf.data").err,
                         "inlined functions are missing .*build without -ldflags='-s -w'")


class MissingSources(Shipped):
    def setUp(self):
        super().setUp()
        self.build("-g", source='volatile int n;\nvoid leaf(void) { n++; }\n'
                                '#line 1 "/gone/main.c"\nint main(void) { n--; }\n')

    def test_an_archive_tells_of_those_of_a_package_only_if_they_matter(self):
        def told(*places):
            return run("archive", "-l", "--with-sources", "-p", self.dir / "full",
                       self.record(*places)).err
        rare = "main", *["leaf"] * 9
        self.assertIn("/gone/main.c: source not found, and so not packed (1.82% ", told(*rare))
        self.app = "/usr/bin/no-such-app"
        self.assertNotIn("not found", told(*rare))
        self.assertIn("/gone/main.c: source not found, and so not packed (33.33% ",
                      told("main", "leaf"))

    def test_a_file_that_only_calls_has_the_share_of_its_calls(self):
        made = perf.Recording()
        made.mmap(self.app, HIGH, build_id=self.image.build_id)
        made.sample(HIGH + self.image.offset("leaf"), HIGH + self.image.offset("main", 1))
        made.sample(HIGH + self.image.offset("leaf"))
        self.assertIn("/gone/main.c: source not found or unreadable (on the stacks of up to 50.00%",
                      run("annotate", "--children", self.write("data", made.file())).err)
