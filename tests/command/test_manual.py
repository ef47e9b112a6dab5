"""The manual's transcripts are what the program prints, and its links lead somewhere."""
import os
import re
import subprocess

from support import ENVIRONMENT, FIXTURES, PROGRAM, PROJECT, Case
from support.terminal import on_terminal

PAGES = [PROJECT / "README.md", *PROJECT.glob("doc/*.md")]


class Manual(Case):
    def test_transcripts(self):
        (self.dir / "fixtures").symlink_to(FIXTURES)
        env = {**ENVIRONMENT, "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
        steps = [(is_screen, step) for page in PAGES for is_screen, block
                 in re.findall(r"(?s)```console( terminal)?\n(.*?)```", page.read_text())
                 for step in re.split(r"(?m)^\$ ", block)[1:]]
        self.assertGreater(len(steps), 3)
        for is_screen, step in steps:
            command, shown = step.split("\n", 1)
            if is_screen:
                printed = on_terminal(["sh", "-c", f"cd {self.dir} && {command}"], errors=False,
                                      PATH=env["PATH"], PAGER="cat", NO_COLOR="1")
                printed = printed.decode().replace("\r\n", "\n")
            else:
                printed = subprocess.run(command, shell=True, cwd=self.dir, env=env, check=True,
                                         capture_output=True, text=True).stdout
            self.assertIn(shown, printed, command)

    def test_links(self):
        for page in PAGES:
            for target, heading in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
                data = (page.parent / target).read_bytes()
                titles = [re.sub(rb"[^\w-]", b"", title.lower().replace(b" ", b"-")).decode()
                          for title in re.findall(rb"(?m)^#+ (.*)", data)]
                self.assertIn(heading, ["", *titles], page)

    def test_the_benchmark_has_each_format_and_tree(self):
        rows = (PROJECT / "tests/bench/run.py").read_text().replace("-cX", "--format=xml")
        for option in ("--format", "--tree"):
            told = subprocess.run([PROGRAM, f"{option}=?"], capture_output=True, text=True).stderr
            words = set(re.findall(r"[\w-]+", told.split(":")[-1])) - {"text"}
            self.assertGreater(len(words), 3, told)
            self.assertEqual([word for word in words if f"{option}={word}" not in rows], [])
