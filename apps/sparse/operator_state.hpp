#pragma once

#include <hetra/sparse/linear_operator.hpp>

namespace hetra::sparse::detail {

// What a LinearOperator is a handle on.
template <Scalar T>
class OperatorState {
 public:
  OperatorState(Runtime& owner, Index height, Index width)
      : runtime(owner), rows(height), cols(width) {}
  OperatorState(const OperatorState&) = delete;
  OperatorState& operator=(const OperatorState&) = delete;
  virtual ~OperatorState() = default;

  // The sizes have been checked.
  virtual void apply(const Buffer<const T>& x, const Buffer<T>& y) const = 0;

  Runtime& runtime;
  const Index rows;
  const Index cols;
};

// Null unless the operator is of that kind.
template <template <Scalar> class State, Scalar T>
std::shared_ptr<const State<T>> state_as(const LinearOperator<T>& linear) {
  return std::dynamic_pointer_cast<const State<T>>(detail_state(linear));
}

// These throw UsageError.
void require_square(Index rows, Index cols);
void require_fit(Index rows, Index cols, Index x_size, Index y_size, bool overlap);

}  // namespace hetra::sparse::detail
