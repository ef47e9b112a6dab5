"""The formats other than text, read back by us or by Python's parsers."""
import csv
import io
import os
import re
import xml.etree.ElementTree as ET
from html.parser import HTMLParser

from support import PROGRAM, Case, Graph, recording, run
from support import perfdata as perf
from support.page import page_data
from support.terminal import on_terminal

HOSTILE = ["</script><img src=x>", "=cmd|'x'!A1", 'say "hi", \\ & go', "a;b", "\x1b[2Jwipe"]


class Page(HTMLParser):
    """A page's tags with their attributes' names, and the text of each script by its id."""

    def __init__(self, text):
        super().__init__()
        self.tags, self.scripts, self.script = [], {}, None
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, [name for name, _ in attrs]))
        self.script = dict(attrs).get("id", "code") if tag == "script" else None

    def handle_endtag(self, tag):
        self.script = None

    def handle_data(self, data):
        if self.script:
            self.scripts[self.script] = self.scripts.get(self.script, "") + data


def by_frame(graph):
    """Own samples, children and arcs. Folded text calls an unnamed row [BASE NAME OF ITS IMAGE]."""
    def frame(name):
        return f"[{os.path.basename(name)}]" if name.startswith("/") else name

    return ({frame(name): count for name, count in graph.own.items()},
            {frame(name): count for name, count in graph.children.items()},
            {(frame(caller), frame(callee)): n for (caller, callee), n in graph.arcs.items()})


class Exports(Case):
    def test_folded_and_pprof_read_back_to_the_same_graph(self):
        for name in ("fp-pie", "dwarf-shared"):
            original = Graph("-c", "-mlib", *recording(name))
            for form in ("folded", "pprof"):
                again = Graph("-c", "-", stdin=run(f"--format={form}", *recording(name)).stdout)
                self.assertEqual(by_frame(again), by_frame(original), (name, form))

    def test_pprof_keeps_the_whole_text_report(self):
        stored = run("--format=pprof", "-g", *recording("fp-pie")).stdout
        self.assertEqual(run("-cgw", "-", stdin=stored).out, run("-cgw", *recording("fp-pie")).out)

    def test_thresholds_and_filters_apply_and_totals_stay(self):
        stacks = "main;a 90\nmain;b 9\nmain;c 1\n"
        self.assertEqual(run("--format=folded", "-t5", "-", stdin=stacks).out,
                         "main;[below threshold] 1\nmain;a 90\nmain;b 9\n")
        self.assertEqual(run("--format=folded", "--focus=b", "-", stdin=stacks).out, "main;b 9\n")
        self.assertEqual(re.findall(r'tooltip="(\w+)"',
                                    run("--format=dot", "-t10", "-", stdin=stacks).out),
                         ["main", "a"])

    def test_folded_against_a_baseline_has_both_counts(self):
        self.assertEqual(run("--format=folded", "--baseline", self.write("old", "a 1\nb 2\n"), "-",
                             stdin="b 3\n").out, "a 1 0\nb 2 3\n")

    def test_the_extension_picks_the_format(self):
        for name, start in [("a.json", b"{"), ("a.HTML", b"<!"), ("a.pb.gz", b"\x1f\x8b"),
                            ("callgrind.out.1", b"# callgrind"), ("a.dot", b"digraph"),
                            ("a.log", b"CPU")]:
            run("-l", "-o", self.dir / name, "-", stdin="a;b 1\n")
            self.assertTrue((self.dir / name).read_bytes().startswith(start), name)


class HostileNames(Case):
    def setUp(self):
        super().setUp()
        names = [name.encode() for name in HOSTILE] + [b"bad\xff\xfe"]
        self.write("tmp/perf-1.map", b"".join(b"%x 10 %s\n" % (0x1000 + 16 * i, name)
                                              for i, name in enumerate(names)))
        made = perf.Recording(events=["<e>\x07"])
        made.comm("\x1b]0;<&>")
        made.mmap("//anon", 0x1000, 0x1000)
        for i in range(len(names)):
            made.sample(0x1001 + 16 * i, 0x1001)
        self.source = "-R", self.dir, self.write("perf.data", made.file())
        self.shown = {*HOSTILE[:-1], r"\x1b[2Jwipe", r"bad\xff\xfe"}

    def test_no_format_has_control_bytes_or_bad_utf8(self):
        for form in "text xml json csv folded callgrind dot svg html".split():
            done = run("-c", "-Vall", f"--format={form}", *self.source)
            self.assertNotRegex((done.stdout + done.stderr).decode().replace("\r\n", "\n"),
                                "[\0-\b\x0b-\x1f]", form)

    def test_json_xml_and_svg_give_the_names_back(self):
        self.assertEqual(set(Graph("-l", *self.source).names), self.shown)
        root = ET.fromstring(run("-Xl", *self.source).out)
        self.assertEqual({data.get("name") for data in root.iter("symboldata")}, self.shown)
        picture = "".join(ET.fromstring(run("--format=svg", *self.source).out).itertext())
        self.assertEqual({name for name in self.shown if name in picture}, self.shown)

    def test_csv_starts_no_formula(self):
        rows = csv.DictReader(io.StringIO(run("-l", "--format=csv", *self.source).out))
        self.assertEqual({row["symbol"] for row in rows},
                         self.shown - {HOSTILE[1]} | {"'" + HOSTILE[1]})

    def test_a_semicolon_makes_no_frame(self):
        folded = run("--format=folded", *self.source).out
        self.assertEqual({line.count(";") for line in folded.splitlines()}, {1})

    def test_the_page_has_the_names_as_data_and_gains_no_tag(self):
        page = Page(run("--format=html", *self.source).out)
        self.assertEqual(page.tags, Page(run("--format=html", "-", stdin="a;b 1\n").out).tags)
        self.assertEqual(set(page_data(*self.source)["tables"][0]["names"]), self.shown)

    def test_the_pages_script_never_turns_text_into_markup(self):
        code = Page(run("--format=html", *self.source).out).scripts["code"]
        sinks = re.findall(r"(?:inner|outer|insertAdjacent)HTML|document\.write", code)
        self.assertEqual(sinks, [])


class Terminal(Case):
    def test_colour_only_there_and_not_under_no_color(self):
        command = [PROGRAM, "-l", "--baseline", self.write("old", "a 900\nb 100\n"),
                   self.write("new", "a 100\nb 900\n")]
        self.assertIn(b"\x1b[", on_terminal(command))
        self.assertNotIn(b"\x1b[", on_terminal(command, NO_COLOR="1"))
        self.assertNotIn("\x1b[", run(*command[1:]).out)

    def test_a_signal_erases_the_progress_bar(self):
        os.mkfifo(pipe := self.dir / "slow")
        slow = (f"{PROGRAM} {pipe} & (yes 'a;b 1' | head -99999; sleep 2; kill $!; sleep 1) "
                f">{pipe}")
        self.assertRegex(on_terminal(["sh", "-c", slow]), rb" s\x1b\[K\r\x1b\[K[^,]*$")

    def test_slow_work_shows_progress(self):
        os.mkfifo(pipe := self.dir / "slow")
        slow = f"(yes 'a;b 1' | head -99999; sleep 1.3; echo 'a 1') >{pipe} & {PROGRAM} {pipe}"
        self.assertRegex(on_terminal(["sh", "-c", slow]),
                         rb"(?s)\r[^\n]*reading[^\r]*, \d+\.\d s.*100000")
