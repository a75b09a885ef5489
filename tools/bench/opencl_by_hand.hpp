// The benchmark kernels in OpenCL C, written for a CPU device with vectors of eight doubles.
#pragma once

#include <hetra/runtime.hpp>

#include <functional>
#include <span>
#include <string_view>
#include <vector>

namespace hetra::bench {

struct HandWritten {
  struct Run {
    std::function<void(int launch)> submit;  // counted from 0 in each repetition
    std::function<std::vector<double>()> result;
  };

  std::string_view name;
  Index size;
  Run (*prepare)(Runtime& runtime, Index size);
};

std::span<const HandWritten> hand_written_kernels();

}  // namespace hetra::bench
