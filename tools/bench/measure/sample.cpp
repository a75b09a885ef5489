#include "measure/sample.hpp"

#include <hetra/runtime.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

#include "measure/statistics.hpp"

namespace hetra::measure {

double Sample::balance() const {
  double first = std::numeric_limits<double>::infinity();
  double last = 0;
  for (const Part& part : parts) {
    if (part.end > 0) first = std::min(first, part.end);
    last = std::max(last, part.end);
  }
  return last > 0 ? first / last : 1;
}

std::vector<double> Sample::shares() const {
  double total = 0;
  for (const Part& part : parts) total += part.work;
  std::vector<double> result(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    result[i] = total > 0 ? parts[i].work / total : i == 0 ? 1 : 0;
  }
  return result;
}

std::optional<double> Joules::value() const {
  constexpr double least_updates = 10;
  return updates >= least_updates && counted > 0 ? std::optional(counted) : std::nullopt;
}

std::uint64_t Sample::bytes_moved() const {
  std::uint64_t bytes = 0;
  for (const Part& part : parts) bytes += part.bytes_received + part.bytes_sent;
  return bytes;
}

namespace {

MessageCount since(const MessageCount& before, const MessageCount& now) {
  return {now.count - before.count, now.bytes - before.bytes, now.checksum - before.checksum};
}

Joules since(const Energy& before, const Energy& now, double seconds) {
  if (!before.joules || !now.joules) return {};
  return {*now.joules - *before.joules,
          now.meter_seconds > 0 ? seconds / now.meter_seconds : INFINITY};
}

Joules mean_of(std::span<const Sample> samples, const auto& joules_in) {
  Joules mean;
  for (const Sample& sample : samples) {
    const Joules& own = std::invoke(joules_in, sample);
    if (own.updates == 0) return {};
    mean = {mean.counted + own.counted / static_cast<double>(samples.size()),
            mean.updates + own.updates};
  }
  return mean;
}

Sample sample_of_plan(Runtime& runtime, const std::function<void()>& submit) {
  const MessageCount sent = runtime.messages_sent();
  const MessageCount received = runtime.messages_received();
  const double start = runtime.seconds();
  submit();
  runtime.wait();
  return {runtime.seconds() - start,
          {},
          since(sent, runtime.messages_sent()),
          since(received, runtime.messages_received())};
}

}  // namespace

Sample sample_of(Runtime& runtime, const std::function<void()>& submit) {
  if (runtime.config().as_rank) return sample_of_plan(runtime, submit);
  const std::vector<DeviceUsage> before = runtime.usage();
  const std::vector<MessageCount> sent = runtime.all_gather(runtime.messages_sent());
  const Energy energy_before = runtime.energy();
  const double start = runtime.seconds();
  submit();
  runtime.wait();
  const double seconds = runtime.seconds() - start;
  const Joules joules = since(energy_before, runtime.energy(), seconds);
  const std::vector<DeviceUsage> after = runtime.usage();
  Sample sample{runtime.all_reduce(seconds, std::ranges::max)};
  sample.joules = runtime.all_reduce(joules, [](const Joules& a, const Joules& b) {
    return Joules{a.counted + b.counted, std::min(a.updates, b.updates)};
  });
  std::vector<Part> own(after.size());
  for (std::size_t i = 0; i < after.size(); ++i) {
    own[i] = {after[i].work - before[i].work,
              after[i].chunks > before[i].chunks ? after[i].last_end - start : 0,
              after[i].bytes_received - before[i].bytes_received,
              after[i].bytes_sent - before[i].bytes_sent, since(before[i], after[i], seconds)};
  }
  for (const std::vector<Part>& parts : runtime.all_gather(own)) {
    sample.parts.insert(sample.parts.end(), parts.begin(), parts.end());
  }
  for (std::size_t rank = 0;
       const MessageCount& now : runtime.all_gather(runtime.messages_sent())) {
    sample.messages.count += now.count - sent[rank].count;
    sample.messages.bytes += now.bytes - sent[rank++].bytes;
  }
  return sample;
}

std::vector<Sample> samples_of(std::optional<int> repeat, const std::function<Sample()>& run) {
  if (repeat) run();
  std::vector<Sample> samples(static_cast<std::size_t>(repeat.value_or(1)));
  std::ranges::generate(samples, std::cref(run));
  return samples;
}

Sample typical(std::span<const Sample> samples) {
  const auto median_of = [&](const auto& field) {
    std::vector<double> values(samples.size());
    std::ranges::transform(samples, values.begin(), field);
    return median(std::move(values));
  };
  Sample result{median_of(&Sample::seconds),
                {},
                samples.back().messages,
                samples.back().received,
                mean_of(samples, &Sample::joules)};
  for (std::size_t i = 0; i < samples.front().parts.size(); ++i) {
    Part sum;
    for (const Sample& sample : samples) {
      sum.work += sample.parts[i].work;
      sum.bytes_received += sample.parts[i].bytes_received;
      sum.bytes_sent += sample.parts[i].bytes_sent;
    }
    result.parts.push_back(
        {sum.work / static_cast<double>(samples.size()),
         median_of([i](const Sample& sample) { return sample.parts[i].end; }),
         sum.bytes_received / samples.size(), sum.bytes_sent / samples.size(),
         mean_of(samples, [i](const Sample& sample) { return sample.parts[i].joules; })});
  }
  return result;
}

}  // namespace hetra::measure
