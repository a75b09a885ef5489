// A solver on the devices that the HETRA_* variables name.
#pragma once

#include <hetra/dense/solver.hpp>

#include <cstdio>
#include <cstdlib>

namespace hetra::test {

// One for all tests, since a device's library takes seconds to start.
inline Runtime& shared_runtime() {
  try {
    static Runtime runtime;
    return runtime;
  } catch (const UsageError& error) {
    std::printf("skipped: %s\n", error.what());
    std::exit(77);
  }
}

inline dense::Solver solver_with(dense::Blocks blocks) {
  static const dense::Solver solver(shared_runtime());
  return solver.with(blocks);
}

template <class T>
std::vector<T> elements_of(const Buffer<const T>& buffer) {
  if (buffer.size() == 0) return {};
  const auto view = shared_runtime().host_view(in(buffer));
  return {view.begin(), view.end()};
}

}  // namespace hetra::test
