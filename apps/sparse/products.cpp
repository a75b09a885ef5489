// The kernels over a matrix's rows. They differ in what they do with a row's sum.
#include "inspected.hpp"

namespace hetra::sparse::detail {
namespace {

// Rows of very different lengths are balanced by the nested form of this sum.
template <class Finish>
constexpr auto over_csr =
    [](auto row, auto starts, auto columns, auto values, auto x, auto... rest) {
      const auto sum =
          k::sum(starts[row], starts[row + 1], [&](auto j) { return values[j] * x[columns[j]]; });
      Finish{}(row, sum, x, rest...);
    };

template <class Finish>
constexpr auto over_ellpack =
    [](auto row, auto starts, auto bases, auto offsets, auto values, auto x, auto... rest) {
      const auto slice = row >> ellpack_height_bits;
      const auto lane = row & ((1 << ellpack_height_bits) - 1);
      auto sum = k::var(row, typename decltype(x)::value_type{});
      k::loop(starts[slice], starts[slice + 1], [&](auto step) {
        const auto place = (step << ellpack_height_bits) + lane;
        const auto offset = offsets[place];
        // A compiler moves a load into the only branch that uses it, where it has to wait for the
        // condition. So padding gets the column -1 by arithmetic, and its value, 0, is multiplied.
        const auto value = values[place];
        const auto ones_if_padding = -((k::cast<Index>(offset) + 1) / (ellpack_padding + 1));
        const auto column = (bases[step] + k::cast<Index>(offset)) | ones_if_padding;
        auto element = k::var(row, typename decltype(x)::value_type{});
        k::when(column >= 0, [&] { element = x[column]; });
        sum += value * element;
      });
      Finish{}(row, sum, x, rest...);
    };

// An accelerator calls Finish{}(row, the row's sum, x, rest...), and the CPU
// Finish::on_cpu(its CpuProduct, rows, x, rest...).
template <class Finish, class T, class... Rest>
Future<> launch_over_rows(const Inspected<T>& a, const char* name, const Buffer<const T>& x,
                          Rest&&... rest) {
  const auto self = a.shared_from_this();
  const auto read_x = in(x, Finish::reads_own_rows ? a.multiplied_and_own : a.multiplied);
  const auto declared = cost([self](const Box<1>& rows) { return self->cost_of(rows); });
  if (!a.ellpack) {
    const auto entries = [self](const Box<1>& rows) { return self->entries_of(rows); };
    const Kernel kernel{name, over_csr<Finish>,
                        cpu([self](Box<1> rows, auto, auto, auto, auto... given) {
                          Finish::on_cpu(self->on_cpu, rows, given...);
                        })};
    return a.runtime.parallel_for(a.rows, kernel, in(a.starts), in(a.columns, entries),
                                  in(a.values, entries), read_x, std::forward<Rest>(rest)...,
                                  declared, on(a.division.distribution));
  }
  const auto slices = [](const Box<1>& rows) {
    const Box<1> own = SlicedEllpack<T>::slices_of(rows);
    return Box<1>{own.lo[0], own.hi[0] + 1};
  };
  const auto steps = [self](const Box<1>& rows) { return self->ellpack->steps_of(rows); };
  const auto places = [self](const Box<1>& rows) { return self->ellpack->places_of(rows); };
  const Kernel kernel{name, over_ellpack<Finish>,
                      cpu([self](Box<1> rows, auto, auto, auto, auto, auto... given) {
                        Finish::on_cpu(self->on_cpu, rows, given...);
                      })};
  return a.runtime.parallel_for(a.rows, kernel, in(a.ellpack->starts, slices),
                                in(a.ellpack->bases, steps), in(a.ellpack->offsets, places),
                                in(a.ellpack->values, places), read_x, std::forward<Rest>(rest)...,
                                declared, on(a.division.distribution));
}

struct Update {
  static constexpr bool reads_own_rows = false;

  // `adds` is a bool, which footprint inference can follow, so y is not sent where beta is 0.
  void operator()(auto row, auto sum, auto /*x*/, auto alpha, auto adds, auto beta, auto y) const {
    k::when(adds, [&] { y[row] = alpha * sum + beta * y[row]; }, [&] { y[row] = alpha * sum; });
  }
  template <class T>
  static void on_cpu(const CpuProduct<T>& a, Box<1> rows, auto x, T alpha, bool /*adds*/, T beta,
                     auto y) {
    a.update(rows, alpha, x.data(), beta, y.data());
  }
};

struct ProductAndDot {
  static constexpr bool reads_own_rows = true;

