#pragma once

#include <cstddef>
#include <string>

#include "copies.hpp"
#include "helpers.hpp"
#include "ir.hpp"
#include "spelling.hpp"
#include "text.hpp"

namespace hetra::codegen {

// The names that the body expects to be in scope, besides the indices i0, i1 and i2. A view `arg1`
// also has `arg1_offset`, `arg1_stride0` and `arg1_extent0`, and so on.
std::string argument_name(std::size_t position);
std::string array_name(const ir::Kernel& kernel, std::size_t position);
// `base`, or for a complex number `base_re` or `base_im`, or for a struct `base_m0` and so on.
std::string component_name(const std::string& base, const ir::Parameter& parameter, int component);

// How one kernel's code is put.
struct Dialect {
  const Spelling& spelling;
  Helpers& helpers;
  const ReducedArguments& reduced;
  // A device-side launch, before and after its number of groups. It lacks the last argument.
  std::string launch_start;
  std::string launch_rest;
};

void write_body(Text& text, const ir::Kernel& kernel, const Dialect& dialect);

}  // namespace hetra::codegen
