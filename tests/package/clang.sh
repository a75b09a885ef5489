#!/usr/bin/env bash
# clang++ builds clients of the installed package, whose kernels then run on every set of devices.
CXX=$(command -v clang++-22 clang++-19 | head -n 1)
if [[ -z $CXX ]]; then
  echo "skipped: there is no clang++ 19 or 22"
  exit 77
fi
export CXX
here=$(dirname "$0")
# shellcheck source=tests/package/client.sh
source "$here/client.sh"

build_client "$prefix/share/doc/hetra/examples" portable_kernel tasks
run_everywhere portable_kernel
run_on tasks HETRA_DEVICES=cpu
