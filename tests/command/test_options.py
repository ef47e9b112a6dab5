"""Each option works with each format or is refused, and no filter makes a figure wrong."""
import csv
import gzip
import json
from xml.etree import ElementTree

from support import FIXTURES, PROGRAM, Case, Graph, run, tool, unpacked
from support.terminal import on_terminal

TEN = "main;parse;lex 6\nmain;parse 3\nmain;emit;lex 1\n"
BEFORE, AFTER = (f"archive:{FIXTURES}/guide/{name}.tar.xz" for name in ("before", "after"))
FORMATS = "text xml json csv markdown folded pprof callgrind dot svg".split()
# What a format shows whether or not the option is given, so that it changes nothing there.
ALWAYS = {"-w": "xml pprof",
          "-n": "xml json folded pprof callgrind svg", "--absolute": "json pprof callgrind",
          "--children": "folded pprof dot svg", "-c": "folded pprof callgrind dot svg"}


class Formats(Case):
    def output(self, name, *options):
        done = run("-l", f"--format={name}", *options, BEFORE, status=(0, 1))
        if done.returncode:
            self.assertRegex(done.err, "no place for|needs|need rows")
            return None
        data = gzip.decompress(done.stdout) if name == "pprof" else done.stdout
        # Some formats repeat the command line.
        return [line for line in data.splitlines()
                if b"archive:" not in line or name == "pprof"]

    def test_a_subcommand_that_comes_too_late(self):
        self.refused("--jobs=1", "annotate", "-a", saying='"annotate" is a subcommand only as the')

    def test_no_option_is_ignored(self):
        for name in FORMATS:
            plain = self.output(name)
            for option in ("-c", "-d", "-g", "-w", "-a", "-n", "-r",
                           "--children", "--absolute", "--inline", "--by=line", "--by=thread",
                           "--tree=graph", "--tree=top-down", "-t30", "-efold", "--hide=fold",
                           "--call-sites", f"--baseline={AFTER}"):
                if name not in ALWAYS.get(option, "").split():
                    self.assertNotEqual(self.output(name, option), plain, (name, option))

    def test_nor_is_the_order(self):
        for name in set(FORMATS) - {"xml"}:
            other = self.output(name, "--children", "--sort=symbol")
            self.assertTrue(other is None or other != self.output(name, "--children"), name)

    def test_nor_are_long_file_names(self):
        for name in FORMATS:
            lines = self.output(name, "-f", *["--by=line"] * (name != "xml"))
            self.assertIn(b"/opt/opdemo/", b"".join(lines), name)

    def test_nor_is_a_computation(self):
        for name in FORMATS:
            plain = self.output(name, f"--baseline={AFTER}")
            for how in ("ratio", "wdiff:1,2"):
                other = self.output(name, f"--baseline={AFTER}", f"--compute={how}")
                self.assertTrue(other is None or other != plain, (name, how))

    def test_csv_has_ratios_and_running_totals(self):
        old = self.write("old", "main;parse;lex 14\nmain;parse 1\n")
        rows = csv.DictReader(run("-la", "--format=csv", "--compute=ratio", f"--baseline={old}",
                                  "-", stdin=TEN).out.split())
        self.assertEqual([(row["symbol"], row["cum_samples"], row["ratio"]) for row in rows],
                         [("lex", "7", "0.500000"), ("parse", "10", "3.000000")])

    def test_fractions_survive_every_export(self):
        source = self.write("in", "a;b 0.25\na 0.5\nc 3\n")
        for name in ("out.folded", "out.pb.gz"):
            run("-o", self.dir / name, source)
            rows = json.loads(run("-l", "--format=json", self.dir / name).out)["symbols"]
            self.assertEqual([row["self"] for row in rows],
                             [[{"samples": None, "weight": weight}] for weight in (3, 0.5, 0.25)])
        self.refused("-X", source, saying="counts of samples")

    def test_warnings_travel_with_the_result(self):
        run("-o", self.dir / "kept.pb.gz", BEFORE)
        for source in (BEFORE, self.dir / "kept.pb.gz"):
            notice, = Graph(source).json["notices"]
            self.assertRegex(notice, "^warning: .*libc.so.6: could not be found")

    def test_xml_has_names_where_its_schema_wants_them(self):
        text = "a 1 1.0: 1 cpu/event=0x3c/u:\n\t10 f (/a)\n\n"
        for source in ("-", BEFORE):
            root = ElementTree.fromstring(run("-X", source, stdin=text).out)
            for name in (root.get("cputype"), root.get("processor"),
                         root.find("setup/eventsetup").get("eventname")):
                self.assertRegex(name, r"^[A-Za-z_][\w.:-]*$")

    def test_the_program_comes_before_the_kernel_in_xml(self):
        root = ElementTree.fromstring(run("-X", unpacked("kernel")).out)
        self.assertEqual([binary.get("name") for binary in root.iter("binary")],
                         ["/opt/opdemo/bin/server", "/boot/vmlinux-2.6.22"])


