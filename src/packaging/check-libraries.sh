#!/bin/sh
# usage: check-libraries.sh NAME:VERSION...
# Names each library that is missing or older than VERSION, and fails if there is one. $COMPILE is
# the compiler with its flags, and $PKG_CONFIG is pkg-config.
set -u

compiles() {
	printf '%s\n' "$@" | $COMPILE -w -fsyntax-only -xc - 2>/dev/null
}

# is_recent NAME VERSION
is_recent() {
	case $1 in
	glibc) # In older releases dlsym() allocates, and our malloc() calls dlsym().
		compiles '#include <stdlib.h>' '#ifdef __GLIBC__' \
			"_Static_assert(__GLIBC_PREREQ(${2%.*}, ${2#*.}), \"\");" '#endif'
		;;
	libdeflate) # Older releases install no file for pkg-config.
		compiles '#include <libdeflate.h>' \
			"_Static_assert(LIBDEFLATE_VERSION_MAJOR * 100 + LIBDEFLATE_VERSION_MINOR >=" \
			"${2%.*} * 100 + ${2#*.}, \"\");"
		;;
	binutils) # Its headers state no version, so we try a call that older releases reject.
		compiles '#define PACKAGE' '#include <bfd.h>' \
			'void try(asection *section) { bfd_rename_section(section, ""); }'
		;;
	*) $PKG_CONFIG --atleast-version="$2" "$1" ;;
	esac
}

status=0
for library; do
	name=${library%:*} least=${library#*:}
	is_recent "$name" "$least" && continue
	found=$($PKG_CONFIG --modversion "$name" 2>/dev/null)
	echo "The build needs $name $least or later, with its headers${found:+; this system has $found}." >&2
	status=1
done
[ $status = 0 ] || echo "README.md lists the libraries. On Debian, 'make deps' installs them." >&2
exit $status
