"""Our text and XML beside what opreport printed for the same sessions and options."""
import itertools
import re
import xml.etree.ElementTree as ET

from support import FIXTURES, Case, run, unpacked

APPS, EVENTS, FLAT = "opreport/apps", "opreport/events", "opreport/flat"


def with_ties_sorted(text):
    """The report's lines in their order. Only indented neighbours of equal count are sorted,
    since opreport orders those by chance."""
    def tie(numbered):
        count = re.match(r"(?:  |\t +)(\d+) ", numbered[1])
        return count[1] if count else numbered[0]

    runs = itertools.groupby(enumerate(text.split("\n")), tie)
    return [line for _, lines in runs for line in sorted(line for _, line in lines)]


def outline(text):
    """An XML report as indented lines. Ids are arbitrary, so each symbol is given the data, details
    and code that its id stands for, and elements are sorted within their parent."""
    root = ET.fromstring(text)
    data, details, code = ({entry.get("id"): entry for entry in root.iter(tag)}
                           for tag in ("symboldata", "symboldetails", "bytes"))

    def parts_of(element):
        parts = [part for part in element if not part.tag.endswith("table")]
        if element.tag == "symbol":
            symbol = element.get("idref")
            parts += [data[symbol]] + ([code[symbol]] if symbol in code else [])
            if "detaillo" in element.attrib:
                first, last = int(element.get("detaillo")), int(element.get("detailhi"))
                parts += details[symbol][first:last + 1]
        return parts

    def lines_of(element):
        attributes = " ".join(f"{key}={value}" for key, value in sorted(element.items())
                              if key not in ("id", "idref", "detaillo", "detailhi", "title"))
        below = itertools.chain(*sorted(map(lines_of, parts_of(element))))
        return [f"{element.tag} {attributes} {(element.text or '').strip()}",
                *(f"  {line}" for line in below)]

    return lines_of(root)


class Compared(Case):
    def setUp(self):
        super().setUp()
        # The program knows a description of the first event itself, but not of the second.
        self.write("x86-64/generic/events", "event:0xc0 um:none name:RETIRED_INSTRUCTIONS : "
                                            "Retired Instructions\n")
        self.write("x86-64/generic/unit_masks", "name:none\n\t0x0 No unit mask\n")

    def check(self, session, *cases):
        """Each case is a file under fixtures/ and the options that opreport printed it for."""
        place = unpacked(session)
        for name, options in cases:
            with self.subTest(name):
                text = run(*options.split(), f"archive:{place.name}", cwd=place.parent,
                           env={"OPROFILE_EVENTS_DIR": str(self.dir)}).out
                lines = outline if name.endswith(".xml") else with_ties_sorted
                self.assertEqual(lines(text.replace(str(place.parent), "@")),
                                 lines((FIXTURES / name).read_text()))


class Text(Compared):
    def test_module_byte_for_byte_without_event_files(self):
        done = run("--callgraph", f"archive:{unpacked('module')}", "-p", "/lib/modules")
        self.assertEqual(done.out, (FIXTURES / "expected/callgraph-module.txt").read_text())

    def test_call_graphs(self):
        self.check("indexer", ("expected/callgraph-indexer.txt", "-c"),
                   ("expected/callgraph-everything.txt", "-c -gwf% -t 2"),
                   ("opreport/callgraph/include.txt", "-c -i walk_tree,refill"))

    def test_threads(self):
        self.check("threads", ("expected/callgraph-threads.txt", "-c"),
                   ("expected/symbols-threads.txt", "-l"),
                   ("expected/summary-threads.txt", ""),
                   ("opreport/callgraph/mergetid.txt", "-c -m tid"),
                   ("opreport/callgraph/onetid.txt", "-c tid:17144"))

    def test_symbols_of_several_applications(self):
        self.check(APPS, ("opreport/symbols/apps.txt", "-l"),
                   ("opreport/symbols/accumulated.txt", "-l -a"),
                   ("opreport/symbols/include.txt", "-l -i refill,advance"),
                   ("opreport/symbols/mergelib.txt", "-l -m lib"))

    def test_summaries(self):
        self.check(APPS, ("opreport/summary/apps.txt", ""),
                   ("opreport/summary/long.txt", "-f"),
                   ("opreport/summary/globalpercent.txt", "-%"),
                   ("opreport/summary/threshold.txt", "-t 20"),
                   ("opreport/summary/mergelib.txt", "-m lib"))

    def test_details(self):
        self.check("indexer", ("expected/details-lines.txt", "-d -g"))
        self.check(FLAT, ("opreport/details/accumulated.txt", "-d -a -t 5"))

    def test_two_events(self):
        self.check(EVENTS, ("opreport/summary/events.txt", ""),
                   ("opreport/symbols/eventsthreshold.txt", "-l -t 5 -a"),
                   ("opreport/details/events.txt", "--details -i walk_tree"))

    def test_images_are_selected(self):
        self.check(APPS, ("opreport/symbols/image.txt", "-l image:*indexer,*batch"),
                   ("opreport/symbols/libimage.txt", "-l lib-image:*libstore*"),
                   ("opreport/symbols/imageexclude.txt", "-l image-exclude:*libcodec*"),
                   ("opreport/symbols/bareimage.txt", "-l *libcodec.so.1"),
                   ("opreport/callgraph/oneapp.txt", "-c image:*server"))

    def test_dependent_images_are_excluded(self):
        self.check(APPS, ("opreport/symbols/nodependent.txt", "-l -x"),
                   ("opreport/summary/nodependent.txt", "-x"))
        self.check("indexer", ("opreport/callgraph/nodependent.txt", "-c -x"))

    def test_sort_keys(self):
        self.check(APPS, ("opreport/symbols/byvma.txt", "-l -s vma -w"),
                   ("opreport/symbols/bydebug.txt", "-l -s debug -g"),
                   ("opreport/symbols/byapp.txt", "-l -s app-name,symbol"))
        self.check("indexer", ("opreport/callgraph/byimage.txt", "-c --sort=image,vma"))

    def test_reverse_order(self):
        self.check(APPS, ("opreport/symbols/reverse.txt", "-l -r"),
                   ("opreport/summary/reverse.txt", "-r"))
        self.check("indexer", ("opreport/callgraph/reverse.txt", "-c -r"))

    def test_braces(self):
        done = run("-l", "{", f"archive:{unpacked('indexer')}", "}",
                   "{", f"archive:{unpacked('after')}", "}")
        self.assertEqual(done.out, (FIXTURES / "expected/diff-plain.txt").read_text())


class Xml(Compared):
    def test_call_graph(self):
        self.check("indexer", ("expected/callgraph-indexer.xml", "-X -c"))

    def test_threads(self):
        self.check("threads", ("opreport/xml/threads.xml", "-X -l"))

    def test_details_with_lines_and_code(self):
        self.check(FLAT, ("opreport/xml/details.xml", "-X -d -g"))

    def test_two_events(self):
        self.check(EVENTS, ("opreport/xml/events.xml", "-X -l"))

    def test_several_applications(self):
        self.check(APPS, ("opreport/xml/apps.xml", "-X -l"))
