#pragma once

#include <cstddef>
#include <string>

#include "ir.hpp"
#include "spelling.hpp"
#include "text.hpp"

namespace hetra::codegen {

// The names that the body expects to be in scope, besides the indices i0, i1 and i2. A view `arg1`
// also has `arg1_offset`, `arg1_stride0` and `arg1_extent0`, and so on.
std::string argument_name(std::size_t position);
// `base`, or for a complex number `base_re` or `base_im`.
std::string component_name(const std::string& base, const ir::Parameter& parameter, int component);

// Writes one iteration. With `scalar_reductions`, a reduced `arg1` is the variable `arg1_total`.
void write_body(Text& text, const ir::Kernel& kernel, const Spelling& spelling,
                bool scalar_reductions);

}  // namespace hetra::codegen
