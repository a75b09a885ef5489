#include "runs/dense.hpp"

#include <sys/mman.h>

#include <cmath>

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
    : runtime_(runtime), routine_(routine), a_(a), b_(b), x_(b ? b->rows() * b->cols() : 0) {
  if (runtime.ranks() > 1) return;
  const std::size_t bytes = a.rows() * a.cols() * sizeof(T) + 1;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  values_ = {static_cast<T*>(memory), Unmap{bytes}};
}

// Cholesky leaves the other triangle alone, so that is as it will be written.
template <class T>
void Run<T>::fill(const View<T, 2>& columns, const Extent<2>& corner) const {
  a_.fill(columns, corner);
  for (Index j = 0; routine_ == Routine::cholesky && j < columns.extent(0); ++j) {
    for (Index i = 0; i < std::min(columns.extent(1), corner[0] + j - corner[1]); ++i)
      columns(j, i) = 0;
  }
}

// Each rank fills what it owns of these columns, which start at `first`.
template <class T>
void Run<T>::fill_in_place(const Buffer<T, 2>& columns, Index first) const {
  runtime_.submit_group("fill", overwrite(columns), [&](Box<2> part) {
    if (runtime_.config().dry_run) return;
    runtime_.submit(
        "fill", [=, this](View<T, 2> block) { fill(block, {first + part.lo[0], part.lo[1]}); },
        overwrite(columns.slice(part)));
  });
}

// A rank has a file's rows, and needs tiles. They go a few columns at a time, to save memory.
template <class T>
void Run<T>::fill_from_rows() const {
  const auto copy = [](View<const T, 2> from, View<T, 2> to) {
    std::ranges::copy(from, to.begin());
  };
  for (const auto& [strip, turn] : blocks(Extent{a_.cols()}, 32)) {
    if (strip.empty()) continue;
    const auto by_rows = runtime_.buffer<T>(Extent{strip.size(), a_.rows()});
    Ownership<2> owners;
    for (const auto& [rows, rank] : blocks(Extent{a_.rows()}, runtime_.ranks()))
      owners.push_back({{{0, rows.lo[0]}, {strip.size(), rows.hi[0]}}, rank});
    runtime_.distribute(by_rows, owners);
    fill_in_place(by_rows, strip.lo[0]);
    const auto target = distributed_.slice({{strip.lo[0], 0}, {strip.hi[0], a_.rows()}});
    runtime_.submit_group(
        "deal", overwrite(target),
        [&](Box<2> part) {
          runtime_.submit("deal", copy, in(by_rows.slice(part)), overwrite(target.slice(part)));
        },
        in(by_rows, [](Box<2> part) { return part; }));
    runtime_.wait();
  }
}

template <class T>
dense::Matrix<T> Run<T>::filled(const dense::Solver& solver) {
  if (values_) {
    if (!runtime_.config().dry_run)
      fill({values_.get(), {a_.cols(), a_.rows()}, {a_.rows(), 1}}, {});
    return solver.wrap(values_.get(), a_.rows(), a_.cols(), a_.rows());
  }
  const Ownership<2> ownership =
      solver.ownership_for({routine_, a_.rows(), a_.cols(), std::is_same_v<T, float>});
  distributed_ = runtime_.buffer<T>(Extent{a_.cols(), a_.rows()});
  runtime_.distribute(distributed_, ownership);
  a_.is_generated() || runtime_.config().dry_run ? fill_in_place(distributed_, 0)
                                                 : fill_from_rows();
  runtime_.wait();
  return {distributed_};
}

template <class T>
measure::Sample Run<T>::repeat(const dense::Solver& solver) {
  const dense::Matrix<T> a = filled(solver);
  if (b_ != nullptr) b_->fill(std::span(x_));
  std::function<void()> check_pivots;
  const auto solve_with = [&](const auto& factors) {
    if (b_ != nullptr) factors.solve(solver.wrap(x_.data(), a_.rows(), b_->cols(), a_.rows()));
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
  std::vector<T> b(x_.size());
  b_->fill(std::span(b));
  return std::max(solution_residual<T>(a_, b, x_), residual);
}

template <class T>
std::vector<T> Run<T>::solution() const {
  const Index rows = a_.rows();
  std::vector<T> x(a_.cols() * b_->cols());
  if (routine_ != Routine::invert) {
    for (Index j = 0; j < b_->cols(); ++j) {
      std::copy_n(x_.data() + j * rows, a_.cols(), x.data() + j * a_.cols());
    }
    return x;
  }
  factors().for_each_column([&](Index k, std::span<const T> column) {
    for (Index j = 0; j < b_->cols(); ++j) {
      for (Index i = 0; i < rows; ++i) x[j * rows + i] += column[i] * x_[j * rows + k];
    }
  });
  return x;
}

template class Run<float>;
template class Run<double>;

}  // namespace hetra::dense_runs
