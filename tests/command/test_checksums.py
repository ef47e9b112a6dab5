"""A flipped bit in a compressed file never changes the report in silence."""
import bz2
import gzip
import io
import lzma
import random
import subprocess
import tarfile
import zipfile

from support import Case, needs, run

PICK = random.Random(1)
STACKS = "".join(f"main;f{i} {PICK.randrange(10, 99999)}\n" for i in range(400)).encode()


class Checksums(Case):
    def assert_damage_shows(self, good, flips=40):
        """Some of the flips are in the last bytes, where the checksums are."""
        wanted = run("-l", "-", stdin=STACKS).out
        self.assertEqual(run("-l", self.write("in", good)).out, wanted)
        pick, refusals = random.Random(2), 0
        for at in [*pick.sample(range(len(good)), flips), *range(-8, 0)]:
            bad = bytearray(good)
            bad[at] ^= 1 << pick.randrange(8)
            done = run("-l", self.write("in", bad), status=(0, 1))
            refusals += done.returncode
            if not done.returncode and done.out != wanted:
                self.assertIn("cut short or damaged", done.err, f"byte {at}")
        self.assertGreater(refusals, flips // 2)

    def packed(self, name):
        run("archive", "-o", self.dir / name, self.write("stacks", STACKS))
        return self.dir / name

    def test_our_archives(self):
        for ending in ("gz", "xz", "zst"):
            with self.subTest(ending):
                self.assert_damage_shows(self.packed(f"a.tar.{ending}").read_bytes())

    def test_our_pprof_files(self):
        run("-o", self.dir / "a.pb.gz", "-", stdin=STACKS)
        good = (self.dir / "a.pb.gz").read_bytes()
        self.refused("-l", "-", stdin=good[:-8] + bytes([good[-8] ^ 1]) + good[-7:],
                     saying="corrupt")

    def test_files_of_other_programs(self):
        with zipfile.ZipFile(zipped := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("stacks", STACKS)
        for name, data in [("gz", gzip.compress(STACKS)), ("xz", lzma.compress(STACKS)),
                           ("bz2", bz2.compress(STACKS)), ("zip", zipped.getvalue())]:
            with self.subTest(name):
                self.assert_damage_shows(data)

    def test_the_checksum_behind_the_end_of_a_tar_is_read(self):
        good = self.packed("a.tar.zst").read_bytes()
        self.refused("-l", "-", stdin=good[:-1] + bytes([good[-1] ^ 1]), saying="corrupt")

    @needs("zstd")
    def test_a_large_archive_is_one_stream(self):
        """Python's tarfile reads no further when it streams."""
        noise = random.Random(1).randbytes(3 << 20).hex()
        source = self.write("in.folded", "".join(f"f{noise[i:i + 999]} 1\n"
                                                 for i in range(0, len(noise), 999)))
        for ending in ("gz", "xz"):
            run("archive", "-o", self.dir / f"out.tar.{ending}", source)
            with tarfile.open(self.dir / f"out.tar.{ending}", f"r|{ending}") as archive:
                self.assertIn(source.read_bytes(), [archive.extractfile(entry).read()
                                                    for entry in archive if entry.isfile()])

    def test_zstd_reads_a_large_archive(self):
        stacks = self.write("stacks", "".join(f"f{PICK.random()} 1\n" for _ in range(60000)))
        run("archive", "-o", self.dir / "a.tar.zst", stacks)
        tar = subprocess.run(["zstd", "-dc", self.dir / "a.tar.zst"], capture_output=True,
                             check=True).stdout
        self.assertTrue(stacks.read_bytes() in tar)
