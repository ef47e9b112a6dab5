"""Writes the jitdump file in which a runtime logs the code that it compiles."""
import struct

X86_64, V8 = 62, 0xdeadbeef


class Dump:
    def __init__(self, opened, order="<", padding=0, flags=0):
        self.order, self.count = order, 0
        self.data = self.pack("6IQQ", 0x4A695444, 1, 40, X86_64, padding, 1, opened, flags)

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def record(self, kind, time, body):
        self.data += self.pack("IIQ", kind, 16 + len(body), time) + body

    def load(self, time, address, size, name, lines=()):
        """Returns the function's index. A line is its offset, its number and its file's bytes."""
        if lines:
            body = self.pack("QQ", address, len(lines)) + b"".join(
                self.pack("QII", address + offset, number, 0) + file + b"\0"
                for offset, number, file in lines)
            self.record(2, time, body + bytes(-len(body) % 8))
        self.count += 1
        self.record(0, time, self.pack("II4Q", 1, 1, address, address, size, self.count)
                    + name.encode() + b"\0" + b"\x90" * size)
        return self.count

    def unwinding(self, time, frame_size=None, code_size=16):
        """Describes the function that is loaded next: it has a frame of that size, with its return
        address, or else a frame pointer."""
        common = self.pack("II8B8B", 20, 0, 1, *b"zR\0", 1, 0x78, 16, 1,
                           0x1b, 0x0c, 7, 8, 0x90, 1, 0, 0)
        own = self.pack("IIiI4B", 16, 28, -(code_size + 32), code_size, 0, 0x0e, frame_size or 0, 0)
        table = common + own if frame_size else b""
        self.record(4, time, self.pack("3Q", len(table) + 20, 20, 0) + table + bytes(20))

    def move(self, time, index, old, new, size):
        self.record(1, time, self.pack("II5Q", 1, 1, new, old, new, size, index))
