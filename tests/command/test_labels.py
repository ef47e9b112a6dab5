"""Labels as keys of rows and as tags, and one answer in every format."""
import gzip

from support import Case, Graph, run
from support.page import page_data

from .test_pprof import message


def profile(*samples):
    """A sample is its function, its count, and pairs of a label's name and its text or number."""
    strings, functions = {"": 0, "samples": 1, "count": 2}, {}

    def text(value):
        return strings.setdefault(value, len(strings))

    def label(name, value):
        key = 1, text(name)
        return 3, message(key, (3, value) if isinstance(value, int) else (2, text(value)))

    fields = [(2, message((1, functions.setdefault(name, len(functions) + 1)), (2, count),
                          *(label(*pair) for pair in labels))) for name, count, *labels in samples]
    for name, i in functions.items():
        fields.append((4, message((1, i), (4, message((1, i))))))
        fields.append((5, message((1, i), (2, text(name)))))
    return message((1, message((1, 1), (2, 2))), *fields, *((6, s.encode()) for s in strings))


SERVICE = profile(("handle", 50, ("route", "/search"), ("tenant", "blue")),
                  ("handle", 10, ("route", "/search")),
                  ("parse", 30, ("tenant", "blue"), ("route", "/pay")), ("collect", 10))


def by(names, *args, stdin=SERVICE):
    keys = ",".join(f"label:{name}" for name in names)
    return {tuple(row["labels"][name] for name in names): row["self"][0]["samples"]
            for row in Graph(f"--by={keys}", *args, "-", stdin=stdin).json["symbols"]}


