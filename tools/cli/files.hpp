#pragma once

#include <hetra/box.hpp>
#include <hetra/config.hpp>

#include <optional>
#include <string>
#include <vector>

namespace hetra::cli {

struct Output {
  std::string flag;
  std::optional<std::string> file;
};

// For a message about a file's size. One column may have been saved as a row.
std::string shape_of(Index rows, Index cols);

// Throws UsageError if an output, or the trace, is another of the command's files.
void require_own_files(const Config& config, std::vector<std::optional<std::string>> inputs,
                       std::vector<Output> outputs);

}  // namespace hetra::cli
