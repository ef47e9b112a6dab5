"""Runs a command with a terminal as its output."""
import contextlib
import os
import pty
import subprocess
import termios

from . import ENVIRONMENT, PROGRAM


def on_terminal(command, columns=80, errors=True, **env):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    shown = b""
    with subprocess.Popen(command, stdout=theirs, stderr=theirs if errors else subprocess.DEVNULL,
                          env={**ENVIRONMENT, "TERM": "xterm", "NO_COLOR": "", **env}):
        os.close(theirs)
        with contextlib.suppress(OSError):  # how a terminal says that its last writer left
            while more := os.read(ours, 4096):
                shown += more
    os.close(ours)
    return shown


def screen(*args, columns=80, colour=False):
    """The report that a terminal of that width shows, without a pager and without the messages."""
    shown = on_terminal([PROGRAM, *map(str, args)], columns, errors=False, PAGER="cat",
                        NO_COLOR="" if colour else "1")
    return shown.decode().replace("\r\n", "\n")
