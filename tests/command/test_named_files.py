"""Files beside the profile that give names: a vmlinux, and OProfile's event files."""
from support import Case, Graph, run, sessions, unpacked
from support import perfdata as perf

KERNEL = r"""
#define FUNCTION(name) ".globl " #name "\n.type " #name ", %function\n" \
        #name ": .skip 64\n.size " #name ", 64\n"
asm(".text\n" FUNCTION(_text) FUNCTION(schedule) FUNCTION(do_page_fault));
"""


class Vmlinux(Case):
    def test_a_session_whose_kernel_is_elsewhere(self):
        session = self.copy("kernel")
        kernel = (session / "boot/vmlinux-2.6.22").rename(self.dir / "moved")
        options = "-c", "-p", "/lib/modules"
        whole = Graph(*options, unpacked("kernel"))
        self.assertIn("/boot/vmlinux-2.6.22", Graph(*options, session).own)
        named = Graph(*options, f"--vmlinux={kernel}", session)
        self.assertEqual((named.own, named.arcs), (whole.own, whole.arcs))

    def test_a_recording_of_a_kernel_wherever_it_was_loaded(self):
        kernel = self.compile("built", KERNEL, "-nostdlib", "-static", "-no-pie",
                              f"-Wl,-e,_text,-Ttext={perf.KERNEL_TEXT:#x}")
        for start in (perf.KERNEL_TEXT, perf.KERNEL_TEXT + 0x1e00000):
            made = perf.Recording()
            made.kernel(start)
            made.sample(start + 70)
            made.sample(start + 130, start + 80)
            made.sample(start + 140, start + 80)
            graph = Graph("-c", f"--vmlinux={kernel}", self.write("perf.data", made.file()))
            self.assertEqual((graph.own, graph.arcs), ({"schedule": 1, "do_page_fault": 2},
                                                       {("schedule", "do_page_fault"): 2}))

    def test_a_missing_file_is_an_error(self):
        self.refused("-l", "--vmlinux=nowhere", unpacked("kernel"), saying="nowhere")


class EventFiles(Case):
    """The sessions that the tests write are from a Pentium III, and their event code is 0x79."""
    MASKS = ("name:other type:exclusive default:0x1\n\t0x1 Of another event\n"
             "name:ways type:bitmask default:0x1\n\t0x1 Going up\n"
             "\t0x2 extra:inv down Going down\n"
             "name:last type:exclusive default:0x1\n\t0x2 Of a later event\n")

    def counted(self, event, events):
        """The header's line about the event."""
        self.write("events/i386/piii/events", events)
        self.write("events/i386/piii/unit_masks", self.MASKS)
        sessions.add(self.dir / event / "samples/current", "/a", "/a", [(1, 1)], event=event)
        return run(f"--session-dir={self.dir / event}",
                   env={"OPROFILE_EVENTS_DIR": str(self.dir / "events")}).out.splitlines()[1]

    def test_an_event_and_its_unit_masks_are_described(self):
        events = ("# event:0x79 um:other name:HOPS : A comment\n"
                  "event:0x79 counters:0 um:other minimum:5 name:SKIPS : The same code\n"
                  "event:0x79 counters:0,1 um:ways minimum:5 name:HOPS : Hops: short ones\n")
        for mask, text in [(1, "Going up"), (2, "Going down"), (3, "multiple flags")]:
            self.assertEqual(self.counted(f"HOPS.1000.{mask}", events),
                             "Counted HOPS events (Hops: short ones) with a unit mask of "
                             f"0x0{mask} ({text}) count 1000")

    def test_a_renamed_event_is_found_by_its_code(self):
        self.assertIn("HOPS events (Leaps)", self.counted(
            "HOPS.1000.1", "event:0x78 um:ways name:STEPS : Steps\n"
                           "event:0x79 um:ways name:LEAPS : Leaps\n"))

    def test_includes_are_followed_and_a_loop_of_them_ends(self):
        self.write("events/i386/common/events",
                   "event:0x79 um:ways name:HOPS : Shared hops\ninclude:i386/piii\n")
        self.assertIn("(Shared hops)", self.counted("HOPS.1000.1", "include:i386/common\n"))
