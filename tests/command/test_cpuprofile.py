"""V8's .cpuprofile as input."""
import json

from support import Case, Graph, run
from support.other_profiles import MAIN, SCRIPT_SAMPLES, WORK, cpuprofile, old_cpuprofile

NAMELESS = "(anonymous) [my app.js:7]"
OWN = {"work": 8, NAMELESS: 3, "(garbage collector)": 1, "main": 1}
MS = 10**6


def graph(*args, profile=None, **more):
    return Graph(*args, "-", stdin=json.dumps(profile or cpuprofile(SCRIPT_SAMPLES), **more))


class CpuProfiles(Case):
    def test_each_form(self):
        new, by_parents = cpuprofile(SCRIPT_SAMPLES), cpuprofile(SCRIPT_SAMPLES)
        for node in by_parents["nodes"]:
            for child in node.pop("children"):
                by_parents["nodes"][child - 10]["parent"] = node["id"]
        for read in (graph("-c"), graph("-c", indent=2, sort_keys=True),
                     graph("-c", profile={"profile": new}), graph("-c", profile=by_parents),
                     graph("-c", profile=json.loads(json.dumps(new), parse_int=float)),
                     graph("-c", profile=old_cpuprofile(SCRIPT_SAMPLES))):
            self.assertEqual(read.own, OWN)
            self.assertEqual(read.arcs, {("main", "work"): 8, ("main", NAMELESS): 3})
            self.assertEqual((read.weights["work"], read.weights[NAMELESS]), (8 * MS, 9 * MS))

    def test_samples_that_come_first_and_fill_the_head(self):
        profile = cpuprofile([((MAIN,), 1, 100)] * 30000)
        self.assertEqual(graph("-l", profile={"samples": None, **profile}).own, {"main": 30000})

    def test_long_arrays_and_a_defect_far_into_one(self):
        odd = [(f'f{number}],"samples":[{{\\', number) for number in range(700)]
        profile = cpuprofile([((MAIN, frame), 1, 100) for frame in odd])
        profile.update(samples=profile["samples"] * 60, timeDeltas=profile["timeDeltas"] * 60)
        for jobs, layout in ((1, {"separators": (",", ":")}), (3, {"indent": 1})):
            self.assertEqual(graph("-c", f"--jobs={jobs}", profile={"profile": profile},
                                   **layout).arcs, {("main", name): 60 for name, _ in odd})
        lines = json.dumps(profile, indent=1).splitlines()
        lines[-9] += "x"
        self.refused("-", stdin="\n".join(lines), saying=f":{len(lines) - 8}:.*damaged")

    def test_idle_time_counts_only_under_wall(self):
        self.assertRegex(graph("-l").err, r"left out the time in \(idle\), 32\.\d+%")
        states = {row["state"]: row["self"][0]["samples"]
                  for row in graph("--wall", "--by=state").json["symbols"]}
        self.assertEqual(states, {"running": 13, "waiting": 2})
        self.assertEqual(graph("-l", "--off-cpu").weights, {"(idle)": 10 * MS})

    def test_times(self):
        self.assertEqual(graph("-l", "time:5ms-22ms").own, {"work": 3, NAMELESS: 2})
        rows = graph("--by=time", "--slice=10ms").json["symbols"]
        self.assertEqual([row["self"][0]["samples"] for row in rows], [8, 1, 4])
        self.assertEqual(graph("-l").json["duration"], 0.029)

    def test_samples_out_of_order(self):
        profile = cpuprofile([((MAIN,), 1, 3000), ((WORK,), 4, -1000), ((MAIN,), 1, 5000),
                              ((MAIN,), 1, 0)])
        self.assertEqual(graph("-l", profile=profile).weights["work"], 4 * MS)

    def test_hits_without_samples(self):
        profile = cpuprofile(SCRIPT_SAMPLES)
        del profile["samples"], profile["timeDeltas"]
        self.assertEqual(graph("-l", profile=profile).own, OWN)
        self.refused("--by=time", "-", stdin=json.dumps(profile), saying="no sample times")

    def test_lines(self):
        def lines(*args):
            return {(row["file"], row["line"]): row["self"][0]["samples"]
                    for row in graph("--by=line", "-i", "work", *args).json["symbols"]}
        self.assertEqual(lines(), {("/srv/my app.js", 4): 6, ("/srv/my app.js", 5): 2})
        self.assertEqual(sum(lines("time:0-5ms").values()), 5)
        source = self.write("app.js", "".join(f"line {n}\n" for n in range(1, 9)))
        text = json.dumps(cpuprofile(SCRIPT_SAMPLES, source.as_uri()))
        self.assertRegex(run("annotate", self.write("in", text)).out, r"\n +6 .*:line 4\n")

    def test_namesakes_stay_apart(self):
        samples = [((("open", 1),), 2, 1), ((("open", 5), "open"), 0, 1), ((("open", 5),), 6, 1)]
        self.assertEqual(sorted(graph("-l", profile=cpuprofile(samples)).names),
                         ["open [my app.js:2]", "open [my app.js:6]", "open [native]"])
        self.assertEqual(len(graph("-l", "-i", "open", profile=cpuprofile(samples)).names), 2)

    def test_namesakes_keep_their_partners_when_lines_move(self):
        def profile(*functions):
            return cpuprofile([(((name, line),), 0, 1000) for name, line, count in functions
                               for _ in range(count)])
        for name in ("run", ""):
            for old, new, pairs in (
                    ([(name, 3, 10), (name, 7, 20)], [(name, 7, 11), (name, 11, 21)],
                     {(10, 11), (20, 21)}),
                    ([("f", 1, 5), (name, 3, 10), (name, 7, 20)],
                     [("f", 5, 5), (name, 7, 11), (name, 9, 1), (name, 11, 21)],
                     {(5, 5), (10, 11), (0, 1), (20, 21)}),
                    ([("f", 1, 5), (name, 3, 1), (name, 7, 20)],
                     [("f", 1, 5), (name, 7, 21), (name, 9, 1), (name, 11, 2)],
                     {(5, 5), (1, 0), (20, 21), (0, 1), (0, 2)})):
                path = self.write("old", json.dumps(profile(*old)))
                rows = graph("-l", f"--baseline={path}", profile=profile(*new)).json["symbols"]
                self.assertEqual({(row["base_self"][0]["samples"], row["self"][0]["samples"])
                                  for row in rows}, pairs)

    def test_a_function_is_the_same_when_it_moves_or_gains_a_namesake(self):
        hot = [((WORK,), 4, 1000)] * 50
        old = self.write("old", json.dumps(cpuprofile(hot)))
        for samples in ([((("work", 9),), 11, 1000)] * 50, hot + [((("work", 9),), 11, 1000)]):
            rows = graph("-l", f"--baseline={old}", profile=cpuprofile(samples)).json["symbols"]
            self.assertEqual(max((row["self"][0]["samples"], row["base_self"][0]["samples"])
                                 for row in rows), (50, 50))

    def test_defects(self):
        good = cpuprofile(SCRIPT_SAMPLES)
        loop = [{**node, "children": [node["id"]]} for node in good["nodes"]]
        for change, saying in (({"samples": [99]}, "sample 1 is of a node"),
                               ({"timeDeltas": [1]}, "15 samples have only 1 times"),
                               ({"nodes": good["nodes"][:2]}, "a child that the file does not"),
                               ({"nodes": good["nodes"] * 2}, "of its own as its id"),
                               ({"nodes": loop}, "deeper than the limit"),
                               ({"nodes": []}, "without nodes")):
            self.refused("-c", "-", stdin=json.dumps({**good, **change}), saying=saying)
        self.refused("-", stdin=json.dumps(good)[:-9], saying=r"input:1:\d+: .*cut short")
