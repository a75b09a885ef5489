#!/usr/bin/env bash
# Runs tools/gpu-check on a kit whose programs do nothing, to see the order of its steps.
set -euo pipefail
kit=$(mktemp -d)
trap 'rm -rf "$kit"' EXIT
cp "$(dirname "$0")/../../tools/gpu-check" "$kit"
mkdir -p "$kit"/bin/{tests,bench} "$kit/toolkit/bin"
echo 'step labelled cuda 5 bin/tests/labelled' >"$kit/labelled-steps.sh"
for program in $(grep -oE ' bin/[a-z_/]+' "$kit/gpu-check") bin/tests/labelled; do
  ln -sf "$(type -P true)" "$kit/$program"
done

# The kinds of step that passed, in order and without repeats.
kinds_run() {
  CUDA_HOME=$kit/toolkit "$kit/gpu-check" |
    awk '$2 == "passed" { print $1 ~ /^(bench|sanitizer)\./ ? substr($1, 1, 5) : "test" }' |
    uniq | paste -sd ' '
}

ln -s "$(type -P true)" "$kit/toolkit/bin/compute-sanitizer"
[[ $(kinds_run) == 'test sanit bench' ]]
rm "$kit/toolkit/bin/compute-sanitizer"
command -v compute-sanitizer >/dev/null || [[ $(kinds_run) == 'test bench' ]]
