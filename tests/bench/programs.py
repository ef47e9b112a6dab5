"""Generates the programs that the benchmark records."""
import os
import random
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from support import tool

DEPTH, FUNCTIONS_A_FILE = 24, 5
DRIVER = """#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
static void *work(void *start) {
    for (unsigned n = (unsigned long)start;; n += 2654435761u)
        roots[(n >> 8) % (sizeof roots / sizeof *roots)](n);
}
int main(int count, char **seconds) {
    pthread_t thread;
    pthread_create(&thread, 0, work, (void *)1);
    pthread_create(&thread, 0, work, (void *)7);
    usleep(1e6 * atof(seconds[1]));
}"""
# Threads that hand work to each other, and so wait all the time.
WAITER = """import queue, sys, threading, time
def work(own, other):
    while True:
        other.put(sum(range(own.get() % 2000)))
queues = [queue.Queue() for _ in range(8)]
for own, other in zip(queues, queues[1:] + queues):
    threading.Thread(target=work, args=(own, other), daemon=True).start()
queues[0].put(1999)
time.sleep(float(sys.argv[1]))"""
PYTHON_WORK = """import ast, inspect, json, sys, time, unittest.mock
text, end = inspect.getsource(unittest.mock), time.time() + float(sys.argv[1])
while time.time() < end:
    json.loads(json.dumps(ast.dump(ast.parse(text)).split()))
    compile(text, "x", "exec")"""


def function(rng, number, count):
    """Function N is at depth N % DEPTH, and calls one of three at the next, mostly the first."""
    depth = number % DEPTH + 1
    spins = min(int(40 / rng.random() ** 0.67), 4000)
    text = f"void work_item_{number}(unsigned n) {{\n for (volatile int i = {spins}; i--;);\n"
    if depth < DEPTH:
        a, b, c = (f"work_item_{n}" for n in rng.sample(range(depth, count, DEPTH), 3))
        text += (f" void {a}(unsigned), {b}(unsigned), {c}(unsigned); n = n * 69069 + 1;\n"
                 f" switch (n >> 28) {{\n case 0: {b}(n); break;\n case 1: {c}(n); break;\n"
                 f" default: {a}(n); }}\n")
    return text + "}\n"


def build(place, functions, libraries, sources=None):
    """`app SECONDS` and its libraries, each one unit. With a directory for their sources they have
    lines, in a file for every few functions."""
    rng, units = random.Random(1), defaultdict(str)
    for first in range(0, functions, FUNCTIONS_A_FILE):
        text = "".join(function(rng, first + i, functions) for i in range(FUNCTIONS_A_FILE))
        if sources:
            sources.mkdir(exist_ok=True)
            (sources / f"{first}.h").write_text(text)
            text = f'#include "{sources}/{first}.h"\n'
        units[first * libraries // functions] += text
    roots = [f"work_item_{n}" for n in range(0, functions, 8 * DEPTH)]

    def compile_to(name, text, *flags):
        tool("cc", "-O0", "-fno-plt", "-Wl,--build-id", *["-g"] * bool(sources), "-o", place / name,
             "-xc", "-", *flags, input=text)

    place.mkdir(exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda i: compile_to(f"libpart{i}.so", units[i], "-shared", "-fPIC"), units))
    compile_to("app", "".join(f"void {name}(unsigned);" for name in roots)
               + f"void (*roots[])(unsigned) = {{ {', '.join(roots)} }};\n{DRIVER}", "-pthread",
               f"-L{place}", "-Wl,-rpath,$ORIGIN,--no-as-needed", *(f"-lpart{i}" for i in units))
