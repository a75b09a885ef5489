#pragma once

#include <hetra/detail/submission.hpp>

#include <vector>

#include "launch/analyses.hpp"

namespace hetra::detail {

// Joins launches of one kernel that follow each other, where they are small and independent. The
// result, in its order, does what they would. Throws UsageError if one of them is provably wrong.
std::vector<Submission> grouped(std::vector<Submission> boxes, const Label& label,
                                Analyses& analyses, std::size_t device_memory);

}  // namespace hetra::detail
