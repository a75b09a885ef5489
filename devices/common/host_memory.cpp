#include "common/host_memory.hpp"

#include <cstring>
#include <utility>

namespace hetra::detail {
namespace {

std::byte* start_of_row(const Place& place, std::size_t plane, std::size_t row) {
  auto* start =
      place.memory != nullptr ? static_cast<std::byte*>(place.memory->handle()) : place.host;
  return start + place.offset + plane * place.plane_pitch + row * place.row_pitch;
}

}  // namespace

std::unique_ptr<Memory> allocate_on_host(Device& device, std::size_t bytes) {
  void* memory = nullptr;
  if (bytes > device.info().largest_allocation || posix_memalign(&memory, 64, bytes) != 0) {
    return nullptr;
  }
  return std::make_unique<HostAllocation>(device, memory);
}

void copy_on_host(const Copy& copy) {
  for (std::size_t plane = 0; plane < copy.planes; ++plane) {
    for (std::size_t row = 0; row < copy.rows; ++row) {
      std::memcpy(start_of_row(copy.to, plane, row), start_of_row(copy.from, plane, row),
                  copy.row_bytes);
    }
  }
}

void run_cpu_code(const Launch& launch) {
  for (const Launch& member : launch.fused) run_cpu_code(member);
  if (!launch.fused.empty()) return;
  if (!launch.call->cpu) {
    throw DeviceError("a simulated device runs the CPU variant, and there is none: use --dry-run");
  }
  // As generated code does. The runtime has done it for a type that is too large for that.
  for (std::size_t i = 0; i < launch.views.size(); ++i) {
    const Argument& argument = launch.call->arguments[i];
    const bool has_identity = argument.size <= argument.value.size() || !argument.large.empty();
    if (argument.kind != ArgumentKind::reduced || !has_identity) continue;
    auto* next = static_cast<std::byte*>(launch.views[i].memory);
    for (Index n = launch.views[i].extent.size() * launch.private_copies; n > 0; --n) {
      std::memcpy(std::exchange(next, next + argument.size), argument.bytes(), argument.size);
    }
  }
  launch.call->cpu(launch.chunk, launch.views);
}

DeviceInfo cpu_info(std::string name, int cores, std::size_t memory) {
  return {.name = std::move(name),
          .runs_on_host = true,
          .compute_units = cores,
          .memory = memory,
          .largest_allocation = memory,
          .nominal_gflops = 30.0 * cores,
          .launch_seconds = 2e-6,
          .items_to_fill = cores};
}

}  // namespace hetra::detail
