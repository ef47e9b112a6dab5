"""Random profiles with known answers, and each in every form that is read."""
from collections import Counter

from . import perfdata, sessions

NAMES = ["main", "read_all", "operator new(unsigned long)", "ns::Box<int, char>::get() const",
         "x", "do_page_fault", "f.isra.0", "_init", "a_rather_long_function_name_that_goes_on",
         "std::vector<std::pair<int, int> >::push_back(std::pair<int, int> const&)", "sha1", "face"]
IMAGES = ["/bin/app", "/lib/libc-2.5.so", "/lib/libwith-a-name-wider-than-its-column.so.1"]


class Profile:
    def __init__(self, rng, stacks=12):
        self.names = rng.sample(NAMES, rng.randrange(3, len(NAMES)))
        self.image = {name: rng.choice(IMAGES) for name in self.names}
        self.stacks = Counter()  # leaf first
        for _ in range(stacks):
            stack = tuple(rng.choices(self.names, k=rng.randrange(1, 6)))
            self.stacks[stack] += rng.randrange(1, 40)
        self.own, self.children, self.arcs = Counter(), Counter(), Counter()
        for stack, count in self.stacks.items():
            self.own[stack[0]] += count
            self.children.update(dict.fromkeys(stack, count))
            self.arcs.update(dict.fromkeys(zip(stack[1:], stack), count))

    def address(self, name):
        return 0x1000 + 16 * self.names.index(name)

    def kernel_name(self, name):
        """What a session calls the function, since kallsyms cannot hold a name with blanks."""
        return f"s{self.names.index(name)}"

    def folded(self):
        return "".join(f"{';'.join(stack[::-1])} {n}\n" for stack, n in self.stacks.items())

    def script(self, rng=None):
        """With a random generator, periods vary."""
        return "".join(
            f"app 7 [001] 1.5: {rng.randrange(1, 9999) if rng else 1000} cycles:\n" + "".join(
                f"\t{self.address(name):x} {name} ({self.image[name]})\n" for name in stack) + "\n"
            for stack in self.stacks.elements())

    def recording(self, root):
        (root / "tmp").mkdir(parents=True, exist_ok=True)
        (root / "tmp/perf-1.map").write_text(
            "".join(f"{self.address(name):x} 10 {name}\n" for name in self.names))
        made = perfdata.Recording()
        made.mmap("//anon", 0x1000, 0x1000)
        for i, stack in enumerate(self.stacks.elements()):
            made.sample(*(self.address(name) + 1 + i % 8 for name in stack), tid=1 + i % 3,
                        cpu=i % 2)
        return made.file()

    def session(self, root):
        """As kernel code, spread over two CPUs. Returns the option that names it."""
        (root / "kallsyms").write_text("ffffffff81000000 T _text\n" + "".join(
            f"ffffffff8100{self.address(name):x} T {self.kernel_name(name)}\n"
            for name in self.names) + "ffffffff81002000 T _etext\n")
        for cpu in (0, 1):
            own = [(self.address(name), (n + cpu) // 2) for name, n in self.own.items()]
            arcs = [((self.address(a) + 1, self.address(b)), (n + cpu) // 2)
                    for (a, b), n in self.arcs.items()]
            for counts, callee in [(own, None), (arcs, "/proc/kallsyms")]:
                sessions.add(root / "samples/current", "/proc/kallsyms", "/proc/kallsyms", counts,
                             callee, thread=f"all.all.{cpu}", kernel=True, callee_kernel=True)
        return f"--kallsyms={root / 'kallsyms'}"
