#pragma once

namespace hetra::detail {

// While one lives, this thread's kernels verify the indices of their local arrays and tables.
class CheckedIndices {
 public:
  CheckedIndices();
  CheckedIndices(const CheckedIndices&) = delete;
  CheckedIndices& operator=(const CheckedIndices&) = delete;
  ~CheckedIndices();

 private:
  bool was_on_;
};

}  // namespace hetra::detail
