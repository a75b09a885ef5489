#pragma once

#include <hetra/buffer.hpp>
#include <hetra/sparse/csr.hpp>

#include <functional>
#include <memory>

namespace hetra {
class Runtime;
}

namespace hetra::sparse {

namespace detail {
template <Scalar T>
class OperatorState;
}

// Anything that maps a vector to a vector linearly: a matrix, a preconditioner, a solver's
// inverse(), or a function of yours. It is a handle. Copies share one state, and whatever is built
// on an operator keeps it. The runtime must outlive its use. Any thread may apply it.
template <Scalar T>
class LinearOperator {
 public:
  using Function = std::function<void(const Buffer<const T>& x, const Buffer<T>& y)>;

  // An operator without a matrix. `function` submits work that sets every element of y to that of
  // A x, and need not wait for it. Ranks share a solver's vectors as blocks() deals them.
  //
  //   LinearOperator<double> a(rt, n, n, [&rt, n](auto x, auto y) {
  //     rt.parallel_for(n, second_difference, in(x), out(y));
  //   });
  LinearOperator(Runtime& runtime, Index rows, Index cols, Function function);
  explicit LinearOperator(std::shared_ptr<const detail::OperatorState<T>> state)
      : state_(std::move(state)) {}

  Runtime& runtime() const;
  Index rows() const;
  Index cols() const;

  // Submits y = A x. Throws UsageError if the sizes do not match, or if x and y overlap.
  void apply(const Buffer<const T>& x, const Buffer<T>& y) const;

  // The operator that applies `first` and then this one. Throws UsageError if they do not fit.
  LinearOperator operator*(const LinearOperator& first) const;

  friend const std::shared_ptr<const detail::OperatorState<T>>& detail_state(
      const LinearOperator& linear) {
    return linear.state_;
  }

 private:
  std::shared_ptr<const detail::OperatorState<T>> state_;
};

}  // namespace hetra::sparse
