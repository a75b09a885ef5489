#pragma once

#include <hetra/sparse/csr.hpp>
#include <hetra/view.hpp>

namespace hetra::sparse {

// The CPU's code for a pass of GMRES over its basis, which gmres.cpp describes.
template <Scalar T>
void project_blocks(Box<1> chunk, int subtracted, int compared, View<const T> weights,
                    View<const T, 2> basis, View<T> w, View<T> sums);

}  // namespace hetra::sparse
