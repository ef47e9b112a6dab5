#compdef opreport-like

_opreport_like_input() {
	compset -P 'archive:'
	_files || compadd -S '' archive: session: session-exclude: image: image-exclude: lib-image: \
		event: count: unit-mask: tid: tgid: pid: cpu: comm: comm-exclude: label: time: report:
}

local -a about=(
	'(- *)'{-v,--version}'[show the version]'
	'(- *)--help[show help]'
	'(- *)--usage[show the options briefly]'
)
local -a sources=(
	'--session-dir=[session directory]:directory:_files -/'
	{-p+,--image-path=}'[search here for missing images]:directory:_files -/'
	{-R+,--root=}'[take all images from this tree]:directory:_files -/'
	'--kallsyms=[symbols of the recorded kernel]:file:_files'
	'--vmlinux=[image of the recorded kernel]:file:_files'
	'--debuginfod[download images and debug files]'
	'--unnamed=[rows for code without symbols]:rows:(functions image)'
	'--jobs=[threads to use]:number:'
	{-V+,--verbose=}'[tell which files were used]:what:(all)'
	'*:input:_opreport_like_input'
)
local -a threshold=({-t+,--threshold=}'[leave out what is below this share]:percent:')
local -a choosing=(
	$threshold
	{-i+,--include-symbols=}'[show only these symbols]:names:'
	{-e+,--exclude-symbols=}'[leave out these symbols]:names:'
	{-x,--exclude-dependent}'[leave out libraries and the kernel]'
	'*--focus=[keep samples with such a frame]:regex:'
	'*--hide=[take such frames out of stacks]:regex:'
	'*--ignore=[drop samples with such a frame]:regex:'
	'*--my-code=-[charge samples to the innermost frame of your own code]::globs:_files'
	'--separate=[a column for each]:axes:_sequence compadd - tid tgid cpu'
	'--children[add and sort by samples including callees]'
	'--inline[add inlined functions as frames]'
	{-D+,--demangle=}'[how to demangle]:style:(none normal smart short)'
	'--off-cpu[weigh stacks by the time that they spent switched out]'
	'--wall[weigh stacks by wall time, running or not]'
	'--no-pager[do not page long output]'
)
local -a report=(
	{-c,--callgraph}'[each symbol with its callers and callees]'
	{-l,--symbols}'[each symbol]'
	{-d,--details}'[each symbol and its addresses]'
	'--by=[what a row is]:keys:_sequence compadd - symbol line file image time command process thread cpu state label\:'
	'--slice=[the length of each slice of time]:duration:(10ms 100ms 1s 10s)'
	'--browse[walk rows, calls and source by keys]'
	'--row=[with -c, only this block]:name:'
	'--call-sites[with -c, a line for each source line that calls]'
	'--tree=[call chains]:kind:(top-down graph fractal flat)'
	'--tree-order=[where call chains start]:order:(callee caller)'
	'--branches[taken branches]'
	'--blocks[basic blocks]'
	{-m+,--merge=}'[add up]:axes:_sequence compadd - cpu tid tgid lib unitmask all'
	'--weight=[what shares are of]:weight:(period samples)'
	'*--baseline=[compare with this older profile]:input:_opreport_like_input'
	'--compute=[how to compare]:method:(cost delta ratio wdiff\: cycles)'
	'--fail-above=[exit 3 if the program got slower by more]:percent:'
	{-o+,--output-file=}'[write here]:file:_files'
	'--format=[output format]:format:(text xml json csv markdown folded pprof callgrind dot svg html gmon)'
	{-X,--xml}'[write XML]'
	{-s+,--sort=}'[sort by]:keys:_sequence compadd - sample image app-name symbol debug vma'
	{-r,--reverse-sort}'[reverse the order]'
	{-g,--debug-info}'[add source file and line]'
	{-w,--show-address}'[add addresses]'
	{-f,--long-filenames}'[show whole paths]'
	{-a,--accumulated}'[add running totals]'
	{-%,--global-percent}'[make every share one of all samples]'
	{-n,--no-header}'[leave out the header lines]'
	'--absolute[add the time, size or number of events]'
	'--with-sources[put source files into the page]'
	'--search-dirs=[look for source files here]:directory:_files -/'
	'--base-dirs=[cut these from the names of source files]:directory:_files -/'
)
local -a annotate=(
	{-s,--source}'[source files with samples]'
	{-a,--assembly}'[instructions with samples]'
	'--format=[on a terminal too, the text that a pipe gets]:format:(text)'
	{-o+,--output-dir=}'[write a file here for each source file]:directory:_files -/'
	{-d+,--search-dirs=}'[look for source files here]:directory:_files -/'
	{-b+,--base-dirs=}'[cut these from the names of source files]:directory:_files -/'
	'--include-file=[show only these source files]:globs:'
	'--exclude-file=[leave out these source files]:globs:'
	'--objdump=[disassemble with this program]:program:_command_names -e'
	'--objdump-params=[further arguments for objdump]:words:'
	{-m+,--merge=}'[add up]:axes:_sequence compadd - cpu tid tgid unitmask all'
)
local -a archive=(
	{-o+,--output-directory=}'[write this directory or tar file]:file:_files'
	{-l,--list-files}'[list the files that are needed]'
	'--raw[store a recording as it is]'
	{-x,--exclude-dependent}'[leave out libraries and the kernel]'
	'--with-sources[add source files]'
	'--search-dirs=[look for source files here]:directory:_files -/'
	'--base-dirs=[cut these from the names of source files]:directory:_files -/'
)
local -a import=(
	{-a+,--abi=}'[abi file of the recording machine]:file:_files'
	{-o+,--output=}'[write here]:file:_files'
	{-f,--force}'[copy in any case]'
	{-V,--verbose}'[tell what was copied]'
	':sample file:_files'
)
local -a recorded=(
	{-p+,--pid=}'[record this process]:process:_pids'
	'(-)1:command:_command_names -e'
	'*::argument:_normal'
)
local -a record=(
	{-o+,--output=}'[write here]:file:_files'
	{-F+,--freq=}'[samples a second]:number:'
	'*'{-e+,--event=}'[events to sample]:events:'
	'--call-graph=[how to record stacks]:method:(dwarf fp lbr none)'
	{-g,--callgraph}'[record stacks, as is done anyway]'
	'--wall[record where threads wait, too]'
	{-a,--all-cpus}'[record the whole system]'
)
local -a operf=(
	{-g,--callgraph}'[record stacks]'
	'*'{-e+,--events=}'[events to sample]:name\:count:'
	{-s,--system-wide}'[record the whole system]'
	{-d+,--session-dir=}'[session directory]:directory:_files -/'
	{-k+,--vmlinux=}'[image of the kernel]:file:_files'
	{-a,--append}'[add to the current session]'
	{-t,--separate-thread}'[a column for each thread]'
	{-c,--separate-cpu}'[a column for each CPU]'
	{-l,--lazy-conversion}'[accepted for old scripts]'
	{-V+,--verbose=}'[tell more]:what:(all)'
)

local tool=$service
if [[ $tool == opreport-like ]] && ((CURRENT > 2)) && [[ $words[2] == (annotate|archive|record) ]]; then
	tool=op$words[2]
	shift words
	((CURRENT--))
fi
case $tool in
opannotate) _arguments -s $annotate $choosing $sources $about ;;
oparchive) _arguments -s $archive $sources $about ;;
opgprof)
	_arguments -s {-o+,--output-filename=}'[write here]:file:_files' $threshold $sources $about
	;;
opimport) _arguments -s $import $about ;;
oprecord) _arguments -s -S $record $recorded $about ;;
operf) _arguments -s -S $operf $recorded $about ;;
*)
	[[ $tool == opreport-like ]] && ((CURRENT == 2)) && compadd annotate archive record
	_arguments -s $report $choosing $sources $about
	;;
esac
