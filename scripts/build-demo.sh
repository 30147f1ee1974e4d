#!/usr/bin/env bash
# Builds the whole tabwright binary in the least time, and installs a browser meanwhile if there is none.
set -euo pipefail
cd "$(dirname "$0")/.."

# The demo renders no video, so the code for pixels goes unoptimised until the next `./x render` or `./x test`.
CARGO_INCREMENTAL=0 cargo build --locked --workspace --bin tabwright --config 'profile.dev.package.tabwright-pixels.opt-level=0' &
build=$!
trap 'kill "$build" 2>/dev/null || true' EXIT
# It stays in the foreground, as sudo may ask for a password.
scripts/setup.sh
wait "$build"
