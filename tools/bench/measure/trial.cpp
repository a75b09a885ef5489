#include "measure/trial.hpp"

#include <algorithm>

namespace hetra::measure {

Trial::Trial(const Config& config, std::string_view name, kernels::Options options)
    : Trial(config,
            [&](Runtime& runtime) { return kernels::make_problem(runtime, name, options); }) {}

Sample Trial::launch() {
  return timed([&] { problem_->launch(); });
}

Sample Trial::repetition() {
  return timed([&] { problem_->repeat(); });
}

Sample Trial::timed(const std::function<void()>& submit) {
  problem_->restore();
  runtime_.wait();
  return sample_of(runtime_, submit);
}

std::vector<Config> each_alone(const Config& joint, std::span<const DeviceInfo> devices) {
  Config alone = joint;
  alone.split = Config().split;  // the joint run's may list a share for each device
  // A device that computes on the host gets the cores that `cpus` leaves.
  const auto cpu = std::ranges::find(devices, DeviceKind::cpu, &DeviceInfo::kind);
  if (cpu != devices.end()) alone.cpus = cpu->compute_units;
  std::vector<Config> configs;
  for (const DeviceInfo& device : devices) {
    alone.devices = device.id();
    configs.push_back(alone);
  }
  return configs;
}

std::vector<std::string> policy_names(std::string_view option) {
  std::vector<std::string> names;
  for (const PolicyInfo& policy : Config::policies()) {
    if (policy.option == option) names.emplace_back(policy.name);
  }
  return names;
}

}  // namespace hetra::measure
