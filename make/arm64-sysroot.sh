#!/bin/sh
# Usage: arm64-sysroot.sh FOLDER LLVM_PACKAGE PACKAGE...
# Unpacks arm64 packages, with what they depend on, into FOLDER. It needs no root, and this
# machine's own packages and apt state stay as they are.
set -eu

sysroot=$1 llvm=$2
shift 2
state=$sysroot.apt
rm -rf "$sysroot" "$state"
mkdir -p "$sysroot" "$state/lists/partial" "$state/archives/partial"
trap 'rm -rf "$state"' EXIT
: >"$state/status"
cat >"$state/apt.conf" <<END
#clear APT::Architectures;
#clear APT::Update;
APT::Architecture "arm64";
APT::Architectures { "arm64"; };
APT::Sandbox::User "$(id -un)";
Acquire::Languages "none";
Debug::NoLocking "true";
Dir::State "$state";
Dir::State::status "$state/status";
Dir::Cache "$state";
END

apt_get() {
    apt-get -qq -c "$state/apt.conf" "$@" || {
        echo "Cannot get the arm64 packages. The sources of apt must carry arm64, as Debian's do." >&2
        exit 1
    }
}

apt_get update
apt_get install -y --download-only --no-install-recommends "$@"
# Only its static libraries and headers are wanted, not the compiler tools that it depends on.
(cd "$state/archives" && apt_get download "$llvm")

mkdir -p "$sysroot/usr/lib"
ln -s usr/lib "$sysroot/lib"
for package in "$state"/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$sysroot"
done

# An absolute link would lead to this machine's files.
find "$sysroot" -lname '/*' | while read -r link; do
    ln -sfn "$sysroot$(readlink "$link")" "$link"
done
