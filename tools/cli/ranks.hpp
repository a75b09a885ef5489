// The command under mpirun.
#pragma once

#include <hetra/config.hpp>

#include <functional>

namespace hetra::cli {

// As the launcher says, since a wrong flag is reported before MPI starts. Without one it is 0.
int launcher_rank();

// Runs what has to precede the runtime, so that it throws on all ranks or on none.
void before_runtime(const Config& config, const std::function<void()>& work);

}  // namespace hetra::cli
