"""Code that was compiled at run time: JIT maps, jitdump files and injected libraries."""
import os
import random
import socket
import subprocess
import tarfile
import time
import unittest

from support import Case, Graph, needs, run
from support import perfdata as perf
from support.images import Image
from support.jitdump import V8, Dump

CODE, MARKER, START, MS = 0x7f0000000000, 0x7e0000000000, 100 * 10**9, 10**6
DAY, STACK = 24 * 3600, 0x7ffd00000000


def rows(*args):
    """The samples of each row, with the rows of one name kept apart."""
    graph = Graph("-l", *args)
    return sorted(zip(graph.names, (row["self"][0]["samples"] for row in graph.json["symbols"])))


class Generated(Case):
    def start(self, pid=1, **more):
        made = perf.Recording(**more)
        made.comm("runtime", pid=pid, is_exec=False, time=0)
        made.mmap("//anon", CODE, pid=pid, time=2)
        return made

    def save(self, made, name="perf.data"):
        return self.write(name, made.file())


class Jitdump(Generated):
    def recorded(self, samples, mapped=START, monotonic=True, **more):
        """A sample is an offset in the code, and a time in milliseconds."""
        made = self.start(monotonic=monotonic, **more)
        made.mmap("/srv/jit-1.dump", MARKER, time=mapped)
        for offset, when in samples:
            made.sample(CODE + offset, time=START + when * MS)
        return made

    def read(self, dump, made, *options, saying="^$"):
        self.write("jit-1.dump", dump.data)
        graph = Graph("-l", self.save(made), *options)
        self.assertRegex(graph.err, saying)
        return graph

    def tenants(self, start=START, **more):
        dump = Dump(start, **more)
        dump.load(start + 1 * MS, CODE, 64, "first")
        dump.load(start + 2 * MS, CODE + 4096, 64, "lasting")
        dump.load(start + 10 * MS, CODE + 16, 16, "second")
        return dump

    SAMPLES = [(20, 5), (20, 11), (20, 12), (4100, 5), (4100, 11), (4100, 12), (200, 12)]
    NAMED = {"first": 1, "second": 2, "lasting": 3, "/srv/jit-1.dump": 1}

    def test_code_is_replaced_over_time(self):
        for order in "<>":
            for options in ([], ["-d"], ["--inline"]):
                graph = self.read(self.tenants(order=order), self.recorded(self.SAMPLES), *options)
                self.assertEqual(graph.own, self.NAMED)

    def test_a_file_larger_than_those_that_are_read_whole(self):
        dump, size = Dump(START), 300 << 20
        dump.data += dump.pack("IIQ", 99, 16 + size, START)  # a record of no known kind
        with open(self.dir / "jit-1.dump", "wb") as out:
            out.write(dump.data)
            out.seek(size, os.SEEK_CUR)
            dump.data = b""
            dump.load(START + MS, CODE, 64, "late", [(0, 7, b"app.js")])
            out.write(dump.data)
        self.assertRegex(run("--by=line", self.save(self.recorded([(8, 5)]))).out,
                         r"100.000 +app\.js:7 .*late\n")

    def test_code_moves(self):
        dump = Dump(START)
        index = dump.load(START + MS, CODE, 32, "mover")
        dump.move(START + 10 * MS, index, CODE, CODE + 64, 32)
        dump.load(START + 11 * MS, CODE, 32, "next")
        dump.move(START + 20 * MS, index, CODE + 64, CODE + 128, 32)
        made = self.recorded([(8, 5), (72, 12), (8, 12), (136, 21)])
        self.assertEqual(self.read(dump, made).own, {"mover": 3, "next": 1})

    def test_against_a_replay_of_many_changes(self):
        chance, dump, memory, wanted = random.Random(1), Dump(START), {}, {}
        made = self.recorded([])
        for step in range(1, 30000):
            offset = chance.randrange(9000)
            if step % 50 == 1:
                size = chance.randrange(1, 600)
                dump.load(START + step * MS, CODE + offset, size, f"f{step}")
                memory.update(dict.fromkeys(range(offset, offset + size), f"f{step}"))
            elif step % 1000 == 0:
                made.mmap("//anon", CODE, time=START + step * MS)
                made.round()
            elif offset in memory:
                made.sample(*[CODE + offset] * 20, time=START + step * MS)
                wanted[memory[offset]] = wanted.get(memory[offset], 0) + 1
        for jobs in (1, 4):
            self.assertEqual(self.read(dump, made, f"--jobs={jobs}").own, wanted)

    def test_a_child_inherits_the_code_and_an_exec_drops_it(self):
        made = self.recorded([])
        made.fork(1, 2, time=START + 3 * MS)
        made.comm("other", time=START + 4 * MS)
        made.mmap("//anon", CODE, time=START + 5 * MS)
        for pid in (1, 2):
            made.sample(CODE + 20, pid=pid, time=START + 20 * MS)
        self.assertEqual(self.read(self.tenants(), made, saying="no map").own,
                         {"first": 1, "/tmp/perf-1.map": 1})

    def test_another_clock_is_set_by_the_opening_of_the_file(self):
        made = self.recorded(self.SAMPLES, monotonic=False)
        self.assertEqual(self.read(self.tenants(start=7 * START), made).own, self.NAMED)

    def test_without_any_common_time_only_shared_addresses_lose_their_names(self):
        for dump, more in ((self.tenants(), dict(mapped=0, monotonic=False)),
                           (self.tenants(), dict(timed=False)), (self.tenants(flags=1), {})):
            graph = self.read(dump, self.recorded(self.SAMPLES, **more), saying="-k mono")
            self.assertEqual(graph.own, {"lasting": 3, "/srv/jit-1.dump": 4})

    def test_a_process_that_was_already_running(self):
        self.assertEqual(self.read(self.tenants(), self.recorded(self.SAMPLES, mapped=0)).own,
                         self.NAMED)

    def test_a_header_that_is_dated_by_another_clock(self):
        for date in (0, 1798750169997742):
            dump = Dump(date)
            dump.load(START, CODE, 64, "first")
            self.assertEqual(self.read(dump, self.recorded([(0, 1)])).own, {"first": 1})

    def test_the_file_of_a_later_process_is_not_used(self):
        graph = self.read(self.tenants(start=9 * START), self.recorded(self.SAMPLES),
                          saying="another process")
        self.assertEqual(graph.own, {"/tmp/perf-1.map": 7})

    def callers(self, dump, *words):
        """Samples the first function with that stack, whose frame pointer is at its second word."""
        made = self.start(monotonic=True, fields=perf.CHAIN | perf.REGISTERS | perf.STACK,
                          registers=7 << 6)
        made.mmap("/srv/jit-1.dump", MARKER, time=START)
        made.sample(CODE + 4, chain=[], registers=[STACK + 8, STACK, CODE + 4],
                    stack=made.words([*words, 0, 0]), time=START + MS)
        return self.read(dump, made, "-c").arcs

    def test_stacks_are_unwound_by_its_records(self):
        for frame_size, stack in ((24, [1, 2, CODE + 70]), (None, [CODE + 130, 0, CODE + 70])):
            dump = Dump(START)
            dump.unwinding(START, frame_size)
            for offset, name in enumerate(["inner", "outer", "stale"]):
                dump.load(START, CODE + 64 * offset, 16, name)
            self.assertEqual(self.callers(dump, *stack, 0, 0, CODE + 130), {("outer", "inner"): 1})

    def test_without_such_a_record_the_frame_pointer_is_followed(self):
        dump = Dump(START)
        dump.load(START, CODE, 16, "inner")
        dump.load(START, CODE + 64, 16, "outer")
        self.assertEqual(self.callers(dump, 0, 0, CODE + 70), {("outer", "inner"): 1})

    def lines(self, entries, name="work", **more):
        dump = Dump(START, **more)
        dump.load(START, CODE, 100, "replaced")
        dump.load(START + MS, CODE, 100, name, entries)
        graph = self.read(dump, self.recorded([(0, 2), (39, 2), (40, 2)]), "--by=line", saying="^")
        return {(row["file"], row["line"]): row["self"][0]["samples"]
                for row in graph.json["symbols"]}

    def test_lines(self):
        wanted = {("/a.js", 3): 2, ("/a.js", 4): 1}
        self.assertEqual(self.lines([(0, 3, b"/a.js"), (40, 4, b"/a.js")]), wanted)
        self.assertEqual(self.lines([(0, 3, b"/a.js"), (40, 4, b"\xff")]), wanted)
        for padding in (0, V8):
            self.assertEqual(self.lines([(64, 3, b"/a.js"), (104, 4, b"/a.js")], padding=padding),
                             wanted)

    def test_lines_of_a_v8_that_garbles_the_name_of_the_script(self):
        entries = [(64, 3, b"\xd7\x02\0\0\0"), (104, 4, b"\xd8\0\x7f\0\0")]
        self.assertEqual(self.lines(entries, "JS:*f /a.js:1:2", padding=V8),
                         {("/a.js", 3): 2, ("/a.js", 4): 1})

    def test_damage_costs_only_what_follows_it(self):
        dump, made = self.tenants(), self.recorded([(4100, 5)])
        dump.data = dump.data[:-3]
        self.assertEqual(self.read(dump, made, saying="cut short or damaged at offset 294").own,
                         {"lasting": 1})
        dump.data = b"something else" * 9
        self.read(dump, made, saying="not a jitdump file")
        (self.dir / "jit-1.dump").unlink()
        self.assertIn("jit-1.dump could not be found", run("-l", self.save(made)).err)

    def test_no_byte_of_damage_loses_a_sample(self):
        chance, dump = random.Random(2), Dump(START, padding=V8)
        index = dump.load(START, CODE, 8, "JS:f /a.js:1:2", [(64, 1, b"/a.js"), (68, 2, b"/a.js")])
        dump.move(START + MS, index, CODE, CODE + 4, 8)
        whole, made = dump.data, self.recorded([(0, 0), (6, 5)])
        for at in chance.sample(range(len(whole)), 80):
            dump.data = whole[:at] + bytes([chance.choice([0, 1, 255])]) + whole[at + 1:]
            self.assertEqual(self.read(dump, made, "-dg", saying="^").total, 2)


