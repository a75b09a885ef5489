#pragma once

#include <map>
#include <string>
#include <vector>

#include "trace/event_text.hpp"
#include "trace/setting.hpp"

namespace hetra::detail {

struct TraceLane {
  int process = 0;
  int thread = 0;
};

struct TimeSpan {
  Nanoseconds start = 0;
  Nanoseconds end = 0;
};

// Writes the file's header, and then gives each event its lane and its opening.
class TraceLanes {
 public:
  enum class Queue : std::uint8_t { compute, copy_in, copy_out, copy_within, compiler, messages };
  static constexpr int program_process = 1;
  const TraceLane first_thread;

  TraceLanes(EventText& out, const TraceSetting& setting);

  TraceLane new_thread();
  // These mark the lane as busy for that time, and write the idle time before it.
  TraceLane worker(int core, TimeSpan& time);
  TraceLane queue(int device, Queue queue, TimeSpan& time);
  TraceLane first_of(int device) const { return {process_of(device), first_thread_of_.at(device)}; }

  // An event up to the opening brace of its arguments.
  EventText& slice(std::string_view category, std::string_view name, TraceLane lane, TimeSpan time);
  EventText& instant(std::string_view category, std::string_view name, TraceLane lane,
                     Nanoseconds time);
  EventText& counter(std::string_view name, int process, Nanoseconds time);

  void finish(Nanoseconds time);

 private:
  struct Track {
    TraceLane lane;
    Nanoseconds free_from = 0;
  };

  int process_of(int device) const { return program_process + 1 + setting_.place_of(device); }
  void write_header(const TraceSetting& setting);
  void name_process(int process, std::string_view name);
  TraceLane declare(TraceLane lane, std::string_view name, std::string_view role);
  Track new_track(int device, std::string_view name, std::string_view role);
  void occupy(Track& track, TimeSpan time);

  EventText& out_;
  const TraceSetting& setting_;
  const std::string prefix_;  // of each lane's name
  int lanes_ = first_thread.thread;
  int threads_ = 0;
  std::map<int, int> first_thread_of_;
  std::vector<Track> workers_;
  std::map<std::pair<int, Queue>, std::vector<Track>> queues_;
};

}  // namespace hetra::detail
