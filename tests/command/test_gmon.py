"""gmon.out as gprof reads it, and the opgprof and opimport links."""
import re
import struct

from support import FIXTURES, Case, Graph, needs, run, sessions, tool, unpacked
from support.listings import ProgramCase, linked


def flat_profile(image, gmon):
    rows = map(str.split, tool("gprof", "-bp", image, gmon).splitlines())
    return {row[-1]: round(float(row[2])) for row in rows
            if row and re.fullmatch(r"[\d.]+", row[0]) and float(row[2])}


def calls(image, gmon):
    """By (caller, callee), as the lines below each function's own have them."""
    found = {}
    for block in tool("gprof", "-bq", image, gmon).split("-" * 47):
        own = re.search(r"(?m)^\[\d+\].* (\S+) \[\d+\]$", block)
        for count, callee in re.findall(r"(\d+)/\d+ +(\S+)", block[own.end():] if own else ""):
            found[own[1], callee] = int(count)
    return found


@needs("gprof")
class Sessions(Case):
    def test_the_program_is_chosen_and_threads_are_merged(self):
        archive = f"archive:{unpacked('threads')}"
        self.assertEqual(linked("opgprof", archive, cwd=self.dir).stdout, "")
        self.assertEqual(
            flat_profile(unpacked("threads") / "opt/opdemo/bin/server", self.dir / "gmon.out"),
            Graph("-l", "-x", "-m", "all", archive).own)

    def test_a_library_has_only_its_own_arcs(self):
        library = "/opt/opdemo/lib/libcodec.so.1"
        linked("opgprof", "-o", self.dir / "out", FIXTURES / "indexer.tar.xz", library)
        arcs = Graph("-c", FIXTURES / "indexer.tar.xz").arcs
        inside = [("codec_inflate", "refill"), ("codec_inflate", "codec_checksum"),
                  ("codec_checksum", "refill")]
        found = calls(f"{unpacked('indexer')}{library}", self.dir / "out")
        self.assertEqual(sorted(found.values()), sorted(arcs[arc] for arc in inside))

    def test_kernel_arcs_have_kernel_addresses(self):
        image = next(unpacked("kernel").glob("boot/vmlinux*"))
        arguments = f"archive:{unpacked('kernel')}", "-p/lib/modules", f"lib-image:{image.name}"
        linked("opgprof", "-o", self.dir / "out", *arguments)
        graph = Graph("-c", *arguments)
        del graph.own["page_fault"]  # gprof gives no size to the function that ends a file's code.
        self.assertEqual(flat_profile(image, self.dir / "out"), graph.own)
        inside = {arc: count for arc, count in graph.arcs.items() if set(arc) <= set(graph.own)}
        self.assertTrue(inside)
        self.assertLessEqual(inside.items(), calls(image, self.dir / "out").items())

    def test_a_threshold_takes_samples_and_leaves_arcs(self):
        ledger = unpacked("annotate/ledger")
        linked("opgprof", "-t", "20", f"archive:{ledger}", cwd=self.dir)
        both = ledger / "opt/opdemo/bin/ledger", self.dir / "gmon.out"
        self.assertEqual(flat_profile(*both), {"fold": 1048})
        self.assertEqual(calls(*both)["settle", "scan"], 208)

    def test_one_image_and_one_event(self):
        kept = self.write("gmon.out", "kept")
        for arguments, saying in [(["opreport/apps.tar.xz"], "one image"),
                                  (["opreport/events.tar.xz"], "one event"),
                                  (["cxx.tar.xz", "lib-image:libc.so.6"], "needs the file")]:
            done = linked("opgprof", "-o", kept, *arguments, cwd=FIXTURES, status=1)
            self.assertIn(saying, done.stderr)
        self.assertEqual(kept.read_text(), "kept")


@needs("gprof")
class MadeUp(ProgramCase):
    def test_counts_past_16_bits(self):
        program = self.build()
        sessions.add(self.dir / "samples/current", program, program,
                     [(self.image.offset("leaf", 4), 200000), (self.image.offset("leaf", 10), 3),
                      (self.image.offset("main", 4), 65535)], mtime=int(program.stat().st_mtime))
        linked("opgprof", "--session-dir", self.dir, cwd=self.dir)
        self.assertEqual(flat_profile(program, self.dir / "gmon.out"),
                         {"leaf": 200003, "main": 65535})

    def test_the_first_and_last_byte_stay_in_their_functions(self):
        names = ["one", "two", "three"]  # Each takes seven bytes, so some start at odd addresses.
        program = self.build(source="".join(f"void {n}() {{}}" for n in names) + "int main() {}")
        self.assertEqual({self.image.symbols[name] % 2 for name in names[1:]}, {0, 1})
        data = self.record(*((1, self.addresses(name)[end]) for name in names for end in (0, -1)))
        run("-o", self.dir / "gmon.out", data)
        self.assertEqual(flat_profile(program, self.dir / "gmon.out"), dict.fromkeys(names, 2))

    def test_an_arc_counts_once_in_a_stack(self):
        program = self.build()
        hot = self.addresses("leaf")[1]
        first, second = (call + 5 for call in self.addresses("twice", "call"))
        outer = self.addresses("main", "call")[0] + 5
        data = self.record((3, hot, first, outer), (2, hot, second, outer))
        gmon = self.write("out", run("--format=gmon", data).stdout)
        self.assertEqual(calls(program, gmon), {("main", "twice"): 5, ("twice", "leaf"): 5})
        self.refused("--format=gmon", "--by=line", data, saying="no place for --by")

    def test_the_order_in_which_arcs_are_found_changes_no_byte(self):
        self.build()
        hot, call = self.addresses("leaf")[1], self.addresses("twice", "call")[0] + 5
        stacks = (3, hot, call), (2, call, self.addresses("main", "call")[0] + 5)
        gmon = run("--format=gmon", "--jobs=1", self.record(*stacks)).stdout
        self.assertEqual(run("--format=gmon", "--jobs=4", self.record(*stacks[::-1])).stdout, gmon)
        at = self.image.symbols
        self.assertEqual(list(struct.iter_unpack("=BQQI", gmon[-42:])),
                         sorted([(1, at["twice"], at["leaf"], 3), (1, at["main"], at["twice"], 2)]))


class Opimport(Case):
    def test_it_copies_and_loses_nothing(self):
        data = sessions.sample_file([(16, 3)], layout="0.9.7-arm", order=">")
        arguments = "-a", self.write("abi", ""), "-o", self.dir / "copy"
        linked("opimport", *arguments, self.write("foreign", data))
        self.assertEqual((self.dir / "copy").read_bytes(), data)
        self.assertIn("exists", linked("opimport", *arguments, self.dir / "foreign",
                                       status=1).stderr)
        self.assertIn("no OProfile sample file",
                      linked("opimport", *arguments, self.write("text", "x"), status=1).stderr)
