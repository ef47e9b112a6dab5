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

    def move(self, time, index, old, new, size):
        self.record(1, time, self.pack("II5Q", 1, 1, new, old, new, size, index))
