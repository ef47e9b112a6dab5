"""Rows by line, file, image and owner; call sites; units; short names; the top-down tree."""
import csv
import json
import re
from collections import Counter

from support import FIXTURES, Case, blocks, perfdata, run, tool, unpacked
from support.images import Image

SESSION = FIXTURES / "annotate/ledger.tar.xz"  # 1,048 samples in fold() and 208 in scan()
BEFORE = f"archive:{FIXTURES}/guide/before.tar.xz"
THREADS = "".join(
    f"{command} {pid}/{tid} [{cpu:03}] 1.0: 1 cycles:\n\t10 {name} (/a)\n\t20 start (/a)\n\n"
    * count for command, pid, tid, cpu, name, count in [
        ("server", 7, 7, 0, "accept", 1), ("reader", 7, 8, 0, "parse", 3),
        ("writer", 7, 9, 1, "emit", 2), ("writer", 20, 20, 1, "parse", 4)])


def report(*args, **more):
    return json.loads(run("--format=json", *args, **more).out)


def sums(found, *keys, part="self"):
    counts = Counter()
    for row in found["symbols"]:
        key = tuple(row[k].rsplit("/", 1)[-1] if isinstance(row[k], str) else row[k] for k in keys)
        counts[key if keys[1:] else key[0]] += row[part][0]["samples"]
    return dict(+counts)


class Lines(Case):
    def test_lines_and_files_of_a_session(self):
        self.assertEqual(sums(report("--by=line", SESSION), "name", "file", "line"), {
            ("fold", "mix.h", 5): 59, ("fold", "mix.h", 6): 877, ("fold", "ledger.c", 10): 77,
            ("fold", "ledger.c", 11): 35, ("scan", "ledger.c", 16): 50,
            ("scan", "ledger.c", 17): 36, ("scan", "ledger.c", 18): 2,
            ("scan", "ledger.c", 20): 120})
        self.assertEqual(sums(report("--by=file", SESSION), "file"),
                         {"mix.h": 936, "ledger.c": 320})

    def test_names_choose_the_samples_of_coarser_rows(self):
        self.assertEqual(sums(report("--by=file", "-i", "fold", SESSION), "file"),
                         {"mix.h": 936, "ledger.c": 112})
        self.assertEqual(sums(report("--by=image", "-e", "fold", SESSION), "image"),
                         {"ledger": 208})

    def test_a_line_has_the_children_of_its_call(self):
        for source in (SESSION, BEFORE):
            children = sums(report("--by=line", "--children", source), "line", part="children")
            own = sums(report("-l", source), "name")
            self.assertEqual((children[26] + children[28], children[27]),
                             (own["fold"], own["scan"]))

    def test_call_sites(self):
        for source in (SESSION, BEFORE):
            found = report("-c", "--call-sites", source)
            sites = {arc["line"]: arc["counts"][0]["samples"] for arc in found["arcs"]
                     if found["symbols"][arc["callee"]]["name"] == "fold"}
            self.assertEqual(set(sites), {26, 28})
            self.assertEqual(sum(sites.values()), sums(found, "name")["fold"])
            self.assertAlmostEqual(sites[26] / sites[28], 2, delta=0.3)
            self.assertRegex(run("-c", "--call-sites", source).out,
                             rf"\n  {sites[28]} +\S+ +ledger.c:28 .*settle\n")
            self.assertRegex(run("--format=callgrind", "--call-sites", source).out,
                             rf"\ncalls={sites[28]} \d+\n28 {sites[28]}\n")

    def test_samples_without_a_line_stay_and_are_told(self):
        self.assertEqual(sums(report("--by=line", "-", stdin=THREADS), "name", "line"),
                         {("accept", None): 1, ("parse", None): 7, ("emit", None): 2})
        self.assertIn("without source lines", run("--by=line", "-", stdin=THREADS).err)
        self.refused("--by=line", "-", stdin="a;b 1\n", saying="source lines need")

    def test_lines_survive_in_pprof(self):
        run("--by=line", "-o", self.dir / "lines.pb.gz", BEFORE)
        self.assertEqual(*(sums(report("--by=line", source), "name", "file", "line")
                           for source in (self.dir / "lines.pb.gz", BEFORE)))

    def recorded(self, name, source):
        """A build in a directory of its own, with a sample at the start of each function."""
        self.write(f"{name}/app.c", source)
        tool("cc", "-g", "-no-pie", "-Wl,--build-id", "app.c", "other.c", "-o", "app",
             cwd=self.write(f"{name}/other.c", "static void step(void) {}\n"
                            "void (*other)(void) = step;").parent)
        return Image(self.dir / name / "app")

    def recording(self, image, address):
        made = perfdata.Recording()
        made.mmap(str(image.path), 0x400000, build_id=image.build_id)
        made.sample(address)
        return self.write(f"{image.path.parent.name}.data", made.file())

    def test_a_function_that_moved_keeps_its_lines(self):
        images = [self.recorded(name, "\n" * gap + "int main(void) {}")
                  for name, gap in (("old", 0), ("new", 9))]
        old, new = (self.recording(image, image.symbols["main"]) for image in images)
        for key in ("line", "file"):
            row, = report(f"--by={key}", f"--baseline={old}", new)["symbols"]
            self.assertEqual((row["file"], row.get("line", 10), row["base_self"][0]["samples"]),
                             (f"{self.dir}/new/app.c", 10, 1))

    def test_static_namesakes_of_two_builds_stay_apart(self):
        inputs = []
        for which, name in enumerate(("one", "two")):
            image = self.recorded(name, f"static void step(void) {{}}\nint {name};\n"
                                        "int main(void) { step(); }")
            steps = re.findall(r"(\w+) t step", tool("nm", "-n", image.path))
            image.path = image.path.replace(self.dir / "app")
            run("-o", self.dir / f"{name}.pb.gz", self.recording(image, int(steps[which], 16)))
            inputs.append(self.dir / f"{name}.pb.gz")
        self.assertEqual([row["name"] for row in report("-l", *inputs)["symbols"]], ["step"] * 2)
        run("-o", both := self.dir / "both.pb.gz", *inputs)
        rows = report("-l", f"--baseline={both}", inputs[0])["symbols"]
        self.assertEqual(sorted((row["self"][0]["samples"], row["base_self"][0]["samples"])
                                for row in rows), [(0, 1), (1, 1)])
        names = re.findall(r"(?m)^fn=\(\d+\) (.*)", run("--format=callgrind", both).out)
        self.assertEqual(len(set(names)), 2)


