// Combines the private copies of a reduction into their buffer on the device that made them.
#pragma once

#include <optional>

#include "device.hpp"
#include "launch/workload.hpp"

namespace hetra::detail {

// A kernel whose arguments are the number of copies, the copies, and the buffer's elements.
struct Fold {
  Call call;
  Specialisation specialisation;
};

// Nothing if generated code cannot apply the operation, or the elements are not one run of numbers.
std::optional<Fold> fold_for(const Workload& workload, std::size_t argument, Index copies);

// `target` is the view of the reduced argument on that device.
Launch launch_of(const Fold& fold, const Program& program, void* copies, const RawView& target);

}  // namespace hetra::detail
