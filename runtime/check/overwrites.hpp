// Verifies the promise of overwrite(): the elements get a pattern first, and none may keep it.
#pragma once

#include <hetra/detail/submission.hpp>

#include <vector>

namespace hetra::detail {

// `boxes` count from the corner of the access.
void write_pattern(const AccessRecord& access, const std::vector<Box3>& boxes);
// Throws UsageError.
void require_pattern_gone(const Label& label, const AccessRecord& access,
                          const std::vector<Box3>& boxes);

}  // namespace hetra::detail
