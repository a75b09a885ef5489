#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "launch/workload.hpp"

namespace hetra::detail {

// A short launch that has settled on the CPU would spend more time with the coordinator than
// computing. So for a while, those just like it go straight to the workers. Any thread may call it.
class Shortcuts {
 public:
  static constexpr int launches = 63;  // for each grant; it is also the mask of what is left
  static constexpr double longest_seconds = 500e-6;

  void grant(const Workload& workload) {
    const std::uint64_t key = key_of(workload);
    slot_of(key).store(key + launches, std::memory_order_relaxed);
  }

  bool take(const Workload& workload) {
    const std::uint64_t key = key_of(workload);
    std::atomic<std::uint64_t>& slot = slot_of(key);
    std::uint64_t seen = slot.load(std::memory_order_relaxed);
    while (seen > key && seen <= key + launches) {
      if (slot.compare_exchange_weak(seen, seen - 1, std::memory_order_relaxed)) return true;
    }
    return false;
  }

  // Ends the grant, if there is one, and returns how many launches have used it.
  int revoke(const Workload& workload) {
    const std::uint64_t key = key_of(workload);
    std::atomic<std::uint64_t>& slot = slot_of(key);
    std::uint64_t seen = slot.load(std::memory_order_relaxed);
    while (seen >= key && seen <= key + launches) {
      if (slot.compare_exchange_weak(seen, 0, std::memory_order_relaxed))
        return static_cast<int>(key + launches - seen);
    }
    return 0;
  }

  void revoke_all() {
    for (auto& slot : slots_) slot.store(0, std::memory_order_relaxed);
  }

 private:
  static std::uint64_t key_of(const Workload& workload) {
    std::uint64_t key = reinterpret_cast<std::uintptr_t>(workload.submission().type);
    const auto mix = [&](std::uint64_t value) {
      key = (key ^ key >> 29 ^ value) * 0x9e3779b97f4a7c15U;
    };
    mix(workload.eligible().bits());
    mix(static_cast<std::uint64_t>(workload.call().range.size()));
    for (const AccessRecord& access : workload.submission().accesses)
      mix(static_cast<std::uint64_t>(access.box.size()));
    return key & ~std::uint64_t{launches};
  }
  std::atomic<std::uint64_t>& slot_of(std::uint64_t key) { return slots_[key >> 56]; }

  std::array<std::atomic<std::uint64_t>, 256> slots_{};
};

}  // namespace hetra::detail
