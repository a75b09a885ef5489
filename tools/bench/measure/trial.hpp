#pragma once

#include <hetra/kernels/problem.hpp>
#include <hetra/runtime.hpp>

#include "measure/sample.hpp"

namespace hetra::measure {

// Within this many launches, a split should have settled.
constexpr int settling_launches = 5;

// A problem on a runtime of its own.
class Trial {
 public:
  using Maker = std::function<std::unique_ptr<kernels::Problem>(Runtime&)>;

  Trial(const Config& config, const Maker& make) : runtime_(config), problem_(make(runtime_)) {}
  Trial(const Config& config, std::string_view name, kernels::Options options);

  Sample launch();
  Sample repetition();

  Runtime& runtime() { return runtime_; }
  const Runtime& runtime() const { return runtime_; }
  const kernels::Problem& problem() const { return *problem_; }

 private:
  Sample timed(const std::function<void()>& submit);

  Runtime runtime_;
  std::unique_ptr<kernels::Problem> problem_;
};

// For each of `devices`, which a runtime made from `joint` has: the configuration that gives it
// alone the cores that it has there. PoCL counts its threads once in a process, so that runtime
// must be made first.
std::vector<Config> each_alone(const Config& joint, std::span<const DeviceInfo> devices);

// The names that `option`, "split" or "scheduler", can take.
std::vector<std::string> policy_names(std::string_view option);

}  // namespace hetra::measure
