#pragma once

#include "ir.hpp"

namespace hetra::detail {

// The same kernel without the variables that only straight-line code assigns, and without the
// nodes that no store depends on.
ir::Kernel simplified(ir::Kernel kernel);

}  // namespace hetra::detail
