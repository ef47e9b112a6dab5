"""Installed outside the checkout, in each way, the program reads a session and a new recording."""
import os
import re
import shutil
import subprocess

from support import FIXTURES, PROGRAM, PROJECT, Case, needs, tool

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
        self.perf_record(self.compile("s", SPIN))
        self.assertRegex(tool(program, "-c", cwd=self.dir), r" main\n\d.* spin\n")

    @needs("dpkg-deb", "perf")
    def test_from_the_deb(self):
        make(PROJECT, "deb")
        package = max(PROJECT.glob("build/*.deb"), key=os.path.getmtime)
        self.assertRegex(tool("dpkg-deb", "-f", package, "Depends"), "libdw1.*libpopt0")
        tool("dpkg-deb", "-x", package, self.dir / "root")
        self.assertRegex(tool(self.dir / "root/usr/lib/opreport-like/bin/opannotate", "-v"),
                         "^opannotate: oprofile ")
        self.assertEqual(os.listdir(self.dir / "root/usr/bin"), ["opreport-like"])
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
        # A repository of its own holds what git would take, even if this is no checkout.
        git = "git", f"--git-dir={self.dir}/origin", f"--work-tree={PROJECT}"
        plain = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        for command in ("init", "add -A", "-c user.name=test -c user.email=test commit -m all"):
            tool(*git, *command.split(), cwd=PROJECT, env=plain)
        tool("git", "clone", self.dir / "origin", self.dir / "clone", env=plain)
        make(self.dir / "clone", "install", "CFLAGS=-O0", f"PREFIX={self.dir}/local")
        shutil.rmtree(self.dir / "clone")
        self.check(self.dir / "local")


class Links(Case):
    def test_a_real_tool_is_neither_replaced_nor_removed(self):
        real = [self.write(name, "real") for name in ("bin/opgprof", "share/man/man1/opimport.1")]
        with self.assertRaises(subprocess.CalledProcessError) as failure:
            make(PROJECT, "install-compat", f"PREFIX={self.dir}")
        self.assertIn("opgprof is another program", failure.exception.stderr)
        for name in ("opreport", "opannotate", "oparchive", "opimport", "operf"):
            self.assertRegex(tool(self.dir / "bin" / name, "-v"), f"^{name}: oprofile ")
            self.assertTrue((self.dir / "share/bash-completion/completions" / name).exists())
        self.assertIn("objdump", (self.dir / "share/man/man1/opannotate.1").read_text())
        self.assertEqual(list(self.dir.glob("share/**/*opgprof*")), [])
        make(PROJECT, "uninstall", f"PREFIX={self.dir}")
        self.assertEqual({p: p.read_text() for p in self.dir.rglob("*") if not p.is_dir()},
                         dict.fromkeys(real, "real"))


def bash_offers(line):
    """`line` has blanks where bash would cut it into words."""
    typed = line.replace(" = ", "=")
    return tool("bash", "-c", f""". /usr/share/bash-completion/bash_completion
        . {PROJECT}/src/packaging/completion.bash
        COMP_WORDS=({line}) COMP_LINE='{typed}' COMP_POINT={len(typed)}
        COMP_CWORD={len(line.split()) - 1}; _opreport_like; echo "${{COMPREPLY[@]}}" """).split()


class Completions(Case):
    def test_bash_offers_the_options_of_each_command(self):
        for words in ("opreport-like", "opreport-like annotate", "opannotate", "opgprof",
                      "opimport", "opreport-like archive", "oparchive", "opreport-like record"):
            name, *subcommand = words.split()
            told = tool(name, *subcommand, "--help", executable=PROGRAM)
            self.assertEqual({option.rstrip("=") for option in bash_offers(f"{words} --")},
                             set(re.findall(r"(?m)^ +(?:-., )?(--[a-z-]+)", told)), words)

    def test_bash(self):
        for line, expected in [("--callg", "--callgraph"), ("--format = ht", "html"),
                               ("-s sy", "symbol"), ("annot", "annotate"),
                               ("annotate -s --as", "--assembly"), ("record -F 99 --wa", "--wall"),
                               ("record --call-graph = dw", "dwarf")]:
            self.assertEqual(bash_offers(f"opreport-like {line}"), [expected])

    def test_bash_for_operf(self):
        for line, expected in [("--separate-t", "--separate-thread"), ("-d x --app", "--append")]:
            self.assertEqual(bash_offers(f"operf {line}"), [expected])

    @needs("zsh")
    def test_zsh(self):
        self.write("functions/_opreport-like",
                   (PROJECT / "src/packaging/completion.zsh").read_text())
        self.write("functions/_opannotate", '#compdef opannotate\n_opreport-like "$@"\n')
        for typed, rest in [("opreport-like --format=callg", "rind"), ("opannotate --assem", "bly"),
                            ("opreport-like annotate -s --assem", "bly"),
                            ("opreport-like archive --list-f", "iles"),
                            ("opreport-like record --call-graph=dw", "arf"),
                            ("opreport-like record -F 99 ls --almost", "-all")]:
            shown = tool("zsh", "-fc", f"""zmodload zsh/zpty; zpty z zsh -fi
                zpty -w z 'fpath+={self.dir}/functions; autoload compinit; compinit -uD'
                zpty -w z $'{typed}\\t\\C-aecho COMPLETED \\nexit'
                zpty -r z""", timeout=60, env={"TERM": "dumb", "PATH": os.environ["PATH"]})
            self.assertIn(f"COMPLETED {typed}{rest}", shown)
