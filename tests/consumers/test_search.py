"""Names and their search, in the page and in the SVG flame graph alike."""
import re

from selenium.webdriver import Keys

from consumers.test_svg import InPicture
from support import run
from support.browsers import until

STRING = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
ORDERS = f"(std::vector<{STRING}, std::allocator<{STRING} > > const&)"
BY_TREE = f"long shop::tally<std::map<{STRING}, long> >{ORDERS}"
BY_HASH = f"long shop::tally<std::unordered_map<{STRING}, long> >{ORDERS}"
INDEX = f"std::unordered_map<{STRING}, long>::operator[]({STRING} const&)"
CLONE = "shop::report(std::vector<int, std::allocator<int> > const&) [clone .isra.0]"
LAMBDA = "main::{lambda(int)#2}::operator()(int) const"
NAMES = [BY_TREE, BY_HASH, INDEX, CLONE, LAMBDA, "operator new(unsigned long)", "operators_of",
         "Money::operator*(int) const", "bool std::operator< <char>(Key const&, Key const&)",
         "std::vector<int>::push_back(int&&)", "std::vector<long>::push_back(long&&)",
         "shop::add(int)", "shop::add(long)", "add(char)", "store::find(int)@plt", "parse",
         "label[abi:cxx11](int)", "(anonymous namespace)::scan(char const*)", "copy.part.0",
         "<app::Key as core::cmp::Ord>::cmp", "words::tally::<[u8]>", "words::tally::<app::Key>",
         "std::rt::lang_start::{{closure}}", "x.org/pkg.(*T).serve.func1", "a.Outer$Inner.run",
         "main.Count[go.shape.int]", "JS:*run /app/main.js:3:7", "py::<module>:/app/a.py",
         "run (app.py:12)", "python3.11+0x5d2020", "[unknown]", "/usr/lib/libstdc++.so.6",
         "Parser", "名前::関数の名前", "file:///app/a.js"]
STACKS = "".join(f"{name} 1\n" for name in NAMES)


class Searches:
    """A subclass has show(), which opens stacks, and found(), which gives whole names."""

    def test_every_label_is_found_however_it_is_cut(self):
        for options in ([], ["--demangle=normal"]):
            labels = self.show(STACKS, *options)
            self.assertCountEqual(labels, NAMES)
            cuts = self.evaluate("arguments[0].map(label => [...new Set(Array.from({length: 50},"
                                 "  (_, i) => fitted(label, 3 + i)))].concat(label))",
                                 [labels[name] for name in NAMES])
            for name, texts in zip(NAMES, cuts):
                self.assertEqual([text for text, found in zip(texts, self.found(*texts))
                                  if name not in found], [], name)

    def test_matches_are_those_of_the_command_line(self):
        self.show(STACKS)
        searches = ["^shop::", "std::", "basic_string", "map", "parse", "^Pars|of$", "operator()",
                    "operator[]", "operator*", "operator<", "shop::tally", "shop::tally<…>",
                    "shop::tally<std::map<…>>", "shop::tally<std::unordered_map<...>>", "add",
                    "…tally<…unor…>", "…<long>::push_back", "shop::add(int)", "shop::add(…)",
                    "shop::report [clone .isra.0]", "std::vector<int>::push_back", "[unknown]",
                    "{{closure}}", "main.Count[...]", "tally.*", r"\d$", "s(hop|tore)::[a-f]",
                    "char*", "words::tally::<[u8]>", "store::find@plt", BY_TREE, INDEX,
                    "^[[:upper:]]ars", "(?i)^parse"]
        for words, found in zip(searches, self.found(*searches)):
            listed = run("--format=folded", "--focus", words, "-", stdin=STACKS).out
            self.assertCountEqual(found, re.findall(r"(.*) 1\n", listed), words)
            self.assertTrue(found, words)

    def test_a_part_of_a_name_is_no_pattern(self):
        self.show(STACKS)
        for words, names in [("[clone .isra.0]", [CLONE]), ("[clone .cold]", []), ("[vdso]", []),
                             ("operator[", [INDEX]), ("^main.*operator()", [LAMBDA]),
                             ("operator()|operator[]", [LAMBDA, INDEX]), ("operator||", []),
                             ("[u8]", ["words::tally::<[u8]>"]), ("PARSE", ["parse", "Parser"])]:
            self.assertCountEqual(self.found(words)[0], names, words)
        self.show("operator new(unsigned long) 1\noperators_of 1\n")
        self.assertEqual(self.found("operator()", "operator*"), [[], []])

    def test_instances_of_a_template_read_as_on_a_terminal(self):
        labels = self.show(STACKS)
        self.assertEqual([labels[BY_TREE], labels[BY_HASH]],
                         ["shop::tally<std::map<…>>", "shop::tally<std::unordered_map<…>>"])
        for room in range(18, 40):
            cuts = self.evaluate("arguments[0].map(label => fitted(label, arguments[1]))",
                                 [label for name, label in labels.items()
                                  if re.search("tally|push_back", name)], room)
            self.assertEqual(len(set(cuts)), 6, cuts)
            self.assertTrue(all(re.search("tally|push_back", cut) for cut in cuts), cuts)


class InSvg(Searches, InPicture):
    def show(self, stacks, *options):
        self.draw(stacks, *options)
        return dict(self.evaluate(
            "[...document.querySelectorAll('#boxes g')].slice(1).map(frame => {"
            "  frame.dispatchEvent(new Event('mousemove'));"
            "  const [label, whole] = document.querySelectorAll('#details b, #whole-name');"
            "  return [whole.textContent || label.textContent, label.textContent]; })"))

    def found(self, *searches):
        return self.evaluate(
            "arguments[0].map(words => {"
            "  Object.assign(document.querySelector('input'), {value: words})"
            "    .dispatchEvent(new Event('input'));"
            "  return Array.from(document.querySelectorAll('.match title'),"
            "    title => title.textContent.replace(/ \\(1 samples.*/, '')); })", searches)

    def test_a_broken_pattern_says_so(self):
        self.draw(STACKS)
        self.assertEqual(self.search("parse|(lex"),
                         "Not a name here, and a broken pattern: unterminated group")

    def test_narrow_instances_of_a_template_are_told_apart(self):
        self.resize(390)
        self.draw(f"{BY_TREE} 1\n{BY_HASH} 1\nz 1\n")
        self.assertEqual(self.labels(), ["all", "…tally<…map…>", "…tally<…unor…>", "z"])


class InPage(Searches, InPicture):
    def with_table(self, expression, *arguments):
        return self.evaluate("loadProfile('data')"
                             f".then(({{main}}) => {expression})", *arguments)

    def show(self, stacks, *options):
        self.open(*options, "-", stacks=stacks)
        return dict(self.with_table("main.names.map((name, row) => [name, main.shortName(row)])"))

    def found(self, *searches):
        return self.with_table("arguments[0].map(words => findMatches(main, words))"
                               ".map(marks => main.names.filter((_, row) => marks[row]))", searches)

    def test_what_the_table_shows_on_a_phone_is_found_when_it_is_typed(self):
        self.resize(390)
        self.open(stacks="".join(f"{name} 1\n" for name in NAMES[:5]))
        self.evaluate("new Promise(requestAnimationFrame)")
        shown = self.names()
        self.assertEqual(len(set(shown)), 5)
        for label in shown:
            self.press(Keys.ESCAPE, "/", label)
            until(lambda: self.names() == [label])
