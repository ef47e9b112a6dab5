#!/usr/bin/env python3
"""usage: gate.py BUILDS RECORDINGS [COMPARISONS]

Counts the verdicts of $PROGRAM's --fail-above on real recordings. BUILDS holds a program or script
called `old`, and one for each kind of change. Recordings that RECORDINGS lacks are made there. Run
it while the machine is busy with something else.
"""
import json
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support import PROGRAM, tool  # noqa: E402

RUNS, ALLOWED_PERCENT = 5, 2


def record(builds, place):
    """The builds take turns, so that a change in the machine's load hits them all."""
    for run in range(RUNS):
        for build in random.sample(builds, len(builds)):
            path = place / build.name / f"{run}.data"
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                tool("perf", "record", "-N", "-g", "-e", "cpu-clock", "-o", path, build)


def verdict(place, name):
    done = subprocess.run([PROGRAM, "-l", "--format=json", f"--fail-above={ALLOWED_PERCENT}",
                           f"--baseline={place}/old/*", *(place / name).iterdir()],
                          capture_output=True, text=True)
    if done.returncode not in (0, 3):
        sys.exit(done.stderr)
    return json.loads(done.stdout)["gate"]["verdict"]


def main(builds, recordings, comparisons=20):
    builds = sorted(Path(builds).resolve().iterdir())
    places = [Path(recordings) / str(number) for number in range(int(comparisons))]
    for place in places:
        record(builds, place)
    print(f"{'':12} failed undecided passed")
    for name in (build.name for build in builds if build.name != "old"):
        counts = Counter(verdict(place, name) for place in places)
        print(f"{name:12} {counts['failed']:6} {counts['undecided']:9} {counts['passed']:6}")


if __name__ == "__main__":
    main(*sys.argv[1:])
