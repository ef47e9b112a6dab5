opreport-like-links(1)

# NAME

opreport-like-links, opgprof, opimport - opreport-like under the names of OProfile's tools

# SYNOPSIS

*opgprof* [*-o* _FILE_] [*-t* _PERCENT_] [_OPTION_...] [_INPUT_ | _PROFILE-SPEC_]...

*opimport* [*-a* _ABI_] *-o* _FILE_ _SAMPLE-FILE_

# DESCRIPTION

Run through a link with the name of one of OProfile's tools, *opreport-like* takes
that tool's options and defaults, and prints its text. There is then no pager,
overview or subcommand.

*opreport*
	See *opreport-like*(1).

*opannotate*
	See *opreport-like-annotate*(1).

*oparchive*
	See *opreport-like-archive*(1).

*opgprof*, *opimport*
	See below.

*make install-compat* makes the links, and leaves any other program of such a name as
it is. The Debian package has them in _/usr/lib/opreport-like/bin_; put that in *PATH*.

# OPGPROF

Writes the samples and call arcs of one image for *gprof*(1), as
*opreport-like --format=gmon* does. Threads, CPUs and unit masks are added up.

The image is the one program that has samples. If there are several, or to get a
library, name it. If there are several events, choose one with *event:*. Arcs to and
from other images are left out. What gprof calls seconds and calls are both samples.

*-o*, *--output-filename*=_FILE_
	Writes here, and not to _gmon.out_.

*-t*, *--threshold*=_PERCENT_
	Leaves out the samples of functions below this share. Their arcs stay.

These are as in *opreport-like*(1): *--session-dir*, *-p*, *--image-path*, *-R*,
*--root*, *--kallsyms*, *--vmlinux*, *--debuginfod*, *--unnamed*, *--jobs*, *-V*,
*--verbose*, *-v*, *--version*, *--help* and *--usage*.

# OPIMPORT

Copies a sample file unchanged, so that scripts which convert sessions keep running.
*opreport-like* reads the sample files of every ABI as they are. OProfile's own tools
cannot read the copy if they could not read the original.

*-o*, *--output*=_FILE_
	The copy. A file that already has contents is refused.

*-a*, *--abi*=_FILE_; *-f*, *--force*
	Accepted, and not needed.

*-V*, *--verbose*
	Tells what was copied.

# EXAMPLES

```
opgprof perf.data ./app && gprof ./app
opgprof -o codec.gmon archive:saved /usr/lib/libcodec.so.1
```

# SEE ALSO

*opreport-like*(1), *opreport-like-annotate*(1), *gprof*(1)
