#pragma once

#include "kernels.hpp"

namespace hetra::dense {

// Runs `body` with BLAS and LAPACK on this thread.
template <class T>
void run_on_cpu(const std::function<void(Kernels<T>&)>& body);

}  // namespace hetra::dense
