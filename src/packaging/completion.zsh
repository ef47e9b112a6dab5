#compdef opreport-like

_opreport_like_input() {
	compset -P 'archive:'
	_files || compadd -S '' archive: session: session-exclude: image: image-exclude: lib-image: \
		event: count: unit-mask: tid: tgid: cpu: comm: time: report:
}

_arguments -s \
	{-c,--callgraph}'[each symbol with its callers and callees]' \
	{-l,--symbols}'[each symbol]' \
	{-d,--details}'[each symbol and its addresses]' \
	'--children[add and sort by samples including callees]' \
	'--tree=[call chains]:kind:(graph fractal flat)' \
	'--tree-order=[where call chains start]:order:(callee caller)' \
	'--branches[taken branches]' \
	'--blocks[basic blocks]' \
	{-t+,--threshold=}'[leave out what is below this share]:percent:' \
	{-i+,--include-symbols=}'[show only these symbols]:names:' \
	{-e+,--exclude-symbols=}'[leave out these symbols]:names:' \
	{-x,--exclude-dependent}'[leave out libraries and the kernel]' \
	'*--focus=[keep samples with such a frame]:regex:' \
	'*--ignore=[drop samples with such a frame]:regex:' \
	'*--hide=[take such frames out of stacks]:regex:' \
	{-m+,--merge=}'[add up]:axes:_sequence compadd - cpu tid tgid lib unitmask all' \
	'--separate=[a column for each]:axes:_sequence compadd - tid tgid cpu' \
	'--weight=[what shares are of]:weight:(period samples)' \
	'*--baseline=[compare with this older profile]:input:_opreport_like_input' \
	'--compute=[how to compare]:method:(delta ratio wdiff\: cycles)' \
	'--fail-above=[exit 3 if a symbol grew by more]:points:' \
	{-o+,--output-file=}'[write here]:file:_files' \
	'--format=[output format]:format:(text xml json csv folded pprof callgrind dot svg html)' \
	{-X,--xml}'[write XML]' \
	{-s+,--sort=}'[sort by]:keys:_sequence compadd - sample image app-name symbol debug vma' \
	{-r,--reverse-sort}'[reverse the order]' \
	{-g,--debug-info}'[add source file and line]' \
	{-w,--show-address}'[add addresses]' \
	{-f,--long-filenames}'[show whole paths]' \
	{-a,--accumulated}'[add running totals]' \
	{-%,--global-percent}'[make every share one of all samples]' \
	{-n,--no-header}'[leave out the header lines]' \
	'--session-dir=[session directory]:directory:_files -/' \
	{-p+,--image-path=}'[search here for missing images]:directory:_files -/' \
	{-R+,--root=}'[take all images from this tree]:directory:_files -/' \
	'--kallsyms=[symbols of the recorded kernel]:file:_files' \
	'--vmlinux=[image of the recorded kernel]:file:_files' \
	'--debuginfod[download images and debug files]' \
	'--inline[add inlined functions as frames]' \
	{-D+,--demangle=}'[how to demangle]:style:(none normal smart)' \
	'--jobs=[threads to use]:number:' \
	{-V+,--verbose=}'[tell which files were used]:what:(all)' \
	'(- *)'{-v,--version}'[show the version]' \
	'(- *)--help[show help]' \
	'(- *)--usage[show the options briefly]' \
	'*:input:_opreport_like_input'
