opreport-like-archive(1)

# NAME

opreport-like-archive, oparchive - keep a profile with all that is needed to read it elsewhere

# SYNOPSIS

*opreport-like archive* *-o* _PLACE_ [_OPTION_...] [_INPUT_ | _PROFILE-SPEC_]...

*oparchive* *-o* _DIRECTORY_ [_OPTION_...] [_INPUT_ | _PROFILE-SPEC_]...

# DESCRIPTION

Copies a profile together with each file that a report takes names or lines from:
images, debug files, the vDSO, kernel symbols, modules, JIT maps and jitdump files.
Given to *opreport-like*(1) on any machine, the archive yields the same reports.

Inputs and profile specifications are those of *opreport-like*(1). Tags choose among
the sample files of an OProfile session. Any other input goes in whole.

A perf recording is stored with its stacks unwound. It then has no copies of stacks, no
command line, and not the addresses at which the kernel lay. It is still a perf.data.

The command says what it packed and how large that is. It also says if the archive holds
anything that you may not want to share. If only its owner may read the profile, the same
goes for the archive.

# OPTIONS

*-o*, *--output-directory*=_PLACE_
	A directory, or a file that ends in _.tar_, _.tar.gz_, _.tar.xz_ or _.tar.zst_.
	An archive that is there already is refused, and so is any file with contents.
	A failure leaves no part of the archive.

*-l*, *--list-files*
	Prints the paths of the files that would be copied, and writes nothing.

*--raw*
	Stores a perf recording, and the kernel's symbols, as they are. A note says what that
	gives away.

*-x*, *--exclude-dependent*
	Takes only a session's programs and their own samples, and no libraries or kernel.

*--with-sources*
	Adds the source files of the functions in the profile, for
	*opreport-like-annotate*(1). Without it, no source goes in.

*--search-dirs*=_DIRS_, *--base-dirs*=_DIRS_
	Say where the sources are now, as in *opreport-like-annotate*(1).

These are as in *opreport-like*(1), and the archive needs none of them afterwards:
*--session-dir*, *-p*, *--image-path*, *-R*, *--root*, *--kallsyms*, *--vmlinux* and
*--debuginfod*. So are *--jobs*, *-V*, *--verbose*, *-v*, *--version*, *--help* and
*--usage*. *--unnamed* is refused, as it belongs to the report.

# OPARCHIVE

Through a link of that name, _PLACE_ is always a directory, and OProfile's messages
take the place of the summary. Sessions are stored in OProfile's layout either way.
Unlike OProfile's oparchive, it:

- keeps _.jo_ files and statistics with their session;
- takes no file from outside an archive or root, and finds debug files inside them;
- links the recorded path of an image to where *-p* found it;
- replaces the sessions of the same names in an archive that it made earlier, and does not add
  to them; any other archive is refused;
- leaves out an image that was modified after its samples were taken.

# FILES

_opreport-like-archive.txt_ at the top of an archive states its version and its inputs.
_archives.md_ among the installed documents describes the format.

# EXIT STATUS

0 if the archive was written, even if images were missing; otherwise 1.

# EXAMPLES

```
opreport-like archive -o bug.tar.zst perf.data
opreport-like -c -g --inline bug.tar.zst

opreport-like archive --with-sources -o before.tar.zst perf.data
opreport-like annotate before.tar.zst
opreport-like --baseline=before.tar.zst perf.data

oparchive -o saved && opreport -c archive:saved
```

# SEE ALSO

*opreport-like*(1), *opreport-like-annotate*(1), *opreport-like-links*(1)
