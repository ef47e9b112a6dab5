#!/bin/bash
# usage: check-debian.sh SUITE TARBALL [PREFIX...]
# Runs the README's two commands on the source in TARBALL, in a fresh root of that Debian release.
# With prefixes, it then runs those acceptance cases of ../shared there. With $BENCH_TABLES, it runs
# those of the benchmark in place of the tests. $MIRROR names a mirror other than apt's.
set -euo pipefail
suite=$1 tarball=$2 cases=("${@:3}")

refuse() {
	echo "check-debian: $*" >&2
	exit 1
}

listed_mirror() {
	# shellcheck disable=SC2016 # apt expands this
	apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p
}

apt_mirror() {
	[ "$(listed_mirror)" ] || apt-get update -q >&2
	local mirror
	mirror=$(listed_mirror)
	case $mirror in
	mirror+file:*) # Debian's cloud images keep their mirrors in a file.
		mirror=${mirror#*:}
		awk '/^[a-z]/ { print $1; exit }' "${mirror%/}"
		;;
	*) echo "$mirror" ;;
	esac
}

# What apt needs to reach the mirror, such as a proxy.
apt_network_settings() {
	apt-config dump | sed -En '/^Acquire::(https?::|Check-)/Ip'
}

# Runs a command in namespaces of its own. Its mounts and its processes end with it, however it ends.
isolated() {
	unshare --mount --propagation private --pid --fork --kill-child "$@"
}

# Runs a line of shell in the root's copy of the source, with little of our environment.
inside() {
	echo "== $suite: $1"
	# shellcheck disable=SC2016 # the inner shell expands these
	isolated sh -ec '
		root=$1 shared=$2
		shift 2
		mount --bind "$root" "$root"
		mount -t proc proc "$root/proc"
		mount --rbind /sys "$root/sys"
		mount --rbind /dev "$root/dev"
		[ -z "$shared" ] || mount --bind -o ro "$shared" "$root/src/shared"
		chroot "$root" "$@"' - "$root" "${cases:+../shared}" \
		env -i -C /src/opreport-like HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin \
		MAKEFLAGS="-s -j$(nproc)" http_proxy="$http_proxy" https_proxy="$https_proxy" \
		sh -c "$1"
}

[ "$suite" ] || refuse "name a Debian release, as in: make check-debian SUITE=trixie"
[ "$(id -u)" = 0 ] || refuse "only root can make a Debian root; run this with sudo"
[ ${#cases[@]} = 0 ] || [ -d ../shared ] || refuse "the acceptance cases are not in ../shared"
isolated true || refuse "this system allows no mount namespace; a container must be privileged"
command -v debootstrap >/dev/null || "$(dirname "$0")/install-packages.sh" debootstrap
mirror=${MIRROR:-$(apt_mirror)}
[ "$mirror" ] || refuse "apt knows no Debian mirror; name one with MIRROR=URL"
export http_proxy=${http_proxy-} https_proxy=${https_proxy-}
eval "$(apt-config shell http_proxy Acquire::http::Proxy https_proxy Acquire::https::Proxy)"

# Beside the tarball, as /tmp may be too small. Only root may enter, as it holds set-uid programs.
place=$(mktemp -d "$(realpath "$(dirname "$tarball")")/debian-root.XXXXXX")
trap 'rm -rf --one-file-system "$place"' EXIT
root=$place/root
mkdir -p "$root"/{etc/dpkg/dpkg.cfg.d,etc/apt/apt.conf.d,src/opreport-like,src/shared}
# The root is thrown away, so dpkg need not wait for the disk.
echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/unsafe-io"
apt_network_settings >"$root/etc/apt/apt.conf.d/network"

echo "== $suite: debootstrap"
isolated debootstrap --variant=minbase --include=make "$suite" "$root" "$mirror" >"$place/log" 2>&1 ||
	refuse "debootstrap failed:"$'\n'"$(tail "$place/log")"
cp /etc/hosts "$root/etc"
tar -xf "$tarball" -C "$root/src/opreport-like" --strip-components=1

inside 'make deps demo'
if [ "${BENCH_TABLES+set}" ]; then
	inside "make deps bench TABLES=${BENCH_TABLES@Q}"
	exit
fi
status=0
inside 'make deps check' || status=1
if [ ${#cases[@]} != 0 ]; then
	inside "make deps-cases && ../shared/conformance/run build/opreport-like ${cases[*]@Q}" || status=1
fi
exit $status
