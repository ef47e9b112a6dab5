"""The archive command: what goes in, where it is written, and that it reads as its input did."""
import os
import resource
import shutil
import struct
import tarfile
from pathlib import Path
from unittest import mock

from support import ENVIRONMENT, FIXTURES, Case, Graph, needs, recording, run, tool, unpacked
from support import perfdata as perf
from support import sessions
from support.images import Image
from support.jitdump import Dump
from support.listings import linked

from .test_perf import BASE, HIGH, SOURCE, WithProgram
from .test_perf_images import one_sample

MANIFEST = "opreport-like-archive.txt"
KALLSYMS = f"{perf.KERNEL_TEXT:x} T _text\n{perf.KERNEL_TEXT + 16:x} T entry\n"


def files_in(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if not path.is_dir()}


class Archiving(Case):
    def pack(self, *args, name="saved", **more):
        self.told = run("archive", "-o", self.dir / name, *args, **more).err
        return self.dir / name

    def assert_same_reports(self, archive, *args, views=(["-l"], ["-cg", "--inline"], ["-d"], [])):
        for view in views:
            self.assertEqual(run(*view, archive).out, run(*view, *args).out, view)


class Sessions(Archiving):
    def setUp(self):
        super().setUp()
        # libbfd 2.40 leaks when it reads a kernel module's lines.
        leaks = self.write("leaks", "leak:^bfd_malloc$")
        options = f"suppressions={leaks}:print_suppressions=0"
        patch = mock.patch.dict(ENVIRONMENT, LSAN_OPTIONS=options)
        patch.start()
        self.addCleanup(patch.stop)

    def test_every_fixture_reads_as_before(self):
        for name, *options in (["indexer"], ["threads"], ["jit"], ["opreport/events"],
                               ["kernel", "-p", "/lib/modules"], ["module", "-p", "/lib/modules"]):
            args = *options, f"archive:{unpacked(name)}"
            self.assert_same_reports(self.pack(*args, name=name), *args)

    def test_the_layout_is_oparchives(self):
        source = unpacked("opreport/apps")
        linked("oparchive", "-o", self.dir / "saved.tar", f"archive:{source}")
        saved = self.dir / "saved.tar"  # an ending picks no format through the link
        self.assertEqual(files_in(saved), files_in(source) | {MANIFEST})
        for name in files_in(source):
            self.assertEqual((saved / name).read_bytes(), (source / name).read_bytes())
            self.assertEqual((saved / name).stat().st_mtime, (source / name).stat().st_mtime)
        self.assertTrue(os.access(saved / "opt/opdemo/bin/server", os.X_OK))
        self.assertIn("the recorder lost 2 of", run(saved).err)

    def test_tags_choose_the_files(self):
        source = f"archive:{unpacked('opreport/apps')}"
        saved = self.pack("-x", source, "/opt/opdemo/bin/server")
        self.assertEqual({name for name in files_in(saved) if name.startswith("opt/")},
                         {"opt/opdemo/bin/server"})
        self.assertEqual(Graph("-l", saved).own,
                         Graph("-lx", source, "/opt/opdemo/bin/server").own)

    def test_an_image_path_works_afterwards_and_is_not_needed(self):
        saved = self.pack("-p", "/lib/modules", f"archive:{unpacked('kernel')}")
        (saved / MANIFEST).unlink()  # which leaves what opreport goes by
        wanted = run("-l", "-p", "/lib/modules", f"archive:{unpacked('kernel')}").out
        self.assertIn("snd-mix.ko", wanted)
        for options in ([], ["-p", "/lib/modules"]):
            self.assertEqual(run("-l", *options, f"archive:{saved}").out, wanted)

    def local(self, program, name="current", symbol="leaf"):
        return sessions.add(self.dir / "oprofile_data/samples" / name, program, program,
                            [(Image(program).offset(symbol), 5)],
                            mtime=int(program.stat().st_mtime))

    def test_a_local_session_through_the_link(self):
        program = self.compile("bin/app", SOURCE, "-g")
        debug = self.dir / "bin/app.dbg"
        tool("objcopy", "--only-keep-debug", program, debug)
        tool("objcopy", f"--add-gnu-debuglink={debug}", program)
        samples = self.local(program)
        time = program.stat().st_mtime
        tool("strip", program)
        os.utime(program, (time, time))
        lost = self.write("oprofile_data/samples/current/stats/total_samples", "5")
        log = self.write("oprofile_data/samples/operf.log", "log")
        self.assertEqual(linked("oparchive", "-l", cwd=self.dir).stdout.splitlines(),
                         list(map(str, [program, debug, lost, samples, log])))
        done = linked("oparchive", "-o", "a/b/", cwd=self.dir)
        self.assertEqual((done.stdout, done.stderr), ("", (
            f"Using {self.dir}/oprofile_data/samples/ for session-dir\n"
            f"NOTE: The sample data in this archive is located at {self.dir}/oprofile_data\n"
            "and is being moved to the standard location of /var/lib/oprofile/.\n")))
        self.assertTrue(Path(f"{self.dir}/a/b{self.dir}/bin/.debug/app.dbg").is_file())
        shutil.rmtree(self.dir / "bin")
        graph = Graph("-l", f"archive:{self.dir}/a/b")
        self.assertEqual((graph.own, graph.err), ({"leaf": 5}, ""))

    def test_sessions_keep_their_names_and_their_own_builds(self):
        program = self.compile("bin/app", SOURCE.replace("leaf", "older"))
        os.utime(program, (1000, 1000))
        self.local(program, "before", "older")
        self.local(self.compile("bin/app", SOURCE), "after")
        saved = self.pack("session:before,after", cwd=self.dir)
        self.assertEqual(Graph("-l", saved).own, {"leaf": 5, str(program): 5})
        self.assertEqual(Graph("-l", saved, "session:after").own, {"leaf": 5})

    def test_no_link_in_a_session_is_followed(self):
        samples = self.local(self.compile("bin/app", SOURCE))
        secret = self.write("secret", "secret")
        samples.with_name("CPU_CLK_UNHALTED.1000.0.1.1.all").symlink_to(secret)
        (self.dir / "oprofile_data/abi").symlink_to(secret)
        self.write("oprofile_data/samples/current/stats/x", "1").with_name("y").symlink_to(secret)
        saved = self.pack(cwd=self.dir)
        self.assertEqual([name for name in files_in(saved)
                          if (saved / name).read_bytes() == b"secret"], [])

    def test_the_links_refusals(self):
        source = f"archive:{unpacked('indexer')}"
        for args, saying in [([source], "Requires --output-directory option."),
                             (["-o", "/", source], "Invalid --output-directory: /"),
                             (["-l", "{", source, "}", "{", source, "}"], "differential profiles"),
                             (["-l", source, "/no/such"], "no samples match")]:
            self.assertIn(saying, linked("oparchive", *args, status=1).stderr)


