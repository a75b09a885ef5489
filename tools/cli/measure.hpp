#pragma once

#include <functional>
#include <optional>

#include "report.hpp"

namespace hetra {
class Runtime;
}

namespace hetra::cli {

struct Measurement {
  double seconds = 0;
  Table devices;  // their shares of the timed work, and what they were sent for it
};

// Times `submit` and the wait for its tasks: once, or the median of `repeat` after a warm-up.
Measurement measure(Runtime& runtime, std::optional<int> repeat,
                    const std::function<void()>& submit);

Field seconds_field(double seconds);

}  // namespace hetra::cli
