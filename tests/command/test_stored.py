"""Files that a release wrote open whole in every later one."""
import json

from support import FIXTURES, Case, Graph


def figures(counts):
    """Weights are rounded, since report text gives them only as shares."""
    return sorted([count["samples"], round(count["weight"], -3)] for count in counts)


class Release010(Case):
    place = FIXTURES / "stored/0.1.0"

    def check(self, name, *options):
        report = Graph("-c", *options, self.place / name).json
        expected = json.loads((self.place / "contents.json").read_text())[name]
        rows = [f"{symbol['image']} {symbol['name']}" for symbol in report["symbols"]]
        self.assertCountEqual([[column["name"], column["samples"]] for column in report["classes"]],
                              expected["classes"])
        self.assertCountEqual([[row, figures(symbol["self"])]
                               for row, symbol in zip(rows, report["symbols"])],
                              expected["symbols"])
        self.assertCountEqual([[rows[arc["caller"]], rows[arc["callee"]], figures(arc["counts"])]
                               for arc in report["arcs"]], expected["arcs"])

    def test_pprof_with_lines_and_inlined_frames(self):
        self.check("lines.pb.gz", "-g", "--inline")

    def test_pprof_of_two_events(self):
        self.check("events.pb.gz")

    def test_pprof_by_thread(self):
        self.check("threads.pb.gz", "--separate=tid")

    def test_call_graph_text(self):
        self.check("callgraph.txt")

    def test_text_with_children(self):
        self.check("children.txt")
