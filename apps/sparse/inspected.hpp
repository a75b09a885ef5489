// A matrix in each of its formats, and the kernels over its rows.
#pragma once

#include <hetra/hetra.hpp>
#include <hetra/sparse/sparse_matrix.hpp>

#include <memory>
#include <mutex>
#include <optional>

#include "cpu_product.hpp"
#include "division.hpp"
#include "halos.hpp"
#include "numbers.hpp"
#include "operator_state.hpp"
#include "sliced_ellpack.hpp"

namespace hetra::sparse::detail {

template <Scalar T>
class Inspected final : public OperatorState<T>, public std::enable_shared_from_this<Inspected<T>> {
 public:
  using In = Buffer<const T>;

  // `keeper` owns `matrix`, or is null if the program does. All ranks call it.
  Inspected(const Csr<T>& matrix, std::shared_ptr<const Csr<T>> keeper, Division own_rows,
            Formats wanted);
  static std::shared_ptr<const Inspected> owning(Csr<T>&& matrix, Division own_rows,
                                                 Formats wanted);

  void apply(const In& x, const Buffer<T>& y) const override { update(1, x, 0, y); }
  // y = alpha A x + beta y
  Future<> update(T alpha, const In& x, T beta, const Buffer<T>& y) const;
  Future<> multiply_several(const Buffer<const T, 2>& x, const Buffer<T, 2>& y) const;
  // q = A p, and pq gains the real part of conj(p) . q.
  void multiply_and_dot(const In& p, const Buffer<T>& q, const Buffer<RealOf<T>>& pq) const;
  // y = x + weight scales (b - A x), element by element; without a weight, y = b - A x.
  void relax(std::optional<T> weight, const In& scales, const In& b, const In& x,
             const Buffer<T>& y) const;

  // What asymmetry_of() and infinity_in() say, found when first asked for.
  const std::string& asymmetry() const;
  const std::string& infinity() const;
  // Throws UsageError on all ranks unless `other` has its entries in the same places.
  void require_same_pattern(std::uint64_t other) const;
  std::uint64_t pattern_digest() const;

  Box<1> entries_of(const Box<1>& part) const {
    return {csr.start(part.lo[0]), csr.start(part.hi[0])};
  }

  // Each row also writes y, and on average brings in one new element of x.
  Cost cost_of(const Box<1>& part) const {
    constexpr double flops = std::is_floating_point_v<T> ? 2 : 8;
    const bool is_csr = !ellpack && !on_cpu.has_diagonals();
    const double index_bytes = is_csr ? 4 : ellpack ? 2 : 0.625;
    const auto entries = static_cast<double>(entries_of(part).size());
    return {flops * entries,
            entries * (sizeof(T) + index_bytes) +
                static_cast<double>(part.size()) * ((is_csr ? 8 : 1) + 2 * sizeof(T))};
  }

  const std::shared_ptr<const Csr<T>> owned;
  const Csr<T>& csr;
  const Division division;
  const Formats formats;
  // Before all that uses the arrays, since it checks them.
  const Halos halos{this->runtime, CsrPattern::of(csr), division.portions};
  // Of x, and of an x that is also read in the rows themselves. A launch keeps this object alive.
  using Footprint = FixedFootprint<std::function<std::vector<Box<1>>(const Box<1>&)>>;
  const Footprint multiplied{[this](const Box<1>& part) { return halos.of(part); }};
  const Footprint multiplied_and_own{[this](const Box<1>& part) {
    std::vector<Box<1>> boxes = halos.of(part);
    boxes.push_back(part);
    return boxes;
  }};
  CpuProduct<T> on_cpu{csr};
  std::optional<SlicedEllpack<T>> ellpack;
  Buffer<const std::int64_t> starts;  // of all rows, as kernels count them
  const Buffer<const std::int32_t> columns = buffer_of(csr.columns);
  const Buffer<const T> values = buffer_of(csr.values);

 private:
  template <class Element>
  Buffer<const Element> buffer_of(const std::vector<Element>& array) const {
    if (!owned) return this->runtime.wrap(array);
    return this->runtime.adopt(std::shared_ptr<const std::vector<Element>>(owned, &array));
  }

  mutable std::once_flag is_compared_;
  mutable std::string asymmetry_;
  mutable std::once_flag is_searched_;
  mutable std::string infinity_;
};

}  // namespace hetra::sparse::detail
