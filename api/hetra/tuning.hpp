// What the tuner found. docs/tuning.md describes the passes.
#pragma once

#include <string>
#include <vector>

namespace hetra {

struct Tuning {
  struct Trial {
    std::string change;   // to the best passes so far, such as "vector=8"
    double seconds = 0;   // 0 if it did not run
    double speedup = 0;   // over the best so far
    std::string verdict;  // "kept", or why not
  };

  std::string kernel;
  std::string device;
  std::string passes;  // the winner's, as --passes takes them
  // Both are for the chunk on which the search ran, which may be a part of the range.
  double plain_seconds = 0;
  double seconds = 0;
  std::vector<Trial> trials;
};

}  // namespace hetra
