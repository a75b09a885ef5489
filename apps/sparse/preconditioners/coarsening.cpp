#include "preconditioners/coarsening.hpp"

#include <cmath>
#include <numeric>

#include "numbers.hpp"
#include "over_ranks.hpp"
#include "preconditioners/aggregates.hpp"
#include "rows.hpp"

namespace hetra::sparse {
namespace {

// Theory has 4/3 over the largest eigenvalue. This is over a bound on it, which is mostly loose.
constexpr double damping_of_prolongation = 1.5;

template <class T>
double scale_for(T diagonal) {
  return diagonal == T{} ? 0 : 1 / std::sqrt(double{std::abs(diagonal)});
}

// The number of size 1 that turns it to the positive axis.
template <class T>
T counter_phase(T value) {
  return value == T{} ? T{} : conjugate(value) / std::abs(value);
}

// A row of R A is used at once, so no product of two is ever stored.
template <class T>
class TripleProduct {
 public:
  TripleProduct(const Csr<T>& r, const Csr<T>& a, const Csr<T>& p) : r_(r), a_(a), p_(p) {}

  void append_row(Index row, Csr<T>& product) {
    const T* const factors = r_.values.data() + r_.start(row);
    ra_.add_rows(a_, CsrPattern::of(r_).columns_in({row, row + 1}),
                 [factors](std::size_t i) { return factors[i]; });
    rap_.add_product(ra_, p_);
    rap_.append_to(product);
  }

