"""What annotate shows on a terminal, and the functions that its arguments name."""
import re

from support import PROGRAM, needs, run
from support.listings import SOURCE, ProgramCase, linked
from support.terminal import on_terminal

HEADER = """static inline __attribute__((always_inline)) void scale(volatile int *number)
{
\t*number *= 7;
}
"""
USER = """#include "usr/include/scale.h"
volatile int sink;
void leaf(void)
{
\tscale(&sink);
}
int main(void)
{
\tleaf();
}
"""
# Sixty lines, each with a store.
LONG = "volatile int sink;\nint main(void)\n{\n" + "\tsink = 1;\n" * 60 + "}\n"


def shown(*args, **env):
    text = on_terminal([PROGRAM, "annotate", *map(str, args)],
                       **{"PAGER": "cat", "NO_COLOR": "1", **env})
    return text.decode().replace("\r\n", "\n")


def squeezed(text):
    return [" ".join(line.split()) for line in text.splitlines()]


@needs("objdump")
class OnATerminal(ProgramCase):
    def two_functions(self, source=SOURCE):
        self.build(source=source)
        return self.record((3, self.addresses("leaf", "sh")[0]),
                           (1, self.addresses("twice", "call")[0]))

    def test_the_hottest_function_leads_with_numbered_lines(self):
        lines = squeezed(shown(self.two_functions()))
        self.assertEqual(lines[1], "samples self total line")
        self.assertRegex(lines[2], r"^leaf 75\.0%, .*3 samples, hottest at app\.c:4$")
        for line in ("3 75.0% 75.0% 4 sink *= 7;", "75.0% 8 step();", "1 25.0% 25.0% 12 leaf();"):
            self.assertIn(line, lines)

    def test_counts_give_way_to_code(self):
        lines = squeezed(shown(self.two_functions(), columns=40))
        self.assertIn("75.0% 75.0% 4 sink *= 7;", lines)

    def test_a_missing_program_is_not_said_to_lack_debug_data(self):
        data = self.two_functions()
        self.image.path.unlink()
        self.assertIn("a copy of the build that was recorded", shown(data))

    def test_the_users_file_comes_before_a_header_that_it_inlines(self):
        (self.dir / "usr/include").mkdir(parents=True)
        self.write("usr/include/scale.h", HEADER)
        self.build(source=USER)
        data = self.record((3, self.addresses("leaf", "sh")[0]))
        text = shown(data)
        self.assertIn("hottest at app.c:5", text)
        self.assertLess(text.index("scale(&sink)"), text.index("*number *= 7"))
        self.assertIn("3 100.0% 5 scale(&sink);", squeezed(shown("--my-code", data)))
        self.assertRegex(run("annotate", "--my-code", data).out, r"3 100.000 :\tscale\(&sink\)")
        self.assertNotIn("*number", shown("--exclude-file=*.h", data))

    def test_lines_fit_and_a_hot_one_is_whole(self):
        remark = "// " + "名前 " * 8 + "end"
        source = SOURCE.replace("*= 7;", "*= 7; " + remark * 2).replace("{", "{ " + remark * 3)
        text = shown(self.two_functions(source))
        self.assertLessEqual(max(len(re.sub("[名前]", "..", line)) for line in text.splitlines()), 80)
        self.assertRegex(text, r"(?m)^ +3  \{ // 名前.*…$")
        self.assertRegex(text, r"\*= 7;[^}]*end//[^}]*end\n")

    def test_colour_and_folds(self):
        self.build(source=LONG)
        stores = self.addresses("main", "movl")
        data = self.record((99, stores[0]), (1, stores[-1]))
        text = shown(data, NO_COLOR="")
        self.assertRegex(text, r"\x1b\[1;31m +99 +99\.0% +4 +sink = 1;\x1b\[0m")
        self.assertRegex(text, r"\x1b\[33m +1 +1\.0% +63 ")
        self.assertIn("... 52 lines without samples", text)
        self.assertNotIn("\x1b", shown(data))

    def test_what_is_left_out_is_told(self):
        text = shown("-t", "50", self.two_functions())
        self.assertNotIn("twice ", text)
        self.assertIn("Left out: code below 50%", text)

    def test_scripts_get_the_text_of_a_pipe(self):
        data = self.two_functions()
        for mode in ("-s", "-a"):
            self.assertEqual(shown(mode, "--format=text", data, NO_COLOR=""),
                             run("annotate", mode, "--format=text", data).out)
        self.refused("annotate", "--format=json", data, saying="text")

    def test_only_less_is_sent_to_the_hottest_line(self):
        self.build(source=LONG)
        stores = self.addresses("main", "movl")
        data = self.record(*((1, store) for store in stores), (9, stores[49]))
        for name in ("less", "other"):
            self.write(name, '#!/bin/sh\necho "with $*."\ncat\n').chmod(0o755)
        first, *lines = shown(data, PAGER=f"{self.dir}/less -S").splitlines()
        top = int(re.fullmatch(r"with -S \+(\d+)\.", first)[1])
        self.assertIn("10 14.5% 53 sink = 1;", squeezed("\n".join(lines[top:top + 12])))
        for pager in (f"{self.dir}/other", f"{self.dir}/less | cat"):
            self.assertEqual(shown(data, PAGER=pager).splitlines()[0], "with .")

    def test_less_goes_no_further_than_the_last_screenful(self):
        self.build(source=LONG)
        stores = self.addresses("main", "movl")
        data = self.record(*((1, store) for store in stores), (9, stores[-1]))
        less = self.write("less", '#!/bin/sh\necho "$*"\ncat\n')
        less.chmod(0o755)
        top, *lines = shown("-a", data, PAGER=str(less)).splitlines()
        self.assertEqual(len(lines[int(top) - 1:]), 23)

    def test_a_named_function_without_lines_is_shown_as_assembly(self):
        self.build("-g0")
        data = self.record((1, self.addresses("twice", "call")[0]))
        self.assertRegex(shown("twice", data), r"(?s)100\.0%[^\n]* <leaf>\n.*no source lines")
        self.assertIn("error:", shown("-s", "twice", data))

    def test_messages_are_broken_at_blanks_except_through_a_link(self):
        words = ["--source", "--assembly", "--output-dir=out"]
        whole = run("annotate", *words, status=1).err
        lines = on_terminal([PROGRAM, "annotate", *words], 30).decode().splitlines()
        self.assertLessEqual(max(map(len, lines)), 30)
        self.assertEqual(" ".join(lines) + "\n", whole)
        link = self.dir / "opannotate"
        link.symlink_to(PROGRAM)
        self.assertEqual(on_terminal([link, *words], 30).decode().splitlines(), [whole.strip()])

    def test_assembly_has_plain_targets_and_numbered_source(self):
        mangled = 'void leaf(void) __asm__("_ZN1a4leafEi"); void leaf'
        self.build(source=SOURCE.replace("void leaf", mangled))
        data = self.record((1, self.addresses("twice", "call")[0]))
        self.assertRegex(shown("-as", data), r"app\.c:12  leaf\(\);\n.*100\.0%.* <a::leaf>\n")
        self.assertIn("<a::leaf(int)>", shown("-a", "-D", "normal", data))
        self.assertIn("<_ZN1a4leafEi>", shown("-a", "-D", "none", data))

    def test_a_word_is_a_function_unless_it_is_an_image(self):
        data = self.two_functions()

        def totals(*words):
            return re.findall(r"/\* (\w+) total", run("annotate", *words, data).out)

        self.assertEqual(totals("twice"), ["twice"])
        self.assertEqual(totals("app"), ["leaf", "twice"])
        self.assertEqual(totals("app", "leaf"), ["leaf"])
        self.assertEqual(totals("app", "libabsent.so"), ["leaf", "twice"])
        self.assertEqual(totals("step"), ["step"])
        self.refused("annotate", "absent", data, saying="no image or function")
        self.refused("annotate", "time::now", data, saying="no symbol")
        self.assertIn("taken for an image",
                      linked("opannotate", "-s", "twice", data, status=1).stderr)
