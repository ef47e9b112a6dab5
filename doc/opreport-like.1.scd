opreport-like(1)

# NAME

opreport-like - call graph reports from OProfile and perf profiles

# SYNOPSIS

*opreport-like* [_OPTION_...] [_INPUT_ | _PROFILE-SPEC_]...

*opreport-like record* [_OPTION_...] [_COMMAND_...]

*opreport-like annotate*|*archive* [_OPTION_...] [_INPUT_ | _PROFILE-SPEC_]...

# DESCRIPTION

Reports where a profile's samples fell: by image, symbol, line, thread or address,
or as a call graph that gives each function's callers, own samples and callees.
Every *opreport*(1) command line works, also through a link of that name.

With no view named, it lists the images. On a terminal it prints an overview
instead: a chart of activity with any stretch that is unlike the rest, the hottest
functions, your hottest lines where libraries hold the time, and the commands to try next.

On a terminal every view fits the width, and names are short unless *--demangle* is
given. *--format=text*, and the link, give the text that a pipe gets.

A subcommand is the first argument, so an image or input of that name is
*image:annotate* or _./annotate_. Each has a page of its own, listed at the end.

*samples* is a count. Percentages, sorting and thresholds go by weight, the sum of
the samples' periods. A _class_ is one group of columns: an event, or an event in
one thread, process or CPU.

# INPUTS

An argument that names an existing file or directory, other than an object file, is
an input, as is *-* for standard input. Its content tells its format:

- an OProfile session or an *oparchive*(1) archive, from OProfile 0.8 to 1.4, of any
  ABI and byte order
- perf.data from perf 3.2 on, as a file, a pipe or a *--threads* directory
- the text of *perf script*, folded stacks, a pprof file, or a CPU profile of gperftools
- a flame graph SVG, a callgrind file or a directory of those, or V8's _.cpuprofile_
- the text of *perf report*, *perf top*, *opreport*, *gprof*, macOS's *sample* and
  *spindump*, or this program, with whatever surrounds it; a saved mail is read with
  its attachments

*perf script* text may have any fields of *-F*, as long as *ip* and *sym* are among
them. Without *period* each sample weighs 1. A lone *pid* reads as a thread id, as
the text does not tell them apart. The text names threads and not programs, so image
tags and *-x* take a thread's program from the images in its samples. Frames that are
only *(inlined)* have no image, unless perf is given *--no-inline*.

Each input may be compressed, and a directory may be packed as tar or zip. Several inputs
add up. With none, the newer of _./perf.data_ and the session in _./oprofile_data_ (or else
_/var/lib/oprofile_) is read, and a note names it if both are there. With *session:*, and
through the links, the session comes first.

# PROFILE SPECIFICATION

Lists are separated by commas. A backslash before a comma makes it part of an item.

*archive:*_PATH_
	Take the profile and all images from this archive. One that *opreport-like archive*
	wrote needs no tag.

*session:*_LIST_, *session-exclude:*_LIST_
	The sessions to add up. The default is *current*.

*image:*_GLOBS_, *image-exclude:*_GLOBS_, *lib-image:*_GLOBS_
	The applications and libraries to count. A bare name matches either. Relative
	paths and links are resolved, and a module may go by its file's name.

