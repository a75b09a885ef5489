# shellcheck shell=bash
# Sourced by the tests of the installed package. It installs BUILD_DIR into a temporary folder and
# then moves it, so that a path fixed at installation would show.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
prefix="$scratch/moved prefix"
"$CMAKE" --install "$BUILD_DIR" --prefix "$scratch/first" >/dev/null
mv "$scratch/first" "$prefix"

# build_client FOLDER TARGET... builds them into $scratch/client.
build_client() {
  local folder=$1
  shift
  # Finding nvcc takes seconds, and the main build has compiled the CUDA example.
  "$CMAKE" -S "$folder" -B "$scratch/client" -DCMAKE_PREFIX_PATH="$prefix" \
    -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON --no-warn-unused-cli
  "$CMAKE" --build "$scratch/client" --target "$@"
}

# run_everywhere PROGRAM... runs each on every set of devices.
run_everywhere() {
  local program
  for program; do
    run_on "$program" HETRA_DEVICES=cpu
    if [[ -n $CUDA_DOUBLE ]]; then
      run_on "$program" LD_LIBRARY_PATH="$CUDA_DOUBLE" HETRA_DEVICES=cpu,cuda HETRA_SPLIT=static:1,1,1
    fi
    [[ $WITH_OPENCL == ON ]] || continue
    run_on "$program" HETRA_DEVICES=opencl
    run_on "$program" HETRA_DEVICES=cpu,opencl
    run_on "$program" HETRA_DEVICES=cpu,opencl HETRA_SPLIT=static:0.3,0.7
    run_on "$program" HETRA_DEVICES=opencl POCL_DEVICES="pthread pthread"
    run_on "$program" HETRA_DEVICES=cpu,opencl POCL_DEVICES="pthread pthread" HETRA_SPLIT=static
  done
}

run_on() {
  echo "$*"
  env "${@:2}" "$scratch/client/$1"
}
