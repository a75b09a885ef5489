// Matrices by name: a generator's or a file's.
#pragma once

#include <hetra/sparse/csr.hpp>

#include <optional>
#include <string_view>

namespace hetra {
class Runtime;
}  // namespace hetra

namespace hetra::sparse {

// Generates one of these real matrices, the same on every platform, or else reads the Matrix Market
// file `name`.
//
//   stencil5:N   diffusion on an N x N grid; symmetric positive definite
//   stencil27:N  the same on an N x N x N grid
//   rmat:S       a power-law graph with 2^S vertices and 16 edges a vertex
//   random:N     dense and general
//   spd:N        dense and symmetric positive definite
//   poisson:N    the seven-point Laplacian on an N x N x N grid
//   convection:N the same with a flow, so not symmetric
//
// Throws UsageError for an unknown generator or a size that is wrong or too large, and FileError.
Matrix load_matrix(std::string_view name, Share share = {});
// All ranks call it, and each gets a Csr that holds only its own run of rows. They share the
// parsing of a plain file that all see; rank 0 reads any other. If it fails on one, all throw.
Matrix load_matrix(Runtime& runtime, std::string_view name);
// The same, but a file of one row gives one column.
Matrix load_vector(Runtime& runtime, std::string_view name);

// A matrix that is computed element by element, and so takes no memory.
struct DenseGenerator {
  std::int64_t size = 0;
  double (*element)(std::int64_t size, std::int64_t row, std::int64_t column) = nullptr;
};

// Empty unless `name` is random:N or spd:N. Throws UsageError if N is out of range.
std::optional<DenseGenerator> dense_generator(std::string_view name);

}  // namespace hetra::sparse
