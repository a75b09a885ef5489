#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace hetra::detail {

// The part of the host that this process may use.
struct Topology {
  // The system's numbers of the hardware threads: one of each core, neighbours together, and only
  // then the cores' second threads.
  std::vector<int> threads;
  int cores = 1;
  std::optional<int> quota;  // the cores' worth of time that a cgroup allows
  std::string model = "CPU";
  std::size_t memory = 0;
};

Topology read_topology();

// For one of `count` ranks that may all use `whole`, and of `neighbours` that share its quota.
Topology part_of(Topology whole, int index, int count, int neighbours);

// `root` stands for /, so that tests can lay out a tree of their own.
std::optional<int> cgroup_cpu_quota(const std::filesystem::path& root);

// Keeps the calling thread on those hardware threads.
void bind_thread(std::span<const int> threads);

}  // namespace hetra::detail
