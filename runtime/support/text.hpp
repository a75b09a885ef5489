// The wording that error messages share.
#pragma once

#include <hetra/detail/submission.hpp>

#include <map>
#include <string>

namespace hetra::detail {

std::string describe(SourceLine where);                   // main.cpp:12
std::string describe(const Label& label);                 // task 'fill' (main.cpp:12)
std::string describe(const Extent3& extent, int rank);    // 4 x 8
std::string describe(const Box3& box, int rank);          // [0, 4) x [2, 8)
std::string describe_index(const Extent3& at, int rank);  // (1, 5)

// A line of --explain with the commonest names first; empty if there are none.
std::string line_of_counts(std::string_view title, const std::map<std::string, int>& counts);

}  // namespace hetra::detail
