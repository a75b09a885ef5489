// A failure that nothing has waited for is printed, and turns an exit status of 0 into 1.
#pragma once

#include <hetra/detail/submission.hpp>

#include <memory>
#include <span>

#include "graph/failures.hpp"

namespace hetra::detail {

// Gives those that the program has not seen to its handler, if it has one.
void report_unobserved(const Core& core, std::span<const std::shared_ptr<Failure>> failures);

// Between these two, a call of exit() reports the runtime's failures.
void watch_until_exit(Core& core);
void stop_watching(Core& core);

}  // namespace hetra::detail
