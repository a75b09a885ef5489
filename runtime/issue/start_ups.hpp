#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <tuple>

#include "device.hpp"
#include "launch/workload.hpp"

namespace hetra::detail {

// Finds the launches whose times include work that is done once: a library makes its handles, or a
// driver compiles or loads code. Such times say nothing about the next launch, so no model may
// learn them.
class StartUps {
 public:
  enum class Found : std::uint8_t {
    none,
    in_overhead,   // a first launch, which the driver may have prepared before it started its timer
    in_computing,  // the device's timer ran while a variant kept the host busy
  };

  // `cost` is the chunk's.
  Found examine(DeviceId device, int queue, const Workload& workload, const Program* program,
                double cost, const Outcome& outcome);

 private:
  // Libraries choose their code by the size of the problem, and load each when it is first chosen.
  // They make handles for each stream too. So a kind of launch has a device, a queue, a program or
  // a name's hash, and a class of sizes.
  using Kind = std::tuple<DeviceId, int, const Program*, std::size_t, int>;

  // Bit b is set once a variant of the kind has kept the host for about 2^b microseconds.
  std::map<Kind, std::uint64_t> host_times_;
};

}  // namespace hetra::detail
