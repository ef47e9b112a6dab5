"""Under any limit on memory the report is whole or refused, and no other crash is blamed on it."""
import resource
import signal
import subprocess

from support import ENVIRONMENT, PROGRAM, Case, recording, run, tool, unsanitized

KILOBYTE = 1024
# Makes the first read() crash, or use up the stack that is left under a limit on address space.
FAULTS = r"""
#include <alloca.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
long read(int fd, void *buffer, unsigned long size)
{
    volatile char *place = 0;
    if (getenv("GROW")) {
        setrlimit(RLIMIT_AS, &(struct rlimit){ 0, 0 });
        place = alloca(1 << 20);
    }
    errno = place ? 0 : ENOMEM;
    return *place = 1;
}
"""


def attempt(args, limit):
    return subprocess.run([PROGRAM, *args], capture_output=True, env=ENVIRONMENT, timeout=60,
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit,) * 2))


def least_limit(args):
    """Under which the command works, to within a few pages."""
    low, high = 0, 1 << 30
    while high - low > 16 * KILOBYTE:
        middle = (low + high) // 2
        low, high = (middle, high) if attempt(args, middle).returncode else (low, middle)
    return high


@unsanitized
class OutOfMemory(Case):
    def test_a_sweep_of_the_address_space(self):
        """It starts where the loader has room for the libraries."""
        start = least_limit(["--version"]) + 64 * KILOBYTE
        for jobs in ("--jobs=1", "--jobs=4"):
            args = ["-cg", "--inline", jobs, *recording("dwarf-shared")]
            whole, refusals = run(*args), 0
            end = least_limit(args) + 1024 * KILOBYTE
            for limit in range(start, end, (end - start) // 80):
                done = attempt(args, limit)
                refusals += bool(done.returncode)
                self.assertEqual((done.returncode, done.stdout, done.stderr),
                                 (1, b"", b"opreport-like: error: out of memory\n")
                                 if done.returncode else (0, whole.stdout, whole.stderr), limit)
            self.assertGreater(refusals, 0)

    def with_fault(self, status, **env):
        library = self.dir / "faults.so"
        tool("cc", "-shared", "-fPIC", "-o", library, self.write("faults.c", FAULTS))
        return run("-", stdin="a 1\n", status=status, env={"LD_PRELOAD": str(library), **env},
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0))).err

    def test_a_crash_with_a_stale_errno_is_a_crash(self):
        self.assertEqual(self.with_fault(-signal.SIGSEGV), "")

    def test_a_stack_that_cannot_grow_is_lack_of_memory(self):
        self.assertEqual(self.with_fault(1, GROW="1"), "opreport-like: error: out of memory\n")
