// Calls a stencil for the cells of a batch of patches, which lie one after another in a field.
#pragma once

#include <hetra/amr/field.hpp>
#include <hetra/k.hpp>
#include <hetra/kernel.hpp>

namespace hetra::amr::detail {

// The columns of a batch's table. `corner` is the offset of a patch's first valid cell.
struct PatchColumn {
  static constexpr int size = 0, low = 3, corner = 6, row = 7, plane = 8, count = 9;
};

// Planes start at multiples of this many elements, and a field has as many spare at each end.
inline constexpr Index vector_length = 8;

template <class Body>
struct StencilCode {
  template <class Argument>
  static auto given(const Argument& argument) {
    if constexpr (requires { argument.extent(0); }) {
      return FieldView<Argument>{argument};
    } else {
      return argument;
    }
  }

  // An item for each cell of the region. Those past a smaller patch's last have nothing to do.
  void operator()(auto patch, auto item, auto table, auto below, auto above, auto is_flat, auto x,
                  auto y, auto z, auto dx, auto dy, auto dz, auto... args) const {
    const auto column = [&](int which) { return table(patch, which); };
    const auto width = column(PatchColumn::size) + below + above;
    const auto height = column(PatchColumn::size + 1) + below + above;
    const auto depth = k::select(is_flat, 1, column(PatchColumn::size + 2) + below + above);
    const auto n = k::cast<int>(item);
    k::when(n < width * height * depth, [&] {
      const auto i = n % width - below;
      const auto j = n / width % height - below;
      const auto l = k::select(is_flat, 0, n / (width * height) - below);
      const auto row = column(PatchColumn::row);
      const auto plane = column(PatchColumn::plane);
      const auto in_plane = column(PatchColumn::corner) + i + j * row;
      const Cell<std::decay_t<decltype(row)>, decltype(x)> cell{
          {in_plane + l * plane, row, plane},
          {in_plane, row, plane},
          {x + (column(PatchColumn::low) + i + 0.5) * dx,
           y + (column(PatchColumn::low + 1) + j + 0.5) * dy,
           z + (column(PatchColumn::low + 2) + l + 0.5) * dz}};
      Body{}(cell, given(args)...);
    });
  }

  struct Frame {
    Index corner, row, plane;
    int below;
    std::array<int, 3> low;
    std::array<double, 3> origin, spacing;
  };

  // Rows of a few vectors would spend their time in the scalar tails. So a plane is one loop of
  // whole vectors, which also runs over the margins between the region's rows.
  template <class... Args>
  static void whole(View<const int, 2> table, int below, int above, bool is_flat, double x,
                    double y, double z, double dx, double dy, double dz, Args... args) {
    constexpr Kernel planes{
        "stencil", [](Index l, Index in_plane, Frame frame, auto... views) {
          const auto row = static_cast<int>(frame.row);
          const auto n = static_cast<int>(in_plane - frame.corner) + frame.below * (row + 1);
          // Unlike a division of integers, this vectorises.
          const auto rows = static_cast<int>((n + 0.5) * (1.0 / row));
          const auto centre = [&](std::size_t axis, int index) {
            return frame.origin[axis] + (frame.low[axis] + index + 0.5) * frame.spacing[axis];
          };
          const Cell<Index, double> cell{
              {in_plane + l * frame.plane, frame.row, frame.plane},
              {in_plane, frame.row, frame.plane},
              {centre(0, n - rows * row - frame.below), centre(1, rows - frame.below),
               centre(2, static_cast<int>(l))}};
          Body{}(cell, views...);
        }};
    for (Index patch = 0; patch < table.extent(0); ++patch) {
      const int* const column = &table(patch, 0);
      const int* const size = column + PatchColumn::size;
      const int* const low = column + PatchColumn::low;
      const Frame frame{column[PatchColumn::corner],
                        column[PatchColumn::row],
                        column[PatchColumn::plane],
                        below,
                        {low[0], low[1], low[2]},
                        {x, y, z},
                        {dx, dy, dz}};
      const Index first = frame.corner - below * (frame.row + 1);
      const Index last = frame.corner + (size[1] + above - 1) * frame.row + size[0] + above - 1;
      run_here(Box<2>{{is_flat ? 0 : -below, first / vector_length * vector_length},
                      {is_flat ? 1 : size[2] + above, (last / vector_length + 1) * vector_length}},
               planes, frame, given(args)...);
    }
  }
};

}  // namespace hetra::amr::detail
