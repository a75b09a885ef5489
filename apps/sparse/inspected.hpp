// A matrix in each of its formats, and the launch of a kernel over its rows.
#pragma once

#include <hetra/hetra.hpp>
#include <hetra/sparse/sparse_matrix.hpp>

#include <memory>
#include <optional>

#include "cpu_product.hpp"
#include "halos.hpp"
#include "over_ranks.hpp"
#include "sliced_ellpack.hpp"

namespace hetra::sparse::detail {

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

template <Scalar T>
struct Inspected : std::enable_shared_from_this<Inspected<T>> {
  Inspected(Runtime& owner, const Csr<T>& matrix, bool convert_for_cpu, bool convert_for_others)
      : runtime(owner), csr(matrix) {
    apps::privately(runtime, "inspect matrix", [&] {
      if (convert_for_cpu) on_cpu.use(Diagonals<T>::of(runtime, csr));
      if (convert_for_others) ellpack = SlicedEllpack<T>::of(runtime, csr);
    });
  }

  Box<1> entries_of(const Box<1>& rows) const {
    return {csr.starts[static_cast<std::size_t>(rows.lo[0])],
            csr.starts[static_cast<std::size_t>(rows.hi[0])]};
  }

  // Each row also writes y, and on average brings in one new element of x.
  Cost cost_of(const Box<1>& rows) const {
    constexpr double flops = std::is_floating_point_v<T> ? 2 : 8;
    const bool is_csr = !ellpack && !on_cpu.has_diagonals();
    const double index_bytes = is_csr ? 4 : ellpack ? 2 : 0.625;
    const auto entries = static_cast<double>(entries_of(rows).size());
    return {flops * entries,
            entries * (sizeof(T) + index_bytes) +
                static_cast<double>(rows.size()) * ((is_csr ? 8 : 1) + 2 * sizeof(T))};
  }

  // An accelerator calls Finish{}(row, the row's sum, x, rest...), and the CPU
  // Finish::on_cpu(its CpuProduct, rows, x, rest...).
  template <class Finish, class... Rest>
  Future<> launch(const char* name, const Buffer<const T>& x, Rest&&... rest) const {
    const auto self = this->shared_from_this();
    const auto read_x = in(x, [self](const Box<1>& rows) {
      std::vector<Box<1>> boxes = self->halos.of(rows);
      if (Finish::reads_own_rows) boxes.push_back(rows);
      return boxes;
    });
    const auto declared = cost([self](const Box<1>& rows) { return self->cost_of(rows); });
    if (!ellpack) {
      const auto entries = [self](const Box<1>& rows) { return self->entries_of(rows); };
      const Kernel kernel{name, over_csr<Finish>,
                          cpu([self](Box<1> rows, auto, auto, auto, auto... given) {
                            Finish::on_cpu(self->on_cpu, rows, given...);
                          })};
      return runtime.parallel_for(csr.rows, kernel, in(starts), in(columns, entries),
                                  in(values, entries), read_x, std::forward<Rest>(rest)...,
                                  declared, on(halos.division()));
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
    return runtime.parallel_for(csr.rows, kernel, in(ellpack->starts, slices),
                                in(ellpack->bases, steps), in(ellpack->offsets, places),
                                in(ellpack->values, places), read_x, std::forward<Rest>(rest)...,
                                declared, on(halos.division()));
  }

  Runtime& runtime;
  const Csr<T>& csr;
  Halos halos{runtime, csr.starts, csr.columns, csr.cols};  // first, since it checks the arrays
  CpuProduct<T> on_cpu{csr};
  std::optional<SlicedEllpack<T>> ellpack;
  Buffer<const std::int64_t> starts = runtime.wrap(csr.starts);
  Buffer<const std::int32_t> columns = runtime.wrap(csr.columns);
  Buffer<const T> values = runtime.wrap(csr.values);
};

}  // namespace hetra::sparse::detail
