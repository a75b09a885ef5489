#pragma once

#include "devices/cuda_double/control.hpp"
#include "support/catch.hpp"

namespace hetra::test {

// Resets the double. Declared before the devices, it checks that they leave it clean.
class FreshMachine {
 public:
  explicit FreshMachine(const CudaDouble::Settings& settings = {}) : double_(CudaDouble::find()) {
    REQUIRE(double_ != nullptr);
    double_->reset(settings);
  }
  FreshMachine(const FreshMachine&) = delete;
  FreshMachine& operator=(const FreshMachine&) = delete;
  ~FreshMachine() {
    CHECK(double_->live_contexts() == 0);
    CHECK(double_->current_gpu() == -1);
    // NOLINTNEXTLINE(readability-container-size-empty): a comparison prints the violations
    CHECK(double_->take_violations() == std::vector<std::string>{});
    double_->reset({});
  }

  CudaDouble* operator->() const { return double_; }

 private:
  CudaDouble* double_;
};

}  // namespace hetra::test
