#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <thread>
#include <vector>

#include "trace/blocks.hpp"
#include "trace/clock.hpp"
#include "trace/task_events.hpp"

namespace hetra::detail {

// A thread's log, and what the writer remembers between its records.
struct ThreadLog : Log {
  using Log::Log;

  std::thread::id owner = std::this_thread::get_id();
  ThreadLog* next = nullptr;

  Nanoseconds latest = 0;
  std::optional<TraceLane> lane;
  std::vector<TaskId> after;
  std::vector<OpenWait> waits;
};

// Merges the threads' records in the order of their ticks, and writes them as events.
class Transcriber {
 public:
  // Throws FileError.
  Transcriber(const std::filesystem::path& file, TraceSetting setting, TraceClock& clock);

  // Writes what these logs held when it was called.
  void catch_up(const std::atomic<ThreadLog*>& logs);
  // A program that fails before its first task leaves an earlier trace as it was.
  void finish(const std::atomic<ThreadLog*>& logs, bool has_failed);
  void append(std::string_view text) { (out_ << text).flush(); }
  const std::string& error() const { return out_.error(); }

 private:
  // Returns the ticks of the first record that it leaves, if there is one.
  std::optional<Ticks> read_until(ThreadLog& log, Ticks last);
  void read(ThreadLog& log, Word* record);
  TraceLane lane_of(ThreadLog& log);
  void end_wait(ThreadLog& log, Nanoseconds time);
  void add_join_edge(TaskId join, TaskId predecessor, Nanoseconds time);
  void write_join();

  void add(const auto& fact, Nanoseconds /*time*/) { tasks_.add(fact); }
  void add(const traced::Join& join, Nanoseconds time);
  void add(const traced::Chunk& chunk, Nanoseconds time);
  void add(const traced::Stall& stall, Nanoseconds time);
  void add(const traced::Transfer& transfer, Nanoseconds time);
  void add(const traced::Message& message, Nanoseconds time);
  void add(const traced::Eviction& eviction, Nanoseconds time);
  void add(const traced::Memory& memory, Nanoseconds time);
  void add(const traced::Power& power, Nanoseconds time);
  void add(const traced::Unmetered& device, Nanoseconds time);
  void add(const traced::Compilation& compilation, Nanoseconds time);
  void add(const traced::Batch& batch, Nanoseconds time);
  void add(const traced::TiledChain& chain, Nanoseconds time);
  void add(const traced::Phase& phase, Nanoseconds time);
  TimeSpan span_of(const auto& operation) const;
  int place_of(int device) const {
    return setting_.place_of(device == traced::host ? setting_.cpu : device);
  }

  TraceClock& clock_;
  const TraceSetting setting_;
  EventText out_;
  TraceLanes lanes_;
  TaskEvents tasks_;
  Nanoseconds now_ = 0;
  std::map<std::uint64_t, std::string> open_phases_;

  // Edges into one join mostly come together, and then make one event.
  traced::Join join_;
  Nanoseconds join_time_ = 0;
  std::vector<TaskId> join_after_;
};

}  // namespace hetra::detail
