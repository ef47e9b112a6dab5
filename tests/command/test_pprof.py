"""pprof files as an input, above all those of other programs."""
import gzip
import re
import resource

from support import ENVIRONMENT, SANITIZED, Case, Graph, needs, run, tool

DROP_FRAMES, KEEP_FRAMES, PERIOD_TYPE, PERIOD, COMMENT, DEFAULT_TYPE = 7, 8, 11, 12, 13, 14
SAMPLES = [("samples", "count")]
HEAP = [("alloc_objects", "count"), ("alloc_space", "bytes"), ("inuse_objects", "count"),
        ("inuse_space", "bytes")]


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    return b"".join(varint(number << 3) + varint(value) if isinstance(value, int)
                    else varint(number << 3 | 2) + varint(len(value)) + value
                    for number, value in fields)


def pprof(types, samples, *more, system_name=None, source="", line=0):
    """A sample is its stack, root first, and its values. "a+b" is b inlined into a, and "a@f" is
    a in the file f."""
    strings, functions, locations = {"": 0}, {}, {}

    def text(value):
        return strings.setdefault(value, len(strings))

    def number(table, key):
        return table.setdefault(key, len(table) + 1)

    fields = [(1, message((1, text(name)), (2, text(unit)))) for name, unit in types]
    fields += [(2, message(*((1, number(locations, name)) for name in stack.split(";")[::-1]
                             if name),
                           *((2, value) for value in values))) for stack, *values in samples]
    fields += [(4, message((1, i), *((4, message((1, number(functions, name)), (2, line)))
                                     for name in names.split("+")[::-1])))
               for names, i in locations.items()]
    for function, i in functions.items():
        name, _, file = function.partition("@")
        fields += [(5, message((1, i), (2, text(name)), (3, text(system_name or name)),
                               (4, text(file or source))))]
    fields += [(field, text(value)) for field, value in more]
    return message(*fields, *((6, value.encode()) for value in strings))


def stacks(data):
    return sorted(run("--format=folded", "-", stdin=data).out.splitlines())


class Written(Case):
    def test_functions_that_share_a_system_name(self):
        data = pprof(SAMPLES, [("a.js:10", 1), ("b.js:22", 9)], system_name="(anonymous)")
        self.assertEqual(Graph("-l", "-", stdin=data).own, {"a.js:10": 1, "b.js:22": 9})

    def rows(self, *arguments, **more):
        got = Graph("-l", *arguments, **more)
        return [(row["name"], row["self"][0]["samples"]) for row in got.json["symbols"]]

    def test_namesakes_in_different_files_are_different_functions(self):
        for name, one, other in (("__init__", "a.py", "b.py"), ("run", "a/m.py", "b/m.py"),
                                 ("helper", "a.c", "b.c")):
            data = pprof(SAMPLES, [(f"{name}@{one}", 10), (f"{name}@{other}", 1)], line=5)
            self.assertEqual(self.rows("-", stdin=data), [(name, 10), (name, 1)])
            self.assertRegex(run("-lgf", "-", stdin=data).out,
                             rf"\n10 .* {one}:5 .*\n1 .* {other}:5 ")
            more = self.write("more", pprof(SAMPLES, [(f"{name}@{other}", 20)]))
            self.assertEqual(self.rows("-", more, stdin=data), [(name, 21), (name, 10)])
            stored = run("--format=pprof", "-", stdin=data).stdout
            self.assertEqual(self.rows("-", stdin=stored), [(name, 10), (name, 1)])

    def test_the_file_of_an_inlined_line_does_not_split_a_function(self):
        for name, *files in (("ns::f", "f.cc", "g.cc"), ("main.f", "f.go", "atomic.go"),
                             ("f", "list.h", "f.c"), ("f", "a.h", "b.h"),
                             ("main", "m.cc", "vector.tcc")):
            data = pprof(SAMPLES, [(f"{name}@{file}", 2) for file in files])
            self.assertEqual(self.rows("-", stdin=data), [(name, 4)])

    def test_samples_without_a_stack_have_a_row(self):
        data = pprof([("threadcreate", "count")], [("", 7), ("main", 1)])
        self.assertEqual(Graph("-l", "-", stdin=data).weights, {"[unknown]": 7, "main": 1})

    def test_a_mangled_system_name_follows_the_demangling_option(self):
        data = pprof(SAMPLES, [("f", 1)], system_name="_Z1fi")
        for style, name in (("normal", "f(int)"), ("none", "_Z1fi")):
            self.assertEqual(run("-ln", "-D", style, "-", stdin=data).out.split()[-1], name)

    def test_a_heap_is_as_exact_as_its_sampling_period(self):
        def heap(name, mebibytes):
            period = message((PERIOD_TYPE, message((1, 1), (2, 2))), (PERIOD, 1 << 19))
            return self.write(name, pprof([("inuse_space", "bytes")], [("leak", mebibytes << 20)])
                              + period)
        for size, status in ((26, 0), (70, 3)):
            run("--fail-above=1", f"--baseline={heap('old', 25)}", heap("new", size), status=status)

    def test_negative_values_are_told_and_never_clipped(self):
        data = pprof(SAMPLES, [("a", 4), ("b", 2**64 - 3)])
        self.assertIn("negative values", run("-l", "-", stdin=data).err)
        self.refused("--format=callgrind", "-", stdin=data, saying="negative values")

    def test_the_default_type_comes_first(self):
        samples = [("churn", 900, 1000, 1, 10), ("bulk", 5, 90000, 1, 20), ("hold", 9, 50, 9, 50)]
        for more, event, top in (([], "inuse_space", "hold"),
                                 ([(DEFAULT_TYPE, "alloc_space")], "alloc_space", "bulk"),
                                 ([(DEFAULT_TYPE, "absent")], "inuse_space", "hold")):
            got = Graph("-l", "-", stdin=pprof(HEAP, samples, *more))
            self.assertEqual((got.json["classes"][0]["name"].split(":")[0], got.names[0]),
                             (event, top))

    def test_the_default_type_may_be_the_count(self):
        data = pprof(SAMPLES + [("cpu", "nanoseconds")], [("a", 10, 1), ("b", 1, 10)],
                     (DEFAULT_TYPE, "samples"))
        self.assertEqual(Graph("-l", "-", stdin=data).names, ["a", "b"])
        self.assertEqual(Graph("-l", "event:samples", "-", stdin=data).weights, {"a": 10, "b": 1})
        self.assertEqual(Graph("-l", "event:cpu", "-", stdin=data).weights, {"a": 1, "b": 10})

    def test_bytes_are_no_samples(self):
        data = pprof([("space", "bytes")], [("main;f", 4096)])
        for source in (data, run("--format=pprof", "-", stdin=data).stdout):
            got = Graph("-l", "-", stdin=source)
            self.assertEqual((got.own, got.weights), ({}, {"f": 4096}))

    def test_drop_frames_and_keep_frames(self):
        samples = [("main;a;malloc;hook", 1), ("main;b+malloc(int)+hook", 2), ("malloc;c", 3),
                   ("main;malloc_kept;d", 4), ("main;my_malloc", 5), ("main;malloc;e;malloc", 6)]
        data = pprof(SAMPLES, samples, (DROP_FRAMES, "malloc.*"), (KEEP_FRAMES, ".*_kept"))
        self.assertEqual(stacks(data), ["main 6", "main;a 1", "main;b 2", "main;malloc_kept;d 4",
                                        "main;my_malloc 5", "malloc;c 3"])

    def test_a_function_without_a_first_line(self):
        for line, shown in ((12, "a.go:12"), (0, "(no location information)")):
            data = pprof(SAMPLES, [("f", 1)], source="/src/a.go", line=line)
            self.assertIn(shown, run("-lg", "-", stdin=data).out)

    def test_equal_samples_take_no_memory(self):
        def confine():
            if not SANITIZED:
                resource.setrlimit(resource.RLIMIT_DATA, (100 << 20,) * 2)

        repeated = message((2, message((1, 1), (2, 3)))) * 2000000
        path = self.write("in", gzip.compress(repeated + pprof(SAMPLES, [("f", 1)]), 1))
        self.assertEqual(Graph("-l", "--jobs=1", path, preexec_fn=confine).own, {"f": 6000001})

    def test_stored_notices_are_told_again(self):
        path = self.write("kept.pb", pprof(
            SAMPLES, [("f", 1)], (COMMENT, "opreport-like 1"),
            (COMMENT, "notice\twarning\t/bin/a: rebuilt"), (COMMENT, "notice\tnote\ttwo reports")))
        told = run("-l", path).err
        self.assertIn(f"warning: stored in {path}: /bin/a: rebuilt\n", told)
        self.assertIn(f"note: stored in {path}: two reports\n", told)

    def test_a_defect_is_told_with_its_offset(self):
        good = pprof(SAMPLES, [("f", 1)])
        for more, defect in ((b"\x12\x05\x08", "is cut short"), (b"\x12\x01\x08", "is damaged"),
                             (message((2, message((1, 9), (2, 1)))), "refers to a location"),
                             (message((2, message((1, 1)))), "does not have a value")):
            self.refused("-l", "-", stdin=good + more, saying=f"offset {len(good)} {defect}")


