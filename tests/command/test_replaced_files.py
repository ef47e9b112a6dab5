"""Several builds at one path in one recording, which has the build-id of only the last."""
import os
import shutil
import struct

from support import Case, Graph, run
from support import perfdata as perf
from support.images import Image

from .test_perf import HIGH, SOURCE

TOLD = "replaced during the recording"


class Editions(Case):
    def setUp(self):
        super().setUp()
        self.old = Image(self.compile("old/app", SOURCE.replace("leaf", "former"), "-O1"))
        self.new = Image(self.compile("bin/app", SOURCE, "-O1"))
        self.path = str(self.new.path)
        self.made = perf.Recording(host=os.uname().nodename)
        self.made.build_id(self.path, self.new.build_id)

    def ran(self, image, function, count, pid, device=None):
        status = image.path.stat()
        self.made.comm("app", pid=pid)
        self.made.mmap(self.path, HIGH, inode=status.st_ino, pid=pid)
        device = status.st_dev if device is None else device
        record = bytearray(self.made.records[-1])
        struct.pack_into("<II", record, 40, os.major(device), os.minor(device))
        self.made.records[-1] = bytes(record)
        for i in range(count):
            self.made.sample(HIGH + image.offset(function), pid=pid)
            if i % 1000 == 0:
                self.made.round()

    def both(self, count=1):
        self.ran(self.old, "former", count, pid=1)
        self.ran(self.new, "leaf", 3, pid=2)
        return self.write("perf.data", self.made.file())

    def test_the_earlier_build_has_no_names(self):
        data = self.both()
        for options in ((), ("--root=/",), ("-dg",)):
            graph = Graph("-l", *options, data)
            self.assertEqual(graph.own, {self.path: 1, "leaf": 3})
            self.assertRegex(graph.err, TOLD + r".*\(25.00% .*--buildid-mmap")

    def test_even_if_it_was_counted_before_the_later_one_ran(self):
        self.assertEqual(Graph("-l", self.both(150000)).own, {self.path: 150000, "leaf": 3})

    def test_only_the_very_file_names_it(self):
        shutil.copytree(self.dir / "old", self.dir / "copy")
        data = self.both()
        graph = Graph("-l", "-p", self.dir / "old", data)
        self.assertEqual((graph.own, graph.err), ({"former": 1, "leaf": 3}, ""))
        self.assertEqual(Graph("-l", "-p", self.dir / "copy", data).own, {self.path: 1, "leaf": 3})

    def test_an_archive_keeps_them_apart(self):
        data = self.both()
        for name, options in ((self.path, ()), ("former", ("-p", self.dir / "old"))):
            saved = self.dir / f"saved{len(options)}.tar"
            run("archive", "-o", saved, *options, data)
            self.assertEqual(Graph("-l", saved).own, {name: 1, "leaf": 3})

    def test_a_container_replaces_no_file_of_the_host(self):
        shutil.copy(self.new.path, self.old.path)
        self.ran(Image(self.old.path), "leaf", 1, pid=1, device=os.makedev(0, 999))
        self.ran(self.new, "leaf", 3, pid=2)
        self.assertEqual(Graph("-l", self.write("perf.data", self.made.file())).own, {"leaf": 4})

    def test_the_later_build_need_not_have_run(self):
        self.ran(self.old, "former", 1, pid=1)
        data = self.write("perf.data", self.made.file())
        start = data.stat().st_mtime
        os.utime(self.path, (start + 5, start + 5))
        os.utime(data, (start + 10, start + 10))
        graph = Graph("-l", data)
        self.assertEqual(graph.own, {self.path: 1})
        self.assertIn(TOLD, graph.err)

    def test_a_file_that_was_overwritten_in_place(self):
        self.ran(self.new, "leaf", 1, pid=1)
        self.made.sample(HIGH + self.new.offset("leaf"), time=self.made.clock + 4 * 10**9)
        data = self.write("perf.data", self.made.file())
        start = data.stat().st_mtime
        os.utime(data, (start + 10, start + 10))
        # It was mapped at least 4 seconds before the end.
        for written, name in ((5, "leaf"), (7, self.path)):
            os.utime(self.path, (start + written, start + written))
            self.assertEqual(Graph("-l", data).own, {name: 2})
