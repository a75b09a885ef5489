// Why devices waited for data: too little room, a buffer that goes to and fro, or plain copies.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "trace/findings/findings.hpp"
#include "trace/limits.hpp"
#include "trace/tally.hpp"
#include "trace/text.hpp"

namespace hetra::trace {
namespace {

constexpr std::int64_t least_turns = 4;  // a buffer that went in, out, in, out and in again

enum class Reason : std::uint8_t { eviction, bouncing, other };

// Of one buffer at one accelerator.
struct Traffic {
  std::int64_t turns = 0;  // changes of direction
  std::optional<bool> was_inward;
  bool was_evicted = false;
  std::array<std::uint64_t, 2> moved{};  // bytes so far, out and in
};

using Traffics = std::map<std::pair<std::uint64_t, DeviceIndex>, Traffic>;

Traffics traffics_of(const Trace& trace) {
  Traffics traffics;
  for (const Transfer& transfer : trace.transfers) {
    for (const DeviceIndex end : {transfer.from, transfer.to}) {
      if (end == trace.cpu || transfer.from == transfer.to) continue;
      Traffic& traffic = traffics[{transfer.buffer, end}];
      const bool is_inward = end == transfer.to;
      if (traffic.was_inward == !is_inward) ++traffic.turns;
      traffic.was_inward = is_inward;
    }
  }
  for (const Eviction& eviction : trace.evictions) {
    traffics[{eviction.buffer, eviction.device}].was_evicted = true;
  }
  return traffics;
}

// The transfers that have one reason.
struct Copies {
  Tally names;
  std::set<std::uint64_t> buffers;
  std::uint64_t bytes = 0;
  std::int64_t most_turns = 0;
  Time exposed = 0;
  Time on_first_trips = 0;  // the part of that
  Coverage under_way;
  Time at_stake = 0;
};

std::array<Copies, 3> copies_by_reason(const Evidence& evidence) {
  const Trace& trace = evidence.trace();
  Traffics traffics = traffics_of(trace);
  std::array<Copies, 3> reasons;
  Time all_exposed = 0;
  for (std::size_t i = 0; i < trace.transfers.size(); ++i) {
    const Transfer& transfer = trace.transfers[i];
    if (transfer.sender != none) continue;
    Traffic& source = traffics[{transfer.buffer, transfer.from}];
    Traffic& target = traffics[{transfer.buffer, transfer.to}];
    const std::int64_t turns = std::max(source.turns, target.turns);
    const Reason reason = source.was_evicted || target.was_evicted ? Reason::eviction
                          : turns >= least_turns                   ? Reason::bouncing
                                                                   : Reason::other;
    const Time exposed = transfer.time.length() - evidence.hidden[i];
    Copies& copies = reasons[static_cast<std::size_t>(reason)];
    copies.names.add(transfer.name, exposed);
    copies.buffers.insert(transfer.buffer);
    std::uint64_t& moved = transfer.to == trace.cpu ? source.moved[0] : target.moved[1];
    moved += transfer.bytes;
    if (moved <= transfer.buffer_bytes)
      copies.on_first_trips = capped_sum(copies.on_first_trips, exposed);
    copies.bytes += transfer.bytes;
    copies.most_turns = std::max(copies.most_turns, turns);
    copies.exposed = capped_sum(copies.exposed, exposed);
    copies.under_way.add(transfer.time);
    all_exposed = capped_sum(all_exposed, exposed);
  }
  const Time lost = evidence.lost(Cause::data);
  for (Copies& copies : reasons) {
    copies.at_stake = scaled(lost, part_of(copies.exposed, all_exposed));
  }
  return reasons;
}

// Their names are long, and those that come from one line of the program are the same.
std::string buffers_of(const Evidence& evidence, const Copies& copies) {
  if (copies.buffers.empty()) return {};
  const NameIndex first = copies.names.longest_first().front().name;
  std::string name = shortened(evidence.trace().names[first], 100);
  if (copies.buffers.size() == 1) return name;
  return fmt::format("{} buffers (above all {})", copies.buffers.size(), name);
}

Finding evictions(const Evidence& evidence, const Copies& copies) {
  const Trace& trace = evidence.trace();
  std::vector<std::int64_t> counts(trace.devices.size());
  for (const Eviction& eviction : trace.evictions) ++counts[eviction.device];
  const auto device = std::ranges::max_element(counts) - counts.begin();
  double peak = 0;
  for (const Sample& sample : trace.memory[device]) peak = std::max(peak, sample.value);
  return {"evictions", copies.at_stake,
          fmt::format("{} has too little memory: it made {} to stay within {}. Copying {} of {} "
                      "held work up for {}.",
                      trace.devices[device].id, count_text(counts[device], "eviction"),
                      bytes_text(static_cast<std::uint64_t>(std::min(peak, 1e18))),
                      bytes_text(copies.bytes), buffers_of(evidence, copies),
                      evidence.of_run(copies.at_stake)),
          "Raise --device-memory, drop the handles of buffers that are no longer needed, or order "
          "the work so that it finishes with one block before it turns to the next."};
}

Finding data_bouncing(const Evidence& evidence, const Copies& copies, SerialTime& serial) {
  if (!evidence.matters(copies.at_stake)) return {};
  const Trace& trace = evidence.trace();
  Tally names;
  std::vector<bool> is_stalled(trace.tasks.size());
  for (const Stall& stall : trace.stalls) {
    const Time time = stall.kind == StallKind::data ? copies.under_way.within(stall.time) : 0;
    if (time == 0) continue;
    names.add(trace.tasks[stall.task].name, time);
    is_stalled[stall.task] = true;
  }
  // A result that is sent back unasked holds up the task before a step, and not the step itself.
  std::vector<TaskIndex> steps;
  for (TaskIndex task = 0; task < trace.tasks.size(); ++task) {
    const auto stalled = [&](TaskIndex other) { return is_stalled[other]; };
    if (stalled(task) || std::ranges::any_of(trace.predecessors(task), stalled)) {
      steps.push_back(task);
    }
  }

  const std::string tasks = evidence.listed(names.longest_first());
  Finding finding{
      "data_bouncing", copies.at_stake,
      fmt::format("Data bounces between devices: {} went there and back {}{} times{}, {} in all, "
                  "and held work up for {}.",
                  buffers_of(evidence, copies), copies.buffers.size() > 1 ? "up to " : "",
                  (copies.most_turns + 1) / 2, tasks.empty() ? "" : " for " + tasks,
                  bytes_text(copies.bytes), evidence.of_run(copies.at_stake)),
      "Run the steps that share it on one device: make a plain task a kernel or give it a variant, "
      "or tie them together with on(). Keep it in an owned buffer, since wait() hands wrapped "
      "memory back, and take host views seldom."};
  // The host's step of each round trip is serial too, and the same change ends both losses.
  const Time chained = serial.of(steps);
  if (evidence.matters(chained) && copies.at_stake >= chained / 10) {
    serial.take(steps);
    finding.at_stake = std::min(copies.at_stake + chained, evidence.makespan());
    finding.what += fmt::format(" The steps between the copies run alone, which costs {} more.",
                                duration_text(finding.at_stake - copies.at_stake));
  }
  return finding;
}

Finding exposed_transfers(const Evidence& evidence, const Copies& copies) {
  if (copies.on_first_trips > copies.exposed / 2) {
    return {
        "first_copies", copies.at_stake,
        fmt::format(
            "Data made its first trip to or from a device: moving {} of {} held work up for {}.",
            bytes_text(copies.bytes), buffers_of(evidence, copies),
            evidence.of_run(copies.at_stake)),
        "A longer run repays this. Otherwise produce the data on the device, declare overwrite() "
        "for "
        "what is overwritten, or compare with --devices cpu."};
  }
  return {
      "exposed_transfers", copies.at_stake,
      fmt::format("Copies are not hidden: moving {} of {} held work up for {}.",
                  bytes_text(copies.bytes), buffers_of(evidence, copies),
                  evidence.of_run(copies.at_stake)),
      "Do more with the data while it is on the device: keep it in an owned or const buffer, "
      "declare overwrite() for what is overwritten, narrow footprints, and submit independent work "
      "that can run meanwhile."};
}

}  // namespace

std::vector<Finding> data_findings(const Evidence& evidence, SerialTime& serial) {
  const auto [evicted, bouncing, other] = copies_by_reason(evidence);
  return {evictions(evidence, evicted), data_bouncing(evidence, bouncing, serial),
          exposed_transfers(evidence, other)};
}

}  // namespace hetra::trace
