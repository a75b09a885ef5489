#pragma once

#include "conversions.hpp"

namespace hetra::detail::c {

// For an access of this launch. Null stands for all of the buffer.
void set_footprint(Operand& operand, const hetra_buffer& buffer, const hetra_footprint* footprint,
                   const Call& launch);

}  // namespace hetra::detail::c
