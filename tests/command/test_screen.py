"""Text on a terminal: it fits, says what it leaves out, and reads back as an input."""
import json
import random
import re
import unicodedata

from support import FIXTURES, PROGRAM, Case, Graph, damage, run, unpacked
from support import perfdata as perf
from support.profiles import Profile
from support.terminal import on_terminal, screen

BEFORE, AFTER = (f"archive:{FIXTURES}/guide/{name}.tar.xz" for name in ("before", "after"))
LONG = "ns::" + "Outer<std::vector<int, std::allocator<int> > >::" * 4


def width(line):
    return sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line)


def script(*samples):
    """Each is an event, a period, a count and frames, leaf first."""
    return "".join(
        (f"app 7 [001] 1.5: {period} {event}:\n"
         + "".join(f"\t10 {frame}\n" for frame in frames) + "\n") * count
        for event, period, count, *frames in samples)


def rows(text):
    return [line.split() for line in text.splitlines() if re.match(r" *(\d|- )", line)]


class Fitting(Case):
    def check(self, *args, naming):
        for columns in (40, 80, 200):
            with self.subTest(args=args[:4], columns=columns):
                text = screen(*args, columns=columns)
                self.assertEqual([line for line in text.splitlines() if width(line) > columns], [])
                self.assertIn(naming, text)
                self.assertNotIn("unit mask", text)

    def test_every_view_of_long_names(self):
        made = script(*((event, 999, 9 + i, f"{LONG}leaf(int) (/opt/{'long/' * 30}libwide.so)",
                         f"{'長い' * 40}{i} (/bin/app)", "main (/bin/app)")
                        for event in ("cycles", "instructions", "cpu-clock") for i in range(3)))
        path = self.write("in", made)
        for view in ("-l", "-c", "-lfa", "-l -D normal", "-c --children --absolute -a",
                     "--by=thread,cpu,command,symbol", "--tree=top-down", "--tree=graph",
                     "--tree=fractal --children", "--tree=flat", "-l --separate=tid"):
            self.check(*view.split(), path, naming="%")
            if "-a" not in view:
                self.check(*view.split(), f"--baseline={path}", path, naming="Compared by")
        self.check("-c", "-D", "normal", path, naming="leaf")
        self.check("-f", path, naming="libwide.so")
        self.check("-l", "{", path, "}", "{", path, "}", naming="diff %")

    def test_every_view_of_lines_and_addresses(self):
        for view in ("-dg", "-lgwa", "--by=line", "-cg --call-sites", "--by=line --tree=top-down"):
            self.check(*view.split(), BEFORE, naming="fold")
        for how in ("cost", "delta", "ratio", "wdiff:1,2"):
            self.check("-c", f"--compute={how}", f"--baseline={BEFORE}", AFTER, naming="scan")
        self.assertRegex(screen("-l", "--compute=ratio", f"--baseline={BEFORE}", AFTER),
                         r"53.92% +292 ms +916 ms +0.319 +-624 ms +-68.1% +\* +fold")

    def test_branches_and_blocks(self):
        self.write("tmp/perf-1.map", f"1000 100 {LONG}from()\n2000 100 {LONG}to()\n")
        made = perf.Recording(fields=perf.BRANCHES, branch_kinds=perf.ANY_BRANCH)
        made.mmap("//anon", 0x1000, 0x2000)
        made.sample(0x2004, branches=[(0x2020, 0x2000, 1, 9), (0x1040, 0x2000, 0, 5)])
        path = self.write("perf.data", made.file())
        for view in ("--branches", "--branches -d", "--blocks", f"--branches --baseline={path}",
                     f"--compute=cycles --baseline={path}"):
            self.check(*view.split(), "-R", self.dir, path, naming="::to")

    def test_the_layout(self):
        self.assertEqual(screen("-c", "-i", "fold", "--global-percent", BEFORE),
                         "cpu-clock:u: 1.19 s in 2370 samples\n"
                         "Image: ledger\n\n"
                         "samples   share    time  function\n" + "-" * 42 + "\n"
                         "  1831     77.26%  916 ms  settle\n"
                         "1831     77.26%  916 ms  fold\n"
                         "  1831     77.26%  916 ms  fold [self]\n" + "-" * 42 + "\n")

    def test_scripts_and_files_get_opreports_text(self):
        (link := self.dir / "opreport").symlink_to(PROGRAM)
        wanted = run("-c", BEFORE).out
        self.assertEqual(screen("-c", "--format=text", BEFORE), wanted)
        self.assertEqual(screen("-c", "-o", "-", BEFORE), wanted)
        self.assertIn(b"unit mask", on_terminal([link, "-c", BEFORE], NO_COLOR="1"))

    def test_the_image_gives_way_to_the_name(self):
        path = self.write("in", script(("cycles", 9, 2, f"{'x' * 50} (/lib/libc.so.6)"),
                                       ("cycles", 9, 1, "main (/bin/app)")))
        self.assertEqual(rows(screen("-l", path, columns=100))[0][-2:], ["x" * 50, "libc.so.6"])
        self.assertEqual(rows(screen("-l", path, columns=75))[1][-2:], ["9", "main"])

    def test_what_has_no_room_is_named(self):
        self.assertRegex(screen("-lwa", BEFORE, columns=40), r'No room for "cum\.", "cum\. %"')
        self.assertNotIn("No room", screen("-lwa", BEFORE))
        path = self.write("in", script(*((f"event{i}", 9, 1 + i, f"{'f' * 30} (/a)")
                                         for i in range(5))))
        self.assertEqual(len(rows(screen("-l", path, columns=200))[0]), 5 * 3 + 1)
        self.assertEqual(rows(screen("-ln", path)), [["1", "100.00%", "9", "f" * 30, "a"]])
        self.assertIn("The first of 5 events; event:NAME picks", screen("-ln", path))
        self.assertIn("--merge=tid", screen("-l", unpacked("threads"), columns=50))

    def test_names_that_are_cut_alike_keep_what_differs(self):
        path = self.write("in", "".join(f"ns::{kind}::{'Wide' * 20}::get {count}\n"
                                        for kind, count in (("tree", 7), ("hash", 3))))
        self.assertEqual([row[-1] for row in rows(screen("-l", path))],
                         ["…::tree…::get", "…::hash…::get"])
        self.assertIn("…::hash…::get", screen(path))
        self.assertEqual([row[0] for row in rows(screen("-l", "-i", "…::hash…::get", path))], ["3"])

    def test_a_narrow_guide_starts_under_its_parent(self):
        path = self.write("in", "".join(f"{'f;' * i}g 1\n" for i in range(1, 30)))
        lines = screen("--tree=top-down", path).split("function\n")[1].splitlines()
        for parent, child in zip(lines[:5], lines[1:]):
            self.assertEqual(child.rindex("|-"), parent.rindex("f"))

    def test_the_path_leads_to_my_function_if_that_has_much_more(self):
        path = self.write("in", script(*(
            ("cycles", 9, 5, f"copy{i} (/usr/lib/libc.so.6)", "load (/opt/app)", "main (/opt/app)")
            for i in range(9))))
        self.assertIn("with 100.0% of all\n  main > load\n", screen(path))

    def test_the_total_of_chosen_functions_is_their_own(self):
        self.assertIn("0 samples, in the chosen functions, without callees",
                      screen("-c", "-i", "main", self.write("in", "main;f 3\n")))

    def test_the_figures_of_addresses_stand_under_their_titles(self):
        lines = screen("-d", BEFORE).split("\n\n")[1].splitlines()
        self.assertEqual({line.index("%") + 1 for line in lines[1:5]},
                         {lines[0].index("share") + len("share")})

    def test_the_overview_says_that_stacks_break_off(self):
        text = screen(self.write("in", script(
            ("cycles", 9, 9, "copy (/usr/lib/libc.so.6)", "[unknown] ([unknown])"),
            ("cycles", 9, 1, "work (/opt/app)", "main (/opt/app)"))))
        self.assertIn("stacks break off, so 90% has no frame of yours", text)
        self.assertIn("Next\n  opreport-like record COMMAND", text)

    def test_a_deep_tree_keeps_its_names_and_depths(self):
        names = [f"function_number_{i}" for i in range(60)]
        path = self.write("in", "".join(f"{';'.join(names[:i + 1])} 1\n" for i in range(60)))
        for view in (["--tree=top-down"],
                     ["--tree=graph", "--children", "--tree-order=caller", "-i", names[0]]):
            nodes = re.findall(r"(?m)(?:\[\+(\d+)\] *)?( *)`- ?(\S+)$", screen(*view, path))
            self.assertEqual([name for _, _, name in nodes][-59:], names[1:])
            self.assertGreater(int(nodes[-1][0]), 10)


