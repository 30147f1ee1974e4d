#!/usr/bin/env bash
# Runs the rendering tests with other versions of ffmpeg, from conda-forge. `./x test` uses the system's, which
# here judges what the others have made.
set -euo pipefail
cd "$(dirname "$0")/.."

command -v micromamba >/dev/null || { echo "test-ffmpeg: install micromamba, which fetches them" >&2; exit 1; }
[ $# -gt 0 ] || set -- 2.8.6 4.4.2 9.0.2
for version in "$@"; do
  folder="$PWD/.tools/ffmpeg-$version"
  [ -x "$folder/bin/ffmpeg" ] || micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "ffmpeg=$version"
  echo "test-ffmpeg: version $version"
  mkdir -p "$folder/alone"
  ln -sf ../bin/ffmpeg "$folder/alone/"
  TABWRIGHT_TEST_JUDGE_FOLDER=$(dirname "$(command -v ffmpeg)") PATH="$folder/alone:$PATH" \
    cargo test --locked --workspace --test render
done
