"""Disassembly with samples."""
import re
import shutil

from support import FIXTURES, Case, Graph, needs, run, tool
from support.images import Image
from support.jitdump import Dump
from support.listings import SOURCE, ProgramCase, counts, instructions, linked
from support.perfdata import Recording


def code(text):
    return re.findall(r"(?m)(?:^|:)( +[0-9a-f]+:\t.*)", text)


class Sessions(Case):
    def test_instructions_add_up_to_each_function(self):
        for name, options in [("indexer", ["-x"]), ("cxx", ["-x"]), ("kernel", ["-p/lib/modules"]),
                              ("module", ["-p/lib/modules"])]:
            arguments = *options, FIXTURES / f"{name}.tar.xz"
            text = run("annotate", "-a", *arguments).out
            found = {}
            for function, total, body in re.findall(
                    r"(?m)^\w+ <.*>: /\* (.*) total: +(\d+).*\n((?: .*\n)*)", text):
                self.assertEqual(sum(instructions(body).values()), int(total), function)
                found[function] = found.get(function, 0) + int(total)
            own = Graph("-l", *arguments).own
            self.assertEqual(found, {function: own[function] for function in found})
            self.assertGreater(len(found), 2)
            self.assertNotIn("not disassembled", text)

    def test_an_image_that_the_archive_lacks_is_not_the_hosts(self):
        done = run("annotate", "-a", FIXTURES / "cxx.tar.xz")
        self.assertRegex(done.err, "libc.so.6.*could not be found")
        self.assertNotIn("libc.so.6", done.out)


class Generated(Case):
    START, PLACE = 100 * 10**9, 0x7f0000000000

    def annotate(self, dump, *offsets):
        self.write("jit-1.dump", dump.data)
        made = Recording(monotonic=True)
        made.mmap("//anon", self.PLACE, 2**21, time=2)
        made.mmap("/srv/jit-1.dump", 0x7e0000000000, time=self.START)
        for offset in offsets:
            made.sample(self.PLACE + offset, time=self.START + 10**6)
        return run("annotate", "-a", self.write("perf.data", made.file())).out

    def test_each_compiled_version_of_a_function(self):
        dump = Dump(self.START)
        dump.load(self.START + 1, self.PLACE, 3, "JS:~work a.js:1:1")
        dump.load(self.START + 2, self.PLACE + 2**20, 2, "JS:*work a.js:1:1")
        text = self.annotate(dump, 1, 2**20, 2**20)
        self.assertEqual(instructions(text), {self.PLACE + 1: 1, self.PLACE + 2**20: 2})
        self.assertEqual((text.count(":\tnop\n"), text.count("total:      3")), (5, 1))
        self.assertIn("<JS:*work a.js:1:1>:", text)

    def test_a_target_is_named_only_by_the_function_that_holds_it(self):
        dump = Dump(self.START)
        dump.load(self.START + 1, self.PLACE, 10, "caller")
        dump.data = dump.data[:-10] + bytes.fromhex("e8fb0f0000 e8f61f0000")  # two calls
        dump.load(self.START + 2, self.PLACE + 0x1000, 4, "callee")
        self.assertEqual(re.findall(r"\tcallq? +(.*)", self.annotate(dump, 0)),
                         ["7f0000001000 <callee>", "7f0000002000"])


