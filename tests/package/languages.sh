#!/usr/bin/env bash
# The installed examples in C and Fortran build without a C++ compiler, and pass their own tests.
# shellcheck source=tests/package/client.sh
source "$(dirname "$0")/client.sh"
export CXX=false
export CFLAGS="-Wall -Wextra -Wpedantic -Werror" FFLAGS="-std=f2008 -Wall -Wextra -Werror -fcheck=all"
examples=$prefix/share/doc/hetra/examples

check_project() {
  build_client "$examples/$1" all
  "$(dirname "$CMAKE")/ctest" --test-dir "$scratch/client" --output-on-failure --no-tests=error
  run_everywhere heat
  grep -E 'tiled' <<<"$("$scratch/client/heat" --hetra-devices=cpu --hetra-tiling=128K --hetra-explain 2>&1)"
  [[ -z $MPIEXEC ]] || "$MPIEXEC" -n 3 "$scratch/client/heat" --hetra-devices=cpu
  rm -r "$scratch/client"
}

# check_sample PAGE FILE PACKAGE COMPILER... runs the first program of that page of the manual.
check_sample() {
  local flags
  awk '/^```/ { if (++fences == 2) exit; next } fences' "$prefix/share/doc/hetra/docs/$1" >"$scratch/$2"
  # shellcheck disable=SC2162 # pkg-config escapes the space in the prefix
  read -a flags < <(PKG_CONFIG_PATH=$prefix/$LIBDIR/pkgconfig pkg-config --cflags --libs "$3")
  (cd "$scratch" && "${@:4}" "$2" "${flags[@]}" && LD_LIBRARY_PATH=$prefix/$LIBDIR ./a.out)
}

check_project c
check_sample c.md sample.c hetra cc -std=c99
[[ $WITH_FORTRAN == ON ]] || exit 0
check_project fortran
check_sample fortran.md sample.f90 hetra-fortran "$FC" -std=f2008

"$CMAKE" -S "$examples/fortran" -B "$scratch/own" -DCMAKE_PREFIX_PATH="$prefix" -DOWN_MODULE=ON \
  -DCMAKE_BUILD_TYPE=Debug
"$CMAKE" --build "$scratch/own" --target cholesky
"$scratch/own/cholesky"
