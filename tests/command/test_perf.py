"""perf.data: its containers, its processes, and where names come from."""
import gzip
import http.server
import lzma
import os
import re
import shutil
import threading

from support import FIXTURES, Case, Graph, needs, recording, run, tool
from support import perfdata as perf
from support.images import Image

SOURCE = """volatile int sink;
static inline __attribute__((always_inline)) void folded_in(void) { sink++; }
__attribute__((noinline)) void leaf(void) { folded_in(); }
__attribute__((noinline)) void middle(void) { leaf(); sink = 1; }
int main(void) { middle(); return 0; }
"""
BASE, HIGH = 0x400000, 0x7f0000000000


class WithProgram(Case):
    def setUp(self):
        super().setUp()
        self.image = Image(self.compile("root/bin/app", SOURCE, "-O1", "-g"))
        self.leaf, self.middle, self.main = (BASE + self.image.offset(name, 5 * (name != "leaf"))
                                             for name in ("leaf", "middle", "main"))

    def start(self, **more):
        made = perf.Recording(**more)
        made.comm("app")
        made.mmap("/bin/app", BASE)
        return made

    def read(self, made, *options, **more):
        data = made if isinstance(made, bytes) else made.file()
        return Graph("-c", f"--root={self.dir}/root", self.write("perf.data", data), *options,
                     **more)


class Containers(WithProgram):
    def fill(self, **more):
        made = self.start(**more)
        for i in range(300):
            made.sample(self.leaf, self.middle, self.main)
            made.sample(self.middle, self.main)
            if i % 50 == 0:
                made.round()
        return made

    def check(self, graph):
        self.assertEqual(graph.own, {"leaf": 300, "middle": 300})
        self.assertEqual(graph.arcs, {("middle", "leaf"): 300, ("main", "middle"): 600})

    def test_file_and_pipe_in_both_byte_orders(self):
        for order in "<>":
            made = self.fill(order=order)
            for data in (made.file(), made.pipe(), gzip.compress(made.file())):
                self.check(self.read(data))
                self.check(Graph("-c", f"--root={self.dir}/root", "-", stdin=data))

    @needs("zstd")
    def test_records_that_straddle_compressed_ones(self):
        made = self.fill()
        made.compress(97)
        self.check(self.read(made))
        self.check(self.read(made.pipe()))

    def test_a_directory_with_mappings_in_a_later_part(self):
        made = self.fill()
        records, made.records = made.records, []
        self.write("threads/data", made.file(directory=True))
        self.write("threads/data.0", b"".join(records[300:]))
        self.write("threads/data.1", b"".join(records[:300]))
        self.check(Graph("-c", f"--root={self.dir}/root", self.dir / "threads"))

    def test_a_killed_perf(self):
        self.check(self.read(self.fill().file(killed=True)))

    def test_a_cut_file_gives_what_is_left_and_the_offset(self):
        graph = self.read(self.fill().file()[:20000])
        self.assertTrue(100 < graph.total < 600)
        self.assertRegex(graph.err, r"offset 19\d\d\d")

    def test_lost_samples_are_told_as_a_share(self):
        made = self.fill()
        made.side(2, made.words([1, 200]))
        self.assertRegex(self.read(made).err, r"200 .*25\.00%")

    def test_inputs_of_different_kinds_add_up(self):
        folded = self.write("more.folded", "main;leaf 5\n")
        self.assertEqual(self.read(self.fill(), folded).total, 605)

    def test_an_unknown_format_lists_the_known_ones(self):
        self.refused(self.write("x", "hello\n"), saying="perf.data.*pprof.*folded")


