# shellcheck shell=bash
# What the scripts share: the system packages, and how build/ is configured and built.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
build=$root/build

# Variables and not flags, so that they yield to the user's and to an existing build folder's.
export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
export CTEST_PARALLEL_LEVEL=${CTEST_PARALLEL_LEVEL:-$(nproc)}

declare -A packages=(
  [run]="g++ cmake ninja-build pkg-config libhwloc-dev libfmt-dev libcli11-dev nlohmann-json3-dev
         libfast-float-dev zlib1g-dev ocl-icd-opencl-dev pocl-opencl-icd libopenblas-dev
         libclblast-dev libopenmpi-dev openmpi-bin"
  [test]="catch2 oclgrind graphviz pajeng chromium chromium-driver python3-selenium python3-yt
          gfortran liblapack-test libeigen3-dev libtbb-dev clang-22 dpkg-dev file
          libboost-context-dev"
  [double]="libboost-context-dev"
  [lint]="git jq clang-format-19 clang-tidy-22 clang-tools-22 libomp-22-dev shellcheck flake8
          node-typescript"
  [gpu]="jq"
  [hosts]="jq iproute2 vde-switch vde-wirefilter"
  [fuzz]="catch2 clang-22 libclang-rt-22-dev llvm-22"
)
needed=()

die() {
  echo "$(basename "$0"): $*" >&2
  exit 2
}

# need GROUP...: on Debian, installs what is missing of these groups of packages.
need() {
  local group list installed package missing=() as_root=()
  for group; do
    read -ra list <<<"${packages[$group]//$'\n'/}"
    needed+=("${list[@]}")
  done
  grep -qsx ID=debian /etc/os-release || return 0

  installed=$(dpkg-query -Wf '${db:Status-Status}:${Package} ' "${needed[@]}" 2>/dev/null || true)
  for package in "${needed[@]}"; do
    [[ " $installed" == *" installed:$package "* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  # One unreachable repository fails the update, though the others may have all that is needed.
  "${as_root[@]}" apt-get update -qq >&2 </dev/null || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qqy --no-install-recommends "${missing[@]}" >&2 </dev/null ||
    die "could not install ${missing[*]}"
}

# configure [CMAKE ARGUMENT...]: what the arguments leave out keeps its value, so that one script
# does not undo the build of another.
configure() {
  local first=()
  # Most of a source's compile time goes on headers and templates that its neighbours need too.
  [[ -f $build/CMakeCache.txt ]] || first=(-DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=16)
  cmake -S "$root" -B "$build" --log-level=WARNING "${first[@]}" "$@" >&2 ||
    die "CMake failed. If something is missing, these are the Debian packages: ${needed[*]}"
}

# compile TARGET...: the lock lets several scripts start at once.
compile() {
  flock "$build" cmake --build "$build" --target "$@" </dev/null |
    sed -u '/^ninja: no work to do/d' >&2
}
