"""Debug data that describes code which the linker dropped or folded claims no live sample."""
import itertools
import platform
import re
import unittest

from support import Case, Graph, needs, run, tool
from support import perfdata as perf
from support.images import Image

from .test_cut_stacks import SP_AND_IP, TOP
from .test_perf import BASE

INLINE = "static inline __attribute__((always_inline))"
LIVE = f"""extern volatile long sink;
{INLINE} void step(long i) {{ sink += i * i ^ sink >> 3; }}
#include "dead.h"
__attribute__((section(".text.live"))) int main(void)
{{
""" + "\tstep(sink);\n\tsink *= 5;\n" * 12 + "}\n"


def dead_code(functions, calls):
    """Far more code than comes before main, so that it seems to lie over it. A function in another
    section comes after every fifth, which makes clang describe the section in pieces."""
    text = f"{INLINE} void never(long i) {{ if (sink > i) sink += 3 * i; else sink -= i; }}\n"
    for i in range(functions):
        body = "".join(f"\tnever({i + call});\n" for call in range(calls))
        text += f"void unused{i}(void)\n{{\n{body}}}\n"
        if i % 5 == 4:
            text += f'__attribute__((section(".text.x{i}"))) void apart{i}(void) {{ sink++; }}\n'
    return text


class Linked(Case):
    def link(self, linker, *inputs, compiler="gcc"):
        path = self.dir / "root/app"
        path.parent.mkdir(exist_ok=True)
        tool(compiler, "-pie", f"-fuse-ld={linker}", "-o", path, *inputs)
        self.image = Image(path)

    def unit(self, name, text, *flags, compiler="gcc"):
        path = self.write(name, text)
        tool(compiler, "-c", "-O1", "-fPIE", *flags, path, "-o", path.with_suffix(".o"))
        return path.with_suffix(".o")

    def each_byte(self, function):
        made = perf.Recording(host=platform.node())
        made.mmap(self.image.path, BASE, size=1 << 24)
        for distance in range(self.image.sizes[function]):
            made.sample(BASE + self.image.offset(function, distance))
        return self.write("perf.data", made.file())

    def by_line(self, source):
        """Packed debug data, whose lines are found in another way, must give the same."""
        plain = run("--by=line", source)
        tool("objcopy", "--compress-debug-sections", self.image.path)
        source.touch()  # or the image would look rebuilt since
        self.assertEqual(run("--by=line", source).out, plain.out)
        return plain


class Dropped(Linked):
    """Each report must be that of the same program without the unused code."""

    def reports(self):
        source = self.each_byte("main")
        done = [self.by_line(source), run("-cg", "--inline", source)]
        self.assertEqual([each.err for each in done], ["", ""])
        return [each.out for each in done]

    def check(self, compiler, *flags):
        data = self.unit("data.c", "volatile long sink;")
        self.write("dead.h", "")
        self.link("bfd", self.unit("live.c", LIVE, *flags, compiler=compiler), data)
        wanted = self.reports()
        self.assertRegex(wanted[1], r"live\.c:2 +step\n")
        for shape in ((1, 400), (130, 3)):
            header = dead_code(*shape)
            self.write("dead.h", header)
            # The unused code is in main's unit, and in one that is dropped as a whole.
            other = "extern volatile long sink;\n" \
                + header.replace("unused", "spare").replace("apart", "aside")
            units = [self.unit(name, text, *flags, compiler=compiler)
                     for name, text in (("live.c", LIVE), ("other.c", other))]
            for linker in ("bfd", "gold", "lld", "mold"):
                with self.subTest(shape=shape, linker=linker):
                    self.link(linker, "-Wl,--gc-sections", *units, data)
                    self.assertNotIn("unused0", self.image.symbols)
                    self.assertEqual(self.reports(), wanted)

    @needs("gcc", "ld.gold", "ld.lld", "mold")
    def test_gcc_with_dwarf_4(self):
        self.check("gcc", "-gdwarf-4")

    @needs("gcc", "ld.gold", "ld.lld", "mold")
    def test_gcc_with_dwarf_5(self):
        self.check("gcc", "-gdwarf-5")

    @needs("gcc", "clang", "ld.gold", "ld.lld", "mold")
    def test_clang_with_dwarf_4(self):
        self.check("clang", "-gdwarf-4")

    @needs("gcc", "clang", "ld.gold", "ld.lld", "mold")
    def test_clang_with_dwarf_5(self):
        self.check("clang", "-gdwarf-5")

    @needs("gcc", "clang", "ld.gold", "ld.lld", "mold")
    def test_clang_with_split_dwarf_5(self):
        self.check("clang", "-gdwarf-5", "-gsplit-dwarf")


