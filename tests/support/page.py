"""Inputs for the HTML page and the SVG flame graph, and a reader of the page's data."""
import base64
import itertools
import json
import random
import re
import zlib
from collections import Counter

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
ORDERS = """#include <map>
#include <string>
#define KEEP extern "C" __attribute__((noinline))
volatile long sink;
KEEP void spend(long n) { sink += n; }
static inline long weigh(const std::string &order)
{
    spend(order.size());
    return order.size() * 3;
}
KEEP long tally(const std::string *orders, int count)
{
    std::map<std::string, long> totals;
    for (int i = 0; i < count; i++)
        totals[orders[i]] += weigh(orders[i]);
    return totals.size();
}
int main(int count, char **words)
{
    std::string order = words[0];
    return tally(&order, count) > 1;
}
"""


def with_numbers(members):
    """Reads the type PackedNumbers of data.js."""
    if "numbers" not in members:
        return members
    return [sum(ord(letter) - (94 if letter >= "^" else 40) << 5 * i
                for i, letter in enumerate(number)) - 2
            for number in re.findall("[^(-G]*[(-G]", members["numbers"])]


def page_data(*arguments, **more):
    page = run("--format=html", *arguments, **more).out
    return json.loads(b"".join(zlib.decompress(base64.b64decode(piece))
                               for piece in re.findall('stream">([^<]*)', page)),
                      object_hook=with_numbers)


def page_stacks(data):
    """The samples of each stack, as names from the outermost on."""
    packed, path, counts = data["stacks"], [], Counter()
    names = [name for name, count in zip(data["tables"][0]["names"], packed["placeCounts"])
             for _ in range(count)]
    starts = [0, *itertools.accumulate(packed["followerCounts"])]
    frames, samples = iter(packed["frames"]), iter(packed["amounts"]["samples"])
    for shared, added, portions in zip(packed["shared"], packed["added"], packed["portionCounts"]):
        del path[shared:]
        for index in itertools.islice(frames, added):
            path.append(packed["followers"][starts[path[-1] if path else len(names)] + index])
        counts[tuple(names[place] for place in path)] += sum(itertools.islice(samples, portions))
    return counts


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


def inlined_code(case, flags=("-O2", "-g"), **more):
    """The arguments that read a recording of ORDERS, in which two threads take turns for a second.
    Each instruction of `tally` has samples, and so has each of its calls: those of `spend` there,
    and the others in libc. An interrupt comes at the last of them. `more` is for the Recording."""
    program = case.compile("orders", ORDERS, *flags, "-no-pie", compiler="g++")
    listing = tool("objdump", "-d", "--no-show-raw-insn", program)

    def code_of(name):
        body = re.search(f"<{name}>:\n(.*?)\n\n", listing, re.DOTALL)[1]
        return [(int(at, 16), text) for at, text in re.findall(r"(\w+):\t(.*)", body)]

    def calls_of(name):
        code = code_of(name)
        return [(text, back) for (_, text), (back, _) in zip(code, code[1:]) if "call" in text]

    in_main, = (back for text, back in calls_of("main") if "<tally>" in text)
    stacks = [(at,) for at, _ in code_of("tally")]
    stacks += [(code_of("spend")[0][0] + 1 if "<spend>" in text else 0x7000000, back)
               for text, back in calls_of("tally")] * 30
    made = perf.Recording(**more)
    made.kernel()
    made.comm("reader", pid=7)
    made.mmap(str(program), 0x400000, 0x100000, pid=7)
    made.mmap("/usr/lib/libc.so.6", 0x7000000, pid=7)
    made.fork(7, 7, tid=8)
    made.comm("writer", pid=7, tid=8, is_exec=False)
    stacks = [(*stack, in_main) for stack in stacks + [(perf.KERNEL_TEXT + 9, stacks[-1][1])]]
    chance = random.Random(1)
    for i, stack in enumerate(chance.sample(stacks + [(0x7000000,)] * 9, len(stacks) + 9)):
        made.sample(*stack, pid=7, tid=7 + (i % 3 == 0), period=chance.randrange(1, 9) * 1000,
                    time=2 * 10**9 + i * 10**9 // len(stacks))
    return ["--root=/", case.write("perf.data", made.file())]
