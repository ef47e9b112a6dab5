"""The names of PLT stubs, however a linker lays them out."""
import platform
import re
import struct
import unittest

from support import Case, Graph, needs, tool
from support import perfdata as perf
from support.images import Image

from .test_perf import BASE

LIBRARY = "namespace store { int find(int n) { return n; } int taken(int n) { return n; } }"
# A function whose address is taken too gets another kind of stub.
CALLER = """namespace store { int find(int), taken(int); }
int (*volatile kept)(int);
extern "C" int caller(int n) { kept = store::taken; return store::find(n) + 3 * store::taken(n); }
"""
INDIRECT = """static int quick(void) { return 1; }
static int slow(void) { return 2; }
void *choose_a(void) { return quick; }
void *choose_b(void) { return slow; }
int first(void) __attribute__((ifunc("choose_a")));
int second(void) __attribute__((ifunc("choose_b")));
"""
INDIRECT_CALLER = """int first(void), second(void);
void caller(void) { first(); second(); first(); }
int main(void) { caller(); }
"""


class Stubs(Case):
    def names_of_calls(self, path, objdump="objdump"):
        """The name of each place that `caller` calls, in the order of its calls."""
        image = Image(path)
        code = tool(objdump, "-d", f"--start-address={image.symbols['caller']}",
                    f"--stop-address={image.symbols['caller'] + image.sizes['caller']}", path)
        names = []
        for target in re.findall(r"\t(?:call[lq]?|bl)\s+(?:0x)?([0-9a-f]+)\b", code):
            away = int(target, 16) - image.symbols["caller"]
            if 0 <= away < image.sizes["caller"]:  # how 32-bit x86 learns where it is
                continue
            start = image.offset("caller", away)
            made = perf.Recording()
            made.mmap("/app", BASE, size=1 << 24)
            for distance in (0, 4):
                made.sample(BASE + start + distance)
            names += Graph("-l", "-R", path.parent, "-", stdin=made.file()).own
        return names

    def check_indirect(self, *flags, compiler="cc", objdump="objdump"):
        path = self.compile("root/app", INDIRECT_CALLER, self.write("indirect.c", INDIRECT),
                            "-fPIC", *flags, compiler=compiler)
        self.assertEqual(self.names_of_calls(path, objdump),
                         ["first@plt", "second@plt", "first@plt"], flags)

    def check_library(self, *flags):
        library = self.compile("lib.so", LIBRARY, "-shared", "-fPIC", compiler="g++")
        path = self.compile("root/app", CALLER, "-shared", "-fPIC", library, *flags, compiler="g++")
        wanted = ["store::find(int)@plt", "store::taken(int)@plt"]
        self.assertEqual(self.names_of_calls(path), wanted, flags)
        tool("strip", path)
        self.assertEqual(self.names_of_calls(path), wanted, flags)
        return path

    @needs("g++", "ld.gold", "ld.lld", "mold")
    def test_each_linker_with_and_without_symbols(self):
        for linker in ("bfd", "gold", "lld", "mold"):
            self.check_library(f"-fuse-ld={linker}")

    @needs("g++")
    @unittest.skipUnless(platform.machine() == "x86_64", "these are options for x86-64")
    def test_branch_tracking_and_marked_stubs(self):
        self.check_library("-Wl,-z,ibtplt")
        # -z mark-plt, of binutils 2.42, puts each stub's address into its relocation as the addend.
        path = self.check_library()
        start, size = (int(number, 16) for number in re.search(
            r"\.rela\.plt +RELA +\w+ (\w+) (\w+)", tool("readelf", "-SW", path)).groups())
        data, first = bytearray(path.read_bytes()), Image(path).sections[".plt"] + 16
        for i, entry in enumerate(range(start, start + size, 24)):
            struct.pack_into("<q", data, entry + 16, first + 16 * i)
        path.write_bytes(data)
        self.assertEqual(self.names_of_calls(path),
                         ["store::find(int)@plt", "store::taken(int)@plt"])

    @needs("ld.gold", "ld.lld", "mold")
    def test_indirect_functions(self):
        for linker in ("bfd", "gold", "lld", "mold"):
            for kind in ("-static", "-pie"):
                self.check_indirect(kind, f"-fuse-ld={linker}")

    @needs("ld.lld")
    def test_a_stub_that_stands_for_its_function_names_no_other(self):
        # Where the address of an indirect function is taken, lld moves its symbol to the stub.
        path = self.compile("root/app", INDIRECT_CALLER + "int (*const kept)(void) = first;",
                            self.write("indirect.c", INDIRECT), "-fno-pic", "-static",
                            "-fuse-ld=lld")
        self.assertEqual(self.names_of_calls(path), ["first@plt", "second@plt", "first@plt"])

    @needs("clang", "ld.lld", "llvm-objdump")
    def test_indirect_functions_of_other_machines(self):
        for target, *flags in (["aarch64", "-static"], ["aarch64", "-pie", "-Wl,-z,force-bti"],
                               ["i386", "-static"], ["i386", "-pie"]):
            self.check_indirect(f"--target={target}-linux-gnu", *flags, "-nostdlib", "-fuse-ld=lld",
                                "-Wl,-e,caller", compiler="clang", objdump="llvm-objdump")