class Recompilations(Generated):
    NAMES = ["long W.fib(int)", "JS:~fib a.js:1:2", "long W.fib(int)", "JS:*fib a.js:1:2",
             "LazyCompile:^fib a.js:1:2", "JS:*fib b.js:1:2", "void [a] P::F()[QuickJitted]",
             "void [a] P::F()[OptimizedTier1]"]
    ROWS = [("JS:*fib b.js:1:2", 1), ("JS:fib a.js:1:2", 3), ("long W.fib(int)", 2),
            ("void [a] P::F()", 2)]

    def test_in_a_map_and_in_a_jitdump_file(self):
        for marked in (False, True):
            made, dump = self.start(monotonic=True), Dump(START)
            if marked:
                made.mmap("/jit-1.dump", MARKER, time=START)
            for i, name in enumerate(self.NAMES):
                dump.load(START, CODE + 16 * i, 16, name)
                made.sample(CODE + 16 * i, time=START + MS)
            self.write("jit-1.dump", dump.data)
            self.write("perf-1.map", "".join(f"{CODE + 16 * i:x} 10 {'x' if marked else name}\n"
                                             for i, name in enumerate(self.NAMES)))
            for options in ([], ["-dg"]):
                self.assertEqual(rows(self.save(made), *options), self.ROWS)

    def test_injected_files_without_build_ids(self):
        made = self.start(host=socket.gethostname())
        for i, name in enumerate(["hot", "hot", "other"]):
            path = self.compile(f"jitted-1-{i}.so", f"void {name}(void) {{}}", "-shared",
                                "-nostdlib")
            # For code that has moved, perf leaves out the extension.
            made.mmap(path.with_suffix("") if i == 2 else path, CODE, inode=path.stat().st_ino,
                      generation=1)
            made.sample(CODE + Image(path).offset(name))
        self.assertEqual(rows(self.save(made)), [("hot", 2), ("other", 1)])

    def test_injected_files_are_written_along_with_the_recording(self):
        data, made = self.write("perf.data", ""), self.start(host=socket.gethostname())
        time.sleep(0.02)
        path = self.compile("jitted-1-1.so", "void hot(void) {}", "-shared", "-nostdlib")
        made.mmap(path, CODE, inode=path.stat().st_ino, generation=1)
        made.sample(CODE + Image(path).offset("hot"), time=START)
        time.sleep(0.02)
        data.write_bytes(made.file())
        self.assertEqual(rows(data), [("hot", 1)])

    def test_code_that_is_entered_within_a_loop_is_the_same_function(self):
        made, marks = self.start(), ["^", "o+", "o*", "o*'"]
        names = [f"JS:{mark}open a.js:1:2" for mark in marks] + ["JS:other a.js:5:2"]
        lines = (f"{CODE + 16 * i:x} 10 {name}\n" for i, name in enumerate(names))
        self.write("perf-1.map", "".join(lines))
        for i in range(len(names)):
            made.sample(CODE + 16 * i)
        self.assertEqual(rows(self.save(made)), [("JS:open a.js:1:2", 4), ("JS:other a.js:5:2", 1)])