 private:
  const Csr<T>& r_;
  const Csr<T>& a_;
  const Csr<T>& p_;
  RowSum<T> ra_{a_.cols};
  RowSum<T> rap_{p_.cols};
};

template <class T>
Csr<T> product_of_three(const Csr<T>& r, const Division& coarse, const Csr<T>& a, const Csr<T>& p) {
  return built_by_rows<T>(coarse, p.cols, [&](const auto& for_parts) {
    TripleProduct<T> product(r, a, p);
    for_parts([&](Index row, Index end, Csr<T>& part) {
      for (; row < end; ++row) product.append_row(row, part);
    });
  });
}

// Gauss-Jordan elimination with complete pivoting, until what is left is rounding error. `left` is
// the matrix, by rows.
template <class Wide>
std::vector<Wide> gauss_jordan(std::vector<Wide> left, Index n, double rounding) {
  std::vector<Wide> right(left.size());
  for (Index i = 0; i < n; ++i) right[i * n + i] = 1;
  std::vector<Index> rows(static_cast<std::size_t>(n));
  std::iota(rows.begin(), rows.end(), 0);
  std::vector<Index> columns = rows;
  std::vector<Wide> inverse(left.size());
  Index rank = 0;
  for (double first_size = 0; rank < n; ++rank) {
    double size = 0;
    std::pair<Index, Index> best;
    for (Index i = rank; i < n; ++i) {
      for (Index j = rank; j < n; ++j) {
        const double square = std::norm(left[rows[i] * n + columns[j]]);
        if (square > size) size = square, best = {i, j};
      }
    }
    if (rank == 0) first_size = size;
    if (!(size > rounding * rounding * first_size)) break;
    std::swap(rows[rank], rows[best.first]);
    std::swap(columns[rank], columns[best.second]);
    const Index pivot_row = rows[rank] * n;
    for (Index row = 0; row < n * n; row += n) {
      if (row == pivot_row) continue;
      const Wide factor = left[row + columns[rank]] / left[pivot_row + columns[rank]];
      for (Index j = 0; j < n; ++j) left[row + j] -= factor * left[pivot_row + j];
      for (Index j = 0; j < n; ++j) right[row + j] -= factor * right[pivot_row + j];
    }
  }
  for (Index i = 0; i < rank; ++i) {
    for (Index j = 0; j < n; ++j)
      inverse[columns[i] * n + j] = right[rows[i] * n + j] / left[rows[i] * n + columns[i]];
  }
  for (Index i = rank; i < n; ++i) inverse[columns[i] * n + rows[i]] = 1;
  return inverse;
}

}  // namespace

template <Scalar T>
Coarsening<T>::Coarsening(const Csr<T>& a, const Division& rows, std::vector<T> diagonal,
                          bool is_hermitian)
    : a_(a), rows_(rows), is_hermitian_(is_hermitian), diagonal_(std::move(diagonal)) {
  std::vector<double> own(diagonal_.size(), 1);
  if (is_hermitian) std::ranges::transform(diagonal_, own.begin(), scale_for<T>);
  scales_ = for_columns(own);
}

template <Scalar T>
template <class Item>
apps::UntouchedArray<Item> Coarsening<T>::for_columns(const std::vector<Item>& of_own_rows) const {
  return apps::with_halo<Item>(rows_.runtime, rows_.portions, of_own_rows,
                               CsrPattern::of(a_).columns_in(rows_.own));
}

template <Scalar T>
std::vector<T> Coarsening<T>::smoother() const {
  std::vector<T> weights(diagonal_.size());
  for_own_rows(rows_, [&](Index first, Index end) {
    for (Index row = first; row < end; ++row) {
      double sum = 0;
      for (const Index at : entries_of_row(a_, row))
        sum += std::abs(a_.values[at]) * scales_[a_.columns[at]];
      const Index own = row - rows_.own.lo[0];
      if (sum > 0) weights[own] = counter_phase(diagonal_[own]) * RealOf<T>(scales_[row] / sum);
    }
  });
  return weights;
}

template <Scalar T>
std::vector<std::uint8_t> Coarsening<T>::strong_entries(double strength) const {
  // The smoother alone deals with a row whose other entries add up to less than this.
  constexpr double negligible = 0.1;
  std::vector<std::uint8_t> is_strong(a_.values.size());
  for_own_rows(rows_, [&](Index first, Index end) {
    for (Index row = first; row < end; ++row) {
      const auto size_of = [&](Index at) {
        return a_.columns[at] == row ? 0 : std::abs(a_.values[at]) * scales_[a_.columns[at]];
      };
      double largest = 0;
      double sum = 0;
      for (const Index at : entries_of_row(a_, row)) {
        largest = std::max(largest, size_of(at));
        sum += size_of(at);
      }
      if (sum <= negligible * scales_[row] * std::abs(diagonal_[row - rows_.own.lo[0]])) continue;
      for (const Index at : entries_of_row(a_, row))
        is_strong[at] = size_of(at) > strength * largest ? 1 : 0;
    }
  });
  return is_strong;
}

// A neighbour does not count if it is on another rank, or its row only fixes its value.
template <Scalar T>
double Coarsening<T>::skewness_of(Index row) const {
  double difference = 0;
  double total = 0;
  for (const Index at : entries_of_row(a_, row)) {
    const Index other = a_.columns[at];
    if (other == row || !rows_.owns(other) || a_.start(other + 1) - a_.start(other) == 1) continue;
    const auto end = a_.columns.begin() + a_.start(other + 1);
    const auto found = std::lower_bound(a_.columns.begin() + a_.start(other), end, row);
    const bool is_stored = found != end && *found == row;
    const double mirror = is_stored ? std::abs(a_.values[found - a_.columns.begin()]) : 0;
    difference += std::abs(std::abs(a_.values[at]) - mirror);
    total += std::abs(a_.values[at]) + mirror;
  }
  return total > 0 ? difference / total : 0;
}

// An aggregate's vector of ones, after one step of Jacobi with the strong entries. The weak ones
// are added to the diagonal, so that a constant is still interpolated exactly.
template <Scalar T>
Prolongation<T> Coarsening<T>::prolongation(double strength, bool smooths) const {
  const StrongGraph graph{CsrPattern::of(a_), strong_entries(strength)};
  Aggregates own = aggregate(graph, rows_.own);
  const Division coarse = Division::by_counts(rows_.runtime, own.count);
  for (std::int32_t& number : own.of_row) {
    if (number != Aggregates::none) number += static_cast<std::int32_t>(coarse.own.lo[0]);
  }
  const apps::UntouchedArray<std::int32_t> aggregate_of = for_columns(own.of_row);

  // Smoothing the row of a hub would tie every aggregate that it touches to every other.
  const Index longest = smooths
                            ? 20 + 10 * (a_.start(rows_.own.hi[0]) - a_.start(rows_.own.lo[0])) /
                                       std::max<Index>(1, rows_.own.size())
                            : 0;
  const auto add_row = [&](Index row, RowSum<T>& sum) {
    const auto add = [&](Index column, T value) {
      if (aggregate_of[column] != Aggregates::none) sum.add(aggregate_of[column], value);
    };
    if (a_.start(row + 1) - a_.start(row) > longest) return add(row, T{1});
    T lumped{};
    RealOf<T> strong = 0;
    for (const Index at : entries_of_row(a_, row)) {
      if (graph.is_strong[at] != 0) {
        strong += std::abs(a_.values[at]);
      } else {
        lumped += a_.values[at];
      }
    }
    // Where a flow dominates, smoothing would make the coarse matrix unstable.
    const double share = is_hermitian_ ? 1 : 1 - 2 * skewness_of(row);
    if (strong == 0 || share <= 0) return add(row, T{1});
    const T damping = counter_phase(diagonal_[row - rows_.own.lo[0]]) *
                      RealOf<T>(damping_of_prolongation * share) / (std::abs(lumped) + strong);
    add(row, T{1} - damping * lumped);
    for (const Index at : entries_of_row(a_, row)) {
      if (graph.is_strong[at] != 0) add(a_.columns[at], -damping * a_.values[at]);
    }
  };
  const auto work = [&](const auto& for_parts) {
    RowSum<T> sum(coarse.size);
    for_parts([&](Index row, Index end, Csr<T>& part) {
      for (; row < end; ++row) {
        add_row(row, sum);
        sum.append_to(part);
      }
    });
  };
  return {built_by_rows<T>(rows_, coarse.size, work), coarse};
}

template <Scalar T>
Csr<T> galerkin_product(const Csr<T>& r, const Division& coarse, const Csr<T>& a,
                        const Division& fine, const Csr<T>& p) {
  if (fine.portions.empty()) return product_of_three(r, coarse, a, p);
  const Csr<T> near = fetch_rows(a, fine, r.columns);
  return product_of_three(r, coarse, near, fetch_rows(p, fine, near.columns));
}

template <Scalar T>
bool would_fill_in(const Csr<T>& r, const Division& coarse, const Csr<T>& a, const Csr<T>& p) {
  TripleProduct<T> product(r, a, p);
  const Index stride = coarse.own.size() / 31 + 1;
  Csr<T> sample;
  for (Index row = coarse.own.lo[0] + stride / 2; row < coarse.own.hi[0]; row += stride)
    product.append_row(row, sample);
  const bool is_full = sample.entries() * stride > 2 * a.entries() + 100'000;
  return !coarse.first_of(is_full ? "yes" : "").empty();
}

template <Scalar T>
Csr<T> dense_inverse(const Csr<T>& a, const Division& rows) {
  using Wide = std::conditional_t<std::is_floating_point_v<T>, double, std::complex<double>>;
  const Csr<T> whole = whole_of(a, rows);
  const Index n = whole.rows;
  std::vector<double> scales;
  for (const T entry : rows.joined(diagonal_of(a, rows)))
    scales.push_back(entry == T{} ? 1 : scale_for(entry));
  std::vector<Wide> dense(static_cast<std::size_t>(n * n));
  for (Index row = 0; row < n; ++row) {
    for (const Index at : entries_of_row(whole, row)) {
      const Index column = whole.columns[at];
      dense[row * n + column] += Wide{whole.values[at]} * scales[row] * scales[column];
    }
  }
  dense = gauss_jordan(std::move(dense), n, std::pow(epsilon_of<T>, 0.75));
  Csr<T> inverse{whole.rows, whole.rows};
  for (Index row = 0; row < n; ++row) {
    for (std::int32_t column = 0; column < n && rows.owns(row); ++column) {
      inverse.columns.push_back(column);
      inverse.values.push_back(T(dense[row * n + column] * scales[row] * scales[column]));
    }
    inverse.starts.push_back(inverse.entries());
  }
  return inverse;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(T)                                                                             \
  template class Coarsening<T>;                                                                    \
  template Csr<T> galerkin_product(const Csr<T>&, const Division&, const Csr<T>&, const Division&, \
                                   const Csr<T>&);                                                 \
  template bool would_fill_in(const Csr<T>&, const Division&, const Csr<T>&, const Csr<T>&);       \
  template Csr<T> dense_inverse(const Csr<T>&, const Division&);
// NOLINTEND(bugprone-macro-parentheses)
HETRA_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::sparse
