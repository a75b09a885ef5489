#pragma once

#include <hetra/policy.hpp>

#include <vector>

namespace hetra::policies {

// `shares`, adding up to 1 over the devices that can run the work. If those have none, they share
// equally.
std::vector<double> shares_among_able(const ReadyWork& work, std::vector<double> shares);

// These cut at least one position, and about `cost`, off `remaining`.
Segment take_front(const ReadyWork& work, Segment& remaining, double cost);
Segment take_back(const ReadyWork& work, Segment& remaining, double cost);

}  // namespace hetra::policies
