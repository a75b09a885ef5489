// Solver::gemm and Solver::norm, which go over a matrix's tiles in any order.
#include <hetra/dense/solver.hpp>

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "dealing.hpp"
#include "graph.hpp"

namespace hetra::dense {
namespace {

struct ProductTiles {
  Index height;
  Index width;
  Index depth;
};

// Large tiles are the fastest, so the result is cut only to give each core or GPU a few, and the
// sum only to fit a device.
ProductTiles tiles_for(const detail::Backends& backends, const Box<2>& c, Index depth,
                       std::size_t bytes, bool is_single_precision) {
  constexpr Index least_side = 96;
  constexpr Index tiles_for_each_lane = 4;
  Index lanes = 0;
  Index most = INT32_MAX;
  for (const DeviceInfo& device : backends.devices(Reach::blas, is_single_precision)) {
    lanes += device.kind == DeviceKind::cpu ? device.compute_units : 1;
    // Three operands of the running task, and as many on their way.
    if (device.kind != DeviceKind::cpu)
      most = std::min(most, static_cast<Index>(std::sqrt(device.budget / bytes / 6)));
  }
  Runtime& runtime = backends.runtime();
  if (runtime.ranks() > 1) {
    most = std::ranges::min(runtime.all_gather(most));
    lanes = std::ranges::max(runtime.all_gather(lanes)) * runtime.ranks();
  }
  most = std::max<Index>(most, 1);
  const auto [cols, rows] = std::pair{c.hi[0], c.hi[1]};
  const Index area = std::max(least_side * least_side,
                              rows * cols / (tiles_for_each_lane * std::max<Index>(1, lanes)));
  // Equal parts, in whole vectors.
  const auto evened = [most](Index total, Index wanted) {
    const Index parts = (total + wanted - 1) / wanted;
    return std::min(most, ((total + parts - 1) / parts + 15) / 16 * 16);
  };
  const Index side = std::min(static_cast<Index>(std::sqrt(area)), most);
  const Index width = evened(cols, std::max(side, area / rows));
  // A product with few columns is bound by reading its matrix, however small its result is.
  const Index height =
      std::min(area / std::min(width, cols), std::max(least_side, rows / (lanes + 1)));
  return {evened(rows, std::max<Index>(1, height)), width,
          std::min(std::max<Index>(depth, 1), most)};
}

template <class T>
Tile<T> operated(Operation operation, const Tile<T>& tile) {
  // The Part has made it the adjoint.
  return operation == Operation::transpose ? tile.conjugated() : tile;
}

}  // namespace

template <Element T>
void Solver::gemm(Operation on_a, Operation on_b, std::type_identity_t<T> alpha, const Matrix<T>& a,
                  const Matrix<T>& b, std::type_identity_t<T> beta, const Matrix<T>& c) const {
  const Part<T> left{a, on_a != Operation::none};
  const Part<T> right{b, on_b != Operation::none};
  if (left.cols() != right.rows() || left.rows() != c.rows() || right.cols() != c.cols()) {
    throw UsageError(fmt::format("gemm: {} x {} times {} x {} does not give {} x {}", left.rows(),
                                 left.cols(), right.rows(), right.cols(), c.rows(), c.cols()));
  }
  if (c.columns.overlaps(a.columns) || c.columns.overlaps(b.columns))
    throw UsageError("gemm: the result overlaps a factor");
  if (std::max({c.rows(), c.cols(), left.cols()}) > INT32_MAX)
    throw UsageError(fmt::format("gemm: no side may be longer than {}", INT32_MAX));
  if (c.columns.size() == 0) return;

  const Graph<T> graph(backends_);
  ProductTiles tiles{blocks_.outer, blocks_.outer, blocks_.outer};
  if (blocks_.outer == 0) {
    tiles = tiles_for(*backends_, {{}, c.columns.extent()}, left.cols(), sizeof(T), is_single<T>);
    const Ownership<2> owners = graph.runtime().ownership(c.columns);
    tiles.width = block_within(grain_of(owners, 0), tiles.width, 16);
    tiles.height = block_within(grain_of(owners, 1), tiles.height, 16);
  }
  const std::vector<Span> terms = cut({0, alpha == T{} ? 0 : left.cols()}, tiles.depth);
  for (const Span column : cut({0, c.cols()}, tiles.width)) {
    for (const Span rows : cut({0, c.rows()}, tiles.height)) {
      const Part<T> target = Part<T>{c}(rows, column);
      const auto use = [&](T weight) { return weight == T{} ? overwrite(target) : update(target); };
      if (terms.empty()) {
        graph.submit(
            {"scale"},
            [beta](const Algebra<T>& algebra, Tile<T> tile) { algebra.scale(beta, tile); },
            use(beta));
      }
      for (const Span term : terms) {
        const T weight = term.begin == 0 ? beta : T{1};
        graph.submit(
            {"gemm", 2 * rows.length() * column.length() * term.length()},
            [=](const Algebra<T>& algebra, Tile<T> x, Tile<T> y, Tile<T> tile) {
              algebra.multiply(alpha, operated(on_a, x), operated(on_b, y), weight, tile);
            },
            read(left(rows, term)), read(right(term, column)), use(weight));
      }
    }
  }
}

template <Element T>
double Solver::norm(const Matrix<T>& a, std::optional<Triangle> triangle) const {
  if (triangle && a.rows() != a.cols())
    throw UsageError(fmt::format("norm: the matrix is {} x {}, not square", a.rows(), a.cols()));
  if (a.columns.size() == 0) return 0;
  Runtime& runtime = backends_->runtime();
  const Index width = block_within(grain_of(runtime.ownership(a.columns), 0),
                                   std::max<Index>(64, a.cols() / 64), 16);
  const std::vector<Span> strips = cut({0, a.cols()}, width);
  // A strip of a triangle adds to the sums of its mirror image too.
  const auto sums = runtime.buffer<double>(Extent{std::ssize(strips), a.cols()});
  for (Index at = 0; const Span strip : strips) {
    const auto add_up = [strip, triangle](View<const T, 2> columns, View<double, 2> own) {
      std::ranges::fill(own, 0.0);
      for (Index j = strip.begin; j < strip.end; ++j) {
        const T* const column = &columns(j - strip.begin, 0);
        const Span rows{triangle == Triangle::lower ? j + 1 : 0,
                        triangle == Triangle::upper ? j : columns.extent(1)};
        double sum = triangle ? std::abs(std::real(column[j])) : 0;
        for (Index i = rows.begin; i < rows.end; ++i) sum += std::abs(column[i]);
        for (Index i = rows.begin; triangle && i < rows.end; ++i) own(0, i) += std::abs(column[i]);
        own(0, j) += sum;
      }
    };
    runtime.submit("norm", add_up, in(a.columns.slice(strip.begin, strip.end)),
                   hetra::overwrite(sums.slice(at, at + 1)));
    ++at;
  }
  const auto parts = runtime.host_view(in(sums));
  double largest = 0;
  for (Index j = 0; j < a.cols(); ++j) {
    double sum = 0;
    for (Index at = 0; at < parts.extent(0); ++at) sum += parts(at, j);
    if (std::isnan(sum)) return sum;
    largest = std::max(largest, sum);
  }
  return largest;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(T)                                                                          \
  template void Solver::gemm<T>(Operation, Operation, T, const Matrix<T>&, const Matrix<T>&, T, \
                                const Matrix<T>&) const;                                        \
  template double Solver::norm(const Matrix<T>&, std::optional<Triangle>) const;
// NOLINTEND(bugprone-macro-parentheses)
HETRA_FOR_EACH_ELEMENT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::dense
