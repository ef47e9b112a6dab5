"""`record` with the real perf."""
import os
import pty
import shutil
import subprocess

from support import ENVIRONMENT, PROGRAM, Case, Graph, needs, run

# Its stack is 40 KB deep, and it has no frame pointers.
DEEP = """#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#define KEPT __attribute__((noinline))
KEPT void leaf(int ms) {
    while (clock() < ms * 1000L) for (volatile int i = 0; i < 100000; i++);
}
KEPT void descend(int depth, int ms) {
    volatile char frame[1000];
    if ((frame[0] = depth)) descend(depth - 1, ms); else leaf(ms);
    frame[1] = 0;
}
KEPT int nap(void) { return usleep(300000) + 1; }
int main(int argc, char **argv) { puts("begun"); fflush(stdout); descend(40, atoi(argv[1]));
    return argc > 2 && !nap(); }
"""
NOBODY = 65534


@needs("perf")
class Record(Case):
    def setUp(self):
        super().setUp()
        self.app = self.compile("app", DEEP, "-O2", "-fomit-frame-pointer")
        self.here = dict(cwd=self.dir, env={"HOME": str(self.dir)})

    def record(self, *args):
        done = run("record", *args, status=(0, 1), **self.here)
        if "perf_event_paranoid" in done.err or "seccomp" in done.err:
            self.skipTest(done.err)
        self.assertEqual(done.returncode, 0, done.err)

    def check_stacks(self):
        graph = Graph("-c", "--children", "perf.data", **self.here)
        self.assertGreater(graph.children["leaf"], 5)
        self.assertGreaterEqual(graph.children["main"], graph.children["leaf"])
        return graph

    def test_a_short_command_with_deep_stacks(self):
        self.record(self.app, 50)
        images = {symbol["image"] for symbol in self.check_stacks().json["symbols"]}
        self.assertNotIn("opreport-like", " ".join(images).replace(str(self.dir), ""))

    def test_names_outlast_the_next_build(self):
        self.record(self.app, 50)
        self.compile("app", "int main(void) {}")
        self.check_stacks()

    def test_names_outlast_a_copy_over_the_program(self):
        self.record(self.app, 50)
        shutil.copyfile(self.compile("other", "int main(void) {}"), self.app)
        self.check_stacks()

    def test_waits(self):
        self.record("--wall", self.app, 50, "nap")
        graph = Graph("-c", "--off-cpu", "perf.data", **self.here)
        self.assertIn(("main", "nap"), graph.arcs)

    def test_ctrl_c_still_gives_the_overview(self):
        self.record("true")
        pid, terminal = pty.fork()
        if not pid:
            os.chdir(self.dir)
            script = "./app 100 >/dev/null; echo halfway; exec sleep 60"
            os.execve(PROGRAM, [PROGRAM, "record", "sh", "-c", script], ENVIRONMENT)
        shown = b""
        while b"halfway\r\n" not in shown:
            shown += os.read(terminal, 4096)
        os.write(terminal, b"\3")
        while b"Next" not in shown:
            shown += os.read(terminal, 4096)
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), -2)
        os.close(terminal)
        self.assertIn(b"leaf", shown)

    def test_as_an_ordinary_user(self):
        """Gives a recording, or says which setting forbids it."""
        shutil.copy(PROGRAM, self.dir)
        user = dict(user=NOBODY, group=NOBODY, extra_groups=[]) if os.getuid() == 0 else {}
        self.dir.chmod(0o777)
        self.dir.parent.chmod(0o711)
        done = subprocess.run(["./opreport-like", "record", "./app", "100"], cwd=self.dir,
                              env=ENVIRONMENT, capture_output=True, text=True, **user)
        with open("/proc/sys/kernel/perf_event_paranoid") as level:
            if int(level.read()) > 2 and done.returncode:
                return self.assertIn("perf_event_paranoid=2", done.stderr)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.check_stacks()
