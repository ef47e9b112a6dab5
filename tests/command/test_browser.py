"""--browse in a terminal. tests/unit/browser.c checks its figures wherever keys lead."""
import os
import re
import signal
import subprocess

from support import ENVIRONMENT, FIXTURES, PROGRAM, PROJECT, Case, needs, run
from support.listings import ProgramCase
from support.terminal import Window, on_terminal, screen

STACKS = "main;load;parse;lex 600\nmain;load;parse 100\nmain;render;lex 200\nmain;idle 100\n"
STOCK = f"archive:{FIXTURES}/guide/stock.tar.xz"


def script(*samples):
    """`perf script` text for (thread, second, event, function, image) each."""
    return "".join(f"t{tid} 1/{tid} {second:.6f}: 1 {event}:\n\t10 {name} (/{image})\n"
                   "\t20 main (/app)\n\n" for tid, second, event, name, image in samples)


@needs("tmux")
class Browsing(ProgramCase):
    def start(self, command, first=r"^rows 1/", size=(80, 24), **env):
        self.write("in", STACKS)
        self.window = Window(self.dir, size, **env)
        self.addCleanup(self.window.close)
        self.window.type(command)
        return self.window.wait_for(first)

    def after(self, keys, pattern):
        self.window.press(*keys.split())
        return self.window.wait_for(pattern)

    def printed_on_quitting(self):
        command = re.findall(r"(?m)^opreport-like .*", self.after("q", r"^opreport-like .*\n\$"))
        return subprocess.run(command[-1], shell=True, cwd=self.dir, env=self.window.env,
                              check=True, capture_output=True, text=True).stdout

    def test_the_screens_of_the_manual(self):
        (self.dir / "fixtures").symlink_to(FIXTURES)
        steps = re.findall(r"(?s)```screen ?(.*?)\n(.*?)```",
                           (PROJECT / "doc/browser.md").read_text())
        self.start("opreport-like --browse archive:fixtures/guide/stock.tar.xz", size=(80, 12))
        self.assertGreater(len(steps), 1)
        for keys, shown in steps:
            self.after(keys, re.escape(shown))

    def test_going_back_returns_to_the_same_place(self):
        self.start("opreport-like --browse in")
        before = self.after("Enter Home", r"^block 1/4")
        self.after("Enter", r"render \[self\]")
        self.after("f", r"--focus='\^render\$'")
        self.after("BSpace Left", re.escape(before))
        self.after("Left Left", "this is the first view")

    def test_the_tree_folds_and_a_search_unfolds_it(self):
        self.start("opreport-like --browse --tree=top-down in", r"^tree 1/7")
        self.assertNotIn("load", self.after("Space", r"^tree 1/1"))
        self.after("/ LEX Enter", r"^tree 4/7")
        self.after("n", r"^tree 6/7")

    def test_every_row_can_be_reached(self):
        self.write("many", "".join(f"main;f{i} {5000 - i}\n" for i in range(5000)))
        self.start("opreport-like --browse many")
        self.after("NPage", r"^rows 21/5000")
        self.after("End", r"f4999\nrows 5000/5000")
        self.after("Enter", r"f4999 \[self\]")

    def test_the_command_is_of_the_very_namesake(self):
        name = "it's<a, b>::f(int, long)"
        self.write("two", script(*[(1, 1, "e", name, "one")] * 2, (1, 1, "e", name, "other")))
        self.start("opreport-like --browse two")
        self.after("j Enter", r"33\.33%.*other")
        text = self.printed_on_quitting()
        self.assertEqual(text.count("[self]"), 1)
        self.assertRegex(text, r"(?m)^1 +33\.3333 +other ")

    def test_a_thread_an_event_and_a_stretch_of_time_from_a_pipe(self):
        self.write("text", script(*[(7 + i % 2, 1 + i / 10, "cycles", f"f{i}", "app")
                                    for i in range(11)], (7, 1.5, "faults", "touch", "app")))
        self.start("cat text | opreport-like --browse -")
        self.after("e", r"^rows 1/11 .* event:cycles$")
        self.after("T", r"^rows 1/2 .*--by=thread")
        self.after("j Enter", r"^rows 1/5 .* tid:8$")
        self.after("c", r"^ *\^\n.*time:0\.10-0\.12")
        shown = self.after("Space NPage Enter", r"^rows 1/2 .* time:0\.10-0\.32$")
        self.assertEqual(re.findall(r"f\d+", shown), ["f1", "f3"])
        self.after("q", r"^opreport-like -l -t0 - event:cycles tid:8 time:0.10-0.32\n\$")
        self.assertEqual(os.listdir(self.dir / "tmp"), [])

    @needs("objdump")
    def test_enter_follows_a_call_in_source_and_in_assembly(self):
        self.start(f"opreport-like --browse {STOCK} --children -i main")
        self.after("a", r"^source .*")
        self.after("Enter", r"^shop::count_missing\b.*\n(.*\n)*source")
        self.after("BSpace a", r"call .*count_missing.*\n(.*\n)*assembly")
        self.after("Enter", r"je .*<shop::count_missing\+")
        self.assertRegex(self.printed_on_quitting(), r"count_missing.* total:")

    @needs("objdump")
    def test_the_hottest_line_goes_by_the_measure_of_the_page_before(self):
        self.build()
        first, second = self.addresses("twice", "call")
        self.record((9, self.addresses("leaf")[0], first + 5), (3, second))
        self.start("opreport-like --browse")
        for keys, line in ("j a", 13), ("BSpace Enter a", 12):
            self.window.press(*keys.split())
            self.window.wait_for(rf"[;[]7m.*% +{line} +leaf", "-e")

    def test_what_an_input_lacks_is_said_and_changes_nothing(self):
        first = self.start("opreport-like --browse in").split("? keys")[0]
        for key, saying in [("a", "annotate needs the address"), ("e", "only one event"),
                            ("m", "--my-code needs images"), ("T", "thread"), ("c", "time"),
                            ("H", "which image"), ("w", "--wall"), ("!", "no warnings"),
                            ("Z", "does nothing"), ("b l", "source lines need")]:
            self.after(key, r"^rows 1/3\n.*" + saying)
            self.after("k", re.escape(first + "? keys"))

    def test_a_block_names_its_callees_images_rather_than_their_one_program(self):
        long = "f" * 36
        self.write("text", script((1, 1, "e", long, "libc.so")).replace("t1", "app")
                   + script((2, 2, "e", "other", "sh")).replace("t2", "sh"))
        self.start("opreport-like --browse text", size=(70, 24))
        self.after("/ ff Enter Enter Up Enter", long + r" +libc\.so\n.*main \[self\]")

    def test_the_advice_fits_the_browser(self):
        self.start(f"opreport-like --browse {FIXTURES}/guide/journal.txt.xz", "w waits")
        self.after("b a", "press w first")
        self.after("w b a", "waiting")
        self.after("w", "w waits")
        self.after("q", r"^opreport-like -l")
        self.window.type(f"opreport-like --browse {FIXTURES}/expected/callgraph-indexer.txt")
        self.window.wait_for("^rows 1/")
        self.after("i", "a pasted report does not tell")

    def test_a_pasted_summary_opens_on_images(self):
        self.start(f"opreport-like --browse {FIXTURES}/opreport/summary/apps.txt", "--by=image")

    def test_warnings_can_be_read(self):
        self.start("opreport-like --browse -e nothing in", "! 1 warning")
        self.after("!", "^warning: -e: no symbol is called nothing")
        self.after("BSpace", "^rows 1/3")

    def test_an_input_that_has_changed_is_not_mixed_in(self):
        self.start("opreport-like --browse in")
        self.write("in", "other 1\n")
        self.after("i", "has changed since")
        self.after("Enter", r"lex \[self\]")

    def test_names_stay_text_without_colour_and_without_utf8(self):
        self.write("odd", "main;\033]0;x\a\033[2Jgröße 5\nmain;" + "long" * 40 + " 1\n")
        self.start("LC_ALL=C NO_COLOR=1 opreport-like --browse odd")
        shown = self.window.wait_for(r"\[2Jgr\?\?e", "-e")
        self.assertTrue(shown.isascii())
        self.assertIn("long", shown)
        self.assertNotRegex(shown, r"\033\[(\d+;)*3[0-8]")

    def test_any_size_of_window(self):
        self.start(f"opreport-like --browse {STOCK}")
        self.after("a", "^source")
        for columns, lines, pattern in [(30, 6, "^source"), (2, 2, r"^\?"), (120, 40, "^source")]:
            self.window.tmux("resize-window", "-x", columns, "-y", lines)
            self.window.wait_for(pattern)
        self.after("BSpace", r"shop::shuffle_and_sort")

    def test_the_cursor_keeps_its_line_when_the_source_goes(self):
        source = self.write("src/ledger.c", (FIXTURES / "workloads/ledger/ledger.c").read_text())
        self.start(f"opreport-like --browse {FIXTURES}/annotate/ledger.tar.xz -i scan "
                   "--base-dirs=/opt/opdemo/src --search-dirs=src")
        self.after("a", "sink /=")
        source.unlink()
        self.window.tmux("resize-window", "-x", 90)
        self.window.wait_for(r"% +20\n")
        self.window.wait_for(r"[;[]7m.*% +20\b", "-e")

    def test_the_terminal_is_restored_after_a_stop_and_after_any_signal(self):
        self.start("stty -g >before; echo started", "^started")
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGQUIT, signal.SIGUSR1,
                       signal.SIGBUS, signal.SIGABRT):
            # A shell of its own runs stty, as bash would set the modes back itself.
            self.window.type("clear; ulimit -c 0; sh -c 'trap : INT; sh -c \"echo \\$\\$ >pid; "
                             "exec opreport-like --browse - <in\"; stty -g | cmp - before && "
                             f"echo same {number:d}'")
            self.window.wait_for("^rows 1/")
            os.kill(int((self.dir / "pid").read_text()), number)
            self.assertNotIn("rows 1/", self.window.wait_for(f"^same {number:d}"))
            self.assertEqual(self.window.tmux("display", "-p", "#{alternate_on}#{cursor_flag}"),
                             "01\n")
            self.assertEqual(os.listdir(self.dir / "tmp"), [])
        self.window.type("opreport-like --browse in")
        self.window.wait_for("^rows 1/")
        self.after("C-z", "Stopped")
        self.window.type("fg")
        self.window.wait_for("^rows 1/")
        self.after("Down", "^rows 2/")

    def test_it_takes_the_terminal_back_after_sigstop(self):
        self.start("sh -c 'echo $$ >pid; exec opreport-like --browse in'")
        os.kill(int((self.dir / "pid").read_text()), signal.SIGSTOP)
        self.window.wait_for("Stopped")
        self.window.type("fg")
        self.window.wait_for(r"\A(?![^$]*Stopped)[^$]*^rows 1/")
        self.after("Down", "^rows 2/")


