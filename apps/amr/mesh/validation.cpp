#include "mesh/validation.hpp"

#include <hetra/error.hpp>

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <numeric>

#include "mesh/gridding.hpp"

namespace hetra::amr {
namespace {

template <class... Args>
void require(bool holds, fmt::format_string<const Args&...> message, const Args&... args) {
  if (!holds) throw UsageError(fmt::format(message, args...));
}

void require_consistent_axis(const Settings& settings, int d) {
  const char axis = "xyz"[d];
  const double lo = settings.domain.prob_lo[static_cast<std::size_t>(d)];
  const double hi = settings.domain.prob_hi[static_cast<std::size_t>(d)];
  require(std::isfinite(hi - lo) && lo < hi,
          "geometry.prob_hi ({}) must be above geometry.prob_lo ({}) in {}", hi, lo, axis);
  Index cells = settings.domain.n_cell[d];
  require(cells > 0, "amr.n_cell must be positive, and is {} in {}", cells, axis);
  Index ratio = 1;
  for (std::size_t level = 0; level < settings.levels.size(); ++level) {
    const LevelSettings& own = settings.levels[level];
    require(cells <= longest_side / ratio,
            "amr.n_cell and amr.max_level give level {} more than 2^30 cells in {}", level, axis);
    cells *= ratio;
    // Within these bounds the volume of a cell or of the domain neither overflows nor vanishes.
    require(hi - lo <= 1e100 && (hi - lo) / static_cast<double>(cells) >= 1e-100,
            "geometry.prob_hi - geometry.prob_lo ({}) must be at most 1e100, and leave the cells "
            "of level {} at least 1e-100, in {}",
            hi - lo, level, axis);
    const Index factor = own.blocking_factor[d];
    require(
        factor > 0 && factor <= longest_grid &&
            std::has_single_bit(static_cast<std::uint64_t>(factor % 3 == 0 ? factor / 3 : factor)),
        "amr.blocking_factor must be a power of 2, or three times one, up to 1024, and is {} in {}",
        factor, axis);
    require(
        std::lcm(factor, ratio) <= longest_grid,
        "amr.blocking_factor ({}) and amr.ref_ratio ({}) need grids of more than 1024 cells in {}",
        factor, ratio, axis);
    require(cells % factor == 0,
            "amr.n_cell gives level {} {} cells in {}, which amr.blocking_factor ({}) does not "
            "divide",
            level, cells, axis, factor);
    const Index most = own.max_grid_size[d];
    require(most >= ratio && most % factor == 0,
            "amr.max_grid_size ({}) must be a multiple of amr.blocking_factor ({}), and at least "
            "amr.ref_ratio, in {} on level {}",
            most, factor, axis, level);
    require(own.n_error_buf[d] >= 0 && own.n_error_buf[d] <= 32,
            "amr.n_error_buf must be from 0 to 32, and is {}", own.n_error_buf[d]);
    ratio = own.ref_ratio;
    require(ratio >= 2 && ratio <= 4, "amr.ref_ratio must be 2, 3 or 4, and is {}", ratio);
  }
}

bool is_same_domain(const Domain& a, const Domain& b) {
  bool is_same = a.dimensions == b.dimensions;
  for (int axis = 0; is_same && axis < a.dimensions; ++axis) {
    const auto d = static_cast<std::size_t>(axis);
    is_same = a.n_cell[axis] == b.n_cell[axis] && a.prob_lo[d] == b.prob_lo[d] &&
              a.prob_hi[d] == b.prob_hi[d] && a.is_periodic[d] == b.is_periodic[d];
  }
  return is_same;
}

std::string described(const Domain& domain) {
  std::string text;
  for (int d = 0; d < std::clamp(domain.dimensions, 0, 3); ++d) {
    const auto axis = static_cast<std::size_t>(d);
    text += fmt::format("{}{} cells from {} to {}{}", d == 0 ? "" : " by ", domain.n_cell[d],
                        domain.prob_lo[axis], domain.prob_hi[axis],
                        domain.is_periodic[axis] ? " (periodic)" : "");
  }
  return text;
}

}  // namespace

void require_consistent(const Settings& settings) {
  const int dimensions = settings.domain.dimensions;
  require(dimensions == 2 || dimensions == 3, "there must be 2 or 3 dimensions, not {}",
          dimensions);
  require(!settings.levels.empty(), "there must be settings for level 0");
  for (int d = 0; d < dimensions; ++d) require_consistent_axis(settings, d);
  require(settings.cfl > 0 && settings.cfl <= 1, "adv.cfl must be above 0 and at most 1, and is {}",
          settings.cfl);
  require(settings.grid_eff > 0 && settings.grid_eff <= 1,
          "amr.grid_eff must be above 0 and at most 1, and is {}", settings.grid_eff);
  require(settings.n_proper >= 0 && settings.n_proper <= 16,
          "amr.n_proper must be from 0 to 16, and is {}", settings.n_proper);
}

void require_consistent(const Snapshot& start, const Settings& settings, const Gridding& gridding) {
  require(is_same_domain(start.domain, settings.domain),
          "the checkpoint has another dimension, amr.n_cell or geometry: {}, and not {}",
          described(start.domain), described(settings.domain));
  require(!start.levels.empty() && start.levels.size() <= settings.levels.size(),
          "the checkpoint has {} levels, but amr.max_level is {}", start.levels.size(),
          settings.levels.size() - 1);
  BoxIndex above;
  for (std::size_t level = 0; level < start.levels.size(); ++level) {
    const Snapshot::Level& own = start.levels[level];
    require(level + 1 == start.levels.size() || own.ref_ratio == settings.levels[level].ref_ratio,
            "the checkpoint has another amr.ref_ratio, {} on level {}", own.ref_ratio, level);
    const Geometry& geometry = gridding.geometry(level);
    std::vector<Cells> boxes;
    bool is_sound = !own.grids.empty();
    for (const auto& [cells, values] : own.grids) {
      is_sound =
          is_sound && !cells.empty() && common(cells, geometry.cells()) == cells &&
          common(cells, shifted({{}, geometry.along_axes(longest_grid, 1)}, cells.lo)) == cells &&
          refined(coarsened(cells, geometry.ratio()), geometry.ratio()) == cells &&
          (level == 0 ||
           gridding.geometry(level - 1).is_covered(gridding.support(level, cells), above));
      boxes.push_back(cells);
    }
    // The search for holes takes as long as the domain is large, however small the grids are.
    if (is_sound && level == 0) {
      const Point& sides = geometry.cells().hi;
      is_sound = cells_in(boxes) ==
                 static_cast<double>(sides[0] * sides[1]) * static_cast<double>(sides[2]);
    }
    if (is_sound) above = BoxIndex(std::move(boxes));
    // Where two overlap, they cover more cells than either has.
    is_sound =
        is_sound && (level > 0 || above.covers(geometry.cells())) &&
        std::ranges::all_of(above.boxes(), [&](const Cells& box) { return above.covers(box); });
    require(is_sound, "the grids of the checkpoint's level {} do not fit together", level);
  }
}

}  // namespace hetra::amr
