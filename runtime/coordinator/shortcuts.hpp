#pragma once

#include <algorithm>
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
  static constexpr int key_bits = 51;

  // Equal for launches of one kernel at one size.
  struct Key {
    explicit Key(std::uint64_t hash) : bits(hash >> (64 - key_bits)) {}
    Key(const Workload& workload) : Key(hash_of(workload)) {}

    std::uint64_t bits;
  };

  // Only one thread at a time may grant or revoke.
  void grant(Key key, Purpose purpose, int launches) {
    const auto count = static_cast<std::uint64_t>(launches);
    Slot* slot = find(key);
    if (slot == nullptr) slot = &room_for(key);
    slot->store({key.bits, purpose == Purpose::any, count, count}, std::memory_order_relaxed);
  }

  // Whether take() would allow it into a chain now.
  bool has(Key key) {
    const Slot* slot = find(key);
    return slot != nullptr &&
           slot->load(std::memory_order_relaxed).allows(key.bits, Purpose::chain);
  }

  bool take(Key key, Purpose purpose) {
    Slot* slot = find(key);
    if (slot == nullptr) return false;
    for (Grant seen = slot->load(std::memory_order_relaxed); seen.allows(key.bits, purpose);) {
      Grant rest = seen;
      --rest.left;
      if (slot->compare_exchange_weak(seen, rest, std::memory_order_relaxed)) return true;
    }
    return false;
  }

  // Ends the grant, if there is one, and returns how many launches have used it.
  int revoke(Key key) {
    Slot* slot = find(key);
    if (slot == nullptr) return 0;
    const Grant ended = slot->exchange({}, std::memory_order_relaxed);
    return static_cast<int>(ended.launches - ended.left);
  }

  void revoke_all() {
    for (Set& set : sets_) {
      for (Slot& slot : set.slots) slot.store({}, std::memory_order_relaxed);
    }
  }

 private:
  struct Grant {
    bool allows(std::uint64_t wanted, Purpose purpose) const {
      return key == wanted && left > 0 && (is_for_any || purpose == Purpose::chain);
    }

    std::uint64_t key : key_bits;
    std::uint64_t is_for_any : 1;
    std::uint64_t launches : 6;
    std::uint64_t left : 6;
  };

  static std::uint64_t hash_of(const Workload& workload) {
    std::uint64_t hash = reinterpret_cast<std::uintptr_t>(workload.submission().type);
    const auto mix = [&](std::uint64_t value) {
      hash = (hash ^ hash >> 29 ^ value) * 0x9e3779b97f4a7c15U;
    };
    mix(workload.eligible().bits());
    mix(static_cast<std::uint64_t>(workload.call().range.size()));
    for (const AccessRecord& access : workload.submission().accesses)
      mix(static_cast<std::uint64_t>(access.box.size()));
    return hash;
  }

  // Two kernels of a loop that had to share one slot would keep ending each other's grants, and the
  // loop would never be tiled. So a key may use any slot of its set.
  using Slot = std::atomic<Grant>;
  struct alignas(64) Set {
    std::array<Slot, 8> slots{};
  };
  static constexpr int set_bits = 7;

  Set& set_of(Key key) { return sets_[key.bits >> (key_bits - set_bits)]; }
  Slot* find(Key key) {
    for (Slot& slot : set_of(key).slots) {
      if (slot.load(std::memory_order_relaxed).key == key.bits) return &slot;
    }
    return nullptr;
  }
  // A full set holds mostly grants of launches that the program no longer makes.
  Slot& room_for(Key key) {
    auto& slots = set_of(key).slots;
    const auto free = std::ranges::find_if(
        slots, [](const Slot& slot) { return slot.load(std::memory_order_relaxed).key == 0; });
    return free != slots.end() ? *free : slots[evictions_++ % slots.size()];
  }

  std::array<Set, 1 << set_bits> sets_{};
  std::size_t evictions_ = 0;
};

}  // namespace hetra::detail
