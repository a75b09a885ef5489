#!/usr/bin/env bash
# The examples of release 1.0, as git has them, build against the installed package and run.
here=$(dirname "$0")
release=5c25a547c1373f784e8b9bb468222270e8f1cfe9
# An archive of the sources, or a shallow clone, does not have it.
git -C "$here" cat-file -e "$release" 2>/dev/null || exit 77
# shellcheck source=tests/package/client.sh
source "$here/client.sh"

git -C "$here/../.." archive "$release" examples | tar -x -C "$scratch"
build_client "$scratch/examples" all
cd "$scratch"
for source in examples/*.cpp; do
  program=$(basename "$source" .cpp)
  [[ -x client/$program ]] || continue
  if [[ $WITH_OPENCL == ON ]]; then
    run_on "$program" HETRA_DEVICES=cpu,opencl
  elif [[ $program != opencl_* ]]; then
    run_on "$program" HETRA_DEVICES=cpu
  fi
done
