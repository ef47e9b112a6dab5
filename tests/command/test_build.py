"""What the build says about libraries, and how a test run is counted."""
import os
import re
import subprocess
import sys

from support import PROJECT, Case

MAKEFILE = (PROJECT / "Makefile").read_text().replace("\\\n", "")
LEAST = dict(word.split(":") for word in re.search("LEAST_VERSIONS = (.*)", MAKEFILE)[1].split())


class Libraries(Case):
    def make(self):
        """Checks the libraries, with those of the test's directory before the system's."""
        env = {**os.environ, "MAKEFLAGS": "", "CPPFLAGS": f"-I{self.dir}", "PKG_CONFIG_PATH":
               f"{self.dir}:{os.environ.get('PKG_CONFIG_PATH', '')}"}
        build = self.dir / "build"
        return subprocess.run(["make", "-s", f"BUILD={build}", build / "generated/profile.pb-c.c"],
                              cwd=PROJECT, env=env, capture_output=True, text=True)

    def pretend(self, name, version):
        self.write(f"{name}.pc", f"Name: {name}\nDescription: none\nVersion: {version}\n")

    def test_the_least_version_is_enough(self):
        self.pretend("popt", LEAST["popt"])
        self.assertEqual(self.make().returncode, 0)

    def test_every_old_library_is_named(self):
        self.pretend("popt", "1.9")
        self.write("libdeflate.h",
                   "#define LIBDEFLATE_VERSION_MAJOR 1\n#define LIBDEFLATE_VERSION_MINOR 0\n")
        self.write("bfd.h", "typedef struct section asection;\n"
                   "void bfd_rename_section(void *file, asection *section, const char *name);\n")
        done = self.make()
        self.assertNotEqual(done.returncode, 0)
        self.assertEqual(re.findall(r"needs (\S+) (\S+) or later", done.stderr),
                         [(name, LEAST[name]) for name in ("binutils", "popt", "libdeflate")])
        self.assertIn("this system has 1.9", done.stderr)

    def test_the_readme_states_the_same_versions(self):
        stated = re.search(r"(?s)least versions:(.*?)\.\n", (PROJECT / "README.md").read_text())[1]
        self.assertEqual(set(re.findall(r"\d[\d.]+", stated)), set(LEAST.values()))


class Runner(Case):
    def test_the_last_line_counts_skipped_tests(self):
        self.write("example.py", """import unittest
class Example(unittest.TestCase):
    def test_good(self): pass
    def test_bad(self): self.fail()
    def test_left_out(self):
        for part in range(2):
            with self.subTest(part): self.skipTest("no tool")
""")
        unit = self.write("unit", '#!/bin/sh\n[ "$1" = -l ] && printf "#\\n1..1\\n/a/b\\n" ||'
                          ' echo "ok 1 /a/b # SKIP no tool"\n')
        unit.chmod(0o755)
        for args, line in [(["example", f"--unit={unit}"], "1 passed, 1 failed, 2 skipped"),
                           (["example.Example.test_good"], "1 passed, 0 failed")]:
            done = subprocess.run([sys.executable, "-B", PROJECT / "tests/run.py", *args],
                                  env={**os.environ, "PYTHONPATH": self.dir},
                                  capture_output=True, text=True)
            self.assertEqual(done.stdout.splitlines()[-1], line)
