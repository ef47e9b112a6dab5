"""Source files with samples, and the opannotate link."""
import http.server
import os
import re
import shutil
import threading

from support import FIXTURES, Case, needs, run, unpacked
from support.listings import SOURCE, WORKLOADS, ProgramCase, counts, linked

SOURCES = ("-b", "/opt/opdemo/src", "-d", f"{WORKLOADS}/ledger,{WORKLOADS}/oprofile")


def ledger():
    return f"archive:{unpacked('annotate/ledger')}"


def files(text):
    return re.findall(r'Total samples for file : ".*/(.*)"', text)


def without_instructions(text):
    """Their spelling changes with objdump's release. test_assembly.py compares it with objdump."""
    return re.sub(r"(: +[0-9a-f]+:\t)\S.*", r"\1...", text)


class AsOpannotate(Case):
    def test_the_text_is_opannotates(self):
        for name, options in [("source", ["-s", "-x", *SOURCES]), ("source-missing", ["-s"]),
                              ("assembly", ["-a", "-x"])]:
            text = linked("opannotate", *options, ledger()).stdout
            text = text.replace(str(unpacked("annotate/ledger").parent), "@")
            text = re.sub(r" \* Command line: opannotate .* \n", "", text)
            wanted = (FIXTURES / f"annotate/expected/{name}.txt").read_text()
            self.assertEqual(without_instructions(text), without_instructions(wanted), name)

    def test_messages_that_scripts_match(self):
        self.assertIn("opannotate (warning): unable to open for reading: /opt/opdemo/src/mix.h\n",
                      linked("opannotate", "-s", ledger()).stderr)
        self.assertRegex(linked("opannotate", "-v").stdout, r"^opannotate: oprofile 1\.4")
        root = unpacked("annotate/ledger")
        shutil.copytree(root / "var/lib/oprofile", self.dir / "oprofile_data")
        self.assertIn(f"Using {self.dir}/oprofile_data/samples/ for session-dir\n",
                      linked("opannotate", "-s", "-R", root, cwd=self.dir).stderr)

    def test_it_needs_a_mode_and_links_have_no_subcommands(self):
        self.assertIn("--source or --assembly", linked("opannotate", ledger(), status=1).stderr)
        self.assertEqual(linked("opreport", "annotate", ledger(), status=1).stdout, "")

    def test_refusals(self):
        for options, saying in [("-a -o out", "--output-dir"), ("-b /x", "--search-dirs"),
                                ("-a --include-file=x", "--include-file"), ("-m lib", "merged"),
                                ("--objdump-params=-l", "--assembly"), ("-o /", "overwrite"),
                                ("-o /dev/null/out", "cannot make"),
                                ("-i absent", "no symbol with samples")]:
            self.refused("annotate", *options.split(), ledger(), saying=saying)
        self.refused("annotate", "{", ledger(), "}", "{", ledger(), "}", saying="one profile")
        self.refused("annotate", "-", stdin="main;leaf 3\n", saying="address or line")


class Sessions(Case):
    def test_files_are_chosen_without_changing_shares(self):
        for options, expected in [([], ["mix.h", "ledger.c"]), (["-t", "26"], ["mix.h"]),
                                  (["--include-file=*.c"], ["ledger.c"]),
                                  (["--include-file=ledger/l*"], ["ledger.c"]),
                                  (["--include-file=ledger", "--exclude-file=*.h"], ["ledger.c"])]:
            text = run("annotate", *options, *SOURCES, ledger()).out
            self.assertEqual(files(text), expected, options)
            self.assertRegex(text, "936 74.5223|320 25.4777")

    def test_symbols_are_chosen_before_shares(self):
        self.assertIn("scan total:    208 100.000", run("annotate", "-e", "fold", ledger()).out)

    def test_a_column_for_each_thread_unless_merged(self):
        arguments = "annotate", "-i", "write_reply", FIXTURES / "threads.tar.xz"
        line = "<line "
        self.assertEqual(counts(run(*arguments).out, line), [[227, 0, 527]])
        self.assertEqual(counts(run(*arguments, "-m", "all").out, line), [[754]])

    def test_functions_on_one_line(self):
        self.assertRegex(run("annotate", *SOURCES, FIXTURES / "cxx.tar.xz").out,
                         r"/\* geo::Box::area\(\) const +193 .*~Box\(\) +1 .*, total: +194 ")

    def test_calls_show_their_cost(self):
        text = run("annotate", "--children", *SOURCES, ledger()).out
        self.assertEqual(counts(text, "\tfold("), [[0, 698], [0, 350]])
        self.assertEqual(counts(text, "\t\tsink = mix("), [[35, 35 + 936]])

    def test_an_output_directory_keeps_line_numbers(self):
        self.assertEqual(run("annotate", "-o", self.dir, *SOURCES, ledger()).out, "")
        text = (self.dir / WORKLOADS.relative_to("/") / "ledger/mix.h").read_text()
        self.assertEqual(text.split("\n")[5], "   877 69.8248 :\treturn hash % 1000003 * 33;")
        self.assertRegex(text, r"(?s)Total samples for file.*Command line")

    def test_no_sample_is_dropped_with_a_short_or_missing_file(self):
        self.write("src/mix.h", "one\ntwo\nthree\nfour\nfive")
        done = run("annotate", "-b", "/opt/opdemo/src/", "-d", self.dir / "src", ledger())
        self.assertEqual(counts(done.out, "five"), [[59]])
        self.assertEqual(counts(done.out, "<line 6, past the end"), [[877]])
        self.assertEqual(counts(done.out, "<line 20>"), [[120]])
        self.assertRegex(done.err, r"mix.h: shorter .*\(74.52% of the samples\)")
        self.assertRegex(done.err, r"ledger.c: source not found .*\(25.48% of the samples\)")


