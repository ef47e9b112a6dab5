"""Profiles that hold only addresses and mappings: gperftools' and pprof's."""
import ctypes.util
import gzip
import os
import re
import struct
import time
import unittest

from support import Case, Graph, run, tool
from support.images import Image

from .test_perf import SOURCE
from .test_pprof import DROP_FRAMES, message

BASE = 0x55550000


class WithAddresses(Case):
    def setUp(self):
        super().setUp()
        self.path = self.compile("bin/app", SOURCE, "-O1", "-g")
        image = Image(self.path)
        self.leaf, self.middle, self.main = (BASE + image.offset(name, 4 * (name != "leaf"))
                                             for name in ("leaf", "middle", "main"))
        self.build_id = re.search(r"Build ID: (\w+)", tool("readelf", "-n", self.path))[1]

    def read(self, data, *options):
        return Graph("-c", self.write("profile", data), *options)

    def check(self, graph):
        self.assertEqual(graph.own, {"leaf": 7, "middle": 3})
        self.assertEqual(graph.arcs, {("middle", "leaf"): 7, ("main", "middle"): 10})
        self.assertEqual(graph.err, "")


class Pprof(WithAddresses):
    def profile(self, path=None, build_id="", has_functions=0, drop=""):
        texts = ["", "samples", "count", str(path or self.path), build_id, drop]
        return message(
            (1, message((1, 1), (2, 2))), (2, message((1, 1), (1, 2), (1, 3), (2, 7))),
            (2, message((1, 2), (1, 3), (2, 3))),
            (3, message((1, 1), (2, BASE + 256), (3, 2 * BASE), (4, 256), (5, 3), (6, 4),
                        (7, has_functions))),
            *((4, message((1, i), (2, 1), (3, address)))
              for i, address in enumerate((self.leaf, self.middle, self.main), 1)),
            (DROP_FRAMES, 5), *((6, text.encode()) for text in texts))

    def test_names_come_from_the_image(self):
        self.check(self.read(self.profile()))
        self.check(self.read(self.profile(build_id=self.build_id)))
        self.check(self.read(self.profile("/elsewhere/app"), "-p", self.dir / "bin"))
        self.check(self.read(self.profile("/bin/app"), "-R", self.dir))

    def test_lines_and_inlined_functions(self):
        graph = self.read(self.profile(), "--inline")
        self.assertEqual(graph.own, {"folded_in": 7, "middle": 3})
        self.assertRegex(run("-lg", self.dir / "profile").out, r"app\.c:4 .*middle")

    def test_another_build_lends_no_names(self):
        graph = self.read(self.profile(build_id="ab" * 20), "-p", self.dir / "bin")
        self.assertEqual(graph.own, {str(self.path): 10})
        self.assertIn("build-id differs", graph.err)

    def test_without_a_build_id_a_newer_file_lends_none(self):
        os.utime(self.path, (time.time() + 60,) * 2)
        self.assertIn("replaced since", self.read(self.profile()).err)
        self.check(self.read(self.profile(build_id=self.build_id)))

    def test_a_mapping_that_was_named_already_is_left_alone(self):
        graph = self.read(self.profile("/absent", has_functions=1))
        self.assertEqual((graph.own, graph.err), ({"/absent": 10}, ""))

    def test_frames_are_dropped_by_the_names_that_were_found(self):
        self.assertEqual(self.read(self.profile(drop="le.f")).own, {"middle": 10})


class Gperftools(WithAddresses):
    def profile(self, layout="<Q", path=None, inode=0, stacks=None, before=""):
        stacks = stacks or [(7, self.leaf, self.middle + 1, self.main + 1),
                            (3, self.middle, self.middle, self.main + 1)]
        words = [0, 3, 0, 10000, 0]
        for count, *addresses in [*stacks, (0, 0)]:
            words += [count, len(addresses), *addresses]
        return (struct.pack(f"{layout[0]}{len(words)}{layout[1]}", *words)
                + f"{before}{BASE + 256:x}-{2 * BASE:x} r-xp 00000100 00:00 {inode}    "
                  f"{path or self.path}\n1000-2000 rw-p 00000000 00:00 0 [heap]\n".encode())

    def test_each_size_and_order_of_words(self):
        for layout in ("<Q", ">Q", "<I", ">I"):
            graph = self.read(self.profile(layout))
            self.check(graph)
            self.assertEqual(graph.weights, {"leaf": 70 * 10**6, "middle": 30 * 10**6})
        self.check(self.read(gzip.compress(self.profile())))

    def test_a_return_address_belongs_to_its_call(self):
        after_leaf = self.middle - 4
        self.assertEqual(self.read(self.profile(stacks=[(1, self.main, after_leaf)])).arcs,
                         {("leaf", "main"): 1})

    def test_the_build_line(self):
        self.check(self.read(self.profile(path="$build", before=f"build={self.path}\n")))

    def test_the_file_must_be_the_one_that_was_mapped(self):
        inode = self.path.stat().st_ino
        self.check(self.read(self.profile(inode=inode)))
        self.assertEqual(self.read(self.profile(inode=inode + 1)).own, {str(self.path): 10})
        self.check(self.read(self.profile(inode=inode + 1), "-p", self.dir / "bin"))

    def test_a_program_that_was_killed(self):
        graph = self.read(self.profile()[:8 * 12])
        self.assertEqual(graph.own, {"[unknown]": 7})
        self.assertIn("cut short before its list of mappings", graph.err)

    def test_past_the_limits(self):
        for stack, saying in (((1, *[self.leaf] * 70000), "deeper than the limit"),
                              ((2**63, self.leaf), "63 bits")):
            self.refused("-c", "-", stdin=self.profile(stacks=[stack]), saying=saying)

    @unittest.skipUnless(ctypes.util.find_library("profiler"), "gperftools is not installed")
    def test_a_real_profile(self):
        program = self.compile("spin", "#include <time.h>\nvolatile long n;\n"
                               "void spin(void) { for (int i = 0; i < 1000000; i++) n++; }\n"
                               "int main(void) { while (clock() < 200000) spin(); }\n")
        tool(program, env={"LD_PRELOAD": ctypes.util.find_library("profiler"),
                           "CPUPROFILE": self.dir / "real"})
        graph = Graph("-c", self.dir / "real")
        self.assertGreater(graph.arcs["main", "spin"], graph.total / 2)
