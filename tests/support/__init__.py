"""What the tests share: running the program, reading its output, and unpacked fixtures."""
import atexit
import functools
import json
import os
import shutil
import subprocess
import tarfile
import tempfile
import time
import unittest
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
FIXTURES = PROJECT / "fixtures"
PROGRAM = Path(os.environ.get("PROGRAM", PROJECT / "build/opreport-like")).resolve()
SANITIZED = "SANITIZED" in os.environ
RULE = "-" * 79 + "\n"

SCRATCH = Path(tempfile.mkdtemp(prefix="opreport-like-tests-")).resolve()
atexit.register(shutil.rmtree, SCRATCH, ignore_errors=True)

# The user's settings must change neither what the program prints nor what the tools print.
for setting in list(os.environ):
    if setting.startswith(("LC_", "PERF_", "DEBUGINFOD_")) or setting in (
            "LANGUAGE", "COLUMNS", "LINES", "NO_COLOR", "PAGER", "POSIXLY_CORRECT", "TAR_OPTIONS"):
        del os.environ[setting]
os.environ.update(LANG="C.UTF-8", TZ="UTC", TERM="xterm", PERF_CONFIG=os.devnull)
time.tzset()
os.umask(0o022)

# No event files and no perf cache of this machine may change a result. A sanitizer's finding
# must not look like our own status 1.
ENVIRONMENT = dict(os.environ, OPROFILE_EVENTS_DIR=str(SCRATCH / "none"), HOME=str(SCRATCH),
                   DEBUGINFOD_URLS="", G_SLICE="always-malloc", ASAN_OPTIONS="exitcode=99",
                   UBSAN_OPTIONS="exitcode=99", TSAN_OPTIONS="exitcode=99")


def run(*args, status=0, stdin=b"", cwd=None, env=None, **more):
    """The finished process, with `out` and `err` as text. Any other status fails the test."""
    done = subprocess.run([PROGRAM, *map(str, args)], capture_output=True, timeout=60,
                          input=stdin.encode() if isinstance(stdin, str) else stdin,
                          cwd=cwd or SCRATCH, env={**ENVIRONMENT, **(env or {})}, **more)
    done.out, done.err = (text.decode(errors="replace") for text in (done.stdout, done.stderr))
    if done.returncode not in (status if isinstance(status, tuple) else (status,)):
        raise AssertionError(f"{args}: status {done.returncode}, not {status}\n{done.err[-3000:]}")
    return done


def tool(*command, **more):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True,
                          **more).stdout


def needs(*programs):
    missing = [name for name in programs if not shutil.which(name)]
    return unittest.skipIf(missing, f"{', '.join(missing)} is not installed")


def unsanitized(test):
    """Leaves a test or a class to the plain build. Sanitizers are slow, and need much memory."""
    return None if SANITIZED else test


def traced(calls, *args):
    """What strace shows of those system calls while the program runs."""
    strace = ["strace", "-f", "-e", f"trace={calls}"]
    if subprocess.run([*strace, "true"], capture_output=True).returncode:
        raise unittest.SkipTest("the kernel forbids tracing")
    with tempfile.NamedTemporaryFile("r", dir=SCRATCH) as trace:
        tool(*strace, "-o", trace.name, PROGRAM, *args,
             env={**ENVIRONMENT, "ASAN_OPTIONS": "detect_leaks=0"})
        return trace.read()


@functools.cache
def unpacked(name):
    """The directory that fixtures/NAME.tar.xz holds. Each test process unpacks its own copy."""
    place = Path(tempfile.mkdtemp(dir=SCRATCH))
    with tarfile.open(FIXTURES / f"{name}.tar.xz") as archive:
        archive.extractall(place)
    return next(place.iterdir())


def recording(name):
    """The arguments that read a fixture recording with its own images."""
    return f"--root={unpacked('perf/root')}", FIXTURES / "perf" / f"{name}.data.xz"


class Graph:
    """A report's JSON in the first class, by name; an unnamed row goes by its image."""

    def __init__(self, *args, column=0, **more):
        done = run("--format=json", *args, **more)
        self.json, self.err = json.loads(done.out), done.err
        self.names = [s["name"] or s["image"] for s in self.json["symbols"]]
        self.total = self.json["classes"][column]["samples"]
        self.own, self.children, self.weights, self.arcs = {}, {}, {}, {}
        for name, symbol in zip(self.names, self.json["symbols"]):
            add(self.own, name, symbol["self"][column]["samples"])
            add(self.weights, name, symbol["self"][column]["weight"])
            add(self.children, name, symbol["children"][column]["samples"])
        for arc in self.json.get("arcs", ()):
            add(self.arcs, (self.names[arc["caller"]], self.names[arc["callee"]]),
                arc["counts"][column]["samples"])


def add(counts, key, count):
    if count:
        counts[key] = counts.get(key, 0) + count


def blocks(text):
    """Each call graph block as (caller lines, own line, callee lines)."""
    for block in text.split(RULE)[1:-1]:
        lines = block.splitlines()
        own, = (i for i, line in enumerate(lines) if not line.startswith(" "))
        yield lines[:own], lines[own], lines[own + 1:]


class Case(unittest.TestCase):
    """Has a directory of its own."""
    maxDiff = 3000

    def setUp(self):
        self.dir = Path(tempfile.mkdtemp(dir=SCRATCH))

    def write(self, name, data):
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    def copy(self, fixture):
        return Path(shutil.copytree(unpacked(fixture), self.dir / fixture))

    def compile(self, name, source, *flags, compiler="cc"):
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        tool(compiler, "-o", path, self.write(f"{path.name}.c", source), "-Wl,--build-id", *flags)
        return path

    def perf_record(self, program):
        """Records its call chains into perf.data, with no need of counters or of being root."""
        record = ["perf", "record", "-N", "-g", "-e", "cpu-clock:u", "-o", self.dir / "perf.data"]
        if subprocess.run([*record, "true"], capture_output=True).returncode:
            self.skipTest("the kernel forbids perf record; see kernel.perf_event_paranoid")
        tool(*record, program)
        return self.dir / "perf.data"

    def refused(self, *args, saying, **more):
        done = run(*args, status=1, **more)
        self.assertEqual(done.out, "")
        self.assertRegex(done.err, saying)
