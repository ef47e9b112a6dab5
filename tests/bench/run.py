#!/usr/bin/env python3
"""usage: run.py DIRECTORY [TABLE[=TEXT]...]

Times $PROGRAM on inputs that are made in DIRECTORY. The tables are peers, views, inputs, browser
and growth; TEXT keeps the rows that hold it. doc/performance.md tells of the settings.
"""
import os
import shlex
import shutil
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from bench import browser, writers  # noqa: E402
from bench.inputs import Inputs, once  # noqa: E402
from bench.timing import OUTPUT, Command, heading, in_turns, row  # noqa: E402
from support import PROGRAM, SCRATCH  # noqa: E402

PERFS = os.environ.get("PERF", "perf").split()
OPREPORT = shlex.split(os.environ.get("OPREPORT", ""))
EARLIER = os.environ.get("EARLIER")
os.environ["PAGER"] = "cat"

# Our options, the input, and perf's for the same work.
BESIDE_PERF = [
    ("-c", "recording", "report --no-children -g caller"),
    ("-l --children", "recording", "report --children -g none"),
    ("-l", "recording", "report --no-children -g none"),
    ("--tree=graph --children", "recording", "report"),
    ("-c", "dwarf", "report --no-inline --no-children -g caller"),
    ("-cg --inline", "dwarf", "report --inline --no-children -g caller"),
    ("--by=line", "dwarf", "report --no-children -g none --sort srcline"),
    ("annotate -a", "dwarf", "annotate")]
# By input. After "terminal", the output goes to one. {out} is a new name.
VIEWS = {
    "recording": [
        "", "terminal", "terminal -c", "-l", "-l --children", "-d", "-c --row=work_item_0",
        "--by=thread,symbol", "--by=time", "--by=time,symbol", "-l --separate=tid",
        "-c --focus=_1.*1$", "-c --hide=_1.*1$", "-c --my-code", "--tree=top-down",
        "--tree=graph --children", "--tree=fractal", "--tree=fractal --children", "--tree=flat",
        "-cX", "-dX", "-c --format=json", "-l --format=csv", "-c --format=markdown",
        "--format=folded", "--format=pprof", "--format=callgrind", "--format=dot", "--format=svg",
        "--format=html", "annotate -a", "archive -o {out}.tar.zst", "archive -o {out}.tar.gz",
        "archive -o {out}.tar.xz"],
    "with_sources": [
        "terminal", "--by=line", "--by=file", "-c --call-sites", "-dg", "annotate -s",
        "annotate -s --children", "annotate -as", "terminal annotate", "annotate -s -o {out}",
        "--format=gmon lib-image:*part0.so", "--format=html --with-sources"],
    "dwarf": [
        "terminal", "-l", "--by=line", "-cg --inline", "-c --format=json", "--format=pprof",
        "--format=html", "annotate -a", "archive -o {out}.tar.zst", "archive -o {out}.tar.xz"],
    "session": ["", "-l", "-d", "-dX"],
    "runs": ["-l", "-l --fail-above=50", "--format=svg", "--format=html"],
    "waits": ["--wall -c", "--off-cpu -l", "terminal --wall"],
    "branches": ["--branches", "--blocks"]}
KINDS = ("compressed piped dwarf generated_code session archive runs script folded pprof callgrind "
         "gperftools cpuprofile flame_graph report mail perf_report gprof macos_sample").split()


def naming(inputs, kind):
    """The words that name an input to us."""
    if kind == "piped":
        return ["-"]
    path = getattr(inputs, kind)
    return {"session": [f"archive:{path}"], "generated_code": [path / "perf.data"],
            "runs": [f"--baseline={path}/old/*", *sorted(path.glob("new/*"))]}.get(kind, [path])


def ours(options, inputs, kind, program=PROGRAM):
    words = options.format(out=OUTPUT / "out").split()
    on_terminal = words[:1] == ["terminal"]
    return Command([program, *words[on_terminal:], *naming(inputs, kind)], on_terminal=on_terminal,
                   piped=inputs.recording if kind == "piped" else None)