class Images(Case):
    TEXT = "".join("app 1 1.0: 1 cycles:\n" + "".join(f"\t10 {frame}\n" for frame in stack) + "\n"
                   for stack in (["copy (/libc.so)", "pack (/libz.so)", "deflate (/libz.so)",
                                  "main (/app)"], ["deflate (/libz.so)", "main (/app)"],
                                 ["copy (/libc.so)", "run (/app)", "main (/app)"]))

    def test_the_graph_between_images(self):
        text = run("-c", "--by=image", "-", stdin=self.TEXT).out
        self.assertEqual([([line.split()[::2] for line in above], own.split()[::2])
                          for above, own, _ in blocks(text)],
                         [([["1", "libz.so"], ["1", "app"]], ["2", "libc.so"]),
                          ([["2", "app"]], ["1", "libz.so"]), ([], ["0", "app"])])

    def test_stacks_of_images(self):
        self.assertEqual(run("--by=image", "--format=folded", "-", stdin=self.TEXT).out,
                         "app;libc.so 1\napp;libz.so 1\napp;libz.so;libc.so 1\n")


class Owners(Case):
    def by(self, keys, *fields):
        return sums(report(f"--by={keys}", "-", stdin=THREADS), *fields)

    def test_each_key(self):
        self.assertEqual(self.by("command", "command"), {"server": 1, "reader": 3, "writer": 6})
        self.assertEqual(self.by("process", "command", "pid"),
                         {("server", 7): 6, ("writer", 20): 4})
        self.assertEqual(self.by("thread", "command", "pid", "tid"),
                         {("server", 7, 7): 1, ("reader", 7, 8): 3, ("writer", 7, 9): 2,
                          ("writer", 20, 20): 4})
        self.assertEqual(self.by("cpu,symbol", "cpu", "name"),
                         {(0, "accept"): 1, (0, "parse"): 3, (1, "emit"): 2, (1, "parse"): 4})

    def test_text_and_csv_name_them(self):
        self.assertEqual(run("-n", "--by=thread", "-t", "35", "-", stdin=THREADS).out.split(),
                         ["4", "40.0000", "20", "writer"])
        first = next(csv.DictReader(run("--by=process,symbol", "--format=csv", "-",
                                        stdin=THREADS).out.split()))
        self.assertEqual([first[key] for key in ("pid", "command", "symbol", "samples")],
                         ["20", "writer", "parse", "4"])

    def test_they_are_the_roots_of_stacks(self):
        self.assertEqual(run("--by=process,thread", "--format=folded", "tgid:7", "-",
                             stdin=THREADS).out.splitlines(),
                         ["server (pid 7);reader (tid 8);start;parse 3",
                          "server (pid 7);server (tid 7);start;accept 1",
                          "server (pid 7);writer (tid 9);start;emit 2"])

    def test_they_survive_in_pprof(self):
        run("--by=thread", "-o", self.dir / "threads.pb.gz", "-", stdin=THREADS)
        self.assertEqual(sums(report("--by=thread", self.dir / "threads.pb.gz"), "command", "tid"),
                         self.by("thread", "command", "tid"))

    def test_a_renamed_thread_is_one_row_under_its_busiest_name(self):
        made = perfdata.Recording()
        for name, count in (("sh", 1), ("make", 3)):
            made.comm(name)
            for _ in range(count):
                made.sample(16)
        path = self.write("perf.data", made.file())
        self.assertEqual(sums(report("--by=thread", path), "command"), {"make": 4})
        self.assertEqual(sums(report("--by=command", path), "command"), {"sh": 1, "make": 3})

    def test_a_sessions_threads_are_rows_and_not_columns(self):
        columns = report(unpacked("threads"))["classes"]
        found = report("--by=thread", unpacked("threads"))
        self.assertEqual((len(found["classes"]), sums(found, "tid")),
                         (1, {column["tid"]: column["samples"] for column in columns}))

    def test_what_the_input_lacks_is_refused(self):
        self.refused("--by=thread", "-", stdin="a 1\n", saying="does not say which thread")
        self.refused("--by=command", "-", stdin="a 1\n", saying="does not say which command")
        self.refused("--by=cpu", SESSION, saying="--separate-cpu")
        self.refused("--by=line,file", SESSION, saying="only one of")
        self.refused("--by=thread", "-m", "tid", SESSION, saying="--merge adds up")


