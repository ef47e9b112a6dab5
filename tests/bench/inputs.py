"""Makes the benchmark's inputs. Each is made once, and kept in the benchmark's directory."""
import itertools
import os
import random
import shutil
import struct
import subprocess
import sys
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

from support import perfdata, run, sessions, tool

LIBRARIES, FUNCTIONS, DEPTH = 40, 40000, 24
DRIVER = """#include <pthread.h>
#include <unistd.h>
static void *work(void *start) {
    for (unsigned n = (unsigned long)start;; n += 2654435761u)
        roots[(n >> 8) % (sizeof roots / sizeof *roots)](n);
}
int main(void) {
    pthread_t thread;
    pthread_create(&thread, 0, work, (void *)1);
    pthread_create(&thread, 0, work, (void *)7);
    sleep(12);
}"""
PYTHON_WORK = """import ast, inspect, json, time, unittest.mock
text, end = inspect.getsource(unittest.mock), time.time() + 4
while time.time() < end:
    json.loads(json.dumps(ast.dump(ast.parse(text)).split()))
    compile(text, "x", "exec")"""


def once(path, make):
    if not path.exists():
        print(f"making {path.name}", flush=True)
        make(unfinished := path.with_name("unfinished"))
        unfinished.rename(path)
    return path


def build_program(place):
    """Function N is at depth N % DEPTH, and calls one of three at the next, mostly the first."""
    rng, texts = random.Random(1), defaultdict(str)
    for number in range(FUNCTIONS):
        depth = number % DEPTH + 1
        spins = min(int(40 / rng.random() ** 0.67), 4000)
        text = f"void work_item_{number}(unsigned n) {{ for (volatile int i = {spins}; i--;);"
        if depth < DEPTH:
            a, b, c = (f"work_item_{n}" for n in rng.sample(range(depth, FUNCTIONS, DEPTH), 3))
            text += (f" void {a}(unsigned), {b}(unsigned), {c}(unsigned); n = n * 69069 + 1;"
                     f" switch (n >> 28) {{ case 0: {b}(n); break; case 1: {c}(n); break;"
                     f" default: {a}(n); }}")
        texts[number * LIBRARIES // FUNCTIONS] += text + " }\n"
    roots = [f"work_item_{n}" for n in range(0, FUNCTIONS, 8 * DEPTH)]

    def compile_to(name, text, *flags):
        tool("cc", "-O0", "-fno-plt", "-Wl,--build-id", "-o", place / name, "-xc", "-", *flags,
             input=text)

    place.mkdir(exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda i: compile_to(f"libpart{i}.so", texts[i], "-shared", "-fPIC"), texts))
    compile_to("app", "".join(f"void {name}(unsigned);" for name in roots)
               + f"void (*roots[])(unsigned) = {{ {', '.join(roots)} }};\n{DRIVER}", "-pthread",
               f"-L{place}", "-Wl,-rpath,$ORIGIN,--no-as-needed", *(f"-lpart{i}" for i in texts))


def record(path, *arguments):
    tool("perf", "record", "-N", "-e", "cpu-clock:u", "-o", path, *arguments)


def record_python(path):
    """With the kernel's frames. Python's lines need its debug package, python3-dbg."""
    tool("perf", "record", "-N", "-e", "cpu-clock", "-F", 5000, "--call-graph", "dwarf", "-m", 4096,
         "-o", path, sys.executable, "-c", PYTHON_WORK)


def print_script(path, recording):
    with open(path, "w") as out:
        subprocess.run(["perf", "script", "-i", recording], stdout=out, check=True)


def print_report(path, recording):
    run("--callgraph", "--long-filenames", "--show-address", "--debug-info", "--children",
        "--format=text", "-o", path, recording)


def write_session(place, recording, app):
    """The archive that operf and oparchive would have made of the same samples."""
    stacks = Counter(tool("perf", "script", "-F", "ip,dso", "-i", recording).split("\n\n"))
    files = defaultdict(Counter)
    for stack, count in stacks.items():
        words = stack.split()
        frames = [(image[1:-1], int(at, 16)) for at, image in zip(words[::2], words[1::2])
                  if image.startswith(f"({app.parent}/")]
        for image, at in frames[:1]:
            files[image, None][at] += count
        for (callee, to), (caller, at) in zip(frames, frames[1:]):
            files[caller, callee][at, to] += count
    shutil.copytree(app.parent, f"{place}{app.parent}", dirs_exist_ok=True)
    for (image, callee), counts in files.items():
        sessions.add(place / "var/lib/oprofile/samples/current", app, image, counts.items(), callee,
                     mtime=int(os.stat(image).st_mtime))


def write_grown(place, samples=1, images=1, processes=1, files=0):
    """Pipe-format recordings, grown by these factors from one of 200,000 samples or 100 small."""
    rng = random.Random(1)
    place.mkdir(exist_ok=True)
    many = files > 0
    for number in range(100 * files if many else 1):
        made = perfdata.Recording(timed=False)
        for image in range(200 * images):
            made.mmap(f"/lib/{image}.so", image << 20)
        for pid in range(2, 0 if many else 2000 * processes + 2):
            made.fork(1, pid)
        head, made.records = made.pipe(), []
        for i in range(200 if many else 20000):
            made.sample(*(rng.randrange(200 * images) << 20 for _ in range(10)),
                        pid=1 if many else 2 + i % (2000 * processes))
        body = b"".join(made.records) + struct.pack("<IHH", 68, 0, 8)
        with open(place / f"{number}.data", "wb") as out:
            out.writelines([head, *itertools.repeat(body, 1 if many else 10 * samples)])
