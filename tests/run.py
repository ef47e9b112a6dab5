#!/usr/bin/env python3
"""usage: run.py [--unit=PROGRAM] NAME...

Runs the unit tests in PROGRAM, then the packages, modules or tests named, such as `command` or
`command.test_perf.Stacks`. $PROGRAM is the opreport-like to test.
"""
import re
import subprocess
import sys
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE))


def run_units(program):
    """Each in a process of its own, since a failed assertion ends it."""
    listed = subprocess.run([program, "-l"], check=True, capture_output=True, text=True).stdout
    paths, failed = re.findall(r"(?m)^/\S+", listed), 0
    for path in paths:
        done = subprocess.run([program, "-p", path], capture_output=True, text=True)
        if done.returncode:
            failed += 1
            print(f"FAIL: {path}\n{done.stdout}{done.stderr}")
    return len(paths) - failed, failed


def load(name):
    if (HERE / name).is_dir():
        return unittest.defaultTestLoader.discover(HERE / name, top_level_dir=HERE)
    return unittest.defaultTestLoader.loadTestsFromName(name)


def run_named(names):
    result = unittest.TextTestRunner(sys.stdout).run(unittest.TestSuite(map(load, names)))
    for test, reason in result.skipped:
        print(f"skipped {test.id()}: {reason}")
    failed = {getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors}
    return max(0, result.testsRun - len(result.skipped) - len(failed)), len(failed)


def main():
    names = [name for name in sys.argv[1:] if not name.startswith("--unit=")]
    counts = [run_units(name.partition("=")[2]) for name in sys.argv[1:] if name not in names]
    passed, failed = map(sum, zip(*counts, run_named(names)))
    print(f"{passed} passed, {failed} failed")
    return failed > 0 or passed == 0


if __name__ == "__main__":
    sys.exit(main())
