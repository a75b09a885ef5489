// Runs a launch on the host, with the child grids that it starts.
#pragma once

#include <cstddef>
#include <vector>

#include "../control.hpp"
#include "host_module.hpp"

namespace hetra::test::cuda {

struct Grid {
  // Throws Misuse unless a GPU would accept the sizes.
  Grid(const HostModule::Entry& entry, Dim blocks, Dim threads, const void* const* values);

  // The parameters that are pointers, but for null ones.
  std::vector<std::uintptr_t> pointers() const;

  const HostModule::Entry* entry;
  Dim blocks;
  Dim threads;
  std::vector<std::vector<std::byte>> parameters;
};

struct GridSettings {
  std::vector<AddressRange> memory;  // all the global memory that it may touch
  bool is_reversed = false;
  bool measures_traffic = false;
  std::size_t most_pending_children = 0;
};

// Throws Misuse, which says where it happened.
CudaDouble::Traffic run_grid(HostModule& module, const Grid& grid, const GridSettings& settings);

}  // namespace hetra::test::cuda
