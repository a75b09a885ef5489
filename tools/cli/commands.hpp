// A command throws UsageError or FileError for bad input, and anything else if its computation
// fails.
#pragma once

#include <hetra/config.hpp>

#include <optional>
#include <string>

#include "report.hpp"

namespace hetra::cli {

struct SpmvOptions {
  std::string matrix;
  std::optional<std::string> vector;
  std::optional<std::string> output;
  std::string precision = "double";
  std::optional<int> repeat;
};

Report info(const Config& config);
Report spmv(const Config& config, const SpmvOptions& options);

}  // namespace hetra::cli