class Labels(Case):
    def test_rows(self):
        self.assertEqual(by(["route"]), {("/search",): 60, ("/pay",): 30, (None,): 10})
        self.assertEqual(by(["tenant", "route"]), {("blue", "/search"): 50, (None, "/search"): 10,
                                                   ("blue", "/pay"): 30, (None, None): 10})

    def test_text_and_stacks(self):
        rows = run("-n", "--by=label:route,symbol", "-", stdin=SERVICE).out.splitlines()
        self.assertEqual([row.split()[2::2] for row in rows],
                         [["/search", "handle"], ["/pay", "parse"], ["-", "collect"]])
        self.assertEqual(run("--format=folded", "--by=label:route", "-", stdin=SERVICE).out,
                         "collect 10\nroute=/pay;parse 30\nroute=/search;handle 60\n")

    def test_tags_must_all_hold(self):
        for tags, own in ((["label:route=/s*,/p*"], {"handle": 60, "parse": 30}),
                          (["label:route=/*", "label:tenant=blue"], {"handle": 50, "parse": 30}),
                          (["label:route=/*", "label:route=*y"], {"parse": 30})):
            self.assertEqual(Graph("-l", *tags, "-", stdin=SERVICE).own, own)

    def test_a_baselines_tag_replaces_only_that_of_its_name(self):
        report = Graph("-l", "--baseline=label:route=/pay", "label:route=/search",
                       "label:tenant=blue", self.write("in.pb", SERVICE)).json["classes"][0]
        self.assertEqual((report["base"]["samples"], report["samples"]), (30, 50))

    def test_an_unknown_label_is_refused_with_the_known_ones(self):
        for asked in ("--by=label:rout", "label:rout=x"):
            self.refused(asked, "-", stdin=SERVICE, saying="its labels are route, tenant")
            self.refused(asked, "-", stdin="main 1\n", saying="it has no labels")
        self.refused("label:route", "-", stdin=SERVICE, saying="expected NAME=GLOBS")

    def test_our_files_keep_them(self):
        data = profile(("f", 1, ("bytes", 64), ("tid", 7), ("k", "a"), ("k", "b")),
                       ("f", 2, ("bytes", 128), ("tid", 8), ("application", "x")))
        stored = run("--format=pprof", "-", stdin=data).stdout
        names = ["bytes", "tid", "k", "application"]
        for source in (data, stored):
            self.assertEqual(by(names, stdin=source),
                             {("64", "7", "a,b", None): 1, ("128", "8", None, "x"): 2})
        self.assertEqual(Graph("-l", "-", stdin=stored).json["classes"][0]["samples"], 3)
        self.assertNotIn(b"128", gzip.decompress(stored))

    def test_a_threshold_prunes_stacks_and_not_labels(self):
        data = profile(*((name, count, ("user", str(user)))
                         for user in range(10) for name, count in (("hot", 9), ("cold", 1))))
        stored = run("--format=pprof", "-t", "20", "-", stdin=data).stdout
        self.assertEqual(Graph("-l", "-", stdin=stored).own, {"hot": 90, "[below threshold]": 10})
        self.assertEqual(by(["user"], stdin=stored), {(str(user),): 10 for user in range(10)})

    def test_a_copy_selects_like_its_original(self):
        data = profile(("f", 1, ("pid", 7), ("tid", 8), ("comm", "a"), ("k", "x,y"), ("k", "z")),
                       ("g", 2, ("pid", 9), ("tid", 9), ("comm", "b"), ("k", "x")))
        for _ in range(3):
            for tag in ("pid:7", "tid:8", "comm:a", "comm-exclude:b", "label:k=z", r"label:k=x\,y"):
                self.assertEqual(Graph("-l", tag, "-", stdin=data).own, {"f": 1}, tag)
            self.assertEqual(Graph("-l", "label:k=x", "-", stdin=data).own, {"g": 2})
            self.assertEqual(len(Graph("-l", "-", stdin=data).json["classes"]), 1)
            data = run("--format=pprof", "-", stdin=data).stdout

    def test_an_empty_value_is_no_label(self):
        data = profile(("f", 1, ("route", "")), ("f", 2, ("route", "/")))
        self.assertEqual(by(["route"], stdin=data), {(None,): 1, ("/",): 2})

    def test_names_and_values_stay_text(self):
        data = profile(("f", 1, ("=a;|", "=b|\x1b[2J")))
        for form, wanted in (("csv", "\"'=a;|\""), ("markdown", "=a;&#124;"), ("text", "\\x1b")):
            out = run(f"--format={form}", "--by=label:=a;|", "-", stdin=data).out
            self.assertIn(wanted, out)
            self.assertNotIn("\x1b", out)

    def test_tags_of_threads_are_alike_on_text_and_pprof(self):
        text = "".join(f"{name} {pid}/{pid} 1.0: 1 cycles:\n\t1 {name}_work (/app)\n\n"
                       for name, pid in (("reader", 7), ("writer", 8)))
        stored = run("--format=pprof", "-", stdin=text).stdout
        self.assertEqual(Graph("-l", "comm:writer", "-", stdin=stored).own, {"writer_work": 1})
        for data in (text, run("--format=pprof", "--by=thread", "-", stdin=text).stdout):
            for tag in ("pid:8", "comm-exclude:r*"):
                self.assertEqual(Graph("-l", tag, "-", stdin=data).own, {"writer_work": 1})


class Formats(Case):
    def test_own_shares_are_those_of_the_text(self):
        args = "-l", "-e", "c", self.write("in", "main;a 35\nmain;b 15\nmain;c 50\n")
        self.assertRegex(run(*args).out, r"35 +70.0000 +a")
        self.assertRegex(run("--format=dot", *args).out,
                         r'"a\\n.*35.00% with children\\n70.00% self')
        self.assertIn("summary: 50\n", run("--format=callgrind", "-i", "a,b", args[-1]).out)
        self.assertEqual(page_data(*args)["ownWhole"][0]["now"]["samples"], [50])

    def test_the_verdict_is_that_of_the_text(self):
        # Work moves from one caller to another, which is no slowdown.
        old = self.write("old", "main;a;f 9000\nmain;b;f 1000\n")
        new = self.write("new", "main;a;f 1000\nmain;b;f 9000\n")
        for options in ([], ["--children"], ["--by=image"], ["-t", "1"]):
            verdicts = {form: run(f"--format={form}", f"--baseline={old}", "--fail-above=5", "-l",
                                  *options, new, status=(0, 1, 3)).returncode
                        for form in ("text", "json", "html", "dot", "svg", "callgrind", "pprof")}
            self.assertEqual(len(set(verdicts.values())), 1, (options, verdicts))
            self.assertIn(verdicts["text"], (0, 3))
