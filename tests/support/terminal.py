"""Runs a command with a terminal as its output."""
import contextlib
import os
import pty
import subprocess

from . import ENVIRONMENT


def on_terminal(command, **env):
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen(command, stdout=theirs, stderr=theirs,
                          env={**ENVIRONMENT, "TERM": "xterm", "NO_COLOR": "", **env}):
        os.close(theirs)
        with contextlib.suppress(OSError):  # how a terminal says that its last writer left
            while more := os.read(ours, 4096):
                shown += more
    os.close(ours)
    return shown
