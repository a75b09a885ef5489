#pragma once

#include <vector>

#include "memory/buffer_state.hpp"

namespace hetra::detail {

// What a chunk needs of one buffer, in the buffer's coordinates.
struct Need {
  BufferState* buffer = nullptr;
  Box3 box;            // has to lie in one allocation
  Box3 wish;           // worth allocating too, since later chunks will want it
  bool exact = false;  // the allocation must be just `box`
  std::vector<Box3> reads;
  std::vector<Box3> writes;
  Box3 snug;  // a smaller wish, for when memory is short
  // If set, it combines into the box with this operation under the buffer's lock, so others with
  // the same operation may run at the same time.
  const void* reduction = nullptr;
  bool is_input = false;  // `reads` are computed with, and not only kept where nothing is written
  // What the task may read and no other chunk touches, so that it can be fetched ahead.
  Box3 reserved;
};

}  // namespace hetra::detail
