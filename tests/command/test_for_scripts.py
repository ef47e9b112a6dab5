"""Columns, names and files as opreport 1.5 and callgrind_annotate expect them."""
import re

from support import Case, Graph, needs, run, sessions, tool
from support import perfdata as perf
from support.images import Image


class MergedLibraries(Case):
    """Two programs call a library, which calls another."""

    def setUp(self):
        super().setUp()
        session = self.dir / "samples/current"
        for app in ("/one", "/two"):
            for image, callee in ((app, "/liba.so"), ("/liba.so", "/libb.so")):
                sessions.add(session, app, image, [(1, 5)])
                sessions.add(session, app, image, [((1, 1), 2)], callee)

    def columns(self, *args):
        title = re.search("%(.*)symbol name", run(f"--session-dir={self.dir}", *args).out)
        return re.findall(r"(\w+) name", title[1])

    def test_a_list_names_applications_only_for_several_images(self):
        for merge in ("--merge=lib", "--merge=all"):
            self.assertEqual(self.columns("-l", merge), ["app"])
            self.assertEqual(self.columns("-l", merge, "/liba.so"), [])
            self.assertEqual(self.columns("-d", merge, "/liba.so"), [])

    def test_a_call_graph_names_images_where_calls_cross_them(self):
        self.assertEqual(self.columns("-c", "--merge=lib"), ["image", "app"])
        self.assertEqual(self.columns("-c", "--merge=lib", "/liba.so"), ["image"])
        self.assertEqual(self.columns("-c", "--merge=lib", "-t1"), ["app"])


class SmartNames(Case):
    def test_defaults_go_inside_arguments_that_stay(self):
        name = ("_ZNSt8__detail9_Map_baseINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESt4"
                "pairIKS6_dESaIS9_ENS_10_Select1stESt8equal_toIS6_ESt4hashIS6_ELb1EEixERS8_")
        self.assertEqual(Graph("-l", "-Dsmart", "-", stdin=f"{name} 1\n").names, [
            "__detail::_Map_base<string, pair<string const, double>, "
            "allocator<pair<string const, double>>, __detail::_Select1st, equal_to<string>, "
            "hash<string>, true>::operator[](string const&)"])


class Callgrind(Case):
    def setUp(self):
        super().setUp()
        image = Image(self.compile("app", "int leaf(void) { return 0; }\n"
                                          "int main(void) { return leaf(); }\n", "-g"))
        made = perf.Recording()
        made.mmap(image.path, 0x1000, build_id=image.build_id)
        for _ in range(7):
            made.sample(0x1000 + image.offset("leaf"), 0x1000 + image.offset("main", 4), period=1)
        self.file = self.dir / "a.callgrind"
        run("-g", "-o", self.file, self.write("perf.data", made.file()))

    def test_a_call_within_one_file_does_not_name_it_again(self):
        self.assertEqual(re.findall(r"(?m)^cf[in]", self.file.read_text()), ["cfn"])

    @needs("callgrind_annotate")
    def test_callgrind_annotate_finds_the_caller_from_the_source_directory(self):
        text = tool("callgrind_annotate", "--tree=caller", "--auto=no", self.file, cwd=self.dir)
        self.assertRegex(text, r"7 .*< app.c:main \(7x\).*\n *7 .*\*  app.c:leaf")