class Filters(Case):
    def shares(self, *options):
        return [line.split()[1:] for line in run("-n", *options, "-", stdin=TEN).out.splitlines()
                if line[0] != "-" and "[self]" not in line]

    def test_global_percent_is_of_all_samples(self):
        self.assertEqual(self.shares("-c", "-%", "-i", "parse"),
                         [["90.0000", "main"], ["30.0000", "parse"], ["60.0000", "lex"]])
        self.assertEqual(self.shares("-l", "-%", "--focus=emit"), [["10.0000", "lex"]])

    def test_patterns_stay_apart(self):
        self.assertEqual(Graph("--focus=(?i)^x$", "--focus=^A$", "-", stdin="a 1\nA 2\nX 4\n").own,
                         {"A": 2, "X": 4})

    def test_a_pattern_matches_a_long_name_or_says_that_it_cannot(self):
        stacks = "x 1\n" + "std::map<int, foo>, " * 200 + "::work() 9\n"
        self.assertEqual(Graph("--ignore=^([^(])*work", "-", stdin=stacks).own, {"x": 1})
        self.refused("--ignore=^(a|a)*(?=c)", "-", stdin="a" * 50 + "bc 1\n", saying="simplify it")

    def test_a_pattern_that_matches_nothing_is_told(self):
        self.assertIn("--ignore: no symbol matches lxe", run("--ignore=lxe", "-", stdin=TEN).err)

    def test_columns_that_the_input_cannot_give_are_told(self):
        self.assertIn("which thread", run("-l", "--separate=tid", "-", stdin=TEN).err)

    def test_a_page_needs_no_thread_ids(self):
        text = "a 1.0: 1 cycles:\n\t10 f (/a)\n\n"
        self.assertIn("<html", run("--format=html", "-", stdin=text).out)

    def test_no_sample_can_be_filtered_out_of_a_pastes_sums(self):
        self.refused("--children", "--focus=main", FIXTURES / "perf/report-children.txt",
                     saying="only sums|whole stacks")

    def test_tiny_weights_keep_their_digits(self):
        self.assertEqual(run("--format=folded", "-", stdin="a 0.00000004\nb 1.5\n").out,
                         "a 0.00000004\nb 1.5\n")

    def test_a_sum_past_63_bits_is_refused(self):
        self.refused("-l", "-", stdin=f"a {2**62}\nb {2**62}\nc 1\n", saying="limit of 2")

    def test_a_command_with_a_slash_is_shown_whole(self):
        text = "ksoftirqd/1 9 1.0: 1 cycles:\n\t10 f (/a)\n\napp 1 1.0: 1 cycles:\n\t10 f (/a)\n\n"
        for view in ("-l", "-n", "--by=command"):
            self.assertIn(" ksoftirqd/1", run(view, "-", stdin=text).out)


class AsOpreport(Case):
    def test_empty_values_are_none(self):
        plain = run("-l", unpacked("indexer")).out
        for option in ("-t", "-o", "-R", "-p", "--session-dir"):
            self.assertEqual(run("-l", option, "", unpacked("indexer")).out, plain)

    def test_the_link_has_opreports_version_and_writes_text(self):
        link = self.dir / "opreport"
        link.symlink_to(PROGRAM)
        self.assertRegex(tool(link, "-v"), r"^opreport: oprofile 1\.\d")
        tool(link, "-ln", "-o", self.dir / "x.csv", self.write("in", TEN))
        self.assertEqual((self.dir / "x.csv").read_text(), run("-ln", "-", stdin=TEN).out)
        self.assertIn(b"samples|", on_terminal([link, self.dir / "in"], NO_COLOR="1"))


class Terminal(Case):
    def shown(self, *args, **env):
        return on_terminal([PROGRAM, *args], NO_COLOR="1", **env).decode().splitlines()

    def test_the_overview_fits_the_screen_and_names_functions(self):
        names = "".join(f"main;step{'_long' * 30};f{i} {100 - i}\n" for i in range(60))
        lines = self.shown(self.write("in", names))
        self.assertLess(len(lines), 24)
        self.assertLessEqual(max(len(line) for line in lines if "opreport-like" not in line), 80)
        self.assertEqual(lines[3].split()[:4], ["2.4%", "100", "2.4%", "f0"])
        self.assertRegex("\n".join(lines), r"(?m)^  main > step_long\w+… > f0$")
        self.assertIn("samples|", run(self.dir / "in").out)

    def test_the_overview_tells_namesakes_apart_and_suggests_what_fits(self):
        long = f"void step<{'std::vector<int>, ' * 5}int>()"
        text = "".join(f"{command} 1 1.0: 1 cycles:\n\t10 {name} (/a)\n\t10 main (/a)\n\n"
                       for command, name in (("a", "void step<1>()"), ("b", long)))
        shown = "\n".join(self.shown(self.write("in", text)))
        for part in ("step<1>", "step<std::", "--by=command", "opreport-like -c "):
            self.assertIn(part, shown)

    def test_the_overview_of_a_recording_leads_on(self):
        text = "\n".join(self.shown(BEFORE))
        self.assertRegex(text, r"cpu-clock:u: 1.19 s in 2370 samples")
        self.assertIn("main > settle > fold\n", text)
        self.assertIn(f"--by=line {BEFORE}", text)

    def test_only_long_output_is_paged_and_warnings_follow_it(self):
        pager = "sed 's/^/paged /'"
        lines = self.shown("-c", BEFORE, PAGER=pager)
        paged, told = "\n".join(lines).split("opreport-like: warning: ")
        self.assertEqual({line.split()[0] for line in paged.splitlines()}, {"paged"})
        self.assertNotIn("paged", told)
        for args in (["-l"], ["-c", "--no-pager"]):
            self.assertNotIn("paged", "".join(self.shown(*args, BEFORE, PAGER=pager)))
        self.assertIn("cannot run the pager", self.shown("-c", BEFORE, PAGER="no-such-pager")[-1])
