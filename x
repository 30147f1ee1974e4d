#!/usr/bin/env bash
# Installs `just` if it is missing, and hands over to it.
set -euo pipefail
cd "$(dirname "$0")"
export PATH="$PWD/.tools/bin:$PATH"

if ! command -v just >/dev/null; then
  command -v cargo >/dev/null || { echo "x: install Rust first, from https://rustup.rs" >&2; exit 1; }
  echo "x: installing just into .tools/"
  # A prebuilt one takes seconds, and a build from source minutes.
  if ! { command -v micromamba >/dev/null && micromamba create --quiet --yes --prefix "$PWD/.tools" --channel conda-forge just; }; then
    cargo install --quiet --locked --debug --root .tools just
  fi
fi
exec just "$@"
