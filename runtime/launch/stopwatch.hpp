// Times the sequences of a Placement, whose speeds no single kernel shows.
#pragma once

#include <hetra/detail/submission.hpp>

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "support/device_id.hpp"

namespace hetra::detail {

struct Family;

// The pieces of a Placement that are this rank's, and what has been measured of them.
struct PieceSet {
  // Of the sequences that have ended since the models last took them in.
  struct Times {
    double seconds = 0;
    double items = 0;
    double most_items = 0;  // of one sequence
    double launches = 0;
  };

  std::size_t count() const { return items_before.size() - 1; }
  double items() const { return items_before.back(); }

  std::string name;
  Cost for_each_item;
  std::vector<double> items_before{0};  // each piece, and the end
  // One for each piece. Before the policy is asked, it says where the pieces are now, if anywhere.
  std::vector<DeviceId> devices;
  Family* family = nullptr;  // null if there is nothing to choose or to explain
  double items_of_task = 0;  // the most that one of the CPU's sequences is expected to have
  std::string reason;

  std::mutex mutex;
  PerDevice<Times> times;
};

// The tasks or launches of one sequence share it. It reports when the last of them has gone, if it
// has pieces to report to.
class Stopwatch {
 public:
  Stopwatch(std::shared_ptr<PieceSet> pieces, DeviceId device, double items)
      : pieces_(std::move(pieces)), device_(device), items_(items) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch();

  // For a task on the CPU. A simulation starts it before the body runs, so the first call counts.
  void start(double now);
  void stop(double now) { add_launch(now - started_.value_or(now)); }

  void add_launch(double seconds);
  // Its time says nothing about later ones.
  void spoil() { is_spoilt_ = true; }

 private:
  std::shared_ptr<PieceSet> pieces_;
  DeviceId device_;
  double items_;
  std::optional<double> started_;
  double seconds_ = 0;
  int launches_ = 0;
  bool is_spoilt_ = false;
};

}  // namespace hetra::detail
