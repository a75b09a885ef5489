#pragma once

#include <hetra/config.hpp>

#include <optional>
#include <string>
#include <vector>

namespace hetra::cli {

struct Output {
  std::string flag;
  std::optional<std::string> file;
};

// Throws UsageError if an output, or the trace, is another of the command's files.
void require_own_files(const Config& config, std::vector<std::optional<std::string>> inputs,
                       std::vector<Output> outputs);

}  // namespace hetra::cli
