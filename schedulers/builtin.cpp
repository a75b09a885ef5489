#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "parsing.hpp"
#include "placement/schedulers.hpp"
#include "registry.hpp"
#include "splitting/splitters.hpp"

namespace hetra::detail {
namespace {

// What follows the colon of `split`, or else the nominal speeds.
std::vector<double> shares_in(std::string_view split, std::span<const DeviceInfo> devices) {
  if (split.find(':') == split.npos) return policies::nominal_shares(devices);
  const std::string_view list = split.substr(split.find(':') + 1);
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
    throw UsageError(fmt::format("split: {} needs one share for each device, in the order {}",
                                 split, fmt::join(ids, ", ")));
  }
  const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
  if (sum <= 0 || !std::isfinite(sum)) {
    throw UsageError(fmt::format("split: the shares of {} add up to {}", split, sum));
  }
  return shares;
}

struct SchedulerRow {
  PolicyInfo info;
  std::unique_ptr<Scheduler> (*make)(const PolicyContext&);
};

constexpr std::array scheduler_rows{
    SchedulerRow{{"scheduler", "auto", "the same as heft"}, policies::heft_scheduler},
    SchedulerRow{{"scheduler", "eager", "one queue, oldest first, for any device with room"},
                 policies::eager_scheduler},
    SchedulerRow{{"scheduler", "ws", "a queue for each device, from which idle ones steal"},
                 policies::work_stealing_scheduler},
    SchedulerRow{
        {"scheduler", "priority", "one queue, most urgent first, for any device with room"},
        policies::priority_scheduler},
    SchedulerRow{
        {"scheduler", "locality", "a device with room takes the task whose data is nearest"},
        policies::locality_scheduler},
    SchedulerRow{{"scheduler", "heft", "the earliest finish by the learned times, copies counted"},
                 policies::heft_scheduler},
};

struct SplitterRow {
  PolicyInfo info;
  bool takes_shares = false;
  std::unique_ptr<Splitter> (*make)(const PolicyContext&, std::vector<double> shares);
};

constexpr std::array splitter_rows{
    SplitterRow{{"split", "auto", "learns each device's speed, and settles on one range for each"},
                false,
                [](const PolicyContext& context, std::vector<double>) {
                  return policies::auto_splitter(context);
                }},
    SplitterRow{
        {"split", "static", "one range for each device, by nominal speed or as static:0.3,0.7"},
        true,
        [](const PolicyContext&, std::vector<double> shares) {
          return policies::static_splitter(std::move(shares));
        }},
    SplitterRow{{"split", "dynamic", "equal chunks, for whichever device is idle"},
                false,
                [](const PolicyContext& context, std::vector<double>) {
                  return policies::dynamic_splitter(context.devices);
                }},
    SplitterRow{{"split", "hguided", "shrinking chunks, by nominal speed or as hguided:0.3,0.7"},
                true,
                [](const PolicyContext& context, std::vector<double> shares) {
                  return policies::hguided_splitter(context.devices, std::move(shares));
                }},
};

template <class Rows, class Policy>
[[noreturn]] void refuse_policy(std::string_view name, const Rows& rows,
                                const PolicyMakers<Policy>& own) {
  std::vector<std::string_view> names;
  names.reserve(rows.size() + own.size());
  for (const auto& row : rows) names.push_back(row.info.name);
  for (const auto& entry : own) names.push_back(entry.first);
  throw UsageError(fmt::format("{}: '{}' is not one of {}", rows.front().info.option, name,
                               fmt::join(names, ", ")));
}

// Null if the program has none of that name.
template <class Policy>
std::unique_ptr<Policy> programs_own(const std::string& name, const PolicyMakers<Policy>& own,
                                     const PolicyContext& context) {
  const auto maker = own.find(name);
  if (maker == own.end()) return nullptr;
  if (auto policy = maker->second ? maker->second(context) : nullptr) return policy;
  throw UsageError(fmt::format("the function that is to make the policy '{}' makes none", name));
}

std::unique_ptr<Splitter> named_splitter(const Config& config, const PolicyContext& context) {
  if (auto own = programs_own(config.split, config.splitters, context)) return own;
  const std::string_view split = config.split;
  for (const SplitterRow& row : splitter_rows) {
    if (split.substr(0, row.takes_shares ? split.find(':') : split.npos) != row.info.name) continue;
    return row.make(context, shares_in(split, context.devices));
  }
  refuse_policy(split, splitter_rows, config.splitters);
}

std::unique_ptr<Scheduler> named_scheduler(const Config& config, const PolicyContext& context) {
  if (auto own = programs_own(config.scheduler, config.schedulers, context)) return own;
  for (const SchedulerRow& row : scheduler_rows) {
    if (config.scheduler == row.info.name) return row.make(context);
  }
  refuse_policy(config.scheduler, scheduler_rows, config.schedulers);
}

}  // namespace

bool splits_freely(const Config& config) {
  return config.split == "auto" && !config.splitters.contains("auto") && config.shuffle == 0 &&
         !config.tune;
}

bool places_freely(const Config& config) {
  return config.scheduler == "auto" && !config.schedulers.contains("auto") && config.shuffle == 0 &&
         !config.tune;
}

std::unique_ptr<Splitter> make_splitter(const Config& config, const PolicyContext& context) {
  auto splitter = named_splitter(config, context);
  if (config.shuffle == 0) return splitter;
  return policies::random_splitter(static_cast<int>(context.devices.size()), config.shuffle);
}

std::unique_ptr<Scheduler> make_scheduler(const Config& config, const PolicyContext& context) {
  auto scheduler = named_scheduler(config, context);
  if (config.shuffle == 0) return scheduler;
  return policies::random_scheduler(static_cast<int>(context.devices.size()), config.shuffle);
}

}  // namespace hetra::detail

std::span<const hetra::PolicyInfo> hetra::Config::policies() {
  using namespace detail;
  static constexpr auto table = [] {
    std::array<PolicyInfo, scheduler_rows.size() + splitter_rows.size()> all;
    const auto next = std::ranges::transform(scheduler_rows, all.begin(), &SchedulerRow::info).out;
    std::ranges::transform(splitter_rows, next, &SplitterRow::info);
    return all;
  }();
  return table;
}
