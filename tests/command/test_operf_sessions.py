"""Sessions that hold our operf's recordings, through the tools that read them."""
import fcntl
import os
import shutil
import tarfile

from support import FIXTURES, Case, Graph, run, sessions, tool
from support import perfdata as perf
from support.images import Image
from support.listings import linked

from .test_perf import BASE, SOURCE

KERNEL = perf.KERNEL_TEXT


def description(events=(("CPU_CLK_UNHALTED", 1000, 0),), version=1, kernel="/proc/kallsyms",
                threads=False, cpus=False):
    return (f"[recording]\nversion={version}\ncpu=Core 2\ncpu-type=i386/core_2\nmhz=2400\n"
            f"kernel={kernel}\ncallgraph=true\nseparate-thread={str(threads).lower()}\n"
            f"separate-cpu={str(cpus).lower()}\nevents={len(events)}\n"
            + "".join(f"[event{number}]\nname={name}\ndescription=Some event\ncount={count}\n"
                      f"unit-mask={mask}\nby-clock=false\n"
                      for number, (name, count, mask) in enumerate(events, 1)))


class WithSession(Case):
    def setUp(self):
        super().setUp()
        self.image = Image(self.compile("app", SOURCE, "-O1", "-g"))
        self.leaf, self.middle = (BASE + self.image.offset(name, 5 * (name != "leaf"))
                                  for name in ("leaf", "middle"))

    def made(self, samples=3, events=("event1",), **more):
        made = perf.Recording(events, **more)
        made.kernel()
        made.comm("app")
        made.mmap(self.image.path, BASE, build_id=self.image.build_id)
        for _ in range(samples):
            made.sample(self.leaf, self.middle)
        return made

    def opreport(self, *args, **more):
        return linked("opreport", *args, cwd=self.dir, **more)

    def graph(self, *args, **more):
        return Graph("-c", *args, cwd=self.dir, **more)


