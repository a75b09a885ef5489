#pragma once

#include <span>

#include "expression.hpp"
#include "spelling.hpp"

namespace hetra::codegen {

// The expression for a node from Op::convert to Op::any_lane, on scalars or on OpenCL's vectors.
Expression operation(const ir::Kernel& kernel, const ir::Node& node,
                     std::span<const Expression> operands, const Spelling& spelling);

}  // namespace hetra::codegen
