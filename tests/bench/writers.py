"""Writes one profile as other tools would have. `stacks` counts tuples of names, root first."""
import itertools
import json
import os
import random
import shutil
import struct
from collections import Counter, defaultdict
from email.message import EmailMessage

from support import jitdump, perfdata, sessions, tool
from support.other_profiles import boxes

CODE = 1 << 32


def cpuprofile(stacks):
    nodes = {}
    for stack, _, _ in boxes(stacks):
        name = stack[-1] if stack else "(root)"
        nodes[stack] = {"id": len(nodes) + 1, "hitCount": stacks.get(stack, 0), "children": [],
                        "callFrame": {"functionName": name, "scriptId": "7", "columnNumber": 8,
                                      "url": "file:///srv/app.js", "lineNumber": len(name)}}
        if stack:
            nodes[stack[:-1]]["children"].append(len(nodes))
    samples = [nodes[stack]["id"] for stack in stacks.elements()]
    random.Random(1).shuffle(samples)
    return json.dumps({"nodes": list(nodes.values()), "startTime": 0, "endTime": 50 * len(samples),
                       "samples": samples, "timeDeltas": [50] * len(samples)},
                      separators=(",", ":"))


def macos_sample(stacks):
    lines = [f"    {'  ' * len(stack)}{count} "
             + (f"{stack[-1]}  (in app) + 8  [0x100003808]" if stack else "Thread_1")
             for stack, _, count in boxes(stacks)]
    return "Analysis of sampling app (pid 7) every 1 millisecond\n\nCall graph:\n" + \
        "\n".join(lines) + "\n\nBinary Images:\n"


def gprof(stacks):
    """Only the call graph. Each sample counts as a call, and as a hundredth of a second."""
    own, passed, callers, callees = Counter(), Counter(), defaultdict(Counter), defaultdict(Counter)
    for stack, count in stacks.items():
        own[stack[-1]] += count
        passed.update(dict.fromkeys(stack, count))
        for caller, callee in zip(stack, stack[1:]):
            callers[callee][caller] += count
            callees[caller][callee] += count
    index = {name: number for number, (name, _) in enumerate(passed.most_common(), 1)}

    def arc(other, callee, count):
        share = own[callee] * count / passed[callee]
        return (f"{share / 100:20.2f} {(count - share) / 100:7.2f} {count:7}/{passed[callee]:<11} "
                f"{other} [{index[other]}]\n")

    def block(name):
        return ("".join(arc(other, name, count) for other, count in callers[name].items())
                + f"{f'[{index[name]}]':7} {100 * passed[name] / total:4.1f} {own[name] / 100:7.2f}"
                f" {(passed[name] - own[name]) / 100:7.2f} {passed[name]:7}         {name} "
                f"[{index[name]}]\n"
                + "".join(arc(other, other, count) for other, count in callees[name].items())
                + "-" * 47 + "\n")

    total = sum(own.values())
    return ("\t\t\tCall graph\n\ngranularity: each sample hit covers 2 byte(s) for 0.01% of "
            f"{total / 100:.2f} seconds\n\nindex % time    self  children    called     name\n"
            + "".join(map(block, index)))


def mail(report):
    message = EmailMessage()
    for header, value in (("From", "user@example.org"), ("Subject", "It is slow")):
        message[header] = value
    message.set_content(f"This is the profile.\n\n{report}", cte="quoted-printable")
    return message.as_string()


def offset_stacks(recording, directory):
    """Counts the stacks as (image, offset) of the frames in that directory, leaf first."""
    stacks = Counter()
    for text, count in Counter(tool("perf", "script", "-F", "ip,dso", "-i", recording)
                               .split("\n\n")).items():
        words = text.split()
        stacks[tuple((image[1:-1], int(at, 16)) for at, image in zip(words[::2], words[1::2])
                     if image.startswith(f"({directory}/"))] += count
    del stacks[()]
    return stacks


def session(place, stacks, app):
    """The archive that operf and oparchive would have made of offset_stacks()."""
    files = defaultdict(Counter)
    for frames, count in stacks.items():
        files[frames[0][0], None][frames[0][1]] += count
        for (callee, to), (caller, at) in zip(frames, frames[1:]):
            files[caller, callee][at, to] += count
    shutil.copytree(app.parent, f"{place}{app.parent}", dirs_exist_ok=True)
    for (image, callee), counts in files.items():
        sessions.add(place / "var/lib/oprofile/samples/current", app, image, counts.items(), callee,
                     mtime=int(os.stat(image).st_mtime))


def load_addresses(stacks):
    images = sorted({image for frames in stacks for image, _ in frames})
    return {image: CODE * number for number, image in enumerate(images, 1)}


def gperftools(stacks):
    """Of offset_stacks()."""
    starts, words = load_addresses(stacks), [0, 3, 0, 50, 0]
    for frames, count in stacks.items():
        words += [count, len(frames), *(starts[image] + at for image, at in frames)]
    return struct.pack(f"{len(words) + 3}Q", *words, 0, 1, 0) + "".join(
        f"{start:x}-{start + CODE // 2:x} r-xp 00000000 00:00 1 {image}\n"
        for image, start in starts.items()).encode()


def branches(stacks):
    """Of offset_stacks(): a recording whose branch records lead down each stack."""
    starts = load_addresses(stacks)
    made = perfdata.Recording(fields=perfdata.BRANCHES, branch_kinds=perfdata.ANY_BRANCH)
    for image, start in starts.items():
        made.mmap(image, start, CODE // 2)
    for frames in stacks.elements():
        path = [starts[image] + at for image, at in frames]
        made.sample(path[0], branches=[(a, b - 4, 0, 3) for b, a in zip(path, path[1:17])])
    return made.file()


def generated_code(place, stacks, code_size):
    """A recording, and the jitdump in which each name is a function of that size."""
    names = sorted({name for stack in stacks for name in stack})
    starts = {name: CODE + code_size * number for number, name in enumerate(names)}
    made = perfdata.Recording(monotonic=True)
    made.mmap("//anon", CODE, code_size * len(names))
    made.mmap("/srv/jit-1.dump", 4096, 4096)
    place.mkdir(exist_ok=True)
    with open(place / "jit-1.dump", "wb") as out:
        dump = jitdump.Dump(made.clock)
        for name, start in starts.items():
            dump.load(made.clock, start, code_size, name, [(0, 1, b"app.js")])
            out.write(dump.data)
            dump.data = b""
    for stack in stacks.elements():
        made.sample(*(starts[name] + 8 for name in reversed(stack)))
    (place / "perf.data").write_bytes(made.file())


def grown(place, samples=1, images=1, processes=1, files=0):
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
