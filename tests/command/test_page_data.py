"""What the HTML page and the SVG flame graph hold, without a browser."""
import xml.etree.ElementTree as ET

from support import Case, Graph, recording, run, unpacked
from support.page import CUT_REPORT, SOURCE, STACKS, page_data, two_threads

SVG = "{http://www.w3.org/2000/svg}"
PERF_REPORT = """# Overhead  Command  Shared Object  Symbol
# ........  .......  .............  .........
#
    60.00%  app      app            [.] lex
    40.00%  app      app            [.] parse
"""


def samples(figures):
    return figures[0]["now"]["samples"]


def own_samples(table):
    return dict(zip(table["names"], samples(table["self"])))


class Data(Case):
    def test_rows_and_classes_are_those_of_the_other_formats(self):
        threads = two_threads(self)
        stored = self.write("stored", run("--format=pprof", "--separate=tid", *threads).stdout)
        for source in (recording("dwarf-shared"), [unpacked("threads")], [stored], threads,
                       ["--separate=tid", *threads]):
            data, report = page_data(*source), Graph("-c", "--children", *source).json
            self.assertEqual([each["now"]["samples"][0] for each in data["whole"]],
                             [each["samples"] for each in report["classes"]], source)
            for ours, theirs in (("self", "self"), ("total", "children")):
                self.assertEqual(samples(data["tables"][0][ours]),
                                 [row[theirs][0]["samples"] for row in report["symbols"]], source)

    def test_groupings_are_offered_where_the_input_has_them(self):
        tables = {table["kind"]: table for table in page_data(*two_threads(self))["tables"]}
        self.assertEqual(own_samples(tables["command"]), {"reader": 3, "writer": 1})
        self.assertEqual(own_samples(tables["thread"]), {"reader (tid 7)": 3, "writer (tid 8)": 1})
        self.assertEqual([table["kind"] for table in page_data("-", stdin=STACKS)["tables"]],
                         ["function"])
        self.assertEqual([table["kind"] for table in page_data(unpacked("indexer"))["tables"]],
                         ["function", "image", "file"])

    def test_a_perf_report_needs_no_thread_column(self):
        data = page_data("-", stdin=PERF_REPORT)
        self.assertEqual(data["tables"][0]["names"], ["lex", "parse"])
        self.assertFalse(data["classes"][0]["now"]["counted"])

    def test_source_leaves_the_machine_only_on_request(self):
        source = two_threads(self)
        self.assertNotIn("private remark", str(page_data(*source)))
        found, = page_data("--with-sources", *source)["lines"]["sources"]
        self.assertEqual(found["text"], SOURCE.splitlines())

    def test_no_header_keeps_the_command_out(self):
        self.assertIn("'--hide=a b'", page_data("--hide=a b", "-", stdin=STACKS)["command"])
        self.assertEqual(page_data("-n", "-", stdin=STACKS)["command"], "")
        self.assertIn("--format=svg", run("--format=svg", "-", stdin=STACKS).out)
        self.assertNotIn("--format=svg", run("--format=svg", "-n", "-", stdin=STACKS).out)

    def test_weights_with_fractions_stay_exact(self):
        side = page_data("-", stdin="a 1.5\nb 0.25\n")["tables"][0]["self"][0]["now"]
        self.assertEqual([n * side["step"] / side["scale"] for n in side["weights"]], [1.5, 0.25])


class Picture(Case):
    def boxes(self, *arguments, stdin=STACKS):
        """Each box's tooltip, and its width as a percentage of the picture's."""
        self.root = ET.fromstring(run("--format=svg", *arguments, "-", stdin=stdin).out)
        return {box.find(f"{SVG}title").text: round(float(box.find(f"{SVG}rect").get("width"))
                                                    / 11.8)
                for box in self.root.findall(f"{SVG}g/{SVG}g")}

    def test_an_included_function_brings_all_that_passes_through_it(self):
        self.assertEqual(self.boxes("-i", "parse"), {
            "all (70 samples, 70.00%)": 100, "main (70 samples, 70.00%)": 100,
            "parse (70 samples, 70.00%)": 100, "lex (50 samples, 50.00%)": 71})

    def test_what_is_left_out_has_a_box(self):
        self.assertEqual(self.boxes(stdin=CUT_REPORT)["[unlisted] (200 samples, 20.00%)"], 20)
        self.assertEqual(self.boxes("-t30")["[below threshold] (25 samples, 25.00%)"], 25)

    def test_labels_are_short_and_tooltips_whole(self):
        whole = "std::vector<int>::push_back(int const&)"
        self.assertIn(f"{whole} (1 samples, 100.00%)", self.boxes(stdin=f"{whole} 1\n"))
        self.assertEqual([text.text for text in self.root.findall(f"{SVG}g/{SVG}g/{SVG}text")],
                         ["all", "std::vector::push_back"])

    def test_notices_and_a_cut_baseline_are_told(self):
        boxes = self.boxes("--baseline", self.write("old", CUT_REPORT), stdin="lex 5\nemit 5\n")
        self.assertIn("emit (5 samples, 50.00%; not listed in the baseline)", boxes)
        self.assertIn("the baseline lists only 80.00%", "".join(self.root.itertext()))
