// A threaded LAPACK, as a rival.
#pragma once

#include <hetra/dense/blocks.hpp>
#include <hetra/error.hpp>

#include <dlfcn.h>
#include <fmt/core.h>

#include <span>
#include <vector>

namespace hetra::bench {

class LapackLibrary {
 public:
  // An empty path is the one that hetra::dense uses. Another must not call into that one.
  explicit LapackLibrary(const std::string& path)
      : library_(dlopen(path.empty() ? nullptr : path.c_str(), RTLD_NOW | RTLD_DEEPBIND)) {
    if (library_ == nullptr) throw UsageError(dlerror());
  }

  template <class T>
  void run(dense::Routine routine, int n, std::span<T> a) {
    // More than any library's query asks for.
    const int size = 512 * n;
    work_.resize(static_cast<std::size_t>(size) + static_cast<std::size_t>(n));
    pivots_.resize(static_cast<std::size_t>(n));
    int info = 0;
    if (routine == dense::Routine::cholesky) {
      call<T>("potrf", "L", &n, a.data(), &n, &info, std::size_t{1});
    } else if (routine == dense::Routine::qr) {
      call<T>("geqrf", &n, &n, a.data(), &n, work_.data() + size, work_.data(), &size, &info);
    } else {
      call<T>("getrf", &n, &n, a.data(), &n, pivots_.data(), &info);
    }
    if (routine == dense::Routine::invert && info == 0) {
      call<T>("getri", &n, a.data(), &n, pivots_.data(), work_.data(), &size, &info);
    }
    if (info != 0) throw Error(fmt::format("LAPACK returned {}", info));
  }

  // c = a a
  void square(int n, const double* a, double* c) const {
    const double one = 1;
    const double zero = 0;
    call<double>("gemm", "N", "N", &n, &n, &n, &one, a, &n, a, &n, &zero, c, &n, std::size_t{1},
                 std::size_t{1});
  }

 private:
  template <class T, class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    const std::string symbol = fmt::format("{}{}_", std::is_same_v<T, float> ? 's' : 'd', name);
    void* routine = dlsym(library_, symbol.c_str());
    if (routine == nullptr) throw UsageError(dlerror());
    reinterpret_cast<void (*)(Arguments...)>(routine)(arguments...);
  }

  void* library_;
  std::vector<double> work_;
  std::vector<int> pivots_;
};

}  // namespace hetra::bench
