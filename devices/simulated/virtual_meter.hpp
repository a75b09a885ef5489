#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "executor.hpp"
#include "simulated/platform.hpp"

namespace hetra::detail {

// For how long a simulated device has computed. Any thread may use it.
class BusyTime {
 public:
  explicit BusyTime(const Executor& clock) : clock_(clock) {}

  // So many cores will compute then; a GPU counts as one.
  void add(double start, double end, int cores = 1);
  double so_far();

  // For a device of so many such processors. Null if they have no watts.
  std::unique_ptr<EnergyMeter> meter(const Processor& processor, int count);

 private:
  struct Stint {
    double start;
    double end;
    int cores;
  };

  void retire(double now);

  const Executor& clock_;
  std::mutex mutex_;
  double retired_ = 0;
  std::vector<Stint> stints_;
};

}  // namespace hetra::detail
