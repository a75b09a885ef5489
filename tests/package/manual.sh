#!/usr/bin/env bash
# The manual's C++ compiles against the installed package, found by pkg-config, and its programs run.
here=$(dirname "$0")
# shellcheck source=tests/package/client.sh
source "$here/client.sh"

ln -s "$prefix" "$scratch/plain" # pkg-config's output cannot hold a space
export PKG_CONFIG_PATH=$scratch/plain/$LIBDIR/pkgconfig LD_LIBRARY_PATH=$prefix/$LIBDIR
read -ra flags <<<"$(pkg-config --cflags --libs hetra-sparse hetra-amr)"
python3 -B "$here/samples.py" "$scratch" "$here/../../README.md" "$here"/../../docs/*.md
cd "$scratch"
"$CXX" -std=c++20 -fsyntax-only fragments.cpp "${flags[@]}"
for source in program*.cpp; do
  "$CXX" -std=c++20 "$source" "${flags[@]}"
  inputs=()
  [[ ! -f ${source%.cpp}.inputs ]] || inputs=("${source%.cpp}.inputs")
  HETRA_DEVICES=cpu ./a.out "${inputs[@]}"
done
