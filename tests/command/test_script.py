"""`perf script` text as an input, whichever fields it has."""
import json
from collections import Counter

from support import ENVIRONMENT, Case, Graph, needs, run, tool, unpacked

FIELD_SETS = """ip,sym ip,sym,dso comm,ip,sym tid,ip,sym period,ip,sym event,ip,sym cpu,ip,sym
    time,ip,sym comm,tid,time,ip,sym,dso comm,tid,period,event,ip,sym,dso comm,tid,ip,sym,dso
    comm,period,ip,sym,symoff comm,event,ip,sym pid,tid,misc,period,ip,sym addr,ip,sym
    comm,time,period,ip,sym ip,sym,insn +misc -comm -tid -time -event -period -dso +pid,+tod
    +addr,+data_src,+weight +insn,+insnlen +iregs,+phys_addr,+data_page_size +flags
    -dso,+phys_addr,+code_page_size""".split()


def sample(command, frame="spin (/opt/app)", fields="  101    10.000200:       1000 cycles: "):
    return f"{command} {fields}\n\t            1110 {frame}\n\n"


def flat(command, thread, frame):
    return f"{command:>16} {thread:>5}    10.000200:       1000 cycles:            401110 {frame}\n"


def samples_by(key, text):
    counts = Counter()
    for row in json.loads(run("-l", "--format=json", "-", stdin=text).out)["symbols"]:
        counts[row[key]] += row["self"][0]["samples"]
    return counts


@needs("perf")
class RealPerf(Case):
    """The installed perf prints stored recordings, as many kernels would refuse to make them."""

    def script(self, *options):
        place = unpacked("perf/script/pool")
        return tool("perf", "script", "-i", f"{self.recording}.data", f"--symfs={place}",
                    "--kallsyms=kallsyms", *options, cwd=place, env=ENVIRONMENT)

    def check(self, field_sets, *options):
        """Each field set must give the samples that perf's plainest listing has."""
        leaves = [line.split()[1] for line in self.script("-G", "-F", "ip,sym").splitlines()]
        wanted = Graph("-c", "-", stdin=self.script()) if "-G" not in options else None
        for fields in field_sets:
            with self.subTest(fields=fields, options=options):
                text = self.script("-F", fields, *options)
                got = Graph("-c" if wanted else "-l", "-", stdin=text)
                self.assertEqual((got.total, got.err), (len(leaves), ""))
                has_period = "period" in fields if fields[0].isalpha() else fields != "-period"
                for name in ("add", "scan"):
                    self.assertEqual(got.own[name], leaves.count(name))
                    self.assertEqual(got.weights[name], got.own[name] * 10 ** (6 * has_period))
                    if wanted:
                        self.assertEqual(got.children[name], wanted.children[name])
                if wanted:
                    self.assertGreater(sum(got.children.values()), got.total)
                has_command = "comm" in fields if fields[0].isalpha() else fields != "-comm"
                self.assertEqual({row["app"] for row in got.json["symbols"]},
                                 {"dd", "#1 pool: 2"} if has_command else {"[unknown]"})

    def test_field_sets_with_and_without_call_chains(self):
        self.recording = "fields"
        self.check(FIELD_SETS)
        self.check(FIELD_SETS, "-G")
        self.check(["+srcline,+insn", "ip,sym,srcline", "+srccode"], "-G")

    def test_inlined_frames_with_source_lines(self):
        self.recording = "dwarf"
        self.check(["+srcline", "ip,sym"])

    def test_a_tracepoint_beside_a_timer(self):
        self.recording = "tracepoint"
        for options in ([], ["-F", "-time"], ["-F", "trace:comm,tid,time,event,trace,ip,sym,dso"]):
            got = Graph("-l", "event:sched:sched_process_exit", "-", stdin=self.script(*options))
            self.assertEqual((got.total, got.err), (1, ""))
        self.assertEqual(got.own, {"do_exit": 1})


