#include <algorithm>
#include <cmath>
#include <map>

#include "trace/text.hpp"
#include "trace/totals.hpp"

namespace hetra::trace {

std::vector<Time> hidden_times(const Activity& activity) {
  const Trace& trace = activity.trace;
  std::map<std::pair<DeviceIndex, DeviceIndex>, std::vector<std::size_t>> between;
  for (std::size_t i = 0; i < trace.transfers.size(); ++i) {
    between[std::minmax(trace.transfers[i].from, trace.transfers[i].to)].push_back(i);
  }
  std::vector<Time> hidden(trace.transfers.size());
  for (const auto& [ends, transfers] : between) {
    std::vector<Interval> intervals;
    for (const DeviceIndex end : {ends.first, ends.second}) {
      if (end == trace.cpu) continue;
      std::ranges::copy(activity.computing[end].intervals(), std::back_inserter(intervals));
    }
    const Coverage computing(std::move(intervals));
    for (const std::size_t i : transfers) hidden[i] = computing.within(trace.transfers[i].time);
  }
  return hidden;
}

std::vector<RankTime> rank_times(const Trace& trace) {
  std::vector<RankTime> ranks(trace.ranks);
  for (const Slice& slice : trace.slices)
    ranks[trace.lanes[slice.lane].rank].busy += slice.time.length();
  for (const Transfer& message : trace.transfers) {
    if (message.sender == none) continue;
    RankTime& receiver = ranks[trace.lanes[message.lane].rank];
    ++receiver.messages_in;
    receiver.bytes_in += message.bytes;
    ranks[message.sender].bytes_out += message.bytes;
  }
  return ranks;
}

std::vector<LinkTime> link_times(const Trace& trace, const std::vector<Time>& hidden) {
  std::map<std::pair<DeviceIndex, DeviceIndex>, std::pair<LinkTime, Coverage>> totals;
  for (std::size_t i = 0; i < trace.transfers.size(); ++i) {
    const Transfer& transfer = trace.transfers[i];
    if (transfer.from == transfer.to) continue;
    auto& [link, copying] = totals[{transfer.from, transfer.to}];
    copying.add(transfer.time);
    const double hidden_bytes =
        static_cast<double>(transfer.bytes) * part_of(hidden[i], transfer.time.length());
    link = {transfer.from,
            transfer.to,
            link.copies + 1,
            link.bytes + transfer.bytes,
            link.hidden_bytes + static_cast<std::uint64_t>(std::llround(hidden_bytes)),
            copying.length()};
  }
  std::vector<LinkTime> links;
  links.reserve(totals.size());
  for (const auto& [ends, total] : totals) links.push_back(total.first);
  return links;
}

}  // namespace hetra::trace
