"""Installed outside the checkout, in each way, the program reads a session and a new recording."""
import os
import shutil
import subprocess

from support import FIXTURES, PROJECT, Case, needs, tool

SPIN = "void spin(void) { for (volatile int i = 0; i < 50000000; i++); } int main() { spin(); }"
# The make that runs these tests must not pass its flags or variables on.
PLAIN = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "MF"))}


def make(place, *arguments):
    tool("make", f"-j{os.cpu_count()}", *arguments, cwd=place, env=PLAIN)


class Packages(Case):
    def check(self, prefix, name="opreport-like"):
        program = prefix / "bin" / name
        self.assertTrue(list(prefix.glob("share/man/man1/opreport-like.1*")))
        self.assertIn(" [self]", tool(program, "-c", FIXTURES / "indexer.tar.xz", cwd=self.dir))
        record = ["perf", "record", "-Ng", "-ecpu-clock:u", "-operf.data", self.compile("s", SPIN)]
        if subprocess.run(record, cwd=self.dir, capture_output=True).returncode:
            self.skipTest("perf record may not run here")
        self.assertRegex(tool(program, "-c", cwd=self.dir), r" main\n\d.* spin\n")

    @needs("dpkg-deb", "perf")
    def test_from_the_deb(self):
        make(PROJECT, "deb")
        package = max(PROJECT.glob("build/*.deb"), key=os.path.getmtime)
        self.assertRegex(tool("dpkg-deb", "-f", package, "Depends"), "libdw1.*libpopt0")
        tool("dpkg-deb", "-x", package, self.dir / "root")
        self.check(self.dir / "root/usr")

    @needs("perf")
    def test_from_the_tarball_with_the_compatible_name(self):
        make(PROJECT, "dist")
        tool("tar", "-xf", max(PROJECT.glob("build/*.tar.gz"), key=os.path.getmtime), cwd=self.dir)
        source, = self.dir.glob("opreport-like-*")
        where = "CFLAGS=-O0", "PREFIX=/opt/x", f"DESTDIR={self.dir}/root"
        make(source, "install-compat", *where)
        kept = shutil.copytree(self.dir / "root/opt/x", self.dir / "kept", symlinks=True)
        make(source, "uninstall", *where)
        self.assertEqual([p for p in (self.dir / "root").rglob("*") if not p.is_dir()], [])
        shutil.rmtree(source)
        self.check(kept, "opreport")

    @needs("git", "perf")
    def test_from_a_clone(self):
        if not (PROJECT / ".git").exists():
            self.skipTest("this is no git checkout")
        tool("git", "clone", PROJECT.as_uri(), self.dir / "clone")
        make(self.dir / "clone", "install", "CFLAGS=-O0", f"PREFIX={self.dir}/local")
        shutil.rmtree(self.dir / "clone")
        self.check(self.dir / "local")


class Completions(Case):
    def test_bash(self):
        for line, expected in [("--call", "--callgraph"), ("--format = ht", "html"),
                               ("-s sy", "symbol")]:
            typed = "opreport-like " + line.replace(" = ", "=")
            offered = tool("bash", "-c", f""". /usr/share/bash-completion/bash_completion
                . {PROJECT}/src/packaging/completion.bash
                COMP_WORDS=(opreport-like {line}) COMP_LINE='{typed}' COMP_POINT={len(typed)}
                COMP_CWORD={len(line.split())}; _opreport_like; echo "${{COMPREPLY[@]}}" """)
            self.assertEqual(offered.strip(), expected)

    @needs("zsh")
    def test_zsh(self):
        self.write("functions/_opreport-like",
                   (PROJECT / "src/packaging/completion.zsh").read_text())
        shown = tool("zsh", "-fc", f"""zmodload zsh/zpty; zpty z zsh -fi
            zpty -w z 'fpath+={self.dir}/functions; autoload compinit; compinit -uD'
            zpty -w z $'opreport-like --format=callg\\t\\C-aecho COMPLETED \\nexit'
            zpty -r z""", timeout=60, env={"TERM": "dumb", "PATH": os.environ["PATH"]})
        self.assertIn("COMPLETED opreport-like --format=callgrind", shown)
