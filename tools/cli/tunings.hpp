// What --tune changes about a timed command.
#pragma once

#include <hetra/runtime.hpp>

#include <optional>

#include "report.hpp"

namespace hetra::cli {

// Adds each kernel's winner, and what each pass gave.
Report with_tunings(const Runtime& runtime, Report report);

}  // namespace hetra::cli
