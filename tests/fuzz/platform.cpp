#include "simulated/platform.hpp"

#include <hetra/error.hpp>

#include "harness.hpp"

void hetra::fuzz::read(std::string_view bytes) try {
  const detail::Platform platform = detail::read_platform(file_with(bytes));
  require(platform.cores > 0 && platform.core.bandwidth > 0 && platform.gpus.size() < 64);
  for (const auto& gpu : platform.gpus) require(gpu.memory > 0 && gpu.link_bandwidth > 0);
} catch (const FileError&) {
  return;
}
