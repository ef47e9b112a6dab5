"""Writes OProfile sessions, in any of the layouts that its versions and ABIs gave them."""
import struct

# version, header size, then the offsets of MHz, mtime and the callee's kernel flag
LAYOUTS = {
    "1.4": (0x13, 72, 32, 40, 48),
    "1.4-i386": (0x13, 64, 28, 36, 44),
    "0.9.9": (0x12, 88, 32, 40, 48),
    "0.9.9-i386": (0x12, 80, 28, 36, 44),
    "0.9.7": (0x11, 88, 32, 40, 48),
    "0.9.7-arm": (0x11, 88, 32, 40, 44),
    "0.9.7-i386": (0x11, 76, 28, 36, 40),
    "0.9.2": (0x10, 80, 32, 40, 48),
    "0.9.2-arm": (0x10, 72, 32, 40, 44),
    "0.9.2-i386": (0x10, 64, 28, 36, 40),
    "0.8": (0x10, 72, 32, 40, 48),
}


def sample_file(counts, layout="1.4", order="<", kernel=False, callee_kernel=False, mtime=0):
    """`counts` holds (key, count), or for arcs ((caller, callee), count)."""
    version, size, mhz, time, flag = LAYOUTS[layout]
    header = bytearray(size)
    struct.pack_into(order + "4s6I", header, 0, b"DAE\n", version, 2, 0x79, 0, 1000, kernel)
    struct.pack_into(order + "d", header, mhz, 863.25)
    struct.pack_into(order + ("Q" if flag - time == 8 else "I"), header, time, mtime)
    struct.pack_into(order + "I", header, flag, callee_kernel)
    slots = 1 << len(counts).bit_length()
    nodes = b"".join(struct.pack(order + "QII", key if isinstance(key, int) else
                                 key[0] << 32 | key[1], count, 0) for key, count in counts)
    table = (bytes(16) + nodes).ljust(20 * slots, b"\0")
    return bytes(header) + struct.pack(order + "II24x", slots, len(counts) + 1) + table


def add(session, app, image, counts, callee=None, event="CPU_CLK_UNHALTED.1000.0",
        thread="all.all.all", **more):
    """Images are paths, or parts of a sample file's name that start with "{"."""
    def part(name):
        return str(name) if str(name).startswith("{") else f"{{root}}{name}"

    name = f"{part(app)}/{{dep}}/{part(image)}" + (f"/{{cg}}/{part(callee)}" if callee else "")
    path = session / name / f"{event}.{thread}"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(sample_file(counts, **more))
    return path
