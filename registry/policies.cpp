#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "parsing.hpp"
#include "placement/schedulers.hpp"
#include "registry.hpp"
#include "splitting/splitters.hpp"

namespace hetra::detail {
namespace {

std::vector<double> parse_shares(std::string_view list, std::span<const DeviceInfo> devices) {
  std::vector<double> shares;
  for (const std::string_view item : split_at_commas(list)) {
    const auto share = parse_number<double>(item);
    if (!share || !std::isfinite(*share) || *share < 0) {
      throw UsageError(
          fmt::format("split: '{}' is not a share, a number that is not negative", item));
    }
    shares.push_back(*share);
  }
  if (shares.size() != devices.size()) {
    std::vector<std::string> ids;
    for (const DeviceInfo& device : devices) ids.push_back(device.id());
    throw UsageError(
        fmt::format("split: static:{} needs one share for each device, in the order {}", list,
                    fmt::join(ids, ", ")));
  }
  const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
  if (sum <= 0 || !std::isfinite(sum)) {
    throw UsageError(fmt::format("split: the shares of static:{} add up to {}", list, sum));
  }
  return shares;
}

std::unique_ptr<Splitter> named_splitter(std::string_view name,
                                         std::span<const DeviceInfo> devices) {
  constexpr std::string_view with_shares = "static:";
  if (name == "auto") return policies::auto_splitter(devices);
  if (name == "static") return policies::static_splitter(policies::nominal_shares(devices));
  if (name.starts_with(with_shares)) {
    return policies::static_splitter(parse_shares(name.substr(with_shares.size()), devices));
  }
  throw UsageError(
      fmt::format("split: '{}' is not one of auto, static and static:SHARE,SHARE,...", name));
}

}  // namespace

std::unique_ptr<Splitter> make_splitter(const Config& config, std::span<const DeviceInfo> devices) {
  auto splitter = named_splitter(config.split, devices);
  if (config.shuffle == 0) return splitter;
  return policies::random_splitter(static_cast<int>(devices.size()), config.shuffle);
}

std::unique_ptr<Scheduler> make_scheduler(const Config& config,
                                          std::span<const DeviceInfo> devices) {
  const int count = static_cast<int>(devices.size());
  if (config.shuffle != 0) return policies::random_scheduler(count, config.shuffle);
  return policies::priority_scheduler(count);
}

}  // namespace hetra::detail

std::span<const hetra::PolicyInfo> hetra::Config::policies() {
  static constexpr PolicyInfo table[]{
      {"split", "auto", "learns each device's speed, and settles on one range for each"},
      {"split", "static", "one range for each device, by nominal speed or as static:0.3,0.7"},
  };
  return table;
}