class Recordings(Archiving, WithProgram):
    def sampled(self, made=None, name="perf.data"):
        made = made or self.start()
        made.sample(self.leaf, self.middle, self.main)
        return self.write(name, made.file())

    def root(self):
        return f"--root={self.dir}/root"

    def test_real_recordings_in_every_container(self):
        names = sorted(path.name.split(".")[0] for path in FIXTURES.glob("perf/*.data.xz"))
        self.assertGreater(len(names), 3)
        for name, ending in zip(names, [".tar", ".tar.gz", ".tar.xz", ".tar.zst"] + [""] * 9):
            saved = self.pack(*recording(name), name=name + ending)
            self.assert_same_reports(saved, *recording(name))
            self.assert_same_reports(f"archive:{saved}", *recording(name), views=[["-c"]])
            self.assertNotIn("the archive holds", self.told)

    def test_it_says_what_it_packed(self):
        saved = self.pack(self.root(), self.sampled(), name="bug.tar")
        with tarfile.open(saved) as tar:
            self.assertEqual(tar.getnames(), [f"bug/{MANIFEST}", "bug/perf.data", "bug/bin/app"])
            size = tar.getmember("bug/perf.data").size
        self.assertEqual(self.told, (
            f"opreport-like: note: wrote {saved} ({saved.stat().st_size / 1024:.1f} KiB), with "
            f"1 profile file ({size} bytes), 1 image "
            f"({self.image.path.stat().st_size / 1024:.1f} KiB) and no sources\n"))

    def test_a_pipe_and_a_directory(self):
        made = self.start()
        made.sample(self.leaf)
        self.pack(self.root(), "-", name="piped", stdin=made.pipe())
        self.pack(self.root(), "/dev/stdin", name="named", stdin=made.pipe())
        self.write("threads/data.0", made.records.pop())
        self.write("threads/data", made.file(directory=True))
        self.write("threads/kcore_dir/kcore", "the kernel's memory")
        saved = self.pack(self.root(), self.dir / "threads")
        self.assertEqual(files_in(saved / "threads.data"), {"data"})
        raw = self.pack("--raw", self.root(), self.dir / "threads", name="raw")
        self.assertEqual(files_in(raw / "threads.data"), {"data", "data.0"})
        for name in ("piped", "named", "saved", "raw"):
            self.assertEqual(Graph("-l", self.dir / name).own, {"leaf": 1})

    def test_kernel_symbols_and_generated_code(self):
        made = self.start(monotonic=True)
        made.kernel()
        made.mmap("//anon", HIGH)
        made.mmap("//anon", HIGH, pid=2)
        made.mmap("/srv/jit-2.dump", BASE, pid=2)
        dump = Dump(made.clock)
        dump.load(made.clock, HIGH, 16, "dumped")
        made.sample(perf.KERNEL_TEXT + 16)
        made.sample(HIGH)
        made.sample(HIGH, pid=2)
        self.write("root/srv/jit-2.dump", dump.data)
        self.write("root/tmp/perf-1.map", f"{HIGH:x} 10 mapped\n")
        saved = self.pack(self.root(), f"--kallsyms={self.write('symbols', KALLSYMS)}",
                          self.sampled(made))
        self.assertEqual(Graph("-l", saved).own, {"leaf": 1, "entry": 1, "mapped": 1, "dumped": 1})

    def test_a_named_vmlinux_needs_no_naming_again(self):
        vmlinux = unpacked("kernel") / "boot/vmlinux-2.6.22"
        made = perf.Recording()
        made.mmap("[kernel.kallsyms]", perf.KERNEL_TEXT, 1 << 24, pid=-1, time=0)
        for address in Image(vmlinux).symbols.values():
            made.sample(address)
        args = f"--vmlinux={vmlinux}", self.write("perf.data", made.file())
        self.assertGreater(len(Graph("-l", *args).own), 1)
        self.assert_same_reports(self.pack(*args), *args)

    def test_this_hosts_vdso_without_a_build_id(self):
        made = perf.Recording(host=os.uname().nodename)
        made.texts[4] = os.uname().release
        made.mmap("[vdso]", HIGH)
        for offset in range(0, 8192, 16):
            made.sample(HIGH + offset)
        data = self.write("perf.data", made.file())
        self.assertRegex(" ".join(Graph("-l", data).own), "gettime")
        self.assertEqual(Graph("-l", self.pack(data)).own, Graph("-l", data).own)

    def test_two_builds_at_one_path(self):
        other = Image(self.compile("root/old/app", SOURCE.replace("leaf", "older"), "-O1"))
        made = perf.Recording()
        for pid, (image, name) in enumerate([(self.image, "leaf"), (other, "older")], 1):
            made.mmap("/bin/app", BASE, pid=pid, build_id=image.build_id)
            made.sample(BASE + image.offset(name), pid=pid)
        saved = self.pack(self.root(), "-p", "/old", self.write("perf.data", made.file()))
        self.assertEqual(Graph("-l", saved).own, {"leaf": 1, "older": 1})

    def test_a_replaced_build_takes_no_names_from_its_successor(self):
        made, inode = perf.Recording(host=os.uname().nodename), self.image.path.stat().st_ino
        for pid in (1, 2):
            made.mmap(self.image.path, BASE, pid=pid, inode=inode + pid - 1)
            made.sample(self.leaf, pid=pid)
        saved = self.pack(self.write("perf.data", made.file()))
        self.assertEqual(Graph("-l", saved).own, {"leaf": 1, str(self.image.path): 1})

    def test_a_recorded_path_cannot_leave_the_archive(self):
        made = perf.Recording()
        for pid, path in enumerate(["/../../bin/app", "/perf.data/app", b"/\xff\t\n\\/app"], 1):
            made.mmap(path, BASE, pid=pid, build_id=self.image.build_id)
            made.sample(self.leaf, pid=pid)
        args = self.root(), "-p", "/bin", self.write("perf.data", made.file())
        before = files_in(self.dir)
        saved = self.pack(*args, name="in/saved")
        self.assertTrue(all(name.startswith("in/saved/") for name in files_in(self.dir) - before))
        for archive in (saved, self.pack(*args, name="saved.tar")):
            self.assertEqual(Graph("-l", archive).own, {"leaf": 3})

    def test_several_inputs_and_an_archive_of_that(self):
        args = (self.root(), self.sampled(name="a/perf.data"), self.sampled(name="b/perf.data"),
                self.write("stacks.txt", "main;leaf 3\n"))
        saved = self.pack(*args, name="all.tar")
        with tarfile.open(saved) as tar:
            self.assertTrue(tar.getmember("all/2/bin/app").islnk())
        self.assertEqual(sum(Graph("-l", saved).own.values()), 5)
        for archive in (saved, self.pack(saved, name="again")):
            self.assert_same_reports(archive, *args, views=[["-c"]])

    def test_a_profile_of_addresses_takes_its_images_along(self):
        words = [0, 3, 0, 1000, 0, 7, 1, self.leaf, 0, 1, 0]  # in the format of gperftools
        maps = f"{BASE:x}-{2 * BASE:x} r-xp 00000000 00:00 0 /bin/app\n"
        profile = self.write("cpu.prof", struct.pack("11Q", *words) + maps.encode())
        self.assertEqual(Graph("-l", self.pack(self.root(), profile)).own, {"leaf": 7})

    def test_kernel_addresses_in_text_are_told(self):
        for image, told in (("[kernel.kallsyms]", True), ("[unknown]", False)):
            text = f"app 1 1.0: 1 cycles:\n\t{perf.KERNEL_TEXT:x} entry ({image})\n\n"
            done = run("archive", "-l", self.write("script.txt", text))
            self.assertEqual("kernel addresses" in done.err, told)

    def test_tags_do_not_cut_a_recording(self):
        saved = self.pack(self.root(), self.sampled(), "tid:7")
        self.assertIn("goes into the archive whole", self.told)
        self.assertEqual(Graph("-l", saved).own, {"leaf": 1})

    def assert_inlined_name_travels(self, *gone):
        made = one_sample(self.image.path, Image(self.image.path))
        saved = self.pack(self.write("perf.data", made.file()), name="bug.tar.zst")
        for path in (self.image.path, *gone):
            path.unlink()
        self.assertEqual(Graph("-l", "--inline", saved).own, {"folded_in": 1})

    def test_split_dwarf(self):
        self.compile("root/bin/app", SOURCE, "-O1", "-g", "-gsplit-dwarf")
        piece, = self.dir.rglob("*.dwo")
        self.assert_inlined_name_travels(piece)

    @needs("dwz")
    def test_a_debug_file_and_its_dwz_file(self):
        types = self.write("types.h", "#include <stdio.h>\nFILE shared;\n")
        programs = [self.compile(f"root/bin/{name}", SOURCE, "-O1", "-g", "-include", types)
                    for name in ("app", "twin")]
        shared, debug = self.dir / "shared", self.dir / "root/bin/app.debug"
        tool("dwz", "-m", shared, "-M", "../../shared", *programs)
        tool("objcopy", "--only-keep-debug", programs[0], debug)
        tool("objcopy", "--strip-debug", f"--add-gnu-debuglink={debug}", programs[0])
        self.assert_inlined_name_travels(shared, debug)

    def test_sources_go_in_only_on_request(self):
        source, data = self.dir / "app.c", self.sampled()
        self.write(f"root{source}", SOURCE)
        os.utime(self.dir / f"root{source}", (1000, 1000))
        run(self.root(), data, "--by=line", "-o", self.dir / "lines.pb.gz")
        for number, profile in enumerate([data, self.dir / "lines.pb.gz"]):
            bare = self.pack(self.root(), profile, name=f"bare{number}")
            self.assertNotIn("sink++", run("annotate", bare).out)
            whole = self.pack("--with-sources", self.root(), profile, name=f"whole{number}.tar")
            self.assertIn("1 source file", self.told)
            done = run("annotate", whole)
            self.assertRegex(done.out, r" 1 100.000 :.*sink\+\+")
            self.assertEqual(done.err, "")

    def test_sources_of_generated_code(self):
        made = self.start(monotonic=True)
        made.mmap("//anon", HIGH)
        made.mmap("/srv/jit-1.dump", 2 * BASE)
        dump = Dump(made.clock)
        dump.load(made.clock, HIGH, 16, "dumped", [(0, 2, b"/srv/main.js")])
        made.sample(HIGH)
        self.write("root/srv/jit-1.dump", dump.data)
        self.write("root/srv/main.js", "cold()\nhot()\n")
        saved = self.pack("--with-sources", self.root(), self.write("perf.data", made.file()))
        self.assertIn(" 1 100.000 :hot()", run("annotate", saved).out)

    def test_sources_that_have_moved(self):
        args = "--with-sources", self.root(), self.sampled()
        self.pack(*args)
        self.assertIn(f"{self.dir}/app.c: source not found, and so not packed (100.00% ", self.told)
        saved = self.pack(*args, f"--base-dirs={self.dir}", f"--search-dirs={self.dir}", name="b")
        self.assertIn("sink++", run("annotate", saved).out)

    def test_a_private_recording_stays_private(self):
        data = self.sampled()
        data.chmod(0o600)
        for name in ("saved", "saved.tar"):
            self.assertEqual(self.pack(self.root(), data, name=name).stat().st_mode & 0o77, 0)

    def test_a_tar_with_a_wrapper_directory(self):
        self.sampled(name="root/perf.data")
        wrapped = shutil.make_archive(self.dir / "wrapped", "tar", self.dir, "root")
        self.sampled(name="root/bin/perf.data")
        unwrapped = shutil.make_archive(self.dir / "unwrapped", "tar", self.dir / "root", "bin")
        for packed in (wrapped, unwrapped):
            self.assertEqual(Graph("-l", f"archive:{packed}").own, {"leaf": 1})


