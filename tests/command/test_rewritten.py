"""An archive stores a recording rewritten: the same reports, and none of its secrets."""
import lzma
import platform
import struct
import unittest

from support import Graph, needs, recording, run, tool
from support import perfdata as perf

from . import test_cut_stacks, test_off_cpu, test_perf, test_perf_events
from .test_archive import Archiving

SECRET = b"canary-4e1d"
BOOT, MODULE, BPF = 0xffffffff9a400000, 0xffffffffc0a17000, 0xffffffffc0533000


def without_addresses(report):
    rows = [{key: value for key, value in row.items() if key != "address"}
            for row in report["symbols"]]
    return report["classes"], rows, report.get("arcs")


class ThroughArchive:
    """Has each recording of another class's tests read from an archive too."""

    def read(self, made, *options, **more):
        graph = super().read(made, *options, **more)
        places = [option for option in options if str(option).startswith("--kallsyms")]
        saved = self.dir / f"saved{len(list(self.dir.iterdir()))}"
        run("archive", "-o", saved, f"--root={self.dir}/root", *places, self.dir / "perf.data")
        again = Graph("-c", saved, *(option for option in options if option not in places), **more)
        self.assertEqual(without_addresses(again.json), without_addresses(graph.json))
        return graph


for module in (test_perf, test_perf_events, test_off_cpu):
    for name, kind in list(vars(module).items()):
        if isinstance(kind, type) and issubclass(kind, test_perf.WithProgram):
            globals()[name] = type(name, (ThroughArchive, kind), {"__module__": __name__})
del kind


