#include "ranks/job_trace.hpp"

#include <fmt/core.h>

#include "ranks/bytes.hpp"

namespace hetra::detail {

void add_job_to(TraceSetting& setting, Transport& transport) {
  std::string own;
  for (const TraceSetting::Device& device : setting.devices) {
    own += with_size(device.id) + with_size(device.name) + std::string(bytes_of(device.units));
  }
  setting.rank = transport.rank();
  setting.ranks = transport.ranks();
  setting.devices_of_job.clear();
  int cpu = 0;
  for (int rank = 0; const std::string& written : transport.all_gather(own)) {
    auto local = setting.devices.begin();
    for (std::string_view rest = written; !rest.empty();) {
      TraceSetting::Device device{std::string(take_sized(rest)), std::string(take_sized(rest)),
                                  take<int>(rest)};
      // The workers of all ranks make one CPU.
      auto place = static_cast<int>(setting.devices_of_job.size());
      if (device.id != "cpu") device.id += fmt::format("@{}", rank);
      if (device.id == "cpu" && rank == 0) cpu = place;
      if (device.id == "cpu" && rank > 0) {
        setting.devices_of_job[static_cast<std::size_t>(place = cpu)].units += device.units;
      } else {
        setting.devices_of_job.push_back(device);
      }
      if (rank != setting.rank) continue;
      local->id = device.id;
      (local++)->place = place;
    }
    ++rank;
  }
}

// Rank 0 asks for each piece in turn, so that it holds one at a time.
void merge_traces(Tracer& tracer, Peers& peers) {
  tracer.finish();
  const MessageQueue::Key key = peers.journal().new_key();
  if (peers.rank() > 0) {
    for (bool is_last = false; !is_last;) {
      peers.receive_text(0, key);
      std::string events = tracer.take_events();
      is_last = events.empty();
      peers.queue().send_text(0, key, {}, std::move(events));
    }
    return;
  }
  for (int rank = 1; rank < peers.ranks();) {
    peers.queue().send_text(rank, key, {}, {});
    const std::string events = peers.receive_text(rank, key);
    tracer.append(events);
    if (events.empty()) ++rank;
  }
  tracer.append(TraceSetting::ending);
}

}  // namespace hetra::detail
