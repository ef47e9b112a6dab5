"""Copies of stacks that lead through code without unwind tables."""
import platform
import unittest

from support import ENVIRONMENT, Case, needs, run, tool
from support import perfdata as perf
from support.images import Image

from .test_perf import BASE

BARE = ("bare", "barer")
TABLES = {"framed": ".cfi_def_cfa rbp,16\\n.cfi_offset rbp,-16", "root": ".cfi_undefined rip"}
SOURCE = "".join(
    f'__asm__(".globl {name}\\n.type {name},@function\\n{name}:'
    + (f".cfi_startproc\\n{TABLES[name]}\\nnop\\nnop\\n.cfi_endproc" if name in TABLES
       else "nop\\nnop") + f'\\n.size {name},2");\n'
    for name in (*BARE, *TABLES)) + "int main(void) {}"
SP, GENERATED = 0x7ffd00000000, 0x7f0000000000


@unittest.skipUnless(platform.machine() == "x86_64", "the programs are written for x86-64")
class WithoutTables(Case):
    def folded(self, made):
        return run("--format=folded", "-R", self.dir / "root", "-", stdin=made.file()).out

    def start(self, **mapping):
        made = perf.Recording(fields=perf.CHAIN | perf.REGISTERS | perf.STACK, registers=7 << 6)
        made.mmap("/app", BASE, size=1 << 24, **mapping)
        made.mmap("//anon", GENERATED)
        made.mmap("[stack]", SP, data=True)
        return made

    def depth(self, *names, frame=SP + 16, **mapping):
        """How much is found of a stack in which frame pointers link those functions."""
        image = Image(self.compile("root/app", SOURCE))
        others = {"generated": GENERATED + 9, "data": SP + 9}
        leaf, *callers = (others.get(name) or BASE + image.offset(name, 1) for name in names)
        words = [0, 0]
        for caller in callers:
            words += [SP + 8 * len(words) + 16, caller]
        made = self.start(**mapping)
        made.sample(leaf, chain=[], registers=[frame, SP, leaf], stack=made.words(words))
        return self.folded(made).count(";") + 1

    def test_frame_pointers_lead_through_it(self):
        self.assertEqual(self.depth("generated", "framed", "root"), 3)
        self.assertEqual(self.depth("framed", "bare", "generated", "barer", "framed", "root"), 6)
        self.assertEqual(self.depth("bare", "barer", "root"), 3)

    def test_a_lone_function_may_keep_no_frame(self):
        self.assertEqual(self.depth("bare", "framed", "root"), 1)
        self.assertEqual(self.depth("framed", "bare", "framed", "root"), 2)

    def test_the_outermost_frame_stays_so(self):
        self.assertEqual(self.depth("root", "bare", "barer"), 1)

    def test_another_build_is_not_guessed_at(self):
        self.assertEqual(self.depth("bare", "generated", "generated", build_id="ab" * 20), 1)

    def test_what_is_no_frame_pointer(self):
        for frame in (0, SP - 16, SP + 17, SP + 4096):
            self.assertEqual(self.depth("generated", "root", frame=frame), 1)
        self.assertEqual(self.depth("generated", "data", "root"), 1)

    @needs("go")
    def test_a_leaf_of_stripped_go_keeps_its_caller(self):
        source = self.write("main.go", "package main\n//go:noinline\nfunc leaf() {}\n"
                                       "func main() { leaf() }\n")
        app = self.dir / "root/app"
        tool("go", "build", "-ldflags=-w", "-o", app, source,
             env={**ENVIRONMENT, "GOCACHE": str(self.dir / "cache")})
        image = Image(app)
        leaf, main, end = (BASE + image.offset(name, plus) for name, plus in
                           [("main.leaf", 0), ("main.main", 1), ("runtime.goexit.abi0", 1)])
        made = self.start()
        made.sample(leaf, chain=[], registers=[0, SP, leaf], stack=made.words([main, end, main]))
        self.assertRegex(self.folded(made), r"^runtime.goexit[^;]*;main.main;main.leaf \d+\n$")