class Processes(WithProgram):
    def test_fork_inherits_and_exec_drops(self):
        made = self.start()
        made.fork(1, 2)
        made.sample(self.leaf, pid=2)
        made.comm("other", pid=2)
        made.sample(self.leaf, pid=2)
        made.sample(self.leaf, pid=1)
        self.assertEqual(self.read(made).own, {"leaf": 2, "[unknown]": 1})

    def test_an_exec_is_called_from_the_program_before(self):
        made = self.start()
        made.comm("other")
        made.sample(perf.KERNEL_TEXT, self.leaf, self.middle)
        made.mmap("/bin/other", HIGH)
        made.sample(perf.KERNEL_TEXT, self.leaf)
        made.sample(perf.KERNEL_TEXT, HIGH, self.main)
        children = self.read(made).children
        self.assertEqual([children.get(name) for name in ("leaf", "middle", "main")], [2, 1, None])

    def test_a_missing_image_is_weighed_by_the_stacks_through_it(self):
        made = self.start()
        made.mmap("/lib/gone.so", HIGH)
        made.sample(HIGH, self.main, HIGH + 9)
        made.sample(self.leaf, HIGH + 9, self.main, HIGH + 9)
        made.sample(self.leaf, self.main)
        made.sample(self.leaf, self.main)
        self.assertIn("found (on the stacks of 50.00% of the samples)", self.read(made).err)
        flat = ("-l", "-R", self.dir / "root", "-")
        self.assertIn("found (25.00% of the samples)", run(*flat, stdin=made.file()).err)
        for _ in range(10000):
            made.sample(self.leaf)
        self.assertIn("found (under 0.01% of the samples)", run(*flat, stdin=made.file()).err)

    def test_time_and_not_place_decides_what_was_mapped(self):
        made = self.start()
        made.mmap("/lib/later.so", BASE, time=3 * 10**9)
        made.sample(self.leaf, time=2 * 10**9)
        made.sample(self.leaf, time=4 * 10**9)
        own = self.read(made).own
        self.assertEqual((own.pop("leaf"), [os.path.basename(name) for name in own]),
                         (1, ["later.so"]))

    def test_tags_and_columns(self):
        made = self.start()
        made.fork(1, 1, tid=5)
        made.comm("worker", tid=5, is_exec=False)
        for second in range(2, 6):
            made.sample(self.leaf, time=second * 10**9, cpu=second % 2)
        made.sample(self.middle, tid=5, cpu=1, time=6 * 10**9)
        for tag, own in [("comm:work*", {"middle": 1}), ("tid:1", {"leaf": 4}),
                         ("time:0.5-2.5", {"leaf": 2}), ("cpu:0", {"leaf": 2})]:
            self.assertEqual(self.read(made, tag).own, own, tag)
        for axis, totals in [("tid", [4, 1]), ("cpu", [2, 3]), ("tgid", [5])]:
            classes = self.read(made, f"--separate={axis}").json["classes"]
            self.assertEqual([c["samples"] for c in classes], totals, axis)

    def test_periods_weigh(self):
        made = self.start()
        made.sample(self.leaf, self.main, period=9000)
        made.sample(self.middle, self.main, period=1000)
        path = self.write("weights.data", made.file())
        self.assertRegex(run("-c", "-R", self.dir / "root", path).out,
                         r"(?s)count 5000 \(weighted by period\).*  1 +90.0000 +leaf\n")
        self.assertRegex(run("-l", "--weight=samples", "-R", self.dir / "root", path).out,
                         r"1 +50.0000 +leaf\n")

    def test_leader_sampling_counts_each_members_growth(self):
        made = self.start(events=("cycles", "misses"), fields=perf.READ)
        made.sample(self.leaf, counters=[100, 7])
        made.sample(self.middle, counters=[250, 10])
        self.assertEqual(self.read(made).weights, {"leaf": 100, "middle": 150})
        self.assertEqual(self.read(made, column=1).weights, {"leaf": 7, "middle": 3})


