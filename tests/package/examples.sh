#!/usr/bin/env bash
# The installed command runs, and the installed examples build against the installed package.
here=$(dirname "$0")
# shellcheck source=tests/package/client.sh
source "$here/client.sh"

"$prefix/bin/hetra" spmv stencil5:10 --devices cpu
# It warns if it does not find its module for OpenCL.
if [[ -f $BUILD_DIR/lib/libhetra_dense_opencl.so ]]; then
  warnings=$("$prefix/bin/hetra" cholesky spd:1 --devices cpu,opencl 2>&1 >/dev/null)
  [[ -z $warnings ]]
fi
if ldd "$prefix/bin/hetra" | grep -F "$BUILD_DIR/"; then
  echo "the installed command uses a library of the build folder"
  exit 1
fi

mkdir "$scratch/greedy"
printf '%s\n' 'cmake_minimum_required(VERSION 3.22)' 'project(greedy CXX)' \
  'find_package(hetra REQUIRED COMPONENTS sparse fft)' >"$scratch/greedy/CMakeLists.txt"
grep -F "no component 'fft'" <<<"$(build_client "$scratch/greedy" all 2>&1 || true)"
rm -r "$scratch/client"

build_client "$prefix/share/doc/hetra/examples" portable_kernel sparse_product dense_solve shallow_water
run_everywhere portable_kernel
run_on sparse_product HETRA_DEVICES=cpu
run_on dense_solve HETRA_DEVICES=cpu
run_on shallow_water HETRA_DEVICES=cpu