class LeavingOut(Case):
    def folded(self, name, large, small, each=1):
        return self.write(name, "".join(f"main;big{i} {n}\n" for i, n in enumerate(large))
                          + "".join(f"main;small{i} {each}\n" for i in range(small)))

    def test_the_last_line_says_what_is_left_out(self):
        path = self.folded("in", [600, 300], 100)
        text = screen("-l", path)
        self.assertEqual(rows(text), [["600", "60.00%", "big0"], ["300", "30.00%", "big1"]])
        self.assertEqual(text.splitlines()[-1], "Left out: 100 rows (10.00%); -t 0 shows all.")
        self.assertEqual(len(rows(screen("-l", "-t", "0", path))), 102)
        self.assertNotIn("Left out", screen("-l", "-t", "40", path))
        self.assertRegex(screen("-c", path), r"(?s)\n0 +0.00% +main\n.*and 100 small calls; -t 0")
        self.assertIn("branches below 0.5% (10.00% in all)", screen("--tree=top-down", path))
        self.assertIn("chains below 0.5%",
                      screen("--tree=graph", "--children", "--tree-order=caller", path))

    def test_a_flat_profile_gets_a_screenful(self):
        text = screen("-l", self.write("in", "".join(f"m;f{i} {i}\n" for i in range(1, 1001))))
        self.assertEqual(len(rows(text)), 16)
        self.assertIn("984 rows (96.83%)", text)
        self.assertEqual(len(rows(screen("-l", self.folded("equal", [], 1000)))), 1000)
        self.assertIn("and chains below 0.5%", screen("--tree=graph", self.dir / "in"))

    def test_named_rows_and_other_orders(self):
        path = self.folded("in", [300, 600], 100)
        names = [f"small{i}" for i in range(30)]
        self.assertEqual(len(rows(screen("-l", "-i", ",".join(["big1", *names]), path))), 31)
        self.assertEqual(rows(screen("-lra", path)), [["300", "400", "30.00%", "40.00%", "big0"],
                                                      ["600", "1000", "60.00%", "100.00%", "big1"]])

    def test_a_small_row_that_changed_stays_and_the_gate_sees_all(self):
        old = self.folded("old", [90000, 100], 100, each=10)
        new = self.folded("new", [90000, 600], 100, each=10)
        self.assertCountEqual([row[-1] for row in rows(screen("-l", f"--baseline={old}", new))],
                              ["big0", "big1"])
        command = f"{PROGRAM} -l --baseline={old} {new} --fail-above=0.3 -i big1; echo status $?"
        self.assertIn(b"status 3", on_terminal(["sh", "-c", command]))


