"""Compressed and packed inputs give the report of their contents, or say what is wrong."""
import bz2
import gzip
import io
import lzma
import random
import subprocess
import tarfile
import zipfile

from support import Case, Graph, needs, run, sessions, tool
from support.images import Image

PICK = random.Random(1)
COUNTS = {f"f{i}": PICK.randrange(10, 99999) for i in range(9000)}
TEXT = "".join(f"main;{name} {count}\n" for name, count in COUNTS.items()).encode()


def by_program(name):
    return lambda data: subprocess.run([name, "-c"], input=data, capture_output=True,
                                       check=True).stdout


COMPRESSORS = {"gzip": lambda data: gzip.compress(data, mtime=0), "bzip2": bz2.compress,
               "xz": lzma.compress,
               **{name: by_program(name) for name in ("zstd", "lz4")}}


def tarred(*contents):
    """A tar with an entry of the same name for each, and much padding before any checksum."""
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for data in contents:
            entry = tarfile.TarInfo("in")
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue() + bytes(200000)


def zipped(data, method):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
        archive.writestr(zipfile.ZipInfo("in"), data, method)
    return packed.getvalue()


def flipped(data, at, bit=0):
    return data[:at] + bytes([data[at] ^ 1 << bit]) + data[at + 1:]


class Compressed(Case):
    @needs("zstd", "lz4")
    def test_a_flipped_bit_is_refused_or_changes_nothing(self):
        forms = {"zip": zipped(TEXT, zipfile.ZIP_DEFLATED),
                 "stored zip": zipped(TEXT, zipfile.ZIP_STORED)}
        for name, compress in COMPRESSORS.items():
            forms.update({name: compress(TEXT), f"tar and {name}": compress(tarred(TEXT))})
        wanted, pick = run("-l", "-", stdin=TEXT).out, random.Random(2)
        for name, good in forms.items():
            with self.subTest(name):
                self.assertEqual(run("-l", self.write("in", good)).out, wanted)
                outputs = []
                for source in ["in", "-"] * 3:
                    bad = flipped(good, pick.randrange(100, len(good) - 2000), pick.randrange(8))
                    self.write("in", bad)
                    outputs.append(run("-l", source, stdin=bad, cwd=self.dir, status=(0, 1)).out)
                self.assertTrue("" in outputs and set(outputs) <= {"", wanted})

    def test_a_wrong_checksum_is_named(self):
        for data in (TEXT, tarred(TEXT)):
            good = gzip.compress(data)
            self.refused("-", stdin=flipped(good, len(good) - 6), saying="input: .* is corrupt")

    def test_a_stream_that_is_cut_short_gives_its_beginning(self):
        for data in (gzip.compress(TEXT), lzma.compress(TEXT), gzip.compress(tarred(TEXT)),
                     zipped(TEXT, zipfile.ZIP_DEFLATED)):
            graph = Graph("-l", self.write("in", data[:len(data) * 9 // 10]))
            self.assertIn("cut short", graph.err)
            self.assertEqual([graph.own[f"f{i}"] for i in range(3000)], [*COUNTS.values()][:3000])

    @needs("zstd", "lz4")
    def test_parts_add_up_and_a_damaged_one_is_told(self):
        for name, compress in COMPRESSORS.items():
            with self.subTest(name):
                part = compress(b"main;a 3\n" * 100)
                graph = Graph("-l", "-", stdin=part + part)
                self.assertEqual((graph.own, graph.err), ({"a": 600}, ""))
                done = run("-l", "-", stdin=part + flipped(part, 0, 7), status=(0, 1))
                self.assertRegex(done.err, "damaged|corrupt|error")

    def test_padding_and_compression_within_compression(self):
        for data in (gzip.compress(TEXT) + bytes(999), bz2.compress(TEXT) + bytes(999),
                     gzip.compress(lzma.compress(gzip.compress(TEXT)))):
            graph = Graph("-l", "-", stdin=data)
            self.assertEqual((graph.own, graph.err), (COUNTS, ""))

    def test_a_long_text_with_a_byte_order_mark(self):
        for width in range(3, 12):
            text = "".join(f"f{i:0{width}} 1\n" for i in range(9000))
            for encoding in ("utf-8-sig", "utf-16"):
                graph = Graph("-l", "-t", "50", self.write("in", text.encode(encoding)))
                self.assertEqual((graph.total, graph.err), (9000, ""))


class Tars(Case):
    def test_the_later_of_two_entries_stays(self):
        self.assertEqual(Graph("-l", "-", stdin=tarred(b"old 1\nb 5\n", b"new 2\n")).own,
                         {"new": 2})

    def test_files_given_twice_and_a_hard_link_to_a_symbolic_one(self):
        image = Image(self.compile("t/opt/real", "int main(void) { return 0; }"))
        sessions.add(self.dir / "t/var/lib/oprofile/samples/current", "/opt/second", "/opt/second",
                     [(image.offset("main"), 3)])
        (self.dir / "t/opt/first").symlink_to("real")
        tool("ln", "-P", "t/opt/first", "t/opt/second", cwd=self.dir)
        tool("tar", "-cf", "in.tar", "t/opt/first", "t", "t", cwd=self.dir)
        self.assertEqual(Graph("-l", self.dir / "in.tar").own, {"main": 3})