class Packed(Linked):
    def link_units(self, *versions):
        """Each unit has its source in a relative path, and the first has main."""
        for number, version in enumerate(versions):
            name = f"f{number}" if number else "main"
            self.write(f"sub/{name}.c", f"int {name}(int n)\n{{\n\treturn n * n;\n}}\n" + "".join(
                f"struct {{ int member{i}; }} {name}_{i};\n" for i in range(99)))
            tool("gcc", "-c", f"-gdwarf-{version}", f"sub/{name}.c", cwd=self.dir)
        self.link("bfd", *self.dir.glob("*.o"))
        tool("objcopy", "--compress-debug-sections", self.image.path)

    @needs("gcc")
    def test_lines_need_no_entries(self):
        self.link_units(5, 5)
        data = bytearray(self.image.path.read_bytes())
        start = int(re.search(r"\.debug_info +\w+ +\w+ (\w+)",
                              tool("readelf", "-SW", self.image.path))[1], 16)
        data[start + 30:start + 60] = bytes(30)
        self.image.path.write_bytes(data)
        source = self.each_byte("f1")
        self.assertIn(f"{self.dir}/sub/f1.c:3", run("--by=line", "-f", source).out)
        self.assertIn("damaged", run("-l", "--inline", source).err)

    @needs("gcc")
    def test_an_old_unit_among_new_ones_has_its_directory(self):
        self.link_units(5, 4, 5, 5)
        for function in ("f1", "f2"):
            self.assertIn(f"{self.dir}/sub/{function}.c:3",
                          run("--by=line", "-f", self.each_byte(function)).out)


class Repeated(Linked):
    @needs("g++", "ld.gold", "ld.lld", "mold")
    def test_the_copy_that_was_kept_gives_the_lines(self):
        function = "extern volatile long sink;\n" \
            'extern "C" inline __attribute__((noinline)) void shared() { sink += 3; }\n'
        units = [self.unit(name, function + rest, "-g", compiler="g++") for name, rest in (
            ("first.cc", "volatile long sink; int main() { shared(); }"),
            ("second.cc", "void other() { shared(); }"))]
        for linker in ("bfd", "gold", "lld", "mold"):
            with self.subTest(linker):
                self.link(linker, *units)
                lines = self.by_line(self.each_byte("shared")).out
                self.assertRegex(lines, r"100.000 +first\.cc:2\b")

    @needs("gcc", "ld.gold", "ld.lld", "mold")
    def test_folded_functions_show_one_function_throughout(self):
        def function(name):
            return (f"{INLINE} void in_{name}(void) {{ sink += sink * 3; }}\n"
                    f"void {name}(void) {{ in_{name}(); }}\n")
        head, names = "extern volatile long sink;\n", ("one", "two", "three")
        main = self.unit("main.c", "volatile long sink; void one(void), two(void), three(void);"
                                   "int main(void) { one(); two(); three(); }")
        flags = "-g", "-ffunction-sections"
        together = [self.unit("all.c", head + "".join(map(function, names)), *flags)]
        apart = [self.unit(f"{name}.c", head + "\n\n" * i + function(name), *flags)
                 for i, name in enumerate(names)]
        for linker, units in itertools.product(("gold", "lld", "mold"), (together, apart)):
            with self.subTest(linker=linker, units=len(units)):
                self.link(linker, "-Wl,--icf=all", main, *units)
                source = self.each_byte("one")
                symbol, = Graph("-l", source).own
                # Between units, the first one's is the code that the linker has kept.
                name = symbol if units is together else names[0]
                self.assertEqual(set(Graph("-l", "--inline", source).own), {symbol, f"in_{name}"})
                lines = self.by_line(source).out
                first = 2 + 2 * names.index(name)
                self.assertRegex(lines, rf"\b(all|{name})\.c:{first}\b")
                self.assertNotRegex(lines, rf"\.c:(?!{first}\b|{first + 1}\b)")


def frames(name, section, size, rule):
    return f""".section {section},"ax"\n.globl {name}\n.type {name},@function
        {name}: .cfi_startproc\n{rule}\n.skip {size}, 0x90\n.cfi_endproc\n.size {name},{size}\n"""


@unittest.skipUnless(platform.machine() == "x86_64", "the program is written for x86-64")
class Unwinding(Linked):
    @needs("gcc", "ld.gold", "ld.lld", "mold")
    def test_rules_in_debug_frame(self):
        live = frames("dive", ".text.main", 90, ".cfi_def_cfa_offset 64") \
            + frames("main", ".text.main", 90, ".cfi_undefined rip")
        for count, size in ((1, 1 << 15), (512, 64)):
            dead = "".join(frames(f"unused{i}", ".text.unused", size, "") for i in range(count))
            unit = self.unit("app.s", ".cfi_sections .debug_frame\n" + dead + live,
                             "-Wa,--noexecstack")
            for linker in ("bfd", "gold", "lld", "mold"):
                with self.subTest(count=count, linker=linker):
                    self.link(linker, "-Wl,--gc-sections", unit)
                    dive, main = (BASE + self.image.offset(name, 9) for name in ("dive", "main"))
                    made = perf.Recording(fields=perf.CHAIN | perf.REGISTERS | perf.STACK,
                                          registers=SP_AND_IP)
                    made.mmap("/app", BASE)
                    made.sample(dive, chain=[], registers=[TOP - 64, dive],
                                stack=bytes(56) + made.words([main]))
                    folded = run("--format=folded", "-R", self.dir / "root", "-", stdin=made.file())
                    self.assertRegex(folded.out, r"\bmain;dive \d+\n$")
