#pragma once

#include <algorithm>
#include <vector>

#include "device.hpp"
#include "plan/instruction.hpp"

namespace hetra::detail {

// Which of a device's queues each launch goes to. Launches that fill the device gain nothing from
// running side by side and would spoil each other's times, so they share queue 0. A small kernel,
// or one with a higher priority such as the panel of a factorisation, overtakes them on another.
class KernelQueues {
 public:
  explicit KernelQueues(const Device& device)
      : queues_(static_cast<std::size_t>(device.kernel_queues())),
        items_to_fill_(device.info().items_to_fill) {}

  bool is_idle() const {
    return std::ranges::count(queues_, 0, &Queue::in_flight) == std::ssize(queues_);
  }

  int add(const Instruction& instruction, const Launch& launch) {
    const auto queue = choose(instruction, launch);
    *queue = {instruction.id, launch.priority, queue->in_flight + 1};
    return static_cast<int>(queue - queues_.begin());
  }
  int add_to_main(const Instruction& instruction) {
    queues_.front() = {instruction.id, 0, queues_.front().in_flight + 1};
    return 0;
  }
  void remove(int queue) { --queues_[static_cast<std::size_t>(queue)].in_flight; }

 private:
  struct Queue {
    InstructionId last = InstructionId::none;
    int priority = 0;  // of the last
    int in_flight = 0;
  };

  std::vector<Queue>::iterator choose(const Instruction& instruction, const Launch& launch) {
    const auto main = queues_.begin();
    if (launch.program != nullptr && launch.program->has_workspace()) return main;
    const bool is_small = launch.program != nullptr && launch.chunk.size() < items_to_fill_;
    if (!is_small && launch.priority <= main->priority) return main;
    // Right behind what it depends on, it needs no event.
    const auto behind = std::ranges::find_if(queues_, [&](const Queue& queue) {
      return queue.in_flight > 0 &&
             std::ranges::count(instruction.after, queue.last, &Dependency::on) > 0;
    });
    if (behind != queues_.end()) return behind;
    const auto idle = std::ranges::find(queues_, 0, &Queue::in_flight);
    return idle != queues_.end() ? idle : main;
  }

  std::vector<Queue> queues_;
  Index items_to_fill_;
};

}  // namespace hetra::detail
