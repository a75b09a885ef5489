// Runs a program on several ranks: under mpirun those of the job, and else threads that exchange
// their messages in memory, in an order that varies.
#pragma once

#include <hetra/hetra.hpp>

#include <functional>
#include <string>
#include <vector>

namespace hetra::test {

struct Cluster {
  int ranks = 2;
  int cores = 2;
  int gpus = 0;  // stand-ins, and only without mpirun
  bool allows_any_thread = true;
  Config config;
  // With it, the transport takes a GPU's memory. It is told of each send and receive.
  std::function<void(std::size_t bytes)> watch_memory;
  bool has_real_devices = false;  // those of `config`, in place of the stand-ins
};

// From `least` to 4, or under mpirun just the job's.
std::vector<int> rank_counts(int least = 1);

// For each rank of this process: what `program` returned, or "thrown: " and its exception.
std::vector<std::string> on_ranks(const Cluster& cluster,
                                  const std::function<std::string(Runtime&)>& program);

}  // namespace hetra::test
