"""-o spares every file that the run read, and nothing but the report goes where the report does."""
import os
import pty
import signal
import subprocess

from support import ENVIRONMENT, PROGRAM, Case, Graph, run, sessions, unpacked
from support import perfdata as perf
from support.images import Image


class UsedFiles(Case):
    def assert_spared(self, path, *args, saying="would overwrite an input", **more):
        before = path.read_bytes()
        self.refused("-o", path, *args, saying=saying, **more)
        self.assertEqual(path.read_bytes(), before)
        self.assertEqual(list(path.parent.glob(".opreport-like-*")), [])

    def test_a_jit_map_under_any_name(self):
        made = perf.Recording()
        made.mmap("//anon", 0x1000, 0x1000)
        made.sample(0x1001)
        data, names = self.write("perf.data", made.file()), self.write("perf-1.map", "1000 9 hot\n")
        self.assertEqual(Graph("-l", data).own, {"hot": 1})
        os.link(names, self.dir / "other")
        self.assert_spared(self.dir / "other", "-l", data)
        self.assert_spared(names, data, saying="would overwrite a JIT map")

    def test_kallsyms_whether_found_or_named(self):
        made = perf.Recording()
        made.kernel()
        made.sample(perf.KERNEL_TEXT + 1)
        data = self.write("perf.data", made.file())
        listing = self.write("root/proc/kallsyms", f"{perf.KERNEL_TEXT:x} T _text\n")
        self.assert_spared(listing, "-l", f"--root={self.dir / 'root'}", data)
        self.assert_spared(listing, f"--kallsyms={listing}", data)

    def test_an_events_file(self):
        events = self.write("events/i386/piii/events", "event:0x79 um:zero name:HOPS : Hops\n")
        sessions.add(self.dir / "samples/current", "/a", "/a", [(1, 1)], event="HOPS.1000.0")
        self.assert_spared(events, f"--session-dir={self.dir}",
                           env={"OPROFILE_EVENTS_DIR": str(self.dir / "events")})

    def sampled_program(self):
        image = Image(self.compile("app", "int main(void) { return 0; }\n", "-g"))
        made = perf.Recording()
        made.mmap(image.path, 0x1000, build_id=image.build_id)
        made.sample(0x1000 + image.offset("main"))
        return self.write("perf.data", made.file())

    def test_a_source_file(self):
        data, source = self.sampled_program(), self.dir / "app.c"
        self.assert_spared(source, "--format=html", "--with-sources", data)
        link = self.dir / f"out{source}"
        link.parent.mkdir(parents=True)
        link.symlink_to(source)
        self.refused("annotate", "-o", self.dir / "out", data, saying="would overwrite an input")
        self.assertEqual(source.read_text(), "int main(void) { return 0; }\n")

    def test_standard_input(self):
        stacks = self.write("stacks", "main;a 1\n")
        self.assert_spared(stacks, "-", preexec_fn=lambda: os.dup2(os.open(stacks, os.O_RDONLY), 0))

    def test_an_old_report_in_a_directory_that_is_searched_is_replaced(self):
        data, report = self.sampled_program(), self.write("report", "old")
        (self.dir / "app").rename(self.dir / "moved")
        run("-l", "-p", self.dir, "-o", report, data)
        self.assertIn(" main\n", report.read_text())


class ClosedStreams(Case):
    def test_warnings_stay_out_of_the_file(self):
        stacks = self.write("stacks", "main;a 6\nmain;b 3\nmain;c 1\nmain;d 1\nnot a stack\n")
        wanted = run("-l", stacks)
        self.assertIn("warning", wanted.err)
        for closed in ([2], [1, 2], [0, 1, 2]):
            run("-l", "-o", self.dir / "out", stacks,
                preexec_fn=lambda: [os.close(fd) for fd in closed])
            self.assertEqual((self.dir / "out").read_text(), wanted.out)

    def test_using_one_is_an_error(self):
        self.refused(unpacked("indexer"), preexec_fn=lambda: os.close(1), saying="cannot write")
        self.refused("-o", self.dir / "out", "-", preexec_fn=lambda: os.close(0),
                     saying="standard input: Bad file descriptor")


class Pager(Case):
    def paged(self, pager, **more):
        """The status and the messages of a long report on a terminal."""
        stacks = self.write("stacks", "".join(f"main;f{i} 5\n" for i in range(9000)))
        ours, theirs = pty.openpty()
        with open(ours), open(theirs):
            done = subprocess.run([PROGRAM, "-lt0", stacks], stdout=theirs, stderr=subprocess.PIPE,
                                  env={**ENVIRONMENT, "TERM": "xterm", "PAGER": pager}, text=True,
                                  timeout=60, **more)
        return done.returncode, done.stderr

    def test_one_that_fails_or_crashes_is_an_error(self):
        for pager, status in (("exit 2", 2), ("cat >/dev/null; exit 1", 1), ("kill -KILL $$", 137)):
            self.assertEqual(self.paged(pager), (
                1, f"opreport-like: error: the pager failed with status {status}; "
                   "set PAGER, or give --no-pager\n"))

    def test_so_it_is_under_a_parent_that_ignores_its_children(self):
        self.assertEqual(self.paged("exit 2", preexec_fn=lambda: signal.signal(
            signal.SIGCHLD, signal.SIG_IGN))[0], 1)

    def test_leaving_it_early_is_none(self):
        for pager in ("true", "exit 130"):
            self.assertEqual(self.paged(pager), (0, ""))
