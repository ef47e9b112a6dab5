"""Times --browse on a pseudo-terminal: from a key until the screen has been drawn."""
import os
import pty
import select
import statistics
import subprocess
import termios
import time

from support import PROGRAM

QUIET = 0.05  # seconds without output, after which a screen is taken as complete
PAUSE = 0.5  # between keys, as for a person; the call graph is counted meanwhile
STEPS = [("a move", "j"), ("to the last row", "G"), ("to the first row", "g"),
         ("opening a block", "\n"), ("following a caller", "g\n"), ("back to the list", "l"),
         ("a new sort key", "s"), ("a new filter", "f"), ("another filter", "H")]


def until_drawn(terminal, start):
    """The seconds until the last output. While the input is read, only a notice is drawn."""
    shown, last = b"", start
    while True:
        waits = not shown or b"Reading the input" in shown[-60:]
        if not select.select([terminal], [], [], 60 if waits else QUIET)[0]:
            return last - start
        shown += os.read(terminal, 1 << 16)
        last = time.perf_counter()


def one_visit(recording):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, 160))
    start = time.perf_counter()
    with subprocess.Popen([PROGRAM, "--browse", recording], stdin=theirs, stdout=theirs,
                          stderr=subprocess.DEVNULL, env={**os.environ, "TERM": "xterm"}) as child:
        times = {"the first screen": until_drawn(ours, start)}
        for name, keys in STEPS:
            time.sleep(PAUSE)
            start = time.perf_counter()
            os.write(ours, keys.encode())
            times[name] = until_drawn(ours, start)
        child.terminate()
    os.close(ours)
    os.close(theirs)
    return times


def median_times(recording, visits=3):
    each = [one_visit(recording) for _ in range(visits)]
    return {name: statistics.median(times[name] for times in each) for name in each[0]}
