#pragma once

#include <hetra/amr/settings.hpp>

#include <limits>
#include <optional>

#include "amr/problems/inputs.hpp"

namespace hetra::amr {

// What an inputs file asks for.
struct Case {
  struct Output {
    std::string prefix;
    Index interval = 0;  // in steps; 0: none
  };

  Case() = default;
  // Throws UsageError, which names the key.
  Case(Inputs inputs, std::optional<int> dimensions);

  Settings settings;
  std::vector<double> phierr;
  Index max_step = std::numeric_limits<Index>::max();
  double stop_time = std::numeric_limits<double>::infinity();
  std::string restart;
  Output plots{"plt"};
  Output checkpoints{"chk"};
  bool gathers_result = false;  // on rank 0
  bool shows_progress = true;
  std::vector<std::string> warnings;
};

}  // namespace hetra::amr
