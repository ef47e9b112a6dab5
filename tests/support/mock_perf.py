"""A stand-in for perf, for tests that must pass where nothing can be recorded."""
import json
import os
import sys

SCRIPT = """#!{python}
import json, os, shutil, signal, sys
here, words = os.path.dirname(sys.argv[0]), sys.argv[1:]
plan = json.load(open(here + "/plan"))
with open(here + "/calls", "a") as calls:
    print(json.dumps([os.getpid(), *words]), file=calls)
if words[0] == "version":
    print("zstd: [ %s ]" % ("on " if plan["zstd"] else "OFF"))
if words[0] == "buildid-cache":
    print(plan["cache"], file=sys.stderr)
if words[0] != "record":
    sys.exit()
options = dict(word.split("=", 1) for word in words if "=" in word)
if plan["refusal"]:
    sys.exit(plan["refusal"])
if int(options.get("--mmap-pages", "0")[:-1] or 0) > plan["lockable_kb"]:
    sys.exit("Permission error mapping pages.")
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
print(plan["chatter"], flush=True)
assert os.read(3, 99) == b"ping\\n"
os.write(3, b"ack\\n")
while not signal.sigtimedwait([signal.SIGINT], 0.02):
    if "--pid" in options and not os.path.exists("/proc/" + options["--pid"]):
        break
if plan["failure"]:
    sys.exit(plan["failure"])
shutil.copyfile(here + "/recording", options["--output"])
print("[ perf record: Captured and wrote 1 MB ]", file=sys.stderr)
"""


class MockPerf:
    """Put `env` in the program's environment. perf then "records" the bytes of `recording`."""

    def __init__(self, directory, recording):
        self.directory = directory
        directory.mkdir()
        (directory / "perf").write_text(SCRIPT.format(python=sys.executable))
        (directory / "perf").chmod(0o755)
        (directory / "calls").touch()
        self.env = {"PATH": f"{directory}:{os.environ['PATH']}"}
        self.records(recording)
        self.plan()

    def records(self, recording):
        (self.directory / "recording").write_bytes(recording)

    def plan(self, refusal=None, failure=None, chatter="chatter", zstd=True, lockable_kb=1 << 30,
             cache=""):
        """perf fails with the words of `refusal` before it starts, or of `failure` at its end."""
        (self.directory / "plan").write_text(json.dumps(dict(
            refusal=refusal, failure=failure, chatter=chatter, zstd=zstd, lockable_kb=lockable_kb,
            cache=cache)))

    def last(self, subcommand="record"):
        """The pid and the arguments of its latest such run."""
        calls = map(json.loads, (self.directory / "calls").read_text().splitlines())
        return [(pid, words) for pid, called, *words in calls if called == subcommand][-1]
