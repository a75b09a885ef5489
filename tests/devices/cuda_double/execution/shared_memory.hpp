// Watches a block's shared arrays for races, and for reads of what nobody has written.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "host_module.hpp"

namespace hetra::test::cuda {

class SharedMemory {
 public:
  explicit SharedMemory(std::span<const AddressRange> arrays);

  void start_block() { block_began_ = ++period_; }
  void pass_barrier() { ++period_; }

  // False if no shared array holds these bytes. Throws Misuse.
  bool access(std::uintptr_t address, std::size_t bytes, Access how, int thread);

 private:
  static constexpr std::int16_t nobody = -1;
  static constexpr std::int16_t several = -2;

  // The history of one byte. A period lasts from one barrier to the next.
  struct History {
    std::uint32_t last_written = 0;
    std::uint32_t period = 0;
    std::int16_t reader = nobody;  // these three are for that period
    std::int16_t writer = nobody;
    std::int16_t updater = nobody;  // with an atomic
  };

  struct Array {
    AddressRange range;
    std::vector<History> bytes;
  };

  void note(History& byte, Access how, std::int16_t thread) const;

  std::vector<Array> arrays_;
  std::uint32_t period_ = 0;
  std::uint32_t block_began_ = 0;
};

}  // namespace hetra::test::cuda
