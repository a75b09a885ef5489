#pragma once

#include <hetra/runtime.hpp>
#include <hetra/sparse/csr.hpp>

#include <cstdint>
#include <optional>
#include <vector>

#include "available_memory.hpp"
#include "placed_in_buffer.hpp"
#include "slices.hpp"

namespace hetra::sparse {

inline constexpr int ellpack_height_bits = 5;  // a warp
inline constexpr int ellpack_padding = 0xFFFF;

// The accelerators' format for regular rows. A step has a place for each row of its slice, so
// neighbouring work items read neighbouring entries. A column is the step's base plus 16 bits.
template <Scalar T>
struct SlicedEllpack {
  using Steps = Slicing<1 << ellpack_height_bits, 0, ellpack_padding - 1>;

  // Nothing if its padding would cost more than coalescing gives.
  static std::optional<SlicedEllpack> of(Runtime& runtime, const Csr<T>& csr) {
    auto found = Steps::starts_of(runtime, csr, 1.3);
    if (!found) return {};
    const Index steps = found->back();
    const Index places = steps * Steps::height;
    if (apps::shortage_of(2 * static_cast<double>(places) * (sizeof(T) + 2))) return {};
    SlicedEllpack made{placed_in_buffer(runtime, *found, Steps::first_slice(csr),
                                        slices_of({0, csr.rows}).size() + 1),
                       runtime.buffer<std::int32_t>(steps),
                       runtime.buffer<std::uint16_t>(places),
                       runtime.buffer<T>(places),
                       std::move(*found),
                       Steps::first_slice(csr)};
    made.fill(runtime, csr);
    return made;
  }

  static Box<1> slices_of(const Box<1>& rows) {
    return {rows.lo[0] / Steps::height, (rows.hi[0] + Steps::height - 1) / Steps::height};
  }
  Box<1> steps_of(const Box<1>& rows) const {
    const auto first_step_of = [&](Index slice) {
      return first_steps[std::clamp<Index>(slice - first_slice, 0, std::ssize(first_steps) - 1)];
    };
    return {first_step_of(slices_of(rows).lo[0]), first_step_of(slices_of(rows).hi[0])};
  }
  Box<1> places_of(const Box<1>& rows) const {
    return {steps_of(rows).lo[0] * Steps::height, steps_of(rows).hi[0] * Steps::height};
  }

  Buffer<std::int64_t> starts;
  Buffer<std::int32_t> bases;
  Buffer<std::uint16_t> offsets;
  Buffer<T> values;
  std::vector<std::int64_t> first_steps;  // those of `starts` that it holds, for footprints
  Index first_slice = 0;

 private:
  void fill(Runtime& runtime, const Csr<T>& csr) const {
    const auto all_bases = runtime.host_view(overwrite(bases));
    const auto all_offsets = runtime.host_view(overwrite(offsets));
    const auto all_values = runtime.host_view(overwrite(values));
    inspect_in_parts(runtime, std::ssize(first_steps) - 1, [&](Index slice, Index end) {
      for (Index step = first_steps[slice] - 1; slice < end; ++slice) {
        Steps::walk(
            csr, slice,
            [&](Index base) {
              all_bases[++step] = static_cast<std::int32_t>(base);
              std::fill_n(&all_offsets[step * Steps::height], Steps::height, ellpack_padding);
              std::fill_n(&all_values[step * Steps::height], Steps::height, T{});
            },
            [&](int lane, Index offset, Index entry) {
              all_offsets[step * Steps::height + lane] = static_cast<std::uint16_t>(offset);
              all_values[step * Steps::height + lane] = csr.values[entry];
            });
      }
    });
  }
};

}  // namespace hetra::sparse
