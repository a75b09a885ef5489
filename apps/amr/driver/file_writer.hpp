#pragma once

#include <hetra/amr/run.hpp>

#include <future>
#include <optional>

#include "output/joint_files.hpp"

namespace hetra::amr {

// Writes on a thread of its own, so that no worker waits for the disk. One step's snapshots are
// being taken and one's written at most, so a disk that cannot keep up holds the run back and not
// the memory.
class FileWriter {
 public:
  FileWriter(const Case& given, Runtime& runtime) : given_(given), runtime_(runtime) {}

  // After each step has been submitted, by when the last one's snapshots are ready.
  void offer(const Simulation& simulation, bool is_first, bool is_last);
  void finish();

 private:
  struct Order {
    std::filesystem::path plot;
    std::filesystem::path checkpoint;
    Future<Snapshot> snapshot;  // with the derived fields, if it is plotted
    bool is_restored = false;   // so the run that wrote the checkpoint may have plotted it
  };

  void start_writing();
  void end_writing();

  const Case& given_;
  Runtime& runtime_;
  std::optional<Order> taken_;
  std::optional<JointFiles> joint_;  // what several ranks are writing
  std::future<void> writing_;
};

}  // namespace hetra::amr
