#pragma once

#include <hetra/buffer.hpp>
#include <hetra/device.hpp>
#include <hetra/future.hpp>
#include <hetra/sparse/linear_operator.hpp>

#include <cstdint>
#include <string_view>
#include <vector>

namespace hetra::sparse {

enum class Formats : std::uint8_t {
  inspected,  // each kind of device gets a copy in a format that suits it better, if there is one
  csr,
  as_for_gpus,  // inspected, but an OpenCL device on the host's cores counts as a GPU
};

// A matrix that a runtime multiplies by, on all of its devices. Each device receives only the rows
// that it is given, and keeps them. docs/sparse.md describes the formats. Ranks share the rows as
// blocks() does, and each needs only its own in `csr`.
template <Scalar T>
class SparseMatrix : public LinearOperator<T> {
 public:
  // `csr` is not copied: it must not change while this lives, and must outlive the next wait().
  // Throws UsageError if its arrays do not describe a matrix.
  SparseMatrix(Runtime& runtime, const Csr<T>& csr, Formats formats = Formats::inspected);
  // The same, but it takes `csr` over.
  SparseMatrix(Runtime& runtime, Csr<T>&& csr, Formats formats = Formats::inspected);

  // "csr", "diagonals" or "sliced-ellpack".
  std::string_view format_on(DeviceKind kind) const;

  // Submits y = A x. Throws UsageError if the sizes do not match, or if x and y overlap.
  Future<> multiply(const Buffer<const T>& x, const Buffer<T>& y) const;
  // The same for y = alpha A x + beta y. If beta is 0, what y held is ignored, even a NaN.
  Future<> multiply(T alpha, const Buffer<const T>& x, T beta, const Buffer<T>& y) const;
  // The same for several vectors, the columns of x and y, reading the matrix once: x(i, j) is
  // element i of vector j.
  Future<> multiply(const Buffer<const T, 2>& x, const Buffer<T, 2>& y) const;

  // The transpose and the conjugate transpose. Each call makes a copy, so keep the result.
  SparseMatrix transposed() const;
  SparseMatrix adjoint() const;
  // A matrix with a copy of this one's pattern, and these values in the order of Csr::values.
  // Throws UsageError if their number differs.
  SparseMatrix with_values(std::vector<T> values) const;
};

}  // namespace hetra::sparse
