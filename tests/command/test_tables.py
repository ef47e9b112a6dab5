"""CSV and JSON of each view, on inputs whose answers can be worked out by hand."""
import csv
import io

from support import Case, Graph, run
from support import perfdata as perf

STACKS = "main;a;b 6\nmain;a 3\nmain;c;b 1\n"


def table(columns, *args, **more):
    """The named columns of each CSV row, joined by blanks. Others may be added at any time."""
    rows = csv.DictReader(io.StringIO(run("--format=csv", *args, **more).out))
    return [" ".join(row[column] for column in columns.split()) for row in rows]


class Stacks(Case):
    def tree(self, *options):
        graph = Graph(*options, "-", stdin=STACKS)
        return [(graph.names[node["under"]], node["depth"], graph.names[node["symbol"]],
                 node["counts"][0]["samples"]) for node in graph.json["tree"]]

    def test_json_tree_of_callers(self):
        self.assertEqual(self.tree("--tree=graph"),
                         [("b", 0, "b", 7), ("b", 1, "a", 6), ("b", 2, "main", 6), ("b", 1, "c", 1),
                          ("b", 2, "main", 1), ("a", 0, "a", 3), ("a", 1, "main", 3)])

    def test_json_tree_of_callees(self):
        self.assertEqual(self.tree("--tree=graph", "--tree-order=caller", "--children", "-imain"),
                         [("main", 0, "main", 10), ("main", 1, "a", 9), ("main", 2, "b", 6),
                          ("main", 1, "c", 1), ("main", 2, "b", 1)])

    def test_json_tree_under_a_threshold(self):
        self.assertEqual(self.tree("--tree=graph", "-t50"),
                         [("b", 0, "b", 7), ("b", 1, "a", 6), ("b", 2, "main", 6)])

    def test_csv_children(self):
        self.assertEqual(table("symbol samples percent children_samples children_percent",
                               "-l", "--children", "-", stdin=STACKS),
                         ["main 0 0.000000 10 100.000000", "a 3 30.000000 9 90.000000",
                          "b 7 70.000000 7 70.000000", "c 0 0.000000 1 10.000000"])

    def test_csv_call_graph(self):
        columns = "symbol relation other_symbol samples percent"
        self.assertEqual(table(columns, "-c", "-", stdin=STACKS)[:6],
                         ["b self  7 70.000000", "b caller c 1 14.285714", "b caller a 6 85.714286",
                          "a self  3 30.000000", "a caller main 9 100.000000",
                          "a callee b 6 66.666667"])
        self.assertIn("a callee b 6 60.000000", table(columns, "-c%", "-", stdin=STACKS))


class Images(Case):
    """Two programs share a library. The one with fewer samples weighs more."""

    def setUp(self):
        super().setUp()
        made = perf.Recording()
        for pid, name, own, shared, period in [(1, "one", 4, 1, 60), (2, "two", 1, 3, 175)]:
            made.comm(name, pid=pid)
            made.mmap(f"/bin/{name}", 0x100000, pid=pid)
            made.mmap("/lib/libx.so", 0x300000, pid=pid)
            for address in [0x100010] * own + [0x300010] * shared:
                made.sample(address, pid=pid, period=period)
        self.source = "-R", self.dir, self.write("perf.data", made.file())

    def summary(self, *options):
        return table("app image samples", *options, *self.source)

    def test_csv_summary(self):
        self.assertEqual(table("class app image samples weight percent", *self.source),
                         ["cycles /bin/two /lib/libx.so 3 525 52.500000",
                          "cycles /bin/two /bin/two 1 175 17.500000",
                          "cycles /bin/one /bin/one 4 240 24.000000",
                          "cycles /bin/one /lib/libx.so 1 60 6.000000"])

    def test_json_summary(self):
        self.assertEqual([(entry["app"], entry["image"], entry["self"][0]["samples"])
                          for entry in Graph(*self.source).json["images"]],
                         [("/bin/two", "/lib/libx.so", 3), ("/bin/two", "/bin/two", 1),
                          ("/bin/one", "/bin/one", 4), ("/bin/one", "/lib/libx.so", 1)])

    def test_images_are_selected_as_in_a_session(self):
        self.assertEqual(self.summary("image:*one"),
                         ["/bin/one /bin/one 4", "/bin/one /lib/libx.so 1"])
        self.assertEqual(self.summary("lib-image:*libx.so"),
                         ["/bin/two /lib/libx.so 3", "/bin/one /lib/libx.so 1"])
        for option in ("-x", "image-exclude:*libx.so"):
            self.assertEqual(self.summary(option), ["/bin/one /bin/one 4", "/bin/two /bin/two 1"])


class Addresses(Case):
    def source(self, made):
        self.write("tmp/perf-1.map", "1000 100 f\n2000 100 g\n")
        return "-R", self.dir, self.write("perf.data", made.file())

    def start(self, **more):
        made = perf.Recording(**more)
        made.mmap("//anon", 0x1000, 0x2000)
        return made

    def branches(self):
        """In each sample f calls g, which then loops twice; the newest branch comes first."""
        made = self.start(fields=perf.BRANCHES, branch_kinds=perf.ANY_BRANCH)
        for _ in range(3):
            made.sample(0x2004, branches=[(0x2020, 0x2000, 1, 12), (0x2020, 0x2000, 0, 10),
                                          (0x1010, 0x2000, 0, 5)])
        return self.source(made)

    def test_csv_details(self):
        made = self.start()
        for address in (0x1008, 0x1004, 0x1008, 0x1008, 0x2010):
            made.sample(address)
        self.assertEqual(table("symbol address samples percent", "-d", *self.source(made)),
                         ["f 0x1004 1 25.000000", "f 0x1008 3 75.000000", "g 0x2010 1 100.000000"])

    def test_csv_branches(self):
        self.assertEqual(table("from_symbol to_symbol count percent mispredicted cycles",
                               "--branches", *self.branches()),
                         ["g g 6 66.666667 3 66", "f g 3 33.333333 0 15"])

    def test_csv_branches_by_address(self):
        self.assertEqual(table("from_address to_address count", "--branches", "-d",
                               *self.branches()), ["0x2020 0x2000 6", "0x1010 0x2000 3"])

    def test_csv_blocks(self):
        self.assertEqual(table("from_address to_address count cycles average_cycles", "--blocks",
                               *self.branches()), ["0x2000 0x2020 6 66 11.00"])
