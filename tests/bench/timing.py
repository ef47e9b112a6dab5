"""Times commands, and prints the rows of Markdown tables."""
import os
import pty
import shutil
import statistics
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from typing import NamedTuple

from support import PROGRAM, SCRATCH

MOST_RUNS, SECONDS_EACH = 15, float(os.environ.get("SECONDS_EACH", 3))
PATIENCE = float(os.environ.get("PATIENCE", 300))
TIMED_OUT = 124
OUTPUT = SCRATCH / "output"  # a directory for what commands write, emptied before each


class Command(NamedTuple):
    words: list
    piped: object = None  # a file that it reads through a pipe
    on_terminal: bool = False


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float
    status: int = 0

    def __str__(self):
        if self.status:
            ending = "stopped" if self.status == TIMED_OUT else "failed"
            return f"{ending} after {self.seconds:.0f} s"
        taken = f"{self.seconds:.2f} s" if self.seconds >= 1 else f"{1000 * self.seconds:.3g} ms"
        return f"{taken}, {self.megabytes:.0f} MB"


def terminal(closing):
    """A terminal whose output is thrown away."""
    def drain():
        with suppress(OSError):  # how a terminal says that its last writer left
            while os.read(ours, 1 << 16):
                pass
        os.close(ours)

    ours, theirs = pty.openpty()
    threading.Thread(target=drain).start()
    closing.callback(os.close, theirs)
    return theirs


def run_once(command, wrapper=()):
    """The cost, without the memory: what the kernel tells us of that includes our own."""
    shutil.rmtree(OUTPUT, ignore_errors=True)
    OUTPUT.mkdir()
    with ExitStack() as closing, open(SCRATCH / "messages", "w+") as messages:
        output = terminal(closing) if command.on_terminal else subprocess.DEVNULL
        start = time.perf_counter()
        feeder = command.piped and closing.enter_context(
            subprocess.Popen(["cat", command.piped], stdout=subprocess.PIPE))
        child = subprocess.Popen([*wrapper, *command.words], stdout=output, stderr=messages,
                                 stdin=feeder.stdout if feeder else subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        taken = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in (0, TIMED_OUT) and command.words[0] == PROGRAM:
            messages.seek(0)
            sys.exit(f"{command.words} ended with {child.returncode}:\n{messages.read()[-2000:]}")
    return Cost(taken, usage.ru_utime + usage.ru_stime, 0, child.returncode)


def first_run(command):
    peak = SCRATCH / "peak"
    cost = run_once(command, ["time", "-qf", "%M", "-o", peak, "timeout", str(PATIENCE)])
    return cost._replace(megabytes=int(peak.read_text()) * 1024 / 1e6)


def in_turns(*commands):
    """The median Cost of each Command or list of words. They take turns, so that a change in the
    machine's load hits them all."""
    commands = [each if isinstance(each, Command) else Command(each) for each in commands]
    firsts, repeats = [first_run(command) for command in commands], [[] for _ in commands]
    for turn in range(1, MOST_RUNS + 1):
        for command, first, own in zip(commands, firsts, repeats):
            if not first.status and turn * first.seconds <= SECONDS_EACH:
                own.append(run_once(command))
    return [first._replace(seconds=statistics.median(cost.seconds for cost in own or [first]),
                           cpu=statistics.median(cost.cpu for cost in own or [first]))
            for own, first in zip(repeats, firsts)]


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))
