"""DWARF in the forms that libdw does not follow by itself, and what libraries refuse."""
import http.server
import re
import shutil
import struct
import threading

from support import Graph, needs, run, tool
from support import perfdata as perf

from .test_cut_stacks import SP_AND_IP, TOP
from .test_perf import HIGH
from .test_shipped import Shipped

SHARED = """extern volatile int sink;
namespace shop { struct Till {
    int total, count, spare[4];
    __attribute__((always_inline)) void add(int price) { total += price * sink; count++; }
    __attribute__((always_inline)) int ring(int price) { add(price); return total + sink; }
}; }
namespace { struct Local { __attribute__((always_inline)) void run() { sink += 7; } }; }
"""
USER = """#include "shared.h"
volatile int sink;
extern "C" int leaf(shop::Till *till) { Local().run(); return till->ring(sink); }
int main() { return 0; }
"""


class WithInlinedCalls(Shipped):
    def report(self, *more, env=None):
        made = perf.Recording()
        made.mmap(self.app, HIGH, build_id=self.image.build_id)
        for distance in range(self.image.sizes["leaf"]):
            made.sample(HIGH + self.image.offset("leaf", distance))
        self.data = self.write("perf.data", made.file())
        done = run("-cg", "--inline", self.data, *more, env=env)
        return done.out, done.err

    def build_user(self, *flags):
        self.write("shared.h", SHARED)
        return self.build("-g", *flags, source=USER, compiler="g++")


@needs("g++", "dwz")
class Dwz(WithInlinedCalls):
    def test_entries_in_the_shared_file(self):
        for version, flags in (("4", ()), ("5", ()), ("5", ("--dwarf-5",))):
            with self.subTest(version=version, flags=flags):
                full = self.build_user(f"-gdwarf-{version}")
                wanted = self.report()
                self.assertRegex(wanted[0], r"shared\.h:4 +shop::Till::add\(int\)\n")
                self.assertRegex(wanted[0], r"shared\.h:7 +\(anonymous namespace\)::Local::run\n")
                shared = self.dir / "ship/shared"
                tool("dwz", *flags, "-m", shared, "-M", "shared", self.app, full)
                self.assertEqual(self.report(), wanted)

                archive = self.dir / f"{version}{len(flags)}.tar"
                run("archive", "-o", archive, self.data)
                moved = shutil.move(shared, self.write("elsewhere/other-name", ""))
                self.assertIn("shared by dwz could not be found", self.report()[1])
                self.assertEqual(self.report("-p", moved.parent), wanted)
                moved.unlink()
                self.assertEqual(run("-cg", "--inline", archive).out, wanted[0])

    def test_the_shared_file_of_dwarf_5_is_sought_by_its_checksum(self):
        full = self.build_user("-gdwarf-5")
        wanted, shared = self.report(), self.dir / "shared"
        tool("dwz", "--dwarf-5", "-m", shared, "-M", "/nowhere/shared", self.app, full)
        tool("objcopy", f"--dump-section=.debug_sup={self.dir / 'link'}", self.app, full)
        checksum, data = (self.dir / "link").read_bytes()[-20:].hex(), shared.read_bytes()

        class Server(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200 if self.path == f"/buildid/{checksum}/debuginfo" else 404)
                self.send_header("Content-Length", len(data))
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *_):
                pass

        with http.server.HTTPServer(("127.0.0.1", 0), Server) as server:
            threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
            self.addCleanup(server.shutdown)
            env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}", "no_proxy": "*",
                   "DEBUGINFOD_CACHE_PATH": self.dir / "cache"}
            self.assertEqual(self.report("--debuginfod", env=env), wanted)


# As `perf inject --jit` writes it: a unit that states no addresses, and files that the program of
# the line table defines as it goes.
BARE_UNIT = """
.text; .globl main; .type main,%function; main: .skip 16; .size main,16
.section .debug_abbrev; .byte 1, 0x11, 0, 0x10, 6, 0, 0, 0
.section .debug_info; .4byte 12; .2byte 2; .4byte 0; .byte 8, 1; .4byte 0
.section .debug_line; .4byte 2f - 1f; 1: .2byte 2; .4byte 16
.byte 1, 1, -5, 14, 10, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0
.byte 0, 9, 2; .8byte main
.byte 0, 9, 3; .asciz "a.js"; .byte 0, 0, 0, 4, 1, 3, 41, 1
.byte 0, 9, 3; .asciz "b.js"; .byte 0, 0, 0, 4, 2, 3, 0x7d, 2, 8, 1
.byte 2, 8, 0, 1, 1; 2:
"""


class LineTables(Shipped):
    def test_a_unit_that_has_only_its_lines(self):
        self.build(self.write("bare.s", BARE_UNIT), "-Wa,--noexecstack", source="")
        done = run("--by=line", self.record(("main", 7), ("main", 8)))
        self.assertRegex(done.out, r"\n2 .*b\.js:39 .*\n1 .*a\.js:42 .*\n$")
        self.assertEqual(done.err, "")


class Refusals(WithInlinedCalls):
    def spoil(self, section, path=None):
        tool("objcopy", f"--update-section={section}={self.write('junk', 'x' * 99)}",
             path or self.app)

    @needs("g++")
    def test_units_that_libdw_refuses(self):
        for section in (".debug_info", ".debug_abbrev"):
            self.build_user()
            self.spoil(section)
            self.assertRegex(self.report()[1], r'debug data is damaged.*: libdw says "\w', section)

    @needs("g++")
    def test_a_split_unit_that_libdw_refuses(self):
        self.build_user("-gsplit-dwarf")
        self.spoil(".debug_info.dwo", *self.dir.rglob("*.dwo"))
        self.assertRegex(self.report()[1], r'debug data is damaged.*: libdw says "\w')

    def test_unwind_tables_that_libdw_refuses(self):
        self.build("-g", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
        leaf = HIGH + self.image.offset("leaf")
        made = perf.Recording(fields=perf.CHAIN | perf.REGISTERS | perf.STACK, registers=SP_AND_IP)
        made.mmap(self.app, HIGH, build_id=self.image.build_id)
        made.sample(leaf, chain=[], registers=[TOP - 64, leaf], stack=bytes(64))
        self.assertNotIn("cannot be read", run("-c", "-", stdin=made.file()).err)
        self.spoil(".debug_frame")
        self.assertRegex(run("-c", "-", stdin=made.file()).err,
                         r'unwind tables cannot be read.*: libdw says "\w')

    def test_symbols_that_libelf_refuses(self):
        self.build("-rdynamic")
        data = bytearray(self.app.read_bytes())
        index = int(re.search(r"(\d+)\] \.symtab", tool("readelf", "-SW", self.app))[1])
        size_field = struct.unpack_from("Q", data, 0x28)[0] + 64 * index + 32
        struct.pack_into("Q", data, size_field, 1 << 40)
        self.app.write_bytes(data)
        graph = Graph("-l", self.record("leaf"))
        self.assertEqual(graph.own, {"leaf": 1})
        self.assertRegex(graph.err, r'symbol table cannot be read.*: libelf says "\w')
