#!/usr/bin/env bash
# Installs tabwright in each way that a user can, each into an empty folder, and tries it. Leading arguments choose
# among the ways: `npm`, `mcpb`, `git` and `packages` (the crates). Other arguments go to `cargo package`.
set -euo pipefail
cd "$(dirname "$0")/.."

repository=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

path_without_rust=$(tr : '\n' <<<"$PATH" | while read -r folder; do [ -x "$folder/cargo" ] || echo "$folder"; done | paste -sd : -)

try() (
  mkdir "$1/work" "$1/user"
  cd "$1/work"
  export PATH="$1/bin:$path_without_rust" HOME="$1/user" TABWRIGHT_HOME="$1/home" TABWRIGHT_HEADLESS=1
  unset XDG_CONFIG_HOME XDG_DATA_HOME
  TABWRIGHT_KEY=$(printf '%064d' 1)
  export TABWRIGHT_KEY
  trap 'tabwright daemon stop' EXIT
  tabwright demo
  echo "package: installing from $(basename "$1") and running the demo took $((SECONDS - started)) s"
  [ ! -f "$1/manifest.json" ] || node "$repository/tests/packaging/try-bundle.js" "$1"
  tabwright setup cursor --yes
  tabwright adapter list | grep github >/dev/null
  tabwright adapter new shop --wasm --origin https://shop.example
  test -s shop/sdk/wit/v0.1.1/adapter.wit
  mkdir browser
  tabwright install --user-data-dir browser
  test -s "$TABWRIGHT_HOME/relay/extension/manifest.json"
  echo "package: installed from $(basename "$1"), it works"
)

build_prebuilt() {
  [ -z "${version:-}" ] || return 0
  scripts/build-release.sh
  local binary="${CARGO_TARGET_DIR:-target}/release/tabwright"
  version=$("$binary" --version | cut -d ' ' -f 2)
  platform=$(node -p 'process.platform + "-" + process.arch')
  scripts/archive.sh "$binary" "v$version"
  node packaging/pack.js "$binary"
}

from_npm() {
  build_prebuilt
  started=$SECONDS
  # The platform's package is named, as no registry has it.
  PATH=$path_without_rust npm install --global --offline --ignore-scripts --prefix "$scratch/npm" \
    "./target/dist/tabwright-$version.tgz" "./target/dist/tabwright-$platform-$version.tgz"
}

from_mcpb() {
  build_prebuilt
  started=$SECONDS
  packaging/node_modules/.bin/mcpb unpack "target/dist/tabwright-$version-$platform.mcpb" "$scratch/mcpb"
}

# Both builds from source share one folder. A packaged crate has lost the workspace's profile.
use_packaging_folder() {
  export CARGO_TARGET_DIR="$PWD/target/packaging" CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0
}

from_git() (
  use_packaging_folder
  cargo install --locked --debug --root "$scratch/git" --git "file://$PWD" --rev "$(git rev-parse HEAD)" tabwright
)

from_packages() (
  use_packaging_folder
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

ways=()
while [[ "${1:-}" =~ ^(npm|mcpb|git|packages)$ ]]; do ways+=("$1") && shift; done
[ ${#ways[@]} -gt 0 ] || ways=(npm mcpb git packages)
for way in "${ways[@]}"; do
  started=$SECONDS
  "from_$way" "$@"
  try "$scratch/$way"
done
