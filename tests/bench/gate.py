#!/usr/bin/env python3
"""usage: gate.py DIRECTORY

Counts the alarms of $PROGRAM's --fail-above on real recordings, which are made in DIRECTORY. Run it
while the machine is busy with something else.
"""
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support import PROGRAM, tool  # noqa: E402

COMPARISONS, RUNS, ALLOWED_PERCENT = 20, 5, 2
# About a fifth of this is spent in one function, zlib's crc32_z.
WORK = """import ast, inspect, json, sys, zlib
text, (parses, checksums) = inspect.getsource(ast), map(int, sys.argv[1:])
data = text.encode() * 4
for _ in range(parses):
    json.loads(json.dumps(ast.dump(ast.parse(text)).split()))
for _ in range(checksums):
    zlib.crc32(data)"""
VARIANTS = {"old": (6, 600), "unchanged": (6, 600), "slower": (6, 900), "faster": (3, 600)}


def record(place):
    """The variants take turns, so that a change in the machine's load hits them all."""
    for run in range(RUNS):
        for name, amounts in VARIANTS.items():
            path = place / name / f"{run}.data"
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                tool("perf", "record", "-N", "-e", "cpu-clock:u", "-o", path, sys.executable, "-c",
                     WORK, *amounts)


def alarms(place, name):
    done = subprocess.run([PROGRAM, "-l", f"--fail-above={ALLOWED_PERCENT}",
                           f"--baseline={place}/old/*", *(place / name).iterdir()],
                          capture_output=True, text=True)
    if done.returncode not in (0, 3):
        sys.exit(done.stderr)
    return done.returncode == 3


def main():
    places = [Path(sys.argv[1]) / str(number) for number in range(COMPARISONS)]
    for place in places:
        record(place)
    for name in list(VARIANTS)[1:]:
        print(f"{name}: {sum(alarms(place, name) for place in places)} alarms in {COMPARISONS}")


if __name__ == "__main__":
    main()
