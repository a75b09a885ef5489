#include "placement.hpp"

#include <fmt/core.h>

#include <sstream>

#include "level.hpp"
#include "over_ranks.hpp"

namespace hetra::amr {
namespace {

struct Timing {
  double cells = 0;
  double seconds = 0;
};

Timing time_step(const Site& site, const Law& law, Domain domain, const Point& grid,
                 const Point& grids) {
  domain.n_cell = grid * grids;
  const Geometry geometry(domain);
  std::vector<Cells> boxes = chopped(geometry.cells(), grid, ones);
  const std::vector<const Site*> sites(boxes.size(), &site);
  Level level(law, std::make_shared<Layout>(geometry, law.shape, std::move(boxes), sites));
  level.initialise();
  Runtime& runtime = *site.runtime;
  // The first step compiles and allocates.
  double least = INFINITY;
  for (int step = 0; step < 3; ++step) {
    const double start = runtime.seconds();
    level.advance(0, 0, nullptr, nullptr);
    runtime.wait();
    least = std::min(least, runtime.seconds() - start);
  }
  return {static_cast<double>(geometry.cells().size()), least};
}

// From one grid up, until the cells and not the latency take the time.
Pace pace_of(const Site& site, const Law& law, const Settings& settings) {
  const Geometry geometry(settings.domain);
  const Point& most = settings.levels.back().max_grid_size;
  const Point grid =
      geometry.along_axes(each_axis([&](int d) { return std::clamp<Index>(most[d], 8, 32); }), 1);
  const Timing small = time_step(site, law, settings.domain, grid, ones);
  Timing large = small;
  // No larger than a level of this problem is likely to be.
  const Point finest = geometries_of(settings.domain, settings.levels).back().cells().hi;
  const double most_cells =
      std::min(static_cast<double>(finest[0] * finest[1]) * static_cast<double>(finest[2]) / 4,
               0x1p21 / law.shape.components);
  const Point growth = geometry.along_axes(2, 1);
  Point grids = ones;
  do {
    grids = grids * growth;
    large = time_step(site, law, settings.domain, grid, grids);
  } while (large.seconds < 8 * small.seconds &&
           large.cells * static_cast<double>(growth.size()) <= most_cells);
  const double slope =
      std::max(large.seconds - small.seconds, 0.1 * large.seconds) / (large.cells - small.cells);
  return {std::max(0.0, small.seconds - slope * small.cells), std::max(slope, 1e-15)};
}

// None unless the split is static. The runtime has checked the text.
std::vector<double> static_shares(const Runtime& runtime) {
  if (!runtime.config().split.starts_with("static")) return {};
  std::vector<double> shares;
  std::istringstream text(runtime.config().split);
  text.ignore(sizeof "static");
  for (double share = 0; text >> share; text.ignore()) shares.push_back(share);
  if (!shares.empty()) return shares;
  for (const DeviceInfo& device : runtime.devices()) shares.push_back(device.nominal_gflops);
  return shares;
}

}  // namespace

Placement::Rank Placement::own_rank(Runtime& runtime, const Law& law, const Settings& settings) {
  Rank own;
  const std::vector<double> given = static_shares(runtime);
  const std::vector<DeviceInfo> devices = runtime.devices();
  for (std::size_t index = 0; index < devices.size(); ++index) {
    const DeviceInfo& device = devices[index];
    const bool is_cpu = device.kind == DeviceKind::cpu;
    if (!is_cpu && (!device.has_double || runtime.config().check)) continue;
    own.sites.push_back(
        {&runtime, static_cast<int>(index), is_cpu ? "" : device.id(), device.budget});
    if (!given.empty()) own.fixed_shares.push_back(given.at(index));
  }
  if (own.sites.empty()) own.sites.push_back({&runtime});
  if (own.sites.size() == 1) own.fixed_shares = {1};
  if (!own.fixed_shares.empty()) return own;
  const Phase phase = runtime.phase("time the devices");
  for (const Site& site : own.sites) own.paces.push_back(pace_of(site, law, settings));
  return own;
}

Placement::Placement(Runtime& runtime, const Law& law, const Settings& settings)
    : shape_(law.shape) {
  if (runtime.config().dry_run) {
    throw UsageError("--dry-run: the grids of an adaptive run depend on what it computes");
  }
  Rank own;
  apps::privately(runtime, "time the devices", [&] { own = own_rank(runtime, law, settings); });
  if (runtime.ranks() == 1) {
    ranks_.push_back(std::move(own));
    return;
  }
  std::string written;
  for (const Site& site : own.sites) {
    written +=
        fmt::format("{} {} {} ", site.index, site.budget, site.is_cpu() ? "cpu" : site.device);
  }
  const auto paces = runtime.all_gather(own.paces);
  const auto shares = runtime.all_gather(own.fixed_shares);
  for (const std::string& theirs : runtime.all_gather(written)) {
    const auto rank = static_cast<int>(ranks_.size());
    ranks_.push_back({{}, paces[ranks_.size()], shares[ranks_.size()]});
    std::istringstream text(theirs);
    for (Site site{.runtime = &runtime, .rank = rank, .is_local = rank == runtime.rank()};
         text >> site.index >> site.budget >> site.device;) {
      if (site.device == "cpu") site.device.clear();
      ranks_.back().sites.push_back(site);
    }
  }
}

SharedLayout Placement::lay_out(const Geometry& geometry, std::vector<Cells> grids) const {
  const std::vector<std::size_t> ranks = owners_of(grids, std::vector<double>(ranks_.size(), 1));
  std::vector<const Site*> sites;
  while (sites.size() < grids.size()) {
    const auto& [own_sites, paces, fixed_shares] = ranks_[ranks[sites.size()]];
    const auto run = std::span<const Cells>(grids).subspan(
        sites.size(), std::ranges::equal_range(ranks, ranks[sites.size()]).size());
    for (const std::size_t owner :
         owners_of(run, paces.empty() ? fixed_shares : shares_of(cells_in(run), paces))) {
      sites.push_back(&own_sites[owner]);
    }
  }
  return std::make_shared<Layout>(geometry, shape_, std::move(grids), sites);
}

}  // namespace hetra::amr
