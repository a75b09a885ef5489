#!/usr/bin/env bash
# CPack makes a Debian package that names its dependencies, and whose command runs.
set -euo pipefail
if ! command -v dpkg-shlibdeps file >/dev/null; then
  echo "skipped: there is no dpkg-shlibdeps"
  exit 77
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$(dirname "$CMAKE")/cpack" --config "$BUILD_DIR/CPackConfig.cmake" -B "$scratch"
grep -F libhwloc <<<"$(dpkg-deb --field "$scratch"/hetra_*.deb Depends)"
dpkg-deb --extract "$scratch"/hetra_*.deb "$scratch/root"
grep -F 'Apache License' "$scratch/root/usr/share/doc/hetra/LICENSE"
[[ $("$scratch/root/usr/bin/hetra" --version) == "hetra $(dpkg-deb --field "$scratch"/hetra_*.deb Version)" ]]