class Programs(Case):
    """Image tags and -x go by the program that a thread ran, whatever the thread is called."""
    APP = "/opt/a_rather_long_program_name"
    TEXT = (flat("a_rather_long_p", 1, f"main ({APP})") + flat("Worker", 2, f"work ({APP})")
            + flat("Worker", 2, "malloc (/lib/libc.so.6)")
            + flat("Worker", 3, "free (/lib/libc.so.6)") + flat("sh", 4, "parse (/bin/dash)")
            + flat("kworker/0:1", 5, "flush ([kernel.kallsyms])"))

    def check(self, options, names, text=TEXT):
        got = Graph("-l", *options, "-", stdin=text)
        self.assertEqual((got.own, got.err), (Counter(names.split()), ""), options)

    def test_named_threads_belong_to_their_program(self):
        self.check(["-x"], "main work parse")
        for name in (self.APP, "a_rather_long_program_name", "/opt/*"):
            self.check([f"image:{name}"], "main work malloc free")
            self.check([f"image-exclude:{name}"], "parse flush")

    def test_a_thread_name_still_selects(self):
        self.check(["image:Worker"], "work malloc free")
        self.check(["image-exclude:sh,kworker*"], "main work malloc free")

    def test_a_caller_or_the_process_shows_the_program(self):
        text = sample("w", "malloc (/lib/libc.so.6)\n\t            1220 main (/opt/app)")
        self.check(["image:app"], "malloc", text)
        text = flat("w", "10/11", "free (/lib/libc.so.6)") + flat("m", "10/10", "main (/opt/app)")
        self.check(["image:app"], "free main", text)

    def test_what_the_text_leaves_open_is_told(self):
        got = Graph("-l", f"image:{self.APP}", "-",
                    stdin=self.TEXT + flat("pool", 9, "free (/lib/libc.so.6)") * 2)
        self.assertRegex(got.err, '25.00% of the samples are of threads whose program .*"pool"')
        got = Graph("-l", "-x", "-", stdin=sample("a") + sample("a", "step (inlined)"))
        self.assertRegex(got.err, "50.00% of the samples have no image .*--no-inline")