class Destinations(Archiving):
    source = FIXTURES / "indexer.tar.xz"

    def test_nothing_is_mixed_or_replaced(self):
        self.copy("threads")
        self.write("taken/opt/file", "")
        self.write("notes", "notes")
        for name in (self.pack(self.source), self.pack(self.source, name="saved.tar"), "threads",
                     "taken", "notes"):
            before = sorted(self.dir.rglob("*"))
            self.refused("archive", "-o", self.dir / name, self.source, saying="already; remove")
            self.assertEqual(sorted(self.dir.rglob("*")), before)

    def test_oparchive_renews_its_own_archive_and_mixes_nothing(self):
        saved = self.dir / "saved"
        linked("oparchive", "-o", saved, f"archive:{unpacked('opreport/apps')}")
        sessions = saved / "var/lib/oprofile/samples"
        shutil.copytree(sessions / "current", sessions / "kept")
        notes = self.write("saved/opt/notes", "mine")
        source = f"archive:{unpacked('indexer')}"
        linked("oparchive", "-o", saved, source)
        self.assert_same_reports(saved, source, views=[["-c"]])
        self.assertEqual((notes.read_text(), sorted(os.listdir(sessions))),
                         ("mine", ["current", "kept"]))
        self.assertEqual(list(saved.glob(".*")), [])
        self.copy("threads")
        self.assertIn("already; remove",
                      linked("oparchive", "-o", self.dir / "threads", source, status=1).stderr)

    def test_a_directory_or_empty_file_may_be_there(self):
        self.write("samples/build.log", "")
        self.write("current.tar.gz", "")
        for name in ("samples", "current.tar.gz"):
            self.assert_same_reports(self.pack(self.source, name=name), self.source, views=[["-c"]])
        self.assertEqual(sorted(os.listdir(self.dir / "samples")),
                         ["build.log", MANIFEST, "opt", "var"])

    def test_a_failure_leaves_nothing(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

        for name in ("saved", "saved.tar"):
            self.refused("archive", "-o", self.dir / name, unpacked("indexer"), preexec_fn=limit,
                         saying="cannot write .*saved.*: File too large")
        self.assertEqual(os.listdir(self.dir), [])

    def test_refusals(self):
        for options, saying in [([], "such as -o"), (["-o", "a.zip"], "ends in .tar"),
                                (["-o", "-"], "standard output"),
                                (["-l", "--search-dirs=."], "needs --with-sources")]:
            self.refused("archive", *options, self.source, saying=saying, cwd=self.dir)


class Manifests(Archiving):
    def test_a_damaged_or_later_one_is_refused(self):
        saved = self.pack(self.write("stacks.txt", "main;leaf 3\n"))
        text = (saved / MANIFEST).read_text()
        self.assertEqual(text, "opreport-like archive 1\ninput\t/\nprofile\t/stacks.txt\nend\n")
        for old, new, saying in [("archive 1", "archive 2", "version 2.*use a later opreport-like"),
                                 ("end\n", "", "cut short"), ("input", "output", "line 2"),
                                 ("/stacks.txt", "/x\\", "line 3"), (text, "", "line 1"),
                                 ("/stacks", "/../../stacks/stacks", "incomplete"),
                                 ("/stacks.txt", f"{self.dir}/stacks.txt", "incomplete"),
                                 ("end", "session\t../x\nend", "line 4")]:
            (saved / MANIFEST).write_text(text.replace(old, new))
            self.refused(saved, saying=saying)

    def test_version_1_opens_whole(self):
        stored = FIXTURES / "stored/archives/version-1.tar.xz"
        graph = Graph("-c", "--inline", stored)
        self.assertEqual(graph.own, {"folded_in": 3, "middle": 2, "entry": 1, "mapped": 4,
                                     "older": 5})
        self.assertEqual(graph.arcs["middle", "leaf"], 3)
        self.assertEqual(graph.err, "")
        self.assertRegex(run("annotate", stored).out, r" 3 20.0000 :.*sink\+\+")
