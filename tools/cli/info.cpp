#include <hetra/runtime.hpp>

#include <algorithm>

#include "commands.hpp"

namespace hetra::cli {
namespace {

Record describe(const DeviceInfo& device) {
  return {{"id", device.id()},
          {"kind", std::string(name_of(device.kind))},
          {"compute_units", std::int64_t{device.compute_units}},
          byte_field("memory", device.memory),
          {"double", device.has_double},
          {"name", device.name}};
}

}  // namespace

Report info(const Config& config) {
  const Runtime runtime(config);
  Table devices{"devices"};
  for (const DeviceInfo& device : runtime.devices()) devices.rows.push_back(describe(device));

  std::vector<std::string> built_in{"cpu", "opencl", "cuda"};
  Table absent{"absent"};
  for (const AbsentDevice& device : runtime.absent_devices()) {
    absent.rows.push_back({{"kind", std::string(name_of(device.kind))}, {"reason", device.reason}});
    if (!device.built_in) std::erase(built_in, name_of(device.kind));
  }

  Table policies{"policies"};
  for (const PolicyInfo& policy : Config::policies()) {
    policies.rows.push_back({{"option", std::string(policy.option)},
                             {"name", std::string(policy.name)},
                             {"description", std::string(policy.description)}});
  }
  if (HETRA_HAS_MPI != 0) built_in.emplace_back("mpi");
  return {{{"version", std::string(HETRA_VERSION)}, {"built_in", built_in}},
          {devices, absent, policies}};
}

}  // namespace hetra::cli
