"""Facts about ELF files, from binutils rather than from the program under test."""
import re

from . import tool


class Image:
    def __init__(self, path):
        self.path = path
        self.symbols, self.sizes = {}, {}
        for line in tool("readelf", "-sW", path).splitlines():
            fields = line.split()
            if len(fields) >= 8 and fields[3] in ("FUNC", "NOTYPE") and fields[6] != "UND":
                self.symbols[fields[7]] = int(fields[1], 16)
                self.sizes[fields[7]] = int(fields[2], 0)
        headers = tool("readelf", "-lSnW", path)
        self.segments = [[int(number, 16) for number in found] for found in
                         re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", headers)]
        self.sections = {name: int(address, 16) for name, address in
                         re.findall(r"\] (\.\S+) +\w+ +(\w+)", headers)}
        self.build_id = "".join(re.findall(r"Build ID: (\w+)", headers))

    def offset(self, name, plus=0):
        """The file offset of a symbol or a section."""
        address = self.symbols.get(name, self.sections.get(name)) + plus
        return next(address - start + offset for offset, start, size in self.segments
                    if start <= address < start + size)
