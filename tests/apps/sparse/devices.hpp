// The devices that HETRA_DEVICES names.
#pragma once

#include <hetra/runtime.hpp>

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace hetra::test {

inline std::vector<DeviceInfo> devices_or_skip() {
  try {
    return Runtime().devices();
  } catch (const UsageError& error) {
    std::printf("skipped: %s\n", error.what());
    std::exit(77);
  }
}

// The first device gets the share `first`, and the others equal parts of the rest.
inline std::string static_split(double first) {
  static const std::size_t others = devices_or_skip().size() - 1;
  if (others == 0) return "static";
  std::string split = fmt::format("static:{}", first);
  for (std::size_t i = 0; i < others; ++i) {
    split += fmt::format(",{}", (1 - first) / static_cast<double>(others));
  }
  return split;
}

inline Config config_for(const std::string& split) {
  Config config = Config::from_environment();
  config.split = split;
  return config;
}

}  // namespace hetra::test
