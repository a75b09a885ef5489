// The wording that error messages share.
#pragma once

#include <hetra/detail/submission.hpp>

#include <string>

namespace hetra::detail {

std::string describe(SourceLine where);                   // main.cpp:12
std::string describe(const Label& label);                 // task 'fill' (main.cpp:12)
std::string describe(const Extent3& extent, int rank);    // 4 x 8
std::string describe(const Box3& box, int rank);          // [0, 4) x [2, 8)
std::string describe_index(const Extent3& at, int rank);  // (1, 5)

}  // namespace hetra::detail
