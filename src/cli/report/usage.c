#include "usage.h"

#include "../commands.h"
#include "../sources.h"

static const struct option_row views[] = {
	{ "callgraph", 'c', NULL, "each symbol with its callers and callees" },
	{ "symbols", 'l', NULL, "each symbol" },
	{ "details", 'd', NULL, "each symbol and its addresses" },
	{ "by", 0, "KEYS",
	  "rows of symbol, line, file or image; and command, process, thread, cpu, label:NAME" },
	{ "children", 0, NULL, "add and sort by samples including callees" },
	{ "call-sites", 0, NULL, "with -c, a line for each source line that calls" },
	{ "tree", 0, "KIND", "call chains: top-down; or under each row graph, fractal or flat" },
	{ "tree-order", 0, "ORDER", "callee (default) or caller" },
	{ "branches", 0, NULL, "taken branches, from `perf record -b`" },
	{ "blocks", 0, NULL, "basic blocks, from `perf record -b`" },
	{ 0 },
};

static const struct option_row choosing[] = {
	{ "threshold", 't', "PERCENT", "leave out what is below this share" },
	{ "include-symbols", 'i', "NAMES", "show only these symbols" },
	{ "exclude-symbols", 'e', "NAMES", "leave out these symbols" },
	{ "exclude-dependent", 'x', NULL, "leave out libraries and the kernel" },
	{ "focus", 0, "REGEX", "keep samples with such a frame" },
	{ "ignore", 0, "REGEX", "drop samples with such a frame" },
	{ "hide", 0, "REGEX", "take such frames out of stacks" },
	{ "merge", 'm', "LIST", "add up by cpu,tid,tgid,lib,unitmask,all" },
	{ "separate", 0, "LIST", "a column for each tid, tgid or cpu" },
	{ "weight", 0, "WHAT", "shares of period (default) or samples" },
	{ "off-cpu", 0, NULL, "weigh stacks by the time that they spent switched out" },
	{ 0 },
};

static const struct option_row comparing[] = {
	{ "baseline", 0, "INPUT", "compare with these older runs: a file, a quoted glob or a tag" },
	{ "compute", 0, "HOW", "cost, delta, ratio, wdiff:W1,W2 or cycles" },
	{ "fail-above", 0, "PERCENT", "exit 3 if a row or the total grew by more" },
	{ 0 },
};

static const struct option_row layout[] = {
	{ "output-file", 'o', "FILE", "write here; its extension picks the format" },
	{ "format", 0, "NAME",
	  "text, xml, json, csv, markdown, folded, pprof, callgrind, dot, svg, html or gmon" },
	{ "xml", 'X', NULL, "the same as --format=xml" },
	{ "sort", 's', "KEYS", "sample,image,app-name,symbol,debug,vma" },
	{ "reverse-sort", 'r', NULL, "reverse the order" },
	{ "debug-info", 'g', NULL, "add source file and line" },
	{ "show-address", 'w', NULL, "add each symbol's address" },
	{ "absolute", 0, NULL, "add each row's time, size or number of events" },
	{ "long-filenames", 'f', NULL, "show whole paths" },
	{ "accumulated", 'a', NULL, "add running totals" },
	{ "global-percent", '%', NULL, "make every share one of all samples" },
	{ "no-header", 'n', NULL, "leave out the header lines" },
	{ "with-sources", 0, NULL, "put source files into the page" },
	{ "search-dirs", 0, "DIRS", "look for those here" },
	{ "base-dirs", 0, "DIRS", "cut these from the front of their names first" },
	{ "no-pager", 0, NULL, "do not page long output on a terminal" },
	{ "inline", 0, NULL, "add inlined functions as frames" },
	{ "demangle", 'D', "STYLE", "none, normal (default), smart or short" },
	{ 0 },
};

static const struct option_group groups[] = {
	{ "What to show (by default, an overview on a terminal, and else samples by image):",
	  views },
	{ "Which samples to count:", choosing },
	{ "Comparing two profiles:", comparing },
	{ "Format and layout:", layout },
	{ "Finding samples and names:", source_options },
	{ "Other:", common_options },
	{ 0 },
};

static const char epilogue[] =
	"\nSubcommands, each with its own --help:\n"
	"  opreport-like annotate                         source or assembly with samples\n"
	"  opreport-like archive                          pack a profile with its images\n"
	"\nInputs:\n"
	"  An OProfile session or archive, perf.data, `perf script` text, folded stacks,\n"
	"  pprof, or pasted report text; a file, a directory, a tar or zip, or - for\n"
	"  standard input. Several add up. With none: the newer of ./perf.data and\n"
	"  the session in ./oprofile_data or else /var/lib/oprofile.\n"
	"\nProfile specification:\n"
	"  archive:PATH session:LIST session-exclude:LIST image:GLOBS image-exclude:GLOBS\n"
	"  lib-image:GLOBS event:LIST count:LIST unit-mask:LIST tid:LIST tgid:LIST cpu:LIST\n"
	"  pid:LIST comm:GLOBS comm-exclude:GLOBS label:NAME=GLOBS time:START-END report:N,\n"
	"  bare image names, and { OLD } { NEW }\n"
	"\nExamples:\n"
	"  perf record -g ./app && opreport-like --callgraph\n"
	"  opreport-like --by=line -t 1                   the hot lines\n"
	"  opreport-like -l -t 1 archive:./saved          symbols from 1% up\n"
	"  opreport-like -c --children bug-1234.txt       re-sort a pasted report\n"
	"  opreport-like -l --baseline=old.data new.data  what got slower\n"
	"  opreport-like -o profile.html perf.data        a page to explore\n"
	"\nSee opreport-like(1) for the rest.\n";

struct usage report_usage(bool as_opreport)
{
	return (struct usage){ "[OPTION...] [INPUT | PROFILE-SPEC]...", groups, epilogue,
			       as_opreport ? VERSION_OF_LINK("opreport") : OWN_VERSION };
}
