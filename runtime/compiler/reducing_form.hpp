// A body that only adds to an argument with atomics, or only takes minima or maxima, and never
// looks at what it finds there, is a reduction into that argument. As one, it can be shared among
// devices.
#pragma once

#include <memory>
#include <vector>

#include "ir.hpp"

namespace hetra::detail {

struct ReducingForm {
  ir::Kernel kernel;
  std::vector<ir::Combine> operations;  // for each parameter; `other` if it has not changed
};

// Null unless the kernel has atomics, and all of them are of that kind.
std::shared_ptr<const ReducingForm> reducing_form_of(const ir::Kernel& kernel);

}  // namespace hetra::detail
