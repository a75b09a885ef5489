#include "dense/run.hpp"

#include <sys/mman.h>

#include <cmath>

#include "dense/pivots.hpp"

namespace hetra::dense_runs {
namespace {

using dense::Routine;

// Far above this, an inverse has no correct digit.
constexpr double suspect_condition = 1e-3;

template <class T>
std::vector<T> contents(Runtime& runtime, const Buffer<const T>& buffer) {
  if (buffer.size() == 0) return {};
  const auto view = runtime.host_view(in(buffer));
  return {view.begin(), view.end()};
}

}  // namespace

template <class T>
void Run<T>::Unmap::operator()(T* data) const {
  munmap(data, bytes);
}

// A dry run never touches the matrix, so it may be larger than the memory.
template <class T>
Run<T>::Run(Runtime& runtime, Routine routine, const Source& a, const Source* b)
    : runtime_(runtime), routine_(routine), a_(a), b_(b), x_(b ? b->rows() * b->cols() : 0) {
  const std::size_t bytes = a.rows() * a.cols() * sizeof(T) + 1;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  values_ = {static_cast<T*>(memory), Unmap{bytes}};
}

template <class T>
measure::Sample Run<T>::repeat(const dense::Solver& solver) {
  const bool is_real = !runtime_.config().dry_run;
  if (is_real) a_.fill(values());
  if (b_ != nullptr) b_->fill(std::span(x_));
  const auto a = solver.wrap(values_.get(), a_.rows(), a_.cols(), a_.rows());
  const auto solve_with = [&](const auto& factors) {
    if (b_ != nullptr) factors.solve(solver.wrap(x_.data(), a_.rows(), b_->cols(), a_.rows()));
    return factors;
  };
  Buffer<const std::int32_t> pivots;
  Buffer<const T> tau;
  measure::Sample sample = measure::sample_of(runtime_, [&] {
    switch (routine_) {
      case Routine::cholesky:
        solve_with(solver.cholesky(a));
        break;
      case Routine::lu:
        pivots = solve_with(solver.lu(a)).pivots();
        break;
      case Routine::qr:
        tau = solve_with(solver.qr(a)).tau();
        break;
      case Routine::invert:
        solver.invert(a);
    }
  });
  if (!is_real) return sample;
  pivots_ = contents(runtime_, pivots);
  tau_ = contents(runtime_, tau);
  for (Index j = 1; routine_ == Routine::cholesky && j < a_.cols(); ++j) {
    std::fill_n(&values()[j * a_.rows()], j, 0);
  }
  return sample;
}

template <class T>
Factors<T> Run<T>::factors() const {
  return {routine_, a_.rows(), a_.cols(), values(), pivots_, tau_};
}

template <class T>
double Run<T>::residual(const dense::Solver& solver) const {
  const double residual = factor_residual(a_, factors());
  if (routine_ == Routine::invert) {
    // The pivots are gone, but LU meets the same ones.
    if (condition_times_epsilon(a_, factors()) > suspect_condition) {
      Run lu(runtime_, Routine::lu, a_, nullptr);
      lu.repeat(solver);
      require_significant_pivots(lu.factors());
    }
    return residual;
  }
  if (routine_ != Routine::qr || b_ != nullptr) require_significant_pivots(factors());
  if (b_ == nullptr || std::isnan(residual)) return residual;
  std::vector<T> b(x_.size());
  b_->fill(std::span(b));
  return std::max(solution_residual<T>(a_, b, x_), residual);
}

template <class T>
std::vector<T> Run<T>::solution() const {
  const Index rows = a_.rows();
  std::vector<T> x(a_.cols() * b_->cols());
  for (Index j = 0; j < b_->cols(); ++j) {
    T* column = x.data() + j * a_.cols();
    if (routine_ != Routine::invert) std::copy_n(x_.data() + j * rows, a_.cols(), column);
    for (Index k = 0; routine_ == Routine::invert && k < rows; ++k) {
      for (Index i = 0; i < rows; ++i) column[i] += values()[k * rows + i] * x_[j * rows + k];
    }
  }
  return x;
}

template class Run<float>;
template class Run<double>;

}  // namespace hetra::dense_runs
