#!/usr/bin/env bash
# Installs the last commit from git and from its packages, each into an empty folder, and tries both binaries.
# `git` or `packages` as the first argument tries only that way. Other arguments go to `cargo package`.
set -euo pipefail
cd "$(dirname "$0")/.."

# Every build shares one folder. A packaged crate has lost the workspace's profile.
export CARGO_TARGET_DIR="$PWD/target/packaging" CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

try() (
  mkdir "$1/work" "$1/user"
  cd "$1/work"
  export PATH="$1/bin:$PATH" HOME="$1/user" TABWRIGHT_HOME="$1/home" TABWRIGHT_HEADLESS=1
  unset XDG_CONFIG_HOME XDG_DATA_HOME
  TABWRIGHT_KEY=$(printf '%064d' 1)
  export TABWRIGHT_KEY
  trap 'tabwright daemon stop' EXIT
  tabwright demo
  tabwright adapter list | grep github >/dev/null
  tabwright adapter new shop --wasm --origin https://shop.example
  test -s shop/sdk/wit/v0.1.1/adapter.wit
  mkdir browser
  tabwright install --user-data-dir browser
  test -s "$TABWRIGHT_HOME/relay/extension/manifest.json"
  echo "package: installed from $(basename "$1"), it works"
)

from_git() {
  cargo install --locked --debug --root "$scratch/git" --git "file://$PWD" --rev "$(git rev-parse HEAD)" tabwright
}

from_packages() (
  rm -f "$CARGO_TARGET_DIR"/package/*.crate
  cargo package --locked --workspace "$@"
  mkdir -p "$scratch/unpacked/.cargo"
  cd "$scratch/unpacked"
  # The packages stand in for one another's published versions.
  echo "[patch.crates-io]" >.cargo/config.toml
  for package in "$CARGO_TARGET_DIR"/package/*.crate; do
    tar -xzf "$package"
    folder=$(basename "$package" .crate)
    echo "${folder%-[0-9]*}.path = \"$PWD/$folder\"" >>.cargo/config.toml
  done
  cd tabwright-[0-9]*
  cargo update --quiet --workspace
  cargo install --locked --debug --root "$scratch/packages" --path .
  rm -r "$scratch/unpacked"
)

ways=(git packages)
case "${1:-}" in git | packages) ways=("$1") && shift ;; esac
for way in "${ways[@]}"; do
  "from_$way" "$@"
  try "$scratch/$way"
done
