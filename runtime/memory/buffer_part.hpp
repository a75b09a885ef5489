#pragma once

#include <hetra/detail/box3.hpp>

#include <memory>

namespace hetra::detail {

struct BufferState;

// A box of a buffer, whose state it keeps alive.
struct BufferPart {
  std::shared_ptr<BufferState> buffer;
  Box3 box;
};

}  // namespace hetra::detail
