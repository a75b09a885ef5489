#include "runs/dense.hpp"

#include <sys/mman.h>

#include <cmath>

#include "dense/problems/filling.hpp"

namespace hetra::dense_runs {
namespace {

using dense::Routine;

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
    : runtime_(runtime), routine_(routine), a_(a), b_(b) {
  if (runtime.ranks() > 1) return;
  const std::size_t bytes = a.rows() * a.cols() * sizeof(T) + 1;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  values_ = {static_cast<T*>(memory), Unmap{bytes}};
}

template <class T>
dense::Problem Run<T>::problem() const {
  return {routine_, a_.rows(), a_.cols(), std::is_same_v<T, float>};
}

template <class T>
dense::Matrix<T> Run<T>::filled(const dense::Solver& solver) {
  const Kept kept = routine_ == Routine::cholesky ? Kept::lower_triangle : Kept::all;
  if (values_) {
    if (!runtime_.config().dry_run)
      fill<T>(a_, kept, {values_.get(), {a_.cols(), a_.rows()}, {a_.rows(), 1}}, {});
    return solver.wrap(values_.get(), a_.rows(), a_.cols(), a_.rows());
  }
  distributed_ = {};
  distributed_ = distributed_copy<T>(runtime_, a_, kept, solver.ownership_for(problem()));
  return {distributed_};
}

template <class T>
void Run<T>::fill_sides(const dense::Solver& solver) {
  const Extent<2> extent{b_->cols(), b_->rows()};
  sides_ = {};
  if (runtime_.ranks() > 1 && b_->cols() > most_sides_on_every_rank) {
    // A rank gets less of the matrix the more rows the grid has, but needs all rows of its columns.
    const Index block = solver.blocks_for(problem()).outer;
    Index columns = std::min<Index>(runtime_.ranks(), (b_->cols() + block - 1) / block);
    while (runtime_.ranks() % columns != 0) --columns;
    sides_ = distributed_copy<T>(
        runtime_, *b_, Kept::all,
        block_cyclic(extent, Extent{block, block}, Extent{columns, runtime_.ranks() / columns}));
    return;
  }
  few_sides_.resize(extent.size());
  for (Index j = 0; j < b_->cols(); ++j) {
    std::ranges::transform(b_->column(j), few_sides_.begin() + j * b_->rows(),
                           [](long double value) { return static_cast<T>(value); });
  }
  sides_ = runtime_.wrap(few_sides_, extent);
}

template <class T>
measure::Sample Run<T>::repeat(const dense::Solver& solver) {
  const dense::Matrix<T> a = filled(solver);
  if (b_ != nullptr) fill_sides(solver);
  std::function<void()> check_pivots;
  const auto solve_with = [&](const auto& factors) {
    if (b_ != nullptr) factors.solve(dense::Matrix<T>{sides_});
    // A matrix of lower rank has a QR factorisation.
    if (b_ == nullptr && routine_ != Routine::qr)
      check_pivots = [factors] { factors.check_pivots(); };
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
  if (runtime_.config().dry_run) return sample;
  if (check_pivots) {
    check_pivots();
    runtime_.wait();
  }
  pivots_ = contents(runtime_, pivots);
  tau_ = contents(runtime_, tau);
  return sample;
}

template <class T>
Factors<T> Run<T>::factors() const {
  const View<const T, 2> local{values_.get(), {a_.cols(), a_.rows()}, {a_.rows(), 1}};
  auto found = values_ ? Factors<T>(runtime_, routine_, local)
                       : Factors<T>(runtime_, routine_, distributed_);
  found.pivots = pivots_;
  found.tau = tau_;
  return found;
}

template <class T>
double Run<T>::residual() const {
  const double residual = factor_residual(a_, factors());
  if (routine_ == Routine::invert || b_ == nullptr || std::isnan(residual)) return residual;
  return std::max(solution_residual<T>(runtime_, a_, *b_, solution()), residual);
}

// The library has tested what its solves give.
template <class T>
Buffer<const T, 2> Run<T>::solution() const {
  if (routine_ == Routine::invert) return inverse_times_sides();
  return sides_.slice({{0, 0}, {b_->cols(), a_.cols()}});
}

template <class T>
Buffer<const T, 2> Run<T>::inverse_times_sides() const {
  const Index order = a_.rows();
  const Buffer<const T, 2> inverse =
      values_ ? runtime_.wrap(values_.get(), Extent{order, order}, Strides{order}) : distributed_;
  const auto x = runtime_.buffer<T>(sides_.extent());
  Ownership<2> owners;
  for (const auto& [columns, rank] : blocks(Extent{b_->cols()}, runtime_.ranks()))
    owners.push_back({{{columns.lo[0], 0}, {columns.hi[0], order}}, rank});
  runtime_.distribute(x, owners);
  runtime_.fill(x, 0);

  const auto add_product = [](View<const T, 2> strip, View<const T, 2> sides, View<T, 2> sums) {
    for (Index j = 0; j < sums.extent(0); ++j) {
      for (Index k = 0; k < strip.extent(0); ++k) {
        for (Index i = 0; i < sums.extent(1); ++i) sums(j, i) += strip(k, i) * sides(j, k);
      }
    }
    if (!std::ranges::all_of(sums, [](T value) { return std::isfinite(value); }))
      throw Error("the solution overflows this precision");
  };
  // The inverse passes through the ranks a few columns at a time.
  for (const Box<1>& columns : factors().strips()) {
    const auto strip = inverse.slice(columns.lo[0], columns.hi[0]);
    const auto terms = [&](Box<2> part) {
      return Box<2>{{part.lo[0], columns.lo[0]}, {part.hi[0], columns.hi[0]}};
    };
    const auto submit = [&](Box<2> part) {
      runtime_.submit("multiply", add_product, in(strip), in(sides_.slice(terms(part))),
                      inout(x.slice(part)));
    };
    runtime_.submit_group("multiply", inout(x), submit, in(strip), in(sides_, terms));
    runtime_.drop_copies(inverse);
  }
  runtime_.wait();
  return x;
}

template class Run<float>;
template class Run<double>;

}  // namespace hetra::dense_runs
