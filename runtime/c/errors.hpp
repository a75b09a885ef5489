#pragma once

#include "function_ref.hpp"
#include "handles.hpp"

namespace hetra::detail::c {

// Calls the body, and throws what becomes HETRA_TASK_FAILED if that does not return 0.
void call_body(hetra_body body, const hetra_call& call, FunctionRef<Label()> label);

}  // namespace hetra::detail::c