class Stacks(WithProgram):
    def test_recursion_counts_once(self):
        made = self.start()
        made.sample(self.leaf, self.middle, self.main, self.middle, self.main)
        graph = self.read(made)
        self.assertEqual(set(graph.children.values()) | set(graph.arcs.values()), {1})

    def test_last_branch_records_as_a_call_stack(self):
        made = self.start(fields=perf.CHAIN | perf.BRANCHES, branch_kinds=perf.CALL_STACK)
        made.sample(self.leaf, branches=[(self.middle - 5, self.leaf, 0, 0),
                                         (self.main - 5, self.middle - 5, 0, 0)])
        self.assertEqual(self.read(made).arcs, {("middle", "leaf"): 1, ("main", "middle"): 1})

    def test_deferred_chains_join_their_kernel_samples(self):
        made = self.start(defers=True)
        made.kernel()
        for _ in range(2):
            made.sample(perf.KERNEL_TEXT + 16,
                        chain=[perf.KERNEL, perf.KERNEL_TEXT + 16, perf.DEFERRED, 77])
        made.deferred(77, [self.leaf, self.middle])
        symbols = self.write("kallsyms", "ffffffff81000000 T _text\nffffffff81000010 T entry\n"
                                         "ffffffff81000100 T _etext\n")
        self.assertEqual(self.read(made, f"--kallsyms={symbols}").arcs,
                         {("leaf", "entry"): 2, ("middle", "leaf"): 2})

    def test_inlined_functions_and_lines(self):
        made = self.start()
        made.sample(self.leaf, self.middle)
        self.assertEqual(self.read(made, "--inline").arcs,
                         {("leaf", "folded_in"): 1, ("middle", "leaf"): 1})
        self.assertRegex(run("-dg", "-R", self.dir / "root", self.dir / "perf.data").out,
                         r"\n  0+%x 1 +100.000 +app.c:2" % self.image.symbols["leaf"])

    @needs("aarch64-linux-gnu-as", "aarch64-linux-gnu-ld")
    def test_unwinding_aarch64(self):
        def function(name, body):
            return (f".globl {name}\n.type {name},%function\n{name}: .cfi_startproc\n{body}\nret\n"
                    f".cfi_endproc\n.size {name},.-{name}\n")

        source = self.write("arm.s", function("leaf", "nop") + function(
            "middle", "stp x29, x30, [sp, -32]!\n.cfi_def_cfa_offset 32\n.cfi_offset 29, -32\n"
                      ".cfi_offset 30, -24\nbl leaf") + function(
            "outer", "sub sp, sp, 64\n.cfi_def_cfa_offset 64\nstr x30, [sp, 8]\n"
                     ".cfi_offset 30, -56\nbl middle") + function(
            "_start", ".cfi_undefined 30\nbl outer"))
        tool("aarch64-linux-gnu-as", "-o", self.dir / "arm.o", source)
        tool("aarch64-linux-gnu-ld", "--eh-frame-hdr", "-o", self.image.path, self.dir / "arm.o")
        image = Image(self.image.path)
        made = self.start(fields=perf.CHAIN | perf.REGISTERS | perf.STACK, registers=2**33 - 1,
                          architecture="aarch64")
        leaf, middle, outer, start = (BASE + image.offset(*place) for place in
                                      [("leaf", 0), ("middle", 8), ("outer", 12), ("_start", 4)])
        made.sample(leaf, chain=[], registers=[0] * 30 + [middle, 0x7000, leaf],
                    stack=made.words([0, outer, 0, 0, 0, start] + [0] * 10))
        self.assertEqual(self.read(made).arcs, {("middle", "leaf"): 1, ("outer", "middle"): 1,
                                                ("_start", "outer"): 1})

    def test_unwinding_x86_64_through_a_library(self):
        graph = Graph("-c", *recording("dwarf-shared"))
        self.assertGreater(graph.children["main"], 0.95 * graph.total)
        self.assertNotIn("main", [callee for caller, callee in graph.arcs if "codec" in caller])


