#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "helpers.hpp"
#include "ir.hpp"
#include "spelling.hpp"
#include "text.hpp"

namespace hetra::codegen {

// The names that the body expects to be in scope, besides the indices i0, i1 and i2. A view `arg1`
// also has `arg1_offset`, `arg1_stride0` and `arg1_extent0`, and so on.
std::string argument_name(std::size_t position);
std::string array_name(const ir::Kernel& kernel, std::size_t position);
// `base`, or for a complex number `base_re` or `base_im`.
std::string component_name(const std::string& base, const ir::Parameter& parameter, int component);

// Where the body finds a reduced `arg1`.
enum class Reductions : std::uint8_t {
  in_copies,        // `arg1`, moved to the item's own copy
  in_registers,     // `arg1_total`
  in_local_memory,  // `arg1_shared`, which the whole group updates
};

// How one kernel's code is put.
struct Dialect {
  const Spelling& spelling;
  Helpers& helpers;
  Reductions reductions;
  // A device-side launch, before and after its number of groups. It lacks the last argument.
  std::string launch_start;
  std::string launch_rest;
};

void write_body(Text& text, const ir::Kernel& kernel, const Dialect& dialect);

}  // namespace hetra::codegen
