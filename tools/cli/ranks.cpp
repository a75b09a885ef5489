#include "ranks.hpp"

#include <cstdlib>

#include "together.hpp"

namespace hetra::cli {
namespace {

// Open MPI's, MPICH's and Slurm's.
const char* rank_variable() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMI_RANK"}) {
    if (const char* value = std::getenv(name)) return value;
  }
  return std::getenv("SLURM_STEP_NUM_TASKS") != nullptr ? std::getenv("SLURM_PROCID") : nullptr;
}

}  // namespace

int launcher_rank() {
  const char* value = rank_variable();
  return value == nullptr ? 0 : static_cast<int>(std::strtol(value, nullptr, 10));
}

void before_runtime(const Config& config, const std::function<void()>& work) {
  if (config.alone || rank_variable() == nullptr) return work();
  Runtime meeting({.devices = "cpu", .cpus = 1, .cold = true});
  apps::together(meeting, work);
}

}  // namespace hetra::cli