class Reading(Case):
    def test_times(self):
        text = ("app 1 1.0: 250000000 cpu-clock:\n\t10 slow (/a)\n\n" * 6
                + "app 1 2.0: 12000000 cpu-clock:\n\t10 quick (/a)\n\n")
        self.assertEqual([line.split()[2:4] for line in
                          run("-ln", "--absolute", "-", stdin=text).out.splitlines()],
                         [["1.50", "s"], ["12.0", "ms"]])
        self.assertEqual(report("-", stdin=text)["classes"][0]["unit"], "nanoseconds")

    def test_short_names_keep_overloads_apart(self):
        stacks = "void n::f<int>(int) 3\nvoid n::f<char>(char) 2\n"
        self.assertEqual(run("-ln", "-D", "short", "-", stdin=stacks).out.split(),
                         ["3", "60.0000", "n::f", "2", "40.0000", "n::f"])
        self.assertRegex(run("--format=dot", "-", stdin=stacks).out,
                         r'label="n::f<int>\\n.*tooltip="void n::f<int>\(int\)"')

    def test_a_symbol_is_named_with_or_without_its_parameters(self):
        stacks = "void n::f<int>(int) 3\nn::f(char) const 2\nn::fold() 1\n"
        self.assertEqual(len(run("-ln", "-i", "n::f", "-", stdin=stacks).out.splitlines()), 2)
        self.assertIn("no symbol is called n::flod; nearest: n::fold\n",
                      run("-l", "-e", "n::flod", "-", stdin=stacks).err)

    def test_the_top_down_tree_is_printed_once(self):
        stacks = "_start;main;parse;lex 6\n_start;main;parse 3\n_start;main;emit;lex 1\n"
        lines = run("-n", "--tree=top-down", "-", stdin=stacks).out.splitlines()
        self.assertEqual([(line.split()[0], line.split()[2], line[40:]) for line in lines], [
            ("0", "10", "_start"), ("0", "10", "main"), ("3", "9", "|- parse"),
            ("6", "6", "|  `- lex"), ("0", "1", "`- emit"), ("1", "1", "   lex")])
        found = report("--tree=top-down", "-t", "50", "-", stdin=stacks)
        self.assertEqual([(node["depth"], found["symbols"][node["symbol"]]["name"],
                           node["counts"][0]["samples"]) for node in found["tree"]],
                         [(0, "_start", 10), (1, "main", 10), (2, "parse", 9), (3, "lex", 6)])
