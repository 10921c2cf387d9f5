#!/bin/bash
# Usage: build.sh BIN FOLDER STATIC_LIBRARY...
# Packs the programs in BIN as FOLDER/tracemill_VERSION_ARCHITECTURE.deb.
set -euo pipefail
umask 022

bin=$1 out=${DEB_DIR:-$2}
shift 2
if ! command -v dpkg-shlibdeps >/dev/null; then
    echo "Missing packages: dpkg-dev. Install them with: make setup deb" >&2
    exit 1
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/tracemill
docs=$root/usr/share/doc/tracemill
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
export SOURCE_DATE_EPOCH

declare -A field=(
    [VERSION]=$("$bin/tracemill" --version | cut -d ' ' -f 2)
    [ARCHITECTURE]=$(dpkg --print-architecture)
    [MAINTAINER]=${DEB_MAINTAINER:-Tracemill <tracemill@tracemill.invalid>}
)

packaging/lay-out.sh "$bin" "$root/usr"
strip --remove-section=.comment --remove-section=.note "$root"/usr/bin/*
install -m 644 packaging/debian/copyright "$docs"
install -D -m 644 packaging/debian/lintian-overrides "$root/usr/share/lintian/overrides/tracemill"
printf 'tracemill (%s) unstable; urgency=medium\n\n  * Built from source.\n\n -- %s  %s\n' \
    "${field[VERSION]}" "${field[MAINTAINER]}" "$(date -uR -d "@$SOURCE_DATE_EPOCH")" >"$docs/changelog"
gzip -9n "$docs/changelog" "$root"/usr/share/man/man1/*

# dpkg-shlibdeps wants to stand in a source package.
mkdir "$root/DEBIAN"
printf 'Source: tracemill\n\nPackage: tracemill\nArchitecture: any\n' >"$work/debian/control"
field[LIBRARIES]=$(cd "$work" && dpkg-shlibdeps -O debian/tracemill/usr/bin/* | sed -n 's/^shlibs:Depends=//p')
field[SIZE]=$(du -sk --apparent-size "$root/usr" | cut -f 1)
for library; do
    owner=$(dpkg-query -S "$(realpath "$library")")
    # shellcheck disable=SC2016 # dpkg's own variables
    origin=$(dpkg-query -W -f '${source:Package} (= ${source:Version})' "${owner%%: *}")
    field[STATIC]+=${field[STATIC]:+, }$origin
done

control=$(<packaging/debian/control.in)
for name in "${!field[@]}"; do control=${control//"\${$name}"/"${field[$name]}"}; done
printf '%s\n' "$control" >"$root/DEBIAN/control"
(cd "$root" && find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum >DEBIAN/md5sums)

mkdir -p "$out"
package=$out/tracemill_${field[VERSION]}_${field[ARCHITECTURE]}.deb
dpkg-deb --root-owner-group --build "$root" "$package" >/dev/null
echo "$package"
