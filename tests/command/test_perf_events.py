"""perf.data from other machines and tools: AArch64, off-CPU time, hybrid CPUs and simpleperf."""
from support import Graph, needs, tool
from support import perfdata as perf
from support.images import Image

from .test_perf import BASE, WithProgram

BPF_OUTPUT, SUM_TIME = (1, 10), (2**32 - 1) << 32


@needs("aarch64-linux-gnu-as", "aarch64-linux-gnu-ld")
class LinkRegister(WithProgram):
    def setUp(self):
        super().setUp()
        saves = ("stp x29, x30, [sp, -16]!\n.cfi_def_cfa_offset 16\n.cfi_offset 29, -16\n"
                 ".cfi_offset 30, -8\nmov x29, sp\n")
        bodies = {"leaf": "nop", "middle": saves + "bl leaf\nnop", "outer": saves + "bl middle",
                  "_start": ".cfi_undefined 30\nbl outer"}
        source = self.write("arm.s", "".join(
            f".globl {name}\n.type {name},%function\n{name}: .cfi_startproc\n{body}\nret\n"
            f".cfi_endproc\n.size {name},.-{name}\n" for name, body in bodies.items()))
        tool("aarch64-linux-gnu-as", "-o", self.dir / "arm.o", source)
        tool("aarch64-linux-gnu-ld", "--eh-frame-hdr", "-o", self.image.path, self.dir / "arm.o")
        image = Image(self.image.path)
        self.leaf, self.entry, self.middle, self.outer, self.first = (
            BASE + image.offset(*place) for place in
            [("leaf", 0), ("middle", 0), ("middle", 12), ("outer", 12), ("_start", 4)])

    def arcs(self, *frames, link, killed=False):
        made = self.start(fields=perf.CHAIN | perf.REGISTERS, registers=1 << 30,
                          architecture="aarch64")
        made.kernel()
        for _ in range(2):
            made.sample(*frames, registers=[link])
        return self.read(made.file(killed=killed)).arcs

    def test_a_leaf_gets_its_caller(self):
        wanted = {("middle", "leaf"): 2, ("outer", "middle"): 2}
        self.assertEqual(self.arcs(self.leaf, self.outer, link=self.middle), wanted)
        self.assertEqual(self.arcs(self.leaf, self.outer, link=self.middle, killed=True), wanted)
        self.assertEqual(self.arcs(self.leaf, self.outer, link=self.middle | 0x5a << 48), wanted)

    def test_a_system_call_from_a_leaf(self):
        self.assertEqual(self.arcs(perf.KERNEL_TEXT, self.leaf, self.outer, link=self.middle),
                         {("leaf", "vmlinux"): 2, ("middle", "leaf"): 2, ("outer", "middle"): 2})

    def test_a_function_before_its_prologue(self):
        self.assertEqual(self.arcs(self.entry, self.first, link=self.outer),
                         {("outer", "middle"): 2, ("_start", "outer"): 2})

    def test_a_stale_register_adds_nothing(self):
        self.assertEqual(self.arcs(self.middle, self.outer, link=self.leaf + 4),
                         {("outer", "middle"): 2})


class OffCpu(WithProgram):
    def wait(self, made, ids, nanoseconds, *frames, time=None):
        chain = [perf.USER, *frames]
        made.sample(perf.KERNEL_TEXT, pid=99, period=1, time=time, raw=made.pack("ii", *ids)
                    + made.words([nanoseconds, len(chain), *chain, 0]))

    def check(self, graph):
        self.assertEqual(graph.weights, {"leaf": 3000, "middle": 1000})
        self.assertEqual(graph.arcs, {("middle", "leaf"): 1, ("main", "middle"): 2})
        self.assertEqual(graph.err, "")

    def recorded(self, ids=(1, 2), **more):
        made = self.start(events=["offcpu-time"], configs=[BPF_OUTPUT], fields=perf.RAW, **more)
        made.fork(1, 1, tid=2)
        self.wait(made, ids, 3000, self.leaf, self.middle, self.main)
        self.wait(made, (1, 1), 1000, self.middle, self.main, time=SUM_TIME)
        return made

    def test_samples_in_the_raw_field(self):
        for order in "<>":
            self.check(self.read(self.recorded(order=order)))
        self.check(self.read(self.recorded().pipe()))

    def test_ids_in_either_order(self):
        for ids in ((1, 2), (2, 1)):
            self.assertEqual(self.read(self.recorded(ids), "tid:2").weights, {"leaf": 3000})

    def test_the_old_form(self):
        made = self.start(events=["offcpu-time"], configs=[BPF_OUTPUT])
        made.sample(self.leaf, self.middle, self.main, period=3000, time=SUM_TIME)
        made.sample(self.middle, self.main, period=1000, time=SUM_TIME + 1)
        self.check(self.read(made))

    def test_sums_lie_in_no_span_of_time(self):
        graph = self.read(self.recorded(), "time:0-")
        self.assertEqual(graph.weights, {"leaf": 3000})
        self.assertIn("left out 1 off-CPU samples (50.00%)", graph.err)

    def test_other_bpf_output_keeps_its_own_fields(self):
        made = self.start(events=["bpf-output"], configs=[BPF_OUTPUT], fields=perf.RAW)
        made.sample(self.leaf, raw=bytes(64))
        self.assertEqual(Graph("-l", "-R", self.dir / "root", "-", stdin=made.file()).weights,
                         {"leaf": 1000})


