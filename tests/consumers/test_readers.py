"""Other programs read what we write, and find our totals."""
import os
import re

from support import PROGRAM, PROJECT, SCRATCH, Case, Graph, needs, recording, run, tool, unpacked

GO = dict(os.environ, GOCACHE=str(SCRATCH / "go"), GOPATH=str(SCRATCH / "gopath"), GOPROXY="off")
GO_PROGRAM = """package main
import ("os"; "runtime/pprof"; "time")
var sink int
//go:noinline
func spin() { for i := 0; i < 1000000; i++ { sink += i } }
func main() {
    pprof.StartCPUProfile(os.Stdout)
    for start := time.Now(); time.Since(start) < time.Second; { spin() }
    pprof.StopCPUProfile()
}"""
ODD_NAMES = 'a"b\\;</title>&;(1) x;=y 3\n'


def pprof_top(*arguments):
    """Own and cumulative samples by name."""
    text = tool("go", "tool", "pprof", "-top", "-nodefraction=0", "-symbolize=none",
                "-sample_index=0", *arguments, env=GO)
    rows = re.findall(r"(?m)^ *(\d+) +\S+% +\S+% +(\d+) +\S+% +(.*?)(?: \(inline\))?$", text)
    return [{row[2]: int(row[i]) for row in rows if int(row[i])} for i in (0, 1)]


def named(counts):
    return {name: count for name, count in counts.items() if name[0] not in "/["}


class Readers(Case):
    def export(self, name, *arguments, **more):
        run("-o", self.dir / name, *arguments, **more)
        return self.dir / name

    @needs("callgrind_annotate")
    def test_callgrind_annotate(self):
        for source in ([unpacked("indexer")], ["-dg", unpacked("indexer")], recording("fp-pie")):
            graph = Graph("-l", *source)
            text = tool("callgrind_annotate", "--threshold=100", "--auto=no", "--show-percs=no",
                        self.export("a.callgrind", "--weight=samples", *source)).replace(",", "")
            self.assertRegex(text, rf"\n *{graph.total} +PROGRAM TOTALS")
            found = re.findall(r"(?m)^ *(\d+) +\S+:(\S+)", text)
            for name, count in named(graph.own).items():
                self.assertEqual(sum(int(n) for n, other in found if other == name), count, name)

    @needs("dot")
    def test_dot(self):
        graph = Graph("-c", *recording("fp-pie"))
        plain = tool("dot", "-Tplain", self.export("a.dot", "-t0", *recording("fp-pie")))
        self.assertEqual(sum(map(int, re.findall(r"self \((\d+)\)", plain))), graph.total)
        self.assertEqual(plain.count("\nedge "), len(graph.json["arcs"]))
        picture = tool("dot", "-Tsvg", self.export("odd.dot", "-", stdin=ODD_NAMES))
        self.assertIn(">a&quot;b\\<", picture)

    @needs("xmllint")
    def test_xmllint(self):
        total = tool("xmllint", "--xpath", "sum(//binary//symbol/count)",
                     self.export("a.xml", "-l", unpacked("cxx")))
        self.assertEqual(int(total), Graph(unpacked("cxx")).total)
        for name in ("odd.xml", "odd.svg"):
            self.assertIn("&lt;/title&gt;&amp;",
                          tool("xmllint", self.export(name, "-c", "-", stdin=ODD_NAMES)))

    @needs("go")
    def test_pprof_reads_ours(self):
        graph = Graph("-c", "--inline", *recording("fp-pie"))
        own, children = pprof_top(self.export("a.pb.gz", *recording("fp-pie")))
        self.assertEqual(sum(own.values()), graph.total)
        self.assertEqual((named(own), named(children)), (named(graph.own), named(graph.children)))

    @needs("go")
    def test_we_read_gos(self):
        tool("go", "build", "-o", self.dir / "spin", self.write("spin.go", GO_PROGRAM), env=GO)
        tool("sh", "-c", "./spin >cpu.pprof", cwd=self.dir)
        graph = Graph("-c", self.dir / "cpu.pprof")
        self.assertGreater(graph.arcs["main.main", "main.spin"], 0)
        self.assertEqual([graph.own, graph.children], pprof_top(self.dir / "cpu.pprof"))

    @needs("gprof2dot")
    def test_gprof2dot(self):
        graph = Graph("-c", unpacked("indexer"))
        picture = tool("gprof2dot", "-f", "oprofile", "-n0", "-e0",
                       self.export("a.txt", "-cgf", unpacked("indexer")))
        self.assertEqual(sorted(re.findall(r"%\\n\(([\d.]+)%\)", picture)),
                         sorted(f"{100 * symbol['self'][0]['samples'] / graph.total:.2f}"
                                for symbol in graph.json["symbols"]))

    @needs("parallel")
    def test_the_manuals_fleet_recipe(self):
        recipe = re.search(r"(?s)```sh\n([^`]*parallel.*?)```",
                           (PROJECT / "doc/performance.md").read_text())[1]
        for host in range(250):
            self.write(f"fleet/{host}.data", f"main;f{host % 7} {host + 1}\n")
        tool("sh", "-ec", recipe, cwd=self.dir,
             env={"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}", "HOME": self.dir})
        self.assertEqual(run("-c", self.dir / "fleet.pb.gz").out,
                         run("-c", *self.dir.glob("fleet/*")).out)
