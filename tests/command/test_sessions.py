"""OProfile sessions: every layout, names, and the samples that opreport loses."""
import shutil

from support import FIXTURES, Case, Graph, run, sessions, tool, unpacked
from support.images import Image

SOURCE = """#include <stdio.h>
int leaf(int n) { return n * 3 + puts("x"); }
int middle(int n) { return leaf(n) + 1; }
int main(int n, char **v) { return middle(n); }
"""


class Written(Case):
    def setUp(self):
        super().setUp()
        self.image = Image(self.compile("root/bin/app", SOURCE))
        self.root, self.at = self.dir / "root", self.image.offset
        self.session = self.root / "var/lib/oprofile/samples/current"

    def add(self, counts, image="/bin/app", session=None, **more):
        return sessions.add(session or self.session, "/bin/app", image, counts, **more)

    def test_every_layout_in_both_byte_orders(self):
        for layout in sessions.LAYOUTS:
            for order in "<>":
                with self.subTest(layout=layout, order=order):
                    self.add([(self.at("leaf"), 7), (self.at("main", 1), 2)],
                             layout=layout, order=order)
                    self.add([((self.at("middle", 4), self.at("leaf")), 5)], callee="/bin/app",
                             layout=layout, order=order)
                    graph = Graph("-c", self.root)
                    self.assertEqual((graph.own, graph.arcs),
                                     ({"leaf": 7, "main": 2}, {("middle", "leaf"): 5}))
                    self.assertIn("863.25 MHz", run(self.root).out)

    def test_stubs_and_gaps_keep_their_samples(self):
        self.add([(self.at(".plt", 16), 4), (1, 3)])
        self.assertEqual(Graph("-l", self.root).own, {"puts@plt": 4, "/bin/app": 3})

    def test_arcs_from_missing_images_and_generated_code_are_kept(self):
        self.add([(self.at("leaf"), 9)])
        self.add([((64, self.at("leaf")), 5)], image="/lib/gone.so", callee="/bin/app")
        self.add([((64, self.at("leaf")), 4)], image="{anon:anon}/7.0x1000.0x2000",
                 callee="/bin/app")
        graph = Graph("-c", self.root)
        self.assertEqual(graph.arcs, {("/lib/gone.so", "leaf"): 5,
                                      ("anon (tgid:7 range:0x1000-0x2000)", "leaf"): 4})
        self.assertEqual(graph.err.count("gone.so"), 1)

    def test_a_stripped_library_has_its_exported_names(self):
        library = Image(self.compile("root/lib/l.so", SOURCE, "-shared", "-fPIC", "-s"))
        self.add([(library.offset("middle"), 6)], image="/lib/l.so")
        self.assertEqual(Graph("-l", self.root).own, {"middle": 6})

    def test_a_separate_debug_file(self):
        self.add([(self.at("leaf"), 6)])
        digits = self.image.build_id
        debug = self.write(f"root/usr/lib/debug/.build-id/{digits[:2]}/{digits[2:]}.debug", "")
        tool("objcopy", "--only-keep-debug", self.image.path, debug)
        tool("strip", self.image.path)
        self.assertEqual(Graph("-l", self.root).own, {"leaf": 6})

    def test_a_symbol_may_have_more_samples_than_one_entry_can_hold(self):
        self.add([(self.at("leaf", plus % 4), 2**31 + plus) for plus in range(9)])
        self.assertEqual(Graph("-l", self.root).own, {"leaf": 9 * 2**31 + 36})

    def test_sessions_add_up(self):
        for name in "ab":
            self.add([(self.at("leaf"), 6)], session=self.session.parent / name)
        self.assertEqual(Graph("-l", f"archive:{self.root}", "session:a,b").own, {"leaf": 12})

    def test_two_axes_at_once(self):
        for number, (event, thread) in enumerate((e, t) for t in "12" for e in "AB"):
            self.add([(self.at("leaf"), number + 1)], event=f"{event}.1000.0",
                     thread=f"1.{thread}.all")
        self.assertEqual([c["samples"] for c in Graph("-l", self.root).json["classes"]],
                         [1, 2, 3, 4])

    def test_an_archived_kernel_is_not_named_from_this_one(self):
        sessions.add(self.session, "/bin/app", "/proc/kallsyms", [(0x10, 5)], kernel=True)
        graph = Graph("-l", self.root)
        self.assertIsNone(graph.json["symbols"][0]["name"])
        self.assertIn("--kallsyms", graph.err)

    def test_bad_files_are_named_and_skipped(self):
        good = self.add([(self.at("leaf"), 6)])
        for data in (b"", b"not samples" * 20, good.read_bytes()[:90]):
            self.add([], image="/lib/bad.so").write_bytes(data)
            graph = Graph("-l", self.root)
            self.assertEqual(graph.own, {"leaf": 6})
            self.assertRegex(graph.err, "skipped .*bad.so")

    def test_a_damaged_image_costs_only_its_names(self):
        self.add([(self.at("leaf"), 6)])
        self.add([(64, 2)], image="/lib/bad.so")
        self.write("root/lib/bad.so", self.image.path.read_bytes()[:70])
        self.assertEqual(Graph("-l", self.root).own, {"leaf": 6, "/lib/bad.so": 2})

    def test_no_arcs_says_how_to_record_them(self):
        self.add([(self.at("leaf"), 6)])
        done = run("-c", self.root)
        self.assertIn("leaf [self]", done.out)
        self.assertIn("--callgraph", done.err)

    def test_losses_are_told(self):
        self.add([(self.at("leaf"), 60)])
        self.write(self.session / "stats/total_samples", "100\n")
        self.write(self.session / "stats/lost_records", "40\n")
        self.assertRegex(run(self.root).err, r"\b40\b.*lost|lost.*\b40\b")

    def test_no_samples_says_where_it_looked(self):
        self.refused(self.root, saying="no samples in .*root: looked")


class Fixtures(Case):
    def test_kernel_and_generated_code_lose_nothing(self):
        for name, samples, arcs, *more in [("kernel", 7691, 2469, "-p", "/lib/modules"),
                                           ("jit", 8580, 24164)]:
            graph = Graph("-c", unpacked(name), *more)
            self.assertEqual((sum(graph.own.values()), sum(graph.arcs.values())), (samples, arcs))

    def test_smart_names_are_shorter_and_count_the_same(self):
        def own_by_place(graph):
            return {(row["image"], row["address"]): row["self"] for row in graph.json["symbols"]}

        normal, smart, raw = (Graph("-cw", "-D", style, unpacked("cxx"))
                              for style in ("normal", "smart", "none"))
        self.assertIn("std::allocator", "".join(normal.names))
        self.assertLess(len("".join(smart.names)), len("".join(normal.names)))
        self.assertTrue(any(name.startswith("_Z") for name in raw.names))
        self.assertEqual(own_by_place(smart), own_by_place(normal))
        self.assertEqual(own_by_place(raw), own_by_place(normal))

    def test_tar_and_zip_read_as_the_directory(self):
        expected = run("-c", unpacked("indexer")).out
        for kind in ("tar", "gztar", "bztar", "zip"):
            packed = shutil.make_archive(self.dir / "session", kind, unpacked("indexer"))
            self.assertEqual(run("-c", packed).out, expected, kind)
        self.assertEqual(run("-c", "-", stdin=(FIXTURES / "indexer.tar.xz").read_bytes()).out,
                         expected)
