#!/bin/sh
# Installs those of the named Debian packages that are missing.
set -eu
if ! command -v apt-get >/dev/null; then
	echo "No apt-get here. Install your system's equivalents of: $*" >&2
	exit 1
fi
# A package counts under the names that it provides too, as Debian renames some between releases.
installed=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides},\n' |
	sed -n 's/^installed//p' | tr ',\n' '  ')
missing=
for package; do
	case $installed in
	*" $package "*) ;;
	*) missing="$missing $package" ;;
	esac
done
[ -n "$missing" ] || exit 0
as_root=
[ "$(id -u)" = 0 ] || as_root=sudo
$as_root apt-get update -q
# shellcheck disable=SC2086 # one word for each package
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $missing
