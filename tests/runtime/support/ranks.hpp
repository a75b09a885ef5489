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
};

// From `least` to 4, or under mpirun just the job's.
std::vector<int> rank_counts(int least = 1);

// For each rank of this process: what `program` returned, or "thrown: " and its exception.
std::vector<std::string> on_ranks(const Cluster& cluster,
                                  const std::function<std::string(Runtime&)>& program);

}  // namespace hetra::test
