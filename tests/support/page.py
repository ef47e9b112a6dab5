"""Inputs for the HTML page and the SVG flame graph, and a reader of the page's data."""
import base64
import json
import re
import zlib

from support import run, tool
from support import perfdata as perf

STACKS = "main;parse;lex 50\nmain;parse 20\nmain;emit;lex 25\nmain 5\n"
CUT_REPORT = """CPU: Core 2, speed 2000 MHz (estimated)
Profiling through timer interrupt
samples  %        symbol name
500      50.0000  lex
300      30.0000  parse
"""
SOURCE = """int leaf(int n) {
    return n + 1; /* </script><b>private remark */
}
int main(void) {
    leaf(1);
    return leaf(2);
}
"""


def page_data(*arguments, **more):
    page = run("--format=html", *arguments, **more).out
    return json.loads(zlib.decompress(base64.b64decode(re.search('stream">([^<]*)', page)[1])))


def two_threads(case):
    """The arguments that read a recording of SOURCE. Thread 7, `reader`, has 3 samples on line 2,
    called from line 5. Thread 8, `writer`, has 1 there, called from line 6."""
    program = case.compile("program", SOURCE, "-g", "-O0", "-no-pie")
    listing = tool("objdump", "-dl", program)
    inside = int(re.search(r"\.c:2\b.*\n +(\w+):", listing)[1], 16)
    returns = [int(at, 16) for at in re.findall(r"<leaf>\n(?:\S.*\n)* +(\w+):", listing)]
    made = perf.Recording()
    made.comm("reader", pid=7)
    made.mmap(str(program), 0x400000, 0x100000, pid=7)
    made.fork(7, 7, tid=8)
    made.comm("writer", pid=7, tid=8, is_exec=False)
    for tid, back in [(7, returns[0])] * 3 + [(8, returns[1])]:
        made.sample(inside, back, pid=7, tid=tid)
    return ["--root=/", case.write("perf.data", made.file())]
