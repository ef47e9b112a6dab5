"""What pasting does to a report. Each function takes the text and a random generator."""
import html
import quopri
import re
import textwrap


def each_line(text, change):
    return "".join(change(line) + "\n" for line in text.splitlines())


def prose(text, rng):
    return ("Hi all,\n\nafter 2 days of runs we see 1.5 times the load:\n\n$ opreport\n"
            "Using /var/lib/oprofile/samples/ for samples directory.\n"
            f"{text}\nAny ideas?\n\n-- \nA. User\n")


def quoted(text, rng):
    prefix = rng.choice(["> ", ">", ">> ", "> > ", "    ", "\t", "# ", " * ", "| "])
    return each_line(text, lambda line: prefix + line)


def patched(text, rng):
    mark = rng.choice("+-")
    return "--- a/x\n+++ b/x\n@@ -0,0 +1,9 @@\n" + each_line(text, lambda line: mark + line)


def logged(text, rng):
    return each_line(text, lambda line: f"2020-01-02T03:04:{rng.randrange(60):02}Z {line}")


def collapsed(text, rng):
    return each_line(text, lambda line: " ".join(line.split()))


def unindented(text, rng):
    return each_line(text, str.lstrip)


def tabbed(text, rng):
    return text.expandtabs(rng.choice([4, 8]))


def wrapped(text, rng):
    width = rng.choice([72, 76, 80])
    return each_line(text, lambda line: "\n".join(
        textwrap.wrap(line, width, break_long_words=False, break_on_hyphens=False,
                      expand_tabs=False, replace_whitespace=False)))


def short_rules(text, rng):
    return re.sub("-{30,}", "-" * rng.randrange(10, 70), text)


def no_rules(text, rng):
    return re.sub("-{30,}\n", "", text)


def double_spaced(text, rng):
    return text.replace("\n", "\n\n")


def markdown(text, rng):
    return each_line(text, lambda line: re.sub(r"([_\[\]*<>\\])", r"\\\1", line) + "\\")


def fenced(text, rng):
    return f"```text\n{text}```\n"


def web_page(text, rng):
    return "<p>" + each_line(html.escape(text), lambda line: line.replace(" ", "&nbsp;") + "<br>")


def mailed(text, rng):
    return ("Content-Transfer-Encoding: quoted-printable\n\n"
            + quopri.encodestring(text.replace("  ", "\xa0 ").encode()).decode())


def crlf(text, rng):
    return text.replace("\n", "\r\n")


def csv_field(text, rng):
    return '7,bug,"' + text.replace('"', '""').rstrip() + '",open\n'


def decimal_commas(text, rng):
    return re.sub(r"(\d)\.(\d\d%)", r"\1,\2", text)


def headless(text, rng):
    return re.sub(r"(?m)^#.*\n", "", text)


# In the order in which they can happen to one text. At most one of each step applies.
STEPS = [[short_rules, no_rules], [collapsed, unindented, tabbed], [wrapped], [double_spaced],
         [fenced, prose], [quoted, patched, logged], [markdown, web_page, mailed, csv_field],
         [crlf]]
# The same for the text of `perf report`.
PERF_STEPS = [[decimal_commas], [headless], *STEPS[1:]]


def damaged(text, rng, steps=STEPS):
    """The text after a few mishaps, and their names."""
    chosen = [rng.choice(step) for step in steps if rng.random() < 0.25]
    for mishap in chosen:
        text = mishap(text, rng)
    return text, [mishap.__name__ for mishap in chosen]
