// Takes a kernel's IR through the emitters and onto the devices that are present.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "device.hpp"

#include "ir.hpp"

namespace hetra::test {

using Bytes = std::vector<std::byte>;

struct Input {
  detail::Argument argument;
  detail::Extent3 extent;
  Bytes elements;
};

struct Trial {
  std::string_view name = "sample";
  detail::Specialisation specialisation;  // if aliased, all views share the first one's memory
  Index private_copies = 1;               // in pairs, which some code needs
  bool bit_exact = false;
  bool needs_every_pass = false;  // of the recipe: none may be left out as not valid
  bool records_afresh = false;    // the body has changed since its last trial
  // Also runs the form for GPUs on OpenCL devices that are the host, with at most this many groups
  // along each axis, as if the grid's limits were that low. Zero for not at all.
  std::size_t gpu_form_groups = 0;
};

struct Result {
  std::string where;
  std::vector<Bytes> arguments;  // all the private copies of a reduced one
};

// Runs it on each OpenCL and CUDA device under test.
std::vector<Result> run_everywhere(const Trial& trial, const ir::Kernel& kernel,
                                   const detail::Box3& chunk, const std::vector<Input>& inputs);

}  // namespace hetra::test
