"""Writes perf.data, for what no machine at hand can record."""
import struct
import subprocess

IP, TID, TIME, READ, CHAIN, CPU, PERIOD = 1, 2, 4, 16, 32, 128, 256
RAW, BRANCHES, REGISTERS, STACK, IDENTIFIER = 1 << 10, 1 << 11, 1 << 12, 1 << 13, 1 << 16
KERNEL, USER, DEFERRED = 2**64 - 128, 2**64 - 512, 2**64 - 640
ANY_BRANCH, CALL_STACK = 1 << 3, 1 << 11
KERNEL_TEXT = 0xffffffff81000000


def padded(text, to=8):
    data = text if isinstance(text, bytes) else str(text).encode()
    return data + bytes(to - len(data) % to)


class Recording:
    """Each record gets the next time, unless it is given one."""

    def __init__(self, events=("cycles",), fields=CHAIN, order="<", branch_kinds=0, registers=0,
                 defers=False, timed=True, host="elsewhere", architecture="x86_64", configs=None,
                 monotonic=False):
        """`configs` has the (type, config) of each event."""
        self.configs = configs or [(0, index) for index in range(len(events))]
        self.events, self.order, self.defers, self.monotonic = events, order, defers, monotonic
        self.fields = IDENTIFIER | IP | TID | CPU | PERIOD | (TIME if timed else 0) | fields
        self.branch_kinds, self.registers = branch_kinds, registers
        self.texts = {3: host, 4: "1.0", 6: architecture, 8: "Test CPU"}
        self.records, self.build_ids, self.clock = [], b"", 10**9

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, values):
        return self.pack(f"{len(values)}Q", *values)

    def time(self, time):
        self.clock += 1000
        return self.words([self.clock if time is None else time]) if self.fields & TIME else b""

    def raw(self, kind, body=b"", misc=0):
        self.records.append(self.pack("IHH", kind, misc, 8 + len(body)) + body)

    def side(self, kind, body, misc=0, pid=1, tid=None, time=None):
        self.raw(kind, body + self.pack("ii", pid, tid or pid) + self.time(time)
                 + self.words([0, 1]), misc)

    def mmap(self, path, start, size=1 << 20, offset=0, pid=1, build_id=None, inode=0,
             generation=0, data=False, **more):
        identity = self.pack("8xQQ", inode, generation)
        if build_id:
            identity = struct.pack("B3x20s", len(build_id) // 2, bytes.fromhex(build_id))
        self.side(10, self.pack("iiQQQ", pid, pid, start, size, offset) + identity
                  + self.pack("II", 5, 2) + padded(path),
                  (1 if pid == -1 else 2) | data << 13 | bool(build_id) << 14, pid, **more)

    def kernel(self, start=KERNEL_TEXT):
        self.mmap("[kernel.kallsyms]_text", start, 1 << 24, start, pid=-1, time=0)

    def comm(self, name, pid=1, tid=None, is_exec=True, **more):
        self.side(3, self.pack("ii", pid, tid or pid) + padded(name), is_exec << 13, pid, **more)

    def fork(self, parent, pid, tid=None, **more):
        self.side(7, self.pack("iiiiQ", pid, parent, tid or pid, parent, 0), 0, pid, **more)

    def exit(self, pid=1, tid=None, **more):
        self.side(4, self.pack("iiiiQ", pid, pid, tid or pid, pid, 0), 0, pid, **more)

    def switch(self, out=False, preempted=False, cpu_wide=False, **more):
        self.side(14 + cpu_wide, bytes(8 * cpu_wide), out << 13 | preempted << 14, **more)

    def deferred(self, cookie, addresses, tid=1):
        self.side(22, self.words([cookie, len(addresses), *addresses]), 2, tid=tid)

    def round(self):
        self.raw(68)

    def build_id(self, path, digits, mode=2):
        body = self.pack("i20s4x", -1, bytes.fromhex(digits)) + padded(path)
        self.build_ids += self.pack("IHH", 0, mode, 8 + len(body)) + body

    def branch_flags(self, mispredicted, cycles):
        little = self.order == "<"
        return mispredicted | cycles << 4 if little else mispredicted << 63 | cycles << 44

    def sample(self, *frames, chain=None, period=1000, event=0, pid=1, tid=None, cpu=0, time=None,
               counters=(), branches=(), registers=(), stack=b"", abi=2, raw=b""):
        """Frames are addresses, leaf first; `chain` replaces the call chain made from them."""
        in_kernel = frames[0] >= 1 << 63
        body = (self.words([event + 1, frames[0]]) + self.pack("ii", pid, tid or pid)
                + self.time(time) + self.pack("I4xQ", cpu, period))
        if self.fields & READ:
            body += self.words([len(counters)] + [n for i, value in enumerate(counters)
                                                  for n in (value, i + 1)])
        if self.fields & CHAIN:
            if chain is None:
                high, low = [a for a in frames if a >= 1 << 63], [a for a in frames if a < 1 << 63]
                chain = [KERNEL] * bool(high) + high + [USER] * bool(low) + low
            body += self.words([len(chain), *chain])
        if self.fields & RAW:
            body += self.pack("I", len(raw) + 4) + raw + bytes(4)
        if self.fields & BRANCHES:
            body += self.words([len(branches)] + [n for a, b, *flags in branches
                                                  for n in (a, b, self.branch_flags(*flags))])
        if self.fields & REGISTERS:
            body += self.words([abi, *registers])
        if self.fields & STACK:
            body += self.words([len(stack)]) + (stack + self.words([len(stack)]) if stack else b"")
        self.raw(9, body, 1 if in_kernel else 2)

    def attr(self, index):
        # These flags stand for trailers, exec flags, a chosen clock and deferred chains.
        bits = [18, 24] + [25] * self.monotonic + [38] * self.defers
        flags = sum(1 << (bit if self.order == "<" else 63 - bit) for bit in bits)
        kind, config = self.configs[index]
        return self.pack("IIQQQQQ24xQQ4xi32x", kind, 128, config, 1000, self.fields, 12, flags,
                         self.branch_kinds, self.registers, self.monotonic)

    def string(self, text):
        return self.pack("I", len(padded(text))) + padded(text)

    def features(self):
        names = b"".join(self.attr(i) + self.pack("I", 1) + self.string(name) + self.words([i + 1])
                         for i, name in enumerate(self.events))
        return dict(sorted({2: self.build_ids, 12: self.pack("II", len(self.events), 128) + names,
                            **{bit: self.string(t) for bit, t in self.texts.items()}}.items()))

    def magic(self):
        return b"PERFILE2" if self.order == "<" else b"2ELIFREP"

    def compress(self, piece=1000):
        """Replaces the records by compressed ones, which cut them at arbitrary places."""
        stream = subprocess.run(["zstd", "-c"], input=b"".join(self.records), check=True,
                                capture_output=True).stdout
        self.records = []
        for start in range(0, len(stream), piece):
            self.raw(81, stream[start:start + piece])

    def file(self, killed=False, directory=False):
        count, data = len(self.events), b"".join(self.records)
        features = {**self.features(), **({24: self.words([1])} if directory else {})}
        attrs_at = 104 + 8 * count
        data_at = attrs_at + 144 * count
        head = (self.magic() + self.words([104, 144, attrs_at, 144 * count, data_at,
                                           0 if killed else len(data), 0, 0,
                                           sum(1 << bit for bit in features), 0, 0, 0])
                + self.words(range(1, count + 1))
                + b"".join(self.attr(i) + self.words([104 + 8 * i, 8]) for i in range(count)))
        table, at = b"", data_at + len(data) + 16 * len(features)
        for body in features.values():
            table += self.words([at, len(body)])
            at += len(body)
        return head + data + (b"" if killed else table + b"".join(features.values()))

    def pipe(self):
        records, self.records = self.records, []
        for i in range(len(self.events)):
            self.raw(64, self.attr(i) + self.words([i + 1]))
        for bit, body in self.features().items():
            self.raw(80, self.words([bit]) + body)
        head, self.records = self.records, records
        return self.magic() + self.words([16]) + b"".join(head + records)