class Recordings(ProgramCase):
    def hot_step(self):
        return self.record((3, self.addresses("leaf", "sh")[0]))

    def test_a_line_counts_once_in_a_stack(self):
        self.build()
        hot, = self.addresses("leaf", "sh")
        first, second = (call + 5 for call in self.addresses("twice", "call"))
        data = self.record((4, hot, first, first, first), (1, hot, second, first))
        text = run("annotate", "--children", data).out
        self.assertEqual(counts(text, "\tleaf();"), [[0, 5], [0, 1]])
        self.assertEqual(counts(text, "\tstep();"), [[0, 5]])
        self.assertIn(" *      5 100.000     5 100.000\n", text)

    def test_without_debug_information(self):
        self.build("-g0")
        self.refused("annotate", self.hot_step(), saying="no debug information")

    def test_a_newer_source_is_told(self):
        os.utime(self.build(), (10**9, 10**9))
        self.assertIn("app.c: newer than its image (100.00%", run("annotate", self.hot_step()).err)
        os.utime(self.dir / "app.c", (10**9, 10**9))
        self.assertEqual(run("annotate", self.hot_step()).err, "")

    @needs("clang")
    def test_a_checksum_overrules_the_time(self):
        os.utime(self.build("-gdwarf-5", compiler="clang"), (10**9, 10**9))
        data = self.record((3, self.addresses("leaf")[2]))
        self.assertEqual(run("annotate", data).err, "")
        os.utime(self.write("app.c", SOURCE.replace("7", "9")), (10**8, 10**8))
        self.assertIn("checksum differs", run("annotate", data).err)

    def test_text_is_made_printable(self):
        self.build()
        self.write("app.c", b"\xef\xbb\xbfa\r\nb\r\nc\r\n\t\x1b[2J\xff\0d\r\n" + b"\n" * 20)
        text = run("annotate", self.hot_step()).out
        self.assertIn(" :a\n", text)
        self.assertIn("     3 100.000 :\t\\x1b[2J\\xff\\x00d\n", text)

    def test_only_regular_files_are_read(self):
        self.build()
        for make in (os.mkfifo, lambda path: path.symlink_to("/proc/self/environ")):
            (self.dir / "app.c").unlink()
            make(self.dir / "app.c")
            self.assertEqual(counts(run("annotate", self.hot_step()).out, "<line 4>"), [[3]])

    def test_a_root_confines_sources(self):
        program = self.build()
        self.write(f"root{program}", program.read_bytes())
        arguments = "annotate", "-R", self.dir / "root", self.hot_step()
        inside = self.dir / f"root{self.dir}/app.c"
        inside.symlink_to(self.dir / "app.c")
        self.assertNotIn("sink", run(*arguments).out)
        self.assertEqual(counts(run(*arguments, "-d", "/").out, "\tsink *= 7;"), [[3]])
        inside.unlink()
        inside.write_text(SOURCE.replace("7", "8"))
        self.assertEqual(counts(run(*arguments).out, "\tsink *= 8;"), [[3]])

    def test_a_name_cannot_lead_out_of_the_output_directory(self):
        self.build(source='#line 1 "../../../../../../../../../../escaped.c"\n' + SOURCE)
        run("annotate", "-o", self.dir / "out", self.hot_step())
        self.assertEqual(counts((self.dir / "out/escaped.c").read_text(), "<line 4>"), [[3]])

    def test_an_output_directory_never_replaces_a_source(self):
        self.build()
        (self.dir / f"out{self.dir.parent}").mkdir(parents=True)
        (self.dir / f"out{self.dir}").symlink_to(self.dir)
        self.refused("annotate", "-o", self.dir / "out", self.hot_step(), saying="an input")
        self.assertEqual((self.dir / "app.c").read_text(), SOURCE)

    def test_debuginfod_gives_sources_on_request(self):
        class Server(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200 if self.path.endswith("app.c") else 404)
                self.send_header("Content-Length", len(SOURCE))
                self.end_headers()
                self.wfile.write(SOURCE.encode())

            def log_message(self, *_):
                pass

        self.build()
        (self.dir / "app.c").unlink()
        with http.server.HTTPServer(("127.0.0.1", 0), Server) as server:
            threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
            self.addCleanup(server.shutdown)
            env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}", "no_proxy": "*",
                   "DEBUGINFOD_CACHE_PATH": self.dir / "cache"}
            self.assertNotIn("sink", run("annotate", self.hot_step(), env=env).out)
            done = run("annotate", "--debuginfod", self.hot_step(), env=env)
        self.assertEqual((counts(done.out, "\tsink *= 7;"), done.err), ([[3]], ""))
