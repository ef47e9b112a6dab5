"""Strangers' archives and paths, and outputs that fail."""
import io
import os
import resource
import signal
import subprocess
import tarfile
import time
import zipfile

from support import ENVIRONMENT, PROGRAM, Case, Graph, run, sessions, unpacked
from support import perfdata as perf
from support.images import Image

SAMPLES = "var/lib/oprofile/samples/current/{root}/bin/app/{dep}/{root}/bin/app/E.1.0.all.all.all"
MANY = "".join(f"main;f{i} {i + 1}\n" for i in range(20000))


def tar_of(*entries):
    """Each is a name with bytes, or with a type and a link's target."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name, content, *target in entries:
            info = tarfile.TarInfo(str(name))
            if target:
                info.type, info.linkname, content = content, str(target[0]), b""
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return data.getvalue()


class Archives(Case):
    def setUp(self):
        super().setUp()
        self.outside = Image(self.compile("outside/app", "int main(void) { return 0; }"))
        self.samples = SAMPLES, sessions.sample_file([(self.outside.offset("main"), 3)])
        (self.dir / "tmp").mkdir()
        self.env = {"TMPDIR": str(self.dir / "tmp")}

    def read(self, data, status=0):
        done = run("-l", self.write("in", data), env=self.env, status=status)
        self.assertEqual(os.listdir(self.dir / "tmp"), [])
        return done

    def test_nothing_is_written_outside(self):
        target = self.dir / "planted"
        for entries in ([("../../planted", b"x")], [(target, b"x")],
                        [("l", tarfile.SYMTYPE, self.dir), ("l/planted", b"x")],
                        [("l", tarfile.SYMTYPE, target), ("l", b"x")]):
            self.read(tar_of(self.samples, *entries))
            self.assertFalse(target.exists())
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            archive.writestr(*self.samples)
            archive.writestr("../../planted", "x")
        self.read(packed.getvalue())
        self.assertFalse(target.exists())

    def test_links_work_inside_and_never_lead_out(self):
        inside = tar_of(self.samples, ("bin/app", tarfile.SYMTYPE, "/opt/real"),
                        ("opt/real", self.outside.path.read_bytes()))
        self.assertIn("main", self.read(inside).out)
        for link in (("bin/app", tarfile.SYMTYPE, self.outside.path),
                     ("bin/app", tarfile.SYMTYPE, "../../../outside/app"),
                     ("bin", tarfile.SYMTYPE, self.dir / "outside"),
                     ("bin", tarfile.SYMTYPE, "bin")):
            self.assertRegex(self.read(tar_of(self.samples, link)).out, r"\n3 .* /bin/app\n$")

    def test_a_hard_link_to_the_outside_is_refused(self):
        before = self.outside.path.read_bytes()
        link = "bin/app", tarfile.LNKTYPE, self.outside.path
        for entries in ([link], [link, ("bin/app", b"x")]):
            done = self.read(tar_of(self.samples, *entries), status=1)
            self.assertIn("cannot unpack bin/app", done.err)
            self.assertEqual(self.outside.path.read_bytes(), before)

    def test_a_signal_removes_what_was_unpacked(self):
        data = tar_of(self.samples, ("big", bytes(1 << 22)))
        for number in (signal.SIGINT, signal.SIGTERM):
            with subprocess.Popen([PROGRAM, "-"], stdin=subprocess.PIPE,
                                  preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
                                  env={**ENVIRONMENT, **self.env}) as process:
                process.stdin.write(data[:1 << 21])
                process.stdin.flush()
                deadline = time.time() + 20
                while not list(self.dir.glob("tmp/*/big")):
                    self.assertLess(time.time(), deadline)
                process.send_signal(number)
                self.assertEqual(process.wait(20), -number)
            self.assertEqual(os.listdir(self.dir / "tmp"), [])


class NamedPaths(Case):
    def test_fifos_and_devices_do_not_block(self):
        os.mkfifo(self.dir / "fifo")
        made = perf.Recording(host=os.uname().nodename)
        for i, path in enumerate([self.dir / "fifo", "/dev/zero", "/dev/tty", self.dir]):
            made.mmap(path, (i + 1) << 20)
            made.sample((i + 1) << 20)
            sessions.add(self.dir / "samples/current", path, path, [(1, 1)])
        os.mkfifo(sessions.add(self.dir / "samples/current", "/a", "/a", []).with_name(
            "E.1.0.all.all.all"))
        self.assertEqual(Graph("-l", self.write("data", made.file())).total, 4)
        self.assertEqual(Graph("-l", f"--session-dir={self.dir}").total, 4)

    def test_a_file_that_shrinks_while_it_is_read(self):
        """The profile is piped in, so the test decides when its image is needed again."""
        image = Image(self.compile("app", "int main(void) { return 0; }", "-g"))
        made = perf.Recording()
        made.mmap(image.path, 0x1000, build_id=image.build_id)
        made.sample(0x1000 + image.offset("main"))
        os.mkfifo(self.dir / "second")
        with subprocess.Popen([PROGRAM, "-dg", self.write("first", made.file()), "second"],
                              cwd=self.dir, env=ENVIRONMENT, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE, text=True) as process:
            with open(self.dir / "second", "wb") as second:
                os.truncate(image.path, 0)
                made.sample(0x1000 + image.offset("_start"))
                second.write(made.pipe())
            out, err = process.communicate(timeout=20)
        self.assertEqual((process.returncode, out), (1, ""))
        self.assertIn("shrank while it was read", err)


class Outputs(Case):
    def test_a_full_disk_is_an_error(self):
        with open("/dev/full", "w") as full:
            for option in ("--help", unpacked("indexer")):
                done = subprocess.run([PROGRAM, option], stdout=full, stderr=subprocess.PIPE)
                self.assertEqual(done.returncode, 1)
                self.assertIn(b"No space left", done.stderr)

    def test_a_closed_pipe_is_quiet(self):
        done = subprocess.run(["sh", "-c", f"{PROGRAM} -c - | head -1"], input=MANY,
                              capture_output=True, text=True)
        self.assertEqual((done.stdout, done.stderr), ("CPU: unknown\n", ""))

    def test_a_file_is_replaced_only_on_success(self):
        kept = self.write("out/report", "precious")
        self.refused("-o", kept, "-", stdin="nonsense", saying="format")
        self.refused("-c", "-o", kept, "-", stdin=MANY, saying="cannot write",
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)))
        self.assertEqual((kept.read_text(), os.listdir(kept.parent)), ("precious", ["report"]))
        kept.chmod(0o600)
        run("-o", kept, "-", stdin="a 1\n")
        self.assertEqual((kept.read_text()[:3], kept.stat().st_mode & 0o777), ("CPU", 0o600))

    def test_an_input_is_never_overwritten(self):
        source = self.write("in.folded", "a 1\n")
        os.link(source, self.dir / "hard")
        (self.dir / "soft").symlink_to(source)
        for name in ("in.folded", "hard", "soft"):
            self.refused("-o", self.dir / name, source, saying="overwrite an input")
        self.refused("-o", source, "--baseline", source, "-", stdin="a 1", saying="overwrite")
        self.assertEqual(source.read_text(), "a 1\n")
