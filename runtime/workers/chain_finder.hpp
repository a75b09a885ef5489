// Follows the graph from launches that are ready to those that wait for nothing else.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "coordinator/shortcuts.hpp"
#include "graph/task.hpp"
#include "launch/needs.hpp"
#include "launch/workload.hpp"
#include "tiling/chain.hpp"

namespace hetra::detail {

inline const Workload& workload_of(const Task& task) {
  return *static_cast<Workload*>(task.closure);
}

inline Index items_of(const Task* launch) { return workload_of(*launch).call().range.size(); }

// Why a launch cannot be part of a chain; empty if it can.
std::string_view why_not_chained(const Task& launch, DeviceId cpu, Shortcuts& shortcuts);

struct FoundChain {
  std::vector<Task*> launches;  // in an order that the graph allows
  std::string_view end;         // what comes next, as --explain says it
};

// The caller owns `ready`, so nothing that this finds can start meanwhile.
FoundChain find_chain(std::span<Task* const> ready, DeviceId cpu, Shortcuts& shortcuts);

// What the launches touch of buffers that devices hold, apart from the targets of reductions.
std::vector<Need> needs_of_chain(std::span<Task* const> launches);

Chain describe_chain(std::span<Task* const> launches);
// Chains with equal keys have equal descriptions. Swapped buffers and new scalars keep the key.
std::vector<Index> key_of_chain(std::span<Task* const> launches);

}  // namespace hetra::detail