class Maps(Generated):
    def sampled(self, pid=1, **more):
        made = self.start(pid, **more)
        made.sample(CODE, pid=pid)
        return made

    def map(self, path, name="right", age=0):
        written = self.write(path, f"{CODE:x} 10 {name}\n")
        os.utime(written, (time.time() + age,) * 2)
        return written

    def in_tmp(self, pid, age=0, name="right"):
        self.addCleanup(self.map(f"/tmp/perf-{pid}.map", name, age).unlink, missing_ok=True)

    def names(self, *args):
        return Graph("-l", *args).names

    def recorded_here(self, pid, age=0, name="perf.data"):
        path = self.save(self.sampled(pid, host=socket.gethostname()), name)
        os.utime(path, (time.time() + age,) * 2)
        return path

    def running(self, *command):
        """Starts a process that prints a line when it is ready, and ends with its input."""
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                   stderr=subprocess.DEVNULL, cwd=self.dir)
        self.addCleanup(process.communicate)
        if not process.stdout.readline():
            raise unittest.SkipTest(f"{command[0]} is not permitted")
        return process.pid

    def test_a_copy_beside_the_recording_is_trusted(self):
        data = self.save(self.sampled(), "kept/perf.data")
        self.map("kept/perf-1.map", age=30 * DAY)
        with tarfile.open(self.dir / "kept.tar", "w") as packed:
            packed.add(data.parent, "kept")
        for place in (data, data.parent, self.dir / "kept.tar"):
            for prefix in ("", "archive:"):
                self.assertEqual(self.names(f"{prefix}{place}"), ["right"])

    def test_nothing_leads_out_of_a_root_or_archive(self):
        data = self.save(self.sampled(), "root2/perf.data")
        self.map("root2/perf-1.map")
        (self.dir / "root").mkdir()
        self.assertEqual(self.names("-R", self.dir / "root", data), ["/tmp/perf-1.map"])
        self.assertEqual(self.names("-R", self.dir, data), ["right"])
        inside = self.save(self.sampled(), "root/perf.data")
        (self.dir / "root/perf-1.map").symlink_to("../root2/perf-1.map")
        self.assertEqual(self.names(f"archive:{inside}"), ["/tmp/perf-1.map"])

    def test_a_map_from_before_the_process_is_not_used(self):
        pid, now = 2**30 + os.getpid(), int(time.clock_gettime(time.CLOCK_BOOTTIME) * 1e9)
        made = perf.Recording(host=socket.gethostname())
        made.comm("runtime", pid=pid, time=now)
        made.mmap("//anon", CODE, pid=pid, time=now + 1)
        made.sample(CODE, pid=pid, time=now + 2)
        data = self.save(made)
        self.in_tmp(pid, age=-600)
        self.assertEqual(self.names(data), [f"/tmp/perf-{pid}.map"])
        self.assertIn("before the recorded process began", run("-l", data).err)
        # A copy of the recording has a later date.
        self.in_tmp(pid)
        os.utime(data, (time.time() + DAY,) * 2)
        self.assertEqual(self.names(data), ["right"])

    def test_the_map_of_an_ended_process_is_judged_by_its_date(self):
        pid = 2**30 + os.getpid()  # No process has it.
        data = self.recorded_here(pid)
        self.in_tmp(pid, age=120)
        self.assertEqual(self.names(data), ["right"])
        self.in_tmp(pid, age=DAY)
        self.assertEqual(self.names(data), [f"/tmp/perf-{pid}.map"])
        self.assertIn("by a later process with that pid", run("-l", data).err)
        self.assertEqual(self.names("--root=/", data), ["right"])
        beside = self.recorded_here(pid, name=f"/tmp/perf-{pid}.data")
        self.addCleanup(beside.unlink)
        self.assertEqual(self.names(beside), [f"/tmp/perf-{pid}.map"])

    def test_a_running_process_is_judged_by_its_start(self):
        pid = self.running("sh", "-c", "echo; read x")
        self.in_tmp(pid, age=DAY)
        self.assertEqual(self.names(self.recorded_here(pid, age=1)), ["right"])
        self.in_tmp(pid, age=1)
        self.assertEqual(self.names(self.recorded_here(pid, age=-60)), [f"/tmp/perf-{pid}.map"])

    @needs("unshare", "mount")
    def test_a_running_container(self):
        # Root needs no user namespace, and is refused one in a chroot.
        as_root = ["--map-root-user"] if os.getuid() else []
        # The shell sees our /proc, which tells it the pid that it has for us.
        script = ("read pid rest </proc/self/stat; echo $pid >pid; mount -t tmpfs none /tmp; "
                  f"echo {CODE:x} 10 inside >/tmp/perf-1.map; echo; read x")
        self.running("unshare", *as_root, "-mpf", "sh", "-ec", script)
        pid = int((self.dir / "pid").read_text())
        self.in_tmp(pid, name="outside")
        self.assertEqual(self.names(self.recorded_here(pid, age=1)), ["inside"])

    def test_a_pid_that_is_reused_within_the_recording(self):
        made = self.sampled()
        made.fork(9, 1)
        made.mmap("//anon", CODE)
        made.sample(CODE)
        made.sample(CODE)
        self.map("perf-1.map")
        for options in ([], ["-d"]):
            self.assertEqual(rows(self.save(made), *options),
                             [("/tmp/perf-1.map", 1), ("right", 2)])