class WithoutKeys(Case):
    def test_it_needs_a_terminal_that_can_be_drawn_on(self):
        path = self.write("in", STACKS)
        self.refused("--browse", path, saying="needs a terminal")
        for kind in ("dumb", "no-such-kind", ""):
            self.assertIn(f'terminal of type "{kind}"'.encode(),
                          on_terminal([PROGRAM, "--browse", path], 200, TERM=kind))

    def test_options_that_have_no_place_are_refused(self):
        for option in ("-oout", "--format=json", "-d", "--tree=graph", "--branches", "-a", "-n"):
            self.refused("--browse", option, self.write("in", STACKS), saying="has no place for")
        (self.dir / "opreport").symlink_to(PROGRAM)
        done = subprocess.run([self.dir / "opreport", "--browse"], env=ENVIRONMENT,
                              capture_output=True, text=True)
        self.assertIn("run opreport-like", done.stderr)

    def test_the_overview_suggests_it_and_keeps_its_path(self):
        text = screen(self.write("in", STACKS))
        self.assertIn("opreport-like --browse ", text)
        self.assertIn("Hottest call path", text)

    def test_row_prints_one_block_as_it_stands_among_all(self):
        path = self.write("in", STACKS)
        block = run("-c", "--row=parse", path).out.split("-" * 79)[1:-1]
        self.assertEqual(len(block), 1)
        self.assertIn("parse [self]", block[0])
        self.assertIn(block[0], run("-c", path).out)
        for args, saying in [(["-c", "--row=parse #2"], "no row is called"),
                             (["-c", "--row=parse", "-e", "parse"], "leaves out"),
                             (["-c", "--row=parse", "--format=json"], "no place"),
                             (["--row=parse"], "needs --callgraph")]:
            self.refused(*args, path, saying=saying)
