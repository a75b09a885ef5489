#!/usr/bin/env bash
# A client fetches the last commit and builds it with clang++, without CUDA, OpenCL or MPI.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cmake -S "$here/fetched" -B "$scratch" -DCMAKE_CXX_COMPILER=clang++-22 -DHETRA_WERROR=ON \
  -DHETRA_URL="file://$(git -C "$here" rev-parse --show-toplevel)" \
  -DHETRA_COMMIT="$(git -C "$here" rev-parse HEAD)" \
  -DHETRA_CUDA=OFF -DHETRA_OPENCL=OFF -DHETRA_MPI=OFF \
  -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0
cmake --build "$scratch"

hetra=$scratch/_deps/hetra-build/bin/hetra
"$scratch/portable_kernel"
"$scratch/dense_solve"
"$hetra" cg stencil5:20
grep -F '"built_in":["cpu"]' <<<"$("$hetra" info --json)"
# Under a launcher, each rank must not silently do all the work.
grep -F 'has no MPI' <<<"$(PMI_SIZE=2 "$hetra" cg stencil5:20 2>&1 || true)"