class Reading(WithSession):
    def store(self, made, session="current", name="a", kallsyms=None, **stated):
        place = f"oprofile_data/samples/{session}/{{perf}}/{name}"
        self.write(f"{place}/perf.data", made.file())
        if kallsyms:
            self.write(f"{place}/kallsyms", kallsyms)
        return self.write(f"{place}/recording.ini", description(**stated))

    def columns(self, *args):
        return [column["samples"] for column in self.graph(*args).json["classes"]]

    def test_the_header_and_the_summary_are_opreports(self):
        self.store(self.made(events=("event1:u", "dummy:HG")))
        self.assertEqual(self.opreport().stdout.splitlines()[:6], [
            "CPU: Core 2, speed 2400 MHz (estimated)",
            "Counted CPU_CLK_UNHALTED events (Some event) with a unit mask of 0x00 (No unit mask) "
            "count 1000", "CPU_CLK_UNHALT...|", "  samples|      %|", "-" * 18,
            "        3 100.000 app"])

    def test_event_tags(self):
        made = self.made(events=("event1", "event2"))
        made.sample(self.leaf, event=1)
        self.store(made, events=[("CPU_CLK_UNHALTED", 1000, 0), ("LLC_MISSES", 600, 0x41)])
        self.assertEqual(self.columns(), [3, 1])
        # The second was asked for with 600, and recorded with 1000.
        for tag, samples in (("event:CPU_CLK_UNHALTED", [3]), ("unit-mask:0x41", [1]),
                             ("count:600", [1]), ("count:1000", [3, 1])):
            self.assertEqual(self.columns(tag), samples, tag)
        self.refused("event:cycles", cwd=self.dir, saying="the events are: CPU_CLK_UNHALTED LLC")

    def test_an_event_that_the_description_lacks_keeps_its_samples(self):
        self.store(self.made(events=("cpu-clock",)))
        self.assertEqual(self.columns("event:cpu-clock"), [3])

    def test_the_kinds_of_core_are_one_event(self):
        made = self.made(events=("cpu_core/event1/", "cpu_atom/event1/"))
        made.sample(self.leaf, event=1)
        self.store(made)
        self.assertEqual(self.columns("event:CPU_CLK_UNHALTED"), [4])

    def test_columns_are_those_that_were_asked_for(self):
        made = self.made()
        made.sample(self.leaf, tid=2)
        made.sample(self.leaf, cpu=1)
        made.sample(self.leaf, cpu=1)
        for stated, options, samples in (
                ({}, [], [6]), ({}, ["tid:2"], [1]), ({}, ["--separate=cpu"], [4, 2]),
                ({"threads": True}, [], [5, 1]), ({"threads": True}, ["--merge=tgid"], [6]),
                ({"threads": True}, ["cpu:0,1"], [5, 1]),
                ({"threads": True}, ["tgid:1"], [5, 1]), ({"cpus": True}, [], [4, 2]),
                ({"cpus": True}, ["cpu:1"], [2]), ({"cpus": True}, ["--merge=cpu"], [6])):
            self.store(made, **stated)
            self.assertEqual(self.columns(*options), samples, (stated, options))

    def test_recordings_and_sample_files_add_up(self):
        self.store(self.made(3))
        self.store(self.made(4), name="b")
        session, app = self.dir / "oprofile_data/samples/current", self.image.path
        sessions.add(session, app, app, [(self.image.offset("leaf"), 10)])
        sessions.add(session, app, app, [((self.middle - BASE, self.leaf - BASE), 10)], callee=app)
        graph = self.graph()
        self.assertEqual((graph.own, graph.arcs), ({"leaf": 17}, {("middle", "leaf"): 17}))
        self.assertRegex(self.opreport("-l").stdout, r"name\n17 +100.000 +leaf\n$")
        sessions.add(session, app, app, [(0, 2)], event="CPU_CLK_UNHALTED.5000.0")
        self.assertCountEqual(self.columns(), [17, 2])
        self.refused("time:0-1", cwd=self.dir, saying="holds no sample times")
        linked("oparchive", "-o", "saved", cwd=self.dir)
        self.assertCountEqual(self.columns("archive:saved"), [17, 2])

    def test_sessions_by_any_name(self):
        self.store(self.made(3))
        self.store(self.made(4), "previous")
        samples = self.dir / "oprofile_data/samples"
        shutil.copytree(samples / "previous", samples / "kept")
        shutil.copytree(samples / "current", self.dir / "elsewhere")
        for args, total in ((["session:kept"], 4), (["session:kept,current"], 7),
                            (["session:kept,current", "session-exclude:kept"], 3),
                            (["session:./elsewhere"], 3), (["elsewhere"], 3),
                            (["--session-dir=oprofile_data", "session:previous"], 4)):
            self.assertEqual(self.graph(*args).total, total, args)
        self.assertRegex(self.opreport("-l", "{", "session:previous", "}", "{", "}").stdout,
                         r"diff %.*\n3 +100.000 +0 +app +leaf")

    def test_what_only_a_recording_can_tell(self):
        made = self.made()
        made.sample(self.middle, time=3 * 10**9, tid=2)
        self.store(made)
        self.assertEqual(self.graph("time:1-5").own, {"middle": 1})
        self.assertEqual(len(Graph("--by=thread", cwd=self.dir).names), 2)
        self.assertIn("middle;leaf 3", run("--format=folded", cwd=self.dir).out)

    def test_the_newer_of_session_and_perf_data_is_read(self):
        self.store(self.made(3))
        data = self.write("perf.data", self.made(5).file())
        for age, total in ((10**9, 3), (4 * 10**9, 5)):
            os.utime(data, (age, age))
            self.assertEqual(self.graph().total, total)

    def test_the_kernel_goes_by_oprofiles_name(self):
        made = self.made(1)
        made.sample(KERNEL + 0x110)
        listing = f"{KERNEL:x} T _text\n{KERNEL + 0x100:x} T do_work\n"
        for kernel, kallsyms, row in (("/proc/kallsyms", listing, "do_work"),
                                      ("/gone/vmlinux-9", listing, "do_work"),
                                      ("/no-vmlinux", None, "/no-vmlinux")):
            self.store(made, kernel[-4:], kernel=kernel, kallsyms=kallsyms)
            text = self.opreport("-l", kernel, f"session:{kernel[-4:]}").stdout
            self.assertRegex(text, rf"name\n1 +100.000 +\S+ +{row}\n$")
            self.assertIn(f" {kernel}\n", self.opreport("-f", f"session:{kernel[-4:]}").stdout)

    def test_the_named_vmlinux_gives_the_names_also_from_an_archive(self):
        vmlinux = Image(self.compile("vmlinux", "void _text(void) {} void in_file(void) {}",
                                     "-nostdlib", "-static", "-e_text"))
        made = self.made(0)
        made.build_id("[kernel.kallsyms]", vmlinux.build_id, mode=1)
        made.sample(KERNEL + vmlinux.symbols["in_file"] - vmlinux.symbols["_text"])
        self.store(made, kernel=vmlinux.path)
        self.assertEqual(self.graph().own, {"in_file": 1})
        linked("oparchive", "-o", "saved", cwd=self.dir)
        vmlinux.path.unlink()
        self.assertEqual(self.graph("archive:saved").own, {"in_file": 1})

    def test_an_archive_keeps_the_sessions_and_each_boots_kernel(self):
        for session, name in (("previous", "old"), ("current", "new")):
            made = self.made(2)
            made.sample(KERNEL + 0x110)
            self.store(made, session, kallsyms=f"{KERNEL:x} T _text\n{KERNEL + 0x100:x} T {name}\n")
        for options in (["-o", "a.tar.zst"], ["-o", "raw", "--raw"]):
            run("archive", *options, "session:previous,current", cwd=self.dir)
        run("archive", "-o", "again", "a.tar.zst", cwd=self.dir)
        shutil.rmtree(self.dir / "oprofile_data")
        self.image.path.unlink()
        for archive in ("a.tar.zst", "archive:raw", "again"):
            self.assertEqual(self.graph(archive).own, {"leaf": 4, "old": 1, "new": 1})
            graph = self.graph(archive, "session:previous", "event:CPU_CLK_UNHALTED")
            self.assertEqual((graph.own, graph.arcs),
                             ({"leaf": 2, "old": 1}, {("middle", "leaf"): 2}))

    def test_the_other_tools(self):
        self.store(self.made())
        self.assertRegex(linked("opannotate", "--source", "./app", cwd=self.dir).stdout,
                         r"leaf total: +3 100.000")
        linked("opgprof", cwd=self.dir)
        self.assertRegex(tool("gprof", "-bp", "app", cwd=self.dir), r"100.00 +3.00 .* leaf")
        xml = self.opreport("--xml").stdout
        self.assertIn('eventname="CPU_CLK_UNHALTED" unitmask="0" setupcount="1000"', xml)
        self.assertIn('processor="core_2"', xml)

    def test_opimport_copies_a_recordings_files(self):
        stated = self.store(self.made())
        linked("opimport", "-o", "copy", stated, cwd=self.dir)
        self.assertEqual((self.dir / "copy").read_text(), stated.read_text())

    def test_a_later_version_or_damage_is_refused(self):
        stated = self.store(self.made(), version=2)
        self.refused(cwd=self.dir, saying="recording.ini: the recording has version 2, .* later")
        for old, new in (("count=1000", "count=x"), ("events=1", "events=4000000000"),
                         ("[recording]", ""), ("kernel=", "#"), ("thread=false", "thread=no")):
            stated.write_text(description().replace(old, new))
            self.refused(cwd=self.dir, saying="recording.ini: .*damaged")
        stated.write_text(description())
        stated.with_name("perf.data").write_text("main;leaf 1\n")
        self.refused(cwd=self.dir, saying="not a recording")
        stated.with_name("perf.data").unlink()
        self.refused(cwd=self.dir, saying="lacks its perf.data")

    def test_no_link_leads_out_of_a_session(self):
        data = self.store(self.made()).with_name("perf.data")
        data.symlink_to(data.rename(self.dir / "outside"))
        self.refused(cwd=self.dir, saying="lacks its perf.data")

    def test_a_running_operf_is_told_of(self):
        self.store(self.made())
        workplace = self.write("oprofile_data/samples/.opreport-like-123456/x", "").parent
        self.assertNotIn("still recording", self.opreport().stderr)
        held = os.open(workplace, os.O_RDONLY)
        self.addCleanup(os.close, held)
        fcntl.flock(held, fcntl.LOCK_EX)
        self.assertIn("still recording", self.opreport().stderr)


class Release050(Case):
    def test_a_session_directory(self):
        with tarfile.open(FIXTURES / "stored/0.5.0/operf.tar.xz") as packed:
            packed.extractall(self.dir)
        place = "--session-dir=oprofile_data", "--root=root"
        graph = Graph("-c", *place, cwd=self.dir)
        self.assertEqual((graph.total, graph.own["fold"], graph.arcs["settle", "fold"]),
                         (403, 343, 344))
        text = linked("opreport", "-l", *place, "session:previous", "event:CPU_CLK_UNHALTED",
                      "count:100000", cwd=self.dir).stdout
        self.assertRegex(text, r"\n599 +84.4852 +ledger +fold\n")
        self.assertRegex(text, r"\n1 +0.1410 +kallsyms +handle_mm_fault\n")
