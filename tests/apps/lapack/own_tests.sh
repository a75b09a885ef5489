#!/usr/bin/env bash
# own_tests.sh LIBRARY HETRA FOLDER TYPE: LAPACK's tests of the routines that the library exports,
# with the library preloaded.
set -euo pipefail
library=$1 hetra=$2 folder=$3 type=$4
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The settings, and then the general, definite, QR and least-squares paths.
grep -Ev "^${type^^}[A-Z0-9]{2}( |$)" "$folder/${type}test.in" >"$work/input"
grep -E "^${type^^}(GE|PO|QR|LS) " "$folder/${type}test.in" >>"$work/input"

run_with() {
  env LD_PRELOAD="$library" HETRA_DEVICES=cpu "$@" "$folder/xlintst$type" <"$work/input" | tee "$work/output"
  if grep -qiE 'failed|\*\*\*' "$work/output"; then exit 1; fi
  (($(grep -c passed "$work/output") == 12))
}

run_with
run_with HETRA_LAPACK_THRESHOLD=0
run_with HETRA_LAPACK_THRESHOLD=0 HETRA_LAPACK_BLOCK=16

# A short run's trace shows that Hetra has done the work.
{
  sed -n 1,16p "$work/input"
  printf '%sGE 1\n4\n' "${type^^}"
} >"$work/short"
traced() {
  "$@" env LD_PRELOAD="$library" HETRA_DEVICES=cpu HETRA_LAPACK_THRESHOLD=0 HETRA_TRACE="$work/trace.json" \
    "$folder/xlintst$type" <"$work/short"
}
traced env
"$hetra" trace summary "$work/trace.json" | grep getrf

# Neither a process that finds the file in use nor another rank writes into it.
cp "$work/trace.json" "$work/kept"
traced flock "$work/trace.json"
traced env OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_RANK=1
cmp "$work/trace.json" "$work/kept"
ls "$work"/trace.pid*.json "$work/trace.rank1.json"