*event:*_LIST_, *count:*_LIST_, *unit-mask:*_LIST_
	The events to count. On a hybrid CPU, *cpu_core/cycles/* and *cpu_atom/cycles/*
	are one event, unless *event:* names them.

*tid:*_LIST_, *tgid:*_LIST_, *pid:*_LIST_, *cpu:*_LIST_
	The threads, processes and CPUs to count. *pid:* is *tgid:*.

*comm:*_GLOBS_, *comm-exclude:*_GLOBS_
	The command names to count, and to leave out.

*label:*_NAME_=_GLOBS_
	Count the samples of a pprof file whose label _NAME_ has one of these values. If there
	are several such tags, all must hold.

*time:*_START_-_END_
	Seconds from the first sample, up to but without _END_. Either may be left out, have a
	unit (*ns*, *us*, *ms*, *s*, *m* or *h*), or be a percentage of the recording's length.
	Plain numbers past that length are the stamps that *perf script* prints.

*report:*_N_
	The _N_-th report of a text that holds several. The default is the first that
	holds what the view needs.

*{* _OLD_ *} {* _NEW_ *}*
	Compare two specifications or inputs in opreport's *diff %* column. Tags outside
	the braces apply to both.

# VIEWS

*-l*, *--symbols*
	Each symbol.

*-d*, *--details*
	Each symbol and its addresses; with *-g*, their lines.

*-c*, *--callgraph*
	A block for each symbol: its callers above, its callees below.

*--by*=_KEYS_
	What a row is: at most one of *symbol*, *line*, *file* and *image*, and any of
	*time*, *command*, *process*, *thread*, *cpu*, *state* and *label:*_NAME_, a label of a pprof file.
	Only the keys named count. Implies *-l* unless another view is named. Samples without a line stay, as their function's
	row or, by file, their image's. In stacks, keys of the second list are root frames.

*--slice*=_DURATION_
	The length of the slices of *--by=time*, such as *100ms*. The default is a round one
	that gives at most 20. They go in order of time, unless *--sort* is given. If *time* is
	the only key, each has a bar and its top function, and empty ones are shown too.

*--browse*
	Walk the rows, their callers and callees, the top-down tree and the source by keys,
	in the terminal. It takes any input, tag or filter. *?* lists the keys, and *q* quits
	and prints the command that gives the last view as text. Options that shape a file,
	such as *-o* and *--format*, are refused, and so are *-d*, *-a*, *--branches*,
	*--blocks*, *--fail-above* and the trees under rows.

*--row*=_NAME_
	With *-c*, print only the block of that row, by its whole or its short name. Unlike
	*-i*, it changes no figure. "_NAME_ #2" is the second row of that name.

*--call-sites*
	With *-c*, a caller or callee line for each source line that makes the call.

*--children*
	Add the samples of each symbol including its callees, and sort and threshold by
	them. *~* marks an upper bound.

*--tree*=top-down
	One call tree, from the roots. Implies *--children*.

*--tree*=graph|fractal|flat
	The call chains under each symbol, with shares of the total (graph), of the
	parent (fractal), or as whole chains (flat). Branches below the threshold,
	by default 0.5, are left out. Without *--threshold* or *-i*, a fractal also
	leaves out those below 0.01% of all samples.

*--tree-order*=callee|caller
	From the symbol to its callers (the default), or to its callees. For pasted
	*perf report* text, the order of its trees, where an error asks for it.

*--branches*
	The branches of *perf record -b*, with count, mispredictions and cycles; by symbol
	or, with *-d*, by address.

*--blocks*
	The basic blocks between those branches, with count and cycles.

# CHOOSING SAMPLES

*-t*, *--threshold*=_PERCENT_
	Leave out rows below this share. Without it, a terminal gets the rows that matter,
	and a last line that says what was left out.

*-i*, *--include-symbols*=_NAMES_; *-e*, *--exclude-symbols*=_NAMES_
	Show only, or leave out, these symbols; see *NAMING FUNCTIONS*. As in opreport,
	percentages are then shares of what is left, except with *--children*,
	*--global-percent* or *--baseline*. As in perf, *-i* _FILE_ names an input, except
	through the link.

*-x*, *--exclude-dependent*
	Leave out libraries and the kernel.

*--focus*=_PATTERN_, *--ignore*=_PATTERN_, *--hide*=_PATTERN_
	Keep or drop the samples that have such a frame; take such frames out of stacks.
	Each may be repeated.

*--my-code*[=_GLOBS_]
	Take the frames that are not yours out of each stack, so that your innermost frame
	pays, at the line of its call. Implies *--inline*. Samples without such a frame are
	the row *[other code]*. _GLOBS_ name your source files, their directories, or your
	images. Without them, your code is each profiled program and the libraries outside
	the system's directories. Either way an image counts without its PLT stubs and
	start-up code, and without what comes from the headers and sources of the system,
	the toolchain and package caches. Where there are no lines, names such as *std::*,
	*core::* and *runtime.* tell those.

*-m*, *--merge*=cpu,tid,tgid,lib,unitmask,all
	Add up these classes. *lib* adds up a library over its applications.

*--separate*=tid,tgid,cpu
	Give each a class. By default a perf recording's threads and CPUs are added up.

*--weight*=period|samples
	What percentages are shares of.

*--wall*
	Weigh each thread's time in nanoseconds, whether it ran or not. A wait ends in the
	function that waited, and counts as one sample. *--by=state* tells *running*,
	*preempted* and *waiting* apart. It needs *opreport-like record --wall*, or
	*perf record -e cpu-clock -e sched:sched_switch --switch-events -g*. Print text with
	*perf script --show-switch-events --show-task-events --ns*. With *--fail-above*,
	time that preemption explains is no growth.

*--off-cpu*
	The same for the waits alone. It needs no timer event, and also takes
	*perf record --off-cpu*. A wait that outlasts the recording counts up to its end, and
	one that began before it does not count.

# NAMING FUNCTIONS

*-i*, *-e*, *--focus*, *--ignore* and *--hide* find a function by its mangled name, and by
the name that any view shows for it. *…* or *...* stands for what is left out. A name
may lack its parameters, and also means its clones, such as *f.isra.0*, and a compiled
method's other tiers. *image:*_GLOB_ and *file:*_GLOB_ stand for the frames of an image or
a source file.

Where no function has that very name, it is a glob for *-i* and *-e*. Through the link
those two take only whole names. For the other three, a text is a regular expression in
PCRE's syntax, unless it has brackets or other operators and is a function's name. Globs
and expressions are tried on short names, and on whole ones only if they match no short one.

# COMPARING

*--baseline*=_INPUT_
	Add the older profile's figures and the change, largest first. \* marks a change
	beyond noise. _INPUT_ may be a quoted glob, or a tag such as *time:0-5*, which means
	the same inputs under that tag. Several inputs on a side are repeated runs, and
	figures are their means.

*--compute*=cost|delta|ratio|wdiff:_W1_,_W2_|cycles
	Compare weights, the default between recordings of one event; shares, the default
	otherwise; new weight by old; new weight times _W2_ less old weight times _W1_; or
	each basic block's average cycles.

*--fail-above*=_PERCENT_
	Ask whether the program got slower by more than _PERCENT_ of the baseline's total.
	The verdict is passed, failed (status 3) or undecided (status 0, with a warning).
	*-i* judges only those functions, and with *--children* their callees too.
	A damaged or cut input is an error.

# FORMAT AND LAYOUT

*-o*, *--output-file*=_FILE_
	Write here. The file is replaced only on success, and never if the run has read it,
	or if it is an object file, a recording, a JIT map or an archive. Its extension picks
	the format.

*--format*=text|xml|json|csv|markdown|folded|pprof|callgrind|dot|svg|html|gmon
	*-X* and *--xml* are short for *--format=xml*. *gmon* is one image's samples and arcs
	for *gprof*(1); name the image if several have samples.

*-s*, *--sort*=sample,image,app-name,symbol,debug,vma; *-r*, *--reverse-sort*
	The order of rows.

*-g*, *--debug-info*; *-w*, *--show-address*; *-a*, *--accumulated*
	Add source file and line; addresses; running totals.

*--absolute*
	Add each row's weight in its unit, such as *1.50 s* or *3.2 MiB*.

*-f*, *--long-filenames*
	Show whole paths.

*-%*, *--global-percent*
	Make every percentage a share of all samples, whatever the filters.

*-n*, *--no-header*
	Leave out the header lines; in a page or flame graph, the command.

*--with-sources*
	Put source text into the page. Without it, none leaves the machine. Only source
	code goes in; see *opreport-like-annotate*(1).

*--search-dirs*=_DIRS_, *--base-dirs*=_DIRS_
	Where *--with-sources* and *--browse* find the files, as in *opreport-like-annotate*(1).

*--no-pager*
	Do not page output that is longer than the terminal.

# FINDING SAMPLES AND NAMES

A recorded build-id must match. Without one, this host's files name a perf recording
only if it was made here and they have not been replaced. Images are also looked up
in perf's build-id cache, and debug files under _/usr/lib/debug_ and by debug link.
An OProfile session's program must have the recorded time, unless it comes from an
archive, *--root* or *--image-path*.

*--unnamed*=functions|image
	Code without a symbol gets a row for each function, named like *app+0x1a40*, or one
	for each image. The default is *image* for OProfile sessions and else *functions*.

*--session-dir*=_DIR_
	OProfile's session directory.

*-p*, *--image-path*=_PATHS_
	Search these directories, tar, zip or ELF files for images, modules and debug files.

*-R*, *--root*=_DIR_
	Take all images from this tree, and nothing from outside it.

*--kallsyms*=_FILE_, *--vmlinux*=_FILE_
	The symbols of the recorded kernel, if it is not the running one.

*--debuginfod*
	Download images and debug files. Nothing else uses the network.

*--inline*
	Add inlined functions as frames.

*-D*, *--demangle*=none|normal|smart|short
	For C++, Rust and Java. *smart* shortens the C++ library's names. *short* keeps
	only scope and name, and is the default on a terminal.

# OTHER OPTIONS

*--jobs*=_N_
	Threads to use; by default one for each core, up to 8. Output never depends on it.

*-V*, *--verbose*=all
	Tell which files were used or skipped.

*-v*, *--version*; *-?*, *--help*; *--usage*
	Print that and exit.

# ENVIRONMENT

*OPROFILE_EVENTS_DIR*
	OProfile's event files, in place of _/usr/share/oprofile_. They supply
	descriptions, and *operf*'s raw event codes.

*PERF_BUILDID_DIR*
	perf's build-id cache, in place of _~/.debug_.

*DEBUGINFOD_URLS*
	The servers for *--debuginfod*.

*TMPDIR*
	Where archives and compressed perf.data files are unpacked.

*PAGER*
	The pager, by default *less*. Warnings are printed after it ends.

*NO_COLOR*
	Turns off colour, which is only ever used on a terminal.

# EXIT STATUS

0 on success, also where part of a damaged input was reported with a warning. 1 on any
error, with nothing on standard output. 3 for *--fail-above*. A pager that fails is an error.

# EXAMPLES

```
opreport-like record ./app && opreport-like --callgraph
perf record -g -o - ./app | opreport-like -l --children -
opreport-like -c -t 1 bug-1234.txt
opreport-like --my-code --by=line
opreport-like -l --baseline='old/*' --fail-above=2 new/*
opreport-like -o profile.html perf.data
```

# SEE ALSO

*opreport-like-record*(1), *opreport-like-annotate*(1), *opreport-like-archive*(1),
*opreport-like-links*(1), *perf-record*(1), *operf*(1), and the pages installed in _share/doc/opreport-like_.
