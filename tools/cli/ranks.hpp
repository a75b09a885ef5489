// The command under mpirun.
#pragma once

#include <hetra/config.hpp>

#include <functional>

namespace hetra::cli {

// Runs what has to precede the runtime, so that it throws on all ranks or on none.
void before_runtime(const Config& config, const std::function<void()>& work);

}  // namespace hetra::cli
