#pragma once

#include <hetra/config.hpp>

#include <memory>

#include "data/buffer_registry.hpp"
#include "execution/dispatcher.hpp"
#include "execution/open_views.hpp"
#include "execution/submitter.hpp"
#include "graph/task_pool.hpp"
#include "offload/coordinator.hpp"
#include "offload/device_table.hpp"
#include "registry.hpp"

namespace hetra::detail {

class Team;

// The parts of one runtime, each after those that it uses.
class Core {
 public:
  Core(const Config& given, Machine found);
  ~Core();

  // Once all ranks have their parts.
  void join_team();
  // Whether the ranks run one program. Until it distributes something, each works by itself.
  bool spans_ranks() const { return team && has_distributed.load(std::memory_order_relaxed); }

  const RunMode mode;
  const Config config;
  Machine machine;
  TaskPool::Pointer tasks;
  const std::unique_ptr<Executor> executor;
  DeviceTable devices;
  const std::shared_ptr<Tracer> tracer;  // null unless --trace; a Phase may outlive it
  Coordinator coordinator;
  std::shared_ptr<BufferRegistry> registry;
  Dispatcher dispatcher;
  OpenViews views;
  Submitter submitter;
  std::unique_ptr<Team> team;  // null with one rank
  std::atomic<bool> has_distributed{false};
};

}  // namespace hetra::detail
