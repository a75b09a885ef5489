#include "files.hpp"

#include <hetra/error.hpp>

#include <fmt/core.h>

#include <filesystem>

namespace hetra::cli {

std::string shape_of(Index rows, Index cols) {
  return cols == 1 ? fmt::format("has {} elements", rows) : fmt::format("is {} x {}", rows, cols);
}

void require_own_files(const Config& config, std::vector<std::optional<std::string>> inputs,
                       std::vector<Output> outputs) {
  if (!config.trace.empty()) outputs.push_back({"--trace", config.trace});
  for (const auto& [flag, file] : outputs) {
    if (!file) continue;
    for (const std::optional<std::string>& other : inputs) {
      std::error_code absent;
      if (other && (file == other || std::filesystem::equivalent(*file, *other, absent))) {
        throw UsageError(fmt::format("{}: {} is also another file of this command; name a new one",
                                     flag, *file));
      }
    }
    inputs.push_back(file);
  }
}

}  // namespace hetra::cli
