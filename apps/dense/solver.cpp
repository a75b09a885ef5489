#include <hetra/dense/solver.hpp>

#include <fmt/core.h>

#include <limits>
#include <numeric>

#include "dealing.hpp"
#include "model.hpp"
#include "over_ranks.hpp"
#include "pivot_test.hpp"
#include "routines.hpp"
#include "small.hpp"

namespace hetra::dense {
namespace {

constexpr Index largest_side = std::numeric_limits<std::int32_t>::max();
// The tasks grow with the square of this.
constexpr Index most_columns_of_blocks = 4096;

void require_valid(const Problem& problem) {
  const auto [routine, rows, cols, is_single_precision, has_two_parts] = problem;
  if (std::min(rows, cols) < 0 || std::max(rows, cols) > largest_side) {
    throw UsageError(fmt::format("the matrix is {} x {}, but each side must be from 0 to {}", rows,
                                 cols, largest_side));
  }
  if (rows != cols && (routine == Routine::cholesky || routine == Routine::invert)) {
    throw UsageError(fmt::format("the matrix is {} x {}, not square", rows, cols));
  }
}

Blocks validated(Blocks blocks) {
  if (blocks.outer < 0 || blocks.inner < 0) throw UsageError("a block cannot be negative");
  return blocks;
}

template <class T>
Problem problem_of(Routine routine, const Matrix<T>& a) {
  return {routine, a.rows(), a.cols(), is_single<T>, is_complex<T>};
}

template <class T>
Tiling tiling_of(Routine routine, const detail::Factored<T>& factored) {
  Runtime& runtime = factored.backends->runtime();
  const Problem problem = problem_of(routine, factored.matrix);
  Tiling tiling{problem, factored.blocks,
                factored.backends->devices(Reach::blas, problem.is_single_precision)};
  tiling.is_checked = factored.pivot_test != nullptr;
  if (runtime.ranks() == 1) return tiling;
  for (const Tiling& other : runtime.all_gather(tiling)) {
    tiling.height = std::min(tiling.height, other.height);
    tiling.cores = std::max(tiling.cores, other.cores);
  }
  tiling.ranks = runtime.ranks();
  return tiling;
}

// What shapes the graph is for rank 0 to say.
template <class Choose>
auto chosen_for_all(Runtime& runtime, const Choose& choose) {
  if (runtime.ranks() == 1 || runtime.config().as_rank) return choose();
  return apps::on_first_rank(runtime, runtime.rank() == 0 ? choose() : decltype(choose()){});
}

Model model_of(const Problem& problem, detail::Backends& backends, bool measures) {
  const Runtime& runtime = backends.runtime();
  return {problem, backends.rooflines(problem.is_single_precision, measures), runtime.ranks()};
}

std::vector<Prediction> predictions_of(const Problem& problem, detail::Backends& backends,
                                       Index inner, bool measures) {
  return chosen_for_all(backends.runtime(), [&] {
    const Model model = model_of(problem, backends, measures);
    std::vector<Prediction> all;
    for (const Index outer : model.outer_sizes()) all.push_back(model.predict({outer, inner}));
    return all;
  });
}

}  // namespace

double Problem::flops() const {
  const auto longer = static_cast<double>(std::max(rows, cols));
  const auto shorter = static_cast<double>(std::min(rows, cols));
  constexpr double multiple_of_lu[]{0.5, 1, 2, 3};
  return (is_complex ? 4 : 1) * multiple_of_lu[static_cast<int>(routine)] *
         lu_flops(longer, shorter);
}

Solver::Solver(Runtime& runtime, Blocks blocks)
    : backends_(std::make_shared<detail::Backends>(runtime)), blocks_(validated(blocks)) {}

Solver Solver::with(Blocks blocks) const {
  Solver other = *this;
  other.blocks_ = validated(blocks);
  return other;
}

Solver Solver::unchecked() const {
  Solver other = *this;
  other.is_checked_ = false;
  return other;
}

template <Element T>
Matrix<T> Solver::wrap(T* data, Index rows, Index cols, Index leading_dimension) const {
  require_valid({Routine::lu, rows, cols});
  if (leading_dimension < rows || leading_dimension > largest_side) {
    throw UsageError(fmt::format("the leading dimension is {}, but must be from the {} rows to {}",
                                 leading_dimension, rows, largest_side));
  }
  return {backends_->runtime().wrap(data, Extent{cols, rows}, Strides{leading_dimension})};
}

std::vector<Prediction> Solver::predictions(const Problem& problem) const {
  require_valid(problem);
  return predictions_of(problem, *backends_, blocks_.inner, true);
}

Blocks Solver::blocks_for(const Problem& problem) const {
  require_valid(problem);
  const Index side = std::max({problem.rows, problem.cols, Index{1}});
  Blocks blocks = blocks_;
  if (problem.flops() < least_flops_for_model) {
    // Nothing here would repay the model.
    if (blocks.outer == 0) blocks.outer = std::max<Index>(256, problem.cols / 256);
    if (blocks.inner == 0) blocks.inner = usual_inner;
  } else if (blocks.outer == 0) {
    blocks = std::ranges::min(predictions_of(problem, *backends_, blocks.inner, false), {},
                              &Prediction::seconds)
                 .blocks;
  } else if (blocks.inner == 0) {
    blocks.inner = chosen_for_all(backends_->runtime(), [&] {
      return model_of(problem, *backends_, false).best_inner(std::min(blocks.outer, side));
    });
  }
  blocks.outer = std::min(blocks.outer, std::max<Index>(problem.cols, 1));
  blocks.inner = std::min(blocks.inner, blocks.outer);
  if (problem.cols > blocks.outer * most_columns_of_blocks) {
    throw UsageError(fmt::format("a matrix of {} columns needs a block of at least {}",
                                 problem.cols, (problem.cols - 1) / most_columns_of_blocks + 1));
  }
  return blocks;
}

Ownership<2> Solver::ownership_for(const Problem& problem) const {
  const int ranks = backends_->runtime().ranks();
  const Index block = blocks_for(problem).outer;
  const int columns = grid_columns(ranks);
  if (columns == ranks) return deal_columns(problem.rows, problem.cols, block, ranks);
  return block_cyclic(Extent{problem.cols, problem.rows}, Extent{block, block},
                      Extent{columns, ranks / columns});
}

template <Element T>
detail::Factored<T> Solver::prepare(Routine routine, const Matrix<T>& a) const {
  Blocks blocks = blocks_for(problem_of(routine, a));
  if (blocks_.outer == 0 && backends_->runtime().ranks() > 1) {
    const Ownership<2> ownership = backends_->runtime().ownership(a.columns);
    blocks.outer = block_within(std::gcd(grain_of(ownership, 0), grain_of(ownership, 1)),
                                blocks.outer, a.cols() / most_columns_of_blocks + 1);
    blocks.inner = std::min(blocks.inner, blocks.outer);
  }
  const bool is_small = blocks_.outer == 0 && backends_->has_cpu() &&
                        backends_->runtime().ranks() == 1 && a.columns.size() > 0 &&
                        a.cols() <= blocks.outer &&
                        problem_of(routine, a).flops() <= most_flops_for_one_task;
  return {backends_, a, blocks,
          is_checked_ ? std::make_shared<detail::PivotTest>(routine) : nullptr, is_small};
}

template <Element T>
Cholesky<T> Solver::cholesky_from(const Matrix<T>& factor, Triangle triangle) const {
  Cholesky<T> result;
  result.factored_ = prepare(Routine::cholesky, factor);
  result.triangle_ = triangle;
  return result;
}

template <Element T>
Cholesky<T> Solver::cholesky(const Matrix<T>& a, Triangle triangle) const {
  Cholesky<T> result = cholesky_from(a, triangle);
  // U is the L of the adjoint.
  const bool is_upper = triangle == Triangle::upper;
  if (result.factored_.is_small) {
    Small(result.factored_).cholesky(is_upper);
  } else {
    submit_cholesky<T>(Graph<T>(backends_), tiling_of(Routine::cholesky, result.factored_),
                       {a, is_upper});
  }
  return result;
}

template <Element T>
Lu<T> Solver::lu(const Matrix<T>& a) const {
  Lu<T> result;
  result.factored_ = prepare(Routine::lu, a);
  result.pivots_ = backends_->runtime().template buffer<Pivot>(std::min(a.rows(), a.cols()));
  if (result.factored_.is_small) {
    Small(result.factored_).lu(result.pivots_);
  } else {
    submit_lu<T>(Graph<T>(backends_), tiling_of(Routine::lu, result.factored_), {a},
                 result.pivots_);
  }
  return result;
}

template <Element T>
Lu<T> Solver::lu_from(const Matrix<T>& factors, std::span<const std::int32_t> pivots) const {
  const Index n = factors.rows();
  const auto is_a_row = [n](Index pivot) { return pivot >= 1 && pivot <= n; };
  if (factors.cols() != n || std::ssize(pivots) != n || !std::ranges::all_of(pivots, is_a_row)) {
    throw UsageError(
        fmt::format("lu_from: the factors are {} x {} with {} pivots, but must be square, with a "
                    "pivot from 1 to {} for each row",
                    n, factors.cols(), pivots.size(), n));
  }
  Lu<T> result;
  result.factored_ = prepare(Routine::lu, factors);
  result.pivots_ = backends_->runtime().template buffer<Pivot>(n);
  std::ranges::copy(pivots,
                    backends_->runtime().host_view(hetra::overwrite(result.pivots_)).data());
  return result;
}

template <Element T>
Qr<T> Solver::qr(const Matrix<T>& a) const {
  Runtime& runtime = backends_->runtime();
  const Index count = std::min(a.rows(), a.cols());
  Qr<T> result;
  result.factored_ = prepare(Routine::qr, a);
  result.tau_ = runtime.buffer<T>(count);
  result.triangles_ = {
      runtime.buffer<T>(Extent{count, std::min(result.factored_.blocks.outer, count)})};
  if (result.factored_.is_small && a.rows() >= a.cols()) {
    Small(result.factored_).qr(result.tau_, result.triangles_);
  } else {
    submit_qr<T>(Graph<T>(backends_), tiling_of(Routine::qr, result.factored_), {a}, result.tau_,
                 {result.triangles_});
  }
  return result;
}

template <Element T>
void Solver::invert(const Matrix<T>& a) const {
  const detail::Factored<T> factored = prepare(Routine::invert, a);
  if (factored.is_small) return Small(factored).invert();
  Tiling tiling = tiling_of(Routine::invert, factored);
  tiling.is_checked = true;
  submit_inversion<T>(Graph<T>(backends_), tiling, {a});
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(T)                                                                   \
  template Cholesky<T> Solver::cholesky_from(const Matrix<T>&, Triangle) const;          \
  template Lu<T> Solver::lu_from(const Matrix<T>&, std::span<const std::int32_t>) const; \
  template Matrix<T> Solver::wrap(T*, Index, Index, Index) const;                        \
  template Cholesky<T> Solver::cholesky(const Matrix<T>&, Triangle) const;               \
  template Lu<T> Solver::lu(const Matrix<T>&) const;                                     \
  template Qr<T> Solver::qr(const Matrix<T>&) const;                                     \
  template void Solver::invert(const Matrix<T>&) const;
// NOLINTEND(bugprone-macro-parentheses)
HETRA_FOR_EACH_ELEMENT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::dense
