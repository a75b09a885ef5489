// Runs a check on each set of real devices that the test's environment offers.
#pragma once

#include <hetra/hetra.hpp>

#include <cstdlib>
#include <string>
#include <vector>

namespace hetra::test {

// TEST_ACCELERATOR names a kind of device that has two, and is unset for the CPU alone.
// TEST_ONE_DEVICE says that the machine has only one.
inline std::vector<Config> configs_under_test() {
  const char* const named = std::getenv("TEST_ACCELERATOR");
  if (named == nullptr)
    return {{.devices = "cpu", .cold = true}, {.devices = "cpu", .cpus = 1, .cold = true}};
  const std::string kind = named;
  if (std::getenv("TEST_ONE_DEVICE") != nullptr) return {{.devices = kind + ":0", .cold = true}};
  return {{.devices = kind + ":0", .cold = true},
          {.devices = "cpu," + kind, .split = "static:1,1,1", .cold = true}};
}

inline bool is_on_cuda_double() {
  const char* const named = std::getenv("TEST_ACCELERATOR");
  return named != nullptr && std::string(named) == "cuda";
}

}  // namespace hetra::test
