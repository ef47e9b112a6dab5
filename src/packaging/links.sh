#!/bin/sh
# usage: links.sh add|remove BINDIR DATADIR NAME:PAGE...
# Gives the program the names of OProfile's tools, each with its man page and completions. Nothing
# that is someone else's is replaced or removed.
set -eu
action=$1 bin=$2 data=$3
shift 3
status=0

is_free() {
	[ ! -e "$1" ] && [ ! -L "$1" ]
}

# link TARGET PATH
link() {
	if [ "$action" = add ]; then
		! is_free "$2" || ln -s "$1" "$2"
	elif [ "$(readlink "$2")" = "$1" ]; then
		rm "$2"
	fi
}

# zsh reads a command's name from the first line of the file, so a link will not do.
zsh_completion() {
	text=$(printf '#compdef %s\n_opreport-like "$@"' "$1")
	file=$data/zsh/site-functions/_$1
	if [ "$action" = add ]; then
		! is_free "$file" || echo "$text" >"$file"
	elif [ -f "$file" ] && [ "$(cat "$file")" = "$text" ]; then
		rm "$file"
	fi
}

for entry; do
	name=${entry%%:*}
	if [ "$action" = add ] && ! is_free "$bin/$name" &&
		[ "$(readlink "$bin/$name")" != opreport-like ]; then
		echo "$bin/$name is another program, and is left as it is" >&2
		status=1
		continue
	fi
	link opreport-like "$bin/$name"
	link "${entry#*:}.1" "$data/man/man1/$name.1"
	link opreport-like "$data/bash-completion/completions/$name"
	zsh_completion "$name"
done
exit $status
