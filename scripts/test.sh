#!/usr/bin/env bash
# `cargo test` with these arguments. End-to-end tests race a real browser, so if one or two of them fail, and nothing
# else does, they are named and run once more.
set -uo pipefail
cd "$(dirname "$0")/.."

log=$(mktemp)
trap 'rm -f "$log"' EXIT
cargo test --locked --workspace --no-fail-fast --color never "$@" 2>&1 | tee "$log" && exit

grep -E '^error: (doc)?test failed' "$log" | grep -v -- '--test e2e`' >/dev/null && exit 1
read -ra failed <<<"$(sed -n 's/^test \([^ ]*\) \.\.\. FAILED$/\1/p' "$log" | xargs)"
grep -q "^test result: FAILED.* ${#failed[@]} failed;" "$log" && [ ${#failed[@]} -le 2 ] || exit 1
echo "test: trying once more: ${failed[*]}" >&2
cargo test --locked --workspace --test e2e -- --exact --test-threads 1 "${failed[@]}"