def label(options, kind):
    shown = options.removeprefix("terminal").replace("{out}", "X").strip()
    place = " on a terminal" * options.startswith("terminal")
    return f"{f'`{shown}`' if shown else 'no option'}{place}, {kind.replace('_', ' ')}"


def ratio(one, other):
    return f"{one / other:.1f}"


def peers(place, wanted):
    large = Inputs(place, True)

    def beside(options, kind, name, peer):
        if wanted in f"{label(options, kind)} {name}":
            own, theirs = in_turns(ours(options, large, kind), peer())
            row(label(options, kind), own, name, theirs, *(
                ["", ""] if theirs.status else
                [ratio(theirs.seconds, own.seconds), ratio(theirs.megabytes, own.megabytes)]))

    heading("Work", "opreport-like", "Peer", "Its cost", "Times faster", "Times less memory")
    for perf in PERFS:
        name = os.popen(f"{perf} --version").read().replace("version ", "").strip()
        for options, kind, theirs in BESIDE_PERF:
            beside(options, kind, name,
                   lambda: [perf, *theirs.split(), "--stdio", "-i", getattr(large, kind)])
    for options in ("-c", "-l", "-dX") * bool(OPREPORT):
        beside(options, "session", "opreport",
               lambda: [*OPREPORT, options, *naming(large, "session")])
    if shutil.which("samply"):
        beside("-c", "dwarf", "samply",
               lambda: ["samply", "import", "--save-only", "-o", SCRATCH / "json", large.dwarf])


def beside_callgraph(place, wanted, rows):
    """Each row has options, their input, and the input whose `-c` they are measured against."""
    heading("Work", "Small", "Times `-c`", "Large", "Times `-c`", "In CPU time",
            *["Earlier", "Times faster"] * bool(EARLIER))
    for options, kind, yardstick in rows:
        if wanted not in label(options, kind):
            continue
        cells = []
        for inputs in (Inputs(place, False), Inputs(place, True)):
            earlier = [ours(options, inputs, kind, EARLIER)] * bool(EARLIER and inputs.is_large)
            cost, plain, *before = in_turns(ours(options, inputs, kind),
                                            ours("-c", inputs, yardstick), *earlier)
            cells += [cost, ratio(cost.seconds, plain.seconds)]
        row(label(options, kind), *cells, ratio(cost.cpu, plain.cpu),
            *(cell for old in before for cell in (old, ratio(old.seconds, cost.seconds))))


def views(place, wanted):
    beside_callgraph(place, wanted, [(options, kind, kind) for kind, each in VIEWS.items()
                                     for options in each])


def inputs(place, wanted):
    beside_callgraph(place, wanted, [("-c", kind, "recording") for kind in ["recording", *KINDS]])


def browsing(place, wanted):
    recording = Inputs(place, True).recording
    text, = in_turns([PROGRAM, "-c", recording])
    heading("`--browse`, recording", "Time", "Times `-c`")
    for step, taken in browser.median_times(recording).items():
        if wanted in step:
            row(step, f"{1000 * taken:.0f} ms", f"{taken / text.seconds:.2f}")


def growth(place, wanted):
    def command(what, factor):
        files = sorted(once(place / "grown" / f"{what}{factor}",
                            lambda path: writers.grown(path, **{what: factor})).iterdir())
        return [PROGRAM, "-c", *files] if len(files) > 1 else Command([PROGRAM, "-c", "-"], *files)

    heading("Ten times the", "Before", "After", "Time grows", "Memory grows")
    for what in ("samples", "images", "processes", "files"):
        if wanted in what:
            before, after = in_turns(command(what, 1), command(what, 10))
            row(what, before, after, ratio(after.seconds, before.seconds),
                ratio(after.megabytes, before.megabytes))


TABLES = {"peers": peers, "views": views, "inputs": inputs, "browser": browsing, "growth": growth}


def main(place, *choices):
    for name, _, wanted in (choice.partition("=") for choice in choices or TABLES):
        if name not in TABLES:
            sys.exit(__doc__)
        TABLES[name](Path(place).resolve(), wanted)


if __name__ == "__main__":
    main(*sys.argv[1:])
