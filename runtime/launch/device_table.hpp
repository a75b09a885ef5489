#pragma once

#include <hetra/detail/submission.hpp>

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "device.hpp"
#include "registry.hpp"
#include "support/device_id.hpp"

namespace hetra::detail {

// The devices of one runtime: those that --devices selects, in its order, and then the CPU if it
// is not among them, since work that can run nowhere else still needs it.
class DeviceTable {
 public:
  DeviceTable(Machine& machine, Executor& executor, std::size_t asked_budget);

  std::size_t size() const { return devices_.size(); }
  DeviceSet all() const { return DeviceSet::first(size()); }
  DeviceId cpu() const { return cpu_; }
  // The order in which to give them work. The others take longer to get going than the CPU.
  std::span<const DeviceId> with_cpu_last() const { return with_cpu_last_; }
  Device& operator[](DeviceId device) const { return *devices_[device]; }
  std::span<const DeviceInfo> infos() const { return infos_; }
  std::span<const DeviceInfo> selected() const { return infos().first(selected_); }
  // The bytes that this runtime may use there. The first call opens a GPU to see what other
  // processes have left of it, and corrects infos(). Any thread may call it.
  std::size_t budget(DeviceId device);
  bool has_accelerators() const { return size() > 1; }

  // Where `submission` may run. Throws UsageError if that is nowhere.
  DeviceSet eligible(const Submission& submission, const Label& label, bool prefer_cpu) const;

  // When the runtime started, on the executor's clock, and the time since.
  double origin() const { return origin_; }
  double seconds() const { return executor_.now() - origin_; }
  // A device that computes on the host has work, so the CPU gives up the cores that are its.
  void yield_host_cores();
  void count_chunk(DeviceId device, double work);
  DeviceUsage usage(DeviceId device) const;
  // The time in which an accelerator has run kernels.
  void count_busy(DeviceId device, double seconds) {
    tallies_[device].busy.fetch_add(seconds, std::memory_order_relaxed);
  }
  double busy_seconds(DeviceId device) const { return tallies_[device].busy; }
  std::size_t sharers(DeviceId device) const {
    return tallies_[device].sharers;
  }  // the ranks that use it

 private:
  struct Tally {
    std::atomic<double> work{0};
    std::atomic<std::uint64_t> chunks{0};
    std::atomic<double> last_end{0};
    std::atomic<double> busy{0};
    std::size_t sharers = 1;
    std::once_flag budget_is_settled;
  };

  Executor& executor_;
  const double origin_;
  const std::size_t asked_budget_;
  PerDevice<std::unique_ptr<Device>> devices_;
  PerDevice<DeviceInfo> infos_;
  PerDevice<Tally> tallies_;
  std::size_t selected_ = 0;
  DeviceId cpu_{};
  std::vector<DeviceId> with_cpu_last_;
};

}  // namespace hetra::detail
