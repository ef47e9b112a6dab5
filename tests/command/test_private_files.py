"""A stranger's profile brings in source code, and no other file of this machine."""
import json
import shutil
import tarfile

from support import Case, run
from support import perfdata as perf
from support.images import Image
from support.jitdump import Dump
from support.page import page_data

MARK = "made-up-7f3a91"
KEY = f"-----BEGIN MADE-UP KEY-----\n{MARK}\n"
CODE = 1 << 32
HOW_TO_ALLOW = "does not look like source code.*name the file's directory with --search-dirs"


class Sources(Case):
    def jitdump(self, *files):
        """A recording with one sample on the first line of each file."""
        made = perf.Recording(monotonic=True)
        made.mmap("//anon", CODE)
        made.mmap("/srv/jit-1.dump", 0x1000)
        dump = Dump(made.clock)
        for i, file in enumerate(files):
            dump.load(made.clock, CODE + 16 * i, 16, f"f{i}", [(0, 1, str(file).encode())])
            made.sample(CODE + 16 * i)
        self.write("bug/jit-1.dump", dump.data)
        return self.write("bug/perf.data", made.file())

    def pprof(self, *files):
        run("--by=line", "-o", self.dir / "in.pb.gz", self.jitdump(*files))
        return self.dir / "in.pb.gz"

    def image(self, file, name="app"):
        """A recording of a program whose debug information names the file."""
        source = f'#line 1 "{file}"\nint main(void) {{ return 0; }}\n'
        image = Image(self.compile(f"bug/{name}", source, "-g"))
        made = perf.Recording()
        made.mmap(image.path, 0x1000, build_id=image.build_id)
        made.sample(0x1000 + image.offset("main"))
        return self.write("bug/perf.data", made.file())

    def outputs(self, profile, *options):
        """The text and the messages of each command that reads sources."""
        done = run("annotate", *options, profile)
        yield done.out, done.err
        data = page_data("--with-sources", *options, profile)
        yield json.dumps(data), "\n".join(data["notices"])
        done = run("archive", "--with-sources", "-o", self.dir / "out.tar", *options, profile)
        packed = (self.dir / "out.tar").read_text(errors="replace")
        (self.dir / "out.tar").unlink()
        yield packed, done.err

    def assert_left_out(self, profile, *options, saying=HOW_TO_ALLOW):
        for text, messages in self.outputs(profile, *options):
            self.assertFalse(MARK in text)
            self.assertRegex(messages, saying)

    def assert_shown(self, profile, *options):
        for text, messages in self.outputs(profile, *options):
            self.assertTrue(MARK in text, messages)

    def test_a_key_stays_out_whatever_names_it(self):
        key = self.write("home/.ssh/id_test", KEY)
        self.assert_left_out(self.jitdump(key))
        self.assert_left_out(self.pprof(key))
        self.assert_left_out(self.image(key, "jitted-1-1.so"))
        self.assert_left_out(self.image(key))

    def test_nor_is_it_shown_between_instructions(self):
        done = run("annotate", "-as", self.image(self.write("key", KEY)))
        self.assertNotIn("MADE-UP", done.out)
        self.assertRegex(done.err, HOW_TO_ALLOW)

    def test_the_name_of_a_link_counts_for_nothing(self):
        (self.dir / "main.go").symlink_to(self.write("key", KEY))
        self.assert_left_out(self.pprof(self.dir / "main.go"))

    def test_settings_and_data_are_no_source_code(self):
        self.assert_left_out(self.pprof(*(self.write(name, f"{text}\n{MARK}\n") for name, text in {
            "server.pem": KEY, "token.json": "{", "secrets.yml": "password:", ".env": "A=1",
            "deploy.sh": "#!/bin/sh", "login": "#!/bin/bash\npython3 x", "rules": "#includedir /x",
            "settings": "# if you must\n# define it", "notes": "using the (old) password",
            ".history": "#include <a>", "include/c++/key": KEY, "a.c.bak/key": KEY}.items())))

    def test_the_sources_of_real_languages_are_shown(self):
        files = {name: "x" for name in (
            "main.go", "Main.java", "a.kt", "index.js", "a.mjs", "a.ts", "a.py", "a.rb", "a.tcc",
            ".cargo/registry/lib.rs", "memcpy.S", "a.C", "parse.y", "ops.def", "a.F90")}
        files.update({"vector": "// <vector> -*- C++ -*-\n\n/** A\n * B */\n#ifndef _VECTOR",
                      "Dense": '#include "Core"', "QList": "#pragma once",
                      "kernels": "template <class T>", "tool": "#!/usr/bin/env python3"})
        profile = self.pprof(*(self.write(name, f"{text}\ntext of {name}\n")
                               for name, text in files.items()))
        for text, _ in self.outputs(profile):
            self.assertEqual([name for name in files if f"text of {name}" not in text], [])

    def test_naming_its_directory_allows_a_file(self):
        profile = self.pprof(self.write("project/rules/a.dsl", MARK))
        self.assert_left_out(profile, "--search-dirs=/")
        self.assert_shown(profile, f"--search-dirs={self.dir / 'project'}")

    def test_that_allows_nothing_hidden_and_nothing_outside(self):
        self.write("project/.git/config", MARK)
        self.write("key", KEY)
        (self.dir / "project/link.c").symlink_to("../key")
        self.assert_left_out(self.pprof(".git/config", "../key", "link.c"),
                             f"--search-dirs={self.dir / 'project'}")

    def test_a_tar_or_zip_reads_no_source_outside_itself(self):
        source = self.write("private.c", f"// {MARK}\n")
        for record in (self.jitdump, self.image):
            self.assert_shown(record(source))
            for kind in ("gztar", "zip"):
                packed = shutil.make_archive(self.dir / "bug", kind, self.dir, "bug")
                self.assert_left_out(packed, saying="not found.*--search-dirs")
                self.assert_shown(packed, "--search-dirs=/")

    def test_a_tar_reads_any_source_inside_itself(self):
        self.write("bug/src/a.dsl", MARK)
        with tarfile.open(self.dir / "bug.tar", "w") as archive:
            archive.add(self.jitdump("src/a.dsl").parent, "bug")
        self.assert_shown(self.dir / "bug.tar")
