#include <fmt/core.h>

#include "operator_state.hpp"
#include "vector_space.hpp"

namespace hetra::sparse {
namespace {

template <Scalar T>
class FunctionState final : public detail::OperatorState<T> {
 public:
  FunctionState(Runtime& owner, Index height, Index width,
                typename LinearOperator<T>::Function function)
      : detail::OperatorState<T>(owner, height, width), function_(std::move(function)) {
    if (height < 0 || width < 0)
      throw UsageError(fmt::format("an operator cannot be {} x {}", height, width));
    if (!function_) throw UsageError("the operator's function is empty");
  }

  void apply(const Buffer<const T>& x, const Buffer<T>& y) const override { function_(x, y); }

 private:
  typename LinearOperator<T>::Function function_;
};

}  // namespace

void detail::require_square(Index rows, Index cols) {
  if (rows != cols) throw UsageError(fmt::format("the matrix is {} x {}, not square", rows, cols));
}

void detail::require_fit(Index rows, Index cols, Index x_size, Index y_size, bool overlap) {
  if (x_size != cols || y_size != rows) {
    throw UsageError(fmt::format("a {} x {} matrix cannot multiply {} elements into {}", rows, cols,
                                 x_size, y_size));
  }
  if (overlap) throw UsageError("x and y of a product must not overlap");
}

template <Scalar T>
LinearOperator<T>::LinearOperator(Runtime& runtime, Index rows, Index cols, Function function)
    : state_(std::make_shared<FunctionState<T>>(runtime, rows, cols, std::move(function))) {}

template <Scalar T>
Runtime& LinearOperator<T>::runtime() const {
  return state_->runtime;
}

template <Scalar T>
Index LinearOperator<T>::rows() const {
  return state_->rows;
}

template <Scalar T>
Index LinearOperator<T>::cols() const {
  return state_->cols;
}

template <Scalar T>
void LinearOperator<T>::apply(const Buffer<const T>& x, const Buffer<T>& y) const {
  detail::require_fit(rows(), cols(), x.size(), y.size(), x.overlaps(y));
  state_->apply(x, y);
}

template <Scalar T>
LinearOperator<T> LinearOperator<T>::operator*(const LinearOperator& first) const {
  if (cols() != first.rows()) {
    throw UsageError(fmt::format("a {} x {} operator cannot follow one of {} x {}", rows(), cols(),
                                 first.rows(), first.cols()));
  }
  const VectorSpace<T> space(Division::even(runtime(), cols()));
  return {runtime(), rows(), first.cols(),
          [second = *this, first, space](const Buffer<const T>& x, const Buffer<T>& y) {
            const Buffer<T> between = space.make();
            first.apply(x, between);
            second.apply(between, y);
          }};
}

template class LinearOperator<float>;
template class LinearOperator<double>;
template class LinearOperator<std::complex<float>>;
template class LinearOperator<std::complex<double>>;

}  // namespace hetra::sparse
