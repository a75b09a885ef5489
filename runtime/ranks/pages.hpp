// A distributed buffer has addresses for all of its elements, and memory only where a rank touches
// it. These calls tell the kernel how that memory is used. They are only advice, and cannot fail.
#pragma once

#include "memory/host_box.hpp"

namespace hetra::detail {

// Each does nothing for a box that would leave most of its huge pages unused.
void use_huge_pages_for_own(const HostBox& memory);
// Returns the memory that it has advised. Pass that to use_small_pages() once the copy is there, or
// a later small copy would take a huge page too.
HostBox use_huge_pages_for_copy(const HostBox& memory);
void use_small_pages(const HostBox& memory);

// The whole pages of each run.
void release_pages(const HostBox& memory);

}  // namespace hetra::detail
