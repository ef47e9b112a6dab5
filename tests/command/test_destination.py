"""What -o may write to, and what is left behind when memory runs out."""
import io
import os
import resource
import shutil
import socket
import subprocess
import tarfile

from support import ENVIRONMENT, FIXTURES, PROGRAM, Case, run, sessions, unsanitized
from support import perfdata as perf


class Destination(Case):
    def setUp(self):
        super().setUp()
        self.input = self.write("in", "main;a 1\n")
        self.report = run("-l", self.input).stdout

    def test_programs_and_recordings_are_spared(self):
        for path, kind in [
                (self.compile("app", "int main(void) { return 0; }"), "an object file"),
                (self.write("old.data", perf.Recording().file()), "a perf recording"),
                (shutil.copy(FIXTURES / "perf/pipe.data.xz", self.dir), "a perf recording"),
                (self.write("samples", sessions.sample_file([])), "an OProfile sample file")]:
            before = (self.dir / path).read_bytes()
            self.refused("-l", "-o", path, self.input, saying=f"would overwrite {kind}")
            self.assertEqual((self.dir / path).read_bytes(), before)

    def test_parts_of_recordings_and_archives_are_spared(self):
        self.write("threads/data", perf.Recording().file(directory=True))
        with tarfile.open(self.dir / "session.tar.gz", "w:gz") as archive:
            archive.add(self.input, "in")
        for path, kind in [(self.write("threads/data.0", b"records"), "part of a perf recording"),
                           (self.write("threads/kcore_dir/kallsyms", "1 T a\n"), "part of a perf"),
                           (self.write("jit-1.dump", b"DTiJ" + bytes(36)), "a jitdump file"),
                           (self.dir / "session.tar.gz", "an archive")]:
            before = path.read_bytes()
            self.refused("-l", "-o", path, self.input, saying=f"would overwrite {kind}")
            self.assertEqual(path.read_bytes(), before)
        for path in (self.write("data.0", "old"), self.write("threads/report", "old")):
            run("-l", "-o", path, self.input)
            self.assertEqual(path.read_bytes(), self.report)

    def write_to(self, stream, name):
        subprocess.run([PROGRAM, "-l", "-o", name, self.input], stdout=stream, env=ENVIRONMENT,
                       check=True, timeout=60)

    def test_standard_output_is_continued(self):
        (self.dir / "link").symlink_to("/dev/stdout")
        for name in ("/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", self.dir / "link"):
            for mode in ("wb", "ab"):
                with open(path := self.write("out", ""), mode, buffering=0) as stream:
                    stream.write(b"before\n")
                    self.write_to(stream, name)
                    stream.write(b"after\n")
                self.assertEqual(path.read_bytes(), b"before\n" + self.report + b"after\n")

    def test_standard_output_may_be_a_socket(self):
        ours, theirs = socket.socketpair()
        with ours, theirs:
            self.write_to(theirs, "/dev/stdout")
            self.assertEqual(ours.recv(9999), self.report)


class Memory(Case):
    @unsanitized
    def test_running_out_is_an_error_that_leaves_nothing_behind(self):
        text = "".join(f"main;f{i};g{i} 1\n" for i in range(150000)).encode()
        with tarfile.open(self.dir / "in.tar", "w") as archive:
            entry = tarfile.TarInfo("deep/down/in")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text))
        kept = self.write("out/report", "precious")
        for megabytes in range(4, 40, 3):
            done = run("-c", "--format=json", "-o", kept, self.dir / "in.tar", status=1,
                       env={"TMPDIR": str(kept.parent)}, preexec_fn=lambda: resource.setrlimit(
                           resource.RLIMIT_DATA, (megabytes << 20,) * 2))
            self.assertRegex(done.err, r"opreport-like: error: out of memory\n$")
            self.assertEqual((os.listdir(kept.parent), kept.read_text()), (["report"], "precious"))
