#pragma once

namespace hetra::detail {

// In place of a rank's number: each rank does it, or has it, for itself.
inline constexpr int every_rank = -1;

}  // namespace hetra::detail
