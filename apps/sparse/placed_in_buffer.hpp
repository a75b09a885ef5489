#pragma once

#include <hetra/runtime.hpp>

#include <algorithm>
#include <vector>

namespace hetra::sparse {

// A buffer of `size` elements that has `values` from `first` on. The others are undefined, and take
// no memory while nothing touches them.
inline Buffer<std::int64_t> placed_in_buffer(Runtime& runtime,
                                             const std::vector<std::int64_t>& values, Index first,
                                             Index size) {
  auto buffer = runtime.buffer<std::int64_t>(size);
  const auto view = runtime.host_view(overwrite(buffer.slice(first, first + std::ssize(values))));
  std::ranges::copy(values, view.data());
  return buffer;
}

}  // namespace hetra::sparse
