#!/usr/bin/env python3
"""usage: run.py DIRECTORY

Times $PROGRAM beside perf, beside samply if that is installed, and beside opreport if $OPREPORT
names one. The inputs are made in DIRECTORY, unless $SESSION names an archive's directory,
$RECORDING a perf.data with frame pointers, or $DWARF_RECORDING one with copies of the stack.
"""
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from bench import browser, inputs  # noqa: E402
from support import PROGRAM, SCRATCH, unpacked  # noqa: E402

MOST_RUNS, SECONDS_EACH = 15, 10


def seconds(command, source):
    """With a source, the command reads that file through a pipe."""
    start = time.perf_counter()
    feeder = source and subprocess.Popen(["cat", source], stdout=subprocess.PIPE)
    subprocess.run(command, stdin=feeder and feeder.stdout, stdout=subprocess.DEVNULL,
                   stderr=subprocess.DEVNULL, check=True)
    if feeder:
        feeder.communicate()
    return time.perf_counter() - start


def in_turns(*commands, source=None):
    """For each command, the median time in seconds and the peak resident size in MB. They take
    turns, so that a change in the machine's load hits them all."""
    firsts, peaks, times = [], [], [[] for _ in commands]
    for command in commands:
        firsts.append(seconds(["time", "-f", "%M", "-o", SCRATCH / "peak", *command], source))
        peaks.append(int((SCRATCH / "peak").read_text()) * 1024 / 1e6)
    for turn in range(1, MOST_RUNS + 1):
        for command, first, own in zip(commands, firsts, times):
            if turn * first <= SECONDS_EACH:
                own.append(seconds(command, source))
    return [(statistics.median(own or [first]), peak)
            for own, first, peak in zip(times, firsts, peaks)]


def show(figures):
    return f"{figures[0]:.3f} s, {figures[1]:.0f} MB"


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def compare(work, options, source, files, peer):
    ours, reading, *theirs = in_turns([PROGRAM, *options.split(), source], ["cat", *files],
                                      *[peer] * bool(peer))
    row(work, f"{reading[0]:.3f} s", show(ours), *(
        [show(*theirs), *(f"{b / a:.1f}" for a, b in zip(ours, *theirs))] if peer else
        ["", f"{sum(f.stat().st_size for f in files) / 2**20 / ours[0]:.0f} MiB/s", ""]))


def against_peers(place):
    def app():
        return inputs.once(place / "program", inputs.build_program) / "app"

    def given(name):
        return name in os.environ and Path(os.environ[name]).resolve()

    def files_in(directory):
        return [path for path in directory.rglob("*") if path.is_file()]

    recording = given("RECORDING") or inputs.once(
        place / "perf.data", lambda path: inputs.record(path, "-F", 20000, "-g", app()))
    session = given("SESSION") or inputs.once(
        place / "session", lambda path: inputs.write_session(path, place / "perf.data", app()))
    script = inputs.once(place / f"{recording.name}.txt",
                         lambda path: inputs.print_script(path, recording))
    dwarf = given("DWARF_RECORDING") or inputs.once(place / "dwarf.data", inputs.record_python)
    opreport = shlex.split(os.environ.get("OPREPORT", ""))

    row("Work", "Reading alone", "opreport-like", "Peer", "Times faster", "Times less memory")
    row(*["---"] * 6)
    for option in ("--callgraph", "--symbols"):
        compare(f"`{option}`, session", option, f"archive:{session}", files_in(session),
                opreport and [*opreport, option, f"archive:{session}"])
    for options, source, theirs in [
            ("--callgraph", recording, "report --no-children -g caller"),
            ("--symbols --children", recording, "report --children -g none"),
            ("--symbols", recording, "report --no-children -g none"),
            ("--tree=graph --children", recording, "report"),
            ("--callgraph", dwarf, "report --no-inline --no-children -g caller"),
            ("-cg --inline", dwarf, "report --inline --no-children -g caller"),
            ("--by=line", dwarf, "report --no-children -g none --sort srcline"),
            ("annotate -a", dwarf, "annotate")]:
        compare(f"`{options}`, {'DWARF' if source == dwarf else 'perf.data'}", options, source,
                [source], ["perf", *theirs.split(), "--stdio", "-i", source])
    if shutil.which("samply"):
        compare("`--callgraph`, DWARF, beside samply", "--callgraph", dwarf, [dwarf],
                ["samply", "import", "--save-only", "-o", SCRATCH / "samply.json", dwarf])
    compare("`--format=folded`, `perf script` text", "--format=folded", script, [script], None)
    paste = inputs.once(place / f"{recording.name}.report",
                        lambda path: inputs.print_report(path, recording))
    compare("`--callgraph`, pasted report", "--callgraph", paste, [paste], None)
    small = unpacked("indexer")
    compare("`--callgraph`, small session", "-c", small, files_in(small), ["perf", "--version"])
    print()
    slicing(recording)
    print()
    browsing(recording)


def slicing(recording):
    views = "-l", "--by=time", "--by=time,symbol"
    costs = in_turns(*[[PROGRAM, view, recording] for view in views])
    row("perf.data", "Cost", "Times that of `-l`")
    row(*["---"] * 3)
    for view, cost in zip(views, costs):
        row(f"`{view}`", show(cost), f"{cost[0] / costs[0][0]:.1f}")


def browsing(recording):
    (text, _), = in_turns([PROGRAM, "-c", recording])
    row("`--browse`, perf.data", "Time", f"Times that of `-c` ({text:.3f} s)")
    row(*["---"] * 3)
    for step, taken in browser.median_times(recording).items():
        row(step, f"{1000 * taken:.0f} ms", f"{taken / text:.2f}")


def growth(place):
    def cost(**factors):
        name = "-".join(f"{key}{value}" for key, value in factors.items())
        files = sorted(inputs.once(place / name, lambda path: inputs.write_grown(path, **factors))
                       .iterdir())
        return (in_turns([PROGRAM, "-c", *files]) if len(files) > 1 else
                in_turns([PROGRAM, "-c", "-"], source=files[0]))[0]

    costs = {what: (cost(**{what: 1}), cost(**{what: 10}))
             for what in ("samples", "images", "processes", "files")}
    row("Ten times the", "Before", "After", "Time grows", "Memory grows")
    row(*["---"] * 5)
    for what, (small, large) in costs.items():
        row(what, show(small), show(large), *(f"{b / a:.1f}" for a, b in zip(small, large)))


def main():
    place = Path(sys.argv[1]).resolve()
    place.mkdir(parents=True, exist_ok=True)
    against_peers(place)
    print()
    growth(place)


if __name__ == "__main__":
    main()