GO_PROGRAM = """package main
import ("os"; "runtime"; "runtime/pprof"; "sync"; "time")
var held [][]byte
var lock sync.Mutex
//go:noinline
func hold() { for i := 0; i < 50; i++ { held = append(held, make([]byte, 1<<16)) } }
//go:noinline
func churn() { for i := 0; i < 500; i++ { held[0] = make([]byte, 1<<16) } }
//go:noinline
func spin() { for end := time.Now().Add(150 * time.Millisecond); time.Now().Before(end); {} }
func contend(done chan bool) { lock.Lock(); time.Sleep(5e6); lock.Unlock(); done <- true }
func create(name string) *os.File { file, _ := os.Create(name); return file }
func main() {
    runtime.MemProfileRate = 1
    runtime.SetMutexProfileFraction(1)
    runtime.SetBlockProfileRate(1)
    pprof.StartCPUProfile(create("cpu"))
    hold(); churn(); spin()
    pprof.StopCPUProfile()
    done := make(chan bool)
    for i := 0; i < 4; i++ { go contend(done) }
    for i := 0; i < 4; i++ { <-done }
    runtime.GC()
    for _, name := range []string{"heap", "allocs", "mutex", "block"} {
        pprof.Lookup(name).WriteTo(create(name), 0)
    }
}
"""


@needs("go")
class FromGo(Case):
    def test_each_kind_of_profile_agrees_with_go_tool_pprof(self):
        def go(*arguments):
            return tool("go", *arguments, cwd=self.dir, env=ENVIRONMENT)

        go("run", self.write("main.go", GO_PROGRAM))
        for name, unit in (("cpu", "ns"), ("heap", "B"), ("allocs", "B"), ("mutex", "ns"),
                           ("block", "ns")):
            top = go("tool", "pprof", "-top", "-nodefraction=0", f"-unit={unit}", name)
            rows = re.findall(rf"(?m)^ *(\d+){unit} +\S+% +\S+% +\S+ +\S+% +(\S+)", top)
            self.assertTrue(rows, top)
            got = Graph("-l", self.dir / name)
            self.assertEqual(got.weights, {row: int(flat) for flat, row in rows}, name)
            self.assertNotIn(".go:0 ", run("-lg", self.dir / name).out)
