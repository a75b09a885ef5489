#include "coordinator/advance_decisions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace hetra::detail {
namespace {

double forecast_seconds(const ReadyWork& work, DeviceId device, Segment segment) {
  return work.forecast(number_of(device), segment).value_or(Forecast{}).seconds;
}

}  // namespace

std::vector<DeviceId> split_in_advance(Splitter& splitter, const ReadyWork& work,
                                       const DeviceTable& devices) {
  const std::unique_ptr<Split> split = splitter.split(work);
  if (!split) throw UsageError("the splitter gave no Split");
  constexpr DeviceId nowhere{-1};
  std::vector<DeviceId> owners(static_cast<std::size_t>(work.length()), nowhere);
  Index left = work.length();
  const auto claim = [&](DeviceId device, Segment chunk) {
    if (chunk.begin < 0 || chunk.end > work.length() ||
        std::count(owners.begin() + chunk.begin, owners.begin() + chunk.end, nowhere) <
            chunk.size()) {
      throw UsageError(fmt::format(
          "the splitter gave [{}, {}), which overlaps an earlier chunk or lies outside [0, {})",
          chunk.begin, chunk.end, work.length()));
    }
    std::fill_n(owners.begin() + chunk.begin, chunk.size(), device);
    left -= chunk.size();
  };

  std::multimap<double, std::pair<DeviceId, Segment>> running;  // by when they end
  PerDevice<int> in_flight(devices.size());
  PerDevice<double> free_at(devices.size());
  for (double now = 0;;) {
    for (const DeviceId device : devices.with_cpu_last()) {
      while (left > 0 && work.can_run_on(number_of(device))) {
        const auto chunk = split->next(number_of(device), in_flight[device]);
        if (!chunk || chunk->empty()) break;
        claim(device, *chunk);
        ++in_flight[device];
        free_at[device] = std::max(now, free_at[device]) + forecast_seconds(work, device, *chunk);
        running.emplace(free_at[device], std::pair(device, *chunk));
      }
    }
    if (running.empty()) break;
    const auto first = running.extract(running.begin());
    const auto [device, chunk] = first.mapped();
    now = first.key();
    --in_flight[device];
    const double seconds = forecast_seconds(work, device, chunk);
    split->ended(number_of(device), chunk, {seconds, seconds});
  }
  if (left > 0) {
    throw UsageError(
        fmt::format("the splitter left {} of its {} positions to no device", left, work.length()));
  }
  return owners;
}

std::vector<DeviceId> schedule_in_advance(const SchedulerFactory& make_scheduler,
                                          std::span<ReadyWork* const> tasks,
                                          const DeviceTable& devices) {
  std::vector<DeviceId> owners(tasks.size());
  std::multimap<double, ReadyWork*> running;  // by when they end
  PerDevice<double> free_at(devices.size());
  double now = 0;
  std::exception_ptr error;
  Placer placer(devices, make_scheduler);
  for (std::size_t task = 0; task < tasks.size(); ++task) {
    const auto begin = [&, task](DeviceId device) {
      owners[task] = device;
      // The CPU is given a task only when one of its cores is free.
      const double start = device == devices.cpu() ? now : std::max(now, free_at[device]);
      free_at[device] = start + forecast_seconds(*tasks[task], device, {0, 1});
      running.emplace(free_at[device], tasks[task]);
    };
    placer.push({tasks[task], begin, [&](std::exception_ptr cause) { error = std::move(cause); }});
  }
  for (placer.supply(); !running.empty(); placer.supply()) {
    const auto first = running.extract(running.begin());
    now = first.key();
    placer.ended(*first.mapped());
  }
  if (error) std::rethrow_exception(error);
  return owners;
}

}  // namespace hetra::detail
