#pragma once

#include "codegen/codegen.hpp"

namespace hetra::codegen {

// The passes for a GPU that follow from how a kernel reaches memory. `kernel` has its indices in
// their final order. A pass that would spoil one that is asked for is left open.
detail::Recipe passes_for_gpus(const ir::Kernel& kernel,
                               const detail::Specialisation& specialisation);

}  // namespace hetra::codegen