class Names(WithProgram):
    def one_sample(self, path="/bin/app", build_id=None, **more):
        made = perf.Recording(**more)
        made.mmap(path, HIGH + BASE, build_id=build_id, inode=self.image.path.stat().st_ino)
        made.sample(HIGH + self.leaf)
        return self.write("perf.data", made.file())

    def test_a_rebuilt_binary_lends_no_names(self):
        graph = Graph("-l", self.one_sample(self.image.path, "ab" * 20))
        self.assertIsNone(graph.json["symbols"][0]["name"])
        self.assertIn("build-id differs", graph.err)

    def test_without_a_build_id_only_the_recording_host_does(self):
        self.assertNotIn("leaf", Graph("-l", self.one_sample(self.image.path)).own)
        self.assertIn("leaf",
                      Graph("-l", self.one_sample(self.image.path, host=os.uname().nodename)).own)

    def test_root_shuts_out_the_host(self):
        path = self.one_sample(self.image.path, self.image.build_id)
        self.assertIn("leaf", Graph("-l", path).own)
        (self.dir / "empty").mkdir()
        self.assertNotIn("leaf", Graph("-l", "-R", self.dir / "empty", path).own)

    def test_perfs_cache_has_vanished_images_and_the_vdso(self):
        digits = self.image.build_id
        for path, file in [("/gone/app", "elf"), ("[vdso]", "vdso")]:
            self.write(f"{file}/.debug/.build-id/{digits[:2]}/{digits[2:]}/{file}",
                       self.image.path.read_bytes())
            graph = Graph("-l", self.one_sample(path, digits), env={"HOME": self.dir / file})
            self.assertEqual(graph.own, {"leaf": 1})

    def test_a_jit_map(self):
        self.write("root/tmp/perf-1.map", "7f0000400000 100000 py::work:/a b.py\n")
        self.assertEqual(Graph("-l", "-R", self.dir / "root", self.one_sample("//anon")).own,
                         {"py::work:/a b.py": 1})

    def test_a_moved_kernel_and_its_module(self):
        made = perf.Recording()
        made.kernel(perf.KERNEL_TEXT + 2**24)
        made.mmap("[snd]", 0xffffffffc0000000, 4096, pid=-1)
        made.sample(perf.KERNEL_TEXT + 2**24 + 20)
        made.sample(0xffffffffc0000010)
        symbols = self.write("kallsyms", "ffffffff81000000 T _text\nffffffff81000010 T entry\n"
                                         "ffffffff81000100 T _etext\n")
        graph = self.read(made, f"--kallsyms={symbols}")
        self.assertEqual(graph.own, {"entry": 1, "[snd]": 1})

    def test_debuginfod_only_on_request(self):
        asked, data = [], self.image.path.read_bytes()

        class Server(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.send_header("Content-Length", len(data))
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *_):
                asked.append(self.path)

        with http.server.HTTPServer(("127.0.0.1", 0), Server) as server:
            threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
            self.addCleanup(server.shutdown)
            env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}", "no_proxy": "*",
                   "DEBUGINFOD_CACHE_PATH": self.dir / "cache"}
            path = self.one_sample("/gone/app", self.image.build_id)
            self.assertNotIn("leaf", Graph("-l", path, env=env).own)
            self.assertEqual(asked, [])
            self.assertEqual(Graph("-l", "--debuginfod", path, env=env).own, {"leaf": 1})
            self.assertRegex(asked[0], f"/buildid/{self.image.build_id}/")


class RealPerf(Case):
    @needs("perf")
    def test_self_figures_equal_perf_reports(self):
        program = self.compile("spin", """volatile long sink;
            void heavy(void) { for (long i = 0; i < 60000000; i++) sink += i; }
            void light(void) { for (long i = 0; i < 20000000; i++) sink += i; }
            int main(void) { heavy(); light(); }""")
        data = self.perf_record(program)
        theirs = tool("perf", "report", "-i", data, "--stdio", "-n", "--no-children", "-g", "none",
                      "--sort=symbol", "--dsos=spin")
        rows = {name: int(n) for n, name in re.findall(r"% +(\d+) +\[\.\] (\w+)", theirs)}
        graph = Graph("-c", cwd=self.dir)
        self.assertLessEqual({"heavy", "light"}, rows.keys())
        self.assertEqual({name: graph.own[name] for name in rows}, rows)
        self.assertGreater(graph.arcs["main", "heavy"], 0.9 * rows["heavy"])
        script = Graph("-c", "-", stdin=tool("perf", "script", "-i", data))
        self.assertEqual(script.arcs["main", "heavy"], graph.arcs["main", "heavy"])

    def test_a_recording_in_a_zip_with_its_name(self):
        self.write("attachment/perf.data",
                   lzma.decompress((FIXTURES / "perf/fp-pie.data.xz").read_bytes()))
        packed = shutil.make_archive(self.dir / "bug", "zip", self.dir, "attachment")
        self.assertEqual(Graph(packed).total, Graph(*recording("fp-pie")).total)
