#pragma once

#include <hetra/buffer.hpp>
#include <hetra/device.hpp>
#include <hetra/future.hpp>
#include <hetra/sparse/csr.hpp>

#include <cstdint>
#include <memory>
#include <string_view>

namespace hetra {
class Runtime;
}

namespace hetra::sparse {

namespace detail {
template <Scalar T>
struct Inspected;
}

enum class Formats : std::uint8_t {
  inspected,  // each kind of device gets a copy in a format that suits it better, if there is one
  csr,
  as_for_gpus,  // inspected, but an OpenCL device on the host's cores counts as a GPU
};

// A matrix that a runtime multiplies by, on all of its devices. Each device receives only the rows
// that it is given, and keeps them. docs/sparse.md describes the formats. Ranks share the rows as
// blocks() does, and each needs only its own in `csr`.
template <Scalar T>
class SparseMatrix {
 public:
  // `csr` is not copied: it must not change while this lives, and must outlive the next wait().
  // Throws UsageError if its arrays do not describe a matrix.
  SparseMatrix(Runtime& runtime, const Csr<T>& csr, Formats formats = Formats::inspected);
  SparseMatrix(Runtime& runtime, Csr<T>&& csr, Formats formats = Formats::inspected) = delete;

  Index rows() const;
  Index cols() const;
  // "csr", "diagonals" or "sliced-ellpack".
  std::string_view format_on(DeviceKind kind) const;

  // Submits y = A x. Throws UsageError if the sizes do not match, or if x and y overlap.
  Future<> multiply(const Buffer<const T>& x, const Buffer<T>& y) const;
  // The same for y = alpha A x + beta y. If beta is 0, what y held is ignored, even a NaN.
  Future<> multiply(T alpha, const Buffer<const T>& x, T beta, const Buffer<T>& y) const;

 private:
  template <DoubleScalar>
  friend class ConjugateGradient;

  std::shared_ptr<const detail::Inspected<T>> state_;
};

}  // namespace hetra::sparse
