"""What is mapped, read ahead or taken from a cache gives the results of plain reading."""
import gzip
import platform
import struct
import unittest

from support import Case, Graph, run, tool
from support import perfdata as perf
from support.images import Image

from .test_cut_stacks import SOURCE, SP_AND_IP, TOP
from .test_perf import BASE


@unittest.skipUnless(platform.machine() == "x86_64", "the program is written for x86-64")
class MappedRecordings(Case):
    """The 3000 samples take 24 MB, so several windows of the file are mapped."""

    def setUp(self):
        super().setUp()
        image = Image(self.compile("root/app", SOURCE))
        dive, root = (BASE + image.offset(name, 1) for name in ("dive", "root"))
        self.made = made = perf.Recording(fields=perf.CHAIN | perf.REGISTERS | perf.STACK,
                                          registers=SP_AND_IP)
        made.mmap("/app", BASE)
        stack = b"".join(bytes(1016) + made.words([caller]) for caller in (dive, dive, root))
        for i in range(3000):
            made.sample(dive, chain=[], registers=[TOP - len(stack), dive],
                        stack=stack.ljust(8192 - i % 7 * 8, b"\0"))
            if i % 400 == 0:
                made.round()

    def check(self, *source, samples=3000, **more):
        graph = Graph("-c", "-R", self.dir / "root", *source, **more)
        self.assertEqual((graph.own, graph.children),
                         ({"dive": samples}, {"dive": samples, "root": samples}))
        return graph.err

    def test_each_way_of_storing_it(self):
        for name, data in (("file", self.made.file()), ("pipe", self.made.pipe()),
                           ("packed", gzip.compress(self.made.file(), 1))):
            for jobs in (1, 3):
                with self.subTest(name=name, jobs=jobs):
                    self.assertEqual(self.check(f"--jobs={jobs}", self.write(name, data)), "")

    def test_a_file_without_rounds_is_mapped_twice(self):
        self.made.records = [record for record in self.made.records if len(record) > 8]
        self.check(self.write("file", self.made.file()))

    def test_a_file_that_is_cut_short(self):
        whole = self.made.pipe()
        cut = self.write("cut", whole[:-len(self.made.records[-1]) - 100])
        self.assertIn("the last record is cut short", self.check(cut, samples=2998))


class DebugData(Case):
    UNITS = 12

    def test_units_that_several_threads_read(self):
        sources = [self.write(f"unit{i}.c", "extern volatile int sink;\n" + "\n" * i
                              + "static inline __attribute__((always_inline))\n"
                              f"void inner{i}(void) {{ __asm__ volatile(\"spot{i}: nop\"); }}\n"
                              f"void outer{i}(void) {{ sink++; inner{i}(); sink++; }}\n")
                   for i in range(self.UNITS)]
        main = "volatile int sink; int main(void) { return 0; }"
        for packing in ("none", "zlib"):
            path = self.compile("root/app", main, "-O1", "-g", *sources)
            tool("objcopy", f"--compress-debug-sections={packing}", path)
            image, made = Image(path), perf.Recording()
            made.mmap("/app", BASE)
            for i in range(self.UNITS):
                made.sample(BASE + image.offset(f"spot{i}"))
            source = "-R", self.dir / "root", self.write("file", made.file())
            for jobs in (1, 2, 7):
                with self.subTest(packing=packing, jobs=jobs):
                    graph = Graph("-cg", "--inline", f"--jobs={jobs}", *source)
                    self.assertEqual(graph.own, {f"inner{i}": 1 for i in range(self.UNITS)})
                    lines = run("--by=line", f"--jobs={jobs}", *source).out
                    for i in range(self.UNITS):
                        self.assertRegex(lines, rf"\bunit{i}\.c:{i + 3}\b")


# Loaded into the program, this shows it the files under $KERNEL in place of the kernel's own.
OTHER_KERNEL = """
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int open64(const char *path, int flags, int mode)
{
    char other[4096];
    if (!strcmp(path, "/proc/kallsyms") || !strcmp(path, "/sys/kernel/notes")) {
        snprintf(other, sizeof other, "%s%s", getenv("KERNEL"), path);
        path = other;
    }
    return openat(AT_FDCWD, path, flags, mode);
}
"""


class CachedKallsyms(Case):
    """The copy calls one function by another name, which shows whether it was used."""
    BUILD_ID = "ab" * 20

    def setUp(self):
        super().setUp()
        # Only the start of the two listings is compared, so the renamed function comes late.
        names = ["_text", "_stext", *(f"filler{i}" for i in range(4000)), "vfs_read", "_etext"]
        addresses = {name: perf.KERNEL_TEXT + 16 * i for i, name in enumerate(names)}
        listing = "".join(f"{address:x} T {name}\n" for name, address in addresses.items())
        self.write("kernel/proc/kallsyms", listing)
        self.write("kernel/sys/kernel/notes",
                   struct.pack("III", 4, 20, 3) + b"GNU\0" + bytes.fromhex(self.BUILD_ID))
        self.env = {"LD_PRELOAD": self.compile("kernel.so", OTHER_KERNEL, "-shared", "-fPIC"),
                    "KERNEL": self.dir / "kernel", "PERF_BUILDID_DIR": self.dir / "cache"}
        self.copy = listing.replace(" vfs_read\n", " from_the_copy\n")
        made = perf.Recording()
        made.kernel()
        made.build_id("[kernel.kallsyms]", self.BUILD_ID, mode=1)
        made.sample(addresses["vfs_read"] + 1)
        self.recording = self.write("file", made.file())

    def check(self, copy, name):
        self.write(f"cache/.build-id/{self.BUILD_ID[:2]}/{self.BUILD_ID[2:]}/kallsyms", copy)
        for jobs in (1, 2):
            graph = Graph("-l", f"--jobs={jobs}", self.recording, env=self.env)
            self.assertEqual(graph.own, {name: 1})

    def test_a_copy_of_this_boot_is_used(self):
        self.check(self.copy, "from_the_copy")

    def test_a_copy_of_another_boot_is_not(self):
        self.check("".join(f"{int(line[:16], 16) ^ 1 << 40:016x}{line[16:]}"
                           for line in self.copy.splitlines(True)), "vfs_read")

    def test_nor_is_one_that_was_cut_short(self):
        self.check(self.copy[:self.copy.index(" _etext\n")], "vfs_read")
