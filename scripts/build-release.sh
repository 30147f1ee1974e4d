#!/usr/bin/env bash
# Builds the binary that is shipped, as target/release/tabwright. On Linux it must run on glibc 2.28, so its C code
# is compiled, and the whole is linked, against conda-forge's copy of that version.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ "$(uname)" = Darwin ]; then
  exec cargo build --locked --release --package tabwright
fi

oldest=2.28
[ "$(uname -m)" = x86_64 ] && system=linux-64 || system=linux-aarch64
compiler="$PWD/.tools/glibc/bin/$(uname -m)-conda-linux-gnu-gcc"
if [ ! -x "$compiler" ]; then
  command -v micromamba >/dev/null || { echo "build-release: install micromamba, which fetches glibc $oldest" >&2; exit 1; }
  echo "build-release: installing a compiler for glibc $oldest into .tools/"
  micromamba create --quiet --yes --prefix "$PWD/.tools/glibc" --channel conda-forge "gcc_impl_$system=12" "sysroot_$system=$oldest"
fi
# Its specs file would write the path of .tools/ into the binary.
rm -f .tools/glibc/lib/gcc/*/*/specs

CC="$compiler" cargo rustc --locked --release --package tabwright --bin tabwright -- -C linker="$compiler"

needed=$(objdump -T "${CARGO_TARGET_DIR:-target}/release/tabwright" | grep -oE 'GLIBC_[0-9.]+' | sort -V | tail -n 1)
[ "$(printf '%s\n' "$needed" "GLIBC_$oldest" | sort -V | tail -n 1)" = "GLIBC_$oldest" ] ||
  { echo "build-release: the binary needs $needed" >&2; exit 1; }