class Secrets(Archiving, test_perf.WithProgram):
    def stored(self, saved):
        return b"".join(path.read_bytes() for path in saved.rglob("*") if path.is_file())

    def test_no_field_that_holds_the_programs_data_is_stored(self):
        made = self.start(fields=perf.CHAIN | perf.RAW | perf.REGISTERS | perf.STACK, registers=1)
        word = struct.unpack("Q", SECRET[:8])[0]
        made.sample(self.leaf, self.middle, word, raw=SECRET + b"!" * 5, registers=[word],
                    stack=SECRET * 8)
        made.raw(78, SECRET + bytes(5))
        features = {**made.features(), 11: made.pack("I", 1) + made.string(SECRET)}
        made.features = lambda: dict(sorted(features.items()))
        for name, data in (("file", made.file()), ("pipe", made.pipe())):
            args = f"--root={self.dir}/root", self.write("perf.data", data)
            saved = self.pack(*args, name=name)
            self.assertNotIn(SECRET[:8], self.stored(saved))
            self.assertNotIn("the archive holds", self.told)
            self.assert_same_reports(saved, *args, views=[["-c"]])

            saved = self.pack("--raw", *args, name=f"raw-{name}")
            self.assertEqual((saved / "perf.data").read_bytes(), data)
            self.assertRegex(self.told, "(?s)copies of the programs' stacks.*command line")

    def kernel(self, boot, hidden=False):
        made = self.start(fields=perf.CHAIN | perf.BRANCHES)
        slide = boot - BOOT
        if hidden:
            made.mmap("[kernel.kallsyms]_text", 0, 0, pid=-1, time=0)
        else:
            made.kernel(boot)
        made.mmap("[ext4]", MODULE + slide, 0x3000, pid=-1, time=0)
        made.side(17, made.pack("QIHH", BPF + slide, 64, 1, 0) + perf.padded("bpf_prog_x"))
        made.sample(MODULE + slide + 0x110, boot + 0x25, self.main,
                    branches=[(boot + 0x20, MODULE + slide + 0x100, 0, 1)])
        made.sample(BPF + slide + 4, boot + 0x45, self.main)
        made.sample(boot + 0x3000000)
        made.sample(self.leaf, chain=[perf.USER, self.leaf, boot + 0x25])
        listing = self.write("kallsyms", "".join(f"{address:x} {rest}\n" for address, rest in [
            (0x1000, "A per_cpu"), (boot, "T _text"), (boot + 0x20, "T vfs_read"),
            (boot + 0x40, "T run_filter"), (boot + 0x60, "T _etext"),
            (MODULE + slide + 0x100, "t ext4_read\t[ext4]"),
            (MODULE + slide + 0x80000, "t unused\t[other]")]))
        data = self.write("perf.data", made.file())
        return f"--root={self.dir}/root", f"--kallsyms={listing}", data

    def test_two_boots_give_one_archive(self):
        for hidden in (False, True):
            stored = []
            for boot in (BOOT, BOOT + 0x200000):
                args = self.kernel(boot, hidden)
                saved = self.pack(*args, name=f"{boot:x}{hidden}")
                self.assertNotIn("kernel addresses", self.told)
                self.assert_same_reports(saved, *args, views=[["-c"], ["--branches"]])
                stored.append([(saved / name).read_bytes()
                               for name in ("perf.data", "proc/kallsyms")])
            self.assertEqual(*stored)
            self.assertEqual(Graph("-c", saved).arcs.keys() - {("[unknown]", "leaf")},
                             {("vfs_read", "ext4_read"), ("main", "vfs_read"),
                              ("run_filter", "bpf_prog_x"), ("main", "run_filter")})

    def test_raw_tells_of_kernel_addresses(self):
        self.pack("--raw", *self.kernel(BOOT))
        self.assertIn("holds kernel addresses", self.told)

    def test_symbols_of_any_boot_can_be_given_later(self):
        root, kallsyms, data = self.kernel(BOOT)
        self.assertIn(("main", "vfs_read"), Graph("-c", kallsyms, self.pack(root, data)).arcs)

    def test_damage_is_still_told(self):
        made = self.start()
        made.sample(self.leaf)
        made.sample(self.leaf)
        data = self.write("perf.data", made.file(killed=True)[:-8])
        saved = self.pack(f"--root={self.dir}/root", data)
        for archive in (saved, self.pack(saved, name="again")):
            graph = Graph("-l", archive)
            self.assertEqual(graph.own, {"leaf": 1})
            self.assertRegex(graph.err, r"perf.data: the last record is cut short.*\n.*killed.*\n$")

    def test_an_archive_of_a_private_archive_is_private(self):
        first = self.pack(*recording("fp-pie"), name="first.tar")
        for mode in (0o600, 0o644):
            first.chmod(mode)
            self.assertEqual(self.pack(first, name=f"{mode}.tar").stat().st_mode & 0o777, mode)

    def test_callers_that_are_lost_for_good_are_told(self):
        root, data = recording("dwarf-shared")
        saved = self.pack(f"--root={self.dir}/root", data)
        self.assertIn("of the stacks end for good", self.told)
        self.assertIn("end for good", run("-c", "-p", root.split("=")[1], saved).err)

    def test_stored_warnings_of_several_archives_are_one(self):
        made = self.start()
        for _ in range(20):
            made.sample(self.leaf, 0x1234)
        args = f"--root={self.dir}/root", self.write("perf.data", made.file())
        told = run("-c", self.pack(*args, name="a"), self.pack(*args, name="b"), *args).err
        self.assertEqual(told.count("break off"), 1)
        self.assertIn("of the whole recording", run("-c", self.dir / "a", "tid:1").err)

    def test_what_other_inputs_give_away_is_told(self):
        self.pack(self.write("script.txt", "# cmdline : perf record app\napp 1 1.0: 1 cycles:\n"))
        self.assertIn("command line", self.told)
        made = self.start(fields=perf.RAW)
        made.sample(self.leaf, raw=bytes(8))
        self.pack("--raw", self.write("perf.data", made.file()), name="raw")
        self.assertIn("fields of tracepoints", self.told)

    def test_real_copies_of_stacks_shrink(self):
        saved = self.pack(*recording("dwarf-shared"))
        raw = self.pack("--raw", *recording("dwarf-shared"), name="raw")
        self.assertLess(10 * (saved / "dwarf-shared.data").stat().st_size,
                        len(lzma.decompress((raw / "dwarf-shared.data.xz").read_bytes())))
        self.assert_same_reports(saved, raw)

    @needs("perf")
    def test_perf_reads_it(self):
        saved = self.pack(*recording("dwarf-shared"))
        text = tool("perf", "script", "-f", "-F", "comm,tid,ip,sym,dso", "--no-inline",
                    f"--symfs={saved}", "-i", saved / "dwarf-shared.data")
        self.assertEqual(text.count("\n\n"), Graph("-l", saved).total)
        self.assertEqual(text.count(" main ("), Graph("-l", "--children", saved).children["main"])


@unittest.skipUnless(platform.machine() == "x86_64", "the program is written for x86-64")
class CutStacks(test_cut_stacks.CutStacks):
    def report(self, view, data):
        saved = self.dir / f"saved{len(list(self.dir.iterdir()))}"
        run("archive", "-o", saved, "-R", self.dir / "root", "-", stdin=data)
        return run(view, saved)
