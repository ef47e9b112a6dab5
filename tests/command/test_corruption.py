"""Every fixture, cut at 200 points and with 200 corruptions, ends in a report or a message."""
import gzip
import lzma
import os
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

from support import FIXTURES, Case, recording, run, unpacked

VIEWS = ["-c", "-cg --inline", "-dg", "-l --children", "-f", "-Xc", "--format=html"]


def spoilt(data, number):
    if number < 200:
        return data[:len(data) * number // 200]
    rng, data = random.Random(number), bytearray(data)
    for _ in range(rng.choice([1, 4, 30])):
        # Headers and tables are at the ends.
        near = int(len(data) * rng.random() ** 3)
        at = rng.choice([near, max(0, len(data) - near - 1), rng.randrange(len(data))])
        new = rng.choice([rng.randbytes(1), b"\xff" * 4, bytes(8), b"9" * 9, b"\n"])
        data[at:at + len(new)] = new
    return bytes(data)


class Corruption(Case):
    def each(self, attempt):
        def check(number):
            done = attempt(number, VIEWS[number % len(VIEWS)].split())
            self.assertTrue(done.err if done.returncode else done.out, number)

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(check, range(400)))

    def single_files(self, inputs, *options):
        for name, data in inputs:
            with self.subTest(name):
                self.each(lambda number, view: run(*view, *options, "-", status=(0, 1),
                                                   stdin=spoilt(data, number)))

    def test_recordings(self):
        self.single_files([(path.name, lzma.decompress(path.read_bytes()))
                           for path in FIXTURES.glob("perf/*.data.xz")], recording("pipe")[0])

    def test_texts(self):
        self.single_files((path.name, path.read_bytes()) for path in FIXTURES.glob("*/*.txt"))

    def test_exports_and_containers(self):
        self.single_files([
            ("folded", run("--format=folded", *recording("fp-pie")).stdout),
            ("pprof", gzip.decompress(run("--format=pprof", *recording("fp-pie")).stdout)),
            ("tar", lzma.decompress((FIXTURES / "module.tar.xz").read_bytes())),
            ("xz", (FIXTURES / "module.tar.xz").read_bytes())])

    def one_file_in(self, tree, arguments):
        files = sorted(p.relative_to(tree) for p in tree.rglob("*")
                       if p.is_file() and p.stat().st_size)
        images = [p for p in files if (tree / p).read_bytes().startswith(b"\x7fELF")]
        places = [shutil.copytree(tree, self.dir / f"{tree.name}{i}")
                  for i in range(os.cpu_count())]

        # libbfd 2.40 never frees its copy of .debug_rnglists.
        env = {"LSAN_OPTIONS": f"suppressions={self.write('leaks', 'leak:^bfd_malloc$')}"}

        def attempt(number, view):
            place = places.pop()
            victim = random.Random(number).choice(images if number % 2 else files)
            data = (tree / victim).read_bytes()
            (place / victim).write_bytes(spoilt(data, number))
            try:
                return run(*view, *arguments(place), status=(0, 1), env=env)
            finally:
                (place / victim).write_bytes(data)
                places.append(place)

        self.each(attempt)

    def test_sessions_and_their_images(self):
        for path in FIXTURES.glob("*.tar.xz"):
            with self.subTest(path.name):
                self.one_file_in(unpacked(path.name.split(".")[0]),
                                 lambda place: ["-p", "/", place])

    def test_images_that_are_unwound(self):
        self.one_file_in(unpacked("perf/root"),
                         lambda place: ["-R", place, recording("dwarf-shared")[1]])
