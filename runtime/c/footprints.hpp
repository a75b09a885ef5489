#pragma once

#include "conversions.hpp"

namespace hetra::detail::c {

// For an access of a launch with so many dimensions. Null stands for all of the buffer.
void set_footprint(Operand& operand, const hetra_buffer& buffer, const hetra_footprint* footprint,
                   int launch_dimensions);

}  // namespace hetra::detail::c