class Written(Case):
    def test_lines_of_one_length_are_no_protocol_buffer(self):
        # "2" is the tag of pprof's strings, and as a length it leads to the next line.
        text = "22030/22030 U        1000000      55815e3a7165 add\n" * 100
        self.assertEqual(samples_by("name", text), {"add": 100})

    def test_odd_thread_names(self):
        commands = ["#1 worker", "ksoftirqd/1", "tmux: server", "pool 12", "U", "dd", "w [2]",
                    "1.5: z", "abc 1/2", "v 2.0: a b"]
        for fields in ("  101    10.000200:       1000 cycles: ", "  101       1000 cycles: ",
                       "  101 cycles: ", "   10.000200: cycles: ", "  101 "):
            text = "# captured on: today\n#\n" + "".join(sample(c, fields=fields) for c in commands)
            self.assertEqual(samples_by("app", text), Counter(commands), fields)

    def test_periods_without_times(self):
        text = "".join(sample("app", f"{name} (/a)", f"  100 {period:10} cycles: ")
                       for period, name in ((9000, "heavy"), (500, "light"), (500, "light")))
        self.assertEqual(Graph("-l", "-", stdin=text).weights, {"heavy": 9000, "light": 1000})

    def test_only_the_kernel_is_the_kernel(self):
        programs = ["/usr/bin/vmlinux-to-elf", "/a/vmlinux-5.10", "/a/vmlinux.test", "/a/kallsyms"]
        text = "".join(sample("v", f"main ({image})")
                       for image in programs + ["/boot/vmlinux-6.1.0", "[kernel.kallsyms]"])
        for address in ("ffffffff81000010", "        c1000010"):
            text += sample("v", "main (/b/vmlinux)").replace("            1110", address)
        self.assertEqual(samples_by("image", text), Counter(programs + ["vmlinux"] * 4))

    def test_parentheses_in_a_path_need_not_pair_up(self):
        images = ["/o/a) (b", "/o/a(b", "/o/a)b", "/o/a (b", "/o (x)/a (deleted)"]
        for text in ("".join(sample("v", f"f(int) ({image})") for image in images),
                     "".join(flat("v", 1, f"f(int) ({image})") for image in images)):
            self.assertEqual(samples_by("image", text), Counter(images))
            self.assertEqual(samples_by("name", text), {"f(int)": 5})

    def test_a_source_line_may_name_an_image_with_blanks(self):
        got = Graph("-l", "-", stdin=sample("a", "spin\n  a b[1110]") * 2)
        self.assertEqual((got.own, got.err), ({"spin": 2}, ""))

    def test_a_thread_named_like_a_time_among_other_records(self):
        text = "1.5: z   101 [001]    10.000100: PERF_RECORD_COMM: 1.5: z:100/101\n"
        got = Graph("-l", "-", stdin=text + sample("1.5: z"))
        self.assertEqual((got.total, got.weights, got.err), (1, {"spin": 1000}, ""))

    def test_text_without_times_has_a_thread_named_like_one(self):
        commands = ["a b", "1.5: z", "v 2.0:", "abc 1/2", "123"]
        text = "".join(flat(c, 7, "spin (/a)").replace("    10.000200:", "") for c in commands)
        self.assertEqual(samples_by("app", text), Counter(commands))

    def test_a_last_line_is_counted_only_if_it_is_whole(self):
        for frame in ("spin+0x1 (/opt/app)", "spin+0x1"):
            for whole in (flat("add", 7, frame), sample("add", frame)):
                last = whole.rstrip()
                got = Graph("-l", "-", stdin=whole * 3 + last)
                self.assertEqual((got.own, got.err), ({"spin": 4}, ""))
                for size in range(last.index("add") + 1, len(last), 2):
                    if last[size - 1] == "\n":
                        continue
                    got = Graph("-l", "-", stdin=whole * 3 + last[:size])
                    self.assertEqual(got.own, {"spin": 3}, last[:size])
                    self.assertIn("cut short within its last line", got.err, last[:size])

    def test_a_sample_keeps_the_frames_before_a_cut(self):
        got = Graph("-c", "-", stdin=sample("a") + sample("a").rstrip() + "\n\t     1220 main (/o")
        self.assertEqual((got.own, got.arcs), ({"spin": 2}, {}))

    def test_fields_of_other_machines_and_newer_perfs(self):
        head = "             app   101    10.000200:       1000 cycles:            401110 "
        for tail in ("f(int, int)+0x10 (/opt/app+0x1110)",
                     "f(int, int) (/opt/app) 0x401120/0x401100/P/-/-/0  0x40/0x41/M/-/-/3/COND/- ",
                     "f(int, int) (/opt/app) g(int, int)+0x4(/opt/app)/h+0x0(/opt/app)/P/-/-/0 ",
                     "f(int, int) (/opt/app) =>           401200 g (/opt/app)",
                     "f(int, int) (/opt/app) \t IPC: 0.50 (10/20) "):
            self.assertEqual(samples_by("name", head + tail), {"f(int, int)": 1}, tail)
            self.assertEqual(samples_by("image", head + tail), {"/opt/app": 1}, tail)

    def test_a_data_address_with_a_symbol_is_no_frame(self):
        data = "    7ffc00001000 [unknown] ([stack])"
        for text in (sample("a", fields=f" 9655 {data}") * 2,
                     f"               a  9655 {data}           401110 spin (/opt/app)\n" * 2):
            self.assertEqual(samples_by("name", text), {"spin": 2})

    def test_deferred_call_chains(self):
        text = ("app   101    10.000200:       1000 cycles: \n"
                "\tffffffff81000010 read_page ([kernel.kallsyms])\n"
                "\t       b00000006 (cookie) ([unknown])\n\n") * 2
        text += sample("other") * 6000
        text += sample("app", "load (/a)", "101 10.0003: DEFERRED CALLCHAIN [cookie: b00000006]")
        got = Graph("-c", "--jobs=2", "-", stdin=text)
        self.assertEqual((got.own, got.err), ({"read_page": 2, "spin": 6000}, ""))
        self.assertEqual(got.arcs, {("load", "read_page"): 2})

    def test_bare_chains_across_pieces(self):
        chain = "\n\t            1110 leaf\n\t            1220 main\n\n"
        got = Graph("-c", "--jobs=2", "-", stdin=("\n\n" + chain * 3) * 5000 + "\n" * 4)
        self.assertEqual((got.total, got.arcs), (20000, {("main", "leaf"): 15000}))

    def test_a_missing_field_is_named(self):
        text = sample("", fields="   10.000200: cycles: ")
        self.refused("--separate=tid", "-", stdin=text, saying=r"-F \+tid")
        self.refused("comm:app", "-", stdin=text, saying=r"-F \+comm")


class HybridCpu(Case):
    def classes(self, events, *tags):
        text = "".join(sample("app", fields=f"  101    10.000200:       1000 {event}: ")
                       for event in events)
        found = json.loads(run("-l", "--format=json", "-", *tags, stdin=text).out)["classes"]
        return {each["name"]: each["samples"] for each in found}

    def test_the_kinds_of_core_share_an_event(self):
        both = ["cpu_core/cycles/P", "cpu_atom/cycles/P", "cpu_core/cycles/P"]
        self.assertEqual(self.classes(both), {"cycles:P": 3})
        self.assertEqual(self.classes(both, "event:cycles:P"), {"cycles:P": 3})
        self.assertEqual(self.classes(both, "event:cpu_atom/cycles/P"), {"cpu_atom/cycles/P": 1})
        self.assertEqual(self.classes(both[:1]), {"cpu_core/cycles/P": 1})