  void operator()(auto row, auto sum, auto p, auto q, auto pq) const {
    q[row] = sum;
    pq[0] += real_dot(p[row], sum);
  }
  static void on_cpu(const auto& a, Box<1> rows, auto p, auto q, auto pq) {
    pq[0] += static_cast<ElementOf<decltype(pq)>>(a.multiply_and_dot(rows, p.data(), q.data()));
  }
};

struct Relax {
  static constexpr bool reads_own_rows = true;

  void operator()(auto row, auto sum, auto x, auto has_weight, auto weight, auto scales, auto b,
                  auto y) const {
    const auto rest = b[row] - sum;
    y[row] = k::select(has_weight, x[row] + weight * scales[row] * rest, rest);
  }
  static void on_cpu(const auto& a, Box<1> rows, auto x, bool has_weight, auto weight, auto scales,
                     auto b, auto y) {
    has_weight ? a.relax(rows, weight, scales.data(), b.data(), x.data(), y.data())
               : a.residual(rows, b.data(), x.data(), y.data());
  }
};

// Neighbouring work items take the same entries, and neighbouring elements of x.
constexpr auto several_products = [](auto row, auto j, auto starts, auto columns, auto values,
                                     auto x, auto y) {
  auto sum = k::var(row, ElementOf<decltype(y)>{});
  k::loop(starts[row], starts[row + 1], [&](auto at) { sum += values[at] * x(columns[at], j); });
  y(row, j) = sum;
};

}  // namespace

template <Scalar T>
Future<> Inspected<T>::update(T alpha, const In& x, T beta, const Buffer<T>& y) const {
  const bool adds = beta != T{};
  return launch_over_rows<Update>(*this, "spmv", x, alpha, adds, beta, adds ? inout(y) : out(y));
}

template <Scalar T>
void Inspected<T>::multiply_and_dot(const In& p, const Buffer<T>& q,
                                    const Buffer<RealOf<T>>& pq) const {
  launch_over_rows<ProductAndDot>(*this, "cg product", p, out(q), reduce(pq, plus));
}

template <Scalar T>
void Inspected<T>::relax(std::optional<T> weight, const In& scales, const In& b, const In& x,
                         const Buffer<T>& y) const {
  launch_over_rows<Relax>(*this, "relax", x, weight.has_value(), weight.value_or(T{}), in(scales),
                          in(b), out(y));
}

template <Scalar T>
Future<> Inspected<T>::multiply_several(const Buffer<const T, 2>& x, const Buffer<T, 2>& y) const {
  const auto self = this->shared_from_this();
  const Index count = x.extent(1);
  const auto rows_in = [](const Box<2>& chunk) { return Box<1>{chunk.lo[0], chunk.hi[0]}; };
  const auto entries = [=](const Box<2>& chunk) { return self->entries_of(rows_in(chunk)); };
  const auto widened = [count](const Box<1>& box) {
    return Box<2>{{box.lo[0], 0}, {box.hi[0], count}};
  };
  const auto needed = [=](const Box<2>& chunk) {
    std::vector<Box<2>> boxes;
    std::ranges::transform(self->halos.of(rows_in(chunk)), std::back_inserter(boxes), widened);
    return boxes;
  };
  const auto by_rows = [self](Box<2> chunk, auto, auto, auto, View<const T, 2> from,
                              View<T, 2> to) { self->on_cpu.multiply_several(chunk, from, to); };
  const auto declared = cost([=](const Box<2>& chunk) {
    const Cost one = self->cost_of(rows_in(chunk));
    return Cost{one.flops * static_cast<double>(chunk.extent()[1]),
                one.bytes + 2 * sizeof(T) * static_cast<double>(chunk.size())};
  });
  Ownership<2> portions;
  for (const auto& [box, rank] : division.portions) portions.push_back({widened(box), rank});
  return this->runtime.parallel_for(y.extent(), Kernel{"spmm", several_products, cpu(by_rows)},
                                    in(starts), in(columns, entries), in(values, entries),
                                    in(x, needed), out(y), declared, on(portions));
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(T)                                                                             \
  template Future<> Inspected<T>::update(T, const In&, T, const Buffer<T>&) const;                 \
  template void Inspected<T>::multiply_and_dot(const In&, const Buffer<T>&,                        \
                                               const Buffer<RealOf<T>>&) const;                    \
  template void Inspected<T>::relax(std::optional<T>, const In&, const In&, const In&,             \
                                    const Buffer<T>&) const;                                       \
  template Future<> Inspected<T>::multiply_several(const Buffer<const T, 2>&, const Buffer<T, 2>&) \
      const;
// NOLINTEND(bugprone-macro-parentheses)
HETRA_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::sparse::detail
