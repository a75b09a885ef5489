#pragma once

#include <hetra/detail/submission.hpp>

namespace hetra::detail {

// Turns the targets of a kernel's atomics into reductions, if its body allows that and their
// private copies cost little beside the launch. That depends on nothing that could differ between
// ranks.
void give_atomics_private_copies(Submission& submission);

}  // namespace hetra::detail
