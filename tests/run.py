#!/usr/bin/env python3
"""usage: run.py [--unit=PROGRAM] [--jobs=N] [--slowest=N] NAME...

Runs the unit tests in PROGRAM, and the packages, modules or tests named, such as `command` or
`command.test_perf.Stacks`. $PROGRAM is the opreport-like to test. Tests run on every core and in
no fixed order, so none may depend on another.
"""
import argparse
import io
import multiprocessing
import os
import re
import signal
import subprocess
import sys
import time
import unittest
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE))

# Pairs of a name and a function that returns an Outcome. The workers inherit this list when they
# are forked, since a loaded test cannot always be pickled.
JOBS = []


class Outcome(NamedTuple):
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    text: str = ""


def run_unit(program, path):
    """Runs one unit test in a process of its own, since a failed assertion ends the process."""
    done = subprocess.run([Path(program).resolve(), "-p", path], cwd=HERE.parent,
                          capture_output=True, text=True, errors="replace")
    if done.returncode:
        return Outcome(failed=1, text=f"FAIL: {path}\n{done.stdout}{done.stderr}")
    if skip := re.search(r"(?m)^ok .* # SKIP ?(.*)", done.stdout):
        return Outcome(skipped=1, text=f"skipped {path}: {skip[1]}\n")
    return Outcome(passed=1)


def unit_jobs(program):
    listed = subprocess.run([program, "-l"], check=True, capture_output=True, text=True).stdout
    paths = re.findall(r"(?m)^(?:# )?(/\S+)", listed)  # a newer GLib lists them as comments
    if f"\n1..{len(paths)}\n" not in listed:
        sys.exit(f"cannot read the list of tests that {program} -l prints")
    return [(path, partial(run_unit, program, path)) for path in paths]


def whole_tests(results):
    """The ids of the tests in pairs of a test and a text. A subtest counts as its test."""
    return {getattr(test, "test_case", test).id() for test, _ in results}


def run_tests(tests):
    result = unittest.TestResult()
    unittest.TestSuite(tests).run(result)
    faults = result.failures + result.errors
    faults += [(test, "unexpected success\n") for test in result.unexpectedSuccesses]
    text = io.StringIO()
    for test, trace in faults:
        print(f"FAIL: {test}\n{trace}", file=text)
    for test, reason in result.skipped:
        print(f"skipped {test.id()}: {reason}", file=text)
    failed = whole_tests(faults)
    skipped = whole_tests(result.skipped) - failed
    return Outcome(max(0, result.testsRun - len(skipped) - len(failed)), len(failed), len(skipped),
                   text.getvalue())


def load(name):
    if (HERE / name).is_dir():
        return unittest.defaultTestLoader.discover(HERE / name, top_level_dir=HERE)
    return unittest.defaultTestLoader.loadTestsFromName(name)


def flattened(suite):
    for member in suite:
        yield from flattened(member) if isinstance(member, unittest.TestSuite) else [member]


def job_name(test):
    """A test is a job of its own, unless its module or class sets up something that is shared."""
    kind = type(test)
    if hasattr(sys.modules[kind.__module__], "setUpModule"):
        return kind.__module__
    if kind.setUpClass.__func__ is not unittest.TestCase.setUpClass.__func__:
        return f"{kind.__module__}.{kind.__name__}"
    return test.id()


def named_jobs(names):
    groups = {}
    for test in flattened(map(load, names)):
        groups.setdefault(job_name(test), []).append(test)
    return [(name, partial(run_tests, tests)) for name, tests in groups.items()]


def run_job(index):
    name, function = JOBS[index]
    start = time.monotonic()
    outcome = function()
    return outcome, time.monotonic() - start, name


def main():
    parser = argparse.ArgumentParser(usage=__doc__.removeprefix("usage: "))
    parser.add_argument("--unit", help="the program that holds the unit tests")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)),
                        help="how many tests run at once")
    parser.add_argument("--slowest", type=int, default=0, help="list this many of the slowest")
    parser.add_argument("names", nargs="*")
    options = parser.parse_intermixed_args()

    # In a background job or under nohup, the programs that tests send these to would ignore them.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    # The unit tests are short and come last, so that the workers finish together.
    JOBS.extend(named_jobs(options.names) + (unit_jobs(options.unit) if options.unit else []))
    passed, failed, skipped, times = 0, 0, 0, []
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("fork")) as pool:
        for outcome, seconds, name in pool.map(run_job, range(len(JOBS))):
            print(outcome.text, end="", flush=True)
            passed += outcome.passed
            failed += outcome.failed
            skipped += outcome.skipped
            times.append((seconds, name))
    for seconds, name in sorted(times, reverse=True)[:options.slowest]:
        print(f"{seconds:6.2f} s  {name}")
    print(f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))
    return failed > 0 or passed == 0


if __name__ == "__main__":
    sys.exit(main())
