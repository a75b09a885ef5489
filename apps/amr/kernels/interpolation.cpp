#include "kernels/interpolation.hpp"

namespace hetra::amr {
namespace {

// An iteration has one coarse cell, so that its slopes are limited once for all of its fine ones.
template <int Dimensions>
constexpr Kernel interpolate{
    "interpolate", [](auto z, auto y, auto x, auto n, const auto& part, auto ratio, auto width,
                      auto to, auto coarse) {
      const auto at = offset_in(part.from, z, y, x);
      const auto centre = coarse(n, at);
      auto lowest = k::var(x, centre);
      auto highest = k::var(x, centre);
      const auto slope_along = [&](auto stride) {
        const auto before = coarse(n, at - stride);
        const auto after = coarse(n, at + stride);
        lowest = k::min(lowest, k::min(before, after));
        highest = k::max(highest, k::max(before, after));
        const auto left = 2 * (centre - before);
        const auto right = 2 * (after - centre);
        return k::clamp((after - before) / 2, k::min(k::max(left, right), 0.0),
                        k::max(k::min(left, right), 0.0));
      };
      const auto x_slope = slope_along(1);
      const auto y_slope = slope_along(part.from.row);
      auto z_slope = k::var(x, 0.0);
      if constexpr (Dimensions == 3) z_slope = slope_along(part.from.plane);

      // In a corner the slopes add up, so all are scaled alike.
      const auto edge = 0.5 - width / 2;
      const auto reach = (k::abs(x_slope) + k::abs(y_slope) + k::abs(z_slope)) * edge;
      const auto room = k::min(highest - centre, centre - lowest);
      const auto scale = k::select(reach > room, [&] { return room / reach; }, 1.0);
      const auto each_fine = [&](int axis, auto index, auto slope, auto value, const auto& body) {
        const auto first = index * ratio;
        k::loop(k::max(part.lo[axis] - first, 0), k::min(part.hi[axis] - first, ratio),
                [&](auto fine) { body(first + fine, value + slope * (fine * width - edge)); });
      };
      each_fine(2, z, z_slope * scale, centre, [&](auto l, auto in_plane) {
        each_fine(1, y, y_slope * scale, in_plane, [&](auto j, auto in_row) {
          each_fine(0, x, x_slope * scale, in_row,
                    [&](auto i, auto value) { to(n, offset_in(part.to, l, j, i)) = value; });
        });
      });
    }};

constexpr Kernel choose_cells{
    "choose cells", [](auto z, auto y, auto x, auto /*layer*/, const auto& part, auto ratio,
                       auto depth, auto to, auto coarse, auto trial, auto verdicts) {
      const auto each_fine = [&](const auto& bounded, const auto& body) {
        bounded(2, z * depth, depth, [&](auto l) {
          bounded(1, y * ratio, ratio,
                  [&](auto j) { bounded(0, x * ratio, ratio, [&](auto i) { body(l, j, i); }); });
        });
      };
      auto failures = k::var(x, 0);
      each_fine([](int /*axis*/, auto first, auto count,
                   const auto& body) { k::loop(first, first + count, body); },
                [&](auto l, auto j, auto i) {
                  failures += k::select(verdicts(0, offset_in(part.trial, l, j, i)) > 0, 0, 1);
                });
      const auto wanted = [&](int axis, auto first, auto count, const auto& body) {
        k::loop(k::max(first, part.lo[axis]), k::min(first + count, part.hi[axis]), body);
      };
      each_fine(wanted, [&](auto l, auto j, auto i) {
        k::loop(0, to.extent(0), [&](auto n) {
          to(n, offset_in(part.to, l, j, i)) =
              k::select(failures > 0, coarse(n, offset_in(part.from, z, y, x)),
                        trial(n, offset_in(part.trial, l, j, i)));
        });
      });
    }};

}  // namespace

InterpolationList::InterpolationList(const std::vector<Interpolation>& parts, const Point& ratio)
    : ratio_(ratio) {
  std::vector<InterpolationRow> rows;
  rows.reserve(parts.size());
  for (const auto& [fine, to, coarse, trial] : parts) {
    const Cells under = coarsened(fine, ratio);
    const Point lo = fine.lo - under.lo * ratio;
    InterpolationRow& row = rows.emplace_back(InterpolationRow{
        table_box({{}, under.extent()}), Corner{to.window, to.corner - lo}.strided(),
        Corner{coarse, under.lo}.strided(), Corner{trial, under.lo * ratio}.strided()});
    for (int d = 0; d < 3; ++d) {
      row.lo[d] = static_cast<int>(lo[d]);
      row.hi[d] = static_cast<int>(lo[d] + fine.extent()[d]);
    }
  }
  table_ = BoxTable(std::move(rows));
}

void InterpolationList::run(Sequence& sequence, const Field& to, const Field& coarse) const {
  const Index components = to.array.extent(0);
  const auto values = static_cast<double>(table_.items() * components);
  const auto fine = static_cast<double>(ratio_.size());
  const auto run_with = [&](const auto& kernel) {
    sequence.parallel_for(
        table_, components, kernel, static_cast<int>(ratio_[0]), 1 / static_cast<double>(ratio_[0]),
        out(to.array), in(coarse.array),
        cost(Cost{values * (50 + 3 * fine), values * (1 + fine) * sizeof(double)}));
  };
  ratio_[2] == 1 ? run_with(interpolate<2>) : run_with(interpolate<3>);
}

void InterpolationList::choose(Sequence& sequence, const Field& to, const Field& coarse,
                               const Field& trial, const Field& verdicts) const {
  const auto values =
      static_cast<double>(table_.items() * ratio_.size() * (2 * to.array.extent(0) + 1));
  sequence.parallel_for(table_, 1, choose_cells, static_cast<int>(ratio_[0]),
                        static_cast<int>(ratio_[2]), out(to.array), in(coarse.array),
                        in(trial.array), in(verdicts.array),
                        cost(Cost{values, values * sizeof(double)}));
}

}  // namespace hetra::amr
