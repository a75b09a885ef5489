# shellcheck shell=bash
# Gathers what tools/gpu-check runs into one folder that can be moved to another host.

# shellcheck source=tools/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
kit=$build/hetra-gpu-check

# The ctest tests labelled `gpu`, as calls of `step` with paths relative to the build folder.
labelled_steps() {
  ctest --test-dir "$build" --label-regex '^gpu$' --show-only=json-v1 | jq -r --arg build "$build/" '
    .tests[]
    | [.properties[] | select(.name == "ENVIRONMENT").value[]
       | select(test("^(XDG_CACHE_HOME=|$)") | not)] as $environment
    | ["step", .name, "cuda", 120] + $environment + (.command | map(ltrimstr($build))) | @sh'
}

# What these programs load, less the C library and CUDA, which have to be the host's own.
libraries_of() {
  ldd "$@" | grep -Ev '^\s*lib(c|m|dl|rt|pthread|cu\w*|nv\w*)\.so' |
    sed -nE 's|.* => (/.*) \(0x.*|\1|p'
}

make_kit() {
  need run test gpu
  configure -DHETRA_TESTS=ON -DHETRA_BENCHMARKS=ON
  compile all
  [[ -x $build/bin/bench/gpu_spmv ]] ||
    die "this build has no CUDA: install the CUDA Toolkit, or set CUDAToolkit_ROOT to its folder"

  rm -rf "$kit"
  mkdir -p "$kit/lib"
  cp "$root/tools/gpu-check" "$kit"
  labelled_steps >"$kit/labelled-steps.sh"
  (
    cd "$build" || exit
    programs=(bin/hetra)
    # shellcheck disable=SC2317 # `steps` calls it
    step() {
      local word
      for word; do [[ $word != bin/* ]] || programs+=("$word"); done
    }
    steps
    printf '%s\n' "${programs[@]}" | sort -u | xargs -d '\n' cp --parents -t "$kit"
    # Hetra finds its modules, its compiler and the OpenCL loader by name, so ldd does not list them.
    modules=(lib/libhetra_dense_*.so lib/hetra-compiler-*)
    { libraries_of "${programs[@]}" "${modules[@]}" && printf '%s\n' "${modules[@]}" &&
      c++ -print-file-name=libOpenCL.so.1; } |
      awk -F/ '!seen[$NF]++' | xargs -d '\n' cp -L -t "$kit/lib"
  )
}

pack_kit() {
  local archive=$kit.tar.gz
  tar -czf "$archive" -C "$build" "$(basename "$kit")"
  (($(stat -c %s "$archive") < 50000000)) || die "$archive has outgrown its limit of 50 MB"
  echo "On the GPU host: tar xf ${archive##*/} && ${kit##*/}/gpu-check" >&2
  echo "$archive"
}
