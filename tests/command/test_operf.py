"""The operf link, with a stand-in for perf."""
import os
import signal
import subprocess
import sys

from support import ENVIRONMENT, PROGRAM, run
from support import perfdata as perf

from .test_operf_sessions import KERNEL, WithSession
from .test_perf import BASE

# It notes its arguments, says that it records, and when it is stopped writes what it was given.
PERF = f"""#!{sys.executable}
import os, shutil, signal, sys
with open("perf-calls", "a") as calls:
    print(*sys.argv[1:], file=calls)
output = [word[9:] for word in sys.argv if word.startswith("--output=")]
if not output or os.environ["FAILS"] == "start":
    sys.exit("Error: out of luck" if output else 0)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
os.read(3, 99), os.write(3, b"ack\\n")
signal.sigwait([signal.SIGINT])
shutil.copyfile(os.environ["GIVEN"], output[0])
sys.exit(os.environ["FAILS"] or 0)
"""


class Operf(WithSession):
    def setUp(self):
        super().setUp()
        self.write("bin/perf", PERF).chmod(0o755)
        (self.dir / "bin/operf").symlink_to(PROGRAM)
        self.samples, self.given = self.dir / "oprofile_data/samples", 0

    def start(self, *args, gives=3, fails="", **more):
        made = self.made(gives) if isinstance(gives, int) else gives
        self.given += 1
        given = self.write(f"given-{self.given}", made if isinstance(made, bytes) else made.file())
        env = {**ENVIRONMENT, "PATH": f"{self.dir}/bin:{os.environ['PATH']}", "GIVEN": given,
               "FAILS": fails, "HOME": self.dir}
        child = subprocess.Popen([self.dir / "bin/operf", *args], cwd=self.dir, env=env, text=True,
                                 stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                 stderr=subprocess.PIPE, **more)
        self.addCleanup(child.__exit__, None, None, None)
        self.addCleanup(child.kill)
        return child

    def operf(self, *args, status=0, stdin="", **more):
        child = self.start(*args, **more)
        out, err = child.communicate(stdin, timeout=60)
        self.assertIn(child.returncode, status if isinstance(status, tuple) else [status], err)
        return out, err

    def attached(self, *args, **more):
        child = self.start(*args, "--pid", str(os.getpid()), **more)
        self.assertEqual(child.stdout.readline(),
                         f"operf: Press Ctl-c or 'kill -SIGINT {child.pid}' to stop profiling\n")
        return child

    def totals(self):
        return {path.name: self.graph(f"session:{path.name}").total
                for path in self.samples.iterdir() if path.is_dir()}

    def test_advice_fits_operf(self):
        made = self.made()
        made.side(2, made.words([1, 3]), 0)
        self.assertRegex(self.operf("true", gives=made)[1], "lost 3 .* a larger count")
        self.assertRegex(self.opreport().stderr, "samples/current: .* lost 3 .* a larger count")
        self.operf("--append", "true", gives=made)
        self.assertRegex(self.opreport().stderr, r"current \(run 2\): the kernel lost 6 ")

    def test_streams_and_messages(self):
        out, err = self.operf("sh", "-c", "cat; echo -g >&2; exit 7", "--help", stdin="typed")
        self.assertEqual(out, "typed")
        self.assertTrue(err.endswith("operf: Profiler started\n-g\nprofiled app exited with the "
                                     "following status: 7\n\nProfiling done.\n"), err)
        self.assertIn("profiled app killed by signal 15\n", self.operf("sh", "-c", "kill $$")[1])

    def test_current_previous_and_append(self):
        for args, gives, totals in (([], 1, {"current": 1}), ([], 2, {"current": 2, "previous": 1}),
                                    (["--app"], 4, {"current": 6, "previous": 1}),
                                    (["-l"], 8, {"current": 8, "previous": 6})):
            self.operf(*args, "true", gives=gives)
            self.assertEqual(self.totals(), totals)
        self.assertEqual((self.samples / "previous/stats/total_samples").read_text(), "6")
        self.assertEqual((self.samples / "operf.log").read_text().count("Profiling stopped"), 4)

    def test_options_reach_perf_and_the_reports(self):
        made = self.made()
        made.sample(self.leaf, tid=2)
        (self.dir / "lab").mkdir()
        err = self.operf("-gt", "--event=cpu_clk_unhalted:90000000:0:0:1", "--sess", "lab",
                         "-Vall", "true", gives=made)[1]
        calls = (self.dir / "perf-calls").read_text()
        self.assertRegex(calls, r"--event=(cycles|cpu-clock)/period=90000000,name=event1/uI? ")
        self.assertIn("--call-graph=dwarf", calls)
        self.assertIn("--call-graph=dwarf", err)
        self.assertEqual((self.dir / "lab/samples").stat().st_mode & 0o777, 0o700)
        graph = self.graph("--session-dir=lab", "event:cpu_clk_unhalted", "count:90000000")
        self.assertEqual([column["samples"] for column in graph.json["classes"]], [3, 1])
        self.assertEqual(graph.arcs, {("middle", "leaf"): 3})

    def test_wrong_command_lines(self):
        self.assertRegex(self.operf("--vers")[0], r"^operf: oprofile \d")
        for args, saying in (
                ([], "usage: operf"), (["-h"], "usage: operf"), (["--usage"], "usage: operf"),
                (["-s", "true"], "usage"), (["-s", "-p", "1"], "usage"), (["--se"], "ambiguous"),
                (["-p", "1x"], "Invalid numeric"), (["-V", "loud", "true"], "is not valid"),
                (["-d", "absent", "true"], "not a directory"), (["./absent"], "cannot run"),
                (["-k", "app.c", "true"], "does not seem to be valid"),
                (["-e", "CYCLES", "true"], "Invalid count"),
                (["-e", "NO_SUCH:100000", "true"], "No event named NO_SUCH")):
            out, err = self.operf(*args, status=1)
            self.assertEqual(out, "")
            self.assertIn(saying, err)
        self.assertFalse((self.dir / "oprofile_data").exists())

    def test_a_failure_leaves_the_sessions_as_they_were(self):
        self.operf("true", gives=1)
        self.operf("true", gives=2)
        # Where the kernel forbids sampling, a refusal is taken for a fault of the set-up.
        self.operf("touch", "ran", fails="start", status=(1, 2))
        self.assertFalse((self.dir / "ran").exists())
        self.assertIn("Error running profiler", self.operf("true", fails="end", status=2)[1])
        self.assertIn("Error converting", self.operf("true", gives=b"\0" * 9, status=4)[1])
        self.assertEqual((self.samples / "operf.data").read_bytes(), b"\0" * 9)
        self.assertEqual(self.totals(), {"current": 2, "previous": 1})

    def test_a_run_without_samples_is_a_session_too(self):
        self.operf("true", gives=2)
        self.operf("true", gives=0)
        self.refused(cwd=self.dir, saying="no samples")
        self.assertEqual(self.graph("session:previous").total, 2)

    def test_sigint_kills_the_command_even_in_a_background_job(self):
        child = self.start("sh", "-c", "echo $$; exec sleep 100",
                           preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN))
        pid = int(child.stdout.readline())
        child.send_signal(signal.SIGINT)
        self.assertEqual(child.wait(60), 0)
        self.assertRaises(ProcessLookupError, os.kill, pid, 0)
        self.assertEqual(self.totals(), {"current": 3})

    def test_sigterm_ends_it_but_the_samples_stay(self):
        child = self.attached()
        child.terminate()
        self.assertEqual(child.wait(60), -signal.SIGTERM)
        self.assertEqual(self.totals(), {"current": 3})

    def test_the_addresses_of_running_programs_are_private(self):
        self.operf("true")
        child = self.attached()
        child.send_signal(signal.SIGINT)
        self.assertEqual(child.wait(60), 0)
        self.assertEqual({path.parents[2].name: path.stat().st_mode & 0o777
                          for path in self.samples.glob("**/perf.data.zst")},
                         {"previous": 0o644, "current": 0o600})

    def test_what_a_killed_one_leaves_harms_nothing_and_is_cleared(self):
        self.operf("true", gives=1)
        child = self.attached()
        child.kill()
        child.wait(60)
        self.assertEqual(self.graph().total, 1)
        self.operf("true", gives=2)
        self.assertEqual(self.totals(), {"current": 2, "previous": 1})

    def test_several_at_once(self):
        for args, total in (([], 1 + 2), (["--append"], 1 + 2 + 4 + 8)):
            children = [self.attached(*args, gives=count << 2 * len(args)) for count in (1, 2)]
            for child in children:
                child.send_signal(signal.SIGINT)
            self.assertEqual([child.wait(60) for child in children], [0, 0])
            self.assertEqual(sum(self.totals().values()), total)

    def test_the_session_holds_no_stack_copy_and_no_kernel_address(self):
        made = self.made(0, fields=perf.CHAIN | perf.REGISTERS | perf.STACK, registers=0x180)
        made.sample(self.leaf, chain=[], registers=[0x7000, self.leaf],
                    stack=made.words([self.middle]) + b"password" * 8)
        made.sample(KERNEL + 0x1234, abi=0)
        self.operf("-g", "true", gives=made)
        run("archive", "--raw", "-o", "saved", cwd=self.dir)
        stored, = self.dir.glob("saved/**/perf.data.zst")
        data = subprocess.run(["zstd", "-dc", stored], capture_output=True, check=True).stdout
        self.assertNotIn(b"password", data)
        self.assertNotIn(made.words([KERNEL + 0x1234]), data)
        graph = self.graph()
        self.assertEqual((graph.total, graph.arcs["middle", "leaf"]), (2, 1))

    def test_the_map_of_generated_code_is_kept(self):
        pid = 2**30 + os.getpid()  # which no process has
        made = perf.Recording(["event1"], host=os.uname().nodename)
        made.mmap("//anon", BASE, pid=pid)
        made.sample(BASE + 1, pid=pid)
        with open(f"/tmp/perf-{pid}.map", "x") as code:
            code.write(f"{BASE:x} 10 compiled\n")
        try:
            self.operf("true", gives=made)
        finally:
            os.unlink(code.name)
        self.assertEqual(self.graph().own, {"compiled": 1})
