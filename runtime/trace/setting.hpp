#pragma once

#include <hetra/config.hpp>
#include <hetra/device.hpp>

#include <optional>
#include <vector>

#include "device.hpp"

namespace hetra::detail {

// What a trace says of its run before the first event.
struct TraceSetting {
  static constexpr std::string_view ending = "\n]}\n";

  struct Device {
    std::string id;
    std::string name;
    int units = 1;
    std::optional<Roof> roof;
    int place = 0;  // in `devices_of_job`, which is what the file calls it
  };

  int place_of(int device) const { return devices[static_cast<std::size_t>(device)].place; }
  // Of its tasks and buffers. A record has 48 bits for one, so 4096 ranks can be traced.
  std::uint64_t first_id() const { return static_cast<std::uint64_t>(rank) << 36; }

  Config config;
  std::vector<Device> devices;
  int cpu = 0;
  double origin = 0;  // the time 0, on the executor's clock
  int rank = 0;
  int ranks = 1;
  std::vector<Device> devices_of_job;
};

}  // namespace hetra::detail
