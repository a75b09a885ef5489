#pragma once

#include <hetra/policy.hpp>

#include <random>

namespace hetra::policies {

inline int random_device_for(const ReadyWork& work, int devices, std::mt19937_64& random) {
  for (;;) {
    const int device = static_cast<int>(random() % static_cast<unsigned>(devices));
    if (work.can_run_on(device)) return device;
  }
}

}  // namespace hetra::policies
