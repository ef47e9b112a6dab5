"""The source keeps to doc/architecture.md, and the manual to the program."""
import re

from support import PROJECT, Case, run

MAY_INCLUDE = {"base": "", "io": "base", "model": "base", "symbols": "base io",
               "import": "base io model symbols", "analysis": "base model",
               "output": "base model symbols analysis",
               "cli": "base io model symbols import analysis output"}


class Layout(Case):
    def test_includes_follow_the_layers(self):
        for path in [*PROJECT.glob("src/**/*.[ch]"), *PROJECT.glob("include/**/*.h")]:
            _, layer, *inner = path.relative_to(PROJECT).parts
            text = path.read_text()
            for name in re.findall(r'#include "(.*)"', text):
                if (PROJECT / "include" / name).exists():
                    self.assertIn(name.split("/")[0], [layer, *MAY_INCLUDE[layer].split()], path)
                else:  # a private header is seen from its folder and below, or lies in common/
                    folder = (path.parent / name).resolve().parent
                    self.assertIn(folder.parent if folder.name == "common" else folder,
                                  list(path.parents)[:len(inner)], path)
            if "<bfd.h>" in text:
                self.assertEqual(layer, "symbols")

    def test_the_man_page_and_completions_have_every_option(self):
        options = set(re.findall(r"(?m)^ +(?:-., )?(--[a-z-]+)", run("--help").out))
        self.assertIn("--callgraph", options)
        for name in ("doc/opreport-like.1.scd", "src/packaging/completion.bash",
                     "src/packaging/completion.zsh"):
            self.assertEqual(options - set(re.findall(r"--[a-z-]+", (PROJECT / name).read_text())),
                             set(), name)

    def test_the_version_is_the_changelogs(self):
        version = re.search(r"## (\S+)", (PROJECT / "doc/changelog.md").read_text())[1]
        self.assertEqual(run("--version").out, f"opreport-like {version}\n")
