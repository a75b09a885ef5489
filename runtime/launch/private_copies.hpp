// The private memory of reductions and scratch arguments on the host, and how copies are combined.
#pragma once

#include <hetra/detail/submission.hpp>

#include <atomic>
#include <span>
#include <vector>

#include "memory/buffer_state.hpp"

namespace hetra::detail {

// Combines `count` dense copies of `elements` each into the first. It does so in pairs, which keeps
// the rounding error of a sum small.
void fold_copies(const Operand& operand, std::size_t element_size, std::byte* copies,
                 Index elements, Index count);

// Combines one dense copy into a box of the buffer.
void combine_into(BufferState& buffer, const Box3& box, const Operand& operand,
                  const std::byte* copy);

// Both of those, for a reduced argument.
void combine_copies(const Submission& submission, std::size_t argument, std::byte* copies,
                    Index count);

// What one run of a body gets in place of its reductions and scratch memory.
class PrivateStorage {
 public:
  PrivateStorage() = default;
  PrivateStorage(const Submission& submission, std::span<const RawView> views);

  static bool is_needed(const Submission& submission);

  std::span<const RawView> views() const { return views_; }
  // Sets the reductions to their identities.
  void reset(const Submission& submission) const;
  // Combines the other's reductions into these.
  void absorb(const Submission& submission, const PrivateStorage& other);
  // Combines the reductions into their buffers.
  void deliver(const Submission& submission) const;

 private:
  std::vector<RawView> views_;
  HostMemory memory_;
};

// Combines the pieces of a chunk in a fixed binary tree, so that the result does not depend on
// which worker ran which, or when. Any thread may add a piece.
class PieceTree {
 public:
  PieceTree(const Submission& submission, int pieces)
      : submission_(submission), nodes_(static_cast<std::size_t>(pieces)) {}

  // The last one delivers the total.
  void add(int piece, PrivateStorage result);

 private:
  struct Node {
    PrivateStorage total;  // of the largest finished subtree that starts at this piece
    std::atomic<bool> has_one_side{false};  // of the pair whose right side starts here
  };

  const Submission& submission_;
  std::vector<Node> nodes_;
};

}  // namespace hetra::detail
