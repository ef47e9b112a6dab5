# bash completion for opreport-like, and for the links that have the names of OProfile's tools

# Prints the options of a tool.
_opreport_like_options() {
	local sources='--session-dir= --image-path= --root= --kallsyms= --vmlinux=
		--debuginfod --unnamed= --jobs= --verbose='
	local choosing='--include-symbols= --exclude-symbols= --exclude-dependent --focus= --ignore=
		--my-code --threshold= --merge= --separate= --off-cpu --wall --children --demangle=
		--no-pager --inline --hide='
	case $1 in
	opannotate) echo "$sources $choosing --source --assembly --format= --output-dir= --search-dirs=
		--base-dirs= --include-file= --exclude-file= --objdump= --objdump-params=" ;;
	oparchive) echo "$sources --output-directory= --list-files --raw --exclude-dependent
		--with-sources --search-dirs= --base-dirs=" ;;
	opgprof) echo "$sources --threshold= --output-filename=" ;;
	opimport) echo '--abi= --output= --force --verbose' ;;
	operf) echo '--callgraph --events= --system-wide --session-dir= --pid= --vmlinux= --append
		--separate-thread --separate-cpu --lazy-conversion --verbose=' ;;
	oprecord) echo '--output= --freq= --event= --call-graph= --callgraph --wall --pid= --all-cpus' ;;
	*) echo "$sources $choosing --callgraph --symbols --details --by= --slice= --call-sites --tree=
		--tree-order= --branches --blocks --browse --row= --weight= --baseline= --compute=
		--fail-above= --output-file= --format= --xml --sort= --reverse-sort --debug-info
		--show-address --absolute --long-filenames --accumulated --global-percent
		--no-header --with-sources --search-dirs= --base-dirs=" ;;
	esac
	echo '--version --help --usage'
}

# Prints the place on the line of the command that is to be recorded, if that has been begun.
_opreport_like_command_offset() {
	local i word valued='-[oFep]|--(output|freq|event|call-graph|pid)'
	[[ $1 == operf ]] && valued='-[edpkV]|--(events?|session-dir|pid|vmlinux|verbose)'
	for ((i = $2; i <= COMP_CWORD; i++)); do
		word=${COMP_WORDS[i]}
		# bash cuts words at "=" and ":".
		[[ $word == [-=:]* || ${COMP_WORDS[i - 1]} =~ ^(=|:|$valued)$ ]] && continue
		echo "$i"
		return
	done
}

_opreport_like() {
	local cur prev words cword split choices='' subcommands='annotate archive record'
	_init_completion -s -n : || return
	local tool=${words[0]##*/}
	if [[ $tool == opreport-like && $cword -gt 1 && " $subcommands " == *" ${words[1]} "* ]]; then
		tool=op${words[1]}
	fi
	if [[ $tool == operf || $tool == oprecord ]]; then
		local first=2 offset
		[[ $tool == operf ]] && first=1
		offset=$(_opreport_like_command_offset "$tool" "$first")
		if [[ $offset ]]; then
			_command_offset "$offset"
			return
		fi
	fi
	# Some letters mean different things to different tools.
	case $tool:$prev in
	opreport*:-s) prev=--sort ;;
	opannotate:-[bdo]) prev=--search-dirs ;;
	operf:-p | oprecord:-p) prev=--pid ;;
	operf:-d) prev=--session-dir ;;
	operf:-k) prev=--vmlinux ;;
	operf:-t) prev= ;;
	opimport:-a) prev=--abi ;;
	opimport:-V | opimport:--verbose) prev= ;;
	esac
	case $prev in
	--format) choices='text xml json csv markdown folded pprof callgrind dot svg html gmon' ;;
	--by) choices='symbol line file image time command process thread cpu state label:' ;;
	--tree) choices='top-down graph fractal flat' ;;
	--call-graph) choices='dwarf fp lbr none' ;;
	--pid)
		_pids
		return
		;;
	--tree-order) choices='callee caller' ;;
	--weight) choices='period samples' ;;
	--compute) choices='cost delta ratio wdiff: cycles' ;;
	--separate) choices='tid tgid cpu' ;;
	--unnamed) choices='functions image' ;;
	--merge | -m) choices='cpu tid tgid lib unitmask all' ;;
	--sort) choices='sample image app-name symbol debug vma' ;;
	--demangle | -D) choices='none normal smart short' ;;
	--verbose | -V) choices=all ;;
	--root | -R | --image-path | -p | --session-dir | --output-dir | --search-dirs | --base-dirs)
		_filedir -d
		return
		;;
	--output-file | --output-filename | --output | -o | --baseline | --kallsyms | --vmlinux | \
		--abi | --objdump | --output-directory)
		_filedir
		return
		;;
	--threshold | -t | --include-symbols | -i | --exclude-symbols | -e | --focus | --ignore | --row | \
		--hide | --fail-above | --jobs | --include-file | --exclude-file | --objdump-params | \
		--freq | -F | --event | --events)
		return
		;;
	*)
		$split && return
		if [[ $cur == -* ]]; then
			choices=$(_opreport_like_options "$tool")
		else
			[[ $tool == opreport-like && $cword -eq 1 ]] &&
				mapfile -t COMPREPLY < <(compgen -W "$subcommands" -- "$cur")
			cur=${cur#archive:}
			_filedir
			return
		fi
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$cur")
	[[ ${COMPREPLY-} != *[=:] ]] || compopt -o nospace 2>/dev/null
}
# This file is also loaded through links, each named after the command that it is to complete.
complete -F _opreport_like opreport-like "${BASH_SOURCE[0]##*/}"
