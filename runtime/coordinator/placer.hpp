#pragma once

#include <hetra/policy.hpp>

#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "launch/device_table.hpp"

namespace hetra::detail {

using SchedulerFactory = std::function<std::unique_ptr<Scheduler>()>;

// Keeps the devices supplied from a Scheduler, which may be a program's own, and may be wrong. If
// it is, the work that it holds fails and a new one takes its place. It lives in the strand.
class Placer {
 public:
  struct Order {
    ReadyWork* work = nullptr;
    std::function<void(DeviceId device)> begin;
    std::function<void(std::exception_ptr)> fail;
  };

  Placer(const DeviceTable& devices, SchedulerFactory make_scheduler);

  CpuOrder cpu_order() const { return cpu_order_; }
  void push(Order order);
  // Work that has begun is over. supply() is to follow, once its successors have been pushed.
  void ended(ReadyWork& work);
  void supply();

 private:
  struct Queued {
    Order order;
    std::uint64_t arrival = 0;
  };
  struct Placed {
    DeviceId device{};
    std::uint64_t generation = 0;  // of the scheduler
  };

  bool has_room(DeviceId device) const;
  bool supply(DeviceId device);
  void replace_scheduler(const std::exception_ptr& error);

  const DeviceTable& devices_;
  SchedulerFactory make_scheduler_;
  std::unique_ptr<Scheduler> scheduler_;
  const CpuOrder cpu_order_;
  std::uint64_t generation_ = 0;
  std::uint64_t arrivals_ = 0;
  std::map<const ReadyWork*, Queued> queued_;
  std::map<const ReadyWork*, Placed> placed_;
  PerDevice<int> in_hand_;
};

}  // namespace hetra::detail
