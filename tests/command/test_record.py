"""`record`, with a stand-in for perf. tests/consumers/test_record.py has the real one."""
import os
import pty
import shlex
import signal
import subprocess
import time
from pathlib import Path

from support import ENVIRONMENT, PROGRAM, Case, needs, run, tool
from support import perfdata as perf
from support.mock_perf import MockPerf
from support.terminal import on_terminal


def recording_of(samples, program="/absent/app", build_id=None):
    made = perf.Recording()
    made.comm("app")
    made.mmap(program, 0x400000, build_id=build_id)
    for _ in range(samples):
        made.sample(0x401000)
    return made.file()


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[0] != "Z"
    except OSError:
        return False


class Recorded(Case):
    def setUp(self):
        super().setUp()
        self.perf = MockPerf(self.dir / "mock", recording_of(3))
        self.work = self.dir / "work"
        self.work.mkdir()

    def record(self, *args, env=None, **more):
        return run("record", *args, cwd=self.work, env={**self.perf.env, **(env or {})}, **more)

    def settings(self, *args, **more):
        self.record(*args, **more)
        return " ".join(self.perf.last()[1])

    def files(self):
        return {path.name: path.read_bytes() for path in self.work.iterdir()}


class Command(Recorded):
    def test_it_keeps_its_streams_options_and_status(self):
        done = self.record("sh", "-c", 'cat; echo "$@" >&2; exit 7', "sh", "-o", "--help",
                           stdin="typed", status=7)
        self.assertEqual(done.out, "typed")
        self.assertEqual(done.err, "-o --help\nopreport-like: recorded 3 samples in perf.data\n")

    def test_its_signal_is_ours(self):
        self.record("sh", "-c", "kill -USR1 $$", status=-signal.SIGUSR1)
        self.assertEqual(list(self.files()), ["perf.data"])

    def test_it_inherits_what_we_did_and_no_more(self):
        show = "sh", "-c", "grep SigIgn /proc/$$/status; ls /proc/self/fd"
        with open(os.devnull) as extra:
            given = dict(pass_fds=[extra.fileno()],
                         preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
            self.assertEqual(self.record(*show, **given).out,
                             tool(*show, stdin=subprocess.DEVNULL, **given))

    def test_perf_is_attached_to_it(self):
        pid = self.record("sh", "-c", "echo $$").out.strip()
        self.assertIn(f"--pid={pid}", self.perf.last()[1])

    def test_one_that_cannot_be_run(self):
        self.assertIn("cannot run ./absent: No such", self.record("./absent", status=127).err)
        self.assertIn("Permission denied", self.record(self.write("text", ""), status=126).err)


class Files(Recorded):
    def test_the_earlier_recording_is_kept_and_both_are_private(self):
        self.record("true")
        self.perf.records(recording_of(5))
        self.record("true")
        self.assertEqual(self.files(),
                         {"perf.data": recording_of(5), "perf.data.old": recording_of(3)})
        self.assertEqual({path.stat().st_mode & 0o777 for path in self.work.iterdir()}, {0o600})

    def test_a_failure_leaves_both_as_they_were(self):
        before = {"perf.data": b"last", "perf.data.old": b"before last"}
        for name, data in before.items():
            self.write(f"work/{name}", data)
        self.record("./absent", status=127)
        self.perf.plan(refusal="Error:\nThe x event is not supported.\n\n Usage: perf record")
        self.assertEqual(self.record("touch", "ran", status=1).err,
                         "opreport-like: error: perf failed: The x event is not supported.\n")
        self.perf.plan(failure="failed to write perf data, error: No space left on device\n" * 2)
        self.assertEqual(self.record("true", status=1).err.count("No space left"), 1)
        self.assertEqual(self.files(), before)

    def test_a_recording_that_cannot_take_its_place_is_not_lost(self):
        self.write("work/perf.data", "last")
        self.write("work/perf.data.old/data", "of a directory")
        spare = self.record("true", status=1).err.split()[-1]
        self.assertEqual((self.work / spare).read_bytes(), recording_of(3))
        self.assertEqual((self.work / "perf.data").read_text(), "last")

    def test_any_name_will_do(self):
        for name in ("-l", "image:x", "a b"):
            self.assertIn(f"3 samples in {name}", self.record(f"--output={name}", "true").err)

    @needs("zstd")
    def test_what_perf_leaves_in_its_compressor_is_no_damage(self):
        made = perf.Recording()
        made.mmap("/absent/app", 0x400000)
        for _ in range(3):
            made.sample(0x401000)
        made.records[-1] = made.records[-1][:20]
        made.compress()
        self.assertNotIn("cut short", run(self.write("whole", made.file())).err)
        self.assertIn("cut short", run(self.write("killed", made.file(killed=True))).err)

    def test_images_go_into_perfs_cache(self):
        program = self.compile("app", "int main(void) {}", "-Wl,--build-id=0x" + "ab" * 20)
        self.perf.records(recording_of(1, program, "ab" * 20))
        self.record("true")
        self.assertEqual(self.perf.last("buildid-cache")[1], ["--add", str(program)])
        self.perf.plan(cache="Couldn't add app: Permission denied")
        self.assertIn("~/.debug", self.record("true").err)

    def test_lost_samples_are_told_of_without_a_terminal(self):
        made = perf.Recording()
        made.sample(0x401000)
        made.side(2, made.words([1, 3]), 0)
        self.perf.records(made.file())
        self.assertRegex(self.record("true").err, "lost 3 samples .* lower frequency")

    def test_lost_copies_at_switches_call_for_smaller_ones(self):
        made = perf.Recording(["cpu-clock", "cs"], perf.REGISTERS | perf.STACK,
                              configs=[(1, 0), (1, 3)])
        made.sample(0x401000)
        made.side(2, made.words([1, 3]), 0)
        self.perf.records(made.file())
        self.assertRegex(self.record("true").err,
                         "lost 3 samples .* copy less of the stack.* larger buffer")


class Refusals(Recorded):
    def test_command_lines(self):
        os.mkfifo(self.dir / "fifo")
        for args, saying in [("", "give a command"), ("-a -p 1", "not both"),
                             ("-F 0 true", "not a number"), ("-p x", "not a number"),
                             ("--call-graph=all true", "not one of"),
                             ("-g --call-graph=none true", "contradicts"),
                             ("-o - true", "regular file"), ("-o ../fifo true", "regular file"),
                             ("-o absent/x true", "cannot write absent/x"),
                             ("-p 2147483647", "no process 2147483647")]:
            self.assertIn(saying, self.record(*args.split(), status=1).err)
        self.assertEqual(self.files(), {})

    def test_without_perf(self):
        self.assertIn("linux-perf", self.record("true", env={"PATH": "/absent"}, status=1).err)

    def test_ubuntus_wrapper(self):
        self.perf.plan(refusal="WARNING: perf not found for kernel 6.8.0-31")
        self.assertIn("linux-tools-$(uname -r)", self.record("true", status=1).err)

    def test_an_event_that_perf_would_go_without(self):
        self.perf.plan(chatter="Failure to open event 'b' on PMU 'cpu' which will be removed.\n"
                               "The b event is not supported.")
        self.assertIn("perf failed: The b event", self.record("-e", "a,b", "true", status=1).err)

    def test_buffers_shrink_until_they_can_be_locked(self):
        self.perf.plan(lockable_kb=256)
        self.assertIn("--mmap-pages=256K", self.settings("sh", "-c", "echo >>runs"))
        self.assertEqual(self.files()["runs"], b"\n")
        self.perf.plan(lockable_kb=0)
        self.assertIn("ulimit -l", self.record("true", status=1).err)


class Settings(Recorded):
    def test_options_reach_perf(self):
        self.assertRegex(self.settings("-e", "a", "-e", "b,c", "-F", "50", "--call-graph=fp", "-a",
                                       "true"),
                         "^--event=a --event=b,c --freq=50 .*--call-graph=fp .*--all-cpus$")
        self.assertIn("--switch-events", self.settings("--wall", "true"))

    def test_compression_if_perf_has_it(self):
        self.assertIn(" -z ", self.settings("true"))
        self.perf.plan(zstd=False)
        self.assertNotIn(" -z ", self.settings("true"))

    def test_runtimes(self):
        for name in ("node", "python3.13", "java", "nodetool"):
            self.write(f"mock/{name}", "#!/bin/sh\n").chmod(0o755)
        self.write("mock/tool", "#!/usr/bin/env node\n").chmod(0o755)
        for command, advice in [
                ("node", "--perf-basic-prof"), ("tool", "--perf-basic-prof"),
                ("node --perf-basic-prof", None), ("node --perf-prof", None),
                ("env NODE_OPTIONS=--perf-basic-prof tool", None),
                ("python3.13", "-X perf_jit"), ("python3.13 -X perf", None),
                ("java", "+DumpPerfMapAtExit"), ("java -XX:+DumpPerfMapAtExit", None),
                ("nodetool", None), ("echo node", None)]:
            with self.subTest(command):
                notes = self.record(*command.split()).err.splitlines()[:-1]
                self.assertEqual([advice in note for note in notes], [True] * bool(advice))
        self.assertNotIn("note", self.record("python3.13", env={"PYTHONPERFSUPPORT": "1"}).err)


class Terminal(Recorded):
    def test_the_perf_command_and_the_overview_stay_out_of_a_pipe(self):
        shown = on_terminal(["sh", "-c", f"cd {self.work} && {PROGRAM} record echo 'a  b' >out"],
                            NO_COLOR="1", **self.perf.env).decode().splitlines()
        ran = [word for word in self.perf.last()[1]
               if not word.startswith(("--control", "--output", "--pid"))]
        self.assertEqual(shlex.split(shown[0]),
                         ["perf", "record", *ran, "-o", "perf.data", "--", "echo", "a  b"])
        self.assertIn("Next", shown)
        self.assertEqual(self.files()["out"], b"a  b\n")


class Signals(Recorded):
    def start(self, *args, **more):
        """Returns once the recorder or its command has printed a line, and that line."""
        recorder = subprocess.Popen([PROGRAM, "record", *map(str, args)], cwd=self.work, text=True,
                                    env={**ENVIRONMENT, **self.perf.env}, stderr=subprocess.PIPE,
                                    **more)
        self.addCleanup(recorder.stderr.close)
        self.addCleanup(recorder.kill)
        return recorder, recorder.stderr.readline()

    def sleeper(self):
        process = subprocess.Popen(["sleep", "60"])
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def test_sigint_stops_even_a_background_job_and_spares_the_process(self):
        attached = self.sleeper()
        recorder, line = self.start(
            "-p", attached.pid, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN))
        self.assertIn("Ctrl-C", line)
        recorder.send_signal(signal.SIGINT)
        self.assertEqual((recorder.wait(60), attached.poll()), (0, None))
        self.assertEqual(self.files(), {"perf.data": recording_of(3)})

    def test_it_ends_with_the_attached_process(self):
        attached = self.sleeper()
        recorder, _ = self.start("-p", attached.pid)
        attached.kill()
        attached.wait()
        self.assertEqual(recorder.wait(60), 0)

    def test_the_command_gets_the_signal_and_may_end_in_order(self):
        script = "trap 'exit 5' HUP; echo >&2; for i in $(seq 999); do sleep 0.05; done"
        recorder, _ = self.start("sh", "-c", script)
        recorder.send_signal(signal.SIGHUP)
        self.assertEqual(recorder.wait(60), 5)
        self.assertEqual(list(self.files()), ["perf.data"])

    def test_a_command_that_ignores_it_is_terminated(self):
        recorder, _ = self.start("sh", "-c", "trap '' INT; echo >&2; exec sleep 60")
        recorder.send_signal(signal.SIGINT)
        self.assertEqual(recorder.wait(60), -signal.SIGTERM)
        self.assertIn("is sent SIGTERM", recorder.stderr.read())

    def type_ctrl_c(self, *command):
        """Types it once the command is ready, and returns the status."""
        pid, terminal = pty.fork()
        if not pid:
            os.chdir(self.work)
            os.execve(PROGRAM, [PROGRAM, "record", *command], {**ENVIRONMENT, **self.perf.env})
        self.addCleanup(os.close, terminal)
        shown = b""
        while b"ready\r\n" not in shown:
            shown += os.read(terminal, 4096)
        os.write(terminal, b"\3")
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    def test_a_typed_ctrl_c_is_left_to_the_command(self):
        self.assertEqual(self.type_ctrl_c("sh", "-c", "trap '' INT; echo ready; sleep 3"), 0)

    def test_it_is_passed_to_a_command_that_the_terminal_does_not_reach(self):
        script = "trap 'exit 5' INT; echo ready; for i in $(seq 999); do sleep 0.05; done"
        self.assertEqual(self.type_ctrl_c("setsid", "sh", "-c", script), 5)

    def test_the_next_run_removes_what_a_killed_one_left_and_no_more(self):
        recorder, _ = self.start("-a")
        running = set(self.work.iterdir())
        self.record("true")
        self.assertEqual(set(self.work.iterdir()), running | {self.work / "perf.data"})
        recorder.kill()
        recorder.wait()
        self.record("true")
        self.assertEqual(sorted(self.files()), ["perf.data", "perf.data.old"])

    def test_perf_does_not_outlive_us(self):
        recorder, _ = self.start("-a")
        recorder.kill()
        recorder.wait()
        pid = self.perf.last()[0]
        for _ in range(600):
            if is_running(pid):
                time.sleep(0.05)
        self.assertFalse(is_running(pid))
