#pragma once

#include <hetra/runtime.hpp>

#include <functional>

namespace hetra::apps {

// Runs what each rank does by itself, such as reading its input. If that throws on any rank, all
// throw the first such error, and a UsageError or FileError stays one.
void together(Runtime& runtime, const std::function<void()>& work);

// Runs `work` in a task if there are other ranks, so that its buffers and tasks are this rank's
// own.
void privately(Runtime& runtime, const char* name, const std::function<void()>& work);

template <class T>
T sum_over_ranks(Runtime& runtime, T own) {
  T sum{};
  for (const T& part : runtime.all_gather(own)) sum += part;
  return sum;
}

}  // namespace hetra::apps
