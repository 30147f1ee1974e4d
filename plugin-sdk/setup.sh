#!/bin/sh
# Makes `tabwright adapter build` able to compile for WASM. `./x setup test` runs this.
set -eu
target=wasm32-unknown-unknown

[ -n "$(ls -A "$(rustc --print target-libdir --target $target)" 2>/dev/null)" ] && exit

# Without the target, `adapter build` compiles the standard library from the source in this folder.
version=$(rustc --version | cut -d' ' -f2)
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/tabwright/rust-src-$version
[ -d "$prefix/lib/rustlib/src/rust/library" ] && exit

if command -v rustup >/dev/null && rustup target add $target; then
    exit
fi
if command -v micromamba >/dev/null; then
    exec micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge --no-deps "rust-src=$version"
fi
echo "Cannot get Rust's $target target. Install rustup (https://rustup.rs) or micromamba, and run this again." >&2
exit 1
