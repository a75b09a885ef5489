#include "trace/lanes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace hetra::detail {
namespace {

constexpr int trace_format_version = 1;
constexpr int lanes_of_rank = 100'000;
// Shorter gaps are the runtime's own work, and would double the size of a file of small tasks.
constexpr Nanoseconds shortest_idleness = 20'000;

struct QueueWords {
  std::string_view name;
  std::string_view role;
};
constexpr std::array queue_words{
    QueueWords{"kernels", "compute"},   QueueWords{"copies in", "copy"},
    QueueWords{"copies out", "copy"},   QueueWords{"copies within", "copy"},
    QueueWords{"compiler", "compiler"}, QueueWords{"messages in", "copy"}};

}  // namespace

TraceLanes::TraceLanes(EventText& out, const TraceSetting& setting)
    : first_thread{program_process, setting.rank * lanes_of_rank + 1},
      out_(out),
      setting_(setting),
      prefix_(setting.ranks > 1 ? fmt::format("rank {} ", setting.rank) : "") {
  if (setting.rank == 0) {
    write_header(setting);
    name_process(program_process, program_invocation_short_name);
    for (int process = program_process; const TraceSetting::Device& each : setting.devices_of_job) {
      out_.next_event();
      name_process(++process, fmt::format("{} ({})", each.id, each.name));
    }
  }
  out_.next_event();
  declare(first_thread, "thread 0", "thread");
  for (int device = 0; const TraceSetting::Device& each : setting.devices) {
    first_thread_of_[device] = lanes_ + 1;
    if (device == setting.cpu) {
      for (int core = 0; core < each.units; ++core) {
        workers_.push_back(new_track(device, fmt::format("worker {}", core), "worker"));
      }
    } else {
      queues_[{device, Queue::compute}] = {
          new_track(device, queue_words[0].name, queue_words[0].role)};
    }
    ++device;
  }
}

void TraceLanes::write_header(const TraceSetting& setting) {
  const Config& config = setting.config;
  out_ << R"({"otherData":{"format":"hetra-trace","version":)" << trace_format_version
       << R"(,"program":)" << Quoted{program_invocation_short_name} << R"(,"scheduler":)"
       << Quoted{config.scheduler} << R"(,"split":)" << Quoted{config.split} << R"(,"window":)"
       << config.window;
  if (!config.simulate.empty()) out_ << R"(,"platform":)" << Quoted{config.simulate};
  if (setting.ranks > 1) out_ << R"(,"ranks":)" << setting.ranks;
  out_ << R"(,"devices":)";
  for (std::string_view before = "[";
       const auto& [id, name, units, roof, place] : setting.devices_of_job) {
    out_ << std::exchange(before, ",") << R"({"id":)" << Quoted{id} << R"(,"name":)" << Quoted{name}
         << R"(,"units":)" << units;
    if (roof) {
      out_ << R"(,"roof":{"flops":)" << roof->flops << R"(,"single_flops":)" << roof->single_flops
           << R"(,"bytes":)" << roof->bytes << "}";
    }
    out_ << "}";
  }
  out_ << "]},\n\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n";
}

void TraceLanes::name_process(int process, std::string_view name) {
  out_ << R"({"ph":"M","name":"process_name","pid":)" << process << R"(,"args":{"name":)"
       << Quoted{name} << "}}";
}

TraceLane TraceLanes::declare(TraceLane lane, std::string_view name, std::string_view role) {
  out_ << R"({"ph":"M","name":"thread_name","pid":)" << lane.process << R"(,"tid":)" << lane.thread
       << R"(,"args":{"name":)" << Quoted{prefix_ + std::string(name)} << R"(,"role":)"
       << Quoted{role};
  if (lane.process > program_process) out_ << R"(,"device":)" << lane.process - program_process - 1;
  if (setting_.ranks > 1) out_ << R"(,"rank":)" << setting_.rank;
  out_ << "}}";
  return lane;
}

TraceLanes::Track TraceLanes::new_track(int device, std::string_view name, std::string_view role) {
  out_.next_event();
  return {declare({process_of(device), ++lanes_}, name, role)};
}

TraceLane TraceLanes::new_thread() {
  const int number = threads_++;
  if (number == 0) return first_thread;
  out_.next_event();
  return declare({first_thread.process, ++lanes_}, fmt::format("thread {}", number), "thread");
}

void TraceLanes::occupy(Track& track, TimeSpan time) {
  if (time.start - track.free_from >= shortest_idleness) {
    slice("idle", "idle", track.lane, {track.free_from, time.start}) << "}}";
  }
  track.free_from = time.end;
}

// Tasks and chunks are timed by two clocks, which can disagree by some nanoseconds.
TraceLane TraceLanes::worker(int core, TimeSpan& time) {
  Track& track = workers_[static_cast<std::size_t>(core)];
  time.start = std::max(time.start, track.free_from);
  time.end = std::max(time.end, time.start);
  occupy(track, time);
  return track.lane;
}

TraceLane TraceLanes::queue(int device, Queue queue, TimeSpan& time) {
  std::vector<Track>& tracks = queues_[{device, queue}];
  auto track =
      std::ranges::find_if(tracks, [&](auto each) { return each.free_from <= time.start; });
  // Thousands of messages may be under way at once, so a later one is drawn from when it can be.
  if (track == tracks.end() && queue == Queue::messages && !tracks.empty()) {
    track = tracks.begin();
    time = {track->free_from, std::max(time.end, track->free_from)};
  }
  if (track == tracks.end()) {
    const auto [name, role] = queue_words[static_cast<std::size_t>(queue)];
    const std::string suffix = tracks.empty() ? "" : fmt::format(" {}", tracks.size() + 1);
    track = tracks.insert(track, new_track(device, fmt::format("{}{}", name, suffix), role));
  }
  if (queue == Queue::compute && track == tracks.begin()) occupy(*track, time);
  track->free_from = time.end;
  return track->lane;
}

EventText& TraceLanes::slice(std::string_view category, std::string_view name, TraceLane lane,
                             TimeSpan time) {
  return out_.next_event() << R"({"ph":"X","cat":")" << category << R"(","name":)" << Quoted{name}
                           << R"(,"pid":)" << lane.process << R"(,"tid":)" << lane.thread
                           << R"(,"ts":)" << Micro{time.start} << R"(,"dur":)"
                           << Micro{time.end - time.start} << R"(,"args":{)";
}

EventText& TraceLanes::instant(std::string_view category, std::string_view name, TraceLane lane,
                               Nanoseconds time) {
  return out_.next_event() << R"({"ph":"i","cat":")" << category << R"(","name":)" << Quoted{name}
                           << R"(,"pid":)" << lane.process << R"(,"tid":)" << lane.thread
                           << R"(,"ts":)" << Micro{time} << R"(,"args":{)";
}

EventText& TraceLanes::counter(std::string_view name, int process, Nanoseconds time) {
  return out_.next_event() << R"({"ph":"C","cat":"counter","name":)" << Quoted{name} << R"(,"pid":)"
                           << process << R"(,"ts":)" << Micro{time} << R"(,"args":{)";
}

void TraceLanes::finish(Nanoseconds time) {
  for (Track& track : workers_) occupy(track, {time, time});
  for (auto& [key, tracks] : queues_) {
    if (key.second == Queue::compute) occupy(tracks.front(), {time, time});
  }
  if (setting_.ranks == 1) out_ << TraceSetting::ending;
}

}  // namespace hetra::detail
