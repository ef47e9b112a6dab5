"""The source keeps to doc/architecture.md, and the manual to the program."""
import re
from collections import defaultdict
from graphlib import TopologicalSorter

from support import PROJECT, Case, run

MAY_INCLUDE = {"base": "", "io": "base", "model": "base", "symbols": "base io",
               "import": "base io model symbols", "analysis": "base model",
               "output": "base model symbols analysis",
               "cli": "base io model symbols import analysis output"}
# Folders that are divided into stages. A stage may include those before it.
STAGES = {"src/cli": "report annotate browse",
          "src/symbols": "common files names dwarf sources assembly",
          "src/import/perf": "format modules history count read rewrite"}


def visible_folders(path):
    """The folders whose private headers a file may include."""
    above = [folder for folder in path.parents if PROJECT / "src" in folder.parents]
    visible = above + [folder / "common" for folder in above]
    for parent, names in STAGES.items():
        stages = [PROJECT / parent / name for name in names.split()]
        if path.parent in stages:
            visible += stages[:stages.index(path.parent)]
        elif path.parent == PROJECT / parent:
            visible += stages
    return visible


class Layout(Case):
    def test_includes_follow_the_layers(self):
        for path in [*PROJECT.glob("src/**/*.[ch]"), *PROJECT.glob("include/**/*.h")]:
            layer = path.relative_to(PROJECT).parts[1]
            text = path.read_text()
            for name in re.findall(r'#include "(.*)"', text):
                if (PROJECT / "include" / name).exists():
                    self.assertIn(name.split("/")[0], [layer, *MAY_INCLUDE[layer].split()], path)
                else:
                    folder = (path.parent / name).resolve().parent
                    self.assertIn(folder, visible_folders(path), path)
            if "<bfd.h>" in text:
                self.assertEqual(layer, "symbols")

    def test_no_files_include_each_other_in_a_circle(self):
        """A source file and the private header of its name count as one."""
        uses = defaultdict(set)
        for path in PROJECT.glob("src/**/*.[ch]"):
            for name in re.findall(r'#include "(.*)"', path.read_text()):
                header = (path.parent / name).resolve()
                if header.exists() and header != path.with_suffix(".h"):
                    uses[path.with_suffix("")].add(header.with_suffix(""))
        # Sorting raises an error that lists the files of a circle.
        self.assertIn(PROJECT / "src/symbols/binary", TopologicalSorter(uses).static_order())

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
