// How the runtime gets its devices and policies without knowing any of them.
#pragma once

#include <hetra/config.hpp>
#include <hetra/policy.hpp>

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "device.hpp"
#include "executor.hpp"
#include "transport.hpp"

namespace hetra::detail {

// This rank's place among those that have something in common.
struct NodeTurn {
  int index = 0;
  int count = 1;
};

struct NodeShare {
  NodeTurn cores;
  int ranks = 1;  // on the node
};

struct Machine {
  int cores = 1;  // for CPU work
  // Binds the calling thread to one of those cores or, given -1, to where it disturbs them least.
  std::function<void(int core)> bind;
  std::function<std::unique_ptr<Device>(Workers&)> make_cpu;
  std::unique_ptr<Executor> simulation;  // null: workers run the jobs
  std::filesystem::path cache_dir;       // empty: keep no models

  // In the order of --devices. A null entry marks the place of the CPU, if it was selected.
  std::vector<std::unique_ptr<Device>> selected;
  std::vector<AbsentDevice> absent;
  std::map<const Device*, std::size_t> sharers;  // the ranks that use a GPU, if there are ranks

  int spare_cores = 0;  // of a device on the host, which the CPU may use until that has work
  std::shared_ptr<Transport> transport;  // null with one rank

  // It may be slow for a GPU, and run beside the device's other calls. Throws DeviceError with the
  // reason why there is none.
  std::function<std::unique_ptr<EnergyMeter>(Device&)> open_meter;
  int ranks_on_node = 1;
};

// These throw UsageError for a name that is unknown or a device that is absent.
Machine discover_machine(const Config& config, const NodeShare& share = {});
std::unique_ptr<Splitter> make_splitter(const Config& config, const PolicyContext& context);
std::unique_ptr<Scheduler> make_scheduler(const Config& config, const PolicyContext& context);

// Whether the configuration leaves the choice of the policy to Hetra.
bool splits_freely(const Config& config);
bool places_freely(const Config& config);
// The other modes decide the order of all work themselves.
inline bool tiles_chains(const Config& config) {
  return config.tiling && !config.check && config.shuffle == 0 && config.simulate.empty();
}

// Empty if there is none.
std::filesystem::path cache_dir_of(const Config& config);

// For a simulation, about a job that the runtime has pushed.
Demand demand_of(const Job& job);
int depth_of(const Job& job);
void note_core(const Job& job, int core);

}  // namespace hetra::detail
