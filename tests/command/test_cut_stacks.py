"""Stacks that were deeper than the copy that --call-graph dwarf takes, or that broke off."""
import platform
import unittest

from support import Case, run
from support import perfdata as perf
from support.images import Image

from .test_perf import BASE, WithProgram

# Each frame of `dive` takes 1024 bytes with its return address.
SOURCE = r"""__asm__(".globl dive, root\n.type dive,@function\n.type root,@function\n"
"dive: .cfi_startproc\n.cfi_def_cfa_offset 1024\nnop\nnop\n.cfi_endproc\n.size dive,2\n"
"root: .cfi_startproc\n.cfi_undefined rip\nnop\nnop\n.cfi_endproc\n.size root,2\n");
int main(void) { return 0; }
"""
TOP, SP_AND_IP = 0x7ffd00000000, 3 << 7


@unittest.skipUnless(platform.machine() == "x86_64", "the program is written for x86-64")
class CutStacks(Case):
    def setUp(self):
        super().setUp()
        image = Image(self.compile("root/app", SOURCE))
        self.dive, self.root = (BASE + image.offset(name, 1) for name in ("dive", "root"))

    def told(self, depths, copy=8192, mapped=True, view="-c"):
        made = perf.Recording(fields=perf.CHAIN | perf.REGISTERS | perf.STACK, registers=SP_AND_IP)
        made.mmap("/app", BASE)
        if mapped:
            made.mmap("[stack]", TOP - (1 << 20), data=True)
        for depth in depths:
            stack = b"".join(bytes(1016) + made.words([caller])
                             for caller in [self.dive] * (depth - 1) + [self.root])
            made.sample(self.dive, chain=[], registers=[TOP - len(stack), self.dive],
                        stack=stack[:copy].ljust(copy, b"\0"))
        return self.report(view, made.file()).err

    def report(self, view, data):
        return run(view, "-R", self.dir / "root", "-", stdin=data)

    def test_the_share_and_the_least_size_that_helps(self):
        self.assertRegex(self.told([3, 3, 3, 12]), r"25.00% of the stacks .* 8192 bytes .*,16384`")
        self.assertRegex(self.told([3, 12, 20, 20]), r"75.00% .* `--call-graph dwarf,32768`\n")
        self.assertRegex(self.told([40], copy=16384), r"100.00% .* 16384 bytes .*,65528`\n")

    def test_a_stack_of_unknown_depth_gets_the_largest_size(self):
        self.assertRegex(self.told([12], mapped=False), r"dwarf,65528`\n")

    def test_frame_pointers_are_proposed_where_no_size_is_enough(self):
        self.assertRegex(self.told([12, 100]), r"dwarf,65528`.* too little, .*--call-graph fp")
        self.assertRegex(self.told([100], copy=65000), r"perf copies no more.*--call-graph fp")

    def test_no_alarm_where_nothing_is_missing_from_the_view(self):
        self.assertEqual(self.told([1, 3, 8]), "")
        self.assertEqual(self.told([3] * 99 + [12]), "")
        self.assertEqual(self.told([12], view="-l"), "")


class BrokenChains(WithProgram):
    JUNK = 0x1234

    def told(self, broken, sound, *kernel, view="-c"):
        made = self.start()
        for _ in range(broken):
            made.sample(*kernel, self.leaf, self.JUNK)
        for _ in range(sound):
            made.sample(*kernel, self.middle, self.main, self.JUNK)
        return run(view, "-R", self.dir / "root", "-", stdin=made.file()).err

    def test_one_note_gives_the_share_and_the_remedy(self):
        for kernel in ([], [perf.KERNEL_TEXT + 16, perf.KERNEL_TEXT + 32]):
            self.assertRegex(self.told(15, 45, *kernel),
                             r"note: .* 25.00% of the user stacks break off .*--call-graph dwarf`")

    def test_no_alarm_for_outermost_junk_a_few_stacks_or_a_flat_view(self):
        self.assertEqual(self.told(0, 50), "")
        self.assertEqual(self.told(15, 200), "")
        self.assertEqual(self.told(3, 0), "")
        self.assertEqual(self.told(50, 0, view="-l"), "")


class FrameLimit(WithProgram):
    def told(self, *depths, limit=0, view="-c"):
        made = self.start()
        plain = made.attr
        made.attr = lambda index: plain(index)[:108] + made.pack("H", limit) + plain(index)[110:]
        for depth in depths:
            made.sample(self.leaf, *[self.middle] * (depth - 1))
        return run(view, "-R", self.dir / "root", "-", stdin=made.file()).err

    def test_the_share_and_the_setting(self):
        self.assertRegex(self.told(127, 5, 126, 127), "50.00% .* 127 frames.*perf_event_max_stack")
        self.assertRegex(self.told(32, 5, limit=32), "50.00% .* 32 frames.*larger max-stack")

    def test_no_alarm_below_the_limit_or_past_the_usual_one(self):
        for depths, more in (([126], {}), ([127, 300], {}), ([127], {"limit": 200}),
                             ([127] + [5] * 99, {}), ([127], {"view": "-l"})):
            self.assertEqual(self.told(*depths, **more), "")

    def test_script_text(self):
        text = "app 1 1.0: 1 cycles:\n\t9 inner (inlined)\n" + "\t9 f (/app)\n" * 127 + "\n"
        for options in ([], ["--inline"]):
            self.assertIn("127 frames", run("-c", *options, "-", stdin=text).err)
