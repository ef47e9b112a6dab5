opreport-like-links(1)

# NAME

opreport-like-links, operf, opgprof, opimport - opreport-like under the names of OProfile's tools

# SYNOPSIS

*operf* [_OPTION_...] (_COMMAND_ [_ARGUMENT_...] | *--pid* _PID_ | *--system-wide*)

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

*operf*, *opgprof*, *opimport*
	See below.

*make install-compat* makes the links, and leaves any other program of such a name as
it is. The Debian package has them in _/usr/lib/opreport-like/bin_; put that in *PATH*.

# OPERF

Records with *perf-record*(1), and keeps the samples in _oprofile_data/samples/current_
for the other tools. The session that was there becomes _previous_. Options end at the
command, and long ones may be abbreviated.

SIGINT stops the recording. A command that *operf* started is then killed.

*-p*, *--pid*=_PID_
	Profiles a running process, until it ends or SIGINT comes.

*-s*, *--system-wide*
	Profiles all processes, until SIGINT comes. It needs root, or
	*kernel.perf_event_paranoid* at 0 or less.

*-g*, *--callgraph*
	Records whole stacks, also of programs without frame pointers.

*-e*, *--events*=_NAME_:_COUNT_[:_MASK_[:_KERNEL_[:_USER_]]],...
	Takes a sample every _COUNT_ events. _MASK_ is a number or a name. _KERNEL_ and
	_USER_ are 0 to leave that code out. The default is the cycle event at 100000, and with
	*-g* about a thousand samples a second. Without counters, the CPU clock stands in for cycles. Events
	other than cycles, instructions, cache references and misses, branches and
	mispredictions need OProfile's event files, in *$OPROFILE_EVENTS_DIR* or
	_/usr/share/oprofile_.

*-d*, *--session-dir*=_DIR_
	Uses this directory, which must exist, and not _oprofile_data_.

*-a*, *--append*
	Adds to _current_, and leaves _previous_ as it is.

*-t*, *--separate-thread*; *-c*, *--separate-cpu*
	Gives each thread or CPU a column in reports.

*-k*, *--vmlinux*=_FILE_
	The running kernel's image, which reports then take its names and lines from.

*-l*, *--lazy-conversion*
	Accepted. Samples are always converted at the end.

*-V*, *--verbose*=_LEVELS_
	Shows the settings for perf. The levels are debug, record, convert, misc, sfile,
	arcs and all.

*-v*, *--version*; *-h*, *--help*; *-u*, *--usage*
	The last two print to standard error, with status 1.

The status is 0 even if the command failed, which a message tells. It is 1 for a wrong
command line or set-up, 2 if perf failed, and 4 if its recording could not be
converted. That is then kept as _samples/operf.data_.

# OPGPROF

Writes the samples and call arcs of one image for *gprof*(1), as
*opreport-like --format=gmon* does. Threads, CPUs and unit masks are added up.

The image is the one program that has samples. If there are several, or to get a
library, name it. If there are several events, choose one with *event:*. Arcs to and
from other images are left out. What gprof calls seconds and calls are both samples.

If the only program has none, its library is taken. If several of those have samples, the
program gets an empty profile, with a warning.

Of several builds at one path, the one that is there now is taken. If the program was rebuilt
since the recording, a warning names the file to give gprof.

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
operf -g ./app && opreport -c
opgprof perf.data ./app && gprof ./app
opgprof -o codec.gmon archive:saved /usr/lib/libcodec.so.1
```

# SEE ALSO

*opreport-like*(1), *opreport-like-annotate*(1), *gprof*(1)
