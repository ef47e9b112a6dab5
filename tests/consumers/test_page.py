"""What the HTML page says, in headless Chromium, and whether it works in Firefox."""
import os
import re

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select

from command.test_pprof import pprof
from support import FIXTURES, Case, needs, recording, run, unpacked
from support import perfdata as perf
from support.browsers import Firefox, chromium, until
from support.page import CUT_REPORT, SOURCE, STACKS, two_threads

WIDTHS = 390, 1024, 1440
FRAME = 22  # pixels
DEEP = ";".join(f"level{i}" for i in range(90)) + " 10\n"
MANY = "".join(f"main;f{i} {1000 - i}\n" for i in range(400))
CUT_BY_IMAGE = """CPU: Core 2, speed 2000 MHz (estimated)
Profiling through timer interrupt
samples  %        image name               app name                 symbol name
500      50.0000  libz.so                  gzip                     deflate
200      20.0000  libz.so                  gzip                     crc32
100      10.0000  libc.so.6                tar                      memcpy
"""


def at_each_width(test):
    def repeated(self):
        for width in WIDTHS:
            with self.subTest(width=width):
                self.resize(width)
                test(self)
    return repeated


class InChromium(Case):
    @classmethod
    def setUpClass(cls):
        cls.browser = chromium()
        cls.addClassCleanup(cls.browser.quit)

    def setUp(self):
        super().setUp()
        self.resize(1440)

    def tearDown(self):
        self.assertEqual(self.browser.get_log("browser"), [])
        self.assertEqual(self.evaluate("performance.getEntriesByType('resource')"), [])

    def resize(self, width, height=800):
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def visit(self, address):
        self.browser.get("about:blank")
        self.browser.get(address)

    def open(self, *arguments, stacks=STACKS, at=""):
        self.made = run("-o", self.dir / "page.html", *arguments or ["-"], stdin=stacks)
        self.visit((self.dir / "page.html").as_uri() + at)
        until(lambda: self.all("body[data-ready]"))
        # Once its size is known, the table replaces its rows.
        self.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame("
                      "() => requestAnimationFrame(done))))")

    def evaluate(self, expression, *arguments):
        return self.browser.execute_script(f"return {expression}", *arguments)

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        return self.all(selector)[0]

    def texts(self, selector):
        return self.evaluate("[...document.querySelectorAll(arguments[0])]"
                             ".map(e => e.textContent.trim())", selector)

    def names(self):
        return self.texts("#table-body .name")

    def selects(self, name):
        until(lambda: self.texts("#selected-name") == [name])

    def press(self, *keys):
        ActionChains(self.browser, 0).send_keys(*keys).perform()

    def touch(self, *points):
        """Puts a finger on the first point of the window, and lifts it at the last."""
        for i, (x, y) in enumerate(points):
            self.browser.execute_cdp_cmd("Input.dispatchTouchEvent", {
                "type": "touchMove" if i else "touchStart", "touchPoints": [{"x": x, "y": y}]})
        self.browser.execute_cdp_cmd("Input.dispatchTouchEvent",
                                     {"type": "touchEnd", "touchPoints": []})

    def zoomed(self, graph="whole"):
        return self.one(f"#{graph}-flame").get_attribute("data-zoomed")

    def point_at(self, graph, across, row):
        """Moves the mouse to a fraction of a graph's width, in a row of those in sight."""
        flame = self.one(f"#{graph}-flame")
        self.evaluate("arguments[0].parentElement.parentElement.scrollIntoView()", flame)
        width, height = flame.size["width"], flame.size["height"]
        return ActionChains(self.browser, 0).move_to_element_with_offset(
            flame, int((across - 0.5) * width), (FRAME * row + 10) % height - height // 2)

    def tooltip(self, *place):
        self.point_at(*place).perform()
        return self.texts("#tooltip > div")[:2]


class Reading(InChromium):
    def compare(self):
        old = "main;parse_the_document;lex 600\nmain;emit_the_document;lex 400\n"
        new = "main;parse_the_document;lex 300\nmain;emit_the_document;lex 900\n"
        self.open("--baseline", self.write("old", old), "-", stacks=new)

    def cut_off(self, selector):
        return self.evaluate("[...document.querySelectorAll(arguments[0])].filter(e => "
                             "e.scrollWidth > e.clientWidth).map(e => e.textContent)", selector)

    @at_each_width
    def test_names_come_first(self):
        self.compare()
        self.assertEqual(self.texts("#callers a"), ["emit_the_document", "parse_the_document"])
        self.assertEqual(self.cut_off("html, header, .name"), [])
        self.open(unpacked("threads"))
        self.assertEqual(self.cut_off("html, header, #callers .name"), [])
        self.assertGreater(self.one("#class").size["width"], 150)

    @at_each_width
    def test_a_path_is_cut_at_its_front(self):
        self.open(stacks="/opt" + "/long" * 40 + "/libz.so 1\n")
        outer, inner = (self.one(each).rect for each in ("#table-body .name", "#table-body bdi"))
        self.assertLess(inner["x"], outer["x"] - 100)
        self.assertAlmostEqual(inner["x"] + inner["width"], outer["x"] + outer["width"], delta=2)

    @at_each_width
    def test_a_function_is_cut_around_its_own_name(self):
        self.open(stacks="outer::" * 40 + "tally(int) 1\n")
        until(lambda: self.names()[0].startswith("…outer::"))
        self.assertRegex(self.names()[0], "::tally$")
        self.assertEqual(self.cut_off(".name"), [])

    @at_each_width
    def test_a_comparison_has_totals_old_figures_marks_and_a_legend(self):
        self.compare()
        self.assertIn("from 1000 to 1200, +20.0%", self.one("#notices").text)
        cells = self.all("#callers .was, #callers .change")
        self.assertEqual([cell.text.strip() for cell in cells],
                         ["was 400", "+500*", "was 600", "−300*"])
        self.assertRegex(self.one("#legend").text, r"red grew, blue shrank\s\* beyond noise")
        self.assertEqual(self.one("#sort-self-change").text, "Self change")
        Select(self.one("#sort")).select_by_visible_text("growth of total")
        self.assertEqual(self.names()[0], "emit_the_document")
        self.one("#sort-total-change").click()
        self.assertEqual(self.names()[0], "parse_the_document")

    def test_shares_are_compared_in_points(self):
        self.open("--compute=delta", "--baseline", self.write("old", "x;a 600\nx;b 400\n"), "-",
                  stacks="x;a 400\nx;b 600\n")
        self.assertEqual(self.texts("#table-body .self.marked"), ["−20.00*", "+20.00*"])

    @at_each_width
    def test_a_flat_report_has_no_totals_and_its_notes(self):
        self.open(stacks=CUT_REPORT)
        self.assertEqual(self.texts("#table-head button"), ["Function", "Self"])
        self.assertIn("Total unknown", self.one("#selected-figures").text)
        self.assertEqual(self.texts("#lists p"), ["Unknown: the input has no calls."] * 2)
        self.assertIn("20.00% unlisted", self.one("#title").text)
        told = [line.removeprefix("opreport-like: ") for line in self.made.err.splitlines()]
        self.assertIn("has no callers", told[0])
        self.assertEqual([each.text for each in self.all("#notices li")], told)
        self.assertEqual(self.one("#command").text, f"opreport-like -o {self.dir}/page.html -")

    @at_each_width
    def test_what_a_cut_baseline_leaves_out_is_not_zero(self):
        self.open("--baseline", self.write("old", CUT_REPORT), "-",
                  stacks="lex 500\nparse 300\nemit 200\n")
        self.press("/", "emit", Keys.ENTER)
        self.assertIn("Self 20.00% (200 samples), was unlisted\n",
                      self.one("#selected-figures").text)
        self.assertEqual(self.texts("#table-body .change"), ["?"])

    @at_each_width
    def test_a_function_seen_only_as_a_caller_is_unknown(self):
        self.open(stacks=run("-c", "-i", "lex", "-", stdin=STACKS).out)
        self.one("#callers a").click()
        self.selects("parse")
        self.assertEqual(self.texts("#selected-figures div"), ["Self unknown", "Total unknown"])
        self.assertIn("Unknown", self.one("#callees").text)

    def test_an_upper_bound_is_explained(self):
        self.open(unpacked("indexer"))
        self.assertIn("≤", "".join(self.texts("#table-body .total")))
        self.assertIn("≤ at most", self.one("#legend").text)

    def test_groups_of_a_cut_paste_are_bounds(self):
        self.open(stacks=CUT_BY_IMAGE)
        for group in ("image", "command"):
            Select(self.one("#group")).select_by_visible_text(group)
            self.assertEqual(self.texts("#table-body .share"), ["≥70.00%", "≥10.00%"])
            self.assertRegex(self.one("#selected-figures").text, "^Self ≥70.00%")
            self.assertEqual(self.texts("#legend > span"), ["≥ at least", "colours go by image"])

    def test_the_legend_has_only_the_signs_on_the_screen(self):
        self.open("--baseline", self.write("old", CUT_REPORT), "-",
                  stacks="lex 500\nparse 300\nemit 200\n")
        self.assertIn("? not in the input", self.texts("#legend > span"))
        self.press("/", "lex")
        self.assertEqual(self.texts("#legend > span"), [])

    def test_frames_have_their_functions_colours_beside_a_flat_baseline(self):
        self.open("--baseline", self.write("old", "lex 500\nparse 500\n"), "-",
                  stacks="main;lex 800\nmain;parse 200\n")
        self.press("2")
        colours = self.evaluate("page.graphs.flames.zoom.level(2)"
                                ".map(box => page.graphs.colour(box.node))")
        self.assertEqual([colour.split()[0] for colour in colours], ["hsl(4", "hsl(216"])

    def test_matches_in_a_cut_paste_are_a_bound(self):
        self.open(stacks="  60.00%  a  a  [.] lex\n        |\n        ---lex\n           main\n")
        self.press("2", "/", "lex")
        self.assertEqual(self.one("#status").text, "Found in 1 place, at least 60.00% of all")

    def test_a_total_that_may_be_more_or_less_is_no_bound(self):
        self.open(FIXTURES / "expected/callgraph-everything.txt")
        self.assertEqual({each[0] for each in self.texts("#table-body .total .share")}, {"≥", "~"})
        self.assertNotIn("at most", self.one("#legend").text)

    def test_counts_of_events_have_their_unit(self):
        made = perf.Recording(events=["page-faults"])
        made.mmap("/bin/a", 0)
        for period in (100, 7000):
            made.sample(1, period=period)
        self.open(self.write("faults", made.file()))
        self.assertIn("page-faults · 7,100 events in 2 samples", self.one("#title").text)
        self.assertEqual(self.texts("#table .self .amount"), ["events", "7,100"])
        self.assertEqual(self.texts("#callees h3 span")[0][:8], "events; ")
        self.evaluate("navigator.clipboard.writeText = async text => window.copied = text")
        self.press("c")
        self.assertRegex(self.evaluate("copied"), r"\npage-faults · 7,100 events.*\n.* of +events ")

    def test_a_session_shows_samples_and_compares_events(self):
        self.open(unpacked("indexer"))
        self.assertRegex(self.one("#selected-figures").text, r"[MG] events in [\d,]+ samples\)")
        unit, first = self.texts("#table .self .amount")[:2]
        self.assertEqual(unit, "samples")
        self.assertIn(f" in {first} samples", self.one("#selected-figures").text)
        self.open("--baseline", unpacked("indexer"), unpacked("after"))
        self.assertRegex(self.one("#callers h3 span").text, "^events; ")
        for cell in ("amount", "change"):
            self.assertRegex(self.one(f"#callers .{cell}").text, r"\d [kMG]")

    @at_each_width
    def test_the_verdict_of_the_gate_comes_first(self):
        page = run("--format=html", "--fail-above=5", "--baseline",
                   self.write("old", "main;a 6000\n"), "-", stdin="main;a 9000\n", status=3)
        self.visit(self.write("gate.html", page.out).as_uri())
        until(lambda: self.all("body[data-ready]"))
        self.assertEqual(self.one("#gate").rect["y"], 0)
        self.assertEqual(self.texts("#gate li"), [line.removeprefix("opreport-like: ").strip()
                                                  for line in page.err.splitlines()])
        self.assertRegex(self.one("#gate").text, "^Gate failed")

    @at_each_width
    def test_a_long_name_is_a_short_heading(self):
        names = [f"long shop::tally<std::{kind}<{'std::basic_string<char>, ' * 20}long> >(int)"
                 for kind in ("map", "unordered_map")]
        self.open(stacks=f"main;{names[0]} 2\nmain;{names[1]} 1\n")
        self.assertEqual(self.texts("#selected-name"), ["shop::tally<std::map<…>>"])
        self.assertLess(self.one("#whole").size["height"], 25)
        self.one("#whole-name").click()
        self.assertEqual(self.cut_off("#whole-name"), [])
        self.assertEqual(self.one("#whole-name").text, names[0])
        self.open("--demangle=none", "-", stacks=f"main;{names[0]} 2\n")
        self.assertRegex(self.one("#selected-name").text, "tally")
        self.assertLess(self.one("#selected-name").size["height"], 55)

    def test_times_stand_beside_shares(self):
        self.open(*recording("fp-pie"))
        self.assertRegex(self.one("#table-body .self").text, r"^\d+ ms\s33.66%$")

    def test_classes_and_themes_switch(self):
        self.open(unpacked("threads"))
        self.assertFalse(self.one("#tab-flame").is_displayed())
        before = self.one("#title").text, self.one("body").value_of_css_property("color")
        Select(self.one("#class")).select_by_index(1)
        self.one("#theme").click()
        self.assertNotEqual(self.one("#title").text, before[0])
        self.assertNotEqual(self.one("body").value_of_css_property("color"), before[1])

    def test_lines_sites_and_source_lead_to_the_callee(self):
        self.open("--with-sources", *two_threads(self))
        self.assertEqual(self.texts("#hot-lines .place"), ["program.c:2"])
        self.assertEqual(self.texts("#callers .aside"), ["program.c:5, 6"])
        self.assertIn(SOURCE.splitlines()[1].strip(), self.texts("#source .text"))
        self.assertEqual(self.all("#source b"), [])
        self.one("#callers a").click()
        self.selects("main")
        self.assertEqual(self.texts("#hot-lines .place, #hot-lines .figure:not(.self) .share"),
                         ["program.c:5", "75.00%", "program.c:6", "25.00%"])
        self.one("#source a").click()
        self.selects("leaf")

    def test_a_group_leads_to_its_functions(self):
        self.open(*two_threads(self))
        Select(self.one("#group")).select_by_visible_text("thread")
        self.assertEqual(self.names(), ["reader (tid 7)", "writer (tid 8)"])
        self.one("#table-body .row:last-child").click()
        self.assertEqual(self.texts("#members a, #members .share"), ["leaf", "25.00%"])
        self.one("#members a").click()
        self.selects("leaf")

    def test_a_block_is_copied_with_short_names_under_the_whole_one(self):
        self.open(stacks="main;A<int>::operator|(int) 3\nmain 1\n")
        self.assertEqual(self.texts("#selected-name, #whole-name"),
                         ["A::operator|", "A<int>::operator|(int)"])
        self.evaluate("navigator.clipboard.writeText = async text => window.copied = text")
        self.one("#copy-text").click()
        self.assertEqual(self.evaluate("copied").splitlines(), [
            "A<int>::operator|(int)",
            "Profile · 4 samples",
            "             share       of  samples  name",
            "self        75.00%      all        3  A::operator|",
            "total       75.00%      all        3  A::operator|",
            "called by  100.00%  callers        3  main",
            "calls      100.00%    calls        3  [self]"])
        self.one("#copy-markdown").click()
        self.assertIn("| self | 75.00% | all | 3 | `A::operator\\|` |\n", self.evaluate("copied"))

    def test_a_copied_comparison_names_its_columns_and_its_mark(self):
        self.compare()
        self.evaluate("navigator.clipboard.writeText = async text => window.copied = text")
        self.one("#copy-text").click()
        lines = self.evaluate("copied").splitlines()
        self.assertRegex(lines[2], "share +of +samples +old share +old samples +change +name")
        self.assertEqual(lines[-1], "Signs: * beyond noise.")

    def test_what_a_list_leaves_out_is_its_last_line(self):
        self.open("-t30", "-", stacks="main;a 35\nmain;b 25\nmain;c 25\nmain 15\n",
                  at="#row=main")
        self.assertEqual(self.texts("#callees .name, #callees .share"),
                         ["a", "35.00%", "[others]", "65.00%"])

    def test_halves_are_rounded_as_in_the_text(self):
        self.open(stacks="a 31\nb 1\n")
        self.assertEqual(self.texts("#table-body .share"), ["96.88%", "3.12%"])

    def test_units_are_those_of_the_text(self):
        weights = [7, 999, 1000, 1024, 1125, 1280, 9994, 9996, 10000, 99940, 99960, 999400, 999600,
                   3355443, 72 * 10**11, 2 * 10**15][::-1]
        for unit in ("nanoseconds", "bytes", "widgets"):
            with self.subTest(unit=unit):
                made = self.write(unit, pprof([("cost", unit)],
                                              [(f"f{weight}", weight) for weight in weights]))
                self.open(made)
                amounts = [each.replace(",", "").replace("µ", "u")
                           for each in self.texts("#table-body .self .amount")]
                text = run("-l", "--absolute", "-n", made).out
                self.assertEqual(amounts, re.findall(r"(\d+(?:\.\d+)?(?: [^\d ]+)?) +f\d+$", text,
                                                     re.MULTILINE))
                self.assertEqual(len(amounts), len(weights))

    def test_changes_are_those_of_the_picture(self):
        old = self.write("old", "a 30000\nb 1600\nc 77\n")
        new = self.write("new", "a 12345\nb 1700\nc 70\nd 5\n")
        for how in ("--compute=cost", "--compute=delta"):
            with self.subTest(how=how):
                self.open(how, "--baseline", old, new)
                titles = self.evaluate("[...document.querySelectorAll('#table-body .self.change')]"
                                       ".map(e => e.title)")
                changes = [re.search("[−+].*", title)[0].replace("−", "-").replace("*", "")
                           for title in titles]
                picture = run("--format=svg", how, "--baseline", old, new).out
                self.assertCountEqual(changes, re.findall(r"<title>[a-d] .*%, ([-+].*?)\)</title>",
                                                          picture))
                self.assertEqual(len(changes), 4)

    def test_the_text_of_a_stale_source_is_marked(self):
        source = two_threads(self)
        os.utime(self.dir / "program.c", (2**32, 2**32))
        self.open("--with-sources", *source)
        self.assertIn("(may not fit) return n + 1", self.one("#hot-lines").text)

    def test_a_file_is_found_by_the_lines_that_were_inlined_from_it(self):
        self.open(*two_threads(self))
        self.assertEqual(self.evaluate(
            "loadProfile('data').then(({main, lines, packed}) => {"
            "  lines.files[lines.starts[main.names.indexOf('main')]] ="
            "    packed.paths.push('geo.h') - 1;"
            "  return main.names.filter((_, row) => findMatches(main, 'file:geo.h')[row]); })"),
            ["main"])

    def test_names_stay_text(self):
        names = ["</script><img src=x onerror=alert(1)>", "<!--", "\"'&lt", "__proto__"]
        self.open("--demangle=none", "-",
                  stacks="".join(f"main;{name} {9 - i}\n" for i, name in enumerate(names)))
        self.assertEqual(self.names(), [*names, "main"])
        self.assertEqual(self.all("img"), [])

    @at_each_width
    def test_a_file_that_was_cut_says_so(self):
        whole = run("--format=html", "-", stdin=MANY).out
        for size in (1000, len(whole) // 2, len(whole) - 500):
            self.visit(self.write("cut.html", whole[:size]).as_uri())
            until(lambda: "cut short" in self.one("#trouble").text)
            self.assertNotIn("Error", self.one("#trouble").text)


@needs("firefox-esr")
class InFirefox(Case):
    def test_the_page_and_the_picture_work(self):
        browser = Firefox(self.dir / "profile")
        self.addCleanup(browser.quit)
        for name in ("page.html", "flame.svg"):
            run("-o", self.dir / name, "-", stdin=MANY)
        browser.connect()
        browser.call("Navigate", url=(self.dir / "page.html").as_uri())
        until(lambda: browser.evaluate("document.body.dataset.ready"))
        browser.press(Keys.DOWN * 250)
        until(lambda: browser.evaluate("location.hash") == "#row=f250")
        self.assertEqual(browser.evaluate("document.querySelector('h2').textContent"), "f250")
        browser.press("2/f399" + Keys.ENTER)
        self.assertEqual(browser.evaluate("document.querySelector('#whole-flame').dataset.zoomed"),
                         "f399")
        run("-o", self.dir / "times.html", FIXTURES / "guide/cache.txt.xz")
        browser.call("Navigate", url=(self.dir / "times.html").as_uri() + "#mine=1")
        until(lambda: browser.evaluate("document.title.endsWith('my code')"))
        strip = browser.evaluate("document.querySelector('#activity').getBoundingClientRect()")
        browser.drag(*((strip["x"] + part * strip["width"], strip["y"] + 5) for part in (0.5, 0.7)))
        self.assertRegex(browser.evaluate("document.title"), r"samples · time:4\.9\d-[67]\.\d\d · ")
        browser.call("Navigate", url=(self.dir / "flame.svg").as_uri())
        self.assertEqual(browser.evaluate("document.querySelector('#search').textContent.trim()"),
                         "Search")
