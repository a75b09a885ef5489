#include <hetra/dense/solver.hpp>

#include <fmt/core.h>

#include <limits>
#include <numeric>

#include "dealing.hpp"
#include "model.hpp"
#include "pivot_test.hpp"
#include "routines.hpp"

namespace hetra::dense {
namespace {

constexpr Index largest_side = std::numeric_limits<std::int32_t>::max();
// The tasks grow with the square of this.
constexpr Index most_columns_of_blocks = 4096;

void require_valid(const Problem& problem) {
  const auto [routine, rows, cols, is_single_precision] = problem;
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
  return {routine, a.rows(), a.cols(), std::is_same_v<T, float>};
}

template <class T>
Tiling tiling_of(Routine routine, const detail::Factored<T>& factored, bool is_transposed = false) {
  Runtime& runtime = factored.backends->runtime();
  const Problem problem = problem_of(routine, factored.matrix);
  Tiling tiling{problem, factored.blocks,
                factored.backends->devices(Reach::blas, problem.is_single_precision)};
  if (runtime.ranks() == 1) return tiling;
  for (const Tiling& other : runtime.all_gather(tiling)) {
    tiling.height = std::min(tiling.height, other.height);
    tiling.cores = std::max(tiling.cores, other.cores);
  }
  const Index grain = grain_of(runtime.ownership(factored.matrix.columns), is_transposed ? 0 : 1);
  if (routine == Routine::cholesky && grain % tiling.outer == 0) {
    tiling.height = std::gcd(tiling.height, grain);
  }
  tiling.ranks = runtime.ranks();
  return tiling;
}

// What shapes the graph is for rank 0 to say.
template <class Choose>
auto chosen_for_all(Runtime& runtime, const Choose& choose) {
  if (runtime.ranks() == 1) return choose();
  return runtime.all_gather(runtime.rank() == 0 ? choose() : decltype(choose()){}).front();
}

Model model_of(const Problem& problem, detail::Backends& backends) {
  const Runtime& runtime = backends.runtime();
  return {problem, backends.rooflines(problem.is_single_precision), runtime.ranks()};
}

}  // namespace

double Problem::flops() const {
  const auto longer = static_cast<double>(std::max(rows, cols));
  const auto shorter = static_cast<double>(std::min(rows, cols));
  constexpr double multiple_of_lu[]{0.5, 1, 2, 3};
  return multiple_of_lu[static_cast<int>(routine)] * lu_flops(longer, shorter);
}

Solver::Solver(Runtime& runtime, Blocks blocks)
    : backends_(std::make_shared<detail::Backends>(runtime)), blocks_(validated(blocks)) {}

Solver Solver::with(Blocks blocks) const {
  Solver other = *this;
  other.blocks_ = validated(blocks);
  return other;
}

template <Real T>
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
  return chosen_for_all(backends_->runtime(), [&] {
    const Model model = model_of(problem, *backends_);
    std::vector<Prediction> all;
    for (const Index outer : model.outer_sizes()) {
      all.push_back(model.predict({outer, blocks_.inner}));
    }
    return all;
  });
}

Blocks Solver::blocks_for(const Problem& problem) const {
  require_valid(problem);
  const Index side = std::max({problem.rows, problem.cols, Index{1}});
  Blocks blocks = blocks_;
  if (problem.flops() < least_flops_for_model) {
    // Nothing here would repay measuring the devices.
    if (blocks.outer == 0) blocks.outer = std::max<Index>(256, problem.cols / 256);
    if (blocks.inner == 0) blocks.inner = usual_inner;
  } else if (blocks.outer == 0) {
    blocks = std::ranges::min(predictions(problem), {}, &Prediction::seconds).blocks;
  } else if (blocks.inner == 0) {
    blocks.inner = chosen_for_all(backends_->runtime(), [&] {
      return model_of(problem, *backends_).best_inner(std::min(blocks.outer, side));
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
  return deal_columns(problem.rows, problem.cols, blocks_for(problem).outer,
                      backends_->runtime().ranks());
}

template <Real T>
detail::Factored<T> Solver::prepare(Routine routine, const Matrix<T>& a) const {
  Blocks blocks = blocks_for(problem_of(routine, a));
  if (blocks_.outer == 0 && backends_->runtime().ranks() > 1) {
    const Ownership<2> ownership = backends_->runtime().ownership(a.columns);
    blocks.outer = block_within(std::gcd(grain_of(ownership, 0), grain_of(ownership, 1)),
                                blocks.outer, a.cols() / most_columns_of_blocks + 1);
    blocks.inner = std::min(blocks.inner, blocks.outer);
  }
  return {backends_, a, blocks, std::make_shared<detail::PivotTest>(routine)};
}

template <Real T>
Cholesky<T> Solver::cholesky(const Matrix<T>& a, Triangle triangle) const {
  Cholesky<T> result;
  result.factored_ = prepare(Routine::cholesky, a);
  result.triangle_ = triangle;
  // U is the L of the transpose.
  const bool is_upper = triangle == Triangle::upper;
  submit_cholesky<T>(Graph<T>(backends_), tiling_of(Routine::cholesky, result.factored_, is_upper),
                     {a, is_upper});
  return result;
}

template <Real T>
Lu<T> Solver::lu(const Matrix<T>& a) const {
  const Graph<T> graph(backends_);
  Lu<T> result;
  result.factored_ = prepare(Routine::lu, a);
  result.pivots_ = graph.numbers(std::min(a.rows(), a.cols()));
  submit_lu<T>(graph, tiling_of(Routine::lu, result.factored_), {a}, result.pivots_);
  return result;
}

template <Real T>
Qr<T> Solver::qr(const Matrix<T>& a) const {
  const Graph<T> graph(backends_);
  const Index count = std::min(a.rows(), a.cols());
  Qr<T> result;
  result.factored_ = prepare(Routine::qr, a);
  result.tau_ = backends_->runtime().template buffer<T>(count);
  result.triangles_ = graph.matrix(std::min(result.factored_.blocks.outer, count), count).stored;
  submit_qr<T>(graph, tiling_of(Routine::qr, result.factored_), {a}, result.tau_,
               {result.triangles_});
  return result;
}

template <Real T>
void Solver::invert(const Matrix<T>& a) const {
  submit_inversion<T>(Graph<T>(backends_), tiling_of(Routine::invert, prepare(Routine::invert, a)),
                      {a});
}

template Matrix<float> Solver::wrap(float*, Index, Index, Index) const;
template Matrix<double> Solver::wrap(double*, Index, Index, Index) const;
template Cholesky<float> Solver::cholesky(const Matrix<float>&, Triangle) const;
template Cholesky<double> Solver::cholesky(const Matrix<double>&, Triangle) const;
template Lu<float> Solver::lu(const Matrix<float>&) const;
template Lu<double> Solver::lu(const Matrix<double>&) const;
template Qr<float> Solver::qr(const Matrix<float>&) const;
template Qr<double> Solver::qr(const Matrix<double>&) const;
template void Solver::invert(const Matrix<float>&) const;
template void Solver::invert(const Matrix<double>&) const;

}  // namespace hetra::dense
