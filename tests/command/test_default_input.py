"""Which input is read when none is named."""
import os
import subprocess

from support import ENVIRONMENT, PROGRAM, Case, run, sessions
from support import perfdata as perf


class DefaultInput(Case):
    def setUp(self):
        super().setUp()
        self.samples = sessions.add(self.dir / "oprofile_data/samples/current", "/of-session",
                                    "/of-session", [(1, 1)])
        made = perf.Recording()
        made.mmap("/of-recording", 0x1000)
        made.sample(0x1001)
        self.recording = self.write("perf.data", made.file())

    def test_the_newer_one_is_read_and_named(self):
        """The directories of the session are new in both cases."""
        for older, image, note in [
                (self.samples, "of-recording", "perf.data, which is newer than oprofile_data"),
                (self.recording, "of-session", "oprofile_data, which is newer than perf.data")]:
            for path in (self.samples, self.recording):
                os.utime(path, (1000 if path == older else 2000,) * 2)
            done = run(cwd=self.dir)
            self.assertRegex(done.out, f" {image}\n$")
            self.assertIn(f"note: reading {note}", done.err)

    def test_a_session_alone_draws_no_note(self):
        self.recording.unlink()
        self.assertNotIn("note", run(cwd=self.dir).err)

    def test_a_tag_that_names_a_session_means_the_session(self):
        os.utime(self.samples, (1000, 1000))
        self.assertIn("of-session", run("session:current", cwd=self.dir).out)

    def test_the_links_keep_the_order_of_opreport(self):
        os.utime(self.samples, (1000, 1000))
        for link, *args in (["opreport"], ["opannotate", "-s"], ["oparchive", "-l"], ["opgprof"]):
            done = subprocess.run([link, *args], executable=PROGRAM, cwd=self.dir, env=ENVIRONMENT,
                                  capture_output=True, text=True, timeout=60)
            self.assertIn("of-session", done.stdout + done.stderr, link)
            self.assertNotIn("of-recording", done.stdout + done.stderr, link)

    def test_the_help_names_each_subcommand(self):
        self.assertRegex(run("--help").out, "opreport-like annotate .*\n +opreport-like archive ")