class ReadingBack(Case):
    def again(self, text, *args, **more):
        return screen(*args, self.write("copied", text), **more)

    def test_the_screen_comes_out_again(self):
        for view in ("-l", "-c", "-l --children", "-c --children --absolute", "--by=line", "-lg",
                     "-c --by=line", "-la", "-dw", "-cg"):
            with self.subTest(view=view):
                text = screen(*view.split(), "-t", "0", BEFORE, columns=100)
                coloured = screen(*view.split(), "-t", "0", BEFORE, columns=100, colour=True)
                captured = "".join(f"{line:100}\n" for line in text.splitlines())
                self.assertNotEqual(coloured, text)
                for copy in (coloured, f"me@box:~$ opreport-like -l\n{captured}me@box:~$\n"):
                    self.assertEqual(self.again(copy, *view.split(), "-t", "0", columns=100), text)
                    self.assertEqual(run(*view.split(), self.dir / "copied").err, "")
                bare = text[text.index("\n", text.index("function")):]
                self.assertEqual(rows(self.again(bare, *view.split(), "-t", "0", columns=100)),
                                 rows(text))

    def test_lines_add_up_to_their_functions(self):
        text = screen("--by=line", "-t", "0", BEFORE)
        self.assertEqual(Graph("-l", "-", stdin=text).own, {"fold": 1831, "scan": 539})
        cut = Graph("-l", "-", stdin=screen("--by=line", "-t", "15", BEFORE))
        self.assertIn("missing from their functions", cut.err)

    def test_what_was_left_out_is_unlisted(self):
        text = screen("-l", self.write("in", "a 700001\nb 200003\n"
                                       + "".join(f"c{i} 997\n" for i in range(100))))
        graph = Graph("-l", "-", stdin=text)
        self.assertEqual((graph.own, graph.total), ({"a": 700001, "b": 200003}, 999704))

    def test_a_cut_or_damaged_copy(self):
        text = screen("-l", BEFORE)
        for end in ("270 m", "22.7"):
            graph = Graph("-l", "-", stdin=text[:text.index(end) + len(end)])
            self.assertEqual((graph.own, graph.total), ({"fold": 1831}, 2370))
            self.assertIn("cut short", graph.err)
        self.refused("-l", "-", stdin=text.replace("270 ms", "370 ms"), saying="fit no total")

    def test_events_threads_and_value_types(self):
        events = self.write("in", script(("cycles", 100000, 3, "f (/a)"),
                                         ("cpu-clock", 250000, 2, "f (/a)"),
                                         ("cpu-clock", 250000, 5, "g (/a)")))
        weights = self.write("weights", "main;f 73000000\nmain;g 21500000\nmain 5500000\n")
        for source, view in ((events, "-l"), (unpacked("threads"), "-l"), (weights, "-c")):
            text = screen(view, "-t", "0", source, columns=250)
            self.assertEqual(self.again(text, view, "-t", "0", columns=250), text)

    def test_functions_that_are_cut_alike_stay_apart(self):
        one, other = (f"{'x' * 90}{middle}{'y' * 90}" for middle in "ab")
        text = screen("-c", self.write("in", f"main;{one};f 7\nmain;{other} 3\nmain;{one} 2\n"))
        graph = Graph("-c", "-", stdin=text)
        self.assertEqual(sorted(graph.children.values()), [3, 7, 9, 12])
        path = self.write("copied", text)
        self.assertIn("names are short or cut", run("-l", path, path).err)

    def test_a_screen_does_not_differ_from_its_profile(self):
        names = [f"ns::{'Wide' * 20}{c}::f(int)" for c in "AB"] + [f"ns::{'N' * 70}::g(int)", "h"]
        path = self.write("in", script(("cycles", 9, 300, "main (/bin/app)"), *(
            ("cycles", 9, 200 + i, f"{name} (/lib/libstdc++.so.6.0.30)")
            for i, name in enumerate(names))))
        text = screen("-l", path)
        self.assertRegex(text, r"(?s)libstdc\S*….*#2")
        compared = screen("-l", f"--baseline={self.write('copied', text)}", path, columns=200)
        self.assertEqual(len(rows(compared)), 4)
        self.assertNotIn(" * ", compared.split("function")[-1])

    def test_other_views_are_refused(self):
        for view in ("--tree=top-down", "--by=thread", "-c --call-sites", f"-l --baseline={AFTER}"):
            text = screen(*view.split(), BEFORE)
            self.refused("-l", "-", stdin=text, saying="the text of -l or -c")
            self.refused("-l", "-", stdin=text.split("\n\n")[1].split("\n", 1)[1], saying=r"\d: ")
            self.assertEqual(Graph("-l", "-", stdin=text + screen("-l", BEFORE)).total, 2370)

    def test_random_profiles_after_mishaps(self):
        understood = 0
        for seed in range(150):
            rng = random.Random(seed)
            view = [rng.choice(["-c", "-c", "-l"]), "-t", "0",
                    *(c for c in ("-a", "--children") if rng.random() < 0.3)]
            source = self.write("in", Profile(rng).script(rng if rng.random() < 0.5 else None))
            clean = screen(*view, source, columns=rng.choice([80, 120]))
            text, mishaps = damage.damaged(clean, rng)
            with self.subTest(seed=seed, mishaps=mishaps, view=view):
                done = run(view[0], "--format=json", "-", stdin=text, status=(0, 1))
                if done.returncode:
                    self.assertRegex(done.err, r"standard input:\d+: |on lines? \d")
                    continue
                understood += 1
                got, wanted = (json.loads(out) for out in (
                    done.out, run(view[0], "--format=json", "-", stdin=clean).out))
                self.assertEqual([got["symbols"], got.get("arcs")],
                                 [wanted["symbols"], wanted.get("arcs")])
                if "-a" not in view:  # a running share may differ in its last digit
                    self.assertEqual(*(re.findall(r"(\d+) +([\d.]+%)", shown) for shown in (
                        self.again(clean, *view, columns=200), clean)))
        self.assertGreater(understood, 140)
