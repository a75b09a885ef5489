#include <hetra/amr/snapshot.hpp>

#include <hetra/error.hpp>

#include <utility>

#include "mesh/geometry.hpp"
#include "output/totals.hpp"

namespace hetra::amr {
namespace {

// Kahan's, since the drift that a total shows is itself near rounding.
struct CompensatedSum {
  void add(double value) {
    const double term = value + lost;
    const double before = std::exchange(sum, sum + term);
    lost = term - (sum - before);
  }

  double sum = 0;
  double lost = 0;
};

}  // namespace

void Snapshot::for_each_cell(const std::function<void(const Sample&)>& visit) const {
  const std::vector<Geometry> geometries = geometries_of(domain, levels);
  std::vector<double> values(components.size());
  for (std::size_t level = 0; level < levels.size(); ++level) {
    std::vector<Cells> covered;
    for (std::size_t i = 0; level + 1 < levels.size() && i < levels[level + 1].grids.size(); ++i) {
      covered.push_back(coarsened(levels[level + 1].grids[i].cells, geometries[level + 1].ratio()));
    }
    const BoxIndex finer(std::move(covered));
    const Geometry& geometry = geometries[level];
    const std::array spacing{geometry.spacing(0), geometry.spacing(1), geometry.spacing(2)};
    Sample sample{{}, geometry.cell_volume(), values};
    for (const Grid& grid : levels[level].grids) {
      if (grid.values.empty()) continue;
      const auto size = static_cast<std::size_t>(grid.cells.size());
      for (const Cells& part : finer.uncovered(grid.cells)) {
        for_each_point(part, [&](const Point& cell) {
          const auto first = static_cast<std::size_t>(position_in(grid.cells, cell));
          for (std::size_t n = 0; n < values.size(); ++n) values[n] = grid.values[n * size + first];
          for (std::size_t d = 0; d < 3; ++d) {
            sample.centre[d] = domain.prob_lo[d] +
                               (static_cast<double>(cell[static_cast<int>(d)]) + 0.5) * spacing[d];
          }
          visit(sample);
        });
      }
    }
  }
}

double Snapshot::total(int component) const {
  if (component < 0 || component >= std::ssize(components)) {
    throw UsageError("there is no component " + std::to_string(component));
  }
  CompensatedSum total;
  for_each_cell([&](const Sample& sample) {
    total.add(sample.values[static_cast<std::size_t>(component)] * sample.volume);
  });
  return total.sum;
}

std::vector<double> coarsest_totals(Runtime& runtime, const Snapshot& own) {
  const double volume = Geometry(own.domain).cell_volume();
  std::vector<double> totals;
  for (std::size_t component = 0; component < own.components.size(); ++component) {
    std::vector<double> of_grids;
    for (const auto& [cells, values] : own.levels[0].grids) {
      if (values.empty()) continue;
      const auto size = static_cast<std::size_t>(cells.size());
      CompensatedSum total;
      for (const double value : std::span(values).subspan(component * size, size))
        total.add(value * volume);
      of_grids.push_back(total.sum);
    }
    CompensatedSum total;
    for (const std::vector<double>& of_rank : runtime.all_gather(of_grids)) {
      for (const double part : of_rank) total.add(part);
    }
    totals.push_back(total.sum);
  }
  return totals;
}

}  // namespace hetra::amr
