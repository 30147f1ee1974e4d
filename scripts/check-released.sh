#!/usr/bin/env bash
# Checks that the extensions of each commit in tests/released compile, unchanged, against today's core and store.
set -euo pipefail
cd "$(dirname "$0")/.."

# A folder of its own, as cargo would take the old crates' results for those of today's.
CARGO_TARGET_DIR=$(mkdir -p "${CARGO_TARGET_DIR:-target}" && cd "${CARGO_TARGET_DIR:-target}" && pwd)/released
export CARGO_TARGET_DIR

for folder in tests/released/*/; do
  commit=$(basename "$folder")
  # A fixed place lets cargo reuse its last run.
  tree="$CARGO_TARGET_DIR/$commit"
  rm -rf "$tree"
  mkdir -p "$tree"
  git archive "$commit" | tar -x -C "$tree"
  rm -r "$tree/crates/core" "$tree/crates/store"
  git show "$commit:Cargo.toml" |
    sed -E "s#path = \"(crates/(core|store))\", version = \"[^\"]*\"#path = \"$PWD/\1\"#" >"$tree/Cargo.toml"
  cp Cargo.lock "$tree"
  cargo check --manifest-path "$tree/Cargo.toml" --package=tabwright-{vault,privacy,recorder,site-intel,relay}
  echo "check-released: the extensions of $commit compile against today's core"
done
