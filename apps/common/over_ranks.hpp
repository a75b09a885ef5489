#pragma once

#include <hetra/runtime.hpp>

namespace hetra::apps {

// Runs `work` in a task if there are other ranks, so that its buffers and tasks are this rank's
// own.
inline void privately(Runtime& runtime, const char* name, const std::function<void()>& work) {
  if (runtime.ranks() == 1) return work();
  runtime.submit(name, work).get();
}

template <class T>
T sum_over_ranks(Runtime& runtime, T own) {
  return runtime.all_reduce(own, std::plus());
}

}  // namespace hetra::apps
