#include "pivot_test.hpp"

#include <hetra/dense/breakdown.hpp>

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "group.hpp"
#include "routines.hpp"

namespace hetra::dense {
namespace {

double square(double value) { return value * value; }

// For each pivot of a panel: the squares of some of the terms that cancelled in it, summed, over
// its own square. `beside` has the panel's rows in the columns `terms`, and `above` its columns in
// those rows. Only LU reads the latter.
template <class T>
std::vector<double> cancellations(Routine routine, const Tile<T>& diagonal, const Tile<T>& beside,
                                  const Tile<T>& above, Span panel, Span terms) {
  std::vector<double> sums(static_cast<std::size_t>(panel.size()));
  using Wide = std::conditional_t<is_complex<T>, std::complex<double>, double>;
  std::vector<Wide> pivots(sums.size());
  for (Index j = 0; j < panel.size(); ++j) pivots[j] = diagonal(j, j);
  for (Index k = 0; k < terms.size(); ++k) {
    for (Index j = std::max<Index>(0, terms.begin + k + 1 - panel.begin); j < panel.size(); ++j) {
      // Dividing first keeps the product in range.
      const Wide term = routine == Routine::lu ? Wide{above(k, j)} / pivots[j] * Wide{beside(j, k)}
                                               : Wide{beside(j, k)} / pivots[j];
      sums[j] += std::norm(term);
    }
  }
  return sums;
}

// Independent errors grow with the root of their number.
template <class T>
Pivot first_insignificant(Routine routine, const std::vector<double>& cancelled, Span panel) {
  const double rounding = square(2 * std::numeric_limits<RealOf<T>>::epsilon());
  for (Index column = panel.begin + 1; const double sum : cancelled) {
    // Cholesky's pivot is the square of what it stores.
    const double growth = routine == Routine::cholesky ? square(sum) : sum;
    if (!(rounding * static_cast<double>(column) * growth < 1)) return static_cast<Pivot>(column);
    ++column;
  }
  return 0;
}

// Whether no entry is nearly large enough, beside the smallest pivot, for the test to fail. That is
// the usual case, and takes one vectorised pass.
template <class T>
bool has_ample_pivots(Routine routine, const Tile<T>& factors, Index order) {
  using Real = RealOf<T>;
  Real least = std::numeric_limits<Real>::max();
  for (Index j = 0; j < order; ++j) least = std::min(least, magnitude(factors(j, j)));
  // What a term may be, over its pivot. LU's has two entries in it, and Cholesky's is squared.
  const Real ratio =
      1 / (8 * std::numeric_limits<Real>::epsilon() * Real(order) * std::sqrt(Real(order)));
  const Real limit = routine == Routine::lu
                         ? std::sqrt(ratio * least)
                         : least * (routine == Routine::qr ? ratio : std::sqrt(ratio));
  const Tile<T> stored = factors.is_transposed ? factors.transposed() : factors;
  const bool has_upper = routine != Routine::cholesky || factors.is_transposed;
  const bool has_lower = routine == Routine::lu || !has_upper;
  int larger = 0;
  for (Index j = 0; j < order; ++j) {
    const T* const column = &stored(0, j);
    for (Index i = has_upper ? 0 : j, end = has_lower ? order : j + 1; i < end; ++i)
      larger += magnitude(column[i]) < limit ? 0 : 1;
  }
  return larger == 0 && std::isfinite(limit);
}

// A matrix may also have owners for only some of its elements, or for none.
template <class T>
void distribute_like(Runtime& runtime, const Buffer<T, 2>& copy, const Buffer<T, 2>& matrix) {
  const Ownership<2> owners = runtime.ownership(matrix);
  Index owned = 0;
  for (const Portion<2>& portion : owners) owned += portion.box.size();
  if (owned == matrix.size() && owned > 0) return runtime.distribute(copy, owners);
  for (const auto& [box, rank] : owners)
    runtime.distribute(copy.slice(box), Ownership<2>{{{{}, box.extent()}, rank}});
}

void refuse_if_found(Routine routine, Pivot column) {
  if (column == 0) return;
  throw Breakdown(
      fmt::format(
          "the matrix is {} in this precision: the pivot of column {} is only rounding error",
          routine == Routine::cholesky ? "not positive definite" : "singular", column),
      column);
}

// The ranks that have a panel's block row each sum their own terms, so that the row need not
// travel. The result has a column for each block of terms. A run of blocks has its sum in the
// first.
template <class T>
Part<T> submit_cancellations(const Graph<T>& graph, Routine routine, Index block, const Part<T>& a,
                             Span panel) {
  // QR's terms are in the block column.
  const Part<T> rows = routine == Routine::qr ? a.adjoint() : a;
  const auto blocks_before = [block](Index column) { return (column + block - 1) / block; };
  const Part<T> sums = graph.matrix(panel.size(), blocks_before(panel.end));
  // A block belongs to the part that has its first column.
  const auto blocks_of = [=](Rectangle part) {
    return Span{blocks_before(part.cols.begin), blocks_before(part.cols.end)};
  };
  const auto terms_of = [=](Rectangle part) {
    const Span own = blocks_of(part);
    return Span{std::min(panel.end, own.begin * block), std::min(panel.end, own.end * block)};
  };
  const auto above_of = [=](Span terms) {
    return Rectangle{routine == Routine::lu ? terms : panel, panel};
  };
  const auto sum_terms = [&](Rectangle part) {
    const Span terms = terms_of(part);
    if (terms.size() == 0) return;
    graph.submit(
        {.name = "test pivots", .reach = Reach::host, .elements = panel.length() * terms.length()},
        [=](const Algebra<T>& algebra, Tile<T> diagonal, Tile<T> beside, Tile<T> above,
            Tile<T> found) {
          algebra.fill(0, found);
          // A sum that overflows this precision fails the test, as it would in any other.
          for (Index j = 0;
               const double sum : cancellations(routine, diagonal, beside, above, panel, terms))
            found(j++, 0) = static_cast<RealOf<T>>(sum);
        },
        read(rows(panel, panel)), read(rows(panel, terms)), read(rows(above_of(terms).rows, panel)),
        overwrite(sums({0, panel.size()}, blocks_of(part))));
  };
  const Group<T> group(graph, rows, {{panel.begin, panel.begin + 1}, {0, panel.end}}, Mode::in);
  const auto read_by = [=](Rectangle part) {
    return std::vector<Rectangle>{
        {panel, panel}, {panel, terms_of(part)}, above_of(terms_of(part))};
  };
  group.submit("test pivots", sum_terms, group.reads(rows, read_by),
               group.overwrites(sums, [=](Rectangle part) {
                 return Rectangle{{0, panel.size()}, blocks_of(part)};
               }));
  return sums;
}

template <class T>
Buffer<Pivot> submit_verdicts(const Graph<T>& graph, Routine routine, Index block,
                              const Part<T>& a) {
  const std::vector<Span> panels = cut({0, std::min(a.rows(), a.cols())}, block);
  const Buffer<Pivot> verdicts = graph.numbers(std::ssize(panels));
  for (Index at = 0; const Span panel : panels) {
    // It reads the diagonal only to run on that tile's rank.
    graph.submit(
        {.name = "test pivots", .reach = Reach::host, .elements = 0},
        [routine, panel](const Algebra<T>& /*algebra*/, Tile<T> /*diagonal*/, Tile<T> parts,
                         Tile<Pivot> verdict) {
          std::vector<double> sums(static_cast<std::size_t>(parts.rows));
          for (Index k = 0; k < parts.cols; ++k) {
            for (Index j = 0; j < parts.rows; ++j) sums[j] += std::real(parts(j, k));
          }
          verdict(0, 0) = first_insignificant<T>(routine, sums, panel);
        },
        read(a(panel, panel)), read(submit_cancellations(graph, routine, block, a, panel)),
        overwrite(verdicts.slice(at, at + 1)));
    graph.drop_copies(a);
    ++at;
  }
  return verdicts;
}

}  // namespace

template <class T>
void require_significant_pivots(Routine routine, const Tile<T>& factors) {
  const Span all{0, std::min(factors.rows, factors.cols)};
  if (has_ample_pivots(routine, factors, all.end)) return;
  const Tile<T> beside = routine == Routine::qr ? factors.transposed() : factors;
  const std::vector<double> sums = cancellations(routine, factors, beside, factors, all, all);
  refuse_if_found(routine, first_insignificant<T>(routine, sums, all));
}

template <class T>
void detail::PivotTest::submit(const Graph<T>& graph, Index block, const Part<T>& factors,
                               const Part<T>& result) {
  std::call_once(is_submitted_,
                 [&] { verdicts_ = submit_verdicts(graph, routine_, block, factors); });
  for (const Span column : cut({0, result.cols()}, block)) {
    graph.submit(
        {.name = "check", .reach = Reach::host, .elements = 0},
        [routine = routine_](const Algebra<T>& /*algebra*/, Tile<Pivot> verdicts,
                             Tile<T> /*poisoned*/) {
          for (const Pivot column_found :
               std::span(verdicts.data(), static_cast<std::size_t>(verdicts.rows))) {
            refuse_if_found(routine, column_found);
          }
        },
        read(verdicts_), update(result({0, result.rows()}, column)));
  }
}

template <class T>
InversionTest<T>::InversionTest(const Graph<T>& graph, const Tiling& tiling, const Part<T>& a)
    : graph_(graph),
      tiling_(tiling),
      a_(a),
      original_(graph.matrix(a.rows(), a.cols())),
      largest_(graph.runtime().template buffer<T>(a.cols())),
      suspects_(graph.numbers(std::ssize(tiling.panels()))) {
  Runtime& runtime = graph.runtime();
  if (runtime.ranks() > 1) {
    distribute_like(runtime, original_.stored.columns, a.stored.columns);
    const auto copy = [](const Algebra<T>& algebra, Tile<T> from, Tile<T> to) {
      algebra.copy(from, to);
    };
    const auto keep = [&](Rectangle part) {
      graph.submit(
          {.name = "keep columns", .priority = tiling.priority({}, {}), .reach = Reach::host}, copy,
          read(a(part.rows, part.cols)), overwrite(original_(part.rows, part.cols)));
    };
    const Group<T> group(graph, original_, {{0, a.rows()}, {0, a.cols()}});
    group.submit("keep columns", keep, group.reads(a, [](Rectangle part) { return part; }));
    return;
  }
  // Nothing can start before the first panel has been copied, so all cores share each.
  std::vector<Span> strips;
  for (const Span panel : tiling.panels())
    std::ranges::copy(cut(panel, 32), std::back_inserter(strips));
  for (const Span column : strips) {
    graph.submit(
        {.name = "keep columns", .priority = tiling.priority({}, {}), .reach = Reach::host},
        [](const Algebra<T>& /*algebra*/, Tile<T> from, Tile<T> to, Tile<T> largest) {
          for (Index j = 0; j < from.cols; ++j) {
            const std::span values(&from(0, j), static_cast<std::size_t>(from.rows));
            std::ranges::copy(values, &to(0, j));
            largest(j, 0) = magnitude(std::ranges::max(values, {}, magnitude<T>));
          }
        },
        read(a({0, a.rows()}, column)), overwrite(original_({0, a.rows()}, column)),
        overwrite(largest_.slice(column.begin, column.end)));
  }
}

// The terms of a pivot are at most its column's entries, times what elimination has let them grow.
template <class T>
void InversionTest<T>::screen(Span panel, const Part<T>& factors) const {
  if (tiling_.ranks > 1) return;
  const auto order = static_cast<double>(a_.rows());
  const double suspect =
      2 * std::numeric_limits<RealOf<T>>::epsilon() * order * std::max(64.0, std::sqrt(order));
  const Index at = panel.begin / tiling_.outer;
  graph_.submit(
      {.name = "check",
       .priority = tiling_.priority(panel, panel),
       .reach = Reach::host,
       .elements = 0},
      [suspect](const Algebra<T>& /*algebra*/, Tile<T> tile, Tile<T> largest, Tile<Pivot> found) {
        found(0, 0) = 0;
        for (Index j = 0; j < tile.cols; ++j)
          found(0, 0) |= magnitude(tile(j, j)) <= suspect * std::real(largest(j, 0)) ? 1 : 0;
      },
      read(factors), read(largest_.slice(panel.begin, panel.end)),
      overwrite(suspects_.slice(at, at + 1)));
}

template <class T>
void InversionTest<T>::submit() const {
  const auto factorise = [graph = graph_, tiling = tiling_](const Part<T>& original,
                                                            const Part<T>& inverse) {
    submit_lu(graph, tiling, original, graph.numbers(original.rows()));
    detail::PivotTest(Routine::lu).submit(graph, tiling.outer, original, inverse);
  };
  // A task's children stay on its rank, so ranks cannot wait to see whether it is needed.
  if (tiling_.ranks > 1) return factorise(original_, a_);
  if (graph_.runtime().config().dry_run || a_.cols() == 0) return;
  graph_.runtime().submit(
      "test suspect pivots",
      [factorise](View<const Pivot> suspects, const Buffer<T, 2>& original,
                  const Buffer<T, 2>& inverse) {
        if (std::ranges::count(suspects, 1) > 0) factorise({{original}}, {{inverse}});
      },
      in(suspects_), weak(inout(original_.stored.columns)), weak(inout(a_.stored.columns)));
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(T)                                                                             \
  template void require_significant_pivots(Routine, const Tile<T>&);                               \
  template void detail::PivotTest::submit(const Graph<T>&, Index, const Part<T>&, const Part<T>&); \
  template class InversionTest<T>;
// NOLINTEND(bugprone-macro-parentheses)
HETRA_FOR_EACH_ELEMENT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::dense
