opreport-like-annotate(1)

# NAME

opreport-like-annotate, opannotate - source and assembly with samples

# SYNOPSIS

*opreport-like annotate* [_OPTION_...] [_FUNCTION_ | _INPUT_ | _PROFILE-SPEC_]...

*opannotate* *-s* | *-a* [_OPTION_...] [_INPUT_ | _PROFILE-SPEC_]...

# DESCRIPTION

Prints source files, or disassembled functions, with the samples of each line. It
reads every input of *opreport-like*(1) that has the address of each sample; for
source, the line of each sample is enough.

A word that names no input and no image is a _FUNCTION_, as if given to *-i*, but
the last part of its name will do. A function that exists only inlined is found too,
and one without samples of its own is shown as with *--children*. These may take a
second reading, so with a profile from a pipe use *-i*, *--inline* and *--children*.

In a pipe, a line has a cell for each class before the colon: a count of samples,
and their share of all that are selected. Samples in inlined code count for the
inlined line, and for the total of the function that holds them.

# ON A TERMINAL

Functions come one at a time, the hottest first, with short names unless
*--demangle* is given. Lines have numbers and fit the width, and long stretches
without samples are folded. Lines with 5% or more are red, and those with 0.5% or
more yellow. The output is paged, and *less*(1) opens at the hottest line.

The column _self_ has a line's own samples. _total_ adds the code that was inlined
there, or with *--children* all that it calls. The user's files come first, and then
the hot lines of the libraries that were inlined.

Without *--threshold*, the functions past the first ten need 0.5%, and so do
inlined lines of libraries. *-t 0* shows all, also a library's lines that have no text.

If the functions that are named have no source lines, their assembly is shown,
unless *-s* is given.

# WHAT TO SHOW

*-s*, *--source*
	Source files, hottest first. This is the default.

*-a*, *--assembly*
	The instructions of each function, as *objdump*(1) prints them. With *-s*,
	the source lines stand between them. Stripped code is shown too, and generated
	code if its bytes were recorded.

*--inline*
	Lists inlined functions on their own, and lets the filters find them.

*--children*
	After each cell, a second one with the samples that passed through the line. On
	a call, that is what the call costs. It needs call stacks or arcs. Order and
	*--threshold* then go by it. *--wall* without *--my-code* implies it.

*-o*, *--output-dir*=_DIR_
	Writes each source file to _DIR_, followed by the path at which it was found.
	The text comes first, so lines keep their numbers. Not with *-a*.

*--objdump*=_PROGRAM_
	The disassembler. The default is *objdump*, or for another machine's code the
	cross tool, such as *aarch64-linux-gnu-objdump*, if that is installed.

*--objdump-params*=_WORDS_
	Further arguments for it, such as *-Mintel*, with commas or blanks between them.

*--format*=*text*
	Gives a terminal the text that a pipe gets.

*--no-pager*
	Does not page on a terminal.

# CHOOSING

*-t*, *--threshold*=_PERCENT_
	Shows the functions that reach this share in any class. For source in a pipe or
	a directory, it is the share of a file.

*-i*, *--include-symbols*=_NAMES_; *-e*, *--exclude-symbols*=_NAMES_
	Counts only these functions, or all but these. Shares are of what is left,
	except with *--children*.

*--my-code*[=_GLOBS_]
	Charges each sample to the innermost line of the user's code, which
	*opreport-like*(1) defines.

*--include-file*=_GLOBS_, *--exclude-file*=_GLOBS_
	Shows only these files, or all but these; exclusion wins, and shares stay. A glob
	may match a file's name, a directory's, or several in a row. Not with *-a*.

These are as in *opreport-like*(1): *-x*, *--exclude-dependent*, *--focus*,
*--ignore*, *--hide*, *-m*, *--merge*, *--separate*, *--wall*, *--off-cpu*, *-D*, *--demangle*,
*--session-dir*, *-p*, *--image-path*, *-R*, *--root*, *--kallsyms*, *--vmlinux*,
*--debuginfod*, *--unnamed*, *--jobs*, *-V*, *--verbose*, *-v*, *--version*, *--help*
and *--usage*. Applications are always merged, so *--merge=lib* is refused.

# FINDING SOURCES

*-d*, *--search-dirs*=_DIRS_
	Looks for each file's name below these directories.

*-b*, *--base-dirs*=_DIRS_
	Cuts the first of these that fits from the front of the name before that. With
	*-b /build -d src*, _/build/lib/a.c_ is found as _src/lib/a.c_.

Next the name itself is tried. For an archive, any other tar or zip, or *--root*,
that is done only inside it; *-d /* allows this machine's sources. With
*--debuginfod*, a file that is missing or in doubt is downloaded.

A profile or image may be a stranger's, and can name any file. So a file is shown
only if its real name has the ending of a programming language, or if it begins like
C, C++ or a script of Python, Node or the like. Any other file must lie in the tar or
zip, or below a search directory other than _/_, with no hidden name in between.

A warning names the files that are missing, left out, newer than their image,
shorter than its lines say, or different from its DWARF 5 checksum. Lines whose text
is not known are listed by number. Only regular files are read, and control
characters are escaped.

# THROUGH THE LINK

*opannotate* needs *-s* or *-a*. It never pages, colours or folds. Of a file that it
cannot read it lists only the totals of the functions, and it lists an image with more
than 50 functions by address. See *opreport-like-links*(1).

# EXIT STATUS

0, or 1 for any error. It is an error if no function is selected, if none has source
lines or code to show, or if objdump is missing or fails.

# EXAMPLES

```
opreport-like annotate parse
opreport-like annotate --my-code
opreport-like annotate --children -i main
opreport-like annotate -as -i parse --objdump-params=-Mintel
opreport-like annotate -b /build -d ~/src -o annotated archive:saved
```

# SEE ALSO

*opreport-like*(1), *opreport-like-links*(1), *objdump*(1)