class Recordings(ProgramCase):
    def wrapper(self, text):
        path = self.write("objdump", f"#!/bin/bash\n{text}\n")
        path.chmod(0o755)
        return f"--objdump={path}"

    def test_the_text_is_objdumps(self):
        program = self.build(source="#include <stdio.h>\n" + SOURCE.replace(
            "\tstep();", 'step(); fputs("x", stdout); puts("y");'))
        data = self.record((2, self.addresses("leaf")[1]))
        for parameters in ([], ["-Mintel"]):
            wanted = tool("objdump", "--disassemble=leaf", "--no-show-raw-insn", *parameters,
                          program)
            text = run("annotate", "-a", *(f"--objdump-params={p}" for p in parameters), data).out
            self.assertEqual(code(text), code(wanted))
            self.assertIn("<puts@plt>", text)
            self.assertIn(f":{program}:     file format elf", text)

    def test_one_run_and_only_what_is_shown(self):
        self.build()
        data = self.record((5, self.addresses("leaf")[1]), (5, self.addresses("main")[1]),
                           (1, self.addresses("twice")[0]))
        spy = self.wrapper(f'echo "[$DEBUGINFOD_URLS]" >>{self.dir}/runs; '
                           f'objdump "$@" | tee {self.dir}/printed')
        text = run("annotate", "-a", "-t", "20", spy, data, env={"DEBUGINFOD_URLS": "file:///"}).out
        self.assertEqual(re.findall(r"(\w+) total:", text), ["leaf", "main"])
        self.assertEqual((self.dir / "runs").read_text(), "[]\n")
        last_of_twice = f"{self.addresses('twice')[-1]:x}:\tret"
        self.assertNotIn(last_of_twice, (self.dir / "printed").read_text())

    def test_samples_inside_an_instruction_and_calls(self):
        self.build()
        hot, = self.addresses("leaf", "sh")
        first, second = self.addresses("twice", "call")
        data = self.record((2, hot, first + 5), (1, hot + 1, second + 5), (4, first, first + 5))
        self.assertEqual(instructions(run("annotate", "-a", data).out), {hot: 3, first: 4})
        text = run("annotate", "-a", "--children", data).out
        self.assertEqual(counts(text, f"    {first:x}:\tcall"), [[4, 6]])
        self.assertEqual(counts(text, f"    {second:x}:\tcall"), [[0, 1]])

    def test_source_between_instructions(self):
        self.build()
        data = self.record((2, self.addresses("leaf", "sh")[0]))
        (self.dir / "moved").mkdir()
        shutil.move(self.dir / "app.c", self.dir / "moved")
        self.assertIn("app.c: source not found", run("annotate", "-as", data).err)
        text = run("annotate", "-as", "-b", self.dir, "-d", self.dir / "moved", data).out
        self.assertRegex(text, r":\tsink \*= 7;\n +: +\w+:\tmov .*<sink>\n")

    def test_stripped_code_and_split_debug_files(self):
        program = self.build("-no-pie")
        hot, call = self.addresses("leaf", "sh")[0], self.addresses("twice", "call")[0]
        data = self.record((2, hot), (1, call))
        tool("objcopy", "--only-keep-debug", program, self.dir / "app.debug")
        tool("strip", program)
        for rows in ("functions", "image"):
            text = run("annotate", "-a", f"--unnamed={rows}", data).out
            self.assertEqual(instructions(text), {hot: 2, call: 1})
            self.assertIn(f"{call:x}:\tcall", text)
        tool("objcopy", f"--add-gnu-debuglink={self.dir}/app.debug", program)
        text = run("annotate", "-a", "--objdump-params=-l", data).out
        self.assertRegex(text, rf"/app.c:12\n.*{call:x}:\tcallq? +\w+ <leaf>\n")

    def test_the_link_lists_many_functions_by_address(self):
        names = [f"f{number}" for number in range(51)]
        self.build(source="".join(f"void {name}() {{}}" for name in names) + "int main() {}")
        data = self.record(*((1 + i, self.image.symbols[name]) for i, name in enumerate(names)))
        text = linked("opannotate", "-a", data).stdout
        self.assertEqual((re.findall(r"(\w+) total:", text), text.count("file format")), (names, 1))
        self.assertEqual(re.findall(r"(\w+) total:", run("annotate", "-a", data).out), names[::-1])

    def test_objdump_fails(self):
        self.build()
        data = self.record((1, self.addresses("leaf")[0]))
        self.refused("annotate", "-a", data, env={"PATH": str(self.dir)},
                     saying="objdump cannot be run.*install binutils,")
        self.refused("annotate", "-a", "--objdump-params=--nonsense", data, saying="nonsense")
        self.refused("annotate", "-a", self.wrapper("true"), data, saying="no instructions")

    def test_samples_stay_where_objdump_shows_nothing(self):
        self.build()
        start, _, third, *_ = self.addresses("leaf")
        terse = self.wrapper(f'objdump "$@" | grep -v " {start:x}:"')
        text = run("annotate", "-a", terse, self.record((2, start), (1, third))).out
        self.assertEqual(instructions(text), {start: 2, third: 1})

    @needs("aarch64-linux-gnu-as")
    def test_another_machines_code(self):
        source = self.write("arm.s", ".globl _start\n_start: mul x0, x1, x2\nret\n.size _start, 8")
        for order in ("-EL", "-EB"):
            tool("aarch64-linux-gnu-as", order, "-o", self.dir / "arm.o", source)
            tool("aarch64-linux-gnu-ld", order, "--build-id", "-o", self.dir / "arm",
                 self.dir / "arm.o")
            self.image = Image(self.dir / "arm")
            data = self.record((2, self.image.symbols["_start"]), architecture="aarch64")
            self.assertRegex(run("annotate", "-a", data).out, r"2 100.000 : +\w+:\tmul\tx0, x1, x2")
        (self.dir / "objdump").symlink_to(shutil.which("false"))
        self.refused("annotate", "-a", data, env={"PATH": str(self.dir)},
                     saying="install binutils-aarch64-linux-gnu")
