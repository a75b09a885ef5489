#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "launch/workload.hpp"

namespace hetra::detail {

// A short launch that has settled on the CPU would spend more time with the coordinator than
// computing, and a long one can be tiled only if the workers see those that follow it. So for a
// while, those just like it go straight to the workers. Any thread may call it.
class Shortcuts {
 public:
  enum class Purpose : std::uint8_t { chain, any };
  static constexpr int most_launches = 63;           // for each grant
  static constexpr double longest_seconds = 500e-6;  // of one that may run outside a chain

  void grant(const Workload& workload, Purpose purpose, int launches) {
    const std::uint64_t key = key_of(workload);
    const auto count = static_cast<std::uint64_t>(launches);
    slot_of(key).store({key, purpose == Purpose::any, count, count}, std::memory_order_relaxed);
  }

  // Whether take() would allow it into a chain now.
  bool has(const Workload& workload) {
    const std::uint64_t key = key_of(workload);
    return slot_of(key).load(std::memory_order_relaxed).allows(key, Purpose::chain);
  }

  bool take(const Workload& workload, Purpose purpose) {
    const std::uint64_t key = key_of(workload);
    std::atomic<Grant>& slot = slot_of(key);
    for (Grant seen = slot.load(std::memory_order_relaxed); seen.allows(key, purpose);) {
      Grant rest = seen;
      --rest.left;
      if (slot.compare_exchange_weak(seen, rest, std::memory_order_relaxed)) return true;
    }
    return false;
  }

  // Ends the grant, if there is one, and returns how many launches have used it.
  int revoke(const Workload& workload) {
    const std::uint64_t key = key_of(workload);
    std::atomic<Grant>& slot = slot_of(key);
    for (Grant seen = slot.load(std::memory_order_relaxed); seen.key == key;) {
      if (slot.compare_exchange_weak(seen, {}, std::memory_order_relaxed))
        return static_cast<int>(seen.launches - seen.left);
    }
    return 0;
  }

  void revoke_all() {
    for (auto& slot : slots_) slot.store({}, std::memory_order_relaxed);
  }

 private:
  static constexpr int key_bits = 51;
  struct Grant {
    bool allows(std::uint64_t wanted, Purpose purpose) const {
      return key == wanted && left > 0 && (is_for_any || purpose == Purpose::chain);
    }

    std::uint64_t key : key_bits;
    std::uint64_t is_for_any : 1;
    std::uint64_t launches : 6;
    std::uint64_t left : 6;
  };

  static std::uint64_t key_of(const Workload& workload) {
    std::uint64_t key = reinterpret_cast<std::uintptr_t>(workload.submission().type);
    const auto mix = [&](std::uint64_t value) {
      key = (key ^ key >> 29 ^ value) * 0x9e3779b97f4a7c15U;
    };
    mix(workload.eligible().bits());
    mix(static_cast<std::uint64_t>(workload.call().range.size()));
    for (const AccessRecord& access : workload.submission().accesses)
      mix(static_cast<std::uint64_t>(access.box.size()));
    return key >> (64 - key_bits);
  }
  std::atomic<Grant>& slot_of(std::uint64_t key) { return slots_[key >> (key_bits - 8)]; }

  std::array<std::atomic<Grant>, 256> slots_{};
};

}  // namespace hetra::detail
