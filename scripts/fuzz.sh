#!/usr/bin/env bash
# fuzz.sh [SECONDS [TARGET...]]: runs the fuzz targets, each on a core of its own, and fails if one crashes.
set -euo pipefail
cd "$(dirname "$0")/../fuzz"

seconds=${1:-300}
read -ra targets <<<"${*:2}"
[ ${#targets[@]} -gt 0 ] || read -ra targets <<<"$(cargo fuzz list | xargs)"

# The dependencies that are fuzzed are those that are shipped.
cp ../Cargo.lock .
export CARGO_TARGET_DIR="$PWD/target"
# Sanitizers need nightly Rust, and the parsers have no unsafe code.
cargo fuzz build --dev --sanitizer none
built="target/$(rustc --print host-tuple)/debug"

TMPDIR=$(mktemp -d)
export TMPDIR
trap 'rm -rf "$TMPDIR"' EXIT

fuzz() {
  TIMEFORMAT='cpu %0U s user, %0S s system'
  mkdir -p "corpus/$1" "artifacts/$1"
  local log="target/$1.log"
  if { time "$built/$1" -max_total_time="$seconds" -timeout=60 -print_final_stats=1 \
    -artifact_prefix="artifacts/$1/" "corpus/$1" "seeds/$1"; } >"$log" 2>&1; then
    echo "$1: $(grep '^Done ' "$log"), $(tail -n 1 "$log")"
  else
    echo "$1: FAILED; see fuzz/$log"
    grep -E -A 2 'panicked|ERROR|Test unit written' "$log"
    return 1
  fi
}

for target in "${targets[@]}"; do
  [ -d "seeds/$target" ] || { echo "fuzz: there is no target $target; there are $(cargo fuzz list | xargs)" >&2; exit 2; }
done
export -f fuzz
export built seconds
printf '%s\n' "${targets[@]}" | xargs -n 1 -P "$(getconf _NPROCESSORS_ONLN)" bash -c 'fuzz "$0"'
