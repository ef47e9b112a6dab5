"""For the tests of annotate and gmon.out: a small program, recordings of it, and links."""
import re
import subprocess

from . import ENVIRONMENT, FIXTURES, PROGRAM, SCRATCH, Case, tool
from .images import Image
from .perfdata import Recording

BASE = 0x10000000
WORKLOADS = FIXTURES / "workloads"
SOURCE = """volatile int sink;
static inline __attribute__((always_inline)) void step(void)
{
\tsink *= 7;
}
void leaf(void)
{
\tstep();
}
void twice(void)
{
\tleaf();
\tleaf();
}
int main(void)
{
\ttwice();
}
"""


def linked(name, *args, status=0, cwd=SCRATCH):
    """As run(), but under the name of one of OProfile's tools."""
    done = subprocess.run([name, *map(str, args)], executable=PROGRAM, capture_output=True,
                          text=True, timeout=60, cwd=cwd, env=ENVIRONMENT)
    if done.returncode != status:
        raise AssertionError(f"{name} {args}: status {done.returncode}\n{done.stderr[-3000:]}")
    return done


def instructions(text):
    """The own samples of each instruction that has any, by its address."""
    return {int(address, 16): int(count) for count, address in
            re.findall(r"(?m)^ *([1-9]\d*) [^:]*: *([0-9a-f]+):\t", text)}


def counts(text, line):
    """The counts in the gutter of each line that starts with that text."""
    return [list(map(int, gutter.split()[::2])) for gutter in
            re.findall(r"(?m)^([ \d.e-]*):" + re.escape(line), text)]


class ProgramCase(Case):
    def build(self, *flags, source=SOURCE, name="app", **more):
        self.image = Image(self.compile(name, source, "-g", *flags, **more))
        return self.image.path

    def addresses(self, function, pattern=""):
        """Those of the function's instructions that match, as objdump has them."""
        text = tool("objdump", f"--disassemble={function}", "--no-show-raw-insn", self.image.path)
        return [int(found, 16) for found in re.findall(rf"(?m)^ *([0-9a-f]+):\t{pattern}", text)]

    def record(self, *stacks, **more):
        """A stack is a number of samples, and then the program's addresses, leaf first."""
        made = Recording(**more)
        made.comm(self.image.path.name)
        made.mmap(self.image.path, BASE, build_id=self.image.build_id)
        shift = BASE + self.image.offset(".text") - self.image.sections[".text"]
        for count, *frames in stacks:
            for _ in range(count):
                made.sample(*(frame + shift for frame in frames))
        return self.write("perf.data", made.file())
