#pragma once

#include <hetra/detail/submission.hpp>

#include <atomic>
#include <bitset>
#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "device.hpp"
#include "registry.hpp"
#include "support/device_id.hpp"

namespace hetra::detail {

using DeviceSet = std::bitset<64>;

// The devices of one runtime: those that --devices selects, in its order, and then the CPU if it
// is not among them, since work that can run nowhere else still needs it.
class DeviceTable {
 public:
  DeviceTable(Machine& machine, Executor& executor, std::size_t asked_budget);

  int size() const { return static_cast<int>(devices_.size()); }
  int cpu() const { return cpu_; }
  Device& operator[](int device) const { return *devices_[static_cast<std::size_t>(device)]; }
  Device& operator[](DeviceId device) const { return *devices_[index_of(device)]; }
  std::span<const DeviceInfo> infos() const { return infos_; }
  std::span<const DeviceInfo> selected() const { return infos().first(selected_); }
  // The bytes that this runtime may use there. The first call opens a GPU to see what other
  // processes have left of it, and corrects infos(). Any thread may call it.
  std::size_t budget(int device);
  bool has_accelerators() const { return size() > 1; }

  // Where `submission` may run. Throws UsageError if that is nowhere.
  DeviceSet eligible(const Submission& submission, const Label& label, bool prefer_cpu) const;

  // When the runtime started, on the executor's clock, and the time since.
  double origin() const { return origin_; }
  double seconds() const { return executor_.now() - origin_; }
  // A device that computes on the host has work, so the CPU gives up the cores that are its.
  void yield_host_cores();
  void count_chunk(int device, double work);
  DeviceUsage usage(int device) const;

 private:
  struct Tally {
    std::atomic<double> work{0};
    std::atomic<std::uint64_t> chunks{0};
    std::atomic<double> last_end{0};
    std::size_t sharers = 1;
    std::once_flag budget_is_settled;
  };

  Executor& executor_;
  const double origin_;
  const std::size_t asked_budget_;
  std::vector<std::unique_ptr<Device>> devices_;
  std::vector<DeviceInfo> infos_;
  std::deque<Tally> tallies_;
  std::size_t selected_ = 0;
  int cpu_ = 0;
};

}  // namespace hetra::detail
