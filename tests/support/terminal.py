"""Runs a command with a terminal as its output."""
import contextlib
import os
import pty
import re
import subprocess
import termios
import time

from . import ENVIRONMENT, PROGRAM, tool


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


class Window:
    """An interactive shell in tmux, on a server of its own in that directory."""

    def __init__(self, directory, size=(80, 24), **env):
        self.directory = directory
        self.env = {**ENVIRONMENT, "PS1": "$ ", "TMPDIR": str(directory / "tmp"), **env,
                    "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
        (directory / "tmp").mkdir(exist_ok=True)
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1], "bash", "--norc")
        self.wait_for(r"\$")

    def tmux(self, *args):
        return tool("tmux", "-u", "-S", "socket", "-f", os.devnull, *args, env=self.env,
                    cwd=self.directory, timeout=60)

    def close(self):
        self.tmux("kill-server")

    def type(self, command):
        self.tmux("send-keys", "-l", command)
        self.press("Enter")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def wait_for(self, pattern, *options):
        """The screen, once it matches."""
        for _ in range(1200):
            shown = re.sub(r"(?m) +$", "", self.tmux("capture-pane", "-pJ", *options))
            if re.search(pattern, shown, re.M):
                return shown
            time.sleep(0.025)
        raise AssertionError(f"no {pattern} on the screen:\n{shown}")
