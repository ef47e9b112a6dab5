"""The benchmark's inputs. Each is made when it is first asked for, and kept in its directory."""
import functools
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

from support import PROGRAM, other_profiles, tool

from . import programs, writers

RUNS_A_SIDE = 5


def once(path, make):
    """`make` writes to the path that it is given, or returns the file's contents."""
    if not path.exists():
        print(f"making {path.parent.name}/{path.name}", file=sys.stderr)
        unfinished = path.with_name(f"unfinished-{path.name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        if contents := make(unfinished):
            unfinished.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        unfinished.rename(path)
    return path


def kept_as(name, setting=None):
    """Makes a property of a method for once(). $SETTING may name the large input instead."""
    def get(make, inputs):
        if inputs.is_large and setting and setting in os.environ:
            return Path(os.environ[setting]).resolve()
        return once(inputs.place / name, functools.partial(make, inputs))

    return lambda make: property(functools.partial(get, make))


def record(path, *arguments, event="cpu-clock:u"):
    tool("perf", "record", "-N", "-e", event, "-o", path, *arguments)


def printed(path, *command):
    with open(path, "w") as out:
        subprocess.run(command, stdout=out, check=True)


class Inputs:
    """The large or the small one of each kind."""

    def __init__(self, place, is_large):
        self.place, self.is_large = place / ("large" if is_large else "small"), is_large

    def sized(self, large, small):
        return large if self.is_large else small

    @kept_as("program")
    def program(self, path):
        programs.build(path, *self.sized((40000, 40), (240, 2)))

    @kept_as("program-with-lines")
    def program_with_lines(self, path):
        programs.build(path, *self.sized((20000, 2), (240, 2)), self.place / "sources")

    def record_program(self, path, *options):
        record(path, *options, "-F", self.sized(20000, 4000), "-g", self.program / "app",
               self.sized(12, 0.2))

    @kept_as("perf.data", "RECORDING")
    def recording(self, path):
        self.record_program(path)

    @kept_as("compressed.data")
    def compressed(self, path):
        self.record_program(path, "-z")

    @kept_as("runs")
    def runs(self, path):
        """Has the directories `old` and `new`."""
        for side in ("old", "new"):
            (path / side).mkdir(parents=True, exist_ok=True)
            for run in range(RUNS_A_SIDE):
                self.record_program(path / side / f"{run}.data")

    @kept_as("lines.data")
    def with_sources(self, path):
        record(path, "-F", self.sized(20000, 4000), "-g", self.program_with_lines / "app",
               self.sized(6, 0.2))

    @kept_as("dwarf.data", "DWARF_RECORDING")
    def dwarf(self, path):
        """With the kernel's frames. Python's lines need its debug package, python3-dbg."""
        command = self.sized([sys.executable, "-c", programs.PYTHON_WORK, 4],
                             [self.program_with_lines / "app", 0.05])
        record(path, "-F", 5000, "--call-graph", "dwarf", "-m", 4096, *command,
               event=self.sized("cpu-clock", "cpu-clock:u"))

    @kept_as("wall.data")
    def waits(self, path):
        tool(PROGRAM, "record", "--wall", "--call-graph=fp", "-o", path, sys.executable, "-c",
             programs.WAITER, self.sized(4, 0.01))

    @functools.cached_property
    def stacks(self):
        lines = (line.rsplit(" ", 1) for line in self.folded.read_text().splitlines())
        return Counter({tuple(stack.split(";")): int(count) for stack, count in lines})

    @functools.cached_property
    def offset_stacks(self):
        recording = once(self.place / "perf.data", self.record_program)
        return writers.offset_stacks(recording, self.program)

    @kept_as("session", "SESSION")
    def session(self, path):
        writers.session(path, self.offset_stacks, self.program / "app")

    @kept_as("branches.data")
    def branches(self, _):
        return writers.branches(self.offset_stacks)

    @kept_as("gperftools.prof")
    def gperftools(self, _):
        return writers.gperftools(self.offset_stacks)

    @kept_as("generated")
    def generated_code(self, path):
        writers.generated_code(path, self.stacks, self.sized(8192, 256))

    @kept_as("archive.tar.zst")
    def archive(self, path):
        tool(PROGRAM, "archive", "-o", path, self.recording)

    @kept_as("script.txt")
    def script(self, path):
        printed(path, "perf", "script", "-i", self.recording)

    @kept_as("perf-report.txt")
    def perf_report(self, path):
        printed(path, "perf", "report", "--stdio", "--no-children", "-g", "caller", "-i",
                self.recording)

    def export(self, path, *options):
        tool(PROGRAM, *options, "-o", path, self.recording)

    @kept_as("report.txt")
    def report(self, path):
        self.export(path, "-cfwg", "--children", "--format=text")

    @kept_as("stacks.folded")
    def folded(self, path):
        self.export(path, "--format=folded", "--weight=samples")

    @kept_as("profile.pb.gz")
    def pprof(self, path):
        self.export(path, "--format=pprof")

    @kept_as("callgrind.out")
    def callgrind(self, path):
        self.export(path, "--format=callgrind")

    @kept_as("flame.svg")
    def flame_graph(self, _):
        return other_profiles.flame_graph(self.stacks)

    @kept_as("app.cpuprofile")
    def cpuprofile(self, _):
        return writers.cpuprofile(self.stacks)

    @kept_as("sample.txt")
    def macos_sample(self, _):
        return writers.macos_sample(self.stacks)

    @kept_as("gprof.txt")
    def gprof(self, _):
        return writers.gprof(self.stacks)

    @kept_as("mail.eml")
    def mail(self, _):
        return writers.mail(self.report.read_text())
