#!/usr/bin/env bash
# The installed command runs, and a copy of the examples builds against the installed package.
here=$(dirname "$0")
# shellcheck source=tests/package/client.sh
source "$here/client.sh"

"$prefix/bin/hetra" spmv stencil5:10 --devices cpu
if ldd "$prefix/bin/hetra" | grep -F "$BUILD_DIR/"; then
  echo "the installed command uses a library of the build folder"
  exit 1
fi

cp -r "$here/../../examples" "$scratch/source"
build_client "$scratch/source" portable_kernel sparse_product
run_everywhere portable_kernel
run_on sparse_product HETRA_DEVICES=cpu
