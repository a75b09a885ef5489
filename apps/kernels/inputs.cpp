#include "inputs.hpp"

namespace hetra::kernels {
namespace {

constexpr Kernel fill_vector{"fill vector",
                             [](auto i, auto first, auto x) { x[i] = uniform(first + i); }};

constexpr Kernel fill_matrix{"fill matrix", [](auto i, auto j, auto first, auto a) {
                               a(i, j) = uniform(first + i * a.extent(1) + j);
                             }};

}  // namespace

void fill_uniform(Runtime& runtime, const Buffer<double>& buffer, Index first_key) {
  runtime.parallel_for(buffer.size(), fill_vector, first_key, out(buffer), on(DeviceKind::cpu));
}

void fill_uniform(Runtime& runtime, const Buffer<double, 2>& buffer, Index first_key) {
  runtime.parallel_for(buffer.extent(), fill_matrix, first_key, out(buffer), on(DeviceKind::cpu));
}

}  // namespace hetra::kernels
