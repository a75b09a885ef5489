// How a device describes itself.
#pragma once

#include <hetra/box.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hetra {

enum class DeviceKind : std::uint8_t { cpu, opencl, cuda };

constexpr std::string_view name_of(DeviceKind kind) {
  constexpr std::string_view names[]{"cpu", "opencl", "cuda"};
  return names[static_cast<int>(kind)];
}

struct DeviceInfo {
  DeviceKind kind = DeviceKind::cpu;
  int index = 0;              // among the devices of its kind: the 1 of `cuda:1`
  std::string name;           // the product's name
  bool runs_on_host = false;  // it computes on the host's cores, as the CPU and PoCL do
  bool simulated = false;
  bool has_double = true;
  int compute_units = 1;
  std::size_t memory = 0;  // bytes available
  std::size_t largest_allocation = 0;

  // First guesses from the data sheet, which measurements replace.
  double nominal_gflops = 1;
  double launch_seconds = 0;
  double compile_seconds = 0;
  Index items_to_fill = 1;  // work items that keep the whole device busy

  std::size_t budget = 0;  // the bytes of `memory` that this runtime may use

  // What `--devices` calls it.
  std::string id() const {
    if (kind == DeviceKind::cpu) return "cpu";
    return std::string(name_of(kind)) + ':' + std::to_string(index);
  }
};

// All that some hardware has drawn since the runtime started, for plain tasks, other programs and
// idling too: docs/energy.md.
struct Energy {
  std::optional<double> joules;
  double meter_seconds = 0;  // between two updates of that
  std::string why_no_joules;
};

// What a device has done since the runtime started. Plain CPU tasks count only in the joules.
struct DeviceUsage : Energy {
  double work = 0;  // the declared flops plus bytes of its chunks, or else their iterations
  std::uint64_t chunks = 0;
  double last_end = 0;               // when its latest chunk ended, by Runtime::seconds()
  std::uint64_t bytes_received = 0;  // from the host or another device
  std::uint64_t bytes_sent = 0;
  std::size_t peak_memory = 0;
};

// A kind of device that the runtime looked for and does not use.
struct AbsentDevice {
  DeviceKind kind = DeviceKind::cpu;
  bool built_in = false;
  std::string reason;
};

}  // namespace hetra
