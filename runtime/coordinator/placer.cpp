#include "coordinator/placer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace hetra::detail {
namespace {

// While one task computes, the data of the next ones is fetched.
constexpr int tasks_for_each_accelerator = 3;

}  // namespace

Placer::Placer(const DeviceTable& devices, SchedulerFactory make_scheduler)
    : devices_(devices),
      make_scheduler_(std::move(make_scheduler)),
      scheduler_(make_scheduler_()),
      cpu_order_(scheduler_->cpu_order()),
      in_hand_(devices.size()) {}

void Placer::push(Order order) {
  ReadyWork& work = *order.work;
  queued_[&work] = {std::move(order), arrivals_++};
  try {
    if (!scheduler_) scheduler_ = make_scheduler_();
    scheduler_->push(work);
  } catch (...) {
    replace_scheduler(std::current_exception());
  }
}

void Placer::ended(ReadyWork& work) {
  const Placed placed = placed_.extract(&work).mapped();
  --in_hand_[placed.device];
  try {
    if (placed.generation == generation_) scheduler_->ended(number_of(placed.device), work);
  } catch (...) {
    replace_scheduler(std::current_exception());
  }
}

bool Placer::has_room(DeviceId device) const {
  return in_hand_[device] < (device == devices_.cpu() ? devices_[device].info().compute_units
                                                      : tasks_for_each_accelerator);
}

bool Placer::supply(DeviceId device) {
  ReadyWork* work =
      !queued_.empty() && has_room(device) ? scheduler_->pop(number_of(device)) : nullptr;
  if (work == nullptr) return false;
  if (!queued_.contains(work) || !work->can_run_on(number_of(device))) {
    throw UsageError(fmt::format("the scheduler gave {} work that {}", devices_[device].info().id(),
                                 queued_.contains(work) ? "it cannot run" : "is not waiting"));
  }
  const Order order = std::move(queued_.extract(work).mapped().order);
  placed_[work] = {device, generation_};
  ++in_hand_[device];
  order.begin(device);
  return true;
}

void Placer::supply() {
  try {
    // A round gives each device one task, so that work spreads.
    for (int idle_rounds = 0; idle_rounds < (placed_.empty() ? 2 : 1) && !queued_.empty();) {
      bool placed_any = false;
      for (const DeviceId device : devices_.with_cpu_last())
        placed_any = supply(device) || placed_any;
      idle_rounds = placed_any ? 0 : idle_rounds + 1;
    }
    if (!queued_.empty() && placed_.empty()) {
      throw UsageError("the scheduler holds work back while every device is idle");
    }
  } catch (...) {
    replace_scheduler(std::current_exception());
  }
}

void Placer::replace_scheduler(const std::exception_ptr& error) {
  scheduler_.reset();
  ++generation_;
  std::vector<Queued> held;
  held.reserve(queued_.size());
  for (auto& [work, queued] : std::exchange(queued_, {})) held.push_back(std::move(queued));
  std::ranges::sort(held, {}, &Queued::arrival);
  for (const Queued& queued : held) queued.order.fail(error);
}

}  // namespace hetra::detail
