// A body is recorded by calling it with stand-ins for its values. C++ can tell those from numbers,
// through sizeof, a type trait or an overload, and may evaluate operands in another order for them.
// The recording then computes something else than the body, and so would every accelerator. A
// rehearsal notices that, by running a few iterations of both on invented elements.
#pragma once

#include <hetra/detail/submission.hpp>

#include "compiler/recording.hpp"

namespace hetra::detail {

// The submission has a portable body, its `checked` form, and a range that is not empty.
symbolic::Fidelity rehearsed_fidelity(const Submission& submission,
                                      const symbolic::Recording& recording);

}  // namespace hetra::detail
