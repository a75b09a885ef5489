// Which passes to try on a kernel, in what order, and which to keep. It knows no device.
#pragma once

#include <hetra/device.hpp>
#include <hetra/tuning.hpp>

#include <string>

#include "recipe.hpp"

namespace hetra::detail {

// One chunk of one kernel on one device.
class TestBench {
 public:
  // The passes that are valid for the kernel and fit the device, with every one set.
  virtual Recipe applied(const Recipe& recipe) = 0;
  // Compiles it and compares its results with those of the first recipe. Empty if all is well.
  virtual std::string fault_of(const Recipe& recipe) = 0;
  virtual double seconds(const Recipe& recipe) = 0;
  virtual double now() = 0;

 protected:
  ~TestBench() = default;
};

struct SearchOrder {
  Recipe forced;
  DeviceKind kind = DeviceKind::opencl;
  bool only_nested = false;
  double budget_seconds = 0;
};

// Fills in all of a Tuning but the names. Its passes leave out the forced ones.
Tuning search(TestBench& bench, const SearchOrder& order);

}  // namespace hetra::detail
