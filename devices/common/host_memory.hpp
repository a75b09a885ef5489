// For devices that work in the host's memory: the CPU, and those that stand in for a GPU.
#pragma once

#include <cstdlib>
#include <memory>
#include <string>

#include "device.hpp"

namespace hetra::detail {

class HostAllocation final : public Memory {
 public:
  // Takes over what malloc returned.
  HostAllocation(Device& device, void* bytes) : device_(device), bytes_(bytes, std::free) {}

  Device& device() const override { return device_; }
  void* handle() const override { return bytes_.get(); }

 private:
  Device& device_;
  std::unique_ptr<void, void (*)(void*)> bytes_;
};

// Null when the host is out of memory.
std::unique_ptr<Memory> allocate_on_host(Device& device, std::size_t bytes);
void copy_on_host(const Copy& copy);

// Gives a launch that is meant for a GPU the same result with the CPU's code.
void run_cpu_code(const Launch& launch);

DeviceInfo cpu_info(std::string name, int cores, std::size_t memory);

}  // namespace hetra::detail
