#include "hierarchy.hpp"

#include <fmt/format.h>

#include "available_memory.hpp"
#include "capture.hpp"
#include "mesh/validation.hpp"
#include "regrid.hpp"
#include "survey.hpp"

namespace hetra::amr {

Hierarchy::Hierarchy(Runtime& runtime, const Settings& settings,
                     std::shared_ptr<const Physics> physics)
    : runtime_(runtime),
      settings_(settings),
      gridding_(settings, checked(physics).ghost_cells()),
      law_(std::make_shared<Law>(std::move(physics), settings, gridding_.geometries())) {
  if (runtime.config().dry_run && !runtime.config().as_rank)
    throw UsageError("--dry-run: the grids of an adaptive run depend on what it computes");
  // From here on the ranks work together, so that a failure on one ends all.
  runtime.exchange<double>({}, {});
}

void Hierarchy::require_memory(std::size_t level, double cells, double grids) {
  // The states of a step and a snapshot; a grid's plans and pending tasks.
  const double copies = runtime_.config().dry_run ? 0 : law_->stages > 1 ? 4 : 3;
  const double bytes =
      (copies * cells * law_->components * sizeof(double) + 16384 * grids) / runtime_.ranks();
  if (bytes <= 1.25 * largest_level_bytes_) return;
  if (const auto shortage = apps::shortage_of(bytes)) {
    throw UsageError(fmt::format(
        "level {}, with {:.3g} cells in {:.3g} grids, {}: lower amr.n_cell or amr.max_level", level,
        cells, grids, *shortage));
  }
  largest_level_bytes_ = bytes;
}

Level Hierarchy::make_level(std::size_t level, LevelGrids grids) {
  require_memory(level, static_cast<double>(grids.cells()), static_cast<double>(grids.count()));
  const std::vector<Cells> own = grids.own();
  std::vector<Index> sizes(own.size());
  std::ranges::transform(own, sizes.begin(), &Cells::size);
  const Geometry& geometry = gridding_.geometry(level);
  const Point sample = geometry.along_axes(32, 1);
  const Cost for_each_cell{
      law_->step.flops_on(sample, law_->dimensions) / static_cast<double>(sample.size()),
      static_cast<double>(law_->components) * sizeof(double)};
  const std::string name = fmt::format("the grids of level {}", level);
  return Level(std::make_shared<Layout>(runtime_, law_, geometry,
                                        std::make_shared<LevelGrids>(std::move(grids)), own,
                                        Placement(runtime_, name, sizes, for_each_cell)));
}

void Hierarchy::rebalance(double time) {
  for (std::size_t level = 0; level < levels_.size(); ++level) {
    const Layout& layout = *levels_[level].layout();
    // A rank whose grids move has to send again, and then all have to.
    levels_[level].forget_messages();
    std::optional<Placement> better = layout.placement().revised();
    if (!better) continue;
    const Phase phase = runtime_.phase("move grids");
    Level moved(std::make_shared<Layout>(runtime_, law_, layout.geometry(), layout.grids(),
                                         layout.grids()->own(), std::move(*better)));
    moved.take_over(&levels_[level], nullptr, time);
    levels_[level] = std::move(moved);
    if (level + 1 < levels_.size()) levels_[level + 1].forget_coarse_level();
  }
}

void Hierarchy::initialise() {
  // Even listing the grids could take too much.
  double cells = 1;
  double grids = 1;
  for (int d = 0; d < settings_.domain.dimensions; ++d) {
    cells *= static_cast<double>(settings_.domain.n_cell[d]);
    grids *= static_cast<double>(
        divided_up(settings_.domain.n_cell[d], settings_.levels[0].max_grid_size[d]));
  }
  require_memory(0, cells, grids);
  levels_.push_back(make_level(0, {gridding_.coarsest_districts(), gridding_.cutting(0), role()}));
  levels_[0].initialise();
  // Each round can add one level.
  for (std::size_t count = 1; count == levels_.size() && count < settings_.levels.size(); ++count) {
    refine(0, 0, true);
  }
  for (std::size_t level = levels_.size() - 1; level > 0; --level) {
    levels_[level].correct(levels_[level - 1], std::nullopt);
  }
}

void Hierarchy::restart(const Snapshot& start,
                        const std::function<void(std::size_t level, std::size_t grid)>& load) {
  if (runtime_.config().dry_run) throw UsageError("--as-rank cannot plan a restart");
  if (start.components != physics().components()) {
    throw UsageError(
        fmt::format("the checkpoint has other components than this problem: {}, and not {}",
                    fmt::join(start.components, ", "), fmt::join(physics().components(), ", ")));
  }
  require_consistent(start, settings_, gridding_);
  for (const Snapshot::Level& level : start.levels) {
    std::vector<Cells> grids(level.grids.size());
    std::ranges::transform(level.grids, grids.begin(), &Snapshot::Grid::cells);
    levels_.push_back(make_level(levels_.size(), LevelGrids::as_listed(grids, role())));
  }
  runtime_.together([&] {
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      const std::vector<LevelGrids::Grid> owners = levels_[level].layout()->grids()->all();
      for (std::size_t place = 0; const Snapshot::Grid& grid : start.levels[level].grids) {
        if (owners[place++].rank != runtime_.rank()) continue;
        load(level, place - 1);
        if (std::ssize(grid.values) == grid.cells.size() * law_->components) continue;
        throw UsageError(fmt::format(
            "the grids of the checkpoint's level {} do not fit together with their values", level));
      }
    }
  });
  for (std::size_t level = 0; level < levels_.size(); ++level) {
    restore(runtime_, levels_[level], start.levels[level]);
  }
  runtime_.wait();
}

void Hierarchy::refine(std::size_t base, double time, bool initialises) {
  const Phase phase = runtime_.phase("regrid");
  std::vector<std::function<std::vector<Point>()>> answers;
  for (std::size_t level = base; level < std::min(levels_.size(), settings_.levels.size() - 1);
       ++level) {
    answers.push_back(ask_tags(levels_[level], above(level), time, gridding_.block(level),
                               gridding_.tag_buffer(level)));
  }
  std::vector<std::vector<Point>> tags;
  tags.reserve(answers.size());
  runtime_.together([&] {
    for (auto& answer : answers) tags.push_back(answer());
  });
  const LevelGrids& kept = *levels_[base].layout()->grids();
  if (base == 0) have_bands_moved_ = !have_bands_moved_;
  std::vector<Districts> finer =
      runtime_.config().dry_run
          ? imagined_clusters(gridding_, base, kept, tags.size(), have_bands_moved_ == (base == 0))
          : finer_clusters(runtime_, gridding_, base, kept, std::move(tags));

  std::size_t level = base;
  bool has_changed = false;
  for (Districts& districts : finer) {
    Level* const old = ++level < levels_.size() ? &levels_[level] : nullptr;
    const bool is_under_change = has_changed;
    has_changed = old == nullptr || old->layout()->grids()->districts() != districts;
    if (!has_changed) {
      if (is_under_change) old->forget_coarse_level();
      continue;
    }
    Level made = make_level(level, {std::move(districts), gridding_.cutting(level), role()});
    initialises ? made.initialise() : made.take_over(old, &levels_[level - 1], time);
    if (old != nullptr) {
      *old = std::move(made);
    } else {
      levels_.push_back(std::move(made));
    }
  }
  while (levels_.size() > level + 1) levels_.pop_back();
}

}  // namespace hetra::amr
