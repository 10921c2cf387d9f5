#!/bin/sh
# Usage: arm64-wrappers.sh BUILD SYSROOT FOLDER
# Makes FOLDER a build folder whose programs are scripts that run BUILD's under qemu-user, so that
# no binfmt handler is needed. Each binary lies beside its script, where it looks for the stages.
set -eu

build=$1 sysroot=$2 folder=$3
rm -rf "$folder"
mkdir -p "$folder"
ln -sr "$build/share" "$folder/share"
for program in "$build"/bin/* "$build"/tests/*; do
    [ -f "$program" ] || continue
    wrapper=$folder/${program#"$build"/}
    install -D "$program" "$wrapper.arm64"
    cat >"$wrapper" <<END
#!/bin/sh
exec '$(command -v qemu-aarch64)' -cpu neoverse-n1 -L '$sysroot' "\$0.arm64" "\$@"
END
    chmod +x "$wrapper"
done
