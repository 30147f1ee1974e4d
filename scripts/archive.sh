#!/usr/bin/env bash
# archive.sh BINARY TAG: packs a release into target/dist/, with the licences that must go with it.
set -euo pipefail
cd "$(dirname "$0")/.."

version=$("$1" --version)
[ "v${version#tabwright }" = "$2" ] || { echo "archive: the tag is $2, but the binary is $version" >&2; exit 1; }

name="tabwright-$2-$(rustc --print host-tuple)"
mkdir -p "target/dist/$name"
cp -R "$1" LICENSE README.md docs crates/recorder/assets/Inter-LICENSE.txt "target/dist/$name"
tar -C target/dist -czf "target/dist/$name.tar.gz" "$name"
echo "target/dist/$name.tar.gz"
