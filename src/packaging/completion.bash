# bash completion for opreport-like
_opreport_like() {
	local cur prev words='' split
	_init_completion -s -n : || return
	case $prev in
	--format) words='text xml json csv folded pprof callgrind dot svg html' ;;
	--tree) words='graph fractal flat' ;;
	--tree-order) words='callee caller' ;;
	--weight) words='period samples' ;;
	--compute) words='delta ratio wdiff: cycles' ;;
	--separate) words='tid tgid cpu' ;;
	--merge | -m) words='cpu tid tgid lib unitmask all' ;;
	--sort | -s) words='sample image app-name symbol debug vma' ;;
	--demangle | -D) words='none normal smart' ;;
	--verbose | -V) words=all ;;
	--root | -R | --image-path | -p | --session-dir)
		_filedir -d
		return
		;;
	--output-file | -o | --baseline | --kallsyms | --vmlinux)
		_filedir
		return
		;;
	--threshold | -t | --include-symbols | -i | --exclude-symbols | -e | --focus | --ignore | \
		--hide | --fail-above | --jobs) return ;;
	*)
		$split && return
		case $cur in
		-*) words='--callgraph --symbols --details --children --tree= --tree-order= --branches
			--blocks --threshold= --include-symbols= --exclude-symbols= --exclude-dependent
			--focus= --ignore= --hide= --merge= --separate= --weight= --baseline= --compute=
			--fail-above= --output-file= --format= --xml --sort= --reverse-sort --debug-info
			--show-address --long-filenames --accumulated --global-percent --no-header
			--session-dir= --image-path= --root= --kallsyms= --vmlinux= --debuginfod --inline
			--demangle= --jobs= --verbose= --version --help --usage' ;;
		*)
			cur=${cur#archive:}
			_filedir
			return
			;;
		esac
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$cur")
	[[ ${COMPREPLY-} != *[=:] ]] || compopt -o nospace
}
complete -F _opreport_like opreport-like