class Hybrid(WithProgram):
    def classes(self, events, counts, *options, killed=False, **more):
        made = self.start(events=events, **more)
        for event, count in enumerate(counts):
            for _ in range(count):
                made.sample(self.leaf, event=event)
        report = self.read(made.file(killed=killed), *options).json
        return [(column["name"], column["samples"]) for column in report["classes"]]

    def test_kinds_of_core_are_one_event(self):
        for pattern, pmus, name in [
                ("{}/cycles/P", ("cpu_core", "cpu_atom"), "cycles:P"),
                ("{}/cycles:u/", ("cpu_core", "cpu_lowpower"), "cycles:u"),
                ("{}/cycles,period=9/u", ("cpu_atom", "cpu_core"), "cycles/period=9/u"),
                ("{}/cycles/", ("armv8_cortex_a53", "armv8_cortex_a72"), "cycles")]:
            events = [pattern.format(pmu) for pmu in pmus]
            self.assertEqual(self.classes(events, [5, 2]), [(name, 7)])
            self.assertEqual(self.classes(events, [5, 2], "event:cycles"), [(name, 7)])

    def test_each_event_has_its_own_column(self):
        events = [f"{pmu}/{event}/" for pmu in ("cpu_core", "cpu_atom")
                  for event in ("cycles", "instructions", "cycles")]
        self.assertCountEqual(self.classes(events, [1, 2, 4, 8, 16, 32]),
                              [("cycles", 9), ("instructions", 18), ("cycles", 36)])

    def test_the_tag_picks_a_kind_and_a_lone_one_keeps_its_name(self):
        events = ["cpu_core/cycles/", "cpu_atom/cycles/"]
        self.assertEqual(self.classes(events, [5, 2], "event:cpu_atom/cycles/"), [(events[1], 2)])
        self.assertEqual(self.classes(events, [5, 0]), [(events[0], 5)])
        self.assertEqual(self.classes(events, [5, 0], "event:cycles"), [(events[0], 5)])

    def test_other_units_stay_apart(self):
        events = ["uncore_imc_0/reads/", "uncore_imc_1/reads/"]
        self.assertEqual(self.classes(events, [5, 2]), [(events[0], 5), (events[1], 2)])

    def test_a_killed_perf_leaves_only_the_configs(self):
        self.assertEqual(self.classes(["", ""], [5, 2], killed=True,
                                      configs=[(0, 4 << 32), (0, 8 << 32)]), [("cycles", 7)])


class Simpleperf(WithProgram):
    def test_private_records_of_any_size_are_skipped(self):
        made = self.start()
        for size in (8, 24, 65536, 700000):
            made.records.append(made.pack("IHH", 32769, size >> 16, size & 0xffff)
                                + bytes(size - 8))
            made.sample(self.leaf)
        graph = self.read(made)
        self.assertEqual((graph.own, graph.err), ({"leaf": 4}, ""))

    def test_ids_that_are_listed_later(self):
        made = self.start(events=["cycles", "instructions"])
        made.raw(32774, made.words([1, 1, 50]))
        made.sample(self.leaf, event=49)
        graph = self.read(made, "event:instructions")
        self.assertEqual((graph.own, graph.err), ({"leaf": 1}, ""))


class Damage(WithProgram):
    def test_a_damaged_feature_is_told_with_its_offset(self):
        made = self.start()
        made.sample(self.leaf)
        data = bytearray(made.file())
        offset = data.index(b"Test CPU")
        data[offset - 4] = 255  # its length
        self.assertIn(f"offset {offset},", self.read(bytes(data)).err)
